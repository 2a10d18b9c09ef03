//! The hits in a folder, as `path:line: text`, which editors and terminals open.

use console::style;
use shardwell::MatchingLine;
use shardwell_ingest::FileHit;

use super::text::safe;

/// A longer line is cut to this many bytes around its first match.
const LONGEST_LINE: usize = 200;
const BEFORE_MATCH: usize = 60;

pub fn file_lines(files: &[FileHit]) -> Vec<String> {
    let mut lines = Vec::new();
    for file in files {
        let path = style(safe(&file.path)).magenta();
        lines.extend(
            file.lines.iter().map(|line| format!("{path}:{}: {}", style(line.number).green(), marked(line))),
        );
        if file.lines.is_empty() {
            lines.push(path.to_string());
        } else if file.has_more {
            lines.push(style("  … more in this file; --lines N shows them").dim().to_string());
        }
    }
    lines
}

fn marked(MatchingLine { text, matches, .. }: &MatchingLine) -> String {
    let (indent, first) =
        (text.len() - text.trim_start().len(), matches.first().map_or(0, |first| first.start));
    let is_long = text.len() - indent > LONGEST_LINE;
    let start = if is_long {
        text.floor_char_boundary(first.saturating_sub(BEFORE_MATCH)).max(indent)
    } else {
        indent
    };
    let end = text.floor_char_boundary(start + LONGEST_LINE);
    let shown = |from: usize, to: usize| safe(&text[from..to].replace('\t', " ")).into_owned();
    let (mut line, mut written) = (if start > indent { "…" } else { "" }.to_owned(), start);
    for found in matches.iter().filter(|found| found.start >= start && found.start < end) {
        line += &shown(written, found.start);
        written = found.end.min(end);
        line += &style(shown(found.start, written)).yellow().bold().to_string();
    }
    line + &shown(written, end) + if end < text.len() { "…" } else { "" }
}
