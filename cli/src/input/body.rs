//! Reading a `--body` file whole.

use std::io::Read;
use std::path::Path;

use anyhow::{Result, bail};
use shardwell::MAX_BODY_BYTES;

use super::{stream, text};
use crate::output::hinted;

const SAVE_AS_UTF8: &str = "save the file as UTF-8";

/// The text of a file, or of standard input for `-`: UTF-8, or UTF-16 with a byte-order mark.
pub fn read_body(path: &Path) -> Result<String> {
    let name = stream::name(path);
    if path.to_string_lossy().trim_start().starts_with('{') && !path.exists() {
        return Err(hinted("--body takes a file, not JSON", "pipe the JSON in, and give --body -"));
    }
    let mut bytes = Vec::new();
    let mut reader = text::decode(&name, stream::open_bytes(path)?, None)?.take(MAX_BODY_BYTES as u64 + 1);
    reader.read_to_end(&mut bytes).map_err(|cause| {
        if text::is_undecodable(&cause) {
            hinted(format!("{name}: {}", text::UNDECODABLE), SAVE_AS_UTF8)
        } else {
            text::explain(&name, cause)
        }
    })?;
    if bytes.len() > MAX_BODY_BYTES {
        bail!("{name} is larger than the limit of 100 MiB");
    }
    String::from_utf8(bytes).map_err(|cause| {
        let valid = &cause.as_bytes()[..cause.utf8_error().valid_up_to()];
        let line = memchr::memchr_iter(b'\n', valid).count() + 1;
        hinted(format!("{name}, line {line}: {}", text::NOT_UTF8), SAVE_AS_UTF8)
    })
}
