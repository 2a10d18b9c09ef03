//! What documents give to the indexer: each JSON value as its field's type stores it.

use std::borrow::Cow;

use super::field::{Field, FieldId, Origin};
use super::level::LevelId;
use super::scan::{Scalar, ScalarKind};
use super::types::{
    Completion, FieldKind, Loss, Meaning, NumericType, PointType, TermType, VectorType, WholeType,
};
use super::whole::Whole;
use crate::error::{Error, Result};
use crate::geo::Grid;

/// Lucene's limit on a term.
const MAX_TERM_BYTES: usize = 32_766;

/// A flattened object repeats a key for each leaf under it, so its terms can be far larger than its document.
const MAX_WHOLE_BYTES: usize = 256 << 20;

/// The values of many documents, in order.
#[derive(Debug, Default)]
pub(crate) struct Values {
    /// All strings, unescaped, end to end.
    pub text: String,
    /// The numbers of all vectors, end to end.
    pub floats: Vec<f32>,
    pub entries: Vec<Entry>,
    /// Where those of the last document begin.
    pub(super) first_entry: usize,
    /// What the next entries get as [`Entry::at`].
    pub(super) reading_at: u32,
    /// Those of the last document only.
    pub(super) losses: Vec<(FieldId, Loss)>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub field: FieldId,
    /// Where in its source the value most likely is, past any quote. Only a comparison can tell.
    pub at: u32,
    pub value: FieldValue,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum FieldValue {
    /// A range of [`Values::text`]: text to analyse, or a finished term.
    Text { from: u32, to: u32 },
    /// A key, of the kind that the field has once its document is parsed.
    Number(u64),
    /// A range of [`Values::floats`].
    Vector { from: u32, to: u32 },
    /// No value, and under [`NO_FIELD`]: a nested object begins, which gets the following values of its level.
    Object(LevelId),
}

/// What the ranges in [`FieldValue`]s are of.
#[derive(Clone, Copy, Default)]
pub(crate) struct Pools<'a> {
    pub text: &'a str,
    pub floats: &'a [f32],
}

pub(super) const NO_FIELD: FieldId = FieldId::MAX;

/// Where a value's text already is in [`Values::text`], for the next field that takes the value.
pub(super) type Stored = Option<(u32, u32)>;

impl Values {
    pub fn pools(&self) -> Pools<'_> {
        Pools { text: &self.text, floats: &self.floats }
    }

    /// Adds one value of a field.
    #[inline(always)]
    pub(super) fn push(
        &mut self,
        field: &Field,
        value: Scalar<'_>,
        refuses_blanks: bool,
        stored: &mut Stored,
    ) -> Result<()> {
        let is_blank = value.text.is_empty()
            && matches!(&field.kind, FieldKind::Numbers(numbers) if numbers.takes_blank_as_null(refuses_blanks));
        let pushed = if value.kind == ScalarKind::Null || is_blank {
            let Some(text) = &field.null_value else { return Ok(()) };
            self.convert(field, Scalar { kind: ScalarKind::Null, text }, &mut None)
        } else {
            self.convert(field, value, stored)
        };
        pushed.map_err(|error| refused_by(field, error))
    }

    #[inline(always)]
    pub(super) fn add(&mut self, field: FieldId, value: FieldValue) {
        self.entries.push(Entry { field, at: self.reading_at, value });
    }

    fn convert(&mut self, field: &Field, value: Scalar<'_>, stored: &mut Stored) -> Result<()> {
        match &field.kind {
            FieldKind::Text(text) if field.is_kept() => {
                text.analyzer.check(value.text)?;
                self.text(field.id, value.text, stored)
            }
            FieldKind::Text(_) => Ok(()),
            FieldKind::Terms(terms) if field.is_kept() => self.term(field.id, &**terms, value.text, stored),
            FieldKind::Terms(terms) if terms.always_checks() => terms.term(value.text).map(drop),
            FieldKind::Terms(_) => Ok(()),
            FieldKind::Numbers(numbers) => self.number(field, &**numbers, value),
            FieldKind::Whole(whole) => {
                self.terms(field, &**whole, &Whole::Scalar(value.kind, value.text.into()))
            }
            FieldKind::Points(points) => {
                // The text of a `null` is the field's `null_value`.
                let kind = if value.kind == ScalarKind::Null { ScalarKind::String } else { value.kind };
                self.points(field, points, &Whole::Scalar(kind, value.text.into()))
            }
            FieldKind::Vectors(vectors) => {
                self.vector(field, vectors, &Whole::Scalar(value.kind, value.text.into()))
            }
        }
    }

    /// Adds an object or an array, to a field that takes those.
    pub(super) fn push_whole(&mut self, field: &Field, value: &Whole) -> Result<()> {
        let pushed = match &field.kind {
            FieldKind::Whole(whole) => self.terms(field, &**whole, value),
            FieldKind::Points(points) => self.points(field, points, value),
            FieldKind::Vectors(vectors) => self.vector(field, vectors, value),
            FieldKind::Text(_) | FieldKind::Terms(_) | FieldKind::Numbers(_) => {
                Err(value.is_not("a value of this type"))
            }
        };
        pushed.map_err(|error| refused_by(field, error))
    }

    /// Gives the whole value of `leader` to a part or a multi-field of it. One of another type gets a point as
    /// its geohash, and a suggestion as its inputs.
    pub(super) fn push_after(&mut self, leader: &Field, follower: &Field, value: &Whole) -> Result<()> {
        let mut texts = Vec::new();
        match &leader.kind {
            _ if leader.type_name() == follower.type_name() => return self.push_whole(follower, value),
            FieldKind::Points(points) => {
                let grid = Grid::Geohash(Grid::MAX_DIGITS);
                points.keys(value, |key| texts.push(grid.name_of(grid.cell_of(key))))?;
            }
            _ if leader.completion().is_some() => texts = Completion::inputs_of(value)?,
            _ => return self.push_whole(follower, value),
        }
        texts.iter().try_for_each(|text| {
            self.push(follower, Scalar { kind: ScalarKind::String, text }, true, &mut None)
        })
    }

    fn terms(&mut self, field: &Field, whole: &dyn WholeType, value: &Whole) -> Result<()> {
        let start = self.text.len();
        whole.terms(value, &mut |term| match term.len() {
            _ if self.text.len() - start > MAX_WHOLE_BYTES => {
                Err(Error::limit("the terms of one value are past the limit of 256 MiB"))
            }
            _ if !field.is_kept() => Ok(()),
            0..=MAX_TERM_BYTES => self.text(field.id, term, &mut None),
            // A shape has a limit of its own, on its vertices.
            _ if matches!(whole.meaning(), Meaning::Shapes) => self.text(field.id, term, &mut None),
            bytes => Err(term_too_long(bytes)),
        })
    }

    /// Adds all of a value's points or none, since the document may go on without the value.
    fn points(&mut self, field: &Field, points: &PointType, value: &Whole) -> Result<()> {
        let before = self.entries.len();
        let read = points.keys(value, |key| self.add(field.id, FieldValue::Number(key)));
        if read.is_err() || !field.is_kept() {
            self.entries.truncate(before);
        }
        read
    }

    fn vector(&mut self, field: &Field, vectors: &VectorType, value: &Whole) -> Result<()> {
        let earlier =
            self.entries.iter().rev().take_while(|entry| entry.value != FieldValue::Object(field.level));
        if earlier.take(self.entries.len() - self.first_entry).any(|entry| entry.field == field.id) {
            return Err(Error::document("it takes one vector, and has several").with_hint(
                "for several vectors in a document, map the objects that hold them as \"nested\"",
            ));
        }
        let from = self.floats.len() as u32;
        vectors.read(value, &mut self.floats)?;
        let to =
            u32::try_from(self.floats.len()).map_err(|_| Error::limit("one batch has too many vectors"))?;
        self.add(field.id, FieldValue::Vector { from, to });
        Ok(())
    }

    #[inline]
    fn number(&mut self, field: &Field, numbers: &dyn NumericType, value: Scalar<'_>) -> Result<()> {
        let (key, loss) = numbers.key(value, field.origin != Origin::Declared)?;
        if let Some(loss) = loss {
            self.losses.push((field.id, loss));
        }
        if field.is_kept() {
            self.add(field.id, FieldValue::Number(key));
        }
        Ok(())
    }

    #[inline]
    fn term(&mut self, id: FieldId, terms: &dyn TermType, value: &str, stored: &mut Stored) -> Result<()> {
        if terms.leaves_out(value) {
            self.losses.push((id, Loss::TooLong));
            return Ok(());
        }
        match terms.term(value)? {
            term if term.len() > MAX_TERM_BYTES => Err(term_too_long(term.len())),
            Cow::Borrowed(whole) => self.text(id, whole, stored),
            Cow::Owned(term) => self.text(id, &term, &mut None),
        }
    }

    #[inline]
    fn text(&mut self, id: FieldId, text: &str, stored: &mut Stored) -> Result<()> {
        let (from, to) = match *stored {
            Some(range) => range,
            None => {
                let to = u32::try_from(self.text.len() + text.len())
                    .map_err(|_| Error::limit("the indexed text of one batch is past the limit of 4 GiB"))?;
                let from = self.text.len() as u32;
                self.text.push_str(text);
                *stored.insert((from, to))
            }
        };
        self.add(id, FieldValue::Text { from, to });
        Ok(())
    }
}

#[cold]
fn term_too_long(bytes: usize) -> Error {
    Error::limit(format!("a value of {bytes} bytes is past the limit of {MAX_TERM_BYTES}"))
        .with_hint("map the field as text, or give it \"ignore_above\"")
}

impl Field {
    pub(super) fn check_null_value(&self) -> Result<()> {
        Values::default().push(self, Scalar::NULL, true, &mut None)
    }
}

/// Names the field in the error for one of its values, and says so if the user never chose its type.
#[cold]
pub(super) fn refused_by(field: &Field, error: Error) -> Error {
    let error = error.within(field);
    if field.origin == Origin::Declared {
        return error;
    }
    error.with_hint(format!(
        "the type of {:?} was guessed from its first value; a mapping can set another, such as keyword or text",
        field.name
    ))
}
