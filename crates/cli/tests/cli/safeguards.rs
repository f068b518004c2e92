//! A secret and a damaged model, as the command line reports them.

use std::fs;

use nearlore_model::Models;

use crate::support::{Home, failure};

#[test]
fn telling_a_secret_gives_a_warning_and_stores_none_of_it() {
    let home = Home::empty();
    let told = home.command(&["tell", "My password is otter42"]).output().unwrap();
    assert!(String::from_utf8(told.stderr).unwrap().starts_with("warning: a key, token, password"));
    assert!(home.ok(&["events"]).contains("My password is [redacted]"));

    home.write("old.jsonl", home.ok(&["export"]).replace("[redacted]", "otter42"));
    let imported = home.json(&["--user", "ann", "import", "old.jsonl"]);
    assert!(imported["notes"].to_string().contains("[redacted]"));
    assert!(!home.ok(&["--user", "ann", "export"]).contains("otter42"));
}

#[test]
fn doctor_and_pull_notice_a_flipped_bit_in_a_model() {
    let (home, name) = (Home::empty(), Models::DEFAULT_EMBEDDER);
    let file = Models::new(Models::default_folder()).pull(name).unwrap();
    let mut bytes = fs::read(&file).unwrap();
    bytes[20_000_000] ^= 4;
    fs::create_dir(home.path("models")).unwrap();
    fs::write(home.path("models").join(file.file_name().unwrap()), bytes).unwrap();
    let offline = |arguments: &[&str]| {
        let options = ["--offline", "--model", Models::SMALL_LANGUAGE_MODEL];
        let mut command = home.command(&[&options, arguments].concat());
        command.env("NEARLORE_MODELS", home.path("models"));
        command
    };
    let report = String::from_utf8(offline(&["doctor"]).output().unwrap().stdout).unwrap();
    let is_noticed = |line: &str| line.starts_with("FAIL  embedder") && line.contains("damaged");
    assert!(report.lines().any(is_noticed), "{report}");
    assert!(failure(offline(&["model", "pull", name])).contains("it is damaged"));
}
