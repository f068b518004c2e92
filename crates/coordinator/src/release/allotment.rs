//! Which items get cells of their own, when there are too few for all.

use nearlore_protocol::{Destination, Detail, Layout, codec};

/// A row gets a leaning only if it can expect this many deviations of the noise on an axis. Devices
/// then spend their uploads where they can be heard.
const AUDIBLE: f32 = 0.2;
/// The most of the room that goes to the counts of concepts, and to those of items.
const COUNT_SHARES: [f32; 2] = [0.1, 0.4];

/// A row's people and their variance, if it has ever been counted.
type People = Option<(f32, f32)>;

/// Each row's people. An item that has never been counted takes an even share of its concept's.
pub(super) fn expected(layout: &Layout, people: &[People]) -> Vec<f32> {
    let (items, concepts) = people.split_at(layout.items.len());
    let mut uncounted = vec![0.0f32; concepts.len()];
    for (own, within) in items.iter().zip(&layout.items) {
        uncounted[within.0 as usize] += f32::from(own.is_none());
    }
    let mean = |people: &People| people.map_or(0.0, |(mean, _)| mean);
    let share = |at: usize| mean(&concepts[at]) / uncounted[at].max(1.0);
    let item = |(own, within): (&People, &Destination)| {
        own.map_or_else(|| share(within.0 as usize), |(mean, _)| mean)
    };
    items.iter().zip(&layout.items).map(item).chain(concepts.iter().map(mean)).collect()
}

/// The detail of each row, within `room` cells. `noise` is in people. Rows that are equally
/// promising take turns.
pub(super) fn details(
    layout: &Layout,
    people: &[People],
    noise: f32,
    room: usize,
    turn: u32,
) -> Vec<Detail> {
    let (items, expected) = (layout.items.len(), expected(layout, people));
    let [concept_room, item_room] = COUNT_SHARES.map(|share| (share * room as f32) as usize);
    let mut order = Vec::from_iter(0..people.len());
    order.sort_by_cached_key(|&row| {
        // What is not known may be common, and is worth a look.
        let doubt = people[row].map_or(noise, |(_, variance)| 0.5 * variance.sqrt());
        let learned = layout.seeds.get(row).map_or(0, |seed| seed.people);
        let lot: [u8; 4] = codec::digest([turn, row as u32].map(u32::to_le_bytes));
        std::cmp::Reverse(((expected[row] + doubt).abs().to_bits(), learned, lot))
    });
    let mut details = vec![Detail::None; people.len()];
    let counted = order.iter().filter(|&&row| row < items).take(item_room);
    counted.for_each(|&row| details[row] = Detail::Count);
    let mut is_needed = vec![false; people.len()];
    for (detail, within) in details.iter().zip(&layout.items) {
        is_needed[items + within.0 as usize] |= *detail == Detail::None;
    }
    let counted = order.iter().filter(|&&row| is_needed[row]).take(concept_room);
    counted.for_each(|&row| details[row] = Detail::Count);

    let left = room - details.iter().map(|detail| detail.cells()).sum::<usize>();
    let is_audible = |row: usize| people[row].is_none() || expected[row] >= AUDIBLE * noise;
    order.retain(|&row| details[row] == Detail::Count && is_audible(row));
    order.truncate(left / (Detail::Leaning.cells() - Detail::Count.cells()));
    order.into_iter().for_each(|row| details[row] = Detail::Leaning);
    details
}
