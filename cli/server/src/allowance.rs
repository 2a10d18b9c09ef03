//! The memory of the requests under way: their bodies, what their searches gather, and their replies until those are
//! read.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::error::{Error, Result};

/// Of all requests together.
const BUDGET_BYTES: usize = 512 << 20;
/// A request within this is never refused, so that a few huge ones do not stop all others.
const SMALL_BYTES: usize = 128 << 10;
/// A short request can ask for the same large document many times over.
pub const MAX_REPLY_BYTES: usize = 200 << 20;

/// Its clones are the same budget.
#[derive(Clone, Default)]
pub struct Budget(Arc<AtomicUsize>);

impl Budget {
    pub fn used_bytes(&self) -> usize {
        self.0.load(Relaxed)
    }

    pub fn allowance(&self) -> Allowance {
        Allowance { budget: self.clone(), held: AtomicUsize::new(0), reply: AtomicUsize::new(0) }
    }
}

/// One request's part of the budget, which goes back when this is dropped.
pub struct Allowance {
    budget: Budget,
    held: AtomicUsize,
    /// What has been gathered for the reply.
    reply: AtomicUsize,
}

impl Allowance {
    pub fn take(&self, bytes: usize) -> Result<()> {
        let held = self.held.fetch_add(bytes, Relaxed) + bytes;
        let used = self.budget.0.fetch_add(bytes, Relaxed) + bytes;
        if held <= SMALL_BYTES || used <= BUDGET_BYTES {
            return Ok(());
        }
        self.held.fetch_sub(bytes, Relaxed);
        self.budget.0.fetch_sub(bytes, Relaxed);
        Err(Error::overloaded(format_args!(
            "requests under way hold the limit of {} MiB",
            BUDGET_BYTES >> 20
        )))
    }

    /// For something that goes into the reply, and so is held twice while that is written.
    pub fn take_for_reply(&self, bytes: usize) -> Result<()> {
        let bytes = bytes.min(MAX_REPLY_BYTES + 1);
        if self.reply.fetch_add(bytes, Relaxed) + bytes > MAX_REPLY_BYTES {
            return Err(Error::argument(format_args!(
                "the reply would be larger than the limit of {} MiB; ask for less at once",
                MAX_REPLY_BYTES >> 20
            )));
        }
        self.take(2 * bytes)
    }

    /// Holds this much from now on, whatever is left of the budget: a request that has been carried out gets its reply.
    pub fn settle(&self, bytes: usize) {
        let before = self.held.swap(bytes, Relaxed);
        self.budget.0.fetch_add(bytes.wrapping_sub(before), Relaxed);
    }
}

impl Drop for Allowance {
    fn drop(&mut self) {
        self.settle(0);
    }
}
