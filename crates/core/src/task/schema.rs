use super::{check_list, check_name, names};
use crate::InvalidInput;

/// The variables of a task, and the steps that use them.
///
/// Names with the same text before their last `/`, such as `hotel/city` and `hotel/book`, form a
/// group.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
#[must_use]
pub struct Schema {
    /// What there is to know.
    pub variables: Vec<Variable>,
    /// What there is to do.
    pub steps: Vec<Step>,
}

/// Something that has one value at a time.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Variable {
    /// Unique within the task.
    pub name: String,
    /// What it means, in the words that people would use.
    pub description: String,
    /// The values that it can take.
    pub kind: Kind,
}

/// The values that a [`Variable`] can take.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Kind {
    /// Any text.
    Text,
    /// A decimal number.
    Number,
    /// One of these, in any case.
    Choice(Vec<String>),
}

/// Something to do, such as a call to a service, and the variables that it depends on.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Step {
    /// Unique within the task.
    pub name: String,
    /// What it does.
    pub description: String,
    /// The variables that it cannot do without.
    pub needs: Vec<String>,
    /// Those that it uses if they have a value.
    pub takes: Vec<String>,
}

impl Schema {
    /// Adds a variable.
    pub fn variable(mut self, variable: Variable) -> Self {
        self.variables.push(variable);
        self
    }

    /// Adds a step.
    pub fn step(mut self, step: Step) -> Self {
        self.steps.push(step);
        self
    }

    pub(super) fn texts(&self) -> Vec<&str> {
        let variables = self.variables.iter().flat_map(|variable| {
            [&variable.name, &variable.description].into_iter().chain(variable.choices())
        });
        let steps = self
            .steps
            .iter()
            .flat_map(|step| [&step.name, &step.description].into_iter().chain(step.uses()));
        variables.chain(steps).map(String::as_str).collect()
    }

    pub(super) fn check(&self) -> Result<(), InvalidInput> {
        check_list("the list of variables", &self.variables)?;
        check_list("the list of steps", &self.steps)?;
        for variable in &self.variables {
            check_name(&variable.name)?;
            check_list("a list of choices", variable.choices())?;
            if variable.kind == Kind::Choice(Vec::new()) {
                return Err(InvalidInput::Empty { what: "a list of choices" });
            }
        }
        self.steps.iter().try_for_each(Step::check)
    }
}

impl Variable {
    /// A variable that takes any text.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), description: String::new(), kind: Kind::Text }
    }

    /// Says what it means.
    pub fn described(self, description: impl Into<String>) -> Self {
        Self { description: description.into(), ..self }
    }

    /// Takes only numbers.
    pub fn number(self) -> Self {
        Self { kind: Kind::Number, ..self }
    }

    /// Takes only these values.
    pub fn one_of(self, choices: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { kind: Kind::Choice(names(choices)), ..self }
    }

    /// Its values, if they are listed.
    pub fn choices(&self) -> &[String] {
        match &self.kind {
            Kind::Choice(choices) => choices,
            _ => &[],
        }
    }
}

impl Step {
    /// A step that depends on nothing.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), description: String::new(), needs: Vec::new(), takes: Vec::new() }
    }

    /// Says what it does.
    pub fn described(self, description: impl Into<String>) -> Self {
        Self { description: description.into(), ..self }
    }

    /// Sets the variables that it cannot do without.
    pub fn needs(self, variables: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { needs: names(variables), ..self }
    }

    /// Sets the variables that it uses if they have a value.
    pub fn takes(self, variables: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { takes: names(variables), ..self }
    }

    /// The variables that it needs, and then those that it takes.
    pub fn uses(&self) -> impl Iterator<Item = &String> {
        self.needs.iter().chain(&self.takes)
    }

    /// Refuses a step that is over a limit.
    pub fn check(&self) -> Result<(), InvalidInput> {
        check_list("what a step needs", &self.needs)?;
        check_list("what a step takes", &self.takes)?;
        self.uses().chain([&self.name]).try_for_each(|name| check_name(name))
    }
}
