use std::sync::LazyLock;

use crate::catalog::Facet;
use crate::policy::Policy;

macro_rules! features {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// What the policy knows of an item, or of a move in a conversation. "Lasting", "sitting"
        /// and "latest" compare an item with recent ones over three horizons.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        #[non_exhaustive]
        #[allow(missing_docs, reason = "docs/ranking.md and docs/conversations.md have the tables")]
        pub enum Feature { $($variant,)* }

        /// How many features there are.
        pub const FEATURES: usize = [$($name,)*].len();

        impl Feature {
            /// Every feature, in the order of [`Features`].
            pub const ALL: [Self; FEATURES] = [$(Self::$variant,)*];

            /// The name under which its weight is shipped and stored.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }
        }
    };
}

features! {
    WordsLasting = "words_lasting",
    WordsSitting = "words_sitting",
    WordsLatest = "words_latest",
    TagsLasting = "tags_lasting",
    TagsSitting = "tags_sitting",
    TagsLatest = "tags_latest",
    MeaningLasting = "meaning_lasting",
    MeaningSitting = "meaning_sitting",
    MeaningLatest = "meaning_latest",
    Closest = "closest",
    Era = "era",
    TagBelief = "tag_belief",
    PhraseBelief = "phrase_belief",
    ConceptBelief = "concept_belief",
    Wished = "wished",
    Habit = "habit",
    Shown = "shown",
    Skipped = "skipped",
    Stated = "stated",
    Asked = "asked",
    Model = "model",
    Popular = "popular",
    Follows = "follows",
    Chosen = "chosen",
    CohortLasting = "cohort_lasting",
    CohortSitting = "cohort_sitting",
    CohortLatest = "cohort_latest",
    CohortLift = "cohort_lift",
    Branch = "branch",
    OwnBranch = "own_branch",
    Topic = "topic",
    Introduced = "introduced",
    Ask = "ask",
    AskGain = "ask_gain",
    AskUnsure = "ask_unsure",
    AskConcept = "ask_concept",
    AskBelieved = "ask_believed",
    AskFamiliar = "ask_familiar",
    Compare = "compare",
    CompareGain = "compare_gain",
    CompareUnsure = "compare_unsure",
    Offer = "offer",
    OfferChance = "offer_chance",
    OfferPromise = "offer_promise",
    OfferEarly = "offer_early",
    OfferLate = "offer_late",
    OfferDue = "offer_due",
    OfferOverdue = "offer_overdue",
    OfferWary = "offer_wary",
    OfferAgain = "offer_again",
}

/// A value for each [`Feature`].
pub type Features = [f32; FEATURES];

/// The policy that ranks items, and the moves of a conversation.
pub type RankingPolicy = Policy<FEATURES>;

impl Feature {
    /// Those that are zero without a snapshot.
    pub const SHARED: [Self; 10] = [
        Self::Popular,
        Self::Follows,
        Self::Chosen,
        Self::CohortLasting,
        Self::CohortSitting,
        Self::CohortLatest,
        Self::CohortLift,
        Self::Branch,
        Self::OwnBranch,
        Self::Topic,
    ];

    /// Whether it comes from conversations, and so has its prior fitted on them.
    pub fn is_conversational(self) -> bool {
        self as usize >= Self::Introduced as usize
    }

    pub(super) fn of_belief(facet: Facet) -> Self {
        match facet {
            Facet::Tag(_) => Self::TagBelief,
            Facet::Phrase(_) => Self::PhraseBelief,
            Facet::Concept(_) => Self::ConceptBelief,
        }
    }
}

/// The shipped prior, with each weight shifted as the user's own events have taught.
pub fn policy(shift: impl Fn(Feature) -> f32) -> RankingPolicy {
    static PRIOR: LazyLock<Features> = LazyLock::new(|| {
        let files =
            concat!(include_str!("../../ranker.tsv"), include_str!("../../conversation.tsv"));
        let rows = || files.lines().filter_map(|line| line.split_once('\t'));
        let weight =
            |feature: Feature| rows().find(|&(name, _)| name == feature.name())?.1.parse().ok();
        Feature::ALL
            .map(|feature| weight(feature).expect("the prior has a weight for every feature"))
    });
    Policy::new(*PRIOR, Feature::ALL.map(shift))
}
