//! `index --follow`, through kills and rotation.

#![cfg(unix)]

use std::fs::{self, File};
use std::io::Write;
use std::ops::Range;
use std::process::Child;
use std::time::{Duration, Instant};

use crate::support::{Sandbox, gzip, signal};

struct Follower(Child);

impl Follower {
    fn start(sandbox: &Sandbox, file: &str) -> Self {
        Self(sandbox.spawn(&["index", "log", file, "--follow", "--commit-every", "20ms"]))
    }

    fn end_with(&mut self, name: &str) -> Option<i32> {
        signal(&self.0, name);
        self.0.wait().unwrap().code()
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

fn lines(numbers: Range<u32>) -> String {
    numbers.map(|n| format!("{{\"n\":{n}}}\n")).collect()
}

fn append(sandbox: &Sandbox, name: &str, text: &str) {
    File::options()
        .append(true)
        .create(true)
        .open(sandbox.path().join(name))
        .unwrap()
        .write_all(text.as_bytes())
        .unwrap();
}

/// Waits for the last of the lines, and checks that each is there once.
#[track_caller]
fn has_lines(sandbox: &Sandbox, end: u32) {
    let started = Instant::now();
    while sandbox.run(&["count", "log"]).stdout.trim().parse().unwrap_or(0) < end
        && started.elapsed().as_secs() < 30
    {
        std::thread::sleep(Duration::from_millis(20));
    }
    let found = sandbox.run(&["export", "log", "--format", "source", "--sort", "n"]).ok().stdout;
    assert!(found == lines(0..end), "{} lines, not {end}", found.lines().count());
}

/// As logrotate does: by renaming, or by copying and cutting, and perhaps with compression.
fn rotate(sandbox: &Sandbox, turn: u32, copies: bool, compresses: bool) {
    let (log, rotated) = (sandbox.path().join("app.log"), sandbox.path().join(format!("app.log.{turn}")));
    if copies {
        fs::copy(&log, &rotated).unwrap();
    } else {
        fs::rename(&log, &rotated).unwrap();
    }
    File::create(&log).unwrap();
    if compresses {
        fs::write(format!("{}.gz", rotated.display()), gzip(fs::read(&rotated).unwrap())).unwrap();
        fs::remove_file(rotated).unwrap();
    }
}

#[test]
fn each_line_is_stored_once_across_kills_and_rotations() {
    for seed in 0..3 {
        let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(seed));
        append(&sandbox, "app.log", &lines(0..3));
        let (mut follower, mut written) = (Some(Follower::start(&sandbox, "app.log")), 3);
        has_lines(&sandbox, written);
        for turn in 0..40 {
            let more = written + random.u32(0..300);
            append(&sandbox, "app.log", &lines(std::mem::replace(&mut written, more)..more));
            std::thread::sleep(Duration::from_millis(random.u64(0..60)));
            match random.u8(0..4) {
                0 => rotate(&sandbox, turn, random.bool(), random.bool()),
                1 => follower = None,
                _ => _ = follower.get_or_insert_with(|| Follower::start(&sandbox, "app.log")),
            }
        }
        follower.get_or_insert_with(|| Follower::start(&sandbox, "app.log"));
        has_lines(&sandbox, written);
    }
}

#[test]
fn half_a_line_waits_and_a_renamed_file_is_read_to_its_end_and_the_place_outlasts_a_reindex() {
    let sandbox = Sandbox::new();
    append(&sandbox, "app.log", &(lines(0..2) + "{\"n\""));
    let mut follower = Follower::start(&sandbox, "app.log");
    has_lines(&sandbox, 2);
    fs::rename(sandbox.path().join("app.log"), sandbox.path().join("elsewhere")).unwrap();
    append(&sandbox, "app.log", &lines(3..5));
    append(&sandbox, "elsewhere", ":2}\n");
    has_lines(&sandbox, 5);
    assert_eq!(follower.end_with("TERM"), Some(0));

    sandbox.run(&["reindex", "log", "--shards", "2"]).ok();
    append(&sandbox, "app.log", &lines(5..6));
    let _follower = Follower::start(&sandbox, "app.log");
    has_lines(&sandbox, 6);
}

#[test]
fn pipe_is_committed_as_it_goes_and_at_ctrl_c() {
    let sandbox = Sandbox::new();
    let mut follower = Follower::start(&sandbox, "-");
    let mut pipe = follower.0.stdin.take().unwrap();
    pipe.write_all(lines(0..2).as_bytes()).unwrap();
    has_lines(&sandbox, 2);
    pipe.write_all(lines(2..4).trim_end().as_bytes()).unwrap();
    assert_eq!(follower.end_with("INT"), Some(0));
    has_lines(&sandbox, 4);

    sandbox.feed(&["index", "plain", "-", "--follow"], "a line\nanother").ok().prints("2 created");
    assert_eq!(sandbox.json(&["count", "plain", "--since", "1h"])["count"], 2);
}

#[test]
fn what_is_not_lines_cannot_be_followed() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "a,b\n");
    sandbox.write("a.gz", b"\x1f\x8b\x08");
    for file in ["a.csv", "a.gz", "."] {
        sandbox.run(&["index", "log", file, "--follow"]).exits(2);
    }
    sandbox.run(&["index", "log", "missing.log", "--follow"]).exits(1).says("missing.log");
    assert!(!sandbox.index_path("log").exists());
}

#[test]
fn file_under_two_names_is_refused_since_its_lines_would_be_doubled() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", "a line\n");
    sandbox.run(&["index", "log", "a.log", "./a.log", "--follow"]).exits(2).says("named twice");
}
