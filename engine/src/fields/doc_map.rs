//! Where a merge puts each document.
//!
//! Inputs interleave in write order, so a term's postings cannot simply be concatenated. Each document gets a rank
//! in that order, by which postings from all inputs are sorted.

use std::ops::Range;

use super::{NewDoc, NewObjects};
use crate::error::Result;
use crate::numbering::{DocId, DocRange};
use crate::storage::{Scratch, Spill};
use crate::structures::Links;

/// The documents whose postings are gathered and ordered at once, for a term that has many.
pub(super) const WINDOW: usize = 32768;

/// A document's new place, in 12 bytes, since there is one for each document of the merge.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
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

/// Takes the documents in write order.
pub(crate) struct DocMapWriter {
    inputs: Vec<InputWriter>,
    sources: Scratch<u32>,
    spill: Spill,
}

struct InputWriter {
    first: DocId,
    places: Scratch<Ranked>,
    window_starts: Vec<DocId>,
}

impl InputWriter {
    fn next_doc(&self) -> DocId {
        self.first + self.places.len() as u32
    }
}

impl DocMapWriter {
    /// Each input's documents are within its range.
    pub fn new(inputs: impl Iterator<Item = Range<DocId>>, spill: Spill) -> Self {
        let input = |docs: Range<DocId>| {
            let mut places = Scratch::new(&spill);
            places.reserve(docs.len());
            InputWriter { first: docs.start, places, window_starts: Vec::new() }
        };
        Self { inputs: inputs.map(input).collect(), sources: Scratch::new(&spill), spill }
    }

    pub fn push(&mut self, input: usize, old: DocId, new: NewDoc) {
        let rank = self.sources.len();
        if rank.is_multiple_of(WINDOW) {
            self.inputs.iter_mut().for_each(|map| map.window_starts.push(map.next_doc()));
        }
        let map = &mut self.inputs[input];
        (map.next_doc()..old).docs().for_each(|_| map.places.push(Ranked::NOWHERE));
        map.places.push(Ranked { rank: rank as u32, output: new.output as u32, doc: new.doc });
        self.sources.push(input as u32);
    }

    pub fn finish(&mut self) -> Result<DocMap<'_>> {
        let mut inputs = Vec::with_capacity(self.inputs.len());
        for InputWriter { first, places, window_starts } in &mut self.inputs {
            inputs.push(InputMap { first: *first, places: places.items()?, window_starts });
        }
        Ok(DocMap { inputs, sources: self.sources.items()?, spill: &self.spill })
    }
}

pub(crate) struct DocMap<'a> {
    inputs: Vec<InputMap<'a>>,
    /// Each rank's input.
    sources: &'a [u32],
    spill: &'a Spill,
}

pub(super) struct InputMap<'a> {
    first: DocId,
    /// For each document from `first` up to the last one taken.
    places: &'a [Ranked],
    /// For each window of ranks, where this input's documents of it begin.
    window_starts: &'a [DocId],
}

impl InputMap<'_> {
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

impl DocMap<'_> {
    pub(super) fn len(&self) -> usize {
        self.sources.len()
    }

    pub(super) fn input(&self, input: usize) -> &InputMap<'_> {
        &self.inputs[input]
    }

    /// Where the objects nested in these documents go. Each input's links must have passed their check.
    pub fn below(&self, links: &[Option<Links>]) -> Result<(DocMapWriter, NewObjects)> {
        let objects_of =
            |input: usize, docs| links[input].map(|links| links.objects_of(docs)).unwrap_or_default();
        let ranges = self.inputs.iter().enumerate().map(|(input, map)| objects_of(input, map.docs()));
        let mut map = DocMapWriter::new(ranges, self.spill.clone());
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
