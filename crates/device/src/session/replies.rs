//! The parts that several replies share, made from the device's own types.

use std::str::FromStr;

use nearlore_api::{self as api, Time};

use super::items::attributes;
use crate::{Belief, Catalog, Cause, Content, Event, LogEntry, Recommendation};

pub(super) fn belief(belief: &Belief) -> api::Belief {
    let claim = &belief.claim;
    api::Belief {
        id: belief.id.to_string(),
        subject: claim.subject.name().to_owned(),
        kind: variant(claim.subject.kind()),
        holder: claim.holder.name().map(str::to_owned),
        project: claim.project.as_ref().map(ToString::to_string),
        statement: claim.statement(),
        strength: claim.strength,
        basis: variant(claim.basis.name()),
        pinned: claim.pinned,
        evidence: texts(&belief.evidence),
        since: Time(belief.since.0),
        ended: belief
            .ended
            .map(|(at, why)| api::Ended { at: Time(at.0), why: variant(why.name()) }),
    }
}

pub(super) fn events<'a>(
    events: impl IntoIterator<Item = &'a Event>,
    catalog: &Catalog,
) -> Vec<api::Event> {
    let event = |event: &Event| api::Event {
        id: event.id.to_string(),
        at: Time(event.at.0),
        source: variant(event.source.name()),
        item_id: event.item().map(|item| catalog.listed_id(item).to_string()),
        project: event.project.as_ref().map(ToString::to_string),
        text: event.describe(catalog),
        kind: event_kind(event),
    };
    events.into_iter().map(event).collect()
}

pub(super) fn event_kind(event: &Event) -> api::EventKind {
    match event.content {
        Content::Action { .. } => api::EventKind::Action,
        Content::Correction(_) => api::EventKind::Correction,
        Content::Summary { .. } => api::EventKind::Summary,
        Content::Turn(_) => api::EventKind::Answer,
        Content::Task { .. } => api::EventKind::Task,
        _ => api::EventKind::Message,
    }
}

pub(super) fn recommendation(item: &Recommendation) -> api::Recommendation {
    api::Recommendation {
        item_id: item.item.to_string(),
        title: item.title.clone(),
        attributes: attributes(&item.attributes),
        score: item.score,
        reason: item.reason.clone(),
        causes: item.causes.iter().map(cause).collect(),
    }
}

pub(super) fn cause(cause: &Cause) -> api::Cause {
    let items = cause.items.iter().map(|cited| api::CitedItem {
        item_id: cited.item.to_string(),
        title: cited.title.clone(),
        reaction: cited.reaction.map(|reaction| variant(reaction.name())),
    });
    api::Cause {
        kind: variant(cause.kind.name()),
        contribution: cause.contribution,
        text: cause.text.clone(),
        in_reason: cause.in_reason,
        items: items.collect(),
        belief: cause.belief.map(|id| id.to_string()),
        subject: cause.subject.clone(),
        approximate: cause.approximate,
        amount: cause.amount,
    }
}

pub(super) fn log_entry(entry: &LogEntry) -> api::LogEntry {
    let (belief, strength) = entry.belief.map(|(id, strength)| (id.to_string(), strength)).unzip();
    api::LogEntry {
        operation: variant(entry.operation.name()),
        why: variant(entry.why.name()),
        belief,
        strength,
        event: entry.event.to_string(),
        at: Time(entry.at.0),
    }
}

/// Writes out each of a list.
pub(super) fn texts(list: impl IntoIterator<Item = impl ToString>) -> Vec<String> {
    list.into_iter().map(|each| each.to_string()).collect()
}

/// Counts are 32 bits, which every language's integers hold.
pub(super) fn count(count: usize) -> u32 {
    count.try_into().unwrap_or(u32::MAX)
}

/// The API's variant with the name of one of the device's.
pub(super) fn variant<T: FromStr<Err = api::Error>>(name: &str) -> T {
    name.parse().expect("the API has a variant for each of the device's")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Basis, CauseKind, Ending, Operation, Reaction, Why};

    #[test]
    fn the_api_has_a_variant_for_each_of_the_devices() {
        fn has<T: FromStr>(mut names: impl Iterator<Item = &'static str>) -> bool {
            names.all(|name| name.parse::<T>().is_ok())
        }
        assert!(has::<api::Basis>(Basis::ALL.iter().map(|basis| basis.name())));
        assert!(has::<api::CauseKind>(CauseKind::ALL.iter().map(|kind| kind.name())));
        assert!(has::<api::Reaction>(Reaction::ALL.iter().map(|reaction| reaction.name())));
        assert!(has::<api::Ending>(Ending::ALL.iter().map(|ending| ending.name())));
        assert!(has::<api::LifecycleOperation>(Operation::ALL.iter().map(|done| done.name())));
        assert!(has::<api::Trigger>(Why::ALL.iter().map(|why| why.name())));
    }
}
