//! The way from one level of a segment down to nested objects, however many levels lie between.

use std::ops::Range;

use super::view::SegmentView;
use crate::error::Result;
use crate::numbering::DocId;
use crate::structures::Links;

#[derive(Clone)]
pub(crate) struct Descent<'a> {
    /// Where it ends.
    pub objects: &'a SegmentView,
    /// From the top down.
    steps: Vec<Links<'a>>,
}

impl<'a> Descent<'a> {
    /// `None` if the segment has no objects at `path`.
    pub fn new(from: &'a SegmentView, path: &str) -> Result<Option<Self>> {
        let mut this = Self { objects: from, steps: Vec::new() };
        while this.objects.path != path {
            let Some(below) = this.objects.toward(path) else { return Ok(None) };
            this.steps.push(below.links()?);
            this.objects = below;
        }
        Ok(Some(this))
    }

    #[inline(always)]
    pub fn objects_of(&self, parents: Range<DocId>) -> Range<DocId> {
        self.steps.iter().fold(parents, |parents, links| links.objects_of(parents))
    }

    #[inline(always)]
    pub fn parent_of(&self, object: DocId) -> DocId {
        self.steps.iter().rfold(object, |object, links| links.parent_of(object))
    }
}
