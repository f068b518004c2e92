//! The pages of a redb file, as redb's `docs/design.md` lays them out.
//!
//! They form a Merkle tree: whatever points to a page also holds its checksum. Nothing here trusts
//! the bytes that it is given.
//!
//! This follows redb's file format 3, so it must change if redb's format does.

use twox_hash::XxHash3_128;

pub(super) const PAGE: usize = 4096;
pub(super) const HEADER: usize = 320;
const REGION_PAGES: u64 = 1 << 20;
const FILE_FORMAT: u8 = 3;

/// Where the header's flags are, and two of them.
const FLAGS: usize = 9;
const PRIMARY_SLOT: u8 = 1;
const TWO_PHASE: u8 = 4;

const LEAF: u8 = 1;
const BRANCH: u8 = 2;

/// A pointer to a page.
#[derive(Debug, Clone, Copy)]
pub(super) struct Link {
    pub offset: u64,
    pub checksum: u128,
    pub shape: Shape,
}

/// The widths of a tree's keys and values, where those are fixed, and whether its values are tables.
#[derive(Debug, Clone, Copy)]
pub(super) struct Shape {
    pub key: Option<u32>,
    pub value: Option<u32>,
    pub holds_tables: bool,
}

/// One of the header's two commits.
pub(super) struct Commit {
    number: u64,
    /// The tree of our tables, and that of redb's own.
    pub roots: [Option<Link>; 2],
}

/// A leaf or a branch.
pub(super) struct Node<'a> {
    /// It may go on past the node's end.
    bytes: &'a [u8],
    shape: Shape,
    /// How many keys it has.
    count: usize,
}

pub(super) fn checksum(bytes: &[u8]) -> u128 {
    XxHash3_128::oneshot(bytes)
}

/// The length that the header gives the file.
pub(super) fn stated_length(header: &[u8; HEADER]) -> Option<u64> {
    let [regions, pages] = [24, 28].map(|at| array(header, at).map(u32::from_le_bytes));
    (1 + u64::from(regions?) * REGION_PAGES + u64::from(pages?)).checked_mul(PAGE as u64)
}

impl Commit {
    /// The commit that redb will take on trust, if it will take one.
    ///
    /// No checksum covers the flag that says which commit is current. So if the other is newer,
    /// after a crash or because the flag is damaged, this changes `header` to have redb verify the
    /// newer one and keep it if it is whole.
    pub fn trusted(header: &mut [u8; HEADER]) -> Option<Self> {
        let primary = usize::from(header[FLAGS] & PRIMARY_SLOT);
        let current = Self::in_slot(header, primary)?;
        if Self::in_slot(header, 1 - primary).is_some_and(|other| other.number > current.number) {
            header[FLAGS] &= !TWO_PHASE;
        }
        (header[FLAGS] & TWO_PHASE != 0).then_some(current)
    }

    /// The newer commit, if both can be read.
    pub fn newest(file: &[u8]) -> Option<Self> {
        [Self::in_slot(file, 0)?, Self::in_slot(file, 1)?].into_iter().max_by_key(|it| it.number)
    }

    fn in_slot(header: &[u8], slot: usize) -> Option<Self> {
        let (slot, sum) = header.get(64 + 128 * slot..)?.split_at_checked(112)?;
        (slot[0] == FILE_FORMAT && checksum(slot) == u128::from_le_bytes(array(sum, 0)?))
            .then_some(())?;
        let shape = Shape { key: None, value: None, holds_tables: true };
        let root = |flag: usize, at| Link::at(slot, at, at + 8, shape).filter(|_| slot[flag] != 0);
        let number = u64::from_le_bytes(array(slot, 104)?);
        Some(Self { number, roots: [root(1, 8), root(2, 40)] })
    }
}

impl Link {
    /// How many entries a table has and its root, from the table's value in a tree of tables.
    pub fn of_table(table: &[u8]) -> Option<(u64, Option<Self>)> {
        let width = |at| {
            let [is_fixed, width @ ..] = array::<5>(table, at)?;
            Some((is_fixed != 0).then_some(u32::from_le_bytes(width)))
        };
        let shape = Shape { key: width(42)?, value: width(47)?, holds_tables: false };
        let root = Self::at(table, 10, 18, shape).filter(|_| table[9] != 0);
        Some((u64::from_le_bytes(array(table, 1)?), root))
    }

    fn at(bytes: &[u8], number: usize, checksum: usize, shape: Shape) -> Option<Self> {
        let number = u64::from_le_bytes(array(bytes, number)?);
        // A page of order N is 2^N times as large as the smallest, and is counted among its like.
        let (order, region) = (number >> 59, (number >> 20) % REGION_PAGES);
        let page = 1 + region * REGION_PAGES + (number << order) % REGION_PAGES;
        let checksum = u128::from_le_bytes(array(bytes, checksum)?);
        Some(Self { offset: page * PAGE as u64, checksum, shape })
    }

    /// The node that `bytes` start with, if it is the one that this points to.
    pub fn verify(self, bytes: &[u8]) -> Option<Node<'_>> {
        let node = Node::new(bytes, self.shape)?;
        (checksum(bytes.get(..node.end()?)?) == self.checksum).then_some(node)
    }
}

impl<'a> Node<'a> {
    pub fn new(bytes: &'a [u8], shape: Shape) -> Option<Self> {
        let [kind, _, count @ ..] = array::<4>(bytes, 0)?;
        let count = usize::from(u16::from_le_bytes(count));
        ([LEAF, BRANCH].contains(&kind) && count > 0).then_some(Self { bytes, shape, count })
    }

    /// A leaf's keys and values, with `None` for each that lies outside the bytes.
    pub fn entries(&self) -> impl Iterator<Item = Option<(&'a [u8], &'a [u8])>> {
        (0..if self.bytes[0] == LEAF { self.count } else { 0 }).map(|at| {
            let key = self.bytes.get(self.key_start(at)?..self.key_start(at + 1)?)?;
            Some((key, self.bytes.get(self.value_start(at)?..self.value_start(at + 1)?)?))
        })
    }

    /// The pages under a branch.
    pub fn children(&self) -> impl Iterator<Item = Link> {
        let count = if self.bytes[0] == BRANCH { self.count + 1 } else { 0 };
        let child =
            move |at| Link::at(self.bytes, 8 + 16 * count + 8 * at, 8 + 16 * at, self.shape);
        (0..count).filter_map(child)
    }

    /// The roots of the tables that a leaf holds.
    pub fn tables(&self) -> impl Iterator<Item = Link> {
        let tables = self.entries().take_while(|_| self.shape.holds_tables);
        tables.filter_map(|entry| Link::of_table(entry?.1)?.1)
    }

    fn end(&self) -> Option<usize> {
        match self.bytes[0] {
            LEAF => self.value_start(self.count),
            _ => {
                let ends = 8 + 24 * (self.count + 1);
                self.start(self.count, self.shape.key, ends, ends + self.list(self.shape.key))
            }
        }
    }

    fn key_start(&self, at: usize) -> Option<usize> {
        let first = 4 + self.list(self.shape.key) + self.list(self.shape.value);
        self.start(at, self.shape.key, 4, first)
    }

    fn value_start(&self, at: usize) -> Option<usize> {
        self.start(at, self.shape.value, 4 + self.list(self.shape.key), self.key_start(self.count)?)
    }

    /// The length of the list of where each key or value ends, which those of a fixed `width` lack.
    fn list(&self, width: Option<u32>) -> usize {
        width.map_or(4 * self.count, |_| 0)
    }

    /// Where a key or value starts, given where the list of `ends` and the `first` of them are.
    fn start(&self, at: usize, width: Option<u32>, ends: usize, first: usize) -> Option<usize> {
        match (width, at) {
            (Some(width), _) => first.checked_add(at.checked_mul(width as usize)?),
            (None, 0) => Some(first),
            (None, _) => Some(u32::from_le_bytes(array(self.bytes, ends + 4 * (at - 1))?) as usize),
        }
    }
}

fn array<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}
