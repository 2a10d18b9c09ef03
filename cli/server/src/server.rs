//! A server's life: it takes an address and a directory, answers until it is told to stop, and commits.

use std::fmt;
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use shardwell::Catalog;

use crate::http::{self, Connections};
use crate::node::Node;
use crate::options::{Credentials, Options};
use crate::server_error::ServerError;

/// How often [`Server::run`] looks for a shutdown and for what has expired.
const TICK: Duration = Duration::from_millis(50);

/// How long requests under way have to finish after a shutdown.
const GRACE: Duration = Duration::from_secs(5);

/// Before its URL, this is how a server names itself in the locks that it holds.
const HOLDER: &str = "shardwell serve at ";

/// A server that holds its address, its data directory and the write lock of each index there.
///
/// Dropping it lets go of them, which waits for the merges that are running.
pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    node: Arc<Node>,
    routes: axum::Router,
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("address", &self.address).finish_non_exhaustive()
    }
}

impl Server {
    /// Listens on `HOST:PORT` and opens the catalog's indexes. Port 0 takes a free one. An address other than
    /// loopback needs a password or an API key. Clients that connect now wait for [`Self::run`].
    pub fn bind(catalog: Catalog, address: &str, options: Options) -> Result<Self, ServerError> {
        let listener = listen(address, &options.credentials)?;
        let address = listener.local_addr().map_err(ServerError::io(format!("listen on {address}")))?;
        let node = Arc::new(Node::open(catalog, &options, format!("{HOLDER}http://{address}"))?);
        let routes = http::router(node.clone(), &options);
        Ok(Self { listener, address, node, routes })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Its address as a URL, without a final slash.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Answers requests until a shutdown is requested. Then it gives those under way five seconds to finish,
    /// and commits every index.
    pub fn run(&self, shutdown: &Shutdown) -> Result<(), ServerError> {
        let connections = Connections::accept(&self.listener, self.routes.clone())
            .map_err(ServerError::io("take connections"))?;
        while !shutdown.is_requested() {
            thread::sleep(TICK);
            self.node.tidy();
        }
        connections.close(GRACE);
        self.node.tasks.stop_all();
        self.node.indexes.commit_all()
    }
}

/// Tells [`Server::run`] to stop, from any thread. Its clones are the same switch.
#[derive(Clone, Debug, Default)]
pub struct Shutdown(Arc<AtomicBool>);

impl Shutdown {
    /// Asks for the shutdown, and returns at once.
    pub fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Setting the flag requests the shutdown, which is as much as a signal handler may do.
impl From<Arc<AtomicBool>> for Shutdown {
    fn from(flag: Arc<AtomicBool>) -> Self {
        Self(flag)
    }
}

/// The URL of the server whose hold on an index caused this error, if that is what did.
pub fn url_of_holder(error: &shardwell::Error) -> Option<&str> {
    error.lock_holder()?.strip_prefix(HOLDER)?.split(' ').next()
}

fn listen(address: &str, credentials: &Credentials) -> Result<TcpListener, ServerError> {
    let resolved: Vec<SocketAddr> = match address.to_socket_addrs() {
        Ok(resolved) => resolved.collect(),
        Err(cause) => return Err(ServerError::InvalidAddress { address: address.to_owned(), cause }),
    };
    if credentials.has_blank() {
        return Err(ServerError::BlankCredentials);
    }
    if credentials.is_empty() && resolved.iter().any(|address| !address.ip().is_loopback()) {
        return Err(ServerError::Unprotected(address.to_owned()));
    }
    TcpListener::bind(&resolved[..]).map_err(ServerError::io(format!("listen on {address}")))
}
