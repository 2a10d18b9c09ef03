//! Watches over the searches of one request: for their memory, and for a client that has gone.

use std::io::{ErrorKind, Write};
use std::net::TcpStream;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use shardwell::Supervisor;

use crate::allowance::Allowance;
use crate::error::{Error, Exception, Result};

/// Between two looks at the connection.
const LOOK_EVERY: Duration = Duration::from_millis(20);

/// The client's end of a connection, for a thread that is busy with its request and so not reading.
pub struct Peer {
    /// Another handle of the connection's socket, which does not block.
    socket: TcpStream,
    /// Whether an earlier reply is only partly sent.
    pub is_backed_up: AtomicBool,
    /// Whether it came when the limit of connections was reached, and may only ask how the server is.
    pub is_surplus: bool,
}

impl Peer {
    pub fn new(socket: TcpStream, is_surplus: bool) -> Self {
        Self { socket, is_backed_up: AtomicBool::new(false), is_surplus }
    }
}

pub struct Attendant {
    pub allowance: Allowance,
    peer: Option<Arc<Peer>>,
    /// HTTP/1.0 has no interim replies.
    may_probe: AtomicBool,
    last_look: Mutex<Instant>,
    /// Why it has ended a search.
    refusal: OnceLock<Error>,
}

impl Attendant {
    pub fn new(allowance: Allowance, peer: Option<Arc<Peer>>, takes_interim_replies: bool) -> Self {
        let (may_probe, last_look) = (AtomicBool::new(takes_interim_replies), Mutex::new(Instant::now()));
        Self { allowance, peer, may_probe, last_look, refusal: OnceLock::new() }
    }

    pub fn is_surplus(&self) -> bool {
        self.peer.as_ref().is_some_and(|peer| peer.is_surplus)
    }

    /// Fails once it has ended a search, with a better reason than the search can give.
    pub fn check(&self) -> Result<()> {
        self.refusal.get().cloned().map_or(Ok(()), Err)
    }

    /// A client that has closed only its sending side still waits for the reply, and looks the same as one that has
    /// gone. An interim reply tells them apart: the second one's machine answers it with a reset.
    fn has_gone(&self, peer: &Peer) -> bool {
        match peer.socket.peek(&mut [0]) {
            Ok(0) if !peer.is_backed_up.load(Relaxed) && self.may_probe.swap(false, Relaxed) => (&peer
                .socket)
                .write_all(b"HTTP/1.1 100 Continue\r\n\r\n")
                .is_err_and(|cause| cause.kind() != ErrorKind::WouldBlock),
            Ok(_) => !matches!(peer.socket.take_error(), Ok(None)),
            Err(cause) => !matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted),
        }
    }
}

impl Supervisor for Attendant {
    fn is_cancelled(&self) -> bool {
        if let Some((peer, mut last_look)) = self.peer.as_ref().zip(self.last_look.try_lock())
            && last_look.elapsed() >= LOOK_EVERY
        {
            *last_look = Instant::now();
            if self.has_gone(peer) {
                self.refusal.get_or_init(|| Error::new(Exception::Cancelled, "the client has gone"));
            }
        }
        self.refusal.get().is_some()
    }

    fn admits(&self, bytes: usize) -> bool {
        self.allowance.take_for_reply(bytes).map_err(|refusal| self.refusal.get_or_init(|| refusal)).is_ok()
    }
}
