//! The commands that the README and the docs show are run, each page in a directory of its own.
//!
//! A block marked `sh` must succeed. In a block marked `console`, a line that begins with `$ ` is a command
//! and the lines under it are its output: times and sizes may differ, and `…` stands for any text, or alone
//! on a line for any lines. Commands that build, test, serve or need a cluster are skipped.

#![cfg(unix)]

use std::fs;
use std::path::Path;

use regex::Regex;

use crate::support::{BINARY, Run, Sandbox};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Parts one command's output from the next one's.
const SEPARATOR: char = '\x1e';

struct Example {
    command: String,
    output: Option<Vec<String>>,
}

fn examples(page: &str) -> Vec<Example> {
    let mut examples: Vec<Example> = Vec::new();
    let mut block = "";
    for line in page.replace("\\\n", "").lines() {
        if let Some(language) = line.strip_prefix("```") {
            block = ["sh", "console"].into_iter().find(|known| *known == language).unwrap_or("");
        } else if block == "sh" && !line.is_empty() && !line.starts_with('#') {
            examples.push(Example { command: line.to_owned(), output: None });
        } else if block == "console" {
            match line.strip_prefix("$ ") {
                Some(command) => {
                    examples.push(Example { command: command.to_owned(), output: Some(Vec::new()) })
                }
                None => examples.last_mut().unwrap().output.as_mut().unwrap().push(line.to_owned()),
            }
        }
    }
    for example in &mut examples {
        example.command = example.command.replace("cargo run --profile quick --", "shardwell");
    }
    let skipped =
        Regex::new(r"^(cargo|git|cd|curl|\.ci/|benches/)|shardwell serve|--follow|https?://").unwrap();
    examples.retain(|example| !skipped.is_match(&example.command));
    examples
}

/// Without what changes from run to run, and the padding that depends on it.
fn steady(line: &str) -> String {
    let measure = Regex::new(r"(under )?[\d.,]+ (µs|ms|s|B|[KMGT]iB)\b|[█▏▎▍▌▋▊▉]+").unwrap();
    measure.replace_all(line, "#").split_whitespace().collect::<Vec<_>>().join(" ")
}

fn assert_shows(expected: &[String], actual: &str, command: &str) {
    let pattern: String = expected
        .iter()
        .map(|line| match steady(line).as_str() {
            "…" => r"(.*\n)*".to_owned(),
            line => regex::escape(line).replace('…', ".*") + r"\n",
        })
        .collect();
    let steadied: String = actual.lines().map(|line| steady(line) + "\n").collect();
    assert!(Regex::new(&format!("^{pattern}$")).unwrap().is_match(&steadied), "$ {command}\n{actual}");
}

fn run_page(path: &str) {
    let examples = examples(&fs::read_to_string(Path::new(ROOT).join(path)).unwrap());
    assert!(!examples.is_empty(), "{path} shows no command");
    let sandbox = Sandbox::new();
    for folder in ["data", "engine"] {
        std::os::unix::fs::symlink(Path::new(ROOT).join(folder), sandbox.path().join(folder)).unwrap();
    }
    let mut script = "exec 2>&1\nshardwell() { \"$BINARY\" \"$@\"; }\n".to_owned();
    for example in &examples {
        script += &format!("{}\nprintf '{SEPARATOR}%s{SEPARATOR}' $?\n", example.command);
    }
    let run = Run::of(sandbox.program("sh").args(["-c", &script]).env("BINARY", BINARY), b"").ok();
    let parts: Vec<_> = run.stdout.split(SEPARATOR).collect();
    assert_eq!(parts.len(), 2 * examples.len() + 1, "{}", run.stdout);
    for (example, result) in examples.iter().zip(parts.chunks(2)) {
        let shown = example.output.as_deref().unwrap_or_default();
        let fails = shown.iter().any(|line| line.starts_with("error:"));
        assert_eq!(result[1] != "0", fails, "$ {}\n{}", example.command, result[0]);
        if !shown.is_empty() {
            assert_shows(shown, result[0], &example.command);
        }
    }
}

#[test]
fn getting_started_commands_work() {
    run_page("docs/getting-started.md");
}

#[test]
fn command_reference_examples_work() {
    run_page("docs/commands.md");
}

#[test]
fn deleting_commands_work() {
    run_page("docs/deleting.md");
}

#[test]
fn paging_commands_work() {
    run_page("docs/paging.md");
}

#[test]
fn routing_commands_work() {
    run_page("docs/routing.md");
}

#[test]
fn reindex_commands_work() {
    run_page("docs/reindex.md");
}

#[test]
fn input_commands_work() {
    run_page("docs/input.md");
}

#[test]
fn vector_commands_work() {
    run_page("docs/vectors.md");
}

#[test]
fn folder_and_log_commands_work() {
    run_page("docs/folders.md");
    run_page("docs/logs.md");
}

#[test]
fn grouping_commands_work() {
    run_page("docs/groups.md");
}

#[test]
fn storage_commands_work() {
    run_page("docs/storage.md");
}

#[test]
fn durability_commands_work() {
    run_page("docs/durability.md");
}

#[test]
fn readme_commands_work() {
    run_page("README.md");
}
