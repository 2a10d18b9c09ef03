//! The templates of a data directory, and the new indexes that they shape.
//!
//! They are one file, by kind and then by name, which is replaced whole under the catalog's lock:
//!
//! ```json
//! {"index": {"logs": {"index_patterns": ["logs-*"], "composed_of": ["dates"]}},
//!  "component": {"dates": {"template": {"mappings": {"properties": {"at": {"type": "date"}}}}}}}
//! ```
//!
//! A change is refused unless every template that it touches still makes a valid index, so a mistake shows when
//! the template is put, and not at the first write of the next day.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::compose::Sections;
use super::file::CatalogFile;
use super::{AliasOptions, Catalog, Template, TemplateKind, name_matches};
use crate::error::{Error, ErrorKind, Result};
use crate::index::Index;
use crate::mapping::{Definition, without_index_name};

const FILE: CatalogFile = CatalogFile { name: "_templates.json", content: "templates" };

/// The templates of a [`Catalog`] at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Templates(BTreeMap<TemplateKind, BTreeMap<String, Template>>);

/// What an index template would give a new index.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Simulation {
    /// A create-index body.
    pub body: Value,
    /// The other templates that some index of this one would match, with their patterns.
    pub overlapping: Vec<(String, Vec<String>)>,
}

impl Templates {
    /// Those of one kind, in order of name.
    pub fn of_kind(&self, kind: TemplateKind) -> impl Iterator<Item = (&str, &Template)> {
        self.0.get(&kind).into_iter().flatten().map(|(name, template)| (name.as_str(), template))
    }

    /// The template of exactly this name.
    pub fn get(&self, kind: TemplateKind, name: &str) -> Result<&Template> {
        self.0.get(&kind).and_then(|named| named.get(name)).ok_or_else(|| self.not_found(kind, name))
    }

    /// Adds or replaces a template in this copy alone. [`Catalog::put_template`] stores one.
    pub fn insert(&mut self, kind: TemplateKind, name: &str, template: Template) -> Result<()> {
        if name.is_empty() || name.starts_with('_') || name.contains([' ', ',', '#', '*']) {
            return Err(Error::argument(format!("a template cannot have the name {name:?}")));
        }
        let is_rival = |&(other_name, other): &(&str, &Template)| {
            other_name != name && other.rank() == template.rank() && other.overlaps(&template)
        };
        if let Some((rival, _)) = self.of_kind(kind).find(is_rival).filter(|_| kind == TemplateKind::Index) {
            let problem =
                format!("[{name}] and [{rival}] have the same priority, and an index can match both");
            return Err(Error::argument(problem).with_hint("give one of them a higher \"priority\""));
        }
        let mut changed = self.clone();
        changed.0.entry(kind).or_default().insert(name.to_owned(), template);
        changed.check(kind, name)?;
        *self = changed;
        Ok(())
    }

    /// The name of the index template that applies to an index.
    pub fn index_template_for(&self, index: &str) -> Option<&str> {
        let matching = self.of_kind(TemplateKind::Index).filter(|(_, template)| template.matches(index));
        matching.max_by_key(|(_, template)| template.rank()).map(|(name, _)| name)
    }

    /// What the index template `name` would give the index `index`.
    pub fn simulate(&self, name: &str, index: &str) -> Result<Simulation> {
        let template = self.get(TemplateKind::Index, name)?;
        let rivals = self.of_kind(TemplateKind::Index).filter(|(other, _)| *other != name);
        let overlapping =
            self.of_kind(TemplateKind::Legacy).chain(rivals).filter(|(_, other)| other.overlaps(template));
        Ok(Simulation {
            body: layered(&self.layers_of(template)?)?.into_body(index),
            overlapping: overlapping
                .map(|(name, other)| (name.to_owned(), other.index_patterns.clone()))
                .collect(),
        })
    }

    /// Whether any template has a say in an index of this name.
    #[doc(hidden)]
    pub fn apply_to(&self, index: &str) -> bool {
        self.0.values().flat_map(BTreeMap::values).any(|template| template.matches(index))
    }

    /// The definition and the aliases of a new index: a create-index body, laid over the templates for its name.
    /// `shards` takes the place of what either says.
    pub fn define(
        &self,
        index: &str,
        body: &Value,
        shards: Option<u32>,
    ) -> Result<(Definition, BTreeMap<String, AliasOptions>)> {
        let layers = match self.index_template_for(index) {
            Some(name) => self.layers_of(self.get(TemplateKind::Index, name)?)?,
            None => {
                let legacy = self.of_kind(TemplateKind::Legacy).map(|(_, template)| template);
                let mut matching: Vec<_> = legacy.filter(|template| template.matches(index)).collect();
                matching.sort_by_key(|template| template.rank());
                matching
            }
        };
        let mut body = body.clone();
        if !layers.is_empty() {
            let mut sections = layered(&layers)?;
            sections.overlay(without_index_name(&body))?;
            body = sections.into_body(index);
        }
        let aliases = AliasOptions::take_from(&mut body)?;
        let resized = |definition: Definition| match shards {
            Some(shards) => definition.with_shards(shards),
            None => Ok(definition),
        };
        // The count comes first too, since the body's routing settings may need that many shards.
        Ok((resized(resized(Definition::default())?.overlaid_value(&body)?)?, aliases))
    }

    /// A template's components and then itself.
    fn layers_of<'a>(&'a self, template: &'a Template) -> Result<Vec<&'a Template>> {
        let component = |name: &String| {
            self.get(TemplateKind::Component, name)
                .map_err(|error| error.with_kind(ErrorKind::InvalidArgument))
        };
        template.composed_of.iter().map(component).chain([Ok(template)]).collect()
    }

    /// Makes the definition of a template, and of those that are composed of it.
    fn check(&self, kind: TemplateKind, name: &str) -> Result<()> {
        let mut body = layered(&self.layers_of(self.get(kind, name)?)?)?.into_body("index");
        AliasOptions::take_from(&mut body)?;
        if kind != TemplateKind::Index && uses_analysis(&body["mappings"]) {
            // Another layer may define the analyzers that its fields name.
            body["mappings"] = json!({});
        }
        Definition::from_value(&body).map_err(|error| error.within(format_args!("template [{name}]")))?;
        let mut users = self.users_of(name).filter(|_| kind == TemplateKind::Component);
        users.try_for_each(|user| self.check(TemplateKind::Index, user))
    }

    fn users_of(&self, component: &str) -> impl Iterator<Item = &str> {
        let users = self.of_kind(TemplateKind::Index);
        users
            .filter(move |(_, user)| user.composed_of.iter().any(|part| part == component))
            .map(|(name, _)| name)
    }

    fn not_found(&self, kind: TemplateKind, name: &str) -> Error {
        let what = if kind == TemplateKind::Component { "component template" } else { "index template" };
        Error::new(ErrorKind::TemplateNotFound, format!("there is no {what} [{name}]"))
            .suggesting(name, self.of_kind(kind).map(|(name, _)| name))
    }
}

fn layered(layers: &[&Template]) -> Result<Sections> {
    let mut sections = Sections::default();
    layers.iter().try_for_each(|layer| sections.overlay(&layer.template.clone().into()))?;
    Ok(sections)
}

fn uses_analysis(mappings: &Value) -> bool {
    let is_reference = |key: &str| key.ends_with("analyzer") || key == "normalizer" || key == "similarity";
    let mut entries = mappings.as_object().into_iter().flatten();
    entries.any(|(key, value)| (is_reference(key) && value.is_string()) || uses_analysis(value))
}

impl Catalog {
    /// The templates as they are now.
    pub fn templates(&self) -> Result<Templates> {
        FILE.read(&self.dir).map(Templates)
    }

    /// Stores a template, for the indexes that are made from now on. One of that name is an error unless
    /// `may_replace`.
    ///
    /// ```
    /// use shardwell::{Catalog, Template, TemplateKind};
    ///
    /// # let dir = tempfile::tempdir().unwrap();
    /// let catalog = Catalog::new(dir.path());
    /// let body = r#"{"index_patterns": "logs-*", "template": {"settings": {"number_of_shards": 2}}}"#;
    /// catalog.put_template(TemplateKind::Index, "logs", Template::from_json(TemplateKind::Index, body)?, true)?;
    ///
    /// let index = catalog.create_from("logs-1", &serde_json::json!({}), None)?;
    /// assert_eq!(index.snapshot()?.definition().router().shards(), 2);
    /// # Ok::<(), shardwell::Error>(())
    /// ```
    pub fn put_template(
        &self,
        kind: TemplateKind,
        name: &str,
        template: Template,
        may_replace: bool,
    ) -> Result<()> {
        let _lock = self.lock()?;
        let mut templates = self.templates()?;
        if !may_replace && templates.get(kind, name).is_ok() {
            return Err(Error::argument(format!("the template [{name}] already exists")));
        }
        templates.insert(kind, name, template)?;
        FILE.write(&self.dir, &templates.0)
    }

    /// Removes the templates that fit a list of names and patterns, or none: each item but `*` must match, and a
    /// component must not be in use.
    pub fn remove_templates(&self, kind: TemplateKind, patterns: &str) -> Result<()> {
        let _lock = self.lock()?;
        let before = self.templates()?;
        let mut after = before.clone();
        for pattern in patterns.split(',') {
            let found: Vec<_> =
                before.of_kind(kind).filter(|(name, _)| name_matches(pattern, name)).collect();
            if found.is_empty() && pattern != "*" {
                return Err(before.not_found(kind, pattern));
            }
            for (name, _) in found {
                if let Some(user) = before.users_of(name).next().filter(|_| kind == TemplateKind::Component) {
                    return Err(Error::argument(format!(
                        "the index template [{user}] is composed of [{name}]"
                    )));
                }
                after.0.entry(kind).or_default().remove(name);
            }
        }
        if after == before { Ok(()) } else { FILE.write(&self.dir, &after.0) }
    }

    /// Makes an empty index from a create-index body and the templates for its name: see [`Templates::define`].
    pub fn create_from(&self, name: &str, body: &Value, shards: Option<u32>) -> Result<Index> {
        let (definition, aliases) = self.templates()?.define(name, body, shards)?;
        self.create_with_aliases(name, &definition, &aliases)
    }

    /// Makes the index for a first write, as the templates say. `None` if it is there, if only since this moment.
    /// [`Self::remove_if_empty`] undoes it.
    #[doc(hidden)]
    pub fn create_if_missing(&self, name: &str, shards: Option<u32>) -> Result<Option<Index>> {
        if self.contains(name) {
            return Ok(None);
        }
        match self.create_from(name, &json!({}), shards) {
            Err(error) if error.kind() == ErrorKind::IndexExists => Ok(None),
            created => created.map(Some),
        }
    }
}
