//! A `_cat` table, as aligned text or as JSON whose values are all strings.
//!
//! A route only gives columns and typed cells. Sorting, choosing columns and units are the same for all.

use serde_json::{Map, Value};
use shardwell::name_matches;

use crate::error::{Error, Result};
use crate::reply::Reply;
use crate::request::{Params, Request};

const UNITS: &[&str] = &["b", "kb", "mb", "gb", "tb", "pb"];

/// Its name, its short names parted by commas, and what it shows.
pub type Column = (&'static str, &'static str, &'static str);

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub enum Cell {
    Unknown,
    Text(String),
    Number(i128),
    Bytes(u64),
}

impl Cell {
    pub fn text(text: &str) -> Self {
        Self::Text(text.to_owned())
    }

    pub fn number(number: impl Into<i128>) -> Self {
        Self::Number(number.into())
    }
}

/// Sorts by `s`, keeps the columns of `h` or else the first `usual` ones, and gives sizes in the unit of `bytes`.
pub fn table(columns: &[Column], usual: usize, mut rows: Vec<Vec<Cell>>, request: &Request) -> Result<Reply> {
    let params = request.params;
    if params.flag("help")? {
        let line =
            |&(name, short, meaning): &Column| [name, "|", short, "|", meaning].map(str::to_owned).into();
        return Ok(Reply::text(align(&columns.iter().map(line).collect::<Vec<_>>())));
    }
    sort_rows(columns, &mut rows, params)?;
    let shown = shown_columns(columns, usual, params)?;
    let unit = params.choice("bytes", UNITS)?;
    let power = unit.and_then(|unit| UNITS.iter().position(|known| *known == unit));
    let names: Vec<String> = shown.iter().map(|&(_, name)| name.to_owned()).collect();
    let spell_row = |row: &Vec<Cell>| shown.iter().map(|&(at, _)| spell(&row[at], power)).collect::<Vec<_>>();
    let rows = rows.iter().map(spell_row);

    if params.get("format") == Some("json") {
        let object = |cells: Vec<_>| names.iter().cloned().zip(cells.into_iter().map(Value::from)).collect();
        return Reply::json(request, &rows.map(object).collect::<Vec<Map<_, _>>>());
    }
    let mut lines = if params.flag("v")? { vec![names] } else { Vec::new() };
    for cells in rows {
        lines.push(cells.into_iter().map(Option::unwrap_or_default).collect());
    }
    Ok(Reply::text(align(&lines)))
}

/// The sort is stable, so sorting by the last key first leaves the first in charge.
fn sort_rows(columns: &[Column], rows: &mut [Vec<Cell>], params: &Params) -> Result<()> {
    let keys: Vec<_> = params.list("s").collect();
    for key in keys.into_iter().rev() {
        let (name, is_descending) = match key.strip_suffix(":desc") {
            Some(name) => (name, true),
            None => (key.strip_suffix(":asc").unwrap_or(key), false),
        };
        let at = find(columns, name)?[0].0;
        rows.sort_by(|a, b| if is_descending { b[at].cmp(&a[at]) } else { a[at].cmp(&b[at]) });
    }
    Ok(())
}

/// The places and headings of the columns that `h` picks, in its order and each once.
fn shown_columns<'a>(columns: &[Column], usual: usize, params: &'a Params) -> Result<Vec<(usize, &'a str)>> {
    let Some(patterns) = params.get("h") else { return find(&columns[..usual], "*") };
    let mut shown = Vec::new();
    for pattern in patterns.split(',') {
        for column in find(columns, pattern)? {
            if !shown.contains(&column) {
                shown.push(column);
            }
        }
    }
    Ok(shown)
}

/// The places and headings of the columns that fit a pattern or have a short name: at least one.
fn find<'a>(columns: &[Column], pattern: &'a str) -> Result<Vec<(usize, &'a str)>> {
    let heading = |&(name, short, _): &Column| match name_matches(pattern, name) {
        true => Some(name),
        false => short.split(',').any(|short| short == pattern).then_some(pattern),
    };
    let found: Vec<_> =
        columns.iter().enumerate().filter_map(|(at, column)| Some((at, heading(column)?))).collect();
    if found.is_empty() {
        let names: Vec<_> = columns.iter().map(|&(name, ..)| name).collect();
        return Err(Error::argument(format_args!("there is no column [{pattern}]; there are {names:?}")));
    }
    Ok(found)
}

/// A size is in 1,024 to this power bytes, or else in the unit that suits it.
fn spell(cell: &Cell, power: Option<usize>) -> Option<String> {
    Some(match (cell, power) {
        (Cell::Unknown, _) => return None,
        (Cell::Text(text), _) => text.clone(),
        (Cell::Number(number), _) => number.to_string(),
        (Cell::Bytes(bytes), Some(power)) => (bytes >> (10 * power)).to_string(),
        (Cell::Bytes(bytes), None) => {
            let power = (bytes.checked_ilog(1024).unwrap_or(0) as usize).min(UNITS.len() - 1);
            let tenths = (u128::from(*bytes) * 10) >> (10 * power);
            format!("{}{}", tenths as f64 / 10.0, UNITS[power])
        }
    })
}

fn align(lines: &[Vec<String>]) -> String {
    let width = |at: usize| lines.iter().map(|line| line[at].chars().count()).max().unwrap_or(0);
    let widths: Vec<_> = (0..lines.first().map_or(0, Vec::len)).map(width).collect();
    let padded = |line: &Vec<String>| {
        let Some((last, others)) = line.split_last() else { return String::new() };
        let cells: String =
            others.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$} ")).collect();
        format!("{cells}{last}\n")
    };
    lines.iter().map(padded).collect()
}
