//! Finding the catalogue's item for one that came with a history. In doubt, there is none.
//!
//! The first of these rules that applies decides:
//!
//! - The two share an `imdb`, `tmdb` or `isbn` id. An item's own id counts if it is an IMDb id or
//!   an ISBN.
//! - They share a title and a maker. Subtitles, and the year of a book or a song, may differ.
//! - They share a title and a year. If no namesake has that year, one a year off will do.
//! - The row's title is what the catalogue's has before or after a colon or a dash, and the year is
//!   exact.
//! - They share a title, one of them has no year, and the catalogue has no namesake.
//!
//! A series is linked only to an item that is known to be one, or to one of the same year that is
//! not known to be a film. A book or a song needs its maker, or an item that is known to be one. A
//! namesake with another IMDb id or another maker is another work.
//!
//! A link is derived, as a second id of the app's item. Events keep the ids that their file gave
//! them, so the order of imports cannot matter, and an export links anew on another device. Either
//! id means the catalogue's item in a request, a belief or an erasure. A linked row is shared as
//! that item unless either description has a sensitive tag.

use foldhash::{HashMap, HashSet};
use nearlore_text::Phrase;

use super::title::{self, Fit};
use super::work::{Medium, OutsideId, maker_key};
use super::{Catalog, Item};
use crate::ItemId;

/// A title that more items share than this tells nothing. It bounds the work for each item.
const NAMESAKES: usize = 256;

/// That one of a user's own items is another under a second id.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Link {
    /// The other: the app's item, or else the user's own from another service.
    pub to: ItemId,
    /// Whether no id, year or maker bears it out, and it is merely the only item of that title.
    pub by_title_alone: bool,
}

/// The items that some of the user's own might be.
struct Candidates<'a> {
    by_id: HashMap<OutsideId, Vec<&'a Item>>,
    by_title: HashMap<String, Vec<(&'a Item, Fit)>>,
}

/// How well a namesake matches. Less is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Distance {
    is_unconfirmed: bool,
    is_part: bool,
    years: u16,
    fit: Fit,
}

impl Catalog {
    /// The link of each of a user's `own` items, if it has one. Their order makes no difference.
    pub(super) fn links(&self, own: &[Item]) -> Vec<Option<Link>> {
        let mut links = vec![None; own.len()];
        let mut open: Vec<usize> =
            (0..own.len()).filter(|&at| self.item(&own[at].id).is_none()).collect();
        link(own, &open, self.items.iter(), &mut links);

        // What the catalogue lacks may still have come from two services.
        open.retain(|&at| links[at].is_none());
        let source = |&at: &usize| (own[at].year().is_none(), own[at].service());
        open.sort_by_cached_key(source);
        let mut earlier: Vec<&Item> = Vec::new();
        for group in open.chunk_by(|a, b| source(a) == source(b)) {
            link(own, group, earlier.iter().copied(), &mut links);
            earlier.extend(group.iter().filter(|&&at| links[at].is_none()).map(|&at| &own[at]));
        }
        links
    }
}

/// Sets the `links` of the `own` items at `places` to items `among` these.
fn link<'a>(
    own: &[Item],
    places: &[usize],
    among: impl ExactSizeIterator<Item = &'a Item>,
    links: &mut [Option<Link>],
) {
    if places.is_empty() || among.len() == 0 {
        return;
    }
    let candidates = Candidates::new(places.iter().map(|&at| &own[at]), among);
    let mut years: HashMap<ItemId, HashSet<u16>> = HashMap::default();
    for &at in places {
        links[at] = candidates.by_id(&own[at]).or_else(|| candidates.by_title(&own[at]));
        if let Some(Link { to, by_title_alone: true }) = &links[at] {
            years.entry(to.clone()).or_default().extend(own[at].year());
        }
    }
    // An item with no year cannot be both a film and its remake.
    for &at in places {
        links[at].take_if(|link| link.by_title_alone && years[&link.to].len() > 1);
    }
}

impl<'a> Candidates<'a> {
    fn new<'b>(own: impl Iterator<Item = &'b Item>, among: impl Iterator<Item = &'a Item>) -> Self {
        let mut found = Self { by_id: HashMap::default(), by_title: HashMap::default() };
        for item in own {
            found.by_id.extend(item.outside_ids().map(|id| (id, Vec::new())));
            found.by_title.extend(keys(item, title::sought).map(|(key, _)| (key, Vec::new())));
        }
        for item in among {
            for id in item.outside_ids() {
                found.by_id.entry(id).and_modify(|items| items.push(item));
            }
            for (key, fit) in keys(item, title::listed) {
                found.by_title.entry(key).and_modify(|items| items.push((item, fit)));
            }
        }
        found
    }

    fn by_id(&self, own: &Item) -> Option<Link> {
        let same = own.outside_ids().flat_map(|id| self.by_id[&id].iter().take(NAMESAKES));
        let same = same.filter(|item| !differ(own.imdb(), item.imdb()));
        let item = same.min_by_key(|item| item.withdrawn)?;
        Some(Link { to: item.id.clone(), by_title_alone: false })
    }

    fn by_title(&self, own: &Item) -> Option<Link> {
        let mut found = Vec::new();
        for (key, sought) in keys(own, title::sought) {
            match &self.by_title[&key] {
                namesakes if namesakes.len() <= NAMESAKES => {
                    found.extend(namesakes.iter().map(|&(item, listed)| {
                        (item, sought.max(listed), distance(own, sought, item, listed))
                    }));
                }
                _ if sought == Fit::Part => {}
                _ => return None,
            }
        }
        let matches = found.iter().filter_map(|&(item, _, distance)| Some((item, distance?)));
        let (item, best) = matches.min_by_key(|&(item, distance)| (distance, item.withdrawn))?;
        let is_rival = |&(other, fit, distance): &(&Item, Fit, Option<Distance>)| {
            // Editions of a book, or releases of a song, are one work.
            let is_edition = || is_by(own, other) && own.medium() != Some(Medium::Film);
            other.id != item.id
                && match best.is_unconfirmed {
                    true => fit != Fit::Part && may_be(own, other),
                    false => distance == Some(best) && (best.is_part || !is_edition()),
                }
        };
        let link = Link { to: item.id.clone(), by_title_alone: best.is_unconfirmed };
        (!found.iter().any(is_rival)).then_some(link)
    }
}

fn keys(item: &Item, of: fn(&str) -> Vec<(String, Fit)>) -> impl Iterator<Item = (String, Fit)> {
    let titles = [&*item.title].into_iter().chain(item.text_of("original_title"));
    titles.filter(|title| !title.is_empty()).flat_map(of)
}

/// `None` if `item` is not the user's `own`, or if too little shows that it is. Their titles share
/// a key, which fits the first as `sought` and the second as `listed`.
fn distance(own: &Item, sought: Fit, item: &Item, listed: Fit) -> Option<Distance> {
    may_be(own, item).then_some(())?;
    let (fit, is_by) = (sought.max(listed), is_by(own, item));
    // The year of a book or a song is that of an edition.
    let is_reissued = matches!(own.medium().or(item.medium()), Some(Medium::Book | Medium::Music));
    let years = own.year().zip(item.year()).map(|(a, b)| a.abs_diff(b));
    // An item with an id of the app's choosing, and nothing else to go by, is not the catalogue's.
    let is_named = own.service().is_some() || own.imdb().is_some();
    // Nor is one of an unknown kind, whose maker the catalogue does not confirm.
    let is_named = is_named && (own.medium().is_some() || own.makers().is_empty());
    let is_confirmed = match years {
        _ if sought == Fit::Part && listed == Fit::Part => return None,
        _ if is_reissued && is_by => true,
        // A film of the book has its title, and often its year.
        _ if is_reissued && item.medium().is_none() => return None,
        Some(2..) => return None,
        _ if is_by => true,
        // "Frozen: Behind the Scenes" is not "Frozen", though "Star Wars" is "Star Wars: Episode IV".
        Some(years) if sought != Fit::Part && (years == 0 || fit != Fit::Part) => true,
        None if sought == Fit::Exact && fit != Fit::Part && is_named => false,
        _ => return None,
    };
    let years = years.filter(|_| !is_reissued).unwrap_or(0);
    Some(Distance { is_unconfirmed: !is_confirmed, is_part: fit == Fit::Part, years, fit })
}

/// Whether nothing but their years tells two namesakes apart.
fn may_be(own: &Item, item: &Item) -> bool {
    let is_alike = match (own.medium(), item.medium()) {
        (Some(a), Some(b)) => a == b,
        // A catalogue that does not say has the film "Fargo", and not the series.
        (Some(Medium::Series), None) => own.year().is_some() && own.year() == item.year(),
        (Some(Medium::Other), None) => false,
        _ => true,
    };
    let has_makers = !own.makers().is_empty() && !item.makers().is_empty();
    is_alike && !differ(own.imdb(), item.imdb()) && (!has_makers || is_by(own, item))
}

/// Whether `item` names one of the makers of `own`, in its attributes, tags or description.
fn is_by(own: &Item, item: &Item) -> bool {
    own.makers().into_iter().any(|maker| {
        let key = maker_key(maker);
        let mut names = item.makers().into_iter().chain(item.tags.iter().map(String::as_str));
        // One list may have "Terry Pratchett, Neil Gaiman", and one name may lack an initial.
        let has = |all: &[String], some: &[String]| {
            some.len() > 1 && some.iter().all(|word| all.contains(word))
        };
        names.any(|name| {
            let other = maker_key(name);
            !key.is_empty() && other == key || has(&other, &key) || has(&key, &other)
        }) || Phrase::new(maker).is_in(&item.description)
    })
}

fn differ<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
    a.zip(b).is_some_and(|(a, b)| a != b)
}
