//! Reading NDJSON.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result};

/// Visits the first `limit` lines that are not blank. An error gains the file and line number.
pub fn for_each_line(file: &Path, limit: usize, mut visit: impl FnMut(&str) -> Result<()>) -> Result<()> {
    let opened = File::open(file).with_context(|| format!("cannot read {}", file.display()))?;
    let mut reader = BufReader::with_capacity(1 << 18, opened);
    let (mut buffer, mut number, mut visited) = (String::new(), 0, 0);
    while visited < limit {
        buffer.clear();
        number += 1;
        let place = || format!("{}, line {number}", file.display());
        if reader.read_line(&mut buffer).with_context(place)? == 0 {
            break;
        }
        let line = buffer.trim_start_matches('\u{feff}').trim_ascii();
        if !line.is_empty() {
            visit(line).with_context(place)?;
            visited += 1;
        }
    }
    Ok(())
}
