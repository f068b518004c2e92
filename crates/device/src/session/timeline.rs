//! Listing and searching the events, and the items that they keep out.

use nearlore_api::{self as api, Result, Time};
use nearlore_core::Search;

use super::replies::{self, count};
use super::{Session, cursor, parse};
use crate::{Action, Content, Error, Event, InvalidInput, Project, Source};

impl Session {
    /// See [`api::Events`].
    pub fn events(&self, request: api::Events) -> Result<api::EventList> {
        let project: Option<Project> = request.project.as_ref().map(parse).transpose()?;
        let source: Option<Source> = request.source.map(|it| parse(it.name())).transpose()?;
        let times =
            request.since.unwrap_or(Time(i64::MIN))..request.until.unwrap_or(Time(i64::MAX));
        if times.is_empty() {
            return Err(Error::from(InvalidInput::Range).into());
        }
        if let Some(text) = &request.matching {
            InvalidInput::check_text("the text to match", text, 1024).map_err(Error::from)?;
        }
        self.device.with_events(|all, catalog| {
            let mut search = request.matching.as_ref().map(|text| Search::new(catalog, text));
            let is_wanted = |event: &&Event| {
                times.contains(&Time(event.at.0))
                    && request.kind.is_none_or(|kind| kind == replies::event_kind(event))
                    && source.is_none_or(|source| source == event.source)
                    && (project.is_none() || project == event.project)
                    && search.as_mut().is_none_or(|search| search.finds(event))
            };
            let found: Vec<&Event> = all.iter().filter(is_wanted).collect();
            let (page, cursor) = cursor::page_of_events(&found, &request)?;
            let events = replies::events(page.iter().rev().copied(), catalog);
            Ok(api::EventList { events, total: count(found.len()), cursor })
        })?
    }

    /// See [`api::Hidden`].
    pub fn hidden(&self, request: api::Hidden) -> Result<api::HiddenList> {
        let (events, catalog) = (self.device.hidden()?, self.device.catalog()?);
        let page = events.iter().skip(request.offset.unwrap_or(0) as usize);
        let items = page.take(request.count.unwrap_or(50) as usize).filter_map(|event| {
            let Content::Action { item, action, .. } = &event.content else { return None };
            let item = catalog.item(item)?;
            Some(api::HiddenItem {
                item_id: item.id.to_string(),
                title: item.label().to_owned(),
                action: if *action == Action::Hide {
                    api::Action::Hide
                } else {
                    api::Action::Dislike
                },
                at: Time(event.at.0),
            })
        });
        Ok(api::HiddenList { items: items.collect(), total: count(events.len()) })
    }
}
