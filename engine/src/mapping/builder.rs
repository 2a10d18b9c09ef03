//! Definitions built in Rust, without JSON.
//!
//! A builder collects the same options that a create-index body would have, so that one reader checks both.

use serde_json::{Map, Value, json};

use super::definition::Definition;
use crate::error::Result;

/// A definition under construction; see [`Definition::builder`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct DefinitionBuilder {
    settings: Map<String, Value>,
    mappings: Map<String, Value>,
    properties: Map<String, Value>,
}

/// One field's type and options. The names are Elasticsearch's.
#[derive(Clone, Debug)]
#[must_use]
pub struct FieldMapping(Value);

impl Definition {
    /// Starts a definition with one shard and no fields.
    ///
    /// ```
    /// use shardwell::{Definition, FieldMapping};
    ///
    /// let title = FieldMapping::text().analyzer("english").multi_field("exact", FieldMapping::keyword());
    /// let definition = Definition::builder()
    ///     .shards(3)
    ///     .field("title", title)
    ///     .field("visitor.address", FieldMapping::of_type("ip"))
    ///     .build()?;
    /// assert_eq!(definition.field_type("title.exact"), Some("keyword"));
    /// # Ok::<(), shardwell::Error>(())
    /// ```
    pub fn builder() -> DefinitionBuilder {
        DefinitionBuilder::default()
    }
}

impl DefinitionBuilder {
    /// Sets the number of shards.
    pub fn shards(self, shards: u32) -> Self {
        self.setting("number_of_shards", shards)
    }

    /// Sets any setting, such as `codec` or `analysis`.
    pub fn setting(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.settings.insert(name.to_owned(), value.into());
        self
    }

    /// Maps a field. Dots in its name stand for objects.
    pub fn field(mut self, name: impl Into<String>, mapping: FieldMapping) -> Self {
        self.properties.insert(name.into(), mapping.0);
        self
    }

    /// Rejects a document that has an unmapped field, where by default its type is guessed.
    pub fn strict(mut self) -> Self {
        self.mappings.insert("dynamic".to_owned(), "strict".into());
        self
    }

    /// Rejects a write that has no routing key.
    pub fn require_routing(mut self) -> Self {
        self.mappings.insert("_routing".to_owned(), json!({"required": true}));
        self
    }

    /// The definition, or the first thing that is wrong with it.
    pub fn build(mut self) -> Result<Definition> {
        self.mappings.insert("properties".to_owned(), self.properties.into());
        Definition::from_value(&json!({"settings": self.settings, "mappings": self.mappings}))
    }
}

impl FieldMapping {
    /// A field of any type, such as `long`, `double`, `boolean`, `date` or `ip`.
    pub fn of_type(name: &str) -> Self {
        Self(json!({"type": name}))
    }

    /// Text that is searched by its words.
    pub fn text() -> Self {
        Self::of_type("text")
    }

    /// Values that are matched, sorted and counted whole.
    pub fn keyword() -> Self {
        Self::of_type("keyword")
    }

    /// Objects whose values stay together, for [`Query::nested`](crate::Query::nested). Map it before the fields
    /// in it, which have dotted names.
    pub fn nested() -> Self {
        Self::of_type("nested")
    }

    /// Places on the Earth, such as [`GeoPoint`](crate::GeoPoint)s.
    pub fn geo_point() -> Self {
        Self::of_type("geo_point")
    }

    /// Points, lines and polygons, in GeoJSON or Well-Known Text.
    pub fn geo_shape() -> Self {
        Self::of_type("geo_shape")
    }

    /// Names a text field's analyzer.
    pub fn analyzer(self, name: &str) -> Self {
        self.option("analyzer", name)
    }

    /// Indexes the same value another way too, as `FIELD.name`.
    pub fn multi_field(self, name: &str, mapping: Self) -> Self {
        let mut fields = self.0["fields"].as_object().cloned().unwrap_or_default();
        fields.insert(name.to_owned(), mapping.0);
        self.option("fields", fields)
    }

    /// Sets any other option, such as `format`, `index` or `null_value`.
    pub fn option(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.0[name] = value.into();
        self
    }
}
