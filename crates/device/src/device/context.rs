//! Gathering what an assistant should know now.

mod block;

use std::cmp::Reverse;
use std::collections::HashMap;

use jiff::civil::Date;
use nearlore_core::context::{identity, instructions, protections};
use nearlore_core::{Belief, Claim, Event, Holder, Subject, Timestamp};
use nearlore_text::normalize;

use self::block::{Block, Line, Section};
use super::recall::Present;
use super::{Device, Inquiry, Recollection};
use crate::{Result, Warning};

/// How many days ahead a plan counts as due.
const DUE_WITHIN: u16 = 14;
/// How many characters of the message at hand are searched for.
const MESSAGE_LENGTH: usize = 4000;
/// How many beliefs about one person come before any more about the others.
const PER_PERSON: usize = 3;
/// The most recent messages in a context, and how many characters of each.
const NOTES: usize = 5;
const NOTE_LENGTH: usize = 300;

/// What [`Device::context`] gives.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Context {
    /// A block for a prompt, marked as data. Empty if nothing is known, or if nothing fits.
    pub text: String,
    /// About how many tokens it takes, erring on the high side.
    pub tokens: usize,
    /// Whether protections or instructions did not fit, and whether the embedder failed.
    pub warnings: Vec<Warning>,
}

impl Device {
    /// What an assistant should know before it answers the inquiry's text, which may be empty.
    ///
    /// Protections come first and standing instructions next, and neither gives way to anything
    /// below it. The tokens that are left are shared among who the user is, their project and
    /// people, what is due, and what [recall](Self::recall_with) finds for the text.
    pub fn context(&self, inquiry: &Inquiry) -> Result<Context> {
        let (beliefs, now, notes) = self.read(|state| {
            let (events, past) = (state.history()?.events(), &state.heard()?.past);
            let notes = notes(events, past, inquiry, |event| self.is_unread(event));
            let notes = Vec::from_iter(notes.map(|event| note(event, inquiry)));
            Ok((
                state.beliefs_in(inquiry.project.as_ref())?,
                inquiry.at.unwrap_or(state.now()),
                notes,
            ))
        })?;

        let in_project = |belief: &&Belief| belief.claim.project.is_some();
        let (project, general): (Vec<_>, Vec<_>) =
            identity(&beliefs).into_iter().partition(in_project);
        let (others_in_project, others): (Vec<_>, Vec<_>) =
            people(&beliefs).into_iter().partition(in_project);
        let lines = |beliefs: Vec<&Belief>| beliefs.into_iter().map(line).collect();
        let recollections =
            |found: Vec<Recollection>| found.into_iter().map(recollection).collect();
        let today = day_of(now, inquiry);
        let due_heading = format!("Due (today is {:?} {today})", today.weekday());

        let mut block = Block::new(inquiry.tokens);
        let left_out = block.add_in_order([
            ("Always keep out", lines(protections(&beliefs))),
            ("The user's standing instructions", lines(instructions(&beliefs))),
        ]);
        let mut warnings = Vec::from_iter((left_out > 0).then_some(Warning::ContextCut(left_out)));
        if left_out == 0 {
            // Recall cuts a long passage to its tokens, so it must leave room for the other sections.
            let text = shortened(inquiry.text.trim(), MESSAGE_LENGTH);
            let tokens = block.left() / 3 * 2;
            let asked = Inquiry { text: &text, tokens, all_projects: false, ..inquiry.clone() };
            let recalled = (!text.is_empty()).then(|| self.recall_with(&asked)).transpose()?;
            let (found, warning) = recalled.map(|it| (it.memories, it.warning)).unwrap_or_default();
            let due = self.due(&asked, DUE_WITHIN)?;
            warnings.extend(warning);
            block.share([
                Section::new("About the user", 3, lines(general)),
                Section::new("This project", 3, lines([project, others_in_project].concat())),
                Section::new("People and projects", 2, lines(others)),
                Section::new(&due_heading, 3, recollections(due)),
                Section::new("Bearing on this message", 8, recollections(found)),
                Section::new("Said lately", 1, notes),
            ]);
        }
        let (text, tokens) = block.finish();
        Ok(Context { text, tokens, warnings })
    }
}

/// The facts and tastes of other people and of named things. Those who come up most often are first.
fn people(beliefs: &[Belief]) -> Vec<&Belief> {
    let mut by_name = HashMap::<String, Vec<&Belief>>::new();
    for belief in beliefs {
        let claim = &belief.claim;
        let lasts = claim.subject.attribute().is_some() || claim.is_taste() && !claim.is_rule();
        if let Some(name) = claim.holder.name().filter(|_| lasts) {
            by_name.entry(normalize(name)).or_default().push(belief);
        }
    }
    let mut people: Vec<Vec<&Belief>> = by_name.into_values().collect();
    people.iter_mut().for_each(|own| own.sort_by_key(|belief| Reverse(belief.since)));
    people.sort_by_cached_key(|own| {
        let mentions: usize = own.iter().map(|belief| belief.evidence.len()).sum();
        Reverse((mentions, own[0].since, own[0].id.0))
    });
    let first = people.iter().flat_map(|own| own.iter().take(PER_PERSON));
    first.chain(people.iter().flat_map(|own| own.iter().skip(PER_PERSON))).copied().collect()
}

/// The user's newest messages that the beliefs may not do justice to: a project's notes, unless they
/// are instructions or are outdated, and then general words that the reader has yet to read.
fn notes<'a>(
    events: &'a [Event],
    past: &'a [Belief],
    inquiry: &'a Inquiry,
    is_unread: impl Fn(&Event) -> bool,
) -> impl Iterator<Item = &'a Event> {
    let newest = move || {
        let is_past = move |event: &&Event| inquiry.at.is_none_or(|now| event.at <= now);
        events.iter().rev().filter(is_past)
    };
    let is_note = move |event: &&Event| {
        let instructs = |it: &Claim| it.is_rule() || matches!(it.subject, Subject::Instruction(_));
        event.words().is_some()
            && !event.claims().iter().any(instructs)
            && !past.iter().any(|belief| belief.evidence.contains(&event.id))
    };
    let own = inquiry.project.iter().flat_map(move |project| {
        newest()
            .filter(move |event| event.project.as_ref() == Some(project))
            .filter(is_note)
            .take(NOTES)
    });
    let general = newest().filter(|event| event.project.is_none() && event.words().is_some());
    own.chain(
        general.take(NOTES).filter(move |event| event.claims().is_empty() && is_unread(event)),
    )
}

/// The date on the user's calendar.
fn day_of(at: Timestamp, inquiry: &Inquiry) -> Date {
    Present::of(inquiry, at).day(at)
}

fn note(event: &Event, inquiry: &Inquiry) -> Line {
    let words = shortened(event.words().unwrap_or_default(), NOTE_LENGTH);
    let text = format!("{} User: {words}", day_of(event.at, inquiry));
    Line { text, belief: None, event: Some(event.id.clone()) }
}

fn line(belief: &Belief) -> Line {
    let claim = &belief.claim;
    let text = match (&claim.subject, &claim.holder) {
        (Subject::Instruction(words), Holder::User) if claim.project.is_some() => {
            format!("In this project: {words}")
        }
        (Subject::Instruction(words), Holder::User) => words.clone(),
        _ => claim.statement(),
    };
    Line { text: third_person(text), belief: Some(belief.id), event: None }
}

fn recollection(Recollection { text, belief, event, .. }: Recollection) -> Line {
    Line { text: third_person(text), belief, event: event.filter(|_| belief.is_none()) }
}

/// Statements address the user, and in a prompt "your sister" would be the assistant's.
fn third_person(text: String) -> String {
    text.strip_prefix("Your ").map(|rest| format!("The user's {rest}")).unwrap_or(text)
}

/// A long text's start and end, where people put their point, in about `length` characters.
fn shortened(text: &str, length: usize) -> String {
    let start = text.char_indices().nth(length / 2).map(|(at, _)| at);
    let end = text.char_indices().nth_back(length / 2).map(|(at, _)| at);
    match start.zip(end).filter(|(start, end)| start < end) {
        Some((start, end)) => {
            let head = text[..start].rsplit_once(' ').map_or(&text[..start], |(head, _)| head);
            let tail = text[end..].split_once(' ').map_or(&text[end..], |(_, tail)| tail);
            format!("{head} … {tail}")
        }
        None => text.to_owned(),
    }
}
