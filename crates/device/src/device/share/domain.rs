//! Which federation a consent is about, the catalogue's or a task's, and where its snapshot is kept.

use std::sync::Arc;

use nearlore_agent::practice::{self, Shared};
use nearlore_core::TaskId;
use nearlore_protocol::{Layout, Snapshot, VerifiedStatus, Vocabulary};

use super::Consent;
use crate::Result;
use crate::device::State;
use crate::device::snapshots::Published;
use crate::store::{Domain, Domains, Ledger};

impl State {
    /// The latest word that is stored for the catalogue, or for the consent's task.
    pub(super) fn latest(&self, consent: &Consent) -> Result<Option<VerifiedStatus>> {
        match &consent.task {
            Some((_, stages)) => Ok(self.domain(stages)?.and_then(|domain| domain.latest)),
            None => Ok(self.ledger()?.latest),
        }
    }

    /// The snapshot that is stored beside that word.
    pub(super) fn published(&self, consent: &Consent) -> Result<Option<Arc<Published>>> {
        let Some((_, stages)) = &consent.task else { return Ok(self.snapshot()?.cloned()) };
        let Some(domain) = self.domain(stages)? else { return Ok(None) };
        Ok(Published::read(domain.snapshot, stages, Layout::default)?)
    }

    /// The status and the snapshot that the next upload would follow. Until the consent's
    /// coordinator has been heard, a blank snapshot stands in.
    pub(super) fn basis(
        &self,
        consent: &Consent,
    ) -> Result<(Option<VerifiedStatus>, Arc<Published>)> {
        if let Some(latest) = self.latest(consent)?.filter(|latest| consent.is_for(latest))
            && let Some(published) = self.published(consent)?
            && published.fingerprint == latest.status.published
            && self.can_use(consent, &published)
        {
            return Ok((Some(latest), published));
        }
        let blank = match &consent.task {
            Some((_, stages)) => Snapshot::blank(stages.clone(), Layout::default()),
            None => self.shipped.blank_snapshot(),
        };
        Ok((None, Published::of(blank)))
    }

    /// Whether the snapshot is of some edition of this catalogue, or of the consent's task.
    pub(super) fn can_use(&self, consent: &Consent, published: &Published) -> bool {
        let theirs = &published.snapshot.vocabulary;
        match &consent.task {
            Some((task, own)) => {
                theirs.id() == own.id()
                    || practice::vocabulary(task, theirs.destinations()).as_ref() == Some(theirs)
            }
            None => published.shipped_peers(&self.shipped).is_some(),
        }
    }

    /// Stores a newer word with its snapshot.
    pub(super) fn set_latest(
        &mut self,
        consent: &Consent,
        latest: VerifiedStatus,
        published: Arc<Published>,
    ) -> Result<()> {
        let latest = Some(latest);
        let Some((_, stages)) = &consent.task else {
            let ledger = Ledger { latest, ..self.ledger()? };
            self.store.write(|writer| writer.put(&published.stored).and(writer.put(&ledger)))?;
            self.set_snapshot(published);
            return Ok(());
        };
        let (vocabulary, snapshot) = (stages.id(), published.stored.clone());
        let mut domains: Domains = self.store.get_or_default()?;
        domains.0.retain(|domain| domain.vocabulary != vocabulary);
        domains.0.push(Domain { vocabulary, latest, snapshot });
        self.store.put(&domains)
    }

    /// What other devices have taught of `task`, if that is the one that is shared.
    pub(in crate::device) fn shared_stages(
        &self,
        consent: &Consent,
        task: &TaskId,
    ) -> Result<Shared> {
        let Some((_, stages)) = consent.task.as_ref().filter(|(shared, _)| shared == task) else {
            return Ok(Shared::default());
        };
        let published = self.published(consent)?;
        Ok(published.map(|it| Shared::new(stages, &it.snapshot)).unwrap_or_default())
    }

    fn domain(&self, stages: &Vocabulary) -> Result<Option<Domain>> {
        let Domains(all) = self.store.get_or_default()?;
        Ok(all.into_iter().find(|domain| domain.vocabulary == stages.id()))
    }
}
