//! An index's settings and mappings together, and the ways in which they may change.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde_json::{Value, json};
use smallvec::SmallVec;

use super::field::{Field, Origin, Role};
use super::level::{Level, LevelId};
use super::names::Wildcard;
use super::properties::Overlap;
use super::root::ShownSource;
use super::schema::{MAX_DEPTH, Schema};
use super::sections::{section, sections, without_index_name};
use super::settings::{Options, Settings, flatten, nest};
use super::types::Meaning;
use crate::analysis::Analyzers;
use crate::error::{Error, ErrorKind, Result};
use crate::json::{self, Object};
use crate::routing::Router;

/// An index's settings and mappings. The default has one shard and no fields. Cloning is cheap.
///
/// ```
/// let body = r#"{"settings": {"number_of_shards": 3}, "mappings": {"properties": {"title": {"type": "text"}}}}"#;
/// let definition = shardwell::Definition::from_json(body)?;
/// assert_eq!(definition.router().shards(), 3);
/// assert_eq!(definition.field_type("title"), Some("text"));
/// # Ok::<(), shardwell::Error>(())
/// ```
#[derive(Clone)]
pub struct Definition {
    pub(super) settings: Arc<Settings>,
    pub(super) schema: Arc<Schema>,
    router: Router,
}

impl Default for Definition {
    fn default() -> Self {
        Self::new(Arc::default(), Arc::default()).expect("the default settings are valid")
    }
}

impl fmt::Debug for Definition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Definition({})", self.to_stored())
    }
}

impl Definition {
    fn new(settings: Arc<Settings>, schema: Arc<Schema>) -> Result<Self> {
        schema.check_size(settings.max_fields)?;
        schema.check_names(&settings)?;
        check_index_sort(&settings, &schema)?;
        let router = settings.router(schema.root.routing_required == Some(true))?;
        Ok(Self { settings, schema, router })
    }

    /// This definition after dynamic mapping, which leaves routing as it is.
    pub(super) fn with_schema(&self, schema: Arc<Schema>) -> Self {
        Self { settings: self.settings.clone(), schema, router: self.router }
    }

    /// Reads a create-index body, or the saved reply of `GET /index` or `GET /index/_mapping`.
    pub fn from_json(body: &str) -> Result<Self> {
        Self::default().overlaid(body)
    }

    /// [`Self::from_json`], for a body that is parsed already.
    pub fn from_value(body: &Value) -> Result<Self> {
        Self::default().overlaid_value(body)
    }

    /// This definition with another number of shards. A `number_of_routing_shards` that does not divide
    /// by it is replaced by OpenSearch's default.
    pub fn with_shards(&self, shards: u32) -> Result<Self> {
        let settings = self.settings.overlaid(&json!({"number_of_shards": shards}))?;
        Self::new(Arc::new(settings), self.schema.clone())
    }

    /// Applies the body of `PUT /index/_mapping`. It may add fields and multi-fields; a change to how an
    /// existing field is indexed is refused.
    pub fn with_mapping(&self, body: &str) -> Result<Self> {
        self.with_mapping_value(&json::parse(body, "the mapping")?)
    }

    /// [`Self::with_mapping`], for a body that is parsed already.
    pub fn with_mapping_value(&self, body: &Value) -> Result<Self> {
        self.options().blocks.check_change()?;
        let mut schema = Schema::clone(&self.schema);
        schema.extend(section(body, "mappings")?, &self.settings, Overlap::MustAgree).map_err(in_mapping)?;
        self.check_new_dates(&schema)?;
        Self::new(self.settings.clone(), Arc::new(schema))
    }

    /// Applies the body of `PUT /index/_settings`. A change to a setting that shaped the index's files,
    /// such as its shards or analyzers, is refused.
    pub fn with_settings(&self, body: &str) -> Result<Self> {
        self.with_settings_value(&json::parse(body, "the settings")?)
    }

    /// [`Self::with_settings`], for a body that is parsed already.
    pub fn with_settings_value(&self, body: &Value) -> Result<Self> {
        Self::new(Arc::new(self.settings.updated(section(body, "settings")?, false)?), self.schema.clone())
    }

    /// [`Self::with_settings`] for a closed index, whose analyzers and similarities may change too.
    #[doc(hidden)]
    pub fn with_settings_while_closed(&self, body: &str) -> Result<Self> {
        let body = json::parse(body, "the settings")?;
        let changes = section(&body, "settings")?;
        self.settings.updated(changes, true)?;
        self.overlaid_value(&json!({"settings": changes}))
    }

    /// This definition without its `index.blocks`, for a copy that is yet to be written.
    #[must_use]
    #[doc(hidden)]
    pub fn without_blocks(&self) -> Self {
        Self { settings: Arc::new(self.settings.without_blocks()), ..self.clone() }
    }

    /// The body of `PUT /index/_settings`, without the settings that this definition has already.
    #[doc(hidden)]
    pub fn new_settings_among(&self, body: &str) -> Result<String> {
        let mut changes = flatten(section(&json::parse(body, "the settings")?, "settings")?)?;
        let own = self.settings.flat();
        changes.retain(|name, _| !own.contains_key(name));
        Ok(Value::Object(changes).to_string())
    }

    /// The values that hold for the usual settings where none is given, in the shape of [`Self::settings`].
    #[doc(hidden)]
    pub fn default_settings(&self) -> Value {
        let options = Options::default();
        let seconds = options.refresh_interval.unwrap_or_default().as_secs();
        let defaults = [
            ("codec", "default".to_owned()),
            ("hidden", options.is_hidden.to_string()),
            ("mapping.total_fields.limit", Settings::default().max_fields.to_string()),
            ("max_ngram_diff", options.max_ngram_diff.to_string()),
            ("max_result_window", options.max_result_window.to_string()),
            ("max_shingle_diff", options.max_shingle_diff.to_string()),
            ("refresh_interval", format!("{seconds}s")),
        ];
        let own = self.settings.flat();
        let unset = defaults.into_iter().filter(|(name, _)| !own.contains_key(*name));
        nest(unset.map(|(name, value)| (name.to_owned(), value.into())).collect())
    }

    /// The definition for a reindex: the settings and fields of a create-index body replace those of the
    /// same name, and the rest stay.
    pub fn overlaid(&self, body: &str) -> Result<Self> {
        if body.trim().is_empty() {
            return Ok(self.clone());
        }
        self.overlaid_value(&json::parse(body, "the index definition")?)
    }

    /// [`Self::overlaid`], for a body that is parsed already.
    pub fn overlaid_value(&self, body: &Value) -> Result<Self> {
        let (settings, mappings) = sections(without_index_name(body))?;
        let settings = settings
            .map_or_else(|| Ok(self.settings.clone()), |new| self.settings.overlaid(new).map(Arc::new))?;
        let mut schema = Schema::default();
        if let Some(mappings) = mappings {
            schema.extend(mappings, &settings, Overlap::MustAgree).map_err(in_mapping)?;
        }
        let declared = schema.fields.len();
        schema.extend(&self.mappings(), &settings, Overlap::KeepExisting).map_err(in_mapping)?;
        for field in &mut schema.fields[declared..] {
            field.origin = self.schema.named(&field.name).map_or(field.origin, |old| old.origin);
        }
        self.check_new_dates(&schema)?;
        Self::new(settings, Arc::new(schema))
    }

    /// With the fields of `other` in place of those of the same name. One that dynamic mapping added there can still
    /// widen, unless it is declared here.
    pub(crate) fn with_fields_of(&self, other: &Self) -> Result<Self> {
        let properties = &other.mappings()["properties"];
        let mut joined = self.overlaid_value(&json!({"mappings": {"properties": properties}}))?;
        for field in &mut Arc::make_mut(&mut joined.schema).fields {
            let origin_in = |definition: &Self| definition.schema.named(&field.name).map(|same| same.origin);
            if origin_in(self) != Some(Origin::Declared) {
                field.origin = origin_in(other).unwrap_or(field.origin);
            }
        }
        Ok(joined)
    }

    /// A date format must mean what it does to OpenSearch, unless its field has it already.
    fn check_new_dates(&self, schema: &Schema) -> Result<()> {
        let refusal = |field: &Field| match field.meaning() {
            Meaning::Date(format, _) => format.check().err(),
            _ => None,
        };
        for field in &schema.fields {
            let Some(error) = refusal(field) else { continue };
            let has_it = |old: &Field| {
                refusal(old).is_some() && old.options.get("format") == field.options.get("format")
            };
            if !self.field(&field.name).is_some_and(has_it) {
                return Err(error.within(format_args!("[{}]", field.name)));
            }
        }
        Ok(())
    }

    /// What it holds that is accepted and does not do what it says, in words, for whoever wrote it.
    pub fn warnings(&self) -> Vec<String> {
        let of_templates = self.schema.root.templates().into_iter().flat_map(|templates| &templates.warnings);
        self.settings.analyzers.warnings.iter().chain(of_templates).cloned().collect()
    }

    /// How documents are assigned to shards.
    pub fn router(&self) -> &Router {
        &self.router
    }

    /// The mappings in Elasticsearch's shape: `{"properties": …}`.
    pub fn mappings(&self) -> Value {
        self.schema.to_json()
    }

    /// The settings in Elasticsearch's shape: `{"index": {"number_of_shards": "1", …}}`.
    pub fn settings(&self) -> Value {
        json!({"index": self.settings.nested()})
    }

    /// False if the mapping has `"_source": {"enabled": false}`.
    #[doc(hidden)]
    pub fn shows_source(&self) -> bool {
        self.shown_source().is_none_or(|shown| !shown.disabled)
    }

    /// The dotted names of all fields and multi-fields, without objects.
    pub fn field_names(&self) -> impl Iterator<Item = &str> {
        self.fields().iter().filter(|field| field.role == Role::Mapped).map(|field| field.name.as_str())
    }

    /// A field's type as a mapping names it: `text`, `keyword`, `long` and so on.
    pub fn field_type(&self, name: &str) -> Option<&'static str> {
        self.schema.named(name).filter(|field| field.role != Role::Hidden).map(Field::type_name)
    }

    /// The form in the manifest, which also says which fields dynamic mapping added.
    pub(crate) fn to_stored(&self) -> Value {
        let dynamic = self.fields().iter().filter(|field| field.origin != Origin::Declared);
        let origins: BTreeMap<_, _> = dynamic.map(|field| (&field.name, field.origin)).collect();
        json!({"settings": self.settings.flat(), "mappings": self.mappings(), "origins": origins})
    }

    pub(crate) fn from_stored(stored: &Value) -> Result<Self> {
        let mut stored = Object::new("definition", stored)?;
        let settings = Settings::default().overlaid(stored.required("settings")?)?;
        let mut schema = Schema::default();
        schema.extend(stored.required("mappings")?, &settings, Overlap::MustAgree)?;
        let origins: BTreeMap<String, Origin> = serde::Deserialize::deserialize(stored.required("origins")?)
            .map_err(|cause| Error::mapping(cause.to_string()))?;
        stored.finish(&[])?;
        for field in &mut schema.fields {
            field.origin = origins.get(&field.name).copied().unwrap_or(Origin::Declared);
        }
        Self::new(Arc::new(settings), Arc::new(schema))
    }

    /// All that a segment may hold, by id: parts and metadata too.
    pub(crate) fn fields(&self) -> &[Field] {
        &self.schema.fields
    }

    /// The top, and then those of the nested objects, by id.
    pub(crate) fn levels(&self) -> &[Level] {
        &self.schema.levels
    }

    /// The level that a request names. `None` if nothing is mapped at its path.
    pub(crate) fn level_at(&self, path: &str) -> Result<Option<&Level>> {
        self.schema.level_at(path)
    }

    /// The path of the innermost nested object around a field. Empty if there is none.
    pub(crate) fn nested_path(&self, field: &Field) -> &str {
        &self.schema.level(field.level).path
    }

    /// The levels that hold a field's values: its own, and those that include it.
    pub(crate) fn levels_of(&self, field: &Field) -> SmallVec<[LevelId; 1]> {
        self.schema.levels_fed_by(field.level)
    }

    /// Whether the level with this path holds a field's values.
    pub(crate) fn is_at_level(&self, field: &Field, path: &str) -> bool {
        self.levels_of(field).into_iter().any(|id| *self.schema.level(id).path == *path)
    }

    /// The field that a request means by a name, which may be an alias.
    pub(crate) fn field(&self, name: &str) -> Option<&Field> {
        let field = self.schema.named(name).filter(|field| field.role != Role::Hidden)?;
        Some(self.schema.behind_alias(field))
    }

    /// The field and the key, for a name that leads into a field whose values have keys.
    pub(crate) fn field_with_key<'n>(&self, name: &'n str) -> Option<(&Field, &'n str)> {
        name.match_indices('.').take(MAX_DEPTH).find_map(|(dot, _)| {
            let field = self.field(&name[..dot]).filter(|field| field.has_keys)?;
            Some((field, &name[dot + 1..]))
        })
    }

    /// The second form of a field's values, if its type keeps one.
    pub(crate) fn hidden_part(&self, field: &Field) -> Option<&Field> {
        field.hidden_part.map(|id| self.schema.field(id))
    }

    /// `None` if the mapping says nothing of `_source`.
    pub(crate) fn shown_source(&self) -> Option<&ShownSource> {
        self.schema.root.source.as_deref()
    }

    /// The fields whose names match a pattern in which `*` stands for anything.
    pub(crate) fn fields_matching(&self, pattern: &str) -> Vec<&Field> {
        let pattern = Wildcard::new(pattern);
        let is_found =
            |field: &&Field| matches!(field.role, Role::Mapped | Role::Part) && pattern.matches(&field.name);
        let mut found: Vec<_> =
            self.fields().iter().filter(is_found).map(|field| self.schema.behind_alias(field)).collect();
        found.sort_by_key(|field| field.id);
        found.dedup_by_key(|field| field.id);
        found
    }

    pub(crate) fn fields_under(&self, object: &str) -> Vec<&Field> {
        let is_under =
            |field: &&Field| field.source_path.strip_prefix(object).is_some_and(|rest| rest.starts_with('.'));
        let mapped = self.fields().iter().filter(|field| field.role == Role::Mapped);
        mapped.filter(is_under).map(|field| self.schema.behind_alias(field)).collect()
    }

    pub(crate) fn analyzers(&self) -> &Analyzers {
        &self.settings.analyzers
    }

    pub(crate) fn options(&self) -> &Options {
        &self.settings.options
    }

    /// Whether every document yields the same terms and columns under both.
    pub(crate) fn indexes_like(&self, other: &Self) -> bool {
        self.settings.analyzes_like(&other.settings) && self.schema.indexes_like(&other.schema)
    }

    pub(crate) fn without_required_routing(&self) -> Result<Self> {
        let mut schema = Schema::clone(&self.schema);
        schema.root.routing_required = None;
        Self::new(self.settings.clone(), Arc::new(schema))
    }
}

/// Settings may be read before the mapping that goes with them, so a field that is unmapped passes.
fn check_index_sort(settings: &Settings, schema: &Schema) -> Result<()> {
    match settings.sorted_by.iter().filter_map(|name| schema.named(name)).find(|field| !field.doc_values) {
        Some(field) => {
            Err(Error::mapping(format!("index.sort.field cannot name the {field}, which does not sort")))
        }
        None => Ok(()),
    }
}

/// The strict reader calls a wrong key or value bad syntax; inside a mapping, it is a bad mapping.
fn in_mapping(error: Error) -> Error {
    match error.kind() {
        ErrorKind::Syntax | ErrorKind::InvalidArgument => error.with_kind(ErrorKind::InvalidMapping),
        _ => error,
    }
}
