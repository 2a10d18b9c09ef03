//! Criterion benchmarks of the engine's parts. See benches/README.md.

mod fixture;

use std::hint::black_box;
use std::sync::OnceLock;

use criterion::{BatchSize, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use serde_json::json;
use shardwell::{ReindexOptions, SearchRequest, Snapshot, internals};

use crate::fixture::{FIELD, Fixture, definition, sources, texts, word};

/// Documents in the index that is read, and in those that are written again and again.
const READ_DOCS: usize = 200_000;
const WRITTEN_DOCS: usize = 20_000;
/// Keys in one iteration of a lookup, so that it does not stay in one cache line.
const KEYS: usize = 1000;

/// One merged segment. Its files stay mapped after their directory is removed.
fn snapshot_with(codec: &str) -> Snapshot {
    Fixture::merged(codec, &sources(READ_DOCS)).unwrap().index.snapshot().unwrap()
}

fn snapshot() -> &'static Snapshot {
    static SNAPSHOT: OnceLock<Snapshot> = OnceLock::new();
    SNAPSHOT.get_or_init(|| snapshot_with("default"))
}

fn ids() -> Vec<String> {
    let mut random = fastrand::Rng::with_seed(2);
    (0..KEYS).map(|_| random.usize(..READ_DOCS).to_string()).collect()
}

fn decoding(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("decoding");
    for (name, rank) in [("dense", 1), ("medium", 100), ("sparse", 2000)] {
        let term = word(rank);
        group.throughput(Throughput::Elements(internals::look_up(snapshot(), FIELD, &term).unwrap()));
        let visit = |docs: &[u32], freqs: &[u32]| _ = black_box((docs, freqs));
        group
            .bench_function(name, |b| b.iter(|| internals::decode(snapshot(), FIELD, &term, visit).unwrap()));
    }
}

fn dictionary(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("dictionary");
    group.throughput(Throughput::Elements(KEYS as u64));
    for (name, suffix) in [("present", ""), ("absent", "x")] {
        let terms: Vec<String> = (1..=KEYS as u32).map(|n| word(n * 37) + suffix).collect();
        let look_up = |term: &String| internals::look_up(snapshot(), FIELD, term).unwrap();
        group.bench_function(name, |b| b.iter(|| terms.iter().map(look_up).sum::<u64>()));
    }
}

fn analysis(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("analysis");
    let mut analyze = internals::analyzer(&definition(1, "default"), FIELD).unwrap();
    for (name, o) in [("ascii", "o"), ("accented", "Ö"), ("chinese", "木")] {
        let texts: Vec<String> = texts(KEYS).iter().map(|text| text.replace('o', o)).collect();
        group.throughput(Throughput::Bytes(texts.iter().map(|text| text.len() as u64).sum()));
        group.bench_function(name, |b| b.iter(|| texts.iter().map(|text| analyze(text)).sum::<usize>()));
    }
}

fn routing(criterion: &mut Criterion) {
    let (mut group, definition, ids) =
        (criterion.benchmark_group("routing"), definition(5, "default"), ids());
    group.throughput(Throughput::Elements(KEYS as u64));
    for (name, key) in [("by id", None), ("by key", Some("a tenant's name"))] {
        let shard = |id: &String| definition.router().shard(id, black_box(key));
        group.bench_function(name, |b| b.iter(|| ids.iter().map(shard).sum::<u32>()));
    }
}

fn fetch(criterion: &mut Criterion) {
    let (mut group, ids) = (criterion.benchmark_group("fetch"), ids());
    group.throughput(Throughput::Elements(KEYS as u64));
    for codec in ["default", "best_compression"] {
        // Built on first use, so that a run which filters it out does not wait for it.
        let snapshot = OnceLock::new();
        group.bench_function(codec, |b| {
            let snapshot = snapshot.get_or_init(|| snapshot_with(codec));
            let length = |id: &String| snapshot.get(id, None).unwrap().unwrap().source.len();
            b.iter(|| ids.iter().map(length).sum::<usize>());
        });
    }
}

fn queries(criterion: &mut Criterion) {
    let words = |ranks: &[u32]| ranks.iter().map(|&rank| word(rank)).collect::<Vec<_>>().join(" ");
    let classes = [
        ("term", json!({"term": {FIELD: word(20)}})),
        ("AND", json!({"match": {FIELD: {"query": words(&[3, 40]), "operator": "and"}}})),
        ("OR", json!({"match": {FIELD: words(&[3, 40, 500])}})),
        ("long OR", json!({"match": {FIELD: words(&[1, 2, 5, 11, 30, 70, 200, 600, 2000, 9000])}})),
        ("phrase", json!({"match_phrase": {FIELD: words(&[2, 9])}})),
    ];
    let mut group = criterion.benchmark_group("query");
    for (class, query) in classes {
        let body = json!({"query": query, "stored_fields": "_none_", "track_total_hits": false});
        let request = SearchRequest::from_json(&body.to_string()).unwrap().threads(1);
        for size in [10, 100] {
            let request = request.clone().size(size);
            let name = format!("{class}, top {size}");
            group.bench_function(name, |b| b.iter(|| snapshot().search(&request).unwrap()));
        }
        group.bench_function(format!("{class}, count"), |b| b.iter(|| snapshot().count(&request).unwrap()));
    }
}

fn writing(criterion: &mut Criterion) {
    let (mut group, sources) = (criterion.benchmark_group("write"), sources(WRITTEN_DOCS));
    group.sample_size(10).sampling_mode(SamplingMode::Flat);
    group.throughput(Throughput::Elements(WRITTEN_DOCS as u64));
    let mut measure = |name: &str, shards: u32, held: &[String], parts: usize, work: &dyn Fn(&Fixture)| {
        let setup = || Fixture::new(&definition(shards, "default"), held, parts).unwrap();
        group.bench_function(name, |b| b.iter_batched_ref(setup, |made| work(made), BatchSize::PerIteration));
    };
    // Workers index while documents arrive, so a flush cannot be timed apart from the load before it.
    let load = |made: &Fixture| fixture::write(&mut made.index.writer().unwrap(), 0, &sources).unwrap();
    measure("index and flush", 1, &[], 1, &load);
    measure("merge", 1, &sources, 4, &|made| made.index.writer().unwrap().merge(1).unwrap());
    measure("reindex from 4 shards to 5", 4, &sources, 1, &|made| {
        made.index.reindex(&ReindexOptions::shards(5), |_| {}).unwrap();
    });
}

criterion_group!(benches, decoding, dictionary, analysis, routing, fetch, queries, writing);
criterion_main!(benches);
