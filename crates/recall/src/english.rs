//! What the search knows of English beyond its stemmer.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use nearlore_text::{Word, among, is_stop_word};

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
    const LIGHT: &str = "like love enjoy prefer favorit favourit want think know rememb say tell \
        mention talk get go make take thing happen pleas name call use number time current still \
        usual need ever remind user last next new give anyon someon stuff day \
        problem issu morn";
    among(stem, LIGHT)
}

/// Whether a sentence tells of the past, or asks about it.
pub fn is_past(words: &[&str]) -> bool {
    const PAST: &str = "was were did didn't had went came saw met bought took gave made ate drank \
        ran spent paid sent wrote found lost won broke fell drove flew left began slept sold got";
    const AHEAD: &str = "will won't is are am i'm we're it's coming going comes due gonna need \
        booked scheduled planned arranged moved pushed postponed rescheduled invited supposed";
    static TENSES: LazyLock<HashMap<&str, bool>> = LazyLock::new(|| {
        let tense = |list: &'static str, is_past| list.split(' ').map(move |it| (it, is_past));
        tense(PAST, true).chain(tense(AHEAD, false)).collect()
    });
    let tenses = words.iter().enumerate().filter_map(|(at, word)| {
        let has_got = *word == "got"
            && words[..at].iter().any(|it| it.ends_with("ve") || *it == "has" || *it == "have");
        let regular = (word.len() > 4 && word.ends_with("ed")).then_some(true);
        if has_got || word.ends_with("'ll") {
            Some(false)
        } else {
            TENSES.get(word).copied().or(regular)
        }
    });
    tenses.reduce(|a, b| a && b).unwrap_or(false)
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
