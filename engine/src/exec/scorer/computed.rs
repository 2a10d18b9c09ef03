//! Computes a [`ComputedPlan`]'s matches in a segment, once for all the passes of a search.

use super::listed::List;
use super::{Batch, Context, NOTHING, Probed, WINDOW, next_window};
use crate::error::Result;
use crate::exec::formula::Evaluator;
use crate::exec::plan::{ComputedPlan, Recipe};
use crate::query::ScoredDocs;

impl<'a> Context<'a> {
    pub(super) fn computed(self, plan: &'a ComputedPlan) -> Result<Option<List<'a>>> {
        let matches = plan.segments[self.slot].matches.get_or_init(|| self.compute(plan));
        let list = matches.as_ref().map_err(Clone::clone)?;
        Ok((!list.docs.is_empty()).then_some(List { list, boost: if self.scores { 1.0 } else { 0.0 } }))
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
