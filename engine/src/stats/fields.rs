//! The space that each field takes, and what might be done without.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::bm25::FieldTotals;
use crate::error::Result;
use crate::snapshot::Snapshot;

/// Checksums, sequence numbers, versions and deletions.
const REST: &str = "_other";
/// What takes less than one part in this many is not worth a reindex.
const NOTABLE_FRACTION: u64 = 50;
/// From this many words on average, a value is a sentence, by which nobody groups or sorts.
const PROSE_WORDS: u64 = 8;

/// One field's share of an index's files.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FieldStats {
    /// Its name; or `_source`, `_id`, `_routing`, or `_other` for the index's own bookkeeping.
    pub field: String,
    /// Its type, if the mapping has it.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub type_name: Option<&'static str>,
    /// Its terms, postings and column. A value that `_source` gets back from a column counts here alone.
    pub bytes: u64,
    /// How it might take less, and at what price. It names the command's flags.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
}

impl Snapshot {
    /// The space of each field, the largest first. It adds up to [`Stats::bytes`](crate::Stats::bytes).
    pub fn field_stats(&self) -> Result<Vec<FieldStats>> {
        let mut sizes = BTreeMap::from([("_source".to_owned(), 0u64), ("_id".to_owned(), 0)]);
        for view in self.segments() {
            view.for_each_size(&mut |name, bytes| {
                let size = sizes.entry(name.to_owned()).or_default();
                *size = size.saturating_add(bytes);
            })?;
        }
        let total = self.manifest().layout.bytes();
        sizes.insert(REST.to_owned(), sizes.values().fold(total, |rest, &bytes| rest.saturating_sub(bytes)));
        let describe = |(field, bytes): (String, u64)| FieldStats {
            type_name: self.definition().field_type(&field),
            advice: self.advice_on(&field).filter(|_| bytes > total / NOTABLE_FRACTION),
            field,
            bytes,
        };
        let mut fields: Vec<_> = sizes.into_iter().map(describe).collect();
        fields.sort_by_key(|field| Reverse(field.bytes));
        Ok(fields)
    }

    fn advice_on(&self, field: &str) -> Option<String> {
        let is = |name: &str, wanted: &str| self.definition().field_type(name) == Some(wanted);
        let parent = field.rsplit_once('.').map_or("", |(parent, _)| parent);
        if field == "_source" {
            return self.advice_on_source().map(str::to_owned);
        }
        if is(field, "keyword") && is(parent, "text") {
            let FieldTotals { docs, tokens } = self.totals_of(parent);
            let advice = format!(
                "a second copy of prose, for grouping and sorting by it; `reindex --drop {field}` frees what _source does not need"
            );
            return (tokens >= docs.saturating_mul(PROSE_WORDS)).then_some(advice);
        }
        if is(field, "text") && is(&format!("{field}.keyword"), "keyword") {
            let FieldTotals { docs, tokens } = self.totals_of(field);
            let advice =
                format!("if whole values are enough to search by, `reindex --type {field}=keyword` frees it");
            return (tokens < docs.saturating_mul(PROSE_WORDS)).then_some(advice);
        }
        None
    }

    fn advice_on_source(&self) -> Option<&'static str> {
        if self.definition().settings()["index"]["codec"] == "best_compression" {
            None
        } else if self.segments().iter().all(|view| view.is_packed_tightly()) {
            Some("a reindex to the codec best_compression makes it smaller, and slower to fetch from")
        } else {
            Some("`merge` compresses it more tightly")
        }
    }

    fn totals_of(&self, field: &str) -> FieldTotals {
        self.segments().iter().map(|view| view.live_totals(field)).fold(
            FieldTotals::default(),
            |sum, part| FieldTotals {
                docs: sum.docs.saturating_add(part.docs),
                tokens: sum.tokens.saturating_add(part.tokens),
            },
        )
    }
}
