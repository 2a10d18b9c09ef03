//! Seams for this project's own tests, benchmarks and fuzz targets. Not a stable API.

use std::path::Path;
use std::sync::Arc;

use crate::error::Result;
use crate::index::Index;
use crate::mapping::Definition;
pub use crate::simd::use_baseline_kernels;
use crate::storage::Dir;
pub use crate::storage::{Bytes, Disk, DiskFile, DiskLock};

/// [`Index::create`] on another file system.
pub fn create_on(disk: Arc<dyn Disk>, path: &Path, definition: &Definition) -> Result<Index> {
    Index::create_in(Dir::new(disk, path), definition)
}

/// [`Index::open`] on another file system.
pub fn open_on(disk: Arc<dyn Disk>, path: &Path) -> Result<Index> {
    Index::open_in(Dir::new(disk, path))
}

/// [`Index::restore`] on another file system.
pub fn restore_on(disk: Arc<dyn Disk>, backup: &Path, path: &Path) -> Result<Index> {
    crate::backup::restore(&Dir::new(disk.clone(), backup), &Dir::new(disk.clone(), path))?;
    open_on(disk, path)
}

/// [`Index::remove`] on another file system.
pub fn remove_on(disk: Arc<dyn Disk>, path: &Path) -> Result<()> {
    crate::manifest::remove_index(&Dir::new(disk, path))
}
