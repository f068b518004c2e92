//! How each genre, maker and decade has fared in a history, against what is usual.
//!
//! What is usual is a subject's share of people's choices if the pack has learned a log, and
//! otherwise its share of the catalogue. A dislike forms when a subject's items are disliked on
//! balance, and make up more of the user's dislikes than chance would give.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::catalog::{Catalog, Facet, ItemIndex};
use crate::{Event, EventId, Experience, Timestamp};

/// A choice counts half after this many more in its field.
const HALF_LIFE: f32 = 500.0;
/// How many of a facet's newest items are kept, to be cited.
const EVIDENCE: usize = 16;
/// What it adds to the log odds of a facet if its items are liked more than the user's others by
/// the weight of a purchase. Half a star in five then counts like choosing them twice as often.
const RATING: f32 = 4.0;
/// The weight that a user gives an item for its being rated a whole scale above the mean by others.
const ACCLAIM: f32 = 1.2;
/// A facet that is in more of everyone's choices than this says less of a person, and must stand out more.
const COMMON: f32 = 0.2;
/// A longer history has had more chances of a coincidence. So it takes one nat of evidence for
/// each `PER_NAT` choices, from one up to `SURE`.
const PER_NAT: f32 = 16.0;
pub(super) const SURE: f32 = 3.5;
/// The variance of one user's weights, and how many items it takes to half believe a difference.
const VARIANCE: f32 = 0.16;
const DOUBT: f32 = 4.0;

/// The tallies of each [field](Catalog::field).
#[derive(Debug, Clone, Default)]
pub(super) struct Tallies([Field; Catalog::FIELDS]);

#[derive(Debug, Clone, Default)]
struct Field {
    all: Counts,
    facets: HashMap<Facet, (Counts, VecDeque<Choice>)>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Counts {
    liked: f32,
    disliked: f32,
    /// The sum of the items' weights.
    weight: f32,
    /// The part of that sum which is owed to the items' being rated well by everyone.
    acclaim: f32,
    /// How many signals the field had seen when these were last decayed.
    signals: u32,
}

/// An item, and the newest event that said something of it.
#[derive(Debug, Clone)]
pub(super) struct Choice {
    pub item: ItemIndex,
    pub event: EventId,
    pub at: Timestamp,
}

/// What a history says of one facet.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Support {
    /// The strongest liking that it bears out, from 0 to 1.
    pub liking: f32,
    /// The evidence, in nats, that a liking or that a dislike is no accident.
    pub for_liking: f32,
    pub for_dislike: f32,
    /// How much evidence it takes for a genre.
    pub needed: f32,
    /// How many choices had the facet, and how many there were in its field.
    pub choices: f32,
    pub out_of: f32,
    /// How many signals that field has had since the last of them.
    pub idle: Option<usize>,
}

impl Tallies {
    /// Counts an event, and has `experience` take it in.
    pub fn observe(&mut self, catalog: &Catalog, experience: &mut Experience, event: &Event) {
        let signal = experience.signal(catalog, event);
        experience.observe(catalog, event);
        let Some(signal) = signal else { return };
        let (before, after) = (signal.before.weight(), experience.standing(signal.item).weight());
        // Choosing an item again counts as half of another.
        let again = if before == after { 0.5 } else { 0.0 };
        let [liked, disliked] = [1.0, -1.0]
            .map(|sign: f32| f32::from(sign * after > 0.0) - f32::from(sign * before > 0.0));
        let is_first_rating =
            signal.before.verdict.is_none() && experience.standing(signal.item).verdict.is_some();
        let mean = catalog.tastes.receptions.get(signal.item).and_then(|it| it.rating);
        let acclaim =
            mean.filter(|_| is_first_rating).map_or(0.0, |it| it - catalog.tastes.mean_rating);
        let Field { all, facets } = &mut self.0[catalog.field(signal.item)];
        let signals = all.signals + 1;
        let add = |counts: &mut Counts| {
            *counts = counts.at(signals);
            counts.liked = (counts.liked + liked + again).max(0.0);
            counts.disliked = (counts.disliked + disliked).max(0.0);
            counts.weight += signal.weight;
            counts.acclaim += ACCLAIM * acclaim;
        };
        add(all);
        for facet in catalog.tastes_of(signal.item) {
            let (counts, choices) = facets.entry(facet).or_default();
            add(counts);
            choices.retain(|choice| choice.item != signal.item);
            choices.push_back(Choice { item: signal.item, event: event.id.clone(), at: event.at });
            choices.drain(..choices.len().saturating_sub(EVIDENCE));
        }
    }

    /// The newest choices that had the facet, oldest first within each field.
    pub fn choices(&self, facet: Facet) -> impl Iterator<Item = &Choice> + Clone {
        self.0.iter().filter_map(move |field| field.facets.get(&facet)).flat_map(|it| &it.1)
    }

    /// What the field in which the facet is liked best says of it.
    pub fn support(&self, catalog: &Catalog, facet: Facet) -> Support {
        let each = self.0.iter().enumerate().filter_map(|(place, Field { all, facets })| {
            let (counts, _) = facets.get(&facet)?;
            let support = counts.at(all.signals).against(all, catalog.taste(facet).usual(place));
            Some(Support { idle: Some((all.signals - counts.signals) as usize), ..support })
        });
        each.max_by(|a, b| a.liking.total_cmp(&b.liking)).unwrap_or_default()
    }
}

impl Counts {
    fn at(self, signals: u32) -> Self {
        let decay = libm::exp2f(-((signals - self.signals) as f32) / HALF_LIFE);
        let [liked, disliked, weight, acclaim] =
            [self.liked, self.disliked, self.weight, self.acclaim].map(|it| it * decay);
        Self { liked, disliked, weight, acclaim, signals }
    }

    /// Sets a facet's counts against those of `all` choices, and against its `usual` share.
    fn against(&self, all: &Self, usual: Option<f32>) -> Support {
        let (choices, out_of) = (self.liked + self.disliked, all.liked + all.disliked);
        let (others, own_share) = ((out_of - choices).max(0.0), choices / out_of.max(1e-6));
        let usual = usual.unwrap_or(own_share).clamp(1e-6, 1.0);
        // One imaginary choice on each side keeps a few real ones from proving too much.
        let lift = |seen: f32, share: f32| (seen + 1.0) / (out_of * share + 1.0);
        let odds = libm::logf(lift(choices, usual) / lift(others, 1.0 - usual));

        let [own, total] = [self, all].map(|it| it.weight - it.acclaim);
        let gap = own / choices.max(1e-6) - (total - own) / others.max(1e-6);
        let compared = choices * others / out_of.max(1e-6);
        let gap = if compared > 0.1 { gap } else { 0.0 };
        let score =
            odds + RATING * gap * compared / (compared + DOUBT) - 1.5 * (usual - COMMON).max(0.0);
        let by_rating = compared * gap * gap.abs() / (2.0 * VARIANCE);

        let needed = (out_of / PER_NAT).clamp(1.0, SURE);
        let mut support = Support { needed, choices, out_of, ..Support::default() };
        if self.weight > 0.0 {
            support.for_liking = surprise(choices, out_of, usual) + by_rating;
            let belief = (support.for_liking / needed).clamp(0.0, 1.0);
            support.liking = belief * (1.0 - libm::expf(-1.2 * score)).max(0.0);
        } else {
            // What someone mostly chooses is also most of what they dislike.
            let chance = usual.max(self.liked / (all.liked + DOUBT));
            support.for_dislike = surprise(self.disliked, all.disliked, chance);
        }
        support
    }
}

/// The log-likelihood ratio, in nats, for `hits` of `tries` being more than `chance` gives.
fn surprise(hits: f32, tries: f32, chance: f32) -> f32 {
    let expected = tries * chance;
    let term = |seen: f32, expected: f32| {
        if seen > 1e-3 { seen * libm::logf(seen / expected) } else { 0.0 }
    };
    if hits > expected { term(hits, expected) + term(tries - hits, tries - expected) } else { 0.0 }
}
