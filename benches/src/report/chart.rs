//! The report as an SVG: a small bar chart for each measure that compares engines.

use super::row::figure;
use super::{Row, Table};
use crate::engine::Engine;

/// Three columns put each query class's top 10, top 100 and count on one line.
const COLUMNS: usize = 3;
const PANEL_WIDTH: usize = 300;
const NAME_WIDTH: usize = 76;
const LONGEST_BAR: f64 = 160.0;
const LINE: usize = 16;

pub fn draw<'a>(tables: impl Iterator<Item = &'a Table>) -> String {
    let (mut shapes, mut y) = (String::new(), 0);
    for table in tables {
        let compares = |row: &&Row| row.values.len() > 1 && row.value(Engine::Shardwell.name()).is_some();
        let rows: Vec<&Row> = table.rows.iter().filter(compares).collect();
        if rows.is_empty() {
            continue;
        }
        y += 2 * LINE;
        shapes += &text(LINE, y, r#" font-size="15" font-weight="bold""#, &table.title);
        for line in rows.chunks(COLUMNS) {
            for (column, row) in line.iter().enumerate() {
                shapes += &panel(row, LINE + column * PANEL_WIDTH, y + 3 * LINE / 2);
            }
            y += line.iter().map(|row| row.values.len()).max().unwrap_or(0) * LINE + 3 * LINE / 2;
        }
    }
    let (width, height) = (COLUMNS * PANEL_WIDTH + LINE, y + LINE);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{width}\" height=\"{height}\" \
         viewBox=\"0 0 {width} {height}\" font-family=\"sans-serif\" font-size=\"11\">\n\
         <rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{shapes}</svg>\n"
    )
}

/// Bars start at zero, on a scale of the panel's own.
fn panel(row: &Row, x: usize, y: usize) -> String {
    let mut shapes = text(x, y, r#" font-weight="bold""#, &format!("{}, {}", row.measure, row.unit));
    let largest = row.values.iter().map(|(_, value)| *value).fold(f64::MIN_POSITIVE, f64::max);
    for (line, (name, value)) in (1..).zip(&row.values) {
        let (left, baseline) = (x + NAME_WIDTH, y + line * LINE);
        let (top, length) = (baseline - 10, (value / largest * LONGEST_BAR).ceil() as usize);
        let colour = if name == Engine::Shardwell.name() { "#0b6bcb" } else { "#a8b0b9" };
        shapes += &text(x, baseline, "", name);
        shapes +=
            &format!("<rect x=\"{left}\" y=\"{top}\" width=\"{length}\" height=\"12\" fill=\"{colour}\"/>\n");
        shapes += &text(left + length + 4, baseline, "", &figure(*value));
    }
    shapes
}

fn text(x: usize, y: usize, attributes: &str, content: &str) -> String {
    let content = content.replace('&', "&amp;").replace('<', "&lt;").replace(char::is_control, " ");
    format!("<text x=\"{x}\" y=\"{y}\"{attributes}>{content}</text>\n")
}
