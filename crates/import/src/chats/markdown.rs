//! Markdown, as one message for each paragraph, item of a list and row of a table.
//!
//! With parts so small, an edited note adds only what changed, and what was erased from it stays out.
//!
//! Each part is put behind its headings, or its file's name if it has no top-level heading. It is
//! dated by the nearest heading with a date, or else by `date` or `created` in the front matter, a
//! date in the file's name, or the time when the file last changed. A reworded part counts as new,
//! and so does one of under 60 bytes whose headings have changed.

use std::ops::Range;

use jiff::civil::Date;
use jiff::tz::Offset;
use nearlore_core::Source;
use pulldown_cmark::{Event, Options, Parser, Tag};

use super::collector::{Collector, Id};
use crate::{Bundle, Entry, Error, decode_text, parse_time};

/// The largest Markdown file.
pub const MAX_NOTE_BYTES: usize = 32 << 20;

/// A block of fewer bytes, such as "Vegetarian", says something else under another heading.
const SHORT: usize = 60;
/// How much of each heading is repeated before the blocks under it, in bytes.
const HEADING_BYTES: usize = 200;
/// The names under which a saved chat has the assistant's turns, and the user's.
const ASSISTANTS: [&str; 8] =
    ["assistant", "chatgpt", "claude", "copilot", "github copilot", "cursor", "gemini", "ai"];
const USERS: [&str; 4] = ["user", "you", "human", "me"];
/// The files in which assistants keep their own notes.
const ASSISTANTS_FILES: [&str; 3] = ["MEMORY", "CLAUDE", "AGENTS"];

pub(super) fn read_note(
    bundle: &mut Bundle,
    entry: &Entry,
    out: &mut Collector,
) -> Result<(), Error> {
    if entry.size > MAX_NOTE_BYTES as u64 {
        return Err(Error::LongDocument { what: "a note", limit: MAX_NOTE_BYTES });
    }
    let mut bytes = bundle.read(entry)?;
    // A note may open with an HTML tag, and would then be taken for a web page.
    if bytes.starts_with(b"<") {
        bytes.to_mut().insert(0, b'\n');
    }
    let name = entry.name.rsplit('/').next().unwrap_or_default();
    let title = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let author = if ASSISTANTS_FILES.contains(&title) { Source::Assistant } else { Source::User };
    let note = Document::new("note", author, entry.modified.map(|at| at.0));
    let text = decode_text(&bytes)?;
    Document { title, date: date_in(title), ..note }.read(text.trim_start_matches('\n'), out);
    Ok(())
}

/// What an assistant wrote about the user.
pub(super) fn read_memory(kind: &'static str, text: &str, at: Option<i64>, out: &mut Collector) {
    Document::new(kind, Source::Assistant, at).read(text, out);
}

struct Document<'a> {
    kind: &'static str,
    /// The file's name, until a top-level heading takes its place.
    title: &'a str,
    author: Source,
    /// Whose turn it is, in a saved chat.
    speaker: Source,
    /// The date in the file's name or its front matter.
    date: Option<i64>,
    /// The time of whatever has no date.
    undated: Option<i64>,
    /// The headings above, each with its level.
    headings: Vec<(usize, &'a str)>,
    /// A line such as "To pack:" or a table's header, on which the next blocks depend.
    lead: &'a str,
}

impl<'a> Document<'a> {
    fn new(kind: &'static str, author: Source, undated: Option<i64>) -> Self {
        let (title, lead, headings) = Default::default();
        Self { kind, title, author, speaker: author, date: None, undated, headings, lead }
    }

    fn read(mut self, text: &'a str, out: &mut Collector) {
        let options = Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
        let (mut blocks, mut done) = (Vec::<(Tag, Range<usize>)>::new(), 0);
        for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
            match event {
                Event::Start(tag) if range.start >= done => {
                    if !matches!(tag, Tag::List(_) | Tag::Table(_)) {
                        done = range.end;
                    }
                    blocks.push((tag, range));
                }
                _ => {}
            }
        }
        for (place, (tag, range)) in blocks.iter().enumerate() {
            let block = text[range.clone()].trim();
            let next = blocks.get(place + 1).map(|(tag, _)| tag);
            match tag {
                Tag::MetadataBlock(_) if place == 0 => self.front_matter(block, out),
                Tag::Heading { level, .. } => self.heading(*level as usize, block),
                // A line in bold often serves as a heading.
                Tag::Paragraph if is_bold(block) && next.is_some_and(|it| !is_heading(it)) => {
                    self.heading(7, block);
                    self.keep_if_sentence(block, out);
                }
                Tag::Paragraph
                    if block.ends_with(':')
                        && block.len() <= HEADING_BYTES
                        && matches!(next, Some(Tag::List(_))) =>
                {
                    self.note_speaker(block);
                    self.lead = block;
                }
                Tag::TableHead => self.lead = block,
                Tag::List(_) | Tag::Table(_) => {}
                Tag::Item => self.push(without_marker(block), self.speaker, out),
                Tag::TableRow => self.push(block, self.speaker, out),
                // Quotations and code are seldom the writer's own words.
                Tag::BlockQuote(_) | Tag::CodeBlock(_) | Tag::HtmlBlock => {
                    self.lead = "";
                    self.push(block, Source::Tool, out);
                }
                _ => {
                    self.lead = "";
                    if let Some((label, _)) = block.split_once(':') {
                        self.note_speaker(label);
                    }
                    self.push(block, self.speaker, out);
                }
            }
            // A heading with nothing under it is all that the note has to say there.
            if let Tag::Heading { level, .. } = tag
                && next.is_none_or(
                    |it| matches!(it, Tag::Heading { level: next, .. } if next <= level),
                )
                && let Some((_, heading)) = self.headings.pop()
            {
                self.push(heading, self.speaker, out);
            }
        }
    }

    /// Takes the date and the title from it. The other properties are kept as one block.
    fn front_matter(&mut self, block: &'a str, out: &mut Collector) {
        let mut rest = Vec::new();
        for line in block.lines().filter(|line| !matches!(line.trim(), "---" | "..." | "")) {
            let (name, value) = line.split_once(':').unwrap_or_default();
            let value = value.trim().trim_matches(['"', '\'']);
            let at =
                if value.len() > 10 { parse_time(value).ok() } else { None }.or(date_in(value));
            match &*name.to_lowercase() {
                "date" | "created" if at.is_some() => self.date = at,
                "modified" | "updated" if at.is_some() => self.undated = at,
                "title" => self.title = value,
                _ => rest.push(line),
            }
        }
        if !rest.is_empty() {
            self.push(&rest.join("\n"), Source::Tool, out);
        }
    }

    fn heading(&mut self, level: usize, block: &'a str) {
        let text = block.lines().next().unwrap_or_default().trim_matches(['#', '*', ' ', '\t']);
        self.headings.retain(|&(above, _)| above < level);
        self.headings.push((level, text));
        self.lead = "";
        if level == 1 {
            self.title = "";
        }
        self.note_speaker(text);
    }

    /// Bold that ends as a sentence does is emphasis, and no heading after all.
    fn keep_if_sentence(&mut self, block: &str, out: &mut Collector) {
        if block.trim_end_matches('*').ends_with(['.', '!']) {
            self.headings.pop();
            self.push(block.trim_matches('*'), self.speaker, out);
        }
    }

    fn note_speaker(&mut self, label: &str) {
        let label = label.trim_matches(|c: char| !c.is_alphanumeric());
        let label = label.strip_suffix(" said").unwrap_or(label);
        let is_among = |names: &[&str]| names.iter().any(|it| it.eq_ignore_ascii_case(label));
        if is_among(&ASSISTANTS) {
            self.speaker = Source::Assistant;
        } else if is_among(&USERS) {
            self.speaker = self.author;
        }
    }

    fn push(&self, block: &str, source: Source, out: &mut Collector) {
        if !block.contains(char::is_alphanumeric) {
            return;
        }
        let cut = |text: &'a str| &text[..text.floor_char_boundary(HEADING_BYTES)];
        let headings = self.headings.iter().map(|&(_, heading)| cut(heading));
        let mut path = Vec::from_iter([cut(self.title)].into_iter().chain(headings));
        path.retain(|part| !part.is_empty());
        let (date, lead) = (path.iter().rev().find_map(|it| date_in(it)), cut(self.lead));
        let (date, path) = (date.or(self.date), path.join(" > "));
        let mut lines = vec![&*path, lead, block];
        lines.retain(|line| !line.is_empty());
        let text = lines.join("\n");
        let day = date.map(|at| (at / 86_400_000).to_string()).unwrap_or_default();
        let id = Id::of_text(self.kind, &[&day], if block.len() < SHORT { &text } else { block });
        // Tomorrow's page of a diary was written no later than today.
        let at = date.filter(|&at| at <= out.now).or(self.undated).map(|at| at.min(out.now));
        out.push(id, at, source, &text);
    }
}

fn is_heading(tag: &Tag) -> bool {
    matches!(tag, Tag::Heading { .. })
}

fn is_bold(block: &str) -> bool {
    let inner = block.strip_prefix("**").and_then(|rest| rest.strip_suffix("**"));
    inner.is_some_and(|inner| inner.len() < SHORT && !inner.contains(['*', '\n']))
}

/// An item without its bullet or number, which changes when the list is put in another order.
fn without_marker(item: &str) -> &str {
    item.split_once(char::is_whitespace).map_or("", |(_, rest)| rest.trim_start())
}

/// Noon in UTC, which is the same day nearly everywhere, of the first date such as 2026-03-01.
fn date_in(text: &str) -> Option<i64> {
    let starts = text.match_indices(['1', '2']).map(|(at, _)| at);
    let mut dates =
        starts.filter_map(|at| text.get(at..at + 10)?.replace(['_', '.'], "-").parse().ok());
    let date: Date = dates.next()?;
    Some(Offset::UTC.to_timestamp(date.at(12, 0, 0, 0)).ok()?.as_millisecond())
}
