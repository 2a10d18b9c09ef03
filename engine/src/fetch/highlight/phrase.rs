//! Which tokens take part in a match of a phrase.
//!
//! Each slot of the phrase stands on one of its tokens. A token's position less its slot's offset is where the
//! phrase would start; it matches while those starts are within the slop of each other. The slot that is
//! furthest behind moves on, until one runs out.

use std::borrow::Cow;
use std::collections::BTreeSet;

use foldhash::HashMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Occurrence {
    pub position: i64,
    pub token: usize,
}

pub(super) struct Slot<'a> {
    pub offset: i64,
    pub occurrences: Cow<'a, [Occurrence]>,
}

/// Sets `is_hit` for every token in a match.
pub(super) fn mark(slots: &[Slot<'_>], slop: u32, is_hit: &mut [bool]) {
    let mut sweep = Sweep {
        slots,
        cursors: vec![Cursor::default(); slots.len()],
        starts: BTreeSet::new(),
        holders: HashMap::default(),
        matches: 0,
        is_hit,
    };
    let mut going = (0..slots.len()).all(|slot| sweep.settle(slot));
    while going
        && let (Some(&(first, behind)), Some(&(last, _))) = (sweep.starts.first(), sweep.starts.last())
    {
        sweep.matches += usize::from(last - first <= i64::from(slop));
        sweep.leave(behind);
        going = sweep.settle(behind);
    }
    while let Some(&(_, slot)) = sweep.starts.first() {
        sweep.leave(slot);
    }
}

#[derive(Clone, Copy, Default)]
struct Cursor {
    index: usize,
    /// How many matches there had been when the slot arrived. If there are more when it leaves, it was in one.
    matches_before: usize,
}

struct Sweep<'a> {
    slots: &'a [Slot<'a>],
    cursors: Vec<Cursor>,
    /// The start that each settled slot implies, with the slot.
    starts: BTreeSet<(i64, usize)>,
    /// The slot that stands on a token: a word that the phrase repeats needs a token for each time.
    holders: HashMap<usize, usize>,
    matches: usize,
    is_hit: &'a mut [bool],
}

impl Sweep<'_> {
    /// Puts a slot on the token at its cursor. Of two on one token, the later slot moves on. False at the end.
    fn settle(&mut self, mut slot: usize) -> bool {
        while let Some(next) = self.slots[slot].occurrences.get(self.cursors[slot].index) {
            let holder = self.holders.get(&next.token).copied();
            if holder.is_some_and(|holder| holder < slot) {
                self.cursors[slot].index += 1;
                continue;
            }
            if let Some(holder) = holder {
                self.leave(holder);
            }
            self.holders.insert(next.token, slot);
            self.starts.insert((next.position - self.slots[slot].offset, slot));
            self.cursors[slot].matches_before = self.matches;
            let Some(displaced) = holder else { return true };
            slot = displaced;
        }
        false
    }

    fn leave(&mut self, slot: usize) {
        let cursor = &mut self.cursors[slot];
        let left = self.slots[slot].occurrences[cursor.index];
        self.is_hit[left.token] |= self.matches > cursor.matches_before;
        self.holders.remove(&left.token);
        self.starts.remove(&(left.position - self.slots[slot].offset, slot));
        cursor.index += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(text: &[u8], phrase: &[u8], slop: u32) -> Vec<bool> {
        let slots = phrase.iter().zip(0..).map(|(word, offset)| {
            let tokens = (0..text.len()).filter(|&token| text[token] == *word);
            Slot {
                offset,
                occurrences: tokens.map(|token| Occurrence { position: token as i64, token }).collect(),
            }
        });
        let mut is_hit = vec![false; text.len()];
        mark(&slots.collect::<Vec<_>>(), slop, &mut is_hit);
        is_hit
    }

    /// Tries every way to give three slots three tokens.
    fn in_any_match(text: &[u8], phrase: &[u8], slop: u32) -> Vec<bool> {
        let mut is_hit = vec![false; text.len()];
        let n = text.len();
        for tokens in (0..n * n * n).map(|way| [way % n, way / n % n, way / n / n]) {
            let mut starts = [0, 1, 2].map(|slot| tokens[slot] as i64 - slot as i64);
            starts.sort_unstable();
            let fits =
                |slot: usize| text[tokens[slot]] == phrase[slot] && tokens[slot] != tokens[(slot + 1) % 3];
            if (0..3).all(fits) && starts[2] - starts[0] <= i64::from(slop) {
                tokens.iter().for_each(|&token| is_hit[token] = true);
            }
        }
        is_hit
    }

    #[test]
    fn marks_only_matches_and_misses_no_text_that_has_one() {
        let mut random = fastrand::Rng::with_seed(4);
        for _ in 0..5000 {
            let [text, phrase] =
                [10, 3].map(|length| (0..length).map(|_| random.u8(..3)).collect::<Vec<_>>());
            let slop = random.u32(..4);
            let (marked, possible) = (marked(&text, &phrase, slop), in_any_match(&text, &phrase, slop));
            let case = format!("{phrase:?}~{slop} in {text:?}");
            assert!(marked.iter().zip(&possible).all(|(marked, possible)| marked <= possible), "{case}");
            assert_eq!(marked.contains(&true), possible.contains(&true), "{case}");
            assert!(slop > 0 || marked == possible, "{case}");
        }
    }
}
