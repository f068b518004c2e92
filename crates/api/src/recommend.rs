//! Recommending, and explaining.

use crate::{Attributes, Belief, Budget, Event, LogEntry, Time};

types! {
    recommend_types:

    /// Recommends items from the catalogue, each with its true reason.
    request Recommend {
        /// How many. Default: 10.
        count: Option<u32> = default,
        /// What is wanted this time, such as "something short and funny, no horror" or "a 90s
        /// thriller for my sister". It is not remembered.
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
        /// The time to rank for, which decides whether the last sitting is over and what is due
        /// again. Default: now.
        at: Option<Time> = default,
        /// Give the language model this long, such as 5s, to rerank the ten best.
        rerank: Option<Budget> = default,
        /// The project whose tastes and rules to follow beside the general ones. Default: none.
        project: Option<String> = default,
        /// Conditions on attributes and tags, all of which must hold, such as "price<10",
        /// "year>=1990 and year<2000", "in_stock=true" or "tag=Comedy".
        filters: Vec<String> = default,
        /// The id of an item, to get others like it.
        similar_to: Option<String> = default,
        /// The last reply's cursor, sent with the same request, for the next page. No item is
        /// repeated or missed, whatever is recorded meanwhile.
        cursor: Option<String> = default,
    }

    /// Recommendations.
    reply Recommended {
        /// Best first.
        items: Vec<Recommendation>,
        /// For the next page. Null once nothing is left.
        cursor: Option<String>,
        /// The parts of the instruction that were followed, and how.
        understood: Vec<Understood>,
        /// The words of the instruction that had no effect.
        not_understood: Vec<String>,
        /// The ids in `among` that the catalogue lacks. The rest were ranked.
        unknown_items: Vec<String>,
        /// What a model failed at, and each value of a filter that no item has.
        warnings: Vec<String>,
    }

    /// What some words of an instruction were taken to ask for.
    reply Understood {
        /// The words.
        words: String,
        /// How they were followed.
        kind: RequirementKind,
        /// The filter, the tag, the item's id or the person; otherwise the words again.
        value: String,
        /// False if they ask to leave something out.
        wanted: bool,
        /// The same in English.
        text: String,
    }

    /// How words are followed: as a filter, as a tag, as words that items have, loosely by their
    /// meaning, as an item to resemble, or as a person whose tastes count.
    enum RequirementKind {
        /// As a filter.
        Filter = "filter",
        /// As a tag.
        Tag = "tag",
        /// As words that items have.
        Words = "words",
        /// Loosely, by their meaning.
        Meaning = "meaning",
        /// As an item to resemble.
        SimilarTo = "similar_to",
        /// As a person whose tastes count.
        Person = "person",
    }

    /// Explains a belief, or an item's score or absence, down to the events behind it.
    request Explain {
        /// A belief's id or an item's id.
        id: String,
        /// For an item, the instruction that it was recommended under.
        instruction: Option<String> = default,
        /// For an item, the filters that it was recommended under.
        filters: Vec<String> = default,
        /// For an item, the id of the one that it was recommended as similar to.
        similar_to: Option<String> = default,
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
        /// Conditions on attributes and tags, such as "price<10".
        filters: Vec<String> = default,
        /// The last reply's cursor, sent with the same request, for the next page.
        cursor: Option<String> = default,
    }

    /// Items.
    reply ItemList {
        /// The exact title first, then those with the whole words, and then with parts of words.
        items: Vec<FoundItem>,
        /// How many were found in all.
        total: u32,
        /// For the next page. Null on the last.
        cursor: Option<String>,
    }

    /// Lists what the catalogue's items can be filtered on, as for a screen of filters.
    request Facets {}

    /// Facets.
    reply FacetList {
        /// In alphabetical order. The one named `tag` has the tags.
        facets: Vec<Facet>,
    }

    /// An attribute, and the values that items have for it.
    reply Facet {
        /// Its name in a filter.
        name: String,
        /// Whether it is true or false.
        is_flag: bool,
        /// Its lowest number, if it has numbers.
        least: Option<f64>,
        /// Its highest.
        most: Option<f64>,
        /// Up to 100 of its texts, in lower case, the commonest first.
        values: Vec<String>,
    }

    /// Something that can be recommended.
    reply FoundItem {
        /// Its id.
        item_id: String,
        /// Its title.
        title: String,
        /// Its tags.
        tags: Vec<String>,
        /// Its attributes, such as its price.
        attributes: Attributes,
    }

    /// An item, its score and why.
    reply Recommendation {
        /// The item's id.
        item_id: String,
        /// Its title.
        title: String,
        /// Its attributes, such as its price.
        attributes: Attributes,
        /// Higher is better. Scores compare within one reply only.
        score: f32,
        /// The largest causes, in a sentence.
        reason: String,
        /// Everything that moved the score. The contributions add up to it.
        causes: Vec<Cause>,
    }

    /// One part of a score, as data that an app can word in any language.
    reply Cause {
        /// What kind of thing it says.
        kind: CauseKind,
        /// What it adds; negative if it speaks against the item.
        contribution: f32,
        /// The cause as a clause in English.
        text: String,
        /// Whether the item's `reason` mentions it.
        in_reason: bool,
        /// The items behind it.
        items: Vec<CitedItem>,
        /// The id of the belief behind it.
        belief: Option<String>,
        /// What the belief or the request is about.
        subject: Option<String>,
        /// Whether the item only seems close to the subject or the cited item.
        approximate: bool,
        /// For `due`, the usual interval in days.
        amount: Option<f32>,
    }

    /// An item that a cause rests on.
    reply CitedItem {
        /// Its id.
        item_id: String,
        /// Its title.
        title: String,
        /// What the user did with it.
        reaction: Option<Reaction>,
    }

    /// What a cause says.
    enum CauseKind {
        /// It is like the cited item from the user's history.
        Similar = "similar",
        /// It is unlike the cited item from the user's history.
        Dissimilar = "dissimilar",
        /// It is from about the same year as the cited item.
        Period = "period",
        /// The same people like it and the cited item; with none cited, the history as a whole.
        LikedTogether = "liked_together",
        /// Many people choose it.
        Popular = "popular",
        /// People rate it well.
        Rated = "rated",
        /// It is growing in popularity.
        Trending = "trending",
        /// It has the subject of a belief that was formed from actions.
        Observed = "observed",
        /// It has the subject of a belief that was stated.
        Stated = "stated",
        /// A hard rule, an allergy or an intolerance keeps it out.
        Rule = "rule",
        /// What the user did with the item itself, or said that they had seen it.
        History = "history",
        /// It is on the wish list.
        Wished = "wished",
        /// The user has chosen it before.
        Habit = "habit",
        /// It is due again, or not yet. The amount is its usual interval in days, if it has one.
        Due = "due",
        /// It has been shown before.
        Shown = "shown",
        /// It has been skipped before.
        Skipped = "skipped",
        /// It has been withdrawn.
        Withdrawn = "withdrawn",
        /// The instruction asks for the subject, or to avoid it.
        Asked = "asked",
        /// The request asks for items like the cited one.
        SimilarTo = "similar_to",
        /// It does not meet the filter that is the subject.
        Filter = "filter",
        /// An answer in a conversation.
        Answer = "answer",
        /// The language model's opinion, in a rerank.
        Model = "model",
        /// What other devices shared.
        Shared = "shared",
        /// The spreading of lists over different tastes.
        Variety = "variety",
        /// Few items of its kind have been shown.
        Exploration = "exploration",
    }

    /// The most telling thing that the user did with an item.
    enum Reaction {
        /// They skipped it.
        Skipped = "skipped",
        /// They opened it.
        Opened = "opened",
        /// They put it on a list for later.
        Wished = "wished",
        /// They read, watched or heard it.
        Finished = "finished",
        /// They bought it.
        Bought = "bought",
        /// They liked it.
        Liked = "liked",
        /// They gave it at least 80% of the scale.
        RatedHighly = "rated_highly",
        /// They gave it a middling rating.
        Rated = "rated",
        /// They gave it under 45% of the scale.
        RatedPoorly = "rated_poorly",
        /// They disliked it.
        Disliked = "disliked",
        /// They hid it.
        Hid = "hid",
    }
}
