//! What a person has said and written elsewhere: ChatGPT's and Claude's exports, Mem0's memories,
//! and Markdown notes. They are streamed, so their size does not decide how much memory is needed.
//!
//! Neither ChatGPT nor Claude publishes its layout, so the readers follow what public parsers read.
//! A file is read twice: once to check all of it, so that a damaged export changes nothing, and
//! then in batches.

mod chatgpt;
mod claude;
mod collector;
mod json;
mod markdown;
mod mem0;

use std::ops::ControlFlow;

use nearlore_core::Source;
use serde_json::Value;

use self::collector::Collector;
pub use self::json::MAX_CONVERSATION_BYTES;
pub use self::markdown::MAX_NOTE_BYTES;
use crate::{Bundle, Entry, Error, LeftOut};

/// A batch ends once it has this many bytes of text, or this many messages.
const BATCH_BYTES: usize = 4 << 20;
const BATCH_MESSAGES: usize = 4000;

/// The chats, memories or notes in a [`Bundle`], all of which have been found readable.
///
/// ```
/// use nearlore_import::{Bundle, ChatKind, Chats};
///
/// let mut bundle = Bundle::from_bytes("diet.md", b"# Food\n\nI love figs.")?;
/// let chats = Chats::find(&mut bundle, None, "ann", 0)?.unwrap();
/// assert_eq!((chats.kind, chats.messages), (ChatKind::Markdown, 1));
/// chats.read(&mut bundle, |batch| {
///     assert_eq!(batch[0].text, "Food\nI love figs.");
///     Ok::<(), ()>(())
/// })?.unwrap();
/// # Ok::<(), nearlore_import::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Chats {
    /// What they are. Where there are several kinds, the first.
    pub kind: ChatKind,
    /// How many messages [`Self::read`] gives.
    pub messages: usize,
    /// How many records could not be read.
    pub skipped: usize,
    /// What is left out on purpose.
    pub left_out: Vec<LeftOut>,
    /// What was inferred or ignored, to be checked.
    pub notes: Vec<String>,
    files: Vec<(Entry, ChatKind)>,
    /// Whose memories are read, of a file that has several people's.
    profile: Option<String>,
    now: i64,
}

/// Where messages came from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChatKind {
    /// ChatGPT's export.
    Chatgpt,
    /// Claude's export.
    Claude,
    /// Mem0's memories.
    Mem0,
    /// Markdown notes.
    Markdown,
}

/// One turn of a chat, one memory, or one paragraph of a note.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Message {
    /// The same in every export that has this message.
    pub id: String,
    /// When it was written, in Unix milliseconds.
    pub at: i64,
    /// Who wrote it.
    pub source: Source,
    /// The words, of any length.
    pub text: String,
}

/// What a JSON object is, by its fields.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Known(ChatKind),
    /// A chat in some other layout.
    Foreign,
}

impl ChatKind {
    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Chatgpt => "chatgpt",
            Self::Claude => "claude",
            Self::Mem0 => "mem0",
            Self::Markdown => "markdown",
        }
    }
}

impl Chats {
    /// Reads the bundle through once, so that a damaged file is refused before any of it is used.
    /// `None` if it holds something else, such as a history.
    ///
    /// Of several people's memories, `profile`'s are read, or else `user`'s. What has no date at all
    /// is dated `now`, in Unix milliseconds.
    pub fn find(
        bundle: &mut Bundle,
        profile: Option<&str>,
        user: &str,
        now: i64,
    ) -> Result<Option<Self>, Error> {
        let (files, unread) = choose_files(bundle)?;
        let Some(&(_, kind)) = files.first() else { return Ok(None) };
        let (left_out, notes) = Default::default();
        let profile = profile.map(|name| nearlore_text::compose(name).into_owned());
        let mut chats =
            Self { kind, messages: 0, skipped: 0, left_out, notes, files, profile, now };
        let survey = |chats: &Self, bundle: &mut Bundle| chats.scan(bundle, &mut |_| true);
        let mut found = survey(&chats, bundle)?;
        let names = Vec::from_iter(found.people.iter().cloned());
        match &chats.profile {
            Some(name) if names.is_empty() || names.contains(name) => {}
            None if names.len() <= 1 => {}
            None if found.people.contains(user) => {
                chats.profile = Some(user.to_owned());
                found = survey(&chats, bundle)?;
            }
            _ => return Err(Error::ChooseProfile { names }),
        }
        if found.count() == 0 && found.unreadable > 0 {
            return Err(FOREIGN);
        }
        chats.skipped = found.unreadable;
        (chats.messages, chats.notes, chats.left_out) =
            (found.count(), found.notes(), found.left_out);
        let unread = (unread > 0).then_some(unread);
        chats.notes.extend(unread.map(|count| {
            format!("tables beside the notes were not read ({count}); import each by itself")
        }));
        Ok(Some(chats))
    }

    /// Hands the messages to `take` in batches, until that fails. A chat's turns are in order, and
    /// no batch ends between the assistant's turn and the user's answer.
    pub fn read<E>(
        &self,
        bundle: &mut Bundle,
        mut take: impl FnMut(Vec<Message>) -> Result<(), E>,
    ) -> Result<Result<(), E>, Error> {
        let (mut batch, mut bytes, mut taken) = (Vec::<Message>::new(), 0, Ok(()));
        self.scan(bundle, &mut |message| {
            let is_answer = message.source == Source::User
                && batch.last().is_some_and(|last| last.source == Source::Assistant);
            if (bytes >= BATCH_BYTES || batch.len() >= BATCH_MESSAGES) && !is_answer {
                (taken, bytes) = (take(std::mem::take(&mut batch)), 0);
            }
            bytes += message.text.len();
            batch.push(message);
            taken.is_ok()
        })?;
        Ok(taken.and_then(|()| take(batch)))
    }

    /// `take` says whether to go on.
    fn scan(
        &self,
        bundle: &mut Bundle,
        take: &mut dyn FnMut(Message) -> bool,
    ) -> Result<collector::Tally, Error> {
        let (mut out, is_lone) = (Collector::new(take, self.now), bundle.is_lone_file());
        for (entry, kind) in &self.files {
            let read = if *kind == ChatKind::Markdown {
                markdown::read_note(bundle, entry, &mut out)
            } else {
                json::each_record(bundle.reader(entry)?, &mut |record| {
                    match (shape(&record), kind) {
                        (Some(Shape::Known(ChatKind::Chatgpt)), _) => {
                            chatgpt::read(record, &mut out)
                        }
                        (Some(Shape::Known(ChatKind::Claude)), _) => claude::read(record, &mut out),
                        (Some(Shape::Known(_)), _) | (_, ChatKind::Mem0) => {
                            mem0::read(record, self.profile.as_deref(), &mut out)
                        }
                        _ => out.unreadable(),
                    }
                    out.flow()
                })
            };
            read.map_err(|error| error.within(entry, is_lone))?;
            if out.flow().is_break() {
                break;
            }
        }
        Ok(out.tally)
    }
}

const FOREIGN: Error = Error::Unsupported {
    kind: "a chat export, or a part of one, in a layout that nearlore does not read",
    remedy: "import the whole export of ChatGPT or Claude, Mem0's JSON, or Markdown notes",
};

/// The files to read, and how many tables beside any notes are not read.
fn choose_files(bundle: &mut Bundle) -> Result<(Vec<(Entry, ChatKind)>, usize), Error> {
    let (mut files, mut notes, mut tables, mut foreign) = (Vec::new(), Vec::new(), 0, 0);
    for entry in bundle.entries().to_vec() {
        let extension = entry.extension();
        let is_json = matches!(&*extension, "json" | "jsonl" | "ndjson");
        if matches!(&*extension, "md" | "markdown" | "mdown" | "mkd") {
            notes.push((entry, ChatKind::Markdown));
        } else if is_json || bundle.is_lone_file() {
            match sniff(bundle, &entry)? {
                Some(Shape::Known(kind)) => files.push((entry, kind)),
                Some(Shape::Foreign) if is_conversations(&entry) => return Err(FOREIGN),
                Some(Shape::Foreign) => foreign += 1,
                None => tables += 1,
            }
        } else if matches!(&*extension, "csv" | "tsv") {
            tables += 1;
        }
    }
    // The Markdown in an assistant's export was uploaded or generated, and a README beside tables
    // describes them. Neither is the user's notes.
    let own = notes.iter().filter(|(entry, _)| !entry.file_name().starts_with("readme")).count();
    let is_export = files.iter().any(|(_, kind)| *kind != ChatKind::Mem0);
    if !is_export && own >= tables && !notes.is_empty() {
        notes.extend(files);
        return Ok((notes, tables));
    }
    if files.is_empty() && foreign > 0 && tables == 0 { Err(FOREIGN) } else { Ok((files, 0)) }
}

fn is_conversations(entry: &Entry) -> bool {
    entry.file_name().starts_with("conversations") && entry.extension() == "json"
}

/// What the first few records of a file are.
fn sniff(bundle: &mut Bundle, entry: &Entry) -> Result<Option<Shape>, Error> {
    const HINTS: [&str; 6] = ["\"mapping\"", "messages\"", "memor", "\"role\"", "\"chat", "\"conv"];
    const RECORDS: usize = 100;
    // Without its zeros, UTF-16 shows its ASCII too.
    let mut start = bundle.start(entry, 64 << 10)?;
    start.retain(|&byte| byte != 0);
    let start = String::from_utf8_lossy(&start);
    let is_named = is_conversations(entry) || entry.file_name() == "memories.json";
    let is_json =
        start.trim_start_matches(['\u{feff}', '\u{fffd}']).trim_start().starts_with(['[', '{']);
    let has_hint =
        (is_json || entry.extension() == "json") && HINTS.iter().any(|hint| start.contains(hint));
    if !is_named && !has_hint {
        return Ok(None);
    }
    let (mut found, mut seen) = (None, 0);
    let read = json::each_record(bundle.reader(entry)?, &mut |record| {
        (found, seen) = (shape(&record), seen + 1);
        let is_done = found.is_some() || seen == RECORDS;
        if is_done { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    // A damaged or empty part of an export is still a part. Reading it says what is wrong.
    let hinted = [
        ("\"mapping\":", ChatKind::Chatgpt),
        ("\"chat_messages\":", ChatKind::Claude),
        ("\"memory\":", ChatKind::Mem0),
    ];
    let hinted = hinted.into_iter().find(|(hint, _)| start.contains(hint)).map(|(_, kind)| kind);
    Ok(match (found, read) {
        (None, Err(error)) if hinted.is_none() && is_named => {
            return Err(error.within(entry, bundle.is_lone_file()));
        }
        (None, Err(_)) => hinted.map(Shape::Known),
        (found, _) => found,
    })
}

fn shape(record: &Value) -> Option<Shape> {
    let has = |field: &str| record.get(field).is_some();
    let is_memory = record["memory"].is_string() || has("content") && has("state");
    Some(if has("mapping") && (has("current_node") || record["mapping"].is_object()) {
        Shape::Known(ChatKind::Chatgpt)
    } else if has("chat_messages") || has("conversations_memory") || has("project_memories") {
        Shape::Known(ChatKind::Claude)
    } else if is_memory && !(has("title") || has("item_id") || has("name")) {
        Shape::Known(ChatKind::Mem0)
    } else if ["messages", "chat", "chats", "conversation", "conversation_id"].into_iter().any(has)
        && !has("item_id")
        || has("prompt_template")
        || has("role") && has("content")
    {
        Shape::Foreign
    } else {
        return None;
    })
}
