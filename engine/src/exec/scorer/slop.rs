//! How often a phrase occurs, given the positions at which each of its slots has a term.

/// One slot of a phrase in one document.
#[derive(Default)]
pub(super) struct Slot {
    pub offset: u32,
    /// Slots that share a term have the same group, and may not stand on the same token.
    pub group: Option<usize>,
    /// Ascending, and not empty.
    pub positions: Vec<u32>,
    pub at: usize,
}

impl Slot {
    /// Where the phrase would start if this slot were exactly in place.
    fn start(&self) -> i64 {
        i64::from(self.positions[self.at]) - i64::from(self.offset)
    }

    fn advance(&mut self) -> bool {
        let has_next = self.at + 1 < self.positions.len();
        self.at += usize::from(has_next);
        has_next
    }
}

pub(super) fn exact_frequency(slots: &[Slot]) -> f32 {
    let Some((first, others)) = slots.split_first() else { return 0.0 };
    let has = |slot: &Slot, position: u32| {
        let wanted = i64::from(position) - i64::from(first.offset) + i64::from(slot.offset);
        u32::try_from(wanted).is_ok_and(|wanted| slot.positions.binary_search(&wanted).is_ok())
    };
    first.positions.iter().filter(|&&position| others.iter().all(|slot| has(slot, position))).count() as f32
}

/// Lucene's measure: the hindmost slot moves on until it passes the next, and the tightest arrangement on
/// the way counts `1 / (1 + moves)` if it needs at most `slop` moves. There are two or more slots.
pub(super) fn sloppy_frequency(slots: &mut [Slot], slop: u32) -> f32 {
    let Some(mut walk) = Walk::start(slots) else { return 0.0 };
    let mut frequency = 0.0;
    loop {
        let (hindmost, next_start) = walk.hindmost();
        let mut moves = walk.end - walk.slots[hindmost].start();
        let goes_on = loop {
            if !walk.advance(hindmost) || !walk.part(hindmost) {
                break false;
            }
            if walk.slots[hindmost].start() > next_start {
                break true;
            }
            moves = moves.min(walk.end - walk.slots[hindmost].start());
        };
        if moves <= slop.into() {
            frequency += 1.0 / (1.0 + moves as f32);
        }
        if !goes_on {
            return frequency;
        }
    }
}

struct Walk<'a> {
    slots: &'a mut [Slot],
    /// The greatest start of any slot.
    end: i64,
}

impl<'a> Walk<'a> {
    /// Puts every slot on its first token that no earlier slot of its group stands on.
    fn start(slots: &'a mut [Slot]) -> Option<Self> {
        let mut walk = Self { slots, end: i64::MIN };
        for index in 0..walk.slots.len() {
            walk.slots[index].at = 0;
            while walk.clash(index, index).is_some() {
                walk.slots[index].advance().then_some(())?;
            }
            walk.end = walk.end.max(walk.slots[index].start());
        }
        Some(walk)
    }

    /// The slot with the least start, the first of several, and the least start among the others.
    fn hindmost(&self) -> (usize, i64) {
        let starts = || self.slots.iter().map(Slot::start).zip(0..);
        let hindmost = starts().min().map_or(0, |(_, index)| index);
        (
            hindmost,
            starts().filter(|&(_, index)| index != hindmost).min().map_or(i64::MAX, |(start, _)| start),
        )
    }

    fn advance(&mut self, index: usize) -> bool {
        let moved = self.slots[index].advance();
        self.end = self.end.max(self.slots[index].start());
        moved
    }

    /// Another of the first `among` slots that is in the same group and stands on the same token.
    fn clash(&self, index: usize, among: usize) -> Option<usize> {
        let (slot, token) = (&self.slots[index], |slot: &Slot| slot.positions[slot.at]);
        slot.group?;
        (0..among).find(|&other| {
            other != index
                && self.slots[other].group == slot.group
                && token(&self.slots[other]) == token(slot)
        })
    }

    /// Moves the later of each two slots that clash, and returns whether there were tokens enough.
    fn part(&mut self, mut index: usize) -> bool {
        while let Some(other) = self.clash(index, self.slots.len()) {
            index = std::cmp::min_by_key(other, index, |&index| self.slots[index].start());
            if !self.advance(index) {
                return false;
            }
        }
        true
    }
}
