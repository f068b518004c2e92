//! The stemmer, which has two depths. [`singular`] takes off only the endings that leave a word's
//! meaning alone, and decides what a rule or an erasure covers. [`stem`] goes on from there, for
//! search, where a loose match costs little: it makes one word of "animal" and "animation".

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use rust_stemmers::{Algorithm, Stemmer};

use crate::word::CLITICS;

/// A normalised word without its English plural, possessive or contracted verb.
///
/// It is not always a real word: it only has to be the same for both numbers, as "movy" is.
pub fn singular(word: &str) -> String {
    let clitic = word.rsplit_once('\'').filter(|(_, clitic)| CLITICS.contains(clitic));
    let word = clitic.map_or(word, |(word, _)| word);
    let ends = |word: &str, endings: &[&str]| endings.iter().any(|ending| word.ends_with(ending));
    if word.len() <= 3 || is_stop_word(word) || word == "news" || ends(word, &["ss", "us"]) {
        return word.to_owned();
    }
    let one = word.strip_suffix('s').unwrap_or(word);
    // "Peaches" and "quiches" look alike, so such an "e" goes in the singular too.
    let has_spare_e = one.len() > 4 && ends(one, &["che", "she", "oe"])
        || one.len() > 3 && one.ends_with("xe")
        || word.len() > 5 && word.ends_with("sses");
    match one.strip_suffix("ie") {
        Some(start) if one.len() > 3 && word.len() > 4 => format!("{start}y"),
        _ if has_spare_e => one[..one.len() - 1].to_owned(),
        _ => one.to_owned(),
    }
}

/// The root of a normalised English or Russian word, by Snowball: "bought" and "buying" give "buy".
pub fn stem(word: &str) -> String {
    /// In bytes. Anything longer is an identifier, and is matched whole.
    const LONGEST: usize = 64;

    let snowball = |language, word: &str| Stemmer::create(language).stem(word).into_owned();
    match word.chars().next() {
        _ if word.len() > LONGEST => word.to_owned(),
        Some('a'..='z') => snowball(Algorithm::English, regular(&singular(regular(word)))),
        Some('а'..='я') => snowball(Algorithm::Russian, word),
        _ => word.to_owned(),
    }
}

/// Whether a normalised word is an English one that says nothing of a subject. In other
/// languages, weighting by rarity does this job.
pub fn is_stop_word(word: &str) -> bool {
    const WORDS: &str = "a about after against an and are as at be between but by during each for \
        from has have he her him his how if in into is it its of off on or our out over own she \
        so than that the their them then they this through to under until up was we what when \
        where while who whose will with you your";
    static SET: LazyLock<HashSet<&str>> = LazyLock::new(|| WORDS.split(' ').collect());
    SET.contains(word)
}

/// The plain form of an irregular verb or noun, which a stemmer cannot reach.
///
/// A question asks "what did I buy?" of a memory that says "I bought".
fn regular(word: &str) -> &str {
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
