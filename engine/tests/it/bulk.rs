//! The bulk format.

use shardwell::{BulkAction, BulkBody, BulkLine, BulkVerb, ErrorKind, Outcome};

use crate::catalog::catalog_of;

/// What becomes of each item of a body in a new index.
fn outcomes(body: &str) -> Vec<Result<Outcome, ErrorKind>> {
    let (_dir, catalog) = catalog_of(&["books"]);
    let mut writer = catalog.open("books").unwrap().writer().unwrap();
    let applied = BulkBody::new(body).map(|item| writer.apply(item?.op()?));
    applied.map(|applied| applied.map(|applied| applied.result).map_err(|error| error.kind())).collect()
}

#[test]
fn ids_and_keys_keep_their_spelling() {
    let action =
        BulkAction::parse(r#"{"update": {"_index": "b", "_id": 1.0e3, "_routing": "a\"\u00e9"}}"#).unwrap();
    let action = action.into_owned();
    assert_eq!(action.verb(), BulkVerb::Update);
    assert_eq!((action.index(), action.id(), action.routing()), (Some("b"), Some("1.0e3"), Some("a\"é")));
    let plain = r#"{"index": {"_id": null, "_type": "_doc", "retry_on_conflict": 3}}"#;
    assert_eq!(BulkAction::parse(plain).unwrap().id(), None);
}

#[test]
fn every_condition_is_enforced() {
    let conflict = Err(ErrorKind::VersionConflict);
    for (options, expected) in [
        (r#""op_type": "index""#, Ok(Outcome::Updated)),
        (r#""op_type": "create""#, conflict),
        (r#""routing": "other""#, Ok(Outcome::Created)),
        (r#""if_seq_no": 0"#, Ok(Outcome::Updated)),
        (r#""if_seq_no": "0", "if_primary_term": 1"#, Ok(Outcome::Updated)),
        (r#""if_seq_no": 0, "if_primary_term": 2"#, conflict),
        (r#""if_seq_no": 5, "if_primary_term": 1"#, conflict),
        (r#""version": 1, "version_type": "external""#, conflict),
        (r#""_version": 1, "_version_type": "external_gte""#, Ok(Outcome::Updated)),
        (r#""version": 2"#, Err(ErrorKind::InvalidAction)),
        (r#""if_seq_no": -1"#, Err(ErrorKind::InvalidArgument)),
    ] {
        let body =
            format!("{{\"create\": {{\"_id\": 1}}}}\n{{}}\n{{\"index\": {{\"_id\": 1, {options}}}}}\n{{}}");
        assert_eq!(outcomes(&body), [Ok(Outcome::Created), expected], "{options}");
    }
}

#[test]
fn wrong_lines_are_told_apart_by_kind() {
    for (line, is_action, kind) in [
        ("", false, ErrorKind::Syntax),
        ("{}", false, ErrorKind::Syntax),
        (r#"{"indx": {}}"#, false, ErrorKind::Syntax),
        (r#"{"index": []}"#, false, ErrorKind::Syntax),
        (r#"{"index": {}, "title": "Emma"}"#, false, ErrorKind::Syntax),
        (r#"{"index": {}} {}"#, false, ErrorKind::Syntax),
        (r#"{"index": {"id": 1}}"#, true, ErrorKind::Syntax),
        (r#"{"index": {"_id": [1]}}"#, true, ErrorKind::Syntax),
        (r#"{"index": {"routing": "a", "_routing": "b"}}"#, true, ErrorKind::Syntax),
        (r#"{"delete": {"_id": 1, "op_type": "create"}}"#, true, ErrorKind::Syntax),
        (r#"{"update": {"_id": 1, "retry_on_conflict": "often"}}"#, true, ErrorKind::Syntax),
        (r#"{"index": {"pipeline": "p"}}"#, true, ErrorKind::Unsupported),
        (r#"{"delete": {}}"#, true, ErrorKind::InvalidAction),
    ] {
        assert_eq!(BulkLine::read(line).is_ok(), is_action, "{line}");
        assert_eq!(BulkAction::parse(line).unwrap_err().kind(), kind, "{line}");
    }
    assert!(!BulkLine::read(r#"{"index": {"name": "Dow"}}"#).unwrap().is_unmistakable());
    assert!(BulkLine::read(r#"{"index": {"_id": 1}}"#).unwrap().is_unmistakable());
}

#[test]
fn body_ends_at_a_line_that_is_no_action() {
    let body = "\r\n{\"delete\": {\"_id\": 1}}\r\n\n{\"indx\": {}}\n{\"delete\": {\"_id\": 2}}\n";
    assert_eq!(outcomes(body), [Ok(Outcome::NotFound), Err(ErrorKind::Syntax)]);
    assert!(BulkBody::new(body).last().unwrap().unwrap_err().to_string().starts_with("line [4]"));
    assert_eq!(outcomes("{\"index\": {}}\n"), [Err(ErrorKind::InvalidAction)]);
}
