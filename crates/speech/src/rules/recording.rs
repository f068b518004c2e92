//! Turns a cue and its object into findings.

use std::ops::Range;

use super::{LIKELY, MOST_ANTECEDENTS, Reading, SURE};
use crate::clauses::{Clause, Mood};
use crate::cues::Sense;
use crate::findings::Finding;
use crate::lexicon::Class;
use crate::pattern::Words;
use crate::statement::{Claim, Statement};
use crate::subject::Predicate;
use crate::words::{self, Word};
use crate::{facts, topics};

/// "I don't usually eat breakfast" is no rule.
const SELDOM: &str = "not_usually|not_normally|not_often|not_eat_much|not_eat_a_lot|not_drink_much";
/// A comparison or a time after a list leaves its meaning plain.
const ASIDES: &str = "more_than|better_than|rather_than|than|over|to|when|while|during|in_the_morning|in_the_evening|at_night|at_the_weekend";

impl Reading<'_> {
    /// Records a cue's sense for each thing in its object, and says whether there was any.
    pub(super) fn state(&mut self, clause: &Clause, found: Predicate, confidence: f32) -> bool {
        let Predicate { pattern, manner, object, .. } = found;
        let sense = found.sense_in(clause.mood == Mood::Conditional);
        let silent = if manner.former { Sense::Nothing } else { sense };
        if let Sense::Fact(attribute) | Sense::NoLonger(attribute) = sense {
            let Some(value) = facts::value(attribute, object) else { return false };
            self.push(clause, pattern, silent, self.written(value), words::span(value), confidence);
        } else if topics::points_back(object) || object.starts("$") && pattern.contains("allergic")
        {
            self.state_again(clause, pattern, silent);
        } else {
            let listing = topics::list(found.activity().unwrap_or(object));
            if listing.items.is_empty() {
                return false;
            }
            let discussed = !self.question.words.is_empty();
            for item in &listing.items {
                let sense = if item.excepted { silent.opposite() } else { silent };
                let plain = (listing.complete || listing.rest.starts(ASIDES))
                    && !(item.definite && discussed);
                let hard = matches!(sense, Sense::Ban | Sense::Allergy | Sense::Allow);
                let confidence = if plain || hard { confidence } else { LIKELY };
                // "I can't eat some foods due to…" bans nothing that it names.
                if hard && !listing.complete && item.words.iter().all(|word| word.is(Class::Kind)) {
                    continue;
                }
                let (topic, span) = (self.written(item.words), words::span(item.words));
                self.push(clause, pattern, sense, topic, span, confidence);
            }
            let kept = listing.items.iter().filter(|item| !item.excepted).take(MOST_ANTECEDENTS);
            self.antecedents = kept.map(|item| self.written(item.words)).collect();
        }
        self.last = Some(sense);
        true
    }

    /// Records a sense for whatever was last talked about.
    pub(super) fn state_again(&mut self, clause: &Clause, cue: &'static str, sense: Sense) {
        // In "I'm vegan, so I don't eat that", "that" is not the diet.
        if matches!(self.last, Some(Sense::Fact(_))) && sense == Sense::Ban {
            return;
        }
        for topic in self.antecedents.clone() {
            self.push(clause, cue, sense, topic, words::span(clause.whole), SURE);
        }
    }

    pub(super) fn push(
        &mut self,
        clause: &Clause,
        cue: &'static str,
        sense: Sense,
        topic: String,
        span: Range<usize>,
        confidence: f32,
    ) {
        let sense = match sense {
            Sense::Ban if clause.passing => Sense::Refusal,
            Sense::Ban if clause.words.mentions(SELDOM) => Sense::Dislike,
            _ => sense,
        };
        let Some(mut statement) = sense.statement(topic) else { return };
        if matches!(statement.claim, Claim::Likes | Claim::Dislikes) {
            statement.lasting &= !clause.passing;
            statement.strength = (statement.strength + clause.emphasis).clamp(0.4, 1.0);
        }
        let suggested = !statement.lasting || sense == Sense::Habit || cue == "interested in";
        statement.confidence = if suggested { LIKELY } else { confidence };
        self.record(statement, span, cue);
    }

    pub(super) fn push_fact(&mut self, attribute: String, topic: String, value: &[Word]) {
        self.record(Statement::new(Claim::Fact { attribute }, topic), words::span(value), "my");
    }

    fn record(&mut self, statement: Statement, span: Range<usize>, cue: &'static str) {
        self.findings.extend(self.holders.iter().map(|holder| Finding {
            statement: Statement { holder: holder.clone(), ..statement.clone() },
            span: span.clone(),
            cue,
        }));
    }
}
