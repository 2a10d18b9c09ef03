//! The documents that a reindex or a move leaves out, saved as an export so that they can be loaded later.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::document::Exported;
use super::lines;
use crate::error::{Result, Within};
use crate::observer::{Notice, Observer};

/// Rejections past this many are in the file only.
const TOLD: u64 = 10;

/// A file of documents that could not be copied, in [`ExportFormat::Hits`](crate::ExportFormat).
pub struct RejectedDocuments<'a> {
    path: PathBuf,
    file: File,
    observer: &'a dyn Observer,
    kept: u64,
}

impl<'a> RejectedDocuments<'a> {
    /// Opens the file to append, since a resumed copy does not meet the documents of its first run again.
    pub fn open(path: &Path, observer: &'a dyn Observer) -> Result<Self> {
        let file = File::options().append(true).create(true).open(path).within(|| cannot_write(path))?;
        Ok(Self { path: path.to_owned(), file, observer, kept: 0 })
    }

    /// Writes a document at once. The observer is warned of the first few.
    pub fn keep(&mut self, document: &Exported, why: impl Display) -> Result<()> {
        self.kept += 1;
        if self.kept <= TOLD {
            self.observer.notice(Notice::warning(format_args!("document {:?}: {why}", document.id)));
        }
        let mut line = Vec::new();
        lines::hit(&mut line, document)?;
        self.file.write_all(&line).within(|| cannot_write(&self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
