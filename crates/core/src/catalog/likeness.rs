//! Which items answer to a person's own words.

use foldhash::HashMap;
use nearlore_text::{Word, is_in_compound, keywords, normalize, same_words, singular, words};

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

/// The items in whose title, tags or description each word occurs, by its singular, in ascending order.
#[derive(Debug, Default)]
pub(super) struct Mentions(HashMap<String, Vec<u32>>);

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
    /// How well each item answers to the subject of `claim`.
    pub fn likeness(&self, claim: &Claim, meaning: Meaning) -> Likeness {
        let mut likeness = vec![0; self.items.len()];
        let subject = self.resolve(&claim.subject);
        let synonym = || self.tags.find(meaning.tag?).map(Facet::Tag);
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
        // A rule errs on the side of leaving an item out, so it also heeds words beside the tags.
        if !matches!(subject, Subject::Concept { .. }) && (named.is_none() || claim.is_rule()) {
            for item in self.mentions().find(subject.name(), claim.is_medical()) {
                likeness[item as usize] = u8::MAX;
            }
        }
        Likeness(likeness)
    }

    /// The items with this title, with or without its year or a leading article.
    pub fn titled(&self, title: &str) -> Likeness {
        let mut likeness = vec![0; self.items.len()];
        for item in self.mentions().find(title, false).into_iter().map(|item| item as usize) {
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

    fn mentions(&self) -> &Mentions {
        self.mentions.get_or_init(|| {
            let mut mentions = Mentions::default();
            for (item, listed) in (0..).zip(&self.items) {
                let text = listed.text();
                let all: Vec<Word> = words(&text).collect();
                for (at, word) in all.iter().enumerate() {
                    // A nut-free cake is no mention of nuts, but "Contains nuts. Free delivery" is.
                    let denies = |next: &Word| {
                        next.text == "free"
                            && matches!(&text[word.span.end..next.span.start], " " | "-" | "‑")
                    };
                    if !all.get(at + 1).is_some_and(denies) {
                        let items = mentions.0.entry(singular(&word.text)).or_default();
                        items.extend((items.last() != Some(&item)).then_some(item));
                    }
                }
            }
            mentions
        })
    }
}

impl Mentions {
    /// The items that have every telling word of `text`; with `compounds`, also at the start or
    /// the end of a longer word, as "nut" is in "walnut".
    fn find(&self, text: &str, compounds: bool) -> Vec<u32> {
        let having = |stem: &String| {
            if !compounds {
                return self.0.get(stem).cloned().unwrap_or_default();
            }
            let words = self.0.iter().filter(|(word, _)| is_in_compound(stem, word));
            let mut items: Vec<u32> = words.flat_map(|(_, items)| items).copied().collect();
            items.sort_unstable();
            items
        };
        let both = |mut items: Vec<u32>, others: Vec<u32>| {
            items.retain(|item| others.binary_search(item).is_ok());
            items
        };
        keywords(text).iter().map(having).reduce(both).unwrap_or_default()
    }
}
