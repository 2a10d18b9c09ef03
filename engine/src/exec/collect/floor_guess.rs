//! Guesses from the blocks' impacts alone a score that enough hits will reach.
//!
//! Each block has a document that scores about its bound, so the k-th best bound is a floor from the very
//! start, and only blocks near the top are ever decoded. Deleted documents can make the guess too high.
//! That shows as too few hits, and the search then runs again without it.

use super::nth::nth_greatest;
use crate::error::Result;
use crate::exec::SegmentSearch;
use crate::exec::plan::TermPlan;
use crate::exec::scorer::NOTHING;
use crate::structures::BLOCK;

/// Blocks are taken in runs, each standing for one hit, as long as that leaves this many runs for each hit.
const RUNS_PER_HIT: usize = 8;
const MIN_RUN: usize = 16;

pub(super) fn guess(targets: &[SegmentSearch], wanted: usize) -> Result<f32> {
    let Some(plan) = targets.first().map(|target| target.plan) else { return Ok(NOTHING) };
    let targets = &targets[..targets.iter().take_while(|target| std::ptr::eq(target.plan, plan)).count()];
    let (docs, live) = targets.iter().fold((0, 0), |(docs, live), target| {
        (docs + u64::from(target.view.docs()), live + u64::from(target.view.live_docs()))
    });
    // Spare blocks for the share that is deleted, and some for bad luck.
    let spare =
        if live == docs { 0 } else { (wanted as u64).saturating_mul(2 * (docs - live)) / live.max(1) + 4 };
    let (wanted, mut floor) = (wanted.saturating_add(spare as usize), NOTHING);
    for term in plan.sufficient_terms() {
        if term.weight.as_ref().is_some_and(|weight| weight.limit() > floor) {
            floor = floor.max(reached_by(term, targets, wanted)?);
        }
    }
    Ok(floor)
}

fn reached_by(term: &TermPlan, targets: &[SegmentSearch], wanted: usize) -> Result<f32> {
    let blocks = term.lookup.doc_freq as usize / BLOCK;
    let Some(weight) = term.weight.as_ref().filter(|_| blocks >= wanted) else { return Ok(NOTHING) };
    let run = Some(blocks / wanted / RUNS_PER_HIT).filter(|&run| run >= MIN_RUN).unwrap_or(1);
    // Each segment's last run may be short.
    let room = blocks / run + targets.len();
    let (mut impacts, mut scores) = (Vec::with_capacity(room), Vec::with_capacity(room));
    for target in targets {
        let Some(postings) = target.context(true).postings(term.field, &term.lookup)? else { continue };
        let bounds = weight.bounds(target.view.text(&term.field.name).map(|text| text.basis));
        impacts.clear();
        crate::simd::dispatch(
            #[inline(always)]
            || {
                postings.append_impacts(run, &mut impacts);
                scores.extend(impacts.iter().map(|&impact| bounds.reached(impact)));
            },
        );
    }
    Ok(if scores.len() < wanted { NOTHING } else { nth_greatest(&scores, wanted) })
}
