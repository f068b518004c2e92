//! Beliefs about a task's variables.

use std::collections::{HashMap, HashSet, VecDeque};

use nearlore_core::task::{Entry, Observation, Reading, Schema, Step, Variable};
use nearlore_core::{Event, EventId, Source};

use crate::Projection;
use crate::variable::{MAX_HISTORY, Mention, SchemaViolation, VariableState, admit, key, value_of};

/// A value less probable than this is in doubt.
const MIN_CONFIDENCE: f32 = 0.75;

/// What is believed about one task.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct TaskState {
    variables: Vec<VariableState>,
    places: HashMap<String, usize>,
    steps: Vec<Step>,
    misfits: Vec<Misfit>,
    /// How many observations there have been.
    pub(crate) clock: usize,
    /// The last two with words, newest first.
    pub(crate) latest: VecDeque<(Source, String)>,
    /// The last two steps that were worked towards, newest first.
    pub(crate) aims: VecDeque<(String, f32)>,
}

/// How far a variable can be relied on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// One value has a probability of at least 0.75, and nothing that it came from has changed.
    Known,
    /// No value is likelier than that there is none.
    Missing,
    /// Something that its value was worked out from has changed since, or is stale itself.
    Stale,
    /// Its likeliest value is not likely enough.
    InDoubt,
    /// Only in a [`Gap`](crate::Gap): it is known, but the budget had no room for it.
    OverBudget,
}

/// A reading that was kept with its event, and changed no belief.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Misfit {
    /// The observation.
    pub event: EventId,
    /// The reading.
    pub reading: Reading,
    /// Why it does not fit.
    pub why: SchemaViolation,
}

impl Status {
    /// "known", "missing", "stale", "in doubt" or "over budget".
    pub fn name(self) -> &'static str {
        ["known", "missing", "stale", "in doubt", "over budget"][self as usize]
    }
}

impl std::fmt::Display for Misfit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} = {}: {}", self.reading.variable, self.reading.value, self.why)
    }
}

impl Projection for TaskState {
    /// Declarations count from the start, so a misfit is taken in once its variable is declared.
    fn of(events: &[Event]) -> Self {
        let mut state = Self::default();
        for event in events {
            if let Some((_, Entry::Declared(schema))) = event.task() {
                state.declare(schema);
            }
        }
        events.iter().for_each(|event| state.apply(event));
        state
    }

    fn apply(&mut self, event: &Event) {
        let Some((_, Entry::Observed(observation))) = event.task() else { return };
        self.clock += 1;
        self.note(observation, event.source);
        let mut fitting: Vec<(usize, Vec<(String, &Reading)>)> = Vec::new();
        for reading in &observation.readings {
            match self.fit(reading) {
                Ok((at, value)) => match fitting.iter_mut().find(|(other, _)| *other == at) {
                    Some((_, rivals)) => rivals.push((value, reading)),
                    None => fitting.push((at, vec![(value, reading)])),
                },
                Err(why) => {
                    let (event, reading) = (event.id.clone(), reading.clone());
                    self.misfits.push(Misfit { event, reading, why });
                }
            }
        }
        for (at, rivals) in &fitting {
            self.variables[*at].revise(rivals, event, self.clock);
        }
        // Afterwards, so that a value can be worked out from another in the same observation.
        for (at, rivals) in fitting {
            for (value, reading) in rivals {
                let places = reading.from.iter().map(|name| self.places[name]);
                let then = |source: usize| (source, self.variables[source].value().map(key));
                let sources = places.filter(|&source| source != at).map(then).collect();
                self.variables[at].sources.insert(key(&value), sources);
            }
            let VariableState { sources, rivals, .. } = &mut self.variables[at];
            sources.retain(|value, from| {
                !from.is_empty() && rivals.iter().any(|rival| key(value_of(rival)) == *value)
            });
        }
    }
}

impl TaskState {
    /// Every variable, in the order of declaration.
    pub fn variables(&self) -> &[VariableState] {
        &self.variables
    }

    /// The variable of this name.
    pub fn variable(&self, name: &str) -> Option<&VariableState> {
        self.places.get(name).map(|&at| &self.variables[at])
    }

    /// The likeliest value of a variable, whatever its status.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.variable(name)?.value()
    }

    /// The assistant's words, if it was the last to speak. Otherwise nothing.
    pub fn question(&self) -> &str {
        let last = self.latest.front().filter(|(source, _)| *source == Source::Assistant);
        last.map_or("", |(_, text)| text)
    }

    /// Every step, in the order of declaration.
    pub fn steps(&self) -> &[Step] {
        &self.steps
    }

    /// The step of this name.
    pub fn step(&self, name: &str) -> Option<&Step> {
        self.steps.iter().find(|step| step.name == name)
    }

    /// The readings that did not fit the schema, oldest first.
    pub fn misfits(&self) -> &[Misfit] {
        &self.misfits
    }

    /// How far a variable can be relied on.
    pub fn status(&self, name: &str) -> Status {
        let Some(&at) = self.places.get(name) else { return Status::Missing };
        match self.variables[at].leader() {
            None => Status::Missing,
            Some(_) if self.is_stale(at) => Status::Stale,
            Some(belief) if belief.claim.strength < MIN_CONFIDENCE => Status::InDoubt,
            Some(_) => Status::Known,
        }
    }

    /// The variables whose likeliest value is not what it was `before`.
    pub fn changed_since(&self, before: &Self) -> Vec<String> {
        self.names().filter(|name| self.value(name) != before.value(name)).cloned().collect()
    }

    /// The variables that are stale, and were not `before`.
    pub fn stale_since(&self, before: &Self) -> Vec<String> {
        let is_stale = |state: &Self, name| state.status(name) == Status::Stale;
        let stale = self.names().filter(|name| is_stale(self, name) && !is_stale(before, name));
        stale.cloned().collect()
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        self.variables.iter().map(|known| &known.variable.name)
    }

    /// Whether declaring `schema` would change nothing.
    pub fn declares(&self, schema: &Schema) -> bool {
        let has =
            |new: &Variable| self.variable(&new.name).is_some_and(|known| known.variable == *new);
        schema.variables.iter().all(has)
            && schema.steps.iter().all(|step| self.steps.contains(step))
    }

    pub(crate) fn declare(&mut self, schema: &Schema) {
        for variable in &schema.variables {
            let at = *self.places.entry(variable.name.clone()).or_insert(self.variables.len());
            match self.variables.get_mut(at) {
                Some(known) => known.variable = variable.clone(),
                None => self.variables.push(VariableState::new(variable.clone())),
            }
        }
        for step in &schema.steps {
            self.steps.retain(|known| known.name != step.name);
            self.steps.push(step.clone());
        }
    }

    /// Keeps what a tracker needs of the talk so far.
    fn note(&mut self, observation: &Observation, source: Source) {
        if !observation.text.is_empty() {
            self.latest.push_front((source, observation.text.clone()));
            self.latest.truncate(2);
        }
        if let Some(step) = &observation.step {
            self.aims.push_front(step.clone());
            self.aims.truncate(2);
        }
        for mention in &observation.mentions {
            let Ok((at, value)) = self.fit(mention) else { continue };
            let (mentions, probability) = (&mut self.variables[at].mentions, mention.probability);
            mentions.push_front(Mention { value, probability, source, clock: self.clock });
            mentions.truncate(MAX_HISTORY);
        }
    }

    fn fit(&self, reading: &Reading) -> Result<(usize, String), SchemaViolation> {
        let at = *self.places.get(&reading.variable).ok_or(SchemaViolation::Undeclared)?;
        if !reading.from.iter().all(|name| self.places.contains_key(name)) {
            return Err(SchemaViolation::UndeclaredSource);
        }
        Ok((at, admit(&self.variables[at].variable, &reading.value)?))
    }

    fn is_stale(&self, start: usize) -> bool {
        let (mut open, mut seen) = (vec![start], HashSet::from([start]));
        while let Some(at) = open.pop() {
            let known = &self.variables[at];
            let sources = known.value().and_then(|value| known.sources.get(&key(value)));
            for (source, then) in sources.into_iter().flatten() {
                // With no value then either, the observation that gave one has been erased.
                if then.is_none() || self.variables[*source].value().map(key) != *then {
                    return true;
                }
                open.extend(seen.insert(*source).then_some(*source));
            }
        }
        false
    }
}
