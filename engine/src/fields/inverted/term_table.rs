//! Numbers the distinct terms of one field, for all shards.
//!
//! Most terms fit in their slot, so that a token costs one cache line and no string comparison.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;

use crate::codec::bits;

pub(in crate::fields) type TermId = u32;

const MAX_INLINE_BYTES: usize = 11;
/// A table this small stays in the cache, where a second probe costs more than the empty slots that spare it.
const ROOMY_SLOTS: usize = 16 << 10;
/// In place of a length: the slot holds a hash, and the term itself must be compared.
const LONG: u32 = 0xff << 24;

/// An inline term's first 8 bytes; then its next 3 under its length plus one. All zeros is a free slot.
#[derive(Clone, Copy, Default)]
struct Slot {
    head: u64,
    tail: u32,
    id: TermId,
}

pub(in crate::fields) struct TermTable {
    slots: Vec<Slot>,
    bytes: Vec<u8>,
    /// Where each term starts in `bytes`, and the last ends.
    starts: Vec<usize>,
    hasher: RandomState,
}

impl Default for TermTable {
    fn default() -> Self {
        Self {
            slots: vec![Slot::default(); 8],
            bytes: Vec::new(),
            starts: vec![0],
            hasher: RandomState::default(),
        }
    }
}

impl TermTable {
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// With room for the next doubling, which a flush frees for its sort. Spare capacity counts, since a vector
    /// that grew has left about as much behind in the allocator.
    pub fn heap_bytes(&self) -> usize {
        size_of_val(&*self.slots) * 3 / 2
            + self.bytes.capacity()
            + self.starts.capacity() * size_of::<usize>()
    }

    pub fn term(&self, id: TermId) -> &[u8] {
        &self.bytes[self.starts[id as usize]..self.starts[id as usize + 1]]
    }

    /// The number of the term `buffer[from..to]`. It is quickest if 16 bytes follow `from`.
    #[inline(always)]
    pub fn intern(&mut self, buffer: &[u8], from: usize, to: usize) -> TermId {
        let len = to - from;
        let (head, tail) = if len <= MAX_INLINE_BYTES {
            let bytes = u128::from_le_bytes(bits::load(buffer, from)) & ((1 << (8 * len)) - 1);
            (bytes as u64, (bytes >> 64) as u32 | (len as u32 + 1) << 24)
        } else {
            (self.hasher.hash_one(&buffer[from..to]), LONG)
        };
        let mut at = self.home(head, tail);
        loop {
            let slot = self.slots[at];
            if slot.head == head
                && slot.tail == tail
                && (tail != LONG || self.term(slot.id) == &buffer[from..to])
            {
                return slot.id;
            }
            if slot.tail == 0 {
                return self.insert(at, head, tail, &buffer[from..to]);
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    #[inline(always)]
    fn home(&self, head: u64, tail: u32) -> usize {
        self.hasher.hash_one((head, tail)) as usize & (self.slots.len() - 1)
    }

    #[inline(never)]
    fn insert(&mut self, at: usize, head: u64, tail: u32, term: &[u8]) -> TermId {
        let id = self.len() as TermId;
        self.slots[at] = Slot { head, tail, id };
        self.bytes.extend_from_slice(term);
        self.starts.push(self.bytes.len());
        let slots_per_term = if self.slots.len() < ROOMY_SLOTS { 8 } else { 2 };
        if self.len() * slots_per_term > self.slots.len() {
            self.grow();
        }
        id
    }

    fn grow(&mut self) {
        let doubled = vec![Slot::default(); self.slots.len() * 2];
        for slot in std::mem::replace(&mut self.slots, doubled).into_iter().filter(|slot| slot.tail != 0) {
            let mut at = self.home(slot.head, slot.tail);
            while self.slots[at].tail != 0 {
                at = (at + 1) & (self.slots.len() - 1);
            }
            self.slots[at] = slot;
        }
    }

    /// The numbers in the order of their terms. No term can be added after this.
    pub fn sort(&mut self) -> Vec<TermId> {
        self.slots = Vec::new();
        let prefix = |id| u64::from_be_bytes(bits::load(self.term(id), 0));
        let mut keyed: Vec<_> = (0..self.len() as TermId).map(|id| (prefix(id), id)).collect();
        keyed.sort_unstable_by_key(|entry| entry.0);
        for tied in keyed.chunk_by_mut(|a, b| a.0 == b.0) {
            tied.sort_unstable_by_key(|entry| self.term(entry.1));
        }
        keyed.iter().map(|entry| entry.1).collect()
    }
}
