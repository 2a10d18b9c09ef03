//! A JSON file of the data directory, which is read and replaced whole.

use std::fmt::Display;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::storage::Dir;

pub(super) struct CatalogFile {
    /// No index can have it.
    pub name: &'static str,
    /// What it holds, for messages.
    pub content: &'static str,
}

impl CatalogFile {
    /// The default, if there is no file.
    pub fn read<T: DeserializeOwned + Default>(&self, dir: &Dir) -> Result<T> {
        let Some(bytes) = dir.read(self.name)? else { return Ok(T::default()) };
        serde_json::from_slice(&bytes).map_err(|cause| self.damaged(dir, cause))
    }

    /// Only the holder of the catalog's lock may.
    pub fn write(&self, dir: &Dir, content: &impl Serialize) -> Result<()> {
        let mut bytes = serde_json::to_vec_pretty(content)
            .map_err(|cause| Error::io("write", &dir.file(self.name), cause.into()))?;
        bytes.push(b'\n');
        // The file nests deeper than the request did, and one that cannot be read would stop every later request.
        serde_json::from_slice::<Value>(&bytes)
            .map_err(|_| Error::limit(format!("the {} would be nested too deeply", self.content)))?;
        dir.remove_drafts(self.name)?;
        dir.publish(self.name, &bytes)
    }

    pub fn damaged(&self, dir: &Dir, cause: impl Display) -> Error {
        Error::corrupt(&dir.file(self.name), cause)
            .with_hint(format!("mend it, or move it away to do without {}", self.content))
    }
}
