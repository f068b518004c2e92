//! Requests of the shape that the reader makes.

use nearlore_model::{Grammar, Prompt, Scope};

pub fn prompt(message: &str) -> Prompt {
    Prompt::new(Scope::new("ann")).system("").answer_start(format!("> {message}\n"))
}

/// `nothing`, or lines whose values are runs of whole words of `message`.
pub fn grammar(message: &str) -> Grammar {
    let words: Vec<String> = message.split(' ').map(escape).collect();
    let runs_from = |first: usize| {
        let rest = words[first + 1..].iter().rev();
        words[first].clone() + &rest.fold(String::new(), |tail, word| format!("( {word}{tail})?"))
    };
    let run = format!("({})", (0..words.len()).map(runs_from).collect::<Vec<_>>().join("|"));
    let line = format!("(ends [12]|({run} > )?[a-z][a-z0-9' _/-]{{0,39}}: {run}( @ {run})?)");
    Grammar::Regex(format!("nothing|{line}(\n{line})*"))
}

pub fn escape(text: &str) -> String {
    let backslash = |character| r"\.+*?()|[]{}^$#&-~".contains(character).then_some('\\');
    text.chars().flat_map(|character| backslash(character).into_iter().chain([character])).collect()
}
