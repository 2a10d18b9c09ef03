//! `?filter_path`: keeps or drops parts of a reply. What stays keeps its bytes.

use indexmap::IndexMap;
use serde_json::value::RawValue;

use crate::error::{Error, Result};
use crate::request::fits;

/// Every key of a reply is tried against the parts of all paths, so their number is bounded.
const MAX_PARTS: usize = 256;

/// Below this depth a value is taken or left whole.
const MAX_DEPTH: usize = 64;

/// What is left to match of a dotted path. `**` stands for any number of levels.
type Rest<'a> = &'a [&'a str];

pub fn check<'a>(paths: impl Iterator<Item = &'a str>) -> Result<()> {
    match paths.flat_map(|path| path.split('.')).count() {
        0..=MAX_PARTS => Ok(()),
        _ => Err(Error::argument(format_args!("[filter_path] has more than the limit of {MAX_PARTS} parts"))),
    }
}

/// Drops what the paths that begin with `-` name, then keeps what the others name.
pub fn apply<'a>(json: &[u8], paths: impl Iterator<Item = &'a str>) -> Result<Vec<u8>> {
    let (mut dropped, mut kept) = (Vec::new(), Vec::new());
    for path in paths.map(str::trim) {
        let (list, path) = path.strip_prefix('-').map_or((&mut kept, path), |path| (&mut dropped, path));
        list.push(path.split('.').collect::<Vec<_>>());
    }
    let mut json = json.to_vec();
    for (paths, keep) in [(dropped, false), (kept, true)] {
        if !paths.is_empty() {
            let mut filter = Filter { keep, out: Vec::new() };
            let paths: Vec<Rest> = paths.iter().map(Vec::as_slice).collect();
            filter.descend(serde_json::from_slice(&json)?, &paths, 0)?;
            json = filter.out;
        }
    }
    Ok(json)
}

struct Filter {
    /// Whether the paths name what stays.
    keep: bool,
    out: Vec<u8>,
}

impl Filter {
    /// Writes what stays of a value, and tells whether that is anything.
    fn value(&mut self, value: &RawValue, paths: &[Rest], depth: usize) -> Result<bool> {
        let is_named = paths.iter().any(|rest| matches!(rest, [] | ["**"]));
        if !is_named && !paths.is_empty() && depth < MAX_DEPTH && value.get().starts_with(['{', '[']) {
            return Ok(self.descend(value, paths, depth)? || !self.keep);
        }
        let stays = is_named == self.keep;
        if stays {
            self.out.extend(value.get().as_bytes());
        }
        Ok(stays)
    }

    /// Writes an object or a list with the members that stay, and tells whether there are any.
    fn descend(&mut self, value: &RawValue, paths: &[Rest], depth: usize) -> Result<bool> {
        let is_list = value.get().starts_with('[');
        let members: Vec<(Option<String>, &RawValue)> = if is_list {
            serde_json::from_str::<Vec<_>>(value.get())?.into_iter().map(|item| (None, item)).collect()
        } else {
            let entries: IndexMap<String, _> = serde_json::from_str(value.get())?;
            entries.into_iter().map(|(key, value)| (Some(key), value)).collect()
        };
        self.out.push(if is_list { b'[' } else { b'{' });
        let start = self.out.len();
        for (key, value) in members {
            let before = self.out.len();
            if before > start {
                self.out.push(b',');
            }
            let stays = match key {
                None => self.value(value, paths, depth + 1)?,
                Some(key) => {
                    serde_json::to_writer(&mut self.out, &key)?;
                    self.out.push(b':');
                    let under = key.split('.').fold(paths.to_vec(), |paths, part| step(&paths, part));
                    self.value(value, &under, depth + 1)?
                }
            };
            if !stays {
                self.out.truncate(before);
            }
        }
        let has_members = self.out.len() > start;
        self.out.push(if is_list { b']' } else { b'}' });
        Ok(has_members)
    }
}

/// What is left of the paths one level down, under `key`.
fn step<'a>(paths: &[Rest<'a>], key: &str) -> Vec<Rest<'a>> {
    let mut under = Vec::new();
    for mut rest in paths.iter().copied() {
        while let ["**", after @ ..] = rest {
            under.push(rest);
            rest = after;
        }
        match rest {
            [] => under.push(rest),
            [first, after @ ..] if *first == key || (first.contains('*') && fits(first, key)) => {
                under.push(after)
            }
            _ => {}
        }
    }
    under.sort_unstable();
    under.dedup();
    under
}
