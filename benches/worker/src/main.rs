//! shardwell's worker, which uses the public API alone.

use std::hint::black_box;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use shardwell::{
    Definition, Index, Op, ReindexOptions, SearchRequest, SearchResponse, SearchType, Snapshot, Writer,
    WriterOptions, source_key,
};
use shardwell_bench_worker::adapter::{self, Adapter, Prepared, directory_size};
use shardwell_bench_worker::lines::for_each_line;
use shardwell_bench_worker::protocol::{Answer, PAGE, SearchMode, Setup, Task};
use shardwell_bench_worker::requests;

/// The default result window: the longest step towards a deep cursor.
const LONGEST_PAGE: usize = 10_000;

fn main() -> Result<()> {
    adapter::serve(|setup| Shardwell { setup, opened: None })
}

struct Shardwell {
    setup: Setup,
    opened: Option<Opened>,
}

struct Opened {
    /// Its next snapshot shares the maps of the segments with this one.
    index: Index,
    snapshot: Snapshot,
    mode: SearchMode,
}

impl Shardwell {
    fn index(&self) -> Result<Index> {
        Ok(Index::open(&self.setup.location)?)
    }

    fn writer_options(&self) -> WriterOptions {
        WriterOptions::default().threads(self.setup.load_threads).memory(self.setup.load_memory)
    }

    fn writer(&self) -> Result<Writer> {
        Ok(self.index()?.writer_with(&self.writer_options())?)
    }
}

impl Adapter for Shardwell {
    fn load(&self, file: &Path, shards: u32) -> Result<()> {
        let schema = &self.setup.schema;
        let definition = Definition::from_json(&requests::create_index(schema, shards).to_string())?;
        Index::create(&self.setup.location, &definition)?;
        let mut writer = self.writer()?;
        for_each_line(file, usize::MAX, |line| {
            writer.apply(Op::index(line).id(&source_key(line, &schema.id)?.context("no id")?))?;
            Ok(())
        })?;
        Ok(writer.commit()?)
    }

    fn merge(&self) -> Result<()> {
        Ok(self.writer()?.merge(1)?)
    }

    fn size(&self) -> Result<u64> {
        directory_size(Path::new(&self.setup.location))
    }

    fn open(&mut self, mode: SearchMode) -> Result<u64> {
        let index = self.index()?;
        Ok(self.opened.insert(Opened { snapshot: index.snapshot()?, index, mode }).snapshot.docs())
    }

    fn prepare(&self, task: &Task) -> Result<Prepared> {
        let opened = self.opened.as_ref().context("the index is not open")?;
        let (snapshot, mode) = (opened.snapshot.clone(), opened.mode);
        let body = requests::search(&self.setup.schema, task).to_string();
        let mut request = SearchRequest::from_json(&body)?.threads(mode.threads);
        if mode.shard_statistics {
            request = request.search_type(SearchType::QueryThenFetch);
        }
        let digest: fn(SearchResponse) -> Answer = match task.clone() {
            Task::Count { .. } => {
                return Ok(Box::new(move || Ok(Answer::count(snapshot.count(&request)? as usize))));
            }
            Task::Get { id } => {
                let length = move || Ok(snapshot.get(&id, None)?.map_or(0, |found| found.source.len()));
                return Ok(Box::new(move || length().map(Answer::count)));
            }
            Task::Top { .. } => {
                |page| Answer::ranked(page.hits.iter().map(|hit| hit.score.unwrap_or(0.0).into()))
            }
            Task::Page { .. } => |page| Answer::count(page.hits.iter().flat_map(|hit| &hit.source).count()),
            Task::Facet { .. } => |page| requests::facet_answer(&serde_json::json!(page)["aggregations"]),
            Task::Sort { .. } => sort_answer,
            Task::Cursor { depth, .. } => {
                request = page_after(&snapshot, request, depth)?;
                sort_answer
            }
        };
        Ok(Box::new(move || Ok(digest(snapshot.search(&request)?))))
    }

    fn delete_tenth(&self, file: &Path) -> Result<u64> {
        let (mut writer, mut number) = (self.writer()?, 0);
        for_each_line(file, usize::MAX, |line| {
            number += 1;
            if number % 10 == 0 {
                writer.apply(Op::delete(&source_key(line, &self.setup.schema.id)?.context("no id")?))?;
            }
            Ok(())
        })?;
        writer.commit()?;
        Ok(deleted_docs(&self.index()?.snapshot()?))
    }

    fn delete_one(&mut self) -> Result<()> {
        let mut writer = self.writer()?;
        let Opened { index, snapshot, .. } = self.opened.as_mut().context("the index is not open")?;
        let (page, deleted) = (snapshot.search(&SearchRequest::default().size(1))?, deleted_docs(snapshot));
        let first = page.hits.first().and_then(|hit| hit.id.as_deref());
        writer.apply(Op::delete(first.context("no document is left")?))?;
        writer.commit()?;
        *snapshot = index.snapshot()?;
        ensure!(deleted_docs(snapshot) == deleted + 1, "a merge purged the deleted documents");
        Ok(())
    }

    fn reindex(&self, shards: u32) -> Result<u64> {
        let options = ReindexOptions::shards(shards).writer(self.writer_options());
        Ok(self.index()?.reindex(&options, |_| {})?.docs)
    }

    fn export(&self) -> Result<u64> {
        let (snapshot, everything) = (self.index()?.snapshot()?, SearchRequest::default().threads(1));
        let mut docs = 0;
        for document in snapshot.export(&everything)? {
            black_box(document?);
            docs += 1;
        }
        Ok(docs)
    }
}

/// Those that are still in segments.
fn deleted_docs(snapshot: &Snapshot) -> u64 {
    snapshot.shard_stats().iter().map(|shard| shard.deleted).sum()
}

fn sort_answer(page: SearchResponse) -> Answer {
    Answer::sum(page.hits.iter().filter_map(|hit| hit.sort.first().and_then(Value::as_i64)))
}

/// Pages through `depth` hits, and returns the request for the page that follows them.
fn page_after(snapshot: &Snapshot, mut request: SearchRequest, mut depth: usize) -> Result<SearchRequest> {
    while depth > 0 {
        let step = depth.min(LONGEST_PAGE);
        request = request.size(step);
        let cursor = snapshot.search(&request)?.cursor.context("a page came without a cursor")?;
        request = request.after(cursor);
        depth -= step;
    }
    Ok(request.size(PAGE))
}
