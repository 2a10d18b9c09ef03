//! The results: collected, judged against their targets, and written as Markdown and SVG.
//!
//! Each suite's results are a JSON file beside the documents, and the table and the chart are made from all
//! of those files. So separate runs add up, and runs on different documents never mix.

mod chart;
mod digest;
mod markdown;
mod row;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::data::Dataset;
use crate::options::Options;
use crate::suite::Suite;
pub use row::{Row, Target};

/// Tokenizers differ on a few rare characters. Answers further apart than this mean other work.
const MOST_DIFFERENCE: f64 = 0.01;

const DOCS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs");
/// The part of docs/benchmarks.md between these lines is the table's.
const MARKS: [&str; 2] = ["<!-- results begin -->\n", "<!-- results end -->"];

pub struct Report {
    /// The machine and the documents.
    conditions: Vec<String>,
    /// How this run draws and times its queries.
    method: String,
    /// The suite that is running.
    current: Record,
    records: PathBuf,
    out: PathBuf,
    publish: bool,
}

/// The results of one suite.
#[derive(Default, Serialize, Deserialize)]
struct Record {
    notes: Vec<String>,
    tables: Vec<Table>,
    agreements: Vec<Agreement>,
    failures: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct Table {
    title: String,
    rows: Vec<Row>,
}

/// How the answers of two contenders to the same tasks compare.
#[derive(Default, Serialize, Deserialize)]
pub struct Agreement {
    pub between: String,
    pub answers: usize,
    /// Among answers that are compared whole, where any difference is a failure.
    #[serde(default)]
    pub answers_differing: usize,
    pub counts_differing: usize,
    pub scores_differing: usize,
    /// As a share of the larger answer.
    pub largest_difference: f64,
    /// The task with that difference.
    pub example: Option<Value>,
}

impl Agreement {
    pub fn new(first: &str, other: &str, answers: usize) -> Self {
        Agreement { between: format!("{first} and {other}"), answers, ..Agreement::default() }
    }
}

impl Report {
    pub fn new(dataset: &Dataset, options: &Options) -> Self {
        let (schema, data) = (&dataset.schema, &options.data);
        let (texts, keywords, integers) = (&schema.texts, &schema.keywords, &schema.integers);
        let conditions = vec![
            format!("Machine: {}", machine()),
            format!("Documents: {}", dataset.description()),
            format!("Fields: text {texts:?}, keyword {keywords:?}, integer {integers:?}"),
        ];
        let origin =
            data.queries.as_ref().map_or(format!("seed {}", data.seed), |_| "queries from a file".into());
        let mut method = format!("{origin}; rounds: {}", options.rounds);
        if !options.classes.is_empty() {
            method += &format!("; only the classes {:?}", options.classes);
        }
        let (records, out) = (dataset.dir.join("results"), options.work.clone());
        Report { conditions, method, current: Record::default(), records, out, publish: options.publish }
    }

    pub fn note(&mut self, note: String) {
        eprintln!("{note}");
        self.current.notes.push(note);
    }

    /// Adds a table, and prints it at once: a whole run takes minutes.
    pub fn table(&mut self, title: &str, mut rows: Vec<Row>) {
        rows.retain(|row| !row.is_empty());
        if !rows.is_empty() {
            let table = Table { title: title.to_owned(), rows };
            print(&markdown::table(&table));
            self.current.tables.push(table);
        }
    }

    pub fn agreement(&mut self, agreement: Agreement) {
        if agreement.answers_differing > 0 || agreement.largest_difference > MOST_DIFFERENCE {
            let example = agreement.example.clone().unwrap_or_default();
            self.fail(format!("The answers of {} differ: `{example}`", agreement.between));
        }
        self.current.agreements.push(agreement);
    }

    pub fn fail(&mut self, failure: String) {
        eprintln!("{failure}");
        self.current.failures.push(failure);
    }

    pub fn has_failures(&self) -> bool {
        !self.current.failures.is_empty()
    }

    /// Saves what a suite has found in place of its earlier results, and writes the whole report again.
    pub fn close(&mut self, suite: Suite) -> Result<()> {
        let mut record = std::mem::take(&mut self.current);
        record.notes.insert(0, format!("{}; {}", jiff::Timestamp::now().strftime("%F"), self.method));
        print(&markdown::footnotes(&suite.name(), &record));
        write_file(
            &self.records,
            &format!("{}.json", suite.name()),
            &serde_json::to_string_pretty(&record)?,
        )?;
        self.write()
    }

    pub fn write(&self) -> Result<()> {
        let (mut records, mut unmeasured) = (Vec::<(Suite, Record)>::new(), Vec::new());
        for &suite in Suite::value_variants() {
            let saved = fs::read(self.records.join(format!("{}.json", suite.name()))).ok();
            match saved.and_then(|saved| serde_json::from_slice(&saved).ok()) {
                Some(record) => records.push((suite, record)),
                None => unmeasured.push(suite.name()),
            }
        }
        let summary = markdown::summary(&self.conditions, &records, &unmeasured);
        let mut tables = String::new();
        for (suite, record) in &records {
            tables.extend(record.tables.iter().map(markdown::table));
            tables += &markdown::footnotes(&suite.name(), record);
        }
        let chart = chart::draw(records.iter().flat_map(|(_, record)| &record.tables));
        let image = "![Each engine's figure for each measure](results.svg)";
        write_file(&self.out, "results.md", &format!("{summary}{image}\n\n{tables}"))?;
        write_file(&self.out, "results.svg", &chart)?;
        eprintln!("wrote results.md and results.svg in {}", self.out.display());
        if self.publish {
            let docs = Path::new(DOCS);
            let page =
                fs::read_to_string(docs.join("benchmarks.md")).context("cannot read docs/benchmarks.md")?;
            let digests: String = records.iter().map(|(suite, record)| digest::of(*suite, record)).collect();
            let page = with_results(&page, &(summary + &digests));
            let page = page.with_context(|| format!("docs/benchmarks.md lacks the lines {MARKS:?}"))?;
            write_file(docs, "benchmarks.md", &page)?;
            write_file(docs, "benchmarks.svg", &chart)?;
        }
        Ok(())
    }
}

fn with_results(page: &str, results: &str) -> Option<String> {
    let [begin, end] = MARKS;
    let (before, rest) = page.split_once(begin)?;
    Some(format!("{before}{begin}\n{results}{end}{}", rest.rsplit_once(end)?.1))
}

fn write_file(dir: &Path, name: &str, content: &str) -> Result<()> {
    let written = fs::create_dir_all(dir).and_then(|()| fs::write(dir.join(name), content));
    written.with_context(|| format!("cannot write {name} in {}", dir.display()))
}

fn machine() -> String {
    let fact = |file: &str, key: &str| {
        let text = fs::read_to_string(file).ok()?;
        text.lines().find_map(|line| Some(line.strip_prefix(key)?.split_once(':')?.1.trim().to_owned()))
    };
    let model = fact("/proc/cpuinfo", "model name").unwrap_or(std::env::consts::ARCH.into());
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let memory =
        fact("/proc/meminfo", "MemTotal").and_then(|size| size.strip_suffix(" kB")?.parse::<f64>().ok());
    let memory =
        memory.map(|kibibytes| format!("{:.0} GiB, ", kibibytes / f64::from(1 << 20))).unwrap_or_default();
    format!("{model}, {cores} cores, {memory}{}", std::env::consts::OS)
}

/// A closed pipe must not end the run: the files have everything.
fn print(text: &str) {
    let _ = std::io::stdout().write_all(text.as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    fn report_in(dir: &Path) -> Report {
        let (conditions, method, current) = Default::default();
        Report { conditions, method, current, records: dir.join("results"), out: dir.into(), publish: false }
    }

    #[test]
    fn separate_runs_add_up_and_a_rerun_replaces_only_its_own_suite() -> Result<()> {
        let dir = tempfile::tempdir()?;
        for (suite, measure) in [(Suite::Load, "stale"), (Suite::Shards, "kept"), (Suite::Load, "fresh")] {
            let mut report = report_in(dir.path());
            report.table("Title", vec![Row::new(measure, "s", [("shardwell", 1.0), ("peer", 2.0)])]);
            report.close(suite)?;
        }
        let mut report = report_in(dir.path());
        report.fail("no server".into());
        report.close(Suite::Server)?;
        for file in ["results.md", "results.svg"] {
            let text = fs::read_to_string(dir.path().join(file))?;
            assert!(text.contains("kept") && text.contains("fresh") && !text.contains("stale"), "{text}");
        }
        assert!(fs::read_to_string(dir.path().join("results.md"))?.contains("Suites that failed: server"));
        Ok(())
    }

    #[test]
    fn publishing_replaces_only_the_marked_part_of_the_page() -> Result<()> {
        let page = fs::read_to_string(Path::new(DOCS).join("benchmarks.md"))?;
        let once = with_results(&page, "figures\n").context("no marks")?;
        let twice = with_results(&once, "other figures\n").context("no marks")?;
        assert_eq!(twice, once.replace("\nfigures\n", "\nother figures\n"));
        assert!(twice.starts_with("# Benchmarks") && twice.contains("## Method"));
        Ok(())
    }
}
