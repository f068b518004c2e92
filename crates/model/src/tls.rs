//! HTTPS on ring, which QUIC uses too, so that no second cryptography library is built.

use std::sync::Arc;

use ureq::tls::{RootCerts, TlsConfig};

/// What a ureq agent needs for HTTPS. Without it, the agent panics at its first `https` address.
pub fn tls_config(roots: RootCerts) -> TlsConfig {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but is small and cross-compiles simply"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    TlsConfig::builder().unversioned_rustls_crypto_provider(provider).root_certs(roots).build()
}
