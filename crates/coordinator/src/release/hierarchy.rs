//! Condition, then transition, then reasoning: consolidated within each branch, and discriminated
//! between siblings.

use nearlore_protocol::{
    Branch, Condition, Destination, Direction, Reason, ReasonKind, Reasoning, Topic,
};

use super::tables::TableEvidence;
use crate::Settings;

/// What is put into words for a person must stand this many deviations clear of the noise.
const FIRM: f32 = 4.0;
/// A distinctive reason's share is this many standard errors above its share among the siblings.
const DISTINCT: f32 = 3.0;
/// How many destinations a branch names.
const EXAMPLES: usize = 2;

const ANY_TAG: Reasoning = Reasoning { kind: ReasonKind::SharedTag, topic: None };

/// Reasons that are published as one.
struct Group {
    members: Vec<Reasoning>,
    count: f32,
}

/// Every branch with a reason that stands clear of the noise, in order.
pub(super) fn branches(
    settings: &Settings,
    reasons: &TableEvidence,
    transitions: &TableEvidence,
) -> Vec<Branch> {
    let vocabulary = &settings.vocabulary;
    let mut branches = Vec::new();
    for condition in (0..vocabulary.conditions().len() as u32).map(Condition) {
        let count = |direction, reasoning| {
            reasons.counts[vocabulary.reason_cell(condition, direction, reasoning)]
        };
        let groups = Direction::ALL.map(|direction| {
            consolidate(settings, reasons, |reasoning| count(direction, reasoning))
        });
        let support = |direction: Direction| -> f32 {
            groups[direction as usize].iter().map(|group| group.count).sum()
        };
        for direction in Direction::ALL.into_iter().filter(|&direction| support(direction) > 0.0) {
            let siblings = || Direction::ALL.into_iter().filter(move |&other| other != direction);
            let reason = |group: &Group| {
                let there = |other| group.members.iter().map(move |&member| count(other, member));
                let elsewhere = siblings().flat_map(there).sum::<f32>().max(0.0);
                let noise = reasons.variance * group.members.len() as f32;
                Reason {
                    reasoning: group.members[0],
                    count: group.count.round() as u32,
                    distinctive: is_commoner(
                        [group.count, support(direction), noise],
                        [elsewhere, siblings().map(support).sum(), 2.0 * noise],
                    ),
                }
            };
            branches.push(Branch {
                condition,
                direction,
                destinations: examples(settings, transitions, condition, direction),
                reasons: groups[direction as usize].iter().map(reason).collect(),
            });
        }
    }
    branches
}

/// Merges topics that mean the same, and then, into "they share a tag", those still too small to
/// name. Returns the groups that stand clear of the noise, largest first.
fn consolidate(
    settings: &Settings,
    evidence: &TableEvidence,
    count: impl Fn(Reasoning) -> f32,
) -> Vec<Group> {
    let single = |reasoning| Group { members: vec![reasoning], count: count(reasoning) };
    let mut groups: Vec<Group> = settings.vocabulary.reasonings().map(single).collect();
    let is_firm = |group: &Group| group.count >= evidence.floor(FIRM, group.members.len());
    let largest_first = |a: &Group, b: &Group| b.count.total_cmp(&a.count);
    if settings.consolidate {
        groups.sort_by(largest_first);
        for pair in &settings.layout.synonyms {
            let find = |topic: Topic| {
                let is_named = |member: &Reasoning| member.topic == Some(topic);
                groups.iter().position(|group| group.members.iter().any(is_named))
            };
            if let [Some(a), Some(b)] = pair.map(find)
                && a != b
            {
                let smaller = groups.remove(a.max(b));
                groups[a.min(b)].absorb(smaller);
            }
        }
        // More cells bring more noise, so the merger stands only if it is firm as a whole.
        let mut merged = single(ANY_TAG);
        let is_minor = |group: &mut Group| group.members[0].topic.is_some() && !is_firm(group);
        groups.extract_if(.., is_minor).for_each(|minor| merged.absorb(minor));
        if is_firm(&merged) {
            groups.retain(|group| group.members != [ANY_TAG]);
            groups.push(merged);
        }
    }
    groups.retain(is_firm);
    groups.sort_by(largest_first);
    groups
}

impl Group {
    fn absorb(&mut self, other: Self) {
        self.members.extend(other.members);
        self.count += other.count;
    }
}

/// Compares two shares, each given as a count, the total that it is part of, and the variance of
/// its noise. With no siblings there is nothing to tell a branch from.
fn is_commoner(here: [f32; 3], elsewhere: [f32; 3]) -> bool {
    let share = |[count, total, _]: [f32; 3]| (count / total).min(1.0);
    let variance = |side @ [_, total, noise]: [f32; 3]| {
        share(side) * (1.0 - share(side)) / total + (noise + 1.0) / (total * total)
    };
    elsewhere[1] > 0.0
        && share(here) - share(elsewhere) > DISTINCT * (variance(here) + variance(elsewhere)).sqrt()
}

/// The commonest destinations on the branch's side of its condition. The tallies do not tell
/// returning from exploring, so those two name the same ones.
fn examples(
    settings: &Settings,
    transitions: &TableEvidence,
    condition: Condition,
    direction: Direction,
) -> Vec<Destination> {
    let count = |to| transitions.counts[settings.vocabulary.transition_cell(condition, to)];
    let mut firm: Vec<Destination> = (0..)
        .map(Destination)
        .zip(&settings.layout.destinations)
        .filter(|&(_, &within)| (within == condition) == (direction == Direction::Continue))
        .map(|(destination, _)| destination)
        .filter(|&destination| count(destination) >= transitions.floor(FIRM, 1))
        .collect();
    firm.sort_by(|&a, &b| count(b).total_cmp(&count(a)));
    firm.truncate(EXAMPLES);
    firm
}
