//! An index's settings and mappings as a cluster has them. Unlike a `Definition`, they may hold anything.

use serde_json::{Map, Value, json};
use shardwell::{Definition, Router};

use crate::error::{Error, ErrorKind, Result};

pub(super) const SHARDS: &str = "number_of_shards";
pub(super) const ROUTING_SHARDS: &str = "number_of_routing_shards";

/// The settings that decide a document's shard.
pub(super) const PLACEMENT: [&str; 3] = [SHARDS, ROUTING_SHARDS, "routing_partition_size"];

#[derive(Clone, Default)]
pub struct Blueprint {
    /// By dotted name, without `index.`.
    pub settings: Map<String, Value>,
    pub mappings: Map<String, Value>,
    pub aliases: Map<String, Value>,
}

impl From<&Definition> for Blueprint {
    fn from(definition: &Definition) -> Self {
        let mappings = definition.mappings().as_object().cloned().unwrap_or_default();
        let mut blueprint = Self { mappings, ..Self::default() };
        blueprint.add_settings("", &definition.settings());
        blueprint
    }
}

impl Blueprint {
    /// From a create-index body, or one index's part of the reply to `GET /INDEX`.
    pub fn from_value(body: &Value) -> Result<Self> {
        let mut blueprint = Self::default();
        for (key, section) in body.as_object().into_iter().flatten() {
            match (key.as_str(), section) {
                ("settings", Value::Object(_)) => blueprint.add_settings("", section),
                ("mappings", Value::Object(mappings)) => blueprint.mappings = mappings.clone(),
                ("aliases", Value::Object(aliases)) => blueprint.aliases = aliases.clone(),
                ("data_stream", Value::String(_)) => {}
                ("settings" | "mappings" | "aliases", _) => {
                    let message = format!("{key:?} in an index definition must be an object");
                    return Err(Error::new(ErrorKind::Unsupported, message));
                }
                _ => {
                    let sections = r#""settings", "mappings" and "aliases""#;
                    let message = format!("an index definition has the objects {sections}, not {key:?}");
                    return Err(Error::new(ErrorKind::Unsupported, message));
                }
            }
        }
        Ok(blueprint)
    }

    fn add_settings(&mut self, name: &str, value: &Value) {
        match value.as_object() {
            Some(group) => group.iter().for_each(|(key, value)| self.add_settings(&joined(name, key), value)),
            None => {
                _ = self
                    .settings
                    .insert(name.strip_prefix("index.").unwrap_or(name).to_owned(), value.clone())
            }
        }
    }

    pub fn to_value(&self) -> Value {
        let mut body = json!({"settings": {"index": self.settings}, "mappings": self.mappings});
        if !self.aliases.is_empty() {
            body["aliases"] = self.aliases.clone().into();
        }
        body
    }

    /// The settings and fields of `changes` replace those of the same name, and the rest stay.
    pub fn overlay(&mut self, changes: Self) {
        self.settings.retain(|name, _| !changes.settings.keys().any(|new| group_of(new) == group_of(name)));
        self.settings.extend(changes.settings.into_iter().filter(|(_, value)| !value.is_null()));
        self.aliases.extend(changes.aliases);
        overlay_object(&mut self.mappings, changes.mappings);
    }

    pub fn shards(&self) -> u64 {
        self.number(SHARDS).unwrap_or(1)
    }

    pub fn given_shards(&self) -> Option<u32> {
        self.number(SHARDS)?.try_into().ok()
    }

    pub(super) fn number(&self, name: &str) -> Option<u64> {
        let value = self.settings.get(name)?;
        value.as_u64().or_else(|| value.as_str()?.parse().ok())
    }

    /// Sets the shard count. A routing formula that was made for another count goes.
    pub fn set_shards(&mut self, shards: u32) {
        if self.number(ROUTING_SHARDS).is_some_and(|slots| !slots.is_multiple_of(shards.into())) {
            self.settings.remove(ROUTING_SHARDS);
        }
        self.settings.insert(SHARDS.to_owned(), shards.into());
    }

    /// Takes the routing formula of a cluster. With a slot for each shard, that is shardwell's default.
    pub(super) fn set_routing_shards(&mut self, slots: Option<u64>) {
        match slots
            .or(self.number(ROUTING_SHARDS))
            .filter(|&slots| self.shards() > 1 && slots != self.shards())
        {
            Some(slots) => self.settings.insert(ROUTING_SHARDS.to_owned(), slots.into()),
            None => self.settings.remove(ROUTING_SHARDS),
        };
    }

    /// Spells out shardwell's routing formula, which is not most clusters' default, and returns it.
    pub fn pin_routing(&mut self) -> Result<Router> {
        let router = self.router()?;
        self.settings.insert(SHARDS.to_owned(), router.shards().into());
        self.settings
            .insert(ROUTING_SHARDS.to_owned(), router.routing_shards().unwrap_or(router.shards()).into());
        if router.partition_size() > 1 {
            // A cluster does not take the setting without this.
            self.mappings.insert("_routing".to_owned(), json!({"required": true}));
        }
        Ok(router)
    }

    pub fn router(&self) -> Result<Router> {
        Ok(*self.placement()?.router())
    }

    /// A definition with the shards and the routing alone.
    pub(super) fn placement(&self) -> Result<Definition> {
        let mut settings = self.settings.clone();
        settings.retain(|name, _| PLACEMENT.contains(&name.as_str()));
        Ok(Definition::from_value(&json!({"settings": settings}))?)
    }

    /// An error for each analyzer in use that only shardwell has. OpenSearch takes `chinese` for an analyzer that
    /// does not find words, so it would not refuse that itself.
    pub fn own_analyzers_in_use(&self) -> Vec<Error> {
        let own = [
            ("chinese", "cjk is built in, and smartcn and icu_analyzer are plugins"),
            ("code", "a pattern analyzer, or one with the filter word_delimiter_graph, comes close"),
        ];
        let refusal = |(analyzer, others)| {
            let uses = Some(self.uses_of(analyzer).join(", ")).filter(|uses| !uses.is_empty())?;
            let message = format!("a cluster does not have shardwell's {analyzer} analyzer, used by {uses}");
            Some(
                Error::new(ErrorKind::Unsupported, message)
                    .with_hint(format!("give --body FILE with another: {others}")),
            )
        };
        own.into_iter().filter_map(refusal).collect()
    }

    /// The settings and fields that name a built-in analyzer or tokenizer, in words.
    fn uses_of(&self, built_in: &str) -> Vec<String> {
        let is_own =
            |kind| self.settings.keys().any(|name| group_of(name) == format!("analysis.{kind}.{built_in}"));
        let is_use = |name: &str| match name.strip_prefix("analysis.").and_then(|name| name.rsplit_once('.'))
        {
            Some((_, key)) => key == "type" || key == "tokenizer" && !is_own("tokenizer"),
            None => false,
        };
        let settings = self.settings.iter().filter(|(name, value)| *value == built_in && is_use(name));
        let mut uses: Vec<_> = settings.map(|(name, _)| format!("the setting {name}")).collect();
        if !is_own("analyzer") {
            self.clone().for_each_field(&mut |path, field| {
                if ["analyzer", "search_analyzer"]
                    .iter()
                    .any(|key| field.get(*key).is_some_and(|name| name == built_in))
                {
                    uses.push(format!("the field {path:?}"));
                }
            });
        }
        uses
    }

    /// The `_source` option, if it keeps any part of a document from being returned.
    pub fn trimmed_source(&self) -> Option<&Value> {
        self.mappings.get("_source").filter(|source| {
            let has_patterns = |key: &str| source.get(key).is_some_and(|patterns| *patterns != json!([]));
            let is_disabled = source["enabled"] == false || source["enabled"] == "false";
            is_disabled || has_patterns("includes") || has_patterns("excludes")
        })
    }

    /// [`Self::for_each_field`], and then the mapping of each dynamic template, under the template's name.
    pub(super) fn for_each_mapping(&mut self, visit: &mut impl FnMut(&str, &mut Map<String, Value>)) {
        self.for_each_field(visit);
        let templates = self.mappings.get_mut("dynamic_templates").and_then(Value::as_array_mut);
        for (name, template) in templates.into_iter().flatten().filter_map(Value::as_object_mut).flatten() {
            if let Some(Value::Object(mapping)) = template.get_mut("mapping") {
                visit(name, mapping);
                visit_children(name, mapping, visit);
            }
        }
    }

    /// Visits every object, field and multi-field, with its dotted name.
    pub(super) fn for_each_field(&mut self, visit: &mut impl FnMut(&str, &mut Map<String, Value>)) {
        visit_children("", &mut self.mappings, visit);
    }
}

pub(super) fn joined(parent: &str, key: &str) -> String {
    if parent.is_empty() { key.to_owned() } else { format!("{parent}.{key}") }
}

/// The analyzer, filter or similarity that a setting is a part of, or else the setting.
pub(super) fn group_of(name: &str) -> &str {
    let dots = if name.starts_with("analysis.") {
        2
    } else if name.starts_with("similarity.") {
        1
    } else {
        return name;
    };
    name.match_indices('.').nth(dots).map_or(name, |(end, _)| &name[..end])
}

fn overlay_object(object: &mut Map<String, Value>, mut changes: Map<String, Value>) {
    if let Some(Value::Object(properties)) = object.get_mut("properties")
        && let Some(Value::Object(changed)) = changes.get_mut("properties").map(Value::take)
    {
        changes.remove("properties");
        for (name, new) in changed {
            match (properties.get_mut(&name), new) {
                (Some(Value::Object(old)), Value::Object(new)) if is_object(old) && is_object(&new) => {
                    overlay_object(old, new)
                }
                (_, new) => _ = properties.insert(name, new),
            }
        }
    }
    object.extend(changes);
}

fn visit_children(
    path: &str,
    mapping: &mut Map<String, Value>,
    visit: &mut impl FnMut(&str, &mut Map<String, Value>),
) {
    for key in ["properties", "fields"] {
        for (name, child) in mapping.get_mut(key).and_then(Value::as_object_mut).into_iter().flatten() {
            if let Value::Object(child) = child {
                let path = joined(path, name);
                visit(&path, child);
                visit_children(&path, child, visit);
            }
        }
    }
}

/// Whether a property's mapping is that of an object, nested or not.
pub(super) fn is_object(mapping: &Map<String, Value>) -> bool {
    mapping.get("type").is_none_or(|kind| kind == "object" || kind == "nested")
}
