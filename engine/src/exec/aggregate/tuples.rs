//! The combinations of several sources' values that members have, as tuples that sort as their buckets do.
//!
//! A tuple starts with its parent bucket. Each source then adds its key, inverted if it descends. A source whose
//! documents without a value get a bucket puts a word before that, which says on which side they go.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::members::{Batcher, Matching, Members, Visitor};
use super::pass::{Share, pass};
use super::rows::{Batch, KeyLists, try_visit};
use super::tally::Tally;
use crate::error::{Error, Result};
use crate::numbering::DocId;
use crate::query::aggregation::End;

/// Lists of values multiply, so that a small document could make any number.
const MAX_PER_DOCUMENT: usize = 65_535;
const MAX_COUNTED: usize = 1 << 24;
/// The word before a key. Those for no key lie on either side of it.
const PRESENT: u64 = 1;

pub(super) type Tuple = SmallVec<[u64; 4]>;

pub(super) struct Tuples<'a> {
    pub members: &'a dyn Members,
    pub axes: Vec<Axis<'a>>,
}

/// One source.
pub(super) struct Axis<'a> {
    pub tally: Tally<'a>,
    pub descending: bool,
    pub missing: Option<End>,
}

impl Axis<'_> {
    pub fn push(&self, key: Option<u64>, tuple: &mut Tuple) {
        if let Some(end) = self.missing {
            tuple.push(key.map_or(if end == End::First { PRESENT - 1 } else { PRESENT + 1 }, |_| PRESENT));
        }
        tuple.push(key.map_or(0, |key| if self.descending { !key } else { key }));
    }
}

impl Tuples<'_> {
    /// Each source's key in a tuple.
    pub fn keys(&self, tuple: &[u64]) -> impl Iterator<Item = Option<u64>> {
        let mut words = tuple.iter().copied().skip(1);
        self.axes.iter().map(move |axis| {
            let is_present = axis.missing.is_none() || words.next() == Some(PRESENT);
            words.next().filter(|_| is_present).map(|key| if axis.descending { !key } else { key })
        })
    }

    /// Every tuple with its count, ascending.
    pub fn count(&self) -> Result<Vec<(Tuple, u64)>> {
        let read = |counts: &mut HashMap<Tuple, u64>, share: Share| {
            self.visit(share, |_, tuple| {
                match counts.get_mut(&tuple[..]) {
                    Some(count) => *count += 1,
                    None => drop(counts.insert(tuple.clone(), 1)),
                }
                check_counted(counts.len())
            })
        };
        let counts = pass(self.members, HashMap::default, read, |all, more| {
            more.into_iter().for_each(|(tuple, count)| *all.entry(tuple).or_default() += count)
        })?;
        check_counted(counts.len())?;
        let mut counts: Vec<_> = counts.into_iter().collect();
        counts.sort_unstable();
        Ok(counts)
    }

    /// Visits each member once for each of its tuples.
    pub fn visit(&self, share: Share, mut visitor: impl FnMut(DocId, &Tuple) -> Result<()>) -> Result<()> {
        let (mut lists, mut tuple) = (vec![KeyLists::default(); self.axes.len()], Tuple::new());
        try_visit(self.members, share, |docs, parents| {
            let batch = Batch { root: self.members.root(), docs };
            batch.root.searched.check_time()?;
            for (lists, axis) in lists.iter_mut().zip(&self.axes) {
                lists.fill(&batch, |add| axis.tally.visit(&batch, share, add))?;
            }
            for (member, (&doc, &parent)) in docs.iter().zip(parents).enumerate() {
                let choices = self
                    .axes
                    .iter()
                    .zip(&lists)
                    .map(|(axis, lists)| lists.of(member).len().max(axis.missing.is_some().into()));
                let combinations = choices.fold(1, usize::saturating_mul);
                if combinations > MAX_PER_DOCUMENT {
                    return Err(Error::limit(
                        "a document has more combinations of values than the limit of 65,535",
                    ));
                }
                for mut choice in 0..combinations {
                    tuple.clear();
                    tuple.push(parent.into());
                    for (axis, lists) in self.axes.iter().zip(&lists) {
                        let numbers = lists.of(member);
                        let mut number = numbers.first();
                        if numbers.len() > 1 {
                            (number, choice) = (numbers.get(choice % numbers.len()), choice / numbers.len());
                        }
                        axis.push(number.map(|&number| axis.tally.key(number)), &mut tuple);
                    }
                    visitor(doc, &tuple)?;
                }
            }
            Ok(())
        })
    }

    /// A bucket for each of these.
    pub fn members<'t>(&'t self, chosen: Vec<&'t Tuple>) -> impl Members + 't {
        Chosen { tuples: self, buckets: chosen.into_iter().zip(0..).collect() }
    }
}

fn check_counted(tuples: usize) -> Result<()> {
    if tuples <= MAX_COUNTED {
        return Ok(());
    }
    Err(Error::limit("the documents have more combinations of values than the limit of 16,777,216")
        .with_hint("page through them with a \"composite\" aggregation"))
}

struct Chosen<'t> {
    tuples: &'t Tuples<'t>,
    buckets: HashMap<&'t Tuple, u32>,
}

impl Members for Chosen<'_> {
    fn root(&self) -> &Matching<'_> {
        self.tuples.members.root()
    }

    fn buckets(&self) -> usize {
        self.buckets.len()
    }

    fn visit(&self, share: Share, visitor: Visitor) -> Result<()> {
        Batcher::run(visitor, |out| {
            self.tuples.visit(share, |doc, tuple| {
                self.buckets.get(tuple).into_iter().for_each(|&bucket| out.push(doc, bucket));
                Ok(())
            })
        })
    }
}
