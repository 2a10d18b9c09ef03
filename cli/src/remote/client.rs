//! HTTP to a cluster: credentials, retries and failover.

use std::cell::Cell;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, Result, anyhow};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::de::{DeserializeOwned, IgnoredAny};
use ureq::Agent;
use ureq::http::{HeaderValue, Method, Request, Uri, header};

use super::{Refusal, agent, comments};
use crate::output::{self, hinted, usage};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);

/// A cluster cannot build a larger reply.
const MAX_REPLY_BYTES: u64 = 2 << 30;

/// How to reach a cluster. Credentials come from the environment.
#[derive(clap::Args)]
#[group(id = "cluster")]
pub struct Options {
    /// Trust the certificates in this PEM file for a cluster, in place of the public ones
    #[arg(long, global = true, env = "SHARDWELL_CA_CERT", value_name = "FILE", hide_env_values = true)]
    #[arg(hide_short_help = true)]
    ca_cert: Option<PathBuf>,

    /// How long to repeat a request that a cluster cannot take yet
    #[arg(long, global = true, value_name = "TIME", default_value = "2m", hide_short_help = true)]
    retry_for: humantime::Duration,
}

struct Node {
    url: String,
    agent: Agent,
}

pub struct Client {
    nodes: Vec<Node>,
    authorization: Option<HeaderValue>,
    patience: Duration,
    /// The node that gets the next request.
    current: Cell<usize>,
    /// Until some node has answered, silence more likely means a wrong URL than a passing fault.
    reached: Cell<bool>,
    doubts: Cell<u64>,
}

impl Client {
    pub fn new(nodes: Vec<String>, options: &Options) -> Result<Self> {
        let authorization = authorization()?;
        if let Some(node) = nodes.iter().find(|node| authorization.is_some() && is_exposed(node)) {
            output::warn(format_args!("the credentials go to {node} unencrypted; use https"));
        }
        let node = |url: String| Ok(Node { agent: agent::for_node(&url, options.ca_cert.as_deref())?, url });
        let nodes = nodes.into_iter().map(node).collect::<Result<_>>()?;
        let (current, reached, doubts) = Default::default();
        Ok(Self { nodes, authorization, patience: options.retry_for.into(), current, reached, doubts })
    }

    pub fn first_node(&self) -> &str {
        &self.nodes[0].url
    }

    pub fn was_reached(&self) -> bool {
        self.reached.get()
    }

    /// How many attempts have failed in a way that leaves open whether they took effect.
    pub fn doubts(&self) -> u64 {
        self.doubts.get()
    }

    pub fn backoff(&self) -> Backoff {
        Backoff { patience: self.patience, since: None, pause: FIRST_PAUSE }
    }

    pub fn json<T: DeserializeOwned>(&self, method: Method, path: &str, body: &str) -> Result<T> {
        self.call(method, path, body.as_bytes(), |reply| parse(&reply))
    }

    /// Sends a request until `read` accepts the reply, or a fault will not pass. Each fault moves on to the
    /// next node, and there is a pause once all have been tried.
    pub fn call<T>(
        &self,
        method: Method,
        path: &str,
        body: &[u8],
        read: impl Fn(String) -> Result<T>,
    ) -> Result<T> {
        self.call_unless(method, path, body, |_| false, read)
    }

    /// As [`Self::call`], for a request that some passing faults end for good.
    pub fn call_unless<T>(
        &self,
        method: Method,
        path: &str,
        body: &[u8],
        is_final: impl Fn(&Refusal) -> bool,
        read: impl Fn(String) -> Result<T>,
    ) -> Result<T> {
        let may_pass = |refusal: &Refusal| refusal.may_pass() && !is_final(refusal);
        let mut backoff = self.backoff();
        let mut attempts = 0;
        loop {
            let node = &self.nodes[self.current.get()];
            let error = match self.once(node, method.clone(), path, body) {
                Ok((status, reply)) => match accepted(&node.url, status, reply).and_then(&read) {
                    Err(error) if Refusal::within(&error).is_some_and(may_pass) => error,
                    outcome => return outcome,
                },
                Err(cause) => unreachable_node(&node.url, cause)?,
            };
            let is_declined = Refusal::within(&error).is_some_and(|refusal| refusal.status == 429);
            self.doubts.set(self.doubts() + u64::from(!is_declined));
            self.current.set((self.current.get() + 1) % self.nodes.len());
            attempts += 1;
            if attempts % self.nodes.len() == 0 {
                if !self.reached.get() {
                    return Err(hinted(
                        error,
                        "check the URL, http or https, and that the cluster is running",
                    ));
                }
                backoff.wait(error)?;
            }
        }
    }

    /// One attempt at a request whose outcome does not matter.
    pub fn notify(&self, method: Method, path: &str, body: &str) {
        let _ = self.once(&self.nodes[self.current.get()], method, path, body.as_bytes());
    }

    fn once(
        &self,
        Node { url, agent }: &Node,
        method: Method,
        path: &str,
        body: &[u8],
    ) -> Result<(u16, String), ureq::Error> {
        let mut request = Request::builder().method(method).uri(format!("{url}{path}"));
        request = request.header(header::ACCEPT, "application/json");
        if let Some(authorization) = &self.authorization {
            request = request.header(header::AUTHORIZATION, authorization);
        }
        let mut response = if body.is_empty() {
            agent.run(request.body(())?)?
        } else {
            let kind = if path.contains("/_bulk") { "application/x-ndjson" } else { "application/json" };
            agent.run(with_body(request, kind, body)?)?
        };
        self.reached.set(true);
        let reply = response.body_mut().with_config().limit(MAX_REPLY_BYTES).read_to_string()?;
        Ok((response.status().as_u16(), reply))
    }
}

fn with_body<'a>(
    request: ureq::http::request::Builder,
    kind: &str,
    body: &'a [u8],
) -> Result<Request<&'a [u8]>, ureq::Error> {
    /// A body up to this size fits in a socket's buffer, so a refusal can still be read after it.
    const UNANNOUNCED_BYTES: usize = 64 << 10;
    let mut request = request.header(header::CONTENT_TYPE, kind);
    if body.len() > UNANNOUNCED_BYTES {
        // A server that refuses a body for its size may hang up while it is being sent, and the 413 is lost.
        request = request.header(header::EXPECT, "100-continue");
    }
    Ok(request.body(body)?)
}

pub fn parse<'a, T: serde::Deserialize<'a>>(reply: &'a str) -> Result<T> {
    serde_json::from_str(reply).map_err(|cause| {
        let has_comments =
            cause.is_syntax() && serde_json::from_str::<IgnoredAny>(&comments::blanked(reply)).is_ok();
        anyhow::Error::new(cause).context(if has_comments {
            "a document in the reply has comments, which JSON does not allow"
        } else {
            "the reply is not that of OpenSearch or Elasticsearch"
        })
    })
}

fn accepted(node: &str, status: u16, reply: String) -> Result<String> {
    match status {
        200..=299 => Ok(reply),
        300..=399 => {
            Err(hinted(format!("{node} redirects elsewhere (status {status})"), "give the final URL"))
        }
        // The reply may repeat the user's name or the header, so it is not shown.
        401 => Err(hinted(
            format!("{node} needs valid credentials (status 401)"),
            "set SHARDWELL_USER and SHARDWELL_PASSWORD, or SHARDWELL_API_KEY",
        )),
        _ => Err(Refusal::of_reply(status, &reply).into()),
    }
}

/// The error for a request that got no reply: `Ok` if another attempt may get one.
fn unreachable_node(node: &str, cause: ureq::Error) -> Result<anyhow::Error> {
    let tls = match &cause {
        ureq::Error::Rustls(cause) => Some(cause),
        ureq::Error::Io(cause) => cause.get_ref().and_then(|inner| inner.downcast_ref()),
        _ => None,
    };
    match (tls, &cause) {
        (Some(cause @ rustls::Error::InvalidCertificate(_)), _) => Err(hinted(
            format!("{node} is not trusted: {cause}"),
            "--ca-cert FILE names its certificate or the authority that signed it; the certificate must be for this host name",
        )),
        (_, ureq::Error::Io(cause)) => Ok(anyhow!("no answer from {node}: {cause}")),
        (_, ureq::Error::BodyExceedsLimit(_) | ureq::Error::Http(_)) => Err(cause.into()),
        _ => Ok(anyhow!("no answer from {node}: {cause}")),
    }
}

/// Pauses that double, for as long as `--retry-for` allows.
pub struct Backoff {
    patience: Duration,
    since: Option<Instant>,
    pause: Duration,
}

impl Backoff {
    /// Waits before another attempt, or gives up with the last one's error.
    pub fn wait(&mut self, error: anyhow::Error) -> Result<()> {
        /// Shorter faults are routine, and not worth a line.
        const TELLING_PAUSE: Duration = FIRST_PAUSE.saturating_mul(32);
        let left = self.patience.saturating_sub(self.since.get_or_insert_with(Instant::now).elapsed());
        let patience = humantime::format_duration(self.patience);
        if left.is_zero() {
            return Err(hinted(
                format!("{error:#}"),
                format!("gave up after {patience}; --retry-for sets that time"),
            ));
        }
        if self.pause == TELLING_PAUSE {
            output::warn(format_args!("{error:#}; trying again for up to {patience}"));
        }
        // At random, so that clients that failed together do not return together.
        thread::sleep(self.pause.mul_f64(0.5 + fastrand::f64() / 2.0).min(left));
        self.pause = (self.pause * 2).min(LONGEST_PAUSE);
        Ok(())
    }
}

fn authorization() -> Result<Option<HeaderValue>> {
    // `VarError` would print a value that is not Unicode.
    let read = |name| match env::var_os(name).filter(|value| !value.is_empty()) {
        Some(value) => value.into_string().map(Some).map_err(|_| anyhow!("{name} is not valid UTF-8")),
        None => Ok(None),
    };
    let value = match (read("SHARDWELL_USER")?, read("SHARDWELL_PASSWORD")?, read("SHARDWELL_API_KEY")?) {
        (None, None, None) => return Ok(None),
        (Some(user), Some(password), None) => {
            format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))
        }
        (None, None, Some(key)) if key.contains(':') => {
            format!("ApiKey {}", BASE64_STANDARD.encode(key.trim()))
        }
        (None, None, Some(key)) => format!("ApiKey {}", key.trim()),
        _ => {
            return Err(usage(
                "the credentials in the environment are incomplete, or of both kinds",
                "set both SHARDWELL_USER and SHARDWELL_PASSWORD, or only SHARDWELL_API_KEY",
            ));
        }
    };
    let mut value = HeaderValue::from_str(&value).context("SHARDWELL_API_KEY has a control character")?;
    value.set_sensitive(true);
    Ok(Some(value))
}

/// Whether requests to this node cross a network as plain text.
fn is_exposed(node: &str) -> bool {
    let is_loopback = |host: &str| {
        host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    };
    node.parse()
        .is_ok_and(|uri: Uri| uri.scheme_str() == Some("http") && !uri.host().is_some_and(is_loopback))
}
