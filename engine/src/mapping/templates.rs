//! `dynamic_templates`: mappings for new fields, chosen by their names and by the kind of their first value.

use regex_automata::meta::Regex;
use serde_json::{Map, Value};

use super::names::Wildcard;
use super::properties::Overlap;
use super::schema::{MAX_DEPTH, ROOT, Schema};
use super::settings::Settings;
use crate::error::{Error, ErrorKind, Result};
use crate::json::{self, Object, brief};

/// Every new field is tried against each.
const MAX_TEMPLATES: usize = 1000;
/// Patterns in one condition.
const MAX_PATTERNS: usize = 1000;
const MAX_REGEX_BYTES: usize = 256 << 10;

/// What `match_mapping_type` calls a kind of value, and the type that such a value gets by default.
const KINDS: [(&str, &str); 7] = [
    ("string", "text"),
    ("long", "long"),
    ("double", "double"),
    ("boolean", "boolean"),
    ("date", "date"),
    ("object", "object"),
    ("binary", "binary"),
];

#[derive(Debug)]
pub(super) struct Templates {
    /// As the mapping gave them.
    pub json: Value,
    /// One for each whose mapping is wrong.
    pub warnings: Vec<String>,
    list: Vec<Template>,
}

#[derive(Debug)]
struct Template {
    name: Condition,
    path: Condition,
    /// The default types of the kinds of value that it is for.
    types: Vec<&'static str>,
    mapping: Map<String, Value>,
}

/// Holds for a name that fits one of `wanted`, if there are any, and none of `unwanted`.
#[derive(Debug)]
struct Condition {
    wanted: Vec<NamePattern>,
    unwanted: Vec<NamePattern>,
}

#[derive(Debug)]
enum NamePattern {
    Simple(Wildcard),
    Regex(Regex),
}

impl Templates {
    pub fn read(value: &Value, settings: &Settings) -> Result<Self> {
        let not_a_list =
            || Error::mapping("\"dynamic_templates\" must be a list of objects, each with one name");
        let entries = value.as_array().ok_or_else(not_a_list)?;
        if entries.len() > MAX_TEMPLATES {
            return Err(Error::limit(format!("there are more than {MAX_TEMPLATES} dynamic templates")));
        }
        let (mut list, mut warnings) = (Vec::new(), Vec::new());
        for entry in entries {
            let named = entry.as_object().filter(|named| named.len() == 1);
            let (name, body) = named.and_then(|named| named.iter().next()).ok_or_else(not_a_list)?;
            let named = |error: Error| error.within(format!("dynamic template {:?}", brief(name)));
            let template = Template::read(body).map_err(named)?;
            match template.fault(settings).map(named) {
                Some(fault) if fault.kind() == ErrorKind::Unsupported => return Err(fault),
                // OpenSearch only warns of this too, so indexes exist with a template that has never been used.
                Some(fault) => {
                    warnings.push(format!("{fault}; a document that needs this template is rejected"))
                }
                None => {}
            }
            list.push(template);
        }
        Ok(Self { json: value.clone(), warnings, list })
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// The mapping that the first fitting template gives to a path that would otherwise get `default_type`.
    pub fn mapping_for(&self, path: &str, default_type: &str) -> Option<Value> {
        let name = path.rsplit('.').next().unwrap_or(path);
        let kind = if default_type == "unsigned_long" { "long" } else { default_type };
        let fits = |template: &&Template| {
            template.types.contains(&kind) && template.name.holds(name) && template.path.holds(path)
        };
        self.list.iter().find(fits).map(|template| template.filled(name, default_type))
    }
}

impl Template {
    fn read(body: &Value) -> Result<Self> {
        let mut options = Object::new("dynamic_templates", body)?;
        let is_regex = options.read("match_pattern", "simple or regex", |style| match style.as_str()? {
            "simple" => Some(false),
            "regex" => Some(true),
            _ => None,
        })?;
        let is_regex = is_regex.unwrap_or(false);
        let name = Condition::read(&mut options, ["match", "unmatch"], is_regex)?;
        let path = Condition::read(&mut options, ["path_match", "path_unmatch"], is_regex)?;
        let mut types = default_types(&options.strings("match_mapping_type")?.unwrap_or(vec!["*"]))?;
        let unwanted = default_types(&options.strings("unmatch_mapping_type")?.unwrap_or_default())?;
        types.retain(|name| !unwanted.contains(name));
        let mapping = options.read("mapping", "an object of limited depth", |mapping| {
            // Each level of objects takes two of JSON.
            mapping.as_object().filter(|_| json::depth(mapping) <= 2 * MAX_DEPTH)
        })?;
        options.finish(&["runtime"])?;
        let mapping = mapping.ok_or_else(|| Error::mapping("it needs a \"mapping\""))?.clone();
        Ok(Self { name, path, types, mapping })
    }

    /// Why its mapping suits no kind of value, so that it is not the first document that finds out.
    fn fault(&self, settings: &Settings) -> Option<Error> {
        let mut first_refusal = None;
        for default_type in &self.types {
            let mapping = self.filled("name", default_type);
            let tried = Schema::default().declare(ROOT, "name", &mapping, settings, Overlap::MustAgree);
            // An option that is made of the field's name, such as an analyzer, cannot be judged without it.
            let depends_on_name = mapping != self.filled("other", default_type);
            match tried {
                Err(error) if !depends_on_name || error.kind() == ErrorKind::Unsupported => {
                    first_refusal.get_or_insert(error);
                }
                _ => return None,
            }
        }
        first_refusal
    }

    fn filled(&self, name: &str, default_type: &str) -> Value {
        let fill = |text: &str| {
            text.replace("{dynamic_type}", default_type)
                .replace("{dynamicType}", default_type)
                .replace("{name}", name)
        };
        let mut mapping = filled_object(&self.mapping, &fill);
        mapping.entry("type").or_insert(default_type.into());
        mapping.into()
    }
}

fn filled_object(entries: &Map<String, Value>, fill: &dyn Fn(&str) -> String) -> Map<String, Value> {
    entries.iter().map(|(key, value)| (fill(key), filled_value(value, fill))).collect()
}

fn filled_value(value: &Value, fill: &dyn Fn(&str) -> String) -> Value {
    match value {
        Value::String(text) => fill(text).into(),
        Value::Array(items) => items.iter().map(|item| filled_value(item, fill)).collect(),
        Value::Object(entries) => filled_object(entries, fill).into(),
        other => other.clone(),
    }
}

fn default_types(kinds: &[&str]) -> Result<Vec<&'static str>> {
    let known = KINDS.map(|(kind, _)| kind);
    if let Some(unknown) = kinds.iter().find(|kind| **kind != "*" && !known.contains(kind)) {
        return Err(json::unknown("match_mapping_type", unknown, &known, &[]));
    }
    let named = KINDS.into_iter().filter(|(kind, _)| kinds.contains(kind) || kinds.contains(&"*"));
    Ok(named.map(|(_, default_type)| default_type).collect())
}

impl Condition {
    fn read(options: &mut Object, [wanted, unwanted]: [&'static str; 2], is_regex: bool) -> Result<Self> {
        let mut patterns = |key| {
            let texts = options.strings(key)?.unwrap_or_default();
            if texts.len() > MAX_PATTERNS {
                return Err(Error::limit(format!("{key:?} has more than {MAX_PATTERNS} patterns")));
            }
            texts.into_iter().map(|text| NamePattern::new(text, is_regex)).collect()
        };
        Ok(Self { wanted: patterns(wanted)?, unwanted: patterns(unwanted)? })
    }

    fn holds(&self, name: &str) -> bool {
        let fits = |pattern: &NamePattern| match pattern {
            NamePattern::Simple(pattern) => pattern.matches(name),
            NamePattern::Regex(regex) => regex.is_match(name),
        };
        (self.wanted.is_empty() || self.wanted.iter().any(fits)) && !self.unwanted.iter().any(fits)
    }
}

impl NamePattern {
    fn new(text: &str, is_regex: bool) -> Result<Self> {
        if !is_regex {
            return Ok(Self::Simple(Wildcard::new(text)));
        }
        let config = Regex::config().nfa_size_limit(Some(MAX_REGEX_BYTES));
        Regex::builder().configure(config).build(&format!("^(?:{text})$")).map(Self::Regex).map_err(|_| {
            Error::mapping(format!("{:?} is not a regular expression that can be used here", brief(&text)))
                .with_hint("look-around and back-references are not supported")
        })
    }
}
