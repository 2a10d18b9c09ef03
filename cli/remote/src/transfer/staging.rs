//! Where a copy is built, so that its name appears only once it is whole.

use std::fs;
use std::path::{Path, PathBuf};

use shardwell::{Catalog, Index};

use crate::error::{Error, Result};

/// No index can have this name.
const DIRECTORY: &str = ".incoming";

pub struct Staging(PathBuf);

impl Staging {
    pub fn new(catalog: &Catalog, name: &str) -> Self {
        Self(catalog.path().join(DIRECTORY).join(name))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// Renaming fails if an index has taken the name meanwhile.
    pub fn publish(&self, path: &Path) -> Result<()> {
        let rename = || {
            fs::rename(&self.0, path)?;
            match path.parent().filter(|_| cfg!(unix)) {
                Some(data) => fs::File::open(data)?.sync_all(),
                None => Ok(()),
            }
        };
        rename().map_err(|cause| Error::from(cause).within(format_args!("cannot create {}", path.display())))
    }

    /// Removes what a copy has left, unless one is still running.
    pub fn clear(&self) -> Result<()> {
        if Index::exists(&self.0) {
            Index::remove(&self.0)?;
        }
        // It stays while it holds another copy.
        let _ = self.0.parent().map(fs::remove_dir);
        Ok(())
    }
}
