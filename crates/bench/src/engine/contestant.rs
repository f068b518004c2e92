//! An engine in a process of its own, so that its memory can be measured alone.
//!
//! It reads lines of a command, a count and that many numbers, and answers each with one line:
//!
//! | command | numbers | answer |
//! | --- | --- | --- |
//! | `clear` | none | empty |
//! | `read` | tokens | empty |
//! | `generate` | how many | empty |
//! | `logits` | none | each token's |
//! | `score` | the length of each continuation, then their tokens | each one's log probability |

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use nearlore_model::Probe;

pub struct Contestant {
    process: Child,
    answers: BufReader<ChildStdout>,
}

impl Contestant {
    /// Starts the program and waits until it has loaded its model.
    pub fn start(program: &Path, arguments: &[&str]) -> Result<Self> {
        let mut process = Command::new(program)
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let answers = BufReader::new(process.stdout.take().context("no output")?);
        let mut contestant = Self { process, answers };
        contestant.ask("clear", &[])?;
        Ok(contestant)
    }

    pub fn ask(&mut self, command: &str, numbers: &[u32]) -> Result<String> {
        let list: String = numbers.iter().map(|number| format!(" {number}")).collect();
        let line = format!("{command} {}{list}\n", numbers.len());
        self.process.stdin.as_mut().context("no input")?.write_all(line.as_bytes())?;
        let mut answer = String::new();
        ensure!(self.answers.read_line(&mut answer)? > 0, "a contestant has quit");
        Ok(answer)
    }

    /// The seconds that a command takes.
    pub fn time(&mut self, command: &str, numbers: &[u32]) -> Result<f64> {
        // Lets the last contestant's threads stop spinning.
        std::thread::sleep(Duration::from_millis(30));
        let start = Instant::now();
        self.ask(command, numbers)?;
        Ok(start.elapsed().as_secs_f64())
    }

    pub fn peak_mebibytes(&self) -> Result<f64> {
        Ok(crate::stats::peak_bytes(self.process.id())? / f64::from(1 << 20))
    }
}

impl Drop for Contestant {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.process.wait();
    }
}

/// Our own side of the protocol.
pub fn serve(mut probe: Box<dyn Probe>) -> Result<()> {
    for line in std::io::stdin().lines() {
        let line = line?;
        let mut words = line.split(' ');
        let command = words.next();
        let numbers: Vec<u32> = words.skip(1).map(str::parse).collect::<Result<_, _>>()?;
        match (command, &numbers[..]) {
            (Some("clear"), []) => probe.clear(),
            (Some("read"), tokens) => probe.read(tokens)?,
            (Some("generate"), &[count]) => drop(probe.generate(count as usize)?),
            (Some("logits"), []) => probe.logits()?.iter().for_each(|logit| print!("{logit} ")),
            (Some("score"), [each @ 1..=u32::MAX, tokens @ ..]) => {
                let continuations: Vec<_> = tokens.chunks(*each as usize).map(Vec::from).collect();
                probe.score(&continuations)?.iter().for_each(|total| print!("{total} "));
            }
            _ => anyhow::bail!("unknown command"),
        }
        println!();
    }
    Ok(())
}

/// Builds llama.cpp's side in `folder`, and returns the program.
pub fn compile_peer(llama_cpp: &Path, folder: &Path) -> Result<PathBuf> {
    let (source, program) = (folder.join("peer.c"), folder.join("peer"));
    std::fs::write(&source, include_str!("peer.c"))?;
    let at = std::path::absolute(llama_cpp)?.display().to_string();
    // The options vectorize its softmax, which is our code and must not hold it back.
    let status = Command::new("cc")
        .args(["-O3", "-march=native", "-ffast-math", "-o"])
        .args([&program, &source])
        .args([format!("-I{at}/include"), format!("-L{at}/lib"), format!("-Wl,-rpath,{at}/lib")])
        .args(["-lllama", "-lm"])
        .status()
        .context("cannot run the C compiler, cc")?;
    ensure!(
        status.success(),
        "cannot build against {at}; use the folder that .ci/build-llama-cpp prints"
    );
    Ok(program)
}
