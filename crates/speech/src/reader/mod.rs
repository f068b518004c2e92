//! The reader: a language model proposes labels for a passage, and code decides which stand.
//!
//! The model is shown one passage of up to 45 words, the assistant's last question, and up to four
//! held beliefs that are near it in meaning. It is never shown a rule or an allergy, so it cannot
//! end one.
//!
//! - A value must be a run of the user's own words. The exception is "it", which stands for the
//!   subject of a belief that has just ended.
//! - A line needs the probability [`Reader::THRESHOLD`], which was chosen on the development set
//!   and the training part of LAPS. An ending needs 0.5, and a hard rule under 0.5 is only a
//!   dislike.
//! - A new value for a held attribute needs the model to end the old one, or the words to name that
//!   attribute.
//! - A message that only adds a fact of another kind ends nothing, unless it has a word of change
//!   such as "instead". Nor does one that speaks of no one end a belief about someone else.

mod answer;
mod given;
mod label;
mod passage;
mod pieces;
mod prompt;
mod variables;

use nearlore_core::Claim;
use nearlore_core::task::Reading;
use nearlore_model::{Adapter, Control, Error, Grammar, LanguageModel, Request, Result, Scope};
use nearlore_recall::tells_of_change;

use self::answer::{Line, NOTHING};
pub use self::given::{Fact, Flaw, Given, Rejection};
use self::label::{Label, THRESHOLD_OF_CHANGES};
pub use self::passage::Passage;
use self::pieces::Pieces;
pub(crate) use self::pieces::escaped;
pub use self::variables::Slot;
use crate::Statement;

/// The most tokens in an answer. A passage that is all one list of tastes takes about 200.
const MAX_TOKENS: usize = 256;

/// How a language model is made to read. The default is the adapter that ships for the model.
#[derive(Debug, Clone, PartialEq)]
#[must_use]
pub struct Reader {
    method: Method,
    version: u32,
    threshold: f32,
}

#[derive(Debug, Clone, PartialEq)]
enum Method {
    Shipped,
    Adapter(Adapter),
    Instructions,
    Off,
}

/// What the reader found in one passage.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub struct Findings {
    /// What it states, in the order said.
    pub statements: Vec<Statement>,
    /// The places, among the held beliefs that were offered, of those that it says have ended.
    pub ended: Vec<usize>,
}

impl Default for Reader {
    fn default() -> Self {
        Self { method: Method::Shipped, version: Self::VERSION, threshold: Self::THRESHOLD }
    }
}

impl Reader {
    /// The version of the shipped adapters and the grammar. Words that an earlier version read are
    /// read again.
    pub const VERSION: u32 = 1;
    /// The most held beliefs that a passage is read beside.
    pub const MAX_HELD: usize = 4;
    /// The least probability of a line that forms a belief. `nearlore-bench stated` compares others.
    pub const THRESHOLD: f32 = 0.125;
    /// A wish, or a taste in answer to the assistant, is often only about the moment, and needs
    /// this many times the threshold.
    const PASSING: f32 = 3.0;

    /// An app's own adapter, trained on the same labels as the shipped ones.
    pub fn adapter(adapter: Adapter) -> Self {
        Self { method: Method::Adapter(adapter), ..Self::default() }
    }

    /// Instructions and examples in the prompt, for a host's or an endpoint's model. It takes a
    /// capable one: an untrained SmolLM2 misreads most messages.
    pub fn prompted() -> Self {
        Self { method: Method::Instructions, ..Self::default() }
    }

    /// No model reads, and only the grammar's statements are believed.
    pub fn off() -> Self {
        Self { method: Method::Off, ..Self::default() }
    }

    /// Whether it is [off](Self::off).
    pub fn is_off(&self) -> bool {
        matches!(self.method, Method::Off)
    }

    /// Counts as this many versions newer than [`Self::VERSION`]. Raise it to have stored words
    /// read again, as after a change of adapter or model.
    pub fn revised(self, revision: u32) -> Self {
        Self { version: Self::VERSION.saturating_add(revision), ..self }
    }

    /// Sets the least probability of a line that forms a belief. Default: [`Self::THRESHOLD`].
    pub fn threshold(self, threshold: f32) -> Self {
        Self { threshold, ..self }
    }

    /// The version that is stored with what it has read.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// This reader on `model`, or `None` if it is off or no adapter ships for that model. Each
    /// user has a `scope` of their own.
    pub fn on<'a>(&self, model: &'a dyn LanguageModel, scope: &Scope) -> Option<ModelReader<'a>> {
        let adapter = match &self.method {
            Method::Shipped => Some(model.reader_adapter()?),
            Method::Adapter(adapter) => Some(adapter.clone()),
            Method::Instructions => None,
            Method::Off => return None,
        };
        let Self { version, threshold, .. } = *self;
        Some(ModelReader { model, adapter, scope: scope.clone(), version, threshold })
    }
}

/// A [`Reader`] with its model.
pub struct ModelReader<'a> {
    model: &'a dyn LanguageModel,
    /// Without one, the prompt carries instructions.
    adapter: Option<Adapter>,
    scope: Scope,
    pub(crate) version: u32,
    threshold: f32,
}

impl ModelReader<'_> {
    /// What a passage states, and which of the first [`Reader::MAX_HELD`] `held` beliefs it ends.
    ///
    /// Every value is a run of the user's own words, whatever the model answers.
    pub fn read(&self, passage: &Passage, held: &[&Claim], control: &Control) -> Result<Findings> {
        Ok(self.read_all(&[(passage, held)], control)?.remove(0))
    }

    /// The same for several passages, each with its held beliefs, as one batch for the model.
    pub fn read_all(
        &self,
        passages: &[(&Passage, &[&Claim])],
        control: &Control,
    ) -> Result<Vec<Findings>> {
        let label = |held: &[&Claim]| {
            Vec::from_iter(held.iter().take(Reader::MAX_HELD).map(|it| Label::of(it)))
        };
        let passages = Vec::from_iter(passages.iter().map(|&(it, held)| (it, label(held))));
        let question = |(passage, held): &(&Passage, Vec<Label>)| Question {
            text: prompt::text(&[], held, passage),
            form: answer::form_of_beliefs(&Pieces::of(passage.text()), held),
        };
        let readable = passages.iter().filter(|(passage, _)| passage.is_readable());
        let mut answers = self.ask(&Vec::from_iter(readable.map(question)), control)?.into_iter();
        let findings = |(passage, held): &(&Passage, Vec<Label>)| {
            let lines = passage.is_readable().then(|| answers.next()).flatten();
            self.check(passage, held, lines.unwrap_or_default())
        };
        Ok(passages.iter().map(findings).collect())
    }

    /// What stands of the `lines` that the model wrote about a passage.
    fn check(&self, passage: &Passage, held: &[Label], lines: Vec<Line>) -> Findings {
        let words = Pieces::of(passage.text());
        let (mut labels, mut ended, mut doubted) = (Vec::new(), Vec::new(), Vec::new());
        for Line { text, probability } in lines {
            if let Some(number) = text.strip_prefix("ends ") {
                let place = (0..held.len()).find(|place| number == (place + 1).to_string());
                let place = place.filter(|&place| held[place].could_be_meant_by(passage.text()));
                let is_sure = probability >= THRESHOLD_OF_CHANGES && passage.is_own();
                if is_sure { &mut ended } else { &mut doubted }.extend(place);
            } else if let Some(label) = Label::parse(&text) {
                let resolved = ended.last().and_then(|&place| label.resolved(&held[place], &words));
                let is_proposed = |place| ended.contains(&place) || doubted.contains(&place);
                let mut standing = held.iter().enumerate().filter(|it| !is_proposed(it.0));
                let is_sound = !standing.any(|(_, held)| label.borrows_key(held, passage.text()))
                    && label.is_copied(&words, held)
                    && !label.is_vague()
                    && passage.owns(label.subject())
                    && doubted.iter().all(|&place| !label.reverses(&held[place]));
                let is_likely = probability >= self.threshold_of(&label, passage);
                let label = resolved.or(is_sound.then_some(label)).filter(|_| is_likely);
                labels.extend(label.map(|label| (label, probability)));
            }
        }
        // The model tends to end whichever belief is nearest to what a passage adds.
        let tells_of_change = !ended.is_empty() && tells_of_change(passage.text());
        ended.retain(|&place| {
            let (held, labels) = (&held[place], labels.iter().map(|(label, _)| label));
            labels.len() == 0
                || labels.clone().any(|label| label.could_replace(held))
                || tells_of_change && (!held.is_taste() || held.is_named_in(passage.text()))
        });
        // What is said again has not ended.
        ended.retain(|&place| labels.iter().all(|(label, _)| !label.repeats(&held[place])));
        Findings { statements: label::statements(&labels, held, &words), ended }
    }

    /// One reading for each of a task's variables that `text`, which answers `question`, sets. Of
    /// two values, the later holds.
    pub fn fill(
        &self,
        text: &str,
        question: &str,
        variables: &[Slot],
        control: &Control,
    ) -> Result<Vec<Reading>> {
        let mut readings = Vec::<Reading>::new();
        for passage in Passage::all(text, question).iter().filter(|it| it.is_readable()) {
            let words = Pieces::of(passage.text());
            for group in variables.chunks(variables::AT_ONCE) {
                let keys = variables::keys(group);
                let text = prompt::text(&variables::lines(group, &keys), &[], passage);
                let form = variables::form(group, &keys, &words);
                let lines = self.ask(&[Question { text, form }], control)?.remove(0);
                let sure = lines.iter().filter(|line| line.probability >= self.threshold);
                let own = sure.filter(|line| !variables::is_outbid(line, &lines, passage.text()));
                for new in own.filter_map(|line| variables::reading(line, group, &keys, &words)) {
                    readings.retain(|earlier| earlier.variable != new.variable);
                    readings.push(new);
                }
            }
        }
        Ok(readings)
    }

    /// The least probability at which this label of a passage stands.
    fn threshold_of(&self, label: &Label, passage: &Passage) -> f32 {
        let is_passing = label.is_wish() || label.is_taste() && !passage.previous.is_empty();
        self.threshold * if is_passing { Reader::PASSING } else { 1.0 }
    }

    /// The lines of each answer.
    fn ask(&self, questions: &[Question], control: &Control) -> Result<Vec<Vec<Line>>> {
        let open = questions.iter().map(|it| (&it.text, format!("{NOTHING}|{}", it.form)));
        let mut answers = self.generate(open, control)?;
        // "Nothing" can be the likeliest answer and still unlikely, when the rest of the
        // probability is spread over several keys. The model then has to choose among those.
        let is_unsure = |line: &Line| line.text == NOTHING && line.probability < 0.5;
        let unsure =
            questions.iter().zip(&mut answers).filter(|it| it.1.first().is_some_and(is_unsure));
        let unsure: Vec<_> = unsure.collect();
        let closed = unsure.iter().map(|(it, _)| (&it.text, it.form.clone()));
        let chosen = self.generate(closed, control)?;
        for ((_, answer), mut lines) in unsure.into_iter().zip(chosen) {
            lines.iter_mut().for_each(|line| line.probability *= 1.0 - answer[0].probability);
            *answer = lines;
        }
        Ok(answers)
    }

    /// The lines that the model writes after each text, under its regular expression.
    fn generate<'a>(
        &self,
        texts: impl Iterator<Item = (&'a String, String)>,
        control: &Control,
    ) -> Result<Vec<Vec<Line>>> {
        let request = |(text, form): (&String, String)| {
            let prompt = match &self.adapter {
                Some(adapter) => prompt::for_adapter(&self.scope, adapter, text.clone()),
                None => prompt::with_instructions(&self.scope, text.clone()),
            };
            Request::new(prompt, MAX_TOKENS).grammar(Grammar::Regex(form))
        };
        let requests: Vec<Request> = texts.map(request).collect();
        if requests.is_empty() {
            return Ok(Vec::new());
        }
        let replies = self.model.generate_batch(&requests, control)?;
        if replies.len() != requests.len() {
            return Err(Error::Failed("it did not give one reply for each request".to_owned()));
        }
        Ok(replies.iter().map(answer::lines).collect())
    }
}

/// What the model is shown. Its answer is "nothing", or matches `form`.
struct Question {
    text: String,
    form: String,
}
