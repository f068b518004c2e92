//! Words for a mood or a quality. A title that has one seldom has the quality: "Funny Games" is no
//! comedy, and "Lightbulb" is not "something lighter".

use nearlore_text::among;

/// These have other senses, so neither an item's words nor an embedder can be trusted with them.
const AMBIGUOUS: &str = "light dark heavy deep hard soft short long fast slow new old fresh warm \
    cool cheap expensive different similar popular famous recent modern classic mainstream obscure \
    smart dumb bright loud";
const MOODS: &str = "funny fun silly happy sad scary serious weird strange odd calm quiet gentle \
    cosy cozy easy simple quick clever romantic relaxing uplifting upbeat cheerful exciting intense \
    lighthearted light-hearted feel-good heartwarming gritty bleak tense creepy spooky violent \
    emotional mindless quirky witty wholesome epic hilarious frightening edgy";
/// Only the comparatives of these are qualities: "small" is a fair word for a product's title.
const SIZES: &str = "big small large little tall thin thick strong mild sweet spicy healthy nice";
/// The tags that answer to some of them, likeliest first.
const TAGS: [(&str, &str); 6] = [
    (
        "light lighthearted light-hearted funny fun silly upbeat cheerful happy witty hilarious",
        "comedy humour humor feel-good",
    ),
    ("scary frightening creepy spooky", "horror"),
    ("romantic", "romance"),
    ("dark gritty bleak", "noir film-noir crime thriller"),
    ("serious heavy deep emotional", "drama"),
    ("tense intense exciting", "thriller action"),
];

/// A word for a quality, in its plain form.
#[derive(Clone, Copy)]
pub(super) struct Quality(&'static str);

impl Quality {
    /// The quality that this word in lower case names, itself or as a comparative.
    pub fn of(word: &str) -> Option<Self> {
        let is_comparative = |plain: &&str| {
            let stem = plain.trim_end_matches(['e', 'y']);
            let ending = word.strip_prefix(stem).and_then(|rest| rest.strip_suffix("er"));
            ending.is_some_and(|it| it == "i" || it.len() <= 1 && stem.ends_with(it))
        };
        let all = || AMBIGUOUS.split_whitespace().chain(MOODS.split_whitespace());
        let compared = || all().chain(SIZES.split(' ')).find(is_comparative);
        all().find(|&plain| plain == word).or_else(compared).map(Self)
    }

    /// Whether only a tag can show that an item has it.
    pub fn needs_tag(self) -> bool {
        !among(self.0, MOODS)
    }

    pub fn tags(self) -> impl Iterator<Item = &'static str> {
        let answering = TAGS.into_iter().filter(move |(words, _)| among(self.0, words));
        answering.flat_map(|(_, tags)| tags.split(' '))
    }
}
