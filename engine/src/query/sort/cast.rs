//! `numeric_type`: a sort by one type over indexes that give a field several.

use super::number_style::NumberStyle;
use crate::codec::number::{NumberKind, from_float, from_signed, to_float, to_signed};
use crate::error::{Error, Result};
use crate::mapping::{DateFormat, Resolution};

const NANOS_IN_MILLI: i64 = 1_000_000;

#[derive(Clone, Copy, Debug)]
pub(super) enum NumericType {
    Long,
    Double,
    Date(Resolution),
}

/// From a field's keys to the sort's. Each keeps their order, so a column's bounds still hold.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cast {
    Double(NumberKind),
    Long(NumberKind),
    Nanos,
    Millis,
}

impl NumericType {
    pub const NAMED: &[(&str, Self)] = &[
        ("long", Self::Long),
        ("double", Self::Double),
        ("date", Self::Date(Resolution::Millis)),
        ("date_nanos", Self::Date(Resolution::Nanos)),
    ];

    /// How a field of this style sorts as this type.
    pub fn of(self, own: NumberStyle, printed: Option<&DateFormat>) -> Result<(NumberStyle, Option<Cast>)> {
        let kind = own.kind();
        let to_long = (kind != NumberKind::Signed).then_some(Cast::Long(kind));
        Ok(match (self, own) {
            (Self::Long, _) => (NumberStyle::Long, to_long),
            (Self::Double, NumberStyle::Date { .. }) => {
                return Err(Error::argument("[sort] a date cannot have the \"numeric_type\" double"));
            }
            (Self::Double, _) => (NumberStyle::Double, Some(Cast::Double(kind))),
            (Self::Date(resolution), NumberStyle::Date { format, resolution: own, as_text }) => {
                let cast = if resolution == Resolution::Nanos { Cast::Nanos } else { Cast::Millis };
                (NumberStyle::Date { format, resolution, as_text }, (own != resolution).then_some(cast))
            }
            (Self::Date(resolution), _) => {
                let format = printed.cloned().unwrap_or_default();
                (NumberStyle::Date { format, resolution, as_text: printed.is_some() }, to_long)
            }
        })
    }
}

impl Cast {
    pub fn key(self, key: u64) -> u64 {
        match self {
            Self::Double(kind) => from_float(kind.to_f64(key)),
            Self::Long(NumberKind::Float) => from_signed(to_float(key) as i64),
            Self::Long(NumberKind::Unsigned) => from_signed(key.try_into().unwrap_or(i64::MAX)),
            Self::Long(NumberKind::Signed) => key,
            Self::Nanos => from_signed(to_signed(key).saturating_mul(NANOS_IN_MILLI)),
            Self::Millis => from_signed(to_signed(key).div_euclid(NANOS_IN_MILLI)),
        }
    }
}
