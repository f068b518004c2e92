use std::fs;
use std::path::Path;
use std::sync::Arc;

use nearlore_protocol::ALPN;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, pem::PemObject};

use crate::{Error, Result, files};

const KEY_FILE: &str = "key.pem";

/// The certificate by which devices know a coordinator or a relay, and its private key.
#[derive(Clone, PartialEq, Eq)]
pub struct Identity {
    certificate: String,
    key: String,
}

impl Identity {
    /// The certificate's name in a server's folder. It may be replaced by a chain from a
    /// certificate authority, with its key in `key.pem`.
    pub const CERTIFICATE_FILE: &str = "certificate.pem";

    /// A new self-signed certificate for these host names or IP addresses.
    pub fn generate(hosts: &[impl AsRef<str>]) -> Result<Self> {
        let hosts: Vec<String> = hosts.iter().map(|host| host.as_ref().to_owned()).collect();
        let is_name = |host: &str| ServerName::try_from(host.trim_start_matches("*.")).is_ok();
        if let Some(host) = hosts.iter().find(|host| !is_name(host)) {
            return Err(Error::BadHost(host.clone()));
        }
        // With the default, P-384, signatures would be most of the cost of an upload.
        let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).map_err(unusable)?;
        let made = rcgen::CertificateParams::new(hosts).and_then(|params| params.self_signed(&key));
        Ok(Self { certificate: made.map_err(unusable)?.pem(), key: key.serialize_pem() })
    }

    /// Reads what [`Self::save`] wrote.
    pub fn load(folder: &Path) -> Result<Self> {
        let read =
            |name| fs::read_to_string(folder.join(name)).map_err(Error::io(folder.join(name)));
        Ok(Self { certificate: read(Self::CERTIFICATE_FILE)?, key: read(KEY_FILE)? })
    }

    /// Writes the certificate, and the key to a file that only its owner can read.
    pub fn save(&self, folder: &Path) -> Result<()> {
        let certificate = folder.join(Self::CERTIFICATE_FILE);
        files::create_folder(folder)?;
        files::write_secret(&folder.join(KEY_FILE), &self.key)?;
        nearlore_files::write(&certificate, &self.certificate).map_err(Error::io(certificate))
    }

    /// Deletes what [`Self::save`] wrote, and the folder if that leaves it empty.
    pub fn delete(folder: &Path) -> Result<()> {
        files::remove(&folder.join(Self::CERTIFICATE_FILE))?;
        files::remove(&folder.join(KEY_FILE))?;
        _ = fs::remove_dir(folder);
        Ok(())
    }

    /// The certificate as PEM, to ship with the app.
    pub fn certificate(&self) -> &str {
        &self.certificate
    }

    pub(crate) fn tls(&self) -> Result<rustls::ServerConfig> {
        let chain = CertificateDer::pem_slice_iter(self.certificate.as_bytes())
            .collect::<Result<_, _>>()
            .map_err(unusable)?;
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes()).map_err(unusable)?;
        let builder = rustls::ServerConfig::builder_with_provider(Arc::new(ring()));
        let builder =
            builder.with_protocol_versions(&[&rustls::version::TLS13]).map_err(unusable)?;
        let mut tls =
            builder.with_no_client_auth().with_single_cert(chain, key).map_err(unusable)?;
        tls.alpn_protocols = vec![ALPN.to_vec()];
        tls.send_tls13_tickets = 0;
        Ok(tls)
    }
}

/// Named explicitly: if a host brings a second provider, rustls has no default.
#[allow(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but is small and cross-compiles simply"
)]
pub(crate) fn ring() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

fn unusable(cause: impl ToString) -> Error {
    Error::Identity(cause.to_string())
}
