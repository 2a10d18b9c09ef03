//! Reads a request's body, within a limit for one and a limit for all together.

use std::io::Read;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes, HttpBody};
use axum::http::{HeaderMap, header};
use flate2::bufread::{MultiGzDecoder, ZlibDecoder};
use http_body_util::BodyExt;
use shardwell::MAX_BODY_BYTES;
use tokio::time::timeout;

use crate::allowance::Allowance;
use crate::error::{Error, Exception, Result};

/// How long a client may fall silent in the middle of a body.
const PATIENCE: Duration = Duration::from_secs(30);
/// Slower than this, a body is a way to hold a request's place.
const LEAST_BYTES_PER_SECOND: usize = 16 << 10;

/// Decompression asks the budget for this much at a time.
const STEP_BYTES: u64 = 256 << 10;

/// The body, decompressed.
pub async fn read(headers: &HeaderMap, body: &mut Body, allowance: &Allowance) -> Result<Bytes> {
    let sent = receive(body, allowance).await?;
    let encoding = headers.get(header::CONTENT_ENCODING).filter(|_| !sent.is_empty());
    let plain = match encoding.map(|name| name.as_bytes().to_ascii_lowercase()).as_deref() {
        None | Some(b"identity") => sent,
        Some(b"gzip" | b"x-gzip") => decompress(MultiGzDecoder::new(&sent[..]), allowance)?,
        Some(b"deflate") => decompress(ZlibDecoder::new(&sent[..]), allowance)?,
        Some(other) => {
            let reason = format!("Content-Encoding [{}] is not supported; use gzip", other.escape_ascii());
            return Err(Error::new(Exception::WrongEncoding, reason));
        }
    };
    Ok(plain)
}

async fn receive(body: &mut Body, allowance: &Allowance) -> Result<Bytes> {
    let declared = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
    check_length(declared)?;
    let (mut whole, started) = (Vec::new(), Instant::now());
    while let Some(part) = next_part(body, started, whole.len()).await? {
        let length = whole.len() + part.len();
        check_length(length)?;
        allowance.take(part.len())?;
        if part.len() == declared && whole.is_empty() && body.is_end_stream() {
            return Ok(part);
        }
        // A length that is only declared gets no memory.
        if length > whole.capacity() && length <= declared {
            whole.reserve_exact(declared.min(4 * length) - whole.len());
        }
        whole.extend_from_slice(&part);
    }
    Ok(whole.into())
}

async fn next_part(body: &mut Body, started: Instant, received: usize) -> Result<Option<Bytes>> {
    if body.is_end_stream() {
        return Ok(None);
    }
    let earned = 2 * PATIENCE + Duration::from_secs((received / LEAST_BYTES_PER_SECOND) as u64);
    let frame = timeout(PATIENCE.min(earned.saturating_sub(started.elapsed())), body.frame()).await;
    let frame =
        frame.map_err(|_| Error::new(Exception::BodyTimeout, "the rest of the body did not arrive"))?;
    let frame =
        frame.transpose().map_err(|cause| Error::parsing(format_args!("cannot read the body: {cause}")))?;
    Ok(frame.and_then(|frame| frame.into_data().ok()))
}

fn decompress(mut decoder: impl Read, allowance: &Allowance) -> Result<Bytes> {
    let mut plain = Vec::new();
    loop {
        match decoder.by_ref().take(STEP_BYTES).read_to_end(&mut plain) {
            Ok(0) => return Ok(plain.into()),
            Ok(added) => check_length(plain.len()).and_then(|()| allowance.take(added))?,
            Err(cause) => return Err(Error::parsing(format_args!("cannot decompress the body: {cause}"))),
        }
    }
}

/// Reads out the body of a refused request. A client that is still sending when its connection closes
/// sees a broken pipe, and not the reason.
pub async fn discard(mut body: Body, refusal: &Error) {
    if matches!(refusal.exception, Exception::BodyTimeout | Exception::BodyTooLarge) {
        return;
    }
    let (mut seen, started) = (0, Instant::now());
    while seen <= MAX_BODY_BYTES
        && let Ok(Some(part)) = next_part(&mut body, started, seen).await
    {
        seen += part.len();
    }
}

fn check_length(bytes: usize) -> Result<()> {
    if bytes <= MAX_BODY_BYTES {
        return Ok(());
    }
    let reason = format!("the body is larger than the limit of {} MiB", MAX_BODY_BYTES >> 20);
    Err(Error::new(Exception::BodyTooLarge, reason))
}
