//! Wording the lines of an answer, within a budget of tokens.
//!
//! The best message comes whole if it fits in half the budget, and otherwise with its one or two
//! best passages. When the budget is tight, passages are cut to their best sentences, so that ten
//! events fit. Allergies are fitted in before anything else.

use nearlore_core::{Basis, Belief, Event, Source};
use nearlore_recall::{Question, estimate_tokens, excerpt, passages};

use super::Recollection;
use super::answer::{Found, Line, Outdated};
use super::time::{Present, days_of};
use crate::Catalog;
use crate::device::event_index::spoken;

/// Long passages are shortened so that this many events fit, but to no fewer than `SHORTEST` tokens.
const WANTED: usize = 10;
const SHORTEST: usize = 64;
/// Fewer tokens of a text than this mean nothing.
const TOO_FEW: usize = 12;

pub(super) struct Wording<'a> {
    pub question: &'a Question<'a>,
    pub present: &'a Present,
    pub catalog: &'a Catalog,
}

impl Wording<'_> {
    /// As many of the lines as fit in `budget`, each text once. Allergies are fitted in first.
    pub fn within(&self, lines: &[Line], budget: usize) -> Vec<Recollection> {
        let is_event = |line: &Line| matches!(line, Line::Event(..));
        let is_urgent =
            |at: &usize| matches!(lines[*at], Line::Belief(it) if it.claim.is_medical());
        let best = lines.iter().position(is_event);
        let mut worded: Vec<Recollection> = lines
            .iter()
            .enumerate()
            .map(|(at, line)| self.line(line, Some(at) == best, budget, budget))
            .collect();

        let wanted = (0..lines.len()).filter(|&at| is_event(&lines[at])).take(WANTED).last();
        let costs =
            worded[..wanted.map_or(0, |last| last + 1)].iter().map(|it| estimate_tokens(&it.text));
        let share = fair_share(costs.collect(), budget).max(SHORTEST);

        let (mut kept, mut left) = (Vec::<usize>::new(), budget);
        let (urgent, rest): (Vec<_>, Vec<_>) = (0..lines.len()).partition(is_urgent);
        for at in urgent.into_iter().chain(rest) {
            let most = if Some(at) == best {
                share.max(budget / 8).max(2 * SHORTEST).min(left)
            } else {
                share
            };
            if estimate_tokens(&worded[at].text) > most
                && (Some(at) == best || left >= SHORTEST / 2)
            {
                worded[at] = self.line(&lines[at], Some(at) == best, budget, most);
            }
            let cost = estimate_tokens(&worded[at].text);
            if cost <= left && kept.iter().all(|&other| worded[other].text != worded[at].text) {
                left -= cost;
                kept.push(at);
            }
        }
        worded.into_iter().enumerate().filter(|it| kept.contains(&it.0)).map(|it| it.1).collect()
    }

    fn line(&self, line: &Line, is_best: bool, budget: usize, most: usize) -> Recollection {
        match line {
            Line::Belief(belief) => self.belief(belief),
            Line::Event(found, outdated) => {
                let room_for_all = if is_best { most.min(budget / 2) } else { 0 };
                self.event(found, *outdated, room_for_all, most)
            }
        }
    }

    fn belief(&self, belief: &Belief) -> Recollection {
        let state = days_of(&belief.claim).map_or("", |days| self.present.state_of(&days));
        let is_told = belief.claim.basis != Basis::Observed;
        Recollection {
            text: belief.statement() + state,
            belief: Some(belief.id),
            event: belief.evidence.last().filter(|_| is_told).cloned(),
            ended: None,
        }
    }

    /// All of its words if they take no more than `room_for_all`, and otherwise its passages.
    fn event(
        &self,
        found: &Found,
        outdated: Option<Outdated>,
        room_for_all: usize,
        most: usize,
    ) -> Recollection {
        let (event, day) = (found.event, |at| self.present.day(at));
        let (mark, ending) = match (outdated, found.revised) {
            (Some(Outdated { since, is_partial: false, .. }), _) => {
                (" (outdated)", format!(" [ended {}]", day(since)))
            }
            (Some(Outdated { since, belief, .. }), _) => {
                (" (partly outdated)", format!(" [ended {}: {}]", day(since), belief.statement()))
            }
            (None, Some(at)) => (" (possibly outdated)", format!(" [updated {}]", day(at))),
            (None, None) => ("", String::new()),
        };
        let start = format!("{}{mark}{ending}", day(event.at));
        let text = match spoken(event) {
            None => format!("{start} {}", event.describe(self.catalog)),
            Some(all) => {
                let line = |words: &str| {
                    let notes = self.present.notes(event, words);
                    format!("{start} {}: {words}{notes}", speaker(event))
                };
                let is_short =
                    all.len() / 4 <= room_for_all && estimate_tokens(&line(all)) <= room_for_all;
                let words = if is_short { all.to_owned() } else { joined(all, &found.passages) };
                let whole = line(&words);
                let over = estimate_tokens(&whole).saturating_sub(most);
                let room = estimate_tokens(&words).saturating_sub(over + 1);
                if over == 0 || room < TOO_FEW {
                    whole
                } else {
                    line(&excerpt(&words, self.question, room))
                }
            }
        };
        let ended = outdated.filter(|it| !it.is_partial).map(|it| it.since);
        Recollection { text, belief: None, event: Some(event.id.clone()), ended }
    }
}

fn speaker(event: &Event) -> String {
    let name = match event.source {
        Source::User => "User",
        Source::Assistant => "Assistant",
        _ => "Tool",
    };
    event.task().map_or(name.to_owned(), |(task, _)| format!("{name}, in “{task}”"))
}

/// These passages of `text` in their order, with an ellipsis wherever others are left out.
fn joined(text: &str, wanted: &[usize]) -> String {
    let mut parts = Vec::new();
    for (at, passage) in passages(text).enumerate() {
        match wanted.contains(&at) {
            true => parts.push(passage),
            false if parts.last() == Some(&"…") => {}
            false => parts.push("…"),
        }
    }
    parts.join(" ")
}

/// The most that any one may cost, so that all of them together are within the budget.
fn fair_share(mut costs: Vec<usize>, mut budget: usize) -> usize {
    costs.sort_unstable();
    let whole = budget;
    for (at, &cost) in costs.iter().enumerate() {
        let share = budget / (costs.len() - at);
        if cost > share {
            return share;
        }
        budget -= cost;
    }
    whole
}
