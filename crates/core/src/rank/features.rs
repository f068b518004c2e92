use std::sync::LazyLock;

use crate::named::named;
use crate::policy::Policy;

named! {
    /// What the policy knows of an item, or of a move in a conversation. "Lasting", "sitting"
    /// and "latest" compare an item with recent ones over three horizons.
    ///
    /// | feature | measures |
    /// | --- | --- |
    /// | `words_*`, `tags_*`, `meaning_*` | Likeness to the newest 128 items. Each older one counts 0.98 as much in `lasting`, 0.7 in `latest`, and 0.5 in `sitting`, which an hour's pause empties. |
    /// | `closest` | The nearest title among the newest 13, as a film's is to its sequel's. |
    /// | `era` | Nearness of the year. |
    /// | `tag_belief`, `phrase_belief`, `concept_belief` | Beliefs from actions: strength times the rarity of the subject. Makers and decades count as tags, and a series as a phrase. |
    /// | `taste_*` | The match of the item's taste vector to the user's. Here `lasting` is the whole history. |
    /// | `people`, `rating`, `trend` | How many in a learned log or a snapshot chose the item, their mean rating, and whether it is on the rise. |
    /// | `wished`, `habit`, `shown`, `skipped` | What the user did with the item itself. |
    /// | `stated` | Beliefs that the user stated or corrected. A dislike counts double. |
    /// | `asked`, `model`, `introduced` | The request's instruction, the model's opinion in a rerank, and the answers of an introduction. |
    /// | `popular`, `follows` | How often other devices chose the item's concept, and how much more often after the user's. |
    /// | `branch`, `own_branch`, `topic` | The shared branches that fit the user. |
    ///
    /// The rest describe the moves of a conversation: the bits that an answer would give, how often
    /// this user cannot answer, the chance that a list has the item, and how long the conversation has
    /// run.
    ///
    /// The prior is `ranker.tsv`, from `nearlore-bench train-ranker`, and `conversation.tsv`, from
    /// `train-conversation`. The logs that they are fitted on have no impressions, skips, wishes or
    /// words, so `wished`, `habit`, `shown`, `skipped`, `stated`, `asked` and `model` are set by
    /// judgement.
    #[allow(missing_docs, reason = "the table documents the variants")]
    Feature {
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
        // From here to `Trend`, each is zero until the pack has learned a log. A snapshot adds to
        // the first four.
        TasteLasting = "taste_lasting",
        TasteSitting = "taste_sitting",
        TasteLatest = "taste_latest",
        People = "people",
        Rating = "rating",
        Trend = "trend",
        Wished = "wished",
        Habit = "habit",
        Shown = "shown",
        Skipped = "skipped",
        Stated = "stated",
        Asked = "asked",
        Model = "model",
        // From here to `Topic`, each is zero without a snapshot.
        Popular = "popular",
        Follows = "follows",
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
}

/// How many features there are.
pub const FEATURES: usize = Feature::ALL.len();

/// A value for each [`Feature`].
pub type Features = [f32; FEATURES];

/// The policy that ranks items, and the moves of a conversation.
pub type RankingPolicy = Policy<FEATURES>;

impl Feature {
    /// Whether it comes only from a snapshot.
    pub fn is_shared(self) -> bool {
        (Self::Popular as usize..=Self::Topic as usize).contains(&(self as usize))
    }

    /// Whether it comes from conversations, and so has its prior fitted on them.
    pub fn is_conversational(self) -> bool {
        self as usize >= Self::Introduced as usize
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

/// How much shared knowledge counts in this policy, where 1 is as shipped: the geometric mean of
/// the multipliers that have been learned for the features that a snapshot gives.
pub fn trust(policy: &RankingPolicy) -> f32 {
    let tastes = Feature::TasteLasting as usize..=Feature::People as usize;
    let shared = tastes.chain(Feature::Popular as usize..=Feature::Topic as usize);
    let shifts = Vec::from_iter(shared.map(|at| policy.shifts()[at]));
    let learned = shifts.iter().filter(|&&shift| shift != 0.0).count().max(1);
    libm::expf(shifts.iter().sum::<f32>() / learned as f32)
}
