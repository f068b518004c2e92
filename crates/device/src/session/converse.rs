//! Conversations, a turn in each request.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use nearlore_api::{self as api, Code, Result};

use super::Session;
use super::recommend::ranking_request;
use super::replies::{texts, variant};
use crate::{Aim, Claim, Conversation, Error};

impl Session {
    /// See [`api::Converse`].
    pub fn converse(&self, request: api::Converse) -> Result<api::Prompted> {
        let api::Converse {
            conversation,
            reply,
            introduce,
            instruction,
            filters,
            among,
            exclude,
            count,
        } = request;
        self.check_catalog()?;
        if count.is_some_and(|count| !(1..=100).contains(&count)) {
            return Err(Code::InvalidInput.because("a list must have from 1 to 100 items"));
        }
        let conversation = match conversation {
            Some(saved) => {
                Conversation::restore(&URL_SAFE_NO_PAD.decode(saved).unwrap_or_default())
                    .map_err(Error::from)?
            }
            None => Conversation::new(if introduce { Aim::Introduce } else { Aim::Find }),
        };
        let list =
            api::Recommend { count, instruction, filters, among, exclude, ..Default::default() };
        let (within, mut warnings) = self.narrowed(ranking_request(&list)?, &list)?;
        let mut conversation = conversation.within(within);
        let heard = reply.map(|text| self.device.reply(&mut conversation, &text)).transpose()?;
        let (claims, warning) =
            heard.map(|heard| (heard.claims, heard.warning)).unwrap_or_default();
        warnings.extend(texts(warning));

        let prompt = self.device.prompt(&mut conversation)?;
        let items = prompt.items.iter().enumerate().map(|(at, item)| api::Offered {
            item_id: item.id.to_string(),
            title: item.label().to_owned(),
            reason: prompt.recommendations.get(at).map(|item| item.reason.clone()),
        });
        Ok(api::Prompted {
            conversation: prompt.made.as_ref().map(|_| URL_SAFE_NO_PAD.encode(conversation.save())),
            kind: prompt.made.as_ref().map_or(api::PromptKind::Over, |made| variant(made.name())),
            items: items.collect(),
            text: prompt.text,
            accepted: prompt.accepted.map(|item| item.to_string()),
            note: prompt.note,
            claims: claims.iter().map(Claim::statement).collect(),
            warnings,
        })
    }
}
