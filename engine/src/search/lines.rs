//! A request's query, made ready to find lines.

use super::scope::Scope;
use crate::error::{Error, Result};
use crate::fetch::LineFinder;
use crate::query::{Node, SearchRequest};
use crate::snapshot::Snapshot;

impl Snapshot {
    /// What finds the lines of a field, in the sources of a request's hits, on which its query matches.
    pub fn line_finder(&self, request: &SearchRequest, field: &str) -> Result<LineFinder> {
        let unmapped = || Error::argument(format!("{:?} has no field {field:?}", self.name()));
        let field = self.definition().field(field).ok_or_else(unmapped)?;
        let scope = Scope::new(std::slice::from_ref(self), request)?;
        LineFinder::new(scope.indexes.first().map_or(&Node::None, |index| &index.query), field)
    }
}
