//! Slows writes while merges are behind.
//!
//! Merges give way to requests, so writes without a pause would starve them, and searches would pay for ever more
//! segments. A request is given a least duration, and not a pause of its own: one that was slow anyway waits no longer.

use std::time::{Duration, Instant};

/// Merges that keep up are still some segments behind, and a short burst of writes should not wait.
const HARMLESS_BACKLOG: usize = 4;
/// So many further segments make writes take their own time once more.
const BACKLOG_PER_SLOWDOWN: f64 = 2.0;
/// With this, writes leave most of a core to the merges.
const MAX_SLOWDOWN: f64 = 4.0;
/// The weight of the latest writes in their usual time.
const RECENCY: f64 = 1.0 / 16.0;

#[derive(Default)]
pub(super) struct Pace {
    /// By how many segments the merges are behind.
    pub backlog: usize,
    /// What a write has lately taken.
    usual_seconds: Option<f64>,
    /// When the writes so far have had their time. All requests share it, so more clients do not write faster.
    paid_until: Option<Instant>,
}

impl Pace {
    /// Notes that the writer began some writes and took so long, and says before when their request should not end.
    pub fn charge(&mut self, writes: usize, began: Instant, took: Duration) -> Option<Instant> {
        let (writes, took) = (writes.max(1) as f64, took.as_secs_f64());
        let usual = self.usual_seconds.get_or_insert(took / writes);
        *usual += (took / writes - *usual) * RECENCY;
        let excess = self.backlog.saturating_sub(HARMLESS_BACKLOG);
        let slowdown = (1.0 + excess as f64 / BACKLOG_PER_SLOWDOWN).min(MAX_SLOWDOWN);
        let price = Duration::from_secs_f64(took.min(*usual * writes) * slowdown);
        let start = self.paid_until.map_or(began, |paid| paid.max(began));
        self.paid_until = (excess > 0).then(|| start + price);
        self.paid_until
    }
}

/// For what [`Pace::charge`] has said. No lock may be held.
pub(super) fn wait_until(end: Option<Instant>) {
    if let Some(end) = end {
        std::thread::sleep(end.saturating_duration_since(Instant::now()));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The least milliseconds of requests of 100 writes that all begin at once, and take so long.
    fn least_millis<const N: usize>(backlog: usize, took: [u64; N]) -> [Option<u64>; N] {
        let (mut pace, began) = (Pace { backlog, ..Pace::default() }, Instant::now());
        let ends = took.map(|took| pace.charge(100, began, Duration::from_millis(took)));
        ends.map(|end| end.map(|end| ((end - began).as_secs_f64() * 1e3).round() as u64))
    }

    #[test]
    fn requests_share_a_pace_that_follows_the_backlog() {
        assert_eq!(least_millis(HARMLESS_BACKLOG, [10, 10]), [None, None]);
        assert_eq!(least_millis(HARMLESS_BACKLOG + 2, [10, 10]), [Some(20), Some(40)]);
        assert_eq!(least_millis(1000, [10, 10]), [Some(40), Some(80)]);
    }

    #[test]
    fn neither_a_slow_request_nor_the_next_pays_for_its_delay() {
        assert_eq!(least_millis(1000, [10, 170, 10]), [Some(40), Some(120), Some(160)]);
    }
}
