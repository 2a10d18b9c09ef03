//! Pauses between attempts, which double for as long as the connection's patience lasts.

use std::thread;
use std::time::{Duration, Instant};

use shardwell_ingest::{Notice, Observer};

use crate::error::{Error, ErrorKind, Result};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// Shorter faults are routine, and not worth a notice.
const TELLING_PAUSE: Duration = FIRST_PAUSE.saturating_mul(32);

pub struct Backoff<'a> {
    patience: Duration,
    observer: &'a dyn Observer,
    first_fault: Option<Instant>,
    pause: Duration,
}

impl<'a> Backoff<'a> {
    pub fn new(patience: Duration, observer: &'a dyn Observer) -> Self {
        Self { patience, observer, first_fault: None, pause: FIRST_PAUSE }
    }

    /// Waits before another attempt, or gives up with the last one's error. That is no longer a refusal, so
    /// that no caller tries again in a way of its own.
    pub fn wait(&mut self, error: Error) -> Result<()> {
        let waited = self.first_fault.get_or_insert_with(Instant::now).elapsed();
        let left = self.patience.saturating_sub(waited);
        let patience = humantime::format_duration(self.patience);
        if left.is_zero() {
            let hint = format!("gave up after {patience}; --retry-for sets that time");
            return Err(Error::new(ErrorKind::Unavailable, error).with_hint(hint));
        }
        if self.pause == TELLING_PAUSE {
            self.observer.notice(Notice::warning(format_args!("{error}; trying again for up to {patience}")));
        }
        // At random, so that clients that failed together do not return together.
        let pause = self.pause.mul_f64(0.5 + fastrand::f64() / 2.0);
        thread::sleep(pause.min(left));
        self.pause = (self.pause * 2).min(LONGEST_PAUSE);
        Ok(())
    }
}
