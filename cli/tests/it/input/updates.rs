//! Updates that spell a path otherwise than the document does.

use crate::support::{Run, Sandbox};

fn update(old: &str, changes: &str) -> (Sandbox, Run) {
    let sandbox = Sandbox::new();
    sandbox.feed(&["index", "things", "-"], format!(r#"{{"_id":"1","_source":{old}}}"#)).ok();
    let run = sandbox.feed(&["update", "things", "1", "--body", "-"], format!(r#"{{"doc":{changes}}}"#));
    (sandbox, run)
}

#[test]
fn change_finds_its_field_under_any_spelling() {
    for [old, changes, expected] in [
        [r#"{"a.b": 1, "c": 1.0}"#, r#"{"a":{"b":2}}"#, r#"{"a.b": 2, "c": 1.0}"#],
        [r#"{"a":{"b":1,"c":1}}"#, r#"{"a.b":2}"#, r#"{"a":{"b":2,"c":1}}"#],
        [r#"{"a.b":{"c.d":1}}"#, r#"{"a":{"b.c":{"d":2}}}"#, r#"{"a.b":{"c.d":2}}"#],
        [r#"{"x":{"a":{"b.c":1}}}"#, r#"{"x.a.b":{"c":2,"d":3}}"#, r#"{"x":{"a":{"b.c":2,"b.d":3}}}"#],
        [r#"{"a":{"c":1}}"#, r#"{"a.b":2}"#, r#"{"a":{"c":1,"b":2}}"#],
        [r#"{"a":{"c":1},"a.b":1}"#, r#"{"a":{"b":2,"c":3}}"#, r#"{"a":{"c":3},"a.b":2}"#],
        [r#"{"a":{"b":0},"a.b":1}"#, r#"{"a.b":2}"#, r#"{"a":{"b":2},"a.b":2}"#],
        [r#"{"a.b":1,"c":1,"a.d":1}"#, r#"{"a":null}"#, r#"{"c":1,"a":null}"#],
        [r#"{"a.b":1}"#, r#"{"a":[{"b":2}]}"#, r#"{"a":[{"b":2}]}"#],
    ] {
        let (sandbox, run) = update(old, changes);
        run.ok();
        assert_eq!(sandbox.sources("things"), [expected]);
    }
    update(r#"{"a.b":1}"#, r#"{"a":{"b":1}}"#).1.ok().prints("Nothing to change");
}

#[test]
fn change_that_has_no_one_meaning_is_refused() {
    update(r#"{"a":[{"b":1},{"b":2}]}"#, r#"{"a.b":3}"#).1.exits(1).says("inside the list \"a\"");
    update(r#"{"a.b":1}"#, r#"{"a.b":2,"a":{"b":3}}"#).1.exits(1).says("twice");
}
