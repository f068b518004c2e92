//! Publishing a reason in words, when enough devices gave nearly the same one. No noise guards
//! this: it is outside the differential-privacy guarantee.

use std::collections::{BTreeMap, BTreeSet};

use nearlore_protocol::{Branch, Condition, Direction, Prose};

use super::MIN_DEVICES;
use crate::{Cell, Tallies};

/// Two clauses are nearly the same if they share this much of all the words in them.
const OVERLAP: f32 = 0.6;
/// Only a branch's commonest clauses are tried, which keeps the work linear.
const CANDIDATES: usize = 64;

/// A clause, its distinct words, and how many devices said it.
struct Saying<'a> {
    text: &'a Prose,
    words: BTreeSet<&'a str>,
    devices: u32,
}

/// Gives each branch the clause that its devices agree on, adding the branch if need be.
pub(super) fn attach(branches: &mut Vec<Branch>, tallies: &Tallies) {
    let mut said: BTreeMap<(Condition, Direction), Vec<Saying>> = BTreeMap::new();
    for (cell, &devices) in tallies {
        if let Cell::Prose(condition, direction, text) = cell {
            let saying = Saying { text, words: text.words().collect(), devices };
            said.entry((*condition, *direction)).or_default().push(saying);
        }
    }
    for (key @ (condition, direction), mut sayings) in said {
        sayings.sort_by_key(|saying| std::cmp::Reverse(saying.devices));
        let Some(prose) = agreed(&sayings).cloned() else { continue };
        let found =
            branches.binary_search_by_key(&key, |branch| (branch.condition, branch.direction));
        let at = found.unwrap_or_else(|at| {
            let (destinations, reasons) = Default::default();
            branches
                .insert(at, Branch { condition, direction, destinations, reasons, prose: None });
            at
        });
        branches[at].prose = Some(prose);
    }
}

/// The clause with most others nearly the same, among those in which every word comes from enough
/// of them. So no word of one device's own is ever published.
fn agreed<'a>(sayings: &[Saying<'a>]) -> Option<&'a Prose> {
    let backing = |candidate: &Saying<'a>| {
        let near: Vec<&Saying> = sayings.iter().filter(|other| candidate.is_near(other)).collect();
        let devices = |word: Option<&str>| -> u64 {
            let users =
                near.iter().filter(|other| word.is_none_or(|word| other.words.contains(word)));
            users.map(|other| u64::from(other.devices)).sum()
        };
        let backed = candidate.words.iter().all(|word| devices(Some(word)) >= MIN_DEVICES.into());
        backed.then(|| (devices(None), candidate.devices, candidate.text))
    };
    sayings.iter().take(CANDIDATES).filter_map(backing).max().map(|(.., text)| text)
}

impl Saying<'_> {
    fn is_near(&self, other: &Self) -> bool {
        let shared = self.words.intersection(&other.words).count();
        shared as f32 >= OVERLAP * (self.words.len() + other.words.len() - shared) as f32
    }
}
