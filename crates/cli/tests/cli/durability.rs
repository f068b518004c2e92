//! Real kills of the real daemon, and a file that the kernel will not let grow.

use std::sync::Mutex;
use std::time::Duration;

use serde_json::json;

use crate::daemon::{Daemon, bearer};
use crate::support::*;

#[test]
fn a_kill_at_any_moment_loses_no_acknowledged_event_and_undoes_no_erasure() {
    let home = Home::with_films();
    let token = bearer(&home, &["token"]);
    let (kept, erased) = (Mutex::new(Vec::new()), Mutex::new(Vec::new()));
    for round in 0..20 {
        let daemon = Daemon::start(&home);
        let address = daemon.address.clone();
        let call = |route: &str, body: serde_json::Value| {
            ureq::post(format!("http://{address}/v1/{route}"))
                .config()
                .proxy(None)
                .build()
                .header("authorization", &token)
                .send_json(body)
                .ok()
        };
        std::thread::scope(|scope| {
            scope.spawn(|| {
                (0..).try_for_each(|at| {
                    let word = format!("okapi{round}x{at}y");
                    call("tell", json!({"text": format!("I love {word}")}))
                        .map(|_| kept.lock().unwrap().push(word))
                })
            });
            scope.spawn(|| {
                (0..).try_for_each(|at| {
                    let word = format!("zebra{round}x{at}y");
                    call("tell", json!({"text": format!("I love {word}")}))?;
                    call("maintain", json!({}))?;
                    call("forget", json!({"matching": word}))
                        .map(|_| erased.lock().unwrap().push(word))
                })
            });
            // Wherever the kill lands, the same must hold, so nothing rests on this timing.
            while erased.lock().unwrap().len() <= round {
                std::thread::sleep(Duration::from_millis(1));
            }
            std::thread::sleep(Duration::from_millis(3 * round as u64));
            drop(daemon);
        });
        home.ok(&["doctor"]);
        let export = home.ok(&["export"]);
        assert!(kept.lock().unwrap().iter().all(|word| export.contains(word)));
        let files = home
            .path("users")
            .read_dir()
            .unwrap()
            .map(|entry| std::fs::read(entry.unwrap().path()).unwrap());
        let bytes = String::from_utf8_lossy(&files.collect::<Vec<_>>().concat()).into_owned();
        assert!(erased.lock().unwrap().iter().all(|word| !bytes.contains(word)));
    }
}

#[test]
fn a_full_disk_is_named_and_loses_nothing() {
    let home = Home::with_films();
    home.ok(&["tell", "I love horror"]);
    let before = home.ok(&["export"]);
    home.write(
        "long.csv",
        String::from_iter(
            ["title\n".to_owned()].into_iter().chain((0..5000).map(|at| format!("Film {at}\n"))),
        ),
    );
    for (arguments, kilobytes) in
        [(&["import", "long.csv"][..], 400), (&["forget", "--matching", "horror"], 16)]
    {
        let message = failure(limited(&home.command(arguments), &format!("-f {kilobytes}")));
        assert!(message.contains("check the disk's space"), "{message}");
        home.ok(&["doctor"]);
        assert_eq!(home.ok(&["export"]), before);
    }
    assert_eq!(home.json(&["import", "long.csv"])["events"], 5000);
}
