//! The `_cat` tables, as aligned text or as JSON whose values are all strings.
//!
//! A route only gives columns and typed cells. Sorting, choosing columns and units are the same for all.

use serde_json::{Map, Value};

use super::{entries, snapshots};
use crate::error::{Error, Result};
use crate::node::{NAME, Node};
use crate::reply::Reply;
use crate::request::{Params, Request, fits};

const UNITS: &[&str] = &["b", "kb", "mb", "gb", "tb", "pb"];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Cell {
    Unknown,
    Text(String),
    Number(u64),
    Bytes(u64),
}

fn text(text: &str) -> Cell {
    Cell::Text(text.to_owned())
}

pub fn indices(node: &Node, request: &Request) -> Result<Reply> {
    #[rustfmt::skip]
    const COLUMNS: &[&str] = &[
        "health", "status", "index", "uuid", "pri", "rep", "docs.count", "docs.deleted", "store.size", "pri.store.size",
    ];
    let rows = entries(node, request)?.into_iter().map(|entry| {
        // One damaged index must not hide the others.
        let Ok(snapshot) = entry.snapshot() else {
            let mut row = vec![text("red"), text("open"), text(&entry.name)];
            row.resize_with(COLUMNS.len(), || Cell::Unknown);
            return row;
        };
        let shards = snapshot.shard_stats();
        let bytes = shards.iter().map(|shard| shard.bytes).sum();
        vec![
            text("green"),
            text("open"),
            text(&entry.name),
            text(snapshot.uuid()),
            Cell::Number(shards.len() as u64),
            Cell::Number(0),
            Cell::Number(snapshot.docs()),
            Cell::Number(shards.iter().map(|shard| shard.deleted).sum()),
            Cell::Bytes(bytes),
            Cell::Bytes(bytes),
        ]
    });
    table(COLUMNS, rows.collect(), request)
}

pub fn shards(node: &Node, request: &Request) -> Result<Reply> {
    let mut rows = Vec::new();
    for snapshot in snapshots(&entries(node, request)?)? {
        rows.extend(snapshot.shard_stats().into_iter().zip(0..).map(|(shard, number)| {
            let (name, number) = (text(snapshot.name()), Cell::Number(number));
            let (docs, bytes) = (Cell::Number(shard.docs), Cell::Bytes(shard.bytes));
            vec![name, number, text("p"), text("STARTED"), docs, bytes, text("127.0.0.1"), text(NAME)]
        }));
    }
    table(&["index", "shard", "prirep", "state", "docs", "store", "ip", "node"], rows, request)
}

pub fn count(node: &Node, request: &Request) -> Result<Reply> {
    let docs = snapshots(&entries(node, request)?)?.iter().map(|snapshot| snapshot.docs()).sum();
    let now = jiff::Timestamp::now();
    let (epoch, clock) = (now.as_second().unsigned_abs(), now.strftime("%H:%M:%S").to_string());
    let row = vec![Cell::Number(epoch), Cell::Text(clock), Cell::Number(docs)];
    table(&["epoch", "timestamp", "count"], vec![row], request)
}

pub fn aliases(node: &Node, request: &Request) -> Result<Reply> {
    let (patterns, aliases) = (request.part("name").unwrap_or("*"), node.catalog().aliases()?);
    let chosen = aliases.iter().filter(|(alias, ..)| patterns.split(',').any(|pattern| fits(pattern, alias)));
    let rows = chosen.map(|(alias, index, options)| {
        let writes = options.is_write_index.map_or("-".to_owned(), |writes| writes.to_string());
        [alias, index, "-", "-", "-", &writes].map(text).into()
    });
    let columns = ["alias", "index", "filter", "routing.index", "routing.search", "is_write_index"];
    table(&columns, rows.collect(), request)
}

/// Sorts by `s`, keeps the columns of `h`, and gives sizes in the unit of `bytes`.
fn table(columns: &[&str], mut rows: Vec<Vec<Cell>>, request: &Request) -> Result<Reply> {
    let params = request.params;
    sort_rows(columns, &mut rows, params)?;
    let shown = shown_columns(columns, params)?;
    let unit = params.choice("bytes", UNITS)?;
    let power = unit.and_then(|unit| UNITS.iter().position(|known| *known == unit));
    let names: Vec<String> = shown.iter().map(|&at| columns[at].to_owned()).collect();
    let spell_row = |row: &Vec<Cell>| shown.iter().map(|&at| spell(&row[at], power)).collect::<Vec<_>>();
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
fn sort_rows(columns: &[&str], rows: &mut [Vec<Cell>], params: &Params) -> Result<()> {
    let keys: Vec<_> = params.list("s").collect();
    for key in keys.into_iter().rev() {
        let (name, is_descending) = match key.strip_suffix(":desc") {
            Some(name) => (name, true),
            None => (key.strip_suffix(":asc").unwrap_or(key), false),
        };
        let at = find(columns, name)?[0];
        rows.sort_by(|a, b| if is_descending { b[at].cmp(&a[at]) } else { a[at].cmp(&b[at]) });
    }
    Ok(())
}

/// The places of the columns that `h` picks, in its order and each once.
fn shown_columns(columns: &[&str], params: &Params) -> Result<Vec<usize>> {
    let mut shown = Vec::new();
    for pattern in params.get("h").unwrap_or("*").split(',') {
        for at in find(columns, pattern)? {
            if !shown.contains(&at) {
                shown.push(at);
            }
        }
    }
    Ok(shown)
}

/// The places of the columns that fit a pattern: at least one.
fn find(columns: &[&str], pattern: &str) -> Result<Vec<usize>> {
    let places: Vec<_> = (0..columns.len()).filter(|&at| fits(pattern, columns[at])).collect();
    if places.is_empty() {
        return Err(Error::argument(format_args!("there is no column [{pattern}]; there are {columns:?}")));
    }
    Ok(places)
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
        let cells: String =
            line.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$} ")).collect();
        format!("{}\n", cells.trim_end())
    };
    lines.iter().map(padded).collect()
}
