use std::sync::Arc;

use nearlore_coordinator::{Coordinator, Issuer, Relay, Role, SecretKeys, Service, Settings};
use nearlore_device::*;
use nearlore_protocol::{WireRequest, WireResponse};

use crate::support::*;

/// Carries requests to a real server, keeps a copy of each, and can lose one answer.
struct Tap<'a> {
    server: &'a dyn Service,
    sent: Vec<Vec<u8>>,
    lose_answer: Option<usize>,
}

impl Transport for Tap<'_> {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, TransportError> {
        self.sent.push(request.to_vec());
        let answer = self.server.handle(request);
        if self.lose_answer == Some(self.sent.len()) {
            Err(TransportError::Unreachable("lost".to_owned()))
        } else {
            Ok(answer)
        }
    }
}

fn tap(server: &dyn Service) -> Tap<'_> {
    Tap { server, sent: Vec::new(), lose_answer: None }
}

/// The same keys for every coordinator here, so that any device's invitation fits.
fn keys() -> (SecretKeys, Issuer) {
    SecretKeys::derive([1; 32], [2; 32])
}

pub fn coordinator_of(catalog: &Catalog, epsilon: Option<Epsilon>) -> Coordinator {
    let settings = Settings::new(catalog.vocabulary().clone(), catalog.layout());
    Coordinator::in_memory(settings.epsilon(epsilon).items(true).prose(true), keys().0).unwrap()
}

pub fn coordinator(epsilon: Option<Epsilon>) -> Coordinator {
    coordinator_of(&catalog(), epsilon)
}

fn relay(coordinator: &Coordinator) -> Relay {
    let relay = Relay::open(None, keys().1.invite(Role::Relay), 10).unwrap();
    relay.refresh(&mut &*coordinator).unwrap();
    relay
}

pub fn consent(sharing: Sharing, role: Role) -> Consent {
    Consent::new(sharing).invitation(keys().1.invite(role)).limit(None)
}

pub fn concepts() -> Consent {
    consent(Sharing::Concepts, Role::Device)
}

fn items() -> Consent {
    consent(Sharing::Items, Role::RelayedDevice).independent_relay()
}

fn sharer() -> Device {
    watcher(concepts(), &[])
}

/// A device that has finished these films, in this order.
pub fn watcher(consent: Consent, films: &[&str]) -> Device {
    watcher_of(&catalog(), consent, films)
}

fn watcher_of(catalog: &Arc<Catalog>, consent: Consent, films: &[&str]) -> Device {
    let device = builder().catalog(catalog.clone()).sharing(consent).open_in_memory().unwrap();
    watch(&device, films);
    device
}

#[test]
fn no_byte_that_leaves_holds_an_item_id_a_title_a_time_or_user_text() {
    let (folder, coordinator) = (tempfile::tempdir().unwrap(), coordinator(Some(Epsilon::DEFAULT)));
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

    let (preview, mut tap) = (device.preview().unwrap(), tap(&coordinator));
    device.sync(&mut tap).unwrap();
    coordinator.close_epoch().unwrap();
    assert!(device.sync(&mut tap).unwrap().received.is_some());
    assert_eq!(tap.sent.len(), 5);
    for bytes in &tap.sent {
        assert!(!secrets.iter().any(|secret| holds(bytes, secret)));
        // Decoding takes every byte, so there is no room for anything but what the preview showed.
        if let WireRequest::Upload(upload) = WireRequest::from_bytes(bytes).unwrap() {
            assert_eq!((upload.shares.len(), &upload.shares), (8, &preview));
        }
    }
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
    let (device, coordinator) = (watcher(concepts(), &["horror-0"]), coordinator(None));
    let mut tap = Tap { lose_answer: Some(2), ..tap(&coordinator) };
    assert!(matches!(device.sync(&mut tap), Err(Error::Transport(_))));
    assert!(!device.ledger().unwrap()[0].acknowledged);
    let tallies = coordinator.tallies();

    act(&device, Action::Finish, "comedy-0");
    assert_eq!(device.preview().unwrap().len(), 1, "the preview is the outbox");
    assert_eq!(device.sync(&mut tap).unwrap().sent.len(), 1);
    assert_eq!(device.sync(&mut tap).unwrap().sent, [], "one upload an epoch");
    assert_eq!((coordinator.tallies(), coordinator.overview().uploads), (tallies, 1));
    assert!(matches!(device.ledger().unwrap()[..], [LedgerEntry { acknowledged: true, .. }]));
}

#[test]
fn erasure_empties_the_outbox_but_not_the_ledger() {
    let (device, coordinator) = (watcher(concepts(), &["horror-0"]), coordinator(None));
    device.sync(&mut Tap { lose_answer: Some(2), ..tap(&coordinator) }).unwrap_err();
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
    let other = Arc::new(Catalog::build(films(9), None).unwrap());
    let coordinator = coordinator_of(&other, None);
    assert!(matches!(sharer().sync(&mut &coordinator), Err(Error::Refused(Refusal::Vocabulary))));
}

#[test]
fn items_are_refused_without_a_relay_that_is_declared_independent() {
    let coordinator = coordinator(None);
    let relay = relay(&coordinator);
    let direct = consent(Sharing::Items, Role::Device).independent_relay();
    let undeclared = consent(Sharing::Items, Role::RelayedDevice);
    let cases: [(_, &dyn Service); 3] =
        [(direct, &coordinator), (undeclared, &relay), (items(), &coordinator)];
    for (consent, server) in cases {
        let (device, mut tap) = (watcher(consent, &["horror-0"]), tap(server));
        assert!(matches!(device.sync(&mut tap), Err(Error::NoRelay)));
        assert!(tap.sent.iter().all(|sent| *sent == WireRequest::Status.to_bytes()));
    }
    let mut tap = tap(&relay);
    let unsealed = watcher(concepts(), &["horror-0"]).sync(&mut tap);
    assert!(matches!(unsealed, Err(Error::Refused(Refusal::WrongWayIn))) && tap.sent.len() == 1);
}

#[test]
fn a_relay_sees_the_same_of_every_device_and_the_coordinator_exactly_the_preview() {
    let coordinator = coordinator(Some(Epsilon::DEFAULT));
    let (relay, catalog) = (relay(&coordinator), catalog());
    let many: Vec<&str> = catalog.items().iter().take(40).map(|item| item.id.as_str()).collect();
    let devices = [
        watcher(items(), &many),
        watcher(items(), &["horror-0"]),
        watcher(consent(Sharing::Concepts, Role::RelayedDevice), &many),
    ];
    let seen = devices.each_ref().map(|device| {
        let (preview, mut tap) = (device.preview().unwrap(), tap(&relay));
        assert_eq!(device.sync(&mut tap).unwrap().sent, preview);
        let Ok(WireRequest::Sealed(sealed)) = WireRequest::from_bytes(&tap.sent[1]) else {
            panic!("not sealed")
        };
        let open = |envelope| keys().0.open(sealed.epoch, envelope).unwrap();
        let mut opened: Vec<Share> = sealed.envelopes.iter().filter_map(open).collect();
        opened.sort();
        assert_eq!(opened, preview);
        let choices = opened.iter().filter(|share| matches!(share, Share::Choice { .. }));
        (tap.sent[1].len(), choices.count())
    });
    assert_eq!(seen, [8, 1, 0].map(|items| (seen[0].0, items)));
    let sent = devices[1].describe(&devices[1].sent().unwrap()).unwrap();
    assert_eq!(sent[0], "Someone chose “Title0x0”.");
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

    let (device, coordinator) = (watcher(concepts(), &films), coordinator(None));
    device.sync(&mut Tap { lose_answer: Some(2), ..tap(&coordinator) }).unwrap_err();
    device.set_sharing(concepts().sensitive(["horror"]));
    let sent = device.sync(&mut &coordinator).unwrap().sent;
    assert_eq!(sent, [], "the outbox was made without that");
}

#[test]
fn a_device_stops_contributing_at_its_limit_even_after_erasure_and_still_downloads() {
    let cautious = || Consent::new(Sharing::Concepts).invitation(keys().1.invite(Role::Device));
    let (device, coordinator) = (watcher(cautious(), &[]), coordinator(Some(Epsilon::DEFAULT)));
    for epoch in 1..=12 {
        device.forget(&Erasure::Everything).unwrap();
        act(&device, Action::Finish, "horror-0");
        let synced = device.sync(&mut &coordinator).unwrap();
        assert_eq!(synced.withheld, (epoch > 10).then_some(SkipReason::Limit));
        assert_eq!((synced.sent.is_empty(), synced.received.is_some()), (epoch > 10, epoch > 1));
        coordinator.close_epoch().unwrap();
    }
    let noiseless = watcher(cautious(), &["horror-0"]).sync(&mut &self::coordinator(None)).unwrap();
    assert_eq!((noiseless.withheld, noiseless.sent), (Some(SkipReason::NoGuarantee), vec![]));
}

#[test]
fn a_snapshot_is_taken_only_as_signed_and_only_in_one_version() {
    struct Swap<'a>(&'a Coordinator, Vec<u8>, WireRequest);
    impl Transport for Swap<'_> {
        fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, TransportError> {
            Ok(if request == self.2.to_bytes() { self.1.clone() } else { self.0.handle(request) })
        }
    }
    let (device, coordinator) = (sharer(), coordinator(None));
    let earlier = coordinator.handle(&WireRequest::Status.to_bytes());
    let mut other = coordinator.close_epoch().unwrap();
    other.items = None;
    let mut status = coordinator.overview().status;
    status.published = Some(Fingerprint::of(&other.to_bytes()));
    let signed = |keys: SecretKeys| {
        WireResponse::Status { signed: keys.sign(&status), relayed: false }.to_bytes()
    };
    let fetch = |answer, to| device.fetch(&mut Swap(&coordinator, answer, to));

    let altered = WireResponse::Snapshot(other.to_bytes().into()).to_bytes();
    assert!(matches!(fetch(altered, WireRequest::Snapshot), Err(Error::BadAnswer(_))));
    let forged = signed(SecretKeys::generate().0);
    assert!(matches!(fetch(forged, WireRequest::Status), Err(Error::BadAnswer(_))));
    assert_eq!(device.knowledge().unwrap(), None);

    device.fetch(&mut &coordinator).unwrap();
    device.fetch(&mut &relay(&coordinator)).unwrap();
    assert!(matches!(fetch(signed(keys().0), WireRequest::Status), Err(Error::Equivocation)));
    assert!(matches!(fetch(earlier, WireRequest::Status), Err(Error::BadAnswer(_))));
    let held = device.knowledge().unwrap().map(|known| known.fingerprint);
    assert_eq!(held, coordinator.overview().status.published);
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
