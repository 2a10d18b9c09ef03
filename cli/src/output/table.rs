//! Borderless tables, aligned by display width, and the bars drawn in them.

use std::fmt;

use console::{Alignment, measure_text_width, pad_str, style};

/// One enormous cell would otherwise pad every other row to its width.
const WIDEST_PADDING: usize = 60;

/// Rows under a header. Cells may be coloured, and must be safe to show.
pub struct Table {
    alignments: Vec<Alignment>,
    rows: Vec<Vec<String>>,
}

impl Table {
    /// A title that begins with `>` aligns its column to the right. One from outside needs that or `<`.
    pub fn new(titles: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let column = |title: &str| match title.strip_prefix('>') {
            Some(title) => (Alignment::Right, title.to_owned()),
            None => (Alignment::Left, title.strip_prefix('<').unwrap_or(title).to_owned()),
        };
        let (alignments, header) = titles.into_iter().map(|title| column(title.as_ref())).unzip();
        Self { alignments, rows: vec![header] }
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = String>) {
        self.rows.push(cells.into_iter().collect());
    }

    fn width(&self, column: usize) -> usize {
        let cells = self.rows.iter().filter_map(|row| row.get(column));
        cells.map(|cell| measure_text_width(cell)).max().unwrap_or(0).min(WIDEST_PADDING)
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths: Vec<_> = (0..self.alignments.len()).map(|column| self.width(column)).collect();
        for (number, row) in self.rows.iter().enumerate() {
            let columns = row.iter().zip(&widths).zip(&self.alignments);
            let cells: Vec<_> = columns.map(|((cell, &width), &to)| pad_str(cell, width, to, None)).collect();
            let line = cells.join("  ");
            match number {
                0 => write!(f, "{}", style(line.trim_end()).bold())?,
                _ => write!(f, "\n{}", line.trim_end())?,
            }
        }
        Ok(())
    }
}

/// A bar that is `columns` long when `value` is `largest`. Only zero is invisible.
pub fn bar(value: u64, largest: u64, columns: usize) -> String {
    const PARTS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    if value == 0 {
        return String::new();
    }
    let share = value as f64 / largest.max(value) as f64;
    let eighths = ((share * (columns * 8) as f64).round() as usize).max(1);
    style("█".repeat(eighths / 8) + PARTS[eighths % 8]).cyan().to_string()
}
