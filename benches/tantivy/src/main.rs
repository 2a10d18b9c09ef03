//! tantivy, with no merges while loading and a tokenizer that agrees with the other engines'.

use std::hint::black_box;
use std::ops::Bound;
use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::json;
use shardwell_bench_worker::adapter::{self, Adapter, Prepared, directory_size};
use shardwell_bench_worker::lines::for_each_line;
use shardwell_bench_worker::protocol::{Answer, Filter, Operator, PAGE, Query, SearchMode, Setup, Task};
use shardwell_bench_worker::schema::Field;
use shardwell_bench_worker::words::Words;
use tantivy::aggregation::AggregationCollector;
use tantivy::aggregation::agg_result::{AggregationResult, BucketResult};
use tantivy::collector::TopDocs;
use tantivy::indexer::{NoMergePolicy, UserOperation};
use tantivy::query::{self, AllQuery, BooleanQuery, ConstScoreQuery, PhraseQuery, RangeQuery, TermQuery};
use tantivy::schema::{self, FAST, IndexRecordOption, STORED, STRING, TEXT, Value};
use tantivy::tokenizer::{Token, TokenStream, Tokenizer};
use tantivy::{DocAddress, DocSet, Index, IndexWriter, Order, ReloadPolicy, Searcher, TantivyDocument, Term};

/// Documents handed to the indexing threads at once. One at a time, waking them is much of the cost;
/// many more, and the 10,000 batches that tantivy queues would count against its memory.
const BATCH: usize = 4;

fn main() -> Result<()> {
    if std::env::args().any(|argument| argument == "--version") {
        println!("{}", tantivy::version_string());
        return Ok(());
    }
    adapter::serve(Tantivy::new)
}

struct Tantivy {
    setup: Setup,
    schema: schema::Schema,
    fields: Fields,
    searcher: Option<Searcher>,
}

struct Fields {
    id: schema::Field,
    source: schema::Field,
    texts: Vec<schema::Field>,
    keywords: Vec<schema::Field>,
    integers: Vec<schema::Field>,
}

impl Tantivy {
    fn new(setup: Setup) -> Self {
        let (names, mut schema) = (&setup.schema, schema::Schema::builder());
        let fields = Fields {
            id: schema.add_text_field("_id", STRING),
            source: schema.add_text_field("_source", STORED),
            texts: names.texts.iter().map(|name| schema.add_text_field(name, TEXT)).collect(),
            keywords: names.keywords.iter().map(|name| schema.add_text_field(name, STRING | FAST)).collect(),
            // Ranges and sorts both use the column, so terms would only cost time and space.
            integers: names.integers.iter().map(|name| schema.add_i64_field(name, FAST)).collect(),
        };
        Tantivy { setup, schema: schema.build(), fields, searcher: None }
    }

    fn writer(&self, index: &Index) -> Result<IndexWriter> {
        index.tokenizers().register("default", WordTokenizer::default());
        let writer = index.writer_with_num_threads(self.setup.load_threads, self.setup.load_memory)?;
        writer.set_merge_policy(Box::new(NoMergePolicy));
        Ok(writer)
    }

    fn query(&self, query: &Query) -> Result<Box<dyn query::Query>> {
        let field = self.fields.texts[0];
        let terms: Vec<Term> = query.terms.iter().map(|term| Term::from_field_text(field, term)).collect();
        let scored = |term: &Term| -> Box<dyn query::Query> {
            Box::new(TermQuery::new(term.clone(), IndexRecordOption::WithFreqs))
        };
        let words: Box<dyn query::Query> = match (terms.as_slice(), query.operator) {
            ([], _) => Box::new(AllQuery),
            ([term], _) => scored(term),
            (_, Operator::Or) => Box::new(BooleanQuery::union(terms.iter().map(scored).collect())),
            (_, Operator::And) => Box::new(BooleanQuery::intersection(terms.iter().map(scored).collect())),
            (_, Operator::Phrase) => Box::new(PhraseQuery::new(terms)),
        };
        let filter: Box<dyn query::Query> = match &query.filter {
            None => return Ok(words),
            Some(Filter::Keyword { field, value }) => {
                let term = Term::from_field_text(self.schema.get_field(field)?, value);
                Box::new(TermQuery::new(term, IndexRecordOption::Basic))
            }
            Some(Filter::Range { field, least, most }) => {
                let field = self.schema.get_field(field)?;
                let bound = |value| Bound::Included(Term::from_field_i64(field, value));
                Box::new(RangeQuery::new(bound(*least), bound(*most)))
            }
        };
        Ok(Box::new(BooleanQuery::intersection(vec![words, Box::new(ConstScoreQuery::new(filter, 0.0))])))
    }
}

impl Adapter for Tantivy {
    fn load(&self, file: &Path, _shards: u32) -> Result<()> {
        std::fs::create_dir_all(&self.setup.location)?;
        let mut writer = self.writer(&Index::create_in_dir(&self.setup.location, self.schema.clone())?)?;
        let fields = &self.fields;
        let mut ops = Vec::new();
        for_each_line(file, usize::MAX, |line| {
            let mut document = TantivyDocument::with_capacity(2 * line.len());
            document.add_text(fields.source, line);
            self.setup.schema.read(line, |field| match field {
                Field::Id(id) => document.add_text(fields.id, id),
                Field::Text(n, text) => document.add_text(fields.texts[n], text),
                Field::Keyword(n, value) => document.add_text(fields.keywords[n], value),
                Field::Integer(n, value) => document.add_i64(fields.integers[n], value),
            })?;
            ops.push(UserOperation::Add(document));
            if ops.len() == BATCH {
                writer.run(std::mem::take(&mut ops))?;
            }
            Ok(())
        })?;
        writer.run(ops)?;
        writer.commit()?;
        Ok(())
    }

    fn merge(&self) -> Result<()> {
        let index = Index::open_in_dir(&self.setup.location)?;
        let mut writer = self.writer(&index)?;
        writer.merge(&index.searchable_segment_ids()?).wait()?;
        writer.garbage_collect_files().wait()?;
        Ok(writer.wait_merging_threads()?)
    }

    fn size(&self) -> Result<u64> {
        directory_size(Path::new(&self.setup.location))
    }

    fn open(&mut self, _mode: SearchMode) -> Result<u64> {
        let index = Index::open_in_dir(&self.setup.location)?;
        let reader = index.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        Ok(self.searcher.insert(reader.searcher()).num_docs())
    }

    fn prepare(&self, task: &Task) -> Result<Prepared> {
        let searcher = self.searcher.clone().context("the index is not open")?;
        let source = self.fields.source;
        Ok(match task {
            Task::Top { query, from, size } => {
                let (query, top) = (self.query(query)?, TopDocs::with_limit(*size).and_offset(*from));
                let top = top.order_by_score();
                Box::new(move || Ok(Answer::count(searcher.search(&query, &top)?.len())))
            }
            Task::Count { query } => {
                let query = self.query(query)?;
                Box::new(move || Ok(Answer::count(query.count(&searcher)?)))
            }
            Task::Sort { query, field } => {
                let query = self.query(query)?;
                let top = TopDocs::with_limit(PAGE).order_by_fast_field::<i64>(field.clone(), Order::Desc);
                Box::new(move || Ok(Answer::sum(searcher.search(&query, &top)?.iter().flat_map(|hit| hit.0))))
            }
            Task::Facet { query, field } => facet(searcher, self.query(query)?, field)?,
            Task::Page { query } => {
                let (query, top) = (self.query(query)?, TopDocs::with_limit(PAGE).order_by_score());
                Box::new(move || {
                    let hits = searcher.search(&query, &top)?;
                    for (_, address) in &hits {
                        black_box(source_length(&searcher, source, *address)?);
                    }
                    Ok(Answer::count(hits.len()))
                })
            }
            Task::Get { id } => {
                let id = Term::from_field_text(self.fields.id, id);
                Box::new(move || get(&searcher, source, &id).map(Answer::count))
            }
            Task::Cursor { .. } => bail!("tantivy has no cursors"),
        })
    }
}

fn facet(searcher: Searcher, query: Box<dyn query::Query>, field: &str) -> Result<Prepared> {
    let request = serde_json::from_value(json!({"values": {"terms": {"field": field, "size": PAGE}}}))?;
    let collector = AggregationCollector::from_aggs(request, Default::default());
    Ok(Box::new(move || match searcher.search(&query, &collector)?.0.get("values") {
        Some(AggregationResult::BucketResult(BucketResult::Terms { buckets, .. })) => {
            Ok(Answer::sum(buckets.iter().map(|bucket| bucket.doc_count as i64)))
        }
        _ => bail!("the aggregation gave no buckets"),
    }))
}

/// Goes straight to the postings, which is quicker than a search.
fn get(searcher: &Searcher, source: schema::Field, id: &Term) -> Result<usize> {
    for (number, segment) in (0..).zip(searcher.segment_readers()) {
        let terms = segment.inverted_index(id.field())?;
        if let Some(postings) = terms.read_postings(id, IndexRecordOption::Basic)? {
            return source_length(searcher, source, DocAddress::new(number, postings.doc()));
        }
    }
    Ok(0)
}

fn source_length(searcher: &Searcher, source: schema::Field, address: DocAddress) -> Result<usize> {
    let document: TantivyDocument = searcher.doc(address)?;
    Ok(document.get_first(source).and_then(|value| value.as_str()).context("no stored source")?.len())
}

/// tantivy's own tokenizer splits `don't` and `a_b`, which would give it other postings to search.
#[derive(Clone, Default)]
struct WordTokenizer(Token);

struct WordStream<'a> {
    words: Words<'a>,
    token: &'a mut Token,
}

impl Tokenizer for WordTokenizer {
    type TokenStream<'a> = WordStream<'a>;

    fn token_stream<'a>(&'a mut self, text: &'a str) -> WordStream<'a> {
        self.0.reset();
        WordStream { words: Words::new(text), token: &mut self.0 }
    }
}

impl TokenStream for WordStream<'_> {
    fn advance(&mut self) -> bool {
        let Some(word) = self.words.next() else { return false };
        let Token { text, position, .. } = &mut *self.token;
        *position = position.wrapping_add(1);
        text.clear();
        if word.is_ascii() {
            text.push_str(word);
            text.make_ascii_lowercase();
        } else {
            text.extend(word.chars().filter_map(|letter| letter.to_lowercase().next()));
        }
        true
    }

    fn token(&self) -> &Token {
        self.token
    }

    fn token_mut(&mut self) -> &mut Token {
        self.token
    }
}
