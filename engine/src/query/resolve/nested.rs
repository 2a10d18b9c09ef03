//! Resolves a `nested` query at its own level, and notes the inner hits that it asks for.

use std::mem::{replace, take};

use super::Resolver;
use crate::error::{Error, Result};
use crate::query::nested::{InnerHits, InnerSearch, NestedQuery, has_level, no_level};
use crate::query::node::Node;
use crate::query::sort::Sort;

impl Resolver<'_> {
    pub(super) fn nested(&mut self, nested: &NestedQuery) -> Result<Node> {
        let NestedQuery { path, score_mode, .. } = nested;
        if !has_level(self.definition, &self.level, path).map_err(|error| error.within("[nested]"))? {
            self.unmapped.push(path.clone());
            return if nested.ignore_unmapped {
                Ok(Node::None)
            } else {
                Err(no_level(self.definition, path))
            };
        }
        let (outer_level, outer_searches) =
            (replace(&mut self.level, path.clone()), take(&mut self.inner_searches));
        let outer_names = take(&mut self.named);
        self.nested_queries += 1;
        self.definition
            .options()
            .limits
            .nested_queries
            .check("the depth of nested queries", || self.nested_queries)?;
        let query = self.query(&nested.query)?.simplified();
        (self.level, self.nested_queries) = (outer_level, self.nested_queries - 1);
        let inner = replace(&mut self.inner_searches, outer_searches);
        let named = replace(&mut self.named, outer_names);
        match &nested.inner_hits {
            Some(asked) => self.add_inner_search(self.inner_search(asked, path, &query, inner, named)?)?,
            None => inner.into_iter().try_for_each(|search| self.add_inner_search(search))?,
        }
        Ok(Node::Nested { path: path.clone(), query: Box::new(query), score_mode: *score_mode })
    }

    fn inner_search(
        &self,
        asked: &InnerHits,
        path: &str,
        query: &Node,
        inner: Vec<InnerSearch>,
        named: Vec<(String, Node)>,
    ) -> Result<InnerSearch> {
        asked.check_window(self.definition)?;
        if asked.collapse.is_some() {
            return Err(Error::unsupported("[inner_hits] \"collapse\" is not supported for nested objects"));
        }
        Ok(InnerSearch {
            name: asked.name.as_deref().unwrap_or(path).to_owned(),
            path: path.to_owned(),
            query: query.clone(),
            keys: Sort::resolve_all(&asked.sort, self.definition, path, self.clock)?,
            asked: asked.clone(),
            inner,
            named,
        })
    }

    fn add_inner_search(&mut self, search: InnerSearch) -> Result<()> {
        if self.inner_searches.iter().any(|earlier| earlier.name == search.name) {
            return Err(Error::argument(format!("two \"inner_hits\" have the name {:?}", search.name))
                .with_hint("give each a \"name\" of its own"));
        }
        self.inner_searches.push(search);
        Ok(())
    }
}
