//! Reads tastes, hard rules and facts from what people say.
//!
//! A small grammar reads what is plainly worded, and says nothing when in doubt. The [`reader`]
//! has a language model read the rest, and a [`Message`] settles between the two. The
//! [`Interpreter`] relates the user's words to a catalogue and to what is already believed.
//!
//! ```
//! use nearlore_speech::{Utterance, read_by_rule};
//!
//! let said = read_by_rule(&Utterance::new("I used to love horror but I can't stand it now"));
//! assert_eq!(said[0].claim.statement(), "Dislikes horror");
//! ```

mod dates;
mod erasure;
mod grammar;
mod interpreter;
mod lexicon;
mod message;
mod numbers;
pub mod reader;
mod relation;
mod reply;
mod statement;
mod wording;

pub use erasure::drop_borrowed_words;
pub use grammar::instruction::{Instruction, parse_instruction};
pub use grammar::read_by_rule;
pub use interpreter::{Interpretation, Interpreter, Requirement, Understood};
pub use message::Message;
pub use reader::Reader;
pub use relation::with_plain_relations;
pub use reply::{Reply, Verdict, read_reply};
pub use statement::{Statement, Utterance};
pub use wording::Wording;
