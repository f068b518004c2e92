//! Recommending, and asking the language model for a second opinion.

use std::sync::Arc;
use std::time::Duration;

use nearlore_core::rank::{Ranker, Recommendation, Request};
use nearlore_core::{Action, Basis, Belief, Content, Event, ItemId, Source};
use nearlore_model::{Control, LanguageModel, Prompt};

use super::{Device, State};
use crate::{Result, Setback, scoring};

/// How many of the best items the model is shown, and how many of the newest choices.
const SHORTLIST: usize = 10;
const RECENT: usize = 6;
/// Titles are cut to this many characters, since each token costs time.
const TITLE: usize = 48;

/// What [`Device::rerank`] gives.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Reranked {
    /// The page that was asked for.
    pub items: Vec<Recommendation>,
    /// Why the model had no say, if it had none. The page is then as [`Device::recommend`] gives it.
    pub setback: Option<Setback>,
}

impl Device {
    /// The best items for the request, each with the true reason for its place. Reflects every
    /// event recorded so far, whether or not maintenance has run.
    pub fn recommend(&self, request: &Request) -> Result<Vec<Recommendation>> {
        self.rank(request, |_, ranker| Ok(ranker.recommend(request)?))
    }

    /// As [`Self::recommend`], with the language model's opinion of the ten best items as one more
    /// part of their scores. It reads the profile, the newest choices and the instruction, and has
    /// `budget` to answer in.
    pub fn rerank(&self, request: &Request, budget: Duration) -> Result<Reranked> {
        let control = self.control(budget);
        let (generation, shortlist, about) = self.rank(request, |state, ranker| {
            Ok((
                state.generation,
                ranker.recommend(&request.first(SHORTLIST))?,
                state.introduction()?,
            ))
        })?;
        let opinions = match &self.model {
            Some(model) => self
                .opinions(&**model, &about, request.instruction(), &shortlist, &control)
                .map_err(|error| error.to_string()),
            None => Err("there is no model".to_owned()),
        };
        let is_current = self.commit(generation, |_| Ok(()))?;
        let (opinions, failure) = match opinions {
            Ok(opinions) if is_current => (opinions, None),
            Ok(_) => (Vec::new(), Some("the memory changed meanwhile".to_owned())),
            Err(failure) => (Vec::new(), Some(failure)),
        };
        let items =
            self.rank(request, |_, ranker| Ok(ranker.advised(&opinions).recommend(request)?))?;
        Ok(Reranked { items, setback: failure.map(Setback::Reranker) })
    }

    /// Calls `look` with the ranker for `request`. The embedder runs with the store unlocked.
    pub(super) fn rank<T>(
        &self,
        request: &Request,
        look: impl Fn(&State, Ranker) -> Result<T>,
    ) -> Result<T> {
        loop {
            let (generation, catalog, told) = self.read(|state| {
                let told = state
                    .heard()?
                    .beliefs
                    .iter()
                    .filter(|belief| belief.claim.basis != Basis::Observed);
                Ok((
                    state.generation,
                    state.catalog.clone(),
                    told.cloned().collect::<Vec<Belief>>(),
                ))
            })?;
            let pulls = self.interpreter.pulls(&catalog, &told, request.instruction());
            let result = self.read(|state| {
                if state.generation != generation {
                    return Ok(None);
                }
                let (memory, crowd) = (state.heard()?, state.crowd()?.map(Arc::as_ref));
                let (experience, policy) = (state.experience()?, memory.policy.clone());
                let now = request.time().unwrap_or_else(crate::now);
                let ranker = Ranker::new(&catalog, experience, &memory.beliefs, crowd, policy, now);
                look(state, ranker.steered(pulls)).map(Some)
            })?;
            match result {
                Some(result) => return Ok(result),
                None => self.interpreter.forget(),
            }
        }
    }

    /// How much likelier each title becomes once the model knows the user, in standard deviations.
    /// Its likelihood alone would favour short and famous titles.
    fn opinions(
        &self,
        model: &dyn LanguageModel,
        about: &str,
        instruction: Option<&str>,
        shortlist: &[Recommendation],
        control: &Control,
    ) -> Result<Vec<(ItemId, f32)>, nearlore_model::Error> {
        if shortlist.len() < 2 {
            return Ok(Vec::new());
        }
        let titles: Vec<String> =
            shortlist.iter().map(|item| format!(" {}", brief(&item.title))).collect();
        let titles: Vec<&str> = titles.iter().map(String::as_str).collect();
        let ask = |question: String| {
            let prompt =
                Prompt::new(self.scope.clone()).system("You recommend things.").user(question);
            scoring::score(model, &prompt.answer_start("Next, try:"), &titles, control)
        };
        let wish = instruction.map(|wish| format!("I want {wish}. ")).unwrap_or_default();
        let anyway = ask("What should I try next?".to_owned())?;
        let informed = ask(format!("{about}{wish}What should I try next?"))?;
        let lifts: Vec<f32> =
            informed.iter().zip(anyway).map(|(informed, anyway)| informed - anyway).collect();
        let mean = lifts.iter().sum::<f32>() / lifts.len() as f32;
        let variance =
            lifts.iter().map(|lift| (lift - mean).powi(2)).sum::<f32>() / lifts.len() as f32;
        let opinions = lifts.iter().map(|lift| (lift - mean) / variance.sqrt().max(0.1));
        Ok(shortlist.iter().map(|item| item.item.clone()).zip(opinions).collect())
    }
}

impl State {
    /// The profile and the newest choices, as the model reads them.
    fn introduction(&self) -> Result<String> {
        let chosen = |event: &Event| match &event.content {
            Content::Action {
                item,
                action: Action::Finish | Action::Purchase | Action::Wish,
                rating,
            } if event.source == Source::User
                && rating.is_none_or(|rating| rating.get() >= 0.5) =>
            {
                Some(brief(self.catalog.item(item)?.label()))
            }
            _ => None,
        };
        let mut recent: Vec<String> =
            self.history()?.events().iter().rev().filter_map(chosen).take(RECENT).collect();
        recent.reverse();
        let profile: String = self.profile()?.text.chars().take(400).collect();
        Ok(format!("My profile says: {profile}\nLately I chose: {}\n", recent.join("; ")))
    }
}

fn brief(title: &str) -> String {
    title.chars().map(|c| if c.is_control() { ' ' } else { c }).take(TITLE).collect()
}
