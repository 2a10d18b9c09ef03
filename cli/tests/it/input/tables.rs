//! Delimiters, quotes, headers and rows.

use super::{load, loads_as, refused};
use crate::support::Sandbox;

const DOCUMENTS: [&str; 2] = [r#"{"name":"oak","n":1,"note":"a"}"#, r#"{"name":"ash","n":2,"note":"b"}"#];
const TABLE: &str = "name,n,note\noak,1,a\nash,2,b\n";

#[test]
fn delimiter_is_detected() {
    for delimiter in [",", ";", "\t", "|", ", "] {
        loads_as("a.csv", TABLE.replace(',', delimiter), &[], &DOCUMENTS).quiet();
    }
    loads_as("a.csv", format!("sep=;\n{}", TABLE.replace(',', ";")), &[], &DOCUMENTS);
    loads_as("a.csv", "name\noak tree\n", &[], &[r#"{"name":"oak tree"}"#]);
    loads_as("a", TABLE.replace(',', "~"), &["--delimiter", "~"], &DOCUMENTS);
}

#[test]
fn quoted_cells_keep_delimiters_quotes_and_line_ends() {
    let expected = [r#"{"a":"x, \"y\"\r\nz","b":"5\" nail"}"#];
    loads_as("a.csv", "a,b\r\n\"x, \"\"y\"\"\r\nz\",5\" nail\r\n", &[], &expected).quiet();
    loads_as("a.tsv", "a\tb\n\"x\t\"y\"\n", &["--no-quotes"], &[r#"{"a":"\"x","b":"\"y\""}"#]);
}

#[test]
fn title_above_the_header_is_skipped_and_said_to_be() {
    for title in ["Trees of 2025\n", "Trees,,\n,,\n", "Trees\nSaved on: Monday\n\n"] {
        loads_as("a.csv", format!("{title}{TABLE}"), &[], &DOCUMENTS).says("Trees").says("--header-line");
    }
    loads_as("a.csv", format!("x,y,z\n{TABLE}"), &["--header-line", "2"], &DOCUMENTS);
}

#[test]
fn empty_rows_and_cells_are_left_out() {
    let expected = [r#"{"name":"oak","n":1}"#, r#"{"n":2,"note":"b"}"#];
    loads_as("a.csv", "name,n,note,,\noak,1,,,\n,,,,\n\n ,2,b,,\n,,,,\n", &[], &expected).quiet();
}

#[test]
fn header_is_matched_without_regard_to_spaces_and_case() {
    let sandbox = Sandbox::new();
    let mapping =
        r#"{"mappings": {"properties": {"unit_price": {"type": "double"}, "isbn": {"type": "keyword"}}}}"#;
    sandbox.feed(&["create", "books", "--body", "-"], mapping).ok();
    sandbox.feed(&["index", "books", "-", "--id-field", "isbn"], " ISBN ,Unit Price\n123,5\n").ok();
    sandbox.run(&["export", "books"]).ok().prints(r#"{"_id":"123","_source":{"isbn":"123","unit_price":5}}"#);
    refused("a.csv", TABLE, &["--id-field", "nmae"]).says(r#"did you mean "name"?"#);
}

#[test]
fn column_whose_name_cannot_be_a_field_is_renamed_and_not_lost() {
    let expected = [r#"{"column_1":"a","x":"b","x_2":"c","No":"d","x_unit":"e"}"#];
    loads_as("a.csv", ",x,x,No.,x.unit\na,b,c,d,e\n", &[], &expected).says("x_2");
}

#[test]
fn table_without_a_header_is_noticed_and_can_be_named() {
    let rows = "oak,1,a\nash,2,b\n";
    load("a.csv", rows, &[]).1.says("--columns");
    loads_as("a.csv", rows, &["--columns", "name,n,note"], &DOCUMENTS).quiet();
}

#[test]
fn row_with_too_many_cells_is_rejected_by_its_line() {
    let (sandbox, run) = load("a.csv", "name,n,note\noak,1,\"a\"\nelm,3,c,d\nash,2,b\n", &[]);
    run.exits(1).says("a.csv, line 3").says("4 cells");
    assert_eq!(sandbox.sources("things"), DOCUMENTS);
}

#[test]
fn export_opens_in_a_spreadsheet_and_loads_back() {
    let sandbox = Sandbox::new();
    let documents = r#"{"id":"-1","t":"=1+1","n":-1.10,"o":{"k":"木, \"x\""}}
{"id":"2","t":"'@home","=x":"+y"}"#;
    sandbox.load("odd", documents, &[]);
    let table = sandbox.run(&["export", "odd", "--format", "csv"]).ok().stdout;
    let expected =
        "\u{feff}_id,id,t,n,o.k,'=x\r\n'-1,'-1,'=1+1,-1.10,\"木, \"\"x\"\"\",\r\n2,2,''@home,,,'+y\r\n";
    assert_eq!(table, expected);
    sandbox.feed(&["index", "copy", "-"], &table).ok();
    assert_eq!(sandbox.json(&["get", "copy", "-1"])["_source"]["t"], "=1+1");
    assert_eq!(sandbox.run(&["export", "copy", "--format", "csv"]).ok().stdout, table);
}
