//! The files of a folder that git would not ignore, in order, without reading any.

use std::collections::BTreeSet;
use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use ignore::overrides::{Override, OverrideBuilder};
use ignore::{DirEntry, WalkBuilder};
use xxhash_rust::xxh3::xxh3_64;

use super::unreadable;
use crate::error::{Error, Result, Within};
use crate::record::Problem;

/// File times move in steps of up to this much, so a second change within one would leave the stamp as it is.
const CLOCK_STEP: Duration = Duration::from_millis(20);

/// Changes whenever a file may have.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp(u64);

impl Stamp {
    pub fn parse(text: &str) -> Option<Self> {
        u64::from_str_radix(text, 16).ok().map(Self)
    }

    pub fn spelt(self) -> String {
        format!("{:016x}", self.0)
    }

    pub fn list(text: &str) -> BTreeSet<Self> {
        text.split(' ').filter_map(Self::parse).collect()
    }

    pub fn spelt_list(stamps: &BTreeSet<Self>) -> Option<String> {
        (!stamps.is_empty()).then(|| stamps.iter().map(|stamp| stamp.spelt()).collect::<Vec<_>>().join(" "))
    }
}

pub struct Found {
    /// Below the folder, with `/` between its parts.
    pub path: String,
    /// As the user would name it.
    pub name: String,
    pub place: PathBuf,
    pub size: u64,
    pub modified: Option<SystemTime>,
    changed: Option<SystemTime>,
    pub stamp: Stamp,
}

impl Found {
    /// Waits until any further change would give the file another stamp.
    pub fn settle(&self) {
        let age = self.changed.and_then(|changed| changed.elapsed().ok());
        std::thread::sleep(age.map_or(Duration::ZERO, |age| CLOCK_STEP.saturating_sub(age)));
    }
}

/// When anything about the file last changed. Unlike the time of its last write, no program can set that back.
#[cfg(unix)]
fn changed(metadata: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let since = Duration::new(metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(since)
}

#[cfg(not(unix))]
fn changed(metadata: &Metadata) -> Option<SystemTime> {
    metadata.modified().ok()
}

pub struct Folder {
    /// Its absolute path, without links.
    pub root: Rc<str>,
    given: PathBuf,
    globs: Override,
    /// The index and its data directory, which may be inside it.
    own_places: Vec<PathBuf>,
}

impl Folder {
    pub fn new(given: &Path, globs: &[String], index: &Path) -> Result<Self> {
        let root = given.canonicalize().within(|| format!("cannot read {}", given.display()))?;
        if !root.is_dir() {
            let hint = "load the folders in one command, and the files in another";
            return Err(Error::usage(
                format!("{} is a file, and is named beside a folder", given.display()),
                hint,
            ));
        }
        let mut builder = OverrideBuilder::new(&root);
        let globs =
            globs.iter().try_for_each(|glob| builder.add(glob).map(drop)).and_then(|()| builder.build());
        Ok(Self {
            root: root
                .to_str()
                .ok_or_else(|| Error::input(format!("the path {} is not UTF-8", root.display())))?
                .into(),
            given: given.to_owned(),
            globs: globs.map_err(|cause| {
                Error::usage(cause, "write --glob as a line of .gitignore, such as '*.py'")
            })?,
            own_places: index.canonicalize()?.ancestors().take(2).map(Path::to_owned).collect(),
        })
    }

    /// Each file, or the name of what cannot be listed and the reason. Links are not followed.
    pub fn files(&self) -> impl Iterator<Item = Result<Found, (String, Problem)>> {
        let root = Path::new(&*self.root);
        // Outside a repository, the folder's own .gitignore files count, and nobody else's.
        let is_in_git = root.ancestors().any(|folder| folder.join(".git").exists());
        let (globs, own_places) = (self.globs.clone(), self.own_places.clone());
        let is_wanted = move |entry: &DirEntry| {
            let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
            entry.file_name() != ".git"
                && !own_places.iter().any(|place| place == entry.path())
                && !globs.matched(entry.path(), is_folder).is_ignore()
        };
        let mut walk = WalkBuilder::new(root);
        walk.hidden(false).ignore(false).require_git(is_in_git).parents(is_in_git).git_global(is_in_git);
        walk.sort_by_file_name(Ord::cmp).filter_entry(is_wanted).build().filter_map(|entry| match entry {
            Ok(entry) => entry.file_type().is_some_and(|kind| kind.is_file()).then(|| self.describe(entry)),
            Err(cause) => Some(Err((self.given.display().to_string(), unreadable(cause)))),
        })
    }

    fn describe(&self, entry: DirEntry) -> Result<Found, (String, Problem)> {
        let below = entry.path().strip_prefix(&*self.root).unwrap_or(entry.path());
        let name = self.given.join(below).display().to_string();
        let Some(parts) = below.iter().map(|part| part.to_str()).collect::<Option<Vec<_>>>() else {
            return Err((name, Problem::hinted("its name is not UTF-8", "rename it")));
        };
        let metadata = match entry.metadata() {
            Ok(metadata) => metadata,
            Err(cause) => return Err((name, unreadable(cause))),
        };
        let (path, size, modified, changed) =
            (parts.join("/"), metadata.len(), metadata.modified().ok(), changed(&metadata));
        let nanos = |time: Option<SystemTime>| {
            time.and_then(|time| time.duration_since(SystemTime::UNIX_EPOCH).ok())
                .unwrap_or_default()
                .as_nanos()
        };
        let stamp =
            Stamp(xxh3_64(format!("{path} {size} {} {}", nanos(modified), nanos(changed)).as_bytes()));
        Ok(Found { path, name, place: entry.into_path(), size, modified, changed, stamp })
    }
}
