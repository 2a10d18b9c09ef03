//! The one-pass parser against a plain walk of a JSON tree, and what only the crate sees of a definition.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{Definition, DocumentParser, Entry, FieldValue, Values, source_key};

type ByField = BTreeMap<String, Vec<Value>>;

/// Keys that start with `n` hold numbers, with `s` strings and with `o` objects, so documents agree.
fn random_object(random: &mut Rng, depth: usize) -> Value {
    let keys = ["n", "n2", "s", "s\"é", "o.n", "o.o.s", "o", "o2"];
    let keys = &keys[..if depth < 3 { 8 } else { 6 }];
    let entry = |_| {
        let key = keys[random.usize(..keys.len())];
        (key, random_value(random, key.rsplit('.').next().unwrap(), depth))
    };
    (0..4).map(entry).collect()
}

fn random_value(random: &mut Rng, key: &str, depth: usize) -> Value {
    match (random.u8(..8), &key[..1]) {
        (0, _) => Value::Null,
        (1, _) => (0..random.u8(..3)).map(|_| random_value(random, key, depth)).collect(),
        (2, "n") => json!(random.f64() * 100.0),
        (_, "n") => json!(random.i32(..)),
        (_, "s") => (0..random.u8(..6))
            .map(|_| ['a', '\n', '"', '木', '😀'][random.usize(..5)])
            .collect::<String>()
            .into(),
        _ => random_object(random, depth + 1),
    }
}

fn walk(path: &str, value: &Value, found: &mut ByField) {
    let mut add = |path: &str, value| found.entry(path.to_owned()).or_default().push(value);
    match value {
        Value::Object(entries) => {
            entries
                .iter()
                .for_each(|(key, value)| walk(format!("{path}.{key}").trim_start_matches('.'), value, found));
        }
        Value::Array(items) => items.iter().for_each(|item| walk(path, item, found)),
        Value::Number(number) => add(path, json!(number.as_f64())),
        Value::String(_) => {
            [path, &format!("{path}.keyword")].into_iter().for_each(|path| add(path, value.clone()))
        }
        Value::Null | Value::Bool(_) => {}
    }
}

fn by_field(definition: &Definition, values: &Values) -> ByField {
    let mut found = ByField::new();
    for &Entry { field: id, value, .. } in &values.entries {
        let field = &definition.fields()[id as usize];
        found.entry(field.name.clone()).or_default().push(match value {
            FieldValue::Text { from, to } => values.text[from as usize..to as usize].into(),
            FieldValue::Number(key) => json!(field.number_kind().unwrap().to_f64(key)),
            FieldValue::Object(_) | FieldValue::Vector { .. } => unreachable!("no such field is mapped"),
        });
    }
    found
}

fn after(definition: &Definition, source: &str) -> Definition {
    let extended = DocumentParser::default().parse(definition, source, &mut Values::default()).unwrap();
    extended.unwrap_or_else(|| definition.clone())
}

#[test]
fn parser_emits_what_a_walk_of_the_tree_finds() {
    let mut parser = DocumentParser::default();
    for seed in 0..60 {
        let (mut random, mut definition) = (Rng::with_seed(seed), Definition::default());
        for _ in 0..10 {
            let document = random_object(&mut random, 0);
            let (mut values, mut expected) = (Values::default(), ByField::new());
            let source = format!("{document:#}");
            definition = parser.parse(&definition, &source, &mut values).unwrap().unwrap_or(definition);
            walk("", &document, &mut expected);
            assert_eq!(by_field(&definition, &values), expected, "{document}");
        }
    }
}

#[test]
fn damaged_json_is_refused_and_leaves_the_values_as_they_were() {
    let (mut random, mut parser) = (Rng::with_seed(1), DocumentParser::default());
    let noise: Vec<char> = "{}[]\",:\\.-e0 é\u{1}".chars().collect();
    for _ in 0..3000 {
        let mut chars: Vec<char> = random_object(&mut random, 2).to_string().chars().collect();
        let at = random.usize(..chars.len());
        chars[at] = noise[random.usize(..noise.len())];
        let (source, mut values) = (String::from_iter(chars), Values::default());
        let _ = source_key(&source, "o.n");
        match parser.parse(&Definition::default(), &source, &mut values) {
            Ok(_) => assert!(serde_json::from_str::<Value>(&source).is_ok(), "{source}"),
            Err(_) => assert!(values.entries.is_empty() && values.text.is_empty(), "{source}"),
        }
    }
}

#[test]
fn extending_a_definition_keeps_its_field_ids() {
    let before = after(&Definition::default(), r#"{"z": "a", "m": {"n": 1}}"#);
    let added = r#"{"properties": {"a": {"type": "long"}, "z": {"type": "text", "fields": {"b": {"type": "text"}}}}}"#;
    let names: Vec<_> = before.with_mapping(added).unwrap().field_names().map(str::to_owned).collect();
    assert_eq!(names, ["z", "z.keyword", "m.n", "a", "z.b"]);
}

#[test]
fn only_changes_to_terms_and_columns_count_as_indexing_differently() {
    let base = after(&Definition::default(), r#"{"title": "a", "n": 1}"#);
    let title = |option: &str| {
        let keyword = json!({"keyword": {"type": "keyword", "ignore_above": 256}});
        json!({"mappings": {"properties": {"title": {"type": "text", option: "english", "fields": keyword}}}})
    };
    for (body, alike) in [
        (json!({"settings": {"number_of_shards": 7, "codec": "best_compression"}}), true),
        (json!({"mappings": {"_routing": {"required": true}, "_meta": {"a": 1}}}), true),
        (title("search_analyzer"), true),
        (title("analyzer"), false),
        (json!({"mappings": {"dynamic": "strict"}}), false),
        (json!({"mappings": {"properties": {"n": {"type": "integer"}}}}), false),
        (json!({"mappings": {"properties": {"new": {"type": "long"}}}}), false),
        (json!({"settings": {"analysis.analyzer.default.type": "english"}}), false),
    ] {
        assert_eq!(base.indexes_like(&base.overlaid(&body.to_string()).unwrap()), alike, "{body}");
    }
}

#[test]
fn misread_date_pattern_is_refused_unless_its_field_has_it_already() {
    let mappings = |name: &str| json!({"properties": {name: {"type": "date", "format": "YYYY-MM-dd"}}});
    let stored = json!({"settings": {}, "mappings": mappings("old"), "origins": {}});
    let old = Definition::from_stored(&stored).unwrap();
    old.with_mapping(&mappings("old").to_string()).unwrap();
    old.overlaid(r#"{"settings": {"number_of_shards": 2}}"#).unwrap();
    let new = json!({"mappings": mappings("new")}).to_string();
    for refused in [old.with_mapping(&new), old.overlaid(&new), Definition::from_json(&new)] {
        assert!(refused.unwrap_err().to_string().contains("YYYY-MM-dd"));
    }
}

#[test]
fn known_shapes_are_read_as_a_new_parser_reads_them() {
    let body = json!({"mappings": {"properties": {
        "a": {"type": "byte"}, "b": {"type": "keyword", "copy_to": "c"}, "off": {"enabled": false},
        "n": {"type": "nested"}, "p": {"type": "geo_point", "ignore_malformed": true}, "t": {"type": "token_count", "analyzer": "standard"},
    }}});
    let shapes = [
        r#"{"a":#,"b":#}"#,
        r#"{"a":#,"b":#,"d":[#,#]}"#,
        r#"{"a": #, "o": {"d":#}, "d":#}"#,
        r#"{"off":{"x":#},"t":#}"#,
        r#"{"a":#,"a":#}"#,
        r#"{"o":#,"p":#}"#,
        r#"{"n":[{"x":#}],"a":#}"#,
        r#"{"a":#"#,
        r#"{"a":#}#"#,
        "{}",
    ];
    let scalars = [
        "1",
        "1",
        "-7",
        "0",
        "12",
        "127",
        "128",
        "-0",
        "01",
        "1.5",
        "1e1",
        "-",
        "null",
        "null",
        "\"3\"",
        "\"\"",
        r#""\u0032""#,
        "true",
        "[2]",
        "{}",
        " 4",
        "5 ",
        "",
        "9007199254740993",
        r#"1,"b":2"#,
        "\"s\nt\"",
    ];
    let mut random = Rng::with_seed(5);
    for _ in 0..60 {
        let (mut definition, mut parser) =
            (Definition::from_value(&body).unwrap(), DocumentParser::default());
        for _ in 0..300 {
            let mut pieces = shapes[random.usize(..shapes.len())].split('#');
            let first = pieces.next().unwrap().to_owned();
            let most = random.usize(1..=scalars.len());
            let source = pieces.fold(first, |text, piece| text + scalars[random.usize(..most)] + piece);
            let read = |parser: &mut DocumentParser| {
                let mut values = Values::default();
                let read = parser.parse(&definition, &source, &mut values);
                let entries: Vec<_> = values.entries.iter().map(|entry| (entry.field, entry.value)).collect();
                (format!("{read:?} {entries:?} {}", values.text), read)
            };
            let ((plain, _), (quick, extended)) = (read(&mut DocumentParser::default()), read(&mut parser));
            assert_eq!(quick, plain, "{source}");
            definition = extended.ok().flatten().unwrap_or(definition);
        }
    }
}
