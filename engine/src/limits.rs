//! How large a request may be, and the refusals past that.

use crate::error::{Error, Result};

/// Leaves in one query, on all levels: Elasticsearch's `max_clause_count`.
pub(crate) const MAX_CLAUSES: usize = 1_024;
/// Elasticsearch's `max_terms_count`.
const MAX_TERMS: usize = 65_536;
/// Queries are walked recursively. This many `bool`s still fit in the 128 levels that JSON may have.
pub(crate) const MAX_DEPTH: usize = 40;
/// Elasticsearch's `max_regex_length`.
const MAX_PATTERN_CHARS: usize = 1_000;
/// Far more than the most clauses can be spelt in. Parsing and analysis take many times a text's size.
const MAX_QUERY_TEXT_BYTES: usize = 1 << 20;
/// A parsed value takes about 100 bytes, and an object 400, however short their text is.
const MAX_JSON_VALUES: usize = 1_000_000;
const MAX_JSON_OBJECTS: usize = 100_000;

pub(crate) fn check_clauses(count: usize) -> Result<()> {
    if count <= MAX_CLAUSES {
        return Ok(());
    }
    Err(Error::limit("the query has more clauses than the limit of 1,024 (max_clause_count)")
        .past("max_clause_count")
        .with_hint(
            "every word is a clause in each field that is searched: name fewer fields, as in \
             title:(oak table), or put a list of exact values in a \"terms\" query",
        ))
}

pub(crate) fn check_terms(count: usize) -> Result<()> {
    if count <= MAX_TERMS {
        return Ok(());
    }
    Err(Error::limit("a list has more values than the limit of 65,536 (max_terms_count)")
        .past("max_terms_count"))
}

pub(crate) fn check_depth(depth: usize) -> Result<()> {
    if depth <= MAX_DEPTH {
        return Ok(());
    }
    Err(Error::limit(format!("the query is nested deeper than the limit of {MAX_DEPTH} levels")))
}

pub(crate) fn check_pattern(pattern: &str) -> Result<()> {
    match pattern.chars().nth(MAX_PATTERN_CHARS) {
        None => Ok(()),
        Some(_) => Err(Error::limit("the pattern is longer than the limit of 1,000 characters")),
    }
}

pub(crate) fn check_query_text(text: &str) -> Result<()> {
    if text.len() <= MAX_QUERY_TEXT_BYTES {
        return Ok(());
    }
    Err(Error::limit(format!(
        "a text of {} bytes to parse or analyse is past the limit of 1 MiB",
        text.len()
    )))
}

pub(crate) fn check_json_counts(values: usize, objects: usize) -> Result<()> {
    if values > MAX_JSON_VALUES {
        return Err(Error::limit("the JSON has more values than the limit of 1,000,000"));
    }
    if objects > MAX_JSON_OBJECTS {
        return Err(Error::limit("the JSON has more objects than the limit of 100,000"));
    }
    Ok(())
}
