//! One turn of the agent's loop: a stage, advice within it, and then an action.

use nearlore_core::InvalidInput;
use nearlore_core::policy::Policy;
use nearlore_core::task::{Act, Episode};

use super::phrase::{Bag, Phrase};
use super::select::{Advice, Position, agree, retrieve};
use super::{Attempt, Decision, Knowhow, Retrieval, Shared, Situation};

/// How many of the best actions by words are also compared by meaning.
const SHORTLIST: usize = 48;
/// Advice that fits no action on offer this well cannot be followed.
const FITS: f32 = 0.55;
/// How many stages the language model is asked about.
const STAGES: usize = 4;

/// An action's features: it fits the advice; it is the advice; it is the stage's last action; it
/// means much the same as the advice, or else as the goal; it has the goal's words; it drops a word
/// that the goal and the advice share; it was tried in this view; it was done before; it was a
/// setback once; its verb was, and nothing advises it; with no advice, it often leads somewhere.
const PRIOR: [f32; FEATURES] = [6.0, 3.0, 2.0, 6.0, 1.5, -4.0, -12.0, -1.5, -12.0, -6.0, 1.0];
const FEATURES: usize = 11;

/// The models' part in a decision. Either may be absent, or fail.
pub trait Judge {
    /// The mean log-probability of each stage's tokens, as what comes after `done` towards `goal`.
    fn stages(&mut self, goal: &str, done: &[String], stages: &[String]) -> Option<Vec<f32>>;

    /// For each of `texts`, from -1 to 1, how near in meaning it is to the `ideals`.
    fn nearness(&mut self, ideals: &[String], texts: &[String]) -> Option<Vec<f32>>;
}

impl Knowhow {
    /// Chooses the next action of `attempt`, and notes it there.
    pub fn decide(
        &self,
        attempt: &mut Attempt,
        situation: &Situation,
        shared: &Shared,
        judge: &mut dyn Judge,
    ) -> Result<Decision, InvalidInput> {
        situation.check()?;
        InvalidInput::check_text("a goal", &attempt.episode.goal, Episode::MAX_TEXT_BYTES)?;
        if attempt.is_full() {
            return Err(InvalidInput::TooLarge {
                what: "an episode",
                limit: attempt.episode.acts.len(),
                unit: "acts",
            });
        }
        attempt.reach(situation.progress);
        let (acts, goal, view) =
            (&attempt.episode.acts, Phrase::new(&attempt.episode.goal), Bag::new(&situation.view));
        let made: Vec<Phrase> = acts.iter().map(|act| Phrase::new(&act.action)).collect();
        let done: Vec<_> =
            made.iter().zip(acts).map(|(action, act)| (action, act.before, act.after)).collect();
        let is_here = |act: &Act| act.before == situation.progress && act.view == situation.view;
        let tried: Vec<&Phrase> = made
            .iter()
            .zip(acts)
            .filter(|(_, act)| is_here(act))
            .map(|(action, _)| action)
            .collect();
        let position = Position {
            goal: &goal,
            view: &view,
            progress: situation.progress,
            done: &done,
            tried: &tried,
            failed: &attempt.failed,
            followed: &attempt.followed,
        };

        let (sources, gated) = (self.sources(&position), attempt.retrieval != Retrieval::Ungated);
        let two_levels = attempt.retrieval != Retrieval::OneLevel;
        if two_levels && attempt.stage.is_none() {
            let mut offered = self.stage_advice(&position, &sources);
            offered.extend(
                shared
                    .after(position.last_stage())
                    .map(|(stage, share)| Advice::shared(&position, stage, share)),
            );
            attempt.stage = self
                .choose_stage(offered, &position, gated, judge)
                .map(|stage| (stage, acts.len()));
        }
        let stage = attempt.stage.as_ref().map(|(stage, _)| stage);
        let actions: Vec<Phrase> =
            situation.actions.iter().map(|action| Phrase::new(action)).collect();
        let mut offered = Vec::new();
        if stage.is_some() || !two_levels {
            offered = self.action_advice(&position, &sources, stage.map(|stage| &stage.action));
            keep_feasible(&mut offered, &actions, &position);
        }
        let mut ranked =
            retrieve(&self.actions, offered, gated).into_iter().map(|(advice, _)| advice);
        let advice: Vec<Advice> = ranked.next().map_or(Vec::new(), |best| {
            let alike: Vec<Advice> = ranked.filter(|other| agree(&best, other)).take(5).collect();
            [best].into_iter().chain(alike).collect()
        });

        let best = self.choose_action(
            &actions,
            &position,
            stage.map(|stage| &stage.action),
            &advice,
            judge,
        );
        let is_new = attempt.stage.as_ref().is_some_and(|&(_, since)| since == acts.len());
        let decision = Decision {
            action: situation.actions[best].clone(),
            stage: stage.map(|stage| stage.action.text()),
            advice: advice.first().map(|advice| advice.action.text()),
            followed: advice
                .first()
                .is_some_and(|advice| can_stand_for(&actions[best], advice, &position)),
            consulted: stage
                .filter(|_| is_new)
                .into_iter()
                .chain(advice.first())
                .filter_map(|unit| unit.id)
                .collect(),
        };
        let mut act =
            Act::new(&situation.view, &decision.action, situation.progress, situation.progress);
        act.consulted.clone_from(&decision.consulted);
        attempt.episode.acts.push(act);
        attempt.followed.extend(
            advice.into_iter().take(1).filter(|_| decision.followed).map(|advice| advice.action),
        );
        Ok(decision)
    }

    fn choose_stage(
        &self,
        offered: Vec<Advice>,
        position: &Position,
        gated: bool,
        judge: &mut dyn Judge,
    ) -> Option<Advice> {
        let mut best: Vec<Advice> = retrieve(&self.stages, offered, gated)
            .into_iter()
            .take(STAGES)
            .map(|(stage, _)| stage)
            .collect();
        let names: Vec<String> = best.iter().map(|stage| stage.action.text()).collect();
        let done = position
            .done
            .iter()
            .filter(|(_, before, after)| after > before)
            .map(|(action, ..)| action.text());
        if best.len() > 1
            && let Some(scores) =
                judge.stages(&position.goal.text(), &done.collect::<Vec<_>>(), &names)
        {
            let top = scores.iter().copied().fold(f32::MIN, f32::max);
            best.iter_mut().zip(scores).for_each(|(stage, score)| stage.doubt(top - score));
        }
        retrieve(&self.stages, best, false).into_iter().next().map(|(stage, _)| stage)
    }

    /// The place of the action that the policy scores highest.
    fn choose_action(
        &self,
        actions: &[Phrase],
        position: &Position,
        stage: Option<&Phrase>,
        advice: &[Advice],
        judge: &mut dyn Judge,
    ) -> usize {
        let (policy, goal) =
            (Policy::new(PRIOR, Default::default()), Bag::new(&position.goal.text()));
        let lessons: Vec<&Phrase> = self
            .lessons
            .iter()
            .filter(|lesson| lesson.goal.likeness(position.goal) > 0.8)
            .map(|lesson| &lesson.action)
            .collect();
        let mut habits: foldhash::HashMap<&Phrase, f32> = foldhash::HashMap::default();
        let moves = self.demonstrations.iter().flat_map(|demonstration| &demonstration.moves);
        moves
            .filter(|own| own.after == own.before)
            .for_each(|own| *habits.entry(&own.action).or_default() += 1.0);
        let features = |action: &Phrase| {
            let advised = advice.first().filter(|advice| action.has_verb_of(&advice.action));
            [
                advised.map_or(0.0, |advice| 0.5 + action.fit(&advice.action) / 2.0),
                f32::from(advice.iter().any(|advice| advice.action == *action)),
                f32::from(stage == Some(action)) * if advice.is_empty() { 4.0 } else { 1.0 },
                0.0,
                if advised.is_some() { 0.0 } else { goal.share_of(&action.0) },
                f32::from(
                    advised.is_some_and(|advice| !keeps_goal_words(action, advice, position)),
                ),
                position.tried.iter().filter(|&&tried| tried == action).count() as f32,
                position.done.iter().filter(|(done, ..)| *done == action).count() as f32,
                f32::from(
                    lessons.contains(&action)
                        && advice.iter().all(|advice| advice.action != *action),
                ),
                f32::from(
                    advised.is_none()
                        && stage != Some(action)
                        && self.lessons.iter().any(|lesson| lesson.action.has_verb_of(action)),
                ),
                if advice.is_empty() {
                    libm::logf(1.0 + habits.get(action).unwrap_or(&0.0)).min(3.5)
                } else {
                    0.0
                },
            ]
        };
        let mut scored: Vec<(usize, [f32; FEATURES])> =
            actions.iter().map(features).enumerate().collect();
        let by_score = |a: &(usize, [f32; FEATURES]), b: &(usize, [f32; FEATURES])| {
            policy.score(&b.1).total_cmp(&policy.score(&a.1))
        };
        scored.sort_by(by_score);
        scored.truncate(SHORTLIST);
        // Advice that can be taken to the letter needs no second opinion.
        if scored[0].1[1] == 0.0 && scored[0].1[2] == 0.0 {
            let texts: Vec<String> = scored.iter().map(|&(at, _)| actions[at].text()).collect();
            let mut ideals: Vec<String> =
                advice.iter().map(|advice| advice.action.text()).collect();
            ideals.extend(advice.is_empty().then(|| stage.unwrap_or(position.goal).text()));
            let nearness = judge.nearness(&ideals, &texts).unwrap_or_default();
            scored
                .iter_mut()
                .zip(nearness)
                .for_each(|((_, features), nearness)| features[3] = nearness);
            scored.sort_by(by_score);
        }
        scored[0].0
    }
}

/// Drops the advice that no action on offer could stand for.
fn keep_feasible(offered: &mut Vec<Advice>, actions: &[Phrase], position: &Position) {
    let mut verdicts: foldhash::HashMap<(Phrase, bool), bool> = foldhash::HashMap::default();
    offered.retain(|advice| {
        let verdict = verdicts.entry((advice.action.clone(), advice.reaches.is_some()));
        *verdict
            .or_insert_with(|| actions.iter().any(|action| can_stand_for(action, advice, position)))
    });
}

fn can_stand_for(action: &Phrase, advice: &Advice, position: &Position) -> bool {
    // The object of a stage may be another one here, but the way to it has to be the same.
    let least = if advice.reaches.is_some() { FITS / 2.0 } else { FITS + 0.2 };
    action.fit(&advice.action) >= least && keeps_goal_words(action, advice, position)
}

/// Whether the action has every object of the advice that the goal names.
fn keeps_goal_words(action: &Phrase, advice: &Advice, position: &Position) -> bool {
    let is_named = |word: &&String| word.len() > 2 && position.goal.0.contains(word);
    advice.action.objects().iter().filter(is_named).all(|word| action.0.contains(word))
}
