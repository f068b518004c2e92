//! The app's items, indexed for ranking: by words, by tags, by meaning and by concept.

mod build;
mod facet;
mod lexicon;
mod naming;
mod pack;
mod tree;
mod vectors;

use foldhash::HashMap;
use nearlore_protocol::Vocabulary;

pub use self::build::Embeddings;
pub(crate) use self::facet::Facet;
pub(crate) use self::lexicon::Lexicon;
pub(crate) use self::tree::Tree;
pub(crate) use self::vectors::{Query, Vectors};
use crate::{InvalidInput, ItemId};

/// The items of an app, built once into a pack that ships to every device.
///
/// Devices never derive the concepts themselves: floating point differs between processors, and a
/// shared id must mean the same everywhere.
#[derive(Debug)]
pub struct Catalog {
    items: Vec<Item>,
    positions: HashMap<ItemId, ItemIndex>,
    pub(crate) words: Lexicon,
    pub(crate) tags: Lexicon,
    pub(crate) vectors: Vectors,
    pub(crate) tree: Tree,
    pub(crate) years: Vec<Option<u16>>,
    vocabulary: Vocabulary,
    digest: [u8; 16],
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
        }
    }

    /// The same item with these tags.
    #[must_use]
    pub fn with_tags(self, tags: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { tags: tags.into_iter().map(Into::into).collect(), ..self }
    }

    /// What an embedder should read.
    pub fn text(&self) -> String {
        let parts = [&self.title, &self.tags.join(", "), &self.description];
        parts
            .iter()
            .filter(|part| !part.is_empty())
            .map(|part| part.as_str())
            .collect::<Vec<_>>()
            .join(". ")
    }

    /// The title, or the id if there is none.
    pub fn label(&self) -> &str {
        if self.title.is_empty() { self.id.as_str() } else { &self.title }
    }

    /// The year at the end of a title such as "Alien (1979)".
    pub(crate) fn year(&self) -> Option<u16> {
        let (_, digits) = self.title.strip_suffix(')')?.rsplit_once('(')?;
        digits.parse().ok().filter(|year| (1000..3000).contains(year))
    }

    fn check(&self) -> Result<(), InvalidInput> {
        InvalidInput::check_size("a title", self.title.len(), 1024, "bytes")?;
        InvalidInput::check_size("a description", self.description.len(), 16 << 10, "bytes")?;
        InvalidInput::check_size("an item's list of tags", self.tags.len(), 64, "tags")?;
        self.tags
            .iter()
            .try_for_each(|tag| InvalidInput::check_size("a tag", tag.len(), 128, "bytes"))
    }
}

impl Catalog {
    /// The most items in one catalogue.
    pub const MAX_ITEMS: usize = 1_000_000;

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
        self.vectors.embedder()
    }

    /// The names that shared units can mention. Adding items does not change it.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// How many items the concepts were derived from. Later ones joined existing concepts.
    pub fn built_from(&self) -> usize {
        self.tree.built_from()
    }

    /// The name of the narrowest concept that holds the item.
    pub fn concept_of(&self, id: &ItemId) -> Option<&str> {
        Some(self.tree.name(self.tree.leaf(self.position(id)?)))
    }

    /// Changes whenever anything in the pack does.
    pub fn digest(&self) -> [u8; 16] {
        self.digest
    }

    pub(crate) fn position(&self, id: &ItemId) -> Option<ItemIndex> {
        self.positions.get(id).copied()
    }
}

fn positions(items: &[Item]) -> Result<HashMap<ItemId, ItemIndex>, InvalidInput> {
    let positions: HashMap<_, _> = items.iter().map(|item| item.id.clone()).zip(0..).collect();
    if positions.len() == items.len() { Ok(positions) } else { Err(InvalidInput::DuplicateItem) }
}
