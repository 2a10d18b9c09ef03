//! Gives each document of a JSON file its id and routing key, and hands it on.

use std::borrow::Cow;

use shardwell::{BulkVerb, source_key};

use super::Members;
use super::action::Metadata;
use super::own_id::OwnId;
use crate::error::{Error, Result};
use crate::observer::{Notice, Notify};
use crate::options::Options;
use crate::record::{Origin, Problem, Record, Sink, quoted};

/// Where a record's own `_id` is kept when `--id-field` gives the document another.
const SPARE_ID: &str = "original_id";

pub struct Emitter<'a> {
    options: &'a Options,
    sink: &'a mut Sink<'a>,
    notify: Notify<'a>,
    /// The first two distinct `_index` values.
    indexes: Vec<String>,
    has_told_of_own_ids: bool,
}

impl<'a> Emitter<'a> {
    pub fn new(options: &'a Options, sink: &'a mut Sink<'a>, notify: Notify<'a>) -> Self {
        Self { options, sink, notify, indexes: Vec::new(), has_told_of_own_ids: false }
    }

    pub fn reject(&mut self, origin: Origin<'_>, problem: Problem) -> Result<()> {
        self.sink.reject(origin, problem)
    }

    pub fn unparsed(&mut self) {
        self.sink.unparsed();
    }

    /// A document that the reader has made itself.
    pub fn made(&mut self, source: &[u8], origin: Origin<'_>) -> Result<()> {
        self.emit(&Metadata::plain(), str::from_utf8(source).map_err(Error::input)?, origin)
    }

    /// A document that no hit or action describes.
    pub fn plain(&mut self, text: &str, origin: Origin<'_>) -> Result<()> {
        let Some(own) = OwnId::find(text) else { return self.emit(&Metadata::plain(), text, origin) };
        let id = match self.options.id_field.as_deref() {
            None => Ok(own.text()),
            Some(field @ "_id") => own.text().map(Some).ok_or_else(|| no_key(text, "--id-field", field)),
            Some(field) => key(text, "--id-field", field, None).map(|id| Some(id.into_owned())),
        };
        let (id, routing) = match id.and_then(|id| Ok((id, self.routing(text, None)?))) {
            Ok(keys) => keys,
            Err(problem) => return self.reject(origin, problem),
        };
        let is_own = id == own.text();
        if !std::mem::replace(&mut self.has_told_of_own_ids, true) {
            (self.notify)(Notice::note(if is_own {
                format!("{origin}: \"_id\" is the document's id, and is taken out of its source")
            } else {
                format!("{origin}: \"_id\" is kept as the field {SPARE_ID:?}, since --id-field gives the id")
            }));
        }
        let source = &if is_own { own.removed() } else { own.renamed(SPARE_ID) };
        self.sink.record(Record::document(id.as_deref(), routing.as_deref(), source, origin))
    }

    pub(super) fn emit(&mut self, metadata: &Metadata, source: &str, origin: Origin<'_>) -> Result<()> {
        if let Some(index) = &metadata.index
            && self.indexes.len() < 2
            && !self.indexes.contains(index)
        {
            self.indexes.push(index.clone());
        }
        let Metadata { verb, condition, .. } = *metadata;
        let (id, routing) = (metadata.id.as_deref(), metadata.routing.as_deref());
        let keys = match verb {
            BulkVerb::Index | BulkVerb::Create => {
                self.id(source, id).and_then(|id| Ok((id, self.routing(source, routing)?)))
            }
            BulkVerb::Update | BulkVerb::Delete => Ok((id.map(Cow::Borrowed), routing.map(Cow::Borrowed))),
        };
        match keys {
            Ok((id, routing)) => {
                let (id, routing) = (id.as_deref(), routing.as_deref());
                self.sink.record(Record { verb, id, routing, condition, source, origin })
            }
            Err(problem) => self.reject(origin, problem),
        }
    }

    fn id<'s>(&self, source: &'s str, given: Option<&'s str>) -> Result<Option<Cow<'s, str>>, Problem> {
        let Some(field) = &self.options.id_field else { return Ok(given.map(Cow::Borrowed)) };
        key(source, "--id-field", field, given).map(Some)
    }

    fn routing<'s>(&self, source: &'s str, given: Option<&'s str>) -> Result<Option<Cow<'s, str>>, Problem> {
        let Some(field) = &self.options.routing_field else { return Ok(given.map(Cow::Borrowed)) };
        key(source, "--routing-field", field, given).map(Some)
    }

    pub fn finish(self, file: &str) {
        if let [first, second] = &self.indexes[..] {
            let (first, second) = (quoted(first), quoted(second));
            (self.notify)(Notice::warning(format_args!(
                "{file} names several indexes ({first}, {second}); all goes into this one"
            )));
        }
    }
}

/// The value of the field that `flag` names, or else what the hit or action has `given`.
fn key<'a>(
    source: &'a str,
    flag: &str,
    field: &str,
    given: Option<&'a str>,
) -> Result<Cow<'a, str>, Problem> {
    source_key(source, field)?.or(given.map(Cow::Borrowed)).ok_or_else(|| no_key(source, flag, field))
}

fn no_key(source: &str, flag: &str, field: &str) -> Problem {
    let members: Members = match serde_json::from_str(source) {
        Ok(members) => members,
        Err(cause) => return Problem::invalid_json(&cause),
    };
    let meant =
        shardwell::closest_name(field, members.keys().map(String::as_str)).filter(|meant| *meant != field);
    Problem {
        message: format!("the document has no value for {flag} {}", quoted(field)),
        hint: meant.map(|meant| format!("did you mean {}?", quoted(meant))),
    }
}
