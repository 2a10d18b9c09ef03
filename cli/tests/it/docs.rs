//! The README and the pages under `docs/`: their commands are run, each page in a directory of its own, and their
//! links lead somewhere. The library guide's examples are doctests of `shardwell-ingest`.
//!
//! A block marked `sh` must succeed. In a block marked `console`, a line that begins with `$ ` is a command
//! and the lines under it are its output: times and sizes may differ, and `…` stands for any text, or alone
//! on a line for any lines. Commands that build, install or test are skipped.

#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;

use crate::server::Server;
use crate::support::{BINARY, Run, Sandbox};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// Their commands need a server, a cluster, the benchmarks' peers or the Python package.
const PAGES_RUN_APART: [&str; 4] = ["server.md", "clusters.md", "benchmarks.md", "python.md"];

/// Parts one command's output from the next one's.
const SEPARATOR: char = '\x1e';

/// A follower of a file never ends by itself, so it is stopped at its first commit.
const PRELUDE: &str = r#"exec 2>&1
journalctl() { echo '2025-03-04T10:15:02+0100 host sshd[7]: Server listening'; }
shardwell() {
    if [ "$4" != --follow ] || [ "$3" = - ]; then "$BINARY" "$@"; return; fi
    "$BINARY" "$@" &
    while kill -0 $! && ! "$BINARY" count "$2" 2>&1 | grep -q '^[1-9]'; do sleep 0.1; done
    kill $! && wait $!
}
"#;

struct Example {
    command: String,
    output: Vec<String>,
}

fn pages() -> Vec<PathBuf> {
    let files = fs::read_dir(Path::new(ROOT).join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = files.filter(|file| file.extension().is_some_and(|extension| extension == "md"));
    pages.chain([Path::new(ROOT).join("README.md")]).collect()
}

fn examples(page: &Path) -> Vec<Example> {
    let text = fs::read_to_string(page).unwrap().replace("\\\n", "");
    let mut examples: Vec<Example> = Vec::new();
    let mut lines = text.lines();
    let mut block = "";
    while let Some(line) = lines.next() {
        if let Some(language) = line.strip_prefix("```") {
            let is_known = ["", "sh", "console", "text", "toml", "python"].contains(&language)
                || language == "rust" && page.ends_with("library.md");
            assert!(is_known, "{}: nothing runs a block marked {language}", page.display());
            block = language;
            continue;
        }
        let mut command = match (block, line.strip_prefix("$ ")) {
            ("console", Some(command)) => command.replace("cargo run --profile quick --", "shardwell"),
            ("console", None) => {
                examples.last_mut().unwrap().output.push(line.to_owned());
                continue;
            }
            ("sh", _) if !line.is_empty() && !line.starts_with('#') => line.to_owned(),
            _ => continue,
        };
        if command.ends_with("<<'JSON'") {
            let input: Vec<_> = lines.by_ref().take_while(|line| *line != "JSON").collect();
            command += &format!("\n{}\nJSON", input.join("\n"));
        }
        examples.push(Example { command, output: Vec::new() });
    }
    examples.retain(|example| !["cargo ", "pip "].iter().any(|tool| example.command.starts_with(tool)));
    examples
}

/// Without what changes from run to run, and the padding that depends on it.
fn steady(line: &str) -> String {
    static MEASURE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(under )?[\d.,]+ (µs|ms|s|B|[KMGT]iB)\b|[█▏▎▍▌▋▊▉]+").unwrap());
    MEASURE.replace_all(line, "#").split_whitespace().collect::<Vec<_>>().join(" ")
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

fn run(sandbox: &Sandbox, examples: &[Example]) {
    for folder in ["data", "engine"] {
        std::os::unix::fs::symlink(Path::new(ROOT).join(folder), sandbox.path().join(folder)).unwrap();
    }
    let mut script = PRELUDE.to_owned();
    for example in examples {
        script += &format!("{}\nprintf '{SEPARATOR}%s{SEPARATOR}' $?\n", example.command);
    }
    let run = Run::of(sandbox.program("sh").args(["-c", &script]).env("BINARY", BINARY), b"").ok();
    let parts: Vec<_> = run.stdout.split(SEPARATOR).collect();
    assert_eq!(parts.len(), 2 * examples.len() + 1, "{}", run.stdout);
    for (example, result) in examples.iter().zip(parts.chunks(2)) {
        let fails = example.output.iter().any(|line| line.starts_with("error:"));
        assert_eq!(result[1] != "0", fails, "$ {}\n{}", example.command, result[0]);
        if !example.output.is_empty() {
            assert_shows(&example.output, result[0], &example.command);
        }
    }
}

#[test]
fn commands_print_what_their_pages_show() {
    let mut commands = 0;
    for page in pages().iter().filter(|page| !PAGES_RUN_APART.iter().any(|name| page.ends_with(name))) {
        println!("{}", page.display());
        let examples = examples(page);
        run(&Sandbox::new(), &examples);
        commands += examples.len();
    }
    assert!(commands > 100, "only {commands} commands were found");
}

/// The requests go to a free port, and without curl, since the tests need only Rust.
#[test]
fn requests_of_the_server_page_succeed() {
    let examples = examples(&Path::new(ROOT).join("docs/server.md"));
    assert_eq!(examples[0].command, "shardwell serve &");
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox);
    let curl = Regex::new(r"^curl (?:-X (\w+) )?'localhost:9200([^']*)'(?: --json '(.*)')?$").unwrap();
    for Example { command, .. } in &examples[1..] {
        let parts = curl.captures(command).expect(command);
        let part = |number, default| parts.get(number).map_or(default, |part| part.as_str());
        let reply = server.send(&format!("{} {}", part(1, "GET"), &parts[2]), part(3, ""));
        assert!(reply.status < 300, "$ {command}\n{}", reply.text);
    }
    assert_eq!(server.count("books"), 1);
}

/// `.ci/cluster` runs the tests that have this module's name in theirs.
mod cluster {
    use super::*;
    use crate::cluster::{Remote, node};

    #[test]
    #[ignore = "needs a cluster"]
    fn commands_of_the_clusters_page_succeed() {
        let (sandbox, remote) = (Sandbox::with_books(), Remote::new());
        sandbox.run(&["rename", "books", &remote.name]).ok();
        let host = Regex::new(r"https://\w+\.example:9200").unwrap();
        let mut examples = examples(&Path::new(ROOT).join("docs/clusters.md"));
        for example in &mut examples {
            example.command = host.replace_all(&example.command, node()).replace("books", &remote.name);
        }
        run(&sandbox, &examples);
        assert_eq!(sandbox.count(&format!("{}-copy", remote.name), "*"), 100);
    }
}

/// The file that each of a page's relative links leads to, and the anchor in it.
fn links(page: &Path) -> Vec<(PathBuf, Option<String>)> {
    static LINK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\]\(([\w./-]*)(?:#([\w-]+))?\)").unwrap());
    let text = fs::read_to_string(page).unwrap();
    let target = |link: regex::Captures| {
        let file = if link[1].is_empty() { page.to_owned() } else { page.with_file_name(&link[1]) };
        (file, link.get(2).map(|anchor| anchor.as_str().to_owned()))
    };
    LINK.captures_iter(&text).map(target).collect()
}

/// As GitHub makes them of the headings.
fn anchors(page: &Path) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "")
    };
    fs::read_to_string(page).unwrap().lines().filter(|line| line.starts_with('#')).map(anchor).collect()
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let mut broken = Vec::new();
    for page in pages() {
        for (file, anchor) in links(&page) {
            if !file.exists() || anchor.as_ref().is_some_and(|anchor| !anchors(&file).contains(anchor)) {
                broken.push(format!("{}: {} {anchor:?}", page.display(), file.display()));
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
}

#[test]
fn readme_links_to_every_page() {
    let readme = Path::new(ROOT).join("README.md");
    let linked = links(&readme);
    for page in pages().iter().filter(|page| **page != readme) {
        assert!(linked.iter().any(|(file, _)| file == page), "{}", page.display());
    }
}
