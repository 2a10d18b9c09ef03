//! The files that a log is rotated to.

use std::cmp::Reverse;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::text;

const COMPRESSED: [&str; 2] = [".gz", ".zst"];

pub struct Member {
    pub path: PathBuf,
    pub inode: u64,
    pub modified: SystemTime,
}

#[cfg(unix)]
pub fn inode(metadata: &Metadata) -> u64 {
    std::os::unix::fs::MetadataExt::ino(metadata)
}

/// Files are then told apart by their content alone.
#[cfg(not(unix))]
pub fn inode(_: &Metadata) -> u64 {
    0
}

/// `None` where a file has gone meanwhile.
pub fn unless_gone<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// The files beside a log that are named as its rotations, or that have one of these inodes. The newest is first.
pub fn rotations(log: &Path, inodes: &[u64]) -> io::Result<Vec<Member>> {
    let (name, mut members) = (log.file_name().unwrap_or_default().to_string_lossy(), Vec::new());
    for entry in fs::read_dir(log.parent().unwrap_or(log))? {
        let path = entry?.path();
        let Some(metadata) = unless_gone(path.symlink_metadata())?.filter(Metadata::is_file) else {
            continue;
        };
        let other = path.file_name().unwrap_or_default().to_string_lossy();
        let plain = COMPRESSED.iter().find_map(|ending| other.strip_suffix(ending));
        // While the plain file is there, the other is still being written.
        let is_unfinished = plain.is_some_and(|plain| plain != name && log.with_file_name(plain).exists());
        let is_named = plain.unwrap_or(&other).strip_prefix(&*name).is_some_and(is_rotation_suffix);
        if other != name && !is_unfinished && (is_named || inodes.contains(&inode(&metadata))) {
            members.push(Member { inode: inode(&metadata), modified: metadata.modified()?, path });
        }
    }
    members.sort_by(|a, b| (Reverse(a.modified), &a.path).cmp(&(Reverse(b.modified), &b.path)));
    Ok(members)
}

/// `.1`, `-20250304`, `.2025-03-04_10` or `.old`.
fn is_rotation_suffix(suffix: &str) -> bool {
    let is_numbered =
        |rest: &str| !rest.is_empty() && rest.chars().all(|c| c.is_ascii_digit() || "-_.T:".contains(c));
    suffix == ".old" || suffix.strip_prefix(['.', '-', '_']).is_some_and(is_numbered)
}

impl Member {
    /// A compressed file is unpacked to a temporary one.
    pub fn open(&self) -> io::Result<Option<File>> {
        let Some(file) = unless_gone(File::open(&self.path))? else { return Ok(None) };
        if !COMPRESSED.iter().any(|ending| self.path.to_string_lossy().ends_with(ending)) {
            return Ok(Some(file));
        }
        let mut unpacked = tempfile::tempfile()?;
        io::copy(&mut text::decompress(Box::new(file))?, &mut unpacked)?;
        Ok(Some(unpacked))
    }
}
