//! Words for other people, and the attributes of which a person has only one.

use nearlore_text::{among, words};

use crate::lexicon::{Class, Classes};

/// `text` with each word for a relation as a holder has it, so that "mum" finds "mother".
pub fn with_plain_relations(text: &str) -> String {
    let text = text.to_lowercase().replace("co-worker", "coworker");
    let (mut plain, mut copied) = (String::new(), 0);
    for word in words(&text) {
        if let Some(key) = relation_key(word.text.trim_end_matches("'s")) {
            plain.extend([&text[copied..word.span.start], &key]);
            copied = word.span.end;
        }
    }
    plain + &text[copied..]
}

/// The one key for the many words for a relation, such as "mother" for "Mum", if `word` is one.
pub(crate) fn relation_key(word: &str) -> Option<String> {
    let word = word.to_lowercase();
    let key = match &*word {
        "mum" | "mom" | "mummy" | "mommy" | "mam" => "mother",
        "dad" | "daddy" => "father",
        "sis" => "sister",
        "bro" => "brother",
        "hubby" => "husband",
        "gf" => "girlfriend",
        "bf" => "boyfriend",
        "grandma" | "granny" | "gran" | "nan" | "nana" => "grandmother",
        "grandpa" | "grandad" | "granddad" => "grandfather",
        "kids" => "children",
        "kid" => "child",
        "neighbor" => "neighbour",
        "coworker" | "co-worker" => "colleague",
        other => other,
    };
    Classes::of(&word).has(Class::Relation).then(|| key.to_owned())
}

/// Whether a new value of this attribute replaces the old. A person has one home and one landlord,
/// but may play several instruments and have several sons.
pub(crate) fn takes_one_value(attribute: &str) -> bool {
    const ONE: &str = "lives in|comes from|born in|works as|works at|studies|studies at|reports to|\
        written in|hosted on|pronouns|wife|husband|spouse|partner|girlfriend|boyfriend|fiance|\
        fiancee|boss|manager|landlord|landlady|doctor|dentist";
    const MANY: &str = "can cannot did had used gave studied learning condition habit goal hobby \
        interest skill project app client customer children pet dog puppy cat kitten rabbit hamster \
        horse fish bird";
    let (first, last) = (attribute.split(' ').next(), attribute.rsplit(' ').next());
    let (first, last) = (first.unwrap_or_default(), last.unwrap_or_default());
    let is_verb_or_plural =
        first.ends_with('s') && !first.ends_with("ss") && !first.ends_with("us");
    let is_many = is_verb_or_plural
        || ["of", "in", "on", "with", "at", "for"].contains(&last)
        || among(first, MANY)
        || relation_key(last).is_some();
    !is_many || ONE.split('|').any(|one| one == attribute)
}
