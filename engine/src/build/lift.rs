//! Makes a source's skeleton: lifts out the values that the columns will hold anyway.
//!
//! A value is printed and compared with the source, and lifted only if the two agree. So a wrong guess at a spelling,
//! or at where the value is, costs space and never a byte of the source.

use crate::codec::number::{NumberKind, to_signed};
use crate::codec::spelling::{Clock, ColumnValue, Floats, MAX_PLACES, Spelling};
use crate::codec::text::{plain_integer, starts_with};
use crate::mapping::{Entry, Field, FieldValue, LevelId, Meaning, Pools, Resolution};
use crate::segment::skeleton::{Slot, Slots, push_slot};

/// Each is in its segments' tables of contents.
const MAX_SLOTS: usize = 4096;
/// A document with this much more text than liftable values stays whole: it would shrink little, and each lifted
/// value costs a fetch another page.
const TEXT_PER_LIFTED_BYTE: usize = 2;
/// About what a number takes in a source.
const NUMBER_BYTES: usize = 4;
/// And one of a vector.
const FLOAT_BYTES: usize = 16;

#[derive(Default)]
pub(super) struct Lifter {
    /// By the fields' ids.
    fields: Vec<LiftedField>,
    skeleton: Vec<u8>,
    printed: Vec<u8>,
}

struct LiftedField {
    name: String,
    form: Form,
    /// What a byte of it counts for, against the document's text.
    weight: usize,
    /// In the current document.
    values: u32,
    /// Its last value's spelling and slot, which the next is likely to share.
    last: Option<(Spelling, usize)>,
}

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// Analysed, and so in no column.
    Text,
    Unliftable,
    Term,
    Address,
    Flag,
    Number(NumberKind),
    Date(Resolution),
    Vector,
}

impl Lifter {
    /// Takes on the fields that dynamic mapping has added or widened.
    pub fn follow(&mut self, fields: &[Field]) {
        self.fields.iter_mut().zip(fields).for_each(|(own, field)| own.form = Form::of(field));
        let new = |field: &Field| LiftedField {
            name: field.name.clone(),
            form: Form::of(field),
            // A multi-field's value is most likely counted as text too, and has to make up for that.
            weight: if field.name == field.source_path { 1 } else { 2 },
            values: 0,
            last: None,
        };
        self.fields.extend(fields.iter().skip(self.fields.len()).map(new));
    }

    pub fn skeleton<'a>(
        &'a mut self,
        source: &'a str,
        entries: &[Entry],
        pools: Pools,
        slots: &mut Slots,
    ) -> &'a [u8] {
        let (source, mut copied) = (source.as_bytes(), 0);
        let is_worthwhile = self.count_values(entries);
        self.skeleton.clear();
        for entry in entries {
            let Some(field) = self.fields.get_mut(entry.field as usize) else { continue };
            // A slot does not say which of several values is meant.
            let is_alone = std::mem::take(&mut field.values) == 1;
            let at = entry.at as usize;
            if is_worthwhile
                && is_alone
                && let Some((before, text)) = source.get(copied..at).zip(source.get(at..))
                && let Some(value) = field.form.value(entry.value, pools)
                && let Some((slot, len)) = field.lift(value, text, slots, &mut self.printed)
            {
                self.skeleton.extend_from_slice(before);
                push_slot(slot, &mut self.skeleton);
                copied = at + len;
            }
        }
        if self.skeleton.is_empty() {
            return source;
        }
        self.skeleton.extend_from_slice(&source[copied..]);
        &self.skeleton
    }

    /// Counts each field's values, and says whether enough of the document could be lifted.
    fn count_values(&mut self, entries: &[Entry]) -> bool {
        let (mut liftable, mut text) = (0, 0);
        for entry in entries {
            let Some(field) = self.fields.get_mut(entry.field as usize) else { continue };
            field.values += 1;
            let bytes = match entry.value {
                FieldValue::Text { from, to } => (to - from) as usize,
                FieldValue::Vector { from, to } => (to - from) as usize * FLOAT_BYTES,
                FieldValue::Number(_) | FieldValue::Object(_) => NUMBER_BYTES,
            };
            match field.form {
                Form::Text => text += bytes,
                Form::Unliftable => {}
                _ => liftable += field.weight * bytes,
            }
        }
        text <= TEXT_PER_LIFTED_BYTE * liftable
    }
}

impl LiftedField {
    /// The slot that prints the start of `text`, and how much of it.
    #[inline(always)]
    fn lift(
        &mut self,
        value: ColumnValue,
        text: &[u8],
        slots: &mut Slots,
        printed: &mut Vec<u8>,
    ) -> Option<(usize, usize)> {
        match &self.last {
            Some((spelling, slot))
                if let Some(len) =
                    spelt(spelling, value, text, printed).filter(|&len| !goes_on(&text[len..])) =>
            {
                Some((*slot, len))
            }
            _ => self.lift_anew(value, text, slots, printed),
        }
    }

    /// Of the spellings that print the most, the first is taken.
    #[inline(never)]
    fn lift_anew(
        &mut self,
        value: ColumnValue,
        text: &[u8],
        slots: &mut Slots,
        printed: &mut Vec<u8>,
    ) -> Option<(usize, usize)> {
        let fitting = self
            .guesses(value, text)
            .into_iter()
            .filter_map(|guess| Some((spelt(&guess, value, text, printed)?, guess)));
        let (len, spelling) = fitting.rev().max_by_key(|(len, _)| *len)?;
        let slot = Slot { field: self.name.clone(), spelling: spelling.clone() };
        let slot =
            slots.known(&slot).or_else(|| (slots.all.len() < MAX_SLOTS).then(|| slots.number(slot)))?;
        self.last = Some((spelling, slot));
        Some((slot, len))
    }

    fn guesses(&self, value: ColumnValue, text: &[u8]) -> Vec<Spelling> {
        match (self.form, value) {
            (Form::Number(NumberKind::Float), _) => self.decimals(text),
            (Form::Date(resolution), ColumnValue::Number(_, key)) => {
                let clock = Clock::of(text, to_signed(key), resolution == Resolution::Nanos);
                [Spelling::INTEGER].into_iter().chain(clock.map(Spelling::Clock)).collect()
            }
            (_, ColumnValue::Vector(numbers)) => {
                Floats::guesses(numbers, text).into_iter().map(Spelling::Floats).collect()
            }
            (Form::Term, _) => vec![Spelling::Term],
            (Form::Address, _) => vec![Spelling::Ipv4],
            (Form::Flag, _) => vec![Spelling::Flag],
            _ => vec![Spelling::INTEGER],
        }
    }

    /// First those that may also fit the field's other values: the shortest digits, with a point always or only where
    /// there is a fraction. Then this one's number of places, zeros included.
    fn decimals(&self, text: &[u8]) -> Vec<Spelling> {
        let whole = text.iter().take_while(|&&byte| byte == b'-' || byte.is_ascii_digit()).count();
        let fraction = text[whole..].strip_prefix(b".").unwrap_or_default();
        let own =
            fraction.iter().take(MAX_PLACES.into()).take_while(|byte| byte.is_ascii_digit()).count() as u8;
        let most =
            if let Some((Spelling::Decimal { places, .. }, _)) = self.last { places.max(own) } else { own };
        [(most, 1), (most, 0), (own, own)]
            .map(|(places, kept)| Spelling::Decimal { places, kept: kept.min(places) })
            .into()
    }
}

impl Form {
    fn of(field: &Field) -> Self {
        match field.meaning() {
            Meaning::Text(_) => Self::Text,
            _ if field.level != LevelId::TOP => Self::Unliftable,
            _ if field.vectors().is_some() => Self::Vector,
            Meaning::Keyword(_) => Self::Term,
            Meaning::Coded(_) if field.type_name() == "ip" => Self::Address,
            Meaning::Boolean => Self::Flag,
            Meaning::Number(number) => Self::Number(number.kind()),
            Meaning::Date(_, resolution) => Self::Date(resolution),
            _ => Self::Unliftable,
        }
    }

    #[inline(always)]
    fn value(self, value: FieldValue, pools: Pools<'_>) -> Option<ColumnValue<'_>> {
        match (self, value) {
            (Self::Term | Self::Address, FieldValue::Text { from, to }) => {
                pools.text.get(from as usize..to as usize).map(ColumnValue::Term)
            }
            (Self::Vector, FieldValue::Vector { from, to }) => {
                pools.floats.get(from as usize..to as usize).map(ColumnValue::Vector)
            }
            (Self::Number(kind), FieldValue::Number(key)) => Some(ColumnValue::Number(kind, key)),
            (Self::Flag | Self::Date(_), FieldValue::Number(key)) => {
                Some(ColumnValue::Number(NumberKind::Signed, key))
            }
            _ => None,
        }
    }
}

/// The length of what a spelling prints, if `text` starts with that.
#[inline(always)]
fn spelt(spelling: &Spelling, value: ColumnValue, text: &[u8], printed: &mut Vec<u8>) -> Option<usize> {
    match (spelling, value) {
        (Spelling::Term, ColumnValue::Term(term)) => starts_with(text, term.as_bytes()).then_some(term.len()),
        // Reading an integer back is the same test, and several times quicker.
        (Spelling::Decimal { .. }, ColumnValue::Number(NumberKind::Signed, key))
            if let Some((integer, len)) = plain_integer(text) =>
        {
            (integer == to_signed(key)).then_some(len)
        }
        _ => {
            printed.clear();
            spelling.print(value, printed)?;
            starts_with(text, printed).then_some(printed.len())
        }
    }
}

/// Whether what follows a value looks like more of it, which another spelling may print too.
#[inline(always)]
fn goes_on(rest: &[u8]) -> bool {
    match rest {
        [b'.', b'0', next, ..] if !next.is_ascii_digit() => false,
        [b'0'..=b'9', ..] | [b'.' | b':' | b'T' | b' ', b'0'..=b'9', ..] => true,
        _ => false,
    }
}
