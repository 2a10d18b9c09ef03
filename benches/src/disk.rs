//! Clearing directories, from the disk or from Linux's page cache, and counting what is then read from the disk.

use std::fs::{self, File};
use std::path::Path;

use anyhow::{Context, Result};

pub fn remove_directory(dir: &Path) -> Result<()> {
    if dir.exists() {
        fs::remove_dir_all(dir).with_context(|| format!("cannot remove {}", dir.display()))?;
    }
    Ok(())
}

pub fn empty_directory(dir: &Path) -> Result<()> {
    remove_directory(dir)?;
    Ok(fs::create_dir_all(dir)?)
}

/// Drops every file below `dir` from the cache. Pages that a process has mapped would stay.
pub fn evict(dir: &Path) -> Result<()> {
    for entry in dir.read_dir()? {
        let path = entry?.path();
        if path.is_dir() {
            evict(&path)?;
        } else {
            evict_file(&File::open(&path)?).with_context(|| format!("cannot evict {}", path.display()))?;
        }
    }
    Ok(())
}

#[cfg(target_os = "linux")]
fn evict_file(file: &File) -> Result<()> {
    // Pages that are still to be written cannot be dropped.
    file.sync_data()?;
    Ok(rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed)?)
}

#[cfg(not(target_os = "linux"))]
fn evict_file(_file: &File) -> Result<()> {
    anyhow::bail!("this needs Linux")
}

/// The bytes read from the disk so far, by this process and by the children that it has waited for.
pub fn bytes_read() -> Result<u64> {
    let counters = fs::read_to_string("/proc/self/io").context("cannot read /proc/self/io")?;
    let bytes = counters.lines().find_map(|line| line.strip_prefix("read_bytes:")?.trim().parse().ok());
    bytes.context("/proc/self/io has no read_bytes")
}
