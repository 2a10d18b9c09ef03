//! Small structured records, in bincode's standard encoding. Check a record's checksum before decoding it.

use bincode::{Decode, Encode, config};

/// Without a limit, a bad length would abort the process by allocating. A segment with 100,000 fields fits.
const MAX_DECODED_BYTES: usize = 64 << 20;

pub(crate) fn encode(record: &impl Encode) -> Vec<u8> {
    let mut bytes = Vec::new();
    append(record, &mut bytes);
    bytes
}

pub(crate) fn append(record: &impl Encode, out: &mut Vec<u8>) {
    // Only a failing writer or a custom encoder makes this fail, and a record that is cut short never decodes.
    let _ = bincode::encode_into_std_write(record, out, config::standard());
}

pub(crate) fn decode<T: Decode<()>>(bytes: &[u8]) -> Option<T> {
    let config = config::standard().with_limit::<MAX_DECODED_BYTES>();
    let (record, read) = bincode::decode_from_slice(bytes, config).ok()?;
    (read == bytes.len()).then_some(record)
}
