//! Keys that OpenSearch stores in an analyzer or one of its parts, and never reads.
//!
//! An index that was made with one has its terms without it, and must get the same terms here. So such a key is
//! neither obeyed nor refused, but warned of. Only two kinds pass: a parameter with spaces around it, and the listed
//! ones, which belong elsewhere. Any other is more likely a slip that its author would want to mend.

use crate::json::Object;

/// The parameters that some types of analyzer have, and that are often given to the others.
const IN_ANY_ANALYZER: [&str; 6] =
    ["tokenizer", "filter", "char_filter", "language", "stopwords", "max_token_length"];

/// The section, the type and the key.
const IN_PARTS: [(&str, &str, &str); 6] = [
    ("char_filter", "html_strip", "read_ahead"),
    ("tokenizer", "pattern", "lowercase"),
    ("filter", "ngram", "side"),
    ("filter", "stop", "language"),
    ("filter", "synonym", "tokenizer"),
    ("filter", "synonym_graph", "tokenizer"),
];

/// Each padding of a name is another key, so their number needs a limit. Those past it are refused.
const MOST_KEYS: usize = 16;

/// The keys that have no effect in a definition that has been read, each with the reason.
pub(super) fn idle_keys<'a>(section: &str, kind: &str, options: &Object<'a>) -> Vec<(&'a str, &'static str)> {
    let reason = |key: &str| {
        if options.was_asked_for(key.trim_matches(' ')) {
            return Some("it has spaces around it");
        }
        let is_listed = (section == "analyzer" && IN_ANY_ANALYZER.contains(&key))
            || IN_PARTS.contains(&(section, kind, key));
        is_listed.then_some("this type has no such parameter")
    };
    options.left_over().filter_map(|key| Some((key, reason(key)?))).take(MOST_KEYS).collect()
}
