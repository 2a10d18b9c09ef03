//! The report as Markdown, padded so that it also reads well in a terminal.

use super::row::figure;
use super::{Record, Row, Table, Target};
use crate::suite::Suite;

/// With more contenders than this, most cells would be empty, so each row names its own.
const MOST_COLUMNS: usize = 4;

pub fn table(table: &Table) -> String {
    let mut names: Vec<&str> = Vec::new();
    for (name, _) in table.rows.iter().flat_map(|row| &row.values) {
        if !names.contains(&name.as_str()) {
            names.push(name);
        }
    }
    let columns = Some(names.as_slice()).filter(|names| names.len() <= MOST_COLUMNS);
    let header =
        [&["Measure"], columns.unwrap_or(&["Figures"]), &["Ratio", "Of", "Target", "Result"]].concat();
    let rows = table.rows.iter().map(|row| cells(row, columns));
    format!("### {}\n\n{}\n", table.title, grid(&header, rows, header.len() - 4))
}

fn cells(row: &Row, columns: Option<&[&str]>) -> Vec<String> {
    let measure =
        if row.unit.is_empty() { row.measure.clone() } else { format!("{}, {}", row.measure, row.unit) };
    let named = |(name, value): &(String, f64)| format!("{name}: {}", figure(*value));
    let values: Vec<_> = match columns {
        Some(names) => names.iter().map(|name| row.value(name).map(figure).unwrap_or_default()).collect(),
        None => vec![row.values.iter().map(named).collect::<Vec<_>>().join("; ")],
    };
    let (ratio, basis) = row.ratio.map(|ratio| (figure(ratio), row.basis.clone())).unwrap_or_default();
    let target = match row.target {
        Some(Target::AtLeast(least)) => format!("≥ {}", figure(least)),
        Some(Target::AtMost(most)) => format!("≤ {}", figure(most)),
        None => String::new(),
    };
    let result = match (row.target, row.met) {
        (None, _) => "",
        (_, None) => "no peer",
        (_, Some(true)) => "met",
        (_, Some(false)) => "**missed**",
    };
    [measure].into_iter().chain(values).chain([ratio, basis, target, result.to_owned()]).collect()
}

pub fn footnotes(suite: &str, record: &Record) -> String {
    notes(suite, record).iter().map(|note| format!("- {note}\n")).collect::<String>() + "\n"
}

/// What the tables of one suite rest on: its conditions, the agreement of the answers, and what went wrong.
pub fn notes(suite: &str, record: &Record) -> Vec<String> {
    let mut notes = vec![format!("Suite `{suite}`: {}.", record.notes.join("; "))];
    for each in &record.agreements {
        let (between, answers) = (&each.between, each.answers);
        notes.push(match (each.answers_differing, each.counts_differing, each.scores_differing) {
            (0, 0, 0) => format!("{between} agree on all {answers} answers."),
            (whole @ 1.., ..) => format!("{between} differ in {whole} of {answers} answers."),
            (0, counts, scores) => format!(
                "{between} differ in {counts} counts and {scores} scores of {answers} answers, by at most {:.3}%.",
                each.largest_difference * 100.0
            ),
        });
    }
    notes.extend(record.failures.iter().map(|failure| format!("**Failed.** {}", failure.replace('\n', " "))));
    notes
}

/// The machine and the documents, and the verdict over all suites.
pub fn summary(conditions: &[String], records: &[(Suite, Record)], unmeasured: &[String]) -> String {
    let mut lines = conditions.to_vec();
    let rows = records.iter().flat_map(|(_, record)| &record.tables).flat_map(|table| &table.rows);
    let verdicts: Vec<Option<bool>> = rows.filter(|row| row.target.is_some()).map(|row| row.met).collect();
    let [met, missed, open] = [Some(true), Some(false), None]
        .map(|kind| verdicts.iter().filter(|&&verdict| verdict == kind).count());
    lines.push(format!("Targets: {met} met, {missed} missed, {open} not judged for want of a peer"));
    let failed = records.iter().filter(|(_, record)| !record.failures.is_empty());
    let failed: Vec<String> = failed.map(|(suite, _)| suite.name()).collect();
    for (label, suites) in [("Suites that failed", failed.as_slice()), ("Suites not run", unmeasured)] {
        lines.extend((!suites.is_empty()).then(|| format!("{label}: {}", suites.join(", "))));
    }
    lines.iter().map(|line| format!("- {line}\n")).collect::<String>() + "\n"
}

/// A table whose `numeric` columns after the first are aligned right.
fn grid(header: &[&str], rows: impl Iterator<Item = Vec<String>>, numeric: usize) -> String {
    let header: Vec<String> = header.iter().map(|cell| cell.to_string()).collect();
    let escape = |row: Vec<String>| row.iter().map(|cell| cell.replace('|', "\\|")).collect();
    let mut lines: Vec<Vec<String>> = [header].into_iter().chain(rows).map(escape).collect();
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).fold(3, usize::max);
    let columns: Vec<(usize, bool)> =
        (0..lines[0].len()).map(|n| (width(n), (1..=numeric).contains(&n))).collect();
    let rule = columns.iter().map(|&(width, right)| "-".repeat(width - 1) + if right { ":" } else { "-" });
    lines.insert(1, rule.collect());
    let render = |line: &Vec<String>| {
        let cells = line.iter().zip(&columns).map(|(cell, &(width, right))| {
            if right { format!("| {cell:>width$} ") } else { format!("| {cell:width$} ") }
        });
        cells.collect::<String>() + "|\n"
    };
    lines.iter().map(render).collect()
}
