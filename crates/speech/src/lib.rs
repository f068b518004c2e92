//! Reads tastes, hard rules and facts from what people say.
//!
//! A small grammar reads what is plainly worded, and says nothing when in doubt. The [`reader`]
//! has a language model read the rest.
//!
//! ```
//! use nearlore_speech::{Claim, Utterance, read_by_rule};
//!
//! let said = read_by_rule(&Utterance::new("I used to love horror but I can't stand it now"));
//! assert_eq!((&said[0].claim, &*said[0].topic), (&Claim::Dislikes, "horror"));
//! ```

mod grammar;
mod inquiry;
pub mod reader;
mod reply;
mod statement;

pub use grammar::instruction::{Instruction, parse_instruction};
pub(crate) use grammar::lexicon::relation_key;
pub(crate) use grammar::own_words::own_words;
pub use grammar::read_by_rule;
pub use inquiry::taste_asked_about;
pub use reader::Reader;
pub use reply::{Reply, Verdict, read_reply};
pub use statement::{Claim, Holder, Statement, Utterance};

/// `text` with each word for a relation as a [`Holder`] has it, so that "mum" finds "mother".
pub fn with_plain_relations(text: &str) -> String {
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '-');
    let plain = words.map(|word| relation_key(word).unwrap_or_else(|| word.to_owned()));
    plain.collect::<Vec<_>>().join(" ")
}
