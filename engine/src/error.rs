//! The one error type: what went wrong, where, and what to do about it.

use std::fmt;
use std::io;
use std::path::Path;

/// The result of a fallible call into this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of an [`Error`], for programs that react to some and not to others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A request is not well-formed: bad JSON, an unknown key, a syntax error in a query string.
    Syntax,
    /// A request is well-formed, but a value in it makes no sense here.
    InvalidArgument,
    /// A mapping or a setting is wrong, or conflicts with the index's own.
    InvalidMapping,
    /// A document does not fit the mapping. The writer stays usable.
    InvalidDocument,
    /// A request uses a part of Elasticsearch's language that is not implemented.
    Unsupported,
    /// An input is past a stated limit.
    LimitExceeded,
    /// There is no index at the path.
    IndexNotFound,
    /// There already is an index at the path.
    IndexExists,
    /// An update names a document that does not exist.
    DocumentMissing,
    /// The mapping requires a routing key and none was given.
    RoutingMissing,
    /// A conditional write found another version than it expected.
    VersionConflict,
    /// Another writer or reindex holds the index.
    Locked,
    /// A point in time has expired or was closed.
    ContextMissing,
    /// A search ran past its time limit.
    Timeout,
    /// A file is damaged. The message names it.
    Corrupt,
    /// The index was written by a newer version of shardwell.
    NewerFormat,
    /// The operating system refused a read or a write.
    Io,
    /// A query that would remove documents most likely says something else than was meant.
    AmbiguousQuery,
    /// A new index cannot have this name: it breaks the rules, or an alias has it.
    InvalidIndexName,
    /// An alias cannot have this name: it breaks the rules, or an index has it.
    InvalidAliasName,
    /// There is no such alias to remove.
    AliasNotFound,
    /// A write lacks a part that it needs, or has options that do not go together.
    InvalidAction,
    /// The index is closed, and takes no reads or writes until it is opened.
    IndexClosed,
    /// One of the index's `blocks` settings forbids this.
    Blocked,
    /// There is no such template.
    TemplateNotFound,
    /// A search was ended by its [`Supervisor`](crate::Supervisor).
    Cancelled,
    /// A query names a field that no query can search.
    Unsearchable,
}

/// An error from any part of the engine.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    index_name: Option<String>,
    lock_holder: Option<String>,
    message: String,
    hint: Option<String>,
    io_kind: Option<io::ErrorKind>,
    limit_name: Option<&'static str>,
}

impl Error {
    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The index, alias or pattern that an error from a [`Catalog`](crate::Catalog) is about.
    pub fn index_name(&self) -> Option<&str> {
        self.0.index_name.as_deref()
    }

    /// Who has the lock, for an error of kind [`ErrorKind::Locked`]: the other writer's
    /// [holder](crate::WriterOptions::holder), and then its process.
    pub fn lock_holder(&self) -> Option<&str> {
        self.0.lock_holder.as_deref()
    }

    /// What the user can do about it, where that is known.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    /// The operating system's reason, for an error of kind [`ErrorKind::Io`].
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        self.0.io_kind
    }

    /// Elasticsearch's name for the limit that was passed, such as `max_result_window`, where it has one.
    pub fn limit_name(&self) -> Option<&'static str> {
        self.0.limit_name
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details {
            kind,
            index_name: None,
            lock_holder: None,
            message: abridged(message.into()),
            hint: None,
            io_kind: None,
            limit_name: None,
        }))
    }

    pub(crate) fn syntax(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Syntax, message)
    }

    pub(crate) fn argument(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    pub(crate) fn mapping(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidMapping, message)
    }

    pub(crate) fn document(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidDocument, message)
    }

    pub(crate) fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    pub(crate) fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::LimitExceeded, message)
    }

    pub(crate) fn corrupt(path: &Path, problem: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Corrupt, format!("{} is damaged: {problem}", path.display()))
            .with_hint("`shardwell verify` lists the damage and can save the rest; or restore a backup")
    }

    pub(crate) fn io(action: &str, path: &Path, cause: io::Error) -> Self {
        let mut error = Self::new(ErrorKind::Io, format!("cannot {action} {}: {cause}", path.display()));
        error.0.io_kind = Some(cause.kind());
        match cause.kind() {
            io::ErrorKind::StorageFull => {
                error.with_hint("free some space and retry; the last commit is intact")
            }
            _ => error,
        }
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(abridged(hint.into()));
        self
    }

    pub(crate) fn past(mut self, limit_name: &'static str) -> Self {
        self.0.limit_name = Some(limit_name);
        self
    }

    pub(crate) fn with_kind(mut self, kind: ErrorKind) -> Self {
        self.0.kind = kind;
        self
    }

    pub(crate) fn held_by(mut self, holder: &str) -> Self {
        self.0.lock_holder = Some(holder.to_owned());
        self
    }

    pub(crate) fn about(mut self, index_name: &str) -> Self {
        self.0.index_name = Some(abridged(index_name.to_owned()));
        self
    }

    /// Says where the error happened, in front of what happened.
    pub(crate) fn within(mut self, place: impl fmt::Display) -> Self {
        self.0.message = abridged(format!("{place}: {}", self.0.message));
        self
    }

    /// Adds the known name that `given` most resembles as a hint, if any is close.
    pub(crate) fn suggesting<'a>(self, given: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match closest_name(given, known) {
            Some(name) => self.with_hint(format!("did you mean {name:?}?")),
            None => self,
        }
    }
}

/// A message without its middle, if it quotes something huge. What is wrong is said at its start or its end. Every
/// [`Error`] is cut so.
pub fn abridged(message: String) -> String {
    const LONGEST: usize = 4096;
    const START: usize = 400;
    const END: usize = 200;
    if message.len() <= LONGEST {
        return message;
    }
    let (start, end) = (message.floor_char_boundary(START), message.ceil_char_boundary(message.len() - END));
    format!("{}… ({} more bytes) …{}", &message[..start], end - start, &message[end..])
}

/// The known name that `given` is most likely a slip for, as this library's errors suggest it.
///
/// ```
/// assert_eq!(shardwell::closest_name("Titel", ["author", "title"]), Some("title"));
/// ```
pub fn closest_name<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    /// Edit distance is quadratic, and nobody misspells a name this long.
    const LONGEST_NAME: usize = 256;
    if given.len() > LONGEST_NAME {
        return None;
    }
    let given = given.to_lowercase();
    let length = given.chars().count();
    let allowed_edits = (length / 3).max(1);
    let candidates = known.into_iter().filter(|name| name.chars().count().abs_diff(length) <= allowed_edits);
    let (edits, name) =
        candidates.map(|name| (strsim::osa_distance(&given, &name.to_lowercase()), name)).min()?;
    (edits <= allowed_edits).then_some(name)
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.0.kind, self.0.message)?;
        self.hint().map_or(Ok(()), |hint| write!(f, " ({hint})"))
    }
}

impl std::error::Error for Error {}
