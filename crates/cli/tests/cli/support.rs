use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

pub const FILMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/demo/films.csv");

/// A home folder, and the binary run in it with no model.
pub struct Home(tempfile::TempDir);

impl Home {
    pub fn empty() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with_films() -> Self {
        let home = Self::empty();
        home.ok(&["catalog", "import", FILMS]);
        home
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_nearlore"));
        command.current_dir(self.0.path()).args(["--home", "."]).args(arguments);
        command.env("HF_HUB_CACHE", self.path("hub cache"));
        if !arguments.contains(&"--model") {
            command.args(["--model", "none"]);
        }
        command
    }

    /// Standard output, of a command that must succeed.
    pub fn ok(&self, arguments: &[&str]) -> String {
        let output = self.command(arguments).output().unwrap();
        assert!(
            output.status.success(),
            "{arguments:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[&["--json"], arguments].concat())).unwrap()
    }

    /// The last line of standard error, of a command that must fail cleanly.
    pub fn fails(&self, arguments: &[&str]) -> String {
        failure(self.command(arguments))
    }
}

pub fn failure(mut command: Command) -> String {
    let output = command.output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0), "{errors}");
    errors.lines().last().unwrap().to_owned()
}

/// One field of each object in an array.
pub fn column<'a>(rows: &'a Value, field: &str) -> Vec<&'a str> {
    rows.as_array().unwrap().iter().map(|row| row[field].as_str().unwrap()).collect()
}

/// The command under a shell's `ulimit` with these arguments.
pub fn limited(command: &Command, limits: &str) -> Command {
    let mut shell = Command::new("bash");
    shell.current_dir(command.get_current_dir().unwrap());
    shell
        .args(["-c", &format!("trap '' XFSZ; ulimit {limits}; exec \"$@\""), "bash"])
        .arg(command.get_program())
        .args(command.get_args());
    shell
}
