//! Playing one person's conversations, with the real ranker, dialogue and learning.

use nearlore_core::catalog::Catalog;
use nearlore_core::converse::{Aim, Answer, Dialogue, Move, Opening, ROUND, Step, Turn, adapt};
use nearlore_core::lifecycle::Memory;
use nearlore_core::rank::{Ranker, RankingPolicy, Request};
use nearlore_core::{Content, Event, Experience, History, ItemId, Timestamp};
use rand::rngs::Xoshiro256PlusPlus;

use super::people::{Person, item};
use super::simulator::Simulator;

/// How many items a recommendation lists.
pub const LIST: usize = 10;

/// A way of holding a conversation.
pub trait Player: Sync {
    /// Whether it chooses among [`Dialogue::openings`].
    const WEIGHS: bool = true;

    fn choose(&self, situation: &Situation, random: &mut Xoshiro256PlusPlus) -> Option<Move>;
}

pub struct Situation<'a> {
    pub dialogue: &'a Dialogue<'a>,
    pub openings: &'a [Opening],
    /// The person's own, as their earlier conversations have shifted it.
    pub policy: &'a RankingPolicy,
    /// From 0.
    pub turn: usize,
    /// How many questions in a row have just been asked.
    pub run: usize,
}

/// What is carried from one conversation to the next, beside the chosen items.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Carried {
    Nothing,
    /// The turns, and so how this user answers.
    Turns,
    /// Those, and what the policy has learned from them.
    Learning,
}

/// One conversation.
pub struct Played {
    pub policy: RankingPolicy,
    pub wish: ItemId,
    pub turns: Vec<Turn>,
    /// Before each turn: the moves that were open, and how many items scored above the wish.
    pub openings: Vec<Vec<Opening>>,
    pub ranks: Vec<usize>,
}

pub fn play<P: Player>(
    catalog: &Catalog,
    person: &Person,
    player: &P,
    prior: &RankingPolicy,
    carried: Carried,
) -> Vec<Played> {
    let ((known, wishes), user) = (person.split(), Simulator::new(catalog, person));
    let memory = Memory::of(catalog, &History::new(known.to_vec()), None);
    let (mut experience, mut policy) = (Experience::of(catalog, known), prior.clone());
    let (request, mut all) = (Request::top(LIST), Vec::new());
    for (choice, id) in wishes.iter().zip(0..) {
        let ranker = Ranker::new(
            catalog,
            &experience,
            &memory.beliefs,
            None,
            memory.policy.clone(),
            choice.at,
        );
        let mut dialogue =
            Dialogue::new(&ranker, &request, id, Aim::Find).expect("there are no candidates");
        let (turns, openings, ranks) = Default::default();
        let mut played =
            Played { policy: policy.clone(), wish: item(choice).clone(), turns, openings, ranks };
        for turn in 0..ROUND {
            let openings = if P::WEIGHS { dialogue.openings() } else { Vec::new() };
            let is_question = |turn: &&Turn| !matches!(turn.made(), Move::Recommend(_));
            let run = played.turns.iter().rev().take_while(is_question).count();
            let situation =
                Situation { dialogue: &dialogue, openings: &openings, policy: &policy, turn, run };
            let Some(made) = player.choose(&situation, &mut user.random(id, ROUND + turn)) else {
                break;
            };

            let answer = user.answer(&made, &played.wish, run, &mut user.random(id, turn));
            let turn = Turn::new(id, Aim::Find, made, answer)
                .expect("the simulator answers what is asked");
            played.ranks.push(dialogue.rank_of(&played.wish).unwrap_or(catalog.items().len()));
            played.openings.push(openings);
            dialogue.hear(&turn);
            played.turns.push(turn);
            if played.turns.last().is_some_and(Turn::is_last) {
                break;
            }
        }
        if carried == Carried::Learning && played.turns.last().is_some_and(Turn::is_last) {
            adapt(&mut policy, &played.steps());
        }
        for turn in played.turns.iter().filter(|_| carried >= Carried::Turns) {
            experience.observe(catalog, &event(turn.clone(), 0));
        }
        experience.observe(catalog, choice);
        all.push(played);
    }
    all
}

pub fn event(turn: Turn, number: usize) -> Event {
    let id = format!("turn-{number}").parse().expect("it is short");
    Event::new(id, Timestamp(0), Content::Turn(turn.into()))
}

impl Played {
    pub fn is_success(&self) -> bool {
        self.turns.last().is_some_and(|turn| turn.accepted().is_some())
    }

    pub fn was_left(&self) -> bool {
        self.turns.last().is_some_and(|turn| turn.answer() == Answer::Leave)
    }

    /// A failure counts as all the turns there were.
    pub fn length(&self) -> usize {
        if self.is_success() { self.turns.len() } else { ROUND }
    }

    /// What training and tuning maximise: success, and the turns saved.
    pub fn reward(&self) -> f32 {
        f32::from(self.is_success()) / 2.0 + (ROUND - self.length()) as f32 / ROUND as f32
    }

    pub fn steps(&self) -> Vec<Step> {
        let turns = self.openings.iter().zip(&self.turns);
        turns.filter_map(|(openings, turn)| Step::new(openings.clone(), turn.clone())).collect()
    }
}
