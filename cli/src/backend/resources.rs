//! What a command lets a local writer use.

use anyhow::Result;
use shardwell::WriterOptions;

use crate::output;

/// Writer options that tell a second writer which command holds the lock.
pub fn writer_options(command: &str) -> WriterOptions {
    WriterOptions::default().holder(format!("shardwell {command}")).on_failure(|error| output::warn(error))
}

/// `--threads` and `--memory`, for the commands that build segments.
#[derive(clap::Args)]
pub struct Resources {
    /// Threads that build segments [default: one for each core, up to 8]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,

    /// The memory budget, such as 512MB or 2GB [default: 256MiB, and 32MiB for a server]
    #[arg(long, value_name = "SIZE")]
    memory: Option<bytesize::ByteSize>,
}

impl Resources {
    pub fn or_memory(self, default: bytesize::ByteSize) -> Self {
        Self { memory: self.memory.or(Some(default)), ..self }
    }

    pub fn refuse_on_cluster(&self) -> Result<()> {
        output::refuse_flags(
            "for writing to a cluster",
            &[("--threads", self.threads.is_some()), ("--memory", self.memory.is_some())],
        )
    }

    pub fn writer_options(&self, command: &str) -> WriterOptions {
        let mut options = writer_options(command);
        if let Some(threads) = self.threads {
            options = options.threads(threads.into());
        }
        if let Some(memory) = self.memory {
            options = options.memory(memory.as_u64().try_into().unwrap_or(usize::MAX));
        }
        options
    }
}
