//! The user's say over what is believed.

use nearlore_core::{Basis, Belief, BeliefId, Claim, Content, EventId, Subject, Timestamp};

use super::Device;
use crate::{Draft, Error, InvalidInput, Result};

/// What the user does to a belief. Each is stored as an event, so it survives any rebuild.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Correction {
    /// Sets a taste's strength, from -1 to 1. No action changes it afterwards. Zero says that the
    /// user has no feeling either way, and keeps the belief from forming again. For a fact, an
    /// instruction or a plan, zero ends it.
    Strength(f32),
    /// Sets a fact's value, an instruction's words, or what is planned.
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
        let (is_fact, old) = (!claim.subject.can_be_liked(), claim.clone());
        claim.by_model = false;
        match (correction, &mut claim.subject) {
            (Correction::Pin, _) => claim.pinned = true,
            (Correction::Unpin, _) => claim.pinned = false,
            (
                Correction::Value(new),
                Subject::Fact { value, .. }
                | Subject::Detail { value, .. }
                | Subject::Instruction(value)
                | Subject::Plan { what: value, .. },
            ) => {
                (*value, claim.basis) = (new, Basis::Corrected);
            }
            (Correction::Strength(strength), _) if !is_fact => {
                (claim.strength, claim.basis) = (strength, Basis::Corrected);
            }
            (Correction::Strength(0.0), _) => claim = claim.ending(),
            (Correction::Never, _) if !is_fact => {
                (claim.strength, claim.basis) = (-1.0, claim.basis.max(Basis::Rule));
            }
            _ => return Err(InvalidInput::Correction.into()),
        }
        let is_renamed = claim.key() != old.key();
        let event = self.record_correction(claim)?;
        // A fact that holds beside others is not replaced by its new value, so it is ended.
        if is_renamed {
            self.record_correction(old.ending())?;
        }
        let holds = self.beliefs()?.into_iter().find(|belief| belief.evidence.contains(&event));
        let past = self.past_beliefs()?.into_iter().rfind(|past| past.id == belief);
        holds.or(past).ok_or(Error::UnknownBelief)
    }

    fn record_correction(&self, claim: Claim) -> Result<EventId> {
        // An event dated in the future must not come after the correction and undo it.
        let latest =
            self.read(|state| Ok(state.history()?.events().last().map(|event| event.at)))?;
        let at = crate::now().max(latest.unwrap_or(Timestamp(i64::MIN)));
        Ok(self.record(Draft::of(Content::Correction(claim.into())).at(at))?.id)
    }
}
