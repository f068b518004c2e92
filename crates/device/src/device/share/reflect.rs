//! Having the language model put the reason for a choice into words.

use std::time::Duration;

use nearlore_core::privacy::Occasion;
use nearlore_model::{Grammar, Prompt, Request, Scope};
use nearlore_protocol::Share;

use crate::store::Reflection;
use crate::{Device, Item, Result};

const MAX_WORDS: usize = 8;
const MAX_TOKENS: usize = 24;

impl Device {
    /// Has the model give a short reason for the user's newest choice, for the next upload.
    ///
    /// Returns the share, or `None` if prose is not allowed, there is no model or no step to
    /// explain, or the model's words did not pass the privacy filter. It fails if `budget` runs out.
    pub fn reflect(&self, budget: Duration) -> Result<Option<Share>> {
        let consent = self.consent();
        let Some(model) = self.model.as_ref().filter(|_| consent.prose) else { return Ok(None) };
        let control = self.control(budget);
        let (generation, catalog, shareable) = self.read(|state| {
            Ok((state.generation, state.shipped.clone(), state.shareable(&consent)?))
        })?;
        let Some(occasion) = shareable.occasion(&catalog) else { return Ok(None) };
        let word = format!("( ({}))", occasion.words.join("|"));
        let grammar = Grammar::Regex(format!(r"{word}{{{},{MAX_WORDS}}}\.", Occasion::MIN_WORDS));
        let request = Request::new(prompt(&self.scope, &occasion), MAX_TOKENS).grammar(grammar);
        let reply = model.generate(&request, &control);
        // A host's model may ignore the grammar, so the filter has the last word.
        let share = reply.as_ref().ok().and_then(|reply| occasion.filter(&reply.text));
        let current = self.commit(generation, |state| {
            let (consent, vocabulary) = (consent.digest(), catalog.vocabulary().id());
            let reflection = share.clone().map(|share| Reflection { consent, vocabulary, share });
            reflection.map_or(Ok(()), |reflection| state.store.put(&reflection))
        })?;
        reply?;
        Ok(share.filter(|_| current))
    }
}

fn prompt(scope: &Scope, occasion: &Occasion) -> Prompt {
    let name = |item: &Item| match &item.tags[..item.tags.len().min(4)] {
        [] => item.label().to_owned(),
        tags => format!("{} ({})", item.label(), tags.join(", ")),
    };
    let (from, to) = (name(occasion.from), name(occasion.to));
    Prompt::new(scope.clone())
        .system("Answer in a few plain words, without names.")
        .user(format!("Someone chose {from} and then {to}. Why?"))
        .answer_start("Because")
}
