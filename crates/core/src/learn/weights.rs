//! Fitting the policy's weights to a log, with its own update rule. Logs differ: a shop's trends
//! matter and a film's rating does, and a player's last game says more than a viewer's last film.
//!
//! The weights are fitted on up to about 2,000 people, against vectors learned without them.
//! Choices are hidden in three ways: the very next one, one from the next visit, and any one at
//! all. A log with too few people keeps the shipped weights.

use foldhash::HashSet;

use crate::catalog::{Catalog, Choice};
use crate::lifecycle::Memory;
use crate::policy::{Pace, Policy, draws};
use crate::rank::{self, FEATURES, Feature, Features, Ranker, RankingPolicy};
use crate::{Experience, History, Timestamp};

/// The most people in the sample. It takes no more than one in five of them.
const PEOPLE: usize = 2000;
/// About how many choices are hidden in all, and the most from one person.
const CHOICES: usize = 4000;
const CHOICES_EACH: usize = 36;
/// Only this many of a person's newest choices are replayed.
const HISTORY: usize = 400;
const RIVALS: usize = 24;
const PASSES: usize = 12;
/// With fewer examples, the weights stay as they are shipped.
const MIN_EXAMPLES: usize = 200;
/// Shared knowledge says much of what a learned log does, so it keeps this share of its weight.
const SHARED: f32 = 0.25;

/// One hidden choice, as the ranker sees it.
pub struct Example {
    /// The item that was chosen.
    pub chosen: Features,
    /// Some that were not.
    pub rivals: Vec<Features>,
}

/// The policy that best tells the `examples`' choices from their rivals, from these first weights.
pub fn fit(start: Features, mut examples: Vec<&Example>) -> RankingPolicy {
    let (mut policy, mut random) = (Policy::new(start, [0.0; FEATURES]), draws(1));
    for pass in 0..PASSES {
        for (last, draw) in (1..examples.len()).rev().zip(&mut random) {
            examples.swap(last, draw % (last + 1));
        }
        let pace = Pace { rate: 0.02 * libm::powf(0.65, pass as f32), pull: 0.0, bound: 4.0 };
        examples.iter().for_each(|it| policy.learn(&it.chosen, &it.rivals, 1.0, pace));
    }
    policy
}

/// A sample of people to fit the weights on, and the rest.
pub(super) fn split<'a>(histories: &[&'a [Choice]]) -> (Vec<&'a [Choice]>, Vec<&'a [Choice]>) {
    let is_long = |history: &[Choice]| history.len() >= 3;
    let every = (histories.iter().filter(|history| is_long(history)).count() / PEOPLE).max(5);
    let mut seen = 0;
    histories.iter().partition(|history| {
        seen += usize::from(is_long(history));
        is_long(history) && seen % every == 0
    })
}

/// The weights for a catalogue whose tastes were learned from `rest`.
pub(super) fn for_log(
    catalog: &Catalog,
    sample: &[&[Choice]],
    rest: &[&[Choice]],
) -> Vec<(String, f32)> {
    // Rivals drawn from these are as popular as people's choices are.
    let choices = || rest.iter().copied().flatten().map(Choice::item);
    let popular = Vec::from_iter(choices().step_by(choices().count() / (1 << 18) + 1));
    let each = CHOICES.div_ceil(sample.len().max(1)).min(CHOICES_EACH);
    let (mut examples, mut random) = (Vec::new(), draws(2));
    for (person, history) in sample.iter().enumerate() {
        let newest = &history[history.len().saturating_sub(HISTORY)..];
        let seen: HashSet<usize> = history.iter().map(Choice::item).collect();
        for turn in 0..each.min(history.len() / 3) {
            let occasion = Occasion::ALL[(person + turn) % Occasion::ALL.len()];
            let Some((known, hidden, now)) = occasion.hide(newest, turn / 3, &mut random) else {
                continue;
            };
            let history = History::new(Choice::events(&known, catalog, Timestamp(0)));
            let (memory, policy) = (Memory::of(catalog, &history, None), rank::policy(|_| 0.0));
            let experience = Experience::of(catalog, history.events());
            let ranker = Ranker::new(catalog, &experience, &memory.beliefs, None, policy, now);
            // Against items that are all popular, as an app's candidates may be, popularity is off.
            for popularity in [1.0, 0.0] {
                let draw = |draw: usize| match popularity > 0.0 {
                    true => Some(draw % catalog.items().len()),
                    false => popular.get(draw.checked_rem(popular.len())?).copied(),
                };
                let drawn = random.by_ref().take(4 * RIVALS).filter_map(draw);
                let rivals = drawn.filter(|item| !seen.contains(item)).take(RIVALS);
                let features = |item| ranker.features_at(item, popularity);
                let rivals = rivals.map(features).collect();
                examples.push(Example { chosen: features(hidden.item()), rivals });
            }
        }
    }
    let shipped = *rank::policy(|_| 0.0).weights();
    let examples = if examples.len() < MIN_EXAMPLES { &[] } else { &examples[..] };
    let fitted = *fit(shipped, examples.iter().collect()).weights();
    let weight = |feature: Feature| {
        let weight = fitted[feature as usize] * if feature.is_shared() { SHARED } else { 1.0 };
        (weight != shipped[feature as usize]).then(|| (feature.name().to_owned(), weight))
    };
    Feature::ALL.into_iter().filter_map(weight).collect()
}

/// When an app may ask for a recommendation. A choice is hidden to stand for each.
#[derive(Clone, Copy)]
enum Occasion {
    /// During a visit: the very next choice.
    Browsing,
    /// At the start of a visit: any of its choices.
    Returning,
    /// For a list to keep: any choice at all.
    Exploring,
}

impl Occasion {
    const ALL: [Self; 3] = [Self::Browsing, Self::Returning, Self::Exploring];
    /// Long enough, in milliseconds, to end a sitting.
    const DAY: i64 = 86_400_000;

    /// What is known, what is hidden, and the time of asking. The last `skipped` choices are
    /// left out, so that one history gives several examples.
    fn hide(
        self,
        history: &[Choice],
        skipped: usize,
        random: &mut impl Iterator<Item = usize>,
    ) -> Option<(Vec<Choice>, Choice, Timestamp)> {
        let mut known = history[..history.len() - skipped].to_vec();
        let time = |choice: &Choice| choice.time().map_or(0, |time| time.0);
        let last = known.len() - 1;
        let first = match self {
            Self::Browsing => last,
            Self::Returning if known[last].time().is_none() => last,
            Self::Returning => {
                known.partition_point(|it| time(it) + Self::DAY / 2 < time(&known[last]))
            }
            Self::Exploring => 0,
        };
        let liked = Vec::from_iter((first..=last).filter(|&at| known[at].is_liked()));
        let hidden = known.remove(liked[random.next()?.checked_rem(liked.len())?]);
        // Someone who came only once has no earlier visit, and is taken as exploring.
        if first > 0 {
            known.truncate(first);
        }
        let now = match self {
            Self::Browsing => time(&hidden),
            Self::Returning | Self::Exploring => time(known.last()?) + Self::DAY,
        };
        Some((known, hidden, Timestamp(now)))
    }
}
