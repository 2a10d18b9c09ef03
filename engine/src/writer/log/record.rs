//! One write in the log: its sequence number and version as varints, then its id, routing key and source.
//!
//! Each text is a varint of its length plus one, then its UTF-8; a 0 is no text. A delete has no source.

use crate::codec::varint;
use crate::numbering::SeqNo;
use crate::writer::Change;

pub(super) fn write(change: &Change, out: &mut Vec<u8>) {
    varint::write(change.seq.0, out);
    varint::write(change.version, out);
    for text in [Some(change.id), change.routing, change.source] {
        varint::write(text.map_or(0, |text| text.len() as u64 + 1), out);
        out.extend_from_slice(text.unwrap_or_default().as_bytes());
    }
}

/// Takes one record off the front of `bytes`.
pub(super) fn read<'a>(bytes: &mut &'a [u8]) -> Option<Change<'a>> {
    let (seq, version) = (varint::read(bytes)?, varint::read(bytes)?);
    let mut text = || match varint::read_length(bytes)?.checked_sub(1) {
        Some(length) => str::from_utf8(bytes.split_off(..length)?).ok().map(Some),
        None => Some(None),
    };
    Some(Change { seq: SeqNo(seq), version, id: text()??, routing: text()?, source: text()? })
}
