//! Asking the memory a question.

use nearlore_api::{self as api, Result, Time, ZonedTime};

use super::replies::{count, texts};
use super::{Session, parse};
use crate::{Inquiry, Recollection, Timestamp};

impl Session {
    /// See [`api::Recall`].
    pub fn recall(&self, request: api::Recall) -> Result<api::Recalled> {
        let api::Recall { question, tokens, at, project, all_projects } = request;
        check_scope(project.is_some(), all_projects)?;
        let inquiry = inquiry(&question, tokens, at, project)?.all_projects(all_projects);
        let recalled = self.device.recall_with(&inquiry)?;
        Ok(api::Recalled {
            memories: recalled.memories.into_iter().map(recollection).collect(),
            tokens: count(recalled.tokens),
            warnings: self.with_damage(texts(recalled.warning))?,
        })
    }
}

/// Refuses a request for both one project and all of them.
pub(super) fn check_scope(has_project: bool, all_projects: bool) -> Result<()> {
    if has_project && all_projects {
        return Err(api::Code::InvalidInput.because("give project or all_projects, not both"));
    }
    Ok(())
}

pub(super) fn inquiry(
    text: &str,
    tokens: Option<u32>,
    at: Option<ZonedTime>,
    project: Option<String>,
) -> Result<Inquiry<'_>> {
    let mut inquiry = Inquiry::new(text).project(project.map(parse).transpose()?);
    inquiry.tokens = tokens.map_or(inquiry.tokens, |tokens| tokens as usize);
    inquiry.at = at.map(|time| Timestamp(time.at.0));
    inquiry.utc_offset = at.and_then(|time| time.utc_offset);
    Ok(inquiry)
}

pub(super) fn recollection(memory: Recollection) -> api::Recollection {
    api::Recollection {
        text: memory.text,
        belief: memory.belief.map(|id| id.to_string()),
        event: memory.event.map(|id| id.to_string()),
        ended: memory.ended.map(|at| Time(at.0)),
    }
}
