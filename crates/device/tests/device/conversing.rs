//! Conversations, and the counter-pressure on recommendations.

use std::collections::HashSet;

use nearlore_device::*;

use crate::support::*;

fn genre(item: &ItemId) -> &str {
    item.as_str().rsplit_once('-').unwrap().0
}

/// How someone who is after a film of this genre answers.
fn after(wanted: &str, prompt: &Prompt) -> Answer {
    let made = prompt.made.as_ref().unwrap();
    match (made.subject(), made.items().iter().position(|item| genre(item) == wanted)) {
        (Some(subject), _) if subject.name().contains(wanted) => Answer::Yes,
        (_, Some(at)) => Answer::Pick(at),
        _ => Answer::No,
    }
}

/// Every prompt of one conversation, the closing one too.
fn hold(device: &Device, aim: Aim, mut answer: impl FnMut(&Prompt) -> Answer) -> Vec<Prompt> {
    let (mut conversation, mut prompts) =
        (Conversation::new(aim).within(Request::top(3)), Vec::new());
    loop {
        let prompt = device.prompt(&mut conversation).unwrap();
        prompts.push(prompt.clone());
        if prompt.made.is_none() {
            return prompts;
        }
        device.answer(&mut conversation, answer(&prompt)).unwrap();
    }
}

fn offers(prompts: &[Prompt]) -> impl Iterator<Item = &Prompt> {
    prompts.iter().filter(|prompt| matches!(prompt.made, Some(Move::Recommend(_))))
}

#[test]
fn a_new_user_is_asked_and_then_finds_what_they_are_after_with_true_reasons() {
    for wanted in GENRES {
        let prompts = hold(&device(), Aim::Find, |prompt| after(wanted, prompt));
        assert!(prompts[0].recommendations.is_empty() && prompts.len() <= 10, "{prompts:#?}");
        assert_eq!(genre(prompts.last().unwrap().accepted.as_ref().unwrap()), wanted);
        for item in &offers(&prompts).last().unwrap().recommendations {
            let sum: f32 = item.causes.iter().map(|cause| cause.contribution).sum();
            assert!((sum - item.score).abs() < 1e-3);
        }
    }
}

#[test]
fn tonights_mood_leaves_a_lasting_taste_as_it_was() {
    let device = device();
    binge(&device, Action::Finish, "horror", 0..8);
    let before = device.beliefs().unwrap();
    let prompts = hold(&device, Aim::Find, |prompt| after("comedy", prompt));
    assert_eq!(genre(prompts.last().unwrap().accepted.as_ref().unwrap()), "comedy");
    device.maintain(AMPLE).unwrap();
    assert_eq!(device.beliefs().unwrap(), before);
    assert!(top(&device, 3).iter().all(|item| item.starts_with("horror")));
}

#[test]
fn an_introduction_asks_about_lasting_taste_and_that_steers_every_later_list() {
    let device = device();
    let prompts = hold(&device, Aim::Introduce, |prompt| match prompt.made {
        Some(Move::Recommend(_)) => Answer::Leave,
        _ => after("romance", prompt),
    });
    assert!(prompts.len() <= 12 && offers(&prompts).count() == 1);
    assert!(top(&device, 3).iter().all(|item| item.starts_with("romance")));

    device.forget(&Erasure::Everything).unwrap();
    assert_eq!((score(&device, "romance-0"), statements(&device).len()), (Some(0.0), 0));
}

#[test]
fn saying_no_to_everything_ends_with_an_explanation_and_never_an_empty_list() {
    let prompts = hold(&device(), Aim::Find, |_| Answer::No);
    assert!(offers(&prompts).all(|prompt| prompt.items.len() == 3));
    assert!(prompts.last().unwrap().text.contains("30 turns"));
    let offered: Vec<&Item> = offers(&prompts).flat_map(|prompt| &prompt.items).collect();
    assert_eq!(offered.iter().map(|item| &item.id).collect::<HashSet<_>>().len(), offered.len());

    let (device, among) = (device(), Request::top(3).among([id("horror-0")]));
    let mut conversation = Conversation::new(Aim::Find).within(among);
    assert_eq!(device.prompt(&mut conversation).unwrap().items.len(), 1);
    device.answer(&mut conversation, Answer::No).unwrap();
    assert!(device.prompt(&mut conversation).unwrap().text.starts_with("Nothing is left"));
}

#[test]
fn answers_that_no_item_meets_get_the_closest_items_and_a_note() {
    let device = device();
    let mut conversation = Conversation::new(Aim::Find);
    let saved = device.prompt(&mut conversation).map(|_| conversation.clone()).unwrap();
    device.answer(&mut conversation, Answer::Unsure).unwrap();
    let id = device.events().unwrap()[0].turn().unwrap().conversation();
    for genre in ["horror", "comedy"] {
        let turn = Turn::new(id, Aim::Find, Move::Ask(Subject::Tag(genre.into())), Answer::Yes);
        device.record(Draft::of(Content::Turn(turn.unwrap().into()))).unwrap();
    }
    let offer = loop {
        let prompt = device.prompt(&mut conversation).unwrap();
        if !prompt.recommendations.is_empty() {
            break prompt;
        }
        device.answer(&mut conversation, Answer::Unsure).unwrap();
    };
    assert!(offer.note.unwrap().starts_with("Nothing fits all of your answers"));
    assert!(offer.items.iter().all(|item| ["horror", "comedy"].contains(&genre(&item.id))));

    let count = device.events().unwrap().len();
    device.answer(&mut Conversation::restore(&saved.save()).unwrap(), Answer::Unsure).unwrap();
    assert_eq!(device.events().unwrap().len(), count, "an answer that is sent again counts once");
}

#[test]
fn words_give_an_answer_a_wish_for_now_or_a_rule_for_good() {
    let device = device();
    let among = Request::top(2).among(["horror-0", "comedy-0", "westerns-0"].map(id));
    let mut conversation = Conversation::new(Aim::Find).within(among);
    let mut say = |text: &str| {
        device.prompt(&mut conversation).unwrap();
        let heard = device.reply(&mut conversation, text).unwrap();
        (heard, device.prompt(&mut conversation).unwrap())
    };
    let (heard, _) = say("Never show me musicals");
    assert_eq!((heard.wish, statements(&device)), (None, vec!["Never wants musicals".into()]));
    let (heard, prompt) = say("something without horror, comedy or westerns");
    assert_eq!((heard.answer, heard.claims.len()), (Answer::Other, 0));
    assert!(prompt.made.is_some() && prompt.note.unwrap().contains("is set aside"));
    assert_eq!(say("I don't know").0.answer, Answer::Unsure);
}

#[test]
fn an_answer_that_does_not_fit_is_refused_and_stores_nothing() {
    let (device, mut conversation) = (device(), Conversation::new(Aim::Find));
    let refusal = |result: Result<()>| match result {
        Err(Error::Invalid(why)) => why,
        other => panic!("{other:?}"),
    };
    assert_eq!(refusal(device.answer(&mut conversation, Answer::No)), InvalidInput::NothingAsked);
    device.prompt(&mut conversation).unwrap();
    assert_eq!(refusal(device.answer(&mut conversation, Answer::Pick(50))), InvalidInput::Answer);
    assert_eq!(refusal(device.reply(&mut conversation, "50").map(drop)), InvalidInput::Answer);
    assert!(Conversation::restore(b"NLcv").is_err() && device.events().unwrap().is_empty());
}

#[test]
fn a_user_who_cannot_answer_one_kind_of_question_gets_the_other() {
    let asked_of = |is_lost: fn(&Move) -> bool| {
        let (device, mut asked) = (device(), 0);
        for wanted in GENRES.iter().cycle().take(12) {
            let prompts = hold(&device, Aim::Find, |prompt| {
                match prompt.made.as_ref().is_some_and(is_lost) {
                    true => Answer::Unsure,
                    false => after(wanted, prompt),
                }
            });
            asked += prompts
                .iter()
                .filter(|prompt| matches!(prompt.made, Some(Move::Compare(_))))
                .count();
            device.maintain(AMPLE).unwrap();
        }
        asked
    };
    let without_words = asked_of(|made| matches!(made, Move::Ask(_)));
    let without_choices = asked_of(|made| matches!(made, Move::Compare(_)));
    assert!(without_words > 2 * without_choices, "{without_words} and {without_choices}");
}

#[test]
fn erasing_an_item_erases_the_turns_that_showed_it() {
    let folder = tempfile::tempdir().unwrap();
    let device = builder().open(folder.path(), "ann").unwrap();
    let prompts = hold(&device, Aim::Find, |prompt| after("westerns", prompt));
    let shown = offers(&prompts).last().unwrap().items[2].id.clone();
    device.maintain(AMPLE).unwrap();
    assert!(device.forget(&Erasure::Item(shown.clone())).unwrap() >= 1);
    assert!(!device.export().unwrap().contains(&format!("\"{shown}\"")));
}

#[test]
fn variety_keeps_room_for_a_minor_taste_that_the_loop_would_close_out() {
    let genres_shown = |request: Request| {
        let device = Device::builder().catalog(Catalog::build(films(200), None).unwrap().into());
        let device = device.open_in_memory().unwrap();
        binge(&device, Action::Finish, "comedy", 0..4);
        binge(&device, Action::Finish, "horror", 0..8);
        let mut shown = Vec::new();
        for _ in 0..12 {
            let list = device.recommend(&request).unwrap();
            list.iter().for_each(|item| drop(act(&device, Action::Impression, item.item.as_str())));
            shown.extend(list);
        }
        shown[60..].iter().map(|item| genre(&item.item).to_owned()).collect::<HashSet<_>>()
    };
    let unpressed = Request::top(10).variety(0.0).unwrap().exploration(0.0).unwrap();
    assert_eq!(genres_shown(unpressed), HashSet::from(["horror".to_owned()]));
    let pressed = genres_shown(Request::top(10).exploration(0.0).unwrap());
    assert!(pressed.contains("comedy") && pressed.contains("horror"), "{pressed:?}");
}
