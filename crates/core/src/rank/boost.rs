//! How what the user has said, and what a request asks for, move a ranking.

use std::sync::Arc;

use super::{Cause, CauseKind, Feature};
use crate::catalog::{Catalog, Filter, FilterError, ItemIndex, Likeness};
use crate::{Basis, Belief, Holder, ItemId};

/// A dislike counts this much more than a liking: it must outweigh a history that says otherwise.
const AGAINST: f32 = 2.0;
/// Likeness to a request's item counts this many times a term of an instruction, so that the user's
/// taste reorders only items that are about equally like it.
const RESEMBLANCE: f32 = 5.0;
/// From this likeness on, an item is said to be like the request's.
const ALIKE: f32 = 0.25;

/// Raises or lowers the items that match some words, an item or a filter, or keeps them out.
#[derive(Debug, Clone)]
pub struct Boost {
    likeness: Arc<Likeness>,
    pub(super) feature: Feature,
    pub(super) weight: f32,
    bars: Bars,
    /// Why it counts for an item that matches, and in words for one that only comes close.
    cause: Cause,
    close: String,
}

/// Which of the matching items are kept out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Bars {
    None,
    /// Those that would be left out once finished.
    Unrepeatable,
    All,
}

impl Boost {
    /// For a belief that the user stated or set. Someone else's taste counts as an
    /// instruction does, since it is used only when a request names them.
    pub fn of(belief: &Belief, likeness: Arc<Likeness>) -> Self {
        let claim = &belief.claim;
        let liked = claim.strength > 0.0;
        let why = match (&claim.holder, claim.basis) {
            (Holder::User, Basis::Allergy) => "you are allergic to".to_owned(),
            (Holder::User, Basis::Intolerance) => "you are intolerant of".to_owned(),
            (Holder::User, Basis::Rule) => "you never want".to_owned(),
            (Holder::User, _) if liked => "you said you like".to_owned(),
            (Holder::User, _) => "you said you dislike".to_owned(),
            (other, _) if liked => format!("{other} likes"),
            (other, _) => format!("{other} avoids"),
        };
        let feature = if claim.holder == Holder::User { Feature::Stated } else { Feature::Asked };
        let weight = claim.strength * if liked { 1.0 } else { AGAINST };
        let (kind, bars) = match claim.is_rule() {
            true => (CauseKind::Rule, Bars::All),
            false => (CauseKind::Stated, Bars::None),
        };
        let (cause, close) = worded(kind, &why, &claim.subject.to_string());
        Self { likeness, feature, weight, bars, cause: cause.believing(belief), close }
    }

    /// Leaves out a title that the user has said they have seen, as if they had finished it.
    pub fn seen(belief: &Belief, titled: Arc<Likeness>) -> Self {
        let text = format!("you said you have seen {}", belief.claim.subject);
        let cause = Cause::new(CauseKind::History, 0.0, text).believing(belief);
        Self::barring(titled, Bars::Unrepeatable, cause)
    }

    /// Keeps out what does not suit the diet that a belief states.
    pub fn diet(belief: &Belief, unsuited: Arc<Likeness>) -> Self {
        let text = format!("it does not suit the diet “{}”", belief.claim.subject.name());
        Self::barring(unsuited, Bars::All, Cause::new(CauseKind::Rule, 0.0, text).believing(belief))
    }

    /// For one term of an instruction. What matches an unwanted one is kept out.
    pub fn asked(term: &str, wanted: bool, likeness: Arc<Likeness>) -> Self {
        let (why, weight, bars) = match wanted {
            true => ("you asked for", 1.0, Bars::None),
            false => ("you asked to avoid", -1.0, Bars::All),
        };
        let (cause, close) = worded(CauseKind::Asked, why, &format!("“{term}”"));
        Self { likeness, feature: Feature::Asked, weight, bars, cause: cause.about(term), close }
    }

    /// Keeps out the items that do not meet a filter.
    pub fn filter(catalog: &Catalog, filter: &Filter) -> Result<Self, FilterError> {
        let written = filter.to_string();
        let text = format!("it does not meet the condition {written}");
        let cause = Cause::new(CauseKind::Filter, 0.0, text).about(&written);
        Ok(Self::barring(catalog.failing(filter)?.into(), Bars::All, cause))
    }

    /// Raises the items that are like this one, and keeps it out. `None` if the catalogue lacks it.
    pub fn similar_to(catalog: &Catalog, item: &ItemId) -> Option<Self> {
        let item = catalog.position(item)?;
        let title = catalog.items()[item].label();
        let text = format!("you asked for others like “{title}”");
        let cause = Cause::new(CauseKind::SimilarTo, 0.0, text).naming(catalog, item, None);
        let boost = Self::barring(catalog.resembling(item).into(), Bars::All, cause);
        Some(Self { weight: RESEMBLANCE, ..boost })
    }

    fn barring(likeness: Arc<Likeness>, bars: Bars, cause: Cause) -> Self {
        Self { likeness, feature: Feature::Asked, weight: 0.0, bars, cause, close: String::new() }
    }

    pub(super) fn value(&self, item: ItemIndex) -> f32 {
        self.weight * self.likeness.of(item)
    }

    pub(super) fn bars(&self, item: ItemIndex, repeatable: bool) -> bool {
        let applies = self.bars == Bars::All || self.bars == Bars::Unrepeatable && !repeatable;
        applies && self.likeness.matches(item)
    }

    /// What it adds to the item's score, given its feature's weight.
    pub(super) fn cause(&self, item: ItemIndex, weight: f32) -> Cause {
        let cause = Cause { contribution: weight * self.value(item), ..self.cause.clone() };
        if self.likeness.matches(item) {
            return cause;
        }
        let Some(model) = cause.items.first() else {
            return Cause { text: self.close.clone(), approximate: true, ..cause };
        };
        let approximate = self.likeness.of(item) < ALIKE;
        let is = if approximate { "has a little in common with" } else { "is like" };
        Cause { text: format!("it {is} “{}”", model.title), approximate, ..cause }
    }
}

/// The cause for an item that has the subject, and the words for one that only comes close.
fn worded(kind: CauseKind, why: &str, subject: &str) -> (Cause, String) {
    let close = format!("it seems close to {subject}, which {why}");
    (Cause::new(kind, 0.0, format!("{why} {subject}")), close)
}
