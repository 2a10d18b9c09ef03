//! How long work tells its caller what is going on.
//!
//! Nothing in this crate prints. Whatever a person should see goes to an [`Observer`] as it comes up, and not
//! into the result, since a load may run for an hour or fail before it has one.

use std::fmt::Display;

use serde::Serialize;

/// Follows a load or a move. Every method does nothing by default, and `()` observes nothing.
pub trait Observer: Send + Sync {
    /// Something that the user should know.
    fn notice(&self, _notice: Notice) {}

    /// A record of a file is left out.
    fn rejected(&self, _rejection: &Rejection) {}

    /// A stage begins. The one before it has ended.
    fn begin(&self, _stage: Stage) {}

    /// So much of the stage is done, in its own unit.
    fn progress(&self, _done: u64) {}

    /// The stage has ended, well or not.
    fn end(&self) {}

    /// Asked whenever a load reads, and while it waits on a pipe. True ends it with
    /// [`ErrorKind::Stopped`](crate::ErrorKind::Stopped).
    fn wants_stop(&self) -> bool {
        false
    }
}

impl Observer for () {}

/// A part of the work that may take long.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Reading files.
    Loading {
        /// How much there is to read, unless a file is a pipe.
        bytes: Option<u64>,
    },
    /// Making a load durable.
    Committing,
    /// Making a cluster show what it was sent.
    Refreshing,
    /// Timing an index.
    Measuring,
    /// Finding where each document of a move would go.
    Planning,
    /// Copying documents.
    Copying {
        /// How many there are.
        docs: u64,
        /// How many of them an earlier run has dealt with.
        resumed: u64,
    },
    /// Reading a copy back.
    Verifying {
        /// How many documents it should have.
        docs: u64,
    },
}

impl Stage {
    /// Tells the observer that this stage begins, and that it ends when the result is dropped.
    #[doc(hidden)]
    pub fn begin(self, observer: &dyn Observer) -> impl Drop {
        struct Running<'a>(&'a dyn Observer);
        impl Drop for Running<'_> {
            fn drop(&mut self) {
                self.0.end();
            }
        }
        observer.begin(self);
        Running(observer)
    }
}

/// Takes each notice as it comes up.
pub(crate) type Notify<'a> = &'a dyn Fn(Notice);

/// Something that the user should know, and that stops nothing. Its text may quote a file or a server.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Notice {
    /// Whether the result may not be what the user meant. Otherwise it only explains a choice.
    pub is_warning: bool,
    /// What was noticed, and where.
    pub message: String,
    /// What the user can do about it.
    pub hint: Option<String>,
}

impl Notice {
    /// Explains a choice.
    pub fn note(message: impl Display) -> Self {
        Self { is_warning: false, message: message.to_string(), hint: None }
    }

    /// Says that the result may not be what the user meant.
    pub fn warning(message: impl Display) -> Self {
        Self { is_warning: true, ..Self::note(message) }
    }

    pub(crate) fn hinted(self, hint: impl Display) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
    }
}

/// A record that was not loaded.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Rejection {
    /// The name of its file.
    pub file: String,
    /// The line that it begins on, from 1.
    pub line: u64,
    /// What is wrong with it.
    pub reason: String,
    /// What the user can do about it.
    #[serde(skip)]
    pub hint: Option<String>,
}
