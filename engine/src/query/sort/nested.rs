//! Which nested objects give a document its value in a sort.

use serde_json::Value;

use crate::deadline::Clock;
use crate::error::{Error, Result};
use crate::json::Object;
use crate::limits;
use crate::mapping::{Definition, Field};
use crate::query::nested::{has_level, no_level};
use crate::query::node::Node;
use crate::query::parse;
use crate::query::tree::Query;

/// Each step goes down to a path, and keeps the objects there that pass a filter. Without steps, the values are the
/// hit's own.
#[derive(Clone, Debug)]
pub(crate) struct SortObjects<Filter> {
    pub steps: Vec<(String, Option<Filter>)>,
    /// Only the first this many of a hit's objects with a value count.
    pub max_children: usize,
}

impl<Filter> Default for SortObjects<Filter> {
    fn default() -> Self {
        Self { steps: Vec::new(), max_children: usize::MAX }
    }
}

impl SortObjects<Query> {
    /// Reads a sort key's `nested`, or the `nested_path` and `nested_filter` that it replaced.
    pub(super) fn read(key: &mut Object, depth: usize) -> Result<Self> {
        let filter = |filter: Option<&Value>| filter.map(|query| parse::query(query, depth + 1)).transpose();
        let mut this = Self::default();
        let mut next = key.get("nested");
        match (key.string("nested_path")?, filter(key.get("nested_filter"))?, next) {
            (None, None, _) => {}
            (Some(path), filter, None) => this.steps.push((path.to_owned(), filter)),
            _ => return Err(Error::syntax("[sort] give \"nested\", with its \"path\" and \"filter\"")),
        }
        while let Some(step) = next {
            limits::check_depth(this.steps.len())?;
            let mut step = Object::new("nested", step)?;
            if this.steps.is_empty() {
                this.max_children = step.positive("max_children")?.unwrap_or(usize::MAX);
            }
            this.steps.push((step.required_string("path")?.to_owned(), filter(step.get("filter"))?));
            next = step.get("nested");
            step.finish(&[])?;
        }
        Ok(this)
    }

    /// For hits at the level `from`. Without a field every hit lacks a value, so the paths need not be mapped.
    pub(super) fn resolve(
        &self,
        field: Option<&Field>,
        definition: &Definition,
        from: &str,
        clock: Clock,
    ) -> Result<SortObjects<Node>> {
        let Some(field) = field else { return Ok(SortObjects::default()) };
        let (mut level, mut steps) = (from, Vec::new());
        for (path, filter) in &self.steps {
            if !has_level(definition, level, path)? {
                return Err(no_level(definition, path));
            }
            level = path;
            steps.push((
                path.clone(),
                filter.as_ref().map(|query| query.resolve(definition, path, clock)).transpose()?,
            ));
        }
        if definition.is_at_level(field, level) {
            return Ok(SortObjects { steps, max_children: self.max_children });
        }
        Err(match definition.nested_path(field) {
            "" => Error::argument(format!("the {field} is not in the nested objects {level:?}")),
            home => Error::argument(format!("the {field} is in the nested objects {home:?}"))
                .with_hint(format!("to sort by it, give \"nested\": {{\"path\": {home:?}}}")),
        })
    }
}
