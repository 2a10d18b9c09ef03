//! The hits in a folder's index, as the lines of files.

use shardwell::{Hit, MatchingLine, SearchRequest, Snapshot};

use super::documents::CONTENT;
use crate::error::Result;

/// A file that a search has found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FileHit {
    /// Its id, which is its path below its folder.
    pub path: String,
    /// Its first lines that match. There are none if it was found by its path or by another field.
    pub lines: Vec<MatchingLine>,
    /// Whether later lines match too.
    pub has_more: bool,
}

impl FileHit {
    /// The hits of a request, each with at most `most_lines`. The snapshots [hold folders](super::holds_folders).
    pub fn of(
        hits: &[Hit],
        snapshots: &[Snapshot],
        request: &SearchRequest,
        most_lines: usize,
    ) -> Result<Vec<Self>> {
        let finder = |snapshot: &Snapshot| snapshot.line_finder(request, CONTENT);
        let finders = snapshots.iter().map(finder).collect::<shardwell::Result<Vec<_>>>()?;
        let file = |hit: &Hit| {
            let finder =
                snapshots.iter().position(|snapshot| snapshot.name() == &*hit.index).map(|at| &finders[at]);
            let lines = finder
                .zip(hit.source.as_ref())
                .map(|(finder, source)| finder.find(source, most_lines.saturating_add(1)));
            let mut lines = lines.transpose()?.unwrap_or_default();
            let has_more = lines.len() > most_lines;
            lines.truncate(most_lines);
            Ok(Self { path: hit.id.clone().unwrap_or_default(), lines, has_more })
        };
        hits.iter().map(file).collect()
    }
}
