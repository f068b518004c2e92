//! The way to a coordinator or a relay: QUIC, or where UDP is blocked, the host's own HTTPS.

use std::net::IpAddr;
use std::time::Duration;

use nearlore_api::{Code, Result};
use nearlore_device::{Transport, TransportError, session};
use nearlore_protocol::WireResponse;
use ureq::http::Uri;

const CONNECT_LIMIT: Duration = Duration::from_secs(8);
const EXCHANGE_LIMIT: Duration = Duration::from_secs(120);

/// One POST for each exchange.
struct Web {
    agent: ureq::Agent,
    url: Uri,
}

/// `address` is `host:port`, which needs the server's `certificate`, or a URL.
pub fn open(address: &str, certificate: Option<&str>) -> Result<Box<dyn Transport>> {
    let invalid = |why: &str| Code::InvalidInput.because(why);
    if !address.contains("://") {
        return session::connect_quic(address, certificate);
    }
    let url: Uri = address.parse().map_err(|_| invalid("the address is not a URL"))?;
    let host = url.host().and_then(|host| host.trim_matches(['[', ']']).parse::<IpAddr>().ok());
    let is_local = host.is_some_and(|host| host.is_loopback());
    if url.scheme_str() != Some("https") && !(is_local && url.scheme_str() == Some("http")) {
        return Err(invalid("a URL must be https, unless its host is a loopback address"));
    } else if certificate.is_some() {
        return Err(invalid(
            "a URL is verified by the usual authorities; leave the certificate out",
        ));
    }
    let mut config = ureq::Agent::config_builder()
        .timeout_connect(Some(CONNECT_LIMIT))
        .timeout_global(Some(EXCHANGE_LIMIT))
        .tls_config(nearlore_model::tls_config())
        .max_redirects(0);
    if is_local {
        config = config.proxy(None);
    }
    Ok(Box::new(Web { agent: config.build().into(), url }))
}

impl Transport for Web {
    fn exchange(&mut self, request: &[u8]) -> Result<Vec<u8>, TransportError> {
        let post = self.agent.post(&self.url).content_type("application/octet-stream");
        let limit = WireResponse::MAX_BYTES as u64;
        let answer = post
            .send(request)
            .and_then(|answer| answer.into_body().into_with_config().limit(limit).read_to_vec());
        answer.map_err(|error| TransportError::Unreachable(error.to_string()))
    }
}
