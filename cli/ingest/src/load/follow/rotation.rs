//! One followed name, and the files that have had it.
//!
//! A rotation renames the file, or copies it and cuts it, and may compress it. It may happen while nobody follows, and
//! more than once. All of these are met in one way: look at the folder, give each known place to the file that has its
//! bytes, and read any other file of the family that is new from its start.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use shardwell::Writer;

use super::Lines;
use super::family::{self, Member, inode, unless_gone};
use super::tail::{News, Place, Tail};
use crate::error::{Error, Result, Within};
use crate::observer::{Notice, Notify};
use crate::text;

/// The places of files that are gone are kept a while, to know those files if they turn up compressed.
const SPENT_PLACES: usize = 4;

#[derive(Serialize, Deserialize)]
struct Bookmark {
    caught_up: SystemTime,
    places: Vec<Place>,
}

pub struct Followed {
    name: String,
    /// Absolute.
    path: PathBuf,
    /// The oldest first.
    tails: Vec<Tail>,
    /// The newest first.
    spent: Vec<Place>,
    /// Whatever was written before this has been read, or has a place.
    caught_up: SystemTime,
    /// When the folder had last changed at the last look.
    folder_changed: Option<SystemTime>,
}

impl Followed {
    pub fn open(given: &Path, writer: &Writer, notify: Notify<'_>) -> Result<Self> {
        let name = given.display().to_string();
        let cannot_read = || format!("cannot read {}", given.display());
        let whole = std::path::absolute(given)?;
        let folder = whole.parent().unwrap_or(&whole).canonicalize().within(cannot_read)?;
        let path = folder.join(whole.file_name().unwrap_or_default());
        let mut this = Self {
            name,
            path,
            tails: Vec::new(),
            spent: Vec::new(),
            caught_up: SystemTime::now(),
            folder_changed: None,
        };
        match writer.bookmark(&this.bookmark_name()) {
            Some(text) => {
                let saved: Bookmark =
                    serde_json::from_str(text).map_err(Error::input).within(|| this.bookmark_name())?;
                (this.caught_up, this.spent) = (saved.caught_up, saved.places);
            }
            None => text::refuse_packed(&this.name, File::open(&this.path).within(cannot_read)?)?,
        }
        this.look_around(true, notify).within(cannot_read)?;
        Ok(this)
    }

    fn bookmark_name(&self) -> String {
        format!("place in {}", self.path.display())
    }

    pub fn save(&self, writer: &mut Writer) -> Result<()> {
        let places = self.tails.iter().rev().map(|tail| &tail.place).chain(&self.spent).cloned().collect();
        let text =
            serde_json::to_string(&Bookmark { caught_up: self.caught_up, places }).map_err(Error::input)?;
        writer.set_bookmark(&self.bookmark_name(), Some(text));
        Ok(())
    }

    pub fn next(&mut self, notify: Notify<'_>) -> Result<Option<Lines>> {
        let live = unless_gone(self.path.metadata())?;
        let (lines, is_replaced) = self.read_tails()?;
        if lines.is_some() {
            return Ok(lines);
        }
        let followed = self.tails.last().filter(|tail| tail.place.is_live).map(|tail| tail.place.inode);
        if is_replaced || live.as_ref().map(inode) != followed || self.folder_time() != self.folder_changed {
            let name = self.name.clone();
            self.look_around(false, notify).within(|| format!("cannot follow {name}"))?;
            return Ok(self.read_tails()?.0);
        }
        if let Some(live) = live {
            self.caught_up = self.caught_up.max(live.modified()?);
        }
        Ok(None)
    }

    /// The oldest lines that are new, or else whether any file has been cut.
    fn read_tails(&mut self) -> Result<(Option<Lines>, bool)> {
        let mut is_replaced = false;
        for tail in &mut self.tails {
            match tail.next()? {
                News::Lines(lines) => return Ok((Some(lines), false)),
                News::Replaced => is_replaced = true,
                News::None => {}
            }
        }
        Ok((None, is_replaced))
    }

    fn folder_time(&self) -> Option<SystemTime> {
        self.path.parent()?.metadata().ok()?.modified().ok()
    }

    /// Finds the file of each place again, and the files that are new.
    fn look_around(&mut self, is_starting: bool, notify: Notify<'_>) -> Result<()> {
        self.folder_changed = self.folder_time();
        let former = std::mem::take(&mut self.tails);
        let known: Vec<_> =
            former.iter().rev().map(|tail| tail.place.clone()).chain(self.spent.drain(..)).collect();
        let mut places = Places { unclaimed: known.clone(), known };

        let live = unless_gone(File::open(&self.path))?;
        let live_inode =
            live.as_ref().map(|file| file.metadata().map(|metadata| inode(&metadata))).transpose()?;
        let mut live_place = live
            .as_ref()
            .map(|file| places.claim(file, |place| Some(place.inode) == live_inode))
            .transpose()?
            .flatten();
        let inodes: Vec<_> = places.unclaimed.iter().map(|place| place.inode).collect();
        for member in family::rotations(&self.path, &inodes)? {
            if Some(member.inode) != live_inode {
                self.tails.extend(self.tail_of(&member, &mut places, &former)?);
            }
        }
        // A file that is deleted may still be written to.
        for mut tail in former.into_iter().rev().filter(|tail| !tail.is_finished()) {
            if let Some(place) = places.claim(&tail.file, |place| place.inode == tail.place.inode)? {
                tail.place = Place { is_live: false, ..place };
                self.tails.push(tail);
            }
        }
        self.tails.reverse();
        if let (Some(file), Some(inode)) = (live, live_inode) {
            if is_starting && live_place.is_none() {
                // It may have been restored from a backup, or moved to another disk.
                live_place = places.claim(&file, |place| place.is_live && place.offset > 0)?;
            }
            let place = Place { inode, is_live: true, ..live_place.unwrap_or_else(|| Place::start(inode)) };
            self.tails.push(Tail::new(self.name.clone(), file, place));
        }
        if let Some(lost) = places.unclaimed.iter().find(|place| place.is_live && place.offset > 0) {
            notify(Notice::note(format_args!(
                "{} was replaced after line {}, and no rotated file has its text; it is read from its start",
                self.name,
                lost.line - 1
            )));
        }
        self.spent = places
            .unclaimed
            .into_iter()
            .take(SPENT_PLACES)
            .map(|place| Place { is_live: false, ..place })
            .collect();
        Ok(())
    }

    /// `None` for a rotated file that has nothing to read.
    fn tail_of(&self, member: &Member, places: &mut Places, former: &[Tail]) -> Result<Option<Tail>> {
        let is_new = member.modified >= self.caught_up;
        let may_have_place =
            places.unclaimed.iter().any(|place| place.is_live || place.inode == member.inode);
        if !is_new && !may_have_place {
            return Ok(None);
        }
        let name = member.path.display().to_string();
        let open = former.iter().find(|tail| tail.place.inode == member.inode && tail.name == name);
        // Reusing it spares unpacking it again.
        let file = match open {
            Some(tail) if tail.place.is_in(&tail.file)? => Some(tail.file.try_clone()?),
            _ => member.open().within(|| name.clone())?,
        };
        let Some(file) = file else { return Ok(None) };
        let place = match places.claim(&file, |place| place.inode == member.inode)? {
            Some(place) => Some(place),
            None => places.claim(&file, |place| place.offset > 0)?,
        };
        let place = match place {
            Some(place) => place,
            None if is_new && !places.has_original_of(&file)? => Place::start(member.inode),
            None => return Ok(None),
        };
        let place = Place { inode: member.inode, is_live: false, ..place };
        Ok(Some(Tail::new(name, file, place).taking_over_from(open)))
    }
}

struct Places {
    known: Vec<Place>,
    unclaimed: Vec<Place>,
}

impl Places {
    /// Takes the first place that `may_be` this file's, and that the file has the bytes of.
    fn claim(&mut self, file: &File, may_be: impl Fn(&Place) -> bool) -> std::io::Result<Option<Place>> {
        for at in 0..self.unclaimed.len() {
            if may_be(&self.unclaimed[at]) && self.unclaimed[at].is_in(file)? {
                return Ok(Some(self.unclaimed.remove(at)));
            }
        }
        Ok(None)
    }

    fn has_original_of(&self, file: &File) -> std::io::Result<bool> {
        self.known.iter().try_fold(false, |found, place| Ok(found || place.is_copied_in(file)?))
    }
}
