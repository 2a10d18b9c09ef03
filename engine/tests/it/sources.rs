//! Sources that are put together from columns, or compressed with a dictionary, come back byte for byte.

use fastrand::Rng;
use serde_json::json;
use shardwell::{Definition, ErrorKind, Index, Op, ReindexOptions};

use crate::support::SimDisk;
use crate::support::sample::{PATH, assert_sound, commit, export};

const DATES: &str = "strict_date_optional_time||yyyy/MM/dd HH:mm:ss||dd/MMM/yyyy:HH:mm:ss Z||epoch_millis";

fn index(shards: u32) -> (SimDisk, Index) {
    let body = json!({"settings": {"number_of_shards": shards}, "mappings": {"properties": {
        "int": {"type": "integer", "null_value": 7}, "big": {"type": "unsigned_long"}, "flag": {"type": "boolean"},
        "double": {"type": "double"}, "float": {"type": "float"}, "cents": {"type": "scaled_float", "scaling_factor": 100},
        "tag": {"type": "keyword", "ignore_above": 9}, "lower": {"type": "keyword", "normalizer": "lowercase"},
        "copied": {"type": "keyword", "copy_to": "tag"}, "ip": {"type": "ip"}, "when": {"type": "date", "format": DATES},
        "nanos": {"type": "date_nanos"}, "seconds": {"type": "date", "format": "epoch_second"},
        "parts": {"type": "nested", "include_in_root": true},
    }}});
    let disk = SimDisk::default();
    let index = disk.create_index(PATH, &Definition::from_value(&body).unwrap()).unwrap();
    (disk, index)
}

fn write(index: &Index, first: usize, sources: &[String]) {
    let mut each = (first..).zip(sources);
    commit(index, |writer| {
        each.try_for_each(|(id, source)| writer.apply(Op::index(source).id(&id.to_string())).map(drop))
    })
    .unwrap();
}

#[track_caller]
fn assert_sources(index: &Index, sources: &[String]) {
    let snapshot = index.snapshot().unwrap();
    let exported = export(&snapshot).unwrap();
    assert_eq!(exported.len(), sources.len());
    exported.iter().zip(sources).for_each(|(document, source)| assert_eq!(document.source, *source));
    for (id, source) in sources.iter().enumerate().step_by(17) {
        assert_eq!(snapshot.get(&id.to_string(), None).unwrap().unwrap().source, *source);
    }
    assert_sound(index);
}

fn bytes(index: &Index) -> u64 {
    index.snapshot().unwrap().stats().unwrap().bytes
}

/// One of a field's values, in one of its spellings.
fn value(random: &mut Rng, field: &str, has_fractions: bool) -> String {
    let (n, day, hour) = (random.i32(-3000..3000), random.u8(1..=12), random.u8(..24));
    let (x, month) = (f64::from(n) / 8.0, random.u8(1..=12));
    let one_of = |random: &mut Rng, all: &[String]| all[random.usize(..all.len())].clone();
    let spellings = match field {
        "int" => vec![
            format!("{n}"),
            format!("\"{n}\""),
            format!("{n}.0"),
            format!("{x}"),
            format!("{n}e1"),
            "-0".into(),
        ],
        "big" => vec![format!("{}", random.u64(..)), "0".into()],
        "flag" => ["true", "false", "\"true\"", "\"\""].map(String::from).into(),
        "widening" | "o.widening" if !has_fractions => vec![format!("{n}"), "4611686018427387904".into()],
        "double" | "float" | "cents" | "widening" | "o.widening" => vec![
            format!("{x}"),
            format!("{x:?}"),
            format!("{x:.2}"),
            format!("{x:.5}"),
            format!("{x:e}"),
            format!("{}", random.f64()),
            "-0.0".into(),
            "1E+20".into(),
        ],
        "ip" => vec![
            format!("\"10.{day}.{hour}.1\""),
            format!("\"::ffff:10.0.0.{day}\""),
            "\"2001:DB8::1\"".into(),
        ],
        "when" | "nanos" if random.bool() => vec![
            format!("\"2021-{month:02}-{day:02}\""),
            format!("\"2021-{month:02}-{day:02}T{hour:02}:07:00Z\""),
            format!("\"2021-{month:02}-{day:02}T{hour:02}:{day:02}:{month:02}.{}+05:30\"", n.abs()),
            format!("\"2021-{month:02}-{day:02}T{hour:02}:00:00.{:09}-0800\"", random.u32(..1_000_000_000)),
        ],
        "when" => vec![
            format!("\"1969/{month:02}/{day:02} {hour:02}:59:59\""),
            format!("\"{day:02}/Mar/2020:{hour:02}:01:02 -0700\""),
            format!("{}", 1_600_000_000_000 + i64::from(n)),
        ],
        "nanos" | "seconds" => vec![format!("{}", 1_600_000_000 + n), format!("\"{}.5\"", 1_600_000_000 + n)],
        "parts" => vec![format!("{{\"n\": {n}}}"), "{}".into()],
        _ => [
            "",
            "a",
            "null",
            "Oak",
            "oak 12",
            "é",
            "\\u00e9",
            "a\\\\b",
            "a\\/b",
            "\\u0001",
            "\\ud800",
            "past its limit",
        ]
        .map(|text| format!("\"{text}\""))
        .into(),
    };
    match random.u8(..12) {
        0 => "null".into(),
        1 => format!("[{}]", one_of(random, &spellings)),
        2 => format!("[{} , {}]", one_of(random, &spellings), one_of(random, &spellings)),
        _ => one_of(random, &spellings),
    }
}

fn any_source(random: &mut Rng, has_fractions: bool) -> String {
    let mut fields = [
        "int",
        "big",
        "flag",
        "double",
        "float",
        "cents",
        "tag",
        "lower",
        "copied",
        "ip",
        "when",
        "nanos",
        "seconds",
        "parts",
        "widening",
        "o.widening",
        "guessed",
    ];
    random.shuffle(&mut fields);
    let space = ["", " ", "\n\t"][random.usize(..3)];
    let count = random.usize(..=fields.len());
    let members = fields[..count]
        .iter()
        .map(|field| format!("\"{field}\":{space}{}", value(random, field, has_fractions)));
    format!("{{{space}{}}}", members.collect::<Vec<_>>().join(&format!("{space},")))
}

#[test]
fn any_spelling_comes_back_after_widening_merging_and_reindexing() {
    for seed in 0..3 {
        let (mut random, (_disk, index), mut sources) =
            (Rng::with_seed(seed), index(seed as u32 + 1), Vec::new());
        // The second commit's integers meet their first fraction halfway.
        for (whole, fractional) in [(400, 0), (200, 200), (0, 400)] {
            let first = sources.len();
            sources.extend((0..whole + fractional).map(|place| any_source(&mut random, place >= whole)));
            write(&index, first, &sources[first..]);
        }
        assert_sources(&index, &sources);
        index.writer().unwrap().merge(1).unwrap();
        assert_sources(&index, &sources);
        index.reindex(&ReindexOptions::shards(2), |_| {}).unwrap();
        assert_sources(&index, &sources);
    }
}

fn row(random: &mut Rng, minute: u32, spelling: usize) -> String {
    let (day, hour, minute) = (minute / 1440 + 1, minute / 60 % 24, minute % 60);
    let price = f64::from(random.u8(..)) / 4.0;
    let (when, price) = match spelling {
        0 => (format!("2021-03-{day:02}T{hour:02}:{minute:02}:00Z"), format!("{price:?}")),
        1 => (format!("2021-03-{day:02}T{hour:02}:{minute:02}:00.000+02:00"), format!("{price:.2}")),
        _ => (format!("{day:02}/Mar/2021:{hour:02}:{minute:02}:00 -0700"), format!("{price}")),
    };
    let (tag, flag) = (["oak", "elm", "ash"][random.usize(..3)], random.bool());
    let delay = if random.u8(..20) > 0 { format!(", \"int\": {}", random.i8(..)) } else { String::new() };
    format!(r#"{{"when": "{when}", "tag": "{tag}", "double": {price}, "flag": {flag}{delay}}}"#)
}

#[test]
fn a_table_takes_little_more_than_its_columns_in_any_usual_spelling() {
    for spelling in 0..3 {
        let (mut random, (_disk, index)) = (Rng::with_seed(9), index(1));
        let sources: Vec<_> = (0..4000).map(|minute| row(&mut random, minute, spelling)).collect();
        write(&index, 0, &sources);
        assert_sources(&index, &sources);
        assert!(bytes(&index) < 14 * 4000, "{} bytes for {}", bytes(&index), sources[0]);
    }
}

#[test]
fn damage_to_a_column_is_never_a_wrong_source() {
    let (mut random, (disk, index)) = (Rng::with_seed(10), index(1));
    let sources: Vec<_> = (0..4000).map(|minute| row(&mut random, minute, 0)).collect();
    write(&index, 0, &sources);
    let file = disk.segments(PATH).remove(0);
    let mut refused = 0;
    for offset in (0..disk.content(&file).len()).step_by(1500) {
        let (damaged, mut content) = (disk.killed(), disk.content(&file));
        content[offset] ^= 1;
        damaged.overwrite(&file, content);
        let snapshot = damaged.open_index(PATH).unwrap().snapshot();
        for (id, source) in sources.iter().enumerate().step_by(97) {
            match snapshot.clone().and_then(|snapshot| snapshot.get(&id.to_string(), None)) {
                Ok(document) => assert_eq!(document.unwrap().source, *source),
                Err(error) => refused += usize::from(error.kind() == ErrorKind::Corrupt),
            }
        }
    }
    assert!(refused > 0);
}

#[test]
fn a_forced_merge_shrinks_prose_once() {
    let (mut random, (disk, index)) = (Rng::with_seed(11), index(1));
    let words: Vec<String> =
        (0..2000).map(|_| (0..random.usize(3..9)).map(|_| random.lowercase()).collect()).collect();
    let mut prose =
        || (0..80).map(|_| words[random.usize(..words.len())].as_str()).collect::<Vec<_>>().join(" ");
    let sources: Vec<_> = (0..4200).map(|_| json!({"tag": prose()}).to_string()).collect();
    write(&index, 0, &sources);
    let loaded = bytes(&index);
    index.writer().unwrap().merge(1).unwrap();
    assert_sources(&index, &sources);
    let merged = index.snapshot().unwrap();
    assert!(bytes(&index) < loaded * 4 / 5, "{} of {loaded}", bytes(&index));

    let files = disk.files(PATH);
    index.writer().unwrap().merge(1).unwrap();
    assert_eq!(disk.files(PATH), files);
    index.reindex(&ReindexOptions::shards(2), |_| {}).unwrap();
    assert_eq!(export(&index.snapshot().unwrap()).unwrap(), export(&merged).unwrap());
}
