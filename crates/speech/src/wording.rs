//! Having the language model word the profile.
//!
//! Asked openly, it invents tastes. So a grammar lets it choose only among true sentences, and hard
//! rules are appended as they are.

use std::fmt;

use nearlore_core::Subject;
use nearlore_core::catalog::Catalog;
use nearlore_core::profile::{Fault, Outline};
use nearlore_model::{Control, Error, Grammar, LanguageModel, Prompt, Request, Scope};

use crate::reader::escaped;

const MAX_TOKENS: usize = 160;

/// What became of the profile in one maintenance.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wording {
    /// The strongest beliefs are the same, so the profile is too.
    Unchanged,
    /// The model worded it, and the wording passed the check.
    ByModel,
    /// There is no model, so it is worded plainly.
    NoModel,
    /// The model's wording failed the check, so it is worded plainly.
    Rejected(Fault),
    /// The model failed with this message. The plain wording stands until it succeeds.
    Failed(String),
    /// There was no time, or the beliefs changed meanwhile. The plain wording stands until next time.
    Postponed,
}

impl Wording {
    /// Words the outline. The text is the model's, if that passed the check.
    pub fn attempt(
        model: Option<&dyn LanguageModel>,
        scope: &Scope,
        outline: &Outline,
        catalog: &Catalog,
        control: &Control,
    ) -> (Self, Option<String>) {
        let Some(model) = model else { return (Self::NoModel, None) };
        let request = Request::new(prompt(scope, outline), MAX_TOKENS).grammar(grammar(outline));
        match model.generate(&request, control) {
            // A host's model may ignore the grammar, so the check has the last word.
            Ok(reply) => match outline.check(&reply.text, catalog) {
                Ok(()) => (Self::ByModel, Some(reply.text.trim().to_owned())),
                Err(fault) => (Self::Rejected(fault), None),
            },
            Err(Error::Interrupted | Error::OutOfTime) => (Self::Postponed, None),
            Err(error) => (Self::Failed(error.to_string()), None),
        }
    }

    /// Whether another attempt could do better.
    pub fn is_worth_repeating(&self) -> bool {
        matches!(self, Self::Failed(_) | Self::Postponed)
    }
}

fn prompt(scope: &Scope, outline: &Outline) -> Prompt {
    let lists =
        [("Loves", &outline.loves), ("Likes", &outline.likes), ("Avoids", &outline.dislikes)];
    let notes: Vec<String> = lists
        .iter()
        .filter(|(_, list)| !list.is_empty())
        .map(|(verb, list)| format!("{verb}: {}", Outline::list(list)))
        .collect();
    Prompt::new(scope.clone())
        .system("You turn notes about a person's taste into a warm, natural description addressed to them. Add nothing.")
        .user(notes.join("\n"))
}

/// A small model asked an open question invents tastes. So it chooses among true sentences: how
/// each begins, its verb, and the order of the subjects.
fn grammar(outline: &Outline) -> Grammar {
    const LOVE: &str = "(You|Above all, you|Most of all, you) (love|adore|really enjoy|have a passion for|are a big fan of|keep coming back to|are especially drawn to)";
    const LIKE: &str =
        "(enjoy|like|appreciate|have a soft spot for|have a taste for|are drawn to|are fond of)";
    const AVOID: &str =
        "(tend to avoid|steer clear of|stay away from|are not keen on|don't enjoy|shy away from)";
    let mut pattern = String::new();
    let mut add = |opening: &str, joining: &str, verbs: &str, subjects: &[Subject]| {
        if !subjects.is_empty() {
            let start = if pattern.is_empty() { opening } else { joining };
            pattern += &format!("{start}{verbs} {}", any_order(subjects));
        }
    };
    add("", "", LOVE, &outline.loves);
    add("You ", r"(\. You also |, and you also |\. Besides, you )", LIKE, &outline.likes);
    add("You ", r"(\. You |, but you |\. However, you |, though you )", AVOID, &outline.dislikes);
    Grammar::Regex(pattern + r"\.")
}

/// The strongest subject first, and the others in any rotation.
fn any_order(subjects: &[Subject]) -> String {
    let rotations = (0..subjects.len().max(2) - 1).map(|turn| {
        let mut order = subjects.to_vec();
        order[1..].rotate_left(turn);
        escaped(&Outline::list(&order))
    });
    format!("({})", rotations.collect::<Vec<_>>().join("|"))
}

impl fmt::Display for Wording {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unchanged => f.write_str("the profile is unchanged"),
            Self::ByModel => f.write_str("the model worded the profile"),
            Self::NoModel => f.write_str("there is no model, so the profile is worded plainly"),
            Self::Rejected(fault) => {
                write!(f, "the model's profile was rejected ({fault}), so it is worded plainly")
            }
            Self::Failed(cause) => write!(f, "the profile is worded plainly for now: {cause}"),
            Self::Postponed => {
                f.write_str("the profile is worded plainly until the next maintenance")
            }
        }
    }
}
