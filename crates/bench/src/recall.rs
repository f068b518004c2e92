//! Evidence recall on LoCoMo (Maharana et al., 2024), and how often recall rightly stays silent.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use jiff::civil::DateTime;
use jiff::tz::Offset;
use nearlore_model::{Embedder, Models};
use nearlore_recall::{Entry, Index, Question};
use serde::Deserialize;
use serde_json::Value;

use crate::stats::{Estimate, median};

const LIMIT: usize = 10;

/// Model-written questions on subjects that everyday chat seldom touches.
const UNRELATED: &str = "\
    Which river flows through Bratislava?|How do I descale a kettle?|What is the half-life of \
    carbon?|Who negotiated the Louisiana Purchase?|When does my car insurance lapse?|What is the \
    code for the garage door?|Which dose of insulin was prescribed?|How do I undo a database \
    migration?|What is the excess on my policy?|How deep is the Mariana Trench?|Where is the \
    stopcock?|What is my collar size?|How does a transistor amplify current?|What is my account \
    number?|Who fitted the gutters?|When is the rubbish collected?|How do barnacles reproduce?|\
    How many ounces are in a kilogram?|Which fuse does the oven need?|What is the derivative of a \
    logarithm?|Why did the gold standard end?|What did the locksmith charge?|How do enzymes break \
    down starch?|Which ferry sails to the mainland?|What causes inflation?|How many cases does \
    Finnish have?|What is the meter reading?|How is cement manufactured?|When were the tyres \
    rotated?|Which element has the highest density?";

#[derive(clap::Args)]
pub struct Args {
    /// A folder with locomo.json
    folder: PathBuf,
    /// Report apart the first N conversations, on which the design was chosen, and the rest
    #[arg(long, value_name = "N", default_value_t = 2)]
    split: usize,
    /// Also time an index of this many entries, made by repeating the turns
    #[arg(long, value_name = "N")]
    entries: Option<usize>,
}

pub fn run(args: Args) -> Result<()> {
    let mut conversations = read(&args.folder.join("locomo.json"))?;
    let embedder = Models::new(Models::default_folder()).embedder(Models::DEFAULT_EMBEDDER)?;
    for Conversation { turns, .. } in &mut conversations {
        let texts: Vec<&str> = turns.iter().map(|turn| turn.text.as_str()).collect();
        let vectors = embedder.embed(&texts)?;
        turns.iter_mut().zip(vectors).for_each(|(turn, vector)| turn.vector = vector);
    }
    println!("Each turn is one entry, \"Speaker: text [image caption]\", at its session's time.");
    for (name, embedder) in [("words alone", None), ("words and meaning", Some(&*embedder))] {
        println!("\n{name}");
        report(&conversations, embedder, args.split)?;
        if let Some(entries) = args.entries {
            report_at_size(&conversations, embedder, entries)?;
        }
    }
    Ok(())
}

fn report(
    conversations: &[Conversation],
    embedder: Option<&dyn Embedder>,
    split: usize,
) -> Result<()> {
    const ROWS: [&str; 5] = [
        "evidence recall at 10",
        "nothing for its own questions",
        "nothing for another conversation's",
        "nothing for unrelated questions",
        "nothing for those, put to a speaker by name",
    ];
    let silences = |answers: &[Answer]| -> Vec<f64> {
        answers.iter().map(|answer| f64::from(answer.positions.is_empty())).collect()
    };
    let (mut timed, mut results) = (Vec::new(), Vec::new());
    for (number, conversation) in conversations.iter().enumerate() {
        let memory = Memory::new(conversation.turns.iter(), embedder);
        let own = memory.ask_all(conversation.questions())?;
        let other = &conversations[(number + 1) % conversations.len()];
        let foreign = other.questions().filter(|_| conversations.len() > 1);
        let named =
            UNRELATED.split('|').map(|question| format!("{}, {question}", conversation.speaker));
        results.push([
            conversation.cases.iter().zip(&own).map(|(case, answer)| case.recall(answer)).collect(),
            silences(&own),
            silences(&memory.ask_all(foreign)?),
            silences(&memory.ask_all(UNRELATED.split('|'))?),
            silences(&memory.ask_all(named)?),
        ]);
        timed.extend(own);
    }

    let (first, rest) = results.split_at(split.min(results.len()));
    let groups = [("all", &results[..]), ("the first", first), ("the other", rest)];
    row("conversations", groups.map(|(name, group)| format!("{name} {}", group.len())));
    for (at, name) in ROWS.into_iter().enumerate() {
        row(
            name,
            groups.map(|(_, group)| {
                let values: Vec<f64> = group.iter().flat_map(|rows| &rows[at]).copied().collect();
                match values.len() {
                    0 => String::new(),
                    count => format!("{} of {count}", Estimate::of(values)),
                }
            }),
        );
    }
    times("a question", &timed);
    Ok(())
}

fn report_at_size(
    conversations: &[Conversation],
    embedder: Option<&dyn Embedder>,
    entries: usize,
) -> Result<()> {
    let turns = conversations.iter().flat_map(|conversation| &conversation.turns);
    let start = Instant::now();
    let memory = Memory::new(turns.cycle().take(entries), embedder);
    println!(
        "  {:<46}{:.2} s",
        format!("indexing {entries} entries"),
        start.elapsed().as_secs_f64()
    );
    let questions = conversations.iter().flat_map(Conversation::questions).step_by(5);
    times("a question among them", &memory.ask_all(questions)?);
    Ok(())
}

fn row(name: &str, [all, first, rest]: [String; 3]) {
    println!("  {name:<46}{all:<23}{first:<23}{rest}");
}

fn times(name: &str, answers: &[Answer]) {
    let mut times: Vec<f64> = answers.iter().map(|answer| answer.milliseconds).collect();
    times.sort_by(f64::total_cmp);
    let slow = times[times.len() * 99 / 100];
    println!("  {name:<46}median {:.2} ms, 99th percentile {slow:.2} ms", median(times));
}

/// What is measured.
struct Memory<'a> {
    index: Index,
    embedder: Option<&'a dyn Embedder>,
}

struct Answer {
    positions: Vec<usize>,
    /// Embedding the question included.
    milliseconds: f64,
}

impl<'a> Memory<'a> {
    fn new(turns: impl Iterator<Item = &'a Turn>, embedder: Option<&'a dyn Embedder>) -> Self {
        let mut index = Index::default();
        for turn in turns {
            let entry = Entry::new(&turn.text).at(turn.at);
            index.push(if embedder.is_some() { entry.vector(&turn.vector) } else { entry });
        }
        Self { index, embedder }
    }

    fn ask_all(&self, questions: impl Iterator<Item = impl AsRef<str>>) -> Result<Vec<Answer>> {
        questions.map(|question| self.ask(question.as_ref())).collect()
    }

    fn ask(&self, question: &str) -> Result<Answer> {
        let start = Instant::now();
        let vector = match self.embedder {
            Some(embedder) => embedder.embed(&[question])?.concat(),
            None => Vec::new(),
        };
        let hits = self.index.search(&Question::new(question).vector(&vector), LIMIT);
        Ok(Answer {
            positions: hits.iter().map(|hit| hit.position).collect(),
            milliseconds: start.elapsed().as_secs_f64() * 1000.0,
        })
    }
}

struct Conversation {
    /// One of the two who speak.
    speaker: String,
    turns: Vec<Turn>,
    cases: Vec<Case>,
}

struct Turn {
    text: String,
    /// Milliseconds since 1970.
    at: i64,
    vector: Vec<f32>,
}

struct Case {
    question: String,
    /// The positions of the turns that answer it; never empty.
    evidence: BTreeSet<usize>,
}

impl Conversation {
    fn questions(&self) -> impl Iterator<Item = &str> {
        self.cases.iter().map(|case| case.question.as_str())
    }
}

impl Case {
    fn recall(&self, answer: &Answer) -> f64 {
        let found = answer.positions.iter().filter(|position| self.evidence.contains(position));
        found.count() as f64 / self.evidence.len() as f64
    }
}

fn read(file: &Path) -> Result<Vec<Conversation>> {
    let context = || format!("cannot read {}", file.display());
    let bytes = std::fs::read(file).with_context(context)?;
    let samples: Vec<Sample> = serde_json::from_slice(&bytes).with_context(context)?;
    let conversations = samples.into_iter().map(Sample::parse).collect::<Result<Vec<_>>>();
    let conversations = conversations.with_context(context)?;
    let has_cases = conversations.iter().any(|conversation| !conversation.cases.is_empty());
    ensure!(has_cases, "{} has no question with evidence", file.display());
    Ok(conversations)
}

/// One conversation as the file has it.
#[derive(Deserialize)]
struct Sample {
    conversation: HashMap<String, Value>,
    qa: Vec<SampleQuestion>,
}

#[derive(Deserialize)]
struct SampleTurn {
    speaker: String,
    dia_id: String,
    text: String,
    blip_caption: Option<String>,
}

#[derive(Deserialize)]
struct SampleQuestion {
    question: String,
    evidence: Vec<String>,
    category: u8,
}

impl Sample {
    /// The category of questions that the conversation does not answer.
    const ADVERSARIAL: u8 = 5;

    fn parse(self) -> Result<Conversation> {
        let (mut turns, mut positions) = (Vec::new(), HashMap::new());
        for session in (1..).map(|number| format!("session_{number}")) {
            let Some(said) = self.conversation.get(&session) else { break };
            let date = self.conversation.get(&format!("{session}_date_time"));
            let date =
                date.and_then(Value::as_str).with_context(|| format!("{session} has no date"))?;
            let date = DateTime::strptime("%I:%M %p on %d %B, %Y", date)?;
            let at = Offset::UTC.to_timestamp(date)?.as_millisecond();
            for turn in Vec::<SampleTurn>::deserialize(said)? {
                let caption = turn.blip_caption.map(|caption| format!(" [{caption}]"));
                let text =
                    format!("{}: {}{}", turn.speaker, turn.text, caption.unwrap_or_default());
                positions.insert(turn.dia_id, turns.len());
                turns.push(Turn { text, at, vector: Vec::new() });
            }
        }
        let answerable = self.qa.into_iter().filter(|asked| asked.category != Self::ADVERSARIAL);
        let cases = answerable.map(|asked| Case {
            evidence: asked.evidence.iter().filter_map(|id| positions.get(id)).copied().collect(),
            question: asked.question,
        });
        let cases = cases.filter(|case| !case.evidence.is_empty()).collect();
        let speaker = self.conversation.get("speaker_a").and_then(Value::as_str);
        Ok(Conversation { speaker: speaker.context("no speaker_a")?.to_owned(), turns, cases })
    }
}
