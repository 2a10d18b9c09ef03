//! A real index for a test, and one that is kept in step with the naive engine.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};
use shardwell::{Definition, Index, Op, Result, SearchRequest, Snapshot};
use tempfile::TempDir;

use super::random::Random;
use super::{Answer, Doc, Hit, Naive, entry, graph, list, mapping, text};

/// Sums of three or more scores round differently as their clauses are grouped.
const TOLERANCE: f32 = 1e-5;

/// An index in a temporary directory.
pub struct Fixture {
    pub index: Index,
    directory: TempDir,
}

impl Fixture {
    pub fn new(definition: Value) -> Self {
        let directory = TempDir::new().unwrap();
        let definition = Definition::from_json(&definition.to_string()).unwrap();
        Self { index: Index::create(directory.path().join("test"), &definition).unwrap(), directory }
    }

    /// Three shards with these fields, and these documents under the ids 0, 1, 2 and so on.
    pub fn with(properties: Value, sources: &[Value]) -> Self {
        let this =
            Self::new(json!({"settings": {"number_of_shards": 3}, "mappings": {"properties": properties}}));
        this.add(sources).unwrap();
        this
    }

    /// Commits documents, whose ids count on from the number that there are.
    pub fn add(&self, sources: &[impl ToString]) -> Result<()> {
        let (mut writer, first) = (self.index.writer()?, self.snapshot().docs());
        for (id, source) in (first..).zip(sources) {
            writer.apply(Op::index(&source.to_string()).id(&id.to_string()))?;
        }
        writer.commit().map(drop)
    }

    pub fn reopen(&mut self) {
        self.index = Index::open(self.directory.path().join("test")).unwrap();
    }

    pub fn snapshot(&self) -> Snapshot {
        self.index.snapshot().unwrap()
    }

    pub fn try_search(&self, body: Value) -> Result<Value> {
        reply(&self.snapshot(), &SearchRequest::from_json(&body.to_string())?)
    }

    #[track_caller]
    pub fn search(&self, body: Value) -> Value {
        self.try_search(body).unwrap()
    }

    /// The ids of a query's hits, in write order and between spaces.
    #[track_caller]
    pub fn find(&self, query: Value) -> String {
        ids(&self.search(json!({"query": query, "sort": "_doc", "size": 100}))).join(" ")
    }
}

/// A search's response as a client reads it.
pub fn reply(snapshot: &Snapshot, request: &SearchRequest) -> Result<Value> {
    Ok(serde_json::from_str(&serde_json::to_string(&snapshot.search(request)?).unwrap()).unwrap())
}

pub fn ids(reply: &Value) -> Vec<&str> {
    list(&reply["hits"]["hits"]).iter().map(|hit| text(&hit["_id"])).collect()
}

pub struct Pair {
    pub real: Fixture,
    pub naive: Naive,
}

impl Pair {
    pub fn new(shards: u32) -> Self {
        let settings =
            json!({"number_of_shards": shards, "max_result_window": 100_000, "analysis": graph::analysis()});
        Self {
            real: Fixture::new(json!({"settings": settings, "mappings": mapping()})),
            naive: Naive::default(),
        }
    }

    /// An index of about `docs` documents from several commits, which overwrote and deleted others.
    pub fn random(random: &mut Random, shards: u32, docs: usize) -> Self {
        let mut this = Self::new(shards);
        for share in [docs, docs / 5, docs / 50] {
            this.write((0..share).map(|_| random.doc(docs * 2)).collect());
        }
        this.delete(random, docs / 30);
        this
    }

    pub fn write(&mut self, docs: Vec<Doc>) {
        let mut writer = self.real.index.writer().unwrap();
        for doc in &docs {
            writer.apply(routed(Op::index(&doc.source.to_string()).id(&doc.id), doc)).unwrap();
        }
        writer.commit().unwrap();
        let mut seen = HashSet::new();
        let newest_first = std::mem::take(&mut self.naive.docs).into_iter().chain(docs).rev();
        self.naive.docs =
            newest_first.filter(|doc| seen.insert((doc.id.clone(), doc.routing.clone()))).collect();
        self.naive.docs.reverse();
    }

    pub fn delete(&mut self, random: &mut Random, count: usize) {
        let mut writer = self.real.index.writer().unwrap();
        for _ in 0..count.min(self.naive.docs.len()) {
            let doc = self.naive.docs.remove(random.0.usize(..self.naive.docs.len()));
            writer.apply(routed(Op::delete(&doc.id), &doc)).unwrap();
        }
        writer.commit().unwrap();
    }

    pub fn merge(&self) {
        let mut writer = self.real.index.writer().unwrap();
        writer.merge(1).unwrap();
    }

    pub fn check(&self, request: &Value) -> Answer {
        self.naive.check(&self.real.snapshot(), request)
    }
}

fn routed<'a>(op: Op<'a>, doc: &'a Doc) -> Op<'a> {
    doc.routing.iter().fold(op, |op, key| op.routing(key))
}

impl Naive {
    /// Asserts that a snapshot gives this engine's answer. If the two round a score differently, the
    /// snapshot's scores of all matches stand in, and still have to give that very answer.
    pub fn check(&self, snapshot: &Snapshot, request: &Value) -> Answer {
        let (found, scores) = (real_answer(snapshot, request), self.scores(request));
        if found != self.answer(request, &scores) {
            let expected = self.answer(request, &self.real_scores(snapshot, request, &scores));
            let wrong = found.hits.iter().zip(&expected.hits).enumerate().find(|(_, (a, b))| a != b);
            assert_eq!(wrong, None, "the rank, the hit found and the hit expected for {request}");
            assert_eq!((found.hits.len(), &found.total), (expected.hits.len(), &expected.total), "{request}");
            assert!(found == expected, "{request}\n{}\n{}", found.aggregations, expected.aggregations);
        }
        found
    }

    fn real_scores(
        &self,
        snapshot: &Snapshot,
        request: &Value,
        expected: &[Option<f32>],
    ) -> Vec<Option<f32>> {
        let all = json!({"query": request["query"], "size": self.docs.len(), "sort": [{"_doc": {}}], "track_scores": true, "_source": false});
        let hits = real_answer(snapshot, &all).hits;
        let by_key: HashMap<_, _> =
            hits.iter().map(|hit| ((&hit.id, &hit.routing), hit.score.unwrap())).collect();
        let scores = self.docs.iter().zip(expected).map(|(doc, &expected)| {
            let found = by_key.get(&(&doc.id, &doc.routing)).copied();
            let close = found.zip(expected).is_some_and(|(a, b)| (a - b).abs() <= TOLERANCE * b);
            assert!(
                close || found == expected,
                "{found:?}, not {expected:?}, for {} in {request}",
                doc.source
            );
            found
        });
        scores.collect()
    }
}

fn real_answer(snapshot: &Snapshot, request: &Value) -> Answer {
    let reply = SearchRequest::from_json(&request.to_string()).and_then(|request| reply(snapshot, &request));
    let mut reply = reply.unwrap_or_else(|error| panic!("{error:?} for {request}"));
    let hits = list(&reply["hits"]["hits"]).iter().map(|hit| {
        let values = list(&request["sort"]).iter().zip(list(&hit["sort"]));
        Hit {
            id: text(&hit["_id"]).into(),
            routing: hit["_routing"].as_str().map(Into::into),
            score: hit["_score"].as_f64().map(|score| score as f32),
            sort: values
                .filter(|(key, _)| !entry(key).0.starts_with('_'))
                .map(|(_, value)| value.clone())
                .collect(),
        }
    });
    Answer {
        hits: hits.collect(),
        total: reply["hits"]["total"].take(),
        aggregations: reply["aggregations"].take(),
    }
}
