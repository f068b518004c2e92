//! Recording events, listing them and erasing them.

use std::time::Duration;

use nearlore_device::{Claim, Content, Draft, Erasure, Error, ItemId, Rating, Timestamp};

use super::{Call, EventView, Session, messages, one_of, time, warnings};
use crate::{Code, Result, parse_duration};

messages! {
    /// Records what the user did with an item. It affects the very next recommendation.
    request Record {
        /// The item's id in the catalogue.
        item_id: String,
        /// impression, skip, open, wish, finish, purchase, dislike or hide. Default: finish.
        action: Option<String>,
        /// The user's verdict, from 0 to `rating_scale`.
        rating: Option<f32>,
        /// The best possible rating. Default: 5.
        rating_scale: Option<f32>,
        /// The event's id. One that is sent again counts once. Default: random.
        id: Option<String>,
        /// When it happened, such as 2026-03-01T20:15:00+01:00. Default: now.
        at: Option<String>,
        /// user, assistant or tool. Default: user.
        source: Option<String>,
    }

    /// Remembers something that was said. Pass the user's own words, in the first person. Plainly
    /// worded tastes and rules become beliefs at once; other facts, instructions and plans soon after.
    request Tell {
        /// The words, up to 64 KiB.
        text: String,
        /// Who said them: user, assistant or tool. Only the user's form beliefs. Default: user.
        source: Option<String>,
        /// The event's id. One that is sent again counts once. Default: random.
        id: Option<String>,
        /// When, such as 2026-03-01T20:15:00+01:00. Default: now.
        at: Option<String>,
        /// Wait up to this long, such as 5s, for the language model to read the words, if it is on
        /// the disk. Default: it reads them later.
        budget: Option<String>,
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
        /// What a model failed at.
        warnings: Vec<String>,
    }

    /// Lists events, newest first.
    request Events {
        /// How many. Default: 50.
        count: Option<usize>,
        /// How many of the newest to pass over.
        offset: Option<usize>,
    }

    /// A page of events.
    reply EventList {
        /// Newest first.
        events: Vec<EventView>,
        /// How many there are in all.
        total: usize,
    }

    /// Erases events for good, with everything that was learned from them. Give exactly one choice.
    request Forget {
        /// Those with this text in their words, or in their item's title or tags.
        matching: Option<String>,
        /// Those of this task.
        task: Option<String>,
        /// Those that the belief with this id rests on.
        belief: Option<String>,
        /// Those about this item.
        item_id: Option<String>,
        /// The one with this id.
        event: Option<String>,
        /// Those from this time on. It can go with `until`.
        since: Option<String>,
        /// Those before this time.
        until: Option<String>,
        /// Everything that is known of this user.
        #[serde(default)]
        all: bool,
    }

    /// What an erasure did.
    reply Forgotten {
        /// How many events were erased.
        erased: usize,
        /// What could not be undone.
        warnings: Vec<String>,
    }

    /// Stops or resumes recording.
    request Pause {
        /// False to resume.
        paused: bool,
    }
}

impl Call for Record {
    const NAME: &str = "record";
    const CHANGES: bool = true;
    type Reply = Recorded;

    fn run(self, session: &Session) -> Result<Recorded> {
        let item: ItemId = self.item_id.parse()?;
        let action = self.action.as_deref().unwrap_or("finish").parse()?;
        let rating =
            self.rating.map(|value| Rating::out_of(value, self.rating_scale.unwrap_or(5.0)));
        let content = Content::Action { item: item.clone(), action, rating: rating.transpose()? };
        let Some(title) = session.device.catalog()?.item(&item).map(|item| item.label().to_owned())
        else {
            return Err(unknown_item(item.as_str()));
        };
        let recorded = record(session, Draft::of(content), self.id, self.at, self.source, None)?;
        Ok(Recorded { title: Some(title), ..recorded })
    }
}

impl Call for Tell {
    const NAME: &str = "tell";
    const CHANGES: bool = true;
    type Reply = Recorded;

    fn run(self, session: &Session) -> Result<Recorded> {
        let budget = self.budget.as_deref().map(parse_duration).transpose()?;
        let budget = budget.filter(|_| session.service.has_model());
        record(session, Draft::said(self.text), self.id, self.at, self.source, budget)
    }
}

fn record(
    session: &Session,
    draft: Draft,
    id: Option<String>,
    at: Option<String>,
    source: Option<String>,
    budget: Option<Duration>,
) -> Result<Recorded> {
    let draft = id.map(|id| id.parse()).transpose()?.into_iter().fold(draft, Draft::id);
    let draft = at.as_deref().map(time).transpose()?.into_iter().fold(draft, Draft::at);
    let draft =
        source.map(|source| source.parse()).transpose()?.into_iter().fold(draft, Draft::source);
    let recorded = match budget {
        Some(budget) => session.device.record_within(draft, budget),
        None => session.device.record(draft),
    };
    let recorded = recorded.map_err(|error| match error {
        Error::Paused => Code::Paused.because(
            "the memory is paused, so this was not recorded; `nearlore resume` ends the pause",
        ),
        other => other.into(),
    })?;
    Ok(Recorded {
        id: recorded.id.to_string(),
        new: recorded.new,
        title: None,
        claims: recorded.claims.iter().map(Claim::statement).collect(),
        warnings: warnings(recorded.setback),
    })
}

pub(super) fn unknown_item(id: &str) -> crate::Error {
    Code::NotFound.because(format!(
        "the catalogue has no item “{id}”; `nearlore items TEXT` finds an item's id"
    ))
}

impl Call for Events {
    const NAME: &str = "events";
    type Reply = EventList;

    fn run(self, session: &Session) -> Result<EventList> {
        let (all, catalog) = (session.device.events()?, session.device.catalog()?);
        let page = all.iter().rev().skip(self.offset.unwrap_or(0)).take(self.count.unwrap_or(50));
        Ok(EventList { events: EventView::all(page, &catalog), total: all.len() })
    }
}

impl Call for Forget {
    const NAME: &str = "forget";
    const CHANGES: bool = true;
    type Reply = Forgotten;

    fn run(self, session: &Session) -> Result<Forgotten> {
        let [since, until] = [self.since, self.until].map(|at| at.as_deref().map(time).transpose());
        let (since, until) = (since?, until?);
        let range = since.unwrap_or(Timestamp(i64::MIN))..until.unwrap_or(Timestamp(i64::MAX));
        let choices = [
            self.matching.map(Erasure::Matching),
            self.belief.map(|id| id.parse()).transpose()?.map(Erasure::Belief),
            self.item_id.map(|id| id.parse()).transpose()?.map(Erasure::Item),
            self.event.map(|id| id.parse()).transpose()?.map(Erasure::Event),
            self.task.map(|task| task.parse()).transpose()?.map(Erasure::Task),
            since.or(until).map(|_| Erasure::Between(range)),
            self.all.then_some(Erasure::Everything),
        ];
        let erased = session.device.forget(&one_of(
            choices,
            "matching, belief, item_id, event, task, a time range and all",
        )?)?;
        // An unfinished attempt may hold what was erased.
        session.service.attempts.remove(session.user, None);
        let shared = erased > 0 && !session.device.ledger()?.is_empty();
        let warnings =
            shared.then(|| "units that were already shared cannot be recalled".to_owned());
        Ok(Forgotten { erased, warnings: warnings.into_iter().collect() })
    }
}

impl Call for Pause {
    const NAME: &str = "pause";
    type Reply = Self;

    fn run(self, session: &Session) -> Result<Self> {
        session.device.set_paused(self.paused)?;
        Ok(self)
    }
}
