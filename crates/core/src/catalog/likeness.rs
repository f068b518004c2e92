//! Which items answer to a person's own words.

use nearlore_text::{keywords, normalize, same_words};

use super::denial::mentions;
use super::{Catalog, Facet, ItemIndex, Query};
use crate::{Claim, Subject};

/// Likeness of meaning starts to count at the first of these cosines, and counts in full at the
/// second. Items are centred, so an unrelated one lies near zero.
const NEAR: [f32; 2] = [0.12, 0.35];
/// What meaning alone can reach. It is a guess, so it ranks under a match and rules nothing out.
const GUESS: f32 = 0.7;

/// How well each item of one catalogue answers to some words, from 0 to 1.
#[derive(Debug, Clone)]
pub struct Likeness(Vec<u8>);

/// What an embedder makes of some words.
#[derive(Debug, Clone, Copy, Default)]
pub struct Meaning<'a> {
    /// Their embedding, by the catalogue's own embedder.
    pub vector: Option<&'a [f32]>,
    /// A tag that says the same, as "Comedy" does for "funny".
    pub tag: Option<&'a str>,
}

impl Likeness {
    /// Whether no item answers at all.
    pub fn is_empty(&self) -> bool {
        self.0.iter().all(|&likeness| likeness == 0)
    }

    pub(crate) fn of(&self, item: ItemIndex) -> f32 {
        f32::from(self.0[item]) / f32::from(u8::MAX)
    }

    /// Whether the item has the words or the tag, and is not merely near them.
    pub(crate) fn matches(&self, item: ItemIndex) -> bool {
        self.0[item] == u8::MAX
    }
}

impl Catalog {
    /// How well each item answers to the subject of `claim`. For a rule, an allergy or an
    /// intolerance, the items that match in full are those that it keeps out.
    pub fn likeness(&self, claim: &Claim, meaning: Meaning) -> Likeness {
        let mut likeness = vec![0; self.items.len()];
        let subject = self.resolve(&claim.subject);
        // To an embedder, "nut-free" is near to "nuts".
        let denies = |text: &str| mentions(text).iter().any(|word| word.is_denied);
        let tag = meaning.tag.filter(|tag| denies(tag) == denies(subject.name()));
        let synonym = || self.tags.find(tag?).map(Facet::Tag);
        let named = self.facet(&subject);
        let facet = named.or_else(synonym);
        let vector = meaning.vector.filter(|vector| vector.len() == self.vectors.dimensions());
        let query = vector.filter(|_| named.is_none()).map(Query::new);
        for (item, likeness) in likeness.iter_mut().enumerate() {
            if facet.is_some_and(|facet| self.has(item, facet)) {
                *likeness = u8::MAX;
            } else if let Some(query) = &query {
                let near = (self.vectors.dot(item, query) - NEAR[0]) / (NEAR[1] - NEAR[0]);
                *likeness = (near.clamp(0.0, 1.0) * GUESS * f32::from(u8::MAX)) as u8;
            }
        }
        if query.is_some() && !denies(subject.name()) {
            // Nor is a nut-free cake near to nuts, or a dairy-free one to lactose.
            let words = keywords(subject.name());
            for item in self.index().denying(|word| claim.is_medical() || words.contains(word)) {
                likeness[item as usize] *= u8::from(likeness[item as usize] == u8::MAX);
            }
        }
        let by_words = match subject {
            Subject::Concept { .. } => Vec::new(),
            _ if claim.is_rule() => self.kept_out(claim.subject.name(), claim.is_medical()),
            _ if named.is_none() => self.index().find(subject.name(), false),
            _ => Vec::new(),
        };
        by_words.into_iter().for_each(|item| likeness[item as usize] = u8::MAX);
        Likeness(likeness)
    }

    /// The items with this title, with or without its year or a leading article.
    pub fn titled(&self, title: &str) -> Likeness {
        let mut likeness = vec![0; self.items.len()];
        for item in self.index().find(title, false).into_iter().map(|item| item as usize) {
            let (whole, bare) = (&self.items[item].title, self.items[item].bare_title());
            let titles = [whole, bare, bare.trim_end_matches(", The")];
            // "Alien" and "Aliens" are two films, though their words differ only in number.
            let is_plural = |text: &str| text.ends_with(['s', 'S']);
            let is_same = |it: &str| same_words(it, title) && is_plural(it) == is_plural(title);
            likeness[item] = if titles.into_iter().any(is_same) { u8::MAX } else { 0 };
        }
        Likeness(likeness)
    }

    /// The commonest tags, commonest first.
    pub fn common_tags(&self, count: usize) -> Vec<&str> {
        let mut tags: Vec<u32> = self.tags.themes().filter_map(|tag| self.tags.find(tag)).collect();
        tags.sort_by_key(|&tag| std::cmp::Reverse(self.tags.frequency(tag)));
        tags.into_iter().take(count).map(|tag| self.tags.label(tag)).collect()
    }

    /// The tags and titles that occur in `text`, so that a reader can take each as one word.
    pub fn names_in(&self, text: &str) -> Vec<&str> {
        let text = normalize(text);
        let titles = self.items.iter().map(|item| item.bare_title());
        let occurs = |name: &&str| {
            // A title of one word, such as "Love", is far more often just that word.
            name.contains(' ')
                && (name.len() <= text.len() || !name.is_ascii())
                && text.contains(&normalize(name))
        };
        self.tags.themes().chain(titles).filter(occurs).collect()
    }

    /// The subject, as a tag if it is one in other words.
    pub(crate) fn resolve(&self, subject: &Subject) -> Subject {
        let Subject::Topic(topic) = subject else { return subject.clone() };
        let tags = self.tags_by_keywords.get_or_init(|| {
            let tags = self.common_tags(usize::MAX).into_iter().rev();
            tags.map(|tag| (keywords(tag), tag.to_owned())).collect()
        });
        tags.get(&keywords(topic)).map_or_else(|| subject.clone(), |tag| Subject::Tag(tag.clone()))
    }
}
