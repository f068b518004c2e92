use nearlore_protocol::codec::{DecodeError, Format};
use nearlore_protocol::{Epsilon, Layout, Vocabulary};
use serde::{Deserialize, Serialize};

const FORMAT: Format<{ 128 << 20 }> = Format::new("coordinator's settings", *b"NLcs", 2);

/// What a [`Coordinator`](crate::Coordinator) is created with.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[must_use]
pub struct Settings {
    pub(crate) vocabulary: Vocabulary,
    pub(crate) layout: Layout,
    pub(crate) epsilon: Option<Epsilon>,
    pub(crate) items: bool,
    pub(crate) consolidate: bool,
}

impl Settings {
    /// `concepts` sharing at epsilon 4, over a catalogue's or a task domain's vocabulary.
    pub fn new(vocabulary: Vocabulary, layout: Layout) -> Self {
        let epsilon = Some(Epsilon::DEFAULT);
        Self { vocabulary, layout, epsilon, items: false, consolidate: true }
    }

    /// The same settings over another edition of the catalogue.
    pub fn with_catalogue(self, vocabulary: Vocabulary, layout: Layout) -> Self {
        Self { vocabulary, layout, ..self }
    }

    /// The privacy loss of each epoch. With `None`, only a threshold of five devices guards what
    /// is published, and there is no formal guarantee.
    pub fn epsilon(self, epsilon: Option<Epsilon>) -> Self {
        Self { epsilon, ..self }
    }

    /// Whether it also takes `items` sharing, through a relay. Default: no.
    pub fn items(self, items: bool) -> Self {
        Self { items, ..self }
    }

    /// Whether evidence is carried from epoch to epoch and related reasons are merged. Default:
    /// yes. Without it, each snapshot rests on one epoch alone.
    pub fn consolidate(self, consolidate: bool) -> Self {
        Self { consolidate, ..self }
    }

    pub(crate) fn takes_items(&self) -> bool {
        self.items && !self.layout.items.is_empty()
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        let fits = |settings: &Self| settings.layout.fits(&settings.vocabulary);
        Some(FORMAT.decode(bytes)?).filter(fits).ok_or(FORMAT.damaged())
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        FORMAT.encode(self)
    }
}
