//! A small HTTP server on loopback, which answers for a node or spoils what passes to one.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;

use serde_json::Value;

#[derive(Default)]
pub struct Request {
    pub method: String,
    pub path: String,
    /// By name in lower case.
    pub headers: HashMap<String, String>,
    pub body: String,
}

pub struct Reply(pub u16, pub String);

impl Reply {
    pub fn of(status: u16, body: Value) -> Option<Self> {
        Some(Self(status, body.to_string()))
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.1).unwrap()
    }
}

/// What the real node says to a request.
pub fn forward(request: &Request) -> Reply {
    let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().new_agent();
    let head =
        ureq::http::Request::builder().method(request.method.as_str()).uri(super::node() + &request.path);
    let mut response =
        agent.run(head.header("content-type", "application/json").body(&request.body).unwrap()).unwrap();
    Reply(response.status().as_u16(), response.body_mut().read_to_string().unwrap())
}

/// Serves one request at a time until the tests end, and returns the URL. `None` hangs up without a reply.
pub fn serve(answer: impl FnMut(&Request) -> Option<Reply> + Send + 'static) -> String {
    listen(None, answer)
}

pub fn listen(
    tls: Option<Arc<rustls::ServerConfig>>,
    mut answer: impl FnMut(&Request) -> Option<Reply> + Send + 'static,
) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http{}://{}", if tls.is_some() { "s" } else { "" }, listener.local_addr().unwrap());
    thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            // A client may leave at any point.
            let _ = match &tls {
                Some(tls) => exchange(
                    rustls::StreamOwned::new(rustls::ServerConnection::new(tls.clone()).unwrap(), socket),
                    &mut answer,
                ),
                None => exchange(socket, &mut answer),
            };
        }
    });
    url
}

fn exchange(socket: impl Read + Write, answer: &mut impl FnMut(&Request) -> Option<Reply>) -> io::Result<()> {
    let mut socket = BufReader::new(socket);
    let head = socket.by_ref().lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let head = head.collect::<io::Result<Vec<_>>>()?;
    let mut start = head.first().ok_or(io::ErrorKind::UnexpectedEof)?.split(' ').map(str::to_owned);
    let headers = head.iter().filter_map(|line| line.split_once(": "));
    let mut request = Request {
        method: start.next().unwrap(),
        path: start.next().unwrap(),
        headers: headers.map(|(name, value)| (name.to_lowercase(), value.to_owned())).collect(),
        body: String::new(),
    };
    if request.headers.contains_key("expect") {
        socket.get_mut().write_all(b"HTTP/1.1 100 Continue\r\n\r\n")?;
    }
    let length = request.headers.get("content-length").map_or(0, |length| length.parse().unwrap());
    socket.by_ref().take(length).read_to_string(&mut request.body)?;
    let Some(Reply(status, body)) = answer(&request) else { return Ok(()) };
    let reply =
        format!("HTTP/1.1 {status} X\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    socket.get_mut().write_all(reply.as_bytes())?;
    socket.get_mut().flush()
}
