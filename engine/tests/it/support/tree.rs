//! A file system in memory that knows which of its changes are durable.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

/// What a power cut does to the changes that were not synced.
#[derive(Clone, Copy, Debug)]
pub enum Loss {
    /// They are all undone.
    Everything,
    /// Creations, renames and removals stay, and the data is gone.
    Data,
    /// From a seed: each file's data is dropped, zeroed, cut, torn or kept, and each change of a
    /// directory is undone or kept.
    Random(u64),
}

/// A file or a directory, whatever its name is.
pub type Inode = u64;
const ROOT: Inode = 0;

#[derive(Clone, Default)]
pub struct File {
    pub data: Arc<Vec<u8>>,
    synced: usize,
    /// What a failed sync lost. It can still be read, and no later sync writes it.
    lost: Vec<Range<usize>>,
}

impl File {
    pub fn durable(data: Vec<u8>) -> Self {
        Self { synced: data.len(), data: data.into(), lost: Vec::new() }
    }

    pub fn sync(&mut self, succeeds: bool) {
        if !succeeds {
            self.lost.push(self.synced..self.data.len());
        }
        self.synced = self.data.len();
    }

    fn cut_power(&mut self, random: Option<&mut fastrand::Rng>) {
        let (synced, len) = (self.synced, self.data.len());
        if synced == len && self.lost.is_empty() {
            return;
        }
        let mut data = self.data.to_vec();
        self.lost.iter().for_each(|range| data[range.clone()].fill(0));
        match random.map(|random| (random.u8(..5), random.usize(synced..=len))) {
            None | Some((0, _)) => data.truncate(synced),
            Some((1, _)) => data[synced..].fill(0),
            Some((2, at)) => data.truncate(at),
            Some((3, at)) => data[at..].fill(0),
            Some(_) => {}
        }
        *self = Self::durable(data);
    }
}

/// Names that are set or cleared in one step.
type Change = Vec<(String, Option<Inode>)>;

#[derive(Clone, Default)]
pub struct Directory {
    pub entries: BTreeMap<String, Inode>,
    synced: BTreeMap<String, Inode>,
    unsynced: Vec<Change>,
}

fn apply(entries: &mut BTreeMap<String, Inode>, change: &Change) {
    for (name, inode) in change {
        match inode {
            Some(inode) => entries.insert(name.clone(), *inode),
            None => entries.remove(name),
        };
    }
}

impl Directory {
    fn change(&mut self, change: Change) {
        apply(&mut self.entries, &change);
        self.unsynced.push(change);
    }

    pub fn sync(&mut self) {
        self.unsynced.drain(..).for_each(|change| apply(&mut self.synced, &change));
    }
}

#[derive(Clone)]
pub struct Tree {
    pub files: BTreeMap<Inode, File>,
    directories: BTreeMap<Inode, Arc<Directory>>,
    last_inode: Inode,
}

impl Default for Tree {
    fn default() -> Self {
        Self { files: BTreeMap::new(), directories: [(ROOT, Arc::default())].into(), last_inode: ROOT }
    }
}

fn split(path: &Path) -> io::Result<(&Path, String)> {
    let (parent, name) = path.parent().zip(path.file_name()).ok_or(ErrorKind::InvalidInput)?;
    Ok((parent, name.to_string_lossy().into_owned()))
}

impl Tree {
    pub fn find(&self, path: &Path) -> io::Result<Inode> {
        path.components().try_fold(ROOT, |inode, component| {
            let Component::Normal(name) = component else { return Ok(inode) };
            let directory = self.directories.get(&inode).ok_or(ErrorKind::NotADirectory)?;
            Ok(*directory.entries.get(&*name.to_string_lossy()).ok_or(ErrorKind::NotFound)?)
        })
    }

    pub fn file(&mut self, path: &Path) -> io::Result<&mut File> {
        Ok(self.files.get_mut(&self.find(path)?).ok_or(ErrorKind::IsADirectory)?)
    }

    pub fn directory(&mut self, path: &Path) -> io::Result<&mut Directory> {
        Ok(Arc::make_mut(self.directories.get_mut(&self.find(path)?).ok_or(ErrorKind::NotADirectory)?))
    }

    fn link(&mut self, path: &Path) -> io::Result<Inode> {
        let ((parent, name), inode) = (split(path)?, self.last_inode + 1);
        self.directory(parent)?.change(vec![(name, Some(inode))]);
        self.last_inode = inode;
        Ok(inode)
    }

    /// Puts `file` at `path`, in the inode that is there if there is one.
    pub fn put(&mut self, path: &Path, file: File) -> io::Result<Inode> {
        let inode = self.find(path).or_else(|_| self.link(path))?;
        if self.directories.contains_key(&inode) {
            return Err(ErrorKind::IsADirectory.into());
        }
        self.files.insert(inode, file);
        Ok(inode)
    }

    pub fn create_dir(&mut self, path: &Path) -> io::Result<()> {
        if self.find(path).is_ok() {
            return Err(ErrorKind::AlreadyExists.into());
        }
        let inode = self.link(path)?;
        self.directories.insert(inode, Arc::default());
        Ok(())
    }

    pub fn unlink(&mut self, path: &Path) -> io::Result<()> {
        let (parent, name) = split(path)?;
        self.directory(parent)?.change(vec![(name, None)]);
        Ok(())
    }

    pub fn rename(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        let (inode, (parent, old), (new_parent, new)) = (self.find(from)?, split(from)?, split(to)?);
        assert_eq!(parent, new_parent, "a rename between directories is not atomic on every file system");
        self.directory(parent)?.change(vec![(old, None), (new, Some(inode))]);
        Ok(())
    }

    /// The files under a directory, at any depth, with their sizes.
    pub fn walk(&self, path: &Path) -> Vec<(PathBuf, usize)> {
        let directory = self.find(path).ok().and_then(|inode| self.directories.get(&inode));
        let entries = directory.into_iter().flat_map(|directory| &directory.entries);
        let below = |(name, inode): (&String, _)| match self.files.get(inode) {
            Some(file) => vec![(path.join(name), file.data.len())],
            None => self.walk(&path.join(name)),
        };
        entries.flat_map(below).collect()
    }

    pub fn cut_power(&mut self, loss: Loss) {
        let mut random =
            if let Loss::Random(seed) = loss { Some(fastrand::Rng::with_seed(seed)) } else { None };
        self.files.values_mut().for_each(|file| file.cut_power(random.as_mut()));
        for directory in self.directories.values_mut().filter(|directory| !directory.unsynced.is_empty()) {
            let directory = Arc::make_mut(directory);
            directory.unsynced.retain(|_| random.as_mut().map_or(matches!(loss, Loss::Data), |r| r.bool()));
            directory.sync();
            directory.entries = directory.synced.clone();
        }
    }
}
