//! The values of facts, which must look like what they claim to be.

use crate::cues::Sense;
use crate::lexicon::Class;
use crate::pattern::Words;
use crate::subject::Manner;
use crate::topics;
use crate::words::{self, Shape, Word};

/// The value of an attribute at the start of the words.
pub(crate) fn value<'w>(attribute: &str, words: &'w [Word]) -> Option<&'w [Word]> {
    let indefinite = words.starts("a|an");
    let words = &words[words.iter().take_while(|w| w.among("a|an|the") || w.is_adverb()).count()..];
    let length = topics::phrase_length(words);
    let place = words[..length].iter().position(|word| word.among("with|in|on")).unwrap_or(length);
    let (value, rest) = words.split_at(place);
    let fits = match attribute {
        "age" => value.starts("# years_old? $") && value[0].text.len() <= 3,
        "diet" => value.starts("strict? <diet> diet? $"),
        "name" => rest.starts("$") && !indefinite,
        "lives in" | "comes from" => {
            !indefinite && !value.starts("fear|hope|denial|past|moment|bed|office|kitchen|sofa|gym")
        }
        _ => true,
    };
    let value = if attribute == "age" { value.get(..1)? } else { value };
    topics::topic(value).filter(|_| fits)
}

/// The attribute and value of "my `noun` is `value`".
pub(crate) fn owned<'w>(noun: &[Word], value: &'w [Word]) -> Option<(String, &'w [Word])> {
    let known = noun.last()?.is(Class::Attribute) && noun.len() <= 3;
    let adverbs = value.iter().take_while(|word| word.among("a|an|on|the") || word.is_adverb());
    let value = &value[adverbs.count()..];
    let part = |word: &Word| word.is_content() || word.is_title() || word.among("of|/|+|may|will");
    let pronouns = noun.starts("pronouns");
    let value = &value[..value.iter().take(8).take_while(|word| part(word) || pronouns).count()];
    let judged =
        |word: &Word| [Class::Vague, Class::Praise, Class::Scorn].iter().any(|&c| word.is(c));
    let noun: Vec<&str> = noun.iter().map(|word| &*word.text).filter(|&w| w != "new").collect();
    let attribute = match &*noun.join(" ") {
        "job" | "occupation" | "profession" if !value.last()?.is(Class::Job) => return None,
        "job" | "occupation" | "profession" => "works as".into(),
        "employer" => "works at".into(),
        "hometown" => "comes from".into(),
        "first name" | "full name" | "real name" => "name".into(),
        "code" | "type" | "zone" | "size" => return None,
        other => other.into(),
    };
    (known && !value.iter().all(judged)).then_some((attribute, value))
}

/// What "am a nurse", "is vegan", "am 34", "am Ann" or "have coeliac disease" says: its sense, its
/// topic, and the words that gave it.
pub(crate) fn described<'w>(
    source: &str,
    words: &'w [Word],
) -> Option<(Sense, String, &'w [Word])> {
    let (manner, rest) = Manner::steps(words).last()?;
    if manner.wished || manner.unsure || rest.len() == words.len() {
        return None;
    }
    if rest.starts("a? coeliac|celiac") {
        return Some((
            if manner.negated { Sense::Allow } else { Sense::Allergy },
            "gluten".into(),
            rest,
        ));
    }
    let article = rest.after("a|an");
    let phrase = article.unwrap_or(rest);
    let phrase =
        &phrase[phrase.iter().take_while(|w| w.is_adverb() || w.text == "strict").count()..];
    let (phrase, after) =
        phrase.split_at(phrase.iter().take(4).take_while(|w| w.is_content()).count());
    let sense = match phrase {
        _ if !manner.copula => return None,
        _ if phrase.starts("<diet>|gluten_free|dairy_free|plant_based $") => {
            if manner.negated {
                Sense::NoLonger("diet")
            } else {
                Sense::Fact("diet")
            }
        }
        _ if manner.negated => return None,
        [.., job]
            if article.is_some() && job.is(Class::Job) && !phrase.starts("<praise>|<scorn>") =>
        {
            Sense::Fact("works as")
        }
        [_] if after.starts("$") && value("age", phrase).is_some() => Sense::Fact("age"),
        [name]
            if article.is_none()
                && words.starts("am")
                && is_first_name(name)
                && after.starts("$") =>
        {
            Sense::Fact("name")
        }
        _ => return None,
    };
    Some((sense, source[words::span(phrase)].into(), phrase))
}

/// "I'm Ann", but not "I'm French".
fn is_first_name(word: &Word) -> bool {
    let people =
        ["ish", "ese", "ican", "alian", "dian", "sian"].iter().any(|e| word.text.ends_with(e));
    let other =
        word.among("french|german|dutch|greek|swiss|welsh|thai|muslim|christian|catholic|hindu");
    word.shape == Shape::Proper && word.classes.0 == 0 && !people && !other
}
