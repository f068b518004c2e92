//! `nearlore-bench travel`: MemoryArena's group travel, each member in a session of their own.
//!
//! One agent parses the requests, asks its memory for the slots that it needs, and picks venues
//! with a solver. Only the memory differs. Over budget, "full history" keeps the trip's first turn
//! and the newest ones. "Interleaved" has all twelve groups in one store. The twelfth group's
//! answer names a stay that is not in the tables.
//!
//! | groups of 12, members of 78 | 2,000 tokens | interleaved | 4,000 tokens | interleaved | unbounded |
//! | --- | --- | --- | --- | --- | --- |
//! | oracle state, and ours | 11, 75 | 11, 75 | 11, 75 | 11, 75 | 11, 75 |
//! | full history | 0, 36 | 0, 23 | 6, 64 | 0, 23 | 11, 75 |
//! | latest turns | 0, 21 | 0, 0 | 1, 48 | 0, 0 | 11, 75 |
//! | top-k | 1, 37 | 0, 23 | 5, 59 | 2, 42 | 11, 75 |
//!
//! Task state gives 840 tokens a session, where the full history is 3,700, or 51,000 interleaved.
//! The plot takes one store through the groups five times, and ours stays at 11 to 13 ms a session.
//! The other memories are not stored, and no model reads what they recall, so their times leave out
//! the cost of their tokens.
//!
//! With `--model`, the language model plans 1 member of 78. The reader cannot take the parser's
//! place either: it read none of ten requests wholly right. MemoryArena's other domains were not
//! run.

mod agent;
mod compare;
mod constraint;
mod full_history;
mod memories;
mod pattern;
mod request;
mod solver;
mod tables;
mod trip;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use nearlore_recall::estimate_tokens;

use self::agent::Session;
use self::memories::{Memory, Ours};
use self::request::Message;
use self::tables::Tables;
use self::trip::{Plan, Plans, Trip};
use crate::data;

#[derive(clap::Args)]
pub struct Args {
    /// The groups, one a line
    #[arg(long)]
    tasks: PathBuf,
    /// The folder with restaurants.csv and accommodations.csv
    #[arg(long)]
    database: PathBuf,
    /// Where to write the plans
    #[arg(long)]
    out: PathBuf,
    #[command(flatten)]
    comparison: compare::Args,
}

/// One member's session, and what it took.
struct SessionResult {
    /// The places of the group and of the member.
    at: (usize, usize),
    plan: Plan,
    tokens: usize,
    seconds: f64,
    /// What could not be read, or had no one answer.
    remarks: Vec<String>,
}

pub fn run(args: Args) -> Result<()> {
    let (trips, tables): (Vec<Trip>, _) =
        (data::json_lines(&args.tasks)?, Tables::read(&args.database)?);
    let has_plan = |trip: &Trip| !trip.base_person.daily_plans.is_empty();
    ensure!(trips.iter().all(has_plan), "a first traveller has no plan");
    let mut lines = String::new();
    for trip in &trips {
        let (group, mut memory) = (std::slice::from_ref(trip), Ours(tempfile::tempdir()?));
        let results = play(group, &tables, &mut memory, usize::MAX, None)?;
        for remark in results.iter().flat_map(|result| &result.remarks) {
            eprintln!("group {}: {remark}", trip.id);
        }
        let plans = results.into_iter().map(|result| result.plan).collect();
        lines += &(serde_json::to_string(&Plans { id: trip.id.clone(), plans })? + "\n");
    }
    std::fs::write(&args.out, lines)
        .with_context(|| format!("cannot write {}", args.out.display()))?;
    compare::run(&args.comparison, &trips, &tables)
}

/// Has the groups' members join in turn, all with one memory. Given the `truth`, that is what is
/// remembered, in place of the agent's own plans.
fn play(
    trips: &[Trip],
    tables: &Tables,
    memory: &mut dyn Memory,
    budget: usize,
    truth: Option<&[Plans]>,
) -> Result<Vec<SessionResult>> {
    let mut parties = Vec::new();
    for Trip { id, base_person: first, .. } in trips {
        let (member, said, plan) =
            (first.name.clone(), first.query.clone(), first.daily_plans.clone());
        let (trip, sources) = (id.to_string(), Default::default());
        memory.remember(&Session { trip, member, said, plan, sources })?;
        parties.push(vec![first.name.clone()]);
    }
    let mut results = Vec::new();
    for member in 0..trips.iter().map(|trip| trip.questions.len()).max().unwrap_or(0) {
        for (group, trip) in trips.iter().enumerate() {
            let Some(said) = trip.questions.get(member) else { continue };
            let (id, days, started) =
                (trip.id.to_string(), trip.base_person.daily_plans.len(), Instant::now());
            let message = Message::read(said, &parties[group], days, &tables.cuisines);
            let context = memory.recall(&id, &agent::needs(&message, days), budget)?;
            let (session, mut remarks) = agent::plan(&id, said, &message, days, &context, tables);
            let plan = session.plan.clone();
            let kept = truth.map_or(&plan, |truth| &truth[group].plans[member]).clone();
            memory.remember(&Session { plan: kept, ..session })?;
            remarks.extend(message.unread.iter().map(|it| format!("could not read all of: {it}")));
            let (seconds, tokens) = (started.elapsed().as_secs_f64(), estimate_tokens(&context));
            results.push(SessionResult { at: (group, member), plan, tokens, seconds, remarks });
            parties[group].push(message.member);
        }
    }
    Ok(results)
}
