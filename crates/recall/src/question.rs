//! What is asked of the index, and what its wording shows.

use std::sync::Arc;

use foldhash::HashSet;
use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use nearlore_text::{Kind, Word, among, dot, is_mostly_latin, smallest_words};

use crate::cues::{Cue, Cues, starts_sentence};
use crate::dates::{Form, Mention, mentions};
use crate::english::{is_filler, is_past};
use crate::period::day_at;
use crate::terms::terms;
use crate::thesaurus::{FOOD, sense};

/// Bounds the time that a pasted page takes.
const MOST_TERMS: usize = 64;
/// How many of its words are also matched by meaning, each by itself.
const MOST_PROBES: usize = 6;
/// No list has every dish, so a request is also about food if it has this cosine with these words,
/// and a lookup if it has the second.
const A_MEAL: (&str, [f32; 2]) = ("a recipe for something to eat", [0.22, 0.29]);
/// So few words with no question in them are a topic to look up, and not a request.
pub(crate) const KEYWORDS: usize = 2;
/// How many days "coming up" looks ahead.
const SOON: i32 = 31;

/// What to look for: a question, a request, or just some words.
#[derive(Clone)]
pub struct Question<'a> {
    pub(crate) text: &'a str,
    pub(crate) vector: &'a [f32],
    probes: &'a [Arc<[f32]>],
    at: Option<i64>,
    pub(crate) zone: TimeZone,
    multilingual: bool,
}

/// What a [`Question`] is after.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Intent {
    /// Something that was said or done. Only a memory of just that will do.
    Lookup,
    /// A suggestion, on which any preference in its field bears.
    Advice,
    /// Something to be done, or anything else that is not a question.
    Task,
    /// Who the user is: "Tell me about myself".
    Profile,
    /// The user's standing instructions: "How do I want you to write?"
    Instructions,
}

impl<'a> Question<'a> {
    /// A question that is matched by its words.
    pub fn new(text: &'a str) -> Self {
        Self { text, vector: &[], probes: &[], at: None, zone: TimeZone::UTC, multilingual: false }
    }

    /// The embedding of its text, to match by meaning as well.
    #[must_use]
    pub fn vector(self, vector: &'a [f32]) -> Self {
        Self { vector, ..self }
    }

    /// The texts whose embeddings [`Self::vectors`] takes: its own, and a few short ones.
    ///
    /// "What is my passport number?" is near "My employee number is 7", but "passport" is not.
    pub fn texts_to_embed(&self) -> Vec<String> {
        let probed = self.parse().terms.into_iter().filter(|term| term.probe.is_some());
        let fixed = [self.text, A_MEAL.0].map(str::to_owned);
        fixed.into_iter().chain(probed.map(|term| term.word)).collect()
    }

    /// The embeddings of [`Self::texts_to_embed`], which judge relevance better than one alone.
    #[must_use]
    pub fn vectors(self, vectors: &'a [Arc<[f32]>]) -> Self {
        match vectors {
            [vector, probes @ ..] => Self { vector, probes, ..self },
            [] => self,
        }
    }

    /// When it is asked, in milliseconds since 1970 UTC, which gives "yesterday" a meaning.
    #[must_use]
    pub fn at(self, unix_ms: i64) -> Self {
        Self { at: Some(unix_ms), ..self }
    }

    /// The time zone in which its days begin and end. The default is UTC.
    #[must_use]
    pub fn zone(self, zone: TimeZone) -> Self {
        Self { zone, ..self }
    }

    /// Says that the embedder reads every script.
    ///
    /// Otherwise a question that is not mostly in Latin letters is matched by words alone, since
    /// to an English embedder any two Chinese sentences look alike.
    #[must_use]
    pub fn multilingual(self) -> Self {
        Self { multilingual: true, ..self }
    }

    /// What it is after.
    pub fn intent(&self) -> Intent {
        self.parse().intent
    }

    /// Whether it asks how things were before they changed.
    pub fn asks_for_former(&self) -> bool {
        self.parse().cues.has(Cue::Former)
    }

    pub(crate) fn today(&self) -> Option<Date> {
        day_at(self.at?, &self.zone)
    }

    pub(crate) fn is_readable(&self) -> bool {
        self.multilingual || is_mostly_latin(self.text)
    }

    pub(crate) fn probe(&self, number: usize) -> Option<&[f32]> {
        self.probes.get(number).map(|it| &**it).filter(|_| self.is_readable())
    }

    pub(crate) fn parse(&self) -> Parsed {
        let words = smallest_words(self.text);
        let plain: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
        let (cues, today) = (Cues::of(self.text, &words), self.today());
        let mut named = mentions(self.text, &words, today.unwrap_or_default()).into_iter();
        let mut named = named
            .find(|it| it.form != Form::Weekly && (today.is_some() || it.form != Form::Relative));
        let date_words = named.as_ref().map_or(0..0, |it| it.words.clone());
        let mut terms = sought(self.text, &words, |at| !date_words.contains(&at));

        let is_framing = |term: &Sought| term.weight < 1.0 || among(&term.word, AGENDA);
        let is_open = terms.iter().all(is_framing);
        let is_ahead = |days: &Mention| today.is_some_and(|today| days.days.end > today);
        let is_past = is_past(&plain);
        let is_agenda = !is_past
            && !cues.has(Cue::Saying)
            && !plain.contains(&"done")
            && named.as_ref().map_or(is_open && cues.has(Cue::Agenda), is_ahead);
        if let Some(today) = today.filter(|_| is_agenda) {
            named = named.or_else(|| soon(today));
            named.iter_mut().for_each(|it| from_today(it, today, &plain));
        }
        if named.is_some() && is_open {
            terms.retain(|term| !among(&term.word, AGENDA));
        }

        let intent = match intent(self.text, &words, cues, &terms) {
            _ if is_agenda && is_open => Intent::Lookup,
            intent => intent,
        };
        let senses = terms.iter().filter_map(|term| sense(&term.key));
        let least = A_MEAL.1[usize::from(intent == Intent::Lookup)];
        let is_meal = !is_open && self.probe(0).is_some_and(|meal| dot(meal, self.vector) >= least);
        let topics = senses.fold(if is_meal { FOOD } else { 0 }, |all, sense| all | sense.topics);
        let is_personal = plain.iter().any(|word| among(word, "i my")) && !cues.has(Cue::Reply);
        let is_person = |key: &str| sense(key).is_some_and(|sense| sense.is_who);
        let is_of_people = |term: &Sought| {
            term.is_subject
                || sense(&term.key).is_some_and(|it| it.related.iter().any(|it| is_person(&it.0)))
        };
        let is_job = |term: &Sought| among(&term.key, "job work");
        let is_about_self = is_personal
            && named.is_none()
            && intent == Intent::Lookup
            && terms.iter().all(|term| is_job(term) || !is_of_people(term));
        let asks_who = plain.iter().any(|word| among(word, "who who's name names called"));
        Parsed {
            words,
            terms,
            cues,
            intent,
            named,
            is_past,
            is_about_self,
            asks_who,
            is_personal,
            is_agenda,
            topics,
        }
    }
}

/// Words that ask what is planned, and name no subject.
const AGENDA: &str = "coming upcoming planned plans plan scheduled schedule agenda calendar diary \
    due deadlines deadline appointments happening busy free look looking soon later morning \
    afternoon evening night supposed meant rest ahead events";

pub(crate) struct Parsed {
    pub words: Vec<Word>,
    pub terms: Vec<Sought>,
    pub cues: Cues,
    pub intent: Intent,
    /// The days that it asks about.
    pub named: Option<Mention>,
    pub is_past: bool,
    /// Whether it asks about the user alone, and not about their people.
    pub is_about_self: bool,
    /// Whether its answer is a name.
    pub asks_who: bool,
    /// Whether it asks about the user, and not about what the assistant said.
    pub is_personal: bool,
    /// Whether it asks what is planned for them.
    pub is_agenda: bool,
    pub topics: u32,
}

/// One of a question's distinct terms.
pub(crate) struct Sought {
    pub key: String,
    pub word: String,
    pub weight: f32,
    /// Whether it is part of what is asked about, as in "my passport".
    pub is_owned: bool,
    /// Whether it comes straight after another term, as "password" does in "wifi password".
    pub ends_compound: bool,
    /// Whether that is the user's own, and not "my sister's passport".
    pub is_mine: bool,
    /// Whether it is the "Ann" of "Ann's passport".
    pub is_owner: bool,
    /// Whether it is a person, an animal or a name, for which nothing like it will do.
    pub is_subject: bool,
    /// The number of its vector among the question's probes.
    pub probe: Option<usize>,
}

fn sought(text: &str, words: &[Word], is_wanted: impl Fn(usize) -> bool) -> Vec<Sought> {
    let (mut all, mut seen) = (Vec::new(), HashSet::default());
    let (mut at, mut is_owned, mut probes) = (0, false, 1..=MOST_PROBES);
    let has_lower_case =
        words.iter().any(|word| text[word.span.clone()].starts_with(char::is_lowercase));
    for run in words.chunk_by(|a, b| a.kind != Kind::Spaced && b.kind != Kind::Spaced) {
        let before = words[..at].iter().rev().take(2).map(|word| word.text.as_str());
        let idiom = match (&*run[0].text, &before.collect::<Vec<_>>()[..]) {
            ("living", ["a", "for"]) | ("work", ["for", "do"]) => smallest_words("job"),
            ("name", ["my", ..]) | ("call", ["you", ..]) if words.len() <= at + 2 => {
                smallest_words("nickname")
            }
            ("do", [_, _])
                if at + 1 == words.len() && at < 5 && among(&words[1].text, "do does") =>
            {
                smallest_words("job")
            }
            ("old", ["how", ..]) => smallest_words("age"),
            ("work", ["to", "get" | "go" | "travel"]) => smallest_words("commute"),
            ("off", ["time" | "day" | "days" | "week", ..]) => smallest_words("holiday"),
            _ => Vec::new(),
        };
        let meant = if idiom.is_empty() { run } else { &idiom };
        let word = meant[0].text.trim_end_matches("'s");
        for term in terms(meant).into_iter().filter(|term| term.weight > 0.0 && is_wanted(at)) {
            if all.len() < MOST_TERMS && seen.insert(term.key.clone()) {
                let is_probed = term.weight == 1.0 && run[0].kind == Kind::Spaced;
                let probe = is_probed.then(|| probes.next()).flatten();
                let (key, weight, word) = (term.key, term.weight, word.to_owned());
                let is_name = text[run[0].span.clone()].starts_with(char::is_uppercase)
                    && !starts_sentence(text, words, at);
                let is_subject =
                    is_name && has_lower_case || sense(&key).is_some_and(|it| it.is_who);
                let is_mine = at > 0 && words[at - 1].text == "my";
                all.push(Sought {
                    key,
                    word,
                    weight,
                    is_owned,
                    ends_compound: at > 0 && !is_filler(&words[at - 1].text),
                    is_mine,
                    is_owner: run[0].text.ends_with("'s"),
                    is_subject,
                    probe,
                });
            }
        }
        is_owned =
            among(word, "my our") || !is_filler(word) && (is_owned || run[0].text.ends_with("'s"));
        at += run.len();
    }
    all
}

fn intent(text: &str, words: &[Word], cues: Cues, terms: &[Sought]) -> Intent {
    const PROFILE: &str = "describe summarise summarize summary profile user person learned learnt \
        far everything introduce bio short quick background overview basics facts details";
    const MANNER: &str = "write writing answer answers answered reply replies respond responses \
        style tone format formatted formatting instructions instruction communicate communication";
    const BESIDE: &str = "standing given asked rules follow preferences preferred speak behave \
        address written way phrase word";
    const ASKING: &str = "what which who whom whose when where why how is are am was were do does \
        did have has had any anything remind tell list";

    let has = |list: &str| words.iter().any(|word| among(&word.text, list));
    let only = |lists: &[&str]| {
        terms.iter().all(|it| it.weight < 1.0 || lists.iter().any(|list| among(&it.word, list)))
    };
    let says =
        |phrase: [&str; 2]| words.windows(2).any(|it| it.iter().map(|it| &it.text).eq(phrase));
    let is_about_me = has("myself profile")
        || [["about", "me"], ["of", "me"], ["describe", "me"], ["know", "me"]]
            .into_iter()
            .any(says)
        || says(["who", "am"]) && terms.is_empty()
        || says(["i", "am"]) && has("who")
        || says(["the", "user"]) && has("who about describe");
    let is_to_assistant = has("you your") && has("talk speak behave address rules");
    let opens = |at: &usize| starts_sentence(text, words, *at);
    let first_words =
        || (0..words.len()).filter(opens).map(|at| words[at].text.trim_end_matches("'s"));
    let is_question = text.contains('?') || first_words().any(|word| among(word, ASKING));
    let recalls =
        has("did remind remember") || says(["have", "i"]) || says(["tell", "me"]) && has("my");
    match () {
        () if is_about_me && only(&[PROFILE]) => Intent::Profile,
        () if (has(MANNER) || is_to_assistant)
            && has("i me my user user's")
            && is_question
            && only(&[MANNER, BESIDE])
            && !is_past_of_user(words) =>
        {
            Intent::Instructions
        }
        () if recalls => Intent::Lookup,
        () if cues.has(Cue::Advice) => Intent::Advice,
        () if cues.has(Cue::Task) || !is_question && words.len() > KEYWORDS => Intent::Task,
        () => Intent::Lookup,
    }
}

/// "What did I write?" is about the user's writing, and not the assistant's.
fn is_past_of_user(words: &[Word]) -> bool {
    let has = |list: &str| words.iter().any(|word| among(&word.text, list));
    has("did am") && !has("you instructions")
}

fn soon(today: Date) -> Option<Mention> {
    Some(Mention {
        words: 0..0,
        days: today..today.checked_add(SOON.days()).ok()?,
        form: Form::Relative,
    })
}

/// Leaves out the days that have passed. Asked on a Friday, "Friday" is that very day.
fn from_today(named: &mut Mention, today: Date, words: &[&str]) {
    let is_bare_weekday = matches!(words[named.words.clone()], [day] if day.ends_with("day"))
        && named.days.start.weekday() == today.weekday()
        && !words.contains(&"next");
    match today.tomorrow() {
        Ok(tomorrow) if is_bare_weekday => named.days = today..tomorrow,
        _ => named.days.start = named.days.start.max(today),
    }
}
