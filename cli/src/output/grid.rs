//! Hits and groups as tables for people.

use shardwell_ingest::{Cell, Grid};
use shardwell_remote::Groups;

use super::table::{Table, bar};
use super::text::{count, number, safe};

const WIDEST_CELL: usize = 60;
const BAR_COLUMNS: usize = 28;

pub fn grid(grid: &Grid) -> String {
    let mut table = Table::new(titles(grid));
    grid.rows.iter().for_each(|row| table.row(row.iter().map(shown)));
    table.to_string()
}

/// With a bar for each count.
pub fn groups(groups: &Groups) -> String {
    let (grid, keys) = (groups.to_grid(), groups.keys.len());
    let largest = groups.groups.iter().map(|group| group.count).max().unwrap_or(0);
    let mut table = Table::new(titles(&grid).chain([String::new()]));
    for (group, row) in groups.groups.iter().zip(&grid.rows) {
        let key = |cell: &Cell| if *cell == Cell::Empty { "(none)".to_owned() } else { shown(cell) };
        let measure =
            |(value, cell): (&serde_json::Value, &Cell)| match value.as_f64().filter(|_| value.is_f64()) {
                // A mean's endless decimals are noise, but a small value must stay distinct.
                Some(value) if value.abs() >= 0.1 => format!("{value:.3}"),
                _ => shown(cell),
            };
        let measures = group.measures.iter().zip(&row[keys + 1..]).map(measure);
        let bar = if keys > 0 { bar(group.count, largest, BAR_COLUMNS) } else { String::new() };
        table.row(row[..keys].iter().map(key).chain([number(group.count)]).chain(measures).chain([bar]));
    }
    match groups.left_out {
        0 => table.to_string(),
        others => format!("{table}\n\nAnd {}; --top N shows more.", count(others, "smaller group")),
    }
}

/// A column of numbers is aligned to the right.
fn titles(grid: &Grid) -> impl Iterator<Item = String> {
    grid.header.iter().enumerate().map(|(at, name)| {
        let is_number = |cell: &Cell| matches!(cell, Cell::Json(json) if json.parse::<f64>().is_ok());
        let is_numeric = grid.rows.iter().all(|row| row[at] == Cell::Empty || is_number(&row[at]));
        format!("{}{}", if is_numeric { ">" } else { "<" }, safe(name))
    })
}

fn shown(cell: &Cell) -> String {
    match cell {
        Cell::Empty => String::new(),
        Cell::Text(text) | Cell::Json(text) => {
            let start = &text[..text.floor_char_boundary(8 * WIDEST_CELL)];
            let flowed = start.split_whitespace().collect::<Vec<_>>().join(" ");
            console::truncate_str(&safe(&flowed), WIDEST_CELL, "…").into_owned()
        }
    }
}
