//! Histories in, and exports out.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use nearlore_device::{Archive, Catalog};
use nearlore_import::{Importer, MAX_FILE_BYTES, Mapping};

use super::{Call, Session, messages};
use crate::{Code, Result};

/// How many skipped rows a reply lists. It counts them all.
const LISTED: usize = 1000;

messages! {
    /// Reads a history, all or none: a Goodreads, Letterboxd, IMDb, Netflix or Spotify export, a
    /// plain CSV, TSV or JSON Lines file, or nearlore's own export. Importing twice adds nothing.
    request Import {
        /// The file's bytes, up to 256 MiB, in Base64.
        file: String,
        /// Its name, which alone tells Letterboxd's watched.csv from its watchlist.csv.
        name: Option<String>,
        /// How to read 03/04/21: day-first or month-first. Default: the other dates must tell.
        date_order: Option<String>,
        /// The best possible rating. Default: the service's, or inferred from the file.
        rating_scale: Option<f32>,
        /// Whose rows to read, in a file of several people.
        profile: Option<String>,
        /// What was done, where the file does not say.
        action: Option<String>,
        /// Which columns hold what, each as title=NAME.
        #[serde(default)]
        columns: Vec<String>,
        /// Takes in even those events that were erased here.
        #[serde(default)]
        revive: bool,
    }

    /// What became of a file.
    reply Imported {
        /// goodreads, letterboxd, imdb, netflix, spotify, plain or nearlore.
        kind: String,
        /// Events that were new.
        events: usize,
        /// Events that were here already.
        already_known: usize,
        /// Rows that could not be read.
        skipped: usize,
        /// The first thousand of those, and why.
        problems: Vec<Problem>,
        /// Rows that were left out on purpose.
        left_out: Vec<LeftOut>,
        /// Items that no catalogue had, added for this user alone.
        items_added: usize,
        /// Events here that were erased, because the exporting device had erased them.
        erased: usize,
        /// What was inferred or ignored, to be checked.
        notes: Vec<String>,
    }

    /// A row that could not be read.
    reply Problem {
        /// Where it starts.
        line: u64,
        /// Why.
        reason: String,
    }

    /// Rows that are no part of this person's history.
    reply LeftOut {
        /// What they were, such as trailers.
        reason: String,
        /// How many.
        rows: usize,
    }

    /// Gives everything that the user has recorded, in the form that `import` reads back.
    request Export {}

    /// An export.
    reply Exported {
        /// JSON Lines.
        text: String,
    }
}

impl Import {
    /// A request to import these bytes.
    pub fn of(bytes: &[u8]) -> Self {
        Self { file: STANDARD.encode(bytes), ..Self::default() }
    }

    fn history(&self, bytes: &[u8], user: &str, catalog: &Catalog) -> Result<(Archive, Imported)> {
        let columns = self.columns.iter().map(|column| column.parse());
        let columns: Vec<Mapping> = columns.collect::<Result<_, _>>()?;
        let importer = Importer::new(nearlore_device::now())
            .catalog(catalog.items())
            .date_order(self.date_order.as_deref().map(str::parse).transpose()?)
            .rating_scale(self.rating_scale)
            .profile(self.profile.as_deref())
            .user(user)
            .action(self.action.as_deref().map(str::parse).transpose()?)
            .columns(&columns);
        let read = self.name.iter().fold(importer, Importer::file_name).read(bytes)?;
        if let Some(first) = read.skipped.first().filter(|_| read.events.is_empty()) {
            let (line, reason) = (first.line, &first.reason);
            return Err(Code::BadFile.because(format!(
                "no row could be used, so nothing was imported; line {line}: {reason}"
            )));
        }
        let problems = read.skipped.iter().take(LISTED);
        let left_out = read.left_out.iter();
        let imported = Imported {
            kind: read.kind.name().to_owned(),
            skipped: read.skipped.len(),
            problems: problems
                .map(|row| Problem { line: row.line, reason: row.reason.clone() })
                .collect(),
            left_out: left_out
                .map(|left| LeftOut { reason: left.reason.to_owned(), rows: left.rows })
                .collect(),
            notes: read.notes,
            ..Imported::default()
        };
        Ok((Archive::of(read.events).with_items(read.items), imported))
    }
}

impl Call for Import {
    const NAME: &str = "import";
    const CHANGES: bool = true;
    const LIMIT: usize = MAX_FILE_BYTES as usize / 3 * 4 + (1 << 20);
    type Reply = Imported;

    fn run(self, session: &Session) -> Result<Imported> {
        let bytes = STANDARD
            .decode(&self.file)
            .map_err(|_| Code::InvalidInput.because("the file must be in Base64"))?;
        let (archive, mut imported) = match nearlore_import::decode_text(&bytes) {
            Ok(text) if Archive::is_export(&text) => (
                Archive::from_export(&text)?,
                Imported { kind: "nearlore".to_owned(), ..Imported::default() },
            ),
            _ => self.history(&bytes, session.user, &*session.device.catalog()?)?,
        };
        let merged =
            session.device.merge(if self.revive { archive.reviving() } else { archive })?;
        if merged.refused > 0 {
            let reason = "erased earlier; --revive brings them back".to_owned();
            imported.left_out.push(LeftOut { reason, rows: merged.refused });
        }
        Ok(Imported {
            events: merged.added,
            already_known: merged.known,
            items_added: merged.items,
            erased: merged.erased,
            ..imported
        })
    }
}

impl Call for Export {
    const NAME: &str = "export";
    type Reply = Exported;

    fn run(self, session: &Session) -> Result<Exported> {
        Ok(Exported { text: session.device.export()? })
    }
}
