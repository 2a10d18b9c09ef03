//! Reads a document whose shape is among the [`Shapes`]: its text is compared, and only its scalars are parsed.

use std::borrow::Cow;
use std::sync::Arc;

use jiter::{Jiter, Peek};

use super::document::Walk;
use super::field::FieldId;
use super::scan::read_scalar;
use super::schema::Schema;
use super::shapes::Shapes;
use super::values::FieldValue;
use crate::codec::number::from_signed;
use crate::codec::text::plain_integer;

impl Walk<'_> {
    /// With `None` it has another shape, or a fault, and only [`Self::document`] can tell.
    pub fn document_among(mut self, shapes: &Shapes, unescaped: &mut Vec<u8>) -> Option<Option<Arc<Schema>>> {
        let (source, mut at, mut last) = (self.source, 0, None);
        loop {
            let step = *last.insert(shapes.step(last, &source.as_bytes()[at..])?);
            at += step.text.len();
            if step.next.is_empty() {
                return (at == source.len()).then(|| self.finish().ok())?;
            }
            let rest = source.get(at..)?;
            self.out.reading_at = at as u32 + u32::from(rest.starts_with('"'));
            at += match (step.field, plain_integer(rest.as_bytes())) {
                (Some(id), Some((integer, len)))
                    if step.integers.contains(&integer) && self.is_whole(&rest.as_bytes()[len..]) =>
                {
                    self.out.add(id, FieldValue::Number(from_signed(integer)));
                    len
                }
                _ => self.scalar_at(rest, step.field, unescaped)?,
            };
        }
    }

    /// Whether an integer ends here, and its field cannot have widened since the shape was learnt.
    #[inline(always)]
    fn is_whole(&self, after: &[u8]) -> bool {
        !matches!(after.first(), Some(b'.' | b'e' | b'E')) && matches!(self.schema, Cow::Borrowed(_))
    }

    /// Gives a field the scalar that a text starts with, and returns its length.
    fn scalar_at(&mut self, text: &str, field: Option<FieldId>, unescaped: &mut Vec<u8>) -> Option<usize> {
        let mut json = Jiter::with_tape(text.as_bytes(), std::mem::take(unescaped));
        let peek = json.peek().ok().filter(|&peek| !matches!(peek, Peek::Array | Peek::Object))?;
        let value = read_scalar(&mut json, text, peek).ok()?;
        field.map_or(Ok(()), |id| self.emit_and_copy(id, value)).ok()?;
        let len = json.current_index();
        *unescaped = json.into_tape();
        Some(len)
    }
}
