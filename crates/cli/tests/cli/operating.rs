//! An operator's procedures, as the manual gives them, on servers that keep running.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use nearlore_device::QuicTransport;
use nearlore_protocol::{Invitation, Refusal, Transport, Upload, WireRequest, WireResponse};

use crate::federation::{Serving, certificate, eventually, homes, invite};
use crate::support::*;

/// A coordinator and a relay, each serving, and a phone that has not been invited.
struct Federation {
    operator: Home,
    other: Home,
    phone: Home,
    coordinator: Serving,
    relay: Serving,
}

impl Federation {
    fn start() -> Self {
        let ((operator, phone), other) = (homes(&["--items"]), Home::empty());
        let coordinator = Serving::start(&operator, "coordinator", "127.0.0.1:0", &[]);
        invite(&operator, &other, &["--for-relay", "--name", "relay"]);
        let (address, trusted) =
            (coordinator.address("listening"), certificate(&operator, "coordinator"));
        let upstream = ["--coordinator", &address, "--certificate", &trusted];
        other.ok(&[&["relay", "init", "--invitation", "invitation"], &upstream[..]].concat());
        let relay = Serving::start(&other, "relay", "127.0.0.1:0", &["--every", "1s"]);
        Self { operator, other, phone, coordinator, relay }
    }

    /// Gives the invitation's id.
    fn enrol(&self, user: &str) -> String {
        let id = invite(&self.operator, &self.phone, &["--via-relay", "--name", user]);
        let (address, trusted) =
            (self.relay.address("listening"), certificate(&self.other, "relay"));
        let on = ["--user", user, "share", "on", "--invitation", "invitation", "--items"];
        let way = ["--relay", &address, "--certificate", &trusted, "--independent-relay"];
        self.phone.ok(&[&on[..], &way, &["--unlimited"]].concat());
        id
    }

    /// Records a film, and syncs until the relay has taken it.
    fn contribute(&self, user: &str, film: &str) {
        self.phone.ok(&["--user", user, "record", film]);
        eventually("the device contributed", || {
            let sync = self.phone.command(&["--json", "--user", user, "share", "sync"]).output();
            let reply = serde_json::from_slice::<serde_json::Value>(&sync.unwrap().stdout);
            reply.is_ok_and(|reply| reply["sent"].as_array().is_some_and(|sent| !sent.is_empty()))
        });
    }

    fn publish(&self) -> u64 {
        self.operator.json(&["coordinator", "publish"])["published_epoch"].as_u64().unwrap()
    }
}

#[test]
fn a_revoked_name_can_be_invited_again_and_a_mistyped_id_is_an_error() {
    let it = Federation::start();
    for (home, server) in [(&it.operator, "coordinator"), (&it.other, "relay")] {
        let id = it.enrol(server);
        for mistyped in [&id[1..], &id[..32], &id.chars().rev().collect::<String>()] {
            assert!(home.fails(&[server, "revoke", mistyped]).contains("typing mistake"));
        }
        assert!(home.ok(&[server, "revoke", &id]).starts_with("Revoked"));
        // A server reads its revocations once a second. Until then a malformed upload gets further.
        let invitation = std::fs::read_to_string(it.phone.path("invitation")).unwrap();
        let trusted = std::fs::read_to_string(certificate(&it.other, "relay")).unwrap();
        let mut link = QuicTransport::new(&it.relay.address("listening"), &trusted).unwrap();
        let mut ask = |request: WireRequest| {
            WireResponse::from_bytes(&link.exchange(&request.to_bytes()).unwrap()).unwrap()
        };
        let WireResponse::Status { signed, .. } = ask(WireRequest::Status) else { panic!() };
        let invitation: Invitation = invitation.parse().unwrap();
        let upload = invitation.verify(&signed).unwrap().upload(&invitation, &[]).unwrap();
        let WireRequest::Upload(upload) = upload else { panic!() };
        eventually("the invitation was refused", || {
            let spoiled = Upload { helper_share: Default::default(), ..upload.clone() };
            ask(WireRequest::Upload(spoiled)) == WireResponse::Refused(Refusal::NotEnrolled)
        });
        assert_eq!(it.enrol(server), id);
        it.contribute(server, "senna-2010");
    }
}

#[test]
fn a_federation_goes_on_through_a_new_catalogue_new_keys_and_a_restore() {
    let mut it = Federation::start();
    it.enrol("ann");
    it.contribute("ann", "senna-2010");
    let films = std::fs::read_to_string(FILMS).unwrap();
    let copies: String = films.lines().skip(1).map(|line| format!("again-{line}\n")).collect();
    it.operator.write("more.csv", films + &copies);
    it.operator.ok(&["catalog", "import", "more.csv"]);
    assert_eq!(it.operator.json(&["coordinator", "update"])["items"], 512);
    assert_eq!(it.publish(), 1);

    it.operator.ok(&["coordinator", "rotate"]);
    it.contribute("ann", "up-2009");
    let (folder, backup) = (it.operator.path("coordinator"), Home::empty());
    nearlore_faults::back_up(&folder, &backup.path(""));
    assert_eq!(it.publish(), 2);
    it.contribute("ann", "frozen-2013");

    for (home, server) in [(&it.operator, "coordinator"), (&it.other, "relay")] {
        assert!(home.fails(&[server, "restore"]).contains("still running"));
    }
    it.coordinator.kill();
    assert!(it.operator.fails(&["coordinator", "publish"]).contains("--force"));
    std::fs::remove_dir_all(&folder).and_then(|()| std::fs::create_dir(&folder)).unwrap();
    nearlore_faults::copy_files(&backup.path(""), &folder);
    let open = it.operator.json(&["coordinator", "restore"])["epoch"].as_u64().unwrap();
    it.coordinator = Serving::start(&it.operator, "coordinator", "127.0.0.1:0", &[]);
    it.other.ok(&["relay", "update", "--coordinator", &it.coordinator.address("listening")]);
    it.contribute("ann", "tombstone-1993");
    assert!(open > 3 && it.publish() == open);

    it.operator.ok(&["coordinator", "rotate", "--enrolment"]);
    invite(&it.operator, &it.other, &["--for-relay"]);
    it.other.ok(&["relay", "update", "--invitation", "invitation"]);
    it.relay.kill();
    it.relay = Serving::start(&it.other, "relay", "127.0.0.1:0", &["--every", "1s"]);
    it.enrol("ann");
    it.contribute("ann", "unforgiven-1992");
    let ledger = &it.phone.json(&["--user", "ann", "share", "status"])["ledger"];
    let outcomes = ["counted", "not_counted", "not_counted", "counted", "received"];
    assert_eq!(column(ledger, "outcome"), outcomes);
    assert!(it.publish() > open);
}

#[test]
fn both_certificates_are_replaced_without_a_restart() {
    let it = Federation::start();
    it.enrol("ann");
    for (home, server, serving) in
        [(&it.operator, "coordinator", &it.coordinator), (&it.other, "relay", &it.relay)]
    {
        assert!(home.fails(&[server, "certificate", "--switch"]).contains("no next certificate"));
        let old = std::fs::read_to_string(certificate(home, server)).unwrap();
        let made = home.json(&[server, "certificate", "--host", "127.0.0.1"]);
        let both = home.path(made["certificate"].as_str().unwrap());
        assert!(home.fails(&[server, "certificate", "--host", "x"]).contains("switch to it"));
        if server == "coordinator" {
            it.other.ok(&["relay", "update", "--certificate", both.to_str().unwrap()]);
        } else {
            it.phone.ok(&["--user", "ann", "share", "on", "--certificate", both.to_str().unwrap()]);
        }
        let trusts = |certificates: &str| {
            let link = QuicTransport::new(&serving.address("listening"), certificates);
            link.unwrap().exchange(&WireRequest::Status.to_bytes()).is_ok()
        };
        let both = std::fs::read_to_string(both).unwrap();
        assert!(trusts(&old) && trusts(&both));
        home.ok(&[server, "certificate", "--switch"]);
        eventually("the old certificate was retired", || !trusts(&old));
        assert!(trusts(&both));
    }
    it.contribute("ann", "senna-2010");
}

#[test]
fn a_coordinator_starts_while_other_commands_have_its_folder_open() {
    let (operator, _) = homes(&[]);
    for _ in 0..6 {
        let is_over = AtomicBool::new(false);
        let repeat = |command| {
            while !is_over.load(Relaxed) {
                operator.ok(&["coordinator", command]);
            }
        };
        // It serves until the others have ended, since `publish` may be waiting for it.
        let _serving = std::thread::scope(|scope| {
            for command in ["status", "status", "publish"] {
                scope.spawn(move || repeat(command));
            }
            let start = || Serving::start(&operator, "coordinator", "127.0.0.1:0", &[]);
            let serving = scope.spawn(start).join();
            is_over.store(true, Relaxed);
            serving.unwrap()
        });
    }
}

#[test]
fn an_operator_is_told_what_is_missing() {
    let home = Home::empty();
    let films = std::fs::read_to_string(FILMS).unwrap();
    let import = |items: usize| {
        home.write("few.csv", Vec::from_iter(films.lines().take(1 + items)).join("\n"));
        home.ok(&["catalog", "import", "--rebuild", "few.csv"]);
    };
    import(7);
    assert!(home.fails(&["coordinator", "init", "--items"]).contains("at least eight"));
    import(8);
    assert!(home.fails(&["coordinator", "init", "--host", "localhost:4433"]).contains("port"));
    home.ok(&["coordinator", "init", "--items", "--epsilon", "none"]);
    home.ok(&["coordinator", "publish"]);
    let branches = home.command(&["coordinator", "branches"]).output().unwrap();
    assert!(String::from_utf8_lossy(&branches.stderr).contains("Too few devices"));
}
