//! What reading a message costs, and that it costs `tell` and `record` nothing.
//!
//! Before replies were batched, a passage of 25 words took 0.25 s at the median, in a process that
//! peaked at 342 MB with the embedder. `tell` and `record` took 0.99 and 0.96 times as long as on a
//! device with no model.

use std::sync::Arc;
use std::time::Instant;

use anyhow::Result;
use nearlore_device::{Action, Catalog, Device, Draft, Item};

use super::{AMPLE, Bench, cases};
use crate::speed::peak_resident;
use crate::stats::median;

const WORDS: usize = 25;

/// One device hears the first 25 words of each long message, so that it comes to hold beliefs.
pub fn run(bench: &Bench) -> Result<()> {
    let cases = cases::written(cases::DEV)?;
    let messages = cases.iter().flat_map(|case| &case.messages);
    let words = messages.map(|message| Vec::from_iter(message.split_whitespace().take(WORDS)));
    let messages = Vec::from_iter(words.filter(|it| it.len() == WORDS).map(|it| it.join(" ")));
    let model = bench.models.language_model(&bench.args.model)?;

    let device = bench.device(model.clone(), &bench.reader)?;
    device.record_within(Draft::said("Good morning"), AMPLE)?;
    let read = |text: &String| seconds(|| device.record_within(Draft::said(text), AMPLE));
    let times = messages.iter().map(read).collect::<Result<Vec<_>>>()?;
    let slowest = times.iter().copied().fold(0.0, f64::max);
    println!(
        "{} messages: {:.2} s at the median and {slowest:.2} s at most, with a peak of {}",
        messages.len(),
        median(times),
        peak_resident()?
    );

    let catalog = Arc::new(Catalog::build(vec![Item::new("a".parse()?, "Alien")], None)?);
    let plain = Device::builder().catalog(catalog).embedder(bench.embedder.clone());
    let devices = [plain.clone().open_in_memory()?, plain.model(model).open_in_memory()?];
    let mut times = [[vec![], vec![]], [vec![], vec![]]];
    for text in cases.iter().flat_map(|case| &case.messages) {
        for (at, device) in devices.iter().enumerate() {
            times[0][at].push(seconds(|| device.tell(text))?);
            let action = Draft::action("a".parse()?, Action::Open);
            times[1][at].push(seconds(|| device.record(action))?);
        }
    }
    for (name, times) in ["tell", "record"].into_iter().zip(times) {
        let [without, with] = times.map(median);
        println!("{name}: {:.2} ms, {:.2} times that with no reader", with * 1e3, with / without);
    }
    Ok(())
}

fn seconds<T>(call: impl FnOnce() -> nearlore_device::Result<T>) -> Result<f64> {
    let start = Instant::now();
    call()?;
    Ok(start.elapsed().as_secs_f64())
}
