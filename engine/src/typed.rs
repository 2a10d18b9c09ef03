//! A program's own structs as documents, through serde.

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};
use crate::search::Hit;
use crate::snapshot::{Document, Snapshot};
use crate::writer::{Applied, Op, Writer};

/// A value's JSON, for [`Op::index`] or [`Op::create`]. As everywhere in JSON, a float that is not finite
/// becomes `null`.
pub fn to_source(document: &impl Serialize) -> Result<String> {
    serde_json::to_string(document)
        .map_err(|cause| Error::document(format!("the document has no JSON: {cause}")))
}

fn from_source<T: DeserializeOwned>(id: Option<&str>, source: &str) -> Result<T> {
    serde_json::from_str(source).map_err(|cause| {
        let document = id.map_or_else(|| "a document".to_owned(), |id| format!("document {id:?}"));
        Error::document(format!("{document} is not a {}: {cause}", std::any::type_name::<T>()))
    })
}

impl Writer {
    /// Indexes a value under an id. For a routing key or a condition, give [`to_source`] to an [`Op`].
    ///
    /// ```
    /// # let dir = tempfile::tempdir().unwrap();
    /// # let index = shardwell::Index::create(dir.path().join("books"), &Default::default())?;
    /// #[derive(Debug, PartialEq, serde::Serialize, serde::Deserialize)]
    /// struct Book { title: String, year: u16 }
    ///
    /// let emma = Book { title: "Emma".into(), year: 1815 };
    /// let mut writer = index.writer()?;
    /// writer.index("1", &emma)?;
    /// writer.commit()?;
    /// assert_eq!(index.snapshot()?.get_as("1", None)?, Some(emma));
    /// # Ok::<(), shardwell::Error>(())
    /// ```
    pub fn index(&mut self, id: &str, document: &impl Serialize) -> Result<Applied> {
        self.apply(Op::index(&to_source(document)?).id(id))
    }
}

impl Snapshot {
    /// [`Self::get`], with the source read as a `T`.
    pub fn get_as<T: DeserializeOwned>(&self, id: &str, routing: Option<&str>) -> Result<Option<T>> {
        self.get(id, routing)?.map(|document| document.parse()).transpose()
    }
}

impl Document {
    /// Its source as a `T`.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        from_source(Some(&self.id), &self.source)
    }
}

impl Hit {
    /// Its source, or the part that the request selected, as a `T`.
    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        let source =
            self.source.as_deref().ok_or_else(|| Error::argument("the search asked for no _source"))?;
        from_source(self.id.as_deref(), source)
    }
}
