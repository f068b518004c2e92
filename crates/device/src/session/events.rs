//! Recording events and erasing them.

use nearlore_api::{self as api, Code, Result, Time};

use super::replies::{self, count, texts};
use super::{Session, one_of, parse};
use crate::{
    Claim, Content, Draft, Erasure, ErasureReport, Error, Fact, Rating, Recorded, Timestamp,
};

impl Session {
    /// See [`api::Record`].
    pub fn record(&self, request: api::Record) -> Result<api::Recorded> {
        let (catalog, id) = (self.device.catalog()?, &request.item_id);
        let item = catalog.item(&parse(id)?).ok_or_else(|| unknown_item(id))?;
        let recorded = self.device.record(action(request)?)?;
        Ok(api::Recorded { title: Some(item.label().to_owned()), ..acknowledge(recorded) })
    }

    /// See [`api::Tell`].
    pub fn tell(&self, request: api::Tell) -> Result<api::Recorded> {
        let (at, offset) = (request.at.map(|it| it.at), request.at.and_then(|it| it.utc_offset));
        let draft = offset.into_iter().fold(Draft::said(request.text), Draft::utc_offset);
        let draft = stamp(draft, request.id, at, request.source)?;
        let draft = draft.project(request.project.map(parse).transpose()?);
        let facts = request.facts.into_iter().map(fact).collect::<Result<Vec<_>, _>>()?;
        let ends = request.ends.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
        let draft = draft.facts(facts).ending(ends);
        Ok(acknowledge(match request.budget.filter(|_| self.host.has_model()) {
            Some(budget) => self.device.record_within(draft, budget.0)?,
            None => self.device.record(draft)?,
        }))
    }

    /// See [`api::Forget`].
    pub fn forget(&self, request: api::Forget) -> Result<api::Forgotten> {
        let api::Forget {
            matching,
            task,
            project,
            belief,
            item_id,
            event,
            since,
            until,
            all,
            dry_run,
            token,
            unhide,
        } = request;
        let bound = |time: Option<Time>, open| Timestamp(time.map_or(open, |time| time.0));
        let choices = [
            matching.map(Erasure::Matching),
            belief.map(parse).transpose()?.map(Erasure::Belief),
            item_id.map(parse).transpose()?.map(Erasure::Item),
            unhide.map(parse).transpose()?.map(Erasure::Hiding),
            event.map(parse).transpose()?.map(Erasure::Event),
            task.map(parse).transpose()?.map(Erasure::Task),
            project.map(parse).transpose()?.map(Erasure::Project),
            since
                .or(until)
                .map(|_| Erasure::Between(bound(since, i64::MIN)..bound(until, i64::MAX))),
            all.then_some(Erasure::Everything),
        ];
        let names = "matching, belief, item_id, unhide, event, task, project, a time range and all";
        let erasure = one_of(choices, names)?;
        let report = match dry_run {
            true => self.device.preview_forget(&erasure)?,
            false => self.device.erase(&erasure, token.as_deref())?,
        };
        let stays_out = matches!(erasure, Erasure::Hiding(_))
            && !report.events.is_empty()
            && report.unblocked.is_empty();
        let mut forgotten = self.conclude_erasure(report, dry_run)?;
        forgotten.warnings.extend(texts(stays_out.then_some(
            "the item is still not recommended, because it was finished, is not on offer or is ruled out",
        )));
        Ok(forgotten)
    }

    /// Words the report of an erasure.
    pub(super) fn conclude_erasure(
        &self,
        report: ErasureReport,
        dry_run: bool,
    ) -> Result<api::Forgotten> {
        let has_shared = !report.events.is_empty() && !self.device.ledger()?.is_empty();
        let warning = has_shared.then_some("what was already shared cannot be taken back");
        // A reply may be logged, so it repeats no event that has been erased.
        let samples = report.samples.iter().filter(|_| dry_run);
        let changes = report.changes.iter().map(|change| api::BeliefChange {
            before: change.before.as_ref().map(Claim::statement),
            after: change.after.as_ref().map(Claim::statement),
            ends_protection: change.ends_protection(),
        });
        Ok(api::Forgotten {
            dry_run,
            erased: count(report.events.len()),
            samples: replies::events(samples, &*self.device.catalog()?),
            changes: changes.collect(),
            kept: report.kept.iter().map(Claim::statement).collect(),
            unblocked: texts(report.unblocked),
            token: report.token,
            warnings: texts(warning),
        })
    }

    /// See [`api::Pause`].
    pub fn pause(&self, request: api::Pause) -> Result<api::Pause> {
        self.device.set_paused(request.paused)?;
        Ok(request)
    }
}

pub(super) fn action(request: api::Record) -> Result<Draft, Error> {
    let best = request.rating_scale.unwrap_or(5.0);
    let content = Content::Action {
        item: parse(request.item_id)?,
        action: parse(request.action.unwrap_or(api::Action::Finish).name())?,
        rating: request.rating.map(|value| Rating::out_of(value, best)).transpose()?,
    };
    stamp(Draft::of(content), request.id, request.at, request.source)
}

fn fact(request: api::Fact) -> Result<Fact, Error> {
    let fact = Fact::new(request.attribute, request.value);
    let fact = request.about.into_iter().fold(fact, Fact::about);
    let fact = request.when.into_iter().fold(fact, Fact::when);
    Ok(request.replaces.map(parse).transpose()?.into_iter().fold(fact, Fact::replacing))
}

/// Gives a draft whichever of an id, a time and a source the request has.
pub(super) fn stamp(
    mut draft: Draft,
    id: Option<String>,
    at: Option<Time>,
    source: Option<api::Source>,
) -> Result<Draft, Error> {
    if let Some(id) = id {
        draft = draft.id(parse(id)?);
    }
    if let Some(at) = at {
        draft = draft.at(Timestamp(at.0));
    }
    Ok(draft.source(parse(source.unwrap_or(api::Source::User).name())?))
}

pub(super) fn unknown_item(id: &str) -> api::Error {
    Code::NotFound.quoting(format!("the catalogue has no item “{id}”"))
}

fn acknowledge(recorded: Recorded) -> api::Recorded {
    api::Recorded {
        id: recorded.id.to_string(),
        new: recorded.new,
        title: None,
        claims: recorded.claims.iter().map(Claim::statement).collect(),
        warnings: [texts(recorded.rejections), texts(recorded.warning)].concat(),
    }
}
