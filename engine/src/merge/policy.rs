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
/// From about this size a search spends next to nothing on each further segment. It is what a load leaves
/// when it fills the memory budget, and merging these early would make loading slower than linear.
const LARGE_BYTES: u64 = 4 << 20;
const LARGE_TIER_WIDTH: usize = 64;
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
    views.sort_by_key(|view| live_bytes(view));
    let tier = |view: &SegmentView| (live_bytes(view) / FLOOR_BYTES).checked_ilog(TIER_WIDTH as u64);
    for members in views.chunk_by(|a, b| tier(a) == tier(b)) {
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
