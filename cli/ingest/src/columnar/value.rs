//! What a column's values mean: their field type, and their spelling in JSON.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use num_bigint::BigInt;
use parquet::basic::{ConvertedType, LogicalType, TimeUnit, Type as PhysicalType};
use parquet::schema::types::Type;
use serde_json::{Value, json};

use super::cursor::Physical;
use crate::options::{LONGEST_KEYWORD, Options};
use crate::table::write_string;

const NANOS_PER_DAY: i128 = 86_400 * 1_000_000_000;
/// The Julian day of 1 January 1970.
const JULIAN_1970: i128 = 2_440_588;
/// Those of a 256-bit decimal, the widest that writers have.
const MOST_DECIMAL_PLACES: i32 = 76;

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Boolean,
    Signed,
    Unsigned,
    Float,
    HalfFloat,
    Decimal {
        places: usize,
    },
    Day,
    /// With the nanoseconds of its unit. One without a zone is taken as UTC, as any date is.
    Instant {
        unit: i128,
        is_utc: bool,
    },
    TimeOfDay {
        unit: i128,
    },
    Text,
    Uuid,
    Binary,
}

/// What became of a value in JSON.
#[derive(Clone, Copy, PartialEq)]
pub enum Written {
    Whole,
    /// With U+FFFD for the bytes that are not UTF-8.
    Replaced,
    /// JSON has no NaN or infinity.
    Nothing,
}

fn nanos(unit: &TimeUnit) -> i128 {
    match unit {
        TimeUnit::MILLIS => 1_000_000,
        TimeUnit::MICROS => 1_000,
        TimeUnit::NANOS => 1,
    }
}

impl Meaning {
    /// The crate fills in the older annotation wherever the newer has one.
    pub fn of(column: &Type) -> Self {
        use ConvertedType as Old;
        let info = column.get_basic_info();
        match (info.logical_type_ref(), info.converted_type(), column.get_physical_type()) {
            (Some(LogicalType::Timestamp(time)), ..) => {
                Self::Instant { unit: nanos(&time.unit), is_utc: time.is_adjusted_to_u_t_c }
            }
            (Some(LogicalType::Time(time)), ..) => Self::TimeOfDay { unit: nanos(&time.unit) },
            (Some(LogicalType::Uuid), ..) => Self::Uuid,
            (Some(LogicalType::Float16), ..) => Self::HalfFloat,
            (_, Old::UTF8 | Old::ENUM | Old::JSON, _) => Self::Text,
            (_, Old::DECIMAL, _) => {
                Self::Decimal { places: column.get_scale().clamp(0, MOST_DECIMAL_PLACES) as usize }
            }
            (_, Old::DATE, _) => Self::Day,
            (_, Old::TIMESTAMP_MILLIS, _) => Self::Instant { unit: 1_000_000, is_utc: true },
            (_, Old::TIMESTAMP_MICROS, _) => Self::Instant { unit: 1_000, is_utc: true },
            (_, Old::TIME_MILLIS, _) => Self::TimeOfDay { unit: 1_000_000 },
            (_, Old::TIME_MICROS, _) => Self::TimeOfDay { unit: 1_000 },
            (_, Old::UINT_8 | Old::UINT_16 | Old::UINT_32 | Old::UINT_64, _) => Self::Unsigned,
            (.., PhysicalType::BOOLEAN) => Self::Boolean,
            (.., PhysicalType::INT32 | PhysicalType::INT64) => Self::Signed,
            (.., PhysicalType::INT96) => Self::Instant { unit: 1, is_utc: true },
            (.., PhysicalType::FLOAT | PhysicalType::DOUBLE) => Self::Float,
            (.., PhysicalType::BYTE_ARRAY | PhysicalType::FIXED_LEN_BYTE_ARRAY) => Self::Binary,
        }
    }

    pub fn mapping(self, physical: PhysicalType, options: &Options) -> Value {
        let type_name = match self {
            Self::Text => return options.text_mapping(LONGEST_KEYWORD),
            Self::Boolean => "boolean",
            Self::Unsigned if physical == PhysicalType::INT64 => "unsigned_long",
            Self::Signed | Self::Unsigned => "long",
            Self::Float | Self::HalfFloat | Self::Decimal { .. } => "double",
            Self::Day | Self::Instant { .. } => "date",
            Self::TimeOfDay { .. } | Self::Uuid => "keyword",
            Self::Binary => "binary",
        };
        json!({"type": type_name})
    }

    /// Appends a value, unless it is a NaN or an infinity, which JSON lacks.
    pub fn write(self, value: &Physical, out: &mut Vec<u8>) -> Written {
        let number = |text: String, out: &mut Vec<u8>| out.extend(text.as_bytes());
        let whole_if = |is_written| if is_written { Written::Whole } else { Written::Nothing };
        match (self, value) {
            (_, Physical::Flag(flag)) => number(flag.to_string(), out),
            (_, Physical::Float(float)) => {
                return whole_if(float.is_finite() && serde_json::to_writer(out, float).is_ok());
            }
            (_, Physical::Double(float)) => {
                return whole_if(float.is_finite() && serde_json::to_writer(out, float).is_ok());
            }
            (Self::Unsigned, Physical::Narrow(bits)) => number(bits.cast_unsigned().to_string(), out),
            (Self::Unsigned, Physical::Wide(bits)) => number(bits.cast_unsigned().to_string(), out),
            (_, Physical::Narrow(integer)) => self.write_integer((*integer).into(), out),
            (_, Physical::Wide(integer)) => self.write_integer((*integer).into(), out),
            (_, Physical::Int96(time)) => {
                let &[low, high, day] = time.data() else { return Written::Nothing };
                let of_day = i128::from(u64::from(high) << 32 | u64::from(low));
                self.write_integer((i128::from(day) - JULIAN_1970) * NANOS_PER_DAY + of_day, out);
            }
            (_, Physical::Bytes(bytes)) => return self.write_bytes(bytes.data(), out),
        }
        Written::Whole
    }

    fn write_integer(self, integer: i128, out: &mut Vec<u8>) {
        let at = |nanos: i128| Timestamp::from_nanosecond(nanos).ok().map(|time| time.to_string());
        let spelt = match self {
            Self::Decimal { places } => return out.extend(decimal(&integer.into(), places).as_bytes()),
            Self::Day => at(integer * NANOS_PER_DAY).map(|time| time.replace("T00:00:00Z", "")),
            Self::Instant { unit, is_utc: true } => at(integer * unit),
            Self::Instant { unit, is_utc: false } => at(integer * unit).map(|time| time.replace('Z', "")),
            Self::TimeOfDay { unit } => {
                at(integer * unit).map(|time| time.replace("1970-01-01T", "").replace('Z', ""))
            }
            _ => return out.extend(integer.to_string().as_bytes()),
        };
        match (spelt, self) {
            (Some(text), _) => write_string(&text, out),
            // The last day of 9999, which stands for "never", is past the calendar's end. A date reads milliseconds too.
            (None, Self::Day) => out.extend((integer * 86_400_000).to_string().as_bytes()),
            (None, Self::Instant { unit, .. }) => {
                out.extend((integer * unit / 1_000_000).to_string().as_bytes())
            }
            (None, _) => write_string(&integer.to_string(), out),
        }
    }

    fn write_bytes(self, bytes: &[u8], out: &mut Vec<u8>) -> Written {
        match (self, bytes) {
            (Self::HalfFloat, &[low, high]) => {
                return self.write(&Physical::Float(half::f16::from_le_bytes([low, high]).into()), out);
            }
            (Self::Decimal { places }, _) if bytes.len() <= 32 => {
                out.extend(decimal(&BigInt::from_signed_bytes_be(bytes), places).as_bytes());
            }
            (Self::Uuid, _) if let Ok(bytes) = bytes.try_into() => {
                let hex = format!("{:032x}", u128::from_be_bytes(bytes));
                write_string(
                    &[&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"),
                    out,
                );
            }
            (Self::Text, _) => {
                let text = String::from_utf8_lossy(bytes);
                write_string(&text, out);
                if matches!(text, Cow::Owned(_)) {
                    return Written::Replaced;
                }
            }
            _ => write_string(&BASE64_STANDARD.encode(bytes), out),
        }
        Written::Whole
    }
}

/// With every digit, and its trailing zeros.
fn decimal(unscaled: &BigInt, places: usize) -> String {
    let digits = format!("{:0>width$}", unscaled.magnitude().to_string(), width = places + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places);
    let sign = if unscaled.sign() == num_bigint::Sign::Minus { "-" } else { "" };
    if places == 0 { format!("{sign}{whole}") } else { format!("{sign}{whole}.{fraction}") }
}
