//! Regular expressions over whole words.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use regex::Regex;

/// A pattern that starts and ends with a word, compiled once. `N` stands for a number with its unit.
pub fn regex(pattern: &str) -> Rc<Regex> {
    thread_local!(static COMPILED: RefCell<HashMap<String, Rc<Regex>>> = RefCell::default());
    let compile = || {
        let pattern = pattern.replace('N', r"\d+(?:\.\d+)?(?: usd| percent| rating)?");
        Regex::new(&format!(r"\b(?:{pattern})\b")).expect("the patterns are valid").into()
    };
    COMPILED.with_borrow_mut(|all| all.entry(pattern.to_owned()).or_insert_with(compile).clone())
}

/// Replaces each pattern in turn.
pub fn rewrite(text: String, rules: &[(&str, &str)]) -> String {
    rules.iter().fold(text, |text, (from, to)| regex(from).replace_all(&text, *to).into_owned())
}
