//! The language of scripts, its limits, and scripts in updates.

use serde_json::{Value, json};
use shardwell::{ErrorKind, Op, Outcome, Result, Script, ScriptOp};

use crate::naive::Fixture;

fn one_document() -> Fixture {
    let properties = json!({"k": {"type": "keyword"}, "g": {"type": "geo_point"}, "none": {"type": "long"}});
    Fixture::with(
        properties,
        &[json!({"n": [9, 4], "x": 0.5, "k": "oak", "d": "2021-03-28T01:30:00Z", "g": [0, 0], "t": "a"})],
    )
}

/// A script's result as Java spells it.
fn spelled(fixture: &Fixture, script: Value) -> Result<String> {
    let reply = fixture.try_search(json!({"sort": {"_script": {"type": "string", "script": script}}}))?;
    Ok(reply["hits"]["hits"][0]["sort"][0].as_str().unwrap().to_owned())
}

#[test]
fn scripts_compute_as_java_does() {
    let fixture = one_document();
    for (source, expected) in [
        ("7 / 2 + ' ' + 7 / 2.0 + ' ' + -7 % 3", "3 3.5 -1"),
        ("[2147483647 + 1, 2147483647L + 1, -2147483648 / -1]", "[-2147483648, 2147483648, -2147483648]"),
        (
            "[1f / 3, 1e7, 1.0 / 0, (int) 3.9, (byte) 200, 010, 0x1F]",
            "[0.33333334, 1.0E7, Infinity, 3, -56, 8, 31]",
        ),
        ("[1 << 33, -1 >>> 28, ~5, 1 + 2 * 3 - 4, 8 - 2 - 1, 1 < 2 == true]", "[2, 15, -6, 3, 5, true]"),
        ("[Math.max(3, 2), Math.round(-2.5), 1 == 1.0, null ?: 4, params.z?.y]", "[3.0, -2, true, 4, null]"),
        ("def n = 1; n += 1.5; [n, (true ? 1 : 2.0) / 2, (true ? 1 : doc.x.value) / 2]", "[2, 0.5, 0]"),
        ("int i = 1; i += 1.5; double d = i++; [i, d]", "[3, 2.0]"),
        ("def s = 0; for (n in doc.n) { s += n } for (int i = 0; ; ++i) { if (i > 2) break; s++ } s", "16"),
        ("if (params.a > 5) { return 'x' } else if (params.a > 1) return 'y'; else return 'z'", "y"),
        ("def a = [1, 2, 3]; def b = a; b.removeIf(x -> x == 2); a[-1] *= 2; a", "[1, 6]"),
        ("def m = ['a': 1]; m.b = m.getOrDefault('c', 7); m.remove('a'); m", "{b=7}"),
        (
            "[doc['n'].value, doc.n[1], doc.x.value, doc.none.empty, doc.k.value.substring(1)]",
            "[4, 9, 0.5, true, ak]",
        ),
        (
            "[doc.d.value, doc.d.value.dayOfWeek, doc.d.value.millis]",
            "[2021-03-28T01:30:00.000Z, SUNDAY, 1616895000000]",
        ),
        ("[(int) doc.g.arcDistance(1, 0), decayNumericLinear(0, 8, 0, 0.5, doc.n.value)]", "[111195, 0.75]"),
    ] {
        assert_eq!(
            spelled(&fixture, json!({"source": source, "params": {"a": 2}})).unwrap(),
            expected,
            "{source}"
        );
    }
    let expression = json!({"lang": "expression", "source": "1 / a + sqrt(doc['n']) + doc['none'].value + (a > 1)", "params": {"a": 2}});
    assert_eq!(spelled(&fixture, expression).unwrap(), "3.5");
}

#[test]
fn what_a_script_cannot_do_is_named() {
    let fixture = one_document();
    for (source, kind, named) in [
        ("System.exit(1)", ErrorKind::Unsupported, "System.exit"),
        ("doc.n.stream()", ErrorKind::Unsupported, "stream"),
        ("new Random()", ErrorKind::Unsupported, "Random"),
        ("'a' =~ /a/", ErrorKind::Unsupported, "regular expression"),
        ("int f(int x) { x } f(1)", ErrorKind::Unsupported, "function"),
        ("ctx.op", ErrorKind::InvalidArgument, "ctx"),
        ("1 / 0", ErrorKind::InvalidArgument, "by zero"),
        ("int i = 1.5; i", ErrorKind::InvalidArgument, "cast"),
        ("doc.none.value", ErrorKind::InvalidArgument, "none"),
        ("doc.t.value", ErrorKind::InvalidArgument, "text field"),
        ("params.a = 1", ErrorKind::InvalidArgument, "params"),
        ("def a = []; a.add(a); a", ErrorKind::InvalidArgument, "itself"),
        ("while (true) {}", ErrorKind::LimitExceeded, "steps"),
        ("def s = 'a'; while (true) { s += s }", ErrorKind::LimitExceeded, "memory"),
        ("def a = [1]; while (true) { a.addAll(a) }", ErrorKind::LimitExceeded, "memory"),
        ("def a = []; for (int i = 0; i < 99; i++) { a = [a, a] } a", ErrorKind::LimitExceeded, "steps"),
        (&"(".repeat(9_999), ErrorKind::LimitExceeded, "nested"),
        (&"while (true) ".repeat(999), ErrorKind::LimitExceeded, "nested"),
        (&"1+".repeat(40_000), ErrorKind::LimitExceeded, "bytes"),
    ] {
        let error = spelled(&fixture, source.into()).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(named), "{source:.40}: {error:?}");
    }
    assert_eq!(spelled(&fixture, ("1+".repeat(30_000) + "1").into()).unwrap(), "30001");
}

#[test]
fn scrambled_scripts_fail_or_leave_valid_json() {
    const PIECES: &str = "ctx._source.n|ctx._source|ctx._source.k|params|x|def x =|1|-1|2L|0.5|'é'|null|[]|[:]|[0]|[|]|(|)|{|}|;|,|=|+=|++|+|/|<<|==|?|:|?:|.add(1)|.remove(0)|.remove('n')|.substring(1)|.clear()|.size()|.y|if (true)|for (x in|return|(int)";
    let document = one_document().snapshot().get("0", None).unwrap().unwrap();
    let (pieces, mut random, mut changed): (Vec<_>, _, _) =
        (PIECES.split('|').collect(), fastrand::Rng::with_seed(1), 0);
    for _ in 0..30_000 {
        let mut source = pieces[random.usize(..3)].to_owned();
        (0..random.usize(..6)).for_each(|_| source.extend([" ", pieces[random.usize(..pieces.len())]]));
        if let Ok(after) = Script::new(&source).and_then(|script| script.transform("test", &document)) {
            assert!(serde_json::from_str::<Value>(&after.document.source).is_ok(), "{source}");
            changed += usize::from(after.document.source != document.source);
        }
    }
    assert!(changed > 100, "{changed}");
}

#[test]
fn scripted_update_keeps_the_bytes_that_it_does_not_change() {
    let fixture = Fixture::new(json!({}));
    fixture
        .add(&[r#"{ "gone": 1, "a" : 1.50, "o": {"s": "\u00e9", "n": 1}, "l": [1.0e0, 2.50, 3.50] }"#])
        .unwrap();
    let mut writer = fixture.index.writer().unwrap();
    let source = "def s = ctx._source; s.remove('gone'); s.o.n += params.by; s.l.remove(0); s.id = ctx._id";
    let body = json!({"script": {"source": source, "params": {"by": 2}}}).to_string();
    assert_eq!(writer.apply(Op::update("0", &body)).unwrap().result, Outcome::Updated);
    assert_eq!(
        writer.get("0", None).unwrap().unwrap().source,
        r#"{ "a" : 1.50, "o": {"s": "\u00e9", "n": 3}, "l": [2.50,3.50],"id":"0" }"#
    );
}

#[test]
fn script_decides_what_an_update_does() {
    let fixture = Fixture::new(json!({}));
    let mut writer = fixture.index.writer().unwrap();
    let mut update = |body: Value| {
        let outcome = writer.apply(Op::update("1", &body.to_string())).map(|applied| applied.result);
        (
            outcome.map_err(|error| error.kind()),
            writer.get("1", None).unwrap().map(|document| document.source),
        )
    };
    let (count, holding) = ("ctx._source.n++", |n: u32| Some(json!({"n": n}).to_string()));
    assert_eq!(update(json!({"script": count})), (Err(ErrorKind::DocumentMissing), None));
    assert_eq!(update(json!({"script": count, "upsert": {"n": 5}})), (Ok(Outcome::Created), holding(5)));
    assert_eq!(update(json!({"script": count, "upsert": {"n": 5}})), (Ok(Outcome::Updated), holding(6)));
    assert_eq!(
        update(json!({"script": "ctx._source.n = 0; ctx.op = 'none'"})),
        (Ok(Outcome::Noop), holding(6))
    );
    for refused in ["ctx.op = 'drop'", "ctx._id = '2'", "ctx.n = 1", "ctx._source.n = 0; 1 / 0"] {
        assert_eq!(update(json!({"script": refused})), (Err(ErrorKind::InvalidArgument), holding(6)));
    }
    assert_eq!(update(json!({"script": "ctx.op = 'delete'"})), (Ok(Outcome::Deleted), None));
    assert_eq!(
        update(json!({"script": count, "upsert": {"n": 1}, "scripted_upsert": true})),
        (Ok(Outcome::Created), holding(2))
    );
}

#[test]
fn transform_may_move_a_document() {
    let document = one_document().snapshot().get("0", None).unwrap().unwrap();
    let script = Script::new("ctx._index += '-2'; ctx._id = 7; ctx._routing = ctx._source.k").unwrap();
    let after = script.transform("test", &document).unwrap();
    assert_eq!((after.op, &*after.index, &*after.document.id), (ScriptOp::Write, "test-2", "7"));
    assert_eq!((after.document.routing.as_deref(), after.document.source), (Some("oak"), document.source));
}
