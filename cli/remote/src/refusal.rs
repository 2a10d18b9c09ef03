//! What a cluster says when it cannot do something, and whether asking again can help.

use std::fmt::{self, Display};

use serde_json::Value;

/// The causes that a lost or overloaded node gives, whatever status carries them.
const PASSING: [&str; 11] = [
    "connect_transport_exception",
    "es_rejected_execution_exception",
    "illegal_index_shard_state_exception",
    "no_shard_available_action_exception",
    "node_closed_exception",
    "node_disconnected_exception",
    "node_not_connected_exception",
    "rejected_execution_exception",
    CONTEXT_MISSING,
    "shard_not_found_exception",
    "unavailable_shards_exception",
];

pub const CONTEXT_MISSING: &str = "search_context_missing_exception";

/// A parser's list of all that it expected, or a proxy's page, is cut to this.
const LONGEST_REASON: usize = 400;

/// The failure of a request, of one item in it, or of some shards.
#[derive(Clone, Debug)]
pub struct Refusal {
    pub status: u16,
    /// The type of the error, and of each of its causes.
    kinds: Vec<String>,
    pub reason: String,
}

impl Refusal {
    pub fn new(status: u16, reason: impl Display) -> Self {
        Self { status, kinds: Vec::new(), reason: reason.to_string() }
    }

    /// From a reply's body, which need not be JSON if a proxy wrote it.
    pub fn of_reply(status: u16, body: &str) -> Self {
        match serde_json::from_str::<Value>(body) {
            Ok(reply) if reply["error"].is_object() => Self::of_error(status, &reply["error"]),
            _ => Self::new(status, shortened(body)),
        }
    }

    /// From Elasticsearch's error object, or its list of shard failures.
    pub fn of_error(status: u16, error: &Value) -> Self {
        let mut refusal = Self::new(status, "");
        let mut reasons = Vec::new();
        refusal.gather(error, &mut reasons);
        refusal.reason = shortened(&reasons.join(": "));
        refusal
    }

    fn gather<'a>(&mut self, error: &'a Value, reasons: &mut Vec<&'a str>) {
        self.kinds.extend(error["type"].as_str().map(str::to_owned));
        let reason = error["reason"].as_str().and_then(|reason| reason.lines().next());
        let is_news = |reason: &&str| {
            *reason != "all shards failed" && !reasons.iter().any(|known| known.contains(reason))
        };
        reasons.extend(reason.filter(is_news));
        let causes = ["reason", "root_cause", "failed_shards", "caused_by"].map(|key| &error[key]);
        let causes = causes.into_iter().chain(error.as_array().into_iter().flatten());
        causes
            .filter(|cause| cause.is_object() || cause.is_array())
            .for_each(|cause| self.gather(cause, reasons));
    }

    pub fn is(&self, kind: &str) -> bool {
        self.kinds.iter().any(|known| known == kind)
    }

    pub fn may_pass(&self) -> bool {
        matches!(self.status, 429 | 502..=504) || PASSING.iter().any(|kind| self.is(kind))
    }

    /// Whether one document is at fault, and not the index or the cluster.
    pub fn blames_document(&self) -> bool {
        matches!(self.status, 400 | 404 | 409 | 413)
            && !self.is("index_not_found_exception")
            && !self.is("index_closed_exception")
    }
}

fn shortened(text: &str) -> String {
    let mut words = text.split_whitespace();
    let mut short = String::new();
    while short.len() < LONGEST_REASON {
        let Some(word) = words.next() else { return short.trim_end().to_owned() };
        short.extend(word.chars().take(LONGEST_REASON).chain([' ']));
    }
    short + "…"
}

impl Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let reason = if self.reason.is_empty() { "no reason was given" } else { &self.reason };
        match self.kinds.first() {
            Some(kind) => write!(f, "{reason} ({kind})"),
            None => write!(f, "{reason} (status {})", self.status),
        }
    }
}
