//! From a device's entries to the request that carries them.

use prio::codec::Encode;
use prio::vdaf::Client;
use serde_bytes::ByteBuf;

use crate::{
    Entry, Invitation, Randomiser, Report, Token, Upload, VerifiedStatus, WireRequest, vdaf,
};

/// Why no request could be made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the upload does not fit the coordinator's terms or keys")]
pub struct InvalidUpload;

impl VerifiedStatus {
    /// The request that adds `entries` to the sum, which the terms must [admit](crate::Terms::admits).
    ///
    /// For a relay, call it anew for each try: the servers count a token once. With no relay,
    /// send the same bytes again, since each call spends the epsilon anew.
    pub fn upload(
        &self,
        invitation: &Invitation,
        entries: &[Entry],
    ) -> Result<WireRequest, InvalidUpload> {
        let (terms, token, status) = (self.status.terms, invitation.token, self.status.digest());
        if !terms.admits(entries, invitation.is_relayed()) {
            return Err(InvalidUpload);
        }
        let entries = match (invitation.is_relayed(), Randomiser::new(&terms)) {
            (true, _) if !invitation.transparent => {
                return self.split(token, entries).map(WireRequest::Upload).ok_or(InvalidUpload);
            }
            (false, Some(randomiser)) => randomiser.randomise(entries.first().map(|it| it.cell)),
            _ => entries.to_vec(),
        };
        Ok(WireRequest::Report(Report { token, status, entries }))
    }

    fn split(&self, token: Token, entries: &[Entry]) -> Option<Upload> {
        let (status, nonce) = (self.status.digest(), rand::random());
        let (public, shares) =
            vdaf::new(&self.status.terms)?.shard(&status, &entries.to_vec(), &nonce).ok()?;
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
