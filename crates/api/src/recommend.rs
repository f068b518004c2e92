//! Recommending, and explaining.

use crate::{Belief, Budget, Event, LogEntry, Time};

types! {
    recommend_types:

    /// Recommends items from the catalogue, each with its true reason.
    request Recommend {
        /// How many. Default: 10.
        count: Option<u32> = default,
        /// What is wanted this time, such as "something short and funny, no horror" or "for my
        /// sister". It is not remembered.
        instruction: Option<String> = default,
        /// How many of the best to pass over.
        offset: Option<u32> = default,
        /// Rank only the items with these ids.
        among: Option<Vec<String>> = default,
        /// Leave out the items with these ids.
        exclude: Vec<String> = default,
        /// Include items that were already finished or bought.
        repeats: bool = default,
        /// How much it counts that other people choose an item, from 0 to 1. Default: 1.
        popularity: Option<f32> = default,
        /// How firmly the list is spread over all of the user's tastes, from 0 to 1. Default: 0.5.
        variety: Option<f32> = default,
        /// How much a kind of item gains from having seldom been shown, from 0 to 1. Default: 0.5.
        exploration: Option<f32> = default,
        /// The time to rank for, which decides whether the last sitting is over. Default: now.
        at: Option<Time> = default,
        /// Give the language model this long, such as 5s, to rerank the ten best.
        rerank: Option<Budget> = default,
    }

    /// Recommendations.
    reply Recommended {
        /// Best first.
        items: Vec<Recommendation>,
        /// What a model failed at.
        warnings: Vec<String>,
    }

    /// Explains a belief, or an item's score or absence, down to the events behind it.
    request Explain {
        /// A belief's id or an item's id.
        id: String,
        /// For an item, the instruction that it was recommended under.
        instruction: Option<String> = default,
    }

    /// An explanation.
    #[derive(Default)]
    reply Explanation {
        /// The belief's statement; or the item's title and its reason, or what keeps it out.
        summary: String,
        /// The belief, if the id was one's.
        belief: Option<Belief>,
        /// The events that it cites, oldest first.
        evidence: Vec<Event>,
        /// The operations on it, which give its strength over time.
        log: Vec<LogEntry>,
        /// Earlier beliefs about the same subject.
        earlier: Vec<Belief>,
        /// For an item, each part of its score, or what keeps it out.
        grounds: Vec<CauseEvidence>,
    }

    /// A cause, and the user's events behind it.
    reply CauseEvidence {
        /// The cause.
        cause: Cause,
        /// Oldest first.
        events: Vec<Event>,
    }

    /// Finds items, and so their ids, by words of their titles or tags.
    request Items {
        /// The words, all of which must occur.
        matching: String,
        /// The most to give. Default: 20.
        count: Option<u32> = default,
    }

    /// Items.
    reply ItemList {
        /// Those with the whole words first, and then by the length of the title.
        items: Vec<FoundItem>,
    }

    /// Something that can be recommended.
    reply FoundItem {
        /// Its id.
        item_id: String,
        /// Its title.
        title: String,
        /// Its tags.
        tags: Vec<String>,
    }

    /// An item, its score and why.
    reply Recommendation {
        /// The item's id.
        item_id: String,
        /// Its title.
        title: String,
        /// Higher is better. Scores compare within one reply only.
        score: f32,
        /// The largest causes, in a sentence.
        reason: String,
        /// Everything that moved the score. The contributions add up to it.
        causes: Vec<Cause>,
    }

    /// One part of a score.
    reply Cause {
        /// What it adds; negative if it speaks against the item.
        contribution: f32,
        /// The cause as a clause.
        text: String,
    }
}
