//! Tables whose quotes are not as RFC 4180 has them.

use super::{load, loads_as, refused};

#[test]
fn quote_that_swallows_rows_is_named() {
    let table =
        "id\ttitle\tyear\n1\t\"Rolling home\t2001\n2\tPlain\t2002\n3\tRemix 12\"\t2003\n4\tLast\t2004\n";
    for table in [table.to_owned(), table.replace('\t', ","), table.replace('\n', "\r\n")] {
        load("a.csv", &table, &[]).1.ok().says("line 2: a quote").says("--no-quotes");
        load("a.csv", &table, &["--no-quotes"]).1.ok().quiet().prints("4 created");
    }
    load("a.tsv", "a\tb\tc\n1\tx\t\"y\n2\"\tx\ty\n3\tx\ty\n", &[]).1.exits(1).says("a quote opens");
    load("a.csv", "id,note,n\n1,\"one, two\nand three\",5\n", &[]).1.ok().quiet();
}

#[test]
fn backslash_escapes_are_named_and_read_on_request() {
    for (row, remark) in [
        (r#"1,"said \"fine\", then left",4"#, r#"said \"fine\", then left"#),
        (r#"1,"said \"fine\" twice",4"#, r#"said \"fine\" twice"#),
        (r#"1,"12\"",4"#, r#"12\""#),
        (r"1,oak\, C:\trees\\,4", r"oak, C:\\trees\\"),
    ] {
        let table = format!("id,remark,stars\n{row}\n");
        load("a.csv", &table, &[]).1.says("--backslash-escapes");
        let expected = format!(r#"{{"id":1,"remark":"{remark}","stars":4}}"#);
        loads_as("a.csv", &table, &["--backslash-escapes"], &[&expected]).quiet();
    }
    loads_as("a.csv", "n,path\n1,\"C:\\\"\n", &[], &[r#"{"n":1,"path":"C:\\"}"#]).quiet();
}

#[test]
fn row_that_other_quotes_make_too_wide_names_them() {
    refused("a.csv", "n,note\n1,\"said \"fine\", then left\"\n", &[]).says("twice");
    refused("a.csv", "n,note\n1,'oak, ash'\n", &[]).says("single and curly quotes");
}
