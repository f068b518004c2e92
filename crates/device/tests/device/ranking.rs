use std::collections::HashSet;

use nearlore_device::*;

use crate::support::*;

#[test]
fn an_event_moves_the_next_recommendation_without_maintenance() {
    let device = device();
    assert_eq!(ranked(&device, 1)[0].reason, "Nothing is known of your taste yet.");
    act(&device, Action::Finish, "westerns-0");
    assert_eq!(top(&device, 2), ["westerns-1", "westerns-2"]);
}

#[test]
fn three_pages_of_thirty_with_one_hidden_give_twenty_nine() {
    let device = device_over(films(5));
    act(&device, Action::Hide, "comedy-2");
    let by_offset: Vec<ItemId> = (0..3)
        .flat_map(|page| device.recommend(&Request::top(10).offset(page * 10)).unwrap())
        .map(|item| item.item)
        .collect();

    // An app records what it shows and what is opened, which reorders the rest between pages.
    let (mut request, mut by_cursor) = (Request::top(10), Vec::new());
    for _ in 0..3 {
        let page = device.recommend(&request).unwrap();
        page.iter().for_each(|item| drop(act(&device, Action::Impression, item.item.as_str())));
        act(&device, Action::Open, page[0].item.as_str());
        request = request.after(&page);
        by_cursor.extend(page.into_iter().map(|item| item.item));
    }
    for served in [by_offset, by_cursor] {
        assert_eq!(served.len(), 29);
        assert_eq!(served.iter().collect::<HashSet<_>>().len(), 29);
        assert!(!served.contains(&id("comedy-2")));
    }
}

#[test]
fn showing_skipping_disliking_and_finishing_have_four_different_effects() {
    // The score of the item acted on, and that of another of its genre.
    let effect = |action| {
        let device = device();
        act(&device, action, "horror-0");
        (score(&device, "horror-0"), score(&device, "horror-1").unwrap())
    };
    let [shown, skipped, disliked, finished] =
        [Action::Impression, Action::Skip, Action::Dislike, Action::Finish].map(effect);
    assert!(shown.0.unwrap() < 0.0 && shown.1 == 0.0);
    assert!(skipped.0.unwrap() < shown.0.unwrap() && skipped.1 < 0.0);
    assert!(disliked.0.is_none() && disliked.1 < skipped.1);
    assert!(finished.0.is_none() && finished.1 > 0.0);

    let (wished, bought, hidden) =
        (effect(Action::Wish), effect(Action::Purchase), effect(Action::Hide));
    assert!(wished.0.unwrap() > wished.1 && wished.1 > 0.0 && wished.1 < finished.1);
    assert!(bought.1 > finished.1);
    assert_eq!(hidden, (None, 0.0));
}

#[test]
fn a_rating_outweighs_what_finishing_implies() {
    let effect = |stars| {
        let device = device();
        device.record(Draft::rating(id("horror-0"), Rating::out_of(stars, 5.0).unwrap())).unwrap();
        act(&device, Action::Finish, "horror-0");
        score(&device, "horror-1").unwrap()
    };
    assert!(effect(1.0) < 0.0 && 0.0 < effect(3.0) && effect(3.0) < effect(5.0));
}

#[test]
fn a_dislike_holds_until_the_user_takes_it_back() {
    let device = device();
    act(&device, Action::Dislike, "horror-0");
    binge(&device, Action::Finish, "horror", 1..10);
    let all = device.recommend(&Request::top(500).with_repeats()).unwrap();
    assert!(all.iter().all(|item| item.item != id("horror-0")));
    act(&device, Action::Wish, "horror-0");
    assert_eq!(top(&device, 1), ["horror-0"]);
}

#[test]
fn only_the_users_own_actions_are_taste() {
    let device = device();
    let bought = Draft::action(id("horror-0"), Action::Purchase);
    device.record(bought.source(Source::Assistant)).unwrap();
    assert_eq!(score(&device, "horror-1"), Some(0.0));
}

#[test]
fn repeatable_items_come_back_and_withdrawn_ones_do_not() {
    let mut items = films(5);
    items[0].repeatable = true;
    items[6].withdrawn = true;
    let device = device_over(items);
    act(&device, Action::Purchase, "horror-0");
    let next_week = Request::top(2).at(Timestamp(now().0 + 7 * 86_400_000));
    let due = device.recommend(&next_week).unwrap().into_iter().map(|item| item.item);
    assert_eq!(Vec::from_iter(due), ["horror-0", "horror-2"].map(id));
    assert_eq!(score(&device, "horror-1"), None);
}

#[test]
fn candidates_are_ranked_once_each_less_the_excluded() {
    let device = device();
    act(&device, Action::Finish, "horror-0");
    let request = Request::top(10)
        .among(["comedy-1", "horror-1", "comedy-1", "romance-1"].map(id))
        .excluding([id("romance-1")]);
    let ranked: Vec<ItemId> =
        device.recommend(&request).unwrap().into_iter().map(|item| item.item).collect();
    assert_eq!(ranked, ["horror-1", "comedy-1"].map(id));
}

#[test]
fn the_causes_add_up_to_the_score_and_the_reason_is_the_largest() {
    let device = device();
    binge(&device, Action::Finish, "horror", 0..4);
    binge(&device, Action::Dislike, "comedy", 0..3);
    act(&device, Action::Wish, "romance-0");
    act(&device, Action::Skip, "horror-9");
    for item in device.recommend(&Request::top(500).variety(1.0).unwrap()).unwrap() {
        let sum: f32 = item.causes.iter().map(|cause| cause.contribution).sum();
        assert!((sum - item.score).abs() < 1e-3, "{item:?}");
        // An item that only makes room for others is no poor match.
        let own: Vec<&Cause> =
            item.causes.iter().filter(|cause| cause.kind != CauseKind::Variety).collect();
        let fit: f32 = own.iter().map(|cause| cause.contribution).sum();
        if let Some(cause) = if fit > 0.0 { own.first() } else { own.last() } {
            assert!(item.reason.contains(&cause.text), "{item:?}");
        }
    }
}

#[test]
fn an_item_is_no_poor_match_for_having_been_shown() {
    let device = device();
    act(&device, Action::Impression, "comedy-0");
    let shown = device.recommend(&Request::top(1).among([id("comedy-0")])).unwrap().remove(0);
    let sinks = |cause: &Cause| cause.kind == CauseKind::Shown && cause.contribution < 0.0;
    assert!(shown.causes.iter().any(sinks) && shown.score < 0.0, "{shown:?}");
    assert!(!shown.reason.contains("poor match"), "{shown:?}");
}
