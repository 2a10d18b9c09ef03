//! What each hit carries. A search, its inner hits and `top_hits` all ask for it in the same words.

use serde_json::Value;

use super::highlight::HighlightRequest;
use super::source::SourceFilter;
use crate::error::{Error, Result};
use crate::json::{self, Object, one_or_many};
use crate::script::Script;

/// As many as a mapping may have fields. Each entry is matched against all of them.
const MOST_FIELDS: usize = 1000;

#[derive(Clone, Debug, Default)]
pub(crate) struct HitOptions {
    pub source: SourceFilter,
    /// `"stored_fields": "_none_"`: hits have neither id nor source.
    pub is_anonymous: bool,
    /// In the order in which they were asked for.
    pub fields: Vec<WantedField>,
    pub script_fields: Vec<ScriptField>,
    pub highlight: Option<HighlightRequest>,
    pub explain: bool,
    pub version: bool,
    pub seq_no: bool,
    /// Whether each of `matched_queries` comes with its score.
    pub named_scores: bool,
}

/// One entry of `fields`, `docvalue_fields` or `stored_fields`.
#[derive(Clone, Debug)]
pub(crate) struct WantedField {
    /// A name, in which `*` stands for anything.
    pub pattern: String,
    pub format: Option<String>,
    pub origin: ValueOrigin,
}

/// One entry of `script_fields`.
#[derive(Clone, Debug)]
pub(crate) struct ScriptField {
    pub name: String,
    pub script: Script,
    /// Whether a hit on which the script fails goes without the field.
    pub ignores_failure: bool,
}

/// Where a field's values are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ValueOrigin {
    /// `fields`: in the source that the mapping shows.
    Source,
    /// `docvalue_fields`.
    Column,
    /// `stored_fields`: in the whole source, for the fields that have `"store": true`.
    Stored,
}

impl HitOptions {
    /// Takes its keys from a request that has others too.
    pub fn read(body: &mut Object) -> Result<Self> {
        let mut this = Self {
            highlight: body.get("highlight").map(HighlightRequest::from_json).transpose()?,
            explain: body.boolean("explain")?.unwrap_or(false),
            version: body.boolean("version")?.unwrap_or(false),
            seq_no: body.boolean("seq_no_primary_term")?.unwrap_or(false),
            named_scores: body.boolean("include_named_queries_score")?.unwrap_or(false),
            ..Self::default()
        };
        if let Some(scripts) = body.get("script_fields") {
            let scripts = json::entries("script_fields", scripts)?;
            if scripts.len() > MOST_FIELDS {
                return Err(Error::limit(format!(
                    "a hit may be asked for at most {MOST_FIELDS} script fields"
                )));
            }
            this.script_fields = scripts.iter().map(ScriptField::read).collect::<Result<_>>()?;
        }
        this.read_stored(body)?;
        for (key, origin) in [("docvalue_fields", ValueOrigin::Column), ("fields", ValueOrigin::Source)] {
            for entry in body.get(key).map(one_or_many).unwrap_or_default() {
                this.fields.push(WantedField::read(key, entry, origin)?);
            }
        }
        if this.fields.len() > MOST_FIELDS {
            return Err(Error::limit(format!("a hit may be asked for at most {MOST_FIELDS} fields")));
        }
        Ok(this)
    }

    /// Naming stored fields or script fields turns `_source` off, unless it is asked for too.
    fn read_stored(&mut self, body: &mut Object) -> Result<()> {
        let source = body.get("_source").map(SourceFilter::from_value).transpose()?;
        let stored = body.strings("stored_fields")?;
        let by_default =
            stored.as_ref().map_or(self.script_fields.is_empty(), |names| names.contains(&"_source"));
        match stored.as_deref().unwrap_or_default() {
            ["_none_"] if source.as_ref().is_some_and(|source| !source.disabled) => {
                return Err(Error::argument(
                    "\"_source\" cannot be asked for when \"stored_fields\" is \"_none_\"",
                ));
            }
            ["_none_"] => self.is_anonymous = true,
            names if names.contains(&"_none_") => {
                return Err(Error::argument("\"stored_fields\" cannot combine \"_none_\" with other fields"));
            }
            names => {
                let fields = names.iter().filter(|&&name| name != "_source");
                self.fields.extend(fields.map(|&name| WantedField::new(name, None, ValueOrigin::Stored)));
            }
        }
        self.source = source.unwrap_or(SourceFilter { disabled: !by_default, ..SourceFilter::default() });
        Ok(())
    }

    /// Whether a hit is no more than its index, score and sort values, so that no document need be read.
    pub fn asks_nothing(&self) -> bool {
        let asks_more = self.version || self.seq_no || self.explain || self.highlight.is_some();
        self.is_anonymous && self.fields.is_empty() && self.script_fields.is_empty() && !asks_more
    }
}

impl ScriptField {
    pub const VARIABLES: &[&str] = &["doc"];

    fn read((name, options): (&String, &Value)) -> Result<Self> {
        let mut options = Object::new("script_fields", options)?;
        let script = Script::read(options.required("script")?, Self::VARIABLES)?;
        let ignores_failure = options.boolean("ignore_failure")?.unwrap_or(false);
        options.finish(&[]).map(|()| Self { name: name.clone(), script, ignores_failure })
    }

    /// Whether it may read `params._source`. No script reaches that without naming it.
    pub fn needs_source(&self) -> bool {
        self.script.source().contains("_source")
    }
}

impl WantedField {
    pub fn new(pattern: impl Into<String>, format: Option<&str>, origin: ValueOrigin) -> Self {
        let format = format.filter(|&format| format != "use_field_mapping").map(Into::into);
        Self { pattern: pattern.into(), format, origin }
    }

    fn read(key: &str, entry: &Value, origin: ValueOrigin) -> Result<Self> {
        if let Value::String(pattern) = entry {
            return Ok(Self::new(pattern, None, origin));
        }
        let mut options = Object::new(key, entry)?;
        let this = Self::new(options.required_string("field")?, options.string("format")?, origin);
        options.only("include_unmapped", &["false"])?;
        options.finish(&[]).map(|()| this)
    }
}
