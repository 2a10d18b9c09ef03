//! `_source` includes and excludes. What is kept keeps its bytes and its order.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::raw;
use crate::error::Result;
use crate::mapping::Definition;
use crate::query::SourceFilter;

impl SourceFilter {
    /// The part of a document's JSON that this keeps, spelt as it was; `None` if the filter is `false`.
    pub fn apply<'a>(&self, source: &'a str) -> Result<Option<Cow<'a, str>>> {
        if self.disabled {
            return Ok(None);
        }
        select(source, &self.includes, &self.excludes).map(Some)
    }
}

/// The part of `source` that the mapping lets searches and gets return; `None` if it disables `_source`.
pub(crate) fn shown_source<'a>(source: &'a str, definition: &Definition) -> Result<Option<Cow<'a, str>>> {
    match definition.shown_source() {
        None => Ok(Some(source.into())),
        Some(shown) if shown.disabled => Ok(None),
        Some(shown) => select(source, &shown.includes, &shown.excludes).map(Some),
    }
}

fn select<'a>(source: &'a str, includes: &[String], excludes: &[String]) -> Result<Cow<'a, str>> {
    if includes.is_empty() && excludes.is_empty() {
        return Ok(source.into());
    }
    let includes = Patterns { matched: includes.is_empty(), ..Patterns::new(includes) };
    let mut out = String::new();
    write_object(source, &PathState { includes, excludes: Patterns::new(excludes) }, &mut out)?;
    Ok(out.into())
}

/// Writes what is kept of an object, and tells whether that is anything.
fn write_object(object: &str, inside: &PathState<'_>, out: &mut String) -> Result<bool> {
    write_list(['{', '}'], raw::members(object)?, out, |member, out| {
        let place = inside.at_key(&member.key);
        if place.is_hopeless() {
            return Ok(false);
        }
        out.extend([member.quoted_key, ":"]);
        let inside = place.inside();
        if place.includes.matched && inside.excludes.rests.is_empty() {
            out.push_str(member.value);
            return Ok(true);
        }
        // An included member stays even when all that it held is excluded.
        Ok(write_value(member.value, &inside, out)? || place.includes.matched)
    })
}

fn write_value(value: &str, inside: &PathState<'_>, out: &mut String) -> Result<bool> {
    if raw::is_object(value) {
        write_object(value, inside, out)
    } else if raw::is_array(value) {
        write_list(['[', ']'], raw::elements(value)?, out, |element, out| write_value(element, inside, out))
    } else {
        out.push_str(value);
        Ok(inside.includes.matched)
    }
}

/// Writes items between brackets, taking back each for which `write` returns false. True if any stays.
fn write_list<T>(
    [open, close]: [char; 2],
    items: Vec<T>,
    out: &mut String,
    write: impl Fn(T, &mut String) -> Result<bool>,
) -> Result<bool> {
    out.push(open);
    let first = out.len();
    for item in items {
        let before = out.len();
        if before > first {
            out.push(',');
        }
        if !write(item, out)? {
            out.truncate(before);
        }
    }
    let any = out.len() > first;
    out.push(close);
    Ok(any)
}

/// How a dotted path stands with the filter.
#[derive(Clone)]
struct PathState<'a> {
    includes: Patterns<'a>,
    excludes: Patterns<'a>,
}

impl PathState<'_> {
    /// A key with dots counts as the nested objects that it stands for.
    fn at_key(&self, key: &str) -> Self {
        let mut place = self.clone();
        place.includes.follow(key);
        place.excludes.follow(key);
        place
    }

    fn inside(&self) -> Self {
        let mut place = self.clone();
        place.includes.step(b'.');
        place.excludes.step(b'.');
        place
    }

    fn is_hopeless(&self) -> bool {
        self.excludes.matched || !self.includes.matched && self.includes.rests.is_empty()
    }
}

/// Patterns with `*`, matched against a path while it is read, so that no path is ever built or read twice.
#[derive(Clone)]
struct Patterns<'a> {
    /// For every way in which a pattern can match the path so far, what is left of it.
    rests: SmallVec<[&'a [u8]; 8]>,
    /// The path, or an object around it, has matched.
    matched: bool,
}

impl<'a> Patterns<'a> {
    fn new(patterns: &'a [String]) -> Self {
        Self { rests: patterns.iter().map(String::as_bytes).collect(), matched: false }
    }

    fn follow(&mut self, key: &str) {
        for (index, name) in key.split('.').enumerate() {
            if self.matched || self.rests.is_empty() {
                return;
            }
            if index > 0 {
                self.step(b'.');
            }
            name.bytes().for_each(|byte| self.step(byte));
            self.matched = self.rests.iter().any(|rest| without_stars(rest).is_empty());
        }
    }

    fn step(&mut self, byte: u8) {
        for rest in std::mem::take(&mut self.rests) {
            let literal = without_stars(rest);
            let stays = (literal.len() < rest.len()).then_some(rest);
            for next in [stays, literal.strip_prefix(&[byte])].into_iter().flatten() {
                // A star that has been reached covers every way that is further behind in its pattern.
                let same_pattern = |other: &&[u8]| other.as_ptr_range().end == next.as_ptr_range().end;
                while next.starts_with(b"*")
                    && self.rests.last().is_some_and(|last| same_pattern(last) && last.len() >= next.len())
                {
                    self.rests.pop();
                }
                self.rests.push(next);
            }
        }
    }
}

fn without_stars(pattern: &[u8]) -> &[u8] {
    &pattern[pattern.iter().take_while(|&&byte| byte == b'*').count()..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_match_as_plain_wildcards_do() {
        let mut random = fastrand::Rng::with_seed(3);
        let mut text = |alphabet: &str| -> String {
            (0..random.usize(1..9))
                .filter_map(|_| random.choice(alphabet.as_bytes()).copied().map(char::from))
                .collect()
        };
        for _ in 0..20_000 {
            let (patterns, key) = ([text("aab.**"), text("ab*")], text("aaab."));
            let mut stepped = Patterns::new(&patterns);
            stepped.follow(&key);
            let expected = patterns
                .iter()
                .flat_map(|pattern| [pattern.clone(), format!("{pattern}.*")])
                .any(|pattern| wildmatch::WildMatch::new(&pattern).matches(&key));
            assert_eq!(stepped.matched, expected, "{patterns:?} {key:?}");
        }
    }

    #[test]
    fn ways_to_match_do_not_pile_up() {
        let patterns = ["*a*aa*ab*".to_owned()];
        let mut stepped = Patterns::new(&patterns);
        for _ in 0..1000 {
            stepped.step(b'a');
            assert!(stepped.rests.len() <= patterns[0].len());
        }
    }
}
