//! Chats, notes and other assistants' memories in.

use nearlore_api::{self as api, FileKind, Result};

use super::events::stamp;
use super::imported::{nothing_of, report};
use super::replies::count;
use super::{Session, parse};
use crate::{Draft, Error};

impl Session {
    /// How many messages await the embedder, if that can be told without a download.
    pub(super) fn unembedded(&self) -> Result<Option<u32>> {
        let is_at_hand = self.device.has_embedder() && self.host.has_embedder();
        Ok(is_at_hand.then(|| self.device.unembedded()).transpose()?.map(count))
    }

    /// See [`api::RecordMessages`].
    pub fn record_messages(&self, request: api::RecordMessages) -> Result<api::Imported> {
        let project = request.project.map(parse).transpose()?;
        let event = |api::Message { id, text, at, source }| {
            let offset = at.and_then(|time| time.utc_offset);
            let draft = offset
                .into_iter()
                .fold(Draft::said(text).project(project.clone()), Draft::utc_offset);
            Ok(stamp(draft, Some(id), at.map(|time| time.at), source)?.into_event())
        };
        let events = request.messages.into_iter().map(event).collect::<Result<_, Error>>()?;
        let (merged, own) = self.device.import_messages(events, request.revive, request.dry_run)?;
        Ok(api::Imported { unread: count(own), ..report(&merged, nothing_of(FileKind::Plain)) })
    }
}

/// Imports the chats, notes or memories in `bundle` as `request` says, or gives `None` if it holds
/// something else. The request's own file is not used.
///
/// `store` gets one batch at a time, with how many messages have been read out of how many. So a
/// program can stream a file of any size to a store that another process holds.
#[cfg(feature = "import")]
pub fn import_chats(
    bundle: &mut nearlore_import::Bundle,
    request: &api::Import,
    user: &str,
    mut store: impl FnMut(api::RecordMessages, usize, usize) -> Result<api::Imported>,
) -> Result<Option<api::Imported>> {
    use super::imported::refuse;
    use super::replies::variant;

    let profile = request.profile.as_deref();
    let found = nearlore_import::Chats::find(bundle, profile, user, crate::now().0);
    let Some(chats) = found.map_err(refuse)? else { return Ok(None) };
    let (mut all, mut done) = (nothing_of(variant(chats.kind.name())), 0);
    all.skipped = count(chats.skipped);
    all.notes.clone_from(&chats.notes);
    all.left_out.extend(
        chats
            .left_out
            .iter()
            .map(|left| api::LeftOut { reason: left.reason.to_owned(), rows: count(left.rows) }),
    );
    let take = |batch: Vec<nearlore_import::Message>| {
        done += batch.len();
        let messages = batch.into_iter().map(|message| api::Message {
            id: message.id,
            text: message.text,
            at: Some(api::Time(message.at).into()),
            source: Some(variant(message.source.name())),
        });
        let batch = api::RecordMessages {
            messages: messages.collect(),
            project: request.project.clone(),
            revive: request.revive,
            dry_run: request.dry_run,
        };
        store(batch, done, chats.messages).map(|more| add(&mut all, more))
    };
    chats.read(bundle, take).map_err(refuse)??;
    Ok(Some(all))
}

#[cfg(feature = "import")]
fn add(all: &mut api::Imported, more: api::Imported) {
    all.events += more.events;
    all.already_known += more.already_known;
    all.unread += more.unread;
    all.revivable += more.revivable;
    for note in more.notes {
        all.notes.extend((!all.notes.contains(&note)).then_some(note));
    }
    for left in more.left_out {
        match all.left_out.iter_mut().find(|other| other.reason == left.reason) {
            Some(same) => same.rows += left.rows,
            None => all.left_out.push(left),
        }
    }
}
