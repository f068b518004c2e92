//! Choosing which operations to run.

use std::num::NonZeroUsize;

use super::{Operation, Operations};

/// Decides which operations the next few actions call for. What the user says or corrects is
/// never up to a planner.
pub trait Planner {
    /// How many events it waits for before it plans.
    fn batch(&self) -> NonZeroUsize;

    /// The operations that may run on the batch, or `None` to stop maintenance here. `health`
    /// costs as much as taking the batch in, so it is worked out only if called.
    fn plan(&mut self, health: &dyn Fn() -> Health) -> Option<Plan>;
}

/// The state of the memory, as a batch of pending events finds it.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Health {
    /// How much work each operation would find. Resynthesising finds some if the profile would
    /// no longer fit the beliefs.
    pub work: Operations,
}

/// A set of operations. The empty one does nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Plan(u8);

impl Plan {
    /// Every operation, each of which then runs only where its own condition holds.
    pub const EVERYTHING: Self = Self(u8::MAX);

    /// Whether the operation may run.
    pub fn allows(self, operation: Operation) -> bool {
        self.0 >> operation as u8 & 1 == 1
    }
}

impl FromIterator<Operation> for Plan {
    fn from_iter<I: IntoIterator<Item = Operation>>(operations: I) -> Self {
        Self(operations.into_iter().fold(0, |set, operation| set | 1 << operation as u8))
    }
}

/// Plans every operation, once this many events are pending.
#[derive(Debug, Clone, Copy)]
pub struct Schedule(pub NonZeroUsize);

impl Schedule {
    /// The rule planner: each operation runs as soon as an event meets its condition.
    pub const BY_RULE: Self = Self(NonZeroUsize::MIN);
}

impl Planner for Schedule {
    fn batch(&self) -> NonZeroUsize {
        self.0
    }

    fn plan(&mut self, _: &dyn Fn() -> Health) -> Option<Plan> {
        Some(Plan::EVERYTHING)
    }
}
