//! The one error type: what went wrong, where, and what to do about it.
//!
//! An error ends a whole load or export. One bad record is a [`Problem`](crate::Problem), and ends nothing.

use std::fmt::{self, Display};
use std::io;

/// The result of a fallible call into this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of an [`Error`], for programs that react to some and not to others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The options contradict each other, whatever the files hold.
    Usage,
    /// A file is not in a form that loads, or the documents do not fit the form of an export.
    Input,
    /// The operating system refused a read or a write.
    Io,
    /// The index has another number of shards than the load asks for.
    ShardCount,
    /// The [`Observer`](crate::Observer) asked for a stop.
    Stopped,
    /// The index refused, with an error of this kind.
    Engine(shardwell::ErrorKind),
}

/// An error from reading or writing files.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
}

/// Carries an observer's wish to stop through the readers, whose errors are those of `io`.
#[derive(Debug)]
pub(crate) struct Stop;

impl Error {
    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What the user can do about it, where that is known.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Display) -> Self {
        Self { kind, message: message.to_string(), hint: None }
    }

    pub(crate) fn input(message: impl Display) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    /// A fault of the input, with its remedy.
    pub(crate) fn hinted(message: impl Display, hint: impl Display) -> Self {
        Self::input(message).with_hint(hint)
    }

    pub(crate) fn usage(message: impl Display, hint: impl Display) -> Self {
        Self::new(ErrorKind::Usage, message).with_hint(hint)
    }

    pub(crate) fn with_hint(self, hint: impl Display) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
    }

    pub(crate) fn within(self, doing: impl Display) -> Self {
        Self { message: format!("{doing}: {}", self.message), ..self }
    }
}

pub(crate) fn no_scratch_space(cause: io::Error) -> Error {
    let directory = std::env::temp_dir();
    let message = format!("cannot use a temporary file in {}: {cause}", directory.display());
    Error::new(ErrorKind::Io, message).with_hint("set TMPDIR to a directory with room for the input")
}

/// Runs another crate's reader, which may panic on a damaged file.
#[cfg(any(feature = "parquet", feature = "xlsx"))]
pub(crate) fn unless_panicking<T>(read: impl FnOnce() -> Result<T>) -> Result<T> {
    let damaged = |_| Err(Error::hinted("the file is damaged", "copy or export it again"));
    let was_catching = IS_CATCHING.replace(true);
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(read));
    IS_CATCHING.set(was_catching);
    outcome.unwrap_or_else(damaged)
}

thread_local! {
    static IS_CATCHING: std::cell::Cell<bool> = const { std::cell::Cell::new(false) };
}

/// Keeps the process's panic hook from printing the panics that become the error of a damaged file.
pub fn silence_caught_panics() {
    let print_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !IS_CATCHING.get() {
            print_panic(panic);
        }
    }));
}

/// Says what was being done, in front of what went wrong.
pub(crate) trait Within<T> {
    fn within<D: Display>(self, doing: impl FnOnce() -> D) -> Result<T>;
}

impl<T, E: Into<Error>> Within<T> for Result<T, E> {
    fn within<D: Display>(self, doing: impl FnOnce() -> D) -> Result<T> {
        self.map_err(|cause| cause.into().within(doing()))
    }
}

impl From<io::Error> for Error {
    fn from(cause: io::Error) -> Self {
        let is_stop = cause.get_ref().is_some_and(|inner| inner.is::<Stop>());
        Self::new(if is_stop { ErrorKind::Stopped } else { ErrorKind::Io }, cause)
    }
}

impl From<shardwell::Error> for Error {
    fn from(cause: shardwell::Error) -> Self {
        let hint = cause.hint().map(str::to_owned);
        Self { hint, ..Self::new(ErrorKind::Engine(cause.kind()), cause) }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("interrupted")
    }
}

impl std::error::Error for Stop {}
