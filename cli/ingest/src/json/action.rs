//! Telling the action lines of a bulk file from its documents.
//!
//! The library reads an action. What is left to do here is to judge lines that a request's body would simply
//! be refused for: a file may have lost a line, or have one misspelt.

use serde_json::value::RawValue;
use shardwell::{BulkLine, BulkVerb, WriteCondition};

use super::members;
use crate::record::Problem;

/// What an action or a hit says about its document.
pub struct Metadata {
    pub verb: BulkVerb,
    pub index: Option<String>,
    pub id: Option<String>,
    pub routing: Option<String>,
    pub condition: WriteCondition,
}

impl Metadata {
    /// For a document that stands alone.
    pub fn plain() -> Self {
        Self {
            verb: BulkVerb::Index,
            index: None,
            id: None,
            routing: None,
            condition: WriteCondition::default(),
        }
    }

    fn of(line: &BulkLine<'_>) -> Result<Self, Problem> {
        let action = line.action()?;
        if action.requires_alias() == Some(true) {
            return Err(Problem::new("the action's key \"require_alias\" is not supported in a file"));
        }
        Ok(Self {
            verb: action.verb(),
            index: action.index().map(str::to_owned),
            id: action.id().map(str::to_owned),
            routing: action.routing().map(str::to_owned),
            condition: action.condition()?,
        })
    }
}

/// `None` if the line is not an action, and so may be a document.
pub fn read(line: &str) -> Option<(BulkVerb, Result<Metadata, Problem>)> {
    // Every document of a bulk file comes through here, and its first key spares most of them the parser.
    let (first_key, _) = line.strip_prefix('{')?.trim_start().strip_prefix('"')?.split_once('"')?;
    verb_named(first_key)?;
    let line = BulkLine::read(line).ok().filter(BulkLine::is_unmistakable)?;
    Some((line.verb(), Metadata::of(&line)))
}

fn verb_named(name: &str) -> Option<BulkVerb> {
    BulkVerb::ALL.into_iter().find(|verb| verb.name() == name)
}

/// A line that begins as an action does, whether or not it is spelt and closed as one.
pub struct Slip {
    pub meant: BulkVerb,
    /// Whether it names an id or an index and holds nothing else, as a document hardly would.
    pub has_metadata: bool,
}

impl Slip {
    pub fn find(line: &[u8]) -> Option<Self> {
        /// Far more than an action with the longest id and routing key.
        const MAX_BYTES: usize = 8 << 10;
        let line = String::from_utf8_lossy(Some(line).filter(|line| line.len() <= MAX_BYTES)?);
        let (name, inside) =
            line.split_once(':').filter(|(_, inside)| inside.trim_start().starts_with('{'))?;
        let name = name.trim_matches(|c: char| !c.is_alphabetic());
        let meant = verb_named(shardwell::closest_name(name, BulkVerb::ALL.map(BulkVerb::name))?)?;
        let is_metadata = |key: &String| key.starts_with('_') || key == "routing";
        let holds_more = members(&line).is_some_and(|outer| {
            let inner = outer.values().next().and_then(|inner| members(inner.get()));
            outer.len() > 1 || inner.is_none_or(|inner| !inner.keys().all(is_metadata))
        });
        let names_key = ["\"_id\"", "\"_index\"", "'_id'", "'_index'"].iter().any(|key| inside.contains(key));
        Some(Self { meant, has_metadata: names_key && !holds_more })
    }
}

/// A string, or a number as it is spelt.
pub fn text(key: &str, value: &RawValue) -> Result<Option<String>, Problem> {
    if value.get().starts_with(|c: char| c.is_ascii_digit() || c == '-') {
        return Ok(Some(value.get().to_owned()));
    }
    serde_json::from_str(value.get()).map_err(|_| Problem::new(format_args!("{key:?} must be a string")))
}
