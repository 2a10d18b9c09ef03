//! The tree of objects and fields that a mapping describes.

use std::sync::Arc;

use hashbrown::HashMap;

use super::field::{Declared, Field, FieldId, Role};
use super::level::{Inclusion, Level, LevelId};
use super::root::RootOptions;
use super::settings::{HIGHEST_MAX_FIELDS, Settings};
use crate::error::{Error, Result};
use crate::json::brief;

/// Elasticsearch's limit: a field of the root is at depth 1.
pub(crate) const MAX_DEPTH: usize = 20;

/// Names are copied with the mapping and written into every segment.
const MAX_NAME_BYTES: usize = 4096;

/// Lists the fields whose malformed values a document was indexed without.
pub(crate) const IGNORED_FIELD: &str = "_ignored";

/// Names that belong to a document's envelope, and cannot be keys of its source.
const METADATA: &[&str] = &[
    "_data_stream_timestamp",
    "_doc_count",
    "_field_names",
    "_id",
    "_ignored",
    "_index",
    "_nested_path",
    "_primary_term",
    "_routing",
    "_seq_no",
    "_source",
    "_version",
];

pub(super) type ObjectId = u32;

pub(super) const ROOT: ObjectId = 0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Node {
    Object(ObjectId),
    Field(FieldId),
}

/// What an object does with a key that it has no mapping for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Dynamic {
    Add,
    Skip,
    Refuse,
    /// Adds it if a dynamic template matches, and otherwise skips it.
    TemplateOrSkip,
    TemplateOrRefuse,
}

#[derive(Clone, Debug, Default)]
pub(super) struct ObjectNode {
    pub path: Arc<str>,
    parent: Option<ObjectId>,
    /// `None` follows the parent.
    pub dynamic: Option<Dynamic>,
    pub enabled: Option<bool>,
    /// That of its fields.
    pub level: LevelId,
    /// Whether that level is its own. `None` if no mapping has given it a type.
    pub is_nested: Option<bool>,
    pub children: HashMap<Arc<str>, Node>,
}

impl ObjectNode {
    pub fn is_enabled(&self) -> bool {
        self.enabled != Some(false)
    }

    pub fn path_of(&self, key: &str) -> String {
        if self.parent.is_none() { key.to_owned() } else { format!("{}.{key}", self.path) }
    }
}

/// Where a dotted key leads.
pub(super) enum Located<'a> {
    Mapped(Node),
    /// The last mapped object on the way, and the rest of the key.
    Unmapped(ObjectId, &'a str),
}

#[derive(Clone, Debug)]
pub(super) struct Schema {
    pub objects: Vec<ObjectNode>,
    pub fields: Vec<Field>,
    /// The top comes first.
    pub levels: Vec<Level>,
    by_name: HashMap<Arc<str>, FieldId>,
    /// How many of the fields the mapping shows.
    mapped_fields: usize,
    /// The fields that have a value in every document.
    pub constants: Vec<FieldId>,
    pub root: RootOptions,
}

impl Default for Schema {
    fn default() -> Self {
        Self {
            objects: vec![ObjectNode::default()],
            fields: Vec::new(),
            levels: vec![Level::default()],
            by_name: HashMap::new(),
            mapped_fields: 0,
            constants: Vec::new(),
            root: RootOptions::default(),
        }
    }
}

impl Schema {
    pub fn object(&self, id: ObjectId) -> &ObjectNode {
        &self.objects[id as usize]
    }

    pub fn object_mut(&mut self, id: ObjectId) -> &mut ObjectNode {
        &mut self.objects[id as usize]
    }

    pub fn field(&self, id: FieldId) -> &Field {
        &self.fields[id as usize]
    }

    pub fn field_mut(&mut self, id: FieldId) -> &mut Field {
        &mut self.fields[id as usize]
    }

    pub fn named(&self, name: &str) -> Option<&Field> {
        self.by_name.get(name.trim_end_matches('.')).map(|&id| self.field(id))
    }

    fn ancestry(&self, id: ObjectId) -> impl Iterator<Item = &ObjectNode> {
        std::iter::successors(Some(self.object(id)), |object| object.parent.map(|id| self.object(id)))
    }

    pub fn dynamic(&self, id: ObjectId) -> Dynamic {
        if self.ancestry(id).any(|object| !object.is_enabled()) {
            return Dynamic::Skip;
        }
        self.ancestry(id).find_map(|object| object.dynamic).unwrap_or(Dynamic::Add)
    }

    /// Follows a key from an object. Dots separate objects, and those at the end do not count.
    pub fn locate<'a>(&self, mut object: ObjectId, key: &'a str) -> Result<Located<'a>> {
        let mut rest = key.trim_end_matches('.');
        loop {
            let (first, after) =
                rest.split_once('.').map_or((rest, None), |(first, after)| (first, Some(after)));
            match (self.object(object).children.get(first), after) {
                (None, _) => return Ok(Located::Unmapped(object, rest)),
                (Some(&node), None) => return Ok(Located::Mapped(node)),
                (Some(&Node::Object(inner)), Some(after)) => (object, rest) = (inner, after),
                (Some(&Node::Field(id)), Some(after)) => {
                    let name = &self.field(id).name;
                    return Err(value_and_object(name, &format!("{name}.{after}")));
                }
            }
        }
    }

    /// Whether a document's key gets to a place without entering an object that is not `enabled`.
    pub fn is_reachable(&self, from: ObjectId, key: &str) -> bool {
        let mut object = self.object(from);
        for part in key.split('.') {
            let Some(&Node::Object(inner)) = object.children.get(part) else { break };
            object = self.object(inner);
            if !object.is_enabled() {
                return false;
            }
        }
        true
    }

    /// Adds the object at an unmapped key, and those on the way to it.
    pub fn add_object(&mut self, parent: ObjectId, key: &str) -> Result<ObjectId> {
        self.check_name(parent, key)?;
        key.split('.').try_fold(parent, |parent, part| {
            let path = self.object(parent).path_of(part);
            if self.ancestry(parent).count() >= MAX_DEPTH {
                return Err(Error::limit(format!(
                    "the object {path:?} is past the depth limit of {MAX_DEPTH}"
                )));
            }
            let id = self.objects.len() as ObjectId;
            self.objects.push(ObjectNode {
                path: path.into(),
                parent: Some(parent),
                level: self.object(parent).level,
                ..ObjectNode::default()
            });
            self.object_mut(parent).children.insert(part.into(), Node::Object(id));
            Ok(id)
        })
    }

    /// Adds a field at an unmapped key, and the objects on the way to it.
    pub fn add_field(&mut self, parent: ObjectId, key: &str, declared: Declared) -> Result<FieldId> {
        self.check_name(parent, key)?;
        let (parent, key) = match key.rsplit_once('.') {
            Some((objects, key)) => (self.add_object(parent, objects)?, key),
            None => (parent, key),
        };
        let id = self.push_declared(declared, self.object(parent).level, None)?;
        self.object_mut(parent).children.insert(key.into(), Node::Field(id));
        Ok(id)
    }

    pub fn add_multi_field(&mut self, parent: FieldId, declared: Declared) -> Result<()> {
        self.push_declared(declared, self.field(parent).level, Some(parent)).map(drop)
    }

    /// Adds a field and its parts. They follow `parent`, if it is a multi-field.
    fn push_declared(
        &mut self,
        Declared { field, parts }: Declared,
        level: LevelId,
        parent: Option<FieldId>,
    ) -> Result<FieldId> {
        // Only an index that can have ignored values has the field for them.
        if field.ignore_malformed && self.named(IGNORED_FIELD).is_none() {
            self.push(Field { role: Role::Metadata, ..Field::of_type(IGNORED_FIELD, "keyword")? }, None);
        }
        let id = self.push(Field { level, ..field }, parent);
        for part in parts {
            let is_hidden = part.role == Role::Hidden;
            let part = self.push(Field { level, ..part }, parent.or(Some(id)));
            if is_hidden {
                self.field_mut(id).hidden_part = Some(part);
            }
        }
        Ok(id)
    }

    fn push(&mut self, mut field: Field, leader: Option<FieldId>) -> FieldId {
        let id = self.fields.len() as FieldId;
        if let Some(leader) = leader {
            field.source_path.clone_from(&self.field(leader).name);
            self.field_mut(leader).followers.push(id);
        }
        self.mapped_fields += usize::from(field.role == Role::Mapped);
        self.constants.extend(field.constant.is_some().then_some(id));
        self.by_name.insert(field.name.as_str().into(), id);
        self.fields.push(Field { id, ..field });
        id
    }

    pub fn check_name(&self, parent: ObjectId, key: &str) -> Result<()> {
        let path = self.object(parent).path_of(key);
        check_length(&path)?;
        if key.is_empty() || (key.contains('.') && key.split('.').any(|part| part.trim().is_empty())) {
            return Err(Error::mapping(format!(
                "the field name {:?} is empty, or has an empty part",
                brief(&path)
            ))
            .with_hint("a dot in a name separates an object from its field"));
        }
        match path.split('.').next().filter(|first| METADATA.contains(first)) {
            Some(name) => {
                Err(Error::mapping(format!("{name:?} is a metadata field, and cannot be a document's own"))
                    .with_hint("give the id and routing beside the document, or rename the key"))
            }
            None => Ok(()),
        }
    }

    /// Fields, multi-fields and objects all count, as in Elasticsearch.
    pub fn check_size(&self, max_fields: usize) -> Result<()> {
        if self.mapped_fields + self.objects.len() - 1 <= max_fields {
            return Ok(());
        }
        let first_way = match max_fields {
            HIGHEST_MAX_FIELDS => "no setting raises it further: use the type flattened",
            _ => "raise index.mapping.total_fields.limit",
        };
        Err(Error::limit(format!("the mapping would be past the limit of {max_fields} fields"))
            .with_hint(format!("{first_way}, or set \"dynamic\": false on objects whose keys are data")))
    }

    /// Checks the limits that an index may set on its names.
    pub fn check_names(&self, settings: &Settings) -> Result<()> {
        let limits = &settings.options.limits;
        limits.nested_fields.check("the number of nested fields", || self.levels.len() - 1)?;
        let fields = self.fields.iter().filter(|field| field.role == Role::Mapped);
        let objects = self.objects[1..].iter().map(|object| &*object.path);
        for path in objects.clone() {
            limits.depth.check(format_args!("the depth of {path:?}"), || path.split('.').count() + 1)?;
        }
        objects.chain(fields.map(|field| field.name.as_str())).try_for_each(|path| {
            let length = || path.rsplit('.').next().unwrap_or(path).chars().count();
            limits.name_length.check(format_args!("the name of {path:?}"), length)
        })
    }

    /// Whether both treat every key alike, mapped or not.
    pub fn indexes_like(&self, other: &Self) -> bool {
        let same_field = |field: &Field| {
            let theirs = other.named(&field.name);
            theirs.is_some_and(|theirs| {
                theirs.source_path == field.source_path && field.difference(theirs).is_none()
            })
        };
        self.fields.len() == other.fields.len()
            && self.fields.iter().all(same_field)
            && self.root.indexes_like(&other.root)
            && self.object_rules() == other.object_rules()
    }

    fn object_rules(&self) -> HashMap<&str, (Dynamic, bool, Option<Inclusion>)> {
        let nesting = |id| self.level_opened_by(id).map(|level| level.inclusion);
        (0..)
            .zip(&self.objects)
            .map(|(id, object)| (&*object.path, (self.dynamic(id), object.is_enabled(), nesting(id))))
            .collect()
    }

    /// The error for a plain value where the mapping has an object.
    pub fn not_a_field(&self, id: ObjectId) -> Error {
        let object = self.object(id);
        match object.children.keys().min() {
            Some(key) => value_and_object(&object.path, &object.path_of(key)),
            None => Error::mapping(format!("{:?} is an object, and cannot also hold a value", object.path)),
        }
    }
}

pub(super) fn check_length(name: &str) -> Result<()> {
    if name.len() > MAX_NAME_BYTES {
        let name = brief(&name);
        return Err(Error::limit(format!(
            "the field name {name:?} is past the limit of {MAX_NAME_BYTES} bytes"
        )));
    }
    Ok(())
}

fn value_and_object(outer: &str, inner: &str) -> Error {
    let inner = brief(&inner);
    Error::mapping(format!("{outer:?} cannot both hold a value and be the object that holds {inner:?}"))
        .with_hint("rename one of the two keys; a dot in a name separates an object from its field")
}
