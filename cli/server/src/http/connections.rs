//! One thread for each connection.
//!
//! The engine blocks: a search computes and a write waits for the disk. On a shared runtime each request
//! would have to move to another thread and back, which costs more than a small search. A connection's
//! requests come one after another anyway, so it gets a thread and a runtime of its own, and is read,
//! answered and written there.

use std::io::{self, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::runtime::Runtime;
use tokio::sync::watch;

use super::raw_urls::Escaping;
use crate::error::Error;
use crate::options::Warnings;

const MAX_CONNECTIONS: usize = 2048;

/// A connection that sends no request for this long is closed. Clients' pools give up theirs sooner.
const IDLE_LIMIT: Duration = Duration::from_mins(10);

/// As much as a main thread has, for which the limits on nesting are set. Only the part in use is memory.
const STACK_BYTES: usize = 8 << 20;

/// A failed `accept` mostly means that there are no file descriptors left; some may be freed meanwhile.
const ACCEPT_PAUSE: Duration = Duration::from_millis(200);

pub struct Connections {
    /// The acceptor and each open connection hold a receiver, which turns true when the server stops.
    stop: watch::Sender<bool>,
    acceptor: JoinHandle<()>,
}

impl Connections {
    pub fn accept(listener: &TcpListener, routes: Router, warnings: Warnings) -> io::Result<Self> {
        let listener = listener.try_clone()?;
        listener.set_nonblocking(true)?;
        // A blocking `accept` could not be told to stop, and would keep the port and the indexes for good.
        let runtime = new_runtime()?;
        let listener = {
            let _inside = runtime.enter();
            tokio::net::TcpListener::from_std(listener)?
        };
        let stop = watch::Sender::new(false);
        let accepting = {
            let stop = stop.clone();
            move || accept_until_stopped(&runtime, &listener, &routes, &stop, &warnings)
        };
        let acceptor = thread::Builder::new().name("accept".into()).spawn(accepting)?;
        Ok(Self { stop, acceptor })
    }

    /// Takes no more requests, and waits this long at most for those under way.
    pub fn close(self, grace: Duration) {
        self.stop.send_replace(true);
        // It can only have panicked in the caller's own `on_warning`, which must not cost the last commit.
        let _panic = self.acceptor.join();
        let started = Instant::now();
        while !self.stop.is_closed() && started.elapsed() < grace {
            thread::sleep(Duration::from_millis(2));
        }
    }
}

fn new_runtime() -> io::Result<Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}

/// Only the wait is inside the runtime: a connection's own runtime may not be dropped within another.
fn accept_until_stopped(
    runtime: &Runtime,
    listener: &tokio::net::TcpListener,
    routes: &Router,
    stop: &watch::Sender<bool>,
    warnings: &Warnings,
) {
    let mut stopped = stop.subscribe();
    let mut next_connection = async || {
        tokio::select! {
            biased;
            _ = stopped.wait_for(|&stop| stop) => None,
            accepted = listener.accept() => Some(accepted),
        }
    };
    while let Some(accepted) = runtime.block_on(next_connection()) {
        let stream = accepted.and_then(|(stream, _peer)| stream.into_std());
        if let Err(cause) = stream.and_then(|stream| start(stream, routes, stop)) {
            warnings.warn(format_args!("cannot take a connection: {cause}"));
            thread::sleep(ACCEPT_PAUSE);
        }
    }
}

fn start(stream: TcpStream, routes: &Router, stop: &watch::Sender<bool>) -> io::Result<()> {
    // One receiver is the acceptor's.
    if stop.receiver_count() > MAX_CONNECTIONS {
        // The client may be gone already, which is no failure of the server's.
        let _ = turn_away(stream);
        return Ok(());
    }
    let (routes, stop) = (routes.clone(), stop.subscribe());
    let runtime = new_runtime()?;
    let thread = thread::Builder::new().name("connection".into()).stack_size(STACK_BYTES);
    thread.spawn(move || runtime.block_on(serve(stream, routes, stop))).map(drop)
}

/// An error here is the client's hanging up or not speaking HTTP, and there is nobody to tell.
async fn serve(stream: TcpStream, routes: Router, mut stop: watch::Receiver<bool>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let stream = TokioIo::new(Escaping::new(tokio::net::TcpStream::from_std(stream)?));
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(IDLE_LIMIT).half_close(true);
    let mut connection = std::pin::pin!(http.serve_connection(stream, TowerToHyperService::new(routes)));
    tokio::select! {
        biased;
        ended = connection.as_mut() => return ended.map_err(io::Error::other),
        _ = stop.wait_for(|&stop| stop) => connection.as_mut().graceful_shutdown(),
    }
    connection.await.map_err(io::Error::other)
}

fn turn_away(mut stream: TcpStream) -> io::Result<()> {
    let body =
        Error::overloaded(format_args!("the limit of {MAX_CONNECTIONS} connections is reached")).body();
    let body = body.to_string();
    let head = "HTTP/1.1 429 Too Many Requests\r\nconnection: close\r\ncontent-type: application/json";
    stream.write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
    stream.shutdown(Shutdown::Write)
}
