//! `nearlore-bench stated`: the product's two readers against keywords, on LAPS and ReDial.

mod cache;
mod everyday;
mod fit;
mod keywords;
mod laps;
mod redial;
mod talk;
pub mod train;

use std::iter::Sum;
use std::path::PathBuf;

use anyhow::Result;
use nearlore_model::Models;
use nearlore_speech::head::propose;
use nearlore_speech::{read, read_by_rule};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;

use self::cache::Cached;
use self::laps::Tally;
use self::redial::Confusion;
use self::talk::{Reader, Taste, Turn, hear};
use crate::stats::Estimate;

const RESAMPLES: usize = 1000;

#[derive(clap::Args)]
pub struct Source {
    /// The folder that holds laps/ and redial/
    folder: PathBuf,
    /// Where to keep the vectors between runs [default: beside the models]
    #[arg(long)]
    cache: Option<PathBuf>,
}

impl Source {
    fn embedder(&self) -> Result<Cached> {
        let embedder = Models::new(Models::default_folder()).embedder(Models::DEFAULT_EMBEDDER)?;
        let folder = self.cache.clone().unwrap_or_else(|| Models::default_folder().join("vectors"));
        Cached::open(embedder, &folder)
    }
}

pub fn run(source: Source) -> Result<()> {
    let embedder = source.embedder()?;
    let grammar = |turn: &Turn| {
        let proposals = propose(&turn.utterance());
        Ok(proposals
            .iter()
            .filter(|it| it.is_parsed())
            .filter_map(|it| Taste::of(it.statement()))
            .collect())
    };
    let readers: [(&str, Reader); 3] = [
        ("grammar alone", &grammar),
        ("`read_by_rule`", &|turn| Ok(Taste::all(&read_by_rule(&turn.utterance())))),
        ("`read`", &|turn| Ok(Taste::all(&read(&turn.utterance(), &embedder)?))),
    ];

    let sessions = laps::load(&source.folder, "val")?;
    let tally = |reader: Reader| -> Result<Vec<Tally>> {
        sessions.iter().map(|it| Ok(Tally::of(it, &hear(&it.turns, reader)?))).collect()
    };
    let mut rows = vec![("keywords", tally(&|turn| Ok(keywords::spans(turn)))?)];
    for (name, reader) in readers {
        rows.push((name, tally(reader)?));
    }
    let values: usize = sessions.iter().map(|session| session.values.len()).sum();
    println!("LAPS, validation part: {} sessions, {values} values\n", sessions.len());
    let people: Vec<_> = sessions.iter().map(|session| session.person).collect();
    let columns: [Column<Tally>; 4] = [
        ("F1", Tally::f1),
        ("precision", Tally::precision),
        ("recall", Tally::recall),
        ("recall of tastes", Tally::recall_of_tastes),
    ];
    table(&people, &rows, &columns);

    let (_, conversations) = redial::load(&source.folder)?;
    let confuse = |reader: Reader| -> Result<Vec<Confusion>> {
        conversations.iter().map(|it| Ok(Confusion::of(it, &hear(&it.turns, reader)?))).collect()
    };
    let mut rows = vec![("keywords", confuse(&|turn| Ok(keywords::names(turn)))?)];
    rows.push(("majority", rows[0].1.iter().map(|counts| counts.majority()).collect()));
    for (name, reader) in readers {
        rows.push((name, confuse(reader)?));
    }
    let films: usize = conversations.iter().map(|it| it.films.len()).sum();
    println!(
        "\nReDial, seekers not trained on: {} conversations, {films} films\n",
        conversations.len()
    );
    let people: Vec<_> = conversations.iter().map(|conversation| conversation.person).collect();
    let columns: [Column<Confusion>; 5] = [
        ("macro-F1", Confusion::macro_f1),
        ("liked", |counts| counts.f1(0)),
        ("disliked", |counts| counts.f1(1)),
        ("did not say", |counts| counts.f1(2)),
        ("precision", Confusion::precision),
    ];
    table(&people, &rows, &columns);
    Ok(())
}

type Column<T> = (&'static str, fn(&T) -> f64);

/// Prints each column, and the first one's paired difference from the first row. `people` says
/// whose each conversation is: the intervals come from drawing people with replacement.
fn table<T: Copy + Sum>(people: &[usize], rows: &[(&str, Vec<T>)], columns: &[Column<T>]) {
    let mut order: Vec<usize> = (0..people.len()).collect();
    order.sort_by_key(|&at| people[at]);
    let groups: Vec<&[usize]> = order.chunk_by(|&a, &b| people[a] == people[b]).collect();
    let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut draw = |_| {
        groups
            .iter()
            .filter_map(|_| groups.choose(&mut random))
            .flat_map(|it| it.to_vec())
            .collect()
    };
    let samples: Vec<Vec<usize>> = (0..RESAMPLES).map(&mut draw).collect();
    let estimate = |figure: &dyn Fn(&[usize]) -> f64| {
        let spread = Estimate::of(samples.iter().map(|sample| figure(sample))).margin;
        Estimate { mean: figure(&order), margin: spread * (RESAMPLES as f64).sqrt() }
    };
    let total = |counts: &[T], sample: &[usize]| sample.iter().map(|&at| counts[at]).sum::<T>();

    let (first, score) = columns[0];
    let headings = Vec::from_iter(columns.iter().map(|column| column.0)).join(" | ");
    println!(
        "| reader | {headings} | {first} over {} |\n{}|",
        rows[0].0,
        "| --- ".repeat(columns.len() + 2)
    );
    for (name, counts) in rows {
        print!("| {name} |");
        for (_, figure) in columns {
            print!(" {} |", estimate(&|sample| figure(&total(counts, sample))));
        }
        let gain =
            |sample: &[usize]| score(&total(counts, sample)) - score(&total(&rows[0].1, sample));
        println!(" {:+} |", estimate(&gain));
    }
}
