//! `slice`: one of several disjoint parts of a search, for readers that work side by side.
//!
//! A document's part is a hash of its id, so it is the same in any layout, and before and after an update.

use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use crate::codec::doc_set::DocSet;
use crate::error::{Error, Result};
use crate::json::Object;

/// Unless an index sets its own `max_slices_per_scroll` or `max_slices_per_pit`.
const MOST_SLICES: u32 = 1024;

#[derive(Clone)]
pub(crate) struct Slice {
    id: u32,
    max: u32,
    /// By the name of a segment. The pages of a scroll share it, so that each id is read once.
    members: Arc<Mutex<HashMap<String, DocSet>>>,
}

impl std::fmt::Debug for Slice {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "slice {} of {}", self.id, self.max)
    }
}

impl Slice {
    pub(super) fn new(id: u32, max: u32) -> Result<Self> {
        if max < 2 || id >= max {
            return Err(Error::argument("[slice] \"max\" must be greater than 1, and greater than \"id\""));
        }
        Ok(Self { id, max, members: Arc::default() })
    }

    pub(super) fn read(value: &Value) -> Result<Self> {
        let mut options = Object::new("slice", value)?;
        let id = options.required_as("id", Object::count)?;
        let max = options.required_as("max", Object::count)?;
        options.only("field", &["_id"])?;
        options.finish(&[])?;
        Self::new(id, max)
    }

    /// `own` is the value of an index's setting with this name.
    pub fn check_limit(&self, setting: &str, own: Option<u32>) -> Result<()> {
        match (self.max, own.unwrap_or(MOST_SLICES)) {
            (max, most) if max > most => Err(Error::limit(format!(
                "The number of slices [{max}] is too large: the limit is {most} (index.{setting})"
            ))),
            _ => Ok(()),
        }
    }

    /// The slice that has a document, of `max` slices.
    pub fn of(id: &str, max: u32) -> u32 {
        (xxh3_64(id.as_bytes()) % u64::from(max)) as u32
    }

    pub fn holds(&self, id: &str) -> bool {
        Self::of(id, self.max) == self.id
    }

    /// Its documents in a segment, which `find` is asked for only once.
    pub fn members(&self, segment: &str, find: impl FnOnce() -> Result<DocSet>) -> Result<DocSet> {
        let mut known = self.members.lock().unwrap_or_else(PoisonError::into_inner);
        if !known.contains_key(segment) {
            known.insert(segment.to_owned(), find()?);
        }
        Ok(known[segment].clone())
    }
}
