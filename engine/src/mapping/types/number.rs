//! The numeric field types: their ranges, their precision, and a number's text as a sort key.

use std::ops::{Bound, Range};
use std::sync::Arc;

use super::{FieldKind, Loss, Meaning, NumericType, OptionReader};
use crate::codec::number::{self, NumberKind};
use crate::error::{Error, Result};
use crate::json::{Object, brief};
use crate::mapping::date::DateContext;
use crate::mapping::decimal::Decimal;
use crate::mapping::scan::{Scalar, ScalarKind};

/// Every floating type is stored as an `f64` key, after rounding to its own precision.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum NumberType {
    Byte,
    Short,
    Integer,
    Long,
    UnsignedLong,
    HalfFloat,
    Float,
    Double,
    /// A multiple of one over this factor.
    Scaled(f64),
}

#[derive(Debug)]
struct Number {
    precision: NumberType,
    /// Whether it takes strings, and an integer type takes fractions.
    coerce: bool,
}

pub(super) fn read(options: &mut OptionReader, precision: NumberType) -> Result<FieldKind> {
    options.read_common()?;
    options.read_ignore_malformed()?;
    read_coercion(options, precision).map(FieldKind::Numbers)
}

pub(super) fn read_coercion(
    options: &mut OptionReader,
    precision: NumberType,
) -> Result<Arc<dyn NumericType>> {
    Ok(of(precision, options.switch("coerce", options.settings.coerce)?))
}

pub(super) fn read_scaled(options: &mut OptionReader) -> Result<FieldKind> {
    let factor = options.object.required_as("scaling_factor", Object::number)?;
    if factor <= 0.0 {
        return options.placed(Err(Error::mapping("scaling_factor must be above zero")));
    }
    options.keep("scaling_factor", factor);
    read(options, NumberType::Scaled(factor))
}

pub(super) fn of(precision: NumberType, coerce: bool) -> Arc<dyn NumericType> {
    Arc::new(Number { precision, coerce })
}

impl NumericType for Number {
    fn name(&self) -> &'static str {
        self.precision.name()
    }

    fn meaning(&self) -> Meaning<'_> {
        Meaning::Number(self.precision)
    }

    fn kind(&self) -> NumberKind {
        self.precision.kind()
    }

    fn key(&self, value: Scalar, _is_guessed: bool) -> Result<(u64, Option<Loss>)> {
        if value.kind == ScalarKind::String && !self.coerce {
            return Err(Error::document(format!(
                "{:?} is a string, and \"coerce\" is off",
                brief(&value.text)
            )));
        }
        Ok((self.precision.key(value.text, self.coerce)?, None))
    }

    fn takes_blank_as_null(&self, _as_elasticsearch: bool) -> bool {
        self.coerce
    }

    fn keys_between(&self, lower: Bound<&str>, upper: Bound<&str>, _: &DateContext) -> Result<(u64, u64)> {
        self.precision.keys_between(lower, upper)
    }
}

impl NumberType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Byte => "byte",
            Self::Short => "short",
            Self::Integer => "integer",
            Self::Long => "long",
            Self::UnsignedLong => "unsigned_long",
            Self::HalfFloat => "half_float",
            Self::Float => "float",
            Self::Double => "double",
            Self::Scaled(_) => "scaled_float",
        }
    }

    pub fn kind(self) -> NumberKind {
        match self {
            Self::Byte | Self::Short | Self::Integer | Self::Long => NumberKind::Signed,
            Self::UnsignedLong => NumberKind::Unsigned,
            Self::HalfFloat | Self::Float | Self::Double | Self::Scaled(_) => NumberKind::Float,
        }
    }

    /// The least and greatest value of an integer type.
    fn limits(self) -> Option<(i128, i128)> {
        match self {
            Self::Byte => Some((i8::MIN.into(), i8::MAX.into())),
            Self::Short => Some((i16::MIN.into(), i16::MAX.into())),
            Self::Integer => Some((i32::MIN.into(), i32::MAX.into())),
            Self::Long => Some((i64::MIN.into(), i64::MAX.into())),
            Self::UnsignedLong => Some((0, u64::MAX.into())),
            Self::HalfFloat | Self::Float | Self::Double | Self::Scaled(_) => None,
        }
    }

    /// The values of a signed integer type, but for its greatest. Empty for any other.
    pub fn signed_range(self) -> Range<i64> {
        let limits = self.limits().filter(|_| self.kind() == NumberKind::Signed);
        limits.map_or(0..0, |(least, greatest)| least as i64..greatest as i64)
    }

    /// The key of a document's value. With `coerce`, an integer type drops a fraction.
    #[inline(always)]
    pub(super) fn key(self, text: &str, coerce: bool) -> Result<u64> {
        let refuse = |problem| Error::document(format!("{} {problem}", brief(&text)));
        let Some((least, greatest)) = self.limits() else {
            let value = self.read_float(text).ok_or_else(|| not_a_number(text))?;
            let value = Some(self.round(value)).filter(|value| value.is_finite());
            return value.map(number::from_float).ok_or_else(|| refuse("is out of range"));
        };
        let value = Decimal::parse(text).ok_or_else(|| not_a_number(text))?;
        if !(least..=greatest).contains(&value.whole) {
            return Err(refuse("is out of range"));
        }
        if !coerce && !value.is_whole() {
            return Err(refuse("has a fraction, and \"coerce\" is off"));
        }
        Ok(self.integer_key(value.whole))
    }

    /// `value` is within this type's limits.
    fn integer_key(self, value: i128) -> u64 {
        if self == Self::UnsignedLong { value as u64 } else { number::from_signed(value as i64) }
    }

    fn read_float(self, text: &str) -> Option<f64> {
        let value = match self {
            Self::HalfFloat | Self::Float => text.trim_ascii().parse::<f32>().ok()?.into(),
            _ => text.trim_ascii().parse::<f64>().ok()?,
        };
        (!value.is_nan()).then_some(value)
    }

    fn round(self, value: f64) -> f64 {
        match self {
            Self::HalfFloat => half::f16::from_f32(value as f32).to_f64(),
            // Java rounds halves up, not away from zero.
            Self::Scaled(factor) => (value * factor + 0.5).floor() / factor,
            _ => value,
        }
    }

    /// The inclusive keys between two bounds; the first is the greater if there are none.
    pub(super) fn keys_between(self, lower: Bound<&str>, upper: Bound<&str>) -> Result<(u64, u64)> {
        match self.limits() {
            Some(limits) => self.integers_between(lower, upper, limits),
            None => self.floats_between(lower, upper),
        }
    }

    fn integers_between(
        self,
        lower: Bound<&str>,
        upper: Bound<&str>,
        (least, greatest): (i128, i128),
    ) -> Result<(u64, u64)> {
        let read = |text: &str| Decimal::parse(text.trim_ascii()).ok_or_else(|| not_a_number(text));
        let first = match lower {
            Bound::Included(text) => read(text)?.ceil().max(least),
            Bound::Excluded(text) => read(text)?.floor().saturating_add(1).max(least),
            Bound::Unbounded => least,
        };
        let last = match upper {
            Bound::Included(text) => read(text)?.floor().min(greatest),
            Bound::Excluded(text) => read(text)?.ceil().saturating_sub(1).min(greatest),
            Bound::Unbounded => greatest,
        };
        Ok(if first <= last { (self.integer_key(first), self.integer_key(last)) } else { (1, 0) })
    }

    fn floats_between(self, lower: Bound<&str>, upper: Bound<&str>) -> Result<(u64, u64)> {
        // A term finds what was stored for the same text; a range compares with the stored values.
        let is_term = lower == upper;
        let key = |text| {
            let value = self.read_float(text).ok_or_else(|| not_a_number(text))?;
            Ok::<_, Error>(number::from_float(if is_term { self.round(value) } else { value }))
        };
        // The keys at either end of `u64` are NaNs, so a step from any other cannot overflow.
        let first = match lower {
            Bound::Included(text) => key(text)?,
            Bound::Excluded(text) => key(text)? + 1,
            Bound::Unbounded => 0,
        };
        let last = match upper {
            Bound::Included(text) => key(text)?,
            Bound::Excluded(text) => key(text)? - 1,
            Bound::Unbounded => u64::MAX,
        };
        Ok((first, last))
    }
}

fn not_a_number(text: &str) -> Error {
    Error::argument(format!("{:?} is not a number", brief(&text)))
}
