//! Conversations, a turn in each request.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use nearlore_device::{Aim, Claim, Conversation, Request};

use super::recommend::check_catalog;
use super::{Call, Session, messages, warnings};
use crate::{Code, Result};

messages! {
    /// Takes one turn of a conversation that asks, offers a choice of two, or recommends. Start with
    /// neither `conversation` nor `reply`; then send the last reply's `conversation` with the user's words.
    request Converse {
        /// From the last reply.
        conversation: Option<String>,
        /// The user's answer: "yes", "no", "not sure", an item's number from 1, "quit", or any words.
        reply: Option<String>,
        /// At the start: ask ten questions about the user's lasting taste, not about this time.
        #[serde(default)]
        introduce: bool,
        /// What is wanted this time. Send it with every turn.
        instruction: Option<String>,
        /// The length of a list, from 1 to 100. Default: 10.
        count: Option<usize>,
    }

    /// What to put to the user next.
    reply Prompted {
        /// To send with the answer. Null once the conversation is over.
        conversation: Option<String>,
        /// ask, compare, recommend or over.
        kind: String,
        /// The question, or why the conversation is over.
        text: String,
        /// The two items to choose between, or the recommended ones.
        items: Vec<Offered>,
        /// The id of the item that the user took, once they have.
        accepted: Option<String>,
        /// Set if not all that the user said can be met.
        note: Option<String>,
        /// What the user's words were taken to state for good.
        claims: Vec<String>,
        /// What a model failed at.
        warnings: Vec<String>,
    }

    /// An item that the user can pick.
    reply Offered {
        /// Its id.
        item_id: String,
        /// Its title.
        title: String,
        /// Why, if it is recommended.
        reason: Option<String>,
    }
}

impl Call for Converse {
    const NAME: &str = "converse";
    const CHANGES: bool = true;
    type Reply = Prompted;

    fn run(self, Session { device, .. }: &Session) -> Result<Prompted> {
        check_catalog(device)?;
        let count = Some(self.count.unwrap_or(10)).filter(|count| (1..=100).contains(count));
        let request =
            Request::top(count.ok_or(Code::InvalidInput.because("a list has 1 to 100 items"))?);
        let request =
            self.instruction.as_deref().into_iter().try_fold(request, Request::instructed)?;
        let conversation = match self.conversation {
            Some(saved) => {
                Conversation::restore(&URL_SAFE_NO_PAD.decode(saved).unwrap_or_default())?
            }
            None => Conversation::new(if self.introduce { Aim::Introduce } else { Aim::Find }),
        };
        let mut conversation = conversation.within(request);
        let heard = self.reply.map(|text| device.reply(&mut conversation, &text)).transpose()?;
        let (claims, setback) =
            heard.map(|heard| (heard.claims, heard.setback)).unwrap_or_default();

        let prompt = device.prompt(&mut conversation)?;
        let items = prompt.items.iter().enumerate().map(|(at, item)| Offered {
            item_id: item.id.to_string(),
            title: item.label().to_owned(),
            reason: prompt.recommendations.get(at).map(|item| item.reason.clone()),
        });
        Ok(Prompted {
            conversation: prompt.made.as_ref().map(|_| URL_SAFE_NO_PAD.encode(conversation.save())),
            kind: prompt.made.as_ref().map_or("over", |made| made.name()).to_owned(),
            items: items.collect(),
            text: prompt.text,
            accepted: prompt.accepted.map(|item| item.to_string()),
            note: prompt.note,
            claims: claims.iter().map(Claim::statement).collect(),
            warnings: warnings(setback),
        })
    }
}
