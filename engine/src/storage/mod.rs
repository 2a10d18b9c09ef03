//! Files: mapping, checksums, atomic publishing and locks. All I/O goes through [`Disk`].
//!
//! That one seam lets tests cut the power at every operation. Files are written once and then only mapped. Their
//! checksums are verified chunk by chunk on first touch, since checking a whole file would make opening it slow.

mod checked;
mod dir;
mod disk;
mod lock;
mod memory;
mod output;
mod scratch;

pub(crate) use checked::{CheckedFile, FORMAT, Span, newer_format};
pub(crate) use dir::{Dir, is_draft_of, random_u64};
pub use disk::DiskFile;
#[cfg(feature = "internals")]
pub use disk::{Bytes, Disk, DiskLock};
pub(crate) use lock::Lock;
pub(crate) use output::{Buffering, FileWriter, Written};
pub(crate) use scratch::{Scratch, Spill};
