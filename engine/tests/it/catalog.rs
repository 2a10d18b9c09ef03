//! The indexes of a directory, their aliases, and the expressions that name them.

use std::collections::BTreeMap;
use std::{fs, thread};

use serde_json::json;
use shardwell::{
    AliasOptions, Catalog, CatalogChange, ClusterSettings, Definition, ErrorKind, Index, Leniency, Template,
    TemplateKind,
};
use tempfile::TempDir;

pub fn catalog_of(names: &[&str]) -> (TempDir, Catalog) {
    let dir = tempfile::tempdir().unwrap();
    let catalog = Catalog::new(dir.path().join("data"));
    for name in names {
        catalog.create(name, &Definition::default()).unwrap();
    }
    (dir, catalog)
}

fn alias(expression: &str, alias: &str) -> CatalogChange {
    CatalogChange::default().add_alias(expression, alias, AliasOptions::default())
}

fn pairs(catalog: &Catalog) -> Vec<String> {
    catalog.aliases().unwrap().iter().map(|(alias, index, _)| format!("{alias}={index}")).collect()
}

#[test]
fn missing_directory_is_empty_and_reading_does_not_make_it() {
    let (_dir, catalog) = catalog_of(&[]);
    assert!(catalog.names().unwrap().is_empty());
    assert!(catalog.resolve("_all").unwrap().is_empty());
    assert_eq!(
        catalog.create("Books", &Definition::default()).unwrap_err().kind(),
        ErrorKind::InvalidIndexName
    );
    assert!(!catalog.path().exists());
}

#[test]
fn expression_adds_and_excludes_from_left_to_right() {
    let (_dir, catalog) = catalog_of(&["logs-2", "logs-1", "books"]);
    catalog.apply(&alias("logs-2,books", "recent")).unwrap();
    for (expression, expected) in [
        ("books", "books"),
        ("recent", "books logs-2"),
        ("logs-2,books,recent", "books logs-2"),
        ("logs-*", "logs-1 logs-2"),
        ("rec*", "books logs-2"),
        ("_all,-logs-*", "books"),
        ("*,-recent", "logs-1"),
        ("*,-logs-*,logs-1", "books logs-1"),
        ("none-*", ""),
    ] {
        assert_eq!(catalog.resolve(expression).unwrap().join(" "), expected, "{expression}");
    }
    let snapshots = catalog.snapshots("recent").unwrap();
    assert_eq!(snapshots.iter().map(|snapshot| snapshot.name()).collect::<Vec<_>>(), ["books", "logs-2"]);
}

#[test]
fn missing_name_is_an_error_with_a_hint_unless_it_is_allowed() {
    let (_dir, catalog) = catalog_of(&["books"]);
    catalog.apply(&alias("books", "library")).unwrap();
    let error = catalog.resolve("books,libary").unwrap_err();
    assert_eq!((error.kind(), error.index_name()), (ErrorKind::IndexNotFound, Some("libary")));
    assert_eq!(error.hint(), Some(r#"did you mean "library"?"#));

    let lenient = Leniency::default().ignore_unavailable(true);
    assert_eq!(catalog.resolve_with("books,libary", lenient).unwrap(), ["books"]);
    for expression in ["libary", "none-*,books", "books,-books"] {
        let error = catalog.resolve_with(expression, lenient.allow_no_indices(false)).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::IndexNotFound, "{expression}");
    }
}

#[test]
fn name_cannot_lead_out_of_the_directory() {
    let (dir, catalog) = catalog_of(&["books"]);
    let outside = Index::create(dir.path().join("outside"), &Definition::default()).unwrap();
    assert_eq!(catalog.open("../outside").unwrap_err().kind(), ErrorKind::IndexNotFound);
    assert_eq!(catalog.remove("../outside").unwrap_err().kind(), ErrorKind::IndexNotFound);
    assert_eq!(catalog.path_for_new("../new").unwrap_err().kind(), ErrorKind::InvalidIndexName);
    assert!(Index::exists(outside.path()));
}

#[test]
fn writes_to_an_alias_go_to_its_only_or_its_marked_index() {
    let (_dir, catalog) = catalog_of(&["v1", "v2"]);
    let marked =
        |index| CatalogChange::default().add_alias(index, "books", AliasOptions::default().write_index(true));
    assert_eq!(catalog.write_index("books").unwrap(), "books");
    catalog.apply(&alias("v1", "books")).unwrap();
    assert_eq!(catalog.write_index("books").unwrap(), "v1");
    assert_eq!(catalog.open("books").unwrap().name(), "v1");

    catalog.apply(&alias("v2", "books")).unwrap();
    assert_eq!(catalog.write_index("books").unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(catalog.open("books").unwrap_err().kind(), ErrorKind::InvalidArgument);
    catalog.apply(&marked("v2")).unwrap();
    assert_eq!(catalog.write_index("books").unwrap(), "v2");
    assert_eq!(catalog.apply(&marked("v1")).unwrap_err().kind(), ErrorKind::InvalidArgument);
}

#[test]
fn index_and_alias_cannot_share_a_name() {
    let (_dir, catalog) = catalog_of(&["v1", "v2"]);
    catalog.apply(&alias("v1", "books")).unwrap();
    let definition = Definition::default();
    assert_eq!(catalog.create("books", &definition).unwrap_err().kind(), ErrorKind::InvalidIndexName);
    assert_eq!(catalog.path_for_new("books").unwrap_err().kind(), ErrorKind::InvalidIndexName);
    assert_eq!(catalog.apply(&alias("v1", "v2")).unwrap_err().kind(), ErrorKind::InvalidAliasName);
    let own = BTreeMap::from([("v1".to_owned(), AliasOptions::default())]);
    let refusal = catalog.create_with_aliases("v3", &definition, &own).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::InvalidAliasName);
    assert_eq!(catalog.names().unwrap(), ["v1", "v2"]);

    catalog.apply(&alias("v2", "v1").remove_index("v1")).unwrap();
    assert_eq!(pairs(&catalog), ["v1=v2"]);
}

#[test]
fn removed_index_leaves_its_aliases_for_good() {
    let (_dir, catalog) = catalog_of(&["a", "b", "c"]);
    catalog.apply(&alias("*", "all")).unwrap();
    catalog.remove("a").unwrap();
    Index::remove(catalog.path_of("b").unwrap()).unwrap();
    assert_eq!(catalog.resolve("all").unwrap(), ["c"]);
    for name in ["a", "b"] {
        catalog.create(name, &Definition::default()).unwrap();
    }
    assert_eq!(pairs(&catalog), ["all=c"]);
}

#[test]
fn nothing_is_removed_by_way_of_an_alias() {
    let (_dir, catalog) = catalog_of(&["v1", "bonds"]);
    catalog.apply(&alias("v1", "books")).unwrap();
    assert_eq!(catalog.remove("books").unwrap_err().hint(), Some("that is an alias of v1"));
    let for_removal = |expression| catalog.resolve_for_removal(expression, Leniency::default());
    assert_eq!(for_removal("books").unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(for_removal("bo*").unwrap(), ["bonds"]);
}

#[test]
fn refused_change_changes_nothing() {
    let (_dir, catalog) = catalog_of(&["v1", "v2"]);
    catalog.apply(&alias("v1", "books")).unwrap();
    let swap = || alias("v2", "books").remove_index("v1");
    let refusal = catalog.apply(&swap().remove_aliases("v2", ["old"], Some(true))).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::AliasNotFound);

    let reindex_lock = fs::File::create(catalog.path_of("v1").unwrap().join("reindex.lock")).unwrap();
    reindex_lock.lock().unwrap();
    assert_eq!(catalog.apply(&swap()).unwrap_err().kind(), ErrorKind::Locked);
    assert_eq!(pairs(&catalog), ["books=v1"]);
    assert_eq!(catalog.names().unwrap(), ["v1", "v2"]);
}

#[test]
fn changes_at_once_are_all_kept() {
    let (_dir, catalog) = catalog_of(&["books"]);
    thread::scope(|scope| {
        for number in 0..8 {
            let own = Catalog::new(catalog.path());
            scope.spawn(move || own.apply(&alias("books", &format!("name-{number}"))).unwrap());
        }
    });
    assert_eq!(pairs(&catalog).len(), 8);
}

#[test]
fn alias_has_one_index_while_it_moves_off_removed_ones() {
    let (_dir, catalog) = catalog_of(&["v0"]);
    catalog.apply(&alias("v0", "books")).unwrap();
    thread::scope(|scope| {
        let mover = scope.spawn(|| {
            for version in 0..10 {
                let (old, new) = (format!("v{version}"), format!("v{}", version + 1));
                catalog.create(&new, &Definition::default()).unwrap();
                catalog.apply(&alias(&new, "books").remove_index(&old)).unwrap();
            }
        });
        while !mover.is_finished() {
            assert_eq!(catalog.resolve("books").unwrap().len(), 1);
        }
    });
    assert_eq!(pairs(&catalog), ["books=v10"]);
}

#[test]
fn stored_aliases_keep_their_form_and_damage_names_the_file() {
    let (_dir, catalog) = catalog_of(&["v1", "v2"]);
    let file = catalog.path().join("_aliases.json");
    fs::write(&file, r#"{"books": {"v1": {}, "v2": {"is_write_index": true}}}"#).unwrap();
    assert_eq!(catalog.write_index("books").unwrap(), "v2");
    catalog.remove("v1").unwrap();
    let stored: serde_json::Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    assert_eq!(stored, serde_json::json!({"books": {"v2": {"is_write_index": true}}}));

    fs::write(&file, "{").unwrap();
    let error = catalog.resolve("books").unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Corrupt);
    assert!(error.to_string().contains("_aliases.json"));
    assert_eq!(catalog.open("v2").unwrap().name(), "v2");
}

#[test]
fn alias_that_could_not_be_read_back_is_refused() {
    let (_dir, catalog) = catalog_of(&["books"]);
    let deep = (0..122).fold(serde_json::json!(1), |inner, _| serde_json::json!([inner]));
    let options = AliasOptions::default()
        .filter(serde_json::json!({"percolate": {"field": "alert", "document": {"a": deep}}}));
    let error =
        catalog.apply(&CatalogChange::default().add_alias("books", "deep", options.clone())).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::LimitExceeded, "{error}");
    let aliases = BTreeMap::from([("deep".to_owned(), options)]);
    assert!(catalog.create_with_aliases("more", &Definition::default(), &aliases).is_err());
    assert_eq!(catalog.resolve("*").unwrap(), ["books"]);
}

#[test]
fn mappings_beside_a_type_name_are_refused_under_a_template_too() {
    let (_dir, catalog) = catalog_of(&[]);
    let template = Template::from_json(TemplateKind::Index, r#"{"index_patterns": "logs-*"}"#).unwrap();
    catalog.put_template(TemplateKind::Index, "logs", template, false).unwrap();
    let body = json!({"mappings": {"_doc": {}, "dynamic": "strict"}});
    for name in ["books", "logs-1"] {
        let error = catalog.create_from(name, &body, None).unwrap_err();
        assert!(error.to_string().contains("_doc"), "{error}");
    }
}

#[test]
fn long_name_of_a_cluster_setting_is_refused_before_those_under_it_repeat_it() {
    let many: serde_json::Value = (0..1001).map(|number| (number.to_string(), 1)).collect();
    let refusal = |name: &str| ClusterSettings::default().changed(&json!({name: many})).unwrap_err().kind();
    assert_eq!(refusal("logger"), ErrorKind::LimitExceeded);
    assert_eq!(refusal(&"logger".repeat(1000)), ErrorKind::Unsupported);
}
