//! Colour, alignment, control characters, pipes and help.

use serde_json::json;

use crate::support::{Run, Sandbox};

#[test]
fn matches_are_coloured_only_when_colour_is_on() {
    let sandbox = Sandbox::with_books();
    let args = ["search", "books", "whale"];
    sandbox.run(&args).ok().prints("the white whale that took");
    Run::of(sandbox.command(&args).env("CLICOLOR_FORCE", "1"), b"")
        .ok()
        .prints("white \x1b[33m\x1b[1mwhale\x1b[0m that");
}

#[test]
fn control_characters_are_shown_and_not_sent() {
    const ACTIVE: &str = "x\x1b[2J\u{9b}\u{202e}\x07";
    let sandbox = Sandbox::new();
    sandbox.load(
        "odd",
        &json!({"id": ACTIVE, "title": ACTIVE, ACTIVE: [ACTIVE]}).to_string(),
        &["--routing-field", "title"],
    );
    sandbox.write("aggs.json", json!({"aggs": {ACTIVE: {"terms": {"field": "title.keyword"}}}}).to_string());
    sandbox.write("unknown.json", json!({ACTIVE: 1}).to_string());
    let commands: [&[&str]; 9] = [
        &["search", "odd", "x", "--body", "aggs.json"],
        &["search", "odd", "--body", "unknown.json"],
        &["search", "odd", "--body", ACTIVE],
        &["get", "odd", ACTIVE, "--routing", ACTIVE],
        &["get", "odd", ACTIVE],
        &["stats", "odd"],
        &["mapping", "odd"],
        &["route", "odd", ACTIVE],
        &["analyze", ACTIVE, "--analyzer", "keyword"],
    ];
    for args in commands {
        let run = sandbox.run(args);
        let shown = run.stdout + &run.stderr;
        assert!(
            shown.contains("[2J") && !shown.contains(['\x1b', '\u{9b}', '\u{202e}', '\x07']),
            "{args:?}: {shown:?}"
        );
    }
}

#[test]
fn tables_align_wide_characters() {
    let run = Sandbox::new().run(&["analyze", "红楼梦 dream", "--analyzer", "whitespace"]).ok();
    assert_eq!(
        run.stdout,
        "position  token   start  end\n       0  红楼梦      0    3\n       1  dream       4    9\n"
    );
}

#[test]
fn closed_pipe_ends_quietly_and_keeps_the_status() {
    let sandbox = Sandbox::with_books();
    let run = |args: &[&str]| {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        sandbox.command(args).stdout(writer).output().unwrap()
    };
    for args in [
        &["export", "books"][..],
        &["export", "books", "--format", "csv"],
        &["search", "books"],
        &["completions", "zsh"],
    ] {
        let output = run(args);
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()), "{args:?}");
    }
    assert_eq!(run(&["delete", "books", "0"]).status.code(), Some(1));
}

#[cfg(target_os = "linux")]
#[test]
fn full_disk_under_standard_output_is_an_error() {
    let sandbox = Sandbox::with_books();
    for command in ["export", "count"] {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let output = sandbox.command(&[command, "books"]).stdout(full).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        assert!(String::from_utf8(output.stderr).unwrap().contains("standard output"));
    }
}

#[test]
fn every_command_has_examples_and_completions() {
    let sandbox = Sandbox::new();
    let help = sandbox.run(&["--help"]).ok().stdout;
    let listed = help.split_once("Commands:\n").unwrap().1.lines().take_while(|line| !line.is_empty());
    let commands: Vec<_> = listed
        .filter_map(|line| line.strip_prefix("  ")?.split(' ').next())
        .filter(|name| !["", "help"].contains(name))
        .collect();
    assert!(commands.len() > 20, "{commands:?}");
    let script = sandbox.run(&["completions", "bash"]).ok().stdout;
    for command in commands {
        sandbox.run(&[command, "--help"]).ok().prints("Example");
        assert!(script.contains(command));
    }
    sandbox.run(&[]).exits(2);
}

/// `script` gives the command a real terminal.
#[cfg(target_os = "linux")]
#[test]
fn terminal_gets_colour_a_question_and_escaped_json() {
    let sandbox = Sandbox::new();
    if sandbox.program("script").arg("--version").output().is_err() {
        return eprintln!("skipped: the program `script` is not installed");
    }
    sandbox.load("odd", "{\"id\":\"1\",\"title\":\"oak \u{9b}2J\"}", &[]);
    let typed = |line: &str, answer: &str| {
        let mut script = sandbox.program("script");
        script
            .args(["-qec", line, "/dev/null"])
            .env("TERM", "xterm")
            .env("SHELL", "/bin/sh")
            .env("SW", crate::support::BINARY);
        Run::of(&mut script, answer.as_bytes())
    };
    typed(r#""$SW" search odd oak"#, "").ok().prints("\x1b[33m");
    assert!(!typed(r#"NO_COLOR=1 "$SW" search odd oak"#, "").ok().prints("oak").stdout.contains('\x1b'));
    typed(r#""$SW" export odd"#, "").ok().prints(r"oak \u009b2J");
    typed(r#""$SW" get odd 1 --json"#, "").ok().prints(r"oak \u009b2J");
    typed(r#""$SW" drop odd"#, "\n").exits(1).prints("1 document for good?");
    typed(r#""$SW" drop odd"#, "y\n").ok();
    assert!(!sandbox.index_path("odd").exists());
}
