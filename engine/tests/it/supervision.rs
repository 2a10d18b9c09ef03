//! Requests that are too large, too slow or no longer wanted.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use serde_json::json;
use shardwell::{ErrorKind, Op, SearchRequest, Supervisor, check_request_size};

use crate::support::sample::{commit, library};

struct Allowance(AtomicUsize);

impl Supervisor for Allowance {
    fn admits(&self, bytes: usize) -> bool {
        self.0.try_update(Relaxed, Relaxed, |left| left.checked_sub(bytes)).is_ok()
    }
}

fn allowing(bytes: usize) -> Arc<Allowance> {
    Arc::new(Allowance(bytes.into()))
}

struct Gone;

impl Supervisor for Gone {
    fn is_cancelled(&self) -> bool {
        true
    }
}

#[test]
fn json_is_measured_up_to_each_limit() {
    let list = |item: &str, count| vec![item; count].join(",");
    type TextOf<'a> = &'a dyn Fn(usize) -> String;
    let cases: [(TextOf, usize, &str); 5] = [
        (&|n| format!(r#"{{"terms": {{"f": [{}]}}}}"#, list("1", n)), 65_536, "max_terms_count"),
        (
            &|n| format!(r#"{{"bool": {{"should": [{}]}}}}"#, list(r#"{"match_all": {}}"#, n)),
            1024,
            "max_clause_count",
        ),
        (&|n| format!(r#"{{"simple_query_string": {{"query": "{}"}}}}"#, "(".repeat(n)), 1 << 20, "1 MiB"),
        (&|n| format!("[{}]", list("0", n - 1)), 1_000_000, "1,000,000"),
        (&|n| format!("[{}]", list("{}", n)), 100_000, "100,000"),
    ];
    for (text_of, limit, name) in cases {
        check_request_size(&text_of(limit)).unwrap();
        let error = SearchRequest::from_json(&text_of(limit + 1)).unwrap_err();
        assert!(error.kind() == ErrorKind::LimitExceeded && error.to_string().contains(name), "{error}");
    }
}

#[test]
fn error_quotes_only_the_start_of_a_huge_name() {
    let huge = format!("start{}", "é".repeat(1 << 20));
    for body in [json!({&huge: 1}), json!({"query": {&huge: {}}}), json!({"aggs": {&huge: {"terms": {}}}})] {
        let message = format!("{:?}", SearchRequest::from_value(&body).unwrap_err());
        assert!(message.len() < 2000 && message.contains("start"), "{}", message.len());
    }
}

#[test]
fn supervisor_is_asked_for_the_memory_of_hits_and_a_scroll_can_ask_again() {
    let (_disk, index) = library(2, 0);
    let source = json!({"n": 1, "text": "word ".repeat(2000)}).to_string();
    commit(&index, |writer| (0..30).try_for_each(|_| writer.apply(Op::index(&source)).map(drop))).unwrap();
    let snapshot = index.snapshot().unwrap();
    for body in [json!({"size": 20}), json!({"size": 0, "aggs": {"top": {"top_hits": {"size": 20}}}})] {
        let within = |bytes| {
            snapshot.search(&SearchRequest::from_value(&body).unwrap().supervised_by(allowing(bytes)))
        };
        assert_eq!(within(150_000).unwrap_err().kind(), ErrorKind::LimitExceeded);
        // An aggregation holds its hits a second time, as JSON.
        within(600_000).unwrap();
    }

    let mut scroll = snapshot.scroll(&SearchRequest::default().size(20)).unwrap();
    let mut page =
        |bytes| scroll.next_under(allowing(bytes)).map(|page| page.map(|page| page.hits.len()).ok());
    assert_eq!(
        [1, 300_000, 1, 300_000, 1].map(&mut page),
        [Some(None), Some(Some(20)), Some(None), Some(Some(10)), None]
    );
}

#[test]
fn compiling_patterns_and_highlighting_stop_when_time_is_up_or_nobody_waits() {
    let (_disk, index) = library(1, 0);
    let source = json!({"text": "word. ".repeat(1 << 20)}).to_string();
    commit(&index, |writer| writer.apply(Op::index(&source)).map(drop)).unwrap();
    let snapshot = index.snapshot().unwrap();
    // Were they all compiled, they would pass the limit on automata.
    let patterns: Vec<_> =
        (0..1000).map(|n| json!({"regexp": {"text": format!("[ab]*a[ab]{{12}}{n}")}})).collect();
    let compiling = json!({"query": {"bool": {"should": patterns}}});
    let highlighting = json!({"query": {"match": {"text": "word"}}, "highlight": {"fields": {"text": {}}}});
    for body in [compiling, highlighting] {
        let request = SearchRequest::from_value(&body).unwrap();
        let kind = |request: SearchRequest| snapshot.search(&request).err().map(|error| error.kind());
        assert_eq!(kind(request.clone().timeout(Duration::from_millis(10))), Some(ErrorKind::Timeout));
        assert_eq!(kind(request.supervised_by(Arc::new(Gone))), Some(ErrorKind::Cancelled));
    }
}
