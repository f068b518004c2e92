//! One turn of the agent's loop: a stage, advice within it, and then an action.

use foldhash::HashMap;
use nearlore_core::InvalidInput;
use nearlore_core::policy::Policy;
use nearlore_core::task::{Act, Episode};
use nearlore_text::Vector;

use super::failure::count_failures;
use super::phrase::{WordList, WordSet};
use super::select::{Advice, Feature, Position, agree, retrieve};
use super::{Attempt, Decision, Retrieval, Shared, Situation, TaskExperience};

/// How many of the best actions by words are also compared by meaning.
const SHORTLIST: usize = 48;
/// Advice that fits no action on offer this well cannot be followed.
const FITS: f32 = 0.55;
/// How many stages the language model is asked about.
const STAGES: usize = 4;

/// An action's features: it fits the advice; it is the advice; it is the stage's last action; it
/// means much the same as the advice, or else as the goal; it has the goal's words; it drops a word
/// that the goal and the advice share; it was tried in this view; it was done before; it was a
/// setback once; its verb was, and nothing advises it; with no advice, it often leads somewhere;
/// and how many attempts failed after it. That count has no limit, so in the end it outweighs the rest.
const PRIOR: [f32; FEATURES] = [6.0, 3.0, 2.0, 6.0, 1.5, -4.0, -12.0, -1.5, -12.0, -6.0, 1.0, -4.0];
const FEATURES: usize = 12;

/// The models' part in a decision. Either may be absent, or fail.
pub trait Scorer {
    /// The language model's log-probability of each of `answers`, after this system prompt, this
    /// user's turn and this start of its answer.
    fn log_probabilities(&mut self, prompt: [&str; 3], answers: &[String]) -> Option<Vec<f32>>;

    /// The embedder's vector for each text.
    fn embed(&mut self, texts: &[String]) -> Option<Vec<Vector>>;
}

impl TaskExperience {
    /// Chooses the next action of `attempt`, and notes it there.
    pub fn decide(
        &self,
        attempt: &mut Attempt,
        situation: &Situation,
        shared: &Shared,
        scorer: &mut dyn Scorer,
    ) -> Result<Decision, InvalidInput> {
        situation.check()?;
        InvalidInput::check_text("a goal", &attempt.episode.goal, Episode::MAX_TEXT_BYTES)?;
        if attempt.is_full() {
            let limit = attempt.episode.acts.len();
            return Err(InvalidInput::TooLarge { what: "an episode", limit, unit: "acts" });
        }
        let progress = situation.progress;
        attempt.reach(progress);
        let (acts, failed, followed) = (&attempt.episode.acts, &attempt.failed, &attempt.followed);
        let (goal, view) = (&WordList::new(&attempt.episode.goal), &WordSet::new(&situation.view));
        let made: Vec<_> = acts.iter().map(|act| (WordList::new(&act.action), act)).collect();
        let done = &Vec::from_iter(made.iter().map(|(own, act)| (own, act.before, act.after)));
        let here =
            made.iter().filter(|(_, act)| act.before == progress && act.view == situation.view);
        let tried = &Vec::from_iter(here.map(|(action, _)| action));
        let position = &Position { goal, view, progress, done, tried, failed, followed };
        let actions = Vec::from_iter(situation.actions.iter().map(|action| WordList::new(action)));

        let neighbours = self.neighbours(position);
        let gated = attempt.retrieval != Retrieval::Ungated;
        let two_levels = attempt.retrieval != Retrieval::OneLevel;
        let mut consulted = Vec::new();
        if two_levels && attempt.stage.is_none() {
            let mut offered = self.stage_advice(position, &neighbours);
            offered.extend(shared.advice(position, &actions));
            let stage = self.choose_stage(offered, position, gated, scorer);
            consulted.extend(stage.as_ref().and_then(|stage| stage.id));
            attempt.stage = stage.map(|stage| (stage.action, acts.len()));
        }
        let stage = attempt.stage.as_ref().map(|(stage, _)| stage);
        let mut advice = Vec::new();
        if stage.is_some() || !two_levels {
            let mut offered = self.action_advice(position, &neighbours, stage);
            keep_feasible(&mut offered, &actions, position);
            let ranked = retrieve(&self.actions, offered, gated);
            advice.extend(ranked.iter().filter(|other| agree(&ranked[0], other)).take(6).cloned());
        }
        let chosen = self.choose_action(&actions, position, stage, &advice, scorer);
        let best = advice.first();
        consulted.extend(best.and_then(|best| best.id));
        let taken = best.filter(|best| can_stand_for(&actions[chosen], best, position));
        let decision = Decision {
            action: situation.actions[chosen].clone(),
            stage: stage.map(WordList::text),
            advice: best.map(|best| best.action.text()),
            followed: taken.is_some(),
            consulted,
        };
        let mut act = Act::new(&situation.view, &decision.action, progress, progress);
        act.consulted.clone_from(&decision.consulted);
        attempt.episode.acts.push(act);
        attempt.followed.extend(taken.map(|advice| advice.action.clone()));
        Ok(decision)
    }

    fn choose_stage(
        &self,
        offered: Vec<Advice>,
        position: &Position,
        gated: bool,
        scorer: &mut dyn Scorer,
    ) -> Option<Advice> {
        let mut best = retrieve(&self.stages, offered, gated);
        best.truncate(STAGES);
        if best.len() > 1
            && let Some(scores) = score_stages(&best, position, scorer)
        {
            let top = scores.iter().copied().fold(f32::MIN, f32::max);
            for (stage, score) in best.iter_mut().zip(scores) {
                stage.features[Feature::Unlikely as usize] = (top - score).min(2.0);
            }
        }
        retrieve(&self.stages, best, false).into_iter().next()
    }

    /// The place of the action that the policy scores highest.
    fn choose_action(
        &self,
        actions: &[WordList],
        position: &Position,
        stage: Option<&WordList>,
        advice: &[Advice],
        scorer: &mut dyn Scorer,
    ) -> usize {
        let (policy, goal) =
            (Policy::new(PRIOR, [0.0; FEATURES]), WordSet::new(&position.goal.text()));
        let lessons =
            self.lessons.iter().filter(|lesson| lesson.goal.likeness(position.goal) > 0.8);
        let setbacks: Vec<&WordList> = lessons.map(|lesson| &lesson.action).collect();
        let failures = count_failures(&self.failures, position);
        let mut habits: HashMap<&WordList, f32> = HashMap::default();
        let moves = self.demonstrations.iter().flat_map(|demonstration| &demonstration.moves);
        for own in moves.filter(|own| advice.is_empty() && own.after == own.before) {
            *habits.entry(&own.action).or_default() += 1.0;
        }
        let features = |action: &WordList| {
            let advised = advice.first().filter(|advice| action.has_verb_of(&advice.action));
            let is_advice = advice.iter().any(|advice| advice.action == *action);
            let has_bad_verb = self.lessons.iter().any(|lesson| lesson.action.has_verb_of(action));
            [
                advised.map_or(0.0, |advice| 0.5 + action.fit(&advice.action) / 2.0),
                f32::from(is_advice),
                f32::from(stage == Some(action)) * if advice.is_empty() { 4.0 } else { 1.0 },
                0.0,
                if advised.is_some() { 0.0 } else { goal.share_of(&action.0) },
                f32::from(advised.is_some_and(|own| !keeps_goal_words(action, own, position))),
                position.tried.iter().filter(|&&tried| tried == action).count() as f32,
                position.done.iter().filter(|(done, ..)| *done == action).count() as f32,
                f32::from(setbacks.contains(&action) && !is_advice),
                f32::from(has_bad_verb && advised.is_none() && stage != Some(action)),
                libm::logf(1.0 + habits.get(action).unwrap_or(&0.0)).min(3.5),
                failures.get(action).copied().unwrap_or(0.0),
            ]
        };
        let mut scored: Vec<_> = actions.iter().map(features).enumerate().collect();
        let sort = |scored: &mut Vec<(usize, [f32; FEATURES])>| {
            scored.sort_by(|a, b| policy.score(&b.1).total_cmp(&policy.score(&a.1)));
        };
        sort(&mut scored);
        scored.truncate(SHORTLIST);
        // Advice that can be taken to the letter needs no second opinion.
        if let [_, 0.0, 0.0, ..] = scored[0].1 {
            let mut texts: Vec<String> = scored.iter().map(|&(at, _)| actions[at].text()).collect();
            texts.extend(advice.iter().map(|advice| advice.action.text()));
            texts.extend(advice.is_empty().then(|| stage.unwrap_or(position.goal).text()));
            let vectors = scorer.embed(&texts).unwrap_or_default();
            let (own, ideals) = vectors.split_at_checked(scored.len()).unwrap_or_default();
            for ((_, features), own) in scored.iter_mut().zip(own) {
                let cosines = ideals.iter().filter_map(|ideal| ideal.cosine(own));
                features[3] = cosines.sum::<f32>() / ideals.len().max(1) as f32;
            }
            sort(&mut scored);
        }
        scored[0].0
    }
}

/// The language model's log-probability that each stage comes next, divided by its length.
fn score_stages(
    stages: &[Advice],
    position: &Position,
    scorer: &mut dyn Scorer,
) -> Option<Vec<f32>> {
    let done: Vec<String> = position.stages().map(|(action, _)| action.text()).collect();
    let done = if done.is_empty() { "nothing".to_owned() } else { done.join("; ") };
    let task = format!("Task: {}\nDone so far: {done}", position.goal.text());
    let prompt = ["Name the next stage of the task, in a few words.", &task, "Next:"];
    let answers = Vec::from_iter(stages.iter().map(|stage| format!(" {}", stage.action.text())));
    let scores = scorer.log_probabilities(prompt, &answers)?.into_iter().zip(stages);
    Some(scores.map(|(score, stage)| score / stage.action.0.len().max(1) as f32).collect())
}

/// Drops the advice that no action on offer could stand for.
fn keep_feasible(offered: &mut Vec<Advice>, actions: &[WordList], position: &Position) {
    let mut verdicts = HashMap::default();
    offered.retain(|advice| {
        let is_feasible = || actions.iter().any(|action| can_stand_for(action, advice, position));
        let key = (advice.action.clone(), advice.reaches.is_some());
        *verdicts.entry(key).or_insert_with(is_feasible)
    });
}

fn can_stand_for(action: &WordList, advice: &Advice, position: &Position) -> bool {
    // The object of a stage may be another one here, but the way to it has to be the same.
    let least = if advice.reaches.is_some() { FITS / 2.0 } else { FITS + 0.2 };
    action.fit(&advice.action) >= least && keeps_goal_words(action, advice, position)
}

/// Whether the action has every object of the advice that the goal names.
fn keeps_goal_words(action: &WordList, advice: &Advice, position: &Position) -> bool {
    let is_named = |word: &&String| word.len() > 2 && position.goal.0.contains(word);
    advice.action.objects().iter().filter(is_named).all(|word| action.0.contains(word))
}
