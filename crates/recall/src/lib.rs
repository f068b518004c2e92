//! Finds the memories that answer a question, by words in any script and by meaning.
//!
//! The index lives in memory and does no I/O. The caller keeps the texts and, if it has an
//! embedder, supplies their vectors.
//!
//! ```
//! use nearlore_recall::{Entry, Index, Question};
//!
//! let mut index = Index::default();
//! index.push(Entry::new("You like green tea").standalone());
//! let jazz = index.push(Entry::new("Your sister loves jazz").standalone());
//!
//! let hits = index.search(&Question::new("What does my sister love?"), 10);
//! assert_eq!(hits[0].position, jazz);
//! assert!(index.search(&Question::new("What is the capital of Mongolia?"), 10).is_empty());
//! ```

mod dates;
mod dialogue;
mod english;
mod index;
mod meaning;
mod search;
mod terms;
mod tokens;
mod words;

pub use index::{Entry, Hit, Index, Question};
pub use tokens::estimate_tokens;
