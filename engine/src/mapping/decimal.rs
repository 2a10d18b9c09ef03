//! Exact reading of a decimal number's integer part, which an `f64` would round past 2^53.

/// A number cut at its decimal point.
#[derive(Clone, Copy)]
pub(super) struct Decimal {
    /// The number rounded toward zero; it saturates far outside every field type's range.
    pub whole: i128,
    /// The sign of what was cut off: -1, 0 or 1.
    rest: i8,
}

impl Decimal {
    #[inline]
    pub fn parse(text: &str) -> Option<Self> {
        match text.parse::<i64>() {
            Ok(whole) => Some(Self { whole: whole.into(), rest: 0 }),
            Err(_) => Self::parse_scaled(text, 0),
        }
    }

    /// Reads `text` times ten to the power of `scale`.
    pub fn parse_scaled(text: &str, scale: i32) -> Option<Self> {
        /// Any digit but zero, shifted this far, is past `i128`.
        const SATURATING_SHIFT: i64 = 40;
        let sign = if text.starts_with('-') { -1 } else { 1 };
        let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (before, after) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        if before.is_empty() && after.is_empty() {
            return None;
        }
        let mut places = before.len() as i64 + i64::from(exponent.parse::<i32>().ok()?) + i64::from(scale);
        let (mut whole, mut has_rest) = (0i128, false);
        for digit in before.chars().chain(after.chars()) {
            let digit = digit.to_digit(10)?;
            if places > 0 {
                whole = whole.saturating_mul(10).saturating_add(digit.into());
            } else {
                has_rest |= digit != 0;
            }
            places -= 1;
        }
        for _ in 0..places.min(SATURATING_SHIFT) {
            whole = whole.saturating_mul(10);
        }
        Some(Self { whole: whole * i128::from(sign), rest: i8::from(has_rest) * sign })
    }

    pub fn is_whole(self) -> bool {
        self.rest == 0
    }

    pub fn floor(self) -> i128 {
        self.whole.saturating_add(self.rest.min(0).into())
    }

    pub fn ceil(self) -> i128 {
        self.whole.saturating_add(self.rest.max(0).into())
    }
}
