//! From a connection to a route's function, and back.
//!
//! All that holds for every route is done here, before and after its function: who may ask, the limits, unknown
//! parameters and `pretty`. A route sees a [`Request`] and gives a [`Reply`], and no HTTP.

mod body;
mod connections;
mod guard;
mod journal;
mod pretty;
mod raw_urls;
mod stream;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use axum::extract::{self, FromRequestParts, RawPathParams};
use axum::http::request::Parts;
use axum::http::{HeaderName, HeaderValue, Method, StatusCode, Version, header};
use axum::response::Response;
use axum::routing::{MethodFilter, on};

pub use connections::Connections;

use crate::api::{Class, ROUTES, Route};
use crate::attendant::{Attendant, Peer};
use crate::error::{Error, Exception, Result, catching_panics};
use crate::filter_path;
use crate::node::Node;
use crate::options::{Credentials, Options};
use crate::reply::{JSON, Reply};
use crate::request::{Params, Request};

/// Parameters that every route takes.
const COMMON: &[&str] = &["pretty", "filter_path", "error_trace", "format", "human"];

/// What stands between a request and the node.
struct Front {
    node: Arc<Node>,
    credentials: Credentials,
    max_requests: usize,
    slow_search: Duration,
    cores: usize,
}

/// What the router made of a method and a path.
#[derive(Clone, Copy)]
enum Match {
    Route(&'static Route),
    WrongMethod,
    Nothing,
}

/// A request's place among those under way.
struct Place<'a>(&'a AtomicUsize);

impl Drop for Place<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

/// A reply's body, which counts against the budget until the connection is done with it.
struct Unread {
    body: Vec<u8>,
    _attendant: Arc<Attendant>,
}

impl AsRef<[u8]> for Unread {
    fn as_ref(&self) -> &[u8] {
        &self.body
    }
}

pub fn router(node: Arc<Node>, options: &Options) -> axum::Router {
    let front = Arc::new(Front {
        node,
        credentials: options.credentials.clone(),
        max_requests: options.max_requests,
        slow_search: options.slow_search,
        cores: thread::available_parallelism().map_or(1, NonZeroUsize::get),
    });
    let handler = |matched| {
        let front = front.clone();
        move |request: extract::Request| async move { front.respond(matched, request).await }
    };
    let mut router = axum::Router::new();
    for route in ROUTES {
        let methods = route.methods.split(' ').filter_map(method_filter).reduce(MethodFilter::or);
        let methods = methods.expect("a route has a method");
        for path in route.paths {
            router = router.route(path, on(methods, handler(Match::Route(route))));
            if *path != "/" {
                router = router.route(&format!("{path}/"), on(methods, handler(Match::Route(route))));
            }
        }
    }
    router
        .method_not_allowed_fallback(handler(Match::WrongMethod))
        .fallback(handler(Match::Nothing))
        .with_state(())
}

fn method_filter(name: &str) -> Option<MethodFilter> {
    name.parse::<Method>().ok()?.try_into().ok()
}

impl Front {
    async fn respond(&self, matched: Match, request: extract::Request) -> Response {
        let (mut head, mut body) = request.into_parts();
        let (uri, started) = (head.uri.clone(), Instant::now());
        let peer = head.extensions.remove::<Arc<Peer>>();
        let attendant =
            Arc::new(Attendant::new(self.node.budget.allowance(), peer, head.version == Version::HTTP_11));
        let (params, outcome) = match Params::parse(uri.query().unwrap_or_default()) {
            Ok(params) => {
                let outcome = self.answer(matched, &mut head, &params, &mut body, &attendant).await;
                (params, outcome)
            }
            Err(error) => (Params::default(), Err(error)),
        };
        let mut reply = match outcome {
            Ok(reply) => reply,
            Err(error) => {
                attendant.allowance.settle(0);
                journal::failed(&head, &error);
                body::discard(body, &error).await;
                error.into()
            }
        };
        attendant.allowance.settle(reply.body.len());
        if reply.content_type == JSON
            && params.flag("pretty").is_ok_and(|pretty| pretty)
            && let Some(indented) = pretty::indent(&reply.body, &attendant.allowance)
        {
            reply.body = indented;
        }
        let response = response(reply, attendant);
        let route = if let Match::Route(route) = matched { Some(route) } else { None };
        journal::answered(&self.node.metrics, route, &head, response.status(), started.elapsed());
        response
    }

    async fn answer(
        &self,
        matched: Match,
        head: &mut Parts,
        params: &Params<'_>,
        body: &mut Body,
        attendant: &Arc<Attendant>,
    ) -> Result<Reply> {
        guard::check(&head.headers, &self.credentials)?;
        let route = route(matched, head)?;
        check_params(route, head.uri.path(), params)?;
        let _place = (route.class != Class::Vital).then(|| self.admit(attendant)).transpose()?;
        let path = RawPathParams::from_request_parts(head, &()).await.map_err(Error::argument)?;
        let bytes = body::read(&head.headers, body, &attendant.allowance).await?;
        let request = Request {
            path: path.iter().collect(),
            params,
            body: text(&bytes, route, head)?,
            host: head.headers.get(header::HOST).and_then(|host| host.to_str().ok()),
            started: Instant::now(),
            is_crowded: self.node.requests_under_way() >= self.cores,
            attendant,
        };
        // The thread is this connection's own, so a route may block it.
        let outcome = catching_panics(|| (route.handler)(&self.node, &request));
        if route.class == Class::Search && request.started.elapsed() >= self.slow_search {
            journal::slow_search(&self.node.metrics, head, request.body, request.started.elapsed());
        }
        attendant.check().and(outcome)
    }

    fn admit(&self, attendant: &Attendant) -> Result<Place<'_>> {
        if attendant.is_surplus() {
            return Err(connections::too_many());
        }
        let (requests, most) = (&self.node.requests, self.max_requests);
        match requests.try_update(Relaxed, Relaxed, |others| (others < most).then_some(others + 1)) {
            Ok(_) => Ok(Place(requests)),
            Err(_) => Err(Error::overloaded(format_args!("the limit of {most} requests at once is reached"))),
        }
    }
}

fn route(matched: Match, head: &Parts) -> Result<&'static Route> {
    let (exception, problem) = match matched {
        Match::Route(route) => return Ok(route),
        Match::WrongMethod => (Exception::WrongMethod, "Incorrect HTTP method"),
        Match::Nothing => (Exception::IllegalArgument, "no handler found"),
    };
    let reason = format!("{problem} for uri [{}] and method [{}]", head.uri.path(), head.method);
    Err(Error::new(exception, reason))
}

/// Done before the route runs, so that a request with a wrong parameter changes nothing.
fn check_params(route: &Route, path: &str, params: &Params) -> Result<()> {
    if params.is_empty() {
        return Ok(());
    }
    params.allow_only(route.params.iter().copied().flatten().chain(COMMON).copied(), path)?;
    // These are read only once the route has changed something, or not at all.
    for name in ["human", "pretty", "wait_for_completion"] {
        params.flag(name)?;
    }
    params.choice("format", if path.starts_with("/_cat/") { &["json", "text", "txt"] } else { &["json"] })?;
    filter_path::check(params.list("filter_path"))
}

fn text<'a>(bytes: &'a Bytes, route: &Route, head: &Parts) -> Result<&'a str> {
    let text = str::from_utf8(bytes)
        .map_err(|cause| Error::parsing(format_args!("the body is not UTF-8: {cause}")))?;
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    match text.trim_ascii() {
        "" => Ok(""),
        _ if route.takes_body => guard::check_content_type(&head.headers).map(|()| text),
        "{}" => Ok(""),
        _ => Err(Error::argument(format_args!(
            "request [{} {}] does not support having a body",
            head.method,
            head.uri.path()
        ))),
    }
}

fn response(reply: Reply, attendant: Arc<Attendant>) -> Response {
    /// Elastic's clients refuse a server without this header.
    const PRODUCT: HeaderName = HeaderName::from_static("x-elastic-product");
    attendant.allowance.settle(reply.body.len());
    let mut response =
        Response::new(Bytes::from_owner(Unread { body: reply.body, _attendant: attendant }).into());
    *response.status_mut() = StatusCode::from_u16(reply.status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(reply.content_type));
    headers.insert(PRODUCT, const { HeaderValue::from_static("Elasticsearch") });
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, const { HeaderValue::from_static("nosniff") });
    for warning in &reply.warnings {
        // Escaping leaves only printable ASCII, which a header always takes.
        if let Ok(value) = HeaderValue::try_from(format!("299 shardwell \"{}\"", warning.escape_default())) {
            headers.append(header::WARNING, value);
        }
    }
    if reply.status == 401 {
        headers
            .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Basic realm=\"shardwell\", ApiKey"));
    }
    response
}
