use std::sync::Arc;

use nearlore_coordinator::Coordinator;
use nearlore_device::*;
use nearlore_protocol::Request as Message;

use crate::support::*;

/// Carries requests to a real coordinator, keeps a copy of each, and can lose one answer.
struct Tap<'a> {
    coordinator: &'a Coordinator,
    sent: Vec<Vec<u8>>,
    lose_answer: Option<usize>,
}

impl Transport for Tap<'_> {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, TransportError> {
        self.sent.push(request.to_vec());
        let answer = self.coordinator.handle(request);
        if self.lose_answer == Some(self.sent.len()) {
            Err(TransportError::Unreachable("lost".to_owned()))
        } else {
            Ok(answer)
        }
    }
}

fn tap(coordinator: &Coordinator) -> Tap<'_> {
    Tap { coordinator, sent: Vec::new(), lose_answer: None }
}

fn coordinator(epsilon: Option<Epsilon>) -> Coordinator {
    Coordinator::in_memory(catalog().vocabulary().clone(), epsilon).unwrap()
}

fn sharer() -> Device {
    builder().sharing(Sharing::Concepts).open_in_memory().unwrap()
}

#[test]
fn no_byte_that_leaves_holds_an_item_id_a_title_a_time_or_user_text() {
    let (folder, coordinator) = (tempfile::tempdir().unwrap(), coordinator(Some(Epsilon::DEFAULT)));
    let device = builder().sharing(Sharing::Concepts).open(folder.path(), "zebra-user").unwrap();
    let mut secrets: Vec<Vec<u8>> = vec![b"zebra".to_vec()];
    for (item, day) in catalog().items().iter().step_by(5).zip(0i64..) {
        let at = 1_772_000_000_123 + day * 86_401_000;
        device
            .record(
                Draft::action(item.id.clone(), Action::Finish)
                    .id(format!("zebra-{day}").parse().unwrap())
                    .at(Timestamp(at)),
            )
            .unwrap();
        secrets.extend(
            [item.id.as_str(), &item.title, &item.tags[0]].map(|text| text.as_bytes().to_vec()),
        );
        // As digits, and as integers of any width, in either byte order, plain or zigzag.
        for time in [at, at / 1000, 2 * at, at / 1000 * 2] {
            secrets.extend([
                time.to_string().into_bytes(),
                time.to_le_bytes()[..4].to_vec(),
                time.to_be_bytes()[4..].to_vec(),
            ]);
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
        if let Message::Upload(upload) = Message::from_bytes(bytes).unwrap() {
            assert_eq!((upload.units.len(), &upload.units), (8, &preview));
        }
    }
}

#[test]
fn two_items_of_one_concept_at_different_times_send_the_same_units() {
    let catalog = catalog();
    let twin = catalog.items()[1..]
        .iter()
        .find(|item| catalog.concept_of(&item.id) == catalog.concept_of(&id("horror-0")))
        .unwrap();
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
    let (device, coordinator) = (sharer(), coordinator(None));
    act(&device, Action::Finish, "horror-0");
    let mut tap = Tap { lose_answer: Some(2), ..tap(&coordinator) };
    assert!(matches!(device.sync(&mut tap), Err(Error::Transport(_))));
    assert!(!device.ledger().unwrap()[0].acknowledged);
    let tallies = coordinator.tallies().unwrap();

    act(&device, Action::Finish, "comedy-0");
    assert_eq!(device.preview().unwrap().len(), 1, "the preview is the outbox");
    assert_eq!(device.sync(&mut tap).unwrap().sent.len(), 1);
    assert_eq!(device.sync(&mut tap).unwrap().sent, [], "one upload an epoch");
    assert_eq!(
        (coordinator.tallies().unwrap(), coordinator.overview().unwrap().uploads),
        (tallies, 1)
    );
    assert_eq!(
        device.ledger().unwrap().iter().map(|entry| entry.acknowledged).collect::<Vec<_>>(),
        [true]
    );
}

#[test]
fn erasure_empties_the_outbox_but_not_the_ledger() {
    let (device, coordinator) = (sharer(), coordinator(None));
    act(&device, Action::Finish, "horror-0");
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
    let coordinator = Coordinator::in_memory(catalog.vocabulary().clone(), None).unwrap();
    let sharer =
        || builder().catalog(catalog.clone()).sharing(Sharing::Concepts).open_in_memory().unwrap();
    for number in 0..240 {
        let other = sharer();
        let (first, then) =
            if number % 2 == 0 { ("horror", "westerns") } else { ("comedy", "romance") };
        other
            .import(vec![
                finished(&format!("{first}-{}", number / 2 % 24), 1),
                finished(&format!("{then}-0"), 2),
            ])
            .unwrap();
        other.sync(&mut &coordinator).unwrap();
    }
    coordinator.close_epoch().unwrap();

    let device = sharer();
    binge(&device, Action::Finish, "horror", 0..1);
    assert_eq!(score(&device, "westerns-0"), score(&device, "romance-0"));
    device.sync(&mut &coordinator).unwrap();
    device.maintain(AMPLE).unwrap();
    assert!(score(&device, "westerns-0") > score(&device, "romance-0"), "what follows horror");
    assert!(score(&device, "romance-0") > score(&device, "musicals-0"), "what is widely chosen");
    let request = Request::top(1).among([id("westerns-0")]).popularity(0.0).unwrap();
    let reason = device.recommend(&request).unwrap().remove(0).reason;
    assert!(
        reason.starts_with("Because people who like “horror")
            && reason.contains("often go on to the “westerns"),
        "{reason}"
    );
    assert_eq!(statements(&device), [""; 0]);
}

#[test]
fn a_coordinator_for_another_catalogue_says_so() {
    let other = Arc::new(Catalog::build(films(9), None).unwrap());
    let coordinator = Coordinator::in_memory(other.vocabulary().clone(), None).unwrap();
    assert!(matches!(sharer().sync(&mut &coordinator), Err(Error::Refused(Refusal::Vocabulary))));
}
