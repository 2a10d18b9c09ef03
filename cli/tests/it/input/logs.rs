//! Raw logs.

use std::fs::File;
use std::time::{Duration, SystemTime};

use super::{load, loads_as};
use crate::support::Sandbox;

const ACCESS: &str = concat!(
    r#"10.0.0.1 - ann [10/Oct/2025:13:55:36 -0700] "GET /a?q=1,2 HTTP/1.1" 200 2326 "-" "Mozilla/5.0 (X11; \"a\", b)""#,
    "\r\n\n",
    r#"shop.test:443 ::1 - - [10/Oct/2025:20:55:37 +0000] "\x16\x03" 400 - "https://a.test/" "-" 0.004"#,
    "\nnot a request\n",
    r#"proxy.test - - [10/Oct/2025:20:55:38 +0000] "POST /login HTTP/2.0" 302 0"#,
);

#[test]
fn access_log_is_typed_and_a_line_that_does_not_parse_is_kept_and_counted() {
    let lines = [
        r#"{"@timestamp":"2025-10-10T20:55:36Z","client":"10.0.0.1","user":"ann","method":"GET","path":"/a?q=1,2","protocol":"HTTP/1.1","status":200,"bytes":2326,"agent":"Mozilla/5.0 (X11; \\\"a\\\", b)"}"#,
        r#"{"@timestamp":"2025-10-10T20:55:37Z","vhost":"shop.test:443","client":"::1","request":"\\x16\\x03","status":400,"referrer":"https://a.test/","extra":"0.004"}"#,
        r#"{"@timestamp":"2025-10-10T20:55:37Z","message":"not a request"}"#,
        r#"{"@timestamp":"2025-10-10T20:55:38Z","client_host":"proxy.test","method":"POST","path":"/login","protocol":"HTTP/2.0","status":302,"bytes":0}"#,
    ];
    loads_as("access", ACCESS, &[], &lines)
        .says("read as --format nginx")
        .says("the first is access, line 4");
    let (sandbox, run) = load("access.csv", ACCESS, &["--format", "apache", "--json"]);
    assert_eq!(run.ok().json()["unparsed"], 1);
    assert_eq!(sandbox.count("things", r#"client:"10.0.0.0/8" OR status:>=400"#), 2);
    assert_eq!(sandbox.type_of("things", "@timestamp"), "date");
}

#[test]
fn error_logs_of_both_servers_parse() {
    let log = "2025/10/10 13:55:36 [error] 7#8: *1 open() failed\n\
               [Fri Oct 10 13:55:37.250000 2025] [core:warn] [pid 9:tid 10] no such file\n";
    let lines = [
        r#"{"@timestamp":"2025-10-10T13:55:36Z","level":"error","pid":7,"thread":8,"message":"*1 open() failed"}"#,
        r#"{"@timestamp":"2025-10-10T13:55:37.25Z","module":"core","level":"warn","pid":9,"thread":10,"message":"no such file"}"#,
    ];
    loads_as("error.log", log, &[], &lines);
}

#[test]
fn syslog_takes_its_year_from_the_file_and_its_zone_from_the_system() {
    let sandbox = Sandbox::new();
    let log = "Dec 31 23:00:00 web sshd[12]: opened\n<34>Jan  1 01:00:00 web kernel: oops\n\
               <165>1 2025-01-01T02:00:00+01:00 db app - ID4 [a b=\"c\"] started\n";
    sandbox.write("messages", log);
    let second_of_january_2025 = SystemTime::UNIX_EPOCH + Duration::from_secs(1_735_776_000);
    File::options()
        .write(true)
        .open(sandbox.path().join("messages"))
        .unwrap()
        .set_modified(second_of_january_2025)
        .unwrap();
    assert!(
        sandbox
            .command(&["index", "things", "messages"])
            .env("TZ", "Europe/Berlin")
            .output()
            .unwrap()
            .status
            .success()
    );
    assert_eq!(
        sandbox.sources("things"),
        [
            r#"{"@timestamp":"2024-12-31T22:00:00Z","host":"web","program":"sshd","pid":12,"message":"opened"}"#,
            r#"{"@timestamp":"2025-01-01T00:00:00Z","facility":"auth","severity":"crit","host":"web","program":"kernel","message":"oops"}"#,
            r#"{"@timestamp":"2025-01-01T01:00:00Z","facility":"local4","severity":"notice","host":"db","program":"app","message_id":"ID4","data":"[a b=\"c\"]","message":"started"}"#,
        ]
    );
}

#[test]
fn logfmt_values_are_typed_and_a_line_that_the_mapping_refuses_is_kept_whole() {
    let log = "ts=1741064767.5 level=info msg=\"a \\\"b\\\"\" took=1.50 zip=007 ok tag=a tag=b none=\n\
               level=warn code=\"404\"\nlevel=info level.name=x\n";
    let lines = [
        r#"{"@timestamp":"2025-03-04T05:06:07.5Z","level":"info","msg":"a \"b\"","took":1.50,"zip":"007","ok":true,"tag":["a","b"]}"#,
        r#"{"@timestamp":"2025-03-04T05:06:07.5Z","level":"warn","code":"404"}"#,
        r#"{"@timestamp":"2025-03-04T05:06:07.5Z","message":"level=info level.name=x"}"#,
    ];
    loads_as("app", log, &[], &lines).prints("1 line did not parse");
}

#[test]
fn plain_lines_and_patterns_lose_no_byte() {
    let log = b"2025-03-04 05:06:07,250 ERROR 12 caf\xe9\n  at main\n";
    let lines = [
        r#"{"@timestamp":"2025-03-04T05:06:07.25Z","message":"2025-03-04 05:06:07,250 ERROR 12 caf\\xE9"}"#,
        r#"{"@timestamp":"2025-03-04T05:06:07.25Z","message":"  at main"}"#,
    ];
    loads_as("app.log.1", log, &[], &lines).says("read as --format lines");
    let pattern = r"^(?<time>\S+ \S+) (?<level>[A-Z]+) (?<job>\d+)";
    let parsed = r#"{"@timestamp":"2025-03-04T05:06:07.25Z","level":"ERROR","job":12}"#;
    loads_as("app", log, &["--pattern", pattern], &[parsed, lines[1]]);
    loads_as(
        "app",
        log,
        &["--pattern", pattern, "--type", "job=keyword"],
        &[&parsed.replace("12", r#""12""#), lines[1]],
    );
    load("app", log, &["--pattern", "ERROR"]).1.exits(2).says("no named group");
    load("app", log, &["--pattern", "(?<a>"]).1.exits(2).says("unclosed group");
}

#[test]
fn types_and_the_analyzer_apply_to_new_fields_of_any_format() {
    for (name, text) in
        [("a.csv", "zip,text\n501,os.makeDirs\n"), ("a.json", r#"{"zip": "501", "text": "os.makeDirs"}"#)]
    {
        let (sandbox, run) =
            load(name, text, &["--type", "zip=keyword", "--type", "txt=long", "--analyzer", "code"]);
        run.ok().says(r#"--type names "txt", which no document has"#);
        assert_eq!(
            (sandbox.type_of("things", "zip"), sandbox.count("things", "text:dirs")),
            ("keyword".into(), 1)
        );
        sandbox.run(&["index", "things", name, "--type", "zip=long"]).exits(1).says("is keyword already");
        sandbox.run(&["index", "things", name, "--analyzer", "cod"]).exits(1).says(r#""code""#);
    }
}

#[test]
fn field_cannot_be_given_two_types() {
    let (_, run) = load("a.json", r#"{"n": 1}"#, &["--type", "n=long", "--type", "n=keyword"]);
    run.exits(2).says("two types");
}

#[test]
fn types_of_nested_objects_are_not_taken_for_misspelt() {
    let document = r#"{"title": "a text that outweighs the list", "a": [{"b": "x"}]}"#;
    let (_, run) = load("a.json", document, &["--type", "a=nested", "--type", "a.b=keyword"]);
    run.ok().quiet();
}
