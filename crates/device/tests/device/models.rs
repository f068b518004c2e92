//! The device with the real 135M model, and with faults put in the model's way.

use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};

use nearlore_device::model::{Control, LanguageModel, Models, Prompt, Reply, Scope, Score, Stop};
use nearlore_device::*;

use crate::support::*;

/// A model whose `generate` is the fault under test, and whose scores are nonsense.
struct Faulty<F>(F);

impl<F: Fn(&Control) -> model::Result<String> + Send + Sync> LanguageModel for Faulty<F> {
    fn name(&self) -> &str {
        "faulty"
    }
    fn generate(&self, _: &model::Request, control: &Control) -> model::Result<Reply> {
        self.0(control).map(|text| Reply::new(text, Stop::Finished))
    }
    fn score(&self, _: &Prompt, answers: &[&str], _: &Control) -> model::Result<Vec<Score>> {
        Ok(vec![Score { log_probability: f32::NAN, tokens: 1 }; answers.len()])
    }
    fn forget(&self, _: &Scope) {}
    fn unload(&self) {}
}

/// A device that loves horror, likes comedy and avoids musicals, with its profile still to word.
fn device_with(model: Arc<dyn LanguageModel>) -> Device {
    let device = builder().model(model).open_in_memory().unwrap();
    act_on(&device, Action::Finish, "comedy", 0..3);
    act_on(&device, Action::Dislike, "musicals", 0..2);
    act_on(&device, Action::Finish, "horror", 0..8);
    device
}

const PLAIN: &str = "You love horror. You also like comedy. You tend to avoid musicals.";

/// A model that says when it has begun, and then takes until it is let go or interrupted.
fn stalled() -> (Arc<dyn LanguageModel>, Receiver<()>, Sender<()>) {
    let ((begin, begun), (release, released)) = (channel(), channel());
    let released = Mutex::new(released);
    let model = Faulty(move |control: &Control| {
        begin.send(()).unwrap();
        while released.lock().unwrap().recv_timeout(std::time::Duration::from_millis(5)).is_err() {
            control.check()?;
        }
        Ok(PLAIN.to_owned())
    });
    (Arc::new(model), begun, release)
}

/// Calls `meanwhile` once a maintenance has reached the stalled model, and gives what came of that
/// maintenance.
fn maintain_with(
    device: &Device,
    begun: &Receiver<()>,
    meanwhile: impl FnOnce(),
) -> Result<Wording> {
    std::thread::scope(|scope| {
        let maintenance = scope.spawn(|| device.maintain(AMPLE));
        begun.recv().unwrap();
        meanwhile();
        Ok(maintenance.join().unwrap()?.wording)
    })
}

#[test]
fn the_real_model_words_a_profile_that_names_every_belief() {
    let device = device_with(language_model());
    assert_eq!(device.maintain(AMPLE).unwrap().wording, Wording::ByModel);
    let profile = device.profile().unwrap();
    assert_eq!(profile.model.as_deref(), Some("smollm2-135m"));
    for genre in ["horror", "comedy", "musicals"] {
        assert!(profile.text.contains(genre), "{profile:?}");
    }
    assert_eq!(device.maintain(AMPLE).unwrap().wording, Wording::Unchanged);
}

#[test]
fn a_model_over_the_memory_cap_is_refused_and_ranking_still_works() {
    let capped = Models::new(Models::default_folder()).memory_cap(50_000_000);
    let refusal = match capped.language_model(Models::SMALL_LANGUAGE_MODEL) {
        Ok(model) => device_with(model).maintain(AMPLE).unwrap().wording.to_string(),
        Err(error) => error.to_string(),
    };
    assert!(refusal.contains("memory cap is 50 MB"), "{refusal}");
    let device = device();
    binge(&device, Action::Finish, "horror", 0..2);
    assert_eq!(top(&device, 1), ["horror-2"]);
}

#[test]
fn record_and_recommend_answer_while_the_model_is_at_work() {
    let (model, begun, release) = stalled();
    let device = device_with(model);
    let wording = maintain_with(&device, &begun, || {
        // The model cannot return until it is released, so these calls cannot have waited for it.
        let first = top(&device, 1).remove(0);
        act(&device, Action::Dislike, &first);
        assert_eq!(score(&device, &first), None);
        release.send(()).unwrap();
    });
    assert_eq!(wording.unwrap(), Wording::ByModel);
    assert_eq!(device.pending().unwrap(), 1);
}

#[test]
fn an_interrupt_stops_the_model_and_keeps_the_beliefs() {
    let (model, begun, release) = stalled();
    let device = device_with(model);
    let wording = maintain_with(&device, &begun, || device.interrupt());
    assert_eq!(wording.unwrap(), Wording::Postponed);
    assert_eq!(device.profile().unwrap().text, PLAIN);
    release.send(()).unwrap();
    assert_eq!(device.maintain(AMPLE).unwrap().wording, Wording::ByModel);
}

#[test]
fn what_is_erased_while_the_model_works_does_not_come_back() {
    let (model, begun, release) = stalled();
    let device = device_with(model);
    let wording = maintain_with(&device, &begun, || {
        device.forget(&Erasure::Matching("horror".to_owned())).unwrap();
        release.send(()).unwrap();
    });
    assert_eq!(wording.unwrap(), Wording::Postponed);
    assert_eq!(device.profile().unwrap().text, "You like comedy. You tend to avoid musicals.");
    force_rebuild(&device);
    release.send(()).unwrap();
    device.maintain(AMPLE).unwrap();
    let views = format!("{:?}", (device.profile(), device.beliefs(), device.export()));
    assert!(!views.contains("horror"));
}

#[test]
fn a_wording_that_departs_from_the_beliefs_is_rejected_visibly() {
    use Fault::*;
    let cases = [
        ("", Some(Form)),
        ("{\"profile\": \"You lo", Some(Form)),
        ("You love horror and comedy.", Some(Omission)),
        ("You love horror, comedy and musicals.", Some(Contradiction)),
        ("You don't like horror. You like comedy. You avoid musicals.", Some(Contradiction)),
        ("You love horror and comedy, and never avoid musicals.", Some(Contradiction)),
        ("You love horror, comedy and westerns, but avoid musicals.", Some(Unsupported)),
        ("You love horror and comedy, and avoid musicals. Visit example.com.", Some(Unsupported)),
        ("You adore horror and are fond of comedy, though you are not keen on musicals.", None),
    ];
    for (text, fault) in cases {
        let device = device_with(Arc::new(Faulty(move |_: &Control| Ok(text.to_owned()))));
        let wording = device.maintain(AMPLE).unwrap().wording;
        assert_eq!(wording, fault.map_or(Wording::ByModel, Wording::Rejected), "{text}");
        assert_eq!(device.profile().unwrap().text, if fault.is_some() { PLAIN } else { text });
    }
}

#[test]
fn the_real_model_plans_maintenance_three_events_at_a_time() {
    let device =
        builder().model(language_model()).planning(Planning::Model).open_in_memory().unwrap();
    act_on(&device, Action::Finish, "horror", 0..10);
    let maintenance = device.maintain(AMPLE).unwrap();
    assert_eq!((maintenance.warnings, maintenance.pending), (vec![], 1));
    assert!(belief(&device, "horror").claim.strength > 0.0);
}

#[test]
fn a_model_that_plans_nonsense_is_reported_and_the_rules_stand_in() {
    let model = Arc::new(Faulty(|_: &Control| Ok(String::new())));
    let device = builder().model(model).planning(Planning::Model).open_in_memory().unwrap();
    act_on(&device, Action::Finish, "horror", 0..3);
    assert!(matches!(device.maintain(AMPLE).unwrap().warnings[..], [Warning::Planner(_)]));
    assert_eq!(statements(&device), ["Likes horror"]);
    let reranked = device.rerank(&Request::top(3), AMPLE).unwrap();
    assert!(matches!(reranked.warning, Some(Warning::Reranker(_))));
    assert_eq!(reranked.items, device.recommend(&Request::top(3)).unwrap());
}

#[test]
fn the_real_model_reranks_within_its_budget_and_says_so() {
    let device = device_with(language_model());
    let request = Request::top(5);
    let reranked = device.rerank(&request, AMPLE).unwrap();
    assert_eq!(reranked.warning, None);
    assert!(reranked.items[0].causes.iter().any(|cause| cause.kind == CauseKind::Model));
    let hurried = device.rerank(&request, std::time::Duration::ZERO).unwrap();
    assert!(hurried.warning.is_some());
    assert_eq!(hurried.items, ranked(&device, 5));
}

#[test]
fn closing_during_maintenance_frees_the_store_at_once_and_keeps_its_events() {
    let (folder, (model, begun, _release)) = (tempfile::tempdir().unwrap(), stalled());
    let device = builder().model(model).key(key(1)).open(&folder, "ann").unwrap();
    device.tell("I love horror").unwrap();
    let wording = maintain_with(&device, &begun, || {
        act(&device, Action::Finish, "comedy-0");
        device.close();
        assert_eq!(open(&folder, Some(1)).unwrap().events().unwrap().len(), 2);
    });
    assert!(matches!(wording, Err(Error::Closed)));
}

#[test]
fn unloading_interrupts_the_model_and_progress_is_told_to_the_end() {
    let (model, begun, _release) = stalled();
    let (device, told) = (device_with(model), Mutex::new(Vec::new()));
    let report = |done, total| told.lock().unwrap().push((done, total));
    std::thread::scope(|scope| {
        let maintenance = scope.spawn(|| device.maintain_with_progress(AMPLE, &report));
        begun.recv().unwrap();
        device.unload_model();
        assert_eq!(maintenance.join().unwrap().unwrap().wording, Wording::Postponed);
    });
    assert_eq!(told.into_inner().unwrap(), [(0, 13), (13, 13)]);
}
