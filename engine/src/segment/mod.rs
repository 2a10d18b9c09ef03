//! A segment: one immutable file of documents in write order, and the file of its deletions.
//!
//! This module has the parts that every document has (its source, id, sequence number and version) and the table
//! of contents. What a field holds is the business of `fields`.

mod check;
mod contents;
mod deletions;
mod descent;
mod format;
mod id_table;
mod ids;
mod joined;
mod reader;
mod rebuild;
mod sizes;
pub(crate) mod skeleton;
mod stored;
mod view;
mod writer;

pub(crate) use contents::ROUTING_FIELD;
pub(crate) use deletions::{Deletions, DeletionsFile};
pub(crate) use descent::Descent;
pub(crate) use id_table::key_hash;
pub(crate) use joined::{JoinedTerms, TermHome, TermReader, TermSources};
pub(crate) use reader::{DocumentReader, Segment};
pub(crate) use view::SegmentView;
pub(crate) use writer::{FieldsWriter, SegmentFile, SegmentWriter, StoredDocument};
