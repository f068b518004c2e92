//! Histories in, and exports out.

use nearlore_api::{self as api, FileKind, Result};

use super::events::action;
#[cfg(feature = "import")]
use super::imported::refuse;
use super::imported::{nothing_of, report};
#[cfg(feature = "import")]
use super::replies::count;
use super::{Session, items};
use crate::{Archive, Content, Draft, Error};

impl Session {
    /// See [`api::Import`].
    pub fn import(&self, request: api::Import) -> Result<api::Imported> {
        #[cfg(feature = "import")]
        {
            let name = request.name.as_deref().unwrap_or_default();
            let mut bundle =
                nearlore_import::Bundle::from_bytes(name, &request.file.0).map_err(refuse)?;
            let store = |batch, done: usize, total: usize| {
                let stored = self.record_messages(batch);
                self.host.report_import(Some(done as f32 / total.max(1) as f32));
                stored
            };
            let chats = super::import_chats(&mut bundle, &request, &self.user, store);
            self.host.report_import(None);
            if let Some(imported) = chats? {
                return Ok(imported);
            }
        }
        let Some(archive) = read_export(&request.file.0)? else {
            return self.import_history(request);
        };
        let archive = Archive { revives: request.revive, token: request.token, ..archive };
        self.merge(archive, nothing_of(FileKind::Nearlore), request.dry_run)
    }

    /// See [`api::RecordHistory`].
    pub fn record_history(&self, request: api::RecordHistory) -> Result<api::Imported> {
        let events =
            request.actions.into_iter().map(|record| action(record).map(Draft::into_event));
        let archive =
            Archive::of(events.collect::<Result<_, _>>()?).with_items(items(request.items)?);
        self.merge(archive, nothing_of(FileKind::Plain), false)
    }

    /// See [`api::Export`].
    pub fn export(&self, _: api::Export) -> Result<api::Exported> {
        Ok(api::Exported { text: self.device.export()? })
    }

    fn merge(
        &self,
        archive: Archive,
        mut imported: api::Imported,
        dry_run: bool,
    ) -> Result<api::Imported> {
        for event in &archive.events {
            if let Content::Action { action, .. } = &event.content {
                *imported.actions.entry(action.name().to_owned()).or_default() += 1;
            }
        }
        let merged =
            if dry_run { self.device.preview_merge(archive) } else { self.device.merge(archive) }?;
        let imported = super::linking::report(&merged.linking, report(&merged, imported));
        let erasure = (merged.erased > 0).then(|| self.conclude_erasure(merged.erasure, dry_run));
        Ok(api::Imported { erasure: erasure.transpose()?, ..imported })
    }

    #[cfg(not(feature = "import"))]
    fn import_history(&self, _: api::Import) -> Result<api::Imported> {
        Err(api::Code::BadFile.because("this build reads only nearlore's own exports"))
    }

    #[cfg(feature = "import")]
    fn import_history(&self, request: api::Import) -> Result<api::Imported> {
        let (archive, imported) = self.read_history(&request)?;
        let api::Import { revive, dry_run, .. } = request;
        drop(request);
        let merged = self.merge(Archive { revives: revive, ..archive }, imported, dry_run)?;
        // A history erases an event only to put a fuller one in its place, so nothing is forgotten.
        Ok(api::Imported { replaced: merged.erased, erased: 0, erasure: None, ..merged })
    }

    #[cfg(feature = "import")]
    fn read_history(&self, request: &api::Import) -> Result<(Archive, api::Imported)> {
        use nearlore_api::Code;
        use nearlore_core::merge::Erased;
        use nearlore_import::{Importer, Mapping};

        /// How many skipped rows a reply lists. It counts them all.
        const LISTED: usize = 1000;
        let columns = request.columns.iter().map(|column| column.parse().map_err(refuse));
        let (columns, catalog) =
            (columns.collect::<Result<Vec<Mapping>>>()?, self.device.catalog()?);
        let (actions, mut erased) = self.device.actions_and_erasures()?;
        if request.revive {
            erased = Erased::default();
        }
        let importer = Importer::new(crate::now())
            .zone(jiff::tz::TimeZone::system())
            .stored(&actions, &erased)
            .catalog(catalog.items())
            .date_order(
                request.date_order.map(|order| order.name().parse().map_err(refuse)).transpose()?,
            )
            .rating_scale(request.rating_scale)
            .profile(request.profile.as_deref())
            .user(self.user.as_str())
            .action(request.action.map(|action| super::parse(action.name())).transpose()?)
            .columns(&columns);
        let importer = request.name.iter().fold(importer, Importer::file_name);
        let read = importer.read(&request.file.0).map_err(refuse)?;
        if let Some(first) = read.skipped.first().filter(|_| read.events.is_empty()) {
            let (line, reason) = (first.line, &first.reason);
            return Err(Code::BadFile.quoting(format!(
                "no row could be used, so nothing was imported; line {line}: {reason}"
            )));
        }
        let problems = read.skipped.iter().take(LISTED);
        let left_out = read.left_out.iter();
        let imported = api::Imported {
            skipped: count(read.skipped.len()),
            problems: problems
                .map(|row| api::Problem { line: row.line, reason: row.reason.clone() })
                .collect(),
            left_out: left_out
                .map(|left| api::LeftOut { reason: left.reason.to_owned(), rows: count(left.rows) })
                .collect(),
            notes: read.notes,
            ..nothing_of(super::replies::variant(read.kind.name()))
        };
        let erased = Erased(read.replaced.iter().map(|id| (Erased::mark(id), true)).collect());
        Ok((Archive { erased, ..Archive::of(read.events).with_items(read.items) }, imported))
    }
}

/// `None` if the file is not nearlore's own export.
fn read_export(file: &[u8]) -> Result<Option<Archive>, Error> {
    #[cfg(feature = "import")]
    let text = &*match Archive::is_export(&nearlore_import::decode_start(file)) {
        true => nearlore_import::decode_text(file).unwrap_or_default(),
        false => return Ok(None),
    };
    #[cfg(not(feature = "import"))]
    let text = str::from_utf8(file).unwrap_or_default();
    Archive::is_export(text).then(|| Archive::from_export(text)).transpose()
}
