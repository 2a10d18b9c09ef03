//! Tokenizers that cut where the settings say: at a pattern, or at chosen characters.

use std::ops::Range;

use crate::analysis::lists::{only_char, unescaped};
use crate::analysis::ngram::{CharClass, TokenChars};
use crate::analysis::pattern::{Longest, Pattern};
use crate::analysis::tokenizer::Tokenizer;
use crate::analysis::tokens::Failure;
use crate::error::{Error, Result};
use crate::json::{Object, unknown};

/// What the `pattern` tokenizer and analyzer cut at unless they are told.
pub(in crate::analysis) const NON_WORD: &str = r"\W+";

pub(in crate::analysis) fn read_pattern(options: &mut Object<'_>) -> Result<Tokenizer> {
    let pattern = Pattern::read(options, Some(NON_WORD))?;
    let group = options.number("group")?.filter(|&group| group >= 0.0).map(|group| group as usize);
    if let Some(group) = group.filter(|&group| group >= pattern.group_count()) {
        return Err(Error::argument(format!("the pattern has no group {group}")));
    }
    Ok(Tokenizer::Pattern { pattern, group })
}

/// Reports that group of each match, or without one the text between the matches. Nothing empty is a token.
pub(in crate::analysis) fn by_pattern(
    text: &str,
    pattern: &Pattern,
    group: Option<usize>,
    mut found: impl FnMut(Range<usize>),
) -> Result<(), Failure> {
    let mut report =
        |token: Option<Range<usize>>| token.filter(|token| !token.is_empty()).map_or((), &mut found);
    let mut after_match = 0;
    pattern.each_match(text, |whole, groups| {
        report(group.map_or(Some(after_match..whole.start), |group| groups.get(group).cloned().flatten()));
        after_match = whole.end;
        Ok(())
    })?;
    report(group.is_none().then_some(after_match..text.len()));
    Ok(())
}

/// Reports the matches, or with `split` the text between them.
pub(in crate::analysis) fn by_simple_pattern(
    text: &str,
    pattern: &Longest,
    split: bool,
    mut found: impl FnMut(Range<usize>),
) {
    let mut at = 0;
    while let Some(matched) = pattern.find(text, at) {
        let token = if split { at..matched.start } else { matched.clone() };
        if !token.is_empty() {
            found(token);
        }
        at = matched.end;
    }
    if split && at < text.len() {
        found(at..text.len());
    }
}

/// The `tokenize_on_chars` of a `char_group` tokenizer.
pub(in crate::analysis) fn read_separators(options: &mut Object<'_>) -> Result<TokenChars> {
    const CLASSES: &[&str] = &["letter", "digit", "whitespace", "punctuation", "symbol"];
    let (mut classes, mut chars) = (Vec::new(), foldhash::HashSet::default());
    for entry in options.strings("tokenize_on_chars")?.unwrap_or_default() {
        if let Some(class) = CharClass::named(entry) {
            if !classes.contains(&class) {
                classes.push(class);
            }
            continue;
        }
        let single = only_char(entry).or_else(|| only_char(&unescaped(entry).ok()?));
        chars.insert(single.ok_or_else(|| unknown("class of tokenize_on_chars", entry, CLASSES, &[]))?);
    }
    classes.push(CharClass::Custom(chars));
    Ok(TokenChars { classes })
}
