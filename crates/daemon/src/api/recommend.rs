//! Recommending, and explaining.

use nearlore_device::{Device, Error, InvalidInput, ItemId, Request, normalize};

use super::events::unknown_item;
use super::{
    BeliefView, Call, CauseView, EventView, OperationView, RecommendationView, Session, messages,
    warnings,
};
use crate::{Code, Result, parse_duration};

messages! {
    /// Recommends items from the catalogue, each with its true reason.
    request Recommend {
        /// How many. Default: 10.
        count: Option<usize>,
        /// What is wanted this time, such as "something short and funny, no horror" or "for my
        /// sister". It is not remembered.
        instruction: Option<String>,
        /// How many of the best to pass over.
        offset: Option<usize>,
        /// Rank only the items with these ids.
        among: Option<Vec<String>>,
        /// Leave out the items with these ids.
        #[serde(default)]
        exclude: Vec<String>,
        /// Include items that were already finished or bought.
        #[serde(default)]
        repeats: bool,
        /// How much it counts that other people choose an item, from 0 to 1. Default: 1.
        popularity: Option<f32>,
        /// How firmly the list is spread over all of the user's tastes, from 0 to 1. Default: 0.5.
        variety: Option<f32>,
        /// How much a kind of item gains from having seldom been shown, from 0 to 1. Default: 0.5.
        exploration: Option<f32>,
        /// Give the language model this long, such as 5s, to rerank the ten best.
        rerank: Option<String>,
    }

    /// Recommendations.
    reply Recommended {
        /// Best first.
        items: Vec<RecommendationView>,
        /// What a model failed at.
        warnings: Vec<String>,
    }

    /// Explains a belief, or an item's score or absence, down to the events behind it.
    request Explain {
        /// A belief's id or an item's id.
        id: String,
        /// For an item, the instruction that it was recommended under.
        instruction: Option<String>,
    }

    /// An explanation.
    reply Explanation {
        /// The belief's statement; or the item's title and its reason, or what keeps it out.
        summary: String,
        /// The belief, if the id was one's.
        belief: Option<BeliefView>,
        /// The events that it cites, oldest first.
        evidence: Vec<EventView>,
        /// The operations on it, which give its strength over time.
        log: Vec<OperationView>,
        /// Earlier beliefs about the same subject.
        earlier: Vec<BeliefView>,
        /// For an item, each part of its score, or what keeps it out.
        grounds: Vec<Ground>,
    }

    /// A cause, and the user's events behind it.
    reply Ground {
        /// The cause.
        cause: CauseView,
        /// Oldest first.
        events: Vec<EventView>,
    }

    /// Finds items, and so their ids, by words of their titles or tags.
    request Items {
        /// The words, all of which must occur.
        matching: String,
        /// The most to give. Default: 20.
        count: Option<usize>,
    }

    /// Items.
    reply ItemList {
        /// Shortest title first.
        items: Vec<ItemView>,
    }

    /// Something that can be recommended.
    reply ItemView {
        /// Its id.
        item_id: String,
        /// Its title.
        title: String,
        /// Its tags.
        tags: Vec<String>,
    }
}

impl Call for Recommend {
    const NAME: &str = "recommend";
    type Reply = Recommended;

    fn run(self, Session { device, service, .. }: &Session) -> Result<Recommended> {
        let ids =
            |ids: &[String]| ids.iter().map(|id| id.parse()).collect::<Result<Vec<ItemId>, _>>();
        let mut request = Request::top(self.count.unwrap_or(10))
            .offset(self.offset.unwrap_or(0))
            .excluding(ids(&self.exclude)?)
            .popularity(self.popularity.unwrap_or(1.0))?;
        request =
            self.among.as_deref().map(ids).transpose()?.into_iter().fold(request, Request::among);
        request = self.instruction.as_deref().into_iter().try_fold(request, Request::instructed)?;
        if self.repeats {
            request = request.with_repeats();
        }
        request = self.variety.into_iter().try_fold(request, Request::variety)?;
        request = self.exploration.into_iter().try_fold(request, Request::exploration)?;
        check_catalog(device)?;
        let ranked = match self.rerank.as_deref().map(parse_duration).transpose()? {
            Some(budget) => {
                service.load_model()?;
                device.rerank(&request, budget).map(|reranked| (reranked.items, reranked.setback))
            }
            None => device.recommend(&request).map(|items| (items, None)),
        };
        let (items, setback) = ranked.map_err(|error| match (error, &self.among) {
            (Error::UnknownCandidate(unknown), Some(among)) => {
                unknown_item(&among[unknown.position])
            }
            (other, _) => other.into(),
        })?;
        Ok(Recommended {
            items: items.iter().map(RecommendationView::from).collect(),
            warnings: warnings(setback),
        })
    }
}

pub(super) fn check_catalog(device: &Device) -> Result<()> {
    let remedy = "import a history with `nearlore import FILE`, or items with `nearlore catalog import FILE`";
    match device.catalog()?.items() {
        [] => {
            Err(Code::NoCatalog
                .because(format!("there is nothing to recommend from yet; {remedy}")))
        }
        _ => Ok(()),
    }
}

impl Call for Explain {
    const NAME: &str = "explain";
    type Reply = Explanation;

    fn run(self, Session { device, .. }: &Session) -> Result<Explanation> {
        let (catalog, id): (_, ItemId) = (device.catalog()?, self.id.parse()?);
        let Some(item) = catalog.item(&id) else {
            let unknown =
                || Code::NotFound.because(format!("no belief and no item has the id “{id}”"));
            let found = match device.explain_belief(self.id.parse().map_err(|_| unknown())?) {
                Err(Error::UnknownBelief) => return Err(unknown()),
                found => found?,
            };
            return Ok(Explanation {
                summary: found.belief.statement(),
                belief: Some((&found.belief).into()),
                evidence: EventView::all(&found.evidence, &catalog),
                log: found.log.iter().map(OperationView::from).collect(),
                earlier: found.earlier.iter().map(BeliefView::from).collect(),
                grounds: Vec::new(),
            });
        };
        let request = self
            .instruction
            .as_deref()
            .into_iter()
            .try_fold(Request::top(1), Request::instructed)?;
        let found = device.explain_item(&id, &request)?;
        let barred = || {
            format!(
                "Not recommended, because {}.",
                found.grounds.first().map_or("", |ground| &ground.cause.text)
            )
        };
        let verdict = found.recommendation.as_ref().map_or_else(barred, |item| item.reason.clone());
        let grounds = found.grounds.iter().map(|ground| Ground {
            cause: (&ground.cause).into(),
            events: EventView::all(&ground.events, &catalog),
        });
        Ok(Explanation {
            summary: format!("{}: {verdict}", item.label()),
            grounds: grounds.collect(),
            ..Explanation::default()
        })
    }
}

impl Call for Items {
    const NAME: &str = "items";
    type Reply = ItemList;

    fn run(self, session: &Session) -> Result<ItemList> {
        InvalidInput::check_text("the text to match", &self.matching, 1024)?;
        let (catalog, words) = (session.device.catalog()?, normalize(&self.matching));
        let mut found: Vec<_> = catalog.items().iter().filter(|item| !item.withdrawn).collect();
        found.retain(|item| {
            let text = normalize(&format!("{} {}", item.label(), item.tags.join(" ")));
            words.split_whitespace().all(|word| text.contains(word))
        });
        found.sort_by_key(|item| item.label().len());
        let views = found.iter().take(self.count.unwrap_or(20));
        let views = views.map(|item| ItemView {
            item_id: item.id.to_string(),
            title: item.label().to_owned(),
            tags: item.tags.clone(),
        });
        Ok(ItemList { items: views.collect() })
    }
}
