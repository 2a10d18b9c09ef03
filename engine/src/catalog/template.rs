//! One template: what it gives a new index, and which indexes it is for.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{AliasOptions, name_matches};
use crate::error::{Error, ErrorKind, Result};
use crate::json::{self, Object};
use crate::mapping::{flatten_settings, nest_settings};

/// Comparing two patterns takes the product of their lengths, and no index has a longer name.
const MAX_PATTERN_BYTES: usize = 255;
const MAX_PATTERNS: usize = 1000;

/// Elasticsearch's three kinds of template, each with names of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum TemplateKind {
    /// Of those that match a new index, the one with the highest `priority` applies.
    Index,
    /// A part that index templates name in `composed_of`.
    Component,
    /// Where no index template matches, all of these that do apply, by rising `order`.
    Legacy,
}

/// A template, in the form that is stored.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Template {
    /// The names of the indexes that it is for. A component has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub index_patterns: Vec<String>,
    /// Its `settings`, `mappings` and `aliases`.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub template: Map<String, Value>,
    /// The components that go under it, the last on top.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub composed_of: Vec<String>,
    /// Its `priority`, or a legacy template's `order`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub priority: Option<i64>,
    /// The user's own number for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<i64>,
    /// The user's own notes.
    #[serde(rename = "_meta", skip_serializing_if = "Option::is_none")]
    pub meta: Option<Value>,
}

impl Template {
    /// Reads the body of `PUT /_index_template/NAME`, `/_component_template/NAME` or `/_template/NAME`.
    pub fn from_json(kind: TemplateKind, body: &str) -> Result<Self> {
        let body = json::parse(body, "the template")?;
        let mut body = Object::new("template", &body)?;
        let integer = |value: &Value| value.as_i64().or_else(|| value.as_str()?.parse().ok());
        let version = body.read("version", "a whole number", integer)?;
        let (index_patterns, template, composed_of, priority, meta) = Default::default();
        let mut read = Self { index_patterns, template, composed_of, priority, version, meta };
        if kind != TemplateKind::Component {
            read.index_patterns = read_patterns(&mut body)?;
        }
        if kind == TemplateKind::Index {
            read.priority = body.count("priority")?;
            read.composed_of = body.strings("composed_of")?.into_iter().flatten().map(Into::into).collect();
        }
        if kind == TemplateKind::Legacy {
            read.priority = body.read("order", "a whole number", integer)?;
            read.template = read_sections(&mut body)?;
        } else {
            read.meta = body.get("_meta").cloned();
            let is_required = kind == TemplateKind::Component;
            if let Some(inner) =
                if is_required { Some(body.required("template")?) } else { body.get("template") }
            {
                let mut inner = Object::new("template", inner)?;
                read.template = read_sections(&mut inner)?;
                inner.finish(&["lifecycle"])?;
            }
        }
        body.finish(&["allow_auto_create", "context", "data_stream", "ignore_missing_component_templates"])?;
        Ok(read)
    }

    /// The body that Elasticsearch gives for a template of this kind.
    pub fn to_json(&self, kind: TemplateKind) -> Value {
        let mut body = json!(self);
        match kind {
            TemplateKind::Index => body["composed_of"] = json!(self.composed_of),
            TemplateKind::Component => body["template"] = json!(self.template),
            TemplateKind::Legacy => {
                body = json!({"order": self.rank(), "index_patterns": self.index_patterns});
                self.version.into_iter().for_each(|version| body["version"] = version.into());
                for section in ["settings", "mappings", "aliases"] {
                    body[section] = self.template.get(section).cloned().unwrap_or_else(|| json!({}));
                }
            }
        }
        body
    }

    pub(super) fn rank(&self) -> i64 {
        self.priority.unwrap_or(0)
    }

    pub(super) fn matches(&self, index: &str) -> bool {
        self.index_patterns.iter().any(|pattern| name_matches(pattern, index))
    }

    /// Whether some name matches both.
    pub(super) fn overlaps(&self, other: &Self) -> bool {
        self.index_patterns.iter().any(|own| other.index_patterns.iter().any(|other| overlap(own, other)))
    }
}

/// With a `*` in each, whatever lies between their ends fits into one name, so only the ends must agree.
fn overlap(a: &str, b: &str) -> bool {
    fn ends(pattern: &str) -> Option<(&str, &str)> {
        Some((pattern.split_once('*')?.0, pattern.rsplit_once('*')?.1))
    }
    match (ends(a), ends(b)) {
        (None, _) => name_matches(b, a),
        (_, None) => name_matches(a, b),
        (Some((a_start, a_end)), Some((b_start, b_end))) => {
            (a_start.starts_with(b_start) || b_start.starts_with(a_start))
                && (a_end.ends_with(b_end) || b_end.ends_with(a_end))
        }
    }
}

fn read_patterns(body: &mut Object) -> Result<Vec<String>> {
    let patterns = body.strings("index_patterns")?.unwrap_or_default();
    if patterns.is_empty() {
        return Err(Error::new(ErrorKind::InvalidAction, "the template's index patterns are missing"));
    }
    if patterns.len() > MAX_PATTERNS || patterns.iter().any(|pattern| pattern.len() > MAX_PATTERN_BYTES) {
        return Err(Error::limit(format!(
            "a template has at most {MAX_PATTERNS} patterns, of at most {MAX_PATTERN_BYTES} bytes"
        )));
    }
    match patterns.iter().find(|pattern| pattern.starts_with('_') || pattern.contains([' ', ',', '#'])) {
        Some(pattern) => Err(Error::argument(format!("no index can match the pattern {pattern:?}"))),
        None => Ok(patterns.into_iter().map(Into::into).collect()),
    }
}

/// Settings and aliases are put in the one spelling that replies have.
fn read_sections(body: &mut Object) -> Result<Map<String, Value>> {
    let mut sections = Map::new();
    if let Some(settings) = body.get("settings") {
        sections.insert("settings".into(), nest_settings(flatten_settings(settings)?));
    }
    if let Some(mappings) = body.get("mappings") {
        sections.insert("mappings".into(), json::entries("mappings", mappings)?.clone().into());
    }
    if let Some(aliases) = body.get("aliases") {
        let aliases = AliasOptions::take_from(&mut json!({"aliases": aliases}))?;
        aliases.values().try_for_each(AliasOptions::check)?;
        sections.insert("aliases".into(), json!(aliases));
    }
    Ok(sections)
}
