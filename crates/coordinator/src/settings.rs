use nearlore_protocol::{Epsilon, Layout, Terms, Vocabulary};

/// What a [`Coordinator`](crate::Coordinator) is created with.
#[derive(Debug, Clone)]
#[must_use]
pub struct Settings {
    pub(crate) vocabulary: Vocabulary,
    pub(crate) layout: Layout,
    pub(crate) epsilon: Option<Epsilon>,
    pub(crate) items: bool,
    pub(crate) prose: bool,
    pub(crate) consolidate: bool,
}

impl Settings {
    /// `concepts` sharing at epsilon 4, over a catalogue's or a task domain's vocabulary.
    pub fn new(vocabulary: Vocabulary, layout: Layout) -> Self {
        let epsilon = Some(Epsilon::DEFAULT);
        Self { vocabulary, layout, epsilon, items: false, prose: false, consolidate: true }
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

    /// Whether it also takes prose, which is outside the privacy guarantee. Default: no.
    pub fn prose(self, prose: bool) -> Self {
        Self { prose, ..self }
    }

    /// Whether evidence is carried from epoch to epoch and related reasons are merged. Default:
    /// yes. Without it, each snapshot rests on one epoch alone.
    pub fn consolidate(self, consolidate: bool) -> Self {
        Self { consolidate, ..self }
    }

    pub(crate) fn terms(&self) -> Terms {
        let items = if self.items { self.layout.items.len() as u32 } else { 0 };
        Terms { epsilon: self.epsilon, items, prose: self.prose }
    }
}
