//! The spans that may state a taste: what the grammar found, and the phrases that it passed over.

use std::ops::Range;

use crate::answers::Question;
use crate::clauses::{self, Clause, Mood};
use crate::cues::Sense;
use crate::features::{NEAR, Scene};
use crate::findings::{Finding, settle};
use crate::lexicon::Class;
use crate::pattern::Words;
use crate::rules::{self, SURE};
use crate::statement::{Claim, Holder, Statement, Utterance};
use crate::words::{self, Shape, Word};
use crate::{subject, topics};

/// The most proposals of one utterance that a head weighs, which bounds the work of the embedder.
const MOST_WEIGHED: usize = 48;
/// Within this many words the grammar seldom goes astray, and what it is sure of stands.
const BRIEF_UTTERANCE: usize = 12;
const BRIEF_CLAUSE: usize = 8;
/// How many of the previous turn's names "that one" may mean.
const MOST_EARLIER_NAMES: usize = 3;

/// The cues of findings that the grammar did not make.
const PHRASE: &str = "phrase";
const EARLIER_NAME: &str = "earlier name";

/// Without one of these, or a question to answer, a phrase is a passing mention.
const TASTE: &str = "i|we .. like~|love~|enjoy~|prefer~|hate~|dislike~|adore~|fan|keen|fancy|crave~|\
    mood|avoid~|usually|normally|typically";
const FAVOURING: &str =
    "favourite|favourites|something_like|anything_like|more_like|similar_to|<kind>_like";
/// A name needs one of these after it, or in the reply to it.
const OPINION: &str = "<praise>|<scorn>|like~|love~|enjoy~|prefer~|hate~|dislike~|adore~|favourite|\
    favourites|fan|into|keen|care~|nice|perfect|interesting|interested|cool|funny|classic|similar|\
    cute|scary|weird|cheesy|meh|pass|not_my|not_for_me|check_it|check_that|check_them|check_those";
/// Thanks are for the assistant, whatever praise comes with them.
const THANKING: &str = "thanks|thank|thx|cheers|help|bye|goodbye|have_a|you_are|you_have_been|talking|\
    chatting|got_it|question|point|to_know";
/// Meaning to try a thing is a wish for it.
const INTENDING: &str = "will|must|have_to|need_to|want_to|going_to|wait_to|forward_to have_to? \
    check~|watch~|rewatch~|try~|see~|read~|play~|add|give|look";
const POINTING: &str = "it|that|this|those|these|them|one|ones|both|all|either|not|pass";
const WISHING: &str = "would|want~|need~|looking|hoping|mood|fancy|crave~|will|maybe|perhaps|\
    something|sound~|seem~|looks|could|might";
/// An account of what happened answers a question without stating a taste.
const NARRATING: &str = "i|we|then had|went|bought|ate|did|got|took|made|was|were";
const REQUESTING: &str = "can|could|would|will|do you give|find|recommend|suggest|have|know";
/// What is over, or only heard of, is nobody's taste.
const DISOWNING: &str = "used_to|use_to|heard|apparently|everyone|everybody|people|critics|\
    to_know|to_miss|not_going|one_day";

/// A span that may state something, and what a head may know about it.
#[derive(Clone)]
pub struct Proposal {
    pub(crate) finding: Finding,
    pub(crate) features: Vec<String>,
    /// Whether the topic is one of the catalogue's names.
    pub(crate) named: bool,
    certain: bool,
}

impl Proposal {
    /// What it states, if it is accepted.
    pub fn statement(&self) -> &Statement {
        &self.finding.statement
    }

    /// The features that it has, each as `kind:value`. Only likes and dislikes have any.
    pub fn features(&self) -> &[String] {
        &self.features
    }

    /// The text whose vector a head reads. A name is a topic whatever it means, so it has none.
    pub fn text_to_embed(&self) -> Option<String> {
        (!self.named && !self.features.is_empty()).then(|| self.statement().topic.to_lowercase())
    }

    /// Whether the grammar read it. If not, the head chooses between liking and disliking.
    pub fn is_parsed(&self) -> bool {
        is_parsed(&self.finding)
    }

    /// Whether no head can overrule it, as with hard rules, facts and brief, plain tastes.
    pub fn is_certain(&self) -> bool {
        self.certain
    }
}

/// Everything that the utterance may state, in the order said.
pub fn propose(utterance: &Utterance) -> Vec<Proposal> {
    let words = words::split(utterance.text, &utterance.names);
    let clauses = clauses::split(&words);
    let question = Question::of(utterance);
    let mut findings = settle(rules::find(utterance.text, &clauses, &question));
    if !words.mentions("kidding|joking|jk") {
        let mut others = phrases(utterance.text, &clauses, &question, &findings);
        others.extend(earlier_names(&words, &clauses, &question, &findings));
        findings.extend(others);
    }

    let scene = Scene { utterance, words: &words, clauses: &clauses, question: &question };
    let mut room = MOST_WEIGHED;
    let mut proposals = Vec::new();
    for finding in findings {
        let is_taste = matches!(finding.statement.claim, Claim::Likes | Claim::Dislikes);
        let sure = finding.statement.confidence >= SURE;
        if is_taste && room > 0 {
            room -= 1;
            let (features, named) = scene.describe(&finding);
            let certain = is_plain(&finding, &clauses[scene.clause_of(&finding)], utterance.text);
            proposals.push(Proposal { finding, features, named, certain });
        } else if sure || !is_taste {
            proposals.push(Proposal { finding, features: Vec::new(), named: false, certain: true });
        }
    }
    proposals.sort_by_key(|proposal| proposal.finding.span.start);
    proposals
}

/// Whether a like or a dislike is worded so plainly and briefly that it needs no second opinion.
fn is_plain(finding: &Finding, clause: &Clause, source: &str) -> bool {
    let fits = |text: &str, words| text.split_whitespace().nth(words).is_none();
    let sure = finding.statement.confidence >= SURE;
    if fits(source, BRIEF_UTTERANCE) {
        let ordered = clause.passing || clause.words.starts("show|give|find me");
        return sure || ordered && is_parsed(finding);
    }
    // "The food is good" and a bare list say less than "I love" does.
    let worded = !finding.cue.ends_with('>') && finding.cue != "answer";
    // What comes after a clause may qualify it, so that counts too.
    let rest = &source[words::span(clause.words).start..words::span(clause.sentence).end];
    sure && worded && fits(rest, BRIEF_CLAUSE)
}

pub(crate) fn is_parsed(finding: &Finding) -> bool {
    !matches!(finding.cue, PHRASE | EARLIER_NAME)
}

/// The noun phrases that are no part of what the grammar found.
fn phrases(
    source: &str,
    clauses: &[Clause],
    question: &Question,
    parsed: &[Finding],
) -> Vec<Finding> {
    let mut found = Vec::new();
    let mut holder = Some(Holder::User);
    let (mut owned, mut avowed) = (false, false);
    for clause in clauses {
        if clause.whole.as_ptr() == clause.sentence.as_ptr() {
            holder = Some(Holder::User);
            let says = |pattern| clause.sentence.mentions(pattern);
            owned = !says(DISOWNING);
            avowed = says(TASTE) || says(FAVOURING);
        }
        let intends = clause.words.mentions(INTENDING) || clause.words.starts("or? like");
        let answers = question.asked && !clause.whole.mentions(NARRATING);
        let mut rest = clause.words;
        if let Some((holders, later)) = subject::people(source, rest, holder.as_ref()) {
            let named = rest[0].classes.0 == 0;
            if !named || later.starts("<verb>") {
                let unknown = rest.starts("he|she") && holders[0] == Holder::User;
                (holder, rest) = (holders.into_iter().next().filter(|_| !unknown), later);
            }
        }
        let request = clause.mood == Mood::Asked && clause.words.starts(REQUESTING);
        let Some(holder) = holder.as_ref().filter(|_| clause.mood == Mood::Asserted || request)
        else {
            continue;
        };
        let passing = request || intends || clause.passing || question.of_list == Sense::Wish;
        while !rest.is_empty() && found.len() < MOST_WEIGHED {
            let length = topics::phrase_length(rest);
            let name = rest[..length].iter().position(|word| word.shape == Shape::Name);
            let (phrase, later) = rest.split_at(name.map_or(length, |at| at.max(1)).max(1));
            rest = later;
            let Some(topic) = topics::topic(phrase).filter(|_| length > 0) else { continue };
            let prompted = if topic[0].shape == Shape::Name {
                question.of_list != Sense::Nothing
                    || intends
                    || later[..later.len().min(NEAR)].mentions(OPINION)
            } else {
                answers
            };
            if !(owned && (avowed || prompted)) {
                continue;
            }
            let span = words::span(topic);
            let written = &source[span.clone()];
            let taken = |old: &Finding| {
                let topic = &old.statement.topic;
                overlap(&old.span, &span) && (topic.contains(written) || written.contains(topic))
                    || topic.eq_ignore_ascii_case(written)
            };
            if !parsed.iter().any(taken) && !topic.iter().any(|word| word.is(Class::Relation)) {
                let lasting = !passing && !clause.words.mentions(WISHING);
                found.push(guess(PHRASE, holder.clone(), written, span, lasting));
            }
        }
    }
    found
}

/// The names in the previous turn, if the user gives an opinion without naming its object.
fn earlier_names(
    words: &[Word],
    clauses: &[Clause],
    question: &Question,
    parsed: &[Finding],
) -> Vec<Finding> {
    let verdict = clauses.iter().find(|clause| {
        let intends = clause.words.mentions(INTENDING) && clause.words.mentions(POINTING);
        clause.asserts()
            && (intends || clause.words.mentions(OPINION))
            && !clause.words.mentions(DISOWNING)
            // "Great!" is assent.
            && clause.words.iter().filter(|word| word.shape != Shape::Mark).count() > 1
            // "I like tea" has an object of its own.
            && (!clause.words.starts("i|we") || clause.words.mentions(POINTING))
            && (intends || !clause.whole.mentions(THANKING))
            && !clause.words.mentions("he|she|<relation>")
            && clause.words.iter().all(|word| word.shape != Shape::Name)
    });
    // The assistant's account of the user's tastes must not come back as evidence for them.
    let recited =
        !question.asked && question.words.mentions("you like|love|enjoy|prefer|liked|loved|said");
    let Some(clause) = verdict.filter(|_| !recited) else { return Vec::new() };
    let unmentioned = question.names.iter().filter(|name| {
        let repeated =
            |word: &Word| word.shape == Shape::Name && word.text.eq_ignore_ascii_case(name);
        !words.iter().any(repeated) && !parsed.iter().any(|old| old.statement.topic == **name)
    });
    // "Great!" welcomes a suggestion, and "I loved those" tells of a taste.
    let known =
        "liked|loved|enjoyed|hated|was|were|did|favourite|favourites|love|hate|both|classic";
    let lasting =
        !clause.passing && !clause.words.mentions(WISHING) && clause.words.mentions(known);
    let span = words::span(clause.whole);
    let finding = |name: &String| guess(EARLIER_NAME, Holder::User, name, span.clone(), lasting);
    unmentioned.rev().take(MOST_EARLIER_NAMES).map(finding).collect()
}

fn guess(
    cue: &'static str,
    holder: Holder,
    topic: &str,
    span: Range<usize>,
    lasting: bool,
) -> Finding {
    let plain = Statement::new(Claim::Likes, topic.into());
    let statement = Statement { holder, lasting, confidence: 0.0, strength: 0.7, ..plain };
    Finding { statement, span, cue }
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}
