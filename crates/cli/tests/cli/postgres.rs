//! Several processes of each server on one real PostgreSQL.

#![cfg(unix)]

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::thread::sleep;
use std::time::Duration;

use nearlore_coordinator::{Coordinator, Location, Relay, Service, load_issuer};
use nearlore_device::QuicTransport;
use nearlore_faults::Postgres;
use nearlore_protocol::*;
use parking_lot::Mutex;

use crate::federation::{Serving, certificate, eventually, homes, invite};
use crate::support::*;

/// Three coordinators, and three relays that each follow one of them. One does so by HTTP.
struct Cluster {
    processes: Mutex<[Option<Serving>; 6]>,
    postgres: Postgres,
    operator: Home,
    relays: [Home; 3],
    issuer: Issuer,
    /// Every status that any process has shown.
    statuses: Mutex<BTreeMap<u32, Status>>,
}

impl Cluster {
    fn new() -> Self {
        let postgres = Postgres::start();
        let (operator, _) = homes(&["--epsilon", "none", "--items", "--database", &postgres.url()]);
        let (relays, trusted) =
            ([(); 3].map(|()| Home::empty()), certificate(&operator, "coordinator"));
        for home in &relays {
            invite(&operator, home, &["--for-relay", "--name", "relay"]);
            let upstream = ["--coordinator", "127.0.0.1:9", "--certificate", &trusted];
            let init =
                ["relay", "init", "--invitation", "invitation", "--database", &postgres.url()];
            home.ok(&[&init[..], &upstream].concat());
        }
        let issuer = load_issuer(&operator.path("coordinator")).unwrap();
        let (processes, statuses) = Default::default();
        Self { processes, postgres, operator, relays, issuer, statuses }
    }

    /// Kills a process, if it is running, and starts it again.
    fn restart(&self, process: usize, epoch: &str) {
        self.processes.lock()[process] = None;
        let (home, url) = (&self.relays[process % 3], self.postgres.url());
        let serve = |home, server, more: &[&str]| {
            let flags = [&["--database", &url, "--rate", "0"], more].concat();
            Serving::start(home, server, "127.0.0.1:0", &flags)
        };
        let serving = if process < 3 {
            let it =
                serve(&self.operator, "coordinator", &["--epoch", epoch, "--http", "127.0.0.1:0"]);
            let web = format!("http://{}/", it.address("http"));
            let address = if process == 0 { web } else { it.address("listening") };
            home.ok(&["relay", "update", "--coordinator", &address]);
            it
        } else {
            serve(home, "relay", &["--every", "1s"])
        };
        self.processes.lock()[process] = Some(serving);
    }

    fn ask(&self, process: usize, request: &WireRequest) -> Option<WireResponse> {
        let address = self.processes.lock()[process].as_ref()?.address("listening");
        let (home, server) = match process {
            ..3 => (&self.operator, "coordinator"),
            _ => (&self.relays[process - 3], "relay"),
        };
        let trusted = std::fs::read_to_string(certificate(home, server)).unwrap();
        let link = QuicTransport::new(&address, &trusted).unwrap();
        let answer = link.idle_timeout(Duration::from_secs(1)).exchange(&request.to_bytes());
        WireResponse::from_bytes(&answer.ok()?).ok()
    }

    /// One try at any process of the device's server. Gives the status, if it was acknowledged.
    fn upload(&self, device: &Invitation, number: u32) -> Option<Status> {
        let process = rand::random_range(0..3) + 3 * usize::from(device.is_relayed());
        let WireResponse::Status { signed, .. } = self.ask(process, &WireRequest::Status)? else {
            return None;
        };
        let verified = device.verify(&signed).unwrap();
        let status = verified.status;
        assert_eq!(*self.statuses.lock().entry(status.open.number).or_insert(status), status);
        let request =
            verified.upload(device, &[Entry::one(number % status.terms.local_cells)]).unwrap();
        let answer = self.ask(process, &request)?;
        matches!(answer, WireResponse::Accepted | WireResponse::Refused(Refusal::AlreadyCounted))
            .then_some(status)
    }

    /// New devices upload while processes are killed at random and the database crashes. Each
    /// tries until it is acknowledged. Gives each one's number, whether it was relayed, and its epoch.
    /// It lasts at least until devices have been shown so many `epochs` in all.
    fn storm(&self, epoch: &str, epochs: usize) -> Vec<(u32, bool, Epoch)> {
        (0..6).for_each(|process| self.restart(process, epoch));
        let (is_over, next, done) =
            (AtomicBool::new(false), AtomicU32::new(0), Mutex::new(Vec::new()));
        let devices = || {
            while !is_over.load(Relaxed) {
                let number = next.fetch_add(1, Relaxed);
                let role = if number % 3 == 0 { Role::Device } else { Role::RelayedDevice };
                let device = self.issuer.invite(role);
                eventually("an upload was acknowledged", || {
                    let status = self.upload(&device, number);
                    done.lock().extend(status.map(|it| (number, device.is_relayed(), it.open)));
                    status.is_some()
                });
            }
        };
        std::thread::scope(|scope| {
            (0..8).for_each(|_| drop(scope.spawn(devices)));
            let faults = scope.spawn(|| {
                for round in 0..16 {
                    let before = done.lock().len();
                    eventually("uploads went on", || done.lock().len() >= before + 6);
                    if round == 8 {
                        self.postgres.crash();
                        sleep(Duration::from_millis(500));
                        self.postgres.resume();
                    } else {
                        self.restart(rand::random_range(0..6), epoch);
                    }
                }
                eventually("enough epochs passed", || self.statuses.lock().len() >= epochs);
            });
            let outcome = faults.join();
            is_over.store(true, Relaxed);
            outcome.unwrap();
        });
        *self.processes.lock() = Default::default();
        done.into_inner()
    }
}

#[test]
#[ignore = "needs PostgreSQL, which .ci/run installs"]
fn processes_that_are_killed_at_random_count_every_acknowledged_upload_exactly_once() {
    let cluster = Cluster::new();
    let acknowledged = cluster.storm("7d", 1);

    let at = |home: &Home, server| {
        Location::from(&home.path(server)).database(Some(cluster.postgres.url()))
    };
    let coordinator = Arc::new(Coordinator::open(at(&cluster.operator, "coordinator")).unwrap());
    let (helper, invitation) = (coordinator.clone(), cluster.issuer.id_of("relay"));
    let invitation = cluster.issuer.invite_as(invitation, Role::Relay);
    let upstream = move |request: &[u8]| Ok(helper.handle(request));
    let relay = Relay::open(at(&cluster.relays[0], "relay"), invitation, upstream).unwrap();
    coordinator.begin_close().unwrap();
    let Terms { cells, local_cells, .. } = relay.sync().unwrap().terms;
    let mut expected = [vec![0.0; local_cells as usize], vec![0.0; cells as usize]];
    for &(number, relayed, _) in &acknowledged {
        expected[usize::from(relayed)][(number % local_cells) as usize] += 1.0;
    }
    let sums = coordinator.sums().unwrap().into_iter().map(|sum| sum.counts);
    assert!(sums.eq(expected), "the sums differ from {} uploads", acknowledged.len());

    // Now every process also tries to close an epoch every few seconds, and `upload` checks that
    // none is published twice.
    let acknowledged = cluster.storm("4s", 3);
    coordinator.begin_close().unwrap();
    relay.sync().and_then(|_| coordinator.close_epoch()).and_then(|_| relay.sync()).unwrap();
    for (_, relayed, epoch) in acknowledged {
        let server: &dyn Service = if relayed { &relay } else { &*coordinator };
        let answer = WireResponse::from_bytes(&server.handle(&WireRequest::Status.to_bytes()));
        assert!(
            matches!(answer, Ok(WireResponse::Status { counted, .. }) if counted.contains(epoch))
        );
    }
}

#[test]
#[ignore = "needs PostgreSQL, which .ci/run installs"]
fn a_folder_moves_into_a_database_whole_and_a_dump_restores() {
    let (postgres, (operator, phone)) = (Postgres::start(), homes(&["--epsilon", "none"]));
    let (url, folder) = (postgres.url(), operator.path("coordinator"));
    let (coordinator, issuer) =
        (Coordinator::open(&folder).unwrap(), load_issuer(&folder).unwrap());
    let (token, status) =
        (issuer.invite(Role::Device).token, coordinator.admin().status().unwrap());
    let report = Report { token, status: status.digest(), entries: vec![Entry::one(0)] };
    coordinator.handle(&WireRequest::Report(report).to_bytes());
    drop(coordinator);
    let id = invite(&operator, &phone, &[]);
    operator.ok(&["coordinator", "revoke", &id]);

    let unmoved = Home::empty();
    nearlore_faults::back_up(&folder, &unmoved.path("coordinator"));

    let run = |command| operator.json(&["coordinator", command, "--database", &url]);
    let moved = run("status");
    assert!(moved["uploads"] == 1 && moved["snapshot"] == status.published.to_string());
    assert!(!folder.join("coordinator.key").exists() && !folder.join("epoch-1.redb").exists());
    assert!(operator.fails(&["coordinator", "status"]).contains("with --database"));
    assert!(operator.fails(&["coordinator", "init"]).contains("already holds"));
    let second = Home::with_films();
    assert!(second.fails(&["coordinator", "init", "--database", &url]).contains("already holds"));
    second.ok(&["coordinator", "init"]);
    for command in [&["status"][..], &["rotate", "--enrolment"]] {
        let error = second.fails(&[&["coordinator"], command, &["--database", &url]].concat());
        assert!(error.contains("was not moved there"), "{error}");
    }
    assert_ne!(second.json(&["coordinator", "status"])["snapshot"], moved["snapshot"]);
    // This folder is as a kill leaves it, between the copy and the mark.
    assert_eq!(unmoved.json(&["coordinator", "status", "--database", &url]), moved);
    assert!(!unmoved.path("coordinator/coordinator.key").exists());

    let serving = Serving::start(&operator, "coordinator", "127.0.0.1:0", &["--database", &url]);
    let restore = ["coordinator", "restore", "--database", &url];
    assert!(operator.fails(&restore).contains("still running"));
    drop(serving);
    let revoked = std::fs::read_to_string(phone.path("invitation")).unwrap().parse::<Invitation>();
    let coordinator = Coordinator::open(Location::from(&folder).database(Some(url.clone())));
    assert_eq!(coordinator.unwrap().admit(&revoked.unwrap().token), Err(Refusal::NotEnrolled));

    assert_eq!(run("publish")["published_epoch"], 1);
    let kept = run("status");
    postgres.run("pg_dump", &["-Fc", "-f", "backup", "--exclude-table-data=*_epochs", &url]);
    assert_eq!(run("publish")["published_epoch"], 2);
    postgres.run("pg_restore", &["--clean", "-d", &url, "backup"]);
    let restored = run("status");
    assert!(restored["snapshot"] == kept["snapshot"] && restored["epoch"].as_u64() > Some(3));

    assert!(run("restore")["epoch"].as_u64() > restored["epoch"].as_u64());

    postgres.crash();
    let error =
        operator.fails(&["coordinator", "status", "--database", &url.replace('@', ":hunter2@")]);
    assert!(error.contains("the database cannot be used") && !error.contains("hunter2"), "{error}");
}
