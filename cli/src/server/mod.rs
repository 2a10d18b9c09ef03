//! Elasticsearch's REST API over a data directory.
//!
//! `node` holds the indexes, aliases and open contexts; `api` has one plain function for each route; `http`
//! turns connections into calls of those.

mod error;
mod reply;
mod request;

mod node;

mod api;

mod http;

use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use shardwell::WriterOptions;
use signal_hook::consts::{SIGINT, SIGTERM};

pub use http::Credentials;
use node::Node;

/// How often the main thread looks for a signal and for expired contexts.
const TICK: Duration = Duration::from_millis(50);

/// How long requests under way have to finish after a signal.
const GRACE: Duration = Duration::from_secs(5);

pub struct Options {
    pub data: PathBuf,
    pub writer: WriterOptions,
    pub credentials: Credentials,
    pub max_requests: usize,
    pub search_timeout: Duration,
}

pub struct Server {
    node: Arc<Node>,
    routes: axum::Router,
    signalled: Arc<AtomicBool>,
}

impl Server {
    /// Takes hold of the data directory and its indexes.
    pub fn open(options: Options) -> Result<Self> {
        let signalled = Arc::new(AtomicBool::new(false));
        for signal in [SIGINT, SIGTERM] {
            // A second signal does not wait. Every acknowledged write is in a log.
            signal_hook::flag::register_conditional_shutdown(signal, 128 + signal, signalled.clone())?;
            signal_hook::flag::register(signal, signalled.clone())?;
        }
        // The usual soft limit of 1,024 files would allow about 250 connections.
        rlimit::increase_nofile_limit(u64::MAX)?;
        let node = Arc::new(Node::open(options.data, options.writer, options.search_timeout)?);
        let routes = http::router(node.clone(), options.credentials, options.max_requests);
        Ok(Self { node, routes, signalled })
    }

    /// Serves until a signal, and tells whether every index was committed then.
    pub fn run(self, listener: TcpListener) -> Result<bool> {
        let connections = http::Connections::accept(listener, self.routes)?;
        while !self.signalled.load(Ordering::Relaxed) {
            thread::sleep(TICK);
            self.node.contexts.expire();
        }
        connections.close(GRACE);
        Ok(self.node.catalog.commit_all())
    }
}
