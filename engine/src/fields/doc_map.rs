//! Where a merge puts each document.
//!
//! Inputs interleave in write order, so a term's postings cannot simply be concatenated. Each document gets a rank
//! in that order, by which postings from all inputs are sorted.

use std::ops::Range;

use super::{NewDoc, NewObjects};
use crate::error::Result;
use crate::numbering::{DocId, DocRange};
use crate::structures::Links;

/// The documents whose postings are gathered and ordered at once, for a term that has many.
pub(super) const WINDOW: usize = 32768;

/// A document's new place, in 12 bytes, since there is one for each document of the merge.
#[derive(Clone, Copy)]
pub(super) struct Ranked {
    /// In write order, among all the documents of the merge.
    pub rank: u32,
    pub output: u32,
    pub doc: DocId,
}

impl Ranked {
    /// Of a document that is left out. It ranks last.
    pub const NOWHERE: Self = Self { rank: u32::MAX, output: 0, doc: DocId::FIRST };

    #[inline(always)]
    pub fn is_somewhere(&self) -> bool {
        self.rank != Self::NOWHERE.rank
    }
}

pub(crate) struct DocMap {
    inputs: Vec<InputMap>,
    /// Each rank's input.
    sources: Vec<u32>,
}

pub(super) struct InputMap {
    first: DocId,
    /// For each document from `first` up to the last one taken.
    places: Vec<Ranked>,
    /// For each window of ranks, where this input's documents of it begin.
    window_starts: Vec<DocId>,
}

impl InputMap {
    #[inline(always)]
    pub fn get(&self, doc: DocId) -> Ranked {
        *self.places.get((doc - self.first) as usize).unwrap_or(&Ranked::NOWHERE)
    }

    pub fn docs(&self) -> Range<DocId> {
        self.first..self.first + self.places.len() as u32
    }

    pub fn window(&self, window: usize) -> Range<DocId> {
        let start = |window| self.window_starts.get(window).copied().unwrap_or(self.docs().end);
        start(window)..start(window + 1)
    }
}

impl DocMap {
    /// Each input's documents are within its range.
    pub fn new(inputs: impl Iterator<Item = Range<DocId>>) -> Self {
        let input = |docs: Range<DocId>| InputMap {
            first: docs.start,
            places: Vec::with_capacity(docs.len()),
            window_starts: Vec::new(),
        };
        Self { inputs: inputs.map(input).collect(), sources: Vec::new() }
    }

    pub(super) fn len(&self) -> usize {
        self.sources.len()
    }

    pub(super) fn input(&self, input: usize) -> &InputMap {
        &self.inputs[input]
    }

    /// Adds the next document in write order.
    pub fn push(&mut self, input: usize, old: DocId, new: NewDoc) {
        if self.len().is_multiple_of(WINDOW) {
            self.inputs.iter_mut().for_each(|map| map.window_starts.push(map.docs().end));
        }
        let map = &mut self.inputs[input];
        map.places.resize((old - map.first) as usize, Ranked::NOWHERE);
        map.places.push(Ranked { rank: self.sources.len() as u32, output: new.output as u32, doc: new.doc });
        self.sources.push(input as u32);
    }

    /// Where the objects nested in these documents go. Each input's links must have passed their check.
    pub fn below(&self, links: &[Option<Links>]) -> Result<(Self, NewObjects)> {
        let objects_of =
            |input: usize, docs| links[input].map(|links| links.objects_of(docs)).unwrap_or_default();
        let mut map =
            Self::new(self.inputs.iter().enumerate().map(|(input, map)| objects_of(input, map.docs())));
        let mut objects = NewObjects::default();
        for (input, old, parent) in self.in_order() {
            for object in objects_of(input, old.alone()).docs() {
                map.push(input, object, objects.push(parent)?);
            }
        }
        Ok((map, objects))
    }

    /// Each document's input, its number there, and its new place.
    pub(super) fn in_order(&self) -> impl Iterator<Item = (usize, DocId, NewDoc)> {
        let mut unread: Vec<_> = self.inputs.iter().map(|map| map.docs().docs()).collect();
        self.sources.iter().filter_map(move |&input| {
            let (input, map) = (input as usize, &self.inputs[input as usize]);
            let old = unread[input].find(|&doc| map.get(doc).is_somewhere())?;
            let Ranked { output, doc, .. } = map.get(old);
            Some((input, old, NewDoc { output: output as usize, doc }))
        })
    }
}
