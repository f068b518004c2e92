use std::sync::Arc;

use nearlore_coordinator::{
    Coordinator, Issuer, Relay, Role, SecretKeys, Service, Settings, Upstream,
};
use nearlore_device::*;
use nearlore_protocol::{Counted, Entry, Randomiser, Report, WireRequest, WireResponse};

use crate::support::*;

/// Carries requests to a real server, keeps a copy of each, and can lose the answers to uploads.
struct Tap<'a> {
    server: &'a dyn Service,
    sent: Vec<Vec<u8>>,
    loses_uploads: bool,
}

impl Transport for Tap<'_> {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, TransportError> {
        self.sent.push(request.to_vec());
        let answer = self.server.handle(request);
        if self.loses_uploads && WireRequest::sender(request).is_some() {
            Err(TransportError::Unreachable("lost".to_owned()))
        } else {
            Ok(answer)
        }
    }
}

fn tap(server: &dyn Service) -> Tap<'_> {
    Tap { server, sent: Vec::new(), loses_uploads: false }
}

/// The same keys for every coordinator here, so that any device's invitation fits.
pub fn keys() -> (SecretKeys, Issuer) {
    SecretKeys::derive([1; 32], [2; 32])
}

pub fn coordinator_of(catalog: &Catalog, epsilon: Option<Epsilon>) -> Coordinator {
    let settings = Settings::new(catalog.vocabulary().clone(), catalog.layout());
    Coordinator::in_memory(settings.epsilon(epsilon).items(true), keys().0).unwrap()
}

pub fn coordinator(epsilon: Option<Epsilon>) -> Coordinator {
    coordinator_of(&catalog(), epsilon)
}

/// A coordinator and its relay.
pub struct Servers {
    pub coordinator: Arc<Coordinator>,
    pub relay: Relay,
}

impl Servers {
    pub fn of(coordinator: Coordinator) -> Self {
        let coordinator = Arc::new(coordinator);
        let relay = Relay::in_memory(keys().1.invite(Role::Relay), upstream(&coordinator)).unwrap();
        relay.sync().unwrap();
        Self { coordinator, relay }
    }

    pub fn sync(&self, device: &Device) -> Synced {
        device.sync(&mut &self.relay).unwrap()
    }

    pub fn close_epoch(&self) {
        self.coordinator.begin_close().unwrap();
        self.relay.sync().unwrap();
        self.coordinator.close_epoch().unwrap();
        self.relay.sync().unwrap();
    }
}

/// With the usual noise.
pub fn servers() -> Servers {
    Servers::of(coordinator(Some(Epsilon::DEFAULT)))
}

pub fn upstream(coordinator: &Arc<Coordinator>) -> impl Upstream + use<> {
    let coordinator = coordinator.clone();
    move |request: &[u8]| Ok(coordinator.handle(request))
}

/// Each cell that the open epoch's sums hold, with its count. There must be no noise.
pub fn tallies(coordinator: &Coordinator) -> Vec<(u32, f32)> {
    let sums = coordinator.sums().unwrap().into_iter();
    sums.flat_map(|sum| (0..).zip(sum.counts)).filter(|&(_, count)| count != 0.0).collect()
}

fn reports(tap: &Tap) -> Vec<Report> {
    let report = |bytes: &Vec<u8>| match WireRequest::from_bytes(bytes).unwrap() {
        WireRequest::Report(report) => Some(report),
        _ => None,
    };
    tap.sent.iter().filter_map(report).collect()
}

fn in_devices(Entry { cell, value }: Entry) -> (u32, f32) {
    (cell, f32::from(value) / f32::from(Entry::ONE))
}

/// The entries of these shares in the open epoch.
fn entries(coordinator: &Coordinator, shares: &[Share]) -> Vec<Entry> {
    let cells = coordinator.snapshot().cells();
    shares.iter().flat_map(|share| cells.entries(share)).collect()
}

pub fn consent(sharing: Sharing, role: Role) -> Consent {
    Consent::new(sharing).invitation(keys().1.invite(role)).limit(None)
}

pub fn concepts() -> Consent {
    consent(Sharing::Concepts, Role::Device)
}

pub fn items() -> Consent {
    consent(Sharing::Items, Role::RelayedDevice).independent_relay()
}

fn sharer() -> Device {
    watcher(concepts(), &[])
}

/// A device that has finished these films, in this order.
pub fn watcher(consent: Consent, films: &[&str]) -> Device {
    watcher_of(&catalog(), consent, films)
}

pub fn watcher_of(catalog: &Arc<Catalog>, consent: Consent, films: &[&str]) -> Device {
    let device = builder().catalog(catalog.clone()).sharing(consent).open_in_memory().unwrap();
    watch(&device, films);
    device
}

#[test]
fn no_byte_that_leaves_holds_an_item_id_a_title_a_time_or_user_text() {
    let (folder, coordinator) = (tempfile::tempdir().unwrap(), coordinator(None));
    let device = builder().sharing(concepts()).open(folder.path(), "zebra-user").unwrap();
    let mut secrets: Vec<Vec<u8>> = vec![b"zebra".to_vec()];
    for (item, day) in catalog().items().iter().step_by(5).zip(0i64..) {
        let at = 1_772_000_000_123 + day * 86_401_000;
        let draft = Draft::action(item.id.clone(), Action::Finish).at(Timestamp(at));
        device.record(draft.id(format!("zebra-{day}").parse().unwrap())).unwrap();
        secrets.extend([item.id.as_str(), &item.title, &item.tags[0]].map(Vec::from));
        // As digits, and as integers of any width, in either byte order, plain or zigzag.
        for time in [at, at / 1000, 2 * at, at / 1000 * 2] {
            secrets.push(time.to_string().into_bytes());
            secrets.extend([&time.to_le_bytes()[..4], &time.to_be_bytes()[4..]].map(Vec::from));
        }
    }
    device.maintain(AMPLE).unwrap();

    let mut tap = tap(&coordinator);
    device.fetch(&mut tap).unwrap();
    let preview = entries(&coordinator, &device.preview().unwrap());
    device.sync(&mut tap).unwrap();
    coordinator.close_epoch().unwrap();
    assert!(device.sync(&mut tap).unwrap().received.is_some());
    assert!(!tap.sent.iter().any(|bytes| secrets.iter().any(|secret| holds(bytes, secret))));
    // Decoding takes every byte, so there is no room for anything but what the preview showed.
    assert!(preview.len() > 8 && matches!(&reports(&tap)[..], [sent] if sent.entries == preview));
}

#[test]
fn a_readable_unit_leaves_only_if_both_ends_were_set_to_no_noise() {
    let (noiseless, films) = (coordinator(None), ["horror-0", "comedy-0"]);
    let direct = || Consent::new(Sharing::Concepts).invitation(keys().1.invite(Role::Device));
    for bounded in [direct(), direct().limit(Some(1e9)), direct().allowance(f64::INFINITY)] {
        let (device, mut tap) = (watcher(bounded, &films), tap(&noiseless));
        assert_eq!(device.sync(&mut tap).unwrap().withheld, Some(SkipReason::NoGuarantee));
        assert_eq!(reports(&tap), []);
    }
    // Nor does one that waits in the outbox, once its user has set a bound again.
    let (consent, mut lossy) = (concepts(), Tap { loses_uploads: true, ..tap(&noiseless) });
    let device = watcher(consent.clone(), &films);
    device.sync(&mut lossy).unwrap_err();
    device.set_sharing(consent.allowance(16.0));
    assert_eq!((device.sync(&mut lossy).unwrap().sent, reports(&lossy).len()), (vec![], 1));

    let noisy = coordinator(Some(Epsilon::try_from(1.0).unwrap()));
    let randomiser = Randomiser::new(&noisy.overview().unwrap().status.terms).unwrap();
    let holds_the_truth = |_: &u32| {
        let (device, mut tap) = (watcher(concepts(), &films), tap(&noisy));
        device.fetch(&mut tap).unwrap();
        let preview = device.preview().unwrap();
        assert_eq!((device.sync(&mut tap).unwrap().sent, preview.len()), (preview.clone(), 1));
        let report = reports(&tap).remove(0);
        assert!(randomiser.admits(&report.entries) && report.entries.len() > 8);
        report.entries.contains(&entries(&noisy, &preview)[0])
    };
    // Half of them should.
    assert!((8..=52).contains(&(0..60).filter(holds_the_truth).count()));
}

#[test]
fn a_retry_sends_the_same_randomised_report_even_after_a_restart() {
    let (folder, coordinator) = (tempfile::tempdir().unwrap(), coordinator(Some(Epsilon::DEFAULT)));
    let (consent, mut tap) = (concepts(), Tap { loses_uploads: true, ..tap(&coordinator) });
    for film in genre("horror", 0..3) {
        let device = open_with(builder().sharing(consent.clone()), &folder, None).unwrap();
        act(&device, Action::Finish, &film);
        device.sync(&mut tap).unwrap_err();
        assert_eq!(device.ledger().unwrap().len(), 1);
    }
    assert_eq!(reports(&tap), vec![reports(&tap).remove(0); 3]);
}

#[test]
fn two_items_of_one_concept_at_different_times_send_the_same_units() {
    let catalog = catalog();
    let is_twin = |it: &&Item| catalog.concept_of(&it.id) == catalog.concept_of(&id("horror-0"));
    let twin = catalog.items()[1..].iter().find(is_twin).unwrap();
    let preview = |item: &str, at| {
        let device = sharer();
        device.import(vec![finished(item, at)]).unwrap();
        device.preview().unwrap()
    };
    assert_eq!(preview("horror-0", 1), preview(twin.id.as_str(), 1_772_000_000_000));
}

#[test]
fn nothing_leaves_until_sharing_is_on_and_dislikes_never_do() {
    let coordinator = coordinator(None);
    let (private, mut tap) = (device(), tap(&coordinator));
    act(&private, Action::Finish, "horror-0");
    assert!(matches!(private.sync(&mut tap), Err(Error::SharingOff)));
    assert!(tap.sent.is_empty());

    let device = sharer();
    act(&device, Action::Dislike, "horror-0");
    assert_eq!(device.sync(&mut tap).unwrap().sent, []);
}

#[test]
fn a_lost_acknowledgement_keeps_the_outbox_and_the_retry_counts_once() {
    let servers = Servers::of(coordinator(None));
    let ways: [(_, &dyn Service); 2] =
        [(concepts(), &*servers.coordinator), (items(), &servers.relay)];
    let mut expected = Vec::new();
    for (consent, server) in ways {
        let device = watcher(consent, &["horror-0"]);
        let lost = device.sync(&mut Tap { loses_uploads: true, ..tap(server) });
        assert!(matches!(lost, Err(Error::Transport(_))));
        assert_eq!(device.ledger().unwrap()[0].outcome, UploadOutcome::Unconfirmed);

        let outbox = device.preview().unwrap();
        act(&device, Action::Finish, "comedy-0");
        assert!(!outbox.is_empty() && device.preview().unwrap() == outbox);
        assert_eq!(device.sync(&mut tap(server)).unwrap().sent, outbox);
        assert_eq!(device.sync(&mut tap(server)).unwrap().withheld, Some(SkipReason::OncePerEpoch));
        let ledger = device.ledger().unwrap();
        assert!(matches!(ledger[..], [LedgerEntry { outcome: UploadOutcome::Received, .. }]));
        expected.extend(entries(&servers.coordinator, &outbox).into_iter().map(in_devices));
    }
    servers.coordinator.begin_close().unwrap();
    servers.relay.sync().unwrap();
    let overview = servers.coordinator.overview().unwrap();
    assert_eq!((overview.uploads, overview.relayed_uploads), (1, 1));
    assert_eq!(tallies(&servers.coordinator), expected);
}

#[test]
fn erasure_empties_the_outbox_but_not_the_ledger() {
    let (device, coordinator) = (watcher(concepts(), &["horror-0"]), coordinator(None));
    device.sync(&mut Tap { loses_uploads: true, ..tap(&coordinator) }).unwrap_err();
    device.forget(&Erasure::Everything).unwrap();
    assert_eq!((device.preview().unwrap().len(), device.ledger().unwrap().len()), (0, 1));
    act(&device, Action::Finish, "comedy-0");
    assert_eq!(device.sync(&mut &coordinator).unwrap().sent, [], "this epoch has had its upload");
}

#[test]
fn shared_knowledge_moves_scores_with_a_reason_and_forms_no_belief() {
    // Large enough for each genre to be a condition of its own.
    let catalog = Arc::new(Catalog::build(films(40), None).unwrap());
    let coordinator = coordinator_of(&catalog, None);
    for number in 0..240 {
        let (first, then) = [("horror", "westerns-0"), ("comedy", "romance-0")][number % 2];
        let first = format!("{first}-{}", number / 2 % 24);
        watcher_of(&catalog, concepts(), &[&first, then]).sync(&mut &coordinator).unwrap();
    }
    coordinator.close_epoch().unwrap();

    let device = watcher_of(&catalog, concepts(), &[]);
    binge(&device, Action::Finish, "horror", 0..1);
    assert_eq!(score(&device, "westerns-0"), score(&device, "romance-0"));
    device.sync(&mut &coordinator).unwrap();
    device.maintain(AMPLE).unwrap();
    assert!(score(&device, "westerns-0") > score(&device, "romance-0"), "what follows horror");
    assert!(score(&device, "romance-0") > score(&device, "musicals-0"), "what is widely chosen");
    let request = Request::top(1).among([id("westerns-0")]).popularity(0.0).unwrap();
    let reason = device.recommend(&request).unwrap().remove(0).reason;
    assert!(reason.contains("people who like “horror"), "{reason}");
    assert!(reason.contains("often go on to the “westerns"), "{reason}");
    let branches = device.knowledge().unwrap().unwrap().branches;
    let is_known = |branch: &String| {
        branch.starts_with("After “horror") && branch.contains("such as “westerns")
    };
    assert!(branches.iter().any(is_known), "{branches:?}");
    assert_eq!(statements(&device), [""; 0]);
}

#[test]
fn a_coordinator_for_another_catalogue_says_so() {
    let book = |at: usize| Item::new(id(&format!("book-{at}")), "").with_tags([GENRES[at % 6]]);
    let other = coordinator_of(&Catalog::build((0..96).map(book).collect(), None).unwrap(), None);
    let device = watcher(concepts(), &["horror-0"]);
    assert!(matches!(device.sync(&mut &other), Err(Error::OtherCatalog)));
    assert_eq!(device.ledger().unwrap(), []);
}

#[test]
fn items_are_refused_without_a_relay_that_is_declared_independent() {
    let Servers { coordinator, relay } = Servers::of(coordinator(None));
    let direct = consent(Sharing::Items, Role::Device).independent_relay();
    let undeclared = consent(Sharing::Items, Role::RelayedDevice);
    let cases: [(_, &dyn Service); 2] = [(direct, &*coordinator), (undeclared, &relay)];
    for (consent, server) in cases {
        let (device, mut tap) = (watcher(consent, &["horror-0"]), tap(server));
        assert!(matches!(device.sync(&mut tap), Err(Error::NoRelay)));
        assert!(tap.sent.iter().all(|sent| WireRequest::sender(sent).is_none()));
    }
}

#[test]
fn an_invitation_for_another_server_says_so_and_nothing_is_sent() {
    let Servers { coordinator, relay } = Servers::of(coordinator(None));
    let relayed = consent(Sharing::Concepts, Role::RelayedDevice);
    let cases: [(_, &dyn Service); 3] =
        [(items(), &*coordinator), (relayed, &*coordinator), (concepts(), &relay)];
    for (consent, server) in cases {
        let (device, mut tap) = (watcher(consent, &["horror-0"]), tap(server));
        assert!(matches!(device.sync(&mut tap), Err(Error::Refused(Refusal::WrongWayIn))));
        assert!(tap.sent.iter().all(|sent| WireRequest::sender(sent).is_none()));
    }
}

#[test]
fn a_relay_sees_the_same_of_every_device_and_the_sum_holds_exactly_the_previews() {
    let (servers, catalog) = (Servers::of(coordinator(None)), catalog());
    let many: Vec<&str> = catalog.items().iter().take(40).map(|item| item.id.as_str()).collect();
    let devices = [
        watcher(items(), &many),
        watcher(items(), &["horror-0"]),
        watcher(consent(Sharing::Concepts, Role::RelayedDevice), &many),
    ];
    let mut expected = std::collections::BTreeMap::new();
    let seen = devices.each_ref().map(|device| {
        let mut tap = tap(&servers.relay);
        device.fetch(&mut tap).unwrap();
        let preview = device.preview().unwrap();
        assert_eq!(device.sync(&mut tap).unwrap().sent, preview);
        let upload = tap.sent.pop().unwrap();
        assert!(matches!(WireRequest::from_bytes(&upload), Ok(WireRequest::Upload(_))));
        for (cell, value) in entries(&servers.coordinator, &preview).into_iter().map(in_devices) {
            *expected.entry(cell).or_default() += value;
        }
        (upload.len(), preview.iter().any(|share| matches!(share, Share::Choice { .. })))
    });
    assert_eq!(seen, [true, true, false].map(|has_items| (seen[0].0, has_items)));
    servers.coordinator.begin_close().unwrap();
    servers.relay.sync().unwrap();
    expected.retain(|_, total| *total != 0.0);
    assert_eq!(tallies(&servers.coordinator), Vec::from_iter(expected));
    let sent = devices[1].sent().unwrap();
    assert!(sent.iter().any(|it| it.sentence.ends_with("chose “Title0x0”.")), "{sent:?}");
}

#[test]
fn a_lone_choice_counts_for_more_only_where_there_is_noise() {
    for (epsilon, expected) in [(Some(Epsilon::DEFAULT), Entry::LARGEST), (None, Entry::ONE)] {
        let sent = Servers::of(coordinator(epsilon)).sync(&watcher(items(), &["horror-0"])).sent;
        let count = |share: &Share| match *share {
            Share::Choice { count, .. } => Some(count),
            _ => None,
        };
        assert_eq!(Vec::from_iter(sent.iter().filter_map(count)), [expected]);
    }
}

#[test]
fn sensitive_items_shape_nothing_not_even_as_context() {
    let films = ["comedy-1", "horror-1", "horror-2", "westerns-1", "horror-3"];
    for consent in [concepts(), items()] {
        let careful = watcher(consent.clone().sensitive([" Hórror"]), &films).preview().unwrap();
        let without = watcher(consent.clone(), &["comedy-1", "westerns-1"]).preview().unwrap();
        assert_eq!(careful, without);
        assert_ne!(careful, watcher(consent, &films).preview().unwrap());
    }

    let (consent, coordinator) = (concepts(), coordinator(None));
    let device = watcher(consent.clone(), &films);
    device.sync(&mut Tap { loses_uploads: true, ..tap(&coordinator) }).unwrap_err();
    device.set_sharing(consent.sensitive(["horror"]));
    let sent = device.sync(&mut &coordinator).unwrap().sent;
    assert_eq!(sent, [], "the outbox was made without that");
}

#[test]
fn a_snapshot_is_taken_only_as_signed_and_only_in_one_version() {
    struct Swap<'a>(&'a Coordinator, Vec<u8>, WireRequest);
    impl Transport for Swap<'_> {
        fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, TransportError> {
            Ok(if request == self.2.to_bytes() { self.1.clone() } else { self.0.handle(request) })
        }
    }
    let (device, Servers { coordinator, relay }) = (sharer(), Servers::of(coordinator(None)));
    let earlier = coordinator.handle(&WireRequest::Status.to_bytes());
    let mut other = coordinator.close_epoch().unwrap();
    other.tastes = None;
    let mut status = coordinator.overview().unwrap().status;
    status.published = Fingerprint::of(&other.to_bytes());
    let signed = |keys: SecretKeys| {
        let (signed, counted) = (keys.sign(&status), Counted::default());
        WireResponse::Status { signed, relayed: false, closed: false, counted }.to_bytes()
    };
    let fetch = |answer, to| device.fetch(&mut Swap(&coordinator, answer, to));

    let altered = WireResponse::Snapshot(other.to_bytes().into()).to_bytes();
    assert!(matches!(fetch(altered, WireRequest::Snapshot), Err(Error::BadAnswer(_))));
    let forged = signed(SecretKeys::generate().0);
    assert!(matches!(fetch(forged, WireRequest::Status), Err(Error::BadAnswer(_))));
    assert_eq!(device.knowledge().unwrap(), None);

    device.fetch(&mut &*coordinator).unwrap();
    relay.sync().unwrap();
    device.fetch(&mut &relay).unwrap();
    assert!(matches!(fetch(signed(keys().0), WireRequest::Status), Err(Error::Equivocation)));
    assert!(matches!(fetch(earlier, WireRequest::Status), Err(Error::BadAnswer(_))));
    let held = device.knowledge().unwrap().map(|known| known.fingerprint);
    assert_eq!(held, Some(coordinator.overview().unwrap().status.published));
}

#[test]
fn a_device_follows_new_keys_and_then_refuses_the_old_ones() {
    let (device, servers) = (watcher(items(), &["horror-0"]), servers());
    device.fetch(&mut &servers.relay).unwrap();
    servers.coordinator.admin().rotate(&mut keys().1).unwrap();
    servers.relay.sync().unwrap();
    assert_ne!(servers.sync(&device).sent, []);
    let thief = self::servers();
    (0..3).for_each(|_| thief.close_epoch());
    assert!(matches!(device.sync(&mut &thief.relay), Err(Error::BadAnswer(_))));
}

#[test]
fn trust_follows_how_well_the_snapshot_has_predicted_this_user() {
    let coordinator = coordinator(None);
    for number in 0..120 {
        watcher(concepts(), &[&format!("comedy-{}", number % 24)]).sync(&mut &coordinator).unwrap();
    }
    coordinator.close_epoch().unwrap();
    let trust = |genre| {
        let device = sharer();
        device.fetch(&mut &coordinator).unwrap();
        assert_eq!(device.knowledge().unwrap().unwrap().trust, 1.0);
        binge(&device, Action::Finish, genre, 0..12);
        device.knowledge().unwrap().unwrap().trust
    };
    let (conformist, rebel) = (trust("comedy"), trust("westerns"));
    assert!(conformist > 1.0 && rebel < 1.0, "{conformist} {rebel}");
}

#[test]
fn the_decision_memory_chooses_among_the_shared_branches() {
    let catalog = Arc::new(Catalog::build(films(40), None).unwrap());
    let coordinator = coordinator_of(&catalog, None);
    let watcher = |films: &[&str]| {
        let device = watcher_of(&catalog, concepts(), films);
        device.sync(&mut &coordinator).unwrap();
        device
    };
    for next in ["horror-30", "comedy-0"].repeat(10) {
        watcher(&["horror-0", next]);
    }
    coordinator.close_epoch().unwrap();
    let says = |films: &[&str], item: &str, text: &str| {
        let best = watcher(films).recommend(&Request::top(1).among([id(item)])).unwrap().remove(0);
        let total: f32 = best.causes.iter().map(|cause| cause.contribution).sum();
        assert!((total - best.score).abs() < 0.05, "{total} {}", best.score);
        best.causes.iter().any(|cause| cause.contribution > 0.0 && cause.text.starts_with(text))
    };
    let stayer = ["horror-1", "horror-2", "horror-3", "horror-4"];
    let roamer = ["comedy-1", "westerns-1", "romance-1", "horror-4"];
    assert!(says(&stayer, "horror-9", "you continue with more of the same more than others"));
    assert!(says(&roamer, "musicals-9", "you explore something new more than others"));
    assert!(!says(&roamer, "horror-9", "you continue"));
}

#[test]
fn an_empty_answer_is_a_lost_one() {
    struct Silent;
    impl Transport for Silent {
        fn exchange(&mut self, _: &[u8]) -> Result<Vec<u8>, TransportError> {
            Ok(Vec::new())
        }
    }
    let error = sharer().sync(&mut Silent).unwrap_err();
    assert!(matches!(error, Error::Transport(TransportError::Unreachable(_))));
}
