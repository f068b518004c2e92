//! Which items answer to a person's own words.

use nearlore_text::{Phrase, keywords, normalize, same_words};

use super::denial::mentions;
use super::{Blend, Catalog, Diet, Facet, Filter, FilterError, Item, ItemIndex, Query, own_share};
use crate::{Claim, Subject};

/// Likeness of meaning starts to count at the first of these cosines, and counts in full at the
/// second. Items are centred, so an unrelated one lies near zero.
const NEAR: [f32; 2] = [0.12, 0.35];
/// What meaning alone can reach. It is a guess, so it ranks under a match and rules nothing out.
const GUESS: f32 = 0.7;
/// In a learned pack, this share of two items' likeness is that the same people like them.
const BY_PEOPLE: f32 = 0.6;
/// What is added to likeness of content there, so that people count even where it is zero.
const UNRELATED: f32 = 0.05;

/// How well each item of one catalogue answers to some words, from 0 to 1.
#[derive(Debug, Clone)]
pub struct Likeness {
    values: Vec<u8>,
    /// The tag that the words were taken for.
    tag: Option<String>,
}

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
        self.values.iter().all(|&likeness| likeness == 0)
    }

    /// Whether any item has the words or the tag.
    pub fn has_matches(&self) -> bool {
        self.values.contains(&u8::MAX)
    }

    /// The tag that the words were taken for, if any.
    pub fn tag(&self) -> Option<&str> {
        self.tag.as_deref()
    }

    pub(crate) fn of(&self, item: ItemIndex) -> f32 {
        f32::from(self.values[item]) / f32::from(u8::MAX)
    }

    /// Whether the item has the words or the tag, and is not merely near them.
    pub(crate) fn matches(&self, item: ItemIndex) -> bool {
        self.values[item] == u8::MAX
    }
}

impl FromIterator<u8> for Likeness {
    fn from_iter<I: IntoIterator<Item = u8>>(values: I) -> Self {
        Self { values: values.into_iter().collect(), tag: None }
    }
}

impl Catalog {
    /// How well each item answers to the subject of `claim`. For a rule, an allergy, an
    /// intolerance or a diet, the items that match in full are those that it keeps out.
    pub fn likeness(&self, claim: &Claim, meaning: Meaning) -> Likeness {
        let mut likeness = vec![0; self.items.len()];
        if let Some(diet) = Diet::of(claim) {
            self.unsuited_to(diet).into_iter().for_each(|item| likeness[item as usize] = u8::MAX);
            return likeness.into_iter().collect();
        }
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
        let tag = match facet {
            Some(Facet::Tag(tag)) => Some(self.tags.label(tag).to_owned()),
            _ => None,
        };
        Likeness { values: likeness, tag }
    }

    /// The likeness to a `word`, without the items that owe theirs to a title alone.
    pub fn beyond_titles(&self, likeness: &Likeness, word: &str) -> Likeness {
        let (phrase, tag) = (Phrase::new(word), likeness.tag().and_then(|tag| self.tags.find(tag)));
        let counts = |(at, item): (ItemIndex, &Item)| match likeness.values[at] {
            0 => false,
            u8::MAX if tag.is_some_and(|tag| self.tags.has(at, tag)) => true,
            u8::MAX => item.fields().skip(1).any(|field| phrase.is_in(field)),
            _ => !item.description.is_empty(),
        };
        let kept = self.items.iter().enumerate().map(counts).zip(&likeness.values);
        let values = kept.map(|(counts, &value)| u8::from(counts) * value).collect();
        Likeness { values, tag: likeness.tag.clone() }
    }

    /// The items with this title, with or without its year or a leading article.
    pub fn titled(&self, title: &str) -> Likeness {
        let mut values = vec![0; self.items.len()];
        self.with_title(title).for_each(|item| values[item] = u8::MAX);
        Likeness { values, tag: None }
    }

    /// The first of those items.
    pub fn find_title(&self, title: &str) -> Option<&Item> {
        self.with_title(title).next().map(|item| &self.items[item])
    }

    fn with_title(&self, title: &str) -> impl Iterator<Item = ItemIndex> {
        let candidates = self.index().find(title, false).into_iter().map(|item| item as usize);
        candidates.filter(move |&item| {
            let (whole, bare) = (&self.items[item].title, self.items[item].bare_title());
            let titles = [whole, bare, bare.trim_end_matches(", The")];
            // "Alien" and "Aliens" are two films, though their words differ only in number.
            let is_plural = |text: &str| text.ends_with(['s', 'S']);
            titles.into_iter().any(|it| same_words(it, title) && is_plural(it) == is_plural(title))
        })
    }

    /// The items that do not meet the filter.
    pub(crate) fn failing(&self, filter: &Filter) -> Result<Likeness, FilterError> {
        Ok(filter.select(self)?.into_iter().map(|met| u8::from(!met) * u8::MAX).collect())
    }

    /// How like this one each item is. Only the item itself matches in full.
    pub(crate) fn resembling(&self, model: ItemIndex) -> Likeness {
        let blend = Blend::new(self, [(model, 1.0)]);
        let whole = blend.timeless(self, model).max(0.5);
        let chosen = self.tastes.receptions.get(model).map_or(0.0, |it| own_share(it.people));
        let (share, taste) =
            (BY_PEOPLE * chosen, (chosen > 0.0).then(|| self.tastes.vectors.query(model)));
        let each = (0..self.items.len()).map(|item| {
            // What few people chose says little, however near its vector lies.
            let by_people = taste.as_ref().map_or(0.0, |taste| {
                self.tastes.vectors.dot(item, taste)
                    * own_share(self.tastes.receptions[item].people)
            });
            let in_content = (blend.timeless(self, item) / whole).max(0.0);
            // The same people see every hit of one year, so their word counts as far as the content agrees.
            let in_both = by_people * (in_content + UNRELATED).sqrt();
            let near = share * in_both + (1.0 - share) * in_content;
            if item == model { u8::MAX } else { (near.min(1.0) * f32::from(u8::MAX - 1)) as u8 }
        });
        each.collect()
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
        self.tag_named(topic).map_or_else(|| subject.clone(), |tag| Subject::Tag(tag.to_owned()))
    }

    /// The tag that is these words, in any case and number.
    pub fn tag_named(&self, words: &str) -> Option<&str> {
        let tags = self.tags_by_keywords.get_or_init(|| {
            let tags = self.common_tags(usize::MAX).into_iter().rev();
            tags.map(|tag| (keywords(tag), tag.to_owned())).collect()
        });
        tags.get(&keywords(words)).map(String::as_str)
    }
}
