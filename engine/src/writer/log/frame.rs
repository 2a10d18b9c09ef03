//! The log's file: a run of frames, each written and synced before the next is begun.
//!
//! | bytes | meaning                                          |
//! |-------|--------------------------------------------------|
//! | 8     | the frame's own offset in the file               |
//! | 8     | n, the length of its records                     |
//! | 4     | CRC-32 of the records                            |
//! | 4     | CRC-32 of the index's uuid and the fields above  |
//! | n     | the records                                      |
//!
//! A crash can tear only the last frame, which was not acknowledged. So a bad frame with the header of a
//! later one after it is damage, and one without is dropped.

pub(super) const HEADER_BYTES: usize = 24;
const CHECKED_BYTES: usize = HEADER_BYTES - 4;

/// Makes checksums particular to one index, so that neither zeros nor a document pass for a header.
#[derive(Clone, Copy)]
pub(super) struct Salt(u32);

impl Salt {
    pub fn new(uuid: &str) -> Self {
        Self(crc32fast::hash(uuid.as_bytes()))
    }

    fn checksum(self, fields: &[u8]) -> [u8; 4] {
        let mut hasher = crc32fast::Hasher::new_with_initial(self.0);
        hasher.update(fields);
        hasher.finalize().to_le_bytes()
    }
}

/// Fills in the header, for which `frame` has room before its records.
pub(super) fn seal(frame: &mut [u8], offset: u64, salt: Salt) {
    let (header, records) = frame.split_at_mut(HEADER_BYTES);
    header[..8].copy_from_slice(&offset.to_le_bytes());
    header[8..16].copy_from_slice(&(records.len() as u64).to_le_bytes());
    header[16..CHECKED_BYTES].copy_from_slice(&crc32fast::hash(records).to_le_bytes());
    let checksum = salt.checksum(&header[..CHECKED_BYTES]);
    header[CHECKED_BYTES..].copy_from_slice(&checksum);
}

/// The records of each whole frame, or the offset of a damaged one.
pub(super) fn read(file: &[u8], salt: Salt) -> Result<Vec<&[u8]>, usize> {
    let (mut frames, mut offset) = (Vec::new(), 0);
    while let Some(records) = Header::at(file, offset, salt).and_then(|header| header.records()) {
        frames.push(records);
        offset += HEADER_BYTES + records.len();
    }
    if (offset + 1..file.len()).any(|later| Header::at(file, later, salt).is_some()) {
        return Err(offset);
    }
    Ok(frames)
}

struct Header<'a> {
    length: u64,
    checksum: u32,
    rest: &'a [u8],
}

impl<'a> Header<'a> {
    fn at(file: &'a [u8], offset: usize, salt: Salt) -> Option<Self> {
        let (header, rest) = file.get(offset..)?.split_first_chunk::<HEADER_BYTES>()?;
        let (fields, checksum) = header.split_at(CHECKED_BYTES);
        if fields[..8] != (offset as u64).to_le_bytes() || checksum != salt.checksum(fields) {
            return None;
        }
        let length = u64::from_le_bytes(*fields[8..].first_chunk()?);
        Some(Self { length, checksum: u32::from_le_bytes(*fields.last_chunk()?), rest })
    }

    fn records(&self) -> Option<&'a [u8]> {
        self.rest
            .get(..self.length.try_into().ok()?)
            .filter(|records| crc32fast::hash(records) == self.checksum)
    }
}
