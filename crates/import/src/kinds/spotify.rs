//! Spotify's streaming history, basic or extended: tracks, podcasts and audiobooks.

use nearlore_core::Action;

use super::{Drafts, Row};
use crate::{
    cell,
    conventions::Draft,
    subject::{self, MatchBy, Subject},
    table::{Column, Source},
};

// The extended history also has the IP address, country and device of each play. None is read.
const COLUMNS: [Column; 8] = [
    Column::required(&["ts", "end_time"]),
    Column::required(&["ms_played"]),
    Column::optional(&["master_metadata_track_name", "track_name"]),
    Column::optional(&["master_metadata_album_artist_name", "artist_name"]),
    Column::optional(&["episode_show_name", "podcast_name"]),
    Column::optional(&["audiobook_title", "audiobook_name"]),
    Column::optional(&["author_name"]),
    Column::optional(&["incognito_mode"]),
];

/// Spotify itself counts a play from here.
const LISTEN_MS: u64 = 30_000;

pub(super) fn read(source: &Source<'_>) -> Drafts {
    source.read(&COLUMNS, |line, [time, played, track, artist, show, book, author, private]| {
        let left_out = |reason| Draft::new(line, Row::left_out(reason), "", "").map(Some);
        if cell::flag("incognito_mode", private)? {
            return left_out("private sessions");
        }
        // The basic history has no track ids, so names are what both kinds have in common.
        let mut subject = if !track.is_empty() && track != "Unknown Track" {
            let match_by = MatchBy::Maker(subject::text(artist));
            let match_by = if artist.is_empty() { MatchBy::Id } else { match_by };
            Subject::named("spotify", &subject::title(track)?, match_by)?.tagged([artist])
        } else if !show.is_empty() {
            Subject::named("spotify:podcast", &subject::title(show)?, MatchBy::Id)?
                .tagged(["podcast"])
        } else if !book.is_empty() {
            Subject::named("spotify:audiobook", &subject::title(book)?, MatchBy::Id)?
                .tagged([author, "audiobook"])
        } else {
            return left_out("plays that Spotify does not name");
        };
        subject.item.repeatable = book.is_empty();

        let played =
            cell::whole("ms_played", played)?.ok_or("the row has no ms_played; fill it in")?;
        cell::value(time).ok_or("the row has no time; fill it in")?;
        let action = if played < LISTEN_MS { Action::Skip } else { Action::Finish };
        let identity = format!("{} {played}", subject.item.id);
        Draft::new(line, Row::identified(subject, action, identity), time, "").map(Some)
    })
}
