//! Synonyms of several words, which make a graph of a query's tokens. Here each path is written out as a query.

use serde_json::{Value, json};

use super::random::Random;
use super::text;

/// What stands for each run of words. No run is the start of another.
const RULES: [(&str, &[&str]); 3] =
    [("ab", &["ab", "b c"]), ("b c", &["ab", "b c"]), ("é", &["c b b", "bb", "é c"])];

/// Has the analyzer `same`.
pub fn analysis() -> Value {
    let rules = ["ab, b c", "é => c b b, bb, é c"];
    json!({
        "filter": {"same": {"type": "synonym_graph", "synonyms": rules}},
        "analyzer": {"same": {"tokenizer": "whitespace", "filter": ["same"]}},
    })
}

impl Random {
    pub(super) fn graph_query(&mut self) -> Value {
        let words = [self.words(0, 1), self.pick(&RULES).0.to_owned(), self.words(0, 1)];
        let mut options = json!({"query": words.join(" ").trim(), "analyzer": "same"});
        if self.one_in(3) {
            // The paths of a phrase share one score, which is tested by example.
            return json!({"constant_score": {"filter": {"match_phrase": {"body": options}}}});
        }
        options["operator"] = self.pick(&["or", "and"]).into();
        options["auto_generate_synonyms_phrase_query"] = self.0.bool().into();
        json!({"match": {"body": options}})
    }
}

/// A `match` or a `match_phrase` under the analyzer `same`, as a query that needs no synonyms.
pub(super) fn without_synonyms(kind: &str, field: &str, options: &Value) -> Value {
    let phrase = |words: &str| json!({"match_phrase": {field: {"query": words}}});
    let stretches = stretches(text(&options["query"]));
    if kind == "match_phrase" {
        let paths = stretches.iter().fold(vec![String::new()], |paths, ways| {
            paths.iter().flat_map(|path| ways.iter().map(move |way| format!("{path} {way}"))).collect()
        });
        return json!({"bool": {"should": paths.iter().map(|path| phrase(path.trim())).collect::<Value>()}});
    }
    let way = |words: &&str| match options["auto_generate_synonyms_phrase_query"] == true {
        true => phrase(words),
        false => json!({"match": {field: {"query": words, "operator": "and"}}}),
    };
    let clauses =
        stretches.iter().map(|ways| json!({"bool": {"should": ways.iter().map(way).collect::<Value>()}}));
    let occur = if options["operator"] == "and" { "must" } else { "should" };
    json!({"bool": {occur: clauses.collect::<Value>()}})
}

/// The ways through each part of a text.
fn stretches(words: &str) -> Vec<Vec<&str>> {
    let (mut stretches, mut rest) = (Vec::new(), words);
    while !rest.is_empty() {
        let word = rest.split(' ').next().unwrap();
        let rule = RULES.iter().find(|(run, _)| format!("{rest} ").starts_with(&format!("{run} ")));
        let (run, ways) = rule.map_or((word, vec![word]), |&(run, ways)| (run, ways.to_vec()));
        stretches.push(ways);
        rest = rest[run.len()..].trim_start();
    }
    stretches
}
