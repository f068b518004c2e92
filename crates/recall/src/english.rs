//! What the search knows of English beyond its stemmer.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

/// Whether a word is grammar rather than content. In other languages, rarity does this job.
pub fn is_filler(word: &str) -> bool {
    const FILLERS: &str = "a about above after again against all also am an and another any \
        anything are aren as at be because been before being below between both but by can could \
        couldn d did didn do does doesn doing don done down during each either else ever few for \
        from had hadn has hasn have haven having he her here hers herself him himself his how i \
        if in into is isn it its itself just kind ll m many may me might mine more most much must \
        my myself no nor not now of off on once only onto or other our ours ourselves out over \
        own re really s same shall she should shouldn so some something sort such t than that the \
        their theirs them themselves then there these they this those through to too type under \
        until up upon us ve very was wasn we were weren what when where whether which while who \
        whom whose why will with would wouldn you your yours yourself";
    static SET: LazyLock<HashSet<&str>> = LazyLock::new(|| FILLERS.split(' ').collect());
    SET.contains(word)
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
pub fn asks_when(words: &[String]) -> bool {
    let start: Vec<&str> = words.iter().take(3).map(String::as_str).collect();
    matches!(
        start[..],
        ["when", ..]
            | ["how", "long", ..]
            | ["what" | "which", "year" | "month" | "day" | "date", ..]
            | [_, "what" | "which", "year" | "month" | "day" | "date"]
    )
}

/// The plain form of an irregular verb or noun, which a stemmer cannot reach.
///
/// A question asks "what did I buy?" of a memory that says "I bought".
pub fn regular(word: &str) -> &str {
    const FORMS: &str = "become became,begin began begun,break broke broken,bring brought,\
        build built,buy bought,catch caught,child children,choose chose chosen,come came,\
        deal dealt,dig dug,draw drew drawn,dream dreamt,drink drank drunk,drive drove driven,\
        eat ate eaten,fall fell fallen,feed fed,feel felt,fight fought,find found,fly flew flown,\
        foot feet,forget forgot forgotten,freeze froze frozen,get got gotten,give gave given,\
        go goes went gone,grow grew grown,hang hung,hear heard,hide hid hidden,hold held,\
        keep kept,know knew known,lead led,learn learnt,leave left,lend lent,lose lost,make made,\
        man men,mean meant,meet met,mouse mice,pay paid,ride rode ridden,run ran,say said,\
        see saw seen,seek sought,sell sold,send sent,shoot shot,show shown,sing sang sung,sit sat,\
        sleep slept,speak spoke spoken,spend spent,stand stood,steal stole stolen,swim swam swum,\
        take took taken,teach taught,tell told,think thought,throw threw thrown,tooth teeth,\
        understand understood,wake woke woken,wear wore worn,win won,woman women,\
        write wrote written";
    static PLAIN: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
        let families = FORMS.split(',').filter_map(|family| family.split_once(' '));
        families
            .flat_map(|(plain, forms)| forms.split(' ').map(move |form| (form, plain)))
            .collect()
    });
    PLAIN.get(word).copied().unwrap_or(word)
}
