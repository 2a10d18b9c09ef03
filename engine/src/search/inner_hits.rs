//! Gives each hit the nested objects that its `nested` queries matched.
//!
//! The query phase keeps nothing of them. Each query runs again here, on the objects of the page's hits alone.

use super::hit_reader::{HitReader, NamedPlans};
use super::metadata::Envelope;
use super::response::{Hit, InnerPage, NestedPlace};
use crate::deadline::Clock;
use crate::error::Result;
use crate::exec::{Candidate, NestedPlan, ObjectRanking, PlannedKey, Planner, SegmentSearch};
use crate::fetch::{alone_at, objects_in};
use crate::mapping::Definition;
use crate::numbering::DocId;
use crate::query::{InnerSearch, SortBy};
use crate::segment::SegmentView;

/// An [`InnerSearch`] in one set of segments that share statistics.
pub(super) struct InnerPlan<'a> {
    search: &'a InnerSearch,
    definition: &'a Definition,
    objects: NestedPlan<'a>,
    keys: Vec<PlannedKey<'a>>,
    reader: HitReader<'a>,
    named: NamedPlans<'a>,
    inner: Vec<Self>,
}

/// A hit, or an inner hit that has its own.
pub(super) struct Parent<'a> {
    pub doc: DocId,
    /// Whole, whatever its hit shows.
    pub source: &'a str,
    pub document: &'a Envelope,
    /// Its inner hits repeat its index, id and place.
    pub hit: &'a mut Hit,
}

impl<'a> InnerPlan<'a> {
    pub fn all(
        searches: &'a [InnerSearch],
        definition: &'a Definition,
        planner: &Planner<'a>,
        clock: Clock,
    ) -> Result<Vec<Self>> {
        let plan = |search: &'a InnerSearch| {
            let (objects, mut below) = planner.objects(&search.path, &search.query, Some(1.0))?;
            Ok(Self {
                search,
                definition,
                objects,
                keys: PlannedKey::all(&search.keys, &below)?,
                reader: HitReader::new(&search.asked.hits, definition, &search.query, &search.path, clock)?,
                named: NamedPlans::new(&search.named, &search.asked.hits, &mut below)?,
                inner: Self::all(&search.inner, definition, &below, clock)?,
            })
        };
        searches.iter().map(plan).collect()
    }

    /// Adds a page to each of some hits of one segment.
    pub fn add_to(&self, target: &SegmentSearch, parents: &mut [Parent]) -> Result<()> {
        let mut pages: Vec<_> = parents.iter().map(|_| InnerPage::default()).collect();
        if let Some((below, descent)) = target.below(&self.objects) {
            let ranking = ObjectRanking::new(&below, self.definition, &self.search.keys, &self.keys)?;
            let mut objects = Vec::new();
            for (parent, page) in parents.iter().zip(&mut pages) {
                target.deadline.check()?;
                let ranked = ranking.rank(descent.objects_of(parent.doc.alone()))?;
                page.total = ranked.len() as u64;
                page.max_score = ranked.iter().filter_map(|hit| self.shown_score(hit)).reduce(f32::max);
                let mut finder = Finder::new(target.view, &self.search.path, parent.source);
                for candidate in ranked.iter().skip(self.search.asked.from).take(self.search.asked.size) {
                    let (source, places) = finder.find(candidate.doc)?;
                    page.hits.push(self.hit(&below, parent, candidate, source, places)?);
                    objects.push((candidate.doc, source, parent.document));
                }
            }
            let hits = pages.iter_mut().flat_map(|page| &mut page.hits).zip(objects);
            let mut hits: Vec<_> =
                hits.map(|(hit, (doc, source, document))| Parent { doc, source, document, hit }).collect();
            self.inner.iter().try_for_each(|inner| inner.add_to(&below, &mut hits))?;
        }
        for (parent, page) in parents.iter_mut().zip(pages) {
            parent.hit.inner_hits.push((self.search.name.clone(), page));
        }
        Ok(())
    }

    fn shown_score(&self, candidate: &Candidate) -> Option<f32> {
        let keys = &self.search.keys;
        let is_scored = keys.is_empty() || keys.iter().any(|key| matches!(key.by, SortBy::Score));
        candidate.score.filter(|_| is_scored || self.search.asked.track_scores)
    }

    fn hit(
        &self,
        objects: &SegmentSearch,
        parent: &Parent,
        candidate: &Candidate,
        source: &str,
        places: Vec<NestedPlace>,
    ) -> Result<Hit> {
        let InnerSearch { path, keys, asked, .. } = self.search;
        let alone = alone_at(path, source);
        let sort = keys.iter().zip(&candidate.values).map(|(key, value)| key.to_json(value));
        let mut hit = Hit {
            id: parent.hit.id.clone().filter(|_| !asked.hits.is_anonymous),
            routing: parent.hit.routing.clone(),
            nested: [parent.hit.nested.clone(), places].concat(),
            version: asked.hits.version.then_some(parent.document.version),
            seq_no: asked.hits.seq_no.then_some(parent.document.seq_no),
            sort: sort.collect(),
            ..Hit::bare(parent.hit.index.clone(), self.shown_score(candidate))
        };
        self.reader.read_object(&mut hit, objects, candidate.doc, &alone, parent.document)?;
        self.named.add_to(&mut hit, objects, candidate.doc)?;
        Ok(hit)
    }
}

/// Finds objects in their hit's source, by their places among their siblings on each level down to them.
pub(super) struct Finder<'a, 's> {
    /// The hit's own level first.
    levels: Vec<&'a SegmentView>,
    source: &'s str,
    /// The hit's objects on the first level below it, once they have been cut out.
    children: Option<Vec<&'s str>>,
}

impl<'a, 's> Finder<'a, 's> {
    pub fn new(from: &'a SegmentView, path: &str, source: &'s str) -> Self {
        let levels = std::iter::successors(Some(from), |level| level.toward(path)).collect();
        Self { levels, source, children: None }
    }

    pub fn find(&mut self, object: DocId) -> Result<(&'s str, Vec<NestedPlace>)> {
        let places = self.places(object)?;
        let mut source = self.source;
        for (depth, place) in places.iter().enumerate() {
            let found = match (depth, &self.children) {
                (0, Some(children)) => children.get(place.offset).copied(),
                (0, None) => {
                    self.children.insert(objects_in(source, &place.field)?).get(place.offset).copied()
                }
                _ => objects_in(source, &place.field)?.get(place.offset).copied(),
            };
            source =
                found.ok_or_else(|| self.levels[0].file.corrupt("a nested object is not in its source"))?;
        }
        Ok((source, places))
    }

    fn places(&self, mut object: DocId) -> Result<Vec<NestedPlace>> {
        let mut places = Vec::new();
        for [above, level] in self.levels.array_windows().rev() {
            let links = level.links()?;
            let parent = links.parent_of(object);
            let field = level.path[above.path.len()..].trim_start_matches('.').to_owned();
            places.insert(
                0,
                NestedPlace { field, offset: (object - links.objects_of(parent.alone()).start) as usize },
            );
            object = parent;
        }
        Ok(places)
    }
}
