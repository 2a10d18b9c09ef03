//! Parquet files and workbooks, which cli/tests/files/make.py wrote.

use super::{load, loads_as, refused};
use crate::support::{Sandbox, gzip};

const TYPES: &[u8] = include_bytes!("../../files/types.parquet");
const SHAPES: &[u8] = include_bytes!("../../files/shapes.parquet");
const STOCK: &[u8] = include_bytes!("../../files/stock.xlsx");
const ROWLESS: &[u8] = include_bytes!("../../files/rowless.xlsx");

#[test]
fn parquet_columns_keep_their_types_and_every_digit() {
    let (sandbox, run) = load("data", TYPES, &["--id-field", "id"]);
    run.ok().says("1 value of NaN");
    assert_eq!(
        sandbox.sources("things"),
        [
            concat!(
                r#"{"id":1,"zip":"00501","big":18446744073709551615,"ratio":0.1,"price":-0.50,"sold":true,"#,
                r#""day":"2025-03-04","at":"2025-03-04T05:06:07.89Z","time":"05:06:07.89","kind":"oak","#,
                r#""key":"00000000-0000-0000-0000-0000000000ff","raw":"/wA=","No":7}"#
            ),
            r#"{"id":2,"big":0,"price":12.30,"sold":false,"day":"1815-12-23","kind":"ash","No":8}"#,
        ]
    );
    let types = ["id", "zip", "big", "price", "sold", "day", "at", "raw"]
        .map(|field| sandbox.type_of("things", field));
    assert_eq!(types, ["long", "text", "unsigned_long", "double", "boolean", "date", "date", "binary"]);
    assert_eq!(sandbox.json(&["get", "things", "2"])["_source"]["kind"], "ash");
}

#[test]
fn parquet_string_that_is_not_utf8_is_loaded_with_a_warning() {
    let (sandbox, run) = load("data", TYPES, &["--type", "raw=text"]);
    run.ok().says("1 string loaded with U+FFFD");
    assert!(sandbox.sources("things")[0].contains("\"raw\":\"\u{FFFD}\\u0000\""));
}

#[test]
fn parquet_lists_structs_and_maps_load_alike_from_a_file_a_pipe_and_gzip() {
    let rows = [
        r#"{"tags":["a",null,"b"],"grid":[[1,2],[]],"people":[{"name":"x","marks":[1,2]},{"marks":[]}],"owner":{"name":"y"},"labels":{"k":1,"l":null}}"#,
        r#"{"tags":[],"labels":{}}"#,
        r#"{"grid":[[3]],"people":[null],"owner":{}}"#,
        r#"{"tags":["c"],"grid":[null],"people":[],"owner":{"marks":[5]},"labels":{"m":2}}"#,
    ];
    loads_as("shapes.parquet", SHAPES, &[], &rows);
    loads_as("shapes.parquet.gz", gzip(SHAPES), &[], &rows);
    let sandbox = Sandbox::new();
    sandbox.feed(&["index", "things", "-"], SHAPES).ok();
    assert_eq!(sandbox.sources("things"), rows);
    assert_eq!(sandbox.count("things", "labels.m:2"), 1);
}

#[test]
fn sheet_loads_below_its_title_and_its_strings_stay_text() {
    let rows = [
        r#"{"Zip":"00501","Item":"Oak \"XL\"\ntable","Price":1.234,"Sold":"2025-03-04","Paid":true,"Note":"03/04/2025","Opens":"09:30:00"}"#,
        r#"{"Zip":"10001","Item":"Ash chair","Price":20,"Sold":"2025-03-25T13:05:00","Paid":false}"#,
        r#"{"Zip":"10002","Item":"Elm desk"}"#,
    ];
    let run = loads_as("stock.xlsx", STOCK, &["--text", "Note"], &rows);
    run.says("the header is line 3").says(r#"only "Stock" is loaded"#).says("#DIV/0! in row 7");
    load("stock.xlsx", STOCK, &["--text", "Note", "--type", "Item=long"])
        .1
        .exits(1)
        .says("stock.xlsx, line 4");
}

#[test]
fn strings_that_are_all_dates_are_read_as_in_any_table() {
    refused("stock.xlsx", STOCK, &[]).says("--date-order");
    let (sandbox, run) = load("stock.xlsx", STOCK, &["--date-order", "dmy"]);
    run.ok();
    assert_eq!(sandbox.count("things", "Note:2025-04-03"), 1);
}

#[test]
fn sheet_with_a_title_and_a_header_alone_has_no_rows() {
    for flags in [&[][..], &["--id-field", "Zip"]] {
        let (_, run) = load("rowless.xlsx", ROWLESS, flags);
        run.ok().says("the header is line 3").says("has a header and no rows");
    }
}

#[test]
fn sheet_is_chosen_by_name_or_number() {
    for sheet in ["staff", "2"] {
        loads_as("stock.xlsx", STOCK, &["--sheet", sheet], &[r#"{"name":"=1+1","age":41}"#]).quiet();
    }
    refused("stock.xlsx", STOCK, &["--sheet", "Sales"]).says(r#"its sheets are "Stock", "Staff""#);
    refused("stock.csv", "a,b\n1,2\n", &["--sheet", "1"]).says("not a workbook");
}

#[test]
fn cut_or_damaged_files_are_refused_or_load_and_never_crash() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    for whole in [TYPES, SHAPES, STOCK] {
        refused("cut", &whole[..whole.len() / 2], &[]).says("cannot read cut");
        for _ in 0..12 {
            let mut damaged = whole.to_vec();
            damaged[random.usize(5..whole.len())] = random.u8(..);
            let run = sandbox.feed(&["count", "--file", "-"], damaged);
            assert!(matches!(run.status, Some(0 | 1)) && !run.stderr.contains("panicked"), "{run:?}");
        }
    }
}
