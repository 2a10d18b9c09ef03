//! The URLs that users give for a cluster's nodes and for an index on it.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use ureq::http::Uri;

use crate::error::{Error, Result};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Whether an argument is a URL. No index's name has a colon or a slash.
pub fn is_url(text: &str) -> bool {
    text.contains("://")
}

/// Text as one segment of a path, or one value of a query.
pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// The URLs of a list with commas, without their last slashes.
pub fn nodes(list: &str) -> Result<Vec<String>> {
    // Before any message can show the text, and before a comma in a password can split it.
    if list.contains('@') {
        return Err(Error::usage(
            "a URL cannot hold credentials, which every process on the machine could read",
            "set SHARDWELL_USER and SHARDWELL_PASSWORD, or SHARDWELL_API_KEY; write any other @ as %40",
        ));
    }
    list.split(',').map(|url| node(url.trim())).collect()
}

fn node(url: &str) -> Result<String> {
    let is_valid = |uri: Uri| {
        let host = uri.host().unwrap_or_default();
        // `Uri` takes a port that is no number for no port.
        let has_valid_port = uri.port().is_some() || uri.authority().is_some_and(|all| all == host);
        matches!(uri.scheme_str(), Some("http" | "https")) && !host.is_empty() && has_valid_port
    };
    match url.split_once(['?', '#']) {
        None if url.parse().is_ok_and(is_valid) => Ok(url.trim_end_matches('/').to_owned()),
        None => {
            Err(Error::usage(format!("{url:?} is not the URL of a node"), "write it as https://HOST:9200"))
        }
        Some((start, _)) => {
            Err(Error::usage(format!("the URL {start} cannot go on with ? or #"), "leave that out"))
        }
    }
}

/// The nodes and the index of `http://a:9200,http://b:9200/books`. Any node may repeat the index.
pub fn index(list: &str) -> Result<(Vec<String>, String)> {
    let (given, name) = list.trim().trim_end_matches('/').rsplit_once('/').unwrap_or((list, ""));
    if given.ends_with(":/") || name.contains(['@', '?', '#']) {
        let node = nodes(list)?.pop().unwrap_or_default();
        return Err(Error::usage(format!("{node} names no index"), format!("write it as {node}/INDEX")));
    }
    let suffix = format!("/{name}");
    let without_index = |node: &String| {
        node.strip_suffix(&suffix).filter(|rest| !rest.ends_with(":/")).unwrap_or(node).to_owned()
    };
    let mut nodes = nodes(given)?;
    let earlier = nodes.len() - 1;
    nodes[..earlier].iter_mut().for_each(|node| *node = without_index(node));
    let name = percent_decode_str(name).decode_utf8().map_err(Error::configuration)?;
    Ok((nodes, name.into_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn index_is_the_last_segment_of_the_last_url() {
        for (list, nodes, name) in [
            ("http://a:9200/books/", "http://a:9200", "books"),
            ("https://a/search/%E4%B9%A6", "https://a/search", "书"),
            ("http://[::1]:9200/书", "http://[::1]:9200", "书"),
            ("http://a/books, http://books,http://c/books", "http://a http://books http://c", "books"),
        ] {
            let found = index(list).unwrap();
            assert_eq!((found.0.join(" ").as_str(), found.1.as_str()), (nodes, name));
        }
    }

    #[test]
    fn wrong_urls_are_refused_without_showing_a_secret() {
        for list in [
            "http://a:9200",
            "http://a:9200/",
            "http://a:92000/books",
            "ftp://a/books",
            "http://a/books?key=secret",
            "http://me:secret@a/books",
            "http://me:secret,x/y@a",
        ] {
            assert!(!index(list).unwrap_err().to_string().contains("secret"), "{list}");
        }
    }
}
