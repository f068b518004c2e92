//! The user's say over what is believed.

use nearlore_core::{Basis, Belief, BeliefId, Content, Subject, Timestamp};

use super::Device;
use crate::{Draft, Error, InvalidInput, Result};

/// What the user does to a belief. Each is stored as an event, so it survives any rebuild.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Correction {
    /// Sets a taste's strength, from -1 to 1. No action changes it afterwards. Zero says that the
    /// user has no feeling either way, and keeps the belief from forming again.
    Strength(f32),
    /// Sets a fact's value.
    Value(String),
    /// Makes a taste into a hard rule against its subject.
    Never,
    /// Holds the belief as it is, whatever the user does or says in passing.
    Pin,
    /// Undoes [`Self::Pin`].
    Unpin,
}

impl Device {
    /// Changes a current belief at once, and gives the belief that now holds. One whose stance is
    /// reversed gets a new id, and the old one goes into the history.
    pub fn correct(&self, belief: BeliefId, correction: Correction) -> Result<Belief> {
        let held = self.beliefs()?.into_iter().find(|held| held.id == belief);
        let mut claim = held.ok_or(Error::UnknownBelief)?.claim;
        let is_fact = matches!(claim.subject, Subject::Fact { .. });
        match (correction, &mut claim.subject) {
            (Correction::Pin, _) => claim.pinned = true,
            (Correction::Unpin, _) => claim.pinned = false,
            (Correction::Value(new), Subject::Fact { value, .. }) => {
                (*value, claim.basis) = (new, Basis::Corrected);
            }
            (Correction::Strength(strength), _) if !is_fact => {
                (claim.strength, claim.basis) = (strength, Basis::Corrected);
            }
            (Correction::Never, _) if !is_fact => {
                (claim.strength, claim.basis) = (-1.0, claim.basis.max(Basis::Rule));
            }
            _ => return Err(InvalidInput::Correction.into()),
        }
        // An event dated in the future must not come after the correction and undo it.
        let latest =
            self.read(|state| Ok(state.history()?.events().last().map(|event| event.at)))?;
        let at = crate::now().max(latest.unwrap_or(Timestamp(i64::MIN)));
        let event = self.record(Draft::of(Content::Correction(claim.into())).at(at))?.id;
        let holds = self.beliefs()?.into_iter().find(|belief| belief.evidence.contains(&event));
        holds.ok_or(Error::UnknownBelief)
    }
}
