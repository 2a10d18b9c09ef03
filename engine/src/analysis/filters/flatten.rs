//! The `flatten_graph` filter: lays the paths of a token graph over each other, so that it can be indexed.
//!
//! In a graph, every path has positions of its own. Here each position moves to its distance from the start along
//! the longest path to it, so the first words of all paths share one position, the second words the next.

use crate::analysis::stream::length_of;
use crate::analysis::tokens::{Failure, Span, Tokens};

pub(in crate::analysis) fn flatten(tokens: &mut Tokens) -> Result<(), Failure> {
    tokens.restream(|spans, out| {
        let depths = depths(spans);
        let ends_of = |span: &Span| (depths[span.position as usize], depths[span.end_position()]);

        // Tokens that share a position must agree on their offsets: they get the part that all of them cover.
        let deepest = depths.iter().copied().max().unwrap_or(0);
        let (mut starts, mut ends) = (vec![0; deepest + 1], vec![u32::MAX; deepest + 1]);
        for span in spans {
            let (from, to) = ends_of(span);
            starts[from] = starts[from].max(span.start);
            ends[to] = ends[to].min(span.end);
        }

        let mut sorted = spans.to_vec();
        sorted.sort_by_key(|span| ends_of(span).0);
        let (mut used, mut start) = (0, 0);
        for span in sorted {
            let (from, to) = ends_of(&span);
            start = starts[from].max(start);
            let flat = Span { start, end: ends[to].max(start), length: length_of(to - from)?, ..span };
            out.push(flat, (from + 1 - used) as u32)?;
            used = from + 1;
        }
        Ok(())
    })
}

/// The new position for each old one.
fn depths(spans: &[Span]) -> Vec<usize> {
    let mut depths: Vec<Option<usize>> =
        vec![None; spans.iter().map(Span::end_position).max().unwrap_or(0) + 1];
    depths[0] = Some(0);
    let mut before: &[Span] = &[];
    for leaving in spans.chunk_by(|a, b| a.position == b.position) {
        let position = leaving[0].position as usize;
        // No token leads here if the one that did was removed. A run of such holes becomes one.
        let depth = depths[position].unwrap_or_else(|| {
            let nearest_end = before.iter().map(Span::end_position).min().unwrap_or(0);
            match before.first() {
                Some(first) if nearest_end >= position => depths[first.position as usize].unwrap_or(0),
                _ => depths[nearest_end].unwrap_or(0) + 1,
            }
        });
        depths[position] = Some(depth);
        for span in leaving {
            depths[span.end_position()] = depths[span.end_position()].max(Some(depth + 1));
        }
        before = leaving;
    }
    depths.into_iter().map(Option::unwrap_or_default).collect()
}
