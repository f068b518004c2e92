//! Spotify's streaming history, basic or extended: tracks, podcasts and audiobooks.
//!
//! A track is tagged with its artist, and the others with `podcast` or `audiobook`. Only the
//! extended history marks skips and private sessions.

use nearlore_core::Action;

use super::{Drafts, Row};
use crate::{
    cell,
    conventions::Draft,
    subject::{self, Detail, Subject},
    table::{Column, Source},
};

// The extended history also has the IP address, country and device of each play. None is read.
const COLUMNS: [Column; 9] = [
    Column::required(&["ts", "end_time"]),
    Column::required(&["ms_played"]),
    Column::optional(&["master_metadata_track_name", "track_name"]),
    Column::optional(&["master_metadata_album_artist_name", "artist_name"]),
    Column::optional(&["episode_show_name", "podcast_name"]),
    Column::optional(&["audiobook_title", "audiobook_name"]),
    Column::optional(&["author_name"]),
    Column::optional(&["incognito_mode"]),
    Column::optional(&["skipped"]),
];

/// Spotify itself counts a play from here.
const LISTEN_MS: u64 = 30_000;

pub(super) fn read(source: &Source<'_>) -> Drafts {
    source.read(&COLUMNS, |line, cells| {
        let [time, played, track, artist, show, book, author, private, skipped] = cells;
        let left_out = |reason| Draft::new(line, Row::left_out(reason), "", "").map(Some);
        if cell::flag("incognito_mode", private)? {
            return left_out("private sessions");
        }
        // The basic history has no track ids, so names are what both kinds have in common.
        let mut subject = if !track.is_empty() && track != "Unknown Track" {
            let detail = Detail::Maker(subject::text(artist));
            let detail = if artist.is_empty() { Detail::None } else { detail };
            Subject::named("spotify", &subject::title(track)?, detail)?
                .tagged([artist])
                .with("artist", artist)
        } else if !show.is_empty() {
            Subject::named("spotify:podcast", &subject::title(show)?, Detail::None)?
                .tagged(["podcast"])
        } else if !book.is_empty() {
            Subject::named("spotify:audiobook", &subject::title(book)?, Detail::None)?
                .tagged([author, "audiobook"])
                .with("author", author)
        } else {
            return left_out("plays that Spotify does not name");
        };
        subject.item.repeatable = book.is_empty();

        let played =
            cell::whole("ms_played", played)?.ok_or("the row has no ms_played; fill it in")?;
        cell::value(time).ok_or("the row has no time; fill it in")?;
        let action = if played < LISTEN_MS { Action::Skip } else { Action::Finish };
        let identity = format!("{} {played}", subject.item.id);
        let mut row = Row::identified(subject, action, identity);
        // The basic history lacks the flag, so the id goes by the length alone, and the two agree.
        if cell::flag("skipped", skipped)? {
            row = row.changed(|activity| activity.action = Action::Skip);
        }
        Draft::new(line, row, time, "").map(Some)
    })
}
