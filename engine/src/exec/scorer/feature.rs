//! Scores documents by a rank feature, which is a range of the ordinals in its field's column.

use super::numbers::Numbers;
use super::{Batch, Marks, NOTHING, Probed, Scorer, Window};
use crate::exec::plan::ScoreTable;
use crate::numbering::DocId;
use crate::structures::Column;

pub(super) struct Feature<'a> {
    matches: Numbers<'a>,
    column: Column<'a>,
    table: &'a ScoreTable,
    best: f32,
}

impl<'a> Feature<'a> {
    pub fn new(column: Column<'a>, table: &'a ScoreTable, docs: u32) -> Self {
        let best = table.scores.iter().copied().fold(0.0, f32::max);
        Self { matches: Numbers::new(column, &table.ordinals, docs), column, table, best }
    }

    fn score(&self, doc: DocId) -> f32 {
        let [(first, _)] = self.table.ordinals;
        let score_of =
            |ordinal: u64| self.table.scores.get(usize::try_from(ordinal.checked_sub(first)?).ok()?);
        self.column.values(doc).rev().find_map(score_of).copied().unwrap_or(0.0)
    }
}

impl Scorer for Feature<'_> {
    fn cost(&self) -> u64 {
        self.matches.cost()
    }

    fn marking_cost(&self) -> u64 {
        self.matches.marking_cost()
    }

    fn max_score(&mut self, _: &Window) -> f32 {
        self.best
    }

    fn fill(&mut self, window: &Window, _: f32, out: &mut Batch) {
        self.matches.fill(window, NOTHING, out);
        out.scores.iter_mut().zip(&out.docs).for_each(|(score, &doc)| *score = self.score(doc));
    }

    fn probe(&mut self, docs: &[DocId], out: &mut Probed) {
        self.matches.probe(docs, out);
        for (score, &place) in out.scores.iter_mut().zip(&out.docs) {
            *score = self.score(docs[place as usize]);
        }
    }

    fn mark(&mut self, window: &Window, marks: &mut Marks, scratch: &mut Batch) {
        self.matches.mark(window, marks, scratch);
    }
}
