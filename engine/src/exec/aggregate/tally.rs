//! How many members of each bucket have each key: counted in each segment, then joined by value.

use std::ops::Range;

use super::members::{Batcher, Matching, Members, Visitor};
use super::table::Table;
use super::values::Values;
use crate::error::Result;
use crate::query::aggregation::{Interval, Key, ValueSource};
use crate::structures::TermCursor;

/// The parent bucket of the counts over all documents; see [`Tally::new`].
pub(super) const EVERYWHERE: u32 = u32::MAX;

pub(super) struct Tally<'a> {
    source: &'a ValueSource,
    interval: Option<&'a Interval>,
    members: &'a dyn Members,
    /// By parent bucket, then by key.
    cells: Vec<Cell>,
    texts: Texts<'a>,
}

/// The count of one key in one parent bucket and one segment.
#[derive(Clone, Copy)]
struct Cell {
    parent: u32,
    segment: u32,
    count: u32,
    /// The same in every segment.
    key: u64,
    /// As the segment's [`Values`] give it.
    local_key: u64,
}

/// A key in a parent bucket.
#[derive(Clone)]
pub(super) struct Entry {
    pub parent: u32,
    pub key: u64,
    pub count: u64,
    cells: Range<u32>,
}

/// What the keys of keywords stand for.
enum Texts<'a> {
    /// They are numbers, or there are none.
    None,
    /// They are the ordinals of the only segment that has any.
    Ordinals(TermCursor<'a>),
    /// They are ranks among these parts of a text.
    Ranks(String, Vec<Range<usize>>),
}

impl Entry {
    pub fn empty(parent: u32, key: u64) -> Self {
        Self { parent, key, count: 0, cells: 0..0 }
    }
}

impl<'a> Tally<'a> {
    /// Counts values, or the steps of an interval. `everything` is counted too, under [`EVERYWHERE`].
    pub fn new(
        source: &'a ValueSource,
        interval: Option<&'a Interval>,
        members: &'a dyn Members,
        everything: Option<&Matching>,
    ) -> Result<Self> {
        let mut this = Self { source, interval, members, cells: Vec::new(), texts: Texts::None };
        this.count(members, 0)?;
        if let Some(everything) = everything {
            this.count(everything, EVERYWHERE)?;
        }
        if source.kind.is_none() {
            this.join_keywords()?;
        }
        this.cells.sort_by_key(|cell| (cell.parent, cell.key));
        Ok(this)
    }

    /// How many different values each bucket has.
    pub fn distinct(source: &ValueSource, members: &dyn Members) -> Result<Vec<u64>> {
        let mut counts = vec![0; members.buckets()];
        Tally::new(source, None, members, None)?
            .entries()
            .for_each(|entry| counts[entry.parent as usize] += 1);
        Ok(counts)
    }

    /// By parent bucket, then by key.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        self.cells.chunk_by(|a, b| (a.parent, a.key) == (b.parent, b.key)).scan(0, |next, cells| {
            let (first, count) = (*next, cells.iter().map(|cell| u64::from(cell.count)).sum());
            *next += cells.len() as u32;
            Some(Entry { parent: cells[0].parent, key: cells[0].key, count, cells: first..*next })
        })
    }

    pub fn value(&mut self, key: u64) -> Result<Key> {
        Ok(match &mut self.texts {
            Texts::None => Key::Number(key),
            Texts::Ordinals(terms) => Key::Text(terms.term_at(key as u32)?.into()),
            Texts::Ranks(all, ranked) => Key::Text(all[ranked[key as usize].clone()].into()),
        })
    }

    /// A bucket for each of these entries.
    pub fn members<'t>(&'t self, entries: &[Entry]) -> impl Members + use<'t, 'a> {
        let mut places = vec![Vec::new(); self.members.root().searched.segments().len()];
        for (entry, bucket) in entries.iter().zip(0..) {
            for cell in &self.cells[entry.cells.start as usize..entry.cells.end as usize] {
                places[cell.segment as usize].push((cell.parent, cell.local_key, bucket));
            }
        }
        Chosen { tally: self, buckets: entries.len(), places }
    }

    fn values<'v>(&'v self, members: &'v dyn Members, segment: usize) -> Result<(Values<'v>, Table)> {
        let steps = self.interval.map(|interval| (interval, self.source));
        let values = Values::open(self.source, members, segment)?.distinct(steps);
        let table = Table::new(members.buckets(), values.bounds(), members.root().docs(segment));
        Ok((values, table))
    }

    fn count(&mut self, members: &dyn Members, first_parent: u32) -> Result<()> {
        for segment in members.segments() {
            let (values, mut table) = self.values(members, segment)?;
            table.count(&values)?;
            self.cells.extend(table.into_counts().into_iter().map(|((key, parent), count)| Cell {
                parent: first_parent + parent,
                segment: segment as u32,
                count,
                key,
                local_key: key,
            }));
        }
        Ok(())
    }

    /// Gives a keyword the same key in every segment. Each segment's cells come in the order of its terms.
    fn join_keywords(&mut self) -> Result<()> {
        let (searched, source) = (self.members.root().searched, self.source);
        let dictionary = |cell: &Cell| {
            let segment = cell.segment as usize;
            searched.segments()[segment].dictionary(&source.fields[searched.index_of(segment)])
        };
        let Some(first) = self.cells.first() else { return Ok(()) };
        if source.missing.is_none() && self.cells.iter().all(|cell| cell.segment == first.segment) {
            self.texts = dictionary(first).map_or(Texts::None, |terms| Texts::Ordinals(terms.cursor()));
            return Ok(());
        }
        let (mut all, mut terms) = (String::new(), Vec::new());
        for of_segment in self.cells.chunk_by_mut(|a, b| a.segment == b.segment) {
            let mut stored = dictionary(&of_segment[0]).map(|terms| (u64::from(terms.len()), terms.cursor()));
            for cells in of_segment.chunk_by_mut(|a, b| a.key == b.key) {
                let start = all.len();
                match (&mut stored, &source.missing) {
                    (Some((count, cursor)), missing) if cells[0].key < *count || missing.is_none() => {
                        all += cursor.term_at(cells[0].key as u32)?;
                    }
                    (_, Some(Key::Text(missing))) => all += missing,
                    _ => {}
                }
                terms.push((start..all.len(), cells));
            }
        }
        terms.sort_by_key(|(text, _)| &all.as_bytes()[text.clone()]);
        let mut ranked: Vec<Range<usize>> = Vec::new();
        for (text, cells) in terms {
            if ranked.last().is_none_or(|last| all[last.clone()] != all[text.clone()]) {
                ranked.push(text);
            }
            cells.iter_mut().for_each(|cell| cell.key = ranked.len() as u64 - 1);
        }
        self.texts = Texts::Ranks(all, ranked);
        Ok(())
    }
}

struct Chosen<'t, 'a> {
    tally: &'t Tally<'a>,
    buckets: usize,
    /// For each segment, the parent buckets and keys that lead to a bucket.
    places: Vec<Vec<(u32, u64, u32)>>,
}

impl Members for Chosen<'_, '_> {
    fn root(&self) -> &Matching<'_> {
        self.tally.members.root()
    }

    fn buckets(&self) -> usize {
        self.buckets
    }

    fn visit(&self, segment: usize, visitor: Visitor) -> Result<()> {
        if self.places[segment].is_empty() {
            return Ok(());
        }
        let (values, mut table) = self.tally.values(self.tally.members, segment)?;
        self.places[segment].iter().for_each(|&(parent, key, bucket)| table.add(parent, key, bucket + 1));
        Batcher::run(visitor, |out| {
            values.visit(|docs, parents, keys| {
                for ((&doc, &parent), &key) in docs.iter().zip(parents).zip(keys) {
                    if let Some(bucket) = table.get(parent, key).checked_sub(1) {
                        out.push(doc, bucket);
                    }
                }
            })
        })
    }
}
