//! What the reader's adapter costs: one loaded model takes turns with it and without.

use std::time::Instant;

use anyhow::{Context, Result};
use nearlore_model::{Models, Probe, Quantization};

use super::TEXT;

/// What [`turn`] returns, in tokens a second.
const MEASURES: [&str; 3] = ["read 512", "read 48", "generate 64 after 48"];

pub fn compare(models: &Models, name: &str, rounds: u32) -> Result<()> {
    println!("| file | tokens a second | with the adapter | without | ratio |");
    println!("{}|", "| --- ".repeat(5));
    for quantization in Quantization::ALL {
        let name = format!("{name}:{quantization}");
        let adapter = models.language_model(&name)?.reader_adapter();
        let adapter = adapter.context("no reader's adapter was trained for this model")?;
        let mut probe = models.probe(&name)?;
        let tokens = probe.tokenize(TEXT)?;

        let mut speeds = [[0.0_f64; MEASURES.len()]; 2];
        for _ in 0..rounds {
            for (adapter, best) in [Some(&adapter), None].into_iter().zip(&mut speeds) {
                probe.adapt(adapter)?;
                for (best, speed) in best.iter_mut().zip(turn(&mut *probe, &tokens)?) {
                    *best = best.max(speed);
                }
            }
        }
        for ((measure, with), without) in MEASURES.into_iter().zip(speeds[0]).zip(speeds[1]) {
            let ratio = with / without;
            println!("| {quantization} | {measure} | {with:.1} | {without:.1} | {ratio:.3} |");
        }
    }
    Ok(())
}

fn turn(probe: &mut dyn Probe, tokens: &[u32]) -> Result<[f64; MEASURES.len()]> {
    let long = speed(512, || probe.read(&tokens[..512]))?;
    probe.clear();
    let short = speed(48, || probe.read(&tokens[..48]))?;
    Ok([long, short, speed(64, || probe.generate(64).map(drop))?])
}

fn speed(tokens: u32, work: impl FnOnce() -> nearlore_model::Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(f64::from(tokens) / start.elapsed().as_secs_f64())
}
