//! Picking the venue that meets a wish.

use super::demand::{Bound, Demand, Measure, SLACK};
use super::tables::Venue;

/// The venue that fails the fewest demands, and how many venues meet them all.
pub fn solve<'a>(
    offers: impl Iterator<Item = &'a Venue>,
    demands: &[Demand],
    theirs: Option<&Venue>,
) -> (Option<&'a Venue>, usize) {
    let failed =
        |venue: &Venue| demands.iter().filter(|demand| !demand.is_met(venue, theirs)).count();
    let distance =
        |venue: &Venue| demands.iter().map(|demand| demand.distance(venue, theirs)).sum::<f64>();
    let offers: Vec<&Venue> = offers.collect();
    let best = offers
        .iter()
        .min_by(|a, b| failed(a).cmp(&failed(b)).then(distance(a).total_cmp(&distance(b))));
    (best.copied(), offers.iter().filter(|venue| failed(venue) == 0).count())
}

impl Demand {
    fn is_met(&self, venue: &Venue, theirs: Option<&Venue>) -> bool {
        let room = |venue: &Venue| venue.room.clone().unwrap_or_default();
        match (self, theirs) {
            (&Self::Between(measure, low, high), _) => {
                (low - SLACK..=high + SLACK).contains(&measure.of(venue))
            }
            (Self::Has(wanted), _) => venue.traits.contains(wanted),
            (Self::Room(kind), _) => room(venue).0.starts_with(kind),
            (&Self::Sleeps(guests), _) => room(venue).1 >= guests,
            (_, None) => false,
            (&Self::Compared(measure, bound, is_share), Some(theirs)) => {
                let (gap, unit) = (
                    measure.of(venue) - measure.of(theirs),
                    if is_share { measure.of(theirs) / 100.0 } else { 1.0 },
                );
                match bound {
                    Bound::Above(least) => gap >= least * unit - SLACK,
                    Bound::Below(least) => -gap >= least * unit - SLACK,
                    Bound::Within(most) => gap.abs() <= most * unit + SLACK,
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
            (&Self::Compared(measure, Bound::Within(most), is_share), Some(theirs)) => {
                let most = if is_share { most * measure.of(theirs) / 100.0 } else { most };
                (measure.of(venue) - measure.of(theirs)).abs() / most.max(SLACK) / 2.0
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
