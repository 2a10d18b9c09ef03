//! Arrays that grow with a merge, and so are kept in files and not on the heap.
//!
//! An array is appended to, and then read as one slice. Only its end is on the heap. The rest goes to a file by
//! plain writes, so that a full disk is an error, and is mapped only for reading.

use bytemuck::Pod;

use super::dir::{Dir, unique_name};
use super::disk::Bytes;
use crate::error::{Error, Result};

/// Where long arrays go. By default they stay on the heap.
#[derive(Clone, Default)]
pub(crate) struct Spill(Option<(Dir, usize)>);

impl Spill {
    /// Each array keeps about `tail_bytes` on the heap.
    pub fn to(dir: Dir, tail_bytes: usize) -> Self {
        Self(Some((dir, tail_bytes)))
    }

    /// In how many parts to do work that needs this much heap if it is done at once.
    pub fn passes(&self, bytes: usize) -> usize {
        const TAILS_PER_PASS: usize = 32;
        /// Each pass reads all the input, so their number must not grow with it.
        const MAX_PASSES: usize = 16;
        let Some((_, tail_bytes)) = self.0 else { return 1 };
        bytes.div_ceil(TAILS_PER_PASS * tail_bytes.max(1)).clamp(1, MAX_PASSES)
    }
}

pub(crate) struct Scratch<T> {
    tail: Vec<T>,
    /// The length at which the tail goes to the file.
    limit: usize,
    /// How many items come before the tail.
    spilled: usize,
    file: Option<Box<ScratchFile>>,
}

impl<T> Default for Scratch<T> {
    fn default() -> Self {
        Self { tail: Vec::new(), limit: usize::MAX, spilled: 0, file: None }
    }
}

impl<T: Pod> Scratch<T> {
    pub fn new(spill: &Spill) -> Self {
        let Some((dir, tail_bytes)) = &spill.0 else { return Self::default() };
        let file = ScratchFile { dir: dir.clone(), name: None, map: None, failure: None };
        Self { limit: (tail_bytes / size_of::<T>()).max(1), file: Some(Box::new(file)), ..Self::default() }
    }

    /// An empty array that spills as this one does.
    pub fn sibling(&self) -> Self {
        Self::new(&Spill(self.file.as_ref().map(|file| (file.dir.clone(), self.limit * size_of::<T>()))))
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.spilled + self.tail.len()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline(always)]
    pub fn heap_bytes(&self) -> usize {
        size_of_val(&*self.tail)
    }

    pub fn reserve(&mut self, items: usize) {
        self.tail.reserve_exact(items.min(self.limit));
    }

    /// A failure to write is reported by [`Self::items`].
    #[inline(always)]
    pub fn push(&mut self, item: T) {
        self.append(|tail| tail.push(item));
    }

    /// `add` may only add to the end of what it is given.
    #[inline(always)]
    pub fn append(&mut self, add: impl FnOnce(&mut Vec<T>)) {
        add(&mut self.tail);
        if self.tail.len() >= self.limit {
            self.spill();
        }
    }

    #[inline(always)]
    pub fn items(&mut self) -> Result<&[T]> {
        if self.spilled == 0 { Ok(&self.tail) } else { self.mapped() }
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        self.tail.clear();
        if self.spilled > 0 {
            *self = self.sibling();
        }
    }

    #[cold]
    fn spill(&mut self) {
        if let Some(file) = &mut self.file {
            file.append(bytemuck::cast_slice(&self.tail));
            self.spilled += self.tail.len();
            self.tail.clear();
        }
    }

    #[cold]
    fn mapped(&mut self) -> Result<&[T]> {
        if !self.tail.is_empty() {
            self.spill();
        }
        match &mut self.file {
            Some(file) => file.items(self.spilled),
            None => Ok(&self.tail),
        }
    }
}

/// It is opened for each write, since a merge has more arrays than a process should have descriptors.
struct ScratchFile {
    dir: Dir,
    /// Once it has been made.
    name: Option<String>,
    map: Option<Bytes>,
    failure: Option<Error>,
}

impl ScratchFile {
    fn append(&mut self, bytes: &[u8]) {
        // A file must not change while it is mapped.
        self.map = None;
        if self.failure.is_none() {
            self.failure = self.write(bytes).err();
        }
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let is_new = self.name.is_none();
        let name = self.name.get_or_insert_with(|| unique_name("tmp"));
        let mut file = if is_new { self.dir.create(name)? } else { self.dir.append(name)? };
        file.write_all(bytes).map_err(|cause| Error::io("write", &self.dir.file(name), cause))
    }

    fn items<T: Pod>(&mut self, len: usize) -> Result<&[T]> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let name = self.name.as_deref().unwrap_or_default();
        if self.map.is_none() {
            self.map = self.dir.map(name)?;
        }
        let items = self.map.as_deref().and_then(|bytes| bytemuck::try_cast_slice(bytes).ok());
        let changed = || Error::corrupt(&self.dir.file(name), "it changed while a merge was using it");
        items.filter(|items: &&[T]| items.len() == len).ok_or_else(changed)
    }
}

impl Drop for ScratchFile {
    fn drop(&mut self) {
        self.map = None;
        if let Some(name) = &self.name {
            // If this fails, the next writer removes it.
            let _ = self.dir.remove(name);
        }
    }
}
