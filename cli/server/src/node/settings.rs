//! The cluster settings in force: the catalog's, under the transient ones that end with the server.

use parking_lot::{Mutex, RwLock, RwLockReadGuard};
use serde_json::Value;
use shardwell::{Catalog, ClusterSettings};

use crate::error::Result;

pub struct Settings {
    /// The persistent ones, and the transient ones. A change holds the lock while it writes the first.
    given: Mutex<[ClusterSettings; 2]>,
    in_force: RwLock<ClusterSettings>,
}

impl Settings {
    pub fn load(catalog: &Catalog) -> shardwell::Result<Self> {
        let persistent = catalog.settings()?;
        Ok(Self {
            in_force: RwLock::new(persistent.clone()),
            given: Mutex::new([persistent, ClusterSettings::default()]),
        })
    }

    pub fn in_force(&self) -> RwLockReadGuard<'_, ClusterSettings> {
        self.in_force.read()
    }

    /// The persistent ones, and the transient ones.
    pub fn given(&self) -> [ClusterSettings; 2] {
        self.given.lock().clone()
    }

    /// If either change is refused, neither is made.
    pub fn change(&self, catalog: &Catalog, persistent: &Value, transient: &Value) -> Result<()> {
        let mut given = self.given.lock();
        let transient = given[1].changed(transient)?;
        let persistent = catalog.change_settings(persistent)?;
        *self.in_force.write() = persistent.under(&transient);
        *given = [persistent, transient];
        Ok(())
    }
}
