//! How a host starts nearlore. It has no shell's `PATH`, variables or working folder to rely on.

use std::env;
use std::ffi::OsString;

use anyhow::{Result, anyhow, ensure};

use crate::{Context, hub};

/// The variables that decide where the default home and the models are.
const FOLDERS: [&str; 3] = ["XDG_DATA_HOME", "XDG_CONFIG_HOME", "NEARLORE_MODELS"];

/// This program, with this command's home, user and models.
pub struct Launch {
    pub program: String,
    pub options: Vec<String>,
    pub variables: Vec<(&'static str, String)>,
}

impl Launch {
    pub fn of(context: &Context) -> Result<Self> {
        let running = env::current_exe()?;
        // A package manager's link outlasts an upgrade, and the file that it leads to may not.
        let path = env::var_os("PATH").unwrap_or_default();
        let mut links = env::split_paths(&path).map(|folder| folder.join("nearlore"));
        let link =
            links.find(|it| it.is_absolute() && it.canonicalize().is_ok_and(|it| it == running));
        let variable = |name| Some(text(env::var_os(name)?).map(|value| (name, value)));
        Ok(Self {
            program: text(link.unwrap_or(running).into())?,
            options: context.passed_on.iter().cloned().map(text).collect::<Result<_>>()?,
            variables: FOLDERS
                .into_iter()
                .chain(hub::VARIABLES)
                .filter_map(variable)
                .collect::<Result<_>>()?,
        })
    }

    /// A line for `sh` and its like that runs it with `arguments`, which need no quoting.
    pub fn for_posix_shell(&self, arguments: &str) -> String {
        let quote = |word: &String| format!("'{}'", word.replace('\'', r"'\''"));
        let variables =
            self.variables.iter().map(|(name, value)| format!("{name}={}", quote(value)));
        let words = [&self.program].into_iter().chain(&self.options).map(quote);
        Vec::from_iter(variables.chain(words).chain([arguments.to_owned()])).join(" ")
    }

    /// The same for PowerShell, which also ends a quotation at a curly apostrophe.
    pub fn for_powershell(&self, arguments: &str) -> String {
        let quote = |word: &String| {
            let times = |c| if matches!(c, '\'' | '\u{2018}'..='\u{201b}') { 2 } else { 1 };
            let doubled: String = word.chars().flat_map(|c| vec![c; times(c)]).collect();
            format!("'{doubled}'")
        };
        let set = |(name, value): &(_, _)| format!("$env:{name} = {}; ", quote(value));
        let words = Vec::from_iter([&self.program].into_iter().chain(&self.options).map(quote));
        let variables: String = self.variables.iter().map(set).collect();
        format!("{variables}& {} {arguments}", words.join(" "))
    }
}

fn text(word: OsString) -> Result<String> {
    let word = word
        .into_string()
        .map_err(|word| anyhow!("{word:?} is not Unicode, so JSON cannot hold it"))?;
    ensure!(
        !word.contains("${"),
        "a host would take the ${{ in {word:?} for a variable; rename it"
    );
    Ok(word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_ends_a_quotation_in_powershell() {
        let launch = Launch {
            program: r"C:\Users\O'Neil $x\nearlore.exe".into(),
            options: vec!["--user".into(), "d’Arc; exit".into()],
            variables: vec![("NEARLORE_MODELS", r"D:\it's".into())],
        };
        assert_eq!(
            launch.for_powershell("hook context cursor"),
            r"$env:NEARLORE_MODELS = 'D:\it''s'; & 'C:\Users\O''Neil $x\nearlore.exe' '--user' 'd’’Arc; exit' hook context cursor"
        );
    }
}
