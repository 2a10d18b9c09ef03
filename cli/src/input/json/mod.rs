//! JSON files to records: plain documents, exported hits, or bulk actions.

mod action;
mod split;

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::Result;
use serde::Deserialize;
use serde_json::value::RawValue;
use shardwell::source_key;

pub use split::{Layout, skip_comments};

use super::options::{Format, Options};
use super::record::{Action, Origin, Problem, Record, Shape, Sink, quoted};
use super::window::Window;
use crate::output::{self, closest, shell_word};
use action::Metadata;
use split::Piece;

/// An object's members, unparsed.
type Members<'a> = BTreeMap<String, &'a RawValue>;

pub fn read(window: Window, layout: Layout, options: &Options, sink: &mut dyn Sink) -> Result<()> {
    let file = window.name();
    let shape = options.format.and_then(|format| match format {
        Format::Bulk => Some(Shape::Bulk),
        Format::Hits => Some(Shape::Hits),
        Format::Ndjson => Some(Shape::Documents),
        _ => None,
    });
    let mut reader = Reader {
        file: &file,
        options,
        sink,
        shape,
        waiting: None,
        indexes: Vec::new(),
        list: None,
        pieces: 0,
    };
    split::split(window, layout, |piece| reader.piece(piece))?;
    reader.finish()
}

struct Reader<'a> {
    file: &'a str,
    options: &'a Options,
    sink: &'a mut dyn Sink,
    /// Decided by the first valid object.
    shape: Option<Shape>,
    waiting: Option<Waiting>,
    /// The first two distinct `_index` values.
    indexes: Vec<String>,
    /// The key of a list of objects that makes up most of the first document.
    list: Option<String>,
    pieces: u64,
}

/// A bulk action whose document is yet to come.
struct Waiting {
    line: u64,
    text: String,
    metadata: Result<Metadata, Problem>,
}

impl<'a> Reader<'a> {
    fn piece(&mut self, piece: Piece<'_>) -> Result<()> {
        self.pieces += 1;
        if self.shape.is_none() {
            self.shape = piece.text.as_ref().ok().and_then(|text| self.shape_of(text));
        }
        let shape = self.shape.unwrap_or(Shape::Documents);
        let origin = Origin { file: self.file, line: piece.line, shape, heading: &[], text: piece.bytes };
        match (shape, piece.text) {
            (Shape::Bulk, text) => self.bulk_line(text, origin),
            (_, Err(problem)) => self.sink.reject(origin, problem),
            (Shape::Hits, Ok(text)) => match read_hit(text) {
                Ok((metadata, source)) => self.emit(&metadata, source, origin),
                Err(problem) => self.sink.reject(origin, problem),
            },
            (_, Ok(text)) => self.emit(&Metadata::PLAIN, text, origin),
        }
    }

    fn shape_of(&mut self, text: &str) -> Option<Shape> {
        let members: Members = serde_json::from_str(text).ok()?;
        if members.contains_key("_source") {
            return Some(Shape::Hits);
        }
        if action::read(text).is_some() {
            return Some(Shape::Bulk);
        }
        let is_list =
            |value: &str| value.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with('{'));
        let list =
            members.into_iter().find(|(_, value)| is_list(value.get()) && value.get().len() > text.len() / 2);
        self.list = list.map(|(key, _)| key);
        Some(Shape::Documents)
    }

    fn bulk_line(&mut self, text: Result<&str, Problem>, origin: Origin<'_>) -> Result<()> {
        if let Ok(text) = text
            && let Some((action, metadata)) = action::read(text)
        {
            self.reject_waiting()?;
            return match metadata {
                Ok(metadata) if action == Action::Delete => self.emit(&metadata, "", origin),
                Err(problem) if action == Action::Delete => self.sink.reject(origin, problem),
                metadata => {
                    self.waiting = Some(Waiting { line: origin.line, text: text.to_owned(), metadata });
                    Ok(())
                }
            };
        }
        let Some(waiting) = self.waiting.take() else {
            let stray = || Problem::new("a bulk action (index, create, update or delete) must come here");
            return self.sink.reject(origin, text.err().unwrap_or_else(stray));
        };
        let origin = Origin { heading: waiting.text.as_bytes(), ..origin };
        match (waiting.metadata, text) {
            (Ok(metadata), Ok(text)) => self.emit(&metadata, text, origin),
            (Err(problem), _) => self.sink.reject(Origin { line: waiting.line, ..origin }, problem),
            (_, Err(problem)) => self.sink.reject(origin, problem),
        }
    }

    fn reject_waiting(&mut self) -> Result<()> {
        let Some(Waiting { line, text, .. }) = self.waiting.take() else { return Ok(()) };
        let origin =
            Origin { file: self.file, line, shape: Shape::Bulk, heading: &[], text: text.as_bytes() };
        self.sink.reject(origin, Problem::new("the action has no document after it"))
    }

    fn emit(&mut self, metadata: &Metadata, source: &str, origin: Origin<'_>) -> Result<()> {
        if let Some(index) = &metadata.index
            && self.indexes.len() < 2
            && !self.indexes.contains(index)
        {
            self.indexes.push(index.clone());
        }
        let Metadata { action, condition, .. } = *metadata;
        let is_document = matches!(action, Action::Index | Action::Create);
        let find = |flag, field: &'a Option<String>, given| match field {
            Some(field) if is_document => key(source, flag, field, given).map(Some),
            _ => Ok(given.map(Cow::Borrowed)),
        };
        let keys = find("--id-field", &self.options.id_field, metadata.id.as_deref()).and_then(|id| {
            Ok((id, find("--routing-field", &self.options.routing_field, metadata.routing.as_deref())?))
        });
        match keys {
            Ok((id, routing)) => {
                let (id, routing) = (id.as_deref(), routing.as_deref());
                self.sink.record(Record { action, id, routing, condition, source, origin })
            }
            Err(problem) => self.sink.reject(origin, problem),
        }
    }

    fn finish(mut self) -> Result<()> {
        self.reject_waiting()?;
        let file = self.file;
        if let [first, second] = &self.indexes[..] {
            let (first, second) = (quoted(first), quoted(second));
            output::warn(format_args!(
                "{file} names several indexes ({first}, {second}); all goes into this one"
            ));
        }
        match (self.pieces, self.list) {
            (0, _) => output::warn(format_args!("{file} has no documents")),
            (1, Some(key)) => {
                output::warn(format_args!(
                    "{file} is one document, most of which is the list {}",
                    quoted(&key)
                ));
                let filter = format!(".[{}][]", serde_json::Value::from(key));
                output::hint(format_args!(
                    "to load each item as a document, pipe in: jq -c {} FILE",
                    shell_word(&filter)
                ));
            }
            _ => {}
        }
        Ok(())
    }
}

/// The value of the field that `flag` names, or else what the hit or action has `given`.
fn key<'a>(
    source: &'a str,
    flag: &str,
    field: &str,
    given: Option<&'a str>,
) -> Result<Cow<'a, str>, Problem> {
    source_key(source, field)?.or(given.map(Cow::Borrowed)).ok_or_else(|| {
        let members: Members = match serde_json::from_str(source) {
            Ok(members) => members,
            Err(cause) => return Problem::invalid_json(&cause),
        };
        let meant = closest(field, members.keys().map(String::as_str)).filter(|meant| *meant != field);
        Problem {
            message: format!("the document has no value for {flag} {}", quoted(field)),
            hint: meant.map(|meant| format!("did you mean {}?", quoted(meant))),
        }
    })
}

/// One line of an export or of elasticdump. Its other members, such as `_score`, describe the search.
#[derive(Deserialize)]
struct Hit<'a> {
    #[serde(rename = "_index")]
    index: Option<String>,
    #[serde(rename = "_id", borrow)]
    id: Option<&'a RawValue>,
    #[serde(rename = "_routing", alias = "routing", borrow)]
    routing: Option<&'a RawValue>,
    #[serde(rename = "_source", borrow)]
    source: Option<&'a RawValue>,
    /// Older versions of Elasticsearch put `_routing` here.
    #[serde(borrow)]
    fields: Option<Members<'a>>,
}

fn read_hit(text: &str) -> Result<(Metadata, &str), Problem> {
    let hit: Hit = serde_json::from_str(text).map_err(|cause| Problem::invalid_json(&cause))?;
    let source = hit.source.ok_or_else(|| Problem::new("the hit has no \"_source\""))?;
    let routing = hit.routing.or_else(|| hit.fields?.remove("_routing"));
    let text_of = |name, value: Option<&RawValue>| value.map_or(Ok(None), |value| action::text(name, value));
    let (id, routing) = (text_of("_id", hit.id)?, text_of("_routing", routing)?);
    Ok((Metadata { index: hit.index, id, routing, ..Metadata::PLAIN }, source.get()))
}
