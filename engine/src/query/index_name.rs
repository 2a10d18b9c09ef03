//! Queries on `_index`. A mapping does not know its index's name, so they are settled before a query is resolved.

use super::pattern::Pattern;
use super::tree::{Kind, Query, Test};
use crate::error::{Error, Result};

const FIELD: &str = "_index";

impl Query {
    pub(crate) fn tests_index_name(&self) -> bool {
        matches!(&self.kind, Kind::Field { field, .. } | Kind::Match { field, .. } if field == FIELD)
            || self.children().into_iter().any(Self::tests_index_name)
    }

    /// Turns each test of `_index` into a query that matches all documents of this index, or none.
    pub(crate) fn settle_index_name(&mut self, name: &str) -> Result<()> {
        let passes = match &self.kind {
            Kind::Match { field, text, .. } if field == FIELD => text == name,
            Kind::Field { field, test } if field == FIELD => passes(test, name)?,
            _ => return self.children_mut().into_iter().try_for_each(|child| child.settle_index_name(name)),
        };
        self.kind = if passes { Kind::All } else { Kind::None };
        Ok(())
    }
}

fn passes(test: &Test, name: &str) -> Result<bool> {
    Ok(match test {
        Test::Term(term) => term == name,
        Test::AnyCase(term) => term.to_lowercase() == name,
        Test::Terms(terms) => terms.iter().any(|term| term == name),
        Test::Wildcard { pieces, ignore_case } => {
            Pattern::wildcard(pieces, *ignore_case)?.matches(name.as_bytes())
        }
        Test::Range(_) | Test::Regexp { .. } | Test::Fuzzy { .. } => {
            return Err(Error::argument("\"_index\" can only be searched for names, prefixes and wildcards"));
        }
    })
}
