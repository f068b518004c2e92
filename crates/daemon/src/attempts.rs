//! The attempts that are between two requests.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use nearlore_device::task::Attempt;

use crate::{Code, Result};

/// Past this many for one user, the one that has waited longest is dropped.
const OPEN: usize = 16;

/// Each with its user and its number, the one used last at the end.
#[derive(Default)]
pub(crate) struct Attempts(Mutex<VecDeque<(String, u32, Attempt)>>);

impl Attempts {
    pub fn get(&self, user: &str, number: u32) -> Result<Attempt> {
        let found = self
            .all()
            .iter()
            .find(|open| open.0 == user && open.1 == number)
            .map(|open| open.2.clone());
        found.ok_or_else(|| Code::NotFound.because("no attempt has this number now; start another"))
    }

    /// Keeps an attempt under its number, or else a random one, and gives that.
    pub fn put(&self, user: &str, number: Option<u32>, attempt: Attempt) -> u32 {
        // Random, so that a number from before a restart is not taken for a new attempt's.
        let number = number
            .unwrap_or_else(|| getrandom::u32().expect("the operating system has a random source"));
        self.remove(user, Some(number));
        let mut all = self.all();
        let own: Vec<usize> = (0..all.len()).filter(|&at| all[at].0 == user).collect();
        if own.len() >= OPEN {
            drop(all.remove(own[0]));
        }
        all.push_back((user.to_owned(), number, attempt));
        number
    }

    /// Drops one of a user's attempts, or all of them.
    pub fn remove(&self, user: &str, number: Option<u32>) {
        self.all().retain(|open| open.0 != user || number.is_some_and(|number| number != open.1));
    }

    fn all(&self) -> MutexGuard<'_, VecDeque<(String, u32, Attempt)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
