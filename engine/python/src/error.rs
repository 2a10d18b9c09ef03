//! The libraries' errors, as the exceptions of `shardwell.errors`.

use std::fmt::Display;

use pyo3::prelude::*;
use shardwell::ErrorKind as Engine;
use shardwell_ingest::ErrorKind as Ingest;
use shardwell_remote::ErrorKind as Remote;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The names of the exceptions that other modules raise or look for.
pub mod class {
    pub const BASE: &str = "Error";
    pub const DOCUMENT: &str = "DocumentError";
    pub const INPUT: &str = "InputError";
    pub const LOCKED: &str = "LockedError";
    pub const MAPPING: &str = "MappingError";
    pub const NO_INDEX: &str = "IndexNotFoundError";
    pub const REQUEST: &str = "RequestError";
    pub const STORAGE: &str = "StorageError";
    pub const UNSUPPORTED: &str = "UnsupportedError";
}

/// An exception to be, which can be made without the interpreter's lock.
pub struct Error {
    pub class: &'static str,
    pub message: String,
    pub hint: Option<String>,
    /// Of a rejected document: its place among those given, or its line in a file.
    pub position: Option<u64>,
}

impl Error {
    pub fn new(class: &'static str, message: impl Display) -> Self {
        Self { class, message: message.to_string(), hint: None, position: None }
    }

    pub fn request(message: impl Display) -> Self {
        Self::new(class::REQUEST, message)
    }

    pub fn with_hint(self, hint: Option<&str>) -> Self {
        Self { hint: hint.map(str::to_owned), ..self }
    }

    /// Says where, in front of what went wrong.
    pub fn within(self, place: impl Display) -> Self {
        Self { message: format!("{place}: {}", self.message), ..self }
    }

    pub fn into_exception(self, py: Python<'_>) -> PyResult<Bound<'_, PyAny>> {
        let exception =
            py.import("shardwell.errors")?.getattr(self.class)?.call1((self.message, self.hint))?;
        self.position.map(|position| exception.setattr("position", position)).transpose()?;
        Ok(exception)
    }
}

fn class_of(kind: Engine) -> &'static str {
    match kind {
        Engine::InvalidMapping => class::MAPPING,
        Engine::InvalidDocument => class::DOCUMENT,
        Engine::Unsupported => class::UNSUPPORTED,
        Engine::AmbiguousQuery => "AmbiguousQueryError",
        Engine::IndexNotFound => class::NO_INDEX,
        Engine::IndexExists => "IndexExistsError",
        Engine::DocumentMissing => "DocumentNotFoundError",
        Engine::Locked => class::LOCKED,
        Engine::IndexClosed | Engine::Blocked => "BlockedError",
        Engine::Timeout => "SearchTimeoutError",
        Engine::Corrupt => "CorruptError",
        Engine::NewerFormat => "NewerFormatError",
        Engine::Io => class::STORAGE,
        _ => class::REQUEST,
    }
}

fn class_of_ingest(kind: Ingest) -> &'static str {
    match kind {
        Ingest::Engine(kind) => class_of(kind),
        Ingest::Input => class::INPUT,
        Ingest::Io => class::STORAGE,
        _ => class::REQUEST,
    }
}

impl From<shardwell::Error> for Error {
    fn from(cause: shardwell::Error) -> Self {
        Self::new(class_of(cause.kind()), &cause).with_hint(cause.hint())
    }
}

impl From<shardwell_ingest::Error> for Error {
    fn from(cause: shardwell_ingest::Error) -> Self {
        Self::new(class_of_ingest(cause.kind()), &cause).with_hint(cause.hint())
    }
}

impl From<shardwell_remote::Error> for Error {
    fn from(cause: shardwell_remote::Error) -> Self {
        let class = match cause.kind() {
            Remote::Engine(kind) => class_of(kind),
            Remote::Ingest(kind) => class_of_ingest(kind),
            _ => class::REQUEST,
        };
        Self::new(class, &cause).with_hint(cause.hint())
    }
}

impl From<serde_json::Error> for Error {
    /// Without the position, which is in a text that the caller has never seen.
    fn from(cause: serde_json::Error) -> Self {
        let place = format!(" at line {} column {}", cause.line(), cause.column());
        Self::request(cause.to_string().trim_end_matches(&place))
    }
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        Python::attach(|py| error.into_exception(py).map_or_else(|failure| failure, PyErr::from_value))
    }
}
