//! Histories in, and exports out.

use crate::{Action, Attributes, Bytes, Counts, Forgotten, FoundItem, Record};

types! {
    file_types:

    /// Reads a history, all or none: a Goodreads, StoryGraph, Letterboxd, IMDb, Trakt, Netflix,
    /// YouTube, Spotify or Last.fm export, a
    /// plain CSV, TSV or JSON Lines file, or nearlore's own export. Importing twice adds nothing.
    /// It also reads ChatGPT's and Claude's exports, Mem0's JSON and Markdown notes.
    /// Another device's export also erases what that device erased, which `dry_run` shows first.
    request Import {
        /// The bytes of the file, or of the ZIP that it came in, up to 256 MiB. In JSON they are in Base64.
        file: Bytes,
        /// Its name, which alone tells Letterboxd's watched.csv from its watchlist.csv, and
        /// Netflix's viewing history from any other table of titles and dates.
        name: Option<String> = default,
        /// How to read 03/04/21. Default: the other dates must tell.
        date_order: Option<DateOrder> = default,
        /// The best possible rating. Default: the service's, or inferred from the file.
        rating_scale: Option<f32> = default,
        /// Whose rows to read, in a file of several people.
        profile: Option<String> = default,
        /// What was done, where the file does not say.
        action: Option<Action> = default,
        /// Which columns hold what, each as title=NAME.
        columns: Vec<String> = default,
        /// The project that chats or notes belong to. Default: none.
        project: Option<String> = default,
        /// Takes in even those events that were erased here.
        revive: bool = default,
        /// Only says what would be added and erased, and changes nothing.
        dry_run: bool = default,
        /// The token of a dry run's `erasure`. Nothing is imported unless that preview is still true.
        token: Option<String> = default,
    }

    /// What became of a history, or in a dry run would.
    reply Imported {
        /// What it was taken for.
        kind: FileKind,
        /// Events that were new.
        events: u32,
        /// Events that were here already.
        already_known: u32,
        /// Of the new events, the user's own messages, which the language model has yet to read.
        unread: u32,
        /// Earlier events that one of the new ones took the place of, because it adds a date, a
        /// rating or a whole title to the same viewing.
        replaced: u32,
        /// Rows that could not be read.
        skipped: u32,
        /// The first thousand of those, and why.
        problems: Vec<Problem>,
        /// Rows that were left out on purpose.
        left_out: Vec<LeftOut>,
        /// Items that no catalogue had, added for this user alone.
        items_added: u32,
        /// Rows, new or not, about an item of the catalogue. Those without its id are linked to it
        /// by an outside id, or by their title with a year or an author.
        linked: u32,
        /// The other rows about an item. They are linked as soon as a catalogue has it.
        unlinked: u32,
        /// The first 10,000 items of those, as the file describes them.
        unlinked_items: Vec<FoundItem>,
        /// Which catalogue to get, if no row is linked.
        advice: Option<String>,
        /// Events here that were erased, because the exporting device had erased them.
        erased: u32,
        /// What their erasure does, if there are any.
        erasure: Option<Forgotten>,
        /// What was inferred or ignored, to be checked.
        notes: Vec<String>,
        /// How many of the file's rows, new or not, stand for each action, such as finish or wish.
        actions: Counts,
        /// Rows that were left out because they had been erased here. `revive` takes them in.
        revivable: u32,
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
        rows: u32,
    }

    /// Gives everything that the user has recorded, in the form that `import` reads back.
    request Export {}

    /// An export.
    reply Exported {
        /// JSON Lines.
        text: String,
    }

    /// Stores many actions, all or none. Give each an id, so that they can be sent again.
    request RecordHistory {
        /// The actions.
        actions: Vec<Record>,
        /// Items that the catalogue may lack. They are kept for this user alone.
        items: Vec<Item> = default,
    }

    /// Something that can be recommended.
    request Item {
        /// The app's name for it.
        id: String,
        /// What the user knows it by.
        title: String,
        /// Genres, makers and the like.
        tags: Vec<String> = default,
        /// Any further words.
        description: String = default,
        /// Whether it can be recommended again once it has been had.
        repeatable: bool = default,
        /// Whether it is no longer on offer.
        withdrawn: bool = default,
        /// Facts that a request can filter on, such as its price or its year.
        attributes: Attributes = default,
    }

    /// Which of the first two numbers in 03/04/21 is the day.
    enum DateOrder {
        /// The third of April.
        DayFirst = "day-first",
        /// The fourth of March.
        MonthFirst = "month-first",
    }

    /// Where a history came from.
    enum FileKind {
        /// Goodreads' export.
        Goodreads = "goodreads",
        /// One of Letterboxd's files.
        Letterboxd = "letterboxd",
        /// IMDb's ratings or lists.
        Imdb = "imdb",
        /// Netflix's viewing history.
        Netflix = "netflix",
        /// Spotify's streaming history.
        Spotify = "spotify",
        /// Any other table of events.
        Plain = "plain",
        /// nearlore's own export.
        Nearlore = "nearlore",
        /// ChatGPT's export.
        Chatgpt = "chatgpt",
        /// Claude's export.
        Claude = "claude",
        /// Mem0's memories.
        Mem0 = "mem0",
        /// Markdown notes.
        Markdown = "markdown",
        /// StoryGraph's export.
        Storygraph = "storygraph",
        /// Last.fm's scrobbles.
        Lastfm = "lastfm",
        /// Trakt's history, ratings or lists.
        Trakt = "trakt",
        /// YouTube's watch history.
        Youtube = "youtube",
    }
}
