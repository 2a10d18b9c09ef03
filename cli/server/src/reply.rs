//! What a route answers: a status and a body that is already text, so that `_source` keeps its bytes.

use serde::Serialize;
use serde_json::json;

use crate::error::{Error, Exception, Result};
use crate::filter_path;
use crate::request::Request;

/// Room for a page of small hits, so that most replies are written without growing.
const USUAL_BYTES: usize = 8 << 10;

pub const JSON: &str = "application/json";

pub struct Reply {
    pub status: u16,
    pub body: Vec<u8>,
    pub content_type: &'static str,
    /// Each becomes a `Warning` header.
    pub warnings: Vec<String>,
}

impl Reply {
    pub fn json(request: &Request, value: &impl Serialize) -> Result<Self> {
        Self::with_status(request, 200, value)
    }

    /// Holds what the request's `filter_path` leaves of the value.
    pub fn with_status(request: &Request, status: u16, value: &impl Serialize) -> Result<Self> {
        let body = if request.has_filter_path() {
            filter_path::serialize(value, request.params.list("filter_path"))
        } else {
            let mut body = Vec::with_capacity(USUAL_BYTES);
            serde_json::to_writer(&mut body, value).map(|()| body)
        };
        let body = body.map_err(|cause| Error::new(Exception::Internal, cause))?;
        Ok(Self { status, body, content_type: JSON, warnings: Vec::new() })
    }

    /// JSON that is text already, and is sent whole.
    pub fn raw(json: String) -> Self {
        Self { status: 200, body: json.into(), content_type: JSON, warnings: Vec::new() }
    }

    pub fn text(text: String) -> Self {
        Self { content_type: "text/plain; charset=UTF-8", ..Self::raw(text) }
    }

    pub fn with_warnings(self, mut warnings: Vec<String>) -> Self {
        /// Clients refuse a reply with too many headers.
        const MOST: usize = 20;
        let more = warnings.split_off(MOST.min(warnings.len())).len();
        warnings.extend((more > 0).then(|| format!("and {more} more")));
        Self { warnings, ..self }
    }

    pub fn acknowledged(request: &Request) -> Result<Self> {
        Self::json(request, &json!({"acknowledged": true}))
    }
}

impl From<Error> for Reply {
    fn from(error: Error) -> Self {
        Self { status: error.status(), ..Self::raw(error.body().to_string()) }
    }
}

/// The `_shards` of a reply. A request succeeds on all shards or fails whole.
#[derive(Serialize)]
pub struct Shards {
    total: u32,
    successful: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    skipped: Option<u32>,
    failed: u32,
}

impl Shards {
    pub fn all(total: u32) -> Self {
        Self { total, successful: total, skipped: None, failed: 0 }
    }

    pub fn searched(total: u32) -> Self {
        Self { skipped: Some(0), ..Self::all(total) }
    }
}
