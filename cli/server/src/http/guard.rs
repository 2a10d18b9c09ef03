//! Who may ask: holders of the credentials, and never a web page.

use std::net::IpAddr;

use axum::http::uri::Authority;
use axum::http::{HeaderMap, HeaderValue, header};
use base64::prelude::{BASE64_STANDARD, Engine};
use subtle::ConstantTimeEq;

use crate::error::{Error, Exception, Result};
use crate::options::Credentials;

/// A form can post `text/plain` to any address without asking; none of these.
const JSON_TYPES: &[&str] = &[
    "application/json",
    "application/x-ndjson",
    "application/vnd.elasticsearch+json",
    "application/vnd.elasticsearch+x-ndjson",
    "application/vnd.opensearch+json",
    "application/vnd.opensearch+x-ndjson",
];

/// `None` if the header cannot be read, or is of a scheme that there is no secret for.
fn admits(credentials: &Credentials, authorization: &HeaderValue) -> Option<bool> {
    let (scheme, token) = authorization.to_str().ok()?.split_once(' ')?;
    let token = token.trim();
    let (expected, given) = match scheme.to_ascii_lowercase().as_str() {
        "basic" => {
            let pair = String::from_utf8(BASE64_STANDARD.decode(token).ok()?).ok()?;
            let (_user, password) = pair.split_once(':')?;
            (credentials.password.clone()?, password.to_owned())
        }
        "apikey" => {
            // Clients encode a key that they are given as `id:key`.
            let key = credentials.api_key.clone()?;
            let as_sent = if key.contains(':') { BASE64_STANDARD.encode(key) } else { key };
            (as_sent, token.to_owned())
        }
        _ => return None,
    };
    Some(expected.as_bytes().ct_eq(given.as_bytes()).into())
}

pub fn check(headers: &HeaderMap, credentials: &Credentials) -> Result<()> {
    let refusal = |exception, reason| Err(Error::new(exception, reason));
    // A browser marks what a page sends. An address that the user typed has the site "none".
    let site = headers.get("sec-fetch-site");
    if headers.contains_key(header::ORIGIN) || site.is_some_and(|site| site != "none") {
        return refusal(Exception::Forbidden, "requests from web pages are refused");
    }
    if credentials.is_empty() {
        // A page can point a name of its own at 127.0.0.1, and so become the same origin as this server.
        if headers.get(header::HOST).is_some_and(|host| !is_local(host)) {
            return refusal(
                Exception::Forbidden,
                "without a password or an API key, the Host must be localhost or an IP address",
            );
        }
    } else if headers.get(header::AUTHORIZATION).and_then(|given| admits(credentials, given)) != Some(true) {
        return refusal(Exception::Unauthenticated, "the password or API key is missing or wrong");
    }
    Ok(())
}

fn is_local(host: &HeaderValue) -> bool {
    Authority::try_from(host.as_bytes()).is_ok_and(|authority| {
        let host = authority.host();
        host.eq_ignore_ascii_case("localhost") || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
    })
}

pub fn check_content_type(headers: &HeaderMap) -> Result<()> {
    let given = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let media_type = given.split(';').next().unwrap_or_default().trim();
    if JSON_TYPES.iter().any(|known| known.eq_ignore_ascii_case(media_type)) {
        return Ok(());
    }
    let reason =
        format!("Content-Type header [{given}] is not supported; send Content-Type: application/json");
    Err(Error::new(Exception::WrongContentType, reason))
}
