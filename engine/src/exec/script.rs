//! A script over the documents of one segment, or over the objects of one of its levels.

use jiff::Timestamp;

use crate::codec::number::{NumberKind, to_float, to_signed};
use crate::error::{Error, Result};
use crate::fields::vectors::Vectors;
use crate::geo::GeoPoint;
use crate::json::brief;
use crate::mapping::{Definition, Field, Meaning, Resolution};
use crate::numbering::DocId;
use crate::script::{Document, Runner, Script, Value};
use crate::segment::Segment;
use crate::structures::{Column, Dictionary};

/// Runs a script with `doc`. Other inputs are set, and lists in a result are read, through the `runner`.
pub(crate) struct SegmentScript<'a> {
    pub runner: Runner,
    columns: Columns<'a>,
}

/// The fields that the script has asked for so far.
struct Columns<'a> {
    definition: &'a Definition,
    segment: &'a Segment,
    opened: Vec<Opened<'a>>,
    doc: DocId,
    /// The last that was read.
    vector: Vec<f32>,
}

struct Opened<'a> {
    /// As the script names it, which may be by an alias.
    name: String,
    field: &'a Field,
    column: Option<Column<'a>>,
    dictionary: Option<Dictionary<'a>>,
    vectors: Option<Vectors<'a>>,
}

impl<'a> SegmentScript<'a> {
    pub fn new(script: &Script, definition: &'a Definition, segment: &'a Segment) -> Self {
        Self {
            runner: script.runner(),
            columns: Columns { definition, segment, opened: Vec::new(), doc: DocId(0), vector: Vec::new() },
        }
    }

    pub fn run(&mut self, doc: DocId) -> Result<Value> {
        self.columns.doc = doc;
        self.runner.run(&mut self.columns)
    }

    /// For a script that decides whether a document matches. An expression says so with any number but 0.
    pub fn run_test(&mut self, doc: DocId) -> Result<bool> {
        let result = self.run(doc)?;
        self.runner.truth(&result)
    }

    /// With `_score`.
    pub fn run_scored(&mut self, doc: DocId, score: f32) -> Result<Value> {
        self.runner.set("_score", Value::Double(score.into()));
        self.run(doc)
    }
}

impl Document for Columns<'_> {
    fn has_field(&self, name: &str) -> bool {
        self.definition.field(name).is_some()
    }

    fn field(&mut self, name: &str) -> Result<usize> {
        if let Some(place) = self.opened.iter().position(|opened| opened.name == name) {
            return Ok(place);
        }
        let field = self.definition.field(name).ok_or_else(|| {
            Error::argument(format!("the script failed: no field found for [{}] in mapping", brief(&name)))
                .suggesting(name, self.definition.field_names())
        })?;
        let field = match field.meaning() {
            Meaning::Points if field.doc_values => field,
            _ if field.vectors().is_some() => field,
            _ => crate::query::with_column(field, self.definition, "read by a script")?,
        };
        let (column, dictionary) = match field.number_kind() {
            Some(kind) => (self.segment.numbers(&field.name, kind)?, None),
            None => (self.segment.ordinals(&field.name)?, self.segment.dictionary(&field.name)),
        };
        let vectors = self.segment.vectors(&field.name)?;
        self.opened.push(Opened { name: name.into(), field, column, dictionary, vectors });
        Ok(self.opened.len() - 1)
    }

    fn count(&self, field: usize) -> usize {
        let Opened { column, vectors, .. } = &self.opened[field];
        let of_vectors = || vectors.and_then(|vectors| vectors.row_of(self.doc)).is_some().into();
        column.as_ref().map_or_else(of_vectors, |column| column.values(self.doc).len())
    }

    fn vector(&mut self, field: usize) -> Result<&[f32]> {
        let Opened { name, field, vectors, .. } = &self.opened[field];
        if field.vectors().is_none() {
            return Err(Error::argument(format!("the script failed: the {field} holds no vectors")));
        }
        let found = vectors.and_then(|vectors| Some((vectors, vectors.row_of(self.doc)?)));
        let (vectors, row) = found.ok_or_else(|| no_value(name))?;
        vectors.read(row, &mut self.vector).map(|()| &*self.vector)
    }

    fn value(&self, field: usize, index: usize) -> Result<Value> {
        let Opened { name, field, column, dictionary, .. } = &self.opened[field];
        if field.vectors().is_some() {
            return Err(Error::argument(format!(
                "the script failed: the {field} is read as doc['{name}'].vectorValue"
            )));
        }
        let key = column
            .as_ref()
            .and_then(|column| column.value_at(self.doc, index))
            .ok_or_else(|| no_value(name))?;
        let date = |nanos: i128| {
            let date = Timestamp::from_nanosecond(nanos).map(Value::Date);
            date.map_err(|_| Error::argument("the script failed: a date is past the year 9999"))
        };
        Ok(match (field.meaning(), dictionary, field.number_kind()) {
            (Meaning::Coded(coding), Some(terms), _) => coding.value(terms.term(key as u32)?).as_str().into(),
            (_, Some(terms), _) => terms.term(key as u32)?.as_str().into(),
            (Meaning::Boolean, ..) => Value::Bool(to_signed(key) != 0),
            (Meaning::Points, ..) => Value::Point(GeoPoint::of_key(key)),
            (Meaning::Date(_, Resolution::Millis), ..) => date(i128::from(to_signed(key)) * 1_000_000)?,
            (Meaning::Date(_, Resolution::Nanos), ..) => date(to_signed(key).into())?,
            (.., Some(NumberKind::Float)) => Value::Double(to_float(key)),
            (.., Some(NumberKind::Unsigned)) => i64::try_from(key).map_or(Value::Huge(key), Value::Long),
            _ => Value::Long(to_signed(key)),
        })
    }
}

fn no_value(name: &str) -> Error {
    Error::argument(format!("the script failed: a document doesn't have a value for the field [{name}]"))
        .with_hint(format!("test for that with doc['{name}'].size() == 0"))
}
