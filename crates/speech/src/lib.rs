//! Reads tastes, hard rules and facts from what people say.

mod answers;
mod clauses;
mod cues;
mod facts;
mod findings;
mod instruction;
mod lexicon;
mod pattern;
mod rules;
mod statement;
mod subject;
mod topics;
mod words;

pub use instruction::{Instruction, parse_instruction};
use nearlore_model::Embedder;
pub use statement::{Claim, Holder, Statement, Utterance};

/// What the utterance states, in the order said. Deterministic, and needs no model.
pub fn read_by_rule(utterance: &Utterance) -> Vec<Statement> {
    let words = words::split(utterance.text, &utterance.names);
    let question = answers::Question::of(utterance);
    let findings = rules::find(utterance.text, &clauses::split(&words), &question);
    findings.into_iter().map(|finding| finding.statement).collect()
}

/// What the utterance states. An embedder that no head was trained on is not consulted.
pub fn read(utterance: &Utterance, _: &dyn Embedder) -> nearlore_model::Result<Vec<Statement>> {
    Ok(read_by_rule(utterance))
}
