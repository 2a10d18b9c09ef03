//! When to try again what has failed.

use std::time::{Duration, Instant};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
/// So that whoever has mended the cause does not wait long for the effect.
const LONGEST_PAUSE: Duration = Duration::from_secs(16);

/// The pause after a failure, which doubles with each further one, from half a second to 16 seconds.
#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    pause: Duration,
    end: Instant,
}

impl Backoff {
    /// For a failure just now, which may follow an earlier one.
    pub fn after(earlier: Option<Self>) -> Self {
        let pause = earlier.map_or(FIRST_PAUSE, |earlier| LONGEST_PAUSE.min(2 * earlier.pause));
        Self { pause, end: Instant::now() + pause }
    }

    /// When the pause is over.
    pub fn end(&self) -> Instant {
        self.end
    }

    /// Whether it is time to try again.
    pub fn is_over(&self) -> bool {
        self.end <= Instant::now()
    }
}
