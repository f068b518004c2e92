//! Having the reader fill a task's variables.

use nearlore_agent::TaskState;
use nearlore_core::task::{Kind, Reading};
use nearlore_model::{Control, Result};
use nearlore_speech::reader::{self, ModelReader, Passage, Value, Variable};

/// A value that the model finds less likely than not still leads, at this probability, which
/// leaves its variable in doubt.
const DOUBTFUL: f32 = 0.6;

/// One reading for each variable that `text` sets. Of two values, the later holds.
pub(crate) fn read(
    reader: &ModelReader,
    state: &TaskState,
    text: &str,
    control: &Control,
) -> Result<Vec<Reading>> {
    let variables = state.variables().iter().map(|held| Variable {
        name: &held.variable.name,
        description: &held.variable.description,
        kind: match &held.variable.kind {
            Kind::Number => reader::Kind::Number,
            Kind::Choice(choices) => reader::Kind::Choice(choices),
            _ => reader::Kind::Text,
        },
        value: held.value(),
    });
    let (variables, mut readings) = (Vec::from_iter(variables), Vec::<Reading>::new());
    for passage in Passage::all(text, state.question()) {
        for Value { variable, value, probability, .. } in
            reader.fill(&passage, &variables, control)?
        {
            readings.retain(|earlier| earlier.variable != variable);
            let probability = if probability < 0.5 { DOUBTFUL } else { 1.0 };
            readings.push(Reading::new(variable, value).probability(probability));
        }
    }
    Ok(readings)
}
