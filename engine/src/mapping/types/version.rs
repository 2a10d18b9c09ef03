//! `version`: semantic versions, which sort by their precedence.
//!
//! A term is a key that sorts so, then NUL, then the version as it was written. Patterns cannot match that, so a
//! hidden keyword holds the spelling alone.

use std::borrow::Cow;
use std::sync::Arc;

use super::{FieldKind, Keyword, OptionReader, TermType};
use crate::error::{Error, Result};
use crate::json::brief;

/// A number's length is written in one letter.
const MAX_DIGITS: usize = 26;

#[derive(Debug)]
struct Version;

pub(super) fn read(options: &mut OptionReader) -> Result<FieldKind> {
    options.read_common()?;
    options.add_hidden_part(FieldKind::Terms(Arc::new(Keyword::plain().clone())));
    Ok(FieldKind::Terms(Arc::new(Version)))
}

impl TermType for Version {
    fn name(&self) -> &'static str {
        "version"
    }

    fn term<'v>(&self, value: &'v str) -> Result<Cow<'v, str>> {
        let key = sort_key(value).ok_or_else(|| {
            Error::argument(format!("{:?} is not a semantic version, such as 1.4.0-rc.1", brief(&value)))
        })?;
        Ok(format!("{key}\0{value}").into())
    }

    fn value(&self, term: String) -> String {
        term.split_once('\0').map_or(term.as_str(), |(_, spelling)| spelling).to_owned()
    }

    fn always_checks(&self) -> bool {
        true
    }
}

fn sort_key(version: &str) -> Option<String> {
    let (version, build) = split(version, '+');
    let (release, pre_release) = split(version, '-');
    let is_label = |label: &str| {
        !label.is_empty() && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
    };
    let mut labels = pre_release.into_iter().chain(build).flat_map(|labels| labels.split('.'));
    if release.split('.').count() != 3 || !labels.all(is_label) {
        return None;
    }
    let mut key = release.split('.').map(number_key).collect::<Option<String>>()?;
    // A release follows its pre-releases, and among their labels numbers precede words.
    let Some(labels) = pre_release else { return Some(key + "~") };
    for label in labels.split('.') {
        key += &number_key(label).map_or_else(|| format!("#{label}"), |number| format!("!{number}"));
    }
    Some(key)
}

fn split(text: &str, separator: char) -> (&str, Option<&str>) {
    text.split_once(separator).map_or((text, None), |(before, after)| (before, Some(after)))
}

/// The digits behind their count, so that longer numbers sort later.
fn number_key(number: &str) -> Option<String> {
    let is_number =
        (1..=MAX_DIGITS).contains(&number.len()) && number.bytes().all(|byte| byte.is_ascii_digit());
    let digits = number.trim_start_matches('0');
    is_number.then(|| format!("{}{digits}", char::from(b'@' + digits.len() as u8)))
}
