//! Seeded documents and requests. A few words are everywhere and most are rare, and values often tie.

use fastrand::Rng;
use serde_json::{Value, json};

use super::{Doc, rare};

const DAY: i64 = 86_400_000;
/// 2021-03-01, a little before Europe's clocks change.
const FIRST_DAY: i64 = 18_687 * DAY;

pub struct Random(pub Rng);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Rng::with_seed(seed))
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.usize(..choices.len())]
    }

    pub fn one_in(&mut self, odds: u32) -> bool {
        self.0.u32(..odds) == 0
    }

    pub(super) fn several<T>(
        &mut self,
        least: usize,
        most: usize,
        mut make: impl FnMut(&mut Self) -> T,
    ) -> Vec<T> {
        (0..self.0.usize(least..=most)).map(|_| make(self)).collect()
    }

    /// Sets an option in one of three calls.
    fn maybe(&mut self, object: &mut Value, key: &str, make: impl FnOnce(&mut Self) -> Value) {
        if self.one_in(3) {
            object[key] = make(self);
        }
    }

    /// The word of each rank is its digits in base four, so words share prefixes and are few edits apart.
    pub fn word(&mut self) -> String {
        let mut rank = 2000f64.powf(self.0.f64().powi(2)) as usize;
        let mut word = String::new();
        while rank > 0 {
            word.push(['a', 'b', 'c', 'é'][rank % 4]);
            rank /= 4;
        }
        word
    }

    pub(super) fn words(&mut self, least: usize, most: usize) -> String {
        self.several(least, most, Self::word).join(" ")
    }

    fn value(&mut self, field: &str) -> Value {
        match field {
            "tag" | "title" | "body" => self.word().into(),
            "n" if self.one_in(20) => self.0.i64(-900..900).into(),
            "n" => self.0.i64(-3..12).into(),
            "x" => (f64::from(self.0.i32(-300..900)) / 100.0).into(),
            "day" => (FIRST_DAY + self.0.i64(0..70 * 24) * DAY / 24).into(),
            "flag" => self.0.bool().into(),
            _ => self.rare_value(field),
        }
    }

    pub fn source(&mut self) -> Value {
        let mut source = json!({});
        for (field, absent_one_in) in
            [("title", 2), ("body", 30), ("tag", 6), ("n", 5), ("x", 4), ("day", 9), ("flag", 3)]
        {
            let value = |this: &mut Self| match field {
                "title" => this.words(1, 3).into(),
                "body" if this.one_in(60) => this.words(30, 200).into(),
                "body" => this.words(1, 7).into(),
                _ => this.value(field),
            };
            if !self.one_in(absent_one_in) {
                let is_list = !matches!(field, "day" | "flag") && self.one_in(8);
                source[field] = if is_list { self.several(0, 4, value).into() } else { value(self) };
            }
        }
        self.add_rare_field(&mut source);
        source
    }

    /// A document with one of `ids` ids. A third have a routing key, and each key has its own ids.
    pub fn doc(&mut self, ids: usize) -> Doc {
        let routing = self.one_in(3).then(|| self.pick(&["acme", "dune"]));
        Doc::new(self.0.usize(..ids), routing, self.source())
    }

    pub fn query(&mut self, depth: usize) -> Value {
        let (kind, mut body) = match self.0.u8(..if depth == 0 { 6 } else { 11 }) {
            0 => return if self.one_in(4) { self.graph_query() } else { self.rare_query() },
            1..4 => return self.text_query(),
            4 => return self.exact_query(),
            5 => self.fieldless_query(),
            6 => ("constant_score", json!({"filter": self.query(depth - 1)})),
            7 => {
                let queries = self.several(1, 3, |this| this.query(depth - 1));
                ("dis_max", json!({"queries": queries, "tie_breaker": self.pick(&[0.0, 0.25, 1.0])}))
            }
            _ => ("bool", self.clauses(depth - 1)),
        };
        self.maybe(&mut body, "boost", Self::boost);
        json!({kind: body})
    }

    fn boost(&mut self) -> Value {
        self.pick(&[0.0, 0.5, 1.5, 2.0, 2.0, 10.0]).into()
    }

    fn clauses(&mut self, depth: usize) -> Value {
        let mut clauses = json!({});
        for _ in 0..self.0.usize(1..4) {
            let occur = self.pick(&["must", "filter", "should", "should", "must_not"]);
            clauses[occur] =
                self.several(1, if occur == "should" { 4 } else { 2 }, |this| this.query(depth)).into();
        }
        if clauses.get("should").is_some() {
            self.maybe(&mut clauses, "minimum_should_match", |this| this.0.u8(1..3).into());
        }
        clauses
    }

    fn text_query(&mut self) -> Value {
        let field = self.pick(&["body", "body", "title"]);
        let (kind, mut options) = match self.0.u8(..12) {
            0 | 1 => ("term", json!({"value": self.word()})),
            2..5 => ("match", json!({"query": self.words(1, 9)})),
            5 => ("match", json!({"query": self.words(2, 3), "operator": "and"})),
            6 => ("match", json!({"query": self.words(2, 6), "minimum_should_match": self.0.u8(1..4)})),
            7 => ("match_phrase", json!({"query": self.words(1, 3)})),
            8 => {
                // Lucene's rules for a repeated word under slop are its own, and are tested by example.
                let mut words: Vec<String> = Vec::new();
                for word in self.several(2, 4, Self::word) {
                    words.extend((!words.contains(&word)).then_some(word));
                }
                ("match_phrase", json!({"query": words.join(" "), "slop": self.pick(&[1, 2, 5, 120])}))
            }
            9 => {
                ("match_phrase_prefix", json!({"query": self.words(1, 3), "max_expansions": self.0.u8(1..9)}))
            }
            10 => ("match", json!({"query": self.words(1, 2), "fuzziness": "AUTO", "max_expansions": 4})),
            _ => {
                let (word, edits, fixed) = (self.word(), self.0.u8(1..3), self.0.u8(..3));
                (
                    "fuzzy",
                    json!({"value": word, "fuzziness": edits, "prefix_length": fixed, "max_expansions": 7}),
                )
            }
        };
        self.maybe(&mut options, "boost", Self::boost);
        json!({kind: {field: options}})
    }

    fn exact_query(&mut self) -> Value {
        let (field, of_terms) = (self.pick(&["tag", "n", "x", "day", "flag"]), self.pick(&["tag", "body"]));
        let (a, b) = (self.word(), self.word());
        match self.0.u8(..9) {
            0 => json!({"term": {field: {"value": self.value(field)}}}),
            1 => json!({"terms": {field: self.several(0, 6, |this| this.value(field))}}),
            2 => json!({"terms": {of_terms: self.several(1, 30, Self::word)}}),
            3 => json!({"prefix": {of_terms: {"value": a}}}),
            4 => {
                json!({"wildcard": {of_terms: {"value": self.pick(&["*1", "1?2*", "?1"]).replace('1', &a).replace('2', &b)}}})
            }
            5 => json!({"regexp": {of_terms: {"value": format!("({a}|[aé]{b})+.?")}}}),
            _ => {
                let (mut bounds, field) = (json!({}), if field == "flag" { "n" } else { field });
                for ends in
                    self.pick(&[&[["gt", "gte"]][..], &[["lt", "lte"]], &[["gt", "gte"], ["lt", "lte"]]])
                {
                    bounds[self.pick(ends)] = self.value(field);
                }
                json!({"range": {field: bounds}})
            }
        }
    }

    fn fieldless_query(&mut self) -> (&'static str, Value) {
        let operand = |this: &mut Self| match this.0.u8(..4) {
            0 => format!("\"{}\"", this.words(2, 2)),
            1 => format!("{}*", this.word()),
            _ => this.word(),
        };
        match self.0.u8(..9) {
            0 => (self.pick(&["match_all", "match_all", "match_none"]), json!({})),
            1 => ("ids", json!({"values": self.several(0, 9, |this| this.0.u8(..50).to_string())})),
            2 => ("exists", json!({"field": self.pick(&["title", "body", "tag", "n", "flag"])})),
            3 | 4 => {
                let clauses = self.several(1, 4, |this| {
                    format!(
                        "{}{}:{}",
                        this.pick(&["", "", "+", "-"]),
                        this.pick(&["title", "body"]),
                        operand(this)
                    )
                });
                ("query_string", json!({"query": clauses.join("  ")}))
            }
            5 => {
                let (text, operator) = (self.several(1, 3, operand).join("  "), self.pick(&["and", "or"]));
                (
                    "simple_query_string",
                    json!({"query": text, "fields": ["body"], "default_operator": operator}),
                )
            }
            _ => {
                let kind = self.pick(&["best_fields", "most_fields", "phrase"]);
                let mut options =
                    json!({"query": self.words(1, 3), "fields": ["title^2", "body"], "type": kind});
                self.maybe(&mut options, "tie_breaker", |_| 0.5.into());
                ("multi_match", options)
            }
        }
    }

    pub fn sort(&mut self) -> Value {
        let key = |this: &mut Self| {
            let rare = this.pick(&rare::SORTED);
            let field = this.pick(&["n", "n", "x", "tag", "tag", "day", "flag", "_score", "_doc", rare]);
            let mut options = json!({"order": this.pick(&["asc", "desc"])});
            if !field.starts_with('_') {
                let given =
                    |this: &mut Self| if field == "flag" { "_last".into() } else { this.value(field) };
                this.maybe(&mut options, "missing", |this| {
                    if this.0.bool() { "_first".into() } else { given(this) }
                });
                let modes =
                    &["min", "max", "sum", "avg", "median"][..if matches!(field, "n" | "x") { 5 } else { 2 }];
                this.maybe(&mut options, "mode", |this| this.pick(modes).into());
            }
            json!({field: options})
        };
        self.several(1, 3, key).into()
    }

    /// A search by score. Most do not count every hit, so that the engine may skip.
    pub fn search(&mut self) -> Value {
        let depth = self.0.usize(..3);
        let mut request =
            json!({"query": self.query(depth), "size": self.pick(&[0, 1, 3, 10, 10, 100, 300])});
        request["track_total_hits"] =
            [json!(false), json!(false), json!(true), json!(20)][self.0.usize(..4)].clone();
        self.maybe(&mut request, "from", |this| this.0.u8(..40).into());
        if self.one_in(8) {
            request["post_filter"] = self.query(0);
        }
        if self.one_in(10) {
            request["min_score"] = self.pick(&[0.3, 1.0, 2.1]).into();
        }
        request
    }

    pub fn sorted_search(&mut self) -> Value {
        let mut request = self.search();
        request["sort"] = self.sort();
        if self.one_in(3) {
            request["query"] = json!({"match_all": {}});
        }
        self.maybe(&mut request, "track_scores", |_| true.into());
        request
    }

    pub fn aggregating_search(&mut self) -> Value {
        let mut request = if self.0.bool() { self.search() } else { json!({"size": 0}) };
        let depth = self.0.usize(..3);
        request["aggs"] = self.aggregations(depth);
        if self.one_in(10) {
            request["aggs"]["all"] = json!({"global": {}, "aggs": self.aggregations(0)});
        }
        request
    }

    fn aggregations(&mut self, depth: usize) -> Value {
        let each =
            self.several(1, 2, |this| if this.one_in(4) { this.metric() } else { this.buckets(depth) });
        each.into_iter().zip(["a", "b"]).map(|(body, name)| (name, body)).collect()
    }

    fn field_options(&mut self, fields: &[&str]) -> Value {
        let field = self.pick(fields);
        let mut options = json!({"field": field});
        self.maybe(&mut options, "missing", |this| this.value(field));
        options
    }

    fn metric(&mut self) -> Value {
        match self.pick(&["min", "max", "sum", "avg", "stats", "value_count", "cardinality"]) {
            kind @ ("value_count" | "cardinality") => {
                json!({kind: self.field_options(&["tag", "n", "x", "day", "host", "release"])})
            }
            kind => json!({kind: self.field_options(&["n", "x"])}),
        }
    }

    fn buckets(&mut self, depth: usize) -> Value {
        let mut body = match self.0.u8(..11) {
            0 => json!({"filter": self.query(0)}),
            1 => json!({"filters": {"filters": self.several(1, 3, |this| this.query(0))}}),
            2 => json!({"missing": {"field": self.pick(&["tag", "n", "flag"])}}),
            3 => {
                let (mut options, middle) = (self.field_options(&["n", "x"]), f64::from(self.0.u8(..6)));
                options["ranges"] = json!([
                    {"key": "low", "to": middle},
                    {"key": "overlap", "from": -1.5, "to": middle + 2.0},
                    {"key": "high", "from": middle},
                ]);
                json!({"range": options})
            }
            4 => {
                let mut options = self.field_options(&["n", "x"]);
                options["interval"] =
                    self.pick(if options["field"] == "n" { &[250.0] } else { &[0.7, 2.5] }).into();
                self.maybe(&mut options, "offset", |_| 0.5.into());
                self.maybe(&mut options, "min_doc_count", |this| this.0.u8(1..4).into());
                json!({"histogram": options})
            }
            5 => {
                let unit = if depth == 0 && self.0.bool() { "day" } else { "month" };
                let mut options = json!({"field": "day", "calendar_interval": unit, "format": "yyyy-MM-dd"});
                self.maybe(&mut options, "time_zone", |this| {
                    this.pick(&["Europe/Paris", "Asia/Kolkata"]).into()
                });
                json!({"date_histogram": options})
            }
            _ => json!({"terms": self.terms_options()}),
        };
        if depth > 0 {
            body["aggs"] = self.aggregations(depth - 1);
        }
        if body["terms"]["order"].get("by").is_some() {
            body["aggs"] = json!({"by": {self.pick(&["avg", "sum", "cardinality"]): {"field": "n"}}, "a": self.metric()});
        }
        body
    }

    fn terms_options(&mut self) -> Value {
        let field = self.pick(&["tag", "tag", "tag", "path", "n", "x", "flag"]);
        let mut options = self.field_options(&[field]);
        options["size"] = self.0.u8(1..8).into();
        options["order"] =
            json!({self.pick(&["_count", "_count", "_key", "by"]): self.pick(&["desc", "desc", "asc"])});
        self.maybe(&mut options, "min_doc_count", |this| this.0.u8(..3).into());
        if self.one_in(4) {
            options[self.pick(&["include", "exclude"])] = self.several(1, 9, |this| this.value(field)).into();
        }
        options
    }
}
