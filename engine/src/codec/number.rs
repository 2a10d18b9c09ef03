//! Numbers of every type as `u64` keys that sort as the numbers do.

const SIGN: u64 = 1 << 63;

/// How a field's keys stand for numbers. Dates are signed milliseconds; booleans are signed 0 and 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NumberKind {
    Signed,
    Unsigned,
    Float,
}

impl NumberKind {
    pub fn to_f64(self, key: u64) -> f64 {
        match self {
            Self::Signed => to_signed(key) as f64,
            Self::Unsigned => key as f64,
            Self::Float => to_float(key),
        }
    }
}

pub(crate) fn from_signed(value: i64) -> u64 {
    value.cast_unsigned() ^ SIGN
}

pub(crate) fn to_signed(key: u64) -> i64 {
    (key ^ SIGN).cast_signed()
}

pub(crate) fn from_float(value: f64) -> u64 {
    let bits = value.to_bits();
    if bits & SIGN == 0 { bits | SIGN } else { !bits }
}

pub(crate) fn to_float(key: u64) -> f64 {
    f64::from_bits(if key & SIGN == 0 { !key } else { key ^ SIGN })
}

/// The float key of a signed key, for values stored before their field widened to `double`.
pub(crate) fn widen(key: u64) -> u64 {
    from_float(to_signed(key) as f64)
}
