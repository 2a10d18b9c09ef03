//! A number for each key and parent bucket, in an array if the keys lie close together.

use std::ops::RangeInclusive;

use foldhash::HashMap;

use crate::simd::dispatch;

/// An array beats a hash table until it has about this many slots for each member that is counted.
const SLOTS_PER_MEMBER: u64 = 8;
const MAX_SLOTS: u64 = 1 << 22;
/// With few slots, neighbouring members count in different copies, and need not wait for each other.
const LANES: usize = 4;
const MAX_LANED_SLOTS: usize = 512;
/// Documents that were written together often share a value, so this many equal keys count at once.
const RUN: usize = 128;

/// Every number is 0 at first.
#[derive(Clone)]
pub(super) enum Table {
    Dense(Dense),
    Sparse(HashMap<(u32, u64), u64>),
}

/// By parent, then by key, then by lane.
#[derive(Clone)]
pub(super) struct Dense {
    slots: Vec<u64>,
    least: u64,
    keys: u64,
    lanes: usize,
}

impl Table {
    pub fn new(parents: usize, keys: &RangeInclusive<u64>, members: u64) -> Self {
        let (least, keys) = (*keys.start(), keys.end().saturating_sub(*keys.start()).saturating_add(1));
        let slots = keys.saturating_mul(parents as u64);
        if slots > (SLOTS_PER_MEMBER * members).min(MAX_SLOTS) {
            return Self::Sparse(HashMap::default());
        }
        let lanes = if slots as usize <= MAX_LANED_SLOTS { LANES } else { 1 };
        Self::Dense(Dense { slots: vec![0; slots as usize * lanes], least, keys, lanes })
    }

    #[inline(always)]
    pub fn add(&mut self, parent: u32, key: u64, amount: u64) {
        match self {
            Self::Dense(dense) => {
                let slot = dense.slot(parent, key);
                Dense::add(&mut dense.slots, slot, amount);
            }
            Self::Sparse(numbers) => *numbers.entry((parent, key)).or_default() += amount,
        }
    }

    /// Adds 1 for each key.
    pub fn count(&mut self, parents: &[u32], keys: &[u64]) {
        dispatch(
            #[inline(always)]
            || {
                for (parents, keys) in parents.chunks(RUN).zip(keys.chunks(RUN)) {
                    match self {
                        _ if is_uniform(parents, keys) => self.add(parents[0], keys[0], keys.len() as u64),
                        Self::Dense(dense) => dense.count(parents, keys),
                        Self::Sparse(numbers) => {
                            let rows = parents.iter().copied().zip(keys.iter().copied());
                            rows.for_each(|row| *numbers.entry(row).or_default() += 1);
                        }
                    }
                }
            },
        );
    }

    /// Replaces `out` with the number of each key, in a table that was only [added](Self::add) to.
    pub fn look_up(&self, parents: &[u32], keys: &[u64], out: &mut Vec<u32>) {
        let rows = parents.iter().copied().zip(keys.iter().copied());
        out.clear();
        dispatch(
            #[inline(always)]
            || match self {
                Self::Dense(dense) => {
                    out.extend(rows.map(|(parent, key)| dense.slot(parent, key)));
                    out.iter_mut().for_each(|slot| {
                        *slot = dense.slots.get(*slot as usize).map_or(0, |&number| number as u32)
                    });
                }
                Self::Sparse(numbers) => {
                    out.extend(rows.map(|row| numbers.get(&row).map_or(0, |&number| number as u32)))
                }
            },
        );
    }

    /// Adds a table that began as this one did.
    pub fn absorb(&mut self, other: Self) {
        match (self, other) {
            (Self::Dense(own), Self::Dense(other)) => {
                own.slots.iter_mut().zip(other.slots).for_each(|(own, more)| *own += more)
            }
            (this, other) => other
                .into_counts()
                .into_iter()
                .for_each(|((parent, key), count)| this.add(parent, key, count)),
        }
    }

    /// Those above 0, in no order if it is sparse.
    pub fn into_counts(self) -> Vec<((u32, u64), u64)> {
        match self {
            Self::Dense(Dense { slots, least, keys, lanes }) => {
                let counts = slots.chunks(lanes).map(|lanes| lanes.iter().sum::<u64>());
                let used = (0u64..).zip(counts).filter(|&(_, count)| count > 0);
                used.map(|(slot, count)| (((slot / keys) as u32, least + slot % keys), count)).collect()
            }
            Self::Sparse(numbers) => numbers.into_iter().collect(),
        }
    }
}

impl Dense {
    /// Of the first lane. In 32 bits, a vector register finds eight at once.
    #[inline(always)]
    fn slot(&self, parent: u32, key: u64) -> u32 {
        let slot = (key.wrapping_sub(self.least) as u32).wrapping_add(parent.wrapping_mul(self.keys as u32));
        slot.wrapping_mul(self.lanes as u32)
    }

    #[inline(always)]
    fn add(slots: &mut [u64], slot: u32, amount: u64) {
        if let Some(number) = slots.get_mut(slot as usize) {
            *number += amount;
        }
    }

    /// Of at most [`RUN`] keys.
    #[inline(always)]
    fn count(&mut self, parents: &[u32], keys: &[u64]) {
        let (mut found, lanes) = ([0; RUN], self.lanes as u32 - 1);
        for (lane, (slot, (&parent, &key))) in found.iter_mut().zip(parents.iter().zip(keys)).enumerate() {
            *slot = self.slot(parent, key) | lane as u32 & lanes;
        }
        let slots = &mut self.slots[..];
        found[..keys.len()].iter().for_each(|&slot| Self::add(slots, slot, 1));
    }
}

#[inline(always)]
fn is_uniform(parents: &[u32], keys: &[u64]) -> bool {
    keys.first() == keys.last()
        && keys.iter().fold(0, |differing, key| differing | key ^ keys[0]) == 0
        && parents.iter().fold(0, |differing, parent| differing | parent ^ parents[0]) == 0
}
