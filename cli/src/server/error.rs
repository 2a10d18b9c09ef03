//! Failures, with Elasticsearch's status codes and exception names.

use std::fmt::Display;
use std::io;

use serde::Serialize;
use serde_json::{Value, json};
use shardwell::ErrorKind;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Serialises as one cause: the `error` of a bulk item.
#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{reason}")]
pub struct Error {
    #[serde(skip)]
    pub status: u16,
    #[serde(rename = "type")]
    kind: &'static str,
    reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<String>,
}

impl Error {
    pub fn new(status: u16, kind: &'static str, reason: impl Display) -> Self {
        Self { status, kind, reason: reason.to_string(), index: None }
    }

    pub fn argument(reason: impl Display) -> Self {
        Self::new(400, "illegal_argument_exception", reason)
    }

    pub fn parsing(reason: impl Display) -> Self {
        Self::new(400, "parsing_exception", reason)
    }

    /// Something that the request must have is missing, or two parts of it do not go together.
    pub fn validation(reason: impl Display) -> Self {
        Self::new(400, "action_request_validation_exception", reason)
    }

    pub fn conflict(reason: impl Display) -> Self {
        Self::new(409, "version_conflict_engine_exception", reason)
    }

    pub fn overloaded(reason: impl Display) -> Self {
        Self::new(429, "rejected_execution_exception", reason)
    }

    pub fn no_index(name: &str) -> Self {
        Self::new(404, "index_not_found_exception", format_args!("no such index [{name}]")).of(name)
    }

    pub fn io(action: impl Display, cause: io::Error) -> Self {
        Self::new(500, "i_o_exception", format_args!("cannot {action}: {cause}"))
    }

    /// Names the index that the failure is about.
    pub fn of(self, index: &str) -> Self {
        Self { index: Some(index.to_owned()), ..self }
    }

    pub fn is_no_index(&self) -> bool {
        self.kind == "index_not_found_exception"
    }

    /// The body of a failed request.
    pub fn body(&self) -> Value {
        let mut error = json!(self);
        error["root_cause"] = json!([self]);
        json!({"error": error, "status": self.status})
    }
}

impl From<shardwell::Error> for Error {
    fn from(error: shardwell::Error) -> Self {
        let (status, kind) = match error.kind() {
            ErrorKind::Syntax => (400, "parsing_exception"),
            ErrorKind::InvalidArgument | ErrorKind::Unsupported | ErrorKind::LimitExceeded => {
                (400, "illegal_argument_exception")
            }
            ErrorKind::InvalidMapping | ErrorKind::InvalidDocument => (400, "mapper_parsing_exception"),
            ErrorKind::IndexExists => (400, "resource_already_exists_exception"),
            ErrorKind::RoutingMissing => (400, "routing_missing_exception"),
            ErrorKind::IndexNotFound => (404, "index_not_found_exception"),
            ErrorKind::DocumentMissing => (404, "document_missing_exception"),
            ErrorKind::ContextMissing => (404, "search_context_missing_exception"),
            ErrorKind::VersionConflict => (409, "version_conflict_engine_exception"),
            // Not 409, which clients often pass over as a write that lost to a newer one.
            ErrorKind::Locked => (503, "lock_obtain_failed_exception"),
            ErrorKind::Timeout => (504, "search_timeout_exception"),
            ErrorKind::Corrupt => (500, "corrupt_index_exception"),
            ErrorKind::NewerFormat => (500, "index_format_too_new_exception"),
            ErrorKind::Io if error.io_kind() == Some(io::ErrorKind::StorageFull) => (507, "i_o_exception"),
            ErrorKind::Io => (500, "i_o_exception"),
            _ => (500, "exception"),
        };
        match error.hint() {
            Some(hint) => Self::new(status, kind, format_args!("{error}; {hint}")),
            None => Self::new(status, kind, error),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(cause: serde_json::Error) -> Self {
        Self::parsing(cause)
    }
}
