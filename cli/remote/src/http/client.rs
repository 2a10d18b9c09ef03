//! Sends one request to a cluster, and again to the next node while the fault may pass.

use std::net::IpAddr;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::time::Duration;

use serde::de::{DeserializeOwned, IgnoredAny};
use shardwell_ingest::{Notice, Observer};
use ureq::Agent;
use ureq::http::{HeaderValue, Method, Request, Uri, header};

use super::agent;
use super::backoff::Backoff;
use super::connection::{Connection, Credentials};
use crate::comments;
use crate::error::{Error, ErrorKind, Result};
use crate::refusal::Refusal;

/// A cluster cannot build a larger reply.
const MAX_REPLY_BYTES: u64 = 2 << 30;

struct Node {
    url: String,
    agent: Agent,
}

pub struct Client {
    nodes: Vec<Node>,
    authorization: Option<HeaderValue>,
    patience: Duration,
    observer: Arc<dyn Observer>,
    /// The node that gets the next request.
    current: AtomicUsize,
    /// Until some node has answered, silence more likely means a wrong URL than a passing fault.
    reached: AtomicBool,
    doubts: AtomicU64,
}

impl Client {
    pub fn new(urls: Vec<String>, connection: &Connection) -> Result<Self> {
        let authorization = connection.credentials.as_ref().map(Credentials::header).transpose()?;
        let observer = connection.observer.clone();
        if let Some(url) = urls.iter().find(|url| authorization.is_some() && is_exposed(url)) {
            observer
                .notice(Notice::warning(format_args!("the credentials go to {url} unencrypted; use https")));
        }
        let node =
            |url: String| Ok(Node { agent: agent::for_node(&url, connection.ca_cert.as_deref())?, url });
        let nodes = urls.into_iter().map(node).collect::<Result<_>>()?;
        let (current, reached, doubts) = Default::default();
        Ok(Self { nodes, authorization, patience: connection.retry_for, observer, current, reached, doubts })
    }

    pub fn observer(&self) -> &dyn Observer {
        &*self.observer
    }

    pub fn first_node(&self) -> &str {
        &self.nodes[0].url
    }

    pub fn was_reached(&self) -> bool {
        self.reached.load(Relaxed)
    }

    /// How many attempts have failed in a way that leaves open whether they took effect.
    pub fn doubts(&self) -> u64 {
        self.doubts.load(Relaxed)
    }

    pub fn backoff(&self) -> Backoff<'_> {
        Backoff::new(self.patience, self.observer())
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
            let current = self.current.load(Relaxed);
            let node = &self.nodes[current];
            let error = match self.once(node, method.clone(), path, body) {
                Ok((status, reply)) => match accepted(&node.url, status, reply).and_then(&read) {
                    Err(error) if error.refusal().is_some_and(may_pass) => error,
                    outcome => return outcome,
                },
                Err(cause) => unreachable_node(&node.url, cause)?,
            };
            let is_declined = error.status() == Some(429);
            self.doubts.fetch_add(u64::from(!is_declined), Relaxed);
            self.current.store((current + 1) % self.nodes.len(), Relaxed);
            attempts += 1;
            if attempts % self.nodes.len() == 0 {
                if !self.reached.load(Relaxed) {
                    return Err(Error::new(ErrorKind::Unavailable, error)
                        .with_hint("check the URL, http or https, and that the cluster is running"));
                }
                backoff.wait(error)?;
            }
        }
    }

    /// One attempt at a request whose outcome does not matter.
    pub fn notify(&self, method: Method, path: &str, body: &str) {
        let _ = self.once(&self.nodes[self.current.load(Relaxed)], method, path, body.as_bytes());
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
        self.reached.store(true, Relaxed);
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

/// Reads a reply, or a part of one.
pub fn parse<'a, T: serde::Deserialize<'a>>(reply: &'a str) -> Result<T> {
    serde_json::from_str(reply).map_err(|cause| {
        let has_comments =
            cause.is_syntax() && serde_json::from_str::<IgnoredAny>(&comments::blanked(reply)).is_ok();
        let fault = if has_comments {
            "a document in the reply has comments, which JSON does not allow"
        } else {
            "the reply is not that of OpenSearch or Elasticsearch"
        };
        Error::new(ErrorKind::BadReply, cause).within(fault)
    })
}

fn accepted(node: &str, status: u16, reply: String) -> Result<String> {
    match status {
        200..=299 => Ok(reply),
        300..=399 => Err(Error::configuration(format!("{node} redirects elsewhere (status {status})"))
            .with_hint("give the final URL")),
        // The reply may repeat the user's name or the header, so it is not shown.
        401 => {
            Err(Error::new(ErrorKind::Unauthorized, format!("{node} needs valid credentials (status 401)"))
                .with_hint("set SHARDWELL_USER and SHARDWELL_PASSWORD, or SHARDWELL_API_KEY"))
        }
        _ => Err(Refusal::of_reply(status, &reply).into()),
    }
}

/// The error for a request that got no reply: `Ok` if another attempt may get one.
fn unreachable_node(node: &str, cause: ureq::Error) -> Result<Error> {
    let tls = match &cause {
        ureq::Error::Rustls(cause) => Some(cause),
        ureq::Error::Io(cause) => cause.get_ref().and_then(|inner| inner.downcast_ref()),
        _ => None,
    };
    if let Some(cause @ rustls::Error::InvalidCertificate(_)) = tls {
        let hint = "--ca-cert FILE names its certificate or the authority that signed it; the certificate must be \
                    for this host name";
        return Err(Error::configuration(format!("{node} is not trusted: {cause}")).with_hint(hint));
    }
    let cause = match cause {
        ureq::Error::BodyExceedsLimit(_) | ureq::Error::Http(_) => {
            return Err(Error::new(ErrorKind::BadReply, cause));
        }
        // ureq would put its own prefix before the system's words.
        ureq::Error::Io(cause) => cause.to_string(),
        other => other.to_string(),
    };
    Ok(Error::new(ErrorKind::Unavailable, format!("no answer from {node}: {cause}")))
}

/// Whether requests to this node cross a network as plain text.
fn is_exposed(node: &str) -> bool {
    let is_loopback = |host: &str| {
        host == "localhost" || host.trim_matches(['[', ']']).parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
    };
    node.parse()
        .is_ok_and(|uri: Uri| uri.scheme_str() == Some("http") && !uri.host().is_some_and(is_loopback))
}
