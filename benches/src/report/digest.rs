//! The short form of the results, for the manual: one table for each suite, with every target that was missed.

use clap::ValueEnum;

use super::{Record, Row, Table, Target, markdown};
use crate::suite::Suite;

/// The other suites that time classes of requests vary these, and give only their means.
const GIVEN_WHOLE: [Suite; 2] = [Suite::Queries, Suite::Events];

pub fn of(suite: Suite, record: &Record) -> String {
    let judged = record.tables.iter().filter(|table| table.rows.iter().any(|row| row.target.is_some()));
    let judged: Vec<_> = judged.collect();
    let mut rows = Vec::new();
    for table in &judged {
        let is_kept = |row: &&Row| GIVEN_WHOLE.contains(&suite) || is_telling(row, table);
        rows.extend(table.rows.iter().filter(is_kept).cloned().map(|mut row| {
            if judged.len() > 1 && !GIVEN_WHOLE.contains(&suite) {
                row.measure = format!("{}: {}", table.title, row.measure);
            }
            row
        }));
    }
    let about = suite.to_possible_value().and_then(|value| value.get_help().map(ToString::to_string));
    let title = format!("`{}`: {}", suite.name(), about.unwrap_or_default());
    let table = if rows.is_empty() { String::new() } else { markdown::table(&Table { title, rows }) };
    table + &markdown::notes(&suite.name(), record).join(" ") + "\n\n"
}

/// In a table with a mean, that is the mean, the worst class that has a target, and any other that missed it.
fn is_telling(row: &Row, table: &Table) -> bool {
    let is_mean = |row: &Row| row.values.is_empty();
    let classes = table.rows.iter().filter(|row| !is_mean(row));
    let worst = classes.filter_map(margin).reduce(f64::min);
    let has_mean = table.rows.iter().any(is_mean);
    !has_mean || is_mean(row) || row.met == Some(false) || (worst.is_some() && margin(row) == worst)
}

/// Above 1 if its target is met.
fn margin(row: &Row) -> Option<f64> {
    Some(match row.target? {
        Target::AtLeast(least) => row.ratio? / least,
        Target::AtMost(most) => most / row.ratio?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variant_gives_its_mean_its_worst_class_and_its_misses() {
        let digest = |suite, ratios: &[(&str, f64)]| {
            let class = |&(name, ratio): &(&str, f64)| {
                Row::new(name, "s", [("a", ratio), ("b", 1.0)]).ratio("a", "b").target(Target::AtLeast(2.0))
            };
            let mut rows: Vec<_> = ratios.iter().map(class).collect();
            rows.push(Row::geometric_mean("overall", &rows));
            let text =
                of(suite, &Record { tables: vec![Table { title: "T".into(), rows }], ..Record::default() });
            ["first", "second", "third", "overall"].map(|name| text.contains(name))
        };
        let met = [("first", 4.0), ("second", 2.5), ("third", 3.0)];
        assert_eq!(digest(Suite::Long, &met), [false, true, false, true]);
        assert_eq!(digest(Suite::Queries, &met), [true; 4]);
        assert_eq!(
            digest(Suite::Long, &[("first", 1.5), ("second", 1.0), ("third", 3.0)]),
            [true, true, false, true]
        );
    }
}
