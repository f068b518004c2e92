//! Which vocabulary is shared, the catalogue's or a task's, and where its snapshot is kept.

use nearlore_agent::practice::Shared;
use nearlore_core::TaskId;
use nearlore_protocol::{PublicKeys, Snapshot, Status, Vocabulary};

use super::Consent;
use crate::Result;
use crate::device::State;
use crate::store::{Domain, Domains};

impl State {
    pub(super) fn vocabulary<'a>(&'a self, consent: &'a Consent) -> &'a Vocabulary {
        consent.task.as_ref().map_or(self.shipped.vocabulary(), |(_, vocabulary)| vocabulary)
    }

    /// The latest word of the coordinator that `consent` is about.
    pub(super) fn latest(&self, consent: &Consent) -> Result<Option<(PublicKeys, Status)>> {
        match &consent.task {
            Some((_, vocabulary)) => Ok(self.domain(vocabulary)?.map(|domain| domain.latest)),
            None => Ok(self.ledger()?.latest),
        }
    }

    /// Stores a newer word, and the snapshot that came with it.
    pub(super) fn set_latest(
        &mut self,
        consent: &Consent,
        latest: (PublicKeys, Status),
        snapshot: Option<&Snapshot>,
    ) -> Result<()> {
        let Some((_, vocabulary)) = &consent.task else {
            let mut ledger = self.ledger()?;
            ledger.latest = Some(latest);
            snapshot.map_or(Ok(()), |snapshot| self.set_snapshot(snapshot))?;
            return self.store.put(&ledger);
        };
        let snapshot =
            snapshot.cloned().or(self.domain(vocabulary)?.and_then(|domain| domain.snapshot));
        let mut domains: Domains = self.store.get_or_default()?;
        domains.0.retain(|domain| domain.latest.1.vocabulary != vocabulary.id());
        domains.0.push(Domain { latest, snapshot });
        self.store.put(&domains)
    }

    /// What other devices have taught of `task`, if that is the one that is shared.
    pub(in crate::device) fn shared_stages(
        &self,
        consent: &Consent,
        task: &TaskId,
    ) -> Result<Shared> {
        let Some((_, vocabulary)) = consent.task.as_ref().filter(|(shared, _)| shared == task)
        else {
            return Ok(Shared::default());
        };
        let snapshot = self.domain(vocabulary)?.and_then(|domain| domain.snapshot);
        Ok(snapshot.map(|snapshot| Shared::new(vocabulary, &snapshot)).unwrap_or_default())
    }

    fn domain(&self, vocabulary: &Vocabulary) -> Result<Option<Domain>> {
        let Domains(all) = self.store.get_or_default()?;
        Ok(all.into_iter().find(|domain| domain.latest.1.vocabulary == vocabulary.id()))
    }
}
