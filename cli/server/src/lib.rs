//! Elasticsearch's REST API over a [`Catalog`](shardwell::Catalog).
//!
//! ```
//! use std::io::{Read, Write};
//!
//! use shardwell::{Catalog, Definition};
//! use shardwell_server::{Options, Server, Shutdown};
//!
//! # let dir = tempfile::tempdir()?;
//! let catalog = Catalog::new(dir.path());
//! catalog.create("books", &Definition::default())?;
//!
//! let server = Server::bind(catalog, "127.0.0.1:0", Options::default())?;
//! let (address, shutdown) = (server.address(), Shutdown::default());
//! let running = std::thread::spawn({
//!     let shutdown = shutdown.clone();
//!     move || server.run(&shutdown)
//! });
//!
//! let mut client = std::net::TcpStream::connect(address)?;
//! client.write_all(b"GET /books/_count HTTP/1.0\r\n\r\n")?;
//! let mut reply = String::new();
//! client.read_to_string(&mut reply)?;
//! assert!(reply.contains(r#""count":0"#));
//!
//! shutdown.request();
//! running.join().unwrap()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The crate prints nothing and handles no signal: it logs through [`tracing`], for the program's subscriber. It starts
//! its own threads, and needs no async runtime from its caller.

// A request passes from `http` to a function of `api`, which works on the `node`. None of them uses an
// earlier one.

#![warn(missing_docs)]

mod allowance;
mod api;
mod attendant;
mod error;
mod filter_path;
mod http;
mod metrics;
mod node;
mod options;
mod reply;
mod request;
mod server;
mod server_error;

pub use options::Options;
pub use server::{Server, Shutdown};
pub use server_error::ServerError;

// For this project's other crates. Not a stable API.
#[doc(hidden)]
pub use server::url_of_holder;
