//! The type of a column, and the value of each cell.

use super::{load, loads_as, refused};
use crate::support::{Run, Sandbox};

/// Loads a column `v` of these cells beside another, and checks the JSON that each becomes.
#[track_caller]
fn column(delimiter: char, cells: &[&str], flags: &[&str], expected: &[&str]) -> Run {
    let rows: String = cells.iter().map(|cell| format!("x{delimiter}\"{cell}\"\n")).collect();
    let documents: Vec<_> = expected.iter().map(|value| format!(r#"{{"k":"x","v":{value}}}"#)).collect();
    let documents: Vec<_> = documents.iter().map(String::as_str).collect();
    loads_as("a.csv", format!("k{delimiter}v\n{rows}"), flags, &documents)
}

#[test]
fn numbers_and_booleans_get_their_types() {
    column(',', &["1", "-20"], &[], &["1", "-20"]).prints("v (long)");
    column(',', &["1", ".50", "2008.0"], &[], &["1", "0.50", "2008.0"]).prints("v (double)");
    column(',', &["TRUE", "false"], &[], &["true", "false"]).prints("v (boolean)");
}

#[test]
fn codes_stay_text_and_so_does_their_column() {
    for code in ["00501", "0E0", "+4930123456", "12345678901234567890123", "043902348X"] {
        column(',', &["10001", code], &[], &["\"10001\"", &format!("\"{code}\"")]).prints("v (text)");
    }
    column(',', &["10001"], &["--text", "V"], &["\"10001\""]);
}

#[test]
fn decimal_commas_and_thousands_are_read_and_said_to_be() {
    column(';', &["1,5", "1.234,50"], &[], &["1.5", "1234.50"]).says("read as 1.5");
    column(',', &["1,234.5", "2"], &[], &["1234.5", "2"]).says("read as 1234.5");
}

#[test]
fn ambiguous_number_names_the_flag_that_settles_it() {
    refused("a.csv", "k;v\nx;1,234\n", &[]).says("line 2").says("--decimal");
    column(';', &["1,234"], &["--decimal", "comma"], &["1.234"]);
    column(';', &["1,234"], &["--decimal", "point"], &["1234"]);
}

#[test]
fn dates_are_read_in_the_order_that_their_column_proves() {
    column(',', &["03/04/2025", "25/04/2025"], &[], &["\"2025-04-03\"", "\"2025-04-25\""]).prints("v (date)");
    column(',', &["03/04/2025", "04/25/2025"], &[], &["\"2025-03-04\"", "\"2025-04-25\""]);
    column(',', &["Mar 4, 2025", "2025/3/5 9:05"], &[], &["\"2025-03-04\"", "\"2025-03-05T09:05\""]);
}

#[test]
fn serial_dates_of_a_spreadsheet_are_pointed_out() {
    column(',', &["45730", "45659"], &[], &["45730", "45659"]).says("serial dates");
    column(',', &["45730", "25000"], &[], &["45730", "25000"]).quiet();
}

#[test]
fn ambiguous_date_is_settled_by_a_flag_or_the_mapping() {
    let table = "k,v\nx,03/04/2025\n";
    refused("a.csv", table, &[]).says("03/04/2025").says("line 2").says("--date-order");
    column(',', &["03/04/2025"], &["--date-order", "mdy"], &["\"2025-03-04\""]);

    let sandbox = Sandbox::new();
    let mapping =
        r#"{"mappings": {"properties": {"v": {"type": "date", "format": "dd/MM/yyyy||yyyy-MM-dd"}}}}"#;
    sandbox.feed(&["create", "days", "--body", "-"], mapping).ok();
    sandbox.feed(&["index", "days", "-"], table).ok();
    assert_eq!(sandbox.count("days", "v:2025-04-03"), 1);
}

#[test]
fn misfit_far_down_the_file_is_neither_lost_nor_bent() {
    let rows = "x,1,1\n".repeat(60_000);
    let (sandbox, run) = load("a.csv", format!("k,v,w\n{rows}x,n/a,2.5\n"), &[]);
    run.ok().prints("v (text)").prints("w (double)").says("line 60002").says("--null n/a");
    assert_eq!([sandbox.count("things", r#"v.keyword:"n/a""#), sandbox.count("things", "w:>2.4")], [1, 1]);
    loads_as("a.csv", "k,v\nx,1\ny,n/a\n", &["--null", "n/a"], &[r#"{"k":"x","v":1}"#, r#"{"k":"y"}"#]);
}

#[test]
fn column_has_one_type_over_all_the_files() {
    let sandbox = Sandbox::new();
    sandbox.write("a.csv", "k,zip\nx,10001\n");
    sandbox.write("b.csv", "K;Zip\ny;00501\n");
    sandbox.run(&["index", "things", "a.csv", "b.csv"]).ok();
    assert_eq!(sandbox.sources("things"), [r#"{"k":"x","zip":"10001"}"#, r#"{"k":"y","zip":"00501"}"#]);
}

#[test]
fn code_is_not_bent_to_fit_a_field_that_an_earlier_load_made_a_number() {
    let (sandbox, run) = load("a.csv", "k,zip\nx,10001\n", &[]);
    run.ok();
    sandbox
        .feed(&["index", "things", "-"], "k,zip\ny,00501\nz,none\n")
        .exits(1)
        .says("line 3")
        .says("\"zip\"");
    assert_eq!(sandbox.sources("things")[1], r#"{"k":"y","zip":"00501"}"#);
}
