//! Changes of fields, and several indexes made one.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use serde_json::{Value, json};
use shardwell::{
    Catalog, Definition, FieldChanges, Op, Progress, ReindexOptions, SearchRequest, WriterOptions,
};

#[test]
fn changes_keep_the_bytes_of_all_that_they_do_not_touch() {
    let rename = |old, new| FieldChanges::default().rename(old, new);
    let (drop, retype) =
        (|field| FieldChanges::default().drop(field), |to| FieldChanges::default().retype("a", to));
    for (changes, before, after) in [
        (
            rename("a", "b").rename("b", "a"),
            r#"{ "a" :1e0,  "b":"\u00e9" }"#,
            r#"{ "b" :1e0,  "a":"\u00e9" }"#,
        ),
        (rename("a", "z"), r#"{"a.b":1,"ab":2}"#, r#"{"z.b":1,"ab":2}"#),
        (rename("a.b", "a.c"), r#"{"a":[{"b":1}, 2, {"x":3}]}"#, r#"{"a":[{"c":1}, 2, {"x":3}]}"#),
        (rename("a.b", "b"), r#"{"a":[{"b":1},{"b":2}]}"#, r#"{"a":[{},{}],"b":[1,2]}"#),
        (rename("a", "x.y.z"), r#"{"a":1, "x":{"k":0}}"#, r#"{"x":{"k":0,"y":{"z":1}}}"#),
        (drop("a").rename("a.b", "b"), r#"{"a":{"b":1,"c":2}}"#, r#"{"b":1}"#),
        (drop("a"), r#"{"x":1, "a":2, "y":3.0}"#, r#"{"x":1, "y":3.0}"#),
        (retype("long"), r#"{"a":["1", 2, null, "007"]}"#, r#"{"a":[1, 2, null, "007"]}"#),
        (retype("keyword"), r#"{"a":[1.50, true]}"#, r#"{"a":["1.50", "true"]}"#),
    ] {
        assert_eq!(changes.apply(before).unwrap(), after);
    }
    for before in [r#"{"a":1,"b":{"c":2}}"#, r#"{"a":1,"b":2}"#, r#"{"a":1,"b.c":2}"#] {
        assert!(rename("a", "b.c").apply(before).is_err(), "{before}");
    }
}

fn leaves(value: &Value, path: &str, found: &mut BTreeMap<String, Value>) {
    match value.as_object() {
        Some(members) => {
            members.iter().for_each(|(key, inner)| leaves(inner, &format!("{path}{key}."), found))
        }
        None => assert!(found.insert(path.to_owned(), value.clone()).is_none(), "{path} twice"),
    }
}

fn random_object(random: &mut fastrand::Rng, depth: u32) -> Value {
    let mut object = json!({});
    for key in ["a", "b", "c"] {
        match random.u8(..3) {
            0 => object[key] = random.u32(..).into(),
            1 if depth < 2 => object[key] = random_object(random, depth + 1),
            _ => {}
        }
    }
    object
}

#[test]
fn rename_moves_exactly_the_values_under_its_name_or_rejects_the_document() {
    let (mut random, mut moved) = (fastrand::Rng::with_seed(1), 0);
    let names = ["a", "b", "x", "a.a", "a.b", "b.x", "c.a.b", "x.y"];
    for _ in 0..3000 {
        let (before, [old, new]) =
            (random_object(&mut random, 0), [0; 2].map(|_| names[random.usize(..names.len())]));
        let Ok(after) = FieldChanges::default()
            .rename(old, new)
            .apply(&format!("{before:#}"))
            .map(|text| text.into_owned())
        else {
            continue;
        };
        let (mut given, mut found) = (BTreeMap::new(), BTreeMap::new());
        leaves(&before, "", &mut given);
        leaves(&serde_json::from_str(&after).unwrap(), "", &mut found);
        let renamed = |(path, value): (&String, &Value)| {
            (
                path.strip_prefix(&format!("{old}.")).map_or(path.clone(), |rest| format!("{new}.{rest}")),
                value.clone(),
            )
        };
        assert_eq!(found, given.iter().map(renamed).collect(), "{old} to {new} in {before}");
        assert_eq!(found.len(), given.len());
        moved += u32::from(found != given);
    }
    assert!(moved > 300, "{moved}");
}

#[test]
fn mapping_follows_a_rename_wherever_it_names_the_field() {
    let dir = tempfile::tempdir().unwrap();
    let properties = json!({
        "title": {"type": "text", "copy_to": "all", "fields": {"raw": {"type": "keyword"}}},
        "all": {"type": "text"},
        "name": {"type": "alias", "path": "title"},
    });
    let body =
        json!({"settings": {"query.default_field": ["all^2"]}, "mappings": {"properties": properties}});
    let index = Catalog::new(dir.path()).create("books", &Definition::from_value(&body).unwrap()).unwrap();
    let mut writer = index.writer().unwrap();
    writer.apply(Op::index(r#"{"title": "Emma"}"#)).and_then(|_| writer.commit()).unwrap();
    drop(writer);
    let changes = FieldChanges::default().rename("title", "book.title").rename("all", "text");
    index.reindex(&ReindexOptions::default().fields(changes), |_| {}).unwrap();
    for query in ["emma", "name:emma", "text:emma", "book.title.raw:Emma"] {
        let request = SearchRequest::new(shardwell::Query::string(query));
        assert_eq!(index.snapshot().unwrap().count(&request).unwrap(), 1, "{query}");
    }
}

#[test]
fn combining_resumes_after_an_interruption_and_starts_again_after_a_write() {
    let dir = tempfile::tempdir().unwrap();
    let catalog = Catalog::new(dir.path());
    let write = |name: &str, numbers: std::ops::Range<u32>| {
        let mut writer = catalog.open(name).unwrap().writer().unwrap();
        for n in numbers {
            writer
                .apply(
                    Op::index(&json!({"n": n, "text": "word ".repeat(100)}).to_string()).id(&n.to_string()),
                )
                .unwrap();
        }
        writer.commit().unwrap();
    };
    for (name, numbers) in [("a", 0..3000), ("b", 3000..6000)] {
        catalog.create(name, &Definition::default().with_shards(2).unwrap()).unwrap();
        write(name, numbers);
    }
    let options = ReindexOptions::shards(3).writer(WriterOptions::default().memory(1 << 20));
    let interrupt = |target| {
        let halfway = |step| {
            if matches!(step, Progress::Copying { done: 1.., .. }) {
                resume_unwind(Box::new(()));
            }
        };
        assert!(
            catch_unwind(AssertUnwindSafe(|| catalog.combine("a,b", target, &options, halfway))).is_err()
        );
        assert!(!catalog.contains(target));
    };
    let ids = |name| {
        let snapshot = catalog.open(name).unwrap().snapshot().unwrap();
        snapshot
            .export(&SearchRequest::default())
            .unwrap()
            .map(|document| document.unwrap().id.parse().unwrap())
            .collect::<Vec<u32>>()
    };

    interrupt("all");
    assert!(catalog.combine("a,b", "all", &options, |_| {}).unwrap().resumed_docs > 0);
    assert_eq!(ids("all"), Vec::from_iter(0..6000));

    interrupt("later");
    write("b", 6000..6001);
    assert_eq!(catalog.combine("a,b", "later", &options, |_| {}).unwrap().resumed_docs, 0);
    assert_eq!(ids("later").len(), 6001);

    interrupt("never");
    assert_eq!([0; 2].map(|_| catalog.abort_combining("never").unwrap()), [true, false]);
}
