//! A simulated disk that fails, fills up and loses power on demand.

use std::collections::HashSet;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use shardwell::internals::{self, Bytes, Disk, DiskFile, DiskLock};
use shardwell::{Definition, Index};

use super::tree::{File, Inode, Loss, Tree};

/// What happens at the chosen operation. A failed write stores half its bytes, and a failed sync loses
/// its data for good, though it can be read until the power is cut.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// That operation fails, and the next ones work.
    Fail,
    /// That operation and all later ones fail, as if the process were gone.
    Crash,
}

/// Clones are handles on the same disk. Operations are all calls of [`Disk`] and [`DiskFile`] that can fail.
#[derive(Clone, Default)]
pub struct SimDisk(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    tree: Tree,
    locks: HashSet<Inode>,
    operations: u64,
    fault: Option<(u64, Fault)>,
    capacity: Option<u64>,
    /// While recording, the disk as it was before each change.
    history: Option<Vec<Tree>>,
    before_rename: Option<Box<dyn FnOnce() + Send>>,
}

impl State {
    fn count(&mut self) -> io::Result<()> {
        self.operations += 1;
        match self.fault {
            Some((at, fault)) if self.operations == at || (self.operations > at && fault == Fault::Crash) => {
                Err(io::Error::other("a simulated fault"))
            }
            _ => Ok(()),
        }
    }

    fn record(&mut self) {
        if let Some(history) = &mut self.history {
            history.push(self.tree.clone());
        }
    }

    fn is_gone(&self) -> bool {
        matches!(self.fault, Some((at, Fault::Crash)) if self.operations > at)
    }

    fn used_bytes(&self) -> u64 {
        self.tree.walk(Path::new("/")).iter().map(|(_, len)| *len as u64).sum()
    }

    fn free_bytes(&self) -> u64 {
        self.capacity.map_or(1 << 40, |capacity| capacity.saturating_sub(self.used_bytes()))
    }
}

impl SimDisk {
    pub fn create_index(&self, path: impl AsRef<Path>, definition: &Definition) -> shardwell::Result<Index> {
        internals::create_on(Arc::new(self.clone()), path.as_ref(), definition)
    }

    pub fn open_index(&self, path: impl AsRef<Path>) -> shardwell::Result<Index> {
        internals::open_on(Arc::new(self.clone()), path.as_ref())
    }

    pub fn restore_index(
        &self,
        backup: impl AsRef<Path>,
        path: impl AsRef<Path>,
    ) -> shardwell::Result<Index> {
        internals::restore_on(Arc::new(self.clone()), backup.as_ref(), path.as_ref())
    }

    pub fn remove_index(&self, path: impl AsRef<Path>) -> shardwell::Result<()> {
        internals::remove_on(Arc::new(self.clone()), path.as_ref())
    }

    /// Lets `after` more operations succeed, and then has the fault.
    pub fn inject(&self, after: u64, fault: Fault) {
        let mut state = self.state();
        state.fault = Some((state.operations + after + 1, fault));
    }

    /// Runs `work` on the thread that is about to rename a file, as a commit does last.
    pub fn before_next_rename(&self, work: impl FnOnce() + Send + 'static) {
        self.state().before_rename = Some(Box::new(work));
    }

    /// Takes the fault away, and returns whether it had happened.
    pub fn disarm(&self) -> bool {
        let mut state = self.state();
        state.fault.take().is_some_and(|(at, _)| state.operations >= at)
    }

    /// Writes past this many bytes in all fail as on a full disk.
    pub fn set_capacity(&self, bytes: Option<u64>) {
        self.state().capacity = bytes;
    }

    /// A copy of the disk as the next process finds it if this one is killed now: no lock is held, and what
    /// was not synced is there until a power cut.
    pub fn killed(&self) -> Self {
        Self::holding(self.state().tree.clone())
    }

    /// A copy of the disk as it comes back if the power is cut now.
    pub fn power_cut(&self, loss: Loss) -> Self {
        let copy = self.killed();
        copy.state().tree.cut_power(loss);
        copy
    }

    /// Runs `work` once, and returns what [`Self::killed`] would have before each change that it made.
    pub fn crash_points(&self, work: impl FnOnce()) -> Vec<Self> {
        self.state().history = Some(Vec::new());
        work();
        self.state().history.take().into_iter().flatten().map(Self::holding).collect()
    }

    /// The files under a directory, at any depth.
    pub fn files(&self, dir: impl AsRef<Path>) -> Vec<PathBuf> {
        self.state().tree.walk(dir.as_ref()).into_iter().map(|(path, _)| path).collect()
    }

    /// Those of [`Self::files`] that are segments.
    pub fn segments(&self, dir: impl AsRef<Path>) -> Vec<PathBuf> {
        let is_segment = |file: &PathBuf| file.extension().is_some_and(|ending| ending == "seg");
        self.files(dir).into_iter().filter(is_segment).collect()
    }

    pub fn used_bytes(&self) -> u64 {
        self.state().used_bytes()
    }

    pub fn content(&self, path: impl AsRef<Path>) -> Vec<u8> {
        self.state().tree.file(path.as_ref()).unwrap().data.to_vec()
    }

    /// Changes a file behind the engine's back.
    pub fn overwrite(&self, path: impl AsRef<Path>, content: Vec<u8>) {
        self.state().tree.put(path.as_ref(), File::durable(content)).unwrap();
    }

    /// Copies a real directory to `to`, durably.
    pub fn import(&self, from: &Path, to: &Path) {
        for dir in to.ancestors().collect::<Vec<_>>().into_iter().rev() {
            if !self.exists(dir) {
                self.create_dir(dir).unwrap();
                self.sync_dir(dir.parent().unwrap()).unwrap();
            }
        }
        for entry in std::fs::read_dir(from).unwrap().map(Result::unwrap) {
            match entry.path().is_dir() {
                true => self.import(&entry.path(), &to.join(entry.file_name())),
                false => self.overwrite(to.join(entry.file_name()), std::fs::read(entry.path()).unwrap()),
            }
        }
        self.sync_dir(to).unwrap();
    }

    fn holding(tree: Tree) -> Self {
        Self(Arc::new(Mutex::new(State { tree, ..State::default() })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn look(&self) -> io::Result<MutexGuard<'_, State>> {
        let mut state = self.state();
        state.count().map(|()| state)
    }

    fn change(&self) -> io::Result<MutexGuard<'_, State>> {
        let mut state = self.look()?;
        state.record();
        Ok(state)
    }

    fn handle(&self, inode: Inode) -> Box<dyn DiskFile> {
        Box::new(OpenFile(self.clone(), inode))
    }
}

impl Disk for SimDisk {
    fn create(&self, path: &Path) -> io::Result<Box<dyn DiskFile>> {
        Ok(self.handle(self.change()?.tree.put(path, File::default())?))
    }

    fn append(&self, path: &Path) -> io::Result<Box<dyn DiskFile>> {
        Ok(self.handle(self.look()?.tree.find(path)?))
    }

    fn map(&self, path: &Path) -> io::Result<Bytes> {
        Ok(Bytes::Shared(self.look()?.tree.file(path)?.data[..].into()))
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        Ok(self.look()?.tree.file(path)?.data.to_vec())
    }

    fn exists(&self, path: &Path) -> bool {
        self.state().tree.find(path).is_ok()
    }

    fn list(&self, path: &Path) -> io::Result<Vec<String>> {
        Ok(self.look()?.tree.directory(path)?.entries.keys().cloned().collect())
    }

    fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        let work = self.state().before_rename.take();
        work.into_iter().for_each(|work| work());
        self.change()?.tree.rename(from, to)
    }

    fn remove_file(&self, path: &Path) -> io::Result<()> {
        let tree = &mut self.change()?.tree;
        tree.file(path)?;
        tree.unlink(path)
    }

    fn create_dir(&self, path: &Path) -> io::Result<()> {
        self.change()?.tree.create_dir(path)
    }

    fn remove_dir(&self, path: &Path) -> io::Result<()> {
        let tree = &mut self.change()?.tree;
        match tree.directory(path)?.entries.is_empty() {
            true => tree.unlink(path),
            false => Err(ErrorKind::DirectoryNotEmpty.into()),
        }
    }

    fn sync_dir(&self, path: &Path) -> io::Result<()> {
        self.change()?.tree.directory(path).map(|directory| directory.sync())
    }

    fn try_lock(&self, path: &Path, holder: &str) -> io::Result<Option<DiskLock>> {
        let mut state = self.look()?;
        if state.tree.find(path).is_ok_and(|inode| state.locks.contains(&inode)) {
            return Ok(None);
        }
        let inode = state.tree.put(path, File::durable(holder.into()))?;
        state.locks.insert(inode);
        Ok(Some(Box::new(HeldLock(self.clone(), inode))))
    }

    fn free_bytes(&self, _: &Path) -> io::Result<u64> {
        Ok(self.look()?.free_bytes())
    }
}

struct HeldLock(SimDisk, Inode);

impl Drop for HeldLock {
    fn drop(&mut self) {
        self.0.state().locks.remove(&self.1);
    }
}

struct OpenFile(SimDisk, Inode);

impl Write for OpenFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut state = self.0.state();
        let (mut outcome, mut len) = (state.count(), bytes.len());
        if outcome.is_err() {
            len = if state.is_gone() { 0 } else { len / 2 };
        } else if state.free_bytes() < len as u64 {
            (outcome, len) = (Err(ErrorKind::StorageFull.into()), state.free_bytes() as usize);
        }
        state.record();
        Arc::make_mut(&mut state.tree.files.get_mut(&self.1).unwrap().data).extend(&bytes[..len]);
        outcome.map(|()| len)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl DiskFile for OpenFile {
    fn sync(&mut self) -> io::Result<()> {
        let mut state = self.0.state();
        let outcome = state.count();
        if !state.is_gone() {
            state.record();
            state.tree.files.get_mut(&self.1).unwrap().sync(outcome.is_ok());
        }
        outcome
    }
}
