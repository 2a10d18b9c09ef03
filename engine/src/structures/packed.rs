//! An array of numbers in blocks of 256, each with its least and greatest value.
//!
//! | bytes         | meaning                                                                     |
//! |---------------|-----------------------------------------------------------------------------|
//! | 20 per block  | least (8), greatest (8), where the block's data starts, in 32-byte units (4) |
//! | the rest      | each value less its block's least, as wide as the block's greatest needs    |

use std::ops::Range;

use crate::codec::bits;
use crate::error::Result;
use crate::simd::{dispatch, prefetch, unpack_above};
use crate::storage::{CheckedFile, FileWriter, Scratch, Span, Spill};

pub(crate) const BLOCK: usize = 256;
const HEADER: usize = 20;
/// A whole block's data is a multiple of this.
const UNIT: usize = BLOCK / 8;

#[derive(Default)]
pub(crate) struct PackedWriter {
    pending: Vec<u64>,
    headers: Vec<u8>,
    data: Scratch<u8>,
}

impl PackedWriter {
    pub fn new(spill: &Spill) -> Self {
        Self { data: Scratch::new(spill), ..Self::default() }
    }

    /// An empty writer that spills as this one does.
    pub fn sibling(&self) -> Self {
        Self { data: self.data.sibling(), ..Self::default() }
    }

    pub fn len(&self) -> u64 {
        (self.headers.len() / HEADER * BLOCK + self.pending.len()) as u64
    }

    #[inline(always)]
    pub fn heap_bytes(&self) -> usize {
        self.pending.capacity() * 8 + self.headers.len() + self.data.heap_bytes()
    }

    #[inline]
    pub fn push(&mut self, value: u64) {
        self.pending.push(value);
        if self.pending.len() == BLOCK {
            self.end_block();
        }
    }

    /// What has been pushed so far.
    pub fn values(&mut self) -> Result<impl Iterator<Item = u64> + Clone> {
        let packed = Packed { headers: self.headers.as_chunks().0, data: self.data.items()?, len: 0 };
        let blocks = (0..packed.headers.len()).flat_map(move |block| {
            let mut values = [0; BLOCK];
            packed.decode(block, &mut values);
            values
        });
        Ok(blocks.chain(self.pending.iter().copied()))
    }

    /// The bits that a value takes, in the blocks that are full.
    pub fn mean_width(&self) -> u64 {
        (self.data.len() * 8).checked_div(self.headers.len() / HEADER * BLOCK).unwrap_or(0) as u64
    }

    pub fn finish(mut self, file: &mut FileWriter) -> Result<PackedArray> {
        let len = self.len();
        if !self.pending.is_empty() {
            self.end_block();
        }
        Ok(PackedArray { len, headers: file.write(&self.headers)?, data: file.write(self.data.items()?)? })
    }

    fn end_block(&mut self) {
        dispatch(
            #[inline(always)]
            || self.pack_pending(),
        );
    }

    #[inline(always)]
    fn pack_pending(&mut self) {
        let (least, greatest) =
            self.pending.iter().fold((u64::MAX, 0), |(low, high), &value| (low.min(value), high.max(value)));
        self.headers.extend(least.to_le_bytes());
        self.headers.extend(greatest.to_le_bytes());
        self.headers.extend(((self.data.len() / UNIT) as u32).to_le_bytes());
        let above_least = self.pending.iter().map(|value| value - least);
        self.data.append(
            #[inline(always)]
            |data| bits::pack(above_least, bits::width(greatest - least), data),
        );
        self.pending.clear();
    }
}

impl Extend<u64> for PackedWriter {
    fn extend<I: IntoIterator<Item = u64>>(&mut self, values: I) {
        values.into_iter().for_each(|value| self.push(value));
    }
}

impl FromIterator<u64> for PackedWriter {
    fn from_iter<I: IntoIterator<Item = u64>>(values: I) -> Self {
        let mut writer = Self::default();
        writer.extend(values);
        writer
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PackedArray {
    pub len: u64,
    pub headers: Span,
    pub data: Span,
}

impl PackedArray {
    pub fn bytes(&self) -> u64 {
        self.headers.len.saturating_add(self.data.len)
    }

    /// For an array of offsets: its own size, and that of what lies between its first and its last.
    pub fn bytes_with_targets(&self, file: &CheckedFile) -> Result<u64> {
        let Some(last) = self.len.checked_sub(1) else { return Ok(0) };
        Ok(self.get(file, last)?.saturating_sub(self.get(file, 0)?).saturating_add(self.bytes()))
    }
}

#[derive(Clone, Copy, Default)]
struct Header {
    least: u64,
    greatest: u64,
    offset: usize,
    width: u32,
}

impl Header {
    #[inline(always)]
    fn read(bytes: &[u8; HEADER]) -> Self {
        let [least, greatest] = [0, 8].map(|at| u64::from_le_bytes(bits::load(bytes, at)));
        let offset = (u32::from_le_bytes(bits::load(bytes, 16)) as usize).wrapping_mul(UNIT);
        Self { least, greatest, offset, width: bits::width(greatest.wrapping_sub(least)) }
    }

    #[inline(always)]
    fn bit(self, index: usize) -> usize {
        self.offset.wrapping_mul(8).wrapping_add(index % BLOCK * self.width as usize)
    }

    #[inline(always)]
    fn value(self, bytes: &[u8], bit: usize) -> u64 {
        self.least.wrapping_add(bits::from_bit(bytes, bit) & bits::mask(self.width))
    }
}

impl PackedArray {
    /// Whether the file has room for this many values, which bounds the work that a length can ask for.
    pub(crate) fn holds(&self, len: u64, file: &CheckedFile) -> bool {
        self.len == len
            && self.headers.len == len.div_ceil(BLOCK as u64) * HEADER as u64
            && file.peek(self.headers).is_ok()
    }

    /// One value, for the price of checking two chunks.
    #[inline]
    pub(crate) fn get(&self, file: &CheckedFile, index: u64) -> Result<u64> {
        let header = self.header_of(file, index)?;
        let bit = header.bit(index as usize);
        Ok(header.value(file.read(self.data.part(bit as u64 / 8, 8))?, bit % 8))
    }

    /// The values from `first` on, for the price of one unless they are in two blocks.
    #[inline]
    pub(crate) fn get_run<const N: usize>(&self, file: &CheckedFile, first: u64) -> Result<[u64; N]> {
        let mut values = [0; N];
        if first as usize % BLOCK + N > BLOCK {
            for (value, offset) in values.iter_mut().zip(0..) {
                *value = self.get(file, first.saturating_add(offset))?;
            }
            return Ok(values);
        }
        let header = self.header_of(file, first + (N as u64 - 1))?;
        let bit = header.bit(first as usize);
        let bytes = file.read(self.data.part(bit as u64 / 8, 8 * N as u64))?;
        Ok(std::array::from_fn(|offset| header.value(bytes, bit % 8 + offset * header.width as usize)))
    }

    /// Asks the processor for a value that will soon be read. Its place is guessed, since learning it would mean waiting.
    #[inline]
    pub(crate) fn anticipate(&self, file: &CheckedFile, index: u64) {
        file.anticipate(self.headers.part(index / BLOCK as u64 * HEADER as u64, HEADER as u64));
        file.anticipate(self.data.around(index, self.len));
    }

    #[inline(always)]
    fn header_of(&self, file: &CheckedFile, index: u64) -> Result<Header> {
        let header = file.read(self.headers.part(index / BLOCK as u64 * HEADER as u64, HEADER as u64))?;
        let header = header.first_chunk().filter(|_| index < self.len).map(Header::read);
        header.ok_or_else(|| file.corrupt("a number points past the end of its array"))
    }

    /// The number of leading values that pass `test`.
    pub(crate) fn partition_point(&self, file: &CheckedFile, test: impl Fn(u64, u64) -> bool) -> Result<u64> {
        let (mut low, mut high) = (0, self.len);
        while low < high {
            let middle = low.midpoint(high);
            if test(middle, self.get(file, middle)?) { low = middle + 1 } else { high = middle }
        }
        Ok(low)
    }

    /// How many values of an ascending array are at most `limit`. The headers alone say which block to search.
    pub(crate) fn count_up_to(&self, file: &CheckedFile, limit: u64) -> Result<u64> {
        let headers: &[[u8; HEADER]] = file.read(self.headers)?.as_chunks().0;
        let block = headers.partition_point(|header| Header::read(header).least <= limit).saturating_sub(1);
        let Some(header) = headers.get(block).map(Header::read) else { return Ok(0) };
        let data = file.read(self.data.part(header.offset as u64, u64::from(header.width) * UNIT as u64))?;
        // Each step of the search would otherwise wait for a line of its own.
        prefetch(data);
        let (mut low, mut high) = (0, (self.len as usize).saturating_sub(block * BLOCK).min(BLOCK));
        while low < high {
            let middle = low.midpoint(high);
            if header.value(data, middle * header.width as usize) <= limit {
                low = middle + 1
            } else {
                high = middle
            }
        }
        Ok((block * BLOCK + low) as u64)
    }

    /// All values, for the price of checking them all.
    pub(crate) fn load<'a>(&self, file: &'a CheckedFile) -> Result<Packed<'a>> {
        let headers = file.read(self.headers)?.as_chunks().0;
        let len = (self.len as usize).min(headers.len() * BLOCK);
        Ok(Packed { headers, data: file.read(self.data)?, len })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Packed<'a> {
    headers: &'a [[u8; HEADER]],
    data: &'a [u8],
    pub len: usize,
}

impl Packed<'_> {
    #[inline(always)]
    fn header(&self, block: usize) -> Header {
        self.headers.get(block).map(Header::read).unwrap_or_default()
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> u64 {
        let header = self.header(index / BLOCK);
        header.value(self.data, header.bit(index))
    }

    /// No value at these indexes is outside the two numbers.
    #[inline(always)]
    pub fn bounds(&self, indexes: Range<usize>) -> Option<(u64, u64)> {
        let blocks = indexes.start / BLOCK..indexes.end.div_ceil(BLOCK);
        let headers = self.headers.get(blocks).filter(|_| !indexes.is_empty())?.iter().map(Header::read);
        headers.map(|header| (header.least, header.greatest)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    #[inline(always)]
    pub fn decode(&self, block: usize, out: &mut [u64; BLOCK]) {
        let header = self.header(block);
        if header.width == 0 {
            return out.fill(header.least);
        }
        let data = self.data.get(header.offset..).unwrap_or_default();
        // Points and most floats fill whole words, which need no shifts.
        if header.width == u64::BITS
            && let Some(words) = data.as_chunks().0.first_chunk::<BLOCK>()
        {
            let values = words.iter().map(|&word| header.least.wrapping_add(u64::from_le_bytes(word)));
            return out.iter_mut().zip(values).for_each(|(out, value)| *out = value);
        }
        if !unpack_above(data, header.width, header.least, out) {
            bits::unpack(data, header.width, out, |value| header.least.wrapping_add(value));
        }
    }
}
