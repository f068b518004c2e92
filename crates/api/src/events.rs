//! Recording events, listing them and erasing them.

use crate::{Budget, Time, ZonedTime};

types! {
    event_types:

    /// Records what the user did with an item. It affects the very next recommendation.
    request Record {
        /// The item's id in the catalogue.
        item_id: String,
        /// What was done. Default: finish.
        action: Option<Action> = default,
        /// The user's verdict, from 0 to `rating_scale`.
        rating: Option<f32> = default,
        /// The best possible rating. Default: 5.
        rating_scale: Option<f32> = default,
        /// The event's id. One that is sent again counts once. Default: random.
        id: Option<String> = default,
        /// When it happened, such as 2026-03-01T20:15:00+01:00. Default: now.
        at: Option<Time> = default,
        /// Who did it. Default: user.
        source: Option<Source> = default,
    }

    /// Remembers something that was said. Pass the user's own words, in the first person. Plainly
    /// worded tastes and rules become beliefs at once; other facts, instructions and plans soon after.
    request Tell {
        /// The words, up to 64 KiB.
        text: String,
        /// Who said them. Only the user's form beliefs. Default: user.
        source: Option<Source> = default,
        /// The event's id. One that is sent again counts once. Default: random.
        id: Option<String> = default,
        /// When, such as 2026-03-01T20:15:00+01:00. Its offset decides which day "tomorrow" is. Default: now.
        at: Option<ZonedTime> = default,
        /// Wait up to this long, such as 5s, for the language model to read the words, if it is on
        /// the disk. Default: it reads them later.
        budget: Option<Budget> = default,
        /// The project that the words are true of, if they hold only there. Default: none.
        project: Option<String> = default,
        /// All that the words state and that will last, up to 100, if the caller can read them itself.
        /// Default: the language model reads them.
        facts: Vec<Fact> = default,
        /// The ids of beliefs that the words say are no longer true, and that no fact replaces.
        ends: Vec<String> = default,
    }

    /// One thing that the user's words state.
    request Fact {
        /// One of likes, loves, dislikes, never (a hard rule), allergic, intolerant, seen, instruction
        /// (how to answer from now on) and plan. For any other fact, one to three words, such as:
        /// lives in, works as, sister, shoe size.
        attribute: String,
        /// Copied exactly from the words.
        value: String,
        /// Who or what it is about, such as sister or Ola. Default: the user.
        about: Option<String> = default,
        /// For a plan, its time, copied exactly from the words, such as "Friday at 3".
        when: Option<String> = default,
        /// The id of the belief that this takes the place of. It cannot be an allergy or a hard rule.
        replaces: Option<String> = default,
    }

    /// An event is on the disk.
    reply Recorded {
        /// Its id.
        id: String,
        /// False if that id was recorded or erased before, and nothing changed.
        new: bool,
        /// The item's title, for an action.
        title: Option<String>,
        /// What the words were taken to state. Empty if there was nothing to learn.
        claims: Vec<String>,
        /// Which facts and endings were rejected and why, and what a model failed at.
        warnings: Vec<String>,
    }

    /// Lists events, newest first: all of them, or those that meet every condition given.
    request Events {
        /// How many. Default: 50.
        count: Option<u32> = default,
        /// How many of the newest to pass over.
        offset: Option<u32> = default,
        /// The last reply's cursor, for the next page. Events recorded meanwhile do not shift it.
        cursor: Option<String> = default,
        /// Those with these whole words, which are the ones that `forget` with them would erase.
        matching: Option<String> = default,
        /// Those of this kind.
        kind: Option<EventKind> = default,
        /// Those that came from this source.
        source: Option<Source> = default,
        /// Those of this project.
        project: Option<String> = default,
        /// Those from this time on.
        since: Option<Time> = default,
        /// Those before this time.
        until: Option<Time> = default,
    }

    /// A page of events.
    reply EventList {
        /// Newest first.
        events: Vec<Event>,
        /// How many meet the conditions, on all pages together.
        total: u32,
        /// For the next page. Null on the last.
        cursor: Option<String>,
    }

    /// Erases events for good, with everything that was learned from them. Give exactly one choice.
    /// Call it with `dry_run` first, show the user what would go, and then pass back the `token`.
    request Forget {
        /// Those with these whole words in what was said, in their project's name, or in their item's
        /// title, tags or attributes, and those whose item has this id.
        matching: Option<String> = default,
        /// Those of this task.
        task: Option<String> = default,
        /// Those of this project. An allergy or an intolerance that they stated stays.
        project: Option<String> = default,
        /// Those that the belief with this id rests on.
        belief: Option<String> = default,
        /// Those about this item.
        item_id: Option<String> = default,
        /// The one with this id.
        event: Option<String> = default,
        /// Those from this time on. It can go with `until`.
        since: Option<Time> = default,
        /// Those before this time.
        until: Option<Time> = default,
        /// Everything that is known of this user.
        all: bool = default,
        /// Only says what would be erased, and changes nothing.
        dry_run: bool = default,
        /// The token of a dry run. Nothing is erased unless that preview is still true.
        token: Option<String> = default,
        /// Only those that hid, disliked or poorly rated the item with this id.
        unhide: Option<String> = default,
    }

    /// What an erasure did, or in a dry run would do.
    reply Forgotten {
        /// True if this is a preview, and nothing was changed.
        dry_run: bool,
        /// How many events go.
        erased: u32,
        /// In a dry run, up to ten of them, from the oldest to the newest.
        samples: Vec<Event>,
        /// Every belief that ends, changes or appears. Protections that end come first.
        changes: Vec<BeliefChange>,
        /// What stays as a summary: statements about something else in an erased message, and
        /// summaries that stand for events both inside and outside a time range.
        kept: Vec<String>,
        /// The ids of items that can be recommended again: disliked or hidden ones, and those that
        /// retention remembered as finished.
        unblocked: Vec<String>,
        /// Pass it back to erase exactly this.
        token: String,
        /// What cannot be undone.
        warnings: Vec<String>,
    }

    /// What an erasure does to the belief about one subject.
    reply BeliefChange {
        /// What was believed, if anything.
        before: Option<String>,
        /// What is believed afterwards, if anything. It is the same if only the strength, the basis
        /// or the pin changes.
        after: Option<String>,
        /// Whether a hard rule, an allergy or an intolerance ends.
        ends_protection: bool,
    }

    /// Stops or resumes recording.
    request Pause {
        /// False to resume.
        paused: bool,
    }

    /// Something that happened.
    reply Event {
        /// Its id.
        id: String,
        /// When.
        at: Time,
        /// Who it came from.
        source: Source,
        /// The item that it is about, if any.
        item_id: Option<String>,
        /// The project that it belongs to, if any.
        project: Option<String>,
        /// The event in words.
        text: String,
        /// What kind of event it is.
        kind: EventKind,
    }

    /// The kinds of event.
    enum EventKind {
        /// Something that was said.
        Message = "message",
        /// Something that was done with an item.
        Action = "action",
        /// The user set a belief.
        Correction = "correction",
        /// What is left of earlier events that are no longer kept.
        Summary = "summary",
        /// A question or a list in a conversation, with its answer.
        Answer = "answer",
        /// A part of a task.
        Task = "task",
    }

    /// Lists the items that are kept out because the user hid, disliked or poorly rated them.
    /// `forget` with `unhide` brings one back.
    request Hidden {
        /// How many. Default: 50.
        count: Option<u32> = default,
        /// How many of the newest to pass over.
        offset: Option<u32> = default,
    }

    /// A page of hidden items.
    reply HiddenList {
        /// Newest first.
        items: Vec<HiddenItem>,
        /// How many there are in all.
        total: u32,
    }

    /// An item that the user hid or disliked.
    reply HiddenItem {
        /// Its id.
        item_id: String,
        /// Its title.
        title: String,
        /// Which of the two they did last. A poor rating counts as a dislike.
        action: Action,
        /// When.
        at: Time,
    }

    /// What can be done with an item.
    enum Action {
        /// It was shown.
        Impression = "impression",
        /// It was passed over.
        Skip = "skip",
        /// It was opened.
        Open = "open",
        /// It was put on a list for later.
        Wish = "wish",
        /// It was read, watched or heard.
        Finish = "finish",
        /// It was bought.
        Purchase = "purchase",
        /// The user does not like it.
        Dislike = "dislike",
        /// The user does not want to see it.
        Hide = "hide",
        /// The user likes it.
        Like = "like",
    }

    /// Who an event came from.
    enum Source {
        /// The person whose memory this is.
        User = "user",
        /// An assistant.
        Assistant = "assistant",
        /// A tool.
        Tool = "tool",
    }
}
