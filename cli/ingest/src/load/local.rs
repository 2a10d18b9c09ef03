//! Loading into a local index: all the files are one commit, so a load that fails has written nothing.
//!
//! Records go straight from the reader's buffer to the writer. A batch in between would only copy them.

use std::collections::HashSet;
use std::time::Instant;

use shardwell::{Catalog, Definition, Index, Writer, WriterOptions};

use super::{Ledger, Load, Summary};
use crate::error::{Error, ErrorKind, Result, Within};
use crate::observer::Stage;
use crate::record::{Destination, Origin, Problem, Record};
use crate::wording::count;

impl Load {
    /// Loads into the index of this name, or the write index of this alias. A missing index is created, as
    /// the templates say, and is removed again if the load fails or rejects every record.
    pub fn run_in(&self, catalog: &Catalog, name: &str, resources: &WriterOptions) -> Result<Summary> {
        let target = catalog.resolve_for_writing(name)?;
        if let Some(key) = &target.index_routing {
            let message =
                format!("the alias {name:?} routes by the key {key:?}, which a load does not apply");
            return Err(Error::new(ErrorKind::Engine(shardwell::ErrorKind::Unsupported), message)
                .with_hint(format!("load into {:?}, with the key in the documents", target.name)));
        }
        let name = &target.name;
        if catalog.contains(name) {
            return self.run_on(&catalog.open(name)?, resources);
        }
        let index = match catalog.create_from(name, &serde_json::json!({}), self.shards) {
            // Another load began at the same moment.
            Err(error) if error.kind() == shardwell::ErrorKind::IndexExists => {
                return self.run_on(&catalog.open(name)?, resources);
            }
            created => created?,
        };
        let loaded = self.run_on(&index, resources);
        let is_worth_keeping =
            loaded.as_ref().is_ok_and(|summary| summary.applied() > 0 || summary.rejected == 0);
        // An index that a failed load has made would fix the shard count for the next try.
        if !is_worth_keeping && index.snapshot().is_ok_and(|now| now.docs() == 0) {
            // The load's own error matters more, and the removal fails if another load holds the index.
            let _ = catalog.remove(name);
        }
        loaded
    }

    /// Loads into an index, and commits once.
    pub fn run_on(&self, index: &Index, resources: &WriterOptions) -> Result<Summary> {
        let mut writer = index.writer_with(resources)?;
        self.check_shards(index.name(), writer.definition())?;
        let started = Instant::now();
        let known: HashSet<_> = writer.definition().field_names().map(str::to_owned).collect();
        writer.begin_load();
        let mut summary = self.apply(&mut writer, index.name())?;
        if summary.applied() > 0 {
            let _committing = Stage::Committing.begin(&*self.observer);
            writer.commit()?;
            summary.new_fields = new_fields(writer.definition(), &known);
            summary.findings = writer.findings();
        }
        Ok(Summary { took: started.elapsed(), ..summary })
    }

    fn check_shards(&self, name: &str, definition: &Definition) -> Result<()> {
        let shards = definition.router().shards();
        if self.shards.is_none_or(|asked| asked == shards) {
            return Ok(());
        }
        let shards = count(shards.into(), "shard");
        let message = format!("index {name:?} has {shards}, and routing depends on that number");
        Err(Error::new(ErrorKind::ShardCount, message).with_hint("a reindex changes the number"))
    }

    /// Gives the writer every record, and commits nothing.
    fn apply(&self, writer: &mut Writer, name: &str) -> Result<Summary> {
        let (mut input, ledger) = self.open()?;
        let _loading = Stage::Loading { bytes: input.bytes_to_read() }.begin(&*self.observer);
        let types = input.decide_types(&writer.definition().mappings())?;
        if let Some(mapping) = types.mapping() {
            writer.put_guessed_mapping(&mapping).within(|| "the columns cannot be added to the mapping")?;
        }
        let mut loader = Loader { writer, ledger };
        input.read(&mut loader).within(|| "nothing was loaded")?;
        let summary = loader.ledger.finish(name)?;
        types.warn_of_rounding(&writer.definition().mappings(), &*self.observer);
        Ok(summary)
    }
}

/// The fields that are not among the `known`, with their types. A multi-field goes with its parent.
fn new_fields(definition: &Definition, known: &HashSet<String>) -> Vec<(String, String)> {
    let is_multi_field =
        |name: &str| name.rsplit_once('.').is_some_and(|(parent, _)| definition.field_type(parent).is_some());
    let new = definition.field_names().filter(|name| !known.contains(*name) && !is_multi_field(name));
    new.map(|name| (name.to_owned(), definition.field_type(name).unwrap_or_default().to_owned())).collect()
}

struct Loader<'a> {
    writer: &'a mut Writer,
    ledger: Ledger<'a>,
}

impl Destination for Loader<'_> {
    type Error = Error;

    fn record(&mut self, record: Record<'_>) -> Result<()> {
        use shardwell::ErrorKind::{Corrupt, Io};
        match record.op().and_then(|op| self.writer.apply(op)) {
            Ok(_) if record.id.is_none() => self.ledger.count_new(),
            Ok(applied) => self.ledger.count(applied.result),
            Err(error) if matches!(error.kind(), Io | Corrupt) => return Err(error.into()),
            Err(error) => self.reject(record.origin, error.into())?,
        }
        Ok(())
    }

    fn reject(&mut self, origin: Origin<'_>, problem: Problem) -> Result<()> {
        self.ledger.reject(origin, problem)
    }
}
