//! The `synonym` and `synonym_graph` filters. From left to right, the longest phrase that has a rule wins.
//!
//! They differ for synonyms of several words. `synonym` lays those over the positions of the words that follow,
//! which an index can store, but which also makes phrases that nobody wrote. `synonym_graph` gives each synonym a
//! path of its own, which a query can follow exactly.

mod rules;
mod table;

use std::collections::VecDeque;
use std::mem;

pub(in crate::analysis) use self::rules::Rules;
use self::table::{Entry, Table};
use crate::analysis::Analyzer;
use crate::analysis::stream::{Stream, length_of, step_to};
use crate::analysis::tokens::{Failure, Span, TokenType, Tokens};
use crate::error::Result;

#[derive(Debug, PartialEq)]
pub(in crate::analysis) struct Synonyms {
    table: Table,
    graph: bool,
}

/// A word of a synonym that waits for its position.
struct Waiting<'a> {
    term: &'a str,
    /// If it stands for a whole phrase, where that ends.
    end: Option<u32>,
    length: u16,
}

impl Synonyms {
    /// `before` is the analysis that precedes the filter.
    pub fn new(rules: &Rules, before: &Analyzer) -> Result<Self> {
        Ok(Self { table: Table::new(rules, before)?, graph: rules.graph })
    }

    /// See [`Filter::growth`](crate::analysis::filter::Filter::growth).
    pub fn growth(&self) -> usize {
        self.table.growth
    }

    pub fn apply(&self, tokens: &mut Tokens) -> Result<(), Failure> {
        tokens.restream(
            |spans, out| if self.graph { self.write_graph(spans, out) } else { self.write_flat(spans, out) },
        )
    }

    fn match_at<'s>(&self, spans: &'s [Span], out: &Stream<'_>) -> Option<(&'s [Span], &Entry)> {
        let (count, entry) = self.table.longest_match(spans.iter().map(|span| out.term(span)))?;
        Some((&spans[..count], entry))
    }

    fn write_graph(&self, spans: &[Span], out: &mut Stream<'_>) -> Result<(), Failure> {
        // From the last token that was written to where it ends.
        let mut to_end = 1;
        let mut index = 0;
        while index < spans.len() {
            let step = step_to(spans, index);
            if let Some((words, entry)) = self.match_at(&spans[index..], out) {
                write_paths(words, entry, to_end, out)?;
                to_end = 1;
                index += words.len();
            } else {
                out.push(spans[index], step)?;
                to_end = spans[index].length.into();
                index += 1;
            }
        }
        Ok(())
    }

    fn write_flat(&self, spans: &[Span], out: &mut Stream<'_>) -> Result<(), Failure> {
        // For this token and each that follows, the words to put beside it.
        let mut waiting: VecDeque<Vec<Waiting<'_>>> = VecDeque::new();
        let (mut match_end, mut keep_matched) = (0, false);
        for (index, span) in spans.iter().enumerate() {
            if index >= match_end
                && let Some((words, entry)) = self.match_at(&spans[index..], out)
            {
                (match_end, keep_matched) = (index + words.len(), entry.keep_original);
                queue_synonyms(words, entry, &mut waiting)?;
            }
            let is_kept = index >= match_end || keep_matched;
            if is_kept {
                out.push(*span, step_to(spans, index))?;
            }
            write_waiting(waiting.pop_front().unwrap_or_default(), span, u32::from(!is_kept), out)?;
        }
        // Synonyms may reach past the last token.
        let Some(last) = spans.last() else { return Ok(()) };
        waiting.into_iter().try_for_each(|words| write_waiting(words, last, 1, out))
    }
}

/// Writes each synonym, and the matched words if they stay, as paths that part at one position and meet at another.
///
/// The first words of all paths come first. Then each path in turn takes the positions for the rest of its words.
fn write_paths(words: &[Span], entry: &Entry, mut step: u32, out: &mut Stream<'_>) -> Result<(), Failure> {
    let synonym = Span::made(TokenType::Synonym, words[0].start, words[words.len() - 1].end);
    let mut paths: Vec<Vec<(Span, Option<&str>)>> = Vec::new();
    paths.extend(
        entry.synonyms.iter().map(|terms| terms.iter().map(|term| (synonym, Some(term.as_str()))).collect()),
    );
    if entry.keep_original {
        paths.push(words.iter().map(|&word| (word, None)).collect());
    }
    let meeting = 1 + paths.iter().map(|path| path.len() - 1).sum::<usize>();
    let mut write = |(span, term): (Span, Option<&str>), positions, step| {
        let span = Span { length: length_of(positions)?, ..span };
        match term {
            Some(term) => out.push_term(span, term, step),
            None => out.push(span, step),
        }
    };

    let mut unused = 1;
    for path in &paths {
        write(path[0], if path.len() == 1 { meeting } else { unused }, mem::take(&mut step))?;
        unused += path.len() - 1;
    }
    let mut position = 0;
    for path in &paths {
        for (index, &word) in path.iter().enumerate().skip(1) {
            position += 1;
            write(word, if index + 1 == path.len() { meeting - position } else { 1 }, 1)?;
        }
    }
    Ok(())
}

fn queue_synonyms<'a>(
    words: &[Span],
    entry: &'a Entry,
    waiting: &mut VecDeque<Vec<Waiting<'a>>>,
) -> Result<(), Failure> {
    for terms in &entry.synonyms {
        let is_one_word = terms.len() == 1;
        let end = is_one_word.then_some(words[words.len() - 1].end);
        let length = length_of(if is_one_word && entry.keep_original { words.len() } else { 1 })?;
        waiting.resize_with(waiting.len().max(terms.len()), Vec::new);
        waiting
            .iter_mut()
            .zip(terms.iter())
            .for_each(|(beside, term)| beside.push(Waiting { term, end, length }));
    }
    Ok(())
}

fn write_waiting(
    words: Vec<Waiting<'_>>,
    beside: &Span,
    mut step: u32,
    out: &mut Stream<'_>,
) -> Result<(), Failure> {
    words.into_iter().try_for_each(|Waiting { term, end, length }| {
        let span = Span { length, ..Span::made(TokenType::Synonym, beside.start, end.unwrap_or(beside.end)) };
        out.push_term(span, term, mem::take(&mut step))
    })
}
