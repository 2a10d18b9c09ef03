//! What a request can fail with, under Elasticsearch's status codes and exception names.
//!
//! Code tells failures apart by their [`Exception`]. Its status and its name are only for the reply.

use std::fmt::Display;
use std::io;
use std::panic::{self, AssertUnwindSafe};

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use shardwell::{ErrorKind, abridged};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Makes a panic the failure of this work alone.
pub fn catching_panics<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(Error::new(Exception::Internal, "the server met a fault of its own")))
}

/// The class of a failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exception {
    IllegalArgument,
    Parsing,
    BodyMissing,
    Validation,
    MapperParsing,
    QueryShard,
    TooManyBuckets,
    IndexExists,
    InvalidIndexName,
    InvalidAliasName,
    RoutingMissing,
    IndexClosed,
    Unauthenticated,
    Forbidden,
    Blocked,
    IndexNotFound,
    AliasNotFound,
    DocumentMissing,
    ResourceMissing,
    ContextMissing,
    WrongMethod,
    WrongContentType,
    BodyTimeout,
    VersionConflict,
    BodyTooLarge,
    WrongEncoding,
    Overloaded,
    Internal,
    Corrupt,
    NewerFormat,
    Io,
    Locked,
    SearchTimeout,
    DiskFull,
    Cancelled,
}

impl Exception {
    fn status_and_name(self) -> (u16, &'static str) {
        match self {
            Self::IllegalArgument => (400, "illegal_argument_exception"),
            Self::Parsing => (400, "parsing_exception"),
            Self::BodyMissing => (400, "parse_exception"),
            Self::Validation => (400, "action_request_validation_exception"),
            Self::MapperParsing => (400, "mapper_parsing_exception"),
            Self::QueryShard => (400, "query_shard_exception"),
            Self::TooManyBuckets => (400, "too_many_buckets_exception"),
            Self::IndexExists => (400, "resource_already_exists_exception"),
            Self::InvalidIndexName => (400, "invalid_index_name_exception"),
            Self::InvalidAliasName => (400, "invalid_alias_name_exception"),
            Self::RoutingMissing => (400, "routing_missing_exception"),
            Self::IndexClosed => (400, "index_closed_exception"),
            Self::Cancelled => (400, "task_cancelled_exception"),
            Self::Blocked => (403, "cluster_block_exception"),
            Self::Unauthenticated => (401, "security_exception"),
            Self::Forbidden => (403, "security_exception"),
            Self::IndexNotFound => (404, "index_not_found_exception"),
            Self::AliasNotFound => (404, "aliases_not_found_exception"),
            Self::DocumentMissing => (404, "document_missing_exception"),
            Self::ResourceMissing => (404, "resource_not_found_exception"),
            Self::ContextMissing => (404, "search_context_missing_exception"),
            Self::WrongMethod => (405, "illegal_argument_exception"),
            Self::WrongContentType => (406, "media_type_header_exception"),
            Self::BodyTimeout => (408, "timeout_exception"),
            Self::VersionConflict => (409, "version_conflict_engine_exception"),
            Self::BodyTooLarge => (413, "content_too_long_exception"),
            Self::WrongEncoding => (415, "media_type_header_exception"),
            Self::Overloaded => (429, "rejected_execution_exception"),
            Self::Internal => (500, "exception"),
            Self::Corrupt => (500, "corrupt_index_exception"),
            Self::NewerFormat => (500, "index_format_too_new_exception"),
            Self::Io => (500, "i_o_exception"),
            // Not 409, which clients often pass over as a write that lost to a newer one.
            Self::Locked => (503, "lock_obtain_failed_exception"),
            Self::SearchTimeout => (504, "search_timeout_exception"),
            Self::DiskFull => (507, "i_o_exception"),
        }
    }

    fn of(error: &shardwell::Error) -> Self {
        match error.kind() {
            ErrorKind::Syntax => Self::Parsing,
            ErrorKind::Unsearchable => Self::QueryShard,
            _ if error.limit_name() == Some("max_buckets") => Self::TooManyBuckets,
            ErrorKind::InvalidArgument | ErrorKind::Unsupported | ErrorKind::LimitExceeded => {
                Self::IllegalArgument
            }
            ErrorKind::InvalidAction => Self::Validation,
            ErrorKind::InvalidMapping | ErrorKind::InvalidDocument => Self::MapperParsing,
            ErrorKind::IndexExists => Self::IndexExists,
            ErrorKind::InvalidIndexName => Self::InvalidIndexName,
            ErrorKind::InvalidAliasName => Self::InvalidAliasName,
            ErrorKind::RoutingMissing => Self::RoutingMissing,
            ErrorKind::IndexNotFound => Self::IndexNotFound,
            ErrorKind::AliasNotFound => Self::AliasNotFound,
            ErrorKind::DocumentMissing => Self::DocumentMissing,
            ErrorKind::ContextMissing => Self::ContextMissing,
            ErrorKind::VersionConflict => Self::VersionConflict,
            ErrorKind::IndexClosed => Self::IndexClosed,
            ErrorKind::Blocked => Self::Blocked,
            ErrorKind::TemplateNotFound => Self::ResourceMissing,
            ErrorKind::Locked => Self::Locked,
            ErrorKind::Timeout => Self::SearchTimeout,
            ErrorKind::Cancelled => Self::Cancelled,
            ErrorKind::Corrupt => Self::Corrupt,
            ErrorKind::NewerFormat => Self::NewerFormat,
            ErrorKind::Io if error.io_kind() == Some(io::ErrorKind::StorageFull) => Self::DiskFull,
            ErrorKind::Io => Self::Io,
            _ => Self::Internal,
        }
    }
}

impl Serialize for Exception {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (_, name) = self.status_and_name();
        serializer.serialize_str(name)
    }
}

/// Serialises as one cause: the `error` of a bulk item.
#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{reason}")]
pub struct Error {
    #[serde(rename = "type")]
    pub exception: Exception,
    reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    index: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    caused_by: Option<Box<Self>>,
}

impl Error {
    pub fn new(exception: Exception, reason: impl Display) -> Self {
        let reason = abridged(reason.to_string());
        // Clients find a refused mapping or document explained under `caused_by`, and match on these openings.
        let caused_by = (exception == Exception::MapperParsing).then(|| Box::new(Self::argument(&reason)));
        let reason = match exception {
            Exception::Validation => format!("Validation Failed: 1: {reason};"),
            Exception::TooManyBuckets => format!("Trying to create too many buckets: {reason}"),
            _ => reason,
        };
        Self { exception, reason, index: None, caused_by }
    }

    pub fn argument(reason: impl Display) -> Self {
        Self::new(Exception::IllegalArgument, reason)
    }

    pub fn parsing(reason: impl Display) -> Self {
        Self::new(Exception::Parsing, reason)
    }

    /// Something that the request must have is missing, or two parts of it do not go together.
    pub fn validation(reason: impl Display) -> Self {
        Self::new(Exception::Validation, reason)
    }

    pub fn conflict(reason: impl Display) -> Self {
        Self::new(Exception::VersionConflict, reason)
    }

    pub fn overloaded(reason: impl Display) -> Self {
        Self::new(Exception::Overloaded, reason)
    }

    pub fn no_index(name: &str) -> Self {
        Self::new(Exception::IndexNotFound, format_args!("no such index [{name}]")).of(name)
    }

    /// For a name in a request. `GET /_unknown` reads as an index's name, but is a route that does not exist.
    pub fn unknown_name(name: &str) -> Self {
        if name.starts_with('_') {
            Self::invalid_name(name, "must not start with '_', and there is no such route")
        } else {
            Self::no_index(name)
        }
    }

    fn invalid_name(name: &str, why: impl Display) -> Self {
        Self::new(Exception::InvalidIndexName, format_args!("Invalid index name [{name}], {why}")).of(name)
    }

    pub fn no_context(id: &str) -> Self {
        let reason = format!("No search context found for id [{id}]: it has expired or was closed");
        Self::new(Exception::ContextMissing, reason)
    }

    /// Names the index that the failure is about.
    pub fn of(self, index: &str) -> Self {
        Self { index: Some(abridged(index.to_owned())), ..self }
    }

    pub fn status(&self) -> u16 {
        let (status, _) = self.exception.status_and_name();
        status
    }

    /// The body of a failed request.
    pub fn body(&self) -> Value {
        let mut error = json!(self);
        error["root_cause"] = json!([Self { caused_by: None, ..self.clone() }]);
        json!({"error": error, "status": self.status()})
    }
}

impl From<shardwell::Error> for Error {
    fn from(error: shardwell::Error) -> Self {
        let exception = Exception::of(&error);
        let reason = match error.hint() {
            Some(hint) => format!("{error}; {hint}"),
            None => error.to_string(),
        };
        // Clients match on Elasticsearch's words for a name that is missing or wrong.
        match (exception, error.index_name()) {
            (Exception::IndexNotFound, Some(name)) => Self::unknown_name(name),
            (Exception::InvalidIndexName, Some(name)) => Self::invalid_name(name, reason),
            (_, index) => Self { index: index.map(str::to_owned), ..Self::new(exception, reason) },
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(cause: serde_json::Error) -> Self {
        // serde puts names in backticks, where every other reason has brackets.
        let reason = cause.to_string();
        let parts = reason.split('`').enumerate();
        Self::parsing(
            parts
                .map(|(place, part)| if place % 2 == 1 { format!("[{part}]") } else { part.to_owned() })
                .collect::<String>(),
        )
    }
}
