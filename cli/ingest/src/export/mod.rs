//! Documents to files, in the forms that a load reads back.
//!
//! The writers live beside the readers because each pair must agree: a table's cells, for one, are guarded
//! against spreadsheets here and unguarded there. `_source` is written as text, and never through a JSON tree.

mod columns;
pub(crate) mod csv;
mod document;
mod grid;
mod lines;
mod rejected;
mod sorted;
mod spool;

use std::io::Write;

use shardwell::{SearchRequest, Snapshot};

pub use self::columns::Cell;
pub use self::document::Exported;
pub use self::grid::Grid;
pub use self::lines::on_one_line;
pub use self::rejected::RejectedDocuments;
use self::sorted::Sorted;
use self::spool::Spool;
use crate::error::{Error, Result};

/// The form of each exported document.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ExportFormat {
    /// A line of `_id`, `_routing` and `_source`.
    #[default]
    Hits,
    /// A line of the source alone.
    Source,
    /// Two lines, for Elasticsearch's `_bulk`.
    Bulk,
    /// A row of a table that spreadsheets open.
    Csv {
        /// The order of the columns, as names or patterns. Others follow in the documents' own order.
        columns: Vec<String>,
    },
}

/// An [`ExportFormat`] as people name it, without its options.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExportKind {
    /// [`ExportFormat::Hits`].
    Hits,
    /// [`ExportFormat::Source`].
    Source,
    /// [`ExportFormat::Bulk`].
    Bulk,
    /// [`ExportFormat::Csv`].
    Csv,
}

impl ExportKind {
    /// The format, with the order of its columns if it has any.
    pub fn with_columns(self, columns: Vec<String>) -> ExportFormat {
        match self {
            Self::Hits => ExportFormat::Hits,
            Self::Source => ExportFormat::Source,
            Self::Bulk => ExportFormat::Bulk,
            Self::Csv => ExportFormat::Csv { columns },
        }
    }
}

impl ExportFormat {
    /// Writes the documents that a request matches: index by index, and each in write order. Of several indexes,
    /// a hit or a bulk action names its own.
    pub fn write_matches(
        &self,
        out: &mut impl Write,
        snapshots: &[Snapshot],
        request: &SearchRequest,
    ) -> Result<()> {
        request.check_for_each_of(snapshots.len())?;
        match self {
            Self::Csv { columns } => csv::write(out, columns, || matches(snapshots, request)),
            _ => self.write(out, matches(snapshots, request)?),
        }
    }

    /// As [`Self::write_matches`], in the order of the request's sort.
    pub fn write_sorted(
        &self,
        out: &mut impl Write,
        snapshots: &[Snapshot],
        request: &SearchRequest,
    ) -> Result<()> {
        self.write(out, Sorted::new(snapshots, request)?)
    }

    /// Writes documents from any source. For a table, whose header must know them all, they go through a
    /// temporary file.
    pub fn write<E: From<Error>>(
        &self,
        out: &mut impl Write,
        documents: impl Iterator<Item = Result<Exported, E>>,
    ) -> Result<(), E> {
        let write_line = match self {
            Self::Hits => lines::hit,
            Self::Source => lines::source,
            Self::Bulk => lines::bulk,
            Self::Csv { columns } => {
                let spool = Spool::of(documents)?;
                return Ok(csv::write(out, columns, || spool.documents())?);
            }
        };
        for document in documents {
            write_line(out, &document?).map_err(Error::from)?;
        }
        Ok(())
    }
}

/// Every index is asked first, so that a query that one of them refuses writes nothing.
fn matches<'a>(
    snapshots: &'a [Snapshot],
    request: &SearchRequest,
) -> Result<impl Iterator<Item = Result<Exported>> + use<'a>> {
    let mut exports = Vec::new();
    for snapshot in snapshots {
        let index = (snapshots.len() > 1).then(|| snapshot.name().to_owned());
        let documents = snapshot.export(request)?;
        exports
            .push(documents.map(move |document| Ok(Exported { index: index.clone(), ..document?.into() })));
    }
    Ok(exports.into_iter().flatten())
}
