//! The lists in analysis settings: words, and rules of the form `from => to`.

use foldhash::HashSet;

use super::characters::lowercase;
use crate::error::{Error, Result};
use crate::json::{self, Object};

pub(super) type Words = HashSet<String>;

/// A list of words to look terms up in.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct WordSet {
    /// In lower case, with `ignore_case`.
    words: Words,
    ignore_case: bool,
}

impl WordSet {
    pub fn new<'a>(words: impl IntoIterator<Item = &'a str>, ignore_case: bool) -> Self {
        let words = words.into_iter().map(|word| if ignore_case { lowercase(word) } else { word.into() });
        Self { words: words.collect(), ignore_case }
    }

    /// Reads the list under `key`, which is required.
    pub fn read(options: &mut Object<'_>, key: &'static str, ignore_case: bool) -> Result<Self> {
        Ok(Self::new(word_list(required(options, key)?), ignore_case))
    }

    pub fn contains(&self, term: &str) -> bool {
        if self.ignore_case { self.words.contains(&lowercase(term)) } else { self.words.contains(term) }
    }
}

/// The entries of a list that must be there.
pub(super) fn required<'a>(options: &mut Object<'a>, key: &'static str) -> Result<Vec<&'a str>> {
    options.required_as(key, Object::strings)
}

/// A list in the settings may also be one string with commas.
pub(crate) fn word_list(given: Vec<&str>) -> Vec<&str> {
    match given[..] {
        [joined] if joined != "," => {
            joined.split(',').map(str::trim).filter(|word| !word.is_empty()).collect()
        }
        _ => given,
    }
}

/// Whether an entry of a list of rules is one, and not blank or a comment.
pub(super) fn is_rule(entry: &str) -> bool {
    !entry.trim().is_empty() && !entry.starts_with('#')
}

/// The two sides of `from => to`, without the spaces around them.
pub(super) fn sides(rule: &str) -> Result<(&str, &str)> {
    let (from, to) = rule.rsplit_once("=>").ok_or_else(|| bad_rule(rule, "it has no \"=>\""))?;
    Ok((from.trim_ascii(), to.trim_ascii()))
}

pub(super) fn bad_rule(rule: &str, problem: &str) -> Error {
    Error::argument(format!("the rule {:?} cannot be used: {problem}", json::brief(&rule)))
}

/// Resolves `\\`, `\n`, `\t`, `\r`, `\b`, `\f` and `\uXXXX`. Before another character, a backslash is dropped.
pub(super) fn unescaped(text: &str) -> Result<String> {
    let wrong = || Error::argument(format!("{:?} has an incomplete escape", json::brief(&text)));
    let mut units = Vec::new();
    let mut rest = text.chars();
    while let Some(mut c) = rest.next() {
        if c == '\\' {
            c = match rest.next().ok_or_else(wrong)? {
                'n' => '\n',
                't' => '\t',
                'r' => '\r',
                'b' => '\u{8}',
                'f' => '\u{C}',
                'u' => {
                    let (digits, after) = rest.as_str().split_at_checked(4).ok_or_else(wrong)?;
                    units.push(u16::from_str_radix(digits, 16).map_err(|_| wrong())?);
                    rest = after.chars();
                    continue;
                }
                other => other,
            };
        }
        units.extend_from_slice(c.encode_utf16(&mut [0; 2]));
    }
    String::from_utf16(&units).map_err(|_| wrong())
}

/// The only character of a text.
pub(super) fn only_char(text: &str) -> Option<char> {
    let mut chars = text.chars();
    chars.next().filter(|_| chars.next().is_none())
}

/// Reads a parameter that is one character.
pub(super) fn character(options: &mut Object<'_>, key: &'static str) -> Result<Option<char>> {
    options.read(key, "one character", |value| only_char(value.as_str()?))
}

/// Reads a switch.
pub(super) fn flag(options: &mut Object<'_>, key: &'static str, default: bool) -> Result<bool> {
    Ok(options.boolean(key)?.unwrap_or(default))
}

/// Reads one of a few names, of which the first is the default.
pub(super) fn one_of(
    options: &mut Object<'_>,
    key: &'static str,
    names: &[&'static str],
) -> Result<&'static str> {
    let given = options.string(key)?.unwrap_or(names[0]);
    let known = names.iter().find(|name| name.eq_ignore_ascii_case(given));
    known.copied().ok_or_else(|| json::unknown(key, given, names, &[]))
}
