//! Holding a conversation: asking, offering a choice, or recommending.

use nearlore_core::converse::{Answer, Dialogue, MAX_TURNS, Move, Turn};
use nearlore_core::rank::Recommendation;
use nearlore_core::{Action, Claim, Content, InvalidInput, ItemId};
use nearlore_speech::{Verdict, read_reply};

use super::Device;
use crate::{Conversation, Draft, Error, Item, Result, Setback};

/// What to put to the user next.
#[derive(Debug, Clone, PartialEq, Default)]
#[non_exhaustive]
pub struct Prompt {
    /// The policy's move, or `None` once the conversation is over.
    pub made: Option<Move>,
    /// The move in words, or why the conversation is over.
    pub text: String,
    /// The two items to choose between, or the recommended ones.
    pub items: Vec<Item>,
    /// For recommended items, their scores and reasons, in the same order.
    pub recommendations: Vec<Recommendation>,
    /// The item that the user took, once they have.
    pub accepted: Option<ItemId>,
    /// Set if not all that the user said can be met.
    pub note: Option<String>,
}

/// What [`Device::reply`] made of the user's words.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Heard {
    /// The answer that they give.
    pub answer: Answer,
    /// What they ask for this time, which steers the rest of the conversation.
    pub wish: Option<String>,
    /// What they state for good, as [`Device::tell`] reads it.
    pub claims: Vec<Claim>,
    /// Set if the embedder failed, and the words were read without it.
    pub setback: Option<Setback>,
}

impl Device {
    /// Decides the conversation's next move. It stores nothing and never runs the language model.
    pub fn prompt(&self, conversation: &mut Conversation) -> Result<Prompt> {
        let mut prompt = self.decide(conversation)?;
        // The user's own wishes may have ruled everything out. The oldest give way first.
        let mut relaxed = conversation.clone();
        while prompt.is_none() && !relaxed.wishes.is_empty() {
            let note = format!(
                "Nothing is left with “{}”, so that is set aside.",
                relaxed.wishes.remove(0)
            );
            prompt = self.decide(&relaxed)?.map(|prompt| Prompt { note: Some(note), ..prompt });
        }
        if prompt.is_some() {
            *conversation = relaxed;
        }
        let prompt = prompt.unwrap_or_else(|| {
            over("Nothing is left: every item has been turned down, finished, hidden or ruled out.")
        });
        conversation.pending = prompt.made.clone();
        Ok(prompt)
    }

    /// Records the answer to the last prompt. Taking a recommendation also counts as opening it.
    pub fn answer(&self, conversation: &mut Conversation, answer: Answer) -> Result<()> {
        let made = conversation.pending.clone().ok_or(InvalidInput::NothingAsked)?;
        let turn = Turn::new(conversation.id, conversation.aim, made, answer)?;
        let opened = turn.accepted().map(|item| Draft::action(item.clone(), Action::Open));
        let opened = opened.map(|draft| draft.id(conversation.event("taken")));
        let answered = Draft::of(Content::Turn(turn.into())).id(conversation.event("turn"));
        let events = std::iter::once(answered).chain(opened).map(Draft::into_event);
        self.write(|state| {
            if state.settings.paused {
                return Err(Error::Paused);
            }
            let erased = state.erased()?;
            let events = events.filter(|event| !erased.refuses(&event.id)).collect();
            state.append(events, |_| Ok(()))
        })?;
        (conversation.turns, conversation.pending) = (conversation.turns + 1, None);
        Ok(())
    }

    /// As [`Self::answer`], from the user's own words: "the second", "no idea", "no, something
    /// funny". Words that say more than an answer also go to [`Self::tell`].
    pub fn reply(&self, conversation: &mut Conversation, text: &str) -> Result<Heard> {
        InvalidInput::check_text("a reply", text, 1024)?;
        let made = conversation.pending.as_ref().ok_or(InvalidInput::NothingAsked)?;
        let catalog = self.catalog()?;
        let title = |id| catalog.item(id).map_or("", Item::bare_title);
        let titles: Vec<&str> = made.items().iter().map(title).collect();
        let reply = read_reply(text, made.subject().map(|subject| subject.name()), &titles);
        let is_number = text.trim().bytes().all(|byte| byte.is_ascii_digit());
        let answer = match reply.verdict {
            Some(Verdict::Yes) if made.subject().is_none() => {
                return Err(InvalidInput::Answer.into());
            }
            Some(Verdict::Yes) => Answer::Yes,
            Some(Verdict::No) => Answer::No,
            Some(Verdict::Unsure) => Answer::Unsure,
            Some(Verdict::Pick(at)) => Answer::Pick(at),
            Some(Verdict::Leave) => Answer::Leave,
            None if is_number && text.trim().len() <= 3 => return Err(InvalidInput::Answer.into()),
            None => Answer::Other,
        };
        let said = Draft::said(text).id(conversation.event("said"));
        let told = reply.says_more.then(|| self.record(said)).transpose()?;
        let (claims, setback) = told.map(|told| (told.claims, told.setback)).unwrap_or_default();
        self.answer(conversation, answer)?;
        let wish = reply.wish.filter(|_| claims.is_empty()).map(str::to_owned);
        conversation.wishes.extend(wish.clone());
        while conversation.request().is_err() && !conversation.wishes.is_empty() {
            conversation.wishes.remove(0);
        }
        Ok(Heard { answer, wish, claims, setback })
    }

    /// `None` if no item is left.
    fn decide(&self, conversation: &Conversation) -> Result<Option<Prompt>> {
        let request = conversation.request()?;
        self.rank(&request, |state, ranker| {
            let turns = state.history()?.events().iter().filter_map(|event| event.turn());
            let turns: Vec<&Turn> = turns.filter(|turn| turn.conversation() == conversation.id).collect();
            if let Some(last) = turns.iter().find(|turn| turn.is_last()) {
                let taken = last.accepted().and_then(|id| state.catalog.item(id));
                let text = taken.map_or("Goodbye.".to_owned(), |item| format!("You chose “{}”.", item.label()));
                return Ok(Some(Prompt { accepted: last.accepted().cloned(), ..over(&text) }));
            }
            if conversation.turns.max(turns.len()) >= MAX_TURNS {
                let text = format!("That makes {MAX_TURNS} turns, the most there can be. Try saying what you are after.");
                return Ok(Some(over(&text)));
            }
            let mut dialogue = Dialogue::new(&ranker, &request, conversation.id, conversation.aim)?;
            turns.iter().for_each(|turn| dialogue.hear(turn));
            Ok(dialogue.next_move().map(|made| {
                let is_offer = matches!(made, Move::Recommend(_));
                let conflict = "Nothing fits all of your answers, so these come closest.";
                Prompt {
                    text: dialogue.wording(&made),
                    items: made.items().iter().filter_map(|id| state.catalog.item(id)).cloned().collect(),
                    recommendations: if is_offer { dialogue.recommendations() } else { Vec::new() },
                    note: (is_offer && !dialogue.is_consistent()).then(|| conflict.to_owned()),
                    accepted: None,
                    made: Some(made),
                }
            }))
        })
    }
}

fn over(text: &str) -> Prompt {
    Prompt { text: text.to_owned(), ..Prompt::default() }
}
