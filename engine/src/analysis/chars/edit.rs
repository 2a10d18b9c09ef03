//! A text with parts replaced, and the way back from its offsets to those of the original.
//!
//! As in Lucene, the characters of a replacement stand for those that it replaced, one for one, and any further
//! ones for the last of them. The offset at its end stands for the end of all that it replaced. So a token that
//! ends where something was removed, such as a closing tag, takes that in.

use std::ops::Range;

use crate::analysis::tokens::Failure;

#[derive(Default)]
pub(in crate::analysis) struct Edited {
    pub text: String,
    /// In rising order. From each to the next, both texts advance together.
    anchors: Vec<Anchor>,
}

#[derive(Clone, Copy, Default)]
struct Anchor {
    edited: u32,
    original: u32,
}

impl Edited {
    pub fn original_offset(&self, offset: u32) -> u32 {
        let passed = self.anchors.partition_point(|anchor| anchor.edited <= offset);
        let anchor = self.anchors[..passed].last().copied().unwrap_or_default();
        anchor.original + (offset - anchor.edited)
    }

    /// Ties the present end of the text to an offset in the original.
    fn anchor(&mut self, original: usize) {
        let (edited, original) = (self.text.len() as u32, original as u32);
        let last = self.anchors.last().copied().unwrap_or_default();
        if last.original + (edited - last.edited) != original {
            self.anchors.push(Anchor { edited, original });
        }
    }
}

pub(in crate::analysis) struct Editor<'a> {
    original: &'a str,
    /// The original is dealt with up to here.
    done: usize,
    room: usize,
    out: Edited,
}

impl<'a> Editor<'a> {
    pub(super) fn new(original: &'a str, room: usize) -> Self {
        Self { original, done: 0, room, out: Edited::default() }
    }

    /// Replaces a part that lies after those replaced so far.
    pub fn replace(&mut self, part: Range<usize>, replacement: &str) -> Result<(), Failure> {
        if self.out.text.len() + replacement.len() + size_of_val(self.out.anchors.as_slice()) > self.room {
            return Err(Failure::TooLarge);
        }
        self.out.text.push_str(&self.original[self.done..part.start]);
        let mut replaced = self.original[part.clone()].char_indices().map(|(at, _)| part.start + at);
        let last_replaced = self.original.floor_char_boundary(part.end.saturating_sub(1));
        for c in replacement.chars() {
            self.out.anchor(replaced.next().unwrap_or(last_replaced));
            self.out.text.push(c);
        }
        self.out.anchor(part.end);
        self.done = part.end;
        Ok(())
    }

    pub(super) fn finish(mut self) -> Edited {
        self.out.text.push_str(&self.original[self.done..]);
        self.out
    }
}
