//! The fragments of the highlighters `plain` and `fvh`, which go by size where `unified` goes by sentences.

use std::cmp::Reverse;
use std::ops::Range;

use super::boundaries::Breaks;
use super::fragments::{Fragment, Value};
use super::matcher::Hit;
use crate::analysis::{Analyzer, Tokens, Utf16Offsets, utf16_length};
use crate::error::Result;
use crate::query::{Boundary, HighlightOptions};

/// How much text before its first match a window counts on when it takes in further ones.
const MARGIN: usize = 6;

fn fragment<'a>(text: &'a str, range: Range<usize>, hits: &'a [Hit]) -> Fragment<'a> {
    Fragment { text, range, hits, units: 0..0 }
}

/// `plain`: cuts each value before the token that passes each multiple of the size. The runs with the most
/// different matches come first.
pub(super) fn runs<'a>(
    values: &[Value<'a>],
    analyzer: &Analyzer,
    options: &HighlightOptions,
) -> Result<Vec<Fragment<'a>>> {
    let by_variety =
        |run: &Fragment| Reverse(run.hits.iter().map(|hit| hit.clue).collect::<foldhash::HashSet<_>>().len());
    let (mut runs, mut tokens) = (Vec::new(), Tokens::default());
    for &Value { text, mut hits } in values.iter().filter(|value| !value.hits.is_empty()) {
        analyzer.analyze(text, &mut tokens);
        tokens.check()?;
        let (first, mut start) = (runs.len(), 0);
        for end in cuts(text, &tokens, options).into_iter().chain([text.len()]) {
            let (inside, later) = hits.split_at(hits.partition_point(|hit| hit.start < end));
            let end = inside.iter().map(|hit| hit.end).fold(end, usize::max);
            runs.extend(inside.first().map(|hit| fragment(text, start.min(hit.start)..end, inside)));
            (start, hits) = (end, later);
        }
        runs[first..].sort_by_cached_key(by_variety);
    }
    if options.best_first {
        runs.sort_by_cached_key(by_variety);
    }
    runs.truncate(options.number_of_fragments);
    Ok(runs)
}

/// Where each run but the last ends, in bytes.
fn cuts(text: &str, tokens: &Tokens, options: &HighlightOptions) -> Vec<usize> {
    let (size, length) = (options.fragment_size, utf16_length(text));
    let (mut offsets, mut cuts, mut reached) = (Utf16Offsets::new(text), Vec::new(), 0);
    for span in tokens.spans().iter().map(|span| span.source()) {
        if span.start >= reached && reached > 0 {
            let end = offsets.at(span.end);
            let leaves_enough = options.cuts_tails || length.saturating_sub(end) >= size / 2;
            if end >= size.saturating_mul(cuts.len() + 1) && leaves_enough {
                cuts.push(reached);
            }
        }
        reached = reached.max(span.end);
    }
    cuts
}

/// `fvh`: centres a window on each run of matches that fits in one, and widens it to a boundary.
pub(super) fn windows<'a>(values: &[Value<'a>], options: &HighlightOptions) -> Vec<Fragment<'a>> {
    let (mut windows, mut allowed) = (Vec::new(), options.phrase_limit);
    for value in values.iter().filter(|value| !value.hits.is_empty()) {
        let hits = &value.hits[..value.hits.len().min(allowed)];
        allowed -= hits.len();
        add_windows(value.text, hits, options, &mut windows);
    }
    if options.best_first {
        windows.sort_by_key(|window| Reverse(window.hits.len()));
    }
    windows.truncate(options.number_of_fragments);
    windows
}

fn add_windows<'a>(
    text: &'a str,
    mut hits: &'a [Hit],
    options: &HighlightOptions,
    out: &mut Vec<Fragment<'a>>,
) {
    let starts: Vec<usize> = text.char_indices().map(|(at, _)| at).collect();
    let chars_before = |byte: usize| starts.partition_point(|&start| start < byte);
    let byte_of = |chars: usize| starts.get(chars).copied().unwrap_or(text.len());
    let (size, scanner, mut taken) = (options.fragment_size, Scanner::new(text, options), 0);
    while let Some(first) = hits.first() {
        let from = chars_before(first.start);
        let reach = byte_of(from.saturating_sub(MARGIN).max(taken).saturating_add(size)).max(first.end);
        let (inside, later) = hits.split_at(hits.iter().take_while(|hit| hit.end <= reach).count());
        let last_end = inside.iter().map(|hit| hit.end).fold(first.end, usize::max);
        let matched = chars_before(last_end) - from;
        let start = from.saturating_sub(size.saturating_sub(matched) / 2).max(taken).min(from);
        taken = start.saturating_add(size.max(matched));
        out.push(fragment(text, scanner.widen(byte_of(start)..byte_of(taken).max(last_end)), inside));
        hits = later;
    }
}

/// Moves a window's ends out to boundaries.
struct Scanner<'a> {
    text: &'a str,
    options: &'a HighlightOptions,
    breaks: Option<Breaks>,
}

impl<'a> Scanner<'a> {
    fn new(text: &'a str, options: &'a HighlightOptions) -> Self {
        let breaks = match options.boundary {
            Some(Boundary::Sentence) => Some(Breaks::sentences(text)),
            Some(Boundary::Word) => Some(Breaks::words(text)),
            Some(Boundary::Chars) | None => None,
        };
        Self { text, options, breaks }
    }

    fn widen(&self, Range { start, end }: Range<usize>) -> Range<usize> {
        let (before, after) = (&self.text[..start], &self.text[end..]);
        if let Some(breaks) = &self.breaks {
            let (first, last) =
                (breaks.before(utf16_length(before)), breaks.after(utf16_length(&self.text[..end])));
            return first.bytes.min(start)..last.bytes.max(end);
        }
        let (most, is_boundary) =
            (self.options.boundary_max_scan, |c| self.options.boundary_chars.contains(c));
        let opening = before.char_indices().rev().take(most).find(|&(_, c)| is_boundary(c));
        let closing = after.char_indices().take(most).find(|&(_, c)| is_boundary(c));
        let without_one = if before.chars().nth(most).is_none() { 0 } else { start };
        opening.map_or(without_one, |(at, c)| at + c.len_utf8())..closing.map_or(end, |(at, _)| end + at)
    }
}
