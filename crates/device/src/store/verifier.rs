//! Verifies each page as redb reads it, which redb itself does only after a crash.
//!
//! A page is reached through its parent, which holds its checksum. So one that has been altered,
//! zeroed, misplaced or left as it was before a write is refused before redb looks into it.
//!
//! A checksum of our own on each page would not do: it could not tell a stale page from a current
//! one.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};

use parking_lot::Mutex;

use super::pages::{Commit, Link, checksum};

/// What each page that redb knows of must be, by its offset.
#[derive(Debug, Default)]
pub(super) struct Verifier(Mutex<BTreeMap<u64, Expected>>);

#[derive(Debug, Clone, Copy)]
enum Expected {
    Linked(Link),
    /// It was written since the file was opened, and this is the checksum of all of it.
    Written(u128),
}

impl Verifier {
    pub fn after_read(&self, offset: u64, page: &mut [u8]) -> io::Result<()> {
        if offset == 0 {
            self.expect_roots(page);
            return Ok(());
        }
        let expected = self.0.lock().get(&offset).copied();
        let verified = match expected {
            Some(Expected::Linked(link)) => {
                link.verify(page).map(|node| self.expect(node.children().chain(node.tables())))
            }
            Some(Expected::Written(sum)) => (checksum(page) == sum).then_some(()),
            // redb trusts no commit yet, and is verifying the whole tree itself.
            None => Some(()),
        };
        verified.ok_or_else(|| io::Error::new(ErrorKind::InvalidData, "a page has been altered"))
    }

    pub fn before_write(&self, offset: u64, page: &[u8]) {
        if offset == 0 {
            self.expect_roots(&mut page.to_vec());
        } else {
            let sum = checksum(page);
            self.0.lock().insert(offset, Expected::Written(sum));
        }
    }

    fn expect_roots(&self, header: &mut [u8]) {
        let commit = header.first_chunk_mut().and_then(Commit::trusted);
        self.expect(commit.into_iter().flat_map(|commit| commit.roots).flatten());
    }

    fn expect(&self, links: impl Iterator<Item = Link>) {
        self.0.lock().extend(links.map(|link| (link.offset, Expected::Linked(link))));
    }
}
