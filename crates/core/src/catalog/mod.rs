//! The app's items, indexed for ranking: by words, by tags, by meaning and by concept.

mod allergens;
mod attribute;
mod blend;
mod build;
mod column;
mod common;
mod denial;
mod diet;
mod facet;
mod filter;
mod index;
mod lexicon;
mod likeness;
mod link;
mod log;
mod naming;
mod own;
mod pack;
mod protection;
mod search;
mod series;
mod sums;
mod tastes;
mod title;
mod tree;
mod vectors;
mod work;

use std::sync::OnceLock;

use foldhash::HashMap;
use nearlore_protocol::Vocabulary;
pub(crate) use nearlore_text::Query;

pub use self::attribute::{Attributes, Value};
pub(crate) use self::blend::Blend;
pub use self::build::Embeddings;
pub use self::column::Column;
use self::column::Columns;
pub use self::diet::Diet;
pub(crate) use self::facet::Facet;
pub use self::filter::{Comparison, Filter, FilterError};
use self::index::WordIndex;
pub(crate) use self::lexicon::Lexicon;
pub use self::likeness::{Likeness, Meaning};
pub use self::link::Link;
pub use self::log::{Choice, Histories, Log};
pub use self::own::Supplement;
pub use self::search::SearchRank;
pub(crate) use self::sums::TermSums;
pub(crate) use self::tastes::{AXES, TasteSum, Tastes, own_share};
pub use self::tastes::{MIN_PEOPLE, Reception};
pub(crate) use self::tree::Tree;
pub(crate) use self::vectors::Vectors;
pub use self::work::Medium;
use crate::{InvalidInput, ItemId};

/// The items of an app, built once into a pack that ships to every device.
///
/// Devices never derive the concepts themselves: floating point differs between processors, and a
/// shared id must mean the same everywhere.
#[derive(Debug)]
pub struct Catalog {
    items: Vec<Item>,
    /// By each item's id, and by those of the user's own items that are linked to it.
    positions: HashMap<ItemId, ItemIndex>,
    own: own::Own,
    themes: common::Themes,
    pub(crate) words: Lexicon,
    pub(crate) tags: Lexicon,
    pub(crate) vectors: Vectors,
    pub(crate) tastes: Tastes,
    pub(crate) tree: Tree,
    pub(crate) years: Vec<Option<u16>>,
    vocabulary: Vocabulary,
    digest: [u8; 16],
    /// Changes with whatever a belief can rest on, and so not with prices or stock.
    pub(crate) memory_digest: [u8; 16],
    columns: Columns,
    /// Built at first use: only what the user says or asks for needs these.
    index: OnceLock<WordIndex>,
    tags_by_keywords: OnceLock<HashMap<Vec<String>, String>>,
}

/// An item's position in its [`Catalog`].
pub(crate) type ItemIndex = usize;

/// Something that can be recommended.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Item {
    /// The app's id for it.
    pub id: ItemId,
    /// What it is called.
    pub title: String,
    /// Genres, makers, or anything else that items share.
    pub tags: Vec<String>,
    /// Free text, used for matching.
    pub description: String,
    /// Whether it is worth recommending again once finished or bought.
    pub repeatable: bool,
    /// A withdrawn item is not recommended, but events that name it keep their meaning.
    pub withdrawn: bool,
    /// Typed facts, such as its price, its year or its IMDb id.
    pub attributes: Attributes,
}

impl Item {
    /// An item with a title and nothing else.
    pub fn new(id: ItemId, title: impl Into<String>) -> Self {
        let title = title.into();
        Self {
            id,
            title,
            tags: Vec::new(),
            description: String::new(),
            repeatable: false,
            withdrawn: false,
            attributes: Attributes::new(),
        }
    }

    /// The same item with these tags.
    #[must_use]
    pub fn with_tags(self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { tags: tags.into_iter().map(Into::into).collect(), ..self }
    }

    /// The same item with this attribute. Its name is put in lower case.
    #[must_use]
    pub fn with_attribute(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.attributes.insert(name.to_lowercase(), value.into());
        self
    }

    /// What an embedder should read.
    pub fn text(&self) -> String {
        let parts = [&*self.title, &self.tags.join(", "), &self.description];
        Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join(". ")
    }

    /// Its title, each of its tags, and its description.
    fn fields(&self) -> impl Iterator<Item = &str> {
        [&self.title].into_iter().chain(&self.tags).chain([&self.description]).map(String::as_str)
    }

    /// The title, or the id if there is none.
    pub fn label(&self) -> &str {
        if self.title.is_empty() { self.id.as_str() } else { &self.title }
    }

    /// Its `year` attribute, or else the year in its title.
    pub(crate) fn year(&self) -> Option<u16> {
        let given = self.number_of("year").filter(|year| (1000..3000).contains(year));
        given.map(|year| year as u16).or_else(|| self.year_in_title())
    }

    /// The year at the end of a title such as "Alien (1979)".
    fn year_in_title(&self) -> Option<u16> {
        let (_, digits) = self.title.strip_suffix(')')?.rsplit_once('(')?;
        digits.parse().ok().filter(|year| (1000..3000).contains(year))
    }

    /// The title without that year.
    pub fn bare_title(&self) -> &str {
        let bare = self.year_in_title().and(self.title.rsplit_once('('));
        bare.map_or(&self.title, |(title, _)| title.trim_end())
    }

    fn check(&self) -> Result<(), InvalidInput> {
        InvalidInput::check_size("a title", self.title.len(), 1024, "bytes")?;
        InvalidInput::check_size("a description", self.description.len(), 16 << 10, "bytes")?;
        attribute::check(&self.attributes)?;
        InvalidInput::check_size("an item's list of tags", self.tags.len(), 64, "tags")?;
        self.tags
            .iter()
            .try_for_each(|tag| InvalidInput::check_size("a tag", tag.len(), 128, "bytes"))
    }
}

impl Catalog {
    /// The most items in one catalogue.
    pub const MAX_ITEMS: usize = 1_000_000;

    /// The catalogue with these parts, and no digest yet.
    fn assemble(
        items: Vec<Item>,
        [words, tags]: [Lexicon; 2],
        vectors: Vectors,
        tree: Tree,
        vocabulary: Vocabulary,
    ) -> Result<Self, InvalidInput> {
        Ok(Self {
            positions: positions(&items)?,
            own: Default::default(),
            themes: Default::default(),
            years: items.iter().map(Item::year).collect(),
            items,
            words,
            tags,
            vectors,
            tastes: Tastes::default(),
            tree,
            vocabulary,
            digest: [0; 16],
            memory_digest: [0; 16],
            columns: Columns::new(),
            index: OnceLock::new(),
            tags_by_keywords: OnceLock::new(),
        })
    }

    /// Every item, withdrawn ones too, in the order in which they were added.
    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// The item with this id.
    pub fn item(&self, id: &ItemId) -> Option<&Item> {
        self.position(id).map(|item| &self.items[item])
    }

    /// The id of the embedder that the pack was built with, if any.
    pub fn embedder(&self) -> Option<&str> {
        self.vectors.embedder.as_deref()
    }

    /// The names that shared units can mention. Adding items does not change it.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// How many items the concepts were derived from. Later ones joined existing concepts.
    pub fn built_from(&self) -> usize {
        self.tree.built_from
    }

    /// The name of the narrowest concept that holds the item.
    pub fn concept_of(&self, id: &ItemId) -> Option<&str> {
        Some(self.tree.name(self.tree.leaf(self.position(id)?)))
    }

    /// The name of the broad concept that holds the item: one of at most 32.
    pub fn broad_concept_of(&self, id: &ItemId) -> Option<&str> {
        Some(self.tree.name(self.tree.concepts_of(self.position(id)?).last()?))
    }

    /// How alike two items are in words, tags, meaning and era, each at most 1.
    pub fn resemblance(&self, a: &ItemId, b: &ItemId) -> Option<[f32; 4]> {
        let (a, b) = (self.position(a)?, self.position(b)?);
        let meaning = self.vectors.dot(a, &self.vectors.query(b));
        let era = self.years[a].zip(self.years[b]).map_or(0.0, |(a, b)| nearness(a, b));
        Some([self.words.similarity(a, b), self.tags.similarity(a, b), meaning, era])
    }

    /// Changes whenever anything in the pack does.
    pub fn digest(&self) -> [u8; 16] {
        self.digest
    }

    fn index(&self) -> &WordIndex {
        self.index.get_or_init(|| WordIndex::of(&self.items))
    }

    pub(crate) fn position(&self, id: &ItemId) -> Option<ItemIndex> {
        self.positions.get(id).copied()
    }
}

/// Items further apart than this, in years, are of different eras.
pub(crate) const ERA: u16 = 8;

/// How near two years are, from 0 to 1.
pub(crate) fn nearness(a: u16, b: u16) -> f32 {
    let apart = a.abs_diff(b);
    if apart <= ERA { 1.0 / f32::from(1 + apart) } else { 0.0 }
}

fn positions(items: &[Item]) -> Result<HashMap<ItemId, ItemIndex>, InvalidInput> {
    let positions: HashMap<_, _> = items.iter().map(|item| item.id.clone()).zip(0..).collect();
    if positions.len() == items.len() { Ok(positions) } else { Err(InvalidInput::DuplicateItem) }
}
