//! Which parts of `_source` a hit carries.

use serde_json::Value;

use crate::error::Result;
use crate::json::{self, Object};
use crate::mapping::Definition;

/// A choice of fields from documents' JSON. The default keeps everything.
///
/// ```
/// let filter = shardwell::SourceFilter::from_json(r#"{"excludes": "note*"}"#)?;
/// assert_eq!(filter.apply(r#"{"price":1.10,"notes":[]}"#)?.as_deref(), Some(r#"{"price":1.10}"#));
/// # Ok::<(), shardwell::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct SourceFilter {
    pub(crate) disabled: bool,
    /// Dotted paths with `*` wildcards. Empty means everything.
    pub(crate) includes: Vec<String>,
    pub(crate) excludes: Vec<String>,
    pub(crate) excludes_vectors: bool,
}

impl SourceFilter {
    /// Reads a search's `_source`: a boolean, a path, a list of paths, or an object with `includes` and
    /// `excludes`. The object may have `exclude_vectors`: see [`Self::for_index`].
    pub fn from_json(filter: &str) -> Result<Self> {
        Self::from_value(&json::parse(filter, "the source filter")?)
    }

    /// Keeps nothing.
    pub fn none() -> Self {
        Self { disabled: true, ..Self::default() }
    }

    /// Keeps only these dotted paths, in which `*` stands for anything, and those given before.
    #[must_use]
    pub fn including(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.includes.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Leaves out these paths too.
    #[must_use]
    pub fn excluding(mut self, paths: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.excludes.extend(paths.into_iter().map(Into::into));
        self
    }

    /// Whether it has `exclude_vectors`, without which [`Self::for_index`] changes nothing.
    #[doc(hidden)]
    pub fn excludes_vectors(&self) -> bool {
        self.excludes_vectors
    }

    /// Under `exclude_vectors`, leaves out an index's vector fields too. A search does this by itself.
    #[must_use]
    pub fn for_index(&self, definition: &Definition) -> Self {
        let fields = if self.excludes_vectors { definition.fields() } else { &[] };
        self.clone()
            .excluding(fields.iter().filter(|field| field.vectors().is_some()).map(|field| &field.name))
    }

    /// [`Self::from_json`], for a filter that is parsed already.
    pub fn from_value(value: &Value) -> Result<Self> {
        match value {
            Value::Bool(enabled) => Ok(Self { disabled: !enabled, ..Self::default() }),
            Value::Object(_) => {
                let mut object = Object::new("_source", value)?;
                let includes = paths(object.spelling("includes", "include").map(|key| object.get(key))?)?;
                let excludes = paths(object.spelling("excludes", "exclude").map(|key| object.get(key))?)?;
                let excludes_vectors = object.boolean("exclude_vectors")?.unwrap_or(false);
                object.finish(&[])?;
                Ok(Self { disabled: false, includes, excludes, excludes_vectors })
            }
            _ => Ok(Self { includes: paths(Some(value))?, ..Self::default() }),
        }
    }
}

fn paths(value: Option<&Value>) -> Result<Vec<String>> {
    let values = value.map(json::one_or_many).unwrap_or_default();
    values.iter().map(|path| super::options::required_scalar("_source", path)).collect()
}
