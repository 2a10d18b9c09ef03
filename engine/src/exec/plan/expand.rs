//! Finds the terms that a pattern or a range stands for.
//!
//! Where their number is limited, the limit applies across all segments and to terms that live documents
//! have, so that neither the layout nor a deleted document changes which are taken.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::ops::{Bound, RangeBounds};

use crate::error::Result;
use crate::exec::Deadline;
use crate::fields::FieldData;
use crate::query::{Fuzzy, Pattern};
use crate::segment::{Segment, SegmentView};
use crate::structures::{Dictionary, TermCursor, TermEntry};

/// After this many terms in a row that begin in a way that cannot match, a lookup beats reading on.
const SKIP_AFTER: usize = 24;
const TERMS_BETWEEN_CLOCK_CHECKS: u32 = 4096;

/// The segments that have a field's terms, each with its dictionary.
pub(super) fn dictionaries<'a>(
    scope: &[&'a SegmentView],
    field: &str,
) -> impl Iterator<Item = (&'a SegmentView, Dictionary<'a>)> {
    scope.iter().filter_map(move |&view| Some((view, view.dictionary(field)?)))
}

/// Visits each term between two bounds.
pub(super) fn for_each_between(
    dictionary: &Dictionary,
    lower: &Bound<String>,
    upper: &Bound<String>,
    mut visit: impl FnMut(&TermCursor, &TermEntry) -> Result<()>,
) -> Result<()> {
    let (lower, upper) = (lower.as_ref().map(String::as_bytes), upper.as_ref().map(String::as_bytes));
    let mut terms = dictionary.cursor();
    if let Bound::Included(first) | Bound::Excluded(first) = lower {
        terms.seek(first)?;
    }
    while let Some(entry) = terms.advance()?.filter(|_| (Bound::Unbounded, upper).contains(&terms.term())) {
        if lower != Bound::Excluded(terms.term()) {
            visit(&terms, &entry)?;
        }
    }
    Ok(())
}

/// Visits each term that `pattern` accepts, with the automaton's last state.
pub(super) fn for_each_match(
    dictionary: &Dictionary,
    pattern: &Pattern,
    deadline: Deadline,
    mut visit: impl FnMut(&TermCursor, &TermEntry, u32) -> Result<()>,
) -> Result<()> {
    let mut terms = dictionary.cursor();
    terms.seek(pattern.literal_prefix())?;
    // The state after each byte of the last term, as far as it stayed alive.
    let (mut states, mut hopeless) = (vec![pattern.start()], 0);
    while let Some(entry) = terms.advance()? {
        let term = terms.term();
        states.truncate(terms.shared() + 1);
        let mut state = states[states.len() - 1];
        for &byte in &term[states.len() - 1..] {
            let Some(next) = pattern.step(state, byte) else { break };
            states.push(next);
            state = next;
        }
        if entry.ord.is_multiple_of(TERMS_BETWEEN_CLOCK_CHECKS) {
            deadline.check()?;
        }
        hopeless = if states.len() > term.len() { 0 } else { hopeless + 1 };
        if hopeless == 0 && pattern.accepts(state) {
            visit(&terms, &entry, state)?;
        } else if hopeless == SKIP_AFTER {
            let Some(next) = next_hopeful(pattern, term, &states) else { break };
            deadline.check()?;
            terms.seek(&next)?;
            states.truncate(1);
            hopeless = 0;
        }
    }
    Ok(())
}

/// The ordinals of the terms that may match, if the field's trigrams leave few enough to beat reading them all.
pub(super) fn candidates(segment: &Segment, field: &str, pattern: &Pattern) -> Result<Option<Vec<u32>>> {
    /// A term that is looked up costs about as much as this many in a scan.
    const SCANNED_PER_LOOKUP: usize = 3;
    let grams =
        segment.field(field).and_then(FieldData::as_terms).and_then(|terms| terms.grams(segment.input()));
    let Some((grams, dictionary)) = grams.zip(segment.dictionary(field)) else { return Ok(None) };
    let terms_before =
        |text: &[u8]| dictionary.search(text).map(|found| found.map_or_else(|ord| ord, |entry| entry.ord));
    // No character has the byte 0xFF.
    let prefix = pattern.literal_prefix();
    let with_prefix = terms_before(prefix)?..terms_before(&[prefix, &[0xFF]].concat())?;
    let mut found = grams.candidates(pattern.literals())?;
    found.iter_mut().for_each(|found| found.retain(|ord| with_prefix.contains(ord)));
    Ok(found.filter(|found| found.len() * SCANNED_PER_LOOKUP <= with_prefix.len()))
}

/// The least prefix after `term` with which a match can begin.
fn next_hopeful(pattern: &Pattern, term: &[u8], states: &[u32]) -> Option<Vec<u8>> {
    states.iter().zip(term).enumerate().rev().find_map(|(depth, (&state, &byte))| {
        let next = (byte.checked_add(1)?..=u8::MAX).find(|&next| pattern.step(state, next).is_some())?;
        Some([&term[..depth], &[next]].concat())
    })
}

/// For each prefix in turn, the first terms that have it, up to `limit` in all.
pub(super) fn prefixes(
    scope: &[&SegmentView],
    field: &str,
    prefixes: &[String],
    limit: usize,
) -> Result<Vec<String>> {
    let mut all = BTreeSet::new();
    for prefix in prefixes {
        let mut found = BTreeSet::new();
        for (view, dictionary) in dictionaries(scope, field) {
            let (mut terms, mut taken) = (dictionary.cursor(), 0);
            terms.seek(prefix.as_bytes())?;
            while let Some(entry) =
                terms.advance()?.filter(|_| taken < limit && terms.term().starts_with(prefix.as_bytes()))
            {
                if view.live_doc_freq(&dictionary, &entry)? > 0 {
                    found.insert(terms.text()?.to_owned());
                    taken += 1;
                }
            }
        }
        for term in found {
            if all.len() < limit {
                all.insert(term);
            }
        }
    }
    Ok(all.into_iter().collect())
}

/// The terms most like a fuzzy query's, each with its likeness: 1 less its edits for each character.
pub(crate) fn closest(
    scope: &[&SegmentView],
    field: &str,
    fuzzy: &Fuzzy,
    deadline: Deadline,
) -> Result<Vec<(String, f32)>> {
    let (pattern, length) = (Pattern::fuzzy(fuzzy)?, fuzzy.term.chars().count());
    let mut close: Vec<(String, f32)> = Vec::new();
    for (view, dictionary) in dictionaries(scope, field) {
        for_each_match(&dictionary, &pattern, deadline, |terms, entry, state| {
            if view.live_doc_freq(&dictionary, entry)? > 0 {
                let (term, edits) = (terms.text()?, f32::from(pattern.edits(state)));
                let likeness =
                    if edits == 0.0 { 1.0 } else { 1.0 - edits / term.chars().count().min(length) as f32 };
                close.push((term.to_owned(), likeness));
            }
            Ok(())
        })?;
        close.sort_by(|a, b| b.1.partial_cmp(&a.1).unwrap_or(Ordering::Equal).then_with(|| a.0.cmp(&b.0)));
        close.dedup();
        close.truncate(fuzzy.max_expansions);
    }
    Ok(close)
}
