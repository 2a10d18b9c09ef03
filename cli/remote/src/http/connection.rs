//! How to reach a cluster, apart from where it is. Nothing here can be printed, since it holds secrets.

use std::env;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use shardwell_ingest::Observer;
use ureq::http::HeaderValue;

use crate::error::{Error, Result};

/// How to reach a cluster. Proxies come from the environment, as in curl.
#[derive(Clone)]
#[must_use]
pub struct Connection {
    pub(super) credentials: Option<Credentials>,
    pub(super) ca_cert: Option<PathBuf>,
    pub(super) retry_for: Duration,
    pub(super) observer: Arc<dyn Observer>,
}

impl Default for Connection {
    /// No credentials, Mozilla's list of authorities, and two minutes of retries.
    fn default() -> Self {
        Self { credentials: None, ca_cert: None, retry_for: Duration::from_mins(2), observer: Arc::new(()) }
    }
}

impl Connection {
    /// Sends these with every request.
    pub fn credentials(self, credentials: impl Into<Option<Credentials>>) -> Self {
        Self { credentials: credentials.into(), ..self }
    }

    /// Trusts the certificates in this PEM file, in place of the public ones.
    pub fn ca_cert(self, file: impl Into<Option<PathBuf>>) -> Self {
        Self { ca_cert: file.into(), ..self }
    }

    /// Repeats a request that the cluster cannot take yet for this long.
    pub fn retry_for(self, retry_for: Duration) -> Self {
        Self { retry_for, ..self }
    }

    /// Sends notices, and the progress of moves, here.
    pub fn observer(self, observer: Arc<dyn Observer>) -> Self {
        Self { observer, ..self }
    }
}

/// Who is asking.
#[derive(Clone)]
pub struct Credentials(String);

impl Credentials {
    /// Basic authentication.
    pub fn basic(user: &str, password: &str) -> Self {
        Self(format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))))
    }

    /// An API key, encoded or as `id:key`.
    pub fn api_key(key: &str) -> Self {
        let key = key.trim();
        let encoded = if key.contains(':') { BASE64_STANDARD.encode(key) } else { key.to_owned() };
        Self(format!("ApiKey {encoded}"))
    }

    /// From `SHARDWELL_USER` and `SHARDWELL_PASSWORD`, or from `SHARDWELL_API_KEY`, if any is set.
    pub fn from_env() -> Result<Option<Self>> {
        match (variable("SHARDWELL_USER")?, variable("SHARDWELL_PASSWORD")?, variable("SHARDWELL_API_KEY")?) {
            (None, None, None) => Ok(None),
            (Some(user), Some(password), None) => Ok(Some(Self::basic(&user, &password))),
            (None, None, Some(key)) => Ok(Some(Self::api_key(&key))),
            _ => Err(Error::usage(
                "the credentials in the environment are incomplete, or of both kinds",
                "set both SHARDWELL_USER and SHARDWELL_PASSWORD, or only SHARDWELL_API_KEY",
            )),
        }
    }

    pub(super) fn header(&self) -> Result<HeaderValue> {
        let mut header = HeaderValue::from_str(&self.0).map_err(|_| {
            Error::configuration("the API key has a control character").with_hint("check SHARDWELL_API_KEY")
        })?;
        header.set_sensitive(true);
        Ok(header)
    }
}

fn variable(name: &str) -> Result<Option<String>> {
    let Some(value) = env::var_os(name).filter(|value| !value.is_empty()) else { return Ok(None) };
    // `VarError` would print a value that is not Unicode.
    value.into_string().map(Some).map_err(|_| Error::configuration(format!("{name} is not valid UTF-8")))
}
