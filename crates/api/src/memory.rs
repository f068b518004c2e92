//! Maintaining the memory, seeing it and correcting it.

use crate::{Budget, Counts, Time};

types! {
    memory_types:

    /// Reads what was said, and turns new events into beliefs and a profile. The daemon does this by itself when idle.
    request Maintain {
        /// Stop after this long, such as 500ms; the next call goes on from there. Default: 30s.
        budget: Option<Budget> = default,
    }

    /// What maintenance did.
    reply Maintained {
        /// How often each operation ran.
        operations: Counts,
        /// How many beliefs are now held.
        beliefs: u32,
        /// Events that are left for the next call.
        pending: u32,
        /// Messages that the language model read.
        read: u32,
        /// Messages that it has yet to read.
        unread: u32,
        /// Messages that are found only by their words until they are embedded. Absent with no embedder.
        unembedded: Option<u32>,
        /// False if the budget ran out.
        finished: bool,
        /// Events past keeping that were folded into summaries.
        folded: u32,
        /// What became of the profile.
        profile: String,
        /// What a model failed at.
        warnings: Vec<String>,
    }

    /// Lists what is believed of the user and of people that they have mentioned, strongest first.
    request Beliefs {
        /// Also list beliefs that are no longer held.
        history: bool = default,
        /// The project whose memory to use beside the general one. Default: none.
        project: Option<String> = default,
        /// List the beliefs of every project.
        all_projects: bool = default,
    }

    /// Beliefs.
    reply BeliefList {
        /// The current ones, then any that have ended.
        beliefs: Vec<Belief>,
        /// Actions that they do not reflect until the next maintenance.
        pending: u32,
    }

    /// Gives a short narrative of the strongest beliefs.
    request Profile {
        /// The project whose memory to use beside the general one. Default: none.
        project: Option<String> = default,
    }

    /// The profile.
    reply ProfileText {
        /// The narrative.
        text: String,
        /// The model that worded it, if one did.
        model: Option<String>,
        /// Actions that it does not reflect until the next maintenance.
        pending: u32,
    }

    /// Changes a belief as the user asks, for good. Give exactly one change.
    request Correct {
        /// The belief's id.
        belief: String,
        /// From -1, a firm dislike, to 1, a firm liking; 0 for no feeling either way, or to end a fact or
        /// a protection. A protection cannot be set to a dislike, nor an allergy to a liking.
        strength: Option<f32> = default,
        /// The right value of a fact, or the right words of an instruction or a plan.
        value: Option<String> = default,
        /// Makes it a hard rule against its subject.
        never: bool = default,
        /// Pins it as it is, or unpins it.
        pinned: Option<bool> = default,
    }

    /// Lists the newest thousand operations of maintenance, each with its cause.
    request Log {}

    /// Operations.
    reply LogEntries {
        /// Oldest first.
        operations: Vec<LogEntry>,
    }

    /// Reads the user's whole store, counts what is in it and checks that it hangs together.
    request Status {}

    /// The state of one user's memory.
    reply MemoryStatus {
        /// Whose it is.
        user: String,
        /// How many events there are.
        events: u32,
        /// How many of them await maintenance.
        pending: u32,
        /// How many of the user's messages the language model has yet to read.
        unread: u32,
        /// How many messages are found only by their words until they are embedded. Absent with no
        /// embedder, or until it has been downloaded.
        unembedded: Option<u32>,
        /// How many beliefs are held.
        beliefs: u32,
        /// How many items can be recommended from.
        items: u32,
        /// Whether recording is paused.
        paused: bool,
        /// Events whose item the catalogue lacks.
        unmatched: u32,
        /// Whether a language model is at hand to read the unread messages.
        has_reader: bool,
    }

    /// Reads the whole store: checksums, events, indexes, records, and each belief's evidence.
    request Check {}

    /// Whether the store is whole.
    reply Checked {
        /// Everything that is wrong, and any recovery that has not been acknowledged. Empty if it is whole.
        faults: Vec<String>,
        /// The damaged copies of the store that are kept, until the next erasure.
        set_aside: Vec<String>,
    }

    /// Checks the whole store, and recovers what is readable if it is damaged. Reports every recovery
    /// since the last such request, and ends the warnings about them.
    request Recover {}

    /// What was recovered.
    reply Recovered {
        /// One for each time that the store was found damaged.
        recoveries: Vec<Recovery>,
    }

    /// What came of a damaged store.
    reply Recovery {
        /// How many events were recovered.
        recovered: u32,
        /// How many were lost, if the damage allows a count.
        lost: Option<u32>,
        /// The same in words.
        summary: String,
    }

    /// A revisable claim, with the events that it rests on.
    reply Belief {
        /// Twelve hexadecimal digits.
        id: String,
        /// The bare tag, phrase, concept or topic, a fact's value, an instruction, or what is planned.
        subject: String,
        /// Which of those it is.
        kind: BeliefKind,
        /// Whose it is, if not the user's.
        holder: Option<String>,
        /// The project within which it holds, if not everywhere.
        project: Option<String>,
        /// The claim in words.
        statement: String,
        /// From -1, a firm dislike, to 1, a firm liking.
        strength: f32,
        /// How it came to be held.
        basis: Basis,
        /// Whether it is held as it is.
        pinned: bool,
        /// The ids of the newest events that support it.
        evidence: Vec<String>,
        /// The time of the first.
        since: Time,
        /// Set once it is no longer held.
        ended: Option<Ended>,
    }

    /// The end of a belief.
    reply Ended {
        /// When.
        at: Time,
        /// Why.
        why: Ending,
    }

    /// One operation of maintenance.
    reply LogEntry {
        /// What was done.
        operation: LifecycleOperation,
        /// What set it off.
        why: Trigger,
        /// The belief's id, unless the profile was reworded.
        belief: Option<String>,
        /// The belief's strength afterwards.
        strength: Option<f32>,
        /// The id of the event that prompted it.
        event: String,
        /// That event's time.
        at: Time,
    }

    /// What a belief is about.
    enum BeliefKind {
        /// A tag of the catalogue.
        Tag = "tag",
        /// A phrase of the items' words.
        Phrase = "phrase",
        /// A cluster of similar items.
        Concept = "concept",
        /// A subject in the user's own words.
        Topic = "topic",
        /// Something that is true of a person.
        Fact = "fact",
        /// How the user wants to be answered.
        Instruction = "instruction",
        /// Something that is to happen.
        Plan = "plan",
    }

    /// How a belief came to be held.
    enum Basis {
        /// It was inferred from actions.
        Observed = "observed",
        /// The user said it.
        Stated = "stated",
        /// The user set it.
        Corrected = "corrected",
        /// The user ruled its subject out.
        Rule = "rule",
        /// An intolerance, which keeps its subject out.
        Intolerance = "intolerance",
        /// An allergy, which keeps its subject out.
        Allergy = "allergy",
    }

    /// Why a belief is no longer held.
    enum Ending {
        /// The evidence turned against it.
        Contradicted = "contradicted",
        /// A newer belief took its place.
        Superseded = "superseded",
        /// Nothing supported it any longer.
        Faded = "faded",
        /// It became part of another.
        Merged = "merged",
        /// Stronger beliefs of its kind left no room.
        Displaced = "displaced",
    }

    /// What maintenance can do to the beliefs.
    enum LifecycleOperation {
        /// A belief was formed.
        Extract = "extract",
        /// It became stronger.
        Reinforce = "reinforce",
        /// It became weaker.
        Weaken = "weaken",
        /// Two were made one.
        Consolidate = "consolidate",
        /// It was dropped.
        Forget = "forget",
        /// The profile was reworded.
        Resynthesise = "resynthesise",
    }

    /// What set an operation off.
    enum Trigger {
        /// Several actions had something in common.
        Pattern = "pattern",
        /// An event agreed with the belief.
        Supported = "supported",
        /// An event disagreed with it.
        Opposed = "opposed",
        /// Events went by that did not support it.
        Unsupported = "unsupported",
        /// Too little of its strength was left.
        Spent = "spent",
        /// Two beliefs were about the same thing.
        Overlap = "overlap",
        /// Its category had too many beliefs.
        Crowded = "crowded",
        /// The user said something.
        Said = "said",
        /// The user corrected it.
        Corrected = "corrected",
        /// It was restored from a summary of older events.
        Summarised = "summarised",
        /// The strongest beliefs had changed.
        Outdated = "outdated",
    }
}
