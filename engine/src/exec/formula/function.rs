//! One function of a `function_score` in one segment.

use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::codec::number::{NumberKind, from_float, to_float, to_signed};
use crate::error::{Error, Result};
use crate::exec::plan::ComputedSegment;
use crate::exec::script::SegmentScript;
use crate::mapping::{Definition, Field, Resolution};
use crate::numbering::DocId;
use crate::query::{Axis, Function};
use crate::segment::{Descent, DocumentReader, Segment};
use crate::structures::{Column, Dictionary};

pub(super) struct OpenFunction<'a> {
    function: &'a Function,
    field: Option<&'a Field>,
    input: Input<'a>,
}

enum Input<'a> {
    Nothing,
    Numbers(Column<'a>, NumberKind),
    Terms(Column<'a>, Dictionary<'a>),
    /// The stored documents, and the way from them to what is being scored.
    Identities(Box<DocumentReader<'a>>, Descent<'a>),
    Script(Box<SegmentScript<'a>>),
}

pub(super) fn numbers<'a>(field: &Field, segment: &'a Segment) -> Result<Option<(Column<'a>, NumberKind)>> {
    let Some(kind) = field.number_kind() else { return Ok(None) };
    Ok(segment.numbers(&field.name, kind)?.map(|column| (column, kind)))
}

impl<'a> OpenFunction<'a> {
    pub fn new(
        function: &'a Function,
        definition: &'a Definition,
        segment: &ComputedSegment<'a>,
    ) -> Result<Self> {
        let field = match *function {
            Function::FieldValue { field, .. } => field,
            Function::RandomByValue(_, field)
            | Function::Decay { field, .. }
            | Function::Nearness { field, .. } => Some(field),
            Function::Weight | Function::RandomByIdentity(_) | Function::Script(_) => None,
        };
        let (field, view) = (field.map(|id| &definition.fields()[id as usize]), segment.view);
        let input = match (function, field) {
            (Function::Script(script), _) => {
                Some(Input::Script(Box::new(SegmentScript::new(script, definition, view))))
            }
            (Function::RandomByIdentity(_), _) => Descent::new(segment.top, &view.path)?
                .map(|descent| Input::Identities(Box::new(segment.top.documents()), descent)),
            (_, Some(field)) if field.number_kind().is_none() => {
                let terms = view.ordinals(&field.name)?.zip(view.dictionary(&field.name));
                terms.map(|(column, dictionary)| Input::Terms(column, dictionary))
            }
            (_, Some(field)) => numbers(field, view)?.map(|(column, kind)| Input::Numbers(column, kind)),
            (_, None) => None,
        };
        Ok(Self { function, field, input: input.unwrap_or(Input::Nothing) })
    }

    pub fn value(&mut self, doc: DocId, score: f32) -> Result<f64> {
        if let Input::Script(script) = &mut self.input {
            return script.run_scored(doc, score)?.number();
        }
        Ok(match self.function {
            Function::Weight | Function::Script(_) => 1.0,
            Function::FieldValue { factor, modifier, missing, .. } => {
                let own = self.keys(doc).next().map(|(key, kind)| kind.to_f64(key));
                let value = own.or(*missing).ok_or_else(|| {
                    Error::argument(format!("Missing value for field [{}]", self.field_name()))
                        .with_hint("give field_value_factor a \"missing\"")
                })?;
                modifier.apply(value * f64::from(*factor))
            }
            // As many bits as a score holds, so that none rounds up to 1.
            Function::RandomByIdentity(seed) | Function::RandomByValue(seed, _) => {
                (self.hash(doc, *seed)? >> 40) as f64 / f64::from(1 << 24)
            }
            Function::Decay { axis, decay, mode, .. } => {
                let distances =
                    self.keys(doc).map(|(key, kind)| decay.past_offset(distance(axis, key, kind)));
                let mut distances: SmallVec<[u64; 8]> = distances.map(from_float).collect();
                distances.sort_unstable();
                if distances.is_empty() {
                    1.0
                } else {
                    decay.at(to_float(mode.pick(NumberKind::Float, &distances)))
                }
            }
            Function::Nearness { axis, pivot, .. } => {
                let distances = self.keys(doc).map(|(key, kind)| distance(axis, key, kind));
                pivot / (pivot + distances.fold(f64::INFINITY, f64::min))
            }
        })
    }

    fn keys(&self, doc: DocId) -> impl Iterator<Item = (u64, NumberKind)> {
        let numbers =
            if let Input::Numbers(column, kind) = &self.input { Some((column, *kind)) } else { None };
        numbers.into_iter().flat_map(move |(column, kind)| column.values(doc).map(move |key| (key, kind)))
    }

    /// Of what a document is or holds, and never of where it lies.
    fn hash(&mut self, doc: DocId, seed: u64) -> Result<u64> {
        Ok(match &mut self.input {
            Input::Identities(documents, descent) => {
                let parent = descent.parent_of(doc);
                let place = doc.0.wrapping_sub(descent.objects_of(parent.alone()).start.0);
                let (id, routing) = documents.key(parent)?;
                let parts = [id.as_bytes(), routing.unwrap_or(id).as_bytes(), &place.to_le_bytes()];
                parts.iter().fold(seed, |hash, part| xxh3_64_with_seed(part, hash))
            }
            Input::Numbers(column, _) if let Some(key) = column.value_at(doc, 0) => {
                xxh3_64_with_seed(&key.to_le_bytes(), seed)
            }
            Input::Terms(column, dictionary) if let Some(ordinal) = column.value_at(doc, 0) => {
                xxh3_64_with_seed(dictionary.term(ordinal as u32)?.as_bytes(), seed)
            }
            _ => xxh3_64_with_seed(&[], seed),
        })
    }

    fn field_name(&self) -> &str {
        self.field.map_or("an unmapped field", |field| &field.name)
    }

    pub fn describe(&self) -> String {
        let field = self.field_name();
        match self.function {
            Function::Weight => "1".into(),
            Function::FieldValue { factor, modifier, .. } => {
                format!("field value function: {modifier:?}({field} * {factor})")
            }
            Function::RandomByIdentity(_) | Function::RandomByValue(..) => "random score function".into(),
            Function::Decay { .. } => format!("decay function on {field}"),
            Function::Nearness { pivot, .. } => format!("{pivot} / ({pivot} + the distance of {field})"),
            Function::Script(script) => format!("script {:?}", script.source()),
        }
    }
}

fn distance(axis: &Axis, key: u64, kind: NumberKind) -> f64 {
    match axis {
        Axis::Number(origin) => (kind.to_f64(key) - origin).abs(),
        Axis::Date(origin, Resolution::Millis) => to_signed(key).abs_diff(origin.millis) as f64,
        Axis::Date(origin, Resolution::Nanos) => {
            i128::from(to_signed(key)).abs_diff(origin.as_nanos()) as f64 / 1e6
        }
        Axis::Place(ruler) => ruler.distance_to(key),
    }
}
