//! Settles the queries that depend on the documents, before anything is planned.

use super::like::Likening;
use super::percolate::Percolated;
use super::scope::Scope;
use crate::error::{Error, Result};
use crate::json::brief;
use crate::query::{DeferredQuery, DocumentRef, Example};

impl Scope<'_> {
    pub(super) fn settle_deferred(&mut self) -> Result<()> {
        let mut percolated = Vec::new();
        for (index, searched) in self.indexes.iter().enumerate() {
            let definition = searched.snapshot.definition();
            for deferred in &searched.asides.deferred {
                deferred.settle(match &*deferred.query {
                    DeferredQuery::Like(like) => {
                        let sources = |examples: &[Example]| {
                            let documents = examples.iter().filter_map(|example| match example {
                                Example::Document(document) => self.source_of(document).transpose(),
                                Example::Text(_) => None,
                            });
                            documents.collect::<Result<Vec<_>>>()
                        };
                        let likening =
                            Likening { like, definition, views: &self.views, deadline: self.deadline };
                        likening.query(&sources(&like.like)?, &sources(&like.unlike)?)?
                    }
                    DeferredQuery::Percolate(asked) => {
                        let missing =
                            || Error::argument("[percolate] the document that it names does not exist");
                        let sources = asked
                            .documents
                            .iter()
                            .map(|document| self.source_of(document)?.ok_or_else(missing));
                        let mut found =
                            Percolated::new(asked, index, definition, sources.collect::<Result<_>>()?)?;
                        let node = found.run(&self.views[searched.views.clone()], self.clock)?;
                        percolated.push(found);
                        node
                    }
                });
            }
        }
        self.percolated = percolated;
        Ok(())
    }

    /// A stored document is looked for in the indexes of the search.
    fn source_of(&self, document: &DocumentRef) -> Result<Option<String>> {
        let (index, id, routing) = match document {
            DocumentRef::Given(source) => return Ok(Some(source.clone())),
            DocumentRef::Stored { index, id, routing } => (index, id, routing),
        };
        let snapshots = self.indexes.iter().map(|searched| searched.snapshot);
        let mut named =
            snapshots.filter(|snapshot| index.as_ref().is_none_or(|name| snapshot.name() == name)).peekable();
        if let (None, Some(name)) = (named.peek(), index) {
            return Err(Error::unsupported(format!(
                "a document of {:?}, which is not an index of this search, is not supported",
                brief(name)
            ))
            .with_hint("get the document, and put its source in the query"));
        }
        let found = named.find_map(|snapshot| snapshot.get(id, routing.as_deref()).transpose());
        Ok(found.transpose()?.map(|document| document.source))
    }
}
