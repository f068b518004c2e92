//! Taking a score apart into its causes, and putting the largest into words.

use super::due::Schedule;
use super::{Cause, CauseKind, FEATURES, Feature, Ranker, Reaction};
use crate::catalog::{Catalog, ItemIndex};
use crate::experience::Encounter;

/// A second cause is mentioned if it adds this share of what the first does.
const WORTH_MENTIONING: f32 = 0.25;

impl Ranker<'_> {
    /// The parts of an item's score.
    pub(super) fn causes(&self, item: ItemIndex, popularity: f32) -> Vec<Cause> {
        let (weights, standing) = (self.policy.weights(), self.experience.standing(item));
        let features = self.features(item, standing, popularity);
        // A snapshot adds to some features that the pack also gives.
        let shared =
            self.peers.as_ref().map_or([0.0; FEATURES], |it| it.features(item, popularity));
        let part =
            |it: Feature| weights[it as usize] * (features[it as usize] - shared[it as usize]);

        let (helping, hurting): (Vec<_>, Vec<_>) =
            self.taste.contributions(item, weights).into_iter().partition(|&(_, part)| part > 0.0);
        let mut causes = Vec::new();
        causes.extend([helping, hurting].iter().filter_map(|side| self.likeness(item, side)));
        let era = part(Feature::Era);
        let contemporary = self.taste.contemporary(item, era.signum());
        let period = |met| self.compared(item, CauseKind::Period, "is from the time of", met, era);
        causes.extend(contemporary.map(period));
        if let Some(learned) = &self.learned {
            let horizons = [Feature::TasteLasting, Feature::TasteSitting, Feature::TasteLatest];
            let (suits, kind) = (horizons.map(part).iter().sum::<f32>(), CauseKind::LikedTogether);
            causes.push(match learned.evidence(item, suits.signum(), &self.taste) {
                Some(met) => {
                    self.compared(item, kind, "is liked by the same people as", met, suits)
                }
                None => {
                    let may = if suits > 0.0 { "may" } else { "may not" };
                    let text = format!("it {may} suit people with your taste");
                    Cause { approximate: true, ..Cause::new(kind, suits, text) }
                }
            });
            let either = |feature, kind, [high, low]: [&str; 2]| {
                Cause::new(kind, part(feature), if part(feature) > 0.0 { high } else { low })
            };
            let people = ["it is more popular than most", "few people choose it"];
            let rating = ["it is rated above average", "it is rated below average"];
            let trend = ["it is growing in popularity", "it is falling in popularity"];
            causes.extend([
                either(Feature::People, CauseKind::Popular, people),
                either(Feature::Rating, CauseKind::Rated, rating),
                either(Feature::Trend, CauseKind::Trending, trend),
            ]);
        }
        causes.extend(self.believed.causes(item, weights));
        for (feature, kind, text) in [
            (Feature::Wished, CauseKind::Wished, "it is on your wish list"),
            (Feature::Habit, CauseKind::Habit, "you have chosen it before"),
            (Feature::Shown, CauseKind::Shown, "you have been shown it before"),
            (Feature::Skipped, CauseKind::Skipped, "you have skipped it before"),
        ] {
            causes.push(Cause::new(kind, part(feature), text));
        }
        let repeatable = self.catalog.items()[item].repeatable;
        let timing = self.schedule.part(standing, repeatable, self.policy.score(&features));
        causes.push(Schedule::cause(standing, timing));
        causes.extend(self.acclaim.causes(item, popularity));
        for boost in self.boosts.iter().filter(|boost| boost.value(item) != 0.0) {
            causes.push(boost.cause(item, weights[boost.feature as usize]));
        }
        if let Some(mix) = &self.experience.talk.mix {
            let introduced = part(Feature::Introduced);
            let fits = if introduced > 0.0 { "fits" } else { "does not fit" };
            let text = format!("it {fits} your answers about your taste");
            let cause = Cause::new(CauseKind::Answer, introduced, text);
            causes.push(Cause { event: Some(mix.event.clone()), ..cause });
        }
        let fit = if part(Feature::Model) > 0.0 { "good" } else { "poor" };
        let text = format!("the language model finds it a {fit} fit");
        causes.push(Cause::new(CauseKind::Model, part(Feature::Model), text));
        let part = |feature: Feature| weights[feature as usize] * shared[feature as usize];
        let shared = self.peers.iter().flat_map(|peers| peers.causes(item, part));
        causes.extend(shared.map(|(part, text)| Cause::new(CauseKind::Shared, part, text)));
        causes.retain(|cause| cause.contribution != 0.0);
        causes
    }

    /// What these recent items add to the item's score together. It is credited to the largest
    /// among those that the item is really like, if there are any.
    fn likeness(&self, item: ItemIndex, parts: &[(&Encounter, f32)]) -> Option<Cause> {
        let total = parts.iter().map(|&(_, part)| part).sum();
        let mut parts = parts.to_vec();
        parts.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let resembles = |&(met, part): &(&Encounter, f32)| part * met.standing.weight() > 0.0;
        let is_alike = |it: &&_| resembles(it) && are_alike(self.catalog, item, it.0.item);
        if let Some(&(met, _)) = parts.iter().find(is_alike) {
            return Some(self.compared(item, CauseKind::Similar, "is like", met, total));
        }
        let (kind, relation) = match resembles(parts.first()?) {
            true => (CauseKind::Similar, "has a little in common with"),
            false => (CauseKind::Dissimilar, "is rather unlike"),
        };
        Some(Cause { approximate: true, ..self.compared(item, kind, relation, parts[0].0, total) })
    }

    /// The cause that an item stands in this relation to a recent one, which may be itself.
    fn compared(
        &self,
        item: ItemIndex,
        kind: CauseKind,
        relation: &str,
        met: &Encounter,
        contribution: f32,
    ) -> Cause {
        let (title, did) = (self.catalog.items()[met.item].label(), Reaction::of(met.standing));
        let (kind, text) = match met.item == item {
            true => (CauseKind::History, format!("you {}", did.clause("it"))),
            false => (kind, format!("it {relation} “{title}”, which you {}", did.clause(""))),
        };
        Cause::new(kind, contribution, text).citing(self.catalog, met)
    }
}

/// Whether a person would call two items alike. One word in both titles is not enough, though it
/// also brings their meanings closer.
fn are_alike(catalog: &Catalog, a: ItemIndex, b: ItemIndex) -> bool {
    let Catalog { words, tags, vectors, tastes, .. } = catalog;
    let shared = words.vector(a).iter().filter(|&&(term, _)| words.has(b, term)).count();
    let in_tags = tags.similarity(a, b);
    let in_words = shared > 1 && words.similarity(a, b) >= 0.3;
    let in_meaning = vectors.dot(a, &vectors.query(b)) >= if shared == 1 { 0.6 } else { 0.4 };
    let are_tagged = [a, b].iter().all(|&item| !tags.vector(item).is_empty());
    // Two dramas that appeal to quite different people are not much alike.
    let is_same_genre = in_tags >= 0.5 && (tastes.is_empty() || tastes.similarity(a, b) > 0.1);
    a == b || is_same_genre || (in_tags > 0.0 || !are_tagged) && (in_words || in_meaning)
}

/// Words the leading cause, and the next of another kind if it matters too, and marks them. The
/// `causes` are in order, the most helpful first.
pub(super) fn sentence(causes: &mut [Cause], no_history: bool) -> String {
    // Making room for others, or for what has not been shown yet, is no fault of the item's.
    let is_crowding = |cause: &Cause| {
        matches!(cause.kind, CauseKind::Variety | CauseKind::Shown) && cause.contribution < 0.0
    };
    let mut own: Vec<&mut Cause> = causes.iter_mut().filter(|it| !is_crowding(it)).collect();
    let is_good = own.iter().map(|cause| cause.contribution).sum::<f32>() > 0.0;
    if !is_good {
        own.reverse();
    }
    own.retain(|cause| (cause.contribution > 0.0) == is_good);
    let is_faint = |cause: &Cause| {
        use CauseKind::{Dissimilar, LikedTogether, Similar};
        matches!(cause.kind, Similar | Dissimilar | LikedTogether) && cause.approximate
    };
    let largest = own.first().map_or(0.0, |cause| cause.contribution.abs());
    own.sort_by_key(|cause| match cause.kind {
        // Whatever else speaks for a repeat item, its being due is why it comes now.
        CauseKind::Due if cause.contribution.abs() >= 1.0 => 0,
        _ if is_faint(cause) => 4,
        CauseKind::Period => 3,
        // What holds for everyone yields to what is the user's own, if that matters too.
        CauseKind::Popular | CauseKind::Rated | CauseKind::Trending => 2,
        _ if cause.contribution.abs() < WORTH_MENTIONING * largest => 2,
        _ => 1,
    });
    let mut own = own.into_iter();
    let Some(first) = own.next() else {
        return match no_history {
            true => "Nothing is known of your taste yet.".to_owned(),
            false => "Nothing in your history speaks for or against it.".to_owned(),
        };
    };
    first.in_reason = true;
    if !is_good {
        let verdict = if first.kind == CauseKind::Due { "For later" } else { "A poor match" };
        return format!("{verdict}: {}.", first.text);
    }
    let adds = |cause: &&mut Cause| {
        let is_other_kind =
            cause.kind != first.kind || matches!(cause.kind, CauseKind::Asked | CauseKind::Answer);
        let is_repeated = !cause.items.is_empty() && cause.items == first.items
            || matches!(
                (first.kind, cause.kind),
                (CauseKind::Due, CauseKind::Habit)
                    | (CauseKind::Wished, CauseKind::History)
                    | (CauseKind::History, CauseKind::Wished)
            );
        is_other_kind && !is_repeated && !is_faint(cause)
    };
    match own.find(adds).filter(|it| it.contribution >= WORTH_MENTIONING * first.contribution) {
        Some(second) => {
            second.in_reason = true;
            format!("Because {}, and {}.", first.text, second.text)
        }
        None => format!("Because {}.", first.text),
    }
}
