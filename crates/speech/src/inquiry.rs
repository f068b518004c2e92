//! Questions about the user's tastes as a whole.

const TASTE: [&str; 18] = [
    "like",
    "likes",
    "love",
    "loves",
    "enjoy",
    "enjoys",
    "prefer",
    "prefers",
    "preferences",
    "taste",
    "tastes",
    "favourite",
    "favourites",
    "favorite",
    "favorites",
    "dislike",
    "dislikes",
    "hate",
];
const SELF: [&str; 4] = ["i", "me", "my", "user"];
const FRAME: [&str; 25] = [
    "what", "which", "do", "does", "is", "are", "s", "the", "kind", "kinds", "sort", "sorts",
    "type", "types", "of", "in", "and", "or", "most", "best", "things", "tell", "about", "you",
    "know",
];

/// If `question` asks what the user likes, the kind of thing that it asks about: "films" for "Which
/// films do I like?", and no words for "What do I like?".
pub fn taste_asked_about(question: &str) -> Option<String> {
    let question = question.to_lowercase();
    let words: Vec<&str> =
        question.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let has = |list: &[&str]| words.iter().any(|word| list.contains(word));
    let is_kind = |word: &&str| ![&TASTE[..], &SELF, &FRAME].iter().any(|list| list.contains(word));
    let kind: Vec<&str> = words.iter().copied().filter(is_kind).collect();
    // "Do I like jazz?" asks about jazz, and not about everything of its kind.
    let is_open = !matches!(words.first(), Some(&("do" | "does")));
    (has(&TASTE) && has(&SELF) && is_open && kind.len() <= 2).then(|| kind.join(" "))
}
