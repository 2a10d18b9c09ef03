//! The proxy for a node, from the environment variables that curl reads, and by its rules.

use std::env;
use std::net::IpAddr;

use ureq::http::Uri;
use ureq::{Proxy, ProxyProtocol};

use crate::error::{Error, Result};

/// curl's port for a plain proxy that names none.
const DEFAULT_PORT: u16 = 1080;

pub fn for_node(node: &Uri) -> Result<Option<Proxy>> {
    // `HTTP_PROXY` is not read, since a CGI program gets it from the `Proxy` header of a request.
    let names: &[&str] = match node.scheme_str() {
        Some("https") => &["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"],
        _ => &["http_proxy", "all_proxy", "ALL_PROXY"],
    };
    let host = node.host().unwrap_or_default();
    if first_set(&["no_proxy", "NO_PROXY"]).is_some_and(|(_, list)| is_exempt(host, &list)) {
        return Ok(None);
    }
    first_set(names).map(|(name, url)| read(name, &url)).transpose()
}

fn first_set<'a>(names: &[&'a str]) -> Option<(&'a str, String)> {
    let mut values = names.iter().filter_map(|&name| Some((name, env::var_os(name)?)));
    let (name, value) = values.find(|(_, value)| !value.is_empty())?;
    Some((name, value.to_string_lossy().into_owned()))
}

/// The URL may hold a password, so errors name only the variable.
fn read(variable: &str, url: &str) -> Result<Proxy> {
    let parse = |url: &str| {
        Proxy::new(url).map_err(|_| Error::configuration(format!("{variable} is not the URL of a proxy")))
    };
    let url = url.trim_end_matches('/');
    let proxy = parse(url)?;
    if !matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) {
        return Err(Error::configuration(format!(
            "{variable} names a SOCKS proxy, which is not supported; no_proxy exempts a host from it"
        )));
    }
    match (proxy.protocol(), proxy.uri().port()) {
        (ProxyProtocol::Http, None) => parse(&format!("{url}:{DEFAULT_PORT}")),
        _ => Ok(proxy),
    }
}

/// Whether a `no_proxy` list has the host: as a name or a domain of it, or as an address or a network.
fn is_exempt(host: &str, list: &str) -> bool {
    let mut entries = list.split([',', ' ', '\t']).filter(|entry| !entry.is_empty());
    match host.trim_matches(['[', ']']).parse() {
        _ if list == "*" => true,
        Ok(address) => entries.any(|entry| is_in_network(address, entry)),
        Err(_) => entries.any(|entry| is_in_domain(host, entry)),
    }
}

fn is_in_domain(host: &str, domain: &str) -> bool {
    let dotted = |name: &str| format!(".{}", name.trim_matches('.').to_ascii_lowercase());
    dotted(host).ends_with(&dotted(domain))
}

fn is_in_network(address: IpAddr, network: &str) -> bool {
    let (start, prefix) =
        network.split_once('/').map_or((network, None), |(start, bits)| (start, Some(bits)));
    let (difference, width) = match (address, start.parse()) {
        (IpAddr::V4(own), Ok(IpAddr::V4(start))) => (u128::from(own.to_bits() ^ start.to_bits()), 32),
        (IpAddr::V6(own), Ok(IpAddr::V6(start))) => (own.to_bits() ^ start.to_bits(), 128_u32),
        _ => return false,
    };
    let host_bits = prefix.map_or(Some(0), |bits| width.checked_sub(bits.parse().ok()?));
    host_bits.is_some_and(|bits| difference.unbounded_shr(bits) == 0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exemptions_match_whole_labels_and_networks() {
        for (host, list, expected) in [
            ("es.example.org", "other, example.org", true),
            ("example.org.", ".EXAMPLE.org", true),
            ("badexample.org", "example.org", false),
            ("es.example.org", "*.example.org,*", false),
            ("anything", "*", true),
            ("10.1.2.3", "10.0.0.0/8", true),
            ("11.1.2.3", "10.0.0.0/8,2.3,11.1.2.3/33", false),
            ("[::1]", "localhost ::1", true),
            ("[fd00::7]", "fd00::/16", true),
        ] {
            assert_eq!(is_exempt(host, list), expected, "{host} in {list}");
        }
    }

    #[test]
    fn proxy_without_a_port_is_on_curls() {
        assert_eq!(read("http_proxy", "proxy.example").unwrap().port(), 1080);
        assert_eq!(read("http_proxy", "http://me:pw@proxy.example:3128/").unwrap().port(), 3128);
    }
}
