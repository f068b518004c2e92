//! Reads clauses one after another, carrying along who and what is being talked about.

mod recording;

use crate::answers::Question;
use crate::clauses::{Clause, Mood};
use crate::cues::{EFFECTS, ORDERS, STATES, Sense, VERBS, VERDICTS};
use crate::findings::Finding;
use crate::lexicon::Class;
use crate::pattern::Words;
use crate::statement::{Claim, Holder};
use crate::subject::{self, Manner, Predicate};
use crate::words::{self, Shape, Word};
use crate::{facts, topics};

/// The confidence of a first-person statement with a plain object.
pub(crate) const SURE: f32 = 0.9;
/// The confidence of a reading that the wording only suggests.
const LIKELY: f32 = 0.6;
/// After "no", these say that there is nothing to ask for, or that "no" was an answer.
const NO_WISHES: &str = "specific|particular|special|real|other|strong|just|only|time|goal~|\
    preference~|restriction~|requirement~|allergy|allergies|occasion~|favourite|favourites";
/// "It" stands for at most this many things.
const MOST_ANTECEDENTS: usize = 8;

pub(crate) fn find(source: &str, clauses: &[Clause], question: &Question) -> Vec<Finding> {
    let mut reading = Reading {
        source,
        question,
        findings: Vec::new(),
        holders: vec![Holder::User],
        other: None,
        antecedents: question.topics.iter().take(MOST_ANTECEDENTS).cloned().collect(),
        last: None,
    };
    for (at, clause) in clauses.iter().enumerate() {
        if clause.asserts() {
            reading.clause(clause, at == 0);
        } else {
            reading.notice_names(clause);
        }
    }
    reading.findings
}

struct Reading<'a> {
    source: &'a str,
    question: &'a Question,
    findings: Vec<Finding>,
    /// The subject of the last clause, which a clause without one shares.
    holders: Vec<Holder>,
    /// Who "he" or "she" is.
    other: Option<Holder>,
    /// What "it" is.
    antecedents: Vec<String>,
    /// What the last clause said of that, for "…but I don't" and "…not anymore".
    last: Option<Sense>,
}

impl Reading<'_> {
    fn clause(&mut self, clause: &Clause, first: bool) {
        let words = clause.words;
        let recants = !first && matches!(words, [only] if only.text == "not");
        if recants || words.starts("i_am|i_was? kidding|joking|jk $") {
            // The joke is the last thing said. An allergy before it stands.
            self.findings.pop();
            self.findings.retain(|finding| finding.statement.claim == Claim::Never);
            return;
        }
        if clause.whole.as_ptr() == clause.sentence.as_ptr() {
            self.holders = vec![Holder::User];
        }
        let read = first && self.yes_or_no(clause)
            || self.possession(clause)
            || self.favourite_of(clause)
            || self.about_people(clause)
            || self.echo(clause)
            || self.about_thing(clause)
            || self.order(clause)
            || self.without_subject(clause)
            || first && self.short_answer(clause);
        if !read {
            self.last = None;
            self.notice_names(clause);
        }
    }

    /// After "I watched Alien", "it" is Alien, and after "Horror?" it is horror.
    fn notice_names(&mut self, clause: &Clause) {
        let words = clause.words;
        let echoed = clause.mood == Mood::Asked && words.iter().all(Word::is_content);
        let tried = words.after("i|we have|had? watched|saw|seen|read|tried|played|finished|had");
        let raised = words.after("about|as_for|regarding").or(echoed.then_some(words));
        let items = tried.or(raised).map(|object| topics::list(object).items).unwrap_or_default();
        let mut named: Vec<&[Word]> = items.iter().map(|item| item.words).collect();
        if named.is_empty() {
            named.extend(words.chunks(1).rfind(|word| word[0].shape == Shape::Name));
        }
        if !named.is_empty() {
            self.antecedents =
                named.iter().take(MOST_ANTECEDENTS).map(|n| self.written(n)).collect();
        } else if words.iter().any(|word| word.is_content() && !word.is(Class::Vague))
            && !words.mentions("it|that|them|those|this")
        {
            self.antecedents.clear();
        }
    }

    /// "Yes" or "not really", after "Do you like jazz?"
    fn yes_or_no(&mut self, clause: &Clause) -> bool {
        let asked = self.question.of_yes;
        let sense = if clause.whole.starts("no|nope|nah|not_really|not_at_all|not_much ,? $") {
            asked.opposite()
        } else if clause
            .whole
            .starts("oh? yes|yeah|yep|yup|absolutely|definitely|of_course|very_much")
        {
            asked
        } else {
            return false;
        };
        self.last = Some(asked);
        self.state_again(clause, "yes or no", sense);
        sense != Sense::Nothing && (clause.words.starts("$") || clause.words.starts("not"))
    }

    /// "My favourite director is X", "my sister's name is Ann".
    fn possession(&mut self, clause: &Clause) -> bool {
        let words = clause.words.after("one_of|some_of?").unwrap_or(clause.words);
        let owner = subject::people(self.source, words, self.other.as_ref())
            .and_then(|(holders, rest)| Some((holders, rest.after("'s")?)))
            .or_else(|| Some((vec![self.other.clone()?], words.after("his|her|their")?)))
            .or_else(|| Some((vec![Holder::User], words.after("my|our")?)))
            .or_else(|| words.starts("favourite").then(|| (vec![Holder::User], words)));
        let Some((holders, owned)) = owner else { return false };
        let Some(found) = owned.matching("* is|are|'s|:|would_be|has_to_be|have_to_be|include~")
        else {
            return false;
        };
        let (noun, value) = (found.gap.unwrap_or_default(), found.rest);
        let sense = match () {
            () if noun.mentions("least favourite|favourites")
                || noun.mentions("pet hate|peeve") =>
            {
                Sense::Hate
            }
            () if noun.mentions("favourite|favourites|go-to|hobby|hobbies|passion") => Sense::Love,
            () if noun.starts("allergy|allergies $") => Sense::Allergy,
            () => {
                let Some((attribute, value)) = facts::owned(noun, value) else { return false };
                self.set_holders(holders);
                self.push_fact(attribute, self.written(value), value);
                return true;
            }
        };
        self.set_holders(holders);
        self.state(clause, Predicate::plain("my favourite", sense, value), SURE)
    }

    /// "Jazz is my sister's favourite."
    fn favourite_of(&mut self, clause: &Clause) -> bool {
        let Some(found) = clause.words.matching("* is|are") else { return false };
        let owner = subject::people(self.source, found.rest, None);
        let Some((holders, _)) = owner.filter(|(_, rest)| rest.starts("'s favourite $")) else {
            return false;
        };
        self.set_holders(holders);
        let thing = found.gap.unwrap_or_default();
        self.state(clause, Predicate::plain("my favourite", Sense::Love, thing), SURE)
    }

    /// "I love jazz", "my sister is allergic to nuts", "I don't".
    fn about_people(&mut self, clause: &Clause) -> bool {
        let Some((holders, rest)) = subject::people(self.source, clause.words, self.other.as_ref())
        else {
            return false;
        };
        // "Jazz is fine" starts as "Tom is vegan" does.
        let bare_name = clause.words[0].classes.0 == 0;
        if bare_name
            && subject::predicate(rest, EFFECTS, VERDICTS).is_some_and(|it| it.object.starts("$"))
        {
            return false;
        }
        let before = (self.holders.clone(), self.other.clone());
        self.set_holders(holders);
        let read = self.predicate(clause, rest, SURE) || self.opinion(clause, rest);
        if !read && bare_name {
            (self.holders, self.other) = before;
        }
        read || !bare_name && self.ellipsis(clause, rest)
    }

    fn predicate(&mut self, clause: &Clause, words: &[Word], confidence: f32) -> bool {
        if let Some((sense, topic, value)) = facts::described(self.source, words) {
            self.antecedents = vec![topic.clone()];
            self.last = Some(sense);
            if !words.mentions("used_to|was|were") {
                self.push(clause, "is", sense, topic, words::span(value), SURE);
            }
            return true;
        }
        let found = subject::predicate(words, VERBS, STATES).or_else(|| {
            let habit =
                words.first().is_some_and(|w| w.among("usually|always|often|mostly|normally"));
            let habit = habit && words.starts(topics::CONSUMING);
            habit.then(|| Predicate::plain("usually", Sense::Habit, words))
        });
        found.is_some_and(|found| self.state(clause, found, confidence))
    }

    /// "I find opera boring", "my sister thinks jazz is great".
    fn opinion(&mut self, clause: &Clause, words: &[Word]) -> bool {
        let verdicts = [
            ("find~|found * <scorn> $", Sense::Dislike, Sense::Nothing),
            ("find~|found * <praise>|relaxing|fascinating $", Sense::Like, Sense::Nothing),
            ("think~|thought that? * is|are|was <scorn> $", Sense::Dislike, Sense::Nothing),
            ("think~|thought that? * is|are|was <praise> $", Sense::Like, Sense::Nothing),
            ("think i like|enjoy|liked|would_like|would_enjoy", Sense::Nothing, Sense::Dislike),
        ];
        subject::predicate(words, &verdicts, &[])
            .is_some_and(|found| self.state(clause, found, SURE))
    }

    /// "…but I don't", "…and I still do".
    fn ellipsis(&mut self, clause: &Clause, words: &[Word]) -> bool {
        let ended = Manner::steps(words).skip(1).find(|(_, rest)| rest.starts("any_more? $"));
        let Some(((manner, _), last)) = ended.zip(self.last) else { return false };
        self.state_again(clause, "ellipsis", if manner.negated { last.opposite() } else { last });
        true
    }

    /// "…and so does Tom", "…but not anymore", "…but not country".
    fn echo(&mut self, clause: &Clause) -> bool {
        let (words, Some(last)) = (clause.words, self.last) else { return false };
        let also = words.after("so|neither|nor do|does|am|is");
        if let Some((holders, _)) = also.and_then(|rest| subject::people(self.source, rest, None)) {
            self.set_holders(holders);
            self.state_again(clause, "so do", last);
        } else if words.starts("not_anymore|not_any_more|no_longer|not_now|not_these_days $") {
            self.state_again(clause, "not anymore", last.opposite());
        } else if words.starts("still do|does|am|is $") {
            self.state_again(clause, "still do", last);
        } else if let Some(object) = words.after("not").filter(|rest| !rest.starts("a|much|into")) {
            return self.state(clause, Predicate::plain("but not", last.opposite(), object), SURE);
        } else {
            return false;
        }
        true
    }

    /// "Horror is not my thing", "opera bores me".
    fn about_thing(&mut self, clause: &Clause) -> bool {
        let words = clause.words;
        let verb = (1..words.len().min(16)).find_map(|at| {
            Some((&words[..at], subject::predicate(&words[at..], EFFECTS, VERDICTS)?))
        });
        let Some((thing, found)) = verb else { return false };
        let listing = topics::list(thing);
        let named = thing.iter().any(|word| word.is_title() || word.is(Class::Genre));
        let pointed = topics::points_back(thing);
        // "Dinner was great" and "the traffic is awful" are news, not tastes.
        let mere_verdict = found.pattern.ends_with('>') || found.sense == Sense::Allow;
        let definite = listing.items.iter().any(|item| item.definite);
        let news = !named && !pointed && (found.manner.past || definite || clause.passing);
        // "That's great" more often answers the assistant than judges a thing.
        let assent =
            pointed && (thing.starts("that|this $") && !found.manner.past || found.manner.wished);
        if !(listing.complete || pointed) || mere_verdict && (news || assent) {
            return false;
        }
        self.holders = vec![Holder::User];
        let plain = !mere_verdict || !pointed && found.object.starts("$");
        self.state(clause, Predicate { object: thing, ..found }, if plain { SURE } else { LIKELY })
    }

    /// "Never horror", "stop suggesting musicals".
    fn order(&mut self, clause: &Clause) -> bool {
        let words = clause.words;
        let order = ORDERS.iter().find_map(|&(pattern, sense)| {
            let found = words.matching(pattern)?;
            Some(Predicate::plain(pattern, sense, found.gap.unwrap_or(found.rest)))
        });
        let Some(order) = order else { return false };
        // "No horror" is a rule; "no milk in the fridge" and "never liked jazz" are not.
        if matches!(order.pattern, "no" | "* allergy $") || order.pattern.starts_with("never again")
        {
            let report =
                |word: &Word| word.text.ends_with("ed") || word.among("left|available|yet");
            let verb =
                order.object.first().is_some_and(|word| word.is(Class::Verb) && !word.is_title());
            let ends = order.object.first().into_iter().chain(order.object.last());
            let declined = order.object.mentions(NO_WISHES);
            if verb
                || declined
                || !topics::list(order.object).complete
                || ends.into_iter().any(report)
            {
                return false;
            }
        }
        if !words.starts("no|nothing") {
            self.holders = vec![Holder::User];
        }
        self.state(clause, order, SURE)
    }

    /// "Love jazz", "not a fan of opera", "…and hates tea".
    fn without_subject(&mut self, clause: &Clause) -> bool {
        let words = clause.words;
        let continues = self.last.is_some() && clause.whole.as_ptr() != clause.sentence.as_ptr();
        let elliptic = "love|loved|loving|hate|hated|adore|prefer|enjoy|enjoyed|liked|never|not|\
            no_longer|gone|used_to|do_not|did_not|can_not|looking_for";
        if (continues || words.starts(elliptic)) && self.predicate(clause, words, SURE) {
            return true;
        }
        let (negated, rest) =
            words.after("not|no_longer").map_or((false, words), |rest| (true, rest));
        if let Some(object) = rest.after("a? big|huge|massive fan of") {
            let sense = if negated { Sense::Dislike } else { Sense::Love };
            return self.state(clause, Predicate::plain("big fan of", sense, object), SURE);
        }
        let known =
            "allergic|into|a_fan|fan|keen|big_on|fond|obsessed|sick|tired|fed_up|much_of|in_the";
        let manner = Manner { negated, copula: true, ..Manner::default() };
        let found = subject::cue(rest, STATES, manner);
        let found = found.filter(|found| rest.starts(known) || found.pattern == "* intolerant");
        found.is_some_and(|found| self.state(clause, found, SURE))
    }

    /// "Mostly jazz", after "What music do you like?"
    fn short_answer(&mut self, clause: &Clause) -> bool {
        let listing = topics::list(clause.words);
        if let [item] = listing.items[..]
            && item.words.starts("<diet> $")
            && self.question.words.mentions("diet|dietary")
        {
            return self.state(
                clause,
                Predicate::plain("answer", Sense::Fact("diet"), item.words),
                SURE,
            );
        }
        let answer = Predicate::plain("answer", self.question.of_list, clause.words);
        let plain = listing.items.iter().all(|item| item.words.len() <= 3);
        listing.complete && self.state(clause, answer, if plain { SURE } else { LIKELY })
    }

    fn set_holders(&mut self, holders: Vec<Holder>) {
        self.other = holders.iter().find(|&it| *it != Holder::User).cloned().or(self.other.take());
        self.holders = holders;
    }

    fn written(&self, words: &[Word]) -> String {
        self.source[words::span(words)].to_owned()
    }
}
