//! Picking the venue that meets a request.

use super::constraint::{Bound, Constraint, Measure, TOLERANCE};
use super::tables::Venue;

/// The venue that fails the fewest constraints, and how many venues meet them all.
pub fn solve<'a>(
    offers: impl Iterator<Item = &'a Venue>,
    constraints: &[Constraint],
    theirs: Option<&Venue>,
) -> (Option<&'a Venue>, usize) {
    let failed = |venue| constraints.iter().filter(|own| !own.is_met(venue, theirs)).count();
    let distance = |venue| constraints.iter().map(|own| own.distance(venue, theirs)).sum::<f64>();
    let offers: Vec<&Venue> = offers.collect();
    let scored = offers.iter().map(|&venue| (failed(venue), distance(venue), venue));
    let best = scored.min_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    (best.map(|(.., venue)| venue), offers.iter().filter(|venue| failed(venue) == 0).count())
}

impl Constraint {
    fn is_met(&self, venue: &Venue, theirs: Option<&Venue>) -> bool {
        let room = |venue: &Venue| venue.room.clone().unwrap_or_default();
        match (self, theirs) {
            (&Self::Between(measure, low, high), _) => {
                (low - TOLERANCE..=high + TOLERANCE).contains(&measure.of(venue))
            }
            (Self::Has(wanted), _) => venue.traits.contains(wanted),
            (Self::Room(kind), _) => room(venue).0.starts_with(kind),
            (&Self::Sleeps(guests), _) => room(venue).1 >= guests,
            (_, None) => false,
            (&Self::Compared(measure, bound, is_percent), Some(theirs)) => {
                let gap = measure.of(venue) - measure.of(theirs);
                let unit = if is_percent { measure.of(theirs) / 100.0 } else { 1.0 };
                match bound {
                    Bound::Above(least) => gap >= least * unit - TOLERANCE,
                    Bound::Below(least) => -gap >= least * unit - TOLERANCE,
                    Bound::Within(most) => gap.abs() <= most * unit + TOLERANCE,
                }
            }
            (Self::HasAllTheirs, Some(theirs)) => venue.traits.is_superset(&theirs.traits),
            (Self::HasOnlyTheirs, Some(theirs)) => venue.traits.is_subset(&theirs.traits),
            (Self::HasOneOfTheirs, Some(theirs)) => !venue.traits.is_disjoint(&theirs.traits),
            (&Self::SameRoom(same), Some(theirs)) => (room(venue).0 == room(theirs).0) == same,
        }
    }

    /// Among venues that all meet it, the nearer the better: to the middle of a range, to what it
    /// should be close to, and to the number of guests.
    fn distance(&self, venue: &Venue, theirs: Option<&Venue>) -> f64 {
        match (self, theirs) {
            (&Self::Between(measure, low, high), _) if low < high && high < f64::MAX => {
                ((measure.of(venue) - low) / (high - low) - 0.5).abs()
            }
            (&Self::Compared(measure, Bound::Within(most), is_percent), Some(theirs)) => {
                let most = if is_percent { most * measure.of(theirs) / 100.0 } else { most };
                (measure.of(venue) - measure.of(theirs)).abs() / most.max(TOLERANCE) / 2.0
            }
            (&Self::Sleeps(guests), _) => venue.room.as_ref().map_or(0.0, |room| room.1 - guests),
            _ => 0.0,
        }
    }
}

impl Measure {
    fn of(self, venue: &Venue) -> f64 {
        if self == Self::Price { venue.price } else { venue.rating }
    }
}
