//! What a language model may say of a choice.
//!
//! Names cannot be told from other words, so nothing is stripped from free text. A clause is kept
//! only if each of its words is on a list that names no item and no person.

use nearlore_protocol::{Prose, Share, Unit};

use super::Shareable;
use crate::catalog::{Catalog, Item, Tree};

const PLAIN_WORDS: &str = "a an the both they it is are has have was of in on for with to from by \
    and but not or than as like about same similar different another other more less very also one \
    new old classic recent popular familiar favourite cheap small large long short light dark \
    funny scary serious exciting relaxing romantic sad clever simple useful pretty fun good better \
    kind style theme mood story stories setting series sequel genre maker brand set pair part \
    gift home family friends children season change variety taste interest quality characters \
    world share shares match matches follows continues completes goes together offers fits feel";

/// The user's newest step from one item to another, for a model to give a reason for.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Occasion<'a> {
    /// What they chose before.
    pub from: &'a Item,
    /// What they chose next.
    pub to: &'a Item,
    /// The only words that the reason may use: plain ones, and those of public topics and of the
    /// step's two broad concepts.
    pub words: Vec<String>,
    unit: Unit,
}

impl Shareable {
    /// The newest step, if there has been one.
    pub fn occasion<'a>(&self, catalog: &'a Catalog) -> Option<Occasion<'a>> {
        let (&[to, from, ..], Some(unit)) = (&self.choices[..], self.latest) else { return None };
        let (vocabulary, items) = (catalog.vocabulary(), catalog.items());
        let concept = |item| &vocabulary.conditions()[catalog.tree.condition(item).0 as usize];
        let topics = vocabulary.topics().iter().filter(|topic| {
            catalog
                .tags
                .find(topic)
                .is_some_and(|tag| catalog.tags.has(from, tag) && catalog.tags.has(to, tag))
        });
        let public = [concept(from), concept(to)].into_iter().chain(topics).map(String::as_str);
        let mut words: Vec<String> = public
            .chain([PLAIN_WORDS])
            .flat_map(|text| text.split(|c: char| !c.is_alphanumeric()))
            .filter(|word| !word.is_empty() && word.bytes().all(|c| c.is_ascii_alphabetic()))
            .map(str::to_ascii_lowercase)
            .collect();
        words.sort_unstable();
        words.dedup();
        let occasion = Occasion { from: &items[from], to: &items[to], words, unit };
        (catalog.built_from() >= Tree::MIN_ITEMS).then_some(occasion)
    }
}

impl Occasion<'_> {
    /// The fewest words that make a reason.
    pub const MIN_WORDS: usize = 3;

    /// The model's clause as a share, if it passes.
    pub fn filter(&self, clause: &str) -> Option<Share> {
        let text = Prose::try_from(clause.trim().trim_end_matches('.').to_lowercase()).ok()?;
        let listed = text.words().all(|word| self.words.iter().any(|listed| listed == word));
        let Unit { condition, transition, .. } = self.unit;
        (listed && text.words().count() >= Self::MIN_WORDS).then_some(Share::Prose {
            condition,
            direction: transition.direction,
            text,
        })
    }
}
