//! What a word is. The catalogue, rules, erasure, recall, imports and the reader all ask here.
//!
//! | to | use |
//! | --- | --- |
//! | compare two texts | [`normalize`] |
//! | derive an id, a hash or anything else that is stored | [`lowercase`] or [`compose`], which never change |
//! | split a text | [`words`] |
//! | find words in a text | [`Phrase`] |
//! | tell whether two subjects are one | [`keywords`], [`same_words`] |
//! | index for search | [`stem`] |
//! | compare meanings | [`Vector`] |
//! | blank keys, passwords and card numbers | [`without_secrets`] |
//!
//! ```
//! use nearlore_text::{Phrase, keywords};
//!
//! assert!(Phrase::new("Zoe Muller").is_in("Lunch with Zoë Müller's team"));
//! assert!(!Phrase::new("Ann").is_in("planning"));
//! assert_eq!(keywords("Horror movies"), keywords("horror"));
//! assert_ne!(keywords("C++"), keywords("C#"));
//! ```

mod normal;
mod phrase;
mod secret;
mod stem;
mod subject;
mod vector;
mod word;

pub use normal::{compose, is_mostly_latin, lowercase, normalize, one_line};
pub use phrase::{Phrase, is_in_compound};
pub use secret::{REDACTED, blank_answer, blank_secrets, is_secret, without_secrets};
pub use stem::{is_stop_word, singular, stem};
pub use subject::{different_media, has_keywords, keywords, numerals, same_words};
pub use vector::{Query, Vector, dot};
pub use word::{Kind, Word, among, smallest_words, words};
