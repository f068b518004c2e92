use std::collections::HashSet;
use std::path::{Path, PathBuf};

use nearlore_protocol::{PublicKeys, Refusal, Role, Token, TokenId};
use parking_lot::RwLock;

use crate::{Result, files};

/// Checks enrolment, for a coordinator or a relay.
pub(crate) struct Gate {
    keys: PublicKeys,
    pub node: u8,
    folder: Option<PathBuf>,
    revoked: RwLock<HashSet<TokenId>>,
}

impl Gate {
    pub fn new(keys: PublicKeys, node: u8, folder: Option<&Path>) -> Result<Self> {
        let gate = Self { keys, node, folder: folder.map(Into::into), revoked: RwLock::default() };
        gate.reload().map(|()| gate)
    }

    pub fn reload(&self) -> Result<()> {
        if let Some(folder) = &self.folder {
            *self.revoked.write() = files::revoked(folder)?;
        }
        Ok(())
    }

    /// The signature is checked last, since it costs most.
    pub fn admit(&self, token: &Token, role: Role) -> Result<(), Refusal> {
        if (token.role, token.node) != (role, self.node) {
            return Err(Refusal::WrongWayIn);
        }
        let revoked = self.revoked.read().contains(&token.id);
        if revoked || !token.is_genuine(&self.keys) { Err(Refusal::NotEnrolled) } else { Ok(()) }
    }
}
