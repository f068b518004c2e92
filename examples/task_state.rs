//! A task that outlasts its sessions: `cargo run --example task_state`.

use nearlore_device::task::{Observation, Reading, Schema, Step, Variable};
use nearlore_device::{Device, Draft, TaskId};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (folder, trip): (_, TaskId) = (tempfile::tempdir()?, "trip".parse()?);
    let book = Step::new("book").needs(["city", "hotel", "nights"]);
    let schema = Schema::default()
        .variable(Variable::new("city"))
        .variable(Variable::new("hotel"))
        .variable(Variable::new("nights").number())
        .step(book.clone());

    let sessions = [
        Observation::of("Leeds, or maybe York")
            .with(Reading::new("city", "Leeds").probability(0.6))
            .with(Reading::new("city", "York").probability(0.4)),
        Observation::of("Leeds, for a few nights, at the Queens")
            .with(Reading::new("city", "Leeds"))
            .with(Reading::new("nights", "a few"))
            .with(Reading::new("hotel", "The Queens").derived_from(["city"])),
        Observation::of("Make it two nights in York")
            .with(Reading::new("city", "York"))
            .with(Reading::new("nights", "2")),
        Observation::of("The Grand, then")
            .with(Reading::new("hotel", "The Grand").derived_from(["city"])),
    ];
    for observation in sessions {
        // Each session opens the store anew.
        let device = Device::builder().open(&folder, "ann")?;
        device.declare(&trip, schema.clone())?;
        println!("> {}", observation.text);
        for misfit in device.observe(Draft::observation(trip.clone(), observation))?.misfits {
            println!("Left out: {misfit}");
        }
        let brief = device.brief(&trip, &book, 200)?;
        println!(
            "{}{}\n",
            brief.text,
            if brief.is_sufficient() { "Ready to book." } else { "Not ready." }
        );
    }
    Ok(())
}
