//! Enrolment and revocation, for a coordinator or a relay.
//!
//! Each line of the record is a token id, and a time in milliseconds since 1970. Tokens that were
//! issued until then are refused. A line with no time refuses the id for good.

use std::collections::HashMap;

use nearlore_protocol::{PublicKeys, Refusal, Role, Token, TokenId};
use parking_lot::RwLock;

use crate::storage::{REVOKED, Records, Storage, StorageExt};
use crate::{Error, Result};

#[derive(Default)]
pub(crate) struct Gate(RwLock<HashMap<TokenId, u64>>);

impl Gate {
    pub fn new(storage: &dyn Storage) -> Result<Self> {
        let gate = Self::default();
        gate.reload(storage).map(|()| gate)
    }

    pub fn reload(&self, storage: &dyn Storage) -> Result<()> {
        let mut revoked = HashMap::new();
        for (line, text) in (1..).zip(storage.locked(text)?.lines()) {
            let mut words = text.split_whitespace();
            let Some(id) = words.next() else { continue };
            let id = id.parse().ok().or_else(|| TokenId::from_unchecked(id));
            let until = words.next().map_or(Some(u64::MAX), |time| time.parse().ok());
            let (id, until) = id.zip(until).ok_or(Error::BadRevocation { line })?;
            let latest = revoked.entry(id).or_default();
            *latest = until.max(*latest);
        }
        *self.0.write() = revoked;
        Ok(())
    }

    /// The signature is checked last, since it costs most.
    pub fn admit(&self, token: &Token, roles: &[Role], keys: &PublicKeys) -> Result<(), Refusal> {
        if !roles.contains(&token.role) {
            Err(Refusal::WrongWayIn)
        } else if self.is_revoked(token) || !token.is_genuine(keys) {
            Err(Refusal::NotEnrolled)
        } else {
            Ok(())
        }
    }

    pub fn is_revoked(&self, token: &Token) -> bool {
        self.0.read().get(&token.id).is_some_and(|&until| token.issued <= until)
    }
}

/// Refuses the tokens with this id that have been issued so far.
pub(crate) fn revoke(storage: &dyn Storage, id: TokenId) -> Result<()> {
    storage.locked(|records| {
        let lines = format!("{}\n{id} {}\n", text(records)?.trim_end(), Token::now());
        records.put(REVOKED, lines.trim_start().as_bytes())
    })?;
    // A token that is issued after this call must have a later time.
    std::thread::sleep(std::time::Duration::from_millis(1));
    Ok(())
}

/// Reads an id that an operator typed. Only a server that an earlier release made can have been
/// given ids with no check digits.
pub(crate) fn parse_id(text: &str, is_migrated: bool) -> Result<TokenId> {
    let unchecked = || TokenId::from_unchecked(text).filter(|_| is_migrated);
    text.parse().ok().or_else(unchecked).ok_or(Error::MistypedId)
}

/// Gives an earlier release's lines the present time, so that their ids can be invited again.
pub(crate) fn date_revocations(records: &mut dyn Records) -> Result<()> {
    let dated = |line: &str| match TokenId::from_unchecked(line) {
        Some(id) => format!("{id} {}\n", Token::now()),
        None => format!("{line}\n"),
    };
    let lines: String = text(records)?.lines().filter(|line| !line.is_empty()).map(dated).collect();
    records.put(REVOKED, lines.as_bytes())
}

fn text(records: &mut dyn Records) -> Result<String> {
    Ok(String::from_utf8_lossy(&records.get(REVOKED)?).into_owned())
}
