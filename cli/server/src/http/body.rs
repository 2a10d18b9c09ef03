//! Reads a request's body, within a limit for one and a limit for all together.

use std::io::Read;
use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::{HeaderMap, header};
use flate2::bufread::{MultiGzDecoder, ZlibDecoder};
use http_body_util::BodyExt;
use shardwell::MAX_BODY_BYTES;
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::timeout;

use crate::error::{Error, Exception, Result};

/// The bodies of all requests under way, together.
const BUDGET_BYTES: usize = 4 * MAX_BODY_BYTES;

/// How long a client may fall silent in the middle of a body.
const PATIENCE: Duration = Duration::from_mins(1);

/// Decompression asks the budget for this much at a time.
const STEP_BYTES: u64 = 256 << 10;

pub struct Budget(Semaphore);

impl Default for Budget {
    fn default() -> Self {
        Self(Semaphore::new(BUDGET_BYTES))
    }
}

/// One request's part of the budget, which goes back when this is dropped.
pub struct Share<'a> {
    budget: &'a Budget,
    permit: Option<SemaphorePermit<'a>>,
}

impl Share<'_> {
    /// Accounts for the last `added` bytes of a body that now has `length`.
    fn grow(&mut self, added: usize, length: usize) -> Result<()> {
        if length > MAX_BODY_BYTES {
            return Err(too_large());
        }
        let more = self.budget.0.try_acquire_many(added as u32).map_err(|_| {
            Error::overloaded(format_args!("requests under way hold the limit of {} MiB", BUDGET_BYTES >> 20))
        })?;
        match &mut self.permit {
            Some(permit) => permit.merge(more),
            None => self.permit = Some(more),
        }
        Ok(())
    }
}

/// The body, decompressed.
pub async fn read<'a>(
    headers: &HeaderMap,
    body: &mut Body,
    budget: &'a Budget,
) -> Result<(Bytes, Share<'a>)> {
    let mut share = Share { budget, permit: None };
    let sent = receive(body, &mut share).await?;
    let encoding = headers.get(header::CONTENT_ENCODING).filter(|_| !sent.is_empty());
    let plain = match encoding.map(|name| name.as_bytes().to_ascii_lowercase()).as_deref() {
        None | Some(b"identity") => sent,
        Some(b"gzip" | b"x-gzip") => decompress(MultiGzDecoder::new(&sent[..]), &mut share)?,
        Some(b"deflate") => decompress(ZlibDecoder::new(&sent[..]), &mut share)?,
        Some(other) => {
            let reason = format!("Content-Encoding [{}] is not supported; use gzip", other.escape_ascii());
            return Err(Error::new(Exception::WrongEncoding, reason));
        }
    };
    Ok((plain, share))
}

async fn receive(body: &mut Body, share: &mut Share<'_>) -> Result<Bytes> {
    let declared = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
    if declared > MAX_BODY_BYTES {
        return Err(too_large());
    }
    let mut whole = Vec::new();
    while let Some(part) = next_part(body).await? {
        share.grow(part.len(), whole.len() + part.len())?;
        if whole.is_empty() {
            if part.len() == declared && body.is_end_stream() {
                return Ok(part);
            }
            whole.reserve_exact(declared);
        }
        whole.extend_from_slice(&part);
    }
    Ok(whole.into())
}

async fn next_part(body: &mut Body) -> Result<Option<Bytes>> {
    if body.is_end_stream() {
        return Ok(None);
    }
    let frame = timeout(PATIENCE, body.frame()).await;
    let frame =
        frame.map_err(|_| Error::new(Exception::BodyTimeout, "the rest of the body did not arrive"))?;
    let frame =
        frame.transpose().map_err(|cause| Error::parsing(format_args!("cannot read the body: {cause}")))?;
    Ok(frame.and_then(|frame| frame.into_data().ok()))
}

fn decompress(mut decoder: impl Read, share: &mut Share<'_>) -> Result<Bytes> {
    let mut plain = Vec::new();
    loop {
        match decoder.by_ref().take(STEP_BYTES).read_to_end(&mut plain) {
            Ok(0) => return Ok(plain.into()),
            Ok(added) => share.grow(added, plain.len())?,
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
    let mut seen = 0;
    while seen <= MAX_BODY_BYTES
        && let Ok(Some(part)) = next_part(&mut body).await
    {
        seen += part.len();
    }
}

fn too_large() -> Error {
    let reason = format!("the body is larger than the limit of {} MiB", MAX_BODY_BYTES >> 20);
    Error::new(Exception::BodyTooLarge, reason)
}
