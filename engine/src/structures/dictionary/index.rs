//! Finds the block in which a term would be.
//!
//! The FST maps the shortest prefix that parts each block from the one before to the block's number.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fst::raw::{Builder, Fst};

use super::Dictionary;
use crate::codec::prefix;
use crate::error::{Error, Result};
use crate::storage::{FileWriter, Span};

/// Up to this many blocks are bisected: an FST builder costs over a megabyte, however few its keys.
const MAX_BISECTED_BLOCKS: usize = 16;

#[derive(Debug)]
pub(crate) enum BlockIndex {
    Bisect,
    Fst(Span),
}

impl BlockIndex {
    /// `separators` has one for each block after the first.
    pub fn write(separators: &[Box<[u8]>], file: &mut FileWriter) -> Result<Self> {
        if separators.len() < MAX_BISECTED_BLOCKS {
            return Ok(Self::Bisect);
        }
        let mut builder = Builder::memory();
        let built = (1..).zip(separators).try_for_each(|(block, key)| builder.insert(key, block));
        let bytes = built.and_then(|()| builder.into_inner());
        file.write(&bytes.map_err(|_| Error::argument("the terms of a field are out of order"))?)
            .map(Self::Fst)
    }

    pub fn find(&self, dictionary: &Dictionary, term: &[u8]) -> Result<u32> {
        let Self::Fst(span) = self else { return bisect(dictionary, term) };
        let bytes = dictionary.file.read(*span)?;
        // `fst` trusts its bytes. The checksums stop damage, but not a file that was made to pass them.
        let next = catch_unwind(AssertUnwindSafe(|| Fst::new(bytes).ok().map(|fst| value_after(&fst, term))));
        let next = next.ok().flatten().ok_or_else(|| dictionary.unreadable())?;
        Ok(next.map_or(dictionary.blocks(), |block| block as u32).saturating_sub(1))
    }
}

/// The value of the first key after `term`. Values rise with the keys, and an FST emits the least value
/// under a transition by the time it is taken, so no key needs to be followed to its end.
fn value_after(fst: &Fst<&[u8]>, term: &[u8]) -> Option<u64> {
    let (mut node, mut emitted, mut after) = (fst.root(), 0u64, None);
    for &byte in term {
        let exact = node.find_input(byte);
        let greater =
            exact.map_or_else(|| node.transitions().take_while(|to| to.inp < byte).count(), |at| at + 1);
        if greater < node.len() {
            after = Some(emitted.wrapping_add(node.transition(greater).out.value()));
        }
        let Some(taken) = exact.map(|at| node.transition(at)) else { return after };
        (node, emitted) = (fst.node(taken.addr), emitted.wrapping_add(taken.out.value()));
    }
    node.transitions().next().map(|first| emitted.wrapping_add(first.out.value())).or(after)
}

fn bisect(dictionary: &Dictionary, term: &[u8]) -> Result<u32> {
    let (mut low, mut high) = (0, dictionary.blocks());
    while high - low > 1 {
        let middle = low.midpoint(high);
        let (_, first) =
            prefix::read(&mut dictionary.block(middle)?.bytes).ok_or_else(|| dictionary.unreadable())?;
        if first <= term { low = middle } else { high = middle }
    }
    Ok(low)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_walk_finds_what_a_sorted_list_does() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut word = |letters| (0..random.usize(1..6)).map(|_| random.u8(..letters)).collect::<Vec<_>>();
        for letters in [2, 5, 60] {
            let keys: BTreeSet<_> = (0..400).map(|_| word(letters)).collect();
            let fst = Fst::from_iter_map(keys.iter().zip(1..)).unwrap();
            let fst = Fst::new(fst.as_bytes()).unwrap();
            for term in (0..2000).map(|_| word(letters + 1)).chain([Vec::new()]) {
                let expected = keys.iter().position(|key| *key > term).map(|at| at as u64 + 1);
                assert_eq!(value_after(&fst, &term), expected);
            }
        }
    }
}
