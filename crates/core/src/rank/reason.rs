//! Taking a score apart into its causes, and putting the largest into words.

use std::mem::discriminant;

use super::{Feature, Ranker};
use crate::catalog::ItemIndex;
use crate::experience::{Standing, Verdict};
use crate::{Action, BeliefId, EventId};

/// A second cause is mentioned if it adds this share of what the first does.
const WORTH_MENTIONING: f32 = 0.25;

/// One part of a score.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Cause {
    /// Where it comes from.
    pub kind: CauseKind,
    /// What it adds to the score. Negative if it speaks against the item.
    pub contribution: f32,
    /// The cause as a clause, such as "you like horror".
    pub text: String,
}

/// Where a [`Cause`] comes from.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum CauseKind {
    /// Likeness to recent items, above all to the one in this event.
    Event(EventId),
    /// The item matches this belief.
    Belief(BeliefId),
    /// What the user did with the item itself.
    Item,
    /// The request's instruction, or an answer in this conversation.
    Asked,
    /// The language model's opinion, in a rerank.
    Model,
    /// What other devices shared.
    Shared,
    /// The request's variety and exploration.
    Variety,
}

impl Ranker<'_> {
    /// The parts of an item's score.
    pub(super) fn causes(&self, item: ItemIndex, popularity: f32) -> Vec<Cause> {
        let weights = self.policy.weights();
        let features = self.features(item, self.experience.standing(item), popularity);
        let part = |feature: Feature| weights[feature as usize] * features[feature as usize];
        let mut causes = Vec::new();
        let mut add = |kind, contribution: f32, text: String| {
            if contribution != 0.0 {
                causes.push(Cause { kind, contribution, text });
            }
        };

        let (helping, hurting): (Vec<_>, Vec<_>) =
            self.taste.contributions(item, weights).into_iter().partition(|&(_, part)| part > 0.0);
        for side in [helping, hurting] {
            if let Some(&(met, leading)) =
                side.iter().max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))
            {
                let (title, did) = (self.catalog.items()[met.item].label(), did(met.standing));
                let likeness =
                    if leading * met.standing.weight() > 0.0 { "like" } else { "unlike" };
                let text = if met.item == item {
                    format!("you {did} it")
                } else {
                    format!("it is {likeness} “{title}”, which you {did}")
                };
                let kind = if met.item == item {
                    CauseKind::Item
                } else {
                    CauseKind::Event(met.event.clone())
                };
                add(kind, side.iter().map(|&(_, part)| part).sum(), text);
            }
        }
        if let Some(met) = self.taste.contemporary(item, part(Feature::Era).signum()) {
            let (title, did) = (self.catalog.items()[met.item].label(), did(met.standing));
            add(
                CauseKind::Event(met.event.clone()),
                part(Feature::Era),
                format!("it is from the time of “{title}”, which you {did}"),
            );
        }
        for &(belief, facet, value) in
            self.beliefs.iter().filter(|&&(_, facet, _)| self.catalog.has(item, facet))
        {
            let verb = if belief.claim.strength > 0.0 { "like" } else { "tend to avoid" };
            let contribution = weights[Feature::of_belief(facet) as usize] * value;
            add(
                CauseKind::Belief(belief.id),
                contribution,
                format!("you {verb} {}", belief.claim.subject),
            );
        }
        for (feature, text) in [
            (Feature::Wished, "it is on your wish list"),
            (Feature::Habit, "you have chosen it before"),
            (Feature::Shown, "you have been shown it before"),
            (Feature::Skipped, "you have skipped it before"),
        ] {
            add(CauseKind::Item, part(feature), text.to_owned());
        }
        for pull in &self.pulls {
            let Cause { kind, contribution, text } =
                pull.cause(item, weights[pull.feature as usize]);
            add(kind, contribution, text);
        }
        if let Some(mix) = &self.experience.talk.mix {
            let fits = if part(Feature::Introduced) > 0.0 { "fits" } else { "does not fit" };
            let text = format!("it {fits} your answers about your taste");
            add(CauseKind::Event(mix.event.clone()), part(Feature::Introduced), text);
        }
        let fit = if part(Feature::Model) > 0.0 { "good" } else { "poor" };
        add(
            CauseKind::Model,
            part(Feature::Model),
            format!("the language model finds it a {fit} fit"),
        );

        for (contribution, text) in self.crowd.iter().flat_map(|crowd| crowd.causes(item, part)) {
            add(CauseKind::Shared, contribution, text);
        }
        causes
    }
}

/// The leading cause, and the next of another kind if it matters too.
pub(super) fn sentence(causes: &[Cause], no_history: bool) -> String {
    // Making room for others is no fault of the item's.
    let is_crowding = |cause: &Cause| cause.kind == CauseKind::Variety && cause.contribution < 0.0;
    let causes: Vec<&Cause> = causes.iter().filter(|cause| !is_crowding(cause)).collect();
    let total: f32 = causes.iter().map(|cause| cause.contribution).sum();
    let (Some(first), Some(last)) = (causes.first(), causes.last()) else {
        let why = if no_history {
            "Nothing is known of your taste yet."
        } else {
            "Nothing in your history speaks for or against it."
        };
        return why.to_owned();
    };
    if total <= 0.0 {
        return format!("A poor match: {}.", last.text);
    }
    let differs = |cause: &&&Cause| {
        cause.kind == CauseKind::Asked || discriminant(&cause.kind) != discriminant(&first.kind)
    };
    match causes[1..]
        .iter()
        .find(differs)
        .filter(|second| second.contribution >= WORTH_MENTIONING * first.contribution)
    {
        Some(second) => format!("Because {}, and {}.", first.text, second.text),
        None => format!("Because {}.", first.text),
    }
}

pub(super) fn did(standing: Standing) -> &'static str {
    match (standing.verdict, standing.action) {
        (Some(Verdict::Disliked), _) => "disliked",
        (Some(Verdict::Rated(rating)), _) if rating.get() >= 0.8 => "rated highly",
        (Some(Verdict::Rated(_)), _) if standing.weight() < 0.0 => "rated poorly",
        (Some(Verdict::Rated(_)), _) => "rated",
        (None, action) => action.unwrap_or(Action::Open).past(),
    }
}
