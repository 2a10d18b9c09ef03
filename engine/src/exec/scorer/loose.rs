//! Phrases with slop or with several terms in a slot, and synonyms: one document at a time.

use super::scoring::Scoring;
use super::slop::{Slot, exact_frequency, sloppy_frequency};
use super::{Batch, Boxed, NOTHING, Probed, Scorer, Window, Work};
use crate::error::Result;
use crate::exec::plan::PhrasePlan;
use crate::numbering::DocId;
use crate::structures::{Cursor, Dictionary};

/// Measures a phrase in ascending documents.
pub(in crate::exec) struct Frequencies<'a> {
    cursors: Vec<Vec<Cursor<'a>>>,
    slots: Vec<Slot>,
    slop: u32,
    other_paths: Vec<Self>,
}

impl<'a> Frequencies<'a> {
    /// `segment` is the segment's place in the plan's scope.
    pub fn new(plan: &PhrasePlan, dictionary: &Dictionary<'a>, segment: usize) -> Result<Self> {
        let other_paths = plan.other_paths.iter().map(|path| Self::new(path, dictionary, segment));
        let other_paths = other_paths.collect::<Result<_>>()?;
        let mut this = Self { cursors: Vec::new(), slots: Vec::new(), slop: plan.slop, other_paths };
        for (offset, lookups) in &plan.slots {
            let entries = lookups.iter().filter_map(|lookup| lookup.entries[segment]);
            let cursors = entries.map(|entry| dictionary.postings_with_positions(&entry).map(Cursor::new));
            this.cursors.push(cursors.collect::<Result<_>>()?);
            this.slots.push(Slot { offset: *offset, ..Slot::default() });
        }
        if plan.slop > 0 {
            this.group_repeats(plan);
        }
        Ok(this)
    }

    fn group_repeats(&mut self, plan: &PhrasePlan) {
        let mut first_slots = hashbrown::HashMap::new();
        for (index, (_, lookups)) in plan.slots.iter().enumerate() {
            for lookup in lookups {
                let first = *first_slots.entry(lookup.term.as_str()).or_insert(index);
                if first != index {
                    self.slots[index].group = Some(*self.slots[first].group.get_or_insert(first));
                }
            }
        }
    }

    pub fn of(&mut self, doc: DocId) -> f32 {
        self.of_own_path(doc) + self.other_paths.iter_mut().map(|path| path.of_own_path(doc)).sum::<f32>()
    }

    fn of_own_path(&mut self, doc: DocId) -> f32 {
        for (slot, cursors) in self.slots.iter_mut().zip(&mut self.cursors) {
            slot.positions.clear();
            for cursor in cursors {
                if let Some(ordinal) = cursor.find(doc) {
                    slot.positions.extend(cursor.postings.positions(ordinal));
                }
            }
            if slot.positions.is_empty() {
                return 0.0;
            }
            slot.positions.sort_unstable();
        }
        match self.slop == 0 || self.slots.len() < 2 {
            true => exact_frequency(&self.slots),
            false => sloppy_frequency(&mut self.slots, self.slop),
        }
    }
}

pub(super) struct LoosePhrase<'a> {
    /// The documents that have a term of every slot.
    pub candidates: Boxed<'a>,
    pub frequencies: Frequencies<'a>,
    pub scoring: Option<Scoring<'a>>,
    pub docs_scored: u64,
}

impl LoosePhrase<'_> {
    fn verify<Doc: Copy>(&mut self, batch: &mut Batch<Doc>, doc_of: impl Fn(Doc) -> DocId) {
        self.docs_scored += batch.docs.len() as u64;
        for (score, &entry) in batch.scores.iter_mut().zip(&batch.docs) {
            let (doc, freq) = (doc_of(entry), self.frequencies.of(doc_of(entry)));
            *score = if freq == 0.0 {
                NOTHING
            } else {
                self.scoring.map_or(0.0, |scoring| scoring.weight.any_score(freq, scoring.norms.get(doc)))
            };
        }
        batch.retain(|_, score| score > NOTHING);
    }
}

impl Scorer for LoosePhrase<'_> {
    fn cost(&self) -> u64 {
        self.candidates.cost()
    }

    fn next_possible(&mut self, target: DocId, _: f32) -> DocId {
        self.candidates.next_possible(target, NOTHING)
    }

    fn max_score(&mut self, window: &Window) -> f32 {
        self.candidates.max_score(window) + self.scoring.map_or(0.0, |scoring| scoring.weight.limit())
    }

    fn fill(&mut self, window: &Window, _: f32, out: &mut Batch) {
        self.candidates.fill(window, NOTHING, out);
        self.verify(out, |doc| doc);
    }

    fn probe(&mut self, docs: &[DocId], out: &mut Probed) {
        self.candidates.probe(docs, out);
        self.verify(out, |place| docs[place as usize]);
    }

    fn add_work(&self, work: &mut Work) {
        work.docs_scored += self.docs_scored;
        self.candidates.add_work(work);
    }
}
