//! Recommending, and saying why.

use nearlore_device as lore;

use crate::{Device, Event, Result, budget, each, texts};

/// What to recommend.
#[derive(Debug, Clone, Default, uniffi::Record)]
pub struct Request {
    /// How many items.
    pub count: u32,
    /// What is wanted this time, in words.
    #[uniffi(default)]
    pub instruction: Option<String>,
    /// Rank only these ids.
    #[uniffi(default)]
    pub among: Option<Vec<String>>,
    /// Leave out these, such as the pages before.
    #[uniffi(default)]
    pub excluding: Vec<String>,
    /// Skip this many of the best.
    #[uniffi(default)]
    pub offset: u32,
    /// Whether items that the user has had can come again.
    #[uniffi(default)]
    pub repeats: bool,
    /// From 0 to 1: how much it counts that others chose an item.
    #[uniffi(default)]
    pub popularity: Option<f32>,
    /// From 0 to 1: how unlike each other the items are kept.
    #[uniffi(default)]
    pub variety: Option<f32>,
    /// From 0 to 1: how much is tried that the user has not shown a taste for.
    #[uniffi(default)]
    pub exploration: Option<f32>,
    /// The time to rank for. Default: now.
    #[uniffi(default)]
    pub at: Option<i64>,
}

/// An item, and why it is recommended.
#[derive(Debug, Clone, serde::Serialize, uniffi::Record)]
pub struct Recommendation {
    /// Its id.
    pub item_id: String,
    /// Its title.
    pub title: String,
    /// Comparable within one list.
    pub score: f32,
    /// The real cause of the score, as a sentence.
    pub reason: String,
}

/// A list that the language model has had a say in.
#[derive(Debug, Clone, uniffi::Record)]
pub struct Reranked {
    /// Best first.
    pub items: Vec<Recommendation>,
    /// Set if the model failed, and the list is as it was.
    pub warnings: Vec<String>,
}

/// One part of an item's score.
#[derive(Debug, Clone, uniffi::Record)]
pub struct Ground {
    /// The cause in words.
    pub text: String,
    /// What it adds to the score.
    pub contribution: f32,
    /// The events behind it.
    pub events: Vec<Event>,
}

#[uniffi::export]
impl Device {
    /// The best items. It never waits for the language model.
    pub fn recommend(&self, request: Request) -> Result<Vec<Recommendation>> {
        Ok(each(self.0.recommend(&request.read()?)?))
    }

    /// The same, with the language model's opinion if it comes within the budget.
    pub fn rerank(&self, request: Request, budget_ms: u32) -> Result<Reranked> {
        let reranked = self.0.rerank(&request.read()?, budget(budget_ms))?;
        Ok(Reranked { items: each(reranked.items), warnings: texts(reranked.setback) })
    }

    /// Each part of an item's score.
    pub fn explain_item(&self, item: String, request: Request) -> Result<Vec<Ground>> {
        let ground = |lore::Ground { cause, events, .. }| {
            Ok(Ground {
                text: cause.text,
                contribution: cause.contribution,
                events: self.worded(events)?,
            })
        };
        self.0
            .explain_item(&item.parse()?, &request.read()?)?
            .grounds
            .into_iter()
            .map(ground)
            .collect()
    }
}

impl Request {
    pub(crate) fn read(self) -> Result<lore::Request> {
        let ids = |ids: Vec<String>| {
            ids.iter().map(|id| id.parse()).collect::<Result<Vec<lore::ItemId>, _>>()
        };
        let request = lore::Request::top(self.count as usize)
            .offset(self.offset as usize)
            .excluding(ids(self.excluding)?);
        let request = if self.repeats { request.with_repeats() } else { request };
        let request =
            self.among.map(ids).transpose()?.into_iter().fold(request, lore::Request::among);
        let request = self.at.map(lore::Timestamp).into_iter().fold(request, lore::Request::at);
        let request = self.popularity.into_iter().try_fold(request, lore::Request::popularity)?;
        let request = self.variety.into_iter().try_fold(request, lore::Request::variety)?;
        let request = self.exploration.into_iter().try_fold(request, lore::Request::exploration)?;
        Ok(self.instruction.as_deref().into_iter().try_fold(request, lore::Request::instructed)?)
    }
}

impl From<lore::Recommendation> for Recommendation {
    fn from(item: lore::Recommendation) -> Self {
        Self {
            item_id: item.item.to_string(),
            title: item.title,
            score: item.score,
            reason: item.reason,
        }
    }
}
