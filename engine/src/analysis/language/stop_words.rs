//! The named lists of stop words, other than the English one.

const LISTS: &str = include_str!("data/stop_words.txt");

/// The words of the list that settings call `_language_`.
pub(crate) fn stop_words(language: &str) -> Option<impl Iterator<Item = &'static str> + use<>> {
    let mut lists = LISTS.split("\n[").filter_map(|list| list.split_once("]\n"));
    let (_, list) = lists.find(|(name, _)| *name == language)?;
    Some(list.lines().filter(|line| !line.starts_with('#')).flat_map(str::split_ascii_whitespace))
}
