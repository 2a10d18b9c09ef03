//! `percolate`: which of the stored queries match some documents.
//!
//! The documents become a segment in memory, and each stored query runs on it as any search would. So a query means
//! here just what it means there, and the time grows with the number of stored queries.

use std::sync::Arc;

use foldhash::HashMap;

use super::response::Hit;
use crate::build::Pipeline;
use crate::deadline::Clock;
use crate::error::{Error, Result};
use crate::exec::{Candidate, Deadline, Planner, SegmentSearch};
use crate::fetch::{Highlighter, json_at};
use crate::json::brief;
use crate::mapping::Definition;
use crate::numbering::{DocId, DocRange, SeqNo};
use crate::query::{Listed, Node, Percolate, Query, SearchRequest};
use crate::segment::{DocumentReader, SegmentView, StoredDocument};
use crate::storage::Dir;

/// One `percolate` query in one index.
pub(super) struct Percolated {
    field: String,
    name: Option<String>,
    index: usize,
    sources: Vec<String>,
    /// With the fields that the documents add.
    definition: Definition,
    documents: Vec<SegmentView>,
    /// By segment and document: the places of the documents that each stored query matches.
    slots: HashMap<(String, DocId), Vec<usize>>,
}

impl Percolated {
    pub fn new(
        asked: &Percolate,
        index: usize,
        definition: &Definition,
        sources: Vec<String>,
    ) -> Result<Self> {
        let Some(field) = definition.field(&asked.field).filter(|field| field.type_name() == "percolator")
        else {
            return Err(Error::argument(format!(
                "[percolate] there is no percolator field {:?}",
                brief(&asked.field)
            )));
        };
        let mut pipeline = Pipeline::new(Dir::in_memory(), definition.clone(), 1, usize::MAX);
        for (seq, source) in (0..).zip(&sources) {
            let document = StoredDocument {
                id: &seq.to_string(),
                routing: None,
                seq: SeqNo(seq),
                version: 1,
                source: source.as_str(),
            };
            pipeline.push(0, &document).map_err(|error| error.within("[percolate]"))?;
        }
        let (documents, definition) = (pipeline.flush()?, pipeline.definition().clone());
        let (field, name) = (field.name.clone(), asked.name.clone());
        Ok(Self { field, name, index, sources, definition, documents, slots: HashMap::default() })
    }

    /// The stored queries in these segments that match, each with its best score.
    pub fn run(&mut self, views: &[&SegmentView], clock: Clock) -> Result<Node> {
        let mut listed = Listed::default();
        for view in views {
            let (mut holders, mut reader, deleted) = (Vec::new(), view.documents(), view.deleted()?);
            if let Some(stored) = view.field(&self.field) {
                stored.for_each_present(view.input(), |doc| {
                    holders.extend((!deleted.contains(doc)).then_some(doc))
                })?;
            }
            holders.sort_unstable();
            holders.dedup();
            for doc in holders {
                let scores = self.scores(&self.stored_query(&mut reader, doc, clock)?, clock.deadline)?;
                let Some(best) = scores.iter().flatten().copied().reduce(f32::max) else { continue };
                let list = listed.entry(view.name().to_owned()).or_default();
                list.docs.push(doc);
                list.scores.push(best);
                let slots = (0..scores.len()).filter(|&slot| scores[slot].is_some());
                self.slots.insert((view.name().to_owned(), doc), slots.collect());
            }
        }
        Ok(Node::Listed(Arc::new(listed)))
    }

    fn stored_query(&self, reader: &mut DocumentReader, doc: DocId, clock: Clock) -> Result<Node> {
        let Some(query) = json_at(reader.source(doc)?, &self.field)?.pop() else { return Ok(Node::None) };
        let node =
            Query::from_json(&query.to_string()).and_then(|query| query.resolve(&self.definition, "", clock));
        node.or_else(|error| Err(error.within(format!("the stored query {:?}", brief(&reader.id(doc)?)))))
    }

    /// For each document.
    fn scores(&self, query: &Node, deadline: Deadline) -> Result<Vec<Option<f32>>> {
        let plan = Planner::new(&self.definition, self.documents.iter().collect::<Vec<_>>(), deadline)
            .scoring(query)?;
        let mut scores = Vec::new();
        for (slot, view) in self.documents.iter().enumerate() {
            let search = SegmentSearch { view, plan: &plan, slot, index: 0, deadline, meter: None };
            scores.extend(search.scores(&view.all().docs().collect::<Vec<_>>())?);
        }
        Ok(scores)
    }

    /// Tells each hit which documents its query matched, and highlights those.
    pub fn add_to<'a>(
        &self,
        request: &SearchRequest,
        clock: Clock,
        targets: &[SegmentSearch],
        page: impl Iterator<Item = (&'a Candidate, &'a mut Hit)>,
    ) -> Result<()> {
        for (candidate, hit) in page {
            let target = &targets[candidate.target];
            let slots = self.slots.get(&(target.view.name().to_owned(), candidate.doc));
            let Some(slots) = slots.filter(|_| target.index == self.index) else { continue };
            let suffix = self.name.as_ref().map(|name| format!("_{name}")).unwrap_or_default();
            hit.fields.push((
                format!("_percolator_document_slot{suffix}"),
                slots.iter().map(|&slot| slot.into()).collect(),
            ));
            let Some(highlight) = &request.hits.highlight else { continue };
            let query = self.stored_query(&mut target.view.documents(), candidate.doc, clock)?;
            let highlighter = Highlighter::new(highlight, &query, &self.definition, "", clock)?;
            for &slot in slots {
                let prefixes = [self.name.clone(), (self.sources.len() > 1).then(|| slot.to_string())];
                let prefix: String = prefixes.into_iter().flatten().map(|prefix| prefix + "_").collect();
                let fragments = highlighter.highlight(&self.sources[slot], clock.deadline)?;
                hit.highlight.extend(
                    fragments.into_iter().map(|(field, marked)| (format!("{prefix}{field}"), marked)),
                );
            }
        }
        Ok(())
    }
}
