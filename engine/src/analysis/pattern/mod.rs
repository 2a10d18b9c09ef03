//! The regular expressions of analysis settings, which are written in Java's syntax.
//!
//! They are translated where the two syntaxes differ in meaning: Java's `\w`, `\d`, `\s`, `\b` and `\p{Punct}`
//! know only ASCII. Most then run in linear time. Only those with look-around, back-references or atomic
//! groups need an engine that backtracks, and that one gives up on a text past a number of steps.

mod java;
mod longest;
mod replacement;

use std::ops::Range;
use std::sync::Arc;

use regex_automata::meta::Regex;
use regex_automata::{Anchored, Input, MatchKind, PatternID};

use self::java::Translator;
pub(super) use self::longest::Longest;
pub(super) use self::replacement::Replacement;
use super::tokens::Failure;
use crate::error::{Error, Result};
use crate::json::{self, Object};

const LONGEST_PATTERN: usize = 10_000;
const WORD_BOUNDARY: &str = r"(?:(?<=[[:word:]])(?![[:word:]])|(?<![[:word:]])(?=[[:word:]]))";

/// The bytes that each group matched; the first is the whole match.
pub(super) type Groups = [Option<Range<usize>>];

#[derive(Clone, Debug)]
pub(super) struct Pattern {
    translated: Arc<str>,
    engine: Arc<Engine>,
}

#[derive(Debug)]
enum Engine {
    Linear(Regex),
    Backtracking(fancy_regex::Regex),
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.translated == other.translated
    }
}

impl Pattern {
    /// Reads `pattern` and `flags`. Without a `default`, the first is required.
    pub fn read(options: &mut Object<'_>, default: Option<&str>) -> Result<Self> {
        let source = options.required_as("pattern", |options, key| Ok(options.string(key)?.or(default)))?;
        Self::new(source, options.string("flags")?.unwrap_or_default())
    }

    /// `flags` are the names of Java's, joined by `|`.
    pub fn new(source: &str, flags: &str) -> Result<Self> {
        check_length(source)?;
        let mut translator = Translator::new(flags)?;
        translator.translate(source);
        let engine = if translator.backtracks {
            let regex = fancy_regex::Regex::new(&translator.out.replace(r"(?-u:\b)", WORD_BOUNDARY));
            Engine::Backtracking(regex.map_err(|cause| invalid(source, cause))?)
        } else {
            Engine::Linear(compile(source, &translator.out, MatchKind::LeftmostFirst)?)
        };
        Ok(Self { translated: translator.out.into(), engine: Arc::new(engine) })
    }

    /// Whether a search may give up.
    pub fn backtracks(&self) -> bool {
        matches!(*self.engine, Engine::Backtracking(_))
    }

    /// With the whole match.
    pub fn group_count(&self) -> usize {
        match &*self.engine {
            Engine::Linear(regex) => regex.captures_len(),
            Engine::Backtracking(regex) => regex.captures_len(),
        }
    }

    fn group_named(&self, name: &str) -> Option<usize> {
        match &*self.engine {
            Engine::Linear(regex) => regex.group_info().to_index(PatternID::ZERO, name),
            Engine::Backtracking(regex) => regex.capture_names().position(|group| group == Some(name)),
        }
    }

    /// Visits the matches from left to right. As in Java, an empty one may directly follow another.
    pub fn each_match(
        &self,
        text: &str,
        mut visit: impl FnMut(Range<usize>, &Groups) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let mut groups = Vec::new();
        let mut at = 0;
        while at <= text.len() {
            self.search(text, at, &mut groups)?;
            let Some(Some(whole)) = groups.first().cloned() else { break };
            // With `\K` in a look-behind, a match can reach back into the one before.
            let whole = whole.start.max(at)..whole.end;
            let skipped =
                if whole.is_empty() { text[whole.end..].chars().next().map_or(1, char::len_utf8) } else { 0 };
            at = whole.end + skipped;
            visit(whole, &groups)?;
        }
        Ok(())
    }

    /// Fills `groups` with those of the first match from `at`, or leaves it empty.
    fn search(&self, text: &str, at: usize, groups: &mut Vec<Option<Range<usize>>>) -> Result<(), Failure> {
        groups.clear();
        match &*self.engine {
            Engine::Linear(regex) => {
                let input = Input::new(text).range(at..);
                let Some(whole) = regex.search(&input) else { return Ok(()) };
                groups.push(Some(whole.range()));
                if regex.captures_len() > 1 {
                    let mut captures = regex.create_captures();
                    regex.search_captures(&input.range(whole.range()).anchored(Anchored::Yes), &mut captures);
                    groups.extend(captures.iter().skip(1).map(|group| group.map(|group| group.range())));
                }
            }
            Engine::Backtracking(regex) => {
                if let Some(captures) = regex.captures_from_pos(text, at).map_err(|_| Failure::TooSlow)? {
                    groups.extend(
                        (0..regex.captures_len()).map(|group| captures.get(group).map(|found| found.range())),
                    );
                }
            }
        }
        Ok(())
    }
}

fn check_length(source: &str) -> Result<()> {
    if source.len() > LONGEST_PATTERN {
        return Err(Error::limit(format!("a pattern may have at most {LONGEST_PATTERN} bytes")));
    }
    Ok(())
}

fn compile(source: &str, translated: &str, kind: MatchKind) -> Result<Regex> {
    let config = Regex::config().match_kind(kind).auto_prefilter(kind == MatchKind::LeftmostFirst);
    Regex::builder().configure(config).build(translated).map_err(|cause| match cause.syntax_error() {
        // The lines before the last quote the translation, which the user never wrote.
        Some(syntax) => invalid(source, syntax.to_string().rsplit("error: ").next().unwrap_or_default()),
        None => invalid(source, cause),
    })
}

fn invalid(source: &str, cause: impl std::fmt::Display) -> Error {
    Error::argument(format!("the pattern {:?} cannot be used: {cause}", json::brief(&source)))
}
