//! The demo's people. All are made up, and nothing is measured on them.

use nearlore_device::{Action, Catalog, Content, Event, EventId, Item, ItemId, Rating, Timestamp};
use nearlore_simulation::User;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

/// What the demo's own person did: an item, an action, and stars out of five.
const PERSON: [(&str, Action, Option<f32>); 12] = [
    ("blade-runner-1982", Action::Finish, Some(5.0)),
    ("the-matrix-1999", Action::Finish, Some(4.0)),
    ("grease-1978", Action::Dislike, None),
    ("memento-2000", Action::Finish, Some(5.0)),
    ("arrival-2016", Action::Finish, Some(5.0)),
    ("rocky-1976", Action::Skip, None),
    ("mamma-mia-2008", Action::Finish, Some(1.0)),
    ("the-prestige-2006", Action::Purchase, None),
    ("2001-a-space-odyssey-1968", Action::Finish, Some(4.5)),
    ("zodiac-2007", Action::Finish, Some(4.0)),
    ("the-third-man-1949", Action::Wish, None),
    ("interstellar-2014", Action::Finish, Some(5.0)),
];

/// Each simulated person mixes the tags of one audience, and audiences differ in size, so there is
/// something to learn from the others that the catalogue does not say.
const AUDIENCES: [(&[&str], u32); 6] = [
    (&["science fiction", "superheroes"], 6),
    (&["mystery", "crime"], 4),
    (&["romance", "musicals", "comedy"], 3),
    (&["animation", "family films", "fantasy"], 3),
    (&["history", "war films", "westerns"], 1),
    (&["horror", "action", "sport"], 1),
];

const DAY: i64 = 86_400_000;

/// The person whom the demo follows.
pub fn person() -> Vec<Event> {
    let rating = |stars| Rating::out_of(stars, 5.0).expect("stars are out of five");
    let events = PERSON.iter().zip(0..).map(|(&(item, action, stars), day)| {
        event(day, item.parse().expect("a short id"), action, stars.map(rating))
    });
    events.collect()
}

/// The same `count` people every time.
pub fn simulated(catalog: &Catalog, count: usize) -> Vec<User> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut user = |number| {
        let (audience, _) = AUDIENCES
            .choose_weighted(&mut random, |audience| audience.1)
            .expect("there are audiences");
        let appeal = |item: &Item| if audience.contains(&item.tags[0].as_str()) { 40 } else { 1 };
        let length = random.random_range(4..12);
        let films = (0..length).map(|_| {
            catalog.items().choose_weighted(&mut random, appeal).expect("every weight is positive")
        });
        let events =
            films.zip(0..).map(|(film, day)| event(day, film.id.clone(), Action::Finish, None));
        User { name: format!("simulated-{number}"), events: events.collect() }
    };
    (0..count).map(&mut user).collect()
}

fn event(day: i64, item: ItemId, action: Action, rating: Option<Rating>) -> Event {
    let id = EventId::new(&format!("day-{}", day + 1)).expect("a short id");
    Event::new(
        id,
        Timestamp(nearlore_device::now().0 + (day - 30) * DAY),
        Content::Action { item, action, rating },
    )
}
