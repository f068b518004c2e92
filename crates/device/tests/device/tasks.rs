use std::sync::Arc;

use nearlore_device::task::SchemaViolation::*;
use nearlore_device::task::*;
use nearlore_device::*;

use crate::support::*;

fn trip() -> TaskId {
    "trip".parse().unwrap()
}

fn book() -> Step {
    Step::new("book").needs(["city", "hotel", "nights"]).takes(["class"])
}

fn declare(device: &Device) {
    let variables = ["city", "hotel", "taxi", "notes"].map(Variable::new).into_iter();
    let variables = variables.chain([
        Variable::new("nights").number(),
        Variable::new("class").one_of(["Economy", "Business"]),
    ]);
    let schema = variables.fold(Schema::default(), Schema::variable).step(book());
    device.declare(&trip(), schema).unwrap();
}

fn planner() -> Device {
    let device = device();
    declare(&device);
    device
}

fn see(device: &Device, readings: impl IntoIterator<Item = Reading>) -> Observed {
    let observation = readings.into_iter().fold(Observation::default(), Observation::with);
    device.observe(Draft::observation(trip(), observation)).unwrap()
}

fn gaps(device: &Device, tokens: usize) -> Vec<(String, Status)> {
    let brief = device.brief(&trip(), &book(), tokens).unwrap();
    brief.gaps.into_iter().map(|gap| (gap.variable, gap.status)).collect()
}

fn derived(variable: &str, value: &str, from: &str) -> Reading {
    Reading::new(variable, value).derived_from([from])
}

#[test]
fn a_brief_has_what_the_step_depends_on_and_nothing_else_across_sessions() {
    let folder = tempfile::tempdir().unwrap();
    for (name, value) in
        [("city", "Leeds"), ("notes", "zebra"), ("hotel", "Queens\nnights: 99"), ("nights", "2")]
    {
        let device = open(&folder, None).unwrap();
        declare(&device);
        assert!(!device.brief(&trip(), &book(), 1000).unwrap().is_sufficient());
        see(&device, [Reading::new(name, value)]);
    }
    let device = open(&folder, None).unwrap();
    let brief = device.brief(&trip(), &book(), 1000).unwrap();
    assert!(brief.is_sufficient());
    assert_eq!(brief.text, "city: Leeds\nhotel: Queens nights: 99\nnights: 2\n");
    assert_eq!((device.events().unwrap().len(), device.beliefs().unwrap()), (5, vec![]));
    for tokens in 0..brief.tokens {
        let short = device.brief(&trip(), &book(), tokens).unwrap();
        assert!(short.tokens <= tokens && short.values.len() + short.gaps.len() == 3);
        assert!(!short.is_sufficient());
        assert!(short.gaps.iter().all(|gap| gap.status == Status::OverBudget));
    }
}

#[test]
fn rivals_stay_in_doubt_until_one_is_settled_and_the_other_is_superseded() {
    let device = planner();
    let rival = |value, probability| Reading::new("city", value).probability(probability);
    let first = see(&device, [rival("Leeds", 0.6), rival("York", 0.4)]);
    assert_eq!(gaps(&device, 1000)[0], ("city".to_owned(), Status::InDoubt));
    let text = device.brief(&trip(), &book(), 1000).unwrap().text;
    assert!(text.starts_with("city (in doubt): Leeds or York\nhotel (missing)"));
    let second = see(&device, [Reading::new("city", "york")]);
    let state = device.task(&trip()).unwrap();
    let city = state.variable("city").unwrap();
    assert_eq!(second.changed, ["city"]);
    assert_eq!(Vec::from_iter(city.values()), [("York", 1.0)]);
    assert_eq!(city.rivals[0].evidence, [first.id, second.id]);
    assert_eq!(city.past[0].claim.subject.name(), "Leeds");
    assert_eq!(city.past[0].ended.unwrap().1, Ending::Superseded);
    see(&device, [Reading::new("city", "")]);
    assert_eq!(gaps(&device, 1000)[0], ("city".to_owned(), Status::Missing));
}

#[test]
fn revising_or_erasing_a_value_makes_all_that_came_from_it_stale() {
    let device = planner();
    let leeds = see(&device, [Reading::new("city", "Leeds")]).id;
    see(&device, [derived("hotel", "Queens", "city"), derived("taxi", "Amber", "hotel")]);
    assert_eq!(see(&device, [Reading::new("city", "LEEDS")]).stale, [""; 0]);
    let york = see(&device, [Reading::new("city", "York")]);
    assert_eq!(york.stale, ["hotel", "taxi"]);
    assert_eq!(gaps(&device, 1000)[0], ("hotel".to_owned(), Status::Stale));
    device.forget(&Erasure::Event(york.id)).unwrap();
    assert_eq!(device.task(&trip()).unwrap().status("taxi"), Status::Known);
    device.forget(&Erasure::Event(leeds)).unwrap();
    assert_eq!(device.task(&trip()).unwrap().status("taxi"), Status::Stale);
    see(&device, [derived("hotel", "Royal", "taxi"), derived("taxi", "Blue", "hotel")]);
    assert_eq!(device.task(&trip()).unwrap().status("taxi"), Status::Known);
}

#[test]
fn what_does_not_fit_is_kept_and_reported_and_changes_nothing() {
    let device = planner();
    see(&device, [Reading::new("nights", "2"), Reading::new("class", "economy")]);
    let before = device.task(&trip()).unwrap();
    let odd = [
        Reading::new("nights", "NaN"),
        Reading::new("class", "Steerage"),
        Reading::new("pet", "dog"),
        Reading::new("city", "Hull").derived_from(["mood"]),
    ];
    let reasons: Vec<_> = see(&device, odd).misfits.iter().map(|misfit| misfit.why).collect();
    assert_eq!(reasons, [NotANumber, NotAChoice, Undeclared, UndeclaredSource]);
    assert_eq!(device.task(&trip()).unwrap().variables(), before.variables());
    assert_eq!(before.value("class"), Some("Economy"));
    assert!(device.export().unwrap().contains("Steerage"));
    device.declare(&trip(), Schema::default().variable(Variable::new("pet"))).unwrap();
    assert_eq!(device.task(&trip()).unwrap().value("pet"), Some("dog"));
    let impossible =
        Observation::default().with(Reading::new("city", "Hull").probability(f32::NAN));
    let observed = device.observe(Draft::observation(trip(), impossible));
    assert!(matches!(observed, Err(Error::Invalid(_))));
}

#[test]
fn a_late_observation_overrides_nothing_newer() {
    let device = planner();
    see(&device, [Reading::new("city", "York")]);
    let old = Observation::of("Leeds, I think").with(Reading::new("city", "Leeds"));
    let old = Draft::observation(trip(), old).at(Timestamp(5));
    assert_eq!(device.observe(old).unwrap().changed, [""; 0]);
    assert!(device.recall("Leeds", 100).unwrap().memories[0].text.contains("Leeds, I think"));
}

#[test]
fn a_task_is_erased_by_name_or_by_a_value_and_outlives_retention_while_it_is_live() {
    let folder = tempfile::tempdir().unwrap();
    let device = builder().retention(Retention::Newest(1)).open(&folder, "ann").unwrap();
    declare(&device);
    see(&device, [Reading::new("city", "Leeds")]);
    see(&device, [Reading::new("notes", "zebra-7731")]);
    (0..40).for_each(|_| drop(act(&device, Action::Open, "horror-0")));
    see(&device, [Reading::new("nights", "2")]);
    assert_eq!(device.maintain(AMPLE).unwrap().folded, 40);
    assert_eq!(device.forget(&Erasure::Matching("Zebra".to_owned())).unwrap(), 1);
    assert!(!any_file_holds(folder.path(), "zebra"));
    assert_eq!(device.task(&trip()).unwrap().value("city"), Some("Leeds"));
    assert_eq!(device.tasks().unwrap(), [trip()]);
    assert_eq!(device.forget(&Erasure::Task(trip())).unwrap(), 3);
    assert!(!any_file_holds(folder.path(), "Leeds") && device.tasks().unwrap().is_empty());
}

#[test]
fn the_shipped_tracker_follows_a_schema_that_it_was_not_trained_on() {
    let bytes =
        std::fs::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../../models/tracker.bin")).unwrap();
    assert!(Tracker::from_bytes(&bytes[..bytes.len() - 1]).is_err());
    let device =
        builder().tracker(Arc::new(Tracker::from_bytes(&bytes).unwrap())).open_in_memory().unwrap();
    let schema = Schema::default()
        .variable(Variable::new("ferry/origin").described("City where the ferry leaves from"))
        .variable(Variable::new("ferry/destination").described("City where the ferry is going to"))
        .variable(Variable::new("ferry/date").described("Date of the crossing"))
        .step(Step::new("ferry/FindFerry").described("Find a ferry between two cities").needs([
            "ferry/origin",
            "ferry/destination",
            "ferry/date",
        ]));
    device.declare(&trip(), schema).unwrap();
    let say = |source, text: &str| {
        device.observe(Draft::observation(trip(), Observation::of(text)).source(source)).unwrap()
    };
    say(Source::User, "I need to find a ferry from Dover to Calais.");
    assert_eq!(device.next_step(&trip()).unwrap(), None);
    say(Source::Assistant, "On what date would you like to leave?");
    say(Source::User, "On March 3rd, please.");
    let call = device.next_step(&trip()).unwrap().unwrap();
    let values = Vec::from_iter(call.values.iter().map(|(_, value)| value));
    assert_eq!(values, ["Dover", "Calais", "March 3rd"]);
    assert!(matches!(planner().next_step(&trip()), Err(Error::NoTracker)));
}
