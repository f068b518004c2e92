//! Servers on loopback.

use std::io::{Read, Write};
use std::net::{SocketAddr, TcpStream, UdpSocket};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use nearlore_coordinator::{Identity, Listen, Server, Service};
use nearlore_protocol::*;
use nearlore_quic::QuicTransport;

use crate::secure_sum::as_relay;
use crate::support::*;

fn loopback() -> SocketAddr {
    "127.0.0.1:0".parse().unwrap()
}

fn serve_on(service: Arc<dyn Service>, listen: Listen) -> (Server, Identity) {
    let identity = Identity::generate(&["127.0.0.1"]).unwrap();
    (Server::start(service, &identity, listen).unwrap(), identity)
}

/// With no limit on the rate.
pub fn serve(service: Arc<dyn Service>) -> (Server, Identity) {
    serve_on(service, Listen::on(loopback()).rate(None))
}

pub fn connect((server, identity): &(Server, Identity)) -> QuicTransport {
    QuicTransport::new(&server.address().to_string(), identity.certificate()).unwrap()
}

pub fn ask(transport: &mut QuicTransport, request: &[u8]) -> WireResponse {
    WireResponse::from_bytes(&transport.exchange(request).unwrap()).unwrap()
}

/// The head and the body of the answer.
fn http(address: Option<SocketAddr>, line: &str, body: &[u8]) -> (String, Vec<u8>) {
    let mut stream = TcpStream::connect(address.unwrap()).unwrap();
    let head =
        format!("{line} HTTP/1.1\r\nHost: localhost\r\ncontent-length: {}\r\n\r\n", body.len());
    stream.write_all(&[head.as_bytes(), body].concat()).unwrap();
    let mut answer = Vec::new();
    stream.read_to_end(&mut answer).unwrap();
    let body = answer.split_off(answer.windows(4).position(|end| end == b"\r\n\r\n").unwrap() + 4);
    (String::from_utf8(answer).unwrap(), body)
}

#[test]
fn quic_answers_only_under_the_right_certificate_and_name() {
    let coordinator = start(settings()).0;
    let identity = Identity::generate(&["localhost"]).unwrap();
    let server = Server::start(coordinator.clone(), &identity, Listen::on(loopback())).unwrap();
    let request = WireRequest::Status.to_bytes();
    let ask = |host, identity: &Identity| {
        let address = format!("{host}:{}", server.address().port());
        QuicTransport::new(&address, identity.certificate()).unwrap().exchange(&request)
    };
    assert_eq!(ask("localhost", &identity), Ok(coordinator.handle(&request)));
    let other = Identity::generate(&["localhost"]).unwrap();
    assert!(matches!(ask("localhost", &other), Err(TransportError::Untrusted(_))));
    assert!(matches!(ask("127.0.0.1", &identity), Err(TransportError::Untrusted(_))));
}

#[test]
fn a_silent_coordinator_ends_the_wait() {
    let silent = UdpSocket::bind(loopback()).unwrap();
    let identity = Identity::generate(&["127.0.0.1"]).unwrap();
    let transport =
        QuicTransport::new(&silent.local_addr().unwrap().to_string(), identity.certificate());
    let error = transport.unwrap().idle_timeout(Duration::from_millis(200)).exchange(b"hello");
    assert_eq!(error, Err(TransportError::Unreachable("it did not answer".to_owned())));
}

#[test]
fn only_the_enrolled_may_send_much_and_only_a_relay_often() {
    let (coordinator, issuer) = start(settings_of(200));
    let server = serve_on(coordinator.clone(), Listen::on(loopback()).rate(Some(3)));
    let large = shares(relayed(&*coordinator, &issuer, &[1]));
    let (relay, mut link) = (issuer.invite(Role::Relay), connect(&server));
    let by = |invitation: &Invitation| {
        as_relay(&coordinator, invitation, RelayRequest::Verify(large.clone()))
    };
    assert_eq!(ask(&mut link, &vec![0; 1 << 20]), WireResponse::Refused(Refusal::TooLarge));
    let forged = by(&SecretKeys::generate().1.invite(Role::Relay)).to_bytes();
    assert_eq!(ask(&mut link, &forged), WireResponse::Refused(Refusal::NotEnrolled));
    assert!(matches!(ask(&mut link, &WireRequest::Status.to_bytes()), WireResponse::Status { .. }));
    assert_eq!(
        ask(&mut link, &WireRequest::Status.to_bytes()),
        WireResponse::Refused(Refusal::RateLimited)
    );
    let mut request = by(&relay).to_bytes();
    assert!(request.len() > WireRequest::HEAD_BYTES);
    assert_eq!(ask(&mut link, &request), WireResponse::Refused(Refusal::Invalid));
    request.resize(3 * WireRequest::MAX_BYTES, 0);
    assert_eq!(ask(&mut link, &request), WireResponse::Refused(Refusal::TooLarge));
}

#[test]
fn http_carries_the_same_shares_and_metrics_have_a_port_of_their_own() {
    let (coordinator, issuer) = start(settings_of(5000));
    let relay = Arc::new(relay_of(&coordinator, &issuer));
    let listen = Listen::on(loopback()).http(Some(loopback())).metrics(Some(loopback()));
    let (server, _) = serve_on(relay.clone(), listen);
    let post = |body: &[u8]| {
        WireResponse::from_bytes(&http(server.http_address(), "POST /nearlore", body).1).unwrap()
    };
    let upload = shares(relayed(&*relay, &issuer, &[7]));
    let token = SecretKeys::generate().1.invite(Role::RelayedDevice).token;
    let forged = WireRequest::Upload(Upload { token, ..upload.clone() }).to_bytes();
    assert_eq!(post(&forged), WireResponse::Refused(Refusal::NotEnrolled));
    assert_eq!(post(&WireRequest::Upload(upload).to_bytes()), WireResponse::Accepted);
    assert!(http(server.http_address(), "GET /metrics", b"").0.starts_with("HTTP/1.1 405"));
    let metrics = String::from_utf8(http(server.metrics_address(), "GET /metrics", b"").1).unwrap();
    assert!(
        metrics.contains("# TYPE nearlore_epoch_uploads gauge\nnearlore_epoch_uploads 1\n"),
        "{metrics}"
    );
    assert!(
        metrics.contains("nearlore_turned_away_total{outcome=\"NotEnrolled\"} 1\n"),
        "{metrics}"
    );
    collect(&coordinator, &relay);
    assert_eq!(counts(&coordinator), [(7, 1.0)]);
}

#[test]
fn a_certificate_is_replaced_while_serving_and_clients_with_both_never_notice() {
    let (server, old) = serve(start(settings()).0);
    let new = Identity::generate(&["127.0.0.1"]).unwrap();
    let both = [old.certificate(), new.certificate()].concat();
    let works = |certificates| {
        let mut link = QuicTransport::new(&server.address().to_string(), certificates).unwrap();
        link.exchange(&WireRequest::Status.to_bytes()).is_ok()
    };
    assert_eq!([old.certificate(), &both, new.certificate()].map(works), [true, true, false]);
    server.set_identity(&new).unwrap();
    assert_eq!([old.certificate(), &both, new.certificate()].map(works), [false, true, true]);
}

#[test]
fn http_limits_the_head_and_the_body() {
    let listen = Listen::on(loopback()).http(Some(loopback()));
    let (server, _) = serve_on(start(settings()).0, listen);
    let body = http(server.http_address(), "POST /", &[0; WireRequest::MAX_BYTES + 1]).1;
    assert_eq!(body, WireResponse::Refused(Refusal::TooLarge).to_bytes());

    let mut stream = TcpStream::connect(server.http_address().unwrap()).unwrap();
    stream.write_all(format!("{:a<8192}", "POST / HTTP/1.1\r\nHost: ").as_bytes()).unwrap();
    assert!(std::io::read_to_string(stream).unwrap().starts_with("HTTP/1.1 431"));
}

#[test]
fn an_address_that_ignores_its_refusals_gets_no_more_handshakes() {
    let identity = Identity::generate(&["127.0.0.1"]).unwrap();
    let listen = Listen::on(loopback()).rate(Some(1));
    let server = Server::start(start(settings()).0, &identity, listen).unwrap();
    let connects = |_| {
        let link = QuicTransport::new(&server.address().to_string(), identity.certificate());
        link.unwrap().exchange(&WireRequest::Status.to_bytes()).is_ok()
    };
    assert_eq!([(); 4].map(connects), [true, true, true, false]);
}

#[test]
fn stopping_lets_a_request_under_way_finish() {
    struct Slow(Mutex<mpsc::Sender<()>>);
    impl Service for Slow {
        fn handle(&self, _: &[u8]) -> Vec<u8> {
            self.0.lock().unwrap().send(()).unwrap();
            std::thread::sleep(Duration::from_millis(300));
            WireResponse::Accepted.to_bytes()
        }
        fn admit(&self, _: &Token) -> Result<(), Refusal> {
            Err(Refusal::NotEnrolled)
        }
        fn reload(&self) -> nearlore_coordinator::Result<()> {
            Ok(())
        }
        fn metrics(&self) -> String {
            String::new()
        }
    }
    let (started, has_started) = mpsc::channel();
    let server = serve(Arc::new(Slow(started.into())));
    let mut link = connect(&server);
    let client = std::thread::spawn(move || ask(&mut link, b"anything"));
    has_started.recv().unwrap();
    drop(server);
    assert_eq!(client.join().unwrap(), WireResponse::Accepted);
}

#[test]
fn a_certificate_is_made_only_for_what_a_client_can_name() {
    for host in ["localhost:24436", "127.0.0.1:80", "https://a.example", "[::1]", "a b", ""] {
        let error = Identity::generate(&["localhost", host]).err().unwrap();
        assert!(error.to_string().starts_with(&format!("“{host}” is not a host name")));
    }
    Identity::generate(&["Shop.example", "*.shop.example", "::1", "10.0.0.1"]).unwrap();
}
