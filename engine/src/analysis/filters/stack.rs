//! Filters that put further tokens at the position of each token, with its offsets.

use std::collections::VecDeque;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use crate::analysis::lists::{self, WordSet, flag};
use crate::analysis::pattern::Pattern;
use crate::analysis::stream::with_steps;
use crate::analysis::tokens::{Failure, Span, Tokens};
use crate::error::{Error, Result};
use crate::json::Object;

const MOST_PATTERNS: usize = 64;
/// Every run of up to this many characters of a word is looked up.
const LONGEST_SUBWORD: usize = 255;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::analysis) enum Stacking {
    /// Each token as a keyword, then as it was.
    KeywordRepeat,
    Capture {
        patterns: Vec<Pattern>,
        keep_original: bool,
    },
    Decompound(Arc<Decompounder>),
}

#[derive(Debug, PartialEq)]
pub(in crate::analysis) struct Decompounder {
    words: WordSet,
    shortest_compound: usize,
    lengths: RangeInclusive<usize>,
    only_longest: bool,
}

impl Stacking {
    /// `None` if `kind` is not one of these.
    pub fn read(kind: &str, options: &mut Object<'_>) -> Result<Option<Self>> {
        Ok(Some(match kind {
            "keyword_repeat" => Self::KeywordRepeat,
            "pattern_capture" => {
                let sources = lists::required(options, "patterns")?;
                if sources.len() > MOST_PATTERNS {
                    return Err(Error::limit(format!(
                        "pattern_capture takes at most {MOST_PATTERNS} patterns"
                    )));
                }
                let patterns =
                    sources.iter().map(|source| Pattern::new(source, "")).collect::<Result<_>>()?;
                Self::Capture { patterns, keep_original: flag(options, "preserve_original", true)? }
            }
            "dictionary_decompounder" => Self::Decompound(Arc::new(Decompounder::read(options)?)),
            _ => return Ok(None),
        }))
    }

    pub fn apply(&self, tokens: &mut Tokens) -> Result<(), Failure> {
        let most_parts = tokens.room / size_of::<Span>();
        let mut parts = Vec::new();
        tokens.restream(|spans, out| {
            for (span, mut step) in with_steps(spans) {
                let term = out.term(&span);
                parts.clear();
                match self {
                    Self::KeywordRepeat => {
                        out.push(Span { keyword: true, ..span }, step)?;
                        out.push(Span { keyword: false, ..span }, 0)?;
                    }
                    Self::Capture { patterns, keep_original } => {
                        captures(term, patterns, most_parts, &mut parts)?;
                        if *keep_original || parts.is_empty() {
                            parts.retain(|part| part.len() < term.len());
                            parts.insert(0, 0..term.len());
                        }
                    }
                    Self::Decompound(decompounder) => decompounder.split(term, most_parts, &mut parts)?,
                }
                for part in &parts {
                    out.push(span.narrowed(part.clone()), std::mem::take(&mut step))?;
                }
            }
            Ok(())
        })
    }

    /// See [`Filter::growth`](crate::analysis::filter::Filter::growth).
    pub fn growth(&self) -> usize {
        match self {
            Self::KeywordRepeat => 2,
            Self::Capture { patterns, .. } if patterns.iter().any(Pattern::backtracks) => usize::MAX,
            Self::Capture { patterns, .. } => 1 + patterns.iter().map(Pattern::group_count).sum::<usize>(),
            Self::Decompound(decompounder) => 1 + decompounder.lengths.end().pow(2),
        }
    }
}

/// Adds the groups that the patterns match. Each pattern's come in their order, merged by where they start.
fn captures(
    term: &str,
    patterns: &[Pattern],
    most: usize,
    parts: &mut Vec<Range<usize>>,
) -> Result<(), Failure> {
    let mut queues = Vec::new();
    for pattern in patterns {
        let mut queue = VecDeque::new();
        pattern.each_match(term, |_, groups| {
            queue.extend(groups.iter().skip(1).flatten().filter(|group| !group.is_empty()).cloned());
            if queue.len() * patterns.len() > most { Err(Failure::TooLarge) } else { Ok(()) }
        })?;
        queues.push(queue);
    }
    while let Some(earliest) =
        queues.iter_mut().filter(|queue| !queue.is_empty()).min_by_key(|queue| queue[0].start)
    {
        parts.extend(earliest.pop_front());
    }
    Ok(())
}

impl Decompounder {
    fn read(options: &mut Object<'_>) -> Result<Self> {
        let longest = options.count("max_subword_size")?.unwrap_or(15);
        if longest > LONGEST_SUBWORD {
            return Err(Error::limit(format!("max_subword_size is at most {LONGEST_SUBWORD}")));
        }
        Ok(Self {
            words: WordSet::read(options, "word_list", false)?,
            shortest_compound: options.count("min_word_size")?.unwrap_or(5),
            lengths: options.count("min_subword_size")?.unwrap_or(2)..=longest,
            only_longest: flag(options, "only_longest_match", false)?,
        })
    }

    /// Adds the whole term, then the listed words in it.
    fn split(&self, term: &str, most: usize, parts: &mut Vec<Range<usize>>) -> Result<(), Failure> {
        parts.push(0..term.len());
        if term.chars().count() < self.shortest_compound {
            return Ok(());
        }
        for (start, _) in term.char_indices() {
            let ends = term[start..].char_indices().map(|(at, c)| start + at + c.len_utf8());
            let allowed = ends.take(*self.lengths.end()).skip(self.lengths.start().saturating_sub(1));
            let words = allowed.map(|end| start..end).filter(|part| self.words.contains(&term[part.clone()]));
            if self.only_longest {
                parts.extend(words.last())
            } else {
                parts.extend(words)
            }
            if parts.len() > most {
                return Err(Failure::TooLarge);
            }
        }
        Ok(())
    }
}
