//! The tokens of a query as a graph, where synonyms or split words give several ways through the text.
//!
//! Positions are the nodes, and a token leads from its position to the one where it ends.

use crate::analysis::Span;
use crate::error::Result;
use crate::limits;

/// Cuts the tokens at the positions that every path passes through.
pub(super) fn stretches(spans: &[Span]) -> impl Iterator<Item = &[Span]> {
    let mut reach = 0;
    spans.chunk_by(move |before, next| {
        reach = before.end_position().max(reach);
        (next.position as usize) < reach
    })
}

/// Every way through these tokens, each as a plain sequence of its own. A removed word leaves a gap in it.
pub(super) fn paths(spans: &[Span]) -> Result<Vec<Vec<Span>>> {
    limits::check_clauses(spans.len())?;
    let mut found = Vec::new();
    // Each path so far, with the position in the graph that it has reached.
    let mut open = vec![(Vec::<Span>::new(), 0)];
    while let Some((path, reached)) = open.pop() {
        let ahead = &spans[spans.partition_point(|span| (span.position as usize) < reached)..];
        let Some(first) = ahead.first() else {
            found.push(path);
            continue;
        };
        let gap = first.position - reached as u32;
        let position = path.last().map_or(0, |last| last.position + 1 + gap);
        let leaving = &ahead[..ahead.partition_point(|span| span.position == first.position)];
        limits::check_clauses(found.len() + open.len() + leaving.len())?;
        open.extend(leaving.iter().rev().map(|span| {
            let step = Span { position, length: 1, ..*span };
            ([&path[..], &[step]].concat(), span.end_position())
        }));
    }
    Ok(found)
}
