//! The shapes of the documents that were read lately, so that the next of the same shape needs no lookup of its keys.
//!
//! A shape is all of a document's text but its scalars, with the field that each of those went to. The rows of a table
//! have only a few. Once a full reading has accepted one, any document with the same text between its scalars has the
//! same keys in the same objects, and all that is left to do is to read those scalars.

use std::ops::Range;
use std::sync::Arc;

use super::field::{Field, FieldId};
use super::schema::Schema;
use super::types::Meaning;
use crate::codec::text::starts_with;

/// Documents of more different shapes than this are no table.
const MAX_STEPS: usize = 4096;
const MAX_BRANCHES: usize = 8;
/// Scalars in one document.
const MAX_TRAIL: usize = 1024;
const MAX_STEP_BYTES: usize = 512;

/// Where the scalars of a document were, and the field that each went to.
#[derive(Default)]
pub(super) struct Trail {
    scalars: Vec<(Range<usize>, Option<FieldId>)>,
    /// Whether the document had something else than that to do, such as a nested object.
    is_spoilt: bool,
}

impl Trail {
    pub fn start(&mut self) {
        self.scalars.clear();
        self.is_spoilt = false;
    }

    #[inline(always)]
    pub fn push(&mut self, scalar: Range<usize>, field: Option<FieldId>) {
        self.is_spoilt |= self.scalars.len() == MAX_TRAIL;
        if !self.is_spoilt {
            self.scalars.push((scalar, field));
        }
    }

    pub fn spoil(&mut self) {
        self.is_spoilt = true;
    }
}

/// A tree: shapes that begin alike share their first steps.
#[derive(Default)]
pub(super) struct Shapes {
    /// That under which they were read. Holding it keeps its address from being used again.
    schema: Option<Arc<Schema>>,
    first: Vec<usize>,
    steps: Vec<Step>,
}

pub(super) struct Step {
    /// What comes after the last scalar. With no steps after it, that ends the document.
    pub text: Box<[u8]>,
    /// Which takes the scalar that follows the text.
    pub field: Option<FieldId>,
    /// Those that the field takes as they are, and alone.
    pub integers: Range<i64>,
    pub next: Vec<usize>,
}

impl Shapes {
    /// Forgets the shapes of any other mapping.
    #[inline]
    pub fn follow(&mut self, schema: &Arc<Schema>) {
        if !self.schema.as_ref().is_some_and(|known| Arc::ptr_eq(known, schema)) {
            *self = Self { schema: Some(schema.clone()), ..Self::default() };
        }
    }

    /// The step after the last one that `rest` starts with.
    #[inline(always)]
    pub fn step(&self, last: Option<&Step>, rest: &[u8]) -> Option<&Step> {
        let mut steps = last.map_or(&self.first, |last| &last.next).iter().map(|&id| &self.steps[id]);
        // One text may be the start of another that has more white space, or a bracket.
        steps.find(|step| {
            starts_with(rest, &step.text)
                && !matches!(rest.get(step.text.len()), Some(b'[' | b'{' | b' ' | b']' | b'}' | b','))
        })
    }

    /// Adds the shape of a document that was accepted and left the mapping as it was.
    pub fn learn(&mut self, source: &[u8], trail: &Trail, schema: &Schema) {
        let ends = trail
            .scalars
            .iter()
            .map(|(scalar, field)| (scalar.clone(), *field))
            .chain([(source.len()..source.len(), None)]);
        let texts = ends.scan(0, |start, (scalar, field)| {
            Some((&source[std::mem::replace(start, scalar.end)..scalar.start], field))
        });
        if trail.is_spoilt
            || self.steps.len() + trail.scalars.len() >= MAX_STEPS
            || texts.clone().any(|(text, _)| text.len() > MAX_STEP_BYTES)
        {
            return;
        }
        let mut last: Option<usize> = None;
        for (text, field) in texts {
            let branches = last.map_or(&self.first, |last| &self.steps[last].next);
            if let Some(&known) = branches.iter().find(|&&id| *self.steps[id].text == *text) {
                last = Some(known);
                continue;
            }
            if branches.len() == MAX_BRANCHES {
                return;
            }
            let (id, integers) =
                (self.steps.len(), field.map_or(0..0, |id| plain_integers(schema.field(id))));
            self.steps.push(Step { text: text.into(), field, integers, next: Vec::new() });
            match last.replace(id) {
                Some(last) => self.steps[last].next.push(id),
                None => self.first.push(id),
            }
        }
    }
}

fn plain_integers(field: &Field) -> Range<i64> {
    let stands_alone = field.is_kept() && field.followers.is_empty() && field.copy_to.is_empty();
    match field.meaning() {
        Meaning::Number(number) if stands_alone && field.type_name() == number.name() => {
            number.signed_range()
        }
        _ => 0..0,
    }
}
