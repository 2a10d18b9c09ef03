//! The stretches of positions that a rule yields in one document.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::query::{Placement, Rule};

/// The positions `start..end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Stretch {
    pub start: u32,
    pub end: u32,
    /// How loosely it matches, which lowers a span's score.
    pub width: u32,
    /// The positions in it that belong to none of its parts.
    gaps: u32,
    /// Those that count as gaps of the rule around it.
    holes: u32,
}

impl Stretch {
    pub fn at(position: u32) -> Self {
        Self { start: position, end: position.saturating_add(1), width: 0, gaps: 0, holes: 0 }
    }

    fn filled(self) -> u32 {
        self.length() - self.holes
    }

    pub fn length(self) -> u32 {
        self.end - self.start
    }
}

/// In order. `leaves` has those of each leaf, and `only_least` drops each stretch that holds another, as intervals do.
pub(super) fn of(rule: &Rule<usize>, leaves: &[Vec<Stretch>], only_least: bool) -> Vec<Stretch> {
    let inner = |rule| of(rule, leaves, only_least);
    let settled = |mut all: Vec<Stretch>| {
        all.sort_unstable();
        if only_least { least(all) } else { all }
    };
    match rule {
        Rule::Leaf(leaf) => settled(leaves[*leaf].clone()),
        Rule::Any(rules) => settled(rules.iter().flat_map(inner).collect()),
        Rule::Near { parts, in_order, slop } => {
            let lists: Vec<_> = parts.iter().map(inner).collect();
            let mut found = settled(if *in_order { ordered(&lists) } else { unordered(&lists) });
            found.retain(|stretch| stretch.gaps <= *slop);
            found
        }
        Rule::Repeated(source, times) => {
            let joined = |run: &[Stretch]| {
                let whole = Stretch { end: run[run.len() - 1].end, ..run[0] };
                Stretch { holes: whole.length().saturating_sub(*times), ..whole }
            };
            inner(source).windows(*times as usize).map(joined).collect()
        }
        Rule::First(source, end) => inner(source).into_iter().filter(|stretch| stretch.end <= *end).collect(),
        Rule::Widened(source, by) => inner(source)
            .into_iter()
            .map(|stretch| Stretch { start: stretch.start.saturating_sub(*by), ..stretch })
            .collect(),
        Rule::Filtered { source, relation, is_wanted, other } => {
            let others = Others::new(inner(other));
            inner(source)
                .into_iter()
                .filter(|&stretch| others.has_one(*relation, stretch) == *is_wanted)
                .collect()
        }
    }
}

fn least(sorted: Vec<Stretch>) -> Vec<Stretch> {
    let mut kept: Vec<Stretch> = Vec::with_capacity(sorted.len());
    for stretch in sorted {
        if kept.last().is_some_and(|last| last.start == stretch.start) {
            continue;
        }
        while kept.pop_if(|last| last.end >= stretch.end).is_some() {}
        kept.push(stretch);
    }
    kept
}

/// Follows each stretch of the first list with the nearest of each of the others.
fn ordered(lists: &[Vec<Stretch>]) -> Vec<Stretch> {
    let Some((firsts, rest)) = lists.split_first() else { return Vec::new() };
    let follow = |first: &Stretch| {
        rest.iter().try_fold(Stretch { width: 0, gaps: 0, ..*first }, |so_far, list| {
            let next = list.get(list.partition_point(|next| next.start < so_far.end))?;
            let gaps = so_far.gaps + (next.start - so_far.end);
            Some(Stretch { start: so_far.start, end: next.end, width: gaps, gaps, holes: 0 })
        })
    };
    firsts.iter().filter_map(follow).collect()
}

/// Slides a window that has one stretch of each list, by moving on the one that starts first.
fn unordered(lists: &[Vec<Stretch>]) -> Vec<Stretch> {
    let heads = lists.iter().enumerate().map(|(list, all)| Some(Reverse((*all.first()?, list, 0))));
    let Some(mut window) = heads.collect::<Option<BinaryHeap<_>>>() else { return Vec::new() };
    let mut end = window.iter().map(|head| head.0.0.end).max().unwrap_or(0);
    let mut covered: u64 = window.iter().map(|head| u64::from(head.0.0.filled())).sum();
    let mut found = Vec::new();
    while let Some(Reverse((first, list, place))) = window.pop() {
        let width = end - first.start;
        found.push(Stretch {
            start: first.start,
            end,
            width,
            gaps: u64::from(width).saturating_sub(covered) as u32,
            holes: 0,
        });
        let Some(&next) = lists[list].get(place + 1) else { break };
        (end, covered) = (end.max(next.end), covered - u64::from(first.filled()) + u64::from(next.filled()));
        window.push(Reverse((next, list, place + 1)));
    }
    found
}

/// The stretches of a filter, arranged so that each test is one binary search.
struct Others {
    starts: Vec<u32>,
    /// For each, the latest end up to it, and the earliest from it on.
    latest_ends: Vec<u32>,
    earliest_ends: Vec<u32>,
}

impl Others {
    fn new(sorted: Vec<Stretch>) -> Self {
        let mut latest_ends: Vec<_> = sorted.iter().map(|stretch| stretch.end).collect();
        let (mut earliest_ends, count) = (latest_ends.clone(), sorted.len());
        for step in 1..count {
            latest_ends[step] = latest_ends[step].max(latest_ends[step - 1]);
            earliest_ends[count - 1 - step] =
                earliest_ends[count - 1 - step].min(earliest_ends[count - step]);
        }
        Self { starts: sorted.iter().map(|stretch| stretch.start).collect(), latest_ends, earliest_ends }
    }

    fn has_one(&self, relation: Placement, Stretch { start, end, .. }: Stretch) -> bool {
        let starting_before = |position: u32| self.starts.partition_point(|&other| other < position);
        let latest_end_before = |position| self.latest_ends[..starting_before(position)].last();
        match relation {
            Placement::Containing => {
                self.earliest_ends.get(starting_before(start)).is_some_and(|&other| other <= end)
            }
            Placement::Inside => {
                latest_end_before(start.saturating_add(1)).is_some_and(|&other| other >= end)
            }
            Placement::Overlapping { before, after } => latest_end_before(end.saturating_add(after))
                .is_some_and(|&other| other > start.saturating_sub(before)),
            Placement::Before => self.starts.last().is_some_and(|&other| other >= end),
            Placement::After => self.earliest_ends.first().is_some_and(|&other| other <= start),
        }
    }
}
