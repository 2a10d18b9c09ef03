//! Loading into a cluster, which has no commit: each batch is there once it is acknowledged.

use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::time::Instant;

use anyhow::{Context as _, Result};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::Value;

use super::ledger::Ledger;
use super::summary::Summary;
use super::{Args, interrupt, open_input};
use crate::input::{Action, Condition, KeptOrigin, Origin, Problem, Record, Schema, Sink};
use crate::output::{self, count, hinted};
use crate::remote::{self, Batch, Blueprint, Guard, RemoteIndex, Write};

pub const IF_STOPPED: &str = "the documents that were sent stay on the cluster";

pub fn load(index: &RemoteIndex, args: &Args) -> Result<Summary> {
    let started = Instant::now();
    args.resources.refuse_on_cluster()?;
    let existing = index.blueprint()?;
    if let Some((asked, has)) = args.shards.zip(existing.as_ref().map(Blueprint::shards))
        && u64::from(asked) != has
    {
        return Err(hinted(
            format!("{index} has {}, and routing depends on that number", count(has, "shard")),
            "leave out --shards, or load a new index",
        ));
    }
    interrupt::listen(IF_STOPPED)?;
    let (mut input, rejects) = open_input(&args.files, &args.options, args.rejects.as_deref())?;
    let before = Value::from(existing.as_ref().map(|found| found.mappings.clone()).unwrap_or_default());
    let types = input.decide_types(&Schema::new(&before))?;
    if existing.is_none() {
        let mut blueprint = Blueprint::default();
        blueprint.set_shards(args.shards.unwrap_or(1));
        blueprint.pin_routing()?;
        index.create(&blueprint)?;
    }
    if let Some(mapping) = types.mapping() {
        index.put_mapping(&mapping.to_string()).context("the columns cannot be added to the mapping")?;
    }
    let mut sender =
        Sender { index, ledger: Ledger::new(rejects), batch: Batch::default(), sent: Vec::new() };
    let loaded = input.read(&mut sender).and_then(|()| Ok(interrupt::check()?)).and_then(|()| sender.flush());
    let mut summary = sender.ledger.finish()?;
    loaded.with_context(|| {
        format!("the load stopped, and at least {} stay in {index}", count(summary.applied(), "write"))
    })?;
    let _spinner = output::spinner("Refreshing");
    index.refresh()?;

    let after = Value::from(index.existing()?.mappings);
    types.warn_of_rounding(&Schema::new(&after));
    let known: HashSet<_> = fields("", &before).into_iter().map(|(name, _)| name).collect();
    summary.new_fields = fields("", &after).into_iter().filter(|(name, _)| !known.contains(name)).collect();
    Ok(Summary { took: started.elapsed(), ..summary })
}

/// Each field of a mapping with its type, without multi-fields.
fn fields(prefix: &str, object: &Value) -> Vec<(String, Value)> {
    let properties = object["properties"].as_object().into_iter().flatten();
    let described = |(name, field): (&String, &Value)| match field.get("properties") {
        Some(_) => fields(&format!("{prefix}{name}."), field),
        None => vec![(format!("{prefix}{name}"), field["type"].clone())],
    };
    properties.flat_map(described).collect()
}

struct Sender<'a> {
    index: &'a RemoteIndex,
    ledger: Ledger,
    batch: Batch,
    /// Where each write of the batch came from, and whether its id was generated.
    sent: Vec<(KeptOrigin, bool)>,
}

impl Sender<'_> {
    fn flush(&mut self) -> Result<()> {
        for ((origin, is_new), answer) in self.sent.drain(..).zip(self.index.bulk(&mut self.batch)?) {
            match answer {
                // It can only have met its own first attempt.
                Ok(_) if is_new => self.ledger.count_new(),
                Ok(reply) => self.ledger.count(&reply.result),
                Err(refusal) => self.ledger.reject(origin.borrow(), Problem::new(refusal))?,
            }
        }
        Ok(())
    }
}

impl Sink for Sender<'_> {
    fn record(
        &mut self,
        Record { action, id, routing, condition, source, origin }: Record<'_>,
    ) -> Result<()> {
        if let Err(problem) = remote::check_source(action, source) {
            return self.reject(origin, problem);
        }
        let (is_new, id) = (id.is_none(), &id.map_or_else(generate_id, str::to_owned));
        let action = if is_new { Action::Index } else { action };
        let guard = match condition {
            None => None,
            Some(Condition::VersionBelow(version)) => Some(Guard::VersionBelow(version)),
            Some(Condition::VersionAtMost(version)) => Some(Guard::VersionAtMost(version)),
            Some(Condition::SeqNo(seq_no)) => {
                self.flush()?;
                Some(self.index.guard(id, routing, seq_no)?)
            }
        };
        self.batch.push(Write { action, id, routing, guard, source })?;
        self.sent.push((origin.keep(), is_new));
        if self.batch.is_full() { self.flush() } else { Ok(()) }
    }

    fn reject(&mut self, origin: Origin<'_>, problem: Problem) -> Result<()> {
        self.ledger.reject(origin, problem)
    }
}

/// An id that the cluster generates would be another at each attempt.
fn generate_id() -> String {
    // Each `RandomState` has other keys, of 128 bits that come from the operating system.
    let random = || RandomState::new().hash_one(()).to_le_bytes();
    BASE64_URL_SAFE_NO_PAD.encode(&[random(), random()].as_flattened()[..15])
}
