//! The `word_delimiter` and `word_delimiter_graph` filters: `Wi-Fi` to `Wi`, `Fi` and, if asked, `WiFi`.
//!
//! Both make the same pieces of a word: its parts, and runs of parts joined. They differ in where they put them.
//! In the graph a joined piece spans the positions of its parts; without, it only starts at the first.

mod parts;

use std::cmp::Reverse;
use std::mem;
use std::ops::Range;

use self::parts::{Class, Part, Splitter};
use crate::analysis::lists::{WordSet, flag, word_list};
use crate::analysis::stream::{Stream, length_of, with_steps};
use crate::analysis::tokens::{Failure, Span, Tokens};
use crate::error::Result;
use crate::json::Object;

#[derive(Debug, PartialEq)]
pub(in crate::analysis) struct WordDelimiter {
    graph: bool,
    splitter: Splitter,
    word_parts: bool,
    number_parts: bool,
    join_words: bool,
    join_numbers: bool,
    join_all: bool,
    keep_original: bool,
    protected: WordSet,
    skips_keywords: bool,
    /// A piece has its own offsets, not those of the word.
    narrows_offsets: bool,
}

/// One token to be made of a word.
struct Piece {
    /// Which parts it joins.
    parts: Range<usize>,
    /// Counted from the word's own.
    positions: Range<usize>,
    /// It is there because parts are to be joined, even if it has only one.
    is_joined: bool,
    /// It is the first after a run of parts that were to be joined.
    follows_run: bool,
}

/// A word that is being replaced by its pieces.
struct Word<'a> {
    span: Span,
    term: &'a str,
    parts: &'a [Part],
    /// The offset in the text for each byte offset in the term. Empty if the two do not correspond.
    offsets: &'a [u32],
}

impl WordDelimiter {
    pub fn read(options: &mut Object<'_>, graph: bool) -> Result<Self> {
        let protected = options.strings("protected_words")?.map(word_list).unwrap_or_default();
        Ok(Self {
            graph,
            splitter: Splitter::read(options)?,
            word_parts: flag(options, "generate_word_parts", true)?,
            number_parts: flag(options, "generate_number_parts", true)?,
            join_words: flag(options, "catenate_words", false)?,
            join_numbers: flag(options, "catenate_numbers", false)?,
            join_all: flag(options, "catenate_all", false)?,
            keep_original: flag(options, "preserve_original", false)?,
            protected: WordSet::new(protected, flag(options, "protected_words_case", false)?),
            skips_keywords: graph && flag(options, "ignore_keywords", false)?,
            narrows_offsets: !graph || flag(options, "adjust_offsets", true)?,
        })
    }

    pub fn apply(&self, text: &str, tokens: &mut Tokens) -> Result<(), Failure> {
        let (mut term, mut parts, mut offsets) = (String::new(), Vec::new(), Vec::new());
        tokens.restream(|spans, out| {
            // The steps of words that gave no token are carried over to the next.
            let mut pending = 0;
            for (index, (span, step)) in with_steps(spans).enumerate() {
                pending += step;
                out.term(&span).clone_into(&mut term);
                self.splitter.split(&term, &mut parts);
                let is_whole = matches!(&parts[..], [only] if only.range.len() == term.len());
                let is_protected = self.protected.contains(&term) || (self.skips_keywords && span.keyword);
                if is_whole || is_protected || (parts.is_empty() && self.keep_original) {
                    out.push(span, mem::take(&mut pending))?;
                } else if parts.is_empty() {
                    let leaves_no_hole = !self.graph && step == 1 && index > 0;
                    pending -= u32::from(leaves_no_hole);
                } else {
                    offsets.clear();
                    if self.narrows_offsets {
                        align(&term, text, &span, &mut offsets);
                    }
                    self.write(
                        &Word { span, term: &term, parts: &parts, offsets: &offsets },
                        &mut pending,
                        out,
                    )?;
                }
            }
            Ok(())
        })
    }

    fn write(&self, word: &Word<'_>, pending: &mut u32, out: &mut Stream<'_>) -> Result<(), Failure> {
        let mut pieces = self.pieces(word.parts);
        if self.keep_original {
            let positions = pieces.iter().map(|piece| piece.positions.end).max().unwrap_or(1);
            let length = if self.graph { length_of(positions)? } else { word.span.length };
            out.push(Span { length, ..word.span }, mem::take(pending))?;
        }
        let placed = if self.graph {
            graph_steps(&mut pieces, pending)
        } else {
            self.flat_steps(word, &pieces, pending)
        };
        let mut joined = String::new();
        for (piece, step) in placed {
            joined.clear();
            joined.extend(word.parts[piece.parts.clone()].iter().map(|part| &word.term[part.range.clone()]));
            let (start, end) = word.offsets_of(piece);
            let length = if self.graph { length_of(piece.positions.len())? } else { 1 };
            out.push_term(Span { start, end, length, ..word.span }, &joined, step)?;
        }
        Ok(())
    }

    /// Orders the pieces and gives each its step, as Lucene does without a graph: a joined piece stays at the
    /// position of the piece before it, unless it is the first of the word or follows a run.
    fn flat_steps<'p>(
        &self,
        word: &Word<'_>,
        pieces: &'p [Piece],
        pending: &mut u32,
    ) -> Vec<(&'p Piece, u32)> {
        let step = |(index, piece): (usize, &'p Piece)| match index {
            0 if self.keep_original => (piece, 0),
            0 => (piece, mem::take(pending).max(1)),
            _ => (piece, u32::from(piece.follows_run || !piece.is_joined)),
        };
        let mut placed: Vec<_> = pieces.iter().enumerate().map(step).collect();
        placed.sort_by_key(|&(piece, step)| (word.offsets_of(piece).0, Reverse(step)));
        placed
    }

    /// The pieces of a word, each joined one after its parts.
    fn pieces(&self, parts: &[Part]) -> Vec<Piece> {
        if parts.len() == 1 {
            return vec![Piece { parts: 0..1, positions: 0..1, is_joined: false, follows_run: false }];
        }
        let chosen = |part: &Part, words, numbers| {
            (words && part.class.overlaps(Class::LETTER)) || (numbers && part.class.overlaps(Class::DIGIT))
        };
        let is_token = |part| chosen(part, self.word_parts, self.number_parts);
        let is_joined = |part| chosen(part, self.join_words, self.join_numbers);

        let mut pieces = Vec::new();
        let mut after_run = false;
        let mut add = |parts, positions, is_joined, after_run: &mut bool| {
            pieces.push(Piece { parts, positions, is_joined, follows_run: mem::take(after_run) });
        };
        let (mut first, mut position, mut last_joined) = (0, 0, 0);
        while first < parts.len() {
            let joins = is_joined(&parts[first]);
            let alike =
                parts[first + 1..].iter().take_while(|part| joins && part.class.overlaps(parts[first].class));
            let run = first..first + 1 + alike.count();
            let run_position = position;
            for index in run.clone().filter(|&index| is_token(&parts[index])) {
                add(index..index + 1, position..position + 1, false, &mut after_run);
                position += 1;
            }
            if joins {
                position = position.max(run_position + 1);
                last_joined = run.len();
                if run.len() > 1 || !is_token(&parts[first]) {
                    add(run.clone(), run_position..position, true, &mut after_run);
                }
                after_run |= run.end < parts.len();
            }
            first = run.end;
        }
        if self.join_all && parts.len() > last_joined {
            add(0..parts.len(), 0..position.max(1), true, &mut after_run);
        }
        pieces
    }
}

impl Word<'_> {
    fn offsets_of(&self, piece: &Piece) -> (u32, u32) {
        if self.offsets.is_empty() {
            return (self.span.start, self.span.end);
        }
        let (first, last) = (&self.parts[piece.parts.start], &self.parts[piece.parts.end - 1]);
        (self.offsets[first.range.start], self.offsets[last.range.end])
    }
}

/// Orders the pieces by their start, the longest first, and gives each its step.
fn graph_steps<'p>(pieces: &'p mut [Piece], pending: &mut u32) -> Vec<(&'p Piece, u32)> {
    pieces.sort_by_key(|piece| (piece.parts.start, Reverse(piece.parts.end)));
    let mut position = 0;
    let step = |piece: &'p Piece| {
        let step = piece.positions.start.saturating_sub(position);
        position += step;
        (piece, mem::take(pending) + step as u32)
    };
    pieces.iter().map(step).collect()
}

/// Finds where each byte of a term came from, if it has as many characters as its source.
fn align(term: &str, text: &str, span: &Span, offsets: &mut Vec<u32>) {
    let source = text.get(span.source()).unwrap_or_default();
    if term.chars().count() == source.chars().count() {
        for (c, (at, _)) in term.chars().zip(source.char_indices()) {
            offsets.resize(offsets.len() + c.len_utf8(), span.start + at as u32);
        }
        offsets.push(span.end);
    }
}
