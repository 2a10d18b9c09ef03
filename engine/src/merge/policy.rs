//! Chooses which of a shard's segments to merge.
//!
//! Segments of about one size form a tier, and a full tier becomes one segment of the next, so that each
//! document is rewritten once per tier.

use super::Packing;
use super::sources::is_loose;
use crate::numbering::MAX_DOCS;
use crate::segment::SegmentView;
use crate::storage::FORMAT;

/// Below this, rewriting a segment costs less than syncing it, so all such segments are one tier.
const FLOOR_BYTES: u64 = 128 << 10;
/// How many segments fill a tier, and how much larger each tier's are.
const TIER_WIDTH: usize = 8;
/// From about this size, segments are what a load leaves when it fills the memory budget. Merging them by tiers
/// would make loading slower than linear.
const LARGE_BYTES: u64 = 4 << 20;
const LARGE_TIER_WIDTH: usize = 64;
/// From about this size, looking a word up in a segment costs little beside reading its postings.
const AMPLE_BYTES: u64 = 16 << 20;
/// Gathering rewrites every document, which is worth it if that leaves at most one segment of this many.
const LEAST_GATHERED: usize = 3;
/// A segment is rewritten once one document in this many is deleted.
const DELETED_FRACTION: u32 = 4;

pub(crate) fn live_bytes(view: &SegmentView) -> u64 {
    (u128::from(view.bytes()) * u128::from(view.live_docs()) / u128::from(view.docs())) as u64
}

/// Who is waiting while a merge runs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Occasion {
    /// The commit of a load.
    Commit,
    /// Nobody, so large segments are merged as early as small ones.
    Background,
}

/// The next merge that keeps the shard in shape.
pub(crate) fn routine(mut views: Vec<&SegmentView>, occasion: Occasion) -> Option<Vec<&SegmentView>> {
    for members in tiers(&mut views) {
        let is_put_off = occasion == Occasion::Commit && live_bytes(members[0]) >= LARGE_BYTES;
        let width = if is_put_off { LARGE_TIER_WIDTH } else { TIER_WIDTH };
        let chosen = fitting(&members[..members.len().min(LARGE_TIER_WIDTH)]);
        if members.len() >= width && chosen.len() > 1 {
            return Some(chosen);
        }
    }
    views.retain(|view| view.deleted_docs() >= view.docs().div_ceil(DELETED_FRACTION));
    Some(fitting(&views)).filter(|chosen| !chosen.is_empty())
}

/// How many segments there are beyond those that fill their tiers: how far the merges have fallen behind.
pub(crate) fn backlog(mut views: Vec<&SegmentView>) -> usize {
    tiers(&mut views).map(|members| members.len().saturating_sub(TIER_WIDTH)).sum()
}

/// The segments of each tier, the smallest first.
fn tiers<'v, 'a>(views: &'v mut [&'a SegmentView]) -> impl Iterator<Item = &'v [&'a SegmentView]> {
    let tier = |view: &SegmentView| (live_bytes(view) / FLOOR_BYTES).checked_ilog(TIER_WIDTH as u64);
    views.sort_by_key(|view| live_bytes(view));
    views.chunk_by(move |a, b| tier(a) == tier(b))
}

/// The merges that gather what one commit has added to a shard, shared among so many threads.
///
/// Each flush makes a segment for each thread and shard, so with several of those a load's text is scattered over small
/// ones. A table is left as it is, since a scan of columns hardly notices segments.
pub(crate) fn gathering<'a>(added: &[&'a SegmentView], threads: usize) -> Vec<Vec<&'a SegmentView>> {
    let sum =
        |figure: fn(&SegmentView) -> u64| added.iter().map(|view| figure(view)).fold(0, u64::saturating_add);
    let bytes = sum(live_bytes);
    let is_scattered = added.len() >= LEAST_GATHERED * threads && bytes < AMPLE_BYTES * added.len() as u64;
    let is_text = bytes >= LARGE_BYTES && sum(|view| view.text_bytes()) >= bytes / 4;
    if !(is_scattered && is_text) {
        return Vec::new();
    }
    let merges = added.len().div_ceil(LARGE_TIER_WIDTH).next_multiple_of(threads);
    added.chunks(added.len().div_ceil(merges)).map(fitting).filter(|chosen| chosen.len() > 1).collect()
}

/// The next merge towards at most `max_segments` segments with no deleted documents, all of the newest format
/// and packed tightly.
pub(crate) fn forced(mut views: Vec<&SegmentView>, max_segments: usize) -> Option<Vec<&SegmentView>> {
    views.sort_by_key(|view| live_bytes(view));
    let smallest = fitting(&views[..(views.len() + 1).saturating_sub(max_segments.max(1))]);
    if smallest.len() > 1 {
        return Some(smallest);
    }
    views
        .into_iter()
        .find(|view| view.deleted_docs() > 0 || view.file.format() < FORMAT || is_loose(view))
        .map(|view| vec![view])
}

/// A routine merge keeps up with writes, but does not undo the packing of a forced one.
pub(crate) fn routine_packing(views: &[&SegmentView]) -> Packing {
    let text_of = |tight: bool| {
        let alike = views.iter().filter(|view| view.is_packed_tightly() == tight);
        alike.map(|view| u128::from(view.text_bytes())).sum::<u128>()
    };
    if text_of(true) > text_of(false) { Packing::Tight } else { Packing::Quick }
}

/// The first of `views`, and as many after it as fit in one segment.
fn fitting<'a>(views: &[&'a SegmentView]) -> Vec<&'a SegmentView> {
    let mut docs = 0;
    let fits = |view: &&SegmentView| {
        let is_first = docs == 0;
        docs += view.docs() as usize;
        is_first || docs <= MAX_DOCS as usize
    };
    views.iter().copied().take_while(fits).collect()
}
