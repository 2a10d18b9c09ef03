//! Ways to print a column's value as a document had it.
//!
//! A source may leave out whatever a spelling prints back byte for byte. So what a spelling prints is part of the
//! format and may never change: it is plain arithmetic here, and follows no library's taste in numbers or dates.

mod clock;
mod floats;

pub(crate) use self::clock::Clock;
pub(crate) use self::floats::{Exponent, Floats};
use super::number::{NumberKind, from_signed, to_float, to_signed};

/// A float has about this many digits.
pub(crate) const MAX_PLACES: u8 = 15;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Spelling {
    /// A term as it is.
    Term,
    /// The IPv4 address in the last eight hexadecimal digits of a term.
    Ipv4,
    /// `false` for zero, and else `true`.
    Flag,
    /// An integer, or a float rounded to `places`, less the zeros at its end that are past the first `kept`.
    Decimal {
        places: u8,
        kept: u8,
    },
    Clock(Clock),
    Floats(Floats),
}

/// What a column holds.
#[derive(Clone, Copy)]
pub(crate) enum ColumnValue<'a> {
    Term(&'a str),
    Number(NumberKind, u64),
    Vector(&'a [f32]),
}

impl Spelling {
    pub const INTEGER: Self = Self::Decimal { places: 0, kept: 0 };

    /// Appends a value. `None` if this is no spelling for it.
    #[inline]
    pub fn print(&self, value: ColumnValue, out: &mut Vec<u8>) -> Option<()> {
        match (self, value) {
            (Self::Term, ColumnValue::Term(term)) => out.extend_from_slice(term.as_bytes()),
            (Self::Ipv4, ColumnValue::Term(term)) => {
                let bits = u32::from_str_radix(term.get(term.len().checked_sub(8)?..)?, 16).ok()?;
                for (place, byte) in bits.to_be_bytes().into_iter().enumerate() {
                    out.extend((place > 0).then_some(b'.'));
                    print_integer(byte, out);
                }
            }
            (Self::Flag, ColumnValue::Number(_, key)) => {
                out.extend_from_slice(if key == from_signed(0) { b"false" } else { b"true" });
            }
            (Self::Decimal { .. }, ColumnValue::Number(NumberKind::Signed, key)) => {
                print_integer(to_signed(key), out)
            }
            (Self::Decimal { .. }, ColumnValue::Number(NumberKind::Unsigned, key)) => print_integer(key, out),
            (&Self::Decimal { places, kept }, ColumnValue::Number(NumberKind::Float, key)) => {
                print_float(to_float(key), places, kept, out)?;
            }
            (Self::Clock(clock), ColumnValue::Number(_, key)) => clock.print(to_signed(key), out)?,
            (Self::Floats(floats), ColumnValue::Vector(numbers)) => floats.print(numbers, out)?,
            (Self::Floats(_), _)
            | (_, ColumnValue::Vector(_))
            | (Self::Term | Self::Ipv4, ColumnValue::Number(..))
            | (Self::Flag | Self::Decimal { .. } | Self::Clock(_), ColumnValue::Term(_)) => return None,
        }
        Some(())
    }
}

#[inline(always)]
fn print_integer(integer: impl itoa::Integer, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(integer).as_bytes());
}

/// The last `digits` digits of a number.
#[inline(always)]
fn print_padded(mut number: u64, digits: usize, out: &mut Vec<u8>) {
    let start = out.len();
    out.resize(start + digits, b'0');
    for digit in out[start..].iter_mut().rev() {
        *digit += (number % 10) as u8;
        number /= 10;
    }
}

/// With no places it prints what the integer did that a field held before it widened to `double`.
fn print_float(value: f64, places: u8, kept: u8, out: &mut Vec<u8>) -> Option<()> {
    let unit = 10u64.checked_pow(places.into())?;
    let scaled = Some((value.abs() * unit as f64).round()).filter(|&scaled| scaled < u64::MAX as f64)? as u64;
    out.extend(value.is_sign_negative().then_some(b'-'));
    print_integer(scaled / unit, out);
    let (mut fraction, mut digits) = (scaled % unit, places);
    while digits > kept && fraction.is_multiple_of(10) {
        (fraction, digits) = (fraction / 10, digits - 1);
    }
    out.extend((digits > 0).then_some(b'.'));
    print_padded(fraction, digits.into(), out);
    Some(())
}
