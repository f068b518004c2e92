//! Cuts words into clauses, and tells those that assert something from those that do not.

use crate::lexicon::Class;
use crate::pattern::Words;
use crate::words::{Shape, Word};

pub(crate) struct Clause<'w> {
    /// With nothing trimmed.
    pub whole: &'w [Word],
    /// Without "well", "I think" and the like at the start.
    pub words: &'w [Word],
    pub sentence: &'w [Word],
    pub mood: Mood,
    /// Whether its sentence ties it to the moment, as "tonight" does.
    pub passing: bool,
    /// What "really" adds to the strength of a taste, or "quite" takes away.
    pub emphasis: f32,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mood {
    Asserted,
    /// Asserted in a sentence with an "if", where "I would love" is no wish.
    Conditional,
    Asked,
    /// Supposed, or reported as someone's words.
    Unreal,
}

impl Clause<'_> {
    pub fn asserts(&self) -> bool {
        matches!(self.mood, Mood::Asserted | Mood::Conditional)
    }
}

/// Ways to lead up to a statement.
const PREAMBLES: &[&str] = &[
    "can|could|will|would you remember|note|keep_in_mind that?",
    "did|have i mention~|say|tell_you|told_you that?",
    "remember|note|keep_in_mind|bear_in_mind|do_not_forget|never_forget|be_aware that?",
    "you should|must|need_to know that?",
    "i think|guess|reckon|mean|believe|suppose|realised|realized|admit|confess that?",
    "i would|must|have_to|should|will say|admit|mention that?",
    "i have? changed my mind",
    "i have? told you that?",
    "like|as i said|mentioned",
    "to be honest|fair|clear",
    "for the record|future",
    "just so you know",
    "so you know",
    "by the way",
    "from now on",
    "going forward",
    "in general|fact|future|the_future|that_case",
    "of course",
    "these days",
    "it? turns|turned out that?",
    "on second thought~",
    "thank you",
    "correction|update|reminder|wait|scratch_that",
    "this|that time|evening|morning|week|weekend",
    "right|for now",
];

const SUPPOSING: &str = "suppose|supposing|imagine|pretend|assume|assuming|hypothetically|what_if|\
    let_us_say|let_us_pretend|let_us_assume|say_i|translate|repeat|write|i_wish|if_only|for_example_i";
const REPORTING: &str =
    "* said|says|say|wrote|writes|thinks|claims|claimed|told|tells|assumes|goes|reads";
/// What follows "that" here is asserted, however the sentence began.
const AVOWING: &str =
    "realise~|realize~|discover~|decide~|admit|note|remember|mention that i|we|my";
const ASKING: &str = "what|which|who|where|why|how|any_chance|i_wonder|i_was_wondering|whether";
const INVERTED: &str = "<auxiliary> not? i|you|we|he|she|they|it|there|that|this|my|anyone";

pub(crate) fn split(words: &[Word]) -> Vec<Clause<'_>> {
    let mut clauses = Vec::new();
    for marked in words.split_inclusive(Word::ends_sentence) {
        let questioned = marked.last().is_some_and(|mark| mark.text == "?");
        let sentence =
            &marked[..marked.len() - marked.iter().filter(|w| w.ends_sentence()).count()];
        let conditional = sentence.iter().any(|word| word.text == "if");
        let parts = cut(sentence, questioned);
        let mut carried = None;
        let mut passing = false;
        for &whole in &parts {
            let words = trim(whole);
            let led_up = questioned && whole.mentions("remember|note|mention~|mind");
            let fresh = whole.first().is_some_and(|word| word.among(",|but|because|since|as|-|—"));
            let asks = words.starts(ASKING) && !words.starts("what i")
                || words.starts(INVERTED) && !whole.starts("and|but? so|neither|nor")
                || questioned && !led_up && (parts.len() == 1 || words.starts("<auxiliary>"));
            let mood = match carried {
                Some(Mood::Unreal) if !whole.starts("but") => Mood::Unreal,
                Some(Mood::Asked) if !(fresh && words.starts("i|we|my|no")) => Mood::Asked,
                _ if words.starts(SUPPOSING) || is_report(words) => Mood::Unreal,
                _ if asks => Mood::Asked,
                _ if conditional => Mood::Conditional,
                _ => Mood::Asserted,
            };
            carried = Some(mood);
            let supposed = words.starts("if|unless|when|whenever");
            let here =
                whole.mentions("<passing>|right_now|for_now|this_time|this_evening|this_once");
            passing = here || passing && !whole.starts("but");
            let mood = if supposed { Mood::Unreal } else { mood };
            clauses.push(Clause {
                whole,
                words,
                sentence,
                mood,
                passing,
                emphasis: emphasis(whole),
            });
        }
    }
    clauses
}

fn emphasis(words: &[Word]) -> f32 {
    if words.mentions("<mild>|kind_of_like|sort_of_like|not_really|not_a_big|not_a_huge|not_much") {
        -0.3
    } else if words.mentions("<intense>|a_lot|very_much|so_much|at_all") {
        0.15
    } else {
        0.0
    }
}

/// "Tom said…", but not "my sister thinks jazz is great", which is her own taste.
fn is_report(words: &[Word]) -> bool {
    let Some(found) = words.matching(REPORTING) else { return false };
    let speaker = found.gap.unwrap_or_default();
    speaker.len() <= 3
        && (found.rest.starts("$") || found.rest.starts("me? that|,|:? i|we|never|no"))
}

fn trim(mut words: &[Word]) -> &[Word] {
    while let Some((first, rest)) = words.split_first() {
        let idle = first.shape == Shape::Mark
            || first.is(Class::Opener)
            || first.is(Class::Passing)
            || first.among("so|as|now|also|though|however|actually|honestly")
                && !rest.starts("do|does|am|is i|my|he|she")
            || first.text == "no" && (rest.starts(",|-|i|we|my|it|not|no|wait") || rest.is_empty());
        let preamble = PREAMBLES.iter().find_map(|preamble| words.after(preamble));
        match preamble.or(idle.then_some(rest)) {
            Some(rest) => words = rest,
            None => break,
        }
    }
    words
}

fn cut(sentence: &[Word], questioned: bool) -> Vec<&[Word]> {
    let mut parts = Vec::new();
    let (mut start, mut has_verb) = (0, false);
    for (at, word) in sentence.iter().enumerate() {
        let led_up = !questioned
            && at >= start + 2
            && sentence[at - 1].text == "that"
            && sentence[at - 2..].starts(AVOWING);
        if led_up
            || at > start && opens_clause(&sentence[at - 1], word, &sentence[at + 1..], has_verb)
        {
            parts.push(&sentence[start..at]);
            (start, has_verb) = (at, false);
        }
        let verb = word.is(Class::Auxiliary) || word.is(Class::Verb) || word.among("like|no|never");
        has_verb |= verb && !word.among("think|guess|say|'s") || word.among("live|work|allergic");
    }
    parts.push(&sentence[start..]);
    parts
}

fn opens_clause(before: &Word, word: &Word, rest: &[Word], has_verb: bool) -> bool {
    if word.is_title() && before.is_title() {
        return false;
    }
    match &*word.text {
        "but" => !before.among("anything|everything|nothing|all"),
        "because" | "although" | "whereas" | "if" | "unless" | "while" => true,
        "so" | "as" | "since" | "though" | "yet" | "however" | "now" | "cause" | "then" => has_verb
            && rest.starts(
                "i|we|he|she|it|they|my|no|never|nothing|do_not|please|avoid|keep|bear|remember",
            ),
        "," | "-" | "—" | "–" | ":" | "(" if rest.starts("and|so? i|we|he|she|it|they|you") => {
            true
        }
        "," | "-" | "—" | "–" | ":" | "(" | "and" | "&" | "or" => {
            let asks = word.text == "," && (rest.starts(INVERTED) || rest.starts(ASKING));
            asks || has_verb && starts_clause(rest)
        }
        // People leave out the full stop: "no I haven't I didn't like it".
        "i" => {
            has_verb && before.is_content() && !before.is(Class::Kind) && !before.is(Class::Vague)
        }
        _ => false,
    }
}

fn starts_clause(words: &[Word]) -> bool {
    const PREDICATE: &str = "<auxiliary>|<verb>|live|work|allergic";
    let named = words.iter().take(5).take_while(|w| w.is_content() || w.among("the|my|'s")).count();
    words.starts("i|we|he|she|it|they|you|that|this|there|never|no|nothing|so_do|so_does|neither")
        || words.starts("my favourite|favourites|least")
        || words.starts(PREDICATE)
        || named > 0 && words[named..].starts(PREDICATE)
}
