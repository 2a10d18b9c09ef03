//! Seams for this project's own tests, benchmarks and fuzz targets. Not a stable API.

use std::path::Path;
use std::sync::Arc;

use crate::analysis::Tokens;
use crate::error::Result;
use crate::index::Index;
use crate::mapping::{Definition, Meaning};
use crate::numbering::DocId;
pub use crate::simd::use_baseline_kernels;
use crate::snapshot::Snapshot;
use crate::storage::Dir;
pub use crate::storage::{Bytes, Disk, DiskFile, DiskLock};
use crate::structures::BLOCK;

/// [`Index::create`] on another file system.
pub fn create_on(disk: Arc<dyn Disk>, path: &Path, definition: &Definition) -> Result<Index> {
    Index::create_in(Dir::new(disk, path), definition)
}

/// [`Index::open`] on another file system.
pub fn open_on(disk: Arc<dyn Disk>, path: &Path) -> Result<Index> {
    Index::open_in(Dir::new(disk, path))
}

/// [`Index::restore`] on another file system.
pub fn restore_on(disk: Arc<dyn Disk>, backup: &Path, path: &Path) -> Result<Index> {
    crate::backup::restore(&Dir::new(disk.clone(), backup), &Dir::new(disk.clone(), path))?;
    open_on(disk, path)
}

/// [`Index::remove`] on another file system.
pub fn remove_on(disk: Arc<dyn Disk>, path: &Path) -> Result<()> {
    crate::manifest::remove_index(&Dir::new(disk, path))
}

/// Looks a term up in each segment's dictionary, and sums the documents that have it, deleted ones too.
pub fn look_up(snapshot: &Snapshot, field: &str, term: &str) -> Result<u64> {
    let dictionaries = snapshot.segments().iter().filter_map(|segment| segment.dictionary(field));
    dictionaries.map(|terms| Ok(terms.get(term.as_bytes())?.map_or(0, |entry| entry.doc_freq.into()))).sum()
}

/// Decodes a term's postings, and hands over each block's documents and frequencies.
pub fn decode(
    snapshot: &Snapshot,
    field: &str,
    term: &str,
    mut visit: impl FnMut(&[u32], &[u32]),
) -> Result<()> {
    let (mut docs, mut freqs) = ([DocId::END; BLOCK], [0; BLOCK]);
    for terms in snapshot.segments().iter().filter_map(|segment| segment.dictionary(field)) {
        let Some(entry) = terms.get(term.as_bytes())? else { continue };
        let postings = terms.postings(&entry)?;
        crate::simd::dispatch(
            #[inline(always)]
            || {
                for block in 0..postings.blocks() {
                    let len = postings.docs(block, &mut docs);
                    postings.freqs(block, &mut freqs);
                    visit(bytemuck::cast_slice(&docs[..len]), &freqs[..len]);
                }
            },
        );
    }
    Ok(())
}

/// A text field's analyzer as indexing runs it, with one reused buffer. It returns the number of tokens.
pub fn analyzer(definition: &Definition, field: &str) -> Option<impl FnMut(&str) -> usize + use<>> {
    let Meaning::Text(field) = definition.field(field)?.meaning() else { return None };
    let (analyzer, mut tokens) = (field.analyzer.clone(), Tokens::default());
    Some(move |text: &str| {
        analyzer.analyze(text, &mut tokens);
        tokens.spans().len()
    })
}
