//! A search's time limit.

use std::time::{Duration, Instant};

use crate::error::{Error, ErrorKind, Result};

#[derive(Clone, Copy, Default)]
pub(crate) struct Deadline(Option<(Instant, Duration)>);

impl Deadline {
    pub fn after(limit: Option<Duration>) -> Self {
        Self(limit.map(|limit| (Instant::now(), limit)))
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        match self.0 {
            Some((started, limit)) if started.elapsed() >= limit => Err(Error::new(
                ErrorKind::Timeout,
                format!("the search ran past its time limit of {limit:?}"),
            )),
            _ => Ok(()),
        }
    }
}
