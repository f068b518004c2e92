//! `nearlore chat`.

use std::io::{BufRead, Read};

use anyhow::{Context as _, Result};
use nearlore_api::{Code, Converse, Prompted};

use crate::context::with_remedy;
use crate::{Context, output};

/// Longer than any reply that is taken, so that an endless line costs no memory.
const LINE_BYTES: u64 = 4096;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  nearlore chat
  nearlore chat --for \"something funny\"
  nearlore chat --introduce

Answers are read from standard input, one on each line. With --json, all the turns are printed at the end.")]
pub struct Chat {
    /// Ask ten questions to learn your general taste
    #[arg(long)]
    introduce: bool,
    /// What you want this time, such as "something funny". It is not remembered
    #[arg(long = "for", value_name = "TEXT")]
    instruction: Option<String>,
    /// Keep to items that meet this condition, such as "price<10"
    #[arg(long = "where", value_name = "FILTER")]
    filters: Vec<String>,
    /// How many items a list has
    #[arg(short, default_value_t = 10)]
    n: u32,
}

impl Chat {
    pub fn run(self, context: &Context) -> Result<()> {
        let Self { introduce, instruction, filters, n } = self;
        let opening =
            Converse { introduce, instruction, filters, count: Some(n), ..Converse::default() };
        let client = context.client();
        let mut turns = vec![client.call(&opening).map_err(with_remedy)?];
        output::note("Answer yes, no, ? or a number, or say what you are after. `quit` ends.");
        while let Some(prompt) = turns.last() {
            output::warn(&prompt.warnings);
            if !context.json {
                output::print_lines(lines(prompt))?;
            }
            let Some(conversation) = &prompt.conversation else { break };
            let next = loop {
                let (conversation, reply) = (Some(conversation.clone()), Some(read_reply()?));
                match client.call(&Converse { conversation, reply, ..opening.clone() }) {
                    Err(error) if matches!(error.code, Code::InvalidInput | Code::TooLarge) => {
                        output::note(format!("Try again: {error}."));
                    }
                    next => break next.map_err(with_remedy)?,
                }
            };
            turns.push(next);
        }
        context.print(&turns, [""; 0])
    }
}

/// The end of the input is the user leaving.
fn read_reply() -> Result<String> {
    let (mut input, mut line) = (std::io::stdin().lock(), Vec::new());
    let read = input.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line);
    match read.context("cannot read the answer")? as u64 {
        0 => return Ok("quit".to_owned()),
        LINE_BYTES if !line.ends_with(b"\n") => _ = input.skip_until(b'\n')?,
        _ => {}
    }
    Ok(String::from_utf8_lossy(&line).trim().to_owned())
}

fn lines(prompt: &Prompted) -> Vec<String> {
    let noted = prompt.claims.iter().map(|claim| format!("Noted: {claim}."));
    let mut lines: Vec<String> = noted.chain(prompt.note.clone()).collect();
    lines.push(prompt.text.clone());
    for (item, number) in prompt.items.iter().zip(1..) {
        lines.push(format!("{number:>2}. {}", item.title));
        lines.extend(item.reason.iter().map(|reason| format!("    {reason}")));
    }
    lines
}
