//! `export --format csv`, and loading what it wrote.

use super::load;
use crate::support::Sandbox;

#[test]
fn arrays_come_back_as_arrays_and_text_as_text() {
    let documents = [
        r#"{"id":1,"tags":["oak","sale"],"n":[1,2.50],"parts":[{"k":"a"}],"note":"[1]"}"#,
        r#"{"id":2,"tags":"ash","n":3,"parts.k":"b","note":"'[]","none":{}}"#,
        r#"{"id":3,"tags":[],"note":"[draft]"}"#,
    ];
    let sandbox = Sandbox::new();
    sandbox.load("things", &documents.join("\n"), &[]);
    let table = sandbox.run(&["export", "things", "--format", "csv"]).ok().stdout;
    for index in ["things", "copy"] {
        sandbox.feed(&["index", index, "-"], &table).ok().quiet();
        assert_eq!(sandbox.sources(index), documents);
        assert_eq!(sandbox.count(index, "tags.keyword:oak AND n:2.5 AND parts.k:a"), 1);
    }
}

#[test]
fn arrays_in_another_table_are_said_to_be_text() {
    load("a.csv", "n,tags\n1,\"[\"\"oak\"\"]\"\n", &[]).1.ok().says(r#"column "tags": its JSON arrays"#);
}

#[test]
fn columns_are_in_the_order_of_fields() {
    let sandbox = Sandbox::new();
    sandbox.load("things", r#"{"id":1,"a":2,"o":{"x":3,"y":4},"b1":5,"b2":6}"#, &[]);
    let export =
        |fields| sandbox.run(&["export", "things", "--format", "csv", "--fields", fields]).ok().stdout;
    assert_eq!(export("b*,o,a"), "\u{feff}_id,b1,b2,o.x,o.y,a\r\n1,5,6,3,4,2\r\n");
    assert_eq!(export("o.y,id,o.x"), "\u{feff}_id,o.y,id,o.x\r\n1,4,1,3\r\n");
}
