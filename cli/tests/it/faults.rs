//! The command under kills, a full disk, other processes and a read-only directory.

#![cfg(unix)]

use std::io::{BufRead, BufReader, Write};
use std::process::Child;
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::support::{BINARY, Run, Sandbox, numbered};

fn finish(child: Child) -> Run {
    child.wait_with_output().unwrap().into()
}

/// Runs a shell script as root of a user and mount namespace, where it may mount; `None` if there is none.
fn with_mounts(sandbox: &Sandbox, script: &str) -> Option<Run> {
    let unshared = |script: &str| {
        sandbox.program("unshare").args(["-Urm", "sh", "-c", script]).env("SW", BINARY).output()
    };
    fs::create_dir(sandbox.path().join("disk")).unwrap();
    if !unshared("mount -t tmpfs none disk").is_ok_and(|output| output.status.success()) {
        // Not `eprintln!`, which the test harness would hide.
        let note = b"skipped: this system does not let `unshare -Urm` mount a file system\n";
        std::io::stderr().write_all(note).unwrap();
        return None;
    }
    Some(unshared(script).unwrap().into())
}

/// Kills a command at moments spread over the time that it takes, and checks the index after each.
fn kill_throughout(sandbox: &Sandbox, args: &[&str], prepare: impl Fn(), check: impl Fn()) {
    const KILLS: u32 = 8;
    prepare();
    let started = Instant::now();
    sandbox.run(args).ok();
    let whole = started.elapsed();
    for kill in 1..=KILLS {
        prepare();
        let mut child = sandbox.spawn(args);
        thread::sleep(whole * kill / KILLS);
        child.kill().unwrap();
        child.wait().unwrap();
        sandbox.run(&["verify", args[1]]).ok();
        check();
    }
}

#[test]
fn killed_load_is_whole_or_absent_and_frees_the_lock() {
    let sandbox = Sandbox::new();
    sandbox.load("things", &numbered(0..10), &["--shards", "3"]);
    sandbox.write("more.json", numbered(10..5000));
    let reset = || _ = sandbox.run(&["delete", "things", "--query", "n:>=10"]).ok();
    let check = || assert!([10, 5000].contains(&sandbox.count("things", "*")));
    kill_throughout(&sandbox, &["index", "things", "more.json", "--id-field", "id"], reset, check);
}

#[test]
fn killed_merge_or_reindex_changes_no_document_and_a_rerun_finishes() {
    let sandbox = Sandbox::new();
    sandbox.load("things", &numbered(0..3000), &["--shards", "3"]);
    let rewrite = || _ = sandbox.load("things", &numbered(2990..3000), &[]);
    let before = sandbox.sources("things");
    let check = || assert!(sandbox.sources("things") == before);
    kill_throughout(&sandbox, &["merge", "things"], rewrite, check);
    let reindex = ["reindex", "things", "--shards", "5"];
    kill_throughout(&sandbox, &reindex, || {}, check);
    sandbox.run(&reindex).ok();
    check();
}

#[test]
fn full_disk_keeps_the_last_commit_and_the_load_works_once_there_is_room() {
    let sandbox = Sandbox::new();
    sandbox.write("few.json", numbered(0..10));
    sandbox.write("many.json", numbered(10..20_000));
    let script = r#"set -e; export SHARDWELL_DATA=disk
        mount -t tmpfs -o size=200k none disk
        "$SW" index things few.json --shards 2 >/dev/null
        "$SW" index things many.json || echo "status $?"
        "$SW" verify things
        "$SW" delete things --query n:0
        mount -o remount,size=50m disk
        "$SW" index things many.json >/dev/null
        "$SW" count things"#;
    if let Some(run) = with_mounts(&sandbox, script) {
        run.ok().says("No space left").prints("status 1").prints("sound: 10 documents").prints("\n19999\n");
    }
}

#[test]
fn read_only_directory_is_read_and_a_write_says_why_it_fails() {
    let sandbox = Sandbox::with_books();
    let script = r#"set -e; export SHARDWELL_DATA=disk
        mount --bind shardwell-data disk
        mount -o remount,bind,ro disk
        for command in "search books whale" "get books 11" "export books" "stats books" "verify books" list; do
            "$SW" $command >/dev/null
        done
        "$SW" backup books copy
        "$SW" delete books 11 || echo "status $?""#;
    if let Some(run) = with_mounts(&sandbox, script) {
        run.ok().prints("Backed up 100 documents").prints("status 1").says("Read-only");
    }
}

#[test]
fn second_writer_names_the_first_and_readers_do_not_wait() {
    let sandbox = Sandbox::new();
    sandbox.load("things", &numbered(0..10), &[]);
    let mut first = sandbox.spawn(&["index", "things", "-"]);
    // More than a pipe holds, so the load has the lock when this returns.
    first.stdin.as_mut().unwrap().write_all(numbered(10..20_000).as_bytes()).unwrap();
    assert_eq!(sandbox.count("things", "*"), 10);
    sandbox.run(&["delete", "things", "1"]).exits(1).says("shardwell index").says(&first.id().to_string());
    finish(first).ok();
    assert_eq!(sandbox.count("things", "*"), 20_000);
}

#[test]
fn reindex_names_the_writer_that_it_waits_for_and_takes_its_documents() {
    let sandbox = Sandbox::new();
    sandbox.load("things", &numbered(0..10), &[]);
    let mut load = sandbox.spawn(&["index", "things", "-"]);
    // More than a pipe holds, so the load has the lock when this returns.
    load.stdin.as_mut().unwrap().write_all(numbered(10..5000).as_bytes()).unwrap();
    let mut reindex = sandbox.spawn(&["reindex", "things", "--shards", "2"]);
    let mut note = String::new();
    BufReader::new(reindex.stderr.as_mut().unwrap()).read_line(&mut note).unwrap();
    assert!(note.contains("waiting") && note.contains(&format!("(process {})", load.id())), "{note}");
    finish(load).ok();
    finish(reindex).ok().prints("5,000 documents");
}

#[test]
fn loads_that_start_together_lose_nothing_that_they_acknowledge() {
    let sandbox = Sandbox::new();
    let start = |part: u32| {
        sandbox.write(&format!("{part}.json"), numbered(part * 100..part * 100 + 100));
        sandbox.spawn(&["index", "things", &format!("{part}.json")])
    };
    let runs = [0, 1, 2, 3].map(start).map(finish);
    let (done, refused): (Vec<_>, Vec<_>) = runs.into_iter().partition(|run| run.status == Some(0));
    refused.into_iter().for_each(|run| _ = run.says("shardwell index"));
    assert!(!done.is_empty());
    assert_eq!(sandbox.count("things", "*"), 100 * done.len() as u64);
}

#[test]
fn readers_get_one_answer_while_files_are_merged_away() {
    let sandbox = Sandbox::new();
    sandbox.load("things", &numbered(0..1000), &["--shards", "3"]);
    let answer = || sandbox.json(&["search", "things", "word3 word995", "--size", "20"])["hits"].clone();
    let expected = answer();
    thread::scope(|scope| {
        let writer = scope.spawn(|| {
            for _ in 0..10 {
                sandbox.load("things", &numbered(990..1000), &[]);
                sandbox.run(&["merge", "things"]).ok();
            }
        });
        while !writer.is_finished() {
            assert_eq!(answer(), expected);
            thread::sleep(Duration::from_millis(1));
        }
    });
}
