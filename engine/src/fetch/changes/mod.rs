//! Renaming, dropping and retyping fields, in a mapping and in documents alike.

mod mapping;
mod source;

use std::borrow::Cow;

use serde_json::{Map, Value, json};

use crate::error::{Error, Result};
use crate::mapping::{Definition, within};

/// Changes to fields, for [`ReindexOptions::fields`](crate::ReindexOptions::fields). They take effect together, so
/// two names can be swapped. A name may be a dotted path, and that of an object stands for all that is in it.
///
/// ```
/// let changes = shardwell::FieldChanges::default().rename("yr", "year").drop("tmp").retype("year", "long");
/// let source = r#"{"price": 1.50, "yr": "1851", "tmp": [1]}"#;
/// assert_eq!(changes.apply(source)?, r#"{"price": 1.50, "year": 1851}"#);
/// # Ok::<(), shardwell::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct FieldChanges {
    renamed: Vec<(String, String)>,
    dropped: Vec<String>,
    /// Each with its new mapping.
    retyped: Vec<(String, Value)>,
}

impl FieldChanges {
    /// Gives a field another name. If that field exists it keeps its mapping, and a document with both is rejected.
    pub fn rename(mut self, old: impl Into<String>, new: impl Into<String>) -> Self {
        self.renamed.push((old.into(), new.into()));
        self
    }

    /// Takes a field out of the mapping and out of every document.
    pub fn drop(mut self, field: impl Into<String>) -> Self {
        self.dropped.push(field.into());
        self
    }

    /// Gives a field, by its old name or its new one, a type by its name, or `date:FORMAT`. A value gains
    /// or loses its quotes where that loses nothing, and one that the type cannot hold rejects its document.
    pub fn retype(mut self, field: impl Into<String>, type_name: &str) -> Self {
        self.retyped.push((field.into(), Self::mapping_of_type(type_name)));
        self
    }

    /// The mapping for a type's name, or for `date:FORMAT`.
    #[doc(hidden)]
    pub fn mapping_of_type(type_name: &str) -> Value {
        match type_name.split_once(':') {
            Some((name, format)) => json!({"type": name.trim().to_lowercase(), "format": format}),
            None => json!({"type": type_name.trim().to_lowercase()}),
        }
    }

    /// Whether it changes nothing.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// A document's source with the changes. All else keeps its bytes.
    pub fn apply<'a>(&self, source: &'a str) -> Result<Cow<'a, str>> {
        if self.is_empty() { Ok(source.into()) } else { source::changed(self, source).map(Cow::Owned) }
    }

    /// Refuses changes that contradict each other, or that name a field which none of these `mappings` can have.
    pub fn check(&self, mappings: &[Value]) -> Result<()> {
        let old_names: Vec<_> = self.renamed.iter().map(|(old, _)| old).chain(&self.dropped).collect();
        let new_names: Vec<_> = self.renamed.iter().map(|(_, new)| new).collect();
        let retyped: Vec<_> = self.retyped.iter().map(|(field, _)| field).collect();
        for names in [&old_names, &new_names, &retyped] {
            if let Some((_, twice)) = names.iter().enumerate().find(|(at, name)| names[..*at].contains(name))
            {
                return Err(Error::argument(format!("the field {twice:?} is named in two changes")));
            }
        }
        if let Some(new) = new_names.iter().find(|new| new.split('.').any(|part| part.trim().is_empty())) {
            return Err(Error::argument(format!("{new:?} cannot be the name of a field")));
        }
        let is_new = |field: &str| new_names.iter().any(|new| within(field, new).is_some());
        let mut existing = old_names.into_iter().chain(retyped.into_iter().filter(|field| !is_new(field)));
        existing.try_for_each(|field| mapping::check_known(field, mappings))
    }

    /// Changes an index's `mappings`, and the names of fields in its flat `settings`. Fields that it lacks are
    /// passed over.
    #[doc(hidden)]
    pub fn apply_to_definition(&self, settings: &mut Map<String, Value>, mappings: &mut Value) -> Result<()> {
        if self.is_empty() { Ok(()) } else { mapping::change(self, settings, mappings) }
    }

    pub(crate) fn definition(&self, old: &Definition) -> Result<Definition> {
        if self.is_empty() {
            return Ok(old.clone());
        }
        let mut stored = old.to_stored();
        let mut settings = stored["settings"].as_object().cloned().unwrap_or_default();
        self.apply_to_definition(&mut settings, &mut stored["mappings"])?;
        let origins = stored["origins"].as_object().into_iter().flatten();
        let kept = origins.filter_map(|(name, origin)| {
            let new = self.new_name(name)?;
            self.new_mapping(name, &new).is_none().then(|| (new.into_owned(), origin.clone()))
        });
        let origins = Map::from_iter(kept);
        (stored["settings"], stored["origins"]) = (settings.into(), origins.into());
        Definition::from_stored(&stored)
    }

    /// `None` for a field that is dropped. Of the changes to it and to the objects around it, the innermost holds.
    fn new_name<'a>(&self, old: &'a str) -> Option<Cow<'a, str>> {
        let renames = self.renamed.iter().map(|(from, to)| (from, Some(to)));
        let changes = renames.chain(self.dropped.iter().map(|field| (field, None)));
        match changes
            .filter_map(|(field, to)| Some((within(old, field)?, to)))
            .min_by_key(|(rest, _)| rest.len())
        {
            Some((rest, to)) => to.map(|to| format!("{to}{rest}").into()),
            None => Some(old.into()),
        }
    }

    fn new_mapping(&self, old_name: &str, new_name: &str) -> Option<&Value> {
        let is_taken_over = self.renamed.iter().any(|(_, new)| new == old_name);
        let is_meant = |field: &str| field == new_name || (field == old_name && !is_taken_over);
        self.retyped.iter().find(|(field, _)| is_meant(field)).map(|(_, mapping)| mapping)
    }

    /// Whether any change names something inside an object, which has these two names.
    fn reaches_into(&self, old_name: &str, new_name: &str) -> bool {
        let is_inside = |field: &String, object| within(field, object).is_some_and(|rest| !rest.is_empty());
        self.renamed.iter().map(|(old, _)| old).chain(&self.dropped).any(|field| is_inside(field, old_name))
            || self.retyped.iter().any(|(field, _)| is_inside(field, old_name) || is_inside(field, new_name))
    }
}
