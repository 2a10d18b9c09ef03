//! What a load says of values that searches would treat otherwise than they look.

use super::load;
use crate::support::{Run, Sandbox};

fn load_strings(values: &[&str]) -> (Sandbox, Run) {
    let file: String = values.iter().map(|value| format!("{{\"v\":\"{value}\"}}\n")).collect();
    let (sandbox, run) = load("a.ndjson", file, &[]);
    (sandbox, run.ok())
}

/// Runs the command of the first hint, as a shell would.
#[cfg(unix)]
#[track_caller]
fn follow_hint(sandbox: &Sandbox, run: &Run) {
    let command = run.stderr.lines().find_map(|line| line.split_once(", run: ")).expect(&run.stderr).1;
    let command = command.replace("| shardwell ", &format!("| '{}' ", crate::support::BINARY));
    Run::of(sandbox.program("sh").args(["-c", &command]), b"").ok();
}

#[cfg(unix)]
#[test]
fn dates_as_text_come_with_a_command_that_makes_them_dates() {
    for values in [
        &["2024-01-09 10:00:00", "2024-03-01 10:00:00", ""][..],
        &["2024-01-09 10:00", "2024-03-01 10:00:00.123456+01:00", "2024-03-02"],
        &["2024-01-09 10:00:00 UTC", "2024-03-01 10:00:00 +0100", "2024-03-01 10:00:00.5+00"],
        &["2024-01-09", "2024-03-01 10:00:00"],
        &["2024/01/09", "2024/3/1 9:05"],
        &["09.01.2024", "01.03.2024"],
        &["01/09/2024", "03/25/2024 1:05 PM"],
        &["09/01/2024", "25/03/2024"],
        &["Jan 9, 2024", "1 March 2024"],
        &["Tue, 09 Jan 2024 10:00:00 GMT", "01/Mar/2024:10:00:00 +0000", "Fri Mar 01 10:00:00 +0000 2024"],
    ] {
        let (sandbox, run) = load_strings(values);
        follow_hint(&sandbox, &run.says("\"v\" is text"));
        assert_eq!(sandbox.count("things", "v:<2024-02-01"), 1, "{values:?}");
        assert_eq!(sandbox.count("things", &format!("v.keyword:\"{}\"", values[0])), 1);
    }
    load_strings(&["03/04/2024"]).1.says("day comes first").says("month comes first");
}

#[cfg(unix)]
#[test]
fn quoted_numbers_come_with_a_command_that_makes_them_numbers() {
    for values in [&["9", "25", "100", ""][..], &["-9", "49.5", "50.5"]] {
        let (sandbox, run) = load_strings(values);
        follow_hint(&sandbox, &run.says("numbers in quotes"));
        assert_eq!(sandbox.count("things", "v:<50"), 2);
    }
    let run = load_strings(&["9", "25", "n/a"]).1.says("\"n/a\"");
    assert!(!run.stderr.contains("reindex"), "{run:?}");
}

#[test]
fn codes_words_and_keys_get_no_warning() {
    load_strings(&["10115", "00501"]).1.quiet();
    load_strings(&["oak", "1984", "ash"]).1.quiet();
    load("a.ndjson", r#"{"id":"1"}"#, &["--id-field", "id"]).1.ok().quiet();
}

#[cfg(unix)]
#[test]
fn values_past_ignore_above_are_counted_and_can_be_taken_in() {
    let long = "x".repeat(257);
    for (name, file) in
        [("a.csv", format!("n,a.v\n1,{long}\n")), ("a.json", format!(r#"{{"a":{{"v":"{long}"}}}}"#))]
    {
        let (sandbox, run) = load(name, file, &[]);
        follow_hint(&sandbox, &run.ok().says(r#""a.v.keyword" leaves out 1 value of over 256"#));
        assert_eq!(sandbox.count("things", &format!("a.v.keyword:{long}")), 1);
    }
    load_strings(&[&long[1..]]).1.quiet();
}

#[test]
fn fractions_of_a_millisecond_are_pointed_out() {
    load_strings(&["2024-03-01T10:00:00Z", "2024-03-01T10:00:00.000900Z"]).1.says("1 value with fractions");
    load("a.csv", "n,at\n1,2024-03-01 10:00:00.1234\n", &[]).1.ok().says("millisecond");
    load_strings(&["2024-03-01T10:00:00.123000Z"]).1.quiet();
}

#[test]
fn values_that_a_guessed_type_bends_are_pointed_out() {
    load("a.json", "{\"v\":\"2024-03-01\"}\n{\"v\":1709287200}", &[]).1.ok().says("1970");
    load("a.json", "{\"v\":true}\n{\"v\":\"\"}", &[]).1.ok().says("as false");
}
