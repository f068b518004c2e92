//! How much privacy a device may spend, and how fast.

use nearlore_protocol::Loss;

use crate::Timestamp;

/// 52 weeks, in milliseconds.
const YEAR: i64 = 52 * 7 * 86_400_000;
/// A device uploads freely until it has spent this part of a yearly allowance, which at the defaults
/// is four uploads. The rest is released evenly over the year.
const BURST: f64 = 0.3;
/// An upload may go before this part of the allowance has been released for it. A larger one waits
/// for the rest, or a year's few uploads would all go at its start.
const CREDIT: f64 = 0.25;
/// Epsilon is turned into ρ and back, which rounds.
const SLACK: f64 = 1e-6;

/// A bound on a device's privacy loss.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Budget {
    /// This total epsilon in any 52 weeks, spread over them.
    Yearly(f64),
    /// This total epsilon over the whole life of the memory, as fast as there is news.
    Lifetime(f64),
    /// No bound. Only this allows an upload that gets no noise.
    Unlimited,
}

/// Why a device downloads but does not upload.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages document the variants")]
pub enum SkipReason {
    #[error("one more upload would take the total privacy loss past its limit")]
    Limit,
    #[error("the coordinator adds no noise, so no limit on the privacy loss would hold")]
    NoGuarantee,
    #[error("the yearly allowance is spread over the year, and the next upload is not due yet")]
    Allowance,
    #[error("there is nothing new to share")]
    NothingNew,
    #[error("this epoch has had its upload")]
    OncePerEpoch,
    #[error("the server takes no uploads just now, so this one waits")]
    Closing,
}

/// When an upload left, and what it cost.
pub type Spending = (Timestamp, Loss);

impl Budget {
    /// Allows an upload that costs `next`, or says why not. A budget of NaN allows nothing.
    pub fn check(self, past: &[Spending], next: Loss, now: Timestamp) -> Result<(), SkipReason> {
        let Some(epsilon) = self.epsilon() else { return Ok(()) };
        let fits = |total: f64| total <= epsilon + SLACK;
        let total = Loss::total(self.counted(past, now).map(|(_, loss)| loss).chain([next]));
        match self {
            _ if next == Loss::Unbounded => Err(SkipReason::NoGuarantee),
            Self::Yearly(_) if fits(total) && self.is_on_pace(epsilon, past, next, now) => Ok(()),
            Self::Yearly(_) if fits(Loss::total([next])) => Err(SkipReason::Allowance),
            Self::Lifetime(_) if fits(total) => Ok(()),
            _ => Err(SkipReason::Limit),
        }
    }

    /// The bound, if there is one.
    pub fn epsilon(self) -> Option<f64> {
        match self {
            Self::Yearly(epsilon) | Self::Lifetime(epsilon) => Some(epsilon),
            Self::Unlimited => None,
        }
    }

    /// The total epsilon that counts against the bound. It is infinite after an upload with no noise.
    pub fn spent(self, past: &[Spending], now: Timestamp) -> f64 {
        Loss::total(self.counted(past, now).map(|(_, loss)| loss))
    }

    /// How many more uploads that cost `next` fit within the bound, if there is one.
    pub fn uploads_left(self, past: &[Spending], next: Loss, now: Timestamp) -> Option<u32> {
        /// Twenty years of weekly epochs, beyond which the count tells a user nothing.
        const MANY: usize = 1040;
        let epsilon = self.epsilon()?;
        let past = || self.counted(past, now).map(|(_, loss)| loss);
        let fits = |more| Loss::total(past().chain(vec![next; more])) <= epsilon + SLACK;
        Some(Vec::from_iter(1..=MANY).partition_point(|&more| fits(more)) as u32)
    }

    /// When an upload that must wait for the allowance can go, to the day.
    pub fn next_upload(self, past: &[Spending], next: Loss, now: Timestamp) -> Option<Timestamp> {
        let days = Vec::from_iter((0..=364).map(|day| Timestamp(now.0 + day * (YEAR / 364))));
        let waits = |&day: &Timestamp| self.check(past, next, day) == Err(SkipReason::Allowance);
        days.get(days.partition_point(waits)).copied().filter(|&day| day > now)
    }

    /// The age and the cost of each upload that counts. One dated after `now` counts as new.
    fn counted(self, past: &[Spending], now: Timestamp) -> impl Iterator<Item = (i64, Loss)> {
        let aged = past.iter().map(move |&(at, loss)| (now.0.saturating_sub(at.0).max(0), loss));
        aged.filter(move |&(age, _)| age < YEAR || !matches!(self, Self::Yearly(_)))
    }

    /// A token bucket: no stretch of time that ends now has spent more than it has released.
    fn is_on_pace(self, allowance: f64, past: &[Spending], next: Loss, now: Timestamp) -> bool {
        let mut newest_first = Vec::from_iter(self.counted(past, now));
        newest_first.sort_by_key(|&(age, _)| age);
        // Of large uploads only a whole number fit, so each stands for that share of the year.
        let part = |loss: Loss| match loss.part_of(allowance) {
            part if part > CREDIT + SLACK => part.recip().floor().max(1.0).recip(),
            part => part,
        };
        let mut spent = (part(next) - CREDIT).max(0.0);
        newest_first.into_iter().all(|(age, loss)| {
            spent += part(loss);
            spent <= BURST + (1.0 - BURST) * age as f64 / YEAR as f64
        })
    }
}

#[cfg(test)]
mod tests {
    use nearlore_protocol::Epsilon;

    use super::*;

    const USUAL: Loss = Loss::Gaussian(Epsilon::DEFAULT);

    fn week(number: i64) -> Timestamp {
        Timestamp(number * YEAR / 52)
    }

    /// The uploads of a device that has news every week for five years.
    fn spend(budget: Budget, loss: Loss) -> Vec<Spending> {
        let mut past = Vec::new();
        for now in (0..260).map(week) {
            past.extend(budget.check(&past, loss, now).ok().map(|()| (now, loss)));
        }
        past
    }

    #[test]
    fn no_52_weeks_pass_the_allowance_and_no_half_year_is_silent() {
        for (allowance, epsilon) in [(16.0, 4.0), (16.0, 1.0), (16.0, 5.0), (30.0, 8.0), (8.0, 2.0)]
        {
            let epsilon = Epsilon::try_from(epsilon).unwrap();
            for loss in [Loss::Gaussian(epsilon), Loss::Pure(epsilon)] {
                let past = spend(Budget::Yearly(allowance), loss);
                for start in 0..208 {
                    let within = |weeks| {
                        let span = week(start)..week(start + weeks);
                        past.iter().filter(move |(at, _)| span.contains(at)).map(|it| it.1)
                    };
                    assert!(Loss::total(within(52)) <= allowance + SLACK, "{loss:?} {start}");
                    assert!(within(26).count() > 0, "{allowance} {loss:?} {start}");
                }
            }
        }
    }

    #[test]
    fn the_default_allows_four_uploads_at_once_and_then_one_a_quarter_at_least() {
        let times = Vec::from_iter(spend(Budget::Yearly(16.0), USUAL).iter().map(|it| it.0));
        assert_eq!(times[..4], [0, 1, 2, 3].map(week));
        assert!(times.windows(2).all(|pair| pair[1].0 - pair[0].0 <= week(13).0), "{times:?}");
    }

    #[test]
    fn a_lifetime_limit_is_neither_paced_nor_renewed() {
        let times = Vec::from_iter(spend(Budget::Lifetime(16.0), USUAL).iter().map(|it| it.0));
        assert_eq!(times, Vec::from_iter((0..10).map(week)));
        assert_eq!(spend(Budget::Lifetime(16.0), Loss::Pure(Epsilon::DEFAULT)).len(), 4);
    }

    #[test]
    fn the_next_upload_and_the_count_left_agree_with_the_check() {
        let (budget, past, now) = (Budget::Yearly(16.0), [(week(0), USUAL); 4], week(0));
        assert_eq!(budget.uploads_left(&past, USUAL, now), Some(6));
        let due = budget.next_upload(&past, USUAL, now).unwrap();
        assert_eq!(budget.check(&past, USUAL, due), Ok(()));
        let eve = Timestamp(due.0 - YEAR / 364);
        assert_eq!(budget.check(&past, USUAL, eve), Err(SkipReason::Allowance));
        assert_eq!(budget.next_upload(&past[..3], USUAL, now), None);
        assert_eq!(budget.check(&past, USUAL, week(-99)), Err(SkipReason::Allowance));
    }

    #[test]
    fn only_no_bound_allows_no_noise_and_a_nonsensical_bound_allows_nothing() {
        for bound in [Budget::Yearly, Budget::Lifetime] {
            let check = |epsilon, next| bound(epsilon).check(&[], next, week(0));
            assert_eq!(check(f64::INFINITY, Loss::Unbounded), Err(SkipReason::NoGuarantee));
            for epsilon in [f64::NAN, -1.0, 0.0, 3.9] {
                assert_eq!(check(epsilon, USUAL), Err(SkipReason::Limit));
            }
        }
        assert_eq!(Budget::Unlimited.check(&[], Loss::Unbounded, week(0)), Ok(()));
    }
}
