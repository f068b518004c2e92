//! `nearlore-bench train-speech`: fits the two heads, and sets their thresholds by cross-validation.
//!
//! Neither LAPS's validation part nor ReDial's held-back seekers have any part in it.

use std::path::PathBuf;

use anyhow::{Context, Result};
use nearlore_model::Embedder;
use nearlore_speech::head::{Head, Proposal, propose};

use super::fit::{Example, fit};
use super::laps::{self, Session, Tally};
use super::redial::{self, Confusion, Conversation};
use super::talk::{Stance, Taste, Turn};
use super::{Source, everyday};

const FOLDS: usize = 5;
/// The threshold is the lowest that reaches this precision on people not trained on. It is 0.8 and
/// about one standard error of a test on 150 sessions.
const PRECISION: f64 = 0.825;
const CREDIT: &str = "# From `nearlore-bench train-speech`. See docs/speech.md.\n\
    # Trained on LAPS (Joko et al., 2024; MIT), ReDial (Li et al., 2018; CC BY 4.0) and model-labelled sentences.\n";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// The folder in which to write speech.tsv and speech-words.tsv
    #[arg(long)]
    out: PathBuf,
}

/// The proposals of each turn of a conversation.
type Proposed = Vec<Vec<Proposal>>;

pub fn run(args: Args) -> Result<()> {
    let proposed = |turns: &[Turn]| -> Proposed {
        turns.iter().map(|turn| propose(&turn.utterance())).collect()
    };
    let sessions = laps::load(&args.source.folder, "train")?;
    let sessions: Vec<_> = sessions.iter().map(|it| (it, proposed(&it.turns))).collect();
    let (conversations, _) = redial::load(&args.source.folder)?;
    let conversations: Vec<_> = conversations.iter().map(|it| (it, proposed(&it.turns))).collect();
    let generated = everyday::generate();
    let generated: Vec<_> =
        generated.iter().map(|it| (it, propose(&it.turn.utterance()))).collect();

    let mut labelled = Vec::new();
    for (session, turns) in &sessions {
        labelled.extend(
            turns.iter().flatten().map(|it| (session.person, it, label_in_session(session, it))),
        );
    }
    for (conversation, turns) in &conversations {
        let label = |it| Some((conversation.person, it, label_of_film(conversation, it)?));
        labelled.extend(turns.iter().flatten().filter_map(label));
    }
    for (at, (turn, proposals)) in generated.iter().enumerate() {
        labelled.extend(proposals.iter().map(|it| (at, it, turn.stance_on(&it.statement().topic))));
    }
    labelled.retain(|(_, proposal, _)| !proposal.features().is_empty());

    let embedder = args.source.embedder()?;
    let texts: Vec<_> = labelled.iter().map(|(_, proposal, _)| proposal.text_to_embed()).collect();
    let mut vectors =
        embedder.embed(&Vec::from_iter(texts.iter().flatten().map(String::as_str)))?.into_iter();
    let examples =
        Vec::from_iter(labelled.iter().zip(texts).map(|(&(person, proposal, stance), text)| {
            let vector = text.and_then(|_| vectors.next()).unwrap_or_default();
            Example { person, features: proposal.features(), vector, stance }
        }));
    println!("{} proposals, cross-validated in {FOLDS} folds by person\n", examples.len());
    println!(
        "| head | features | threshold | LAPS precision | LAPS F1 | ReDial macro-F1 |\n{}|",
        "| --- ".repeat(6)
    );

    for (file, embedder) in
        [("speech-words.tsv", None), ("speech.tsv", Some(&embedder as &dyn Embedder))]
    {
        let dimensions = embedder.map_or(0, Embedder::dimensions);
        let without = |fold| {
            let kept = examples.iter().filter(|example| Some(example.person % FOLDS) != fold);
            fit(&Vec::from_iter(kept), dimensions)
        };
        let mut folds =
            Folds { heads: (0..FOLDS).map(|fold| without(Some(fold))).collect(), embedder };
        let tally = folds.calibrate(&sessions)?;
        let films = conversations
            .iter()
            .map(|(it, turns)| Ok(Confusion::of(it, &folds.hear(it.person, turns)?)));
        let macro_f1 = films.sum::<Result<Confusion>>()?.macro_f1();

        let mut head = without(None);
        head.threshold = folds.heads[0].threshold;
        head.embedder = embedder.map_or("", Embedder::id).into();
        let path = args.out.join(file);
        std::fs::write(&path, format!("{CREDIT}{head}"))
            .with_context(|| format!("writing {}", path.display()))?;
        let (count, precision, f1) = (head.features.len(), tally.precision(), tally.f1());
        println!(
            "| {file} | {count} | {:.2} | {precision:.3} | {f1:.3} | {macro_f1:.3} |",
            head.threshold
        );
    }
    Ok(())
}

/// A circumstance such as "Netflix" is no taste, unless the grammar found it worded as one.
fn label_in_session(session: &Session, proposal: &Proposal) -> Option<Stance> {
    let about = session.values.iter().filter(|value| value.is_about(&proposal.statement().topic));
    let stances: Vec<_> =
        about.filter(|it| it.is_taste || proposal.is_parsed()).map(|it| it.stance).collect();
    let parsed =
        Taste::of(proposal.statement()).filter(|_| proposal.is_parsed()).map(|it| it.stance);
    parsed.filter(|stance| stances.contains(stance)).or(stances.first().copied())
}

/// Only films are labelled. Seekers often mark as liked one that they have not seen, which can be
/// a wish but not a lasting taste.
fn label_of_film(conversation: &Conversation, proposal: &Proposal) -> Option<Option<Stance>> {
    let taste = Taste::of(proposal.statement())?;
    let film = &conversation.films[conversation.film(&taste.topic)?];
    let hearsay = !film.seen && proposal.statement().lasting && !proposal.is_parsed();
    taste.own.then(|| film.stance.filter(|&stance| stance == Stance::Against || !hearsay))
}

/// A head for each fold, trained on the others.
struct Folds<'a> {
    heads: Vec<Head>,
    embedder: Option<&'a dyn Embedder>,
}

impl Folds<'_> {
    fn hear(&self, person: usize, turns: &Proposed) -> Result<Vec<Taste>> {
        let head = &self.heads[person % FOLDS];
        let mut tastes = Vec::new();
        for proposals in turns {
            tastes.extend(Taste::all(&match self.embedder {
                Some(embedder) => head.decide_with(proposals, embedder)?,
                None => head.decide(proposals),
            }));
        }
        Ok(tastes)
    }

    /// Raises the threshold until the heads are precise enough.
    fn calibrate(&mut self, sessions: &[(&Session, Proposed)]) -> Result<Tally> {
        for hundredths in 70..100u8 {
            self.heads.iter_mut().for_each(|head| head.threshold = f32::from(hundredths) / 100.0);
            let tallies =
                sessions.iter().map(|(it, turns)| Ok(Tally::of(it, &self.hear(it.person, turns)?)));
            let tally: Tally = tallies.sum::<Result<_>>()?;
            if tally.precision() >= PRECISION {
                return Ok(tally);
            }
        }
        anyhow::bail!("no threshold reaches a precision of {PRECISION}")
    }
}
