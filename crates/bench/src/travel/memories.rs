//! The memories that the agent is tried with.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use nearlore_device::task::{Observation, Reading, Schema, Step, Variable};
use nearlore_device::{Device, Draft, Source};
use nearlore_model::Embedder;
use nearlore_recall::{Entry, Index, Question, estimate_tokens};
use tempfile::TempDir;

use super::agent::{Session, heading};
use super::trip::PlanSlot;

pub trait Memory {
    fn remember(&mut self, session: &Session) -> Result<()>;
    /// Text of at most `budget` tokens, for a member who `needs` these variables.
    fn recall(&mut self, trip: &str, needs: &[String], budget: usize) -> Result<String>;
}

/// Task state in a store on disk, which is opened for each call and closed after it.
pub struct Ours(pub TempDir);

/// Exactly the needed variables, from whatever it is given. It is given the true plans.
#[derive(Default)]
pub struct Oracle(HashMap<(String, String), String>);

/// Every turn. Over budget it keeps the newest, and with `opening` the trip's first turn too.
pub struct History {
    pub opening: bool,
    pub turns: Vec<(String, String)>,
}

/// The days of plans and the messages that best match, by words and by meaning.
pub struct TopK {
    pub embedder: Arc<dyn Embedder>,
    pub index: Index,
    pub chunks: Vec<String>,
}

impl Memory for Ours {
    fn remember(&mut self, session: &Session) -> Result<()> {
        let (device, task) = (Device::builder().open(&self.0, "planner")?, session.trip.parse()?);
        let (mut schema, mut observation) = (Schema::default(), Observation::of(&session.said));
        for (place, _) in session.lines() {
            let name = place.name();
            let reading = Reading::new(&name, place.of(&session.plan));
            observation = observation.with(reading.derived_from(session.sources.get(&name)));
            schema = schema.variable(Variable::new(name));
        }
        device.declare(&task, schema)?;
        device.observe(Draft::observation(task, observation).source(Source::Assistant))?;
        Ok(())
    }

    fn recall(&mut self, trip: &str, needs: &[String], budget: usize) -> Result<String> {
        let (device, heading) = (Device::builder().open(&self.0, "planner")?, heading(trip));
        let budget = budget.saturating_sub(estimate_tokens(&heading));
        Ok(heading + &device.brief(&trip.parse()?, &Step::new("plan").needs(needs), budget)?.text)
    }
}

impl Memory for Oracle {
    fn remember(&mut self, session: &Session) -> Result<()> {
        let entry = |(place, line): (PlanSlot, _)| ((session.trip.clone(), place.name()), line);
        self.0.extend(session.lines().map(entry));
        Ok(())
    }

    fn recall(&mut self, trip: &str, needs: &[String], budget: usize) -> Result<String> {
        let lines = needs.iter().filter_map(|name| self.0.get(&(trip.to_owned(), name.clone())));
        Ok(within(budget, [&heading(trip)].into_iter().chain(lines)))
    }
}

impl Memory for History {
    fn remember(&mut self, session: &Session) -> Result<()> {
        self.turns.push((session.trip.clone(), session.turn()));
        Ok(())
    }

    fn recall(&mut self, trip: &str, _: &[String], budget: usize) -> Result<String> {
        let opening = self.turns.iter().position(|(own, _)| own == trip).filter(|_| self.opening);
        let newest = (0..self.turns.len()).rev().filter(|&at| Some(at) != opening);
        let order = opening.into_iter().chain(newest).map(|at| &self.turns[at].1);
        // By the line, so that no room is wasted on the turn that is cut.
        Ok(within(budget, order.flat_map(|turn| turn.split_inclusive('\n'))))
    }
}

impl Memory for TopK {
    fn remember(&mut self, session: &Session) -> Result<()> {
        let mut chunks = vec![heading(&session.trip); session.plan.len()];
        session.lines().for_each(|(place, line)| chunks[place.day - 1] += &line);
        chunks.push(heading(&session.trip) + &session.said + "\n");
        let vectors =
            self.embedder.embed(&chunks.iter().map(String::as_str).collect::<Vec<_>>())?;
        for (chunk, vector) in chunks.into_iter().zip(vectors) {
            self.index.push(Entry::new(&chunk).vector(&vector).standalone());
            self.chunks.push(chunk);
        }
        Ok(())
    }

    fn recall(&mut self, trip: &str, needs: &[String], budget: usize) -> Result<String> {
        let query = heading(trip) + &needs.join(" ");
        let vector = self.embedder.embed(&[&query])?.remove(0);
        let hits = self.index.search(&Question::new(&query).vector(&vector), self.chunks.len());
        let found: Vec<usize> = hits.iter().map(|hit| hit.position).collect();
        let rest = (0..self.chunks.len()).rev().filter(|at| !found.contains(at));
        Ok(within(budget, found.iter().copied().chain(rest).map(|at| &self.chunks[at])))
    }
}

/// As many from the start as fit.
fn within(budget: usize, texts: impl Iterator<Item = impl AsRef<str>>) -> String {
    let fitting = texts.scan(budget, |left, text| {
        *left = left.checked_sub(estimate_tokens(text.as_ref()))?;
        Some(text.as_ref().to_owned())
    });
    fitting.collect()
}
