//! What a reader finds, and which of two findings on one topic stands.

use std::ops::Range;

use foldhash::HashMap;

use crate::statement::{Claim, Statement};

/// A statement, and how the rules came by it.
#[derive(Clone)]
pub(crate) struct Finding {
    pub statement: Statement,
    /// The bytes of the topic, or of the clause that points back at it.
    pub span: Range<usize>,
    pub cue: &'static str,
}

/// Keeps the last word on each topic, but lets only a retraction replace a hard rule: "I'm allergic
/// to nuts, though I love them".
pub(crate) fn settle(findings: Vec<Finding>) -> Vec<Finding> {
    let mut settled: Vec<Finding> = Vec::new();
    let mut places = HashMap::default();
    for finding in findings {
        let new = &finding.statement;
        let about = match &new.claim {
            Claim::Fact { attribute } if attribute != "diet" => (true, attribute.clone()),
            _ => (false, new.topic.to_lowercase()),
        };
        let place = *places.entry((new.holder.clone(), about)).or_insert(settled.len());
        let Some(old) = settled.get_mut(place) else {
            settled.push(finding);
            continue;
        };
        let was = &old.statement;
        let stands = match was.claim {
            Claim::Never => new.claim != Claim::Allowed && !new.allergy,
            _ => {
                was.lasting && !new.lasting
                    || was.claim == new.claim && was.confidence > new.confidence
            }
        };
        if !stands {
            *old = finding;
        }
    }
    settled
}
