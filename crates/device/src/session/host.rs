//! What a session needs from the program around it.

use nearlore_api::{Code, Result, Share};
use parking_lot::Mutex;

use crate::Transport;

/// The program around a [`Session`](super::Session), such as the daemon.
pub trait Host: Send + Sync {
    /// Whether the device's language model can be used without a download.
    fn has_model(&self) -> bool {
        true
    }

    /// The same for its embedder.
    fn has_embedder(&self) -> bool {
        true
    }

    /// Loads the language model, so that this takes nothing from a request's budget.
    fn load_model(&self) -> Result<()> {
        Ok(())
    }

    /// The same before maintenance, which unlike other requests can always wait for a download.
    fn fetch_models(&self) -> Result<()> {
        self.load_model()
    }

    /// Hears what share of an import of chats is done, from 0 to 1, and `None` when it has ended.
    fn report_import(&self, _share: Option<f32>) {}

    /// What the user has agreed to share, if anything.
    fn consent(&self) -> Result<Option<Share>>;

    /// Whether [`Self::consent`] outlasts the program, and so would show one that the user gave to an
    /// earlier release.
    fn stores_consent(&self) -> bool {
        false
    }

    /// Keeps a new consent, or with `None` withdraws it.
    fn set_consent(&self, consent: Option<Share>) -> Result<()>;

    /// The way to a coordinator or a relay.
    fn connect(&self, address: &str, certificate: Option<&str>) -> Result<Box<dyn Transport>> {
        connect_quic(address, certificate)
    }
}

/// An app that embeds the library.
#[derive(Default)]
pub(super) struct InProcess(Mutex<Option<Share>>);

impl Host for InProcess {
    fn consent(&self) -> Result<Option<Share>> {
        Ok(self.0.lock().clone())
    }

    fn set_consent(&self, consent: Option<Share>) -> Result<()> {
        *self.0.lock() = consent;
        Ok(())
    }
}

/// A QUIC transport to `host:port` that trusts only these PEM certificates.
#[cfg(feature = "quic")]
pub fn connect_quic(address: &str, certificate: Option<&str>) -> Result<Box<dyn Transport>> {
    let certificate = certificate.ok_or_else(|| {
        Code::InvalidInput.because("a QUIC address needs the server's certificate")
    })?;
    Ok(Box::new(crate::QuicTransport::new(address, certificate).map_err(crate::Error::from)?))
}

/// Fails, because this build has no QUIC.
#[cfg(not(feature = "quic"))]
pub fn connect_quic(_address: &str, _certificate: Option<&str>) -> Result<Box<dyn Transport>> {
    Err(Code::InvalidInput.because("this build has no QUIC; supply a transport"))
}
