//! Maintaining the memory, seeing it and correcting it.

use std::time::Duration;

use nearlore_api::{self as api, Result};

use super::replies::{self, count, texts};
use super::{Session, one_of, parse};
use crate::{Correction, Operation, Wording};

impl Session {
    /// See [`api::Maintain`].
    pub fn maintain(&self, request: api::Maintain) -> Result<api::Maintained> {
        self.maintain_with_progress(request, &|_, _| {})
    }

    /// The same, with a report of how much is done out of how much.
    pub fn maintain_with_progress(
        &self,
        request: api::Maintain,
        progress: &dyn Fn(usize, usize),
    ) -> Result<api::Maintained> {
        self.host.fetch_models()?;
        let budget = request.budget.map_or(Duration::from_secs(30), |budget| budget.0);
        let done = self.device.maintain_with_progress(budget, progress)?;
        let times =
            |&kind: &Operation| (kind.name().to_owned(), count(done.operations.count(kind)));
        let mut warnings = self.with_damage(texts(&done.warnings))?;
        if matches!(done.wording, Wording::Failed(_) | Wording::Rejected(_)) {
            warnings.push(done.wording.to_string());
        }
        Ok(api::Maintained {
            operations: Operation::ALL.iter().map(times).collect(),
            beliefs: count(self.device.all_beliefs()?.0.len()),
            pending: count(done.pending),
            read: count(done.read),
            unread: count(done.unread),
            unembedded: self.unembedded()?,
            finished: done.finished,
            folded: count(done.folded),
            profile: done.wording.to_string(),
            warnings,
        })
    }

    /// See [`api::Beliefs`].
    pub fn beliefs(&self, request: api::Beliefs) -> Result<api::BeliefList> {
        let project = request.project.map(parse).transpose()?;
        super::recall::check_scope(project.is_some(), request.all_projects)?;
        let (mut beliefs, past) = match project.as_ref() {
            None if request.all_projects => self.device.all_beliefs()?,
            project => (self.device.beliefs_in(project)?, self.device.past_beliefs_in(project)?),
        };
        if request.history {
            beliefs.extend(past);
        }
        Ok(api::BeliefList {
            beliefs: beliefs.iter().map(replies::belief).collect(),
            pending: count(self.device.pending_actions()?),
        })
    }

    /// See [`api::Profile`].
    pub fn profile(&self, request: api::Profile) -> Result<api::ProfileText> {
        let profile = self.device.profile_in(request.project.map(parse).transpose()?.as_ref())?;
        let pending = count(self.device.pending_actions()?);
        Ok(api::ProfileText { text: profile.text, model: profile.model, pending })
    }

    /// See [`api::Correct`].
    pub fn correct(&self, request: api::Correct) -> Result<api::Belief> {
        let choices = [
            request.strength.map(Correction::Strength),
            request.value.map(Correction::Value),
            request.never.then_some(Correction::Never),
            request.pinned.map(|pinned| if pinned { Correction::Pin } else { Correction::Unpin }),
        ];
        let correction = one_of(choices, "strength, value, never and pinned")?;
        Ok(replies::belief(&self.device.correct(parse(request.belief)?, correction)?))
    }

    /// See [`api::Log`].
    pub fn log(&self, _: api::Log) -> Result<api::LogEntries> {
        Ok(api::LogEntries {
            operations: self.device.log()?.iter().map(replies::log_entry).collect(),
        })
    }

    /// See [`api::Status`].
    pub fn status(&self, _: api::Status) -> Result<api::MemoryStatus> {
        let ((events, unmatched), catalog) = (self.device.count_events()?, self.device.catalog()?);
        Ok(api::MemoryStatus {
            user: self.user.clone(),
            events: count(events),
            pending: count(self.device.pending()?),
            unread: count(self.device.unread()?),
            unembedded: self.unembedded()?,
            beliefs: count(self.device.all_beliefs()?.0.len()),
            items: count(catalog.items().len()),
            paused: self.device.is_paused()?,
            unmatched: count(unmatched),
            has_reader: self.device.has_reader() && self.host.has_model(),
        })
    }

    /// See [`api::Check`].
    pub fn check(&self, _: api::Check) -> Result<api::Checked> {
        let report = self.device.check()?;
        let set_aside = texts(report.set_aside.iter().map(|copy| copy.display()));
        Ok(api::Checked { faults: report.faults, set_aside })
    }

    /// See [`api::Recover`].
    pub fn recover(&self, _: api::Recover) -> Result<api::Recovered> {
        let count = |events: u64| count(events as usize);
        let recoveries = self.device.recover()?.into_iter().map(|recovery| api::Recovery {
            recovered: count(recovery.recovered),
            lost: recovery.lost.map(count),
            summary: recovery.to_string(),
        });
        Ok(api::Recovered { recoveries: recoveries.collect() })
    }

    /// Adds a warning for each recovery that has not been acknowledged. The error that first
    /// reported it may have gone to a background job.
    pub(super) fn with_damage(&self, mut warnings: Vec<String>) -> Result<Vec<String>> {
        let warning = |it| format!("{it}; the `recover` operation ends this warning");
        warnings.extend(self.device.recoveries()?.iter().map(warning));
        Ok(warnings)
    }
}
