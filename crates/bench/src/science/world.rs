//! ScienceWorld, in a Python process of its own that starts Java.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use anyhow::{Context, Result, ensure};
use nearlore_device::task::{Act, Episode, Situation};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

pub struct World {
    child: Child,
    replies: BufReader<ChildStdout>,
}

#[derive(Deserialize)]
pub struct Start {
    pub goal: String,
    gold: Vec<String>,
    pub scene: Observation,
}

#[derive(Deserialize)]
pub struct Observation {
    said: String,
    view: String,
    actions: Vec<String>,
    /// Out of 100; -100 after a fatal mistake.
    pub score: f32,
    pub done: bool,
}

impl World {
    pub fn start(python: &Path) -> Result<Self> {
        let mut command = Command::new(python);
        command.args(["-c", include_str!("bridge.py")]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child =
            command.spawn().with_context(|| format!("cannot start {}", python.display()))?;
        Ok(Self { replies: BufReader::new(child.stdout.take().expect("it is piped")), child })
    }

    /// `count` variations of a split, evenly spaced.
    pub fn variations(&mut self, kind: &str, split: &str, count: usize) -> Result<Vec<usize>> {
        let all: Vec<usize> = self.ask(json!({"kind": kind, "split": split}))?;
        let count = count.min(all.len());
        Ok((0..count).map(|at| all[(2 * at + 1) * all.len() / (2 * count)]).collect())
    }

    pub fn load(&mut self, kind: &str, variation: usize) -> Result<Start> {
        self.ask(json!({"kind": kind, "variation": variation, "gold": false}))
    }

    pub fn act(&mut self, action: &str) -> Result<Observation> {
        self.ask(json!({"act": action}))
    }

    /// Plays a variation's gold path, less the actions that do nothing.
    pub fn demonstration(&mut self, kind: &str, variation: usize) -> Result<Episode> {
        let Start { goal, gold, mut scene } =
            self.ask(json!({"kind": kind, "variation": variation, "gold": true}))?;
        let mut acts = Vec::new();
        for action in gold.iter().filter(|it| !it.starts_with("open door") && *it != "look around")
        {
            let next = self.act(action)?;
            if !next.said.contains("already") {
                let (before, after) = (scene.progress(), next.progress());
                acts.push(Act::new(&scene.view, scene.spelling(action), before, after));
            }
            scene = next;
            if scene.done {
                break;
            }
        }
        Ok(Episode::new(goal, acts, scene.score >= 100.0))
    }

    fn ask<T: DeserializeOwned>(&mut self, request: Value) -> Result<T> {
        const GONE: &str = "ScienceWorld stopped; it needs `pip install scienceworld` and Java";
        writeln!(self.child.stdin.as_ref().expect("it is piped"), "{request}").context(GONE)?;
        let mut line = String::new();
        ensure!(self.replies.read_line(&mut line)? > 0, GONE);
        Ok(serde_json::from_str(&line)?)
    }
}

impl Drop for World {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.child.wait();
    }
}

impl Observation {
    /// It starts at a hair, so that even a fatal first action shows as a fall.
    pub fn progress(&self) -> f32 {
        if self.score < 0.0 { 0.0 } else { self.score.max(0.1) / 100.0 }
    }

    pub fn situation(&self) -> Situation {
        Situation::new(&self.view, self.actions.clone(), self.progress())
    }

    /// Gold paths name things at length. This is the action as the list of valid ones has it.
    fn spelling(&self, action: &str) -> String {
        let long = action.replace(" in inventory", "");
        let long: Vec<&str> = long.split(' ').collect();
        let is_within = |short: &&String| {
            let (short, mut rest) = (short.replace(" into ", " in "), long.iter());
            short.split(' ').next_back() == long.last().copied()
                && short.split(' ').all(|word| rest.any(|&own| own == word))
        };
        let longest = self.actions.iter().filter(is_within).max_by_key(|short| short.len());
        longest.map_or(action, String::as_str).to_owned()
    }
}
