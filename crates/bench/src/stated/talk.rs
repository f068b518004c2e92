//! Reading conversations a turn at a time, and scoring them against the values of LAPS.

use anyhow::{Context, Result};
use nearlore_model::{Control, Scope};
use nearlore_speech::reader::Passage;
use nearlore_speech::{Reader, Utterance, read_by_rule};

use super::Bench;
use super::laps::{Session, Tally, Taste, Turn};

pub fn run(bench: &Bench, sessions: Vec<Session>) -> Result<()> {
    let values: usize = sessions.iter().map(|session| session.values.len()).sum();
    println!("{} sessions, {values} values", sessions.len());
    for (name, reader) in bench.readers() {
        let heard = sessions.iter().map(|session| hear(bench, &reader, &session.turns));
        let heard = heard.collect::<Result<Vec<_>>>()?;
        for (what, with_wishes) in [("statements", true), ("lasting ones", false)] {
            let tally = |(session, heard): (&Session, &Vec<Taste>)| {
                Tally::of(session, heard.iter().filter(|taste| taste.lasting || with_wishes))
            };
            let all: Tally = sessions.iter().zip(&heard).map(tally).sum();
            let [f1, precision, recall] = [all.f1(), all.precision(), all.recall()];
            let tastes = all.recall_of_tastes();
            println!(
                "{name}, {what}: F1 {f1:.3}, precision {precision:.3}, recall {recall:.3} ({tastes:.3} of tastes)"
            );
        }
        if bench.args.errors && reader != Reader::off() {
            sessions.iter().zip(&heard).for_each(|(session, heard)| session.print_errors(heard));
        }
    }
    Ok(())
}

/// What the model and the grammar find in a conversation, in order. The grammar has the last word
/// in each turn, as on a device.
fn hear(bench: &Bench, reader: &Reader, turns: &[Turn]) -> Result<Vec<Taste>> {
    let model = reader.on(&*bench.model, &Scope::new("laps"));
    (model.is_some() || *reader == Reader::off())
        .then_some(())
        .context("no adapter ships for this model")?;
    let mut statements = Vec::new();
    for Turn { previous, text } in turns {
        for (model, passage) in model.iter().cycle().zip(Passage::all(text, previous)) {
            statements.extend(model.read(&passage, &[], &Control::default())?.statements);
        }
        statements.extend(read_by_rule(&Utterance::new(text).after(previous)));
    }
    Ok(statements.iter().filter_map(Taste::of).collect())
}
