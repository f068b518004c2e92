//! Recommending, and explaining.

use nearlore_api::{self as api, Code, Result};
use nearlore_text::Phrase;

use super::events::unknown_item;
use super::replies::{self, texts};
use super::{Session, parse};
use crate::{BeliefId, Error, InvalidInput, Item, ItemId, Request, Timestamp};

impl Session {
    /// See [`api::Recommend`].
    pub fn recommend(&self, asked: api::Recommend) -> Result<api::Recommended> {
        let request = ranking_request(&asked)?;
        self.check_catalog()?;
        let ranked = match asked.rerank {
            Some(budget) => {
                self.host.load_model()?;
                self.device.rerank(&request, budget.0).map(|list| (list.items, list.warning))
            }
            None => self.device.recommend(&request).map(|items| (items, None)),
        };
        let (items, warning) = ranked.map_err(|error| match (error, &asked.among) {
            (Error::UnknownCandidate(unknown), Some(among)) => {
                unknown_item(&among[unknown.position])
            }
            (other, _) => other.into(),
        })?;
        let items = items.iter().map(replies::recommendation).collect();
        Ok(api::Recommended { items, warnings: self.with_damage(texts(warning))? })
    }

    /// See [`api::Explain`].
    pub fn explain(
        &self,
        api::Explain { id, instruction }: api::Explain,
    ) -> Result<api::Explanation> {
        if let Some(item) = self.device.catalog()?.item(&parse(&id)?) {
            return self.explain_item(item, instruction);
        }
        let found =
            id.parse().map_err(|_| Error::UnknownBelief).and_then(|id| self.explain_belief(id));
        found.map_err(|error| match error {
            Error::UnknownBelief => {
                Code::NotFound.quoting(format!("no belief and no item has the id “{id}”"))
            }
            other => other.into(),
        })
    }

    /// See [`api::Items`].
    pub fn items(&self, request: api::Items) -> Result<api::ItemList> {
        InvalidInput::check_text("the text to match", &request.matching, 1024)
            .map_err(Error::from)?;
        let catalog = self.device.catalog()?;
        let words: Vec<Phrase> = request
            .matching
            .split_whitespace()
            .filter(|part| nearlore_text::words(part).next().is_some())
            .map(Phrase::new)
            .collect();
        let parts: Vec<Phrase> = words.iter().cloned().map(Phrase::in_compounds).collect();
        let has_all = |item: &Item, words: &[Phrase]| {
            let text = format!("{} {}", item.label(), item.tags.join(" "));
            words.iter().all(|word| word.is_in(&text))
        };
        let on_offer = catalog.items().iter().filter(|item| !item.withdrawn);
        let mut found: Vec<_> = on_offer.filter(|item| has_all(item, &parts)).collect();
        found.sort_by_cached_key(|item| (!has_all(item, &words), item.label().len()));
        let items =
            found.iter().take(request.count.unwrap_or(20) as usize).map(|item| api::FoundItem {
                item_id: item.id.to_string(),
                title: item.label().to_owned(),
                tags: item.tags.clone(),
            });
        Ok(api::ItemList { items: items.collect() })
    }

    pub(super) fn check_catalog(&self) -> Result<()> {
        match self.device.catalog()?.items() {
            [] => Err(Code::NoCatalog.because("there is nothing to recommend from yet")),
            _ => Ok(()),
        }
    }

    fn explain_belief(&self, id: BeliefId) -> Result<api::Explanation, Error> {
        let found = self.device.explain_belief(id)?;
        Ok(api::Explanation {
            summary: found.belief.statement(),
            belief: Some(replies::belief(&found.belief)),
            evidence: replies::events(&found.evidence, &*self.device.catalog()?),
            log: found.log.iter().map(replies::log_entry).collect(),
            earlier: found.earlier.iter().map(replies::belief).collect(),
            grounds: Vec::new(),
        })
    }

    fn explain_item(&self, item: &Item, instruction: Option<String>) -> Result<api::Explanation> {
        let request = api::Recommend { count: Some(1), instruction, ..Default::default() };
        let found = self.device.explain_item(&item.id, &ranking_request(&request)?)?;
        let verdict = match &found.recommendation {
            Some(recommendation) => recommendation.reason.clone(),
            None => {
                let cause = found.grounds.first().map_or("", |ground| &ground.cause.text);
                format!("Not recommended, because {cause}.")
            }
        };
        let catalog = self.device.catalog()?;
        let grounds = found.grounds.iter().map(|ground| api::CauseEvidence {
            cause: replies::cause(&ground.cause),
            events: replies::events(&ground.events, &catalog),
        });
        Ok(api::Explanation {
            summary: format!("{}: {verdict}", item.label()),
            grounds: grounds.collect(),
            ..Default::default()
        })
    }
}

/// The request as the ranker takes it.
pub(super) fn ranking_request(asked: &api::Recommend) -> Result<Request, Error> {
    let ids = |ids: &Vec<String>| ids.iter().map(parse).collect::<Result<Vec<ItemId>, _>>();
    let mut request = Request::top(asked.count.unwrap_or(10) as usize)
        .offset(asked.offset.unwrap_or(0) as usize)
        .excluding(ids(&asked.exclude)?);
    if asked.repeats {
        request = request.with_repeats();
    }
    request = asked.among.as_ref().map(ids).transpose()?.into_iter().fold(request, Request::among);
    request = asked.at.map(|at| Timestamp(at.0)).into_iter().fold(request, Request::at);
    request = asked.popularity.into_iter().try_fold(request, Request::popularity)?;
    request = asked.variety.into_iter().try_fold(request, Request::variety)?;
    request = asked.exploration.into_iter().try_fold(request, Request::exploration)?;
    Ok(asked.instruction.as_deref().into_iter().try_fold(request, Request::instructed)?)
}
