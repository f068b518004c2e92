//! What a head knows of a proposal: the words in and around it, and what the grammar made of them.

use crate::answers::Question;
use crate::clauses::Clause;
use crate::findings::Finding;
use crate::lexicon::Class;
use crate::pattern::Words;
use crate::proposals::is_parsed;
use crate::statement::{Holder, Utterance};
use crate::words::{self, Shape, Word};

/// How many words on either side of a span count as near it, and as its context.
pub(crate) const NEAR: usize = 8;
const CONTEXT: usize = 24;
const NEGATION: &str = "not|no|never|nothing|without|except|hate~|dislike~|avoid~|less|neither|nor";

const SCORNING: &str =
    "<scorn>|hate~|dislike~|not_like|not_a|not_my|not_care|not_into|not_enjoy|not_for";

/// An utterance, parsed.
pub(crate) struct Scene<'a> {
    pub utterance: &'a Utterance<'a>,
    pub words: &'a [Word],
    pub clauses: &'a [Clause<'a>],
    pub question: &'a Question,
}

impl Scene<'_> {
    /// The place of the clause that a finding was made in.
    pub fn clause_of(&self, finding: &Finding) -> usize {
        let ended = |clause: &Clause| words::span(clause.whole).end <= finding.span.start;
        self.clauses.partition_point(ended).min(self.clauses.len() - 1)
    }

    /// The features of a finding, and whether its topic is one of the catalogue's names.
    pub fn describe(&self, finding: &Finding) -> (Vec<String>, bool) {
        let Finding { statement, span, cue } = finding;
        let at = self.clause_of(finding);
        let clause = &self.clauses[at];
        let (before, inside, after) = around(clause.whole, finding);
        let (before, after) = (tail(before, NEAR), &after[..after.len().min(NEAR)]);
        let topic = words::split(&statement.topic, &self.utterance.names);
        let named = topic.iter().any(|word| word.shape == Shape::Name);
        let pointed = self.utterance.text.get(span.clone()) != Some(&statement.topic);

        let mut set = Set::default();
        let parsed = is_parsed(finding);
        let source = if parsed { "grammar" } else { cue };
        set.add("bias", "");
        set.add("source", format!("{source} named={named} pointed={pointed}"));
        set.add("lasting", format!("{source} {}", statement.lasting));
        set.add("own", statement.holder == Holder::User);
        if parsed {
            set.add("cue", cue.split(['|', ' ']).take(3).collect::<Vec<_>>().join(" "));
            set.add("claim", format!("{:?} named={named}", statement.claim));
            set.add("sure", format!("{:.1}", statement.confidence));
        }

        // A catalogue's name is a topic whatever its words, so only what is said of it matters.
        set.prefix = if named { "name " } else { "" };
        set.add("asks", format!("{:?} {}", self.question.of_list, self.question.asked));
        set.add("asserts", clause.asserts());
        set.add("clause", at.min(4));
        set.add("said", self.words.len().ilog2());
        set.add("negated", before.mentions(NEGATION) || pointed && inside.mentions(NEGATION));
        if named {
            let place = self.question.names.iter().rev().position(|name| *name == statement.topic);
            set.add("offered", format!("{place:?} of {}", self.question.names.len().min(3)));
        } else {
            self.topic(&mut set, &topic);
        }
        if pointed {
            set.runs("verdict", tail(inside, CONTEXT));
        } else {
            neighbours(&mut set, before, after);
        }
        let (earlier, _, later) = around(self.words, finding);
        let (earlier, later) = (tail(earlier, CONTEXT), &later[..later.len().min(CONTEXT)]);
        if named {
            set.runs("earlier", tail(earlier, NEAR));
            set.runs("later", later);
            set.add(
                "denial",
                earlier.mentions(SCORNING) || inside.mentions(SCORNING) || later.mentions(SCORNING),
            );
        } else {
            set.bag("said", earlier.iter().chain(later));
            set.bag("asked", tail(&self.question.words, CONTEXT));
        }

        set.names.sort_unstable();
        set.names.dedup();
        (set.names, named)
    }

    fn topic(&self, set: &mut Set, topic: &[Word]) {
        set.add("length", topic.len().min(5));
        set.bag("word", topic);
        for word in topic {
            set.add("classes", word.classes.0);
        }
        if let Some((first, last)) = topic.first().zip(topic.last()) {
            set.add("head", &last.text);
            set.add("shape", format!("{:?} {:?}", first.shape, last.shape));
            set.add("echoed", self.question.words.iter().any(|word| word.text == last.text));
            set.add(
                "times",
                self.words.iter().filter(|word| word.text == last.text).count().min(3),
            );
        }
        // Proposing a thing takes longer than asking a question, and the reply is about that thing.
        set.add("heard", (self.utterance.previous.len() / 16 + 1).ilog2());
        set.add("heard link", self.utterance.previous.contains("://"));
    }
}

/// The words next to a span, and those that lead up to the list that it is in.
fn neighbours(set: &mut Set, before: &[Word], after: &[Word]) {
    let listed = |word: &&Word| word.is_content() || word.among(",|and|or|/|a|an|some");
    let lead = &before[..before.len() - before.iter().rev().take_while(listed).count()];
    let end = &after[after.iter().take_while(listed).count()..];
    for length in 1..=3 {
        set.add(&format!("left{length}"), run(tail(before, length)));
        set.add(&format!("lead{length}"), run(tail(lead, length)));
    }
    for length in 1..=2 {
        set.add(&format!("right{length}"), run(&after[..after.len().min(length)]));
    }
    set.add("end", run(&end[..end.len().min(1)]));
    set.add("listed", (before.len() - lead.len() + after.len() - end.len()).min(6));
    set.bag("before", before);
    set.bag("after", after);
}

#[derive(Default)]
struct Set {
    prefix: &'static str,
    names: Vec<String>,
}

impl Set {
    fn add(&mut self, kind: &str, value: impl std::fmt::Display) {
        self.names.push(format!("{}{kind}:{value}", self.prefix));
    }

    fn bag<'w>(&mut self, kind: &str, words: impl IntoIterator<Item = &'w Word>) {
        for word in words {
            self.add(kind, token(word));
            for (class, name) in [(Class::Praise, "<praise>"), (Class::Scorn, "<scorn>")] {
                if word.is(class) {
                    self.add(kind, name);
                }
            }
        }
    }

    /// The words and their pairs.
    fn runs(&mut self, kind: &str, words: &[Word]) {
        self.bag(kind, words);
        words.windows(2).for_each(|pair| self.add(kind, run(pair)));
    }
}

fn token(word: &Word) -> &str {
    match word.shape {
        Shape::Name | Shape::Quotation => "<name>",
        _ if word.text == "\n" => ".",
        _ => &word.text,
    }
}

fn run(words: &[Word]) -> String {
    words.iter().map(token).collect::<Vec<_>>().join(" ")
}

fn tail(words: &[Word], length: usize) -> &[Word] {
    &words[words.len().saturating_sub(length)..]
}

/// The words before, in and after a finding's span.
fn around<'w>(words: &'w [Word], finding: &Finding) -> (&'w [Word], &'w [Word], &'w [Word]) {
    let (before, rest) =
        words.split_at(words.partition_point(|w| w.span.end <= finding.span.start));
    let (inside, after) = rest.split_at(rest.partition_point(|w| w.span.start < finding.span.end));
    (before, inside, after)
}
