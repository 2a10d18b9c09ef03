//! Byte offsets as UTF-16 offsets, which is how Elasticsearch counts.

/// Converts offsets in one text. The cost is the distance from the one before, so ask in rising order.
pub(crate) struct Utf16Offsets<'a> {
    text: &'a [u8],
    bytes: usize,
    units: usize,
}

impl<'a> Utf16Offsets<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text: text.as_bytes(), bytes: 0, units: 0 }
    }

    pub fn at(&mut self, offset: usize) -> usize {
        let offset = offset.min(self.text.len());
        if offset >= self.bytes {
            self.units += units(&self.text[self.bytes..offset]);
        } else {
            self.units -= units(&self.text[offset..self.bytes]);
        }
        self.bytes = offset;
        self.units
    }
}

pub(crate) fn utf16_length(text: &str) -> usize {
    units(text.as_bytes())
}

/// The longest start of a text that has at most this many UTF-16 units.
pub(crate) fn utf16_prefix(text: &str, most: usize) -> &str {
    let mut units = 0;
    let first_past = text.find(|c: char| {
        units += c.len_utf16();
        units > most
    });
    &text[..first_past.unwrap_or(text.len())]
}

/// One for every character's first byte, and one more where the character has four.
fn units(utf8: &[u8]) -> usize {
    utf8.iter().map(|&byte| usize::from(byte & 0xC0 != 0x80) + usize::from(byte >= 0xF0)).sum()
}
