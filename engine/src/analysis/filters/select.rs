//! Filters that keep some tokens and drop the others.

use std::ops::RangeInclusive;
use std::sync::Arc;

use foldhash::HashSet;

use crate::analysis::lists::{self, WordSet, flag};
use crate::analysis::stream::with_steps;
use crate::analysis::tokens::{Failure, Span, Tokens};
use crate::analysis::utf16_length;
use crate::error::{Error, Result};
use crate::json::Object;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::analysis) enum Selection {
    /// In UTF-16 units.
    Length(RangeInclusive<usize>),
    Words(Arc<WordSet>),
    Types {
        names: WordSet,
        include: bool,
    },
    First(usize),
    /// Drops these words, except at the very end of the text, where one may be the start of a longer word.
    StopUnlessTrailing(Arc<WordSet>),
    Unique {
        per_position: bool,
    },
}

impl Selection {
    /// `None` if `kind` is not one of these.
    pub fn read(kind: &str, options: &mut Object<'_>) -> Result<Option<Self>> {
        Ok(Some(match kind {
            "length" => {
                let (min, max) =
                    (options.count("min")?.unwrap_or(0), options.count("max")?.unwrap_or(usize::MAX));
                if min > max {
                    return Err(Error::argument(format!("min must be at most max ({max}), not {min}")));
                }
                Self::Length(min..=max)
            }
            "keep" => {
                let ignore_case = flag(options, "keep_words_case", false)?;
                Self::Words(Arc::new(WordSet::read(options, "keep_words", ignore_case)?))
            }
            "keep_types" => Self::Types {
                names: WordSet::read(options, "types", false)?,
                include: lists::one_of(options, "mode", &["include", "exclude"])? == "include",
            },
            "limit" => {
                // The whole text is always read.
                options.boolean("consume_all_tokens")?;
                Self::First(options.positive("max_token_count")?.unwrap_or(1))
            }
            "unique" => Self::Unique { per_position: flag(options, "only_on_same_position", false)? },
            "remove_duplicates" => Self::Unique { per_position: true },
            _ => return Ok(None),
        }))
    }

    /// A dropped token leaves a hole, except that a repeated one takes its position with it.
    pub fn apply(&self, text: &str, tokens: &mut Tokens) -> Result<(), Failure> {
        let Tokens { spans, buffer, .. } = tokens;
        match self {
            Self::Length(lengths) => spans.retain(|span| lengths.contains(&utf16_length(span.term(buffer)))),
            Self::Words(words) => spans.retain(|span| words.contains(span.term(buffer))),
            Self::Types { names, include } => {
                spans.retain(|span| names.contains(span.kind.name()) == *include)
            }
            Self::StopUnlessTrailing(words) => {
                let trailing =
                    spans.pop_if(|last| last.end as usize == text.len() && words.contains(last.term(buffer)));
                spans.retain(|span| !words.contains(span.term(buffer)));
                spans.extend(trailing.map(|span| Span { keyword: true, ..span }));
            }
            Self::First(count) => {
                if spans.len() > *count {
                    spans.truncate(*count);
                    tokens.positions_used = tokens.positions_reached();
                }
            }
            Self::Unique { per_position } => drop_repeats(*per_position, tokens)?,
        }
        Ok(())
    }
}

pub(super) fn drop_repeats(per_position: bool, tokens: &mut Tokens) -> Result<(), Failure> {
    tokens.restream(|spans, out| {
        let mut seen = HashSet::default();
        let is_new = |(span, step)| {
            if per_position && step > 0 {
                seen.clear();
            }
            seen.insert(out.term(&span))
        };
        let new: Vec<bool> = with_steps(spans).map(is_new).collect();
        with_steps(spans)
            .zip(new)
            .filter(|&(_, new)| new)
            .try_for_each(|((span, step), _)| out.push(span, step))
    })
}
