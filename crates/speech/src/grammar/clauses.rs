//! Reads a message's sentences, clause by clause.

use super::FOREIGN;
use super::answers::Question;
use super::cues::{Cue, IMPERSONAL, Object, PERSONAL, Sense};
use super::pattern::{CONNECTIVES, Words};
use super::subject::Subject;
use super::topics::{self, Strictness};
use super::words::{self, Shape, Word};
use crate::Statement;
use crate::lexicon::Class;
use crate::relation::takes_one_value;
use crate::statement::fact;

/// Words before a clause that leave its meaning alone.
const PREAMBLES: &[&str] = &[
    "can_you|could_you? remember|note|keep_in_mind|bear_in_mind|do_not_forget that|this? :?",
    "by_the_way|for_the_record|to_be_clear|to_be_honest|just_so_you_know|from_now_on|these_days :?",
    "good_news|update|correction|reminder|important|fyi|btw|ps|about_me|thank_you :?",
    "i have? changed my mind :?",
    "it? turns out that?",
    "my|the doctor|gp|allergist|test|tests says|said|say|told_me that?",
    "as|like? i said|told_you that?",
];
/// With one of these in it, a sentence gives at most a protection.
const DOUBTS: &str = "if|unless|whether|maybe|perhaps|probably|apparently|almost|supposedly|\
    ,_kind_of|,_sort_of|i_guess|no_drama|no_action|just_love|yeah_right|oh_great|oh_sure|/_s|🙄|🙃";
/// "I don't usually eat meat" is no rule, and "I don't just like it" is no dislike.
const PARTIAL: &str = "usually|normally|often|generally|typically|mostly|sometimes|occasionally|\
    regularly|not_always|not_just|not_only|not_simply";
const ASKING: &str = "<auxiliary>|what|which|who|where|when|why|how|any|anything";
/// After one of these, "I'm allergic to…" within a clause is not the user's claim.
const DISOWNING: &str = "if|whether|unless|when|why|not|never|you_think|thought|believe~|assume~|\
    hope~|say~|tell~|told|ask~|lie~|like|case|sure|wonder~|mean~|write|story|words|phrase|<text>|\0";
const POINTERS: &str = "it|them|that_one|that";
/// A list of more words than this is gone through only once, which keeps the time linear.
const LONG_LIST: usize = 32;

/// What has been read of a message so far.
pub(super) struct Reading<'a> {
    pub found: Vec<(Sense, Statement)>,
    /// Whether every clause was read, and none was in doubt.
    pub understood: bool,
    source: &'a str,
    question: &'a Question<'a>,
    /// Whether the rest of the message may be someone else's text.
    distanced: bool,
    /// Whether only a protection is believed here.
    guarded: bool,
    /// Whether this sentence is about the moment, as with "tonight".
    passing: bool,
    /// The subject of the last clause, which "she" or a clause with none takes over.
    subject: Option<Subject>,
    /// The sense and the topics of the last clause, which "it" stands for.
    last: Option<(Sense, Vec<&'a str>)>,
    /// How many clauses of this sentence, and how many sentences, have gone before.
    clauses: usize,
    sentences: usize,
    /// The byte at which the last long list ended.
    listed_to: usize,
}

impl<'a> Reading<'a> {
    pub fn new(source: &'a str, question: &'a Question<'a>) -> Self {
        Self {
            found: Vec::new(),
            understood: true,
            source,
            question,
            distanced: false,
            guarded: false,
            passing: false,
            subject: None,
            last: None,
            clauses: 0,
            sentences: 0,
            listed_to: 0,
        }
    }

    pub fn sentence(&mut self, sentence: &[Word]) {
        let asked = sentence.last().is_some_and(|word| word.text == "?");
        let mut rest = sentence.split(Word::ends_sentence).next().unwrap_or_default();
        let doubted = self.distanced || rest.mentions(DOUBTS);
        (self.guarded, self.clauses) = (doubted, 0);
        self.passing =
            rest.mentions("<passing>|for_now|right_now|at_the_moment|this_week|this_time");
        self.understood &= !asked && !doubted;
        self.sentences += 1;
        if self.sentences == 1
            && !asked
            && let Some((sense, topics)) = self.question.answer(self.source, rest)
        {
            return self.state(&Subject::user(), sense, topics, 0.0);
        }
        // "I love horror, do you have any?" states something, and "I love horror, don't I?" does not.
        let opens_question = |at: usize| {
            let clause = &rest[at..];
            (at == 0 || rest[at - 1].among(CONNECTIVES))
                && clause.starts(ASKING)
                && !clause.starts("<auxiliary> not? i|it|they|he|she not? $")
        };
        if asked && !(0..rest.len()).any(opens_question) {
            rest = &[];
        }
        while let Some(first) = rest.first() {
            let mut preambles = PREAMBLES.iter().take_while(|_| first.shape != Shape::Mark);
            if let Some(after) = preambles.find_map(|preamble| rest.after(preamble)) {
                rest = after;
            } else if is_filler(first) {
                // What follows "but" stands apart from a clause that was not understood.
                self.guarded &= doubted || asked || first.text != "but";
                rest = &rest[1..];
            } else {
                rest = self.clause(rest).unwrap_or_else(|| self.skip(rest));
                self.clauses += 1;
            }
        }
        let is_frame = |pair: &[Word]| pair.iter().all(|word| word.text == FOREIGN);
        self.distanced |= sentence.windows(2).any(is_frame);
    }

    /// Reads the clause at the start of the words, and returns what follows it.
    fn clause<'w>(&mut self, words: &'w [Word]) -> Option<&'w [Word]> {
        if let Some((Sense::Former(sense), _)) = self.last
            && let Some(rest) = words.after("i_am|i_do? not anymore|any_more|now $")
        {
            let (subject, (_, topics)) = (self.subject.clone()?, self.last.take()?);
            self.state(&subject, *sense, topics, 0.0);
            return Some(rest);
        }
        let named = Subject::read(self.source, words, self.subject.as_ref());
        let (subject, predicate) = match named {
            Some((subject, predicate)) => (Some(subject), predicate),
            None if self.clauses > 0 => (self.subject.clone(), words),
            None => (Some(Subject { doubtful: true, ..Subject::user() }), words),
        };
        self.subject.clone_from(&subject);
        let personal = subject.and_then(|subject| {
            PERSONAL.iter().find_map(|cue| self.read_cue(&subject, predicate, cue))
        });
        personal.or_else(|| {
            let rest =
                IMPERSONAL.iter().find_map(|cue| self.read_cue(&Subject::user(), words, cue))?;
            self.subject = None;
            Some(rest)
        })
    }

    fn read_cue<'w>(
        &mut self,
        subject: &Subject,
        words: &'w [Word],
        cue: &Cue,
    ) -> Option<&'w [Word]> {
        let &(pattern, sense, object) = cue;
        let found = words.matching(pattern)?;
        let wording = &words[..words.len() - found.rest.len()];
        if matches!(sense, Sense::Ban | Sense::Dislike | Sense::Fact(_))
            && wording.mentions(PARTIAL)
        {
            return None;
        }
        let phrase = found.gap.unwrap_or(found.rest);
        let pointer = phrase.after(POINTERS).filter(|rest| topics::end(rest).is_some());
        let (topics, rest) = if let Object::Implied(topic) = object {
            (vec![topic], phrase)
        } else if let Some(rest) = pointer {
            (self.antecedents(sense)?, topics::end(rest)?)
        } else {
            phrase.first().filter(|first| first.span.start >= self.listed_to)?;
            let (mut topics, rest) = topics::list(phrase, sense.strictness());
            let listed = &phrase[..phrase.len() - rest.len()];
            if listed.len() > LONG_LIST {
                self.listed_to = words::span(listed).end;
            }
            let written = |topic: &[Word]| &self.source[words::span(topic)];
            let fits = |topic: &&[Word]| {
                let is_medium = topic.iter().all(|word| word.is(Class::Kind));
                let is_person = topic.iter().any(|word| word.is(Class::Relation));
                object.admits(topic, written(topic))
                    && !(is_medium && sense.strictness() != Strictness::Plain)
                    && !(is_person && sense.lifts() && !words.starts("am"))
            };
            if sense.strictness() == Strictness::Loose {
                topics.retain(fits);
            }
            // "I live in Leeds and York" has no one value.
            if !topics.iter().all(fits) || matches!(sense, Sense::Fact(_)) && topics.len() > 1 {
                return None;
            }
            (topics.into_iter().map(written).collect(), rest)
        };
        let rest = match found.gap {
            None => rest,
            Some(_) if !rest.is_empty() => return None,
            Some(_) if sense.strictness() == Strictness::Loose => found.rest,
            Some(_) => topics::end(found.rest)?,
        };
        if topics.is_empty() {
            return None;
        }
        let emphasis = if wording.mentions("<mild>|not_really") {
            -0.3
        } else {
            0.15 * f32::from(wording.mentions("<intense>"))
        };
        self.state(subject, sense, topics, emphasis);
        Some(rest)
    }

    /// What "it" stands for. Only a protection looks back as far as the sentence before.
    fn antecedents(&mut self, sense: Sense) -> Option<Vec<&'a str>> {
        match (&self.last, sense) {
            _ if sense.lifts() => None,
            (_, Sense::Fact(_) | Sense::LeftDiet | Sense::Wish) => None,
            (Some((Sense::Fact(_) | Sense::LeftDiet, _)), _) => None,
            // After a longer list, "it" could be any of them.
            (Some((_, topics)), _) => {
                let is_near = self.clauses > 0 && topics.len() == 1;
                (is_near || sense.protects() && topics.len() <= 3).then(|| topics.clone())
            }
            (None, _) if self.sentences > 1 || self.clauses > 0 => None,
            (None, Sense::Seen) => Some(vec![self.question.topic.or(self.question.title)?]),
            (None, _) => Some(vec![self.question.topic?]),
        }
    }

    /// Passes over a clause that was not understood, as far as the next clause or an allergy in it.
    fn skip<'w>(&mut self, words: &'w [Word]) -> &'w [Word] {
        (self.understood, self.guarded, self.last) = (false, true, None);
        let mut disowned = false;
        for at in 1..words.len() {
            disowned |= words[at - 1..].starts(DISOWNING);
            self.distanced |= words[at].text == ":";
            let is_allergy = words[at..].starts("i|my_<relation> <be> <word>? allergic|intolerant")
                || words[at..].starts("i have a|an <word> <word>? allergy|intolerance");
            if words[at].among(CONNECTIVES) || is_allergy && !disowned {
                return &words[at..];
            }
        }
        &[]
    }

    fn state(&mut self, subject: &Subject, sense: Sense, topics: Vec<&'a str>, emphasis: f32) {
        let believed = sense.protects() || !self.guarded && !subject.doubtful;
        self.understood &= believed;
        if let Some((attribute, name)) = subject.introduced.as_ref().filter(|_| believed) {
            let claim = fact(attribute, name, takes_one_value(attribute));
            self.found.push((sense, Statement { claim, lasting: true }));
        }
        // "No horror tonight" is a dislike that does not last.
        let is_ban = matches!(sense, Sense::Ban | Sense::BareBan);
        let meant = if is_ban && self.passing { Sense::Dislike } else { sense };
        for mut claim in topics.iter().filter(|_| believed).filter_map(|it| meant.claim(it)) {
            let has_degrees = claim.is_taste() && !claim.is_rule();
            if has_degrees {
                let strength = (claim.strength.abs() + emphasis).clamp(0.4, 1.0);
                claim.strength = strength.copysign(claim.strength);
            } else if self.passing && !sense.protects() && sense != Sense::Seen {
                continue;
            }
            let lasting = !has_degrees || !self.passing && sense != Sense::Wish;
            for holder in &subject.holders {
                claim.holder = holder.clone();
                self.found.push((meant, Statement { claim: claim.clone(), lasting }));
            }
        }
        self.last = Some((sense, topics));
    }
}

/// Whether a word before a clause can be passed over.
fn is_filler(word: &Word) -> bool {
    let idle = word.is(Class::Opener) || word.is(Class::Passing) || word.is_adverb();
    word.among(CONNECTIVES) || idle && word.shape != Shape::Name
}
