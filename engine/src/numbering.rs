//! The two numbers that a document has: its place in a segment, and its place among all writes.
//!
//! Both ascend in write order, and both are easily taken for a count or an offset, so each is a type.

use std::cmp::Ordering;
use std::fmt;
use std::ops::{Add, Range, Sub};

use serde::{Deserialize, Serialize};

/// Keeps sums of document numbers inside 32 bits.
pub(crate) const MAX_DOCS: u32 = 1 << 30;

/// A document's place in its segment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct DocId(pub u32);

impl DocId {
    pub const FIRST: Self = Self(0);
    /// Past every document.
    pub const END: Self = Self(u32::MAX);

    /// The documents of a segment that has this many.
    #[inline(always)]
    pub fn all(docs: u32) -> Range<Self> {
        Self::FIRST..Self(docs)
    }

    /// Its place in an array that has an entry for each document.
    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The range of this document alone.
    #[inline(always)]
    pub fn alone(self) -> Range<Self> {
        self..self + 1
    }

    /// The first document of the run of `size` that this one is in.
    #[inline(always)]
    pub fn round_down(self, size: u32) -> Self {
        Self(self.0 / size * size)
    }
}

/// Nothing lies past [`DocId::END`].
impl Add<u32> for DocId {
    type Output = Self;

    #[inline(always)]
    fn add(self, docs: u32) -> Self {
        Self(self.0.saturating_add(docs))
    }
}

/// How many documents lie between two. It wraps, since a forged file may have them in any order.
impl Sub for DocId {
    type Output = u32;

    #[inline(always)]
    fn sub(self, earlier: Self) -> u32 {
        self.0.wrapping_sub(earlier.0)
    }
}

impl Ord for DocId {
    #[inline(always)]
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

/// Derived comparisons go through an `Ordering`, which keeps some loops from being vectorised.
impl PartialOrd for DocId {
    #[inline(always)]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }

    #[inline(always)]
    fn lt(&self, other: &Self) -> bool {
        self.0 < other.0
    }

    #[inline(always)]
    fn le(&self, other: &Self) -> bool {
        self.0 <= other.0
    }

    #[inline(always)]
    fn gt(&self, other: &Self) -> bool {
        self.0 > other.0
    }

    #[inline(always)]
    fn ge(&self, other: &Self) -> bool {
        self.0 >= other.0
    }
}

/// What a range of integers can do, and a range of another type cannot.
pub(crate) trait DocRange {
    fn docs(&self) -> impl ExactSizeIterator<Item = DocId> + Clone + use<Self>;

    /// The first document of each run of `size`.
    fn starts(&self, size: usize) -> impl Iterator<Item = DocId> + use<Self>;

    fn len(&self) -> usize;

    /// The last document of a range that is not empty.
    fn last(&self) -> DocId;
}

impl DocRange for Range<DocId> {
    #[inline(always)]
    fn docs(&self) -> impl ExactSizeIterator<Item = DocId> + Clone + use<> {
        (self.start.0..self.end.0).map(DocId)
    }

    #[inline(always)]
    fn starts(&self, size: usize) -> impl Iterator<Item = DocId> + use<> {
        (self.start.0..self.end.0).step_by(size).map(DocId)
    }

    #[inline(always)]
    fn len(&self) -> usize {
        self.end.0.saturating_sub(self.start.0) as usize
    }

    #[inline(always)]
    fn last(&self) -> DocId {
        DocId(self.end.0.saturating_sub(1))
    }
}

/// A write's place among all the writes to its index.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct SeqNo(pub u64);

impl fmt::Display for SeqNo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl SeqNo {
    pub const FIRST: Self = Self(0);

    pub fn next(self) -> Self {
        Self(self.0.saturating_add(1))
    }

    /// How many writes came from `earlier` up to this one.
    pub fn since(self, earlier: Self) -> u64 {
        self.0.saturating_sub(earlier.0)
    }
}
