//! The limit on a device's total privacy loss.

use nearlore_protocol::Epsilon;

/// Why a device downloads but does not contribute.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum SkipReason {
    #[error("one more upload would take the total privacy loss past its limit")]
    Limit,
    #[error("the coordinator adds no noise, so no limit on the privacy loss would hold")]
    NoGuarantee,
}

/// Allows one more upload at `next` if the total with those already `spent` stays within `limit`.
/// An epsilon of `None` is an upload with no noise.
pub fn check_budget(
    limit: f64,
    spent: impl Iterator<Item = Option<Epsilon>>,
    next: Option<Epsilon>,
) -> Result<(), SkipReason> {
    let next = next.ok_or(SkipReason::NoGuarantee)?;
    let all: Vec<_> = spent.chain([Some(next)]).collect::<Option<_>>().ok_or(SkipReason::Limit)?;
    // A hair of slack, since epsilon is turned into ρ and back. A limit of NaN allows nothing.
    if Epsilon::total(all) <= limit + 1e-6 { Ok(()) } else { Err(SkipReason::Limit) }
}
