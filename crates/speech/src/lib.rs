//! Reads tastes, hard rules and facts from what people say.
//!
//! A grammar proposes spans, and a small trained [`head`] keeps those that it is sure enough of.
//!
//! ```
//! use nearlore_speech::{Claim, Utterance, read_by_rule};
//!
//! let said = read_by_rule(&Utterance::new("I used to love horror but I can't stand it now"));
//! assert_eq!((&said[0].claim, &*said[0].topic), (&Claim::Dislikes, "horror"));
//! ```

mod answers;
mod clauses;
mod cues;
mod facts;
mod features;
mod findings;
pub mod head;
mod inquiry;
mod instruction;
mod lexicon;
mod pattern;
mod proposals;
mod reply;
mod rules;
mod statement;
mod subject;
mod topics;
mod words;

use std::sync::LazyLock;

use head::Head;
pub use inquiry::taste_asked_about;
pub use instruction::{Instruction, parse_instruction};
use nearlore_model::Embedder;
pub use reply::{Reply, Verdict, read_reply};
pub use statement::{Claim, Holder, Statement, Utterance};

static WITH_VECTORS: LazyLock<Head> = LazyLock::new(|| shipped(include_str!("../speech.tsv")));
static WORDS_ONLY: LazyLock<Head> = LazyLock::new(|| shipped(include_str!("../speech-words.tsv")));

/// What the utterance states, in the order said. This is the better reader. An embedder that its
/// head was not trained on is not consulted, and the result is then that of [`read_by_rule`].
///
/// # Errors
/// Only the embedder's own.
pub fn read(
    utterance: &Utterance,
    embedder: &dyn Embedder,
) -> nearlore_model::Result<Vec<Statement>> {
    if !WITH_VECTORS.knows(embedder) {
        return Ok(read_by_rule(utterance));
    }
    WITH_VECTORS.decide_with(&head::propose(utterance), embedder)
}

/// What the utterance states, in the order said, by the grammar and weights on words alone.
/// Deterministic, and needs no model.
pub fn read_by_rule(utterance: &Utterance) -> Vec<Statement> {
    WORDS_ONLY.decide(&head::propose(utterance))
}

/// `text` with each word for a relation as a [`Holder`] has it, so that "mum" finds "mother".
pub fn with_plain_relations(text: &str) -> String {
    let text = text.to_lowercase();
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '-');
    words.map(lexicon::relation_key).collect::<Vec<_>>().join(" ")
}

fn shipped(text: &str) -> Head {
    Head::parse(text).expect("the trainer writes heads that parse")
}
