//! How words move a ranking: what the user has said, and what a request asks for.

use std::sync::Arc;

use super::{Cause, CauseKind, Feature};
use crate::catalog::{ItemIndex, Likeness};
use crate::{Basis, Belief, Holder};

/// A dislike counts this much more than a liking: it must outweigh a history that says otherwise.
const AGAINST: f32 = 2.0;

/// Raises or lowers the items that match some words, or keeps them out.
#[derive(Debug, Clone)]
pub struct Boost {
    likeness: Arc<Likeness>,
    pub(super) feature: Feature,
    weight: f32,
    bars: Bars,
    kind: CauseKind,
    /// The words, and the clause that says why they count.
    subject: String,
    clause: String,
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
        let (subject, liked) = (claim.subject.to_string(), claim.strength > 0.0);
        let clause = match (&claim.holder, claim.basis) {
            (Holder::User, Basis::Allergy) => format!("you are allergic to {subject}"),
            (Holder::User, Basis::Intolerance) => format!("you are intolerant of {subject}"),
            (Holder::User, Basis::Rule) => format!("you never want {subject}"),
            (Holder::User, _) if liked => format!("you said you like {subject}"),
            (Holder::User, _) => format!("you said you dislike {subject}"),
            (other, _) if liked => format!("{other} likes {subject}"),
            (other, _) => format!("{other} avoids {subject}"),
        };
        let feature = if claim.holder == Holder::User { Feature::Stated } else { Feature::Asked };
        let weight = claim.strength * if liked { 1.0 } else { AGAINST };
        let kind = CauseKind::Belief(belief.id);
        let bars = if claim.is_rule() { Bars::All } else { Bars::None };
        Self { likeness, feature, weight, bars, kind, subject, clause }
    }

    /// Leaves out a title that the user has said they have seen, as if they had finished it.
    pub fn seen(belief: &Belief, titled: Arc<Likeness>) -> Self {
        let clause = format!("you said you have seen {}", belief.claim.subject);
        Self { weight: 0.0, bars: Bars::Unrepeatable, clause, ..Self::of(belief, titled) }
    }

    /// For one term of an instruction. What matches an unwanted one is kept out.
    pub fn asked(term: &str, wanted: bool, likeness: Arc<Likeness>) -> Self {
        let subject = format!("“{term}”");
        let clause = format!("you asked {} {subject}", if wanted { "for" } else { "to avoid" });
        let (weight, kind) = (if wanted { 1.0 } else { -1.0 }, CauseKind::Asked);
        let bars = if wanted { Bars::None } else { Bars::All };
        Self { likeness, feature: Feature::Asked, weight, bars, kind, subject, clause }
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
        let text = match self.clause.strip_suffix(&self.subject) {
            Some(why) if !self.likeness.matches(item) => {
                format!("it seems close to {}, which {}", self.subject, why.trim_end())
            }
            _ => self.clause.clone(),
        };
        Cause { kind: self.kind.clone(), contribution: weight * self.value(item), text }
    }
}
