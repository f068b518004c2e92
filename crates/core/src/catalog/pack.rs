//! The catalogue as one file: the encoded [`Pack`], then 16 bytes of its digest.

use std::collections::BTreeMap;

use nearlore_protocol::Vocabulary;
use nearlore_protocol::codec::{self, DecodeError, Format};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::lexicon::PackedLexicon;
use super::tree::Node;
use super::{AXES, Catalog, Item, Reception, Tastes, Tree, Value, Vectors, attribute};
use crate::{InvalidInput, ItemId};

/// Version 2 is a [`Pack`] and then its [`Additions`]. Version 1 is the first alone.
const FORMAT: Format<{ Catalog::MAX_PACK_BYTES }> = Format::new("catalogue pack", *b"NLpk", 2);
const FIRST: Format<{ Catalog::MAX_PACK_BYTES }> = Format::new("catalogue pack", *b"NLpk", 1);

#[derive(Serialize, Deserialize)]
struct Pack {
    items: Vec<PackedItem>,
    words: PackedLexicon,
    tags: PackedLexicon,
    embedder: Option<String>,
    centre: Vec<f32>,
    vectors: ByteBuf,
    /// Parent, name, and whether it is coarse.
    concepts: Vec<(u32, String, bool)>,
    built_from: u32,
    vocabulary: ByteBuf,
}

#[derive(Default, Serialize, Deserialize)]
struct Additions {
    /// For each attribute: its name, and its value for each item that has one, by position.
    attributes: BTreeMap<String, Vec<(u32, PackedValue)>>,
    tastes: PackedTastes,
    /// The digest of the pack without this field, and without the attributes that no belief rests on.
    memory_digest: Option<[u8; 16]>,
}

#[derive(Default, Serialize, Deserialize)]
struct PackedTastes {
    vectors: ByteBuf,
    /// For each item: its vector's scale, its people, its mean rating and its trend.
    items: Vec<(f32, u32, Option<f32>, f32)>,
    mean_rating: f32,
    /// By the name of each feature.
    weights: Vec<(String, f32)>,
}

#[derive(Serialize, Deserialize)]
enum PackedValue {
    Flag(bool),
    Number(f64),
    Text(String),
}

#[derive(Serialize, Deserialize)]
struct PackedItem {
    id: String,
    title: String,
    tags: Vec<String>,
    description: String,
    repeatable: bool,
    withdrawn: bool,
    leaf: u32,
    scale: f32,
}

impl Catalog {
    /// The largest pack.
    pub const MAX_PACK_BYTES: usize = 1 << 30;

    /// Reads a pack.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        let (body, digest) = bytes.split_last_chunk::<16>().ok_or(FORMAT.damaged())?;
        let (pack, additions): (Pack, Additions) = match FORMAT.decode(body) {
            Err(DecodeError::Version { found: 1, .. }) => {
                (FIRST.decode(body)?, Additions::default())
            }
            decoded => decoded?,
        };
        let intact = codec::digest([body]) == *digest;
        intact.then(|| pack.unpack(additions, *digest)).flatten().ok_or(FORMAT.damaged())
    }

    /// The pack that ships to devices.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = self.encode();
        bytes.extend(codec::digest::<16>([&bytes]));
        bytes
    }

    fn encode(&self) -> Vec<u8> {
        let memory_digest = Some(self.memory_digest);
        let additions = Additions { memory_digest, ..Additions::of(self, |_, _| true) };
        FORMAT.encode(&(Pack::of(self), additions))
    }

    pub(super) fn with_digest(mut self) -> Result<Self, InvalidInput> {
        let lasting = (Pack::of(&self), Additions::of(&self, attribute::shapes_memory));
        self.memory_digest = codec::digest([FORMAT.encode(&lasting)]);
        drop(lasting);
        // Decoding counts an integer at its full width, so leave it room.
        let (body, limit) = (self.encode(), Self::MAX_PACK_BYTES / 4 * 3);
        InvalidInput::check_size("the catalogue pack", body.len(), limit, "bytes")?;
        Ok(Self { digest: codec::digest([body]), ..self })
    }
}

impl Additions {
    fn of(catalog: &Catalog, is_kept: fn(&str, &Value) -> bool) -> Self {
        let mut attributes = BTreeMap::<String, Vec<_>>::new();
        for (position, item) in (0..).zip(&catalog.items) {
            for (name, value) in
                item.attributes.clone().into_iter().filter(|it| is_kept(&it.0, &it.1))
            {
                let value = match value {
                    Value::Flag(flag) => PackedValue::Flag(flag),
                    Value::Number(number) => PackedValue::Number(number),
                    Value::Text(text) => PackedValue::Text(text),
                };
                attributes.entry(name).or_default().push((position, value));
            }
        }
        Self { attributes, tastes: PackedTastes::of(&catalog.tastes), memory_digest: None }
    }
}

impl PackedTastes {
    fn of(tastes: &Tastes) -> Self {
        let Tastes { vectors, receptions, mean_rating, weights, .. } = tastes;
        let items = vectors.scales.iter().zip(receptions);
        Self {
            vectors: Vec::from_iter(vectors.values.iter().map(|it| it.cast_unsigned())).into(),
            items: items.map(|(&scale, it)| (scale, it.people, it.rating, it.trend)).collect(),
            mean_rating: *mean_rating,
            weights: weights.clone(),
        }
    }

    fn unpack(self, count: usize) -> Option<Tastes> {
        let is_share = |value: f32| (0.0..=1.0).contains(&value);
        let sound = [0, count].contains(&self.items.len())
            && self.vectors.len() == self.items.len() * AXES
            && is_share(self.mean_rating)
            && self.weights.iter().all(|(_, weight)| weight.abs() < 1e3)
            && self.items.iter().all(|&(scale, _, rating, trend)| {
                is_share(scale) && rating.is_none_or(is_share) && is_share(trend.abs())
            });
        let vectors = Vectors {
            values: self.vectors.into_vec().into_iter().map(u8::cast_signed).collect(),
            scales: self.items.iter().map(|item| item.0).collect(),
            ..Vectors::with_dimensions(AXES)
        };
        let receptions = self.items.into_iter();
        let receptions =
            receptions.map(|(_, people, rating, trend)| Reception { people, rating, trend });
        sound.then(|| Tastes {
            weights: self.weights,
            ..Tastes::new(vectors, receptions.collect(), self.mean_rating)
        })
    }
}

impl Pack {
    fn of(catalog: &Catalog) -> Self {
        let Catalog { items, words, tags, vectors, tree, vocabulary, .. } = catalog;
        let packed = items.iter().cloned().enumerate().map(|(index, item)| PackedItem {
            id: item.id.to_string(),
            title: item.title,
            tags: item.tags,
            description: item.description,
            repeatable: item.repeatable,
            withdrawn: item.withdrawn,
            leaf: tree.leaf(index),
            scale: vectors.scales[index],
        });
        Self {
            items: packed.collect(),
            words: PackedLexicon::of(words),
            tags: PackedLexicon::of(tags),
            embedder: vectors.embedder.clone(),
            centre: vectors.centre.clone(),
            vectors: Vec::from_iter(vectors.values.iter().map(|it| it.cast_unsigned())).into(),
            concepts: tree
                .nodes
                .iter()
                .map(|node| (node.parent, node.name.clone(), node.coarse))
                .collect(),
            built_from: tree.built_from as u32,
            vocabulary: vocabulary.to_bytes().into(),
        }
    }

    /// `None` if the parts disagree, so that no index taken from a pack can be out of range.
    fn unpack(self, additions: Additions, digest: [u8; 16]) -> Option<Catalog> {
        let count = self.items.len();
        let vectors = Vectors {
            embedder: self.embedder,
            centre: self.centre,
            values: self.vectors.into_vec().into_iter().map(u8::cast_signed).collect(),
            scales: self.items.iter().map(|item| item.scale).collect(),
        };
        let nodes =
            self.concepts.into_iter().map(|(parent, name, coarse)| Node { parent, name, coarse });
        let tree = Tree::new(
            nodes.collect(),
            self.items.iter().map(|item| item.leaf).collect(),
            self.built_from as usize,
        )?;
        let vocabulary = Vocabulary::from_bytes(&self.vocabulary).ok()?;
        let items = self.items.into_iter().map(|item| {
            let PackedItem { id, title, tags, description, repeatable, withdrawn, .. } = item;
            let id = ItemId::new(&id).ok()?;
            Some(Item { tags, description, repeatable, withdrawn, ..Item::new(id, title) })
        });
        let mut items: Vec<Item> = items.collect::<Option<_>>()?;
        for (name, column) in additions.attributes {
            for (position, value) in column {
                let value = match value {
                    PackedValue::Flag(flag) => Value::Flag(flag),
                    PackedValue::Number(number) => Value::Number(number),
                    PackedValue::Text(text) => Value::Text(text),
                };
                items.get_mut(position as usize)?.attributes.insert(name.clone(), value);
            }
        }

        let sound = vectors.dimensions() <= Vectors::MAX_DIMENSIONS
            && vectors.values.len() == count * vectors.dimensions()
            && Catalog::check(&items).is_ok()
            && vectors.centre.iter().all(|part| (-1.0..=1.0).contains(part))
            && vectors.scales.iter().all(|scale| (0.0..=1.0).contains(scale))
            && vocabulary.destinations().len() == tree.all_leaves().count()
            && vocabulary.conditions().len()
                == 1 + tree.nodes.iter().filter(|node| node.coarse).count();
        let lexicons = sound.then_some([self.words.unpack(count)?, self.tags.unpack(count)?])?;
        let catalog = Catalog::assemble(items, lexicons, vectors, tree, vocabulary).ok()?;
        let memory_digest = additions.memory_digest.unwrap_or(digest);
        Some(Catalog { digest, memory_digest, tastes: additions.tastes.unpack(count)?, ..catalog })
    }
}
