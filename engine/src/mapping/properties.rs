//! Elasticsearch's mapping JSON: read into a schema, and written from one.

use serde_json::{Map, Value};

use super::field::{Declared, FieldId, Role};
use super::schema::{self, Dynamic, Located, Node, ObjectId, ROOT, Schema};
use super::sections::without_type_name;
use super::settings::Settings;
use super::types::only_defaults;
use crate::error::{Error, Result};
use crate::json::{self, Object};

const REINDEX_HINT: &str = "`shardwell reindex INDEX --body FILE` rebuilds an index under a changed mapping";

/// What to do when a mapping describes something that the schema already has.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Overlap {
    /// Refuse what would index documents differently, and take the rest.
    MustAgree,
    /// Keep what the schema has.
    KeepExisting,
}

impl Schema {
    /// Adds what a `mappings` object describes.
    pub fn extend(&mut self, mappings: &Value, settings: &Settings, overlap: Overlap) -> Result<()> {
        Reader { schema: self, settings, overlap }.root(without_type_name(mappings))?;
        self.link()
    }

    /// Adds the field or the object that a mapping describes, under a key of an object.
    pub fn declare(
        &mut self,
        parent: ObjectId,
        key: &str,
        mapping: &Value,
        settings: &Settings,
        overlap: Overlap,
    ) -> Result<()> {
        Reader { schema: self, settings, overlap }.property(parent, key, mapping)?;
        self.check_size(settings.max_fields)
    }

    pub fn to_json(&self) -> Value {
        let mut root = self.root.to_json();
        root.extend(self.object_json(ROOT));
        root.into()
    }

    fn object_json(&self, id: ObjectId) -> Map<String, Value> {
        let object = self.object(id);
        let mut mapping = Map::new();
        if let Some(level) = self.level_opened_by(id) {
            mapping.insert("type".to_owned(), "nested".into());
            mapping.extend(level.inclusion.options().map(|name| (name.to_owned(), true.into())));
        } else if object.children.is_empty() && id != ROOT {
            mapping.insert("type".to_owned(), "object".into());
        }
        if let Some(dynamic) = object.dynamic {
            mapping.insert("dynamic".to_owned(), dynamic.name().into());
        }
        if !object.is_enabled() {
            mapping.insert("enabled".to_owned(), false.into());
        }
        let properties = object.children.iter().map(|(key, &node)| match node {
            Node::Object(id) => (&**key, self.object_json(id)),
            Node::Field(id) => (&**key, self.field_json(id)),
        });
        insert_sorted(&mut mapping, "properties", properties);
        mapping
    }

    fn field_json(&self, id: FieldId) -> Map<String, Value> {
        let field = self.field(id);
        let mut mapping = Map::from_iter([("type".to_owned(), field.type_name().into())]);
        mapping.extend(Map::clone(&field.options));
        let key = |id| self.field(id).name.rsplit('.').next().unwrap_or_default();
        let multi_fields = field.followers.iter().filter(|&&id| self.field(id).role == Role::Mapped);
        insert_sorted(&mut mapping, "fields", multi_fields.map(|&id| (key(id), self.field_json(id))));
        mapping
    }
}

fn insert_sorted<'a>(
    mapping: &mut Map<String, Value>,
    key: &str,
    entries: impl Iterator<Item = (&'a str, Map<String, Value>)>,
) {
    let mut entries: Map<_, _> = entries.map(|(key, value)| (key.to_owned(), value.into())).collect();
    entries.sort_keys();
    if !entries.is_empty() {
        mapping.insert(key.to_owned(), entries.into());
    }
}

impl Dynamic {
    fn name(self) -> &'static str {
        match self {
            Self::Add => "true",
            Self::Skip => "false",
            Self::Refuse => "strict",
            Self::TemplateOrSkip => "false_allow_templates",
            Self::TemplateOrRefuse => "strict_allow_templates",
        }
    }

    fn read(value: &Value) -> Result<Self> {
        let name = value.as_str().map_or_else(|| json::brief(value), str::to_lowercase);
        let all = [Self::Add, Self::Skip, Self::Refuse, Self::TemplateOrSkip, Self::TemplateOrRefuse];
        let unknown = || json::unknown("\"dynamic\" mode", &name, &all.map(Self::name), &["runtime"]);
        all.into_iter().find(|dynamic| dynamic.name() == name).ok_or_else(unknown)
    }
}

impl Overlap {
    pub fn set<T>(self, slot: &mut Option<T>, value: Option<T>) {
        if value.is_some() && (slot.is_none() || self == Self::MustAgree) {
            *slot = value;
        }
    }
}

/// Whether a property's mapping is that of an object, nested or not.
pub(crate) fn describes_object(mapping: &Value) -> bool {
    mapping.get("type").is_none_or(|name| name == "object" || name == "nested")
}

struct Reader<'a> {
    schema: &'a mut Schema,
    settings: &'a Settings,
    overlap: Overlap,
}

impl Reader<'_> {
    fn root(&mut self, mappings: &Value) -> Result<()> {
        let mut root = Object::new("mappings", mappings)?;
        self.schema.root.read(&mut root, self.settings, self.overlap)?;
        let is_new = self.schema.object(ROOT).children.is_empty();
        self.object(ROOT, &mut root, is_new)?;
        root.finish(&["_all", "_field_names", "_size", "derived", "runtime"])
    }

    fn object(&mut self, id: ObjectId, mapping: &mut Object<'_>, is_new: bool) -> Result<()> {
        only_defaults(mapping, &[("subobjects", "true"), ("disable_objects", "false")])?;
        let object = self.schema.object_mut(id);
        let enabled = mapping.boolean("enabled")?;
        if !is_new
            && self.overlap == Overlap::MustAgree
            && enabled.is_some_and(|on| on != object.is_enabled())
        {
            let message = format!("\"enabled\" of the object {:?} cannot change in place", object.path);
            return Err(Error::mapping(message).with_hint(REINDEX_HINT));
        }
        self.overlap.set(&mut object.enabled, enabled);
        self.overlap.set(&mut object.dynamic, mapping.get("dynamic").map(Dynamic::read).transpose()?);
        // PHP writes an empty object as an empty array.
        let properties =
            mapping.get("properties").filter(|given| !given.as_array().is_some_and(Vec::is_empty));
        let Some(properties) = properties else { return Ok(()) };
        for (key, property) in json::entries("properties", properties)? {
            self.property(id, key, property)?;
            self.schema.check_size(self.settings.max_fields)?;
        }
        Ok(())
    }

    fn property(&mut self, parent: ObjectId, key: &str, mapping: &Value) -> Result<()> {
        let path = self.schema.object(parent).path_of(key.trim_end_matches('.'));
        schema::check_length(&path)?;
        json::entries(&path, mapping)?;
        let is_object = describes_object(mapping);
        let keep = self.overlap == Overlap::KeepExisting;
        let (id, is_new) = match (self.schema.locate(parent, key)?, is_object) {
            (Located::Unmapped(parent, key), true) => (self.schema.add_object(parent, key)?, true),
            (Located::Mapped(Node::Object(id)), true) => (id, false),
            (Located::Unmapped(parent, key), false) => {
                let id =
                    self.schema.add_field(parent, key, Declared::read(&path, mapping, self.settings)?)?;
                return self.multi_fields(id, mapping);
            }
            (Located::Mapped(_), _) if keep => return Ok(()),
            (Located::Mapped(Node::Field(id)), false) => {
                self.restate(id, Declared::read(&path, mapping, self.settings)?)?;
                return self.multi_fields(id, mapping);
            }
            (Located::Mapped(Node::Field(id)), true) => {
                let message = format!("{} cannot become an object", self.schema.field(id));
                return Err(Error::mapping(message).with_hint(REINDEX_HINT));
            }
            (Located::Mapped(Node::Object(id)), false) => return Err(self.schema.not_a_field(id)),
        };
        let mut object = Object::new(&path, mapping)?;
        self.nesting(id, &mut object, is_new)?;
        self.object(id, &mut object, is_new)?;
        object.finish(&[])
    }

    /// Reads whether an object is nested, and how. Without a type, one that exists stays what it is.
    fn nesting(&mut self, id: ObjectId, mapping: &mut Object<'_>, is_new: bool) -> Result<()> {
        let known = self.schema.level_opened_by(id).map(|level| level.inclusion);
        let Some(is_nested) = mapping.string("type")?.map(|name| name == "nested") else { return Ok(()) };
        let stated = is_nested.then(|| known.unwrap_or_default().restated(mapping)).transpose()?;
        let keep = self.overlap == Overlap::KeepExisting;
        let is_undecided = is_new || (keep && self.schema.object(id).is_nested.is_none());
        match stated {
            Some(inclusion) if is_undecided => self.schema.nest(id, inclusion),
            None if is_undecided => self.schema.object_mut(id).is_nested = Some(false),
            _ if keep || stated == known => {}
            _ => {
                let path = &self.schema.object(id).path;
                let message = format!("whether and how the object {path:?} is nested cannot change in place");
                return Err(Error::mapping(message).with_hint(REINDEX_HINT));
            }
        }
        Ok(())
    }

    fn multi_fields(&mut self, parent: FieldId, mapping: &Value) -> Result<()> {
        let Some(fields) = mapping.get("fields").filter(|fields| !fields.is_null()) else { return Ok(()) };
        for (key, mapping) in json::entries("fields", fields)? {
            let name = format!("{}.{key}", self.schema.field(parent).name);
            schema::check_length(&name)?;
            let declared = Declared::read(&name, mapping, self.settings)?;
            if key.is_empty() || key.contains('.') {
                return Err(Error::mapping(format!("the multi-field {name:?} needs a name without dots")));
            }
            if !declared.field.copy_to.is_empty()
                || mapping["fields"].as_object().is_some_and(|more| !more.is_empty())
            {
                return Err(Error::unsupported(format!(
                    "the multi-field {name:?} cannot have copy_to or fields"
                )));
            }
            match self.schema.named(&name) {
                Some(part) if part.role != Role::Mapped => {
                    return Err(Error::mapping(format!("the name {name:?} is taken by a part of its field")));
                }
                Some(existing) => self.restate(existing.id, declared)?,
                None => self.schema.add_multi_field(parent, declared)?,
            }
            self.schema.check_size(self.settings.max_fields)?;
        }
        Ok(())
    }

    /// Takes a second description of a field, if its documents would be indexed as they were.
    fn restate(&mut self, id: FieldId, mut stated: Declared) -> Result<()> {
        let field = self.schema.field(id);
        if let Some(length) = field.vectors().and_then(|vectors| vectors.length) {
            stated.field.fix_vector_length(length);
        }
        if let Some(option) = field.difference(&stated.field) {
            let message = format!("{option:?} of {field} cannot change in place");
            return Err(Error::mapping(message).with_hint(REINDEX_HINT));
        }
        // A field's parts have the ids after its own.
        for (id, stated) in (id..).zip([stated.field].into_iter().chain(stated.parts)) {
            let field = self.schema.field_mut(id);
            (field.kind, field.options, field.alias_of) = (stated.kind, stated.options, stated.alias_of);
        }
        Ok(())
    }
}
