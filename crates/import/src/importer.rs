//! From one person's history file to events and the items that they name.

use std::collections::{BTreeMap, BTreeSet, HashMap, hash_map::Entry};
use std::path::Path;

use nearlore_core::{Action, Event, ItemId, Timestamp, catalog::Item};
use nearlore_text::compose;

use crate::{
    DateOrder, Error, FileKind, HistoryOptions, MAX_HISTORY_ROWS, Mapping, Skipped, Table,
    conventions::{self, Resolved},
    convert::{self, Ids},
    error::Quoted,
    kinds::{Activity, Hints, Row},
    subject::{self, CatalogIndex, MatchBy, Subject},
    table::Source,
};

/// Reads one person's history: a service's export, or a plain file.
///
/// ```
/// use nearlore_core::Timestamp;
/// use nearlore_import::{FileKind, Importer};
///
/// let file = b"Date,Name,Year,Letterboxd URI,Rating\n2024-05-01,Alien,1979,,4.5\n";
/// let imported = Importer::new(Timestamp(0)).read(file)?;
/// assert_eq!(imported.kind, FileKind::Letterboxd);
/// assert_eq!(imported.items[0].title, "Alien (1979)");
/// assert_eq!(imported.events[0].item(), Some(&imported.items[0].id));
/// # Ok::<(), nearlore_import::Error>(())
/// ```
#[derive(Debug, Clone)]
#[must_use]
pub struct Importer<'a> {
    now: Timestamp,
    catalog: &'a [Item],
    options: HistoryOptions,
    profile: Option<&'a str>,
    user: Option<&'a str>,
    hints: Hints<'a>,
}

/// What a history file held.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Imported {
    /// Which kind of file it was.
    pub kind: FileKind,
    /// Oldest first. The same row has the same id in any later export, whatever the catalogue.
    pub events: Vec<Event>,
    /// The items that the events name and the catalogue lacks.
    pub items: Vec<Item>,
    /// The rows that could not be read.
    pub skipped: Vec<Skipped>,
    /// The rows that were read and are no part of this person's history.
    pub left_out: Vec<LeftOut>,
    /// What was inferred or ignored, for the user to check.
    pub notes: Vec<String>,
}

/// Rows that were left out on purpose, for one reason.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct LeftOut {
    /// What they were, such as `trailers` or `private sessions`.
    pub reason: &'static str,
    /// How many.
    pub rows: usize,
}

impl<'a> Importer<'a> {
    /// Rows without a time happen `now`.
    pub fn new(now: Timestamp) -> Self {
        Self {
            now,
            catalog: &[],
            options: HistoryOptions::default(),
            profile: None,
            user: None,
            hints: Hints::default(),
        }
    }

    /// The items that the device has. An event names one of these if its row is about it.
    pub fn catalog(self, catalog: &'a [Item]) -> Self {
        Self { catalog, ..self }
    }

    /// How to read `03/04/2021`. By default the file's other dates must settle it.
    pub fn date_order(mut self, order: impl Into<Option<DateOrder>>) -> Self {
        self.options.date_order = order.into();
        self
    }

    /// The best possible rating. By default the service's, or the least that holds the file's.
    pub fn rating_scale(mut self, best: impl Into<Option<f32>>) -> Self {
        self.options.rating_scale = best.into();
        self
    }

    /// Whose rows to read. A file that names people, and not this one, is refused.
    pub fn profile(self, name: impl Into<Option<&'a str>>) -> Self {
        Self { profile: name.into(), ..self }
    }

    /// Who is importing. Without a profile, these are the rows read from a file of several people.
    pub fn user(self, name: impl Into<Option<&'a str>>) -> Self {
        Self { user: name.into(), ..self }
    }

    /// What was done, where the file does not say: [`Action::Wish`] for a list of things to read.
    pub fn action(self, action: impl Into<Option<Action>>) -> Self {
        Self { hints: Hints { action: action.into(), ..self.hints }, ..self }
    }

    /// The file's name, which alone tells Letterboxd's `watched.csv` from its `watchlist.csv`.
    pub fn file_name(self, name: &'a (impl AsRef<Path> + ?Sized)) -> Self {
        Self { hints: Hints { file_name: Some(name.as_ref()), ..self.hints }, ..self }
    }

    /// Which columns hold what. With any mapping, the file is read as a plain one.
    pub fn columns(self, columns: &'a [Mapping]) -> Self {
        Self { hints: Hints { columns, ..self.hints }, ..self }
    }

    /// Refuses a file that is past a limit or is no text, in a small part of the time that reading takes.
    pub fn check(bytes: &[u8]) -> Result<(), Error> {
        source(bytes).map(drop)
    }

    /// Reads a whole file.
    pub fn read(&self, bytes: &[u8]) -> Result<Imported, Error> {
        let source = source(bytes)?;
        let kind =
            if self.hints.columns.is_empty() { FileKind::of(&source)? } else { FileKind::Plain };
        let mut options = self.options;
        options.rating_scale = options.rating_scale.or(kind.rating_scale());
        let mut table = conventions::resolve(kind.read(&source, &self.hints)?, &options, |row| {
            row.person.as_deref()
        })?;

        let mut left_out = BTreeMap::new();
        let person = self.choose_person(&table.rows)?;
        table.rows.retain(|Resolved { row, .. }| {
            let is_other = row.person != person;
            let reason = if is_other {
                Some("other people's")
            } else {
                row.activity.as_ref().err().copied()
            };
            reason.inspect(|&reason| *left_out.entry(reason).or_default() += 1).is_none()
        });
        kind.review(&mut table.rows);

        let mut items = Items::new(self.catalog);
        let mut ids = Ids::default();
        let Table { rows: mut events, skipped, mut notes } = table.refine(|resolved| {
            let line = resolved.line;
            self.event(kind, resolved, &mut items, &mut ids)
                .map_err(|reason| Skipped { line, reason })
        })?;
        events.sort_by_key(|event| event.at);
        notes.extend(items.note());
        let left_out =
            left_out.into_iter().map(|(reason, rows)| LeftOut { reason, rows }).collect();
        Ok(Imported { kind, events, items: items.new, skipped, left_out, notes })
    }

    /// Two people's histories must never be merged.
    fn choose_person(&self, rows: &[Resolved<Row>]) -> Result<Option<String>, Error> {
        let names: BTreeSet<&str> =
            rows.iter().filter_map(|row| row.row.person.as_deref()).collect();
        let named = |name: &str| names.get(&*compose(name.trim())).copied();
        let chosen = match (self.profile, names.len()) {
            (_, 0) => return Ok(None),
            (Some(profile), _) => named(profile),
            (None, 1) => names.first().copied(),
            (None, _) => self.user.and_then(named),
        };
        let ask =
            || Error::ChooseProfile { names: names.iter().map(|&name| name.into()).collect() };
        chosen.map(|name| Some(name.to_owned())).ok_or_else(ask)
    }

    fn event(
        &self,
        kind: FileKind,
        resolved: Resolved<Row>,
        items: &mut Items<'_>,
        ids: &mut Ids,
    ) -> Result<Event, String> {
        let time_in_id = kind.time_in_id(&resolved);
        let Resolved { row, at, rating, .. } = resolved;
        let Activity { subject, action, identity, id } = row.activity?;
        let item = items.id_of(subject)?;
        let id = id.unwrap_or_else(|| ids.next(time_in_id, rating, action, &identity));
        convert::event(&id, at.map_or(self.now, Timestamp), item, action, rating)
            .map_err(|error| error.to_string())
    }
}

fn source(bytes: &[u8]) -> Result<Source<'_>, Error> {
    let source = Source::new(bytes)?;
    if source.has_more_rows_than(MAX_HISTORY_ROWS) { Err(Error::TooManyRows) } else { Ok(source) }
}

/// The items that a file names, old and new.
struct Items<'a> {
    known: CatalogIndex<'a>,
    /// By the file's id: the catalogue's item, or a position in `new`.
    seen: HashMap<ItemId, Result<&'a Item, usize>>,
    new: Vec<Item>,
    /// The catalogue's items that were matched with no year or maker to confirm it.
    guessed: Vec<&'a str>,
}

impl<'a> Items<'a> {
    fn new(catalog: &'a [Item]) -> Self {
        Self {
            known: CatalogIndex::new(catalog),
            seen: HashMap::new(),
            new: Vec::new(),
            guessed: Vec::new(),
        }
    }

    fn id_of(&mut self, subject: Subject) -> Result<ItemId, String> {
        let Subject { item, match_by } = &subject;
        let place = match self.seen.entry(item.id.clone()) {
            Entry::Occupied(entry) => *entry.get(),
            Entry::Vacant(entry) => *entry.insert(match self.known.find(&subject) {
                Some(known) => {
                    if known.id != item.id && matches!(match_by, MatchBy::Title | MatchBy::Film) {
                        self.guessed.push(&known.title);
                    }
                    Ok(known)
                }
                None if item.title.is_empty() => {
                    return Err(format!(
                        "the catalogue has no item {}; add it there, or give the row a title",
                        Quoted(item.id.as_str())
                    ));
                }
                None => {
                    self.new.push(item.clone());
                    Err(self.new.len() - 1)
                }
            }),
        };
        Ok(match place {
            Ok(known) => known.id.clone(),
            Err(at) => {
                subject::add_tags(&mut self.new[at], item.tags.iter().map(String::as_str));
                subject.item.id
            }
        })
    }

    fn note(&self) -> Option<String> {
        let titles = crate::error::quoted_list(&self.guessed);
        (!titles.is_empty()).then(|| format!("matched to the catalogue by title alone: {titles}"))
    }
}
