//! Following a dialogue: small trained heads turn utterances into readings of any schema.
//!
//! They go by the words of the variables' names and descriptions, so they work on a schema that
//! they were not trained on. Each turn reads the state and the last two utterances, never the
//! whole history.
//!
//! | head | asks |
//! | --- | --- |
//! | aim | Which step is the user after? |
//! | span, owner, choice | Which values come up in this utterance, and for which variables? |
//! | write | Which of the values that have come up does this variable now have? |
//! | read | Is it time for the step, and which variables go into it? |
//!
//! The write head, the read head and the policy are trained together, on the beliefs that they form
//! themselves. The heads are networks because the policy's multipliers cannot learn which words
//! matter. They read the first 200 tokens of an utterance.

mod context;
mod head;
mod next;
mod questions;
mod reader;
mod tokens;
mod train;
mod writer;

use nearlore_core::Source;
use nearlore_core::policy::Policy;
use nearlore_core::task::Observation;
use nearlore_protocol::codec::{DecodeError, Format};

use self::context::{Context, Labels};
use self::head::{Head, StoredHead};
use self::next::{FEATURES, PRIOR, PendingStep};
use self::reader::Reader;
pub use self::train::{Dialogue, Trainer, Training, Turn};
use crate::TaskState;

const FORMAT: Format<{ 64 << 20 }> = Format::new("tracker", *b"NLtr", 1);

/// The trained heads, and the policy that was trained with them.
#[derive(Debug, Clone)]
pub struct Tracker {
    reader: Reader,
    write: Head,
    read: Head,
    policy: Policy<FEATURES>,
}

/// A step that it is time to take.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Call {
    /// The step's name.
    pub step: String,
    /// The variables to take it with, and their likeliest values.
    pub values: Vec<(String, String)>,
}

impl Tracker {
    /// What an utterance tells of the task. Only the user's words settle a value.
    pub fn observe(&self, state: &TaskState, source: Source, text: &str) -> Observation {
        let labels = Labels::of(state);
        let mut context = Context::new(state, &labels, source, text);
        let mut observation = self.reader.read(&mut context);
        for revision in context.revisions(&observation) {
            observation.readings.extend(revision.readings(&self.write.ask(&revision.question)));
        }
        observation.readings.truncate(nearlore_core::task::Entry::MAX_LIST);
        observation
    }

    /// The step to take now that the user has spoken, or `None` to talk on.
    pub fn next(&self, state: &TaskState) -> Option<Call> {
        let labels = Labels::of(state);
        let pending = PendingStep::of(state, &labels)?;
        let [wait, take] = pending.moves(&self.read).map(|features| self.policy.score(&features));
        let read = pending.reads.iter().filter(|(_, question)| self.read.ask(question)[1] > 0.5);
        let value = |name: &str| {
            Some((name.to_owned(), state.variable(name)?.values().next()?.0.to_owned()))
        };
        let values = read.filter_map(|(name, _)| value(name)).collect();
        (take > wait).then(|| Call { step: pending.step.name.clone(), values })
    }

    /// Reads what [`Self::to_bytes`] wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, DecodeError> {
        let (heads, shifts): ([StoredHead; 6], [f32; FEATURES]) = FORMAT.decode(bytes)?;
        let [Some(aim), Some(span), Some(owner), Some(choice), Some(write), Some(read)] =
            heads.map(StoredHead::read)
        else {
            return Err(FORMAT.damaged());
        };
        let reader = Reader { aim, span, owner, choice };
        let sound = shifts.iter().all(|shift| shift.abs() < 10.0);
        sound
            .then(|| Self { reader, write, read, policy: Policy::new(PRIOR, shifts) })
            .ok_or(FORMAT.damaged())
    }

    /// The tracker as a file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Reader { aim, span, owner, choice } = &self.reader;
        let heads = [aim, span, owner, choice, &self.write, &self.read].map(Head::store);
        FORMAT.encode(&(heads, self.policy.shifts()))
    }
}
