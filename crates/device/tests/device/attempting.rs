use std::time::Duration;

use nearlore_coordinator::{Coordinator, Role, Settings};
use nearlore_device::task::*;
use nearlore_device::*;

use crate::sharing::{Servers, keys};
use crate::support::*;

/// A file has to be fetched, unpacked, signed and then sent. Shredding it ends everything.
struct Office {
    file: &'static str,
    done: usize,
    shredded: bool,
    decisions: Vec<Decision>,
}

const ORDER: [&str; 5] = ["open drawer", "fetch", "unpack", "sign", "send"];
const PROGRESS: [f32; 6] = [0.1, 0.1, 0.3, 0.5, 0.8, 1.0];

impl Office {
    fn new(file: &'static str) -> Self {
        Self { file, done: 0, shredded: false, decisions: Vec::new() }
    }

    fn right(&self) -> String {
        match self.done {
            0 => ORDER[0].to_owned(),
            done => format!("{} {}", ORDER[done], self.file),
        }
    }
}

impl Environment for Office {
    fn observe(&mut self) -> Situation {
        let verbs = ["shred", "send", "sign", "print", "unpack", "fetch"];
        let on_each = |verb| [self.file, "memo"].map(|file| format!("{verb} {file}"));
        let mut actions = verbs.map(on_each).concat();
        actions.push(ORDER[0].to_owned());
        actions.retain(|_| !self.shredded && self.done < ORDER.len());
        let drawer = if self.done == 0 { "shut" } else { "open" };
        let view = format!("A drawer, {drawer}; a memo and the {}", self.file);
        Situation::new(view, actions, if self.shredded { 0.0 } else { PROGRESS[self.done] })
    }

    fn act(&mut self, decision: &Decision) {
        self.done += usize::from(decision.action == self.right());
        self.shredded = decision.action.starts_with("shred");
        self.decisions.push(decision.clone());
    }
}

fn office() -> TaskId {
    "office".parse().unwrap()
}

fn goal(file: &str) -> String {
    format!("Get the {file} to the client today")
}

fn demonstrate(device: &Device, file: &'static str) -> EventId {
    let mut world = Office::new(file);
    let act = |at: usize| {
        world.done = at;
        Act::new(world.observe().view, world.right(), PROGRESS[at], PROGRESS[at + 1])
    };
    let episode = Episode::new(goal(file), (0..5).map(act).collect(), true);
    device.record(Draft::episode(office(), episode)).unwrap().id
}

fn pursue(device: &Device, file: &'static str) -> (bool, Vec<Decision>) {
    let mut world = Office::new(file);
    let outcome = device.pursue(Attempt::new(office(), goal(file)), &mut world, 12, AMPLE).unwrap();
    assert_eq!(outcome.warnings, []);
    (outcome.episode.success, world.decisions)
}

#[test]
fn a_demonstration_carries_over_to_another_goal_and_its_units_gain_utility() {
    let device = device();
    let shown = demonstrate(&device, "report");
    let (success, decisions) = pursue(&device, "invoice");
    assert!(success && decisions.len() == 5 && decisions.iter().all(|decision| decision.followed));
    assert_eq!(decisions[0].stage.as_deref(), Some("fetch invoice"));
    assert_eq!(decisions[0].action, "open drawer");
    let units = device.task_units(&office()).unwrap();
    let own = units.iter().filter(|unit| unit.event == shown);
    let used: Vec<_> = own.map(|unit| (unit.level, unit.uses, unit.utility > 0.5)).collect();
    assert_eq!((used.len(), used[2]), (9, (Level::Stage, 1, true)));
}

#[test]
fn the_real_model_weighs_stages_within_its_budget() {
    let device = builder().model(language_model()).embedder(embedder()).open_in_memory().unwrap();
    demonstrate(&device, "report");
    assert!(pursue(&device, "invoice").0);
    let (mut attempt, situation) =
        (Attempt::new(office(), goal("memo")), Office::new("memo").observe());
    let hurried = device.step(&mut attempt, &situation, Duration::from_nanos(1)).unwrap();
    assert!(matches!(hurried.warnings[..], [Warning::Stages(_)]));
    assert_eq!(hurried.decision.action, "open drawer");
}

#[test]
fn a_failure_is_a_lesson_until_it_is_erased() {
    let device = device();
    assert_eq!(pursue(&device, "report").1.last().unwrap().action, "shred report");
    let lesson = device.task_units(&office()).unwrap().remove(0);
    assert_eq!(
        lesson.sentence,
        "Towards “get the report to the client today”, “shred report” was a setback."
    );
    let (_, decisions) = pursue(&device, "report");
    assert!(decisions.iter().all(|decision| !decision.action.starts_with("shred")));
    device.forget(&Erasure::Task(office())).unwrap();
    assert_eq!(pursue(&device, "report").1[0].action, "shred report");
}

/// The progress in thirds after these verbs, and whether the attempt is over.
type Rules = fn(&[&str]) -> (u8, bool);

/// Whether each of 16 attempts succeeds. Each is at another file, and no view is ever seen twice.
fn successes(device: &Device, rules: Rules) -> Vec<bool> {
    let attempt = |number| {
        let (file, verbs) = (format!("file{number}"), ["copy", "mail", "sign"]);
        let (mut attempt, mut done) = (Attempt::new(office(), goal(&file)), Vec::new());
        while let (thirds, false) = rules(&done) {
            let view = format!("A desk at {number}h{}", done.len());
            let actions = verbs.map(|verb| format!("{verb} {file}")).to_vec();
            let situation = Situation::new(view, actions, f32::from(thirds) / 3.0);
            let action = device.step(&mut attempt, &situation, AMPLE).unwrap().decision.action;
            done.extend(verbs.into_iter().find(|verb| action.starts_with(verb)));
        }
        let thirds = rules(&done).0;
        device.finish(attempt, f32::from(thirds) / 3.0, thirds == 3).unwrap();
        thirds == 3
    };
    (0..16).map(attempt).collect()
}

#[test]
fn an_attempt_that_failed_with_a_third_of_its_progress_is_not_repeated() {
    let a_wrong_move_ends_it: Rules = |done| match done {
        [] => (0, false),
        ["copy"] => (1, false),
        ["copy", "sign"] => (3, true),
        _ => (1, true),
    };
    let the_first_progress_is_a_dead_end: Rules = |done| match done {
        [] | ["mail"] => (0, false),
        ["mail", "sign"] => (3, true),
        _ => (1, done.len() == 5),
    };
    let only_the_end_is_scored: Rules = |done| match done {
        ["sign", "mail"] => (3, true),
        [_, _] => (1, true),
        _ => (0, false),
    };
    let all = [a_wrong_move_ends_it, the_first_progress_is_a_dead_end, only_the_end_is_scored];
    for (at, rules) in all.into_iter().enumerate() {
        let results = successes(&device(), rules);
        assert!(!results[0] && results.ends_with(&[true; 3]), "{at}: {results:?}");
    }
    // What used to work is given up too.
    let device = device();
    successes(&device, |done| if done == ["copy"] { (3, true) } else { (0, done.len() == 1) });
    assert!(successes(&device, a_wrong_move_ends_it).ends_with(&[true; 3]));
}

#[test]
fn the_gate_returns_nothing_for_an_unrelated_goal() {
    let device = device();
    demonstrate(&device, "report");
    let consulted = |retrieval| {
        let mut attempt =
            Attempt::new(office(), "Water every plant upstairs").retrieving(retrieval);
        let stepped = device.step(&mut attempt, &Office::new("report").observe(), AMPLE);
        stepped.unwrap().decision.consulted.len()
    };
    let ways = [Retrieval::Gated, Retrieval::OneLevel, Retrieval::Ungated];
    assert_eq!(ways.map(consulted), [0, 0, 2]);
    let empty = Situation::new("", Vec::new(), 0.0);
    let stepped = device.step(&mut Attempt::new(office(), "Anything"), &empty, AMPLE);
    assert!(matches!(stepped, Err(Error::Invalid(_))));
}

#[test]
fn stages_in_a_public_vocabulary_teach_a_device_with_no_experience() {
    let spelled = vocabulary(&office(), &["Ship Café v1.2"]).unwrap();
    assert_eq!(spelled.destinations(), ["ship café v1 2"], "coordinators hold this spelling");
    let stages = ["fetch report", "unpack report", "sign report", "send report"];
    let vocabulary = vocabulary(&office(), &stages).unwrap();
    // The coordinator lists a stage that no user has agreed to share.
    let listed = [&["sign divorce"], &stages[..]].concat();
    let settings = Settings::new(task::vocabulary(&office(), &listed).unwrap(), Default::default());
    let servers = Servers::of(Coordinator::in_memory(settings, keys().0).unwrap());
    let member = || {
        let consent = Consent::new(Sharing::Concepts)
            .invitation(keys().1.invite(Role::RelayedDevice))
            .task(office(), vocabulary.clone());
        builder().sharing(consent).open_in_memory().unwrap()
    };
    let experienced = || {
        let device = member();
        demonstrate(&device, "report");
        demonstrate(&device, "divorce");
        act_on(&device, Action::Finish, "horror", 0..3);
        device.fetch(&mut &servers.relay).unwrap();
        let (preview, sent) = (device.preview().unwrap(), servers.sync(&device).sent);
        let steps = sent.iter().filter(|share| matches!(share, Share::Step { .. }));
        assert_eq!((steps.count(), &sent), (4, &preview));
        let sentences = device.describe(&sent).unwrap().concat();
        assert!(sentences.contains("report") && !sentences.contains("divorce"));
        device
    };
    let last = (0..120).map(|_| experienced()).reduce(|_, last| last).unwrap();
    servers.close_epoch();
    assert_eq!(servers.sync(&last).withheld, Some(SkipReason::NothingNew));
    let newcomer = member();
    newcomer.fetch(&mut &servers.relay).unwrap();
    let mut world = Office { done: 1, ..Office::new("report") };
    let outcome = newcomer.pursue(Attempt::new(office(), goal("report")), &mut world, 4, AMPLE);
    assert!(outcome.unwrap().episode.success);
}
