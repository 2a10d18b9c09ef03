//! One segment's counts by key and parent bucket, in an array if the keys lie close together.

use std::ops::RangeInclusive;

use foldhash::HashMap;

use super::values::Values;
use crate::error::Result;

/// An array beats a hash table until it has about this many slots for each document that is counted.
const SLOTS_PER_DOC: u64 = 32;
const MAX_SLOTS: u64 = 1 << 24;
/// With few slots, neighbouring documents count in different copies, and need not wait for each other.
const LANES: usize = 4;
const MAX_LANED_SLOTS: usize = 1024;
/// Documents that were written together often share a value, so this many equal keys count at once.
const RUN: usize = 16;

/// A number, at first 0, for each key and parent bucket.
pub(super) enum Table {
    Dense { slots: Vec<u32>, least: u64, parents: u64 },
    Sparse(HashMap<(u64, u32), u32>),
}

impl Table {
    pub fn new(parents: usize, keys: RangeInclusive<u64>, docs: u32) -> Self {
        let (least, parents) = (*keys.start(), parents as u64);
        match (keys.end() - least).saturating_add(1).saturating_mul(parents) {
            slots if slots > (SLOTS_PER_DOC * u64::from(docs)).min(MAX_SLOTS) => {
                Self::Sparse(HashMap::default())
            }
            slots => Self::Dense { slots: vec![0; slots as usize], least, parents },
        }
    }

    #[inline(always)]
    pub fn get(&self, parent: u32, key: u64) -> u32 {
        let found = match self {
            Self::Dense { slots, least, parents } => slots.get(slot(parent, key, *least, *parents)),
            Self::Sparse(numbers) => numbers.get(&(key, parent)),
        };
        found.copied().unwrap_or(0)
    }

    #[inline(always)]
    pub fn add(&mut self, parent: u32, key: u64, amount: u32) {
        let found = match self {
            Self::Dense { slots, least, parents } => slots.get_mut(slot(parent, key, *least, *parents)),
            Self::Sparse(numbers) => Some(numbers.entry((key, parent)).or_default()),
        };
        found.into_iter().for_each(|number| *number = number.wrapping_add(amount));
    }

    pub fn count(&mut self, values: &Values) -> Result<()> {
        match self {
            Self::Dense { slots, least, parents: 1 } if slots.len() <= MAX_LANED_SLOTS => {
                let mut laned = vec![[0u32; LANES]; slots.len()];
                values.visit(|_, _, keys| count_in_lanes(keys, *least, &mut laned))?;
                slots
                    .iter_mut()
                    .zip(laned)
                    .for_each(|(slot, lanes)| *slot = lanes.into_iter().fold(0, u32::wrapping_add));
                Ok(())
            }
            Self::Dense { slots, least, parents: 1 } => {
                let (slots, least) = (slots.as_chunks_mut::<1>().0, *least);
                values.visit(|_, _, keys| count_in_lanes(keys, least, slots))
            }
            _ => values.visit(|_, parents, keys| {
                parents.iter().zip(keys).for_each(|(&parent, &key)| self.add(parent, key, 1))
            }),
        }
    }

    /// Those above 0, by key.
    pub fn into_counts(self) -> Vec<((u64, u32), u32)> {
        match self {
            Self::Dense { slots, least, parents } => {
                let mut counts = Vec::new();
                for (offset, of_key) in (0..).zip(slots.chunks(parents.max(1) as usize)) {
                    let used = (0..).zip(of_key).filter(|&(_, &count)| count > 0);
                    used.for_each(|(parent, &count)| counts.push(((least + offset, parent), count)));
                }
                counts
            }
            Self::Sparse(numbers) => {
                let mut counts: Vec<_> = numbers.into_iter().collect();
                counts.sort_unstable();
                counts
            }
        }
    }
}

#[inline(always)]
fn slot(parent: u32, key: u64, least: u64, parents: u64) -> usize {
    key.wrapping_sub(least).wrapping_mul(parents).wrapping_add(parent.into()) as usize
}

fn count_in_lanes<const N: usize>(keys: &[u64], least: u64, slots: &mut [[u32; N]]) {
    let mut add = |key: u64, lane: usize, amount: usize| {
        if let Some(lanes) = slots.get_mut(key.wrapping_sub(least) as usize) {
            lanes[lane % N] = lanes[lane % N].wrapping_add(amount as u32);
        }
    };
    let (runs, rest) = keys.as_chunks::<RUN>();
    for run in runs {
        if run.iter().fold(0, |differing, key| differing | key ^ run[0]) == 0 {
            add(run[0], 0, RUN);
        } else {
            run.iter().enumerate().for_each(|(lane, &key)| add(key, lane, 1));
        }
    }
    rest.iter().for_each(|&key| add(key, 0, 1));
}
