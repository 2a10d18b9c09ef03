//! Bytes to text: decompression, byte-order marks and encodings.

use std::io::{self, BufReader, Cursor, Read};

use encoding_rs::{Encoding, UTF_8};
use encoding_rs_rw::{DecodingReader, MalformedError};

use crate::error::{Error, Result};
use crate::gzip;
use crate::options::Format;

pub const NOT_UTF8: &str = "the text is not valid UTF-8";
pub const UNDECODABLE: &str = "the bytes are not valid in the encoding that the file is read in";
pub const ENCODING_HINT: &str =
    "name the file's encoding, as in --encoding windows-1252 or --encoding gbk, or save it as UTF-8";

/// Enough for every signature below.
pub const SIGNATURE_BYTES: u64 = 10;

/// The size of one step of decoding.
const CHUNK_BYTES: usize = 64 << 10;

/// The largest window that `zstd --long` writes. A file takes as much of it as it has text.
const ZSTD_WINDOW_LOG: u32 = if usize::BITS < 64 { 30 } else { 31 };

/// The text of a file, without its byte-order mark. UTF-8 passes through unchecked: the readers check each
/// record, and so can name its line.
pub fn decode(
    name: &str,
    bytes: Box<dyn Read>,
    encoding: Option<&'static Encoding>,
) -> Result<Box<dyn Read>> {
    let (head, rest) = decompress(bytes).and_then(peek).map_err(|cause| explain(name, cause))?;
    if let Some((kind, advice)) = foreign(&head) {
        return Err(Error::hinted(format!("{name} is {kind}, which cannot be loaded"), advice));
    }
    let encoding = encoding.filter(|_| container(&head).is_none());
    let (encoding, mark) = Encoding::for_bom(&head).unwrap_or((encoding.unwrap_or(UTF_8), 0));
    let bytes = Cursor::new(head[mark..].to_vec()).chain(rest);
    if encoding == UTF_8 {
        return Ok(Box::new(bytes));
    }
    let bytes = BufReader::with_capacity(CHUNK_BYTES, bytes);
    Ok(Box::new(DecodingReader::new(bytes, encoding.new_decoder_without_bom_handling())))
}

/// Refuses a file whose bytes are not its text, for a reader that goes by offsets.
pub fn refuse_packed(name: &str, file: impl Read + 'static) -> Result<()> {
    let (head, _) = peek(Box::new(file))?;
    let is_wide = Encoding::for_bom(&head).is_some_and(|(encoding, _)| encoding != UTF_8);
    if is_wide || is_gzip(&head) || is_zstd(&head) || container(&head).is_some() || foreign(&head).is_some() {
        return Err(Error::usage(
            format!("{name} is not plain UTF-8 text, so it cannot be followed"),
            "load it without --follow",
        ));
    }
    Ok(())
}

fn is_gzip(head: &[u8]) -> bool {
    head.starts_with(&[0x1f, 0x8b])
}

/// The second is a skippable frame, with which pzstd begins.
fn is_zstd(head: &[u8]) -> bool {
    matches!(head, [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
}

/// Puts a failed read into words. `place` names the file, and the line if it is known.
pub fn explain(place: &str, cause: io::Error) -> Error {
    match cause.kind() {
        _ if is_undecodable(&cause) => Error::hinted(format!("{place}: {UNDECODABLE}"), ENCODING_HINT),
        io::ErrorKind::UnexpectedEof => truncated(place, "the compressed data"),
        _ => Error::from(cause).within(format!("cannot read {place}")),
    }
}

pub fn is_undecodable(cause: &io::Error) -> bool {
    MalformedError::wrapped_in(cause).is_some()
}

pub fn truncated(place: &str, what: &str) -> Error {
    Error::hinted(
        format!("{place}: the file is truncated: it ends inside {what}"),
        "copy or export the file again",
    )
}

fn peek(mut bytes: Box<dyn Read>) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let mut head = Vec::new();
    bytes.by_ref().take(SIGNATURE_BYTES).read_to_end(&mut head)?;
    Ok((head, bytes))
}

pub fn decompress(bytes: Box<dyn Read>) -> io::Result<Box<dyn Read>> {
    let (head, rest) = peek(bytes)?;
    let bytes = Cursor::new(head.clone()).chain(rest);
    if is_gzip(&head) {
        return Ok(Box::new(gzip::Members::new(BufReader::with_capacity(CHUNK_BYTES, bytes))));
    }
    if is_zstd(&head) {
        let mut decoder = zstd::Decoder::new(bytes)?;
        decoder.window_log_max(ZSTD_WINDOW_LOG)?;
        return Ok(Box::new(decoder));
    }
    Ok(Box::new(bytes))
}

/// The formats that are not text, and pass through as they are.
pub fn container(head: &[u8]) -> Option<Format> {
    match head {
        [b'P', b'K', 3, 4, ..] => Some(Format::Xlsx),
        [b'P', b'A', b'R', b'1', 0x15, ..] => Some(Format::Parquet),
        _ => None,
    }
}

/// Files that people try to load and that are not text, with the way to load each.
fn foreign(head: &[u8]) -> Option<(&'static str, &'static str)> {
    Some(match head {
        [0xd0, 0xcf, 0x11, 0xe0, ..] => (
            "an old or an encrypted Excel workbook",
            "save it as .xlsx without a password, or the sheet as CSV",
        ),
        [0xfd, b'7', b'z', b'X', b'Z', ..] => {
            ("compressed with xz", "pipe it in: xzcat FILE | shardwell index NAME -")
        }
        [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => {
            ("compressed with bzip2", "pipe it in: bzcat FILE | shardwell index NAME -")
        }
        _ => return None,
    })
}
