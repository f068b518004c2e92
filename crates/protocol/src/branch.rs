use serde::{Deserialize, Serialize};

use crate::{Condition, Destination, Direction, Reasoning, Vocabulary};

/// One way that people go from a condition, and why. Its siblings are the other directions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    /// The situation.
    pub condition: Condition,
    /// The way taken from it.
    pub direction: Direction,
    /// Where it most often leads, if that is known.
    pub destinations: Vec<Destination>,
    /// The reasons given for it, commonest first.
    pub reasons: Vec<Reason>,
}

/// Reasons that mean the same, consolidated into one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Reason {
    /// The commonest of them.
    pub reasoning: Reasoning,
    /// Their noisy count, with older epochs faded.
    pub count: u32,
    /// Whether it is clearly commoner in this branch than in its siblings.
    pub distinctive: bool,
}

impl Branch {
    /// The count of all its reasons.
    pub fn support(&self) -> f32 {
        self.reasons.iter().map(|reason| reason.count as f32).sum()
    }

    /// The branch for a person to read, if it fits the vocabulary.
    pub fn sentence(&self, vocabulary: &Vocabulary) -> Option<String> {
        if !self.fits(vocabulary) {
            return None;
        }
        let condition = &vocabulary.conditions()[self.condition.0 as usize];
        let mut sentence = format!("After “{condition}”, people {}", self.direction.present());
        let place = |to: &Destination| format!("“{}”", vocabulary.destinations()[to.0 as usize]);
        let places: Vec<String> = self.destinations.iter().map(place).collect();
        if !places.is_empty() {
            sentence += &format!(", such as {}", places.join(" or "));
        }
        let distinctive = self.reasons.iter().filter(|reason| reason.distinctive).take(2);
        let whens: Vec<String> =
            distinctive.map(|reason| vocabulary.because(reason.reasoning)).collect();
        if !whens.is_empty() {
            sentence += &format!(", above all when {}", whens.join(" or "));
        } else if let Some(reason) = self.reasons.first() {
            sentence += &format!(", mostly because {}", vocabulary.because(reason.reasoning));
        }
        Some(sentence + ".")
    }

    pub(crate) fn fits(&self, vocabulary: &Vocabulary) -> bool {
        vocabulary.has_condition(self.condition)
            && self.destinations.len() <= 8
            && self.reasons.len() <= vocabulary.reasonings().count()
            && self.destinations.iter().all(|&to| vocabulary.has_destination(to))
            && self.reasons.iter().all(|reason| vocabulary.has_reasoning(reason.reasoning))
    }
}
