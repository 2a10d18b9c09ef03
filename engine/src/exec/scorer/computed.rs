//! Computes a [`ComputedPlan`]'s matches in a segment, and serves them. Knowing every score, it bounds exactly.

use std::ops::Range;

use super::{Batch, Context, NOTHING, Probed, Scorer, WINDOW, Window, next_window};
use crate::error::Result;
use crate::exec::formula::Evaluator;
use crate::exec::plan::{ComputedPlan, Recipe, ScoredDocs};
use crate::numbering::DocId;

pub(super) struct Listed<'a> {
    matches: &'a ScoredDocs,
    /// 1, or 0 where scores are not wanted.
    scale: f32,
}

impl<'a> Context<'a> {
    pub(super) fn computed(self, plan: &'a ComputedPlan) -> Result<Option<Listed<'a>>> {
        let matches = plan.segments[self.slot].matches.get_or_init(|| self.compute(plan));
        Ok(Some(matches.as_ref().map_err(Clone::clone)?)
            .filter(|matches| !matches.docs.is_empty())
            .map(|matches| Listed { matches, scale: u8::from(self.scores).into() }))
    }

    fn compute(self, plan: &'a ComputedPlan) -> Result<ScoredDocs> {
        let (view, mut matches) = (plan.segments[self.slot].view, ScoredDocs::default());
        let Some(mut candidates) = Self { scores: true, ..self }.scorer(&plan.candidates)? else {
            return Ok(matches);
        };
        let tests = if let Recipe::Formula { tests, .. } = &plan.recipe { &tests[..] } else { &[] };
        let tests = tests.iter().map(|test| Self { scores: false, ..self }.scorer(test));
        let mut tests = tests.collect::<Result<Vec<_>>>()?;
        let mut evaluator = Evaluator::new(plan, self.slot)?;
        let (deleted, mut docs) = (view.deleted()?, view.all());
        let (mut batch, mut probed, mut passed) = (Batch::default(), Probed::default(), Vec::new());
        while let Some(window) = next_window(&mut *candidates, docs.clone(), WINDOW, NOTHING) {
            docs.start = window.end;
            self.deadline.check()?;
            candidates.fill(&window, NOTHING, &mut batch);
            batch.retain(|doc, _| !deleted.contains(doc));
            // A row for each document, and a column for each test.
            let width = tests.len();
            passed.clear();
            passed.resize(batch.docs.len() * width, false);
            for (column, test) in tests.iter_mut().enumerate().filter(|_| !batch.docs.is_empty()) {
                let Some(test) = test else { continue };
                test.probe(&batch.docs, &mut probed);
                probed.docs.iter().for_each(|&row| passed[row as usize * width + column] = true);
            }
            for (row, (doc, score)) in batch.iter().enumerate() {
                if row % 64 == 63 {
                    self.deadline.check()?;
                }
                if let Some(score) = evaluator.score(doc, score, &passed[row * width..][..width])? {
                    matches.docs.push(doc);
                    matches.scores.push(score);
                }
            }
        }
        Ok(matches)
    }
}

impl Listed<'_> {
    fn first_from(&self, doc: DocId) -> usize {
        self.matches.docs.partition_point(|&other| other < doc)
    }

    fn places(&self, window: &Window) -> Range<usize> {
        self.first_from(window.start)..self.first_from(window.end)
    }
}

impl Scorer for Listed<'_> {
    fn cost(&self) -> u64 {
        self.matches.docs.len() as u64
    }

    fn next_possible(&mut self, target: DocId, _: f32) -> DocId {
        self.matches.docs.get(self.first_from(target)).copied().unwrap_or(DocId::END)
    }

    fn max_score(&mut self, window: &Window) -> f32 {
        self.matches.scores[self.places(window)]
            .iter()
            .map(|score| score * self.scale)
            .fold(NOTHING, f32::max)
    }

    fn fill(&mut self, window: &Window, _: f32, out: &mut Batch) {
        let places = self.places(window);
        self.matches.docs[places.clone()].clone_into(&mut out.docs);
        out.scores.clear();
        out.scores.extend(self.matches.scores[places].iter().map(|score| score * self.scale));
    }

    fn probe(&mut self, docs: &[DocId], out: &mut Probed) {
        out.clear();
        let mut at = docs.first().map_or(0, |&first| self.first_from(first));
        for (place, &doc) in (0..).zip(docs) {
            at += self.matches.docs[at..].iter().take_while(|&&other| other < doc).count();
            if self.matches.docs.get(at) == Some(&doc) {
                out.push(place, self.matches.scores[at] * self.scale);
            }
        }
    }
}
