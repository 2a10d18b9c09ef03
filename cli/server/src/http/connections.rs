//! One thread for each connection.
//!
//! The engine blocks: a search computes and a write waits for the disk. On a shared runtime each request
//! would have to move to another thread and back, which costs more than a small search. A connection's
//! requests come one after another anyway, so it gets a thread and a runtime of its own, and is read,
//! answered and written there.

use std::io::{self, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::runtime::Runtime;
use tokio::sync::watch;

use super::stream::Stream;
use crate::attendant::Peer;
use crate::error::Error;

const MAX_CONNECTIONS: usize = 2048;
/// So many more are taken for one quick request, in case that asks how the server is.
const SURPLUS_CONNECTIONS: usize = 64;
const SURPLUS_IDLE_LIMIT: Duration = Duration::from_secs(1);

/// A connection that sends no request for this long is closed. Clients' pools give up theirs sooner.
const IDLE_LIMIT: Duration = Duration::from_mins(10);

/// As much as the threads of a search have, for which the limits on nesting are set.
const STACK_BYTES: usize = 2 << 20;

/// A failed `accept` mostly means that there are no file descriptors left; some may be freed meanwhile.
const ACCEPT_PAUSE: Duration = Duration::from_millis(200);

pub struct Connections {
    /// The acceptor and each open connection hold a receiver, which turns true when the server stops.
    stop: watch::Sender<bool>,
    acceptor: JoinHandle<()>,
}

impl Connections {
    pub fn accept(listener: &TcpListener, routes: Router) -> io::Result<Self> {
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
            move || accept_until_stopped(&runtime, &listener, &routes, &stop)
        };
        let acceptor = thread::Builder::new().name("accept".into()).spawn(accepting)?;
        Ok(Self { stop, acceptor })
    }

    /// Takes no more requests, and waits this long at most for those under way.
    pub fn close(self, grace: Duration) {
        self.stop.send_replace(true);
        // It can only have panicked in the program's own subscriber, which must not cost the last commit.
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
            tracing::warn!(error = cause.to_string(), "cannot take a connection");
            thread::sleep(ACCEPT_PAUSE);
        }
    }
}

fn start(stream: TcpStream, routes: &Router, stop: &watch::Sender<bool>) -> io::Result<()> {
    // One receiver is the acceptor's.
    let open = stop.receiver_count() - 1;
    if open >= MAX_CONNECTIONS + SURPLUS_CONNECTIONS {
        // The client may be gone already, which is no failure of the server's.
        let _ = turn_away(stream);
        return Ok(());
    }
    let (routes, stop) = (routes.clone(), stop.subscribe());
    let peer = Arc::new(Peer::new(stream.try_clone()?, open >= MAX_CONNECTIONS));
    let runtime = new_runtime()?;
    let thread = thread::Builder::new().name("connection".into()).stack_size(STACK_BYTES);
    thread.spawn(move || runtime.block_on(serve(stream, peer, routes, stop))).map(drop)
}

/// An error here is the client's hanging up or not speaking HTTP, and there is nobody to tell.
async fn serve(
    stream: TcpStream,
    peer: Arc<Peer>,
    routes: Router,
    mut stop: watch::Receiver<bool>,
) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let stream = Stream::new(tokio::net::TcpStream::from_std(stream)?, peer.clone());
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).half_close(true).keep_alive(!peer.is_surplus);
    http.header_read_timeout(if peer.is_surplus { SURPLUS_IDLE_LIMIT } else { IDLE_LIMIT });
    let routes = TowerToHyperService::new(routes);
    let service = service_fn(|mut request: hyper::Request<hyper::body::Incoming>| {
        request.extensions_mut().insert(peer.clone());
        routes.call(request)
    });
    let mut connection = std::pin::pin!(http.serve_connection(TokioIo::new(stream), service));
    tokio::select! {
        biased;
        ended = connection.as_mut() => return ended.map_err(io::Error::other),
        _ = stop.wait_for(|&stop| stop) => connection.as_mut().graceful_shutdown(),
    }
    connection.await.map_err(io::Error::other)
}

pub fn too_many() -> Error {
    Error::overloaded(format_args!("the limit of {MAX_CONNECTIONS} connections is reached"))
}

fn turn_away(mut stream: TcpStream) -> io::Result<()> {
    let body = too_many().body().to_string();
    let head = "HTTP/1.1 429 Too Many Requests\r\nconnection: close\r\ncontent-type: application/json";
    stream.write_all(format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len()).as_bytes())?;
    stream.shutdown(Shutdown::Write)
}
