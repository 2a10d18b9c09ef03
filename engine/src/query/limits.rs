//! How large a query may be, and the refusals past that.

use crate::error::{Error, Result};

/// Leaves in one query, on all levels: Elasticsearch's `max_clause_count`.
pub(super) const MAX_CLAUSES: usize = 1_024;
/// Elasticsearch's `max_terms_count`.
const MAX_TERMS: usize = 65_536;
/// Queries are walked recursively. This many `bool`s still fit in the 128 levels that JSON may have.
pub(super) const MAX_DEPTH: usize = 40;
/// Elasticsearch's `max_regex_length`.
const MAX_PATTERN_CHARS: usize = 1_000;

pub(super) fn check_clauses(count: usize) -> Result<()> {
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

pub(super) fn check_terms(count: usize) -> Result<()> {
    if count <= MAX_TERMS {
        return Ok(());
    }
    Err(Error::limit(format!("a list of {count} values is past the limit of 65,536 (max_terms_count)"))
        .past("max_terms_count"))
}

pub(super) fn check_depth(depth: usize) -> Result<()> {
    if depth <= MAX_DEPTH {
        return Ok(());
    }
    Err(Error::limit(format!("the query is nested deeper than the limit of {MAX_DEPTH} levels")))
}

pub(super) fn check_pattern(pattern: &str) -> Result<()> {
    match pattern.chars().nth(MAX_PATTERN_CHARS) {
        None => Ok(()),
        Some(_) => Err(Error::limit("the pattern is longer than the limit of 1,000 characters")),
    }
}
