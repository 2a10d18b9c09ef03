//! Cuts the text around hits into fragments and keeps the best, scoring each as a small document by BM25.

use std::cell::OnceCell;
use std::ops::Range;

use foldhash::HashMap;

use super::boundaries::{Breaks, Offset};
use super::matcher::Hit;
use crate::analysis::{Utf16Offsets, utf16_length};
use crate::deadline::Deadline;
use crate::error::Result;
use crate::query::{Boundary, HighlightOptions};

// Lucene's parameters for scoring passages. The typical length is that of an English sentence.
const K1: f32 = 1.2;
const B: f32 = 0.75;
const TYPICAL_LENGTH: f32 = 87.0;

/// One value of a field.
pub(super) struct Value<'a> {
    pub text: &'a str,
    pub hits: &'a [Hit],
}

/// The bytes `range` of a value, which cover all of `hits`.
pub(super) struct Fragment<'a> {
    pub text: &'a str,
    pub range: Range<usize>,
    pub hits: &'a [Hit],
    /// Its place among all of the field's values, in UTF-16 units.
    pub units: Range<usize>,
}

/// The fragments to show. With `whole`, each is a whole value.
pub(super) fn choose<'a>(
    values: &[Value<'a>],
    whole: bool,
    options: &HighlightOptions,
    deadline: Deadline,
) -> Result<Vec<Fragment<'a>>> {
    let mut fragments = Vec::new();
    let mut length = 0;
    for value in values {
        if !value.hits.is_empty() {
            cut(value, length, Cutter::new(value.text, whole, options), deadline, &mut fragments)?;
        }
        length += utf16_length(value.text) + 1;
    }
    if fragments.is_empty() {
        return Ok(opening(values, options.no_match_size).into_iter().collect());
    }

    let in_field = count_clues(values.iter().flat_map(|value| value.hits));
    let mut scored = Vec::with_capacity(fragments.len());
    for fragment in fragments {
        deadline.check_at(scored.len())?;
        scored.push((score(&fragment, &in_field, length - 1), fragment));
    }
    scored.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    if options.number_of_fragments > 0 {
        scored.truncate(options.number_of_fragments);
    }
    if !options.best_first {
        scored.sort_by_key(|(_, fragment)| fragment.units.start);
    }
    Ok(scored.into_iter().map(|(_, fragment)| fragment).collect())
}

/// The start of the first value, up to the end of the word that passes `size`.
fn opening<'a>(values: &[Value<'a>], size: usize) -> Option<Fragment<'a>> {
    let text = values.iter().find(|value| size > 0 && !value.text.is_empty())?.text;
    let end = Breaks::words(text).after(size);
    Some(Fragment { text, range: 0..end.bytes, hits: &[], units: 0..end.units })
}

/// Opens a fragment at each hit that the fragment before does not reach.
fn cut<'a>(
    value: &Value<'a>,
    first_unit: usize,
    mut cutter: Cutter<'_>,
    deadline: Deadline,
    out: &mut Vec<Fragment<'a>>,
) -> Result<()> {
    let mut offsets = Utf16Offsets::new(value.text);
    let mut offset = |bytes| Offset { bytes, units: offsets.at(bytes) };
    let mut previous_end = Offset::default();
    let mut hits = value.hits;
    while let Some(first) = hits.first() {
        deadline.check_at(out.len())?;
        let hit = offset(first.start)..offset(first.end);
        let around = cutter.around(hit.start.units + 1);
        let start = around.start.max(previous_end).min(hit.start);
        let mut end = around.end.max(hit.end).bytes;
        let inside = hits.iter().take_while(|hit| {
            let reached = hit.start < end;
            if reached {
                end = end.max(hit.end);
            }
            reached
        });
        let (inside, later) = hits.split_at(inside.count());
        previous_end = offset(end);
        let units = first_unit + start.units..first_unit + previous_end.units;
        out.push(Fragment { text: value.text, range: start.bytes..end, hits: inside, units });
        hits = later;
    }
    Ok(())
}

/// Decides how far a fragment reaches around a hit.
enum Cutter<'a> {
    Whole(Offset),
    At(Breaks),
    Sized(SizedSentences<'a>),
}

impl<'a> Cutter<'a> {
    fn new(text: &'a str, whole: bool, options: &HighlightOptions) -> Self {
        match options.fragment_size {
            _ if whole => Self::Whole(Offset { bytes: text.len(), units: utf16_length(text) }),
            _ if options.boundary == Some(Boundary::Word) => Self::At(Breaks::words(text)),
            0 => Self::At(Breaks::sentences(text)),
            size => Self::Sized(SizedSentences {
                text,
                size,
                sentences: Breaks::sentences(text),
                words: OnceCell::new(),
                window: Range::default(),
                taken: Offset::default(),
            }),
        }
    }

    /// `inside` is one unit past the start of a hit, and rises from call to call.
    fn around(&mut self, inside: usize) -> Range<Offset> {
        match self {
            Self::Whole(end) => Offset::default()..*end,
            Self::At(breaks) => breaks.before(inside)..breaks.after(inside - 1),
            Self::Sized(sentences) => sentences.around(inside),
        }
    }
}

/// Takes as many sentences as fit the size, and cuts a longer one between words.
struct SizedSentences<'a> {
    text: &'a str,
    size: usize,
    sentences: Breaks,
    words: OnceCell<Breaks>,
    /// The sentences that the last fragment was cut from, and where it ended.
    window: Range<Offset>,
    taken: Offset,
}

impl SizedSentences<'_> {
    fn around(&mut self, inside: usize) -> Range<Offset> {
        if inside >= self.window.end.units {
            self.window = self.sentences_from(inside);
            self.taken = self.window.start;
        }
        let (mut start, mut end) = (self.taken, self.window.end);
        if end.units - start.units > self.size {
            let words = self.words.get_or_init(|| Breaks::words(self.text));
            start = start.max(words.before(inside.saturating_sub(self.size)));
            end = end.min(words.after(inside.max(start.units + self.size)));
        }
        self.taken = end;
        start..end
    }

    fn sentences_from(&self, inside: usize) -> Range<Offset> {
        let start = self.sentences.before(inside);
        let last_that_fits = self.sentences.before(start.units.saturating_add(self.size).saturating_add(1));
        start..self.sentences.after(inside - 1).max(last_that_fits)
    }
}

fn count_clues<'a>(hits: impl IntoIterator<Item = &'a Hit>) -> HashMap<usize, usize> {
    let mut counts = HashMap::default();
    hits.into_iter().for_each(|hit| *counts.entry(hit.clue).or_default() += 1);
    counts
}

/// Clues that are rare in the field count for more, and so does an early place in it.
fn score(fragment: &Fragment<'_>, in_field: &HashMap<usize, usize>, field_length: usize) -> f32 {
    let passages = 1.0 + field_length as f32 / TYPICAL_LENGTH;
    let saturation = K1 * (1.0 - B + B * (fragment.units.len() as f32 / TYPICAL_LENGTH));
    let clues = count_clues(fragment.hits).into_iter().map(|(clue, count)| {
        let rarity = (1.0 + (f64::from(passages) + 0.5) / (in_field[&clue] as f64 + 0.5)).ln() as f32;
        f64::from(count as f32 / (count as f32 + saturation) * ((K1 + 1.0) * rarity))
    });
    let earliness = 1.0 + 1.0 / (TYPICAL_LENGTH + fragment.units.start as f32).ln();
    (clues.sum::<f64>() * f64::from(earliness)) as f32
}
