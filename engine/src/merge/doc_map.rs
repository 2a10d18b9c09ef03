//! Where a merge puts each document.

use std::ops::Range;

use super::order::Selection;
use crate::segment::DocId;

/// The documents whose postings are gathered and ordered at once, for a term that has many.
pub(super) const WINDOW: usize = 32768;

#[derive(Clone, Copy)]
pub(super) struct Place {
    /// In write order, among all the documents of the merge.
    pub rank: u32,
    pub output: u32,
    pub doc: DocId,
}

impl Place {
    /// Of a document that is left out. It ranks last.
    pub const NOWHERE: Self = Self { rank: u32::MAX, output: 0, doc: 0 };

    #[inline(always)]
    pub fn is_somewhere(&self) -> bool {
        self.rank != Self::NOWHERE.rank
    }
}

pub(super) struct DocMap {
    inputs: Vec<InputMap>,
    /// Each rank's input.
    sources: Vec<u32>,
}

pub(super) struct InputMap {
    first: DocId,
    /// For each document from `first` up to the last one taken.
    places: Vec<Place>,
    /// For each window of ranks, where this input's documents of it begin.
    window_starts: Vec<DocId>,
}

impl InputMap {
    #[inline(always)]
    pub fn get(&self, doc: DocId) -> Place {
        *self.places.get(doc.wrapping_sub(self.first) as usize).unwrap_or(&Place::NOWHERE)
    }

    pub fn docs(&self) -> Range<DocId> {
        self.first..self.first + self.places.len() as DocId
    }

    pub fn window(&self, window: usize) -> Range<DocId> {
        let start = |window| self.window_starts.get(window).copied().unwrap_or(self.docs().end);
        start(window)..start(window + 1)
    }
}

impl DocMap {
    pub fn new(inputs: &[Selection]) -> Self {
        let input = |input: &Selection| InputMap {
            first: input.docs.start,
            places: Vec::with_capacity(input.docs.len()),
            window_starts: Vec::new(),
        };
        Self { inputs: inputs.iter().map(input).collect(), sources: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.sources.len()
    }

    pub fn input(&self, input: usize) -> &InputMap {
        &self.inputs[input]
    }

    /// Adds the next document in write order.
    pub fn push(&mut self, input: usize, old: DocId, output: usize, new: DocId) {
        if self.len().is_multiple_of(WINDOW) {
            self.inputs.iter_mut().for_each(|map| map.window_starts.push(map.docs().end));
        }
        let map = &mut self.inputs[input];
        map.places.resize((old - map.first) as usize, Place::NOWHERE);
        map.places.push(Place { rank: self.sources.len() as u32, output: output as u32, doc: new });
        self.sources.push(input as u32);
    }

    /// Each document's input, its number there, and its new place.
    pub fn in_order(&self) -> impl Iterator<Item = (usize, DocId, Place)> {
        let mut rest: Vec<_> = self.inputs.iter().map(InputMap::docs).collect();
        self.sources.iter().filter_map(move |&input| {
            let (input, map) = (input as usize, &self.inputs[input as usize]);
            rest[input].by_ref().map(|doc| (input, doc, map.get(doc))).find(|found| found.2.is_somewhere())
        })
    }
}
