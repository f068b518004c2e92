//! HTTPS on ring, which QUIC uses too, so that no second cryptography library is built.

use std::sync::Arc;

use ureq::tls::{RootCerts, TlsConfig};

/// What a ureq agent needs for HTTPS. Without it, the agent panics at its first `https` address.
pub fn tls_config() -> TlsConfig {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but is small and cross-compiles simply"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let roots = authorities(std::env::consts::OS);
    TlsConfig::builder().unversioned_rustls_crypto_provider(provider).root_certs(roots).build()
}

/// The system's certificate authorities, which include a company's private ones. Android's can be
/// asked only through Java, and the verifier panics unless the app has set that up. Mozilla's list
/// stands in there.
fn authorities(os: &str) -> RootCerts {
    if os == "android" { RootCerts::WebPki } else { RootCerts::PlatformVerifier }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_android_does_without_the_systems_verifier() {
        assert!(matches!(authorities("android"), RootCerts::WebPki));
        for os in ["linux", "macos", "ios", "windows"] {
            assert!(matches!(authorities(os), RootCerts::PlatformVerifier), "{os}");
        }
    }
}
