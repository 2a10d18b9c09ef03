//! Why a server cannot start or stop. What a request can fail with is in `error`.

use std::io;
use std::path::PathBuf;

/// A failure of a [`Server`](crate::Server) as a whole.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ServerError {
    /// The address is not a host and a port, or its host is unknown.
    #[error("cannot listen on {address:?}: {cause}")]
    InvalidAddress {
        /// As it was given.
        address: String,
        /// The resolver's reason.
        cause: io::Error,
    },
    /// The address is not loopback, and there are no credentials.
    #[error("{0} is open to other machines, and there is no password")]
    Unprotected(String),
    /// The password or the API key is the empty string.
    #[error("the password or API key is empty")]
    BlankCredentials,
    /// Another server holds this data directory.
    #[error("another server is running on {}", .0.display())]
    AlreadyRunning(PathBuf),
    /// The operating system refused something.
    #[error("cannot {action}")]
    Io {
        /// What was tried.
        action: String,
        /// The operating system's reason.
        source: io::Error,
    },
    /// The list of indexes or the aliases cannot be read or written.
    #[error(transparent)]
    Catalog(#[from] shardwell::Error),
    /// At the end some indexes could not be committed, for these reasons. Their logs still have every
    /// acknowledged write.
    #[error("{}", .0.join("\n"))]
    Uncommitted(Vec<String>),
}

impl ServerError {
    pub(crate) fn io(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Io { action: action.into(), source }
    }
}
