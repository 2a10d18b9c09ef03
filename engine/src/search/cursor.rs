//! An opaque text for a place in a result. It names no segment or shard, so merges and a reindex keep it.
//!
//! It is URL-safe Base64 of a version byte, a record and the record's CRC-32.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use bincode::{Decode, Encode};

use crate::codec::record;
use crate::error::{Error, Result};
use crate::exec::Position;
use crate::query::{SortBy, SortKey, SortValue};

const VERSION: u8 = 1;
const USUAL_BYTES: usize = 64;

#[derive(Encode, Decode)]
struct Record {
    fingerprint: u64,
    tie: u64,
    values: Vec<Value>,
}

#[derive(Encode, Decode)]
enum Value {
    Score(f32),
    Number(u64),
    Text(Option<String>),
}

pub(super) fn encode(fingerprint: u64, values: &[SortValue], tie: u64) -> String {
    let value = |value: &SortValue| match value {
        SortValue::Score(score) => Value::Score(*score),
        SortValue::Doc(key) | SortValue::Number(key) => Value::Number(*key),
        SortValue::Text(text) => Value::Text(text.clone()),
    };
    let mut bytes = Vec::with_capacity(USUAL_BYTES);
    bytes.push(VERSION);
    record::append(&Record { fingerprint, tie, values: values.iter().map(value).collect() }, &mut bytes);
    bytes.extend(crc32fast::hash(&bytes[1..]).to_le_bytes());
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

/// No `keys` means the order by score.
pub(super) fn decode(text: &str, fingerprint: u64, keys: &[SortKey]) -> Result<Position> {
    let malformed =
        || Error::argument("this is not a cursor").with_hint("pass the whole \"cursor\" of the page before");
    let bytes = BASE64_URL_SAFE_NO_PAD.decode(text.trim()).map_err(|_| malformed())?;
    let (checked, crc32) = bytes.split_last_chunk().ok_or_else(malformed)?;
    let (&version, encoded) = checked
        .split_first()
        .filter(|(_, record)| crc32fast::hash(record).to_le_bytes() == *crc32)
        .ok_or_else(malformed)?;
    if version != VERSION {
        return Err(Error::argument(format!(
            "the cursor has version {version}, and this shardwell reads {VERSION}"
        )));
    }
    let record: Record = record::decode(encoded).ok_or_else(malformed)?;
    if record.fingerprint != fingerprint {
        return Err(Error::argument("the cursor is from another index or another sort")
            .with_hint("repeat the search that gave it, with the same sort"));
    }
    let mut values = record.values.into_iter();
    let kinds = keys.iter().map(|key| &key.by).chain(keys.is_empty().then_some(&SortBy::Score));
    let values = kinds.map(|by| match (by, values.next()?) {
        (SortBy::Score, Value::Score(score)) if !score.is_nan() => Some(SortValue::Score(score)),
        (SortBy::Doc, Value::Number(key)) => Some(SortValue::Doc(key)),
        (
            SortBy::Number { .. } | SortBy::Distance { .. } | SortBy::Script { is_text: false, .. },
            Value::Number(key),
        ) => Some(SortValue::Number(key)),
        (SortBy::Id | SortBy::Keyword { .. } | SortBy::Script { is_text: true, .. }, Value::Text(text)) => {
            Some(SortValue::Text(text))
        }
        _ => None,
    });
    Ok(Position { values: values.collect::<Option<_>>().ok_or_else(malformed)?, tie: record.tie })
}
