//! Dotted names: which lies inside which, and the patterns that match them.

/// A pattern in which only `*` is special. NUL takes the place of the one-character wildcard, which Elasticsearch
/// does not have.
pub(crate) type Wildcard = wildmatch::WildMatchPattern<'*', '\0'>;

/// What follows `outer` in a path that is that or lies inside it: nothing, or a dot and more.
pub(crate) fn within<'a>(path: &'a str, outer: &str) -> Option<&'a str> {
    path.strip_prefix(outer).filter(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// Whether a dotted path lies inside another. Everything is inside the empty one.
pub(crate) fn is_inside(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer)
        .is_some_and(|rest| rest.starts_with('.') || (outer.is_empty() && !rest.is_empty()))
}
