//! Folders: a document for each text file, with its path below the folder as its id.
//!
//! Each document has a *stamp* of what the file system says of its file, so a sync reads only the files whose stamp has
//! changed. A binary file has no document; the stamps of those are in a bookmark.

mod documents;
mod hits;
mod walk;

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::Path;

use shardwell::{Index, Op, Outcome, Writer};

pub use self::documents::holds_folders;
use self::documents::{Stored, TextFile};
pub use self::hits::FileHit;
use self::walk::{Folder, Found, Stamp};
use super::loader::Loader;
use super::{Ledger, Load};
use crate::error::{Error, Result};
use crate::input::check_stop;
use crate::observer::{Notice, Stage};
use crate::options::Options;
use crate::record::{Destination, Origin, Problem, Record, Shape};

/// Gives the writer the changes, and commits nothing.
pub(super) fn run<'a>(load: &'a Load, writer: &'a mut Writer, index: &Index) -> Result<Ledger<'a>> {
    if let Some(flag) = load.options.record_flag() {
        let hint = "to load the records in its files, name those, as in DIR/*";
        return Err(Error::usage(
            format!("{flag} does not work for a folder, where each file is one document"),
            hint,
        ));
    }
    let folders = load.files.iter().map(|path| Folder::new(path, &load.options.globs, index.path()));
    let folders = folders.collect::<Result<Vec<_>>>()?;
    let stored = documents::stored(&index.snapshot()?)?;
    documents::add_fields(writer, &load.options)?;

    let _loading = Stage::Loading { bytes: None }.begin(&*load.observer);
    let loader = Loader::new(writer, load.ledger()?, &*load.observer);
    let mut job = Job { options: &load.options, loader, stored, bytes_read: 0 };
    folders.iter().try_for_each(|folder| job.load(folder))?;
    Ok(job.loader.ledger)
}

struct Job<'a> {
    options: &'a Options,
    loader: Loader<'a>,
    /// By id.
    stored: HashMap<String, Stored>,
    bytes_read: u64,
}

impl Job<'_> {
    fn load(&mut self, folder: &Folder) -> Result<()> {
        let bookmark = format!("binary files of {}", folder.root);
        let was_binary: BTreeSet<_> =
            self.loader.writer.bookmark(&bookmark).map(Stamp::list).unwrap_or_default();
        let (mut binary, mut is_complete) = (BTreeSet::new(), self.options.globs.is_empty());
        for found in folder.files() {
            check_stop(self.loader.observer)?;
            match found {
                Ok(file) if self.options.sync && was_binary.contains(&file.stamp) => {
                    _ = binary.insert(file.stamp)
                }
                Ok(file) => binary.extend((!self.take(folder, &file)?).then_some(file.stamp)),
                Err((name, problem)) => {
                    is_complete = false;
                    self.loader.reject(origin(&name), problem)?;
                }
            }
        }
        self.loader.writer.set_bookmark(&bookmark, Stamp::spelt_list(&binary));
        if self.options.sync { self.delete_unseen(folder, is_complete) } else { Ok(()) }
    }

    /// False for a binary file. One that cannot be read keeps the document that it has.
    fn take(&mut self, folder: &Folder, file: &Found) -> Result<bool> {
        let id = self.id_of(folder, &file.path);
        let is_current = |stored: &Stored| stored.stamp == Some(file.stamp) && stored.folder == folder.root;
        if self.options.sync && self.stored.get(&id).is_some_and(is_current) {
            self.loader.ledger.count(Outcome::Noop);
        } else {
            match TextFile::read(file, self.options.encoding) {
                Ok(None) => return Ok(false),
                Ok(Some(text)) => self.write(&id, folder, file, &text)?,
                Err(problem) => self.loader.reject(origin(&file.name), problem)?,
            }
        }
        self.stored
            .insert(id, Stored { folder: folder.root.clone(), stamp: Some(file.stamp), is_seen: true });
        Ok(true)
    }

    /// Where another folder's file has the same path, the id is the whole path.
    fn id_of(&self, folder: &Folder, path: &str) -> String {
        let whole = format!("{}/{path}", folder.root);
        let is_anothers =
            |other: &Stored| other.folder != folder.root && !is_gone(&Path::new(&*other.folder).join(path));
        if self.stored.contains_key(&whole) || self.stored.get(path).is_some_and(is_anothers) {
            whole
        } else {
            path.to_owned()
        }
    }

    fn write(&mut self, id: &str, folder: &Folder, file: &Found, text: &TextFile) -> Result<()> {
        if text.has_bad_bytes {
            let warning = Notice::warning(format_args!(
                "{}: some bytes are not valid text, and are read as U+FFFD",
                file.name
            ));
            self.loader.observer.notice(warning);
        }
        self.bytes_read += file.size;
        self.loader.observer.progress(self.bytes_read);
        self.loader.record(Record::document(Some(id), None, &text.source(folder, file), origin(&file.name)))
    }

    /// Unless the walk has seen all that belongs in the index, a file that it has passed over keeps its document.
    fn delete_unseen(&mut self, folder: &Folder, is_complete: bool) -> Result<()> {
        let is_unwanted = |id: &String, stored: &mut Stored| {
            stored.folder == folder.root
                && !stored.is_seen
                && (is_complete || is_gone(&Path::new(&*folder.root).join(id)))
        };
        let ids: BTreeSet<_> = self.stored.extract_if(is_unwanted).map(|(id, _)| id).collect();
        for id in &ids {
            self.loader.ledger.count(self.loader.writer.apply(Op::delete(id))?.result);
        }
        Ok(())
    }
}

fn is_gone(path: &Path) -> bool {
    path.symlink_metadata()
        .is_err_and(|cause| matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory))
}

fn origin(file: &str) -> Origin<'_> {
    Origin { file, line: 1, shape: Shape::Documents, heading: &[], text: &[] }
}

fn unreadable(cause: impl std::fmt::Display) -> Problem {
    Problem::new(format_args!("it cannot be read: {cause}"))
}
