//! The lines of a long text on which a query matches, as grep shows them.
//!
//! Each line is analysed apart, so the work ends with the last line that is wanted. Where the terms can be found
//! in the text itself, only the lines that have one are analysed.

use std::ops::Range;
use std::sync::Arc;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use memchr::{memchr, memchr_iter, memrchr};

use super::analysis_of;
use super::matcher::Matcher;
use crate::analysis::Analyzer;
use crate::deadline::Deadline;
use crate::error::Result;
use crate::fetch::raw;
use crate::mapping::Field;
use crate::query::Node;

/// A line with a match.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MatchingLine {
    /// From 1.
    pub number: u64,
    /// Without its line end.
    pub text: String,
    /// The bytes of `text` that match, in order and apart.
    pub matches: Vec<Range<usize>>,
}

/// One query, ready to be looked for in one field of many documents. From
/// [`Snapshot::line_finder`](crate::Snapshot::line_finder).
pub struct LineFinder {
    path: String,
    analyzer: Arc<Analyzer>,
    matcher: Matcher,
    /// Finds something on every line that can match.
    sieve: Option<AhoCorasick>,
}

impl LineFinder {
    pub(crate) fn new(query: &Node, field: &Field) -> Result<Self> {
        let (matcher, (analyzer, _)) = (Matcher::new(query, Some(field.id))?, analysis_of(field));
        let terms = matcher
            .only_terms()
            .filter(|terms| analyzer.only_lowers_case() && terms.clone().all(str::is_ascii));
        let sieve = terms.and_then(|terms| {
            // These two letters, and no others, are ASCII only in lower case.
            let patterns = terms.chain(["\u{130}", "\u{212a}"]);
            AhoCorasick::builder()
                .ascii_case_insensitive(true)
                .kind(Some(AhoCorasickKind::DFA))
                .build(patterns)
                .ok()
        });
        Ok(Self { path: field.source_path.clone(), analyzer, matcher, sieve })
    }

    /// The first `most` matching lines of the field's first value. A phrase that spans lines is on none.
    pub fn find(&self, source: &str, most: usize) -> Result<Vec<MatchingLine>> {
        let (mut values, mut lines) = (Vec::new(), Vec::new());
        raw::values_at(&raw::members(source)?, &self.path, &mut values)?;
        let Some(value) = values.first().filter(|_| !self.matcher.is_empty()) else { return Ok(lines) };
        let text = raw::text(value)?;
        let (mut from, mut number) = (0, 1);
        while lines.len() < most
            && let Some(line) = self.next_candidate(text.as_bytes(), from)
        {
            number += memchr_iter(b'\n', &text.as_bytes()[from..line.start]).count() as u64;
            let shown = text[line.clone()].trim_end_matches('\r');
            let matches = self.matches_in(shown)?;
            if !matches.is_empty() {
                lines.push(MatchingLine { number, text: shown.to_owned(), matches });
            }
            (from, number) = (line.end + 1, number + 1);
        }
        Ok(lines)
    }

    /// The next line that may match. One begins at `from`.
    fn next_candidate(&self, text: &[u8], from: usize) -> Option<Range<usize>> {
        let rest = text.get(from..)?;
        let inside =
            self.sieve.as_ref().map_or(Some(0), |sieve| sieve.find(rest).map(|found| found.start()))?;
        let start = memrchr(b'\n', &rest[..inside]).map_or(0, |end| end + 1);
        let end = memchr(b'\n', &rest[inside..]).map_or(rest.len(), |end| inside + end);
        Some(from + start..from + end)
    }

    fn matches_in(&self, line: &str) -> Result<Vec<Range<usize>>> {
        let mut matches: Vec<Range<usize>> = Vec::new();
        for hit in self.matcher.find(&[line.into()], &self.analyzer, 0, Deadline::default())?.concat() {
            match matches.last_mut().filter(|last| hit.start <= last.end) {
                Some(last) => last.end = last.end.max(hit.end),
                None => matches.push(hit.start..hit.end),
            }
        }
        Ok(matches)
    }
}
