//! Whether every shard has answered a request.

use serde::Deserialize;
use serde_json::Value;
use shardwell_ingest::wording::count;

use crate::error::{Error, ErrorKind, Result};
use crate::refusal::Refusal;

/// The parts of a 200 that say that it is not the whole answer.
#[derive(Deserialize)]
pub struct Completeness {
    #[serde(default)]
    timed_out: bool,
    #[serde(rename = "_shards")]
    shards: Shards,
}

#[derive(Deserialize)]
struct Shards {
    total: u64,
    successful: u64,
    failed: u64,
    #[serde(default)]
    failures: Value,
}

impl Completeness {
    pub fn shards(&self) -> u64 {
        self.shards.total
    }

    /// For a request that goes to replicas too, where a copy that is not assigned does no harm.
    pub fn check_failures(&self) -> Result<()> {
        self.shards.check_failures()
    }

    pub fn check(&self) -> Result<()> {
        if self.timed_out {
            return Err(Error::new(
                ErrorKind::Incomplete,
                "the search timed out on the cluster, so its result would be incomplete",
            ));
        }
        self.shards.check_failures()?;
        // A shard with no copy left counts as neither successful nor failed.
        match self.shards.total.saturating_sub(self.shards.successful) {
            0 => Ok(()),
            silent => {
                Err(Refusal::new(503, format_args!("{} did not answer", count(silent, "shard"))).into())
            }
        }
    }
}

impl Shards {
    fn check_failures(&self) -> Result<()> {
        if self.failed == 0 {
            return Ok(());
        }
        let error = Error::from(Refusal::of_error(500, &self.failures));
        Err(error.within(format!("{} of {} shards failed", self.failed, self.total)))
    }
}
