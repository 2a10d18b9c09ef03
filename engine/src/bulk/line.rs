//! Reads one action line.
//!
//! Values are kept as their text and not put in a JSON tree, so that the id `1.0` or `1e3` keeps its spelling.

use std::borrow::Cow;
use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use smallvec::SmallVec;

use super::action::no_id;
use super::{BulkAction, BulkVerb, WriteCondition};
use crate::error::{Error, ErrorKind, Result};
use crate::json::{self, brief};
use crate::query::SourceFilter;

/// Elasticsearch's keys for an action that are not implemented.
const UNSUPPORTED: [&str; 4] = ["pipeline", "require_data_stream", "dynamic_templates", "parent"];

/// A line in the shape of an action, `{"VERB": {…}}`, whose options are not yet read.
#[derive(Clone, Debug)]
pub struct BulkLine<'a> {
    verb: BulkVerb,
    members: Members<'a>,
}

/// The keys of an object with the text of their values, in order. Few actions have more than four.
#[derive(Clone, Debug)]
struct Members<'a>(SmallVec<[(Cow<'a, str>, &'a RawValue); 4]>);

/// An action's options as text, under one name each.
#[derive(Default)]
struct Options<'a> {
    index: Option<Cow<'a, str>>,
    id: Option<Cow<'a, str>>,
    routing: Option<Cow<'a, str>>,
    op_type: Option<Cow<'a, str>>,
    if_seq_no: Option<Cow<'a, str>>,
    if_primary_term: Option<Cow<'a, str>>,
    version: Option<Cow<'a, str>>,
    version_type: Option<Cow<'a, str>>,
    require_alias: Option<Cow<'a, str>>,
    source: Option<Box<SourceFilter>>,
}

impl<'a> BulkLine<'a> {
    /// A line of any other shape is an error of kind [`Syntax`](ErrorKind::Syntax).
    pub fn read(line: &'a str) -> Result<Self> {
        let mut reader = serde_json::Deserializer::from_str(line);
        let read = reader.deserialize_map(LineVisitor).and_then(|read| reader.end().map(|()| read));
        read.map_err(|cause| Error::syntax(cause.to_string()))
    }

    /// The verb as it is written.
    pub fn verb(&self) -> BulkVerb {
        self.verb
    }

    /// Whether this is hardly a document that happens to have a field called `index` or `create`: it has no
    /// options, or one that only an action would have.
    pub fn is_unmistakable(&self) -> bool {
        let is_telling = |key: &str| {
            key.starts_with('_')
                || matches!(key, "routing" | "op_type" | "require_alias")
                || UNSUPPORTED.contains(&key)
        };
        self.members.0.is_empty() || self.members.0.iter().any(|(key, _)| is_telling(key))
    }

    /// Reads the options.
    ///
    /// | Kind of error | For |
    /// |---|---|
    /// | [`Syntax`](ErrorKind::Syntax) | A key that is unknown or repeated, or a value of the wrong type |
    /// | [`Unsupported`](ErrorKind::Unsupported) | A key of Elasticsearch's that is not implemented |
    /// | [`InvalidAction`](ErrorKind::InvalidAction) | An update or a delete without an id |
    pub fn action(&self) -> Result<BulkAction<'a>> {
        let options = Options::read(&self.members)?;
        let verb = match (self.verb, options.op_type.as_deref()) {
            (verb, None) => verb,
            (BulkVerb::Index | BulkVerb::Create, Some("create")) => BulkVerb::Create,
            // As in Elasticsearch, `create` never overwrites.
            (verb @ (BulkVerb::Index | BulkVerb::Create), Some("index")) => verb,
            (BulkVerb::Index | BulkVerb::Create, Some(other)) => {
                return Err(Error::syntax(format!(
                    "[op_type] must be index or create, not {:?}",
                    brief(&other)
                )));
            }
            (BulkVerb::Update | BulkVerb::Delete, Some(_)) => {
                return Err(Error::syntax("[op_type] is only for the actions index and create"));
            }
        };
        if options.id.is_none() && matches!(verb, BulkVerb::Update | BulkVerb::Delete) {
            return Err(no_id());
        }
        let condition = options.condition();
        let requires_alias = options.require_alias.map(|flag| flag.parse()).transpose();
        let requires_alias =
            requires_alias.map_err(|_| Error::syntax("[require_alias] must be true or false"))?;
        if options.source.is_some() && verb != BulkVerb::Update {
            return Err(Error::syntax("[_source] is only for the action update"));
        }
        let Options { index, id, routing, source: wanted_source, .. } = options;
        Ok(BulkAction { verb, index, id, routing, condition, requires_alias, wanted_source })
    }
}

impl<'a> Options<'a> {
    fn read(members: &Members<'a>) -> Result<Self> {
        let mut options = Self::default();
        for (key, value) in &members.0 {
            let option = match &**key {
                "_index" => &mut options.index,
                "_id" => &mut options.id,
                "routing" | "_routing" => &mut options.routing,
                "require_alias" => &mut options.require_alias,
                "op_type" => &mut options.op_type,
                "if_seq_no" => &mut options.if_seq_no,
                "if_primary_term" => &mut options.if_primary_term,
                "version" | "_version" => &mut options.version,
                "version_type" | "_version_type" => &mut options.version_type,
                "_source" => {
                    let filter = SourceFilter::from_value(&json::parse(value.get(), "[_source]")?)?;
                    options.source = Some(Box::new(filter));
                    continue;
                }
                // An index has one type.
                "_type" => continue,
                // An update never meets a conflict that a retry would cure.
                "retry_on_conflict" | "_retry_on_conflict" => {
                    let retries = text_of(key, value)?;
                    whole_number(key, retries.as_deref())
                        .map_err(|error| error.with_kind(ErrorKind::Syntax))?;
                    continue;
                }
                key if UNSUPPORTED.contains(&key) => {
                    return Err(Error::unsupported(format!("the action's key {key:?} is not supported")));
                }
                key => return Err(Error::syntax(format!("the action has an unknown key {:?}", brief(&key)))),
            };
            let Some(given) = text_of(key, value)? else { continue };
            if option.as_ref().is_some_and(|earlier| *earlier != given) {
                return Err(Error::syntax(format!("the action has two values for {key:?}")));
            }
            *option = Some(given);
        }
        Ok(options)
    }

    fn condition(&self) -> Result<WriteCondition> {
        WriteCondition::new(
            whole_number("if_seq_no", self.if_seq_no.as_deref())?,
            whole_number("if_primary_term", self.if_primary_term.as_deref())?,
            whole_number("version", self.version.as_deref())?,
            self.version_type.as_deref(),
        )
    }
}

/// A string, or a number or a boolean as it is spelt: clients send ids and routing keys as any of them.
fn text_of<'a>(key: &str, value: &'a RawValue) -> Result<Option<Cow<'a, str>>> {
    let wrong_type = || Error::syntax(format!("{key:?} must be a string"));
    let json = value.get();
    match json.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(plain) if !plain.contains('\\') => Ok(Some(plain.into())),
        Some(_) => serde_json::from_str(json).map_err(|_| wrong_type()),
        None if json == "null" => Ok(None),
        None if json.starts_with(['{', '[']) => Err(wrong_type()),
        None => Ok(Some(json.into())),
    }
}

fn whole_number(key: &str, digits: Option<&str>) -> Result<Option<u64>> {
    let Some(digits) = digits else { return Ok(None) };
    match digits.parse() {
        Ok(number) => Ok(Some(number)),
        Err(_) => Err(Error::argument(format!("{key:?} must be a whole number, zero or more"))),
    }
}

struct LineVisitor;

impl<'a> Visitor<'a> for LineVisitor {
    type Value = BulkLine<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object with one of index, create, update and delete")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        let Some((verb, members)) = map.next_entry()? else {
            return Err(de::Error::invalid_length(0, &self));
        };
        match map.next_key::<de::IgnoredAny>()? {
            None => Ok(BulkLine { verb, members }),
            Some(_) => Err(de::Error::custom("a line has one action and nothing else")),
        }
    }
}

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(MembersVisitor)
    }
}

struct MembersVisitor;

impl<'a> Visitor<'a> for MembersVisitor {
    type Value = Members<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object with the action's options")
    }

    fn visit_map<M: MapAccess<'a>>(self, mut map: M) -> Result<Self::Value, M::Error> {
        /// A bare `Cow` would always be copied.
        #[derive(Deserialize)]
        struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

        let mut members = SmallVec::new();
        while let Some((Key(key), value)) = map.next_entry()? {
            members.push((key, value));
        }
        Ok(Members(members))
    }
}
