//! `nearlore-bench travel`: MemoryArena's group travel, each member in a session of their own.

mod agent;
mod compare;
mod demand;
mod memories;
mod plain;
mod solver;
mod tables;
mod trip;
mod wish;

use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use nearlore_recall::estimate_tokens;

use self::agent::Session;
use self::memories::{Memory, Ours};
use self::tables::Tables;
use self::trip::{Plans, Trip};
use self::wish::Message;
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
struct Visit {
    /// The places of the group and of the member.
    at: (usize, usize),
    session: Session,
    tokens: usize,
    seconds: f64,
    /// What could not be read, or had no one answer.
    remarks: Vec<String>,
}

pub fn run(args: Args) -> Result<()> {
    let (trips, tables): (Vec<Trip>, _) =
        (data::json_lines(&args.tasks)?, Tables::read(&args.database)?);
    ensure!(
        trips.iter().all(|trip| !trip.base_person.daily_plans.is_empty()),
        "a first traveller has no plan"
    );
    let mut lines = String::new();
    for trip in &trips {
        let visits = play(
            std::slice::from_ref(trip),
            &tables,
            &mut Ours(tempfile::tempdir()?),
            usize::MAX,
            None,
        )?;
        visits
            .iter()
            .flat_map(|visit| &visit.remarks)
            .for_each(|remark| eprintln!("group {}: {remark}", trip.id));
        let plans = visits.into_iter().map(|visit| visit.session.plan).collect();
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
) -> Result<Vec<Visit>> {
    let mut parties = Vec::new();
    for Trip { id, base_person: first, .. } in trips {
        let (member, said, plan) =
            (first.name.clone(), first.query.clone(), first.daily_plans.clone());
        memory.remember(&Session {
            trip: id.to_string(),
            member,
            said,
            plan,
            sources: Default::default(),
        })?;
        parties.push(vec![first.name.clone()]);
    }
    let mut visits = Vec::new();
    for member in 0..trips.iter().map(|trip| trip.questions.len()).max().unwrap_or(0) {
        for (group, trip) in trips.iter().enumerate() {
            let Some(said) = trip.questions.get(member) else { continue };
            let (id, days, started) =
                (trip.id.to_string(), trip.base_person.daily_plans.len(), Instant::now());
            let message = Message::read(said, &parties[group], days, &tables.cuisines);
            let context = memory.recall(&id, &agent::needs(&message, days), budget)?;
            let (session, mut remarks) = agent::plan(&id, said, &message, days, &context, tables);
            let plan = truth.map_or(&session.plan, |truth| &truth[group].plans[member]).clone();
            memory.remember(&Session { plan, ..session.clone() })?;
            remarks.extend(
                message.unread.iter().map(|sentence| format!("could not read all of: {sentence}")),
            );
            let seconds = started.elapsed().as_secs_f64();
            visits.push(Visit {
                at: (group, member),
                session,
                tokens: estimate_tokens(&context),
                seconds,
                remarks,
            });
            parties[group].push(message.member);
        }
    }
    Ok(visits)
}
