//! What can end a search early: its time limit, and whoever is waiting for it.

use std::fmt;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::error::{Error, ErrorKind, Result};

/// Most searches are over by then, and so never ask their supervisor whether to go on.
const UNSUPERVISED: Duration = Duration::from_millis(10);

/// Watches over a search, for a program that runs those of others. See
/// [`SearchRequest::supervised_by`](crate::SearchRequest::supervised_by).
pub trait Supervisor: Send + Sync {
    /// Asked often, on any of the search's threads. True ends it with [`ErrorKind::Cancelled`].
    fn is_cancelled(&self) -> bool {
        false
    }

    /// Asked as the search comes to hold about this many more bytes, for a hit, buckets or a pattern. False ends it
    /// with [`ErrorKind::LimitExceeded`].
    fn admits(&self, bytes: usize) -> bool {
        _ = bytes;
        true
    }
}

/// A request's supervisor.
#[derive(Clone)]
pub(crate) struct Supervision(Arc<AssertUnwindSafe<Arc<dyn Supervisor>>>);

impl Supervision {
    pub fn new(supervisor: Arc<dyn Supervisor>) -> Self {
        Self(Arc::new(AssertUnwindSafe(supervisor)))
    }
}

impl fmt::Debug for Supervision {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Supervision").finish_non_exhaustive()
    }
}

/// By default there is none.
#[derive(Clone, Copy, Default)]
pub(crate) struct Deadline<'a> {
    /// When the search began, and how long it may take.
    time: Option<(Instant, Duration)>,
    supervision: Option<&'a Supervision>,
}

impl<'a> Deadline<'a> {
    pub fn starting_now(limit: Option<Duration>, supervision: Option<&'a Supervision>) -> Self {
        let limit = limit.or(supervision.and(Some(Duration::MAX)));
        Self { time: limit.map(|limit| (Instant::now(), limit)), supervision }
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        let Some((started, limit)) = self.time else { return Ok(()) };
        let elapsed = started.elapsed();
        if elapsed >= limit {
            return Err(Error::new(
                ErrorKind::Timeout,
                format!("the search ran past its time limit of {limit:?}"),
            ));
        }
        if elapsed >= UNSUPERVISED && self.supervision.is_some_and(|supervision| supervision.0.is_cancelled())
        {
            return Err(Error::new(ErrorKind::Cancelled, "the search was cancelled"));
        }
        Ok(())
    }

    /// [`Self::check`], for a loop whose steps are quicker than a look at the clock.
    #[inline]
    pub fn check_at(&self, step: usize) -> Result<()> {
        const STEPS: usize = 1024;
        if step % STEPS == STEPS - 1 { self.check() } else { Ok(()) }
    }

    /// Asks the supervisor for memory. Without one, the bytes are not counted.
    #[inline]
    pub fn admit(&self, bytes: impl FnOnce() -> usize) -> Result<()> {
        if self.supervision.is_none_or(|supervision| supervision.0.admits(bytes())) {
            return Ok(());
        }
        Err(Error::limit("the search needs more memory than it is allowed").with_hint("ask for less at once"))
    }
}

/// The time, as one search has it. By default it is 1970, with no limit.
#[derive(Clone, Copy, Default)]
pub(crate) struct Clock<'a> {
    /// The instant of date math, in milliseconds.
    pub now: i64,
    pub deadline: Deadline<'a>,
}
