//! Which nested objects belong to which parent, both ways.
//!
//! Objects are numbered in the order of their parents, so a parent's are a range. One packed array says where each
//! parent's start, and ends with their count. Another has each object's parent.

use std::ops::Range;

use super::packed::{Packed, PackedArray, PackedWriter};
use crate::error::{Error, Result};
use crate::numbering::{DocId, DocRange, MAX_DOCS};
use crate::storage::{CheckedFile, FileWriter};

#[derive(Default)]
pub(crate) struct LinksWriter {
    starts: PackedWriter,
    parents: PackedWriter,
}

impl LinksWriter {
    pub fn objects(&self) -> u32 {
        self.parents.len() as u32
    }

    pub fn heap_bytes(&self) -> usize {
        self.starts.heap_bytes() + self.parents.heap_bytes()
    }

    /// Adds an object of the last parent or a later one, and returns its number.
    pub fn push(&mut self, parent: DocId) -> Result<DocId> {
        let object = DocId(self.objects());
        if object.0 == MAX_DOCS {
            return Err(Error::limit(format!(
                "a segment holds at most {MAX_DOCS} nested objects of one path"
            )));
        }
        self.start_up_to(parent);
        self.parents.push(parent.0.into());
        Ok(object)
    }

    pub fn finish(mut self, parents: u32, file: &mut FileWriter) -> Result<LinksData> {
        self.start_up_to(DocId(parents));
        Ok(LinksData { starts: self.starts.finish(file)?, parents: self.parents.finish(file)? })
    }

    fn start_up_to(&mut self, parent: DocId) {
        (self.starts.len()..=parent.0.into()).for_each(|_| self.starts.push(self.parents.len()));
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct LinksData {
    pub starts: PackedArray,
    pub parents: PackedArray,
}

impl LinksData {
    pub fn fits(&self, parents: u32, objects: u32, file: &CheckedFile) -> bool {
        self.starts.holds(u64::from(parents) + 1, file) && self.parents.holds(objects.into(), file)
    }

    pub fn load<'a>(&self, file: &'a CheckedFile) -> Result<Links<'a>> {
        Ok(Links { starts: self.starts.load(file)?, parents: self.parents.load(file)? })
    }
}

/// Whatever the file says, the numbers that it gives are those of objects and parents that exist.
#[derive(Clone, Copy)]
pub(crate) struct Links<'a> {
    starts: Packed<'a>,
    parents: Packed<'a>,
}

impl Links<'_> {
    #[inline(always)]
    pub fn objects_of(&self, parents: Range<DocId>) -> Range<DocId> {
        let start_of = |parent: DocId| {
            let start = self.starts.get(parent.index().min(self.parent_count()));
            DocId(start.min(self.parents.len as u64) as u32)
        };
        let start = start_of(parents.start);
        start..start_of(parents.end).max(start)
    }

    #[inline(always)]
    pub fn parent_of(&self, object: DocId) -> DocId {
        DocId(self.parents.get(object.index()).min(self.parent_count().saturating_sub(1) as u64) as u32)
    }

    /// Checks that the two ways agree, and that every object has one parent.
    pub fn check(&self, file: &CheckedFile) -> Result<()> {
        let mut next = DocId::FIRST;
        let is_sound = DocId::all(self.parent_count() as u32).docs().all(|parent| {
            let objects = self.objects_of(parent.alone());
            std::mem::replace(&mut next, objects.end) == objects.start
                && objects.docs().all(|object| self.parent_of(object) == parent)
        });
        file.ensure(
            is_sound && next.index() == self.parents.len,
            "its nested objects and their parents disagree",
        )
    }

    #[inline(always)]
    fn parent_count(&self) -> usize {
        self.starts.len.saturating_sub(1)
    }
}
