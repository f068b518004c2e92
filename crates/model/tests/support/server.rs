//! An HTTP server on loopback that answers as a test tells it to, for injecting faults.

use std::io::{BufRead, BufReader, Read};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

/// Calls `answer` with each request's head and its connection, then closes that. Returns the URL.
pub fn serve(answer: impl Fn(&str, &mut TcpStream) + Send + Sync + 'static) -> String {
    serve_with_body(move |head, _, stream| answer(head, stream))
}

/// As [`serve`], with the request's body after its head.
pub fn serve_with_body(
    answer: impl Fn(&str, &[u8], &mut TcpStream) + Send + Sync + 'static,
) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let answer = Arc::new(answer);
    thread::spawn(move || {
        for stream in listener.incoming().flatten() {
            let answer = Arc::clone(&answer);
            thread::spawn(move || {
                let (mut reader, mut head) = (BufReader::new(stream), String::new());
                while reader.read_line(&mut head).unwrap_or(0) > 2 {}
                let len = header(&head, "content-length").map_or(0, |len| len.parse().unwrap());
                let mut body = vec![0; len];
                reader.read_exact(&mut body).unwrap();
                answer(&head, &body, reader.get_mut());
            });
        }
    });
    url
}

pub fn header<'a>(head: &'a str, name: &str) -> Option<&'a str> {
    let mut headers = head.lines().filter_map(|line| line.split_once(": "));
    Some(headers.find(|(key, _)| key.eq_ignore_ascii_case(name))?.1)
}

/// A loopback URL where nothing listens.
pub fn closed_port() -> String {
    format!("http://{}", TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap())
}
