//! Values that are in no column: those of a script or a range field, and the name of a document's index.
//!
//! They are worked out anew in each pass. Texts have no ordinals, so a first pass lists the different ones.

use foldhash::HashSet;

use super::members::Members;
use super::pass::{Share, pass};
use super::ranked::Scores;
use super::rows::try_visit;
use super::values::Renumber;
use super::{Aggregated, MAX_ANSWER_BYTES, spans};
use crate::codec::number::{NumberKind, from_float, from_signed, to_signed};
use crate::error::{Error, Result};
use crate::exec::SegmentScript;
use crate::fields::FieldData;
use crate::mapping::Instant;
use crate::numbering::DocId;
use crate::query::aggregation::{Computed, Key, ValueSource};
use crate::script::{Runner, Value};
use crate::structures::{Column, Dictionary};

/// The different texts that the members have, ascending.
pub(super) fn texts(source: &ValueSource, members: &dyn Members) -> Result<Vec<String>> {
    let read = |(texts, bytes): &mut (HashSet<String>, usize), share: Share| {
        visit(source, members, share, |_, _, values| {
            for value in values.drain(..) {
                let Key::Text(text) = value else { continue };
                let size = size_of::<String>() + text.len();
                *bytes += if texts.insert(text) { size } else { 0 };
            }
            check_bytes(*bytes)
        })
    };
    let mut texts: Vec<_> =
        pass(members, Default::default, read, |all, more| all.0.extend(more.0))?.0.into_iter().collect();
    check_bytes(texts.iter().map(|text| size_of::<String>() + text.len()).sum())?;
    texts.sort_unstable();
    Ok(texts)
}

fn check_bytes(bytes: usize) -> Result<()> {
    if bytes <= MAX_ANSWER_BYTES {
        return Ok(());
    }
    Err(Error::limit("the script's different values are larger than the limit of 256 MiB"))
}

/// As [`Values`](super::values::Values) visits those of a column. A text's key is its place among `texts`.
pub(super) fn visit_keys(
    source: &ValueSource,
    members: &dyn Members,
    share: Share,
    texts: &[String],
    renumber: Option<Renumber>,
    mut visitor: impl FnMut(&[DocId], &[u32], &[u64]),
) -> Result<()> {
    let (mut docs, mut buckets, mut keys) = (Vec::new(), Vec::new(), Vec::new());
    visit(source, members, share, |doc, bucket, values| {
        keys.clear();
        keys.extend(values.iter().map(|value| match value {
            Key::Number(key) => *key,
            Key::Text(text) => texts.partition_point(|other| other < text) as u64,
        }));
        keys.sort_unstable();
        if let Some(renumber) = renumber {
            renumber(&mut keys);
            keys.dedup();
        }
        docs.clear();
        docs.resize(keys.len(), doc);
        buckets.clear();
        buckets.resize(keys.len(), bucket);
        visitor(&docs, &buckets, &keys);
        Ok(())
    })
}

/// Visits each member with its values, if it has any or not.
pub(super) fn visit(
    source: &ValueSource,
    members: &dyn Members,
    share: Share,
    mut visitor: impl FnMut(DocId, u32, &mut Vec<Key>) -> Result<()>,
) -> Result<()> {
    if let Some(Computed::Spans(spans)) = &source.computed {
        return spans::visit(source, spans, members, share, visitor);
    }
    let (searched, mut values) = (members.root().searched, Vec::new());
    let (index, view) = (searched.index_of(share.segment), searched.segments()[share.segment]);
    let Some(Computed::Script { script, of_values }) = &source.computed else {
        return try_visit(members, share, |docs, buckets| {
            let name = || vec![Key::Text(searched.name(index).into())];
            docs.iter().zip(buckets).try_for_each(|(&doc, &bucket)| visitor(doc, bucket, &mut name()))
        });
    };
    let (root, descent) = searched.root_of(share.segment)?;
    let mut scores = Scores::new(&root, script.reads("_score") && searched.is_scored());
    let mut script = SegmentScript::new(script, searched.definition(index), view);
    let inputs = of_values.then(|| Inputs::open(source, searched, share.segment)).transpose()?;
    try_visit(members, share, |docs, buckets| {
        for (&doc, &bucket) in docs.iter().zip(buckets) {
            searched.check_time()?;
            let score = scores.of(descent.parent_of(doc))?;
            values.clear();
            for input in inputs.as_ref().map_or(Ok(vec![Value::Null]), |inputs| inputs.of(doc))? {
                script.runner.set("_value", input);
                let result = script.run_scored(doc, score)?;
                for item in script.runner.items(&result).iter().filter(|item| **item != Value::Null) {
                    values.push(key_of(item, &script.runner, source)?);
                }
            }
            if values.is_empty() {
                values.extend(source.missing.clone());
            }
            visitor(doc, bucket, &mut values)?;
        }
        Ok(())
    })
}

fn key_of(value: &Value, runner: &Runner, source: &ValueSource) -> Result<Key> {
    let number = match (value, source.kind) {
        (_, None) => return source.term_of(&runner.spell(value)?),
        (Value::Bool(truth), _) => f64::from(*truth),
        _ => value.number()?,
    };
    if !number.is_finite() {
        return Err(Error::argument(format!("the script gave {number}, which cannot be aggregated")));
    }
    Ok(Key::Number(match (value, source.kind) {
        (Value::Huge(huge), Some(NumberKind::Unsigned)) => *huge,
        (_, Some(NumberKind::Unsigned)) => value.as_i64().map_or(number as u64, |whole| whole.max(0) as u64),
        (_, Some(NumberKind::Signed)) => from_signed(value.as_i64().unwrap_or(number as i64)),
        _ => from_float(number),
    }))
}

/// The field whose values a script gets as `_value`.
struct Inputs<'a> {
    source: &'a ValueSource,
    column: Option<Column<'a>>,
    terms: Option<Dictionary<'a>>,
    /// `None` for keywords.
    kind: Option<NumberKind>,
    in_nanos: bool,
}

impl<'a> Inputs<'a> {
    fn open(source: &'a ValueSource, searched: &'a Aggregated, segment: usize) -> Result<Self> {
        let (view, index) = (searched.segments()[segment], searched.index_of(segment));
        let field = &source.fields[index];
        let kind = view.field(field).and_then(FieldData::as_numbers).map(|numbers| numbers.kind);
        let column = kind.map_or_else(|| view.ordinals(field), |kind| view.numbers(field, kind))?;
        Ok(Self { source, column, terms: view.dictionary(field), kind, in_nanos: source.in_nanos[index] })
    }

    fn of(&self, doc: DocId) -> Result<Vec<Value>> {
        let value = |key: u64| {
            Ok(match (self.kind, &self.terms) {
                _ if self.in_nanos => Value::Double(Instant::at_nanos(to_signed(key)).millis as f64),
                (Some(kind), _) => Value::Double(kind.to_f64(key)),
                (None, Some(terms)) => self.source.value_of(terms.term(key as u32)?).as_str().into(),
                (None, None) => Value::Null,
            })
        };
        self.column.iter().flat_map(|column| column.values(doc)).map(value).collect()
    }
}
