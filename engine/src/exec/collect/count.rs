//! Counts matches apart from ranking them, so that ranking can prune from its first hits on.

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::tasks;
use crate::codec::doc_set;
use crate::error::Result;
use crate::exec::plan::TermPlan;
use crate::exec::{Plan, SegmentSearch};

/// The number of live matches, or any number above `limit` if there are more than that.
pub(crate) fn count(targets: &[SegmentSearch], limit: u64, threads: Option<usize>) -> Result<u64> {
    let (mut at_least, mut is_exact) = (0, true);
    for target in targets {
        let (known, is_all) = known_matches(target, target.plan, limit)?;
        (at_least, is_exact) = (at_least + known, is_exact && is_all);
    }
    if is_exact || at_least > limit {
        return Ok(at_least);
    }
    let total = AtomicU64::new(0);
    tasks::run(targets, false, threads, |index, scorer, docs, _: &mut ()| {
        let (before, mut found) = (total.load(Relaxed), 0);
        targets[index].for_each_window(scorer, docs, |_, words| {
            found += u64::from(doc_set::count(words));
            Ok(if before + found > limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok(total.fetch_add(found, Relaxed) + found <= limit)
    })?;
    Ok(total.into_inner())
}

/// How many documents the dictionary shows to match, and whether those are all.
fn known_matches(target: &SegmentSearch, plan: &Plan, limit: u64) -> Result<(u64, bool)> {
    let live = |term: &TermPlan| match term.lookup.entries[target.slot]
        .zip(target.view.dictionary(&term.field.name))
    {
        Some((entry, dictionary)) => target.view.live_doc_freq(&dictionary, &entry).map(u64::from),
        None => Ok(0),
    };
    match plan {
        Plan::None => Ok((0, true)),
        Plan::All => Ok((target.view.live_docs().into(), true)),
        Plan::Term(term) => Ok((live(term)?, true)),
        Plan::Constant(inner, _) => known_matches(target, inner, limit),
        _ if limit == u64::MAX => Ok((0, false)),
        _ => Ok((
            plan.sufficient_terms().try_fold(0, |most, term| live(term).map(|docs| docs.max(most)))?,
            false,
        )),
    }
}
