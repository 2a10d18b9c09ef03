//! Files to the documents of a [`shardwell`] index, and back: JSON, bulk actions, tables, logs and folders. The
//! features `parquet` and `xlsx` add those formats.
//!
//! The format, the compression and each column's type are detected. Nothing is printed: notices and progress go
//! to an [`Observer`].
//!
//! ```
//! use shardwell::{Catalog, SearchRequest, WriterOptions};
//! use shardwell_ingest::{ExportFormat, Load, Options};
//!
//! # let dir = tempfile::tempdir()?;
//! # let file = dir.path().join("books.csv");
//! std::fs::write(&file, "isbn,title,year\na1,Emma,1815\n,Ubik,1969\n")?;
//! let mut options = Options::default();
//! options.id_field = Some("isbn".to_owned());
//!
//! let catalog = Catalog::new(dir.path().join("data"));
//! let summary = Load::new([file]).with_options(options).run_in(&catalog, "books", &WriterOptions::default())?;
//! assert_eq!((summary.created, summary.rejected, summary.errors[0].line), (1, 1, 3));
//!
//! let mut out = Vec::new();
//! ExportFormat::Source.write_matches(&mut out, &catalog.snapshots("books")?, &SearchRequest::default())?;
//! assert_eq!(String::from_utf8(out)?.trim(), r#"{"isbn":"a1","title":"Emma","year":1815}"#);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Start at |
//! |---|---|
//! | Load files into an index | [`Load`], [`Options`], [`Summary`] |
//! | Write documents to a file | [`ExportFormat`] |
//! | Find out what a file takes to store and to search | [`StorageBench`] |

#![warn(missing_docs)]

mod advice;
mod body;
#[cfg(feature = "parquet")]
mod columnar;
mod detect;
mod error;
mod export;
mod gzip;
mod input;
mod json;
mod load;
mod logs;
mod measure;
mod names;
mod observer;
mod options;
mod record;
mod rejects;
mod request;
mod schema;
#[cfg(feature = "xlsx")]
mod sheet;
mod stream;
mod table;
mod text;
mod window;
#[doc(hidden)]
pub mod wording;

pub use error::{Error, ErrorKind, Result};
pub use export::{Cell, ExportFormat, Exported, Grid};
pub use load::{FileHit, Load, Summary};
pub use measure::{StorageBench, StorageRun};
pub use observer::{Notice, Observer, Rejection, Stage};
pub use options::{DateOrder, DecimalMark, Encoding, Format, Options};

// For this project's other crates. Not a stable API.
#[doc(hidden)]
pub use {
    advice::is_worth_telling,
    body::{read_body, read_object, read_vector},
    error::silence_caught_panics,
    export::{ExportKind, RejectedDocuments, on_one_line},
    input::Input,
    load::{Ledger, holds_folders},
    measure::chart,
    names::{Name, Named, delimiter_named},
    record::{Destination, KeptOrigin, Origin, Problem, Record},
    request::{Doubts, with_lookups},
    stream::name as file_name,
    table::Types,
};

/// The library guide's examples run here, where both of the crates that they use are in reach.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct LibraryGuide;
