//! Loading files into a cluster, which has no commit: each batch is there once it is acknowledged.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::time::Instant;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::{Value, json};
use shardwell::{AfterReject, BulkVerb, Copier, CopyAnswers, CopySink};
use shardwell_ingest::wording::count;
use shardwell_ingest::{Destination, KeptOrigin, Ledger, Load, Origin, Problem, Record, Stage, Summary};

use super::RemoteIndex;
use super::bulk::{BulkWrite, batches, check_source};
use super::documents::lacks_primary_term;
use crate::definition::Blueprint;
use crate::error::{Error, ErrorKind, Result};
use crate::refusal::Refusal;

impl RemoteIndex {
    /// Loads files, and refreshes. A missing index is created. After an error, what was sent stays.
    pub fn load(&self, load: &Load) -> Result<Summary> {
        let started = Instant::now();
        self.check_writable()?;
        let existing = self.blueprint()?;
        if let Some(existing) = &existing {
            self.check_shards(existing, load)?;
        }
        if load.options().analyzer.is_some() {
            let hint = "create the index with a default analyzer in its settings";
            return Err(Error::usage("--analyzer does not work for a load into a cluster", hint));
        }
        let mappings_before =
            Value::from(existing.as_ref().map(|found| found.mappings.clone()).unwrap_or_default());
        let mut declared = existing.clone().unwrap_or_default();
        if let Some(mapping) = load.declared_mapping() {
            declared.overlay(Blueprint::from_value(&json!({"mappings": mapping}))?);
        }

        let (mut input, ledger) = load.open()?;
        let loading = Stage::Loading { bytes: input.bytes_to_read() }.begin(load.observer());
        let types = input.decide_types(&declared.mappings.into())?;
        if existing.is_none() {
            self.create_empty(load.shards().unwrap_or(1))?;
        }
        for mapping in [load.declared_mapping(), types.mapping()].into_iter().flatten() {
            self.put_mapping(&mapping)
                .map_err(|error| error.within("the columns cannot be added to the mapping"))?;
        }
        let mut sender = Sender { index: self, ledger };
        let mut batcher = Batcher(Copier::new(&mut sender, batches()));
        let sent = input.read(&mut batcher).and_then(|()| batcher.0.flush());
        drop(loading);
        let mut summary = sender.ledger.finish(self.name())?;
        let writes = count(summary.applied(), "write");
        sent.map_err(|error| {
            error.within(format_args!("the load stopped, and at least {writes} stay in {self}"))
        })?;

        let _refreshing = Stage::Refreshing.begin(load.observer());
        self.refresh()?;
        let mappings_after = Value::from(self.existing()?.mappings);
        types.warn_of_rounding(&mappings_after, load.observer());
        summary.new_fields = new_fields(&mappings_before, &mappings_after);
        summary.took = started.elapsed();
        Ok(summary)
    }

    fn check_shards(&self, existing: &Blueprint, load: &Load) -> Result<()> {
        if load.shards().is_none_or(|asked| u64::from(asked) == existing.shards()) {
            return Ok(());
        }
        let message =
            format!("{self} has {}, and routing depends on that number", count(existing.shards(), "shard"));
        let kind = ErrorKind::Ingest(shardwell_ingest::ErrorKind::ShardCount);
        Err(Error::new(kind, message).with_hint("leave out --shards, or load a new index"))
    }

    fn create_empty(&self, shards: u32) -> Result<()> {
        let mut blueprint = Blueprint::default();
        blueprint.set_shards(shards);
        blueprint.pin_routing()?;
        self.create_from(&blueprint)
    }
}

fn new_fields(before: &Value, after: &Value) -> Vec<(String, String)> {
    let known: HashSet<_> = fields("", before).into_iter().map(|(name, _)| name).collect();
    fields("", after).into_iter().filter(|(name, _)| !known.contains(name)).collect()
}

/// Each field of a mapping with its type, without multi-fields.
fn fields(prefix: &str, object: &Value) -> Vec<(String, String)> {
    let properties = object["properties"].as_object().into_iter().flatten();
    let described = |(name, field): (&String, &Value)| match field.get("properties") {
        Some(_) => fields(&format!("{prefix}{name}."), field),
        None => vec![(format!("{prefix}{name}"), field["type"].as_str().unwrap_or_default().to_owned())],
    };
    properties.flat_map(described).collect()
}

/// A record on its way.
struct Pending {
    write: BulkWrite,
    origin: KeptOrigin,
    has_generated_id: bool,
}

/// Turns records into writes, for the copier to gather.
struct Batcher<'a, 'load>(Copier<'a, Sender<'load>>);

impl Destination for Batcher<'_, '_> {
    type Error = Error;

    fn record(&mut self, record: Record<'_>) -> Result<()> {
        if let Err(problem) = check_source(record.verb, record.source) {
            return self.reject(record.origin, problem);
        }
        let (verb, id) = match record.id {
            Some(id) => (record.verb, id.to_owned()),
            // A `create` that is sent twice would conflict with itself.
            None => (BulkVerb::Index, generate_id()),
        };
        if lacks_primary_term(record.condition) {
            // The term is read from the stored document, which an earlier record may be about to write.
            self.0.flush()?;
        }
        let condition = self.0.sink().index.with_primary_term(record.condition, &id, record.routing)?;
        let write = BulkWrite::new(verb, &id, record.routing, condition, record.source)?;
        self.0.push(Pending { write, origin: record.origin.keep(), has_generated_id: record.id.is_none() })
    }

    fn reject(&mut self, origin: Origin<'_>, problem: Problem) -> Result<()> {
        Ok(self.0.sink().ledger.reject(origin, problem)?)
    }

    fn unparsed(&mut self) {
        self.0.sink().ledger.count_unparsed();
    }
}

/// Sends each batch, and enters its answers in the ledger.
struct Sender<'a> {
    index: &'a RemoteIndex,
    ledger: Ledger<'a>,
}

impl CopySink for Sender<'_> {
    type Item = Pending;
    type Refusal = Refusal;
    type Error = Error;

    fn bytes(pending: &Pending) -> usize {
        pending.write.bytes()
    }

    fn write(&mut self, batch: &[Pending]) -> Result<CopyAnswers<Refusal>> {
        let answers = self.index.bulk(batch.iter().map(|pending| &pending.write))?;
        for (pending, answer) in batch.iter().zip(&answers) {
            match answer {
                // If it says "updated", it has met its own first attempt.
                Ok(_) if pending.has_generated_id => self.ledger.count_new(),
                Ok(reply) => self.ledger.count(reply.result),
                Err(_) => {}
            }
        }
        Ok(answers.into_iter().map(|answer| answer.map(|reply| reply.result)).collect())
    }

    fn reject(&mut self, pending: Pending, refusal: Refusal) -> Result<AfterReject> {
        self.ledger.reject(pending.origin.origin(), Problem::new(refusal))?;
        Ok(AfterReject::Continue)
    }
}

/// An id that the cluster generates would be another at each attempt.
fn generate_id() -> String {
    // Each `RandomState` has other keys, of 128 bits that come from the operating system.
    let random = || RandomState::new().hash_one(()).to_le_bytes();
    BASE64_URL_SAFE_NO_PAD.encode(&[random(), random()].as_flattened()[..15])
}
