//! HTTP to a cluster: addresses, proxies, TLS, credentials, retries and failover. It knows nothing of indexes.
//!
//! A request is sent again whenever its fault may pass, also if it may have taken effect. So whatever the layers
//! above send must be safe to repeat, and [`Client::doubts`] tells them when it has been.

pub mod address;
mod agent;
mod backoff;
mod client;
mod connection;
mod proxy;
mod trust;

pub use client::{Client, parse};
pub use connection::{Connection, Credentials};
