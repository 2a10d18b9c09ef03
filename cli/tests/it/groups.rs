//! `count --by`, `--where`, `--since`, and hits as tables.

use serde_json::json;

use crate::support::Sandbox;

const FLIGHTS: &str = "carrier,origin,delay,day,note
UA,JFK,10,2025-01-31,=1+1
AA,JFK,-5,2025-01-02,\"a \"\"b\"\": c*\"
UA,LGA,21,2025-03-01,
UA,JFK,,2025-03-02,
,LGA,7,2025-03-03,
";

fn flights(shards: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("flights.csv", FLIGHTS);
    sandbox.run(&["index", "flights", "flights.csv", "--shards", shards]).ok();
    sandbox
}

#[track_caller]
fn csv(sandbox: &Sandbox, line: &str) -> String {
    let args: Vec<_> = line.split(' ').chain(["--format", "csv"]).collect();
    sandbox.run(&args).ok().stdout.trim_end().replace('\n', " | ")
}

#[test]
fn groups_go_by_falling_count_and_histograms_by_key_with_measures_in_the_order_given() {
    for sandbox in ["1", "3"].map(flights) {
        for (flags, rows) in [
            (
                "--by carrier --max delay --avg delay --distinct origin --median delay --sum delay",
                "carrier,count,max_delay,avg_delay,distinct_origin,median_delay,sum_delay | UA,3,21,15.5,2,15.5,31 | AA,1,-5,-5,1,-5,-5 | ,1,7,7,1,7,7",
            ),
            ("--by Carrier --by origin --top 2", "Carrier,origin,count | UA,JFK,2 | AA,JFK,1"),
            (
                "--by day:month --min day",
                "day,count,min_day | 2025-01,2,2025-01-02T00:00:00Z | 2025-03,3,2025-03-01T00:00:00Z",
            ),
            ("--by delay:10", "delay,count | -10,1 | 0,1 | 10,1 | 20,1 | ,1"),
            ("--by origin,day:month", "origin,day,count | JFK,2025-01,2 | JFK,2025-03,1 | LGA,2025-03,2"),
            ("origin:lga --avg delay", "count,avg_delay | 2,14"),
            ("--by note --where delay>9", "note,count | '=1+1,1 | ,1"),
        ] {
            assert_eq!(csv(&sandbox, &format!("count flights {flags}")), rows);
        }
    }
}

#[test]
fn groups_print_with_bars_or_as_json_and_come_from_a_file_too() {
    let sandbox = flights("1");
    sandbox
        .run(&["count", "--file", "flights.csv", "--by", "carrier", "--top", "1"])
        .ok()
        .prints("█")
        .prints("And 2 smaller groups");
    let reply = sandbox.json(&["count", "flights", "--by", "origin", "--min", "delay"]);
    let groups = json!([{"origin": "JFK", "count": 3, "min_delay": -5}, {"origin": "LGA", "count": 2, "min_delay": 7}]);
    assert_eq!(reply, json!({"count": 5, "groups": groups, "other_groups": 0}));
    for (flags, message) in [
        (["--by", "carier"], r#"did you mean "carrier""#),
        (["--avg", "origin"], "needs numbers"),
        (["--by", "day:fortnight"], "not a step of time"),
        (["--by", "origin:10"], "has no steps"),
    ] {
        sandbox.run(&[&["count", "flights"], &flags[..]].concat()).exits(1).says(message);
    }
}

#[test]
fn every_group_comes_once_when_there_are_more_than_a_page() {
    let sandbox = Sandbox::new();
    let rows: String = (0..50_010).chain([50_005]).map(|n| format!("{{\"n\":{n}}}\n")).collect();
    sandbox.feed(&["index", "many", "-"], rows).ok();
    assert_eq!(
        sandbox.run(&["count", "many", "--by", "n", "--format", "csv"]).ok().stdout.lines().count(),
        50_011
    );
    assert_eq!(csv(&sandbox, "count many --by n --top 2"), "n,count | 50005,2 | 0,1");
    let sorted = sandbox.run(&["export", "many", "--sort", "n:desc", "--format", "source"]).ok().stdout;
    let numbers: Vec<u32> = sorted.lines().map(|line| line[5..line.len() - 1].parse().unwrap()).collect();
    assert!(numbers.len() == 50_011 && numbers.is_sorted_by(|a, b| a >= b));
}

#[test]
fn conditions_are_exact_and_need_no_escaping() {
    let sandbox = flights("2");
    for (flags, count) in [
        (&["--where", r#"note=a "b": c*"#][..], 1),
        (&["--where", "carrier=ua"], 0),
        (&["--where", "carrier=UA", "--where", "origin!=JFK"], 1),
        (&["--where", "delay=-5"], 1),
        (&["--where", "day<=2025-01-31"], 2),
        (&["--since", "2025-03-02", "jfk"], 1),
        (&["--since", "1h"], 0),
        (&["--since", "day=100y"], 5),
    ] {
        assert_eq!(sandbox.json(&[&["count", "flights"], flags].concat())["count"], count, "{flags:?}");
    }
    sandbox.run(&["count", "flights", "--where", "carrier"]).exits(2);
    sandbox.run(&["count", "flights", "--where", "delay=soon"]).exits(1);
    sandbox.run(&["delete", "flights", "--where", "carier=UA"]).exits(1);
    sandbox.run(&["delete", "flights", "1", "--where", "carrier=UA"]).exits(2);
    sandbox
        .run(&["delete", "flights", "--where", "carrier=UA", "--since", "2025-02-01"])
        .ok()
        .prints("Deleted 2 documents");
}

#[test]
fn hits_print_as_rows_in_the_order_of_their_fields() {
    let sandbox = flights("2");
    let rows = csv(
        &sandbox,
        "search flights --where origin=JFK --sort carrier,day:desc --fields note,delay,carrier",
    );
    assert_eq!(rows, r#"note,delay,carrier | "a ""b"": c*",-5,AA | ,,UA | '=1+1,10,UA"#);
    let table = sandbox.run(&[
        "search",
        "flights",
        "lga",
        "--sort",
        "delay",
        "--fields",
        "delay,day",
        "--format",
        "table",
    ]);
    table.ok().prints("delay  day\n    7  2025-03-03\n   21  2025-03-01\n\n2 hits");
    let export = csv(&sandbox, "export flights --since 2025-03-01 --sort delay:desc --fields delay");
    assert!(export.find(",21").unwrap() < export.find(",7\r").unwrap(), "{export}");
}

#[test]
fn key_whose_name_another_column_has_is_numbered() {
    let count = ["count", "--file", "-", "--by", "count,at:month,at:day", "--json"];
    let reply = Sandbox::new().feed(&count, r#"{"count": 7, "at": "2020-01-02"}"#).ok().json();
    assert_eq!(reply["groups"], json!([{"count_2": 7, "at": "2020-01", "at_2": "2020-01-02", "count": 1}]));
}
