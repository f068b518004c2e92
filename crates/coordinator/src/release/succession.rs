//! Carrying the evidence over to a new edition of the catalogue.

use std::collections::{BTreeMap, HashMap};

use nearlore_protocol::{Condition, Destination, Direction, Layout, Reasoning, Topic};

use super::Evidence;
use crate::Settings;

/// For pairs of an old number and a new one, how much of the old goes to the new.
type Flows = BTreeMap<(u32, u32), f32>;

impl Evidence {
    /// Keeps what is known of each item that `new` still lists. The counts of a concept follow its
    /// items, or its name where there are none.
    pub fn carry_over(&mut self, old: &Settings, new: &Settings) {
        let mut next = Self { releases: self.releases, ..Self::new(new) };
        let kept = kept_items(old, new);
        if let (Some(before), Some(after)) = (&self.tastes, &mut next.tastes)
            && !kept.is_empty()
        {
            let mut rows = std::mem::take(&mut after.rows);
            // An opening vector would lie on other axes than those that have been learned.
            if before.strengths.iter().any(|&strength| strength > 0.0) {
                rows.fill(Default::default());
            }
            kept.iter().for_each(|&(from, to)| rows[to] = before.rows[from].clone());
            *after = before.clone();
            after.rows = rows;
        }
        if old.vocabulary == new.vocabulary {
            next.tables = self.tables.clone();
        } else {
            self.translate(old, new, &kept, &mut next);
        }
        next.allot(new);
        *self = next;
    }

    fn translate(&self, old: &Settings, new: &Settings, kept: &[(usize, usize)], next: &mut Self) {
        let (before, after) = (&old.vocabulary, &new.vocabulary);
        let by_items = |of: fn(&Layout, usize) -> u32| {
            kept.iter().map(move |&(from, to)| (of(&old.layout, from), of(&new.layout, to)))
        };
        let (destinations, conditions) = if kept.is_empty() {
            let destinations = flows(by_names(before.destinations(), after.destinations()));
            (destinations, flows(by_names(before.conditions(), after.conditions())))
        } else {
            let broad =
                by_items(|layout, item| layout.destinations[layout.items[item].0 as usize].0);
            (flows(by_items(|layout, item| layout.items[item].0)), flows(broad.chain([(0, 0)])))
        };
        let topics: HashMap<u32, u32> = by_names(before.topics(), after.topics()).collect();

        let ([arrivals, steps, reasons], tables) = (&self.tables, &mut next.tables);
        tables.iter_mut().zip(&self.tables).for_each(|(new, old)| new.variance = old.variance);
        for (&(from, to), share) in &destinations {
            tables[0].counts[to as usize] += share * arrivals.counts[from as usize];
        }
        for (&(was, is), part) in conditions.iter().filter(|&(_, &part)| part >= 0.1) {
            let (was, is) = (Condition(was), Condition(is));
            for (&(from, to), share) in &destinations {
                let count = steps.counts[before.transition_cell(was, Destination(from))];
                tables[1].counts[after.transition_cell(is, Destination(to))] +=
                    part * share * count;
            }
            for (way, why) in
                before.reasonings().flat_map(|why| Direction::ALL.map(|way| (way, why)))
            {
                let topic = why.topic.and_then(|topic| topics.get(&topic.0).copied().map(Topic));
                let count = reasons.counts[before.reason_cell(was, way, why)];
                tables[2].counts[after.reason_cell(is, way, Reasoning { topic, ..why })] +=
                    part * count;
            }
        }
    }
}

/// The old and the new position of each item that both list.
fn kept_items(old: &Settings, new: &Settings) -> Vec<(usize, usize)> {
    if old.layout.keys.is_empty() && old.vocabulary == new.vocabulary {
        return (0..old.layout.items.len()).zip(0..new.layout.items.len()).collect();
    }
    let positions: HashMap<_, usize> = new.layout.keys.iter().zip(0..).collect();
    (0..)
        .zip(&old.layout.keys)
        .filter_map(|(from, key)| Some((from, *positions.get(key)?)))
        .collect()
}

fn by_names<'a>(old: &'a [String], new: &'a [String]) -> impl Iterator<Item = (u32, u32)> {
    let positions: HashMap<&String, u32> = new.iter().zip(0..).collect();
    (0..).zip(old).filter_map(move |(from, name)| Some((from, *positions.get(name)?)))
}

fn flows(pairs: impl Iterator<Item = (u32, u32)>) -> Flows {
    let (mut flows, mut totals) = (Flows::new(), HashMap::<u32, f32>::new());
    for pair in pairs {
        *flows.entry(pair).or_default() += 1.0;
        *totals.entry(pair.0).or_default() += 1.0;
    }
    flows.iter_mut().for_each(|((from, _), share)| *share /= totals[from]);
    flows
}
