//! The head for what to read, and the policy's choice between taking a step and talking on.

use nearlore_core::Source;
use nearlore_core::task::{Reading, Step};

use super::context::{Labels, Slot};
use super::head::{Features, Head, Question};
use super::tokens::Utterance;
use crate::{Status, TaskState};

/// The policy's features: talking on; the read head's odds for and against; a step; the share of
/// its needs that are missing; how sure the least sure of them is; and how sure the aim is.
pub(super) const FEATURES: usize = 7;
pub(super) const PRIOR: [f32; FEATURES] = [0.5, 1.0, -1.0, -0.5, -1.0, 0.5, 0.5];

/// The step in hand, after the user has spoken.
pub(super) struct PendingStep<'a> {
    pub step: &'a Step,
    /// Is it time for the step? The second option is yes.
    pub timing: Question,
    /// For each variable of the step that may have a value: is it read?
    pub reads: Vec<(&'a str, Question)>,
    missing: f32,
    weakest: f32,
    aim: f32,
}

impl<'a> PendingStep<'a> {
    pub fn of(state: &'a TaskState, labels: &'a Labels) -> Option<Self> {
        let (name, aim) = state.aims.front().filter(|(_, chance)| *chance > 0.0)?;
        let (step, label) =
            state.steps().iter().zip(&labels.steps).find(|(step, _)| step.name == *name)?;
        let text = |at: usize| Utterance::new(state.latest.get(at).map_or("", |(_, text)| text));
        let missing =
            step.needs.iter().filter(|name| state.status(name) == Status::Missing).count();
        let used = || labels.slots(state).filter(|slot| step.uses().any(|name| name == slot.name));
        let changed = used().filter(|slot| slot.state.changed == state.clock).count();
        let is_new = state.aims.get(1).is_none_or(|(last, _)| last != name);

        let mut shared = Features::default();
        label.describe(&mut shared);
        text(0).bag("word", &mut shared);
        text(0).pairs("pair", &mut shared);
        text(1).bag("before", &mut shared);
        shared.count("missing", missing);
        shared.count("changed", changed);
        let phase = u32::from(missing == 0) * 4 + u32::from(changed > 0) * 2 + u32::from(is_new);
        shared.add("phase", phase);
        shared.cross("name and phase", &label.name, phase);
        let is_recited = |slot: &Slot| slot.raised().any(|own| own.clock + 1 == state.clock);
        shared.count("recited", used().filter(is_recited).count());

        let read = |Slot { state, label, name, .. }: Slot<'a>| {
            let (value, chance) = state.values().next()?;
            let mut shared = Features::default();
            label.describe(&mut shared);
            shared.chance("value", chance);
            shared.add("needed", step.needs.contains(name));
            shared.add("any", value == Reading::ANY);
            shared.add("by the user", state.mentions.iter().any(|own| own.source == Source::User));
            Some((name.as_str(), yes_or_no("read", shared)))
        };
        let confidence = |name: &String| Some(state.variable(name)?.values().next()?.1);
        let confidences = step.needs.iter().map(|name| confidence(name).unwrap_or(0.0));
        Some(Self {
            timing: yes_or_no("now", shared),
            reads: used().filter_map(read).collect(),
            missing: missing as f32 / step.needs.len().max(1) as f32,
            weakest: confidences.fold(1.0, f32::min),
            aim: *aim,
            step,
        })
    }

    /// The policy's features for talking on, and for taking the step.
    pub fn moves(&self, read: &Head) -> [[f32; FEATURES]; 2] {
        let chances = read.ask(&self.timing);
        let odds = libm::logf(chances[1].max(1e-4) / chances[0].max(1e-4));
        let take =
            [0.0, odds.max(0.0), (-odds).max(0.0), 1.0, self.missing, self.weakest, self.aim];
        [std::array::from_fn(|at| f32::from(at == 0)), take]
    }
}

fn yes_or_no(about: &str, shared: Features) -> Question {
    Question { shared, options: vec![Features::of(about, false), Features::of(about, true)] }
}
