//! The numbers of a vector, as the common writers of JSON print them.
//!
//! All of them print the fewest digits that read back as the same number, and of those the nearest, with a tie
//! going to the even one. That rule fixes the digits, and a test holds the library that finds them to it.

/// Longer white space than this between two numbers leaves a vector in its source.
const MAX_SEPARATOR: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Floats {
    /// A comma, with its white space.
    pub separator: String,
    /// Whether a number has the digits of the double that equals it, as in Python and JavaScript.
    pub as_doubles: bool,
    /// Zeros fill a fraction up to this many places.
    pub places: u8,
    /// A number with more zeros than this after its point has an exponent.
    pub most_zeros: u8,
    pub exponent: Exponent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Exponent {
    /// `1e-7`
    Short,
    /// `1e-07`
    Padded,
    /// `1.0E-7`
    Capital,
}

/// The places, the most zeros and the exponent of Python; Rust; JavaScript and Go; Java; and C's `%g`.
const DIALECTS: [(u8, u8, Exponent); 5] = [
    (1, 3, Exponent::Padded),
    (1, 4, Exponent::Short),
    (0, 5, Exponent::Short),
    (1, 2, Exponent::Capital),
    (0, 3, Exponent::Padded),
];

impl Floats {
    /// The spellings that print the first of these numbers as `text` starts.
    pub fn guesses(numbers: &[f32], text: &[u8]) -> Vec<Self> {
        let is_of_number = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
        let (first, rest) = text.split_at(text.iter().take_while(is_of_number).count());
        let between =
            rest.iter().take(MAX_SEPARATOR).take_while(|byte| **byte == b',' || byte.is_ascii_whitespace());
        let separator: String = between.map(|&byte| char::from(byte)).collect();
        let own_places =
            first.iter().rev().position(|&byte| byte == b'.').unwrap_or(0).min(u8::MAX.into()) as u8;
        let plain = [1, 0, own_places].map(|places| (places, u8::MAX, Exponent::Short));
        let mut guesses = Vec::new();
        for as_doubles in [false, true] {
            for (places, most_zeros, exponent) in DIALECTS.into_iter().chain(plain) {
                let guess = Self { separator: separator.clone(), as_doubles, places, most_zeros, exponent };
                let mut printed = Vec::new();
                let is_fit = guess.print(numbers.get(..1).unwrap_or_default(), &mut printed).is_some();
                guesses.extend((is_fit && printed == first).then_some(guess));
            }
        }
        guesses
    }

    /// From the first number to the last.
    pub(super) fn print(&self, numbers: &[f32], out: &mut Vec<u8>) -> Option<()> {
        (self.separator.len() <= MAX_SEPARATOR).then_some(())?;
        let mut buffer = zmij::Buffer::new();
        for (place, &number) in numbers.iter().enumerate() {
            if place > 0 {
                out.extend_from_slice(self.separator.as_bytes());
            }
            out.extend(number.is_sign_negative().then_some(b'-'));
            let size = Some(number.abs()).filter(|size| size.is_finite())?;
            let shortest = if self.as_doubles {
                buffer.format_finite(f64::from(size))
            } else {
                buffer.format_finite(size)
            };
            // Most numbers of an embedding, in every dialect.
            if (0.001..1.0).contains(&size)
                && self.most_zeros >= 2
                && shortest.len() >= 2 + usize::from(self.places)
            {
                out.extend_from_slice(shortest.as_bytes());
            } else {
                self.print_size(shortest, out)?;
            }
        }
        Some(())
    }

    fn print_size(&self, shortest: &str, out: &mut Vec<u8>) -> Option<()> {
        let (digits, point) = digits_and_point(shortest)?;
        if point >= -i32::from(self.most_zeros) {
            print_plain(&digits, point, self.places, out);
            return Some(());
        }
        print_plain(&digits, 1, (self.exponent == Exponent::Capital).into(), out);
        let power = 1 - point;
        out.extend_from_slice(match self.exponent {
            Exponent::Capital => b"E-",
            Exponent::Padded if power < 10 => b"e-0",
            Exponent::Padded | Exponent::Short => b"e-",
        });
        super::print_integer(power, out);
        Some(())
    }
}

/// A number's digits without zeros at either end, and how many places after their start its point is.
fn digits_and_point(number: &str) -> Option<(Vec<u8>, i32)> {
    let (mantissa, power) = number.split_once('e').unwrap_or((number, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let all = [whole, fraction].concat();
    let significant = all.trim_start_matches('0');
    let point = whole.len() as i32 - (all.len() - significant.len()) as i32 + power.parse::<i32>().ok()?;
    Some((significant.trim_end_matches('0').into(), if significant.is_empty() { 0 } else { point }))
}

fn print_plain(digits: &[u8], point: i32, least_places: u8, out: &mut Vec<u8>) {
    let digit =
        |place: i32| usize::try_from(place).ok().and_then(|at| digits.get(at)).copied().unwrap_or(b'0');
    let places = (digits.len() as i32 - point).max(least_places.into());
    out.extend((point <= 0).then_some(b'0'));
    out.extend((0..point).map(digit));
    out.extend((places > 0).then_some(b'.'));
    out.extend((point..point + places).map(digit));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_writer_has_a_spelling_that_never_changes() {
        let numbers = [0.25, -0.0, 12.0, 0.000_012_5, -1e-7, 0.000_5];
        for text in [
            "0.25, -0.0, 12.0, 1.25e-05, -1e-07, 0.0005",
            "0.25,-0.0,12.0,0.0000125,-1e-7,0.0005",
            "0.25,-0,12,0.0000125,-1e-7,0.0005",
            "0.25,-0.0,12.0,1.25E-5,-1.0E-7,5.0E-4",
            "0.2500000,\n  -0.0000000,\n  12.0000000,\n  0.0000125,\n  -0.0000001,\n  0.0005000",
            "0.25, -0.0, 12.0, 1.249999968422344e-05, -1.0000000116860974e-07, 0.0005000000237487257",
        ] {
            assert!(is_spelt(&numbers, text), "{text}");
        }
        // Each lies halfway between its two shortest spellings.
        assert!(is_spelt(
            &[0.5 + 1.0 / 131_072.0, 0.5 + 3.0 / 131_072.0],
            "0.5000076293945312,0.5000228881835938"
        ));
    }

    fn is_spelt(numbers: &[f32], text: &str) -> bool {
        Floats::guesses(numbers, text.as_bytes()).iter().any(|guess| {
            let mut printed = Vec::new();
            guess.print(numbers, &mut printed).is_some() && printed == text.as_bytes()
        })
    }
}
