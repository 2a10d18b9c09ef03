//! The live documents of several segments, in write order.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::ops::Range;
use std::sync::Arc;

use crate::codec::doc_set::{DocSet, StoredDocSet};
use crate::error::Result;
use crate::numbering::{DocId, DocRange, SeqNo};
use crate::segment::{DocumentReader, SegmentView, StoredDocument};

/// The live documents of a segment that are in a range, and in a set if there is one.
#[derive(Clone)]
pub(crate) struct Selection {
    pub view: SegmentView,
    pub docs: Range<DocId>,
    pub only: Option<Arc<DocSet>>,
}

impl Selection {
    pub fn all(view: &SegmentView) -> Self {
        Self { view: view.clone(), docs: view.all(), only: None }
    }

    pub fn iter(&self) -> Result<impl Iterator<Item = DocId>> {
        let is_chosen = |doc: &DocId| self.only.as_ref().is_none_or(|only| only.contains(*doc));
        Ok(self.view.live_in(self.docs.clone())?.filter(is_chosen))
    }
}

pub(crate) struct InOrder<'a> {
    lanes: Vec<Lane<'a>>,
    /// The next document of each lane that has one.
    heads: BinaryHeap<Reverse<(SeqNo, usize, DocId)>>,
}

struct Lane<'a> {
    view: &'a SegmentView,
    rest: Range<DocId>,
    only: Option<Arc<DocSet>>,
    deleted: StoredDocSet<'a>,
    /// Made at the first read.
    reader: Option<DocumentReader<'a>>,
}

impl Lane<'_> {
    #[inline]
    fn next(&mut self) -> Result<Option<(SeqNo, DocId)>> {
        let only = self.only.as_deref();
        let is_selected =
            |&doc: &DocId| only.is_none_or(|only| only.contains(doc)) && !self.deleted.contains(doc);
        let doc = self.rest.docs().find(is_selected);
        self.rest.start = doc.map_or(self.rest.end, |doc| doc + 1);
        doc.map(|doc| Ok((self.view.seq(doc)?, doc))).transpose()
    }
}

impl<'a> InOrder<'a> {
    pub fn new(inputs: &'a [Selection]) -> Result<Self> {
        Self::over(inputs.iter().map(|input| (&input.view, input.docs.clone(), input.only.clone())))
    }

    /// Takes the parts of selections whose views live elsewhere.
    pub fn over(
        inputs: impl Iterator<Item = (&'a SegmentView, Range<DocId>, Option<Arc<DocSet>>)>,
    ) -> Result<Self> {
        let (mut lanes, mut heads) = (Vec::new(), BinaryHeap::new());
        for (view, rest, only) in inputs {
            let mut lane = Lane { view, rest, only, deleted: view.deleted()?, reader: None };
            heads.extend(lane.next()?.map(|(seq, doc)| Reverse((seq, lanes.len(), doc))));
            lanes.push(lane);
        }
        Ok(Self { lanes, heads })
    }

    /// The sequence number of the document that comes next.
    pub fn next_seq(&self) -> Option<SeqNo> {
        self.heads.peek().map(|head| head.0.0)
    }

    /// The next document's input and its number there.
    #[inline]
    pub fn next_place(&mut self) -> Result<Option<(usize, DocId)>> {
        let Some(mut head) = self.heads.peek_mut() else { return Ok(None) };
        let Reverse((_, input, doc)) = *head;
        match self.lanes[input].next()? {
            Some((seq, next)) => *head = Reverse((seq, input, next)),
            None => drop(PeekMut::pop(head)),
        }
        Ok(Some((input, doc)))
    }

    pub fn reader(&mut self, input: usize) -> &mut DocumentReader<'a> {
        let Lane { view, reader, .. } = &mut self.lanes[input];
        reader.get_or_insert_with(|| view.documents())
    }

    #[inline]
    pub fn next(&mut self) -> Result<Option<(usize, DocId, StoredDocument<'_>)>> {
        let Some((input, doc)) = self.next_place()? else { return Ok(None) };
        Ok(Some((input, doc, self.reader(input).get(doc)?)))
    }
}
