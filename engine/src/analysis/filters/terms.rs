//! Filters that change each token on its own, and leave its position and offsets alone.

use std::sync::Arc;

use foldhash::HashMap;

use crate::analysis::characters::{is_whitespace, uppercase_char};
use crate::analysis::lists::{self, WordSet, bad_rule, character, flag};
use crate::analysis::pattern::{Pattern, Replacement};
use crate::analysis::stream::with_steps;
use crate::analysis::tokens::{Failure, Span, Tokens};
use crate::analysis::utf16_prefix;
use crate::error::{Error, Result};
use crate::json::Object;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::analysis) enum TermFilter {
    Uppercase,
    Trim,
    Reverse,
    /// To so many UTF-16 units.
    Truncate(usize),
    /// Drops this character and what follows it.
    DropPayload(char),
    Replace {
        replacement: Replacement,
        all: bool,
    },
    MarkWords(Arc<WordSet>),
    MarkMatches(Pattern),
    /// Gives words their stems, and marks them so that no stemmer changes those.
    OverrideStems(Arc<HashMap<String, String>>),
}

impl TermFilter {
    /// `None` if `kind` is not one of these.
    pub fn read(kind: &str, options: &mut Object<'_>) -> Result<Option<Self>> {
        Ok(Some(match kind {
            "uppercase" => Self::Uppercase,
            "trim" => Self::Trim,
            "reverse" => Self::Reverse,
            "truncate" => Self::Truncate(options.positive("length")?.unwrap_or(10)),
            "delimited_payload" => {
                // Only scripts read payloads, so none is kept.
                lists::one_of(options, "encoding", &["float", "int", "identity"])?;
                Self::DropPayload(character(options, "delimiter")?.unwrap_or('|'))
            }
            "pattern_replace" => {
                Self::Replace { replacement: Replacement::read(options)?, all: flag(options, "all", true)? }
            }
            "keyword_marker" => read_marker(options)?,
            "stemmer_override" => Self::OverrideStems(Arc::new(read_stems(options)?)),
            _ => return Ok(None),
        }))
    }

    pub fn apply(&self, tokens: &mut Tokens) -> Result<(), Failure> {
        match self {
            Self::Uppercase => {
                tokens.rewrite(always(|term, out| out.extend(term.chars().map(uppercase_char))))
            }
            Self::Reverse => tokens.rewrite(always(|term, out| out.extend(term.chars().rev()))),
            Self::Trim => tokens.rewrite(always(|term, out| out.push_str(term.trim_matches(is_whitespace)))),
            Self::Truncate(length) => {
                tokens.stem(always(|term, out| out.push_str(utf16_prefix(term, *length))))
            }
            Self::DropPayload(delimiter) => {
                tokens.rewrite(always(|term, out| out.extend(term.split(*delimiter).next())));
            }
            Self::Replace { replacement, all } => replace(replacement, *all, tokens)?,
            Self::MarkWords(words) => {
                tokens
                    .spans
                    .iter_mut()
                    .for_each(|span| span.keyword |= words.contains(span.term(&tokens.buffer)));
            }
            Self::MarkMatches(pattern) => {
                for span in &mut tokens.spans {
                    pattern.each_match(span.term(&tokens.buffer), |_, _| {
                        span.keyword = true;
                        Ok(())
                    })?;
                }
            }
            Self::OverrideStems(stems) => tokens.restream(|spans, out| {
                with_steps(spans).try_for_each(|(mut span, step)| match stems.get(out.term(&span)) {
                    Some(stem) if !span.keyword => {
                        span.keyword = true;
                        out.push_term(span, stem, step)
                    }
                    _ => out.push(span, step),
                })
            })?,
        }
        Ok(())
    }

    /// See [`Filter::growth`](crate::analysis::filter::Filter::growth).
    pub fn growth(&self) -> usize {
        match self {
            Self::Replace { replacement, .. } => replacement.growth(),
            Self::MarkMatches(pattern) if pattern.backtracks() => usize::MAX,
            Self::OverrideStems(_) => LONGEST_STEM / size_of::<Span>(),
            _ => 1,
        }
    }
}

/// In bytes.
const LONGEST_STEM: usize = 255;

/// A change that [`Tokens::rewrite`] makes to every term.
fn always(change: impl Fn(&str, &mut String)) -> impl Fn(&str, &mut String) -> bool {
    move |term, out| {
        change(term, out);
        true
    }
}

fn replace(replacement: &Replacement, all: bool, tokens: &mut Tokens) -> Result<(), Failure> {
    let room = tokens.room;
    let mut replaced = String::new();
    tokens.restream(|spans, out| {
        for (span, step) in with_steps(spans) {
            let term = out.term(&span);
            let mut copied = None;
            replaced.clear();
            replacement.pattern.each_match(term, |whole, groups| {
                if copied.is_some() && !all {
                    return Ok(());
                }
                replaced.push_str(&term[copied.unwrap_or(0)..whole.start]);
                copied = Some(whole.end);
                replacement.expand(term, groups, room, &mut replaced)
            })?;
            replaced.push_str(&term[copied.unwrap_or(0)..]);
            out.push_term(span, &replaced, step)?;
        }
        Ok(())
    })
}

fn read_marker(options: &mut Object<'_>) -> Result<TermFilter> {
    let ignore_case = flag(options, "ignore_case", false)?;
    match options.string("keywords_pattern")? {
        Some(_) if options.get("keywords").is_some() => {
            Err(Error::argument("keyword_marker takes \"keywords\" or \"keywords_pattern\", not both"))
        }
        Some(pattern) => Ok(TermFilter::MarkMatches(Pattern::new(&format!(r"\A(?:{pattern})\z"), "")?)),
        None => Ok(TermFilter::MarkWords(Arc::new(WordSet::read(options, "keywords", ignore_case)?))),
    }
}

/// Rules such as `mice, mouses => mouse`. The first for a word counts.
fn read_stems(options: &mut Object<'_>) -> Result<HashMap<String, String>> {
    let mut stems = HashMap::default();
    for rule in lists::required(options, "rules")?.into_iter().filter(|rule| lists::is_rule(rule)) {
        let (words, stem) = lists::sides(rule)?;
        if stem.is_empty() || stem.len() > LONGEST_STEM || stem.contains(',') || words.contains("=>") {
            return Err(bad_rule(rule, "one stem of at most 255 bytes must follow \"=>\""));
        }
        for word in words.split(',').map(str::trim) {
            if word.is_empty() {
                return Err(bad_rule(rule, "a word is missing"));
            }
            stems.entry(word.to_owned()).or_insert_with(|| stem.to_owned());
        }
    }
    Ok(stems)
}
