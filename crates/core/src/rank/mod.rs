//! Recommending: the [`Policy`](crate::policy::Policy) with one move for each item.

mod believed;
mod boost;
mod cause;
mod ceiling;
mod diversity;
mod due;
mod features;
mod learned;
mod newcomer;
mod peers;
mod reason;
mod request;
pub mod rerank;
mod shortlist;
pub(crate) mod taste;

use nearlore_protocol::codec;

use self::believed::Believed;
pub use self::boost::Boost;
pub use self::cause::{Cause, CauseKind, CitedItem, Reaction};
use self::ceiling::Ceiling;
use self::diversity::Diversity;
use self::due::Schedule;
pub use self::features::{FEATURES, Feature, Features, RankingPolicy, policy, trust};
use self::learned::Learned;
use self::newcomer::Acclaim;
pub use self::peers::PeerModel;
pub(crate) use self::peers::Places;
pub use self::request::{Recommendation, Request};
use self::shortlist::{Entry, Shortlist, keep_best};
use self::taste::Taste;
use crate::catalog::{Catalog, Facet, ItemIndex};
use crate::experience::{Signal, Standing};
use crate::policy::{Pace, draws};
use crate::{Belief, EventId, Experience, ItemId, Timestamp};

/// How many items a choice is compared with when learning from it.
const RIVALS: usize = 15;
/// With this many recent items, an introduction counts half as much as with none.
const OUTGROWN: f32 = 10.0;

/// With more items than this to rank, it pays to pass over those whose ceiling is too low.
const MANY: usize = 1024;

/// Scores items for one user as they are now.
pub struct Ranker<'a> {
    pub(crate) catalog: &'a Catalog,
    pub(crate) experience: &'a Experience,
    taste: Taste<'a>,
    learned: Option<Learned<'a>>,
    beliefs: &'a [Belief],
    believed: Believed<'a>,
    peers: Option<peers::View<'a>>,
    pub(crate) policy: RankingPolicy,
    boosts: Vec<Boost>,
    schedule: Schedule,
    /// Empty once the user has a history, or the pack has learned a log.
    acclaim: Acclaim,
    /// What the language model made of the few items that it was shown.
    opinions: Vec<(ItemIndex, f32)>,
}

impl<'a> Ranker<'a> {
    /// `experience` and `peers` must have been made with `catalog`.
    pub fn new(
        catalog: &'a Catalog,
        experience: &'a Experience,
        beliefs: &'a [Belief],
        peers: Option<&'a PeerModel>,
        policy: RankingPolicy,
        now: Timestamp,
    ) -> Self {
        let believed = Believed::new(catalog, beliefs);
        let taste = Taste::new(catalog, experience, now);
        let liking = |facet| believed.strength(facet);
        let peers = peers.map(|peers| peers.view(catalog, experience, &taste, liking));
        let learned = Learned::new(&catalog.tastes, experience, &taste);
        let beside_axes = peers.iter().flat_map(|peers| &peers.stance).flat_map(|it| it.prior());
        let fitted = catalog.tastes.prior().chain(beside_axes);
        let policy = policy.with_prior(fitted.map(|(feature, weight)| (feature as usize, weight)));
        let schedule = Schedule::new(catalog, experience, now);
        let acclaim = if taste.is_empty() && learned.is_none() {
            Acclaim::of(catalog)
        } else {
            Acclaim::default()
        };
        let (boosts, opinions) = Default::default();
        Self {
            catalog,
            experience,
            taste,
            learned,
            beliefs,
            believed,
            peers,
            policy,
            boosts,
            schedule,
            acclaim,
            opinions,
        }
    }

    /// Heeds what the user has said, and a request's instruction, filters and item to resemble.
    /// The boosts must have been made with this catalogue.
    #[must_use]
    pub fn steered(self, boosts: Vec<Boost>) -> Self {
        Self { boosts, ..self }
    }

    /// Heeds the language model's opinion of some items, in standard deviations.
    #[must_use]
    pub fn advised(self, opinions: &[(ItemId, f32)]) -> Self {
        let known = |(id, opinion): &(ItemId, f32)| Some((self.catalog.position(id)?, *opinion));
        Self { opinions: opinions.iter().filter_map(known).collect(), ..self }
    }

    /// What keeps an item out of the answer to `request`, if anything does.
    pub fn bar(&self, item: &ItemId, request: &Request) -> Option<Cause> {
        let item = self.catalog.position(item)?;
        let (standing, listed) = (self.experience.standing(item), &self.catalog.items()[item]);
        let repeatable = listed.repeatable || request.repeats;
        if let Some(boost) = self.boosts.iter().find(|boost| boost.bars(item, repeatable)) {
            return Some(boost.cause(item, 0.0));
        }
        let reaction = match self.is_open(item, standing, request) {
            true => return None,
            false if listed.withdrawn => {
                return Some(Cause::new(CauseKind::Withdrawn, 0.0, "it has been withdrawn"));
            }
            false if standing.hidden => Reaction::Hid,
            false => Reaction::of(standing),
        };
        let cause = Cause::new(CauseKind::History, 0.0, format!("you {}", reaction.clause("it")));
        Some(cause.naming(self.catalog, item, Some(reaction)))
    }

    fn is_open(&self, item: ItemIndex, standing: Standing, request: &Request) -> bool {
        let listed = &self.catalog.items()[item];
        let repeatable = listed.repeatable || request.repeats;
        !listed.withdrawn
            && standing.is_open(repeatable)
            && !self.boosts.iter().any(|boost| boost.bars(item, repeatable))
    }

    /// Whether the user has no history, and nothing that they said or asked for leads the way.
    fn is_new(&self) -> bool {
        let is_led = self.boosts.iter().any(|boost| boost.weight > 0.0);
        self.taste.is_empty() && self.experience.talk.mix.is_none() && !is_led
    }

    /// The best items for the request, best first. Ties go to the item listed first, except that a
    /// user with no history gets the catalogue's more typical item.
    pub fn recommend(&self, request: &Request) -> Vec<Recommendation> {
        let concepts = self.catalog.vocabulary().conditions().len();
        let diversity = Diversity::new(&self.experience.exposure, request);
        let end = request.offset.saturating_add(request.count);
        let quota = if self.is_new() { newcomer::POOL / concepts } else { 0 };
        let prefers_typical = self.taste.is_empty() && request.candidates.is_none();
        let mut shortlist = Shortlist::new(&diversity, concepts, end, quota);
        let pool = request.pool(self.catalog);
        let ceiling = (pool.len() > MANY).then(|| {
            Ceiling::new(
                &self.taste,
                &self.believed,
                self.learned.as_ref(),
                self.catalog,
                self.policy.weights(),
            )
        });
        for (listed, item) in (0..).zip(pool) {
            let concept = self.catalog.tree.condition(item).0 as usize;
            let floor = shortlist.floor(concept);
            if self.boosts.iter().any(|boost| boost.bars(item, true))
                || ceiling.as_ref().is_some_and(|it| !self.could_reach(floor, item, request, it))
            {
                continue;
            }
            if let Some(score) = self.score(item, request).filter(|&score| score >= floor) {
                let odd = if prefers_typical { newcomer::oddness(self.catalog, item) } else { 0 };
                let order = (odd, listed);
                shortlist.add(Entry { score, order, item, concept, above: 0, loss: 0.0 });
            }
        }
        let mut entries = shortlist.entries();
        if self.is_new() {
            newcomer::spread(self.catalog, &mut entries, quota, request.variety);
        }
        keep_best(&mut entries, end);
        let present = |Entry { score, item, concept, above, loss, .. }| {
            let spread =
                Cause::new(CauseKind::Variety, loss, "the list already has others like it");
            self.present(item, score, request, diversity.causes(concept, above).chain([spread]))
        };
        entries.into_iter().skip(request.offset).map(present).collect()
    }

    /// The policy's score for an item, with its timing and its acclaim, unless something keeps it out.
    pub(crate) fn score(&self, item: ItemIndex, request: &Request) -> Option<f32> {
        let standing = self.experience.standing(item);
        self.is_open(item, standing, request).then(|| {
            let score = self.policy.score(&self.features(item, standing, request.popularity));
            let timing = self.schedule.part(standing, self.catalog.items()[item].repeatable, score);
            score + timing + request.popularity * self.acclaim.part(item)
        })
    }

    /// Whether [`Self::score`] could be as high as `floor`, at a fraction of its cost.
    fn could_reach(
        &self,
        floor: f32,
        item: ItemIndex,
        request: &Request,
        ceiling: &Ceiling,
    ) -> bool {
        let standing = self.experience.standing(item);
        // Being shown an item only lowers it.
        let has_boosts_only = standing.action.is_none()
            && self.peers.is_none()
            && self.opinions.is_empty()
            && self.experience.talk.mix.is_none();
        let others = if has_boosts_only {
            let part = |it: &Boost| self.policy.weights()[it.feature as usize] * it.value(item);
            self.boosts.iter().map(part).sum()
        } else {
            let timing = self.schedule.part(standing, false, 0.0).max(0.0);
            self.policy.score(&self.other_features(item, standing, request.popularity)) + timing
        };
        let acclaim = request.popularity * self.acclaim.part(item);
        ceiling.reaches(item, request.popularity, floor - others - acclaim)
    }

    /// An item whose `score` is the policy's with these `further` causes.
    pub(crate) fn present(
        &self,
        item: ItemIndex,
        score: f32,
        request: &Request,
        further: impl Iterator<Item = Cause>,
    ) -> Recommendation {
        let mut causes = self.causes(item, request.popularity);
        causes.extend(further.filter(|cause| cause.contribution != 0.0));
        causes.sort_by(|a, b| b.contribution.total_cmp(&a.contribution));
        let reason = reason::sentence(&mut causes, self.is_new());
        let listed = &self.catalog.items()[item];
        let (title, attributes) = (listed.label().to_owned(), listed.attributes.clone());
        Recommendation { item: listed.id.clone(), title, attributes, score, reason, causes }
    }

    /// What the user is believed to feel about a facet, by their actions or their words.
    pub(crate) fn belief_about(&self, facet: Facet) -> Option<&'a Belief> {
        let mut own = self.beliefs.iter().filter(|belief| belief.claim.is_own_and_general());
        own.find(|belief| self.catalog.facet(&belief.claim.subject) == Some(facet))
    }

    /// What the policy sees of an item. For training the prior.
    pub fn features_of(&self, item: &ItemId) -> Option<Features> {
        Some(self.features_at(self.catalog.position(item)?, 1.0))
    }

    pub(crate) fn features_at(&self, item: ItemIndex, popularity: f32) -> Features {
        self.features(item, self.experience.standing(item), popularity)
    }

    /// The policy after learning from how the user took an item, against others drawn by the
    /// event's id so that a replay learns the same.
    pub(crate) fn learn(self, signal: Signal, event: &EventId) -> RankingPolicy {
        let seed = u64::from_le_bytes(codec::digest([event.as_str()]));
        let rivals: Vec<Features> = draws(seed)
            .take(RIVALS)
            .map(|draw| draw % self.catalog.items().len())
            .filter(|&item| item != signal.item && self.experience.standing(item).action.is_none())
            .map(|item| self.features(item, self.experience.standing(item), 1.0))
            .collect();
        let chosen = self.features(signal.item, signal.before, 1.0);
        let mut policy = self.policy;
        policy.learn(&chosen, &rivals, signal.weight, Pace::ON_DEVICE);
        // What a pack or a snapshot did to the prior is no part of what was learned.
        self::policy(|feature| policy.shifts()[feature as usize])
    }

    fn features(&self, item: ItemIndex, standing: Standing, popularity: f32) -> Features {
        let mut features = self.other_features(item, standing, popularity);
        self.taste.describe(item, &mut features);
        self.believed.describe(item, &mut features);
        if let Some(learned) = &self.learned {
            learned.describe(item, popularity, &mut features);
        }
        features
    }

    /// The features that a [`Ceiling`] does not cover.
    fn other_features(&self, item: ItemIndex, standing: Standing, popularity: f32) -> Features {
        let mut features = [0.0; FEATURES];
        for boost in &self.boosts {
            features[boost.feature as usize] += boost.value(item);
        }
        if let Some(&(_, opinion)) = self.opinions.iter().find(|&&(shown, _)| shown == item) {
            features[Feature::Model as usize] = opinion;
        }
        let damped = |count: u32| if count == 0 { 0.0 } else { libm::log2f(1.0 + count as f32) };
        features[Feature::Wished as usize] = f32::from(standing.wished);
        features[Feature::Habit as usize] = damped(standing.consumed);
        features[Feature::Shown as usize] = damped(standing.shown);
        features[Feature::Skipped as usize] = damped(standing.skipped);
        if let Some(mix) = &self.experience.talk.mix {
            let share = OUTGROWN / (OUTGROWN + self.taste.recent.len() as f32);
            features[Feature::Introduced as usize] = share * mix.leaning.of(self.catalog, item);
        }
        if let Some(peers) = &self.peers {
            peers.describe(item, popularity, &mut features);
        }
        features
    }
}
