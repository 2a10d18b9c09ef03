//! The exact nearest vectors of many segments.
//!
//! The scan reads each vector's codes, which bound its closeness, and reads the vector itself only if that bound
//! reaches the worst of the best. To learn that floor early it reads each block's likeliest vector at once, and the
//! others at the end. Closeness and then write order decide, so neither codes nor threads show.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::SegmentSearch;
use super::threads::{cores, on_each};
use crate::codec::doc_set::DocSet;
use crate::codec::number::{from_float, to_float};
use crate::error::Result;
use crate::fields::vectors::{CodedQuery, Codes, Vectors};
use crate::numbering::DocId;
use crate::query::{Nearest, ScoredDocs};
use crate::segment::Descent;
use crate::simd::{dispatch, nibbles, vectors};

/// The rows of one task, which a thread takes at once.
const TASK_ROWS: u32 = 1 << 14;
/// The rows that are chosen from at once. Their products stay in the fastest cache.
const BLOCK_ROWS: u32 = 1 << 10;
/// At most about this many rows wait to be read.
const MOST_WAITING: usize = 1 << 15;
/// A thread costs about as much as scanning this many numbers.
const NUMBERS_PER_THREAD: u64 = 8 << 20;

/// A query, with what is worked out once for all its segments.
pub(crate) struct Probe<'a> {
    query: &'a Nearest,
    coded: CodedQuery,
    least_closeness: f64,
}

impl<'a> Probe<'a> {
    pub fn new(query: &'a Nearest) -> Self {
        let coded = CodedQuery::new(&query.vector, query.kind.metric);
        Self { query, coded, least_closeness: least_closeness(query) }
    }
}

/// The vectors of one segment that a search may choose from.
pub(crate) struct VectorScan<'a> {
    query: &'a Nearest,
    coded: &'a CodedQuery,
    search: SegmentSearch<'a>,
    /// To the nested objects, if those have the vectors.
    descent: Option<&'a Descent<'a>>,
    allowed: DocSet,
    vectors: Vectors<'a>,
    /// With the query's product with their mean.
    codes: Option<(Codes<'a>, f64)>,
    least_closeness: f64,
}

/// A document by its nearest vector. Greater is better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Neighbour {
    closeness: u64,
    tie: Reverse<u64>,
    holder: Reverse<DocId>,
    scan: usize,
    doc: DocId,
}

/// The best documents that one thread has met.
#[derive(Default)]
struct Best {
    k: usize,
    heap: BinaryHeap<Reverse<Neighbour>>,
    /// The last document met, of which a nearer object may follow.
    open: Option<Neighbour>,
    /// Rows that could still win.
    waiting: Vec<Contender>,
    /// The last that was read.
    vector: Vec<f32>,
}

#[derive(Clone, Copy)]
struct Contender {
    scan: usize,
    row: u32,
    bound: f64,
}

impl Best {
    fn floor(&self) -> f64 {
        let worst = self.heap.peek().filter(|_| self.heap.len() >= self.k);
        worst.map_or(f64::NEG_INFINITY, |worst| to_float(worst.0.closeness))
    }

    fn offer(&mut self, next: Neighbour) {
        match &mut self.open {
            Some(open) if (open.scan, open.doc) == (next.scan, next.doc) => *open = next.max(*open),
            _ => {
                self.close();
                self.open = Some(next);
            }
        }
    }

    fn close(&mut self) {
        self.heap.extend(self.open.take().map(Reverse));
        if self.heap.len() > self.k {
            self.heap.pop();
        }
    }

    fn read_waiting(&mut self, scans: &[VectorScan]) -> Result<()> {
        for (step, contender) in std::mem::take(&mut self.waiting).into_iter().enumerate() {
            let scan = &scans[contender.scan];
            scan.search.deadline.check_at(step)?;
            scan.read(contender, self)?;
        }
        self.close();
        Ok(())
    }
}

impl<'a> VectorScan<'a> {
    /// `search` finds the allowed documents, and `objects` the allowed objects if the field is nested.
    pub fn new(
        &Probe { query, ref coded, least_closeness }: &'a Probe<'a>,
        search: SegmentSearch<'a>,
        objects: Option<(SegmentSearch<'a>, &'a Descent<'a>)>,
    ) -> Result<Option<Self>> {
        let level = objects.map_or(search.view, |(objects, _)| objects.view);
        let Some(vectors) = level.vectors(&query.field)? else { return Ok(None) };
        let (vectors, mut allowed) = (vectors.of_type(&query.kind)?, search.matches()?);
        if let Some((objects, descent)) = objects {
            let parents = std::mem::replace(&mut allowed, DocSet::new(level.docs()));
            let wanted = objects.matches()?;
            let wanted = wanted.iter().filter(|&object| parents.contains(descent.parent_of(object)));
            wanted.for_each(|object| allowed.insert(object));
        }
        let codes = vectors.codes()?.map(|codes| {
            let at_mean = vectors::dot(&query.vector, &codes.mean);
            (codes, at_mean)
        });
        let descent = objects.map(|(_, descent)| descent);
        Ok(Some(Self { query, coded, search, descent, allowed, vectors, codes, least_closeness }))
    }

    pub fn segment(&self) -> &SegmentSearch<'a> {
        &self.search
    }

    /// A document's objects must meet the same thread.
    fn tasks(&self) -> impl Iterator<Item = Range<u32>> + use<> {
        let rows = self.vectors.rows();
        let each = if self.descent.is_some() { rows.max(1) } else { TASK_ROWS };
        (0..rows).step_by(each as usize).map(move |first| first..rows.min(first.saturating_add(each)))
    }

    fn run(&self, scan: usize, task: Range<u32>, best: &mut Best) -> Result<()> {
        let (mut rows, mut bounds) = (Vec::new(), [f64::INFINITY; BLOCK_ROWS as usize]);
        for first in task.clone().step_by(BLOCK_ROWS as usize) {
            self.search.deadline.check()?;
            self.search.deadline.admit(|| best.heap.len() * size_of::<Neighbour>())?;
            rows.clear();
            self.vectors.rows_among(first..task.end.min(first + BLOCK_ROWS), &self.allowed, &mut rows);
            self.bound(&rows, &mut bounds);
            let (floor, own) = (self.floor(best), best.waiting.len());
            let contenders = rows.iter().zip(&bounds).filter(|(_, bound)| may_reach(**bound, floor));
            let mut contenders = contenders.map(|(&row, &bound)| Contender { scan, row, bound });
            if self.descent.is_some() {
                // A document's objects must be offered one after another.
                contenders.try_for_each(|contender| self.read(contender, best))?;
                continue;
            }
            best.waiting.extend(contenders);
            let by_bound = |&a: &usize, &b: &usize| best.waiting[a].bound.total_cmp(&best.waiting[b].bound);
            if let Some(likeliest) = (own..best.waiting.len()).max_by(by_bound) {
                self.read(best.waiting.swap_remove(likeliest), best)?;
            }
        }
        Ok(())
    }

    fn floor(&self, best: &Best) -> f64 {
        best.floor().max(self.least_closeness)
    }

    /// Offers a row's document, if it can still win.
    fn read(&self, Contender { scan, row, bound }: Contender, best: &mut Best) -> Result<()> {
        let floor = self.floor(best);
        if !may_reach(bound, floor) {
            return Ok(());
        }
        let closeness = self.closeness(row, &mut best.vector)?;
        if closeness >= floor {
            let holder = self.vectors.doc_of(row);
            let doc = self.descent.map_or(holder, |descent| descent.parent_of(holder));
            // Adding zero makes the two zeros one.
            let (closeness, tie) = (from_float(closeness + 0.0), Reverse(self.search.tie(doc)?));
            best.offer(Neighbour { closeness, tie, holder: Reverse(holder), scan, doc });
        }
        Ok(())
    }

    /// Without codes it leaves the bounds as they are.
    fn bound(&self, rows: &[u32], bounds: &mut [f64]) {
        let Some((codes, at_mean)) = &self.codes else { return };
        let mut products = [0; BLOCK_ROWS as usize];
        nibbles::products(codes.rows, rows, &self.coded.weights, &mut products);
        dispatch(
            #[inline(always)]
            || {
                for ((bound, &row), &product) in bounds.iter_mut().zip(rows).zip(&products) {
                    *bound = self.coded.bound(product, &codes.facts[row as usize], *at_mean);
                }
            },
        );
    }

    fn closeness(&self, row: u32, vector: &mut Vec<f32>) -> Result<f64> {
        self.vectors.read(row, vector)?;
        Ok(self.query.kind.metric.closeness(&self.query.vector, vector))
    }

    /// Adds what matches of a document that was found. Documents come in order.
    fn list(&self, found: &Neighbour, out: &mut ScoredDocs) -> Result<()> {
        let mut add = |doc, closeness| {
            out.docs.push(doc);
            out.scores.push(self.query.kind.metric.score(closeness, self.query.vector.len()));
        };
        let Some(descent) = self.descent.filter(|_| self.query.has_all_objects) else {
            add(found.holder.0, to_float(found.closeness));
            return Ok(());
        };
        let (objects, mut vector) = (descent.objects_of(found.doc.alone()), Vec::new());
        for object in
            (objects.start.0..objects.end.0).map(DocId).filter(|&object| self.allowed.contains(object))
        {
            let closeness =
                self.vectors.row_of(object).map(|row| self.closeness(row, &mut vector)).transpose()?;
            if let Some(closeness) = closeness.filter(|&closeness| closeness >= self.least_closeness) {
                add(object, closeness);
            }
        }
        Ok(())
    }
}

/// For each scan, its part of the `k` nearest documents of all.
pub(crate) fn nearest(scans: &[VectorScan], k: usize, threads: Option<usize>) -> Result<Vec<ScoredDocs>> {
    let tasks =
        scans.iter().enumerate().flat_map(|(place, scan)| scan.tasks().map(move |rows| (place, rows)));
    let (tasks, next): (Vec<_>, _) = (tasks.collect(), AtomicUsize::new(0));
    let numbers: u64 =
        scans.iter().map(|scan| u64::from(scan.allowed.count()) * scan.query.vector.len() as u64).sum();
    let threads = threads.unwrap_or((numbers / NUMBERS_PER_THREAD) as usize).min(cores()).min(tasks.len());
    let work = |_| -> Result<Best> {
        let mut best = Best { k, ..Best::default() };
        while let Some((place, rows)) = tasks.get(next.fetch_add(1, Relaxed)) {
            scans[*place].run(*place, rows.clone(), &mut best)?;
            if best.waiting.len() > MOST_WAITING {
                best.read_waiting(scans)?;
            }
        }
        best.read_waiting(scans).map(|()| best)
    };
    let mut found = Vec::new();
    for best in on_each(threads, work) {
        found.extend(best?.heap);
    }
    found.sort_unstable();
    found.truncate(k);
    found.sort_unstable_by_key(|Reverse(neighbour)| (neighbour.scan, neighbour.doc));
    let mut lists: Vec<_> = scans.iter().map(|_| ScoredDocs::default()).collect();
    for Reverse(neighbour) in &found {
        scans[neighbour.scan].list(neighbour, &mut lists[neighbour.scan])?;
    }
    Ok(lists)
}

#[inline(always)]
fn may_reach(bound: f64, floor: f64) -> bool {
    bound.partial_cmp(&floor) != Some(std::cmp::Ordering::Less)
}

/// The least that scores as much as the query asks, found by halving among the doubles.
fn least_closeness(query: &Nearest) -> f64 {
    let (mut low, mut high) = (from_float(f64::NEG_INFINITY), from_float(f64::INFINITY));
    while low < high {
        let middle = low.midpoint(high);
        if query.kind.metric.score(to_float(middle), query.vector.len()) >= query.least_score {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    to_float(low)
}
