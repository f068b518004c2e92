use crate::{Basis, Claim, InvalidInput, Subject};

/// What the user does to a belief. Each is stored as an event, so it survives any rebuild.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Correction {
    /// Sets a taste's strength, from -1 to 1. No action changes it afterwards. Zero says that the
    /// user has no feeling either way, and keeps the belief from forming again. For a fact, an
    /// instruction or a plan, zero ends it.
    ///
    /// Zero also ends a hard rule, an allergy or an intolerance, and a liking ends a hard rule. Any
    /// other strength is refused for those, since it would lift the protection unnoticed.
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

impl Correction {
    /// The claim as corrected. It fails if the correction does not fit this kind of claim.
    pub fn apply(self, mut claim: Claim) -> Result<Claim, InvalidInput> {
        let can_be_liked = claim.subject.can_be_liked();
        let (is_rule, is_medical) = (claim.is_rule(), claim.is_medical());
        claim.by_model = false;
        match (self, &mut claim.subject) {
            (Self::Pin, _) => claim.pinned = true,
            (Self::Unpin, _) => claim.pinned = false,
            (
                Self::Value(new),
                Subject::Fact { value, .. }
                | Subject::Detail { value, .. }
                | Subject::Instruction(value)
                | Subject::Plan { what: value, .. },
            ) => (*value, claim.basis) = (new, Basis::Corrected),
            (Self::Strength(strength), _)
                if is_rule && (strength < 0.0 || strength > 0.0 && is_medical) =>
            {
                return Err(InvalidInput::Protection);
            }
            (Self::Strength(strength), _) if can_be_liked => {
                (claim.strength, claim.basis) = (strength, Basis::Corrected);
            }
            (Self::Strength(0.0), _) => claim = claim.ending(),
            (Self::Never, _) if can_be_liked => {
                (claim.strength, claim.basis) = (-1.0, claim.basis.max(Basis::Rule));
            }
            _ => return Err(InvalidInput::Correction),
        }
        Ok(claim)
    }
}
