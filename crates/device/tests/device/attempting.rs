use std::time::Duration;

use nearlore_coordinator::{Coordinator, Role, SecretKeys, Settings};
use nearlore_device::task::*;
use nearlore_device::*;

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
        if self.done == 0 {
            ORDER[0].to_owned()
        } else {
            format!("{} {}", ORDER[self.done], self.file)
        }
    }
}

impl Environment for Office {
    fn observe(&mut self) -> Situation {
        let verbs = ["shred", "send", "sign", "print", "unpack", "fetch"];
        let mut actions: Vec<String> = verbs
            .iter()
            .flat_map(|verb| [self.file, "memo"].map(|file| format!("{verb} {file}")))
            .collect();
        actions.push(ORDER[0].to_owned());
        actions.retain(|_| !self.shredded && self.done < ORDER.len());
        let view = format!(
            "A drawer, {}; a memo and the {}",
            if self.done == 0 { "shut" } else { "open" },
            self.file
        );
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
    device
        .record(Draft::episode(office(), Episode::new(goal(file), (0..5).map(act).collect(), true)))
        .unwrap()
        .id
}

fn pursue(device: &Device, file: &'static str) -> (bool, Vec<Decision>) {
    let mut world = Office::new(file);
    let outcome = device.pursue(Attempt::new(office(), goal(file)), &mut world, 12, AMPLE).unwrap();
    assert_eq!(outcome.setbacks, []);
    (outcome.episode.success, world.decisions)
}

#[test]
fn a_demonstration_carries_over_to_another_goal_and_its_units_gain_utility() {
    let device = device();
    let shown = demonstrate(&device, "report");
    let (success, decisions) = pursue(&device, "invoice");
    assert!(success && decisions.len() == 5 && decisions.iter().all(|decision| decision.followed));
    assert_eq!(
        (decisions[0].stage.as_deref(), decisions[0].action.as_str()),
        (Some("fetch invoice"), "open drawer")
    );
    let units = device.task_units(&office()).unwrap();
    let used: Vec<_> = units
        .iter()
        .filter(|unit| unit.event == shown)
        .map(|unit| (unit.level, unit.uses, unit.utility > 0.5))
        .collect();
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
    assert!(
        matches!(hurried.setbacks[..], [Setback::Stages(_)])
            && hurried.decision.action == "open drawer"
    );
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
    assert!(
        pursue(&device, "report").1.iter().all(|decision| !decision.action.starts_with("shred"))
    );
    device.forget(&Erasure::Task(office())).unwrap();
    assert_eq!(pursue(&device, "report").1[0].action, "shred report");
}

#[test]
fn the_gate_returns_nothing_for_an_unrelated_goal() {
    let device = device();
    demonstrate(&device, "report");
    let consulted = |retrieval| {
        let mut attempt =
            Attempt::new(office(), "Water every plant upstairs").retrieving(retrieval);
        device
            .step(&mut attempt, &Office::new("report").observe(), AMPLE)
            .unwrap()
            .decision
            .consulted
            .len()
    };
    assert_eq!(
        [Retrieval::Gated, Retrieval::OneLevel, Retrieval::Ungated].map(consulted),
        [0, 0, 2]
    );
    let empty = Situation::new("", Vec::new(), 0.0);
    assert!(matches!(
        device.step(&mut Attempt::new(office(), "Anything"), &empty, AMPLE),
        Err(Error::Invalid(_))
    ));
}

#[test]
fn stages_in_a_public_vocabulary_teach_a_device_with_no_experience() {
    let vocabulary =
        vocabulary(&office(), &["fetch report", "unpack report", "sign report", "send report"])
            .unwrap();
    let (keys, issuer) = SecretKeys::generate();
    let coordinator =
        Coordinator::in_memory(Settings::new(vocabulary.clone(), Default::default()), keys)
            .unwrap();
    let member = || {
        let consent = Consent::new(Sharing::Concepts)
            .invitation(issuer.invite(Role::Device))
            .task(office(), vocabulary.clone());
        builder().sharing(consent).open_in_memory().unwrap()
    };
    for _ in 0..60 {
        let device = member();
        demonstrate(&device, "report");
        demonstrate(&device, "divorce");
        binge(&device, Action::Finish, "horror", 0..3);
        let (preview, sent) =
            (device.preview().unwrap(), device.sync(&mut &coordinator).unwrap().sent);
        assert_eq!((sent.len(), &sent), (4, &preview));
        assert!(
            device
                .describe(&sent)
                .unwrap()
                .iter()
                .all(|sentence| sentence.contains("report") && !sentence.contains("divorce"))
        );
    }
    coordinator.close_epoch().unwrap();
    let newcomer = member();
    newcomer.fetch(&mut &coordinator).unwrap();
    let mut world = Office { done: 1, ..Office::new("report") };
    assert!(
        newcomer
            .pursue(Attempt::new(office(), goal("report")), &mut world, 4, AMPLE)
            .unwrap()
            .episode
            .success
    );
}
