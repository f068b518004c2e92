//! What the search knows of English beyond its stemmer.

use std::sync::LazyLock;

use foldhash::HashSet;
use nearlore_text::{Word, is_stop_word};

/// Whether a word is grammar rather than content. A question has more such words than a subject.
pub fn is_filler(word: &str) -> bool {
    const WORDS: &str = "above again all also am another any anything because been before being \
        below both can could did do does doing done down either else ever few had having here \
        hers herself himself i itself just kind many may me might mine more most much must my \
        myself no nor not now once only onto other ours ourselves really same shall should some \
        something sort such theirs themselves there these those too type upon us very were \
        whether which whom why would yours yourself";
    static SET: LazyLock<HashSet<&str>> = LazyLock::new(|| WORDS.split(' ').collect());
    let (start, ending) = word.split_once('\'').unwrap_or((word, ""));
    ending == "t" || is_stop_word(start) || SET.contains(start)
}

/// Whether a stem frames a question more than it gives the subject: "what music do I like?".
pub fn is_light(stem: &str) -> bool {
    const LIGHT: [&str; 22] = [
        "like", "love", "enjoy", "prefer", "favorit", "favourit", "want", "think", "know",
        "rememb", "say", "tell", "mention", "talk", "get", "go", "make", "take", "thing", "happen",
        "pleas", "name",
    ];
    LIGHT.contains(&stem)
}

pub const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// Whether a word helps to say when something happened.
pub fn tells_time(word: &str) -> bool {
    const WORDS: &str = "ago last next since recently yesterday today tonight tomorrow week \
        weekend month year monday tuesday wednesday thursday friday saturday sunday";
    static SET: LazyLock<HashSet<&str>> =
        LazyLock::new(|| WORDS.split(' ').chain(MONTHS).filter(|&word| word != "may").collect());
    SET.contains(word)
}

/// Whether a question's answer is a time.
pub fn asks_when(words: &[Word]) -> bool {
    let start: Vec<&str> = words.iter().take(3).map(|word| word.text.as_str()).collect();
    matches!(
        start[..],
        ["when", ..]
            | ["how", "long", ..]
            | ["what" | "which", "year" | "month" | "day" | "date", ..]
            | [_, "what" | "which", "year" | "month" | "day" | "date"]
    )
}
