//! From the cells of a header to the names of fields.

use std::collections::{HashMap, HashSet};

use crate::error::{Error, Result};
use crate::observer::{Notice, Notify};
use crate::record::quoted;

pub const ID: &str = "_id";
pub const ROUTING: &str = "_routing";

/// Names that no document may use, but that other tools' exports have as columns.
const RESERVED: [&str; 11] = [
    "_index",
    "_type",
    "_source",
    "_version",
    "_seq_no",
    "_primary_term",
    "_ignored",
    "_field_names",
    "_doc_count",
    "_nested_path",
    "_score",
];

/// A header's cell without the spaces around it, and on one line.
pub fn tidy(cell: &str) -> String {
    cell.trim_start_matches('\u{feff}').split_whitespace().collect::<Vec<_>>().join(" ")
}

/// What is left of a name without its letter case and word separators.
fn fold(name: &str) -> String {
    // A leading underscore is no separator: `_id` is not `id`.
    let kept = |&(at, c): &(usize, char)| at == 0 || !(c.is_whitespace() || c == '_' || c == '-');
    name.char_indices().filter(kept).flat_map(|(_, c)| c.to_lowercase()).collect()
}

/// The fields of the mapping and of earlier tables, which a header may spell in its own way.
#[derive(Default)]
pub struct Known {
    exact: HashSet<String>,
    /// `None` where several fields fold alike.
    folded: HashMap<String, Option<String>>,
}

impl Known {
    pub fn add(&mut self, name: &str) {
        if self.exact.insert(name.to_owned()) {
            self.folded.entry(fold(name)).and_modify(|other| *other = None).or_insert(Some(name.to_owned()));
        }
    }

    fn spelling_of(&self, name: &str) -> Option<&String> {
        self.exact.get(name).or_else(|| self.folded.get(&fold(name))?.as_ref())
    }
}

/// A distinct, valid field name for each column. A change to a column that `is_used` is told.
/// `leaves` are the headers that cannot be objects too.
pub fn fields(
    file: &str,
    headers: &[&str],
    leaves: &HashSet<&str>,
    known: &Known,
    is_used: impl Fn(usize) -> bool,
    notify: Notify<'_>,
) -> Vec<String> {
    let written: HashSet<_> = headers.iter().copied().collect();
    let mut taken = HashSet::new();
    let mut copies = HashMap::new();
    let mut name_for = |(at, &header): (usize, &&str)| {
        let spelt =
            known.spelling_of(header).filter(|name| *name == header || !written.contains(name.as_str()));
        let base = spelt.cloned().unwrap_or_else(|| valid(header, at, leaves));
        let mut name = base.clone();
        while taken.contains(&name) || name != header && written.contains(name.as_str()) {
            let copy = copies.entry(base.clone()).or_insert(1);
            *copy += 1;
            name = format!("{base}_{copy}");
        }
        if name != header && Some(&name) != spelt && is_used(at) {
            let (number, header) = (at + 1, quoted(header));
            notify(Notice::note(format_args!(
                "{file}: column {number}, named {header}, is the field {}",
                quoted(&name)
            )));
        }
        taken.insert(name.clone());
        name
    };
    headers.iter().enumerate().map(&mut name_for).collect()
}

/// [`fields`], for a file that says what its columns are.
#[cfg(feature = "parquet")]
pub fn for_columns<'a>(
    file: &str,
    names: &[&str],
    mapped: impl Iterator<Item = &'a str>,
    notify: Notify<'_>,
) -> Vec<String> {
    let mut known = Known::default();
    mapped.for_each(|name| known.add(name));
    fields(file, names, &names.iter().copied().collect(), &known, |_| true, notify)
}

/// Dots make objects, so `No.` is no name, and `size.unit` is none beside `size`.
fn valid(header: &str, at: usize, leaves: &HashSet<&str>) -> String {
    /// The depth that a mapping allows.
    const MAX_DOTS: usize = 19;
    let is_path = header.matches('.').count() <= MAX_DOTS
        && header.split('.').all(|part| !part.is_empty() && part.trim() == part)
        && header.match_indices('.').all(|(dot, _)| !leaves.contains(&header[..dot]));
    match header.trim_matches(['.', ' ']) {
        "" => format!("column_{}", at + 1),
        _ if RESERVED.contains(&header) => header.trim_start_matches('_').to_owned(),
        _ if is_path => header.to_owned(),
        trimmed => trimmed.replace(". ", " ").replace('.', "_"),
    }
}

/// The column that a flag names, by its header or by its field.
pub fn find(given: &str, headers: &[&str], fields: &[&str]) -> Option<usize> {
    let folded = fold(given.trim());
    let exact = headers.iter().position(|header| *header == given);
    exact
        .or_else(|| fields.iter().position(|field| *field == given))
        .or_else(|| headers.iter().position(|header| fold(header) == folded))
}

pub fn missing<T>(file: &str, flag: &str, given: &str, headers: &[&str]) -> Result<T> {
    const SHOWN_COLUMNS: usize = 20;
    let hint = match shardwell::closest_name(given, headers.iter().copied()) {
        Some(meant) => format!("did you mean {}?", quoted(meant)),
        None => {
            let shown: Vec<_> = headers.iter().take(SHOWN_COLUMNS).map(|header| quoted(header)).collect();
            format!(
                "its columns are {}{}",
                shown.join(", "),
                if headers.len() > shown.len() { ", …" } else { "" }
            )
        }
    };
    Err(Error::hinted(format!("{file} has no column {} for {flag}", quoted(given)), hint))
}
