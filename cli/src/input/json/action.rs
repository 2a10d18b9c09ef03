//! The action lines of a bulk file.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::{Members, members};
use crate::input::record::{Action, Condition, Problem, quoted};
use crate::output::closest;

/// Elasticsearch's keys for an action that are not implemented.
const UNSUPPORTED: [&str; 6] =
    ["pipeline", "require_alias", "require_data_stream", "dynamic_templates", "parent", "op_type"];

/// What an action or a hit says about its document.
pub struct Metadata {
    pub action: Action,
    pub index: Option<String>,
    pub id: Option<String>,
    pub routing: Option<String>,
    pub condition: Option<Condition>,
}

impl Metadata {
    /// For a document that stands alone.
    pub const PLAIN: Self =
        Self { action: Action::Index, index: None, id: None, routing: None, condition: None };
}

/// `None` if the line is not an action, and so may be a document.
pub fn read(line: &str) -> Option<(Action, Result<Metadata, Problem>)> {
    let name = line.strip_prefix('{')?.trim_start().strip_prefix('"')?;
    let action = match name.split_once('"')?.0 {
        "index" => Action::Index,
        "create" => Action::Create,
        "update" => Action::Update,
        "delete" => Action::Delete,
        _ => return None,
    };
    let mut outer: BTreeMap<String, Members> = serde_json::from_str(line).ok()?;
    let (_, members) = outer.pop_first().filter(|_| outer.is_empty())?;
    let is_telling = |key: &str| key.starts_with('_') || key == "routing" || UNSUPPORTED.contains(&key);
    (members.is_empty() || members.keys().any(|key| is_telling(key)))
        .then(|| (action, metadata(action, members)))
}

/// A line that begins as an action does, whether or not it is spelt and closed as one.
pub struct Slip {
    pub meant: Action,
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
        let actions = [Action::Index, Action::Create, Action::Update, Action::Delete];
        let meant = closest(name, actions.map(Action::name))?;
        let meant = actions.into_iter().find(|action| action.name() == meant)?;
        let is_metadata = |key: &String| key.starts_with('_') || key == "routing";
        let holds_more = members(&line).is_some_and(|outer| {
            let inner = outer.values().next().and_then(|inner| members(inner.get()));
            outer.len() > 1 || inner.is_none_or(|inner| !inner.keys().all(is_metadata))
        });
        let names_key = ["\"_id\"", "\"_index\"", "'_id'", "'_index'"].iter().any(|key| inside.contains(key));
        Some(Self { meant, has_metadata: names_key && !holds_more })
    }
}

fn metadata(action: Action, members: Members) -> Result<Metadata, Problem> {
    let mut metadata = Metadata { action, ..Metadata::PLAIN };
    let (mut seq_no, mut version, mut version_type) = (None, None, None);
    for (key, value) in members {
        match key.as_str() {
            "_index" => metadata.index = text(&key, value)?,
            "_id" => metadata.id = text(&key, value)?,
            "routing" | "_routing" => metadata.routing = text(&key, value)?,
            "if_seq_no" => seq_no = whole_number(&key, value)?,
            "version" | "_version" => version = whole_number(&key, value)?,
            "version_type" | "_version_type" => version_type = text(&key, value)?,
            // An index has one type, one term and one writer, so these have nothing to choose between.
            "_type" | "if_primary_term" | "retry_on_conflict" | "_retry_on_conflict" => {}
            key if UNSUPPORTED.contains(&key) => {
                return Err(Problem::new(format_args!("the action's key {} is not supported", quoted(key))));
            }
            key => return Err(Problem::new(format_args!("the action has an unknown key {}", quoted(key)))),
        }
    }
    if metadata.id.is_none() && matches!(action, Action::Update | Action::Delete) {
        return Err(Problem::new("an update or a delete needs an \"_id\""));
    }
    metadata.condition = match (seq_no, version, version_type.as_deref()) {
        (seq_no, None, None | Some("internal")) => seq_no.map(Condition::SeqNo),
        (None, Some(version), Some("external" | "external_gt")) => Some(Condition::VersionBelow(version)),
        (None, Some(version), Some("external_gte")) => Some(Condition::VersionAtMost(version)),
        _ => {
            return Err(Problem::new(
                "the action takes either \"if_seq_no\", or \"version\" with the \"version_type\" external or external_gte",
            ));
        }
    };
    Ok(metadata)
}

/// A string, or a number as it is spelt.
pub fn text(key: &str, value: &RawValue) -> Result<Option<String>, Problem> {
    if value.get().starts_with(|c: char| c.is_ascii_digit() || c == '-') {
        return Ok(Some(value.get().to_owned()));
    }
    serde_json::from_str(value.get()).map_err(|_| Problem::new(format_args!("{key:?} must be a string")))
}

fn whole_number(key: &str, value: &RawValue) -> Result<Option<u64>, Problem> {
    let wrong = |_| Problem::new(format_args!("{key:?} must be a whole number, zero or more"));
    text(key, value)?.map(|digits| digits.parse().map_err(wrong)).transpose()
}
