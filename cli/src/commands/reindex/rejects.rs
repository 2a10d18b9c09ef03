//! The documents that a reindex leaves out.

use std::fmt::Display;
use std::fs::File;
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};

use crate::output::{self, Exported, lines};

/// Rejections past this many are in the file only.
const SHOWN: u64 = 10;

pub struct Rejects<'a> {
    path: &'a Path,
    file: File,
    kept: u64,
}

impl<'a> Rejects<'a> {
    /// Appends, since a resumed reindex does not meet the documents of its first run again.
    pub fn open(path: &'a Path) -> Result<Self> {
        let file = File::options().append(true).create(true).open(path);
        Ok(Self { path, file: file.with_context(|| format!("cannot write {}", path.display()))?, kept: 0 })
    }

    pub fn keep(&mut self, document: &Exported, error: impl Display) -> Result<()> {
        self.kept += 1;
        if self.kept <= SHOWN {
            output::warn(format_args!("document {:?}: {error}", document.id));
        }
        let mut line = Vec::new();
        lines::hit(&mut line, document)?;
        self.file.write_all(&line).with_context(|| format!("cannot write {}", self.path.display()))
    }
}

/// Keeps a document that cannot be copied, or without `--rejects` stops at it.
pub fn keep_or_stop(
    rejects: &mut Option<Rejects<'_>>,
    document: &Exported,
    error: impl Display,
) -> Result<()> {
    match rejects {
        Some(rejects) => rejects.keep(document, error),
        None => Err(output::hinted(
            format!("document {:?}: {error}", document.id),
            "--rejects FILE goes on past such documents, and saves them",
        )),
    }
}
