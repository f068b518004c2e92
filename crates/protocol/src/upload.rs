//! From a device's cells to the request that carries them.

use prio::codec::Encode;
use prio::vdaf::Client;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{Invitation, Randomiser, ReportId, Token, VerifiedStatus, WireRequest, vdaf};

/// One device's contribution to one epoch, as two shares. Either alone is random.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Upload {
    /// Whose it is.
    pub token: Token,
    /// The [digest](crate::Status::digest) of the status that it was made for.
    pub status: [u8; 32],
    /// New for each try.
    pub nonce: [u8; 16],
    /// What both servers need to check the proofs.
    pub public_share: ByteBuf,
    /// The coordinator's share, which is a seed, sealed to its keys.
    pub helper_share: ByteBuf,
    /// The relay's share, of eight bytes a cell.
    pub leader_share: ByteBuf,
}

/// The contribution of a device that has no relay.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Report {
    /// Whose it is.
    pub token: Token,
    /// The [digest](crate::Status::digest) of the status that it was made for.
    pub status: [u8; 32],
    /// What the [`Randomiser`] gave. Only where the terms have no noise are they the true cells.
    pub cells: Vec<u32>,
}

/// Why no request could be made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the upload does not fit the coordinator's terms or keys")]
pub struct InvalidUpload;

impl VerifiedStatus {
    /// The request that adds 1 to `cells`, which the terms must [admit](crate::Terms::admits).
    ///
    /// For a relay, call it anew for each try: the servers count a token once. With no relay,
    /// send the same bytes again, since each call spends the epsilon anew.
    pub fn upload(
        &self,
        invitation: &Invitation,
        cells: &[u32],
    ) -> Result<WireRequest, InvalidUpload> {
        let (terms, token, status) = (self.status.terms, invitation.token, self.status.digest());
        if !terms.admits(cells, invitation.is_relayed()) {
            return Err(InvalidUpload);
        }
        let cells = match (invitation.is_relayed(), Randomiser::new(&terms)) {
            (true, _) if !invitation.transparent => {
                return self.split(token, cells).map(WireRequest::Upload).ok_or(InvalidUpload);
            }
            (false, Some(randomiser)) => randomiser.randomise(cells.first().copied()),
            _ => cells.to_vec(),
        };
        Ok(WireRequest::Report(Report { token, status, cells }))
    }

    fn split(&self, token: Token, cells: &[u32]) -> Option<Upload> {
        let mut vector = vec![false; self.status.terms.cells as usize];
        cells.iter().for_each(|&cell| vector[cell as usize] = true);
        let (status, nonce) = (self.status.digest(), rand::random());
        let (public, shares) =
            vdaf::new(&self.status.terms)?.shard(&status, &vector, &nonce).ok()?;
        let mut upload = Upload {
            token,
            status,
            nonce,
            public_share: public.get_encoded().ok()?.into(),
            helper_share: ByteBuf::new(),
            leader_share: shares[0].get_encoded().ok()?.into(),
        };
        let helper_share = shares[1].get_encoded().ok()?;
        upload.helper_share = self.keys.seal(&helper_share, &upload.binding())?.into();
        Some(upload)
    }
}

impl Upload {
    /// Which try of which device it is.
    pub fn id(&self) -> ReportId {
        ReportId { device: self.token.id, nonce: self.nonce }
    }

    /// What the helper's share is sealed with, so that it cannot be moved to another upload.
    pub fn binding(&self) -> Vec<u8> {
        [&self.status[..], &self.token.id.0, &self.nonce, &self.public_share].concat()
    }
}
