//! The parts that several replies share.

use nearlore_device::{Belief, Catalog, Cause, Event, LogEntry, Recommendation, write_time};

use super::messages;

messages! {
    /// A revisable claim, with the events that it rests on.
    reply BeliefView {
        /// Twelve hexadecimal digits.
        id: String,
        /// The bare tag, phrase, concept or topic, a fact's value, an instruction, or what is planned.
        subject: String,
        /// tag, phrase, concept, topic, fact, instruction or plan.
        kind: String,
        /// Whose it is, if not the user's.
        holder: Option<String>,
        /// The claim in words.
        statement: String,
        /// From -1, a firm dislike, to 1, a firm liking.
        strength: f32,
        /// observed, stated, corrected, rule, intolerance or allergy.
        basis: String,
        /// Whether it is held as it is.
        pinned: bool,
        /// The ids of the newest events that support it.
        evidence: Vec<String>,
        /// The time of the first.
        since: String,
        /// Set once it is no longer held.
        ended: Option<Ended>,
    }

    /// The end of a belief.
    reply Ended {
        /// When.
        at: String,
        /// contradicted, superseded, faded, merged or displaced.
        why: String,
    }

    /// Something that happened.
    reply EventView {
        /// Its id.
        id: String,
        /// When.
        at: String,
        /// The event in words.
        text: String,
    }

    /// An item, its score and why.
    reply RecommendationView {
        /// The item's id.
        item_id: String,
        /// Its title.
        title: String,
        /// Higher is better. Scores compare within one reply only.
        score: f32,
        /// The largest causes, in a sentence.
        reason: String,
        /// Everything that moved the score. The contributions add up to it.
        causes: Vec<CauseView>,
    }

    /// One part of a score.
    reply CauseView {
        /// What it adds; negative if it speaks against the item.
        contribution: f32,
        /// The cause as a clause.
        text: String,
    }

    /// One operation of maintenance.
    reply OperationView {
        /// extract, reinforce, weaken, consolidate, forget or resynthesise.
        operation: String,
        /// Its cause, in a word.
        why: String,
        /// The belief's id, unless the profile was reworded.
        belief: Option<String>,
        /// The belief's strength afterwards.
        strength: Option<f32>,
        /// The id of the event that prompted it.
        event: String,
        /// That event's time.
        at: String,
    }
}

impl From<&Belief> for BeliefView {
    fn from(belief: &Belief) -> Self {
        let claim = &belief.claim;
        Self {
            id: belief.id.to_string(),
            subject: claim.subject.name().to_owned(),
            kind: claim.subject.kind().to_owned(),
            holder: claim.holder.name().map(str::to_owned),
            statement: claim.statement(),
            strength: claim.strength,
            basis: claim.basis.name().to_owned(),
            pinned: claim.pinned,
            evidence: belief.evidence.iter().map(ToString::to_string).collect(),
            since: write_time(belief.since),
            ended: belief
                .ended
                .map(|(at, why)| Ended { at: write_time(at), why: why.name().to_owned() }),
        }
    }
}

impl EventView {
    pub(super) fn all<'a>(
        events: impl IntoIterator<Item = &'a Event>,
        catalog: &Catalog,
    ) -> Vec<Self> {
        let view = |event: &Event| Self {
            id: event.id.to_string(),
            at: write_time(event.at),
            text: event.describe(catalog),
        };
        events.into_iter().map(view).collect()
    }
}

impl From<&Recommendation> for RecommendationView {
    fn from(item: &Recommendation) -> Self {
        Self {
            item_id: item.item.to_string(),
            title: item.title.clone(),
            score: item.score,
            reason: item.reason.clone(),
            causes: item.causes.iter().map(CauseView::from).collect(),
        }
    }
}

impl From<&Cause> for CauseView {
    fn from(cause: &Cause) -> Self {
        Self { contribution: cause.contribution, text: cause.text.clone() }
    }
}

impl From<&LogEntry> for OperationView {
    fn from(entry: &LogEntry) -> Self {
        let (belief, strength) =
            entry.belief.map(|(id, strength)| (id.to_string(), strength)).unzip();
        Self {
            operation: entry.operation.name().to_owned(),
            why: entry.why.name().to_owned(),
            belief,
            strength,
            event: entry.event.to_string(),
            at: write_time(entry.at),
        }
    }
}
