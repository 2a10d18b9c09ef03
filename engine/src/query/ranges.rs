//! Inclusive ranges of integers, put in the form that a scan of a column takes.

/// Sorts the ranges, and joins those that overlap or touch.
pub(super) fn sort_and_join<N: Copy + Ord + Into<i128>>(ranges: &mut Vec<(N, N)>) {
    ranges.sort_unstable();
    ranges.dedup_by(|next, kept| {
        let joins = next.0.into() <= kept.1.into() + 1;
        if joins {
            kept.1 = kept.1.max(next.1);
        }
        joins
    });
}
