//! JSON that a person can read, with a format version and a checksum.
//!
//! The file is `{"format": 2, "crc32": N, "content": …}`, where N is the CRC-32 of the content's text.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::error::{Error, Result};
use crate::storage::{FORMAT, newer_format};

#[derive(Deserialize)]
struct Envelope<'a> {
    format: u64,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

pub(crate) fn encode(content: &impl Serialize) -> Vec<u8> {
    // Only a path that is not UTF-8, or a map whose keys are not strings, can fail. An empty content never decodes.
    seal(FORMAT.into(), &serde_json::to_string_pretty(content).unwrap_or_default())
}

fn seal(format: u64, content: &str) -> Vec<u8> {
    let crc32 = crc32fast::hash(content.as_bytes());
    format!("{{\"format\": {format}, \"crc32\": {crc32}, \"content\": {content}}}\n").into_bytes()
}

pub(crate) fn decode<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> Result<T> {
    let envelope: Envelope = serde_json::from_slice(bytes).map_err(|cause| Error::corrupt(path, cause))?;
    if envelope.format > FORMAT.into() {
        return Err(newer_format(path, envelope.format));
    }
    let content = envelope.content.map_or("", RawValue::get);
    if envelope.format == 0 || seal(envelope.format, content) != bytes {
        return Err(Error::corrupt(path, "it does not match its checksum"));
    }
    serde_json::from_str(content).map_err(|cause| Error::corrupt(path, cause))
}
