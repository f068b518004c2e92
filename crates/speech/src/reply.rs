//! Reading a reply to one of the policy's own questions.

/// What a reply comes to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    /// "Sure."
    Yes,
    /// "Not really", "neither", "none of those".
    No,
    /// "No idea."
    Unsure,
    /// "The second", "3", or a title: its position, from 0.
    Pick(usize),
    /// "Goodbye."
    Leave,
}

/// A reply, taken apart.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reply<'a> {
    /// `None` if it does not answer the question.
    pub verdict: Option<Verdict>,
    /// Whether it says more than a bare answer, and so may state a taste.
    pub says_more: bool,
    /// The part that asks for something else, as in "no, something funny".
    pub wish: Option<&'a str>,
}

/// How a reply may start. The first match wins.
const OPENERS: [(Verdict, &str); 4] =
    [(Verdict::Unsure, UNSURE), (Verdict::Leave, LEAVE), (Verdict::No, NO), (Verdict::Yes, YES)];
const UNSURE: &str = "i dont know|i do not know|dont know|dunno|idk|no idea|\
    i have no idea|not sure|im not sure|i am not sure|unsure|i cant say|i cant tell|\
    i cant decide|i dont mind|dont mind|i dont care|dont care|either|both|\
    no preference|skip|pass|whatever|hard to say";
const LEAVE: &str = "quit|q|exit|bye|goodbye|stop|never mind|nevermind|i give up";
const NO: &str = "no|n|nope|nah|not really|not tonight|not today|not now|\
    not this time|neither|none|definitely not|absolutely not|of course not|\
    i dont think so|something else|more";
const YES: &str = "yes|y|yeah|yep|yup|sure|ok|okay|definitely|absolutely|of course|\
    please|why not|sounds good|i think so";
/// These answer only when they stand alone: "more action" is a wish.
const ALONE: [&str; 7] = ["more", "stop", "pass", "please", "q", "n", "y"];
const ORDINALS: [&str; 10] =
    ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"];
const NEGATIONS: [&str; 12] = [
    "no", "not", "never", "dont", "cant", "isnt", "wont", "hate", "dislike", "avoid", "without",
    "nothing",
];
const WISHES: [&str; 6] =
    ["something ", "i want ", "i'd like ", "i'd rather ", "i fancy ", "how about "];

/// Reads `text` as the answer to a question about `subject`, or to a list of `titles`.
pub fn read_reply<'a>(text: &'a str, subject: Option<&str>, titles: &[&str]) -> Reply<'a> {
    let said = words(text);
    let is_negated = |words: &[String]| words.iter().any(|word| NEGATIONS.contains(&&**word));
    let opener = OPENERS.iter().find_map(|&(verdict, openers)| {
        let fits = |opener: &&str| {
            let length = opener.split(' ').count();
            said.iter().take(length).eq(opener.split(' '))
                && (said.len() == length || !ALONE.contains(opener))
        };
        Some((verdict, openers.split('|').find(fits)?.split(' ').count()))
    });
    // "No horror" in reply to a question about comedy is a wish, not a no.
    let is_clause = |length: usize| {
        let last = text.split_whitespace().nth(length - 1).unwrap_or_default();
        said.len() == length
            || !last.ends_with(char::is_alphanumeric)
            || said[0] != "no"
            || ["thanks", "thank", "way", "i", "not"].contains(&&*said[1])
    };
    let opener = opener.filter(|&(_, length)| is_clause(length));
    let about_subject = subject.and_then(|subject| {
        find(&said, &words(subject))?;
        Some(if is_negated(&said) { Verdict::No } else { Verdict::Yes })
    });
    let verdict = match (opener, pick(&said, titles, is_negated)) {
        (None | Some((Verdict::Yes, _)), Some(at)) => Some(Verdict::Pick(at)),
        _ if text.trim() == "?" => Some(Verdict::Unsure),
        (Some((Verdict::Yes, _)), None) if titles.len() == 1 => Some(Verdict::Pick(0)),
        (Some((verdict, _)), _) => Some(verdict),
        (None, None) => about_subject,
    };
    let is_bare = match verdict {
        Some(Verdict::Pick(_)) => said.len() <= 3,
        _ => said.len() <= opener.map_or(0, |(_, length)| length + 1),
    };
    let lower = text.to_ascii_lowercase();
    let wish = match verdict {
        None => Some(text.trim()).filter(|_| !said.is_empty()),
        _ if is_bare || about_subject.is_some() => None,
        _ => WISHES.iter().filter_map(|cue| lower.find(cue)).min().map(|at| text[at..].trim()),
    };
    Reply { verdict, says_more: !is_bare, wish }
}

/// The item that is named by its title, its number or its place. A longer title wins over one that
/// it contains, and one that is only refused is not picked.
fn pick(said: &[String], titles: &[&str], is_negated: impl Fn(&[String]) -> bool) -> Option<usize> {
    let number = |word: &String| word.parse::<usize>().ok()?.checked_sub(1);
    if let [word] = said
        && let Some(at) = number(word).filter(|&at| at < titles.len())
    {
        return Some(at);
    }
    let named = titles.iter().enumerate().filter_map(|(at, title)| {
        let title = words(title);
        // A title of one word, such as "It", is more often just that word.
        let start = find(said, &title)
            .filter(|_| title.len() > 1 || title[0].len() > 3 || said.len() == 1)?;
        Some((start, std::cmp::Reverse(title.len()), at))
    });
    let placed = said.iter().enumerate().filter_map(|(start, word)| {
        let counted = number(word).filter(|_| said.len() <= 4);
        let at = match word.as_str() {
            "former" => Some(0),
            "latter" | "last" => {
                titles.len().checked_sub(1).filter(|_| start > 0 && said[start - 1] == "the")
            }
            word => ORDINALS.iter().position(|&ordinal| ordinal == word).or(counted),
        };
        Some((start, std::cmp::Reverse(0), at.filter(|&at| at < titles.len())?))
    });
    let is_wanted = |start: usize| !is_negated(&said[start.saturating_sub(2)..start]);
    named.chain(placed).filter(|&(start, ..)| is_wanted(start)).min().map(|(.., at)| at)
}

fn find(said: &[String], phrase: &[String]) -> Option<usize> {
    (!phrase.is_empty()).then(|| said.windows(phrase.len()).position(|window| window == phrase))?
}

/// People leave out apostrophes when they type, so no word keeps one.
fn words(text: &str) -> Vec<String> {
    nearlore_text::words(text).map(|word| word.text.replace('\'', "")).collect()
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;

    #[test]
    fn replies_to_a_question() {
        for (text, verdict, wish) in [
            ("Yes!", Some(Yes), None),
            ("yeah, that sounds good", Some(Yes), None),
            ("no thanks", Some(No), None),
            ("No idea", Some(Unsure), None),
            ("I don’t know", Some(Unsure), None),
            ("?", Some(Unsure), None),
            ("I could do with some comedy", Some(Yes), None),
            ("anything but not comedy", Some(No), None),
            ("no, something with spaceships", Some(No), Some("something with spaceships")),
            ("no horror", None, Some("no horror")),
            ("more action", None, Some("more action")),
            ("bye", Some(Leave), None),
            ("", None, None),
        ] {
            let reply = read_reply(text, Some("Comedy"), &[]);
            assert_eq!((reply.verdict, reply.wish), (verdict, wish), "{text}");
        }
    }

    #[test]
    fn replies_to_a_list() {
        let titles = ["Alien", "It", "Alien 3", "No Country for Old Men"];
        for (text, verdict) in [
            ("2", Some(Pick(1))),
            ("the third one", Some(Pick(2))),
            ("Alien 3 please", Some(Pick(2))),
            ("alien", Some(Pick(0))),
            ("No Country for Old Men", Some(Pick(3))),
            ("not the first, the last", Some(Pick(3))),
            ("none of those", Some(No)),
            ("make it funnier", None),
            ("9", None),
        ] {
            assert_eq!(read_reply(text, None, &titles).verdict, verdict, "{text}");
        }
    }
}
