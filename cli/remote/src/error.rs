//! The one error type: what went wrong, where, and what to do about it.
//!
//! An error that a cluster gave keeps its [`Refusal`], so that retries go by its status and its types, and never
//! by its wording.

use std::fmt::{self, Display};

use crate::refusal::Refusal;

/// The result of a fallible call into this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of an [`Error`], for programs that react to some and not to others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A URL, the credentials or an option cannot work, whatever the cluster holds.
    Usage,
    /// A proxy, a certificate or a credential cannot be used as it is given.
    Configuration,
    /// No node answered, or none took the request in the time allowed.
    Unavailable,
    /// The cluster needs other credentials.
    Unauthorized,
    /// The cluster refused, with the status of [`Error::status`].
    Refused,
    /// A reply is not what OpenSearch or Elasticsearch would give.
    BadReply,
    /// A reply lacks a part of the answer.
    Incomplete,
    /// A reading lost its view of the index. Reading again from the start can succeed.
    ViewLost,
    /// There is no such index on the cluster.
    IndexNotFound,
    /// The target already exists.
    IndexExists,
    /// The name stands for several indexes, and this takes one.
    SeveralIndexes,
    /// A definition or a request has something that the other side cannot take.
    Unsupported,
    /// A document cannot be copied or written.
    InvalidDocument,
    /// The target is an unfinished move of other documents, or with other options.
    OtherMove,
    /// A copy does not hold what was sent to it.
    Mismatch,
    /// The operating system refused a read or a write.
    Io,
    /// The local engine refused, with an error of this kind.
    Engine(shardwell::ErrorKind),
    /// Reading or writing a file failed, with an error of this kind.
    Ingest(shardwell_ingest::ErrorKind),
}

/// An error from talking to a cluster, or from a move.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
    refusal: Option<Box<Refusal>>,
}

impl Error {
    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What the user can do about it, where that is known.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    /// The HTTP status of an error of kind [`ErrorKind::Refused`].
    pub fn status(&self) -> Option<u16> {
        self.refusal().map(|refusal| refusal.status)
    }

    pub(crate) fn refusal(&self) -> Option<&Refusal> {
        self.refusal.as_deref()
    }

    /// Whether the cluster refused with this type of exception, or for a cause of that type.
    pub(crate) fn is(&self, exception: &str) -> bool {
        self.refusal().is_some_and(|refusal| refusal.is(exception))
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), hint: None, refusal: None }
    }

    pub(crate) fn usage(message: impl Display, hint: impl Display) -> Self {
        Self::new(ErrorKind::Usage, message).with_hint(hint)
    }

    pub(crate) fn configuration(message: impl Display) -> Self {
        Self::new(ErrorKind::Configuration, message)
    }

    /// As the engine would refuse a request that does not fit the index.
    pub(crate) fn argument(message: impl Display) -> Self {
        Self::new(ErrorKind::Engine(shardwell::ErrorKind::InvalidArgument), message)
    }

    pub(crate) fn with_hint(self, hint: impl Display) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
    }

    /// Says what was being done, in front of what went wrong.
    pub(crate) fn within(self, doing: impl Display) -> Self {
        Self { message: format!("{doing}: {}", self.message), ..self }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        let error = Self::new(ErrorKind::Refused, &refusal);
        Self { refusal: Some(Box::new(refusal)), ..error }
    }
}

impl From<shardwell::Error> for Error {
    fn from(cause: shardwell::Error) -> Self {
        let hint = cause.hint().map(str::to_owned);
        Self { hint, ..Self::new(ErrorKind::Engine(cause.kind()), cause) }
    }
}

impl From<shardwell_ingest::Error> for Error {
    fn from(cause: shardwell_ingest::Error) -> Self {
        let hint = cause.hint().map(str::to_owned);
        Self { hint, ..Self::new(ErrorKind::Ingest(cause.kind()), cause) }
    }
}

impl From<std::io::Error> for Error {
    fn from(cause: std::io::Error) -> Self {
        Self::new(ErrorKind::Io, cause)
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
