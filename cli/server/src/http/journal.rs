//! What is logged and counted of a request.
//!
//! A client's text goes only into fields, which a subscriber quotes, and never into a message.

use std::time::Duration;

use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use shardwell::abridged;

use crate::api::Route;
use crate::error::{Error, Exception};
use crate::metrics::Metrics;

/// Of a slow search's body.
const LOGGED_BYTES: usize = 2000;

pub fn answered(metrics: &Metrics, route: Option<&Route>, head: &Parts, status: StatusCode, took: Duration) {
    let is_usual =
        matches!(head.method, Method::GET | Method::HEAD | Method::POST | Method::PUT | Method::DELETE);
    let method = if is_usual { head.method.as_str() } else { "other" };
    let name = route.and_then(|route| route.paths.first()).unwrap_or(&"none");
    metrics.count_request(name, method, status.as_str(), took);
    tracing::debug!(method, path = path(head), status = status.as_u16(), took_ms = millis(took), "a request");
}

/// The client is told of its own mistakes, and they are not the server's concern.
pub fn failed(head: &Parts, error: &Error) {
    let method = head.method.as_str();
    match error.exception {
        Exception::SearchTimeout | Exception::Locked => {
            tracing::warn!(method, path = path(head), error = error.to_string(), "a request failed");
        }
        _ if error.status() >= 500 => {
            tracing::error!(method, path = path(head), error = error.to_string(), "a request failed");
        }
        _ => {}
    }
}

pub fn slow_search(metrics: &Metrics, head: &Parts, body: &str, took: Duration) {
    metrics.slow_searches.inc();
    let body = &body[..body.floor_char_boundary(LOGGED_BYTES)];
    tracing::warn!(path = path(head), took_ms = millis(took), body, "a slow search");
}

fn path(head: &Parts) -> String {
    abridged(head.uri.to_string())
}

fn millis(time: Duration) -> u64 {
    time.as_millis() as u64
}
