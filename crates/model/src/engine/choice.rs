//! Choosing the next token from the logits.

/// A token of a reply.
pub(super) struct Choice {
    pub token: u32,
    /// Among the tokens that were allowed.
    pub probability: f32,
}

/// A logit this far below the highest adds nothing that an `f32` could hold.
const NEGLIGIBLE: f32 = 25.0;

impl Choice {
    /// A token that had no rival.
    pub fn forced(token: u32) -> Self {
        Self { token, probability: 1.0 }
    }

    /// The likeliest token.
    pub fn greedy(logits: &[f32]) -> Self {
        let token = likeliest(logits);
        let gaps = logits.iter().map(|logit| logit - logits[token as usize]);
        let total: f64 =
            gaps.filter(|&gap| gap > -NEGLIGIBLE).map(|gap| f64::from(gap).exp()).sum();
        Self { token, probability: total.recip() as f32 }
    }
}

/// The first of the tokens with the highest logit.
pub(super) fn likeliest(logits: &[f32]) -> u32 {
    let top = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    logits.iter().position(|&logit| logit == top).unwrap_or(0) as u32
}
