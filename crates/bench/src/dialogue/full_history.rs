//! The language model reading the full history, and listing the state under a grammar.

use anyhow::Result;
use nearlore_device::task::{Reading, Variable};
use nearlore_model::{Control, Grammar, LanguageModel, Prompt, Request, Scope};

use super::score::Guess;
use super::sgd::Case;
use crate::data::alternatives;

const EXAMPLE: [&str; 2] = [
    "User: Book me a tennis court in Leeds.\nSystem: For which day?\nUser: Next Friday, please.\n\nThe fields of Courts:\nsport: The sport\ncity: The city\ndate: The day of the booking\ntime: The starting time\n",
    "sport=tennis\ncity=Leeds\ndate=Next Friday\n",
];

/// The state after each of the user's turns. It is told which services are scored there, and can
/// give a field only a listed value or a stretch of the dialogue.
pub fn guesses(model: &dyn LanguageModel, case: &Case) -> Result<Vec<Guess>> {
    let (schema, mut history, mut guesses) = (&case.dialogue.schema, String::new(), Vec::new());
    let start = Prompt::new(Scope::new("dialogue"))
        .system("List the fields whose values the user has given or accepted so far, one a line. Leave out the rest.")
        .user(EXAMPLE[0])
        .assistant(EXAMPLE[1]);
    for (turn, services) in case.dialogue.turns.iter().zip(&case.scored) {
        history += &format!("{}: {}\n", if turn.by_user { "User" } else { "System" }, turn.text);
        let mut guess = Guess::new();
        for service in services {
            let is_used = |variable: &&Variable| {
                schema.steps.iter().any(|step| step.uses().any(|name| *name == variable.name))
            };
            let own = schema.variables.iter().filter(is_used).filter_map(|variable| {
                Some((variable.name.strip_prefix(&format!("{service}/"))?, variable))
            });
            let (mut fields, mut form) = (String::new(), String::new());
            for (name, variable) in own {
                fields += &format!("{name}: {}\n", variable.description);
                let choices = variable.choices().iter().map(String::as_str).chain([Reading::ANY]);
                let is_open = variable.choices().is_empty();
                let value =
                    if is_open { "[^\\n=]{1,48}".to_owned() } else { alternatives(choices) };
                form += &format!("({name}={value}\\n)?");
            }
            let prompt =
                start.clone().user(format!("{history}\nThe fields of {service}:\n{fields}"));
            let request = Request::new(prompt, 120).grammar(Grammar::Regex(form));
            let reply = model.generate(&request, &Control::default())?;
            for (name, value) in reply.text.lines().filter_map(|line| line.split_once('=')) {
                let name = format!("{service}/{name}");
                let variable = schema.variables.iter().find(|variable| variable.name == name);
                let is_listed = variable.is_some_and(|variable| !variable.choices().is_empty());
                if is_listed || history.to_lowercase().contains(&value.trim().to_lowercase()) {
                    guess.insert(name, (Some(value.to_owned()), 1.0));
                }
            }
        }
        guesses.extend(turn.by_user.then_some(guess));
    }
    Ok(guesses)
}
