//! What `_termvectors` asks to know of a document's terms.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::options::required_scalar;
use crate::deadline::{Supervision, Supervisor};
use crate::error::Result;
use crate::json::{self, Object};
use crate::limits;

/// The options of [`Snapshot::term_vectors`](crate::Snapshot::term_vectors). The default gives positions, offsets and
/// the statistics of fields, for the fields whose mapping has a `term_vector`.
#[derive(Clone, Debug)]
#[must_use]
pub struct TermVectorsRequest {
    /// Names or patterns.
    pub(crate) fields: Vec<String>,
    pub(crate) positions: bool,
    pub(crate) offsets: bool,
    pub(crate) field_statistics: bool,
    pub(crate) term_statistics: bool,
    /// Fields, each with the name of the analyzer that takes the place of its own.
    pub(crate) analyzers: Vec<(String, String)>,
    pub(crate) filter: Option<TermsFilter>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) supervision: Option<Supervision>,
}

/// Keeps the terms that say most about the document, as `more_like_this` picks them.
#[derive(Clone, Debug)]
pub(crate) struct TermsFilter {
    pub most: usize,
    pub term_freqs: RangeInclusive<u64>,
    pub doc_freqs: RangeInclusive<u64>,
    pub word_lengths: RangeInclusive<u64>,
}

impl Default for TermVectorsRequest {
    fn default() -> Self {
        Self {
            fields: Vec::new(),
            positions: true,
            offsets: true,
            field_statistics: true,
            term_statistics: false,
            analyzers: Vec::new(),
            filter: None,
            timeout: None,
            supervision: None,
        }
    }
}

impl TermVectorsRequest {
    /// Reads the body of `_termvectors`, without the keys that name the document.
    pub fn from_value(body: &Value) -> Result<Self> {
        let (mut options, default) = (Object::new("termvectors", body)?, Self::default());
        let fields = options.strings("fields")?.unwrap_or_default();
        limits::check_clauses(fields.len())?;
        // No token has a payload.
        options.boolean("payloads")?;
        let analyzers =
            options.get("per_field_analyzer").map(|named| json::entries("per_field_analyzer", named));
        let analyzers = analyzers.transpose()?;
        limits::check_clauses(analyzers.map_or(0, |named| named.len()))?;
        let this = Self {
            fields: fields.into_iter().map(str::to_owned).collect(),
            positions: options.boolean("positions")?.unwrap_or(default.positions),
            offsets: options.boolean("offsets")?.unwrap_or(default.offsets),
            field_statistics: options.boolean("field_statistics")?.unwrap_or(default.field_statistics),
            term_statistics: options.boolean("term_statistics")?.unwrap_or(default.term_statistics),
            analyzers: analyzers
                .into_iter()
                .flatten()
                .map(|(field, name)| Ok((field.clone(), required_scalar("per_field_analyzer", name)?)))
                .collect::<Result<_>>()?,
            filter: options.get("filter").map(TermsFilter::read).transpose()?,
            ..default
        };
        options.finish(&[]).map(|()| this)
    }

    /// Asks for a field, or for those that fit a pattern, beside any asked for before.
    pub fn field(mut self, name: impl Into<String>) -> Self {
        self.fields.push(name.into());
        self
    }

    /// Has each term say how often the index has it.
    pub fn term_statistics(self, term_statistics: bool) -> Self {
        Self { term_statistics, ..self }
    }

    /// Fails with an error of kind `Timeout` once it has run this long.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout: Some(timeout), ..self }
    }

    /// Lets another part of the program end it, or limit its memory.
    pub fn supervised_by(self, supervisor: Arc<dyn Supervisor>) -> Self {
        Self { supervision: Some(Supervision::new(supervisor)), ..self }
    }
}

impl TermsFilter {
    fn read(value: &Value) -> Result<Self> {
        let mut options = Object::new("filter", value)?;
        let mut between = |least, most| -> Result<_> {
            Ok(options.count(least)?.unwrap_or(0)
                ..=options.count(most)?.filter(|&most| most > 0).unwrap_or(u64::MAX))
        };
        let this = Self {
            term_freqs: between("min_term_freq", "max_term_freq")?,
            doc_freqs: between("min_doc_freq", "max_doc_freq")?,
            word_lengths: between("min_word_length", "max_word_length")?,
            most: options.count("max_num_terms")?.unwrap_or(25),
        };
        options.finish(&[]).map(|()| this)
    }
}
