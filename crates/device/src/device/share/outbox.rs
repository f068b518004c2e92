//! What would leave next, and what waits to be acknowledged.

use nearlore_core::privacy::{Budget, Disclosure, Form, Shareable, SkipReason};
use nearlore_core::{TaskId, Timestamp};
use nearlore_protocol::{
    Epoch, Epsilon, ItemKey, Loss, Refusal, Share, Snapshot, Unit, VerifiedStatus, Vocabulary,
    WireRequest, codec,
};

use super::{Consent, Sharing, unexpected};
use crate::device::State;
use crate::device::snapshots::Published;
use crate::store::{LedgerEntry, Outbox, Reported, Sent, SentShare, UploadOutcome};
use crate::{Error, Result};

/// What the next sync would do, by the coordinator's latest word.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Outlook {
    /// Exactly what the next upload would hold. Empty while there is nothing new.
    pub shares: Vec<Share>,
    /// Why it would not leave now.
    pub withheld: Option<SkipReason>,
    /// What it would cost. Until a coordinator has been heard, this assumes the usual epsilon, or
    /// no noise if the consent allows that.
    pub loss: Loss,
    /// The bound that holds.
    pub budget: Budget,
    /// Whether that is the default of an earlier release. See [`Consent::allowance`].
    pub is_earlier_default: bool,
    /// The total epsilon that counts against it. It is infinite after an upload with no noise.
    pub spent: f64,
    /// How many more uploads fit within it now.
    pub uploads_left: Option<u32>,
    /// When an upload that must wait for the allowance can go.
    pub next_upload: Option<Timestamp>,
}

/// The next upload, whether or not it may leave.
struct Plan {
    latest: Option<VerifiedStatus>,
    loss: Loss,
    /// `None` if there is nothing new.
    news: Option<News>,
    /// What waits to be acknowledged, and goes in its place.
    outbox: Option<Outbox>,
    withheld: Option<SkipReason>,
}

struct News {
    disclosure: Disclosure,
    /// The digests of the choices that no earlier upload to this coordinator drew on.
    choices: Vec<ItemKey>,
    generation: Option<u32>,
}

/// An upload that is in the ledger, and ready to leave.
pub(super) struct Queued {
    pub outbox: Outbox,
    /// Whether an earlier try may be in the sum.
    pub may_have_arrived: bool,
}

impl State {
    pub(super) fn outlook(&self, consent: &Consent) -> Result<Outlook> {
        let Plan { latest, loss, news, outbox, withheld } = self.next_upload(consent)?;
        let (ledger, now) = (self.ledger()?, self.now());
        let past = ledger.spending(now, latest.map(|latest| latest.status.open));
        let (budget, new) =
            (ledger.budget(consent), news.map(|it| it.disclosure.shares().to_vec()));
        Ok(Outlook {
            shares: outbox.map(|outbox| outbox.shares).or(new).unwrap_or_default(),
            withheld,
            loss,
            budget,
            is_earlier_default: ledger.has_earlier_default && consent.budget.is_none(),
            spent: budget.spent(&past, now),
            uploads_left: budget.uploads_left(&past, loss, now),
            next_upload: budget.next_upload(&past, loss, now),
        })
    }

    /// What to send under `status`, or why nothing. It is in the ledger and the outbox before it
    /// leaves, so that a crash can neither hide an upload nor double it.
    pub(super) fn queue(
        &mut self,
        consent: &Consent,
        status: &VerifiedStatus,
    ) -> Result<Result<Queued, SkipReason>> {
        let Plan { latest, loss, news, outbox, withheld } = self.next_upload(consent)?;
        let epoch = status.status.open;
        if latest.as_ref() != Some(status) {
            // Another thread has heard of a later epoch.
            return Err(Refusal::EpochClosed.into());
        } else if let Some(outbox) = outbox {
            let before = self.set_outcome(consent, epoch, UploadOutcome::Unconfirmed)?;
            let may_have_arrived = before != Some(UploadOutcome::NotCounted);
            return Ok(Ok(Queued { outbox, may_have_arrived }));
        }
        let Some(News { disclosure, choices, generation }) = news.filter(|_| withheld.is_none())
        else {
            return Ok(Err(withheld.unwrap_or(SkipReason::NothingNew)));
        };
        let (shares, mut entries) = (disclosure.shares().to_vec(), disclosure.entries());
        if consent.is_direct() {
            let Ok(WireRequest::Report(report)) = status.upload(consent.check()?, &entries) else {
                return Err(unexpected());
            };
            entries = report.entries;
        } else if !status.status.terms.admits(&entries, true) {
            return Err(unexpected());
        }

        let mut ledger = self.ledger()?;
        ledger.has_earlier_default &= !matches!(consent.budget, Some(Budget::Yearly(_)));
        ledger.entries.push(LedgerEntry {
            epoch,
            at: self.now(),
            loss,
            shares: shares.len(),
            outcome: UploadOutcome::Unconfirmed,
            token: consent.token(),
            generation,
            is_repeat: choices.is_empty(),
        });
        let mut reported: Reported = self.store.get_or_default()?;
        reported.0.extend(choices.into_iter().map(|choice| (epoch.coordinator, choice)));
        let mut sent: Sent = self.store.get_or_default()?;
        sent.shares.extend(shares.iter().zip(disclosure.sentences()).map(|(share, sentence)| {
            SentShare { json: serde_json::json!(share).to_string(), sentence: sentence.clone() }
        }));
        let (consent, status) = (consent.digest(), status.status.digest());
        let outbox = Outbox { consent, status, shares, entries };
        self.store.write(|writer| {
            writer.put(&ledger)?;
            writer.put(&reported)?;
            writer.put(&sent)?;
            writer.put(&outbox)
        })?;
        Ok(Ok(Queued { outbox, may_have_arrived: false }))
    }

    /// Notes what became of the upload to `epoch`, and gives what was noted before. Once it is
    /// received, it waits no longer.
    pub(super) fn set_outcome(
        &mut self,
        consent: &Consent,
        epoch: Epoch,
        outcome: UploadOutcome,
    ) -> Result<Option<UploadOutcome>> {
        let mut ledger = self.ledger()?;
        let is_own = |it: &LedgerEntry| (it.epoch, it.token) == (epoch, consent.token());
        let own = ledger.entries.iter_mut().rfind(|entry| is_own(entry));
        let before = own.map(|entry| std::mem::replace(&mut entry.outcome, outcome));
        let newest = ledger.entries.iter().rfind(|entry| entry.token.is_some());
        let is_done = outcome == UploadOutcome::Received && newest.is_some_and(is_own);
        self.store.write(|writer| {
            writer.put(&ledger)?;
            if is_done { writer.remove::<Outbox>() } else { Ok(()) }
        })?;
        Ok(before)
    }

    fn next_upload(&self, consent: &Consent) -> Result<Plan> {
        let ((latest, published), ledger) = (self.basis(consent)?, self.ledger()?);
        let (open, now) = (latest.map(|latest| latest.status.open), self.now());
        let loss = match latest {
            Some(latest) => latest.status.terms.loss(!consent.is_direct()),
            None if consent.budget == Some(Budget::Unlimited) => Loss::Unbounded,
            None if consent.is_direct() => Loss::Pure(Epsilon::DEFAULT),
            None => Loss::Gaussian(Epsilon::DEFAULT),
        };
        let waits = |it: &Outbox| {
            latest.is_some_and(|latest| it.status == latest.status.digest())
                && it.consent == consent.digest()
        };
        if let Some(outbox) = self.store.get()?.filter(waits) {
            return Ok(Plan { latest, loss, news: None, outbox: Some(outbox), withheld: None });
        }

        let takes_items = published.snapshot.tastes.is_some() && consent.task.is_none();
        let form = match loss {
            // The same until the next upload, so that a preview shows the share that would go.
            Loss::Pure(_) => Form::Local(u64::from_le_bytes(codec::digest([
                &consent.token().map(|id| id.0).unwrap_or_default()[..],
                &ledger.entries.len().to_le_bytes(),
            ]))),
            _ if consent.sharing == Sharing::Items && takes_items => {
                Form::Items { weighted: loss != Loss::Unbounded }
            }
            _ => Form::Concepts,
        };
        let (disclosure, mut choices) = self.disclose(consent, &published, form)?;
        let coordinator = open.map(|open| open.coordinator).unwrap_or_default();
        let Reported(reported) = self.store.get_or_default()?;
        choices.retain(|&choice| !reported.contains(&(coordinator, choice)));
        let generation =
            matches!(form, Form::Items { .. }).then(|| published.snapshot.generation());
        let is_news = !disclosure.shares().is_empty()
            && (!choices.is_empty() || ledger.allows_repeat(coordinator, generation));

        let is_taken =
            |it: &LedgerEntry| Some(it.epoch) == open && it.outcome != UploadOutcome::NotCounted;
        let withheld = if ledger.entries.iter().any(is_taken) {
            Some(SkipReason::OncePerEpoch)
        } else {
            let allowed = ledger.budget(consent).check(&ledger.spending(now, open), loss, now);
            allowed.err().or((!is_news).then_some(SkipReason::NothingNew))
        };
        let news = is_news.then_some(News { disclosure, choices, generation });
        Ok(Plan { latest, loss, news, outbox: None, withheld })
    }

    /// The newest shares, and a digest of each choice that they draw on.
    fn disclose(
        &self,
        consent: &Consent,
        published: &Published,
        form: Form,
    ) -> Result<(Disclosure, Vec<ItemKey>)> {
        let snapshot = &published.snapshot;
        if let Some((task, stages)) = &consent.task {
            let units = self.task_units(task, stages, snapshot)?;
            let digest =
                |unit| ItemKey::of(&snapshot.vocabulary.sentence(unit).unwrap_or_default());
            let choices = units.iter().map(digest).collect();
            return Ok((Disclosure::of_units(snapshot, &units, form), choices));
        }
        // In the app's catalogue, the items that only this user has do not exist.
        let (shipped, events) = (&self.shipped, self.history()?.events());
        let shareable = Shareable::of(shipped, &self.catalog, events, &consent.sensitive);
        let peers = published.shipped_peers(shipped).ok_or(Error::OtherCatalog)?;
        // An item that the federation does not list yet is news when it does.
        let choices = shareable.choices().iter().copied().filter(|item| published.lists(item));
        Ok((shareable.disclose(shipped, &peers, form), choices.collect()))
    }

    /// The task's steps in the snapshot's numbering. A coordinator's list of stages may differ from
    /// the consent's, but cannot widen it.
    fn task_units(
        &self,
        task: &TaskId,
        allowed: &Vocabulary,
        snapshot: &Snapshot,
    ) -> Result<Vec<Unit>> {
        let listed = &snapshot.vocabulary;
        let mut units = self.task_experience.get(&self.store, task)?.public_units(listed);
        units.retain(|Unit { condition, transition, .. }| {
            allowed.conditions().contains(&listed.conditions()[condition.0 as usize])
                && allowed
                    .destinations()
                    .contains(&listed.destinations()[transition.destination.0 as usize])
        });
        Ok(units)
    }
}
