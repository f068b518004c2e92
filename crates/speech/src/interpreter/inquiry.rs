//! Questions about the user's tastes as a whole.

use nearlore_core::{Belief, BeliefId, Holder};
use nearlore_text::{among, dot, words};

use super::{Interpreter, TASTES};

const TASTE: &str = "like likes love loves enjoy enjoys prefer prefers preferences taste \
    tastes favourite favourites favorite favorites dislike dislikes hate";
const SELF: &str = "i me my user";
const FRAME: &str = "what which do does is are the kind kinds sort sorts type types of in and \
    or most best things tell about you know";
/// A topic is of the kind that is asked about unless one of these is nearer to it by this much. No
/// one cosine will do: "westerns" is further from "films" than "jazz" is from "sports".
const KINDS: [&str; 6] = ["films", "books", "music", "food", "sports", "animals"];
const NEARER: f32 = 0.06;
/// A favourite is one thing of just that kind, so it also needs this cosine with the kind.
const FAVOURITE: f32 = 0.4;

impl Interpreter {
    /// The user's own tastes, if `question` asks for them all or for those of a kind. "Westerns"
    /// shares no word with "Which films do I like?", and little of its meaning.
    pub fn tastes_asked_for(&self, question: &str, beliefs: &[Belief]) -> Vec<BeliefId> {
        let Some(kind) = taste_asked_about(question) else { return Vec::new() };
        let is_for_one = words(question).any(|word| among(&word.text, "favourite favorite"));
        let least = if is_for_one { FAVOURITE } else { 0.0 };
        let is_of_kind = |belief: &&Belief| {
            let is_near = || {
                let vectors = self
                    .vectors(&[&[belief.claim.subject.name(), &kind][..], &KINDS].concat())
                    .ok()?;
                let [asked, rival] = [&vectors[1..2], &vectors[2..]].map(|kinds| {
                    kinds.iter().map(|kind| dot(&vectors[0], kind)).fold(0.0, f32::max)
                });
                Some(asked > least && asked + NEARER >= rival)
            };
            kind.is_empty() || is_near() == Some(true)
        };
        let own = beliefs
            .iter()
            .filter(|belief| belief.claim.holder == Holder::User && belief.claim.is_taste());
        let own = own.filter(|belief| !is_for_one || belief.claim.strength > 0.0);
        own.take(TASTES).filter(is_of_kind).map(|belief| belief.id).collect()
    }
}

/// If `question` asks what the user likes, the kind of thing that it asks about: "films" for "Which
/// films do I like?", and no words for "What do I like?".
fn taste_asked_about(question: &str) -> Option<String> {
    let all: Vec<_> = words(question).map(|word| word.text).collect();
    let words: Vec<&str> = all.iter().map(|word| word.trim_end_matches("'s")).collect();
    let has = |list| words.iter().any(|word| among(word, list));
    let is_kind = |word: &&str| ![TASTE, SELF, FRAME].iter().any(|list| among(word, list));
    let kind: Vec<&str> = words.iter().copied().filter(is_kind).collect();
    // "Do I like jazz?" asks about jazz, and not about everything of its kind.
    let is_open = !matches!(words.first(), Some(&("do" | "does")));
    (has(TASTE) && has(SELF) && is_open && kind.len() <= 2).then(|| kind.join(" "))
}
