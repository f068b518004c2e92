//! The classes of English words that the grammar knows. Any other word can be part of a topic.

use std::sync::LazyLock;

use foldhash::HashMap;

/// A section of `lexicon.txt`, which describes it.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Class {
    Determiner,
    Adverb,
    Intense,
    Mild,
    Opener,
    Auxiliary,
    Grammar,
    Verb,
    Passing,
    Vague,
    Kind,
    Genre,
    Be,
    Action,
    Situational,
    Relation,
    Diet,
    Allergen,
    Text,
}

impl Class {
    /// The class that a section heading or a pattern's `<name>` stands for.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "determiner" => Self::Determiner,
            "adverb" => Self::Adverb,
            "intense" => Self::Intense,
            "mild" => Self::Mild,
            "opener" => Self::Opener,
            "auxiliary" => Self::Auxiliary,
            "grammar" => Self::Grammar,
            "verb" => Self::Verb,
            "passing" => Self::Passing,
            "vague" => Self::Vague,
            "kind" => Self::Kind,
            "genre" => Self::Genre,
            "be" => Self::Be,
            "action" => Self::Action,
            "situational" => Self::Situational,
            "relation" => Self::Relation,
            "diet" => Self::Diet,
            "allergen" => Self::Allergen,
            "text" => Self::Text,
            _ => return None,
        })
    }
}

/// The classes that one word is in.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Classes(pub u32);

impl Classes {
    /// Looks up a word in lower case.
    pub fn of(word: &str) -> Self {
        static LEXICON: LazyLock<HashMap<&str, Classes>> = LazyLock::new(|| {
            let mut lexicon = HashMap::<_, Classes>::default();
            let mut section = 0;
            for line in include_str!("lexicon.txt").lines() {
                if let Some(heading) = line.strip_prefix("# ") {
                    let class = heading.split(':').next().and_then(Class::named);
                    section = 1 << class.expect("every heading names a class") as u32;
                } else {
                    line.split_whitespace()
                        .for_each(|w| lexicon.entry(w).or_default().0 |= section);
                }
            }
            lexicon
        });
        LEXICON.get(word).copied().unwrap_or_default()
    }

    pub fn has(self, class: Class) -> bool {
        self.0 & 1 << class as u32 != 0
    }

    /// Whether the word only holds a sentence together.
    pub fn are_functional(self) -> bool {
        use Class::*;
        [Determiner, Adverb, Intense, Mild, Opener, Auxiliary, Grammar, Verb, Passing]
            .into_iter()
            .any(|class| self.has(class))
    }
}

/// Phrases that are one thing though the grammar would take them apart.
pub(crate) const COMPOUNDS: &str = "fish and chips, mac and cheese, macaroni and cheese, \
    rock and roll, rock & roll, rock n roll, drum and bass, rhythm and blues, r & b, \
    sweet and sour, black and white, salt and vinegar, gin and tonic, bangers and mash, \
    love story, love stories, love songs, stand up, stand up comedy, coming of age, feel good, \
    slice of life, well done, found footage, thought provoking, make up, working out, eating out, \
    going out, take away, still life, super hero, super heroes";

/// The words that a contraction or a common spelling stands for.
pub(crate) fn expansion(word: &str) -> Option<(&str, Option<&'static str>)> {
    let (first, second) = match word {
        "can't" | "cant" | "cannot" => ("can", "not"),
        "won't" | "wont" => ("will", "not"),
        "ain't" | "aint" => ("am", "not"),
        "im" => ("i", "am"),
        "ive" => ("i", "have"),
        "wanna" => ("want", "to"),
        "gonna" => ("going", "to"),
        "let's" | "lets" => ("let", "us"),
        "it's" | "that's" | "what's" | "there's" | "here's" => (&word[..word.len() - 2], "is"),
        "its" | "thats" | "whats" | "theres" => (&word[..word.len() - 1], "is"),
        "dont" | "doesnt" | "didnt" | "isnt" | "arent" | "wasnt" | "havent" | "hasnt"
        | "wouldnt" | "couldnt" | "shouldnt" => (&word[..word.len() - 2], "not"),
        "favorite" | "fave" | "fav" => return Some(("favourite", None)),
        "favorites" | "faves" | "favs" => return Some(("favourites", None)),
        "alergic" => return Some(("allergic", None)),
        "luv" => return Some(("love", None)),
        "pls" | "plz" => return Some(("please", None)),
        _ => {
            const ENDINGS: [(&str, &str); 7] = [
                ("n't", "not"),
                ("'m", "am"),
                ("'re", "are"),
                ("'ve", "have"),
                ("'d", "would"),
                ("'ll", "will"),
                ("'s", "'s"),
            ];
            ENDINGS.iter().find_map(|(end, full)| Some((word.strip_suffix(end)?, *full)))?
        }
    };
    Some((first, Some(second)))
}
