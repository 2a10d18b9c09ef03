//! Loading into a local index: all the files are one commit, so a load that fails has written nothing. Only
//! one that follows its files commits as it goes.

use std::collections::HashSet;
use std::time::Instant;

use shardwell::{Catalog, Definition, Index, Query, SearchRequest, Writer, WriterOptions};

use super::loader::Loader;
use super::{Load, Summary, folder, follow};
use crate::error::{Error, ErrorKind, Result, Within};
use crate::observer::{Notice, Stage};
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
        let Some(index) = catalog.create_if_missing(name, self.shards)? else {
            return self.run_on(&catalog.open(name)?, resources);
        };
        let loaded = self.run_on(&index, resources);
        let is_worth_keeping =
            loaded.as_ref().is_ok_and(|summary| summary.applied() > 0 || summary.rejected == 0);
        if !is_worth_keeping {
            catalog.remove_if_empty(name);
        }
        loaded
    }

    /// Loads into an index, and commits once.
    pub fn run_on(&self, index: &Index, resources: &WriterOptions) -> Result<Summary> {
        self.options.check()?;
        let mut writer = index.writer_with(resources)?;
        self.check_shards(index.name(), writer.definition())?;
        let started = Instant::now();
        let known: HashSet<_> = writer.definition().field_names().map(str::to_owned).collect();
        writer.begin_load();
        self.declare(&mut writer)?;
        let has_folders = self.files.iter().any(|path| path.is_dir());
        let mut summary = match self.commit_every {
            Some(interval) => follow::run(self, &mut writer, interval)?.finish(index.name())?,
            None if has_folders => folder::run(self, &mut writer, index)?.finish(index.name())?,
            None => self.apply(&mut writer, index.name())?,
        };
        if summary.applied() > 0 || has_folders {
            let _committing = Stage::Committing.begin(&*self.observer);
            writer.commit()?;
            summary.new_fields = new_fields(writer.definition(), &known);
            summary.findings = writer.findings();
            self.warn_of_unused_types(index)?;
        }
        Ok(Summary { took: started.elapsed(), ..summary })
    }

    /// Applies what the options say of fields.
    fn declare(&self, writer: &mut Writer) -> Result<()> {
        if let Some(analyzer) = &self.options.analyzer {
            writer.analyze_new_text_with(analyzer)?;
        }
        let Some(mut mapping) = self.declared_mapping() else { return Ok(()) };
        for (field, type_name) in &self.options.types {
            let Some(own) = writer.definition().field_type(field) else { continue };
            if mapping["properties"][field]["type"] != own {
                let hint = format!("to change it, run `shardwell reindex` with --type {field}={type_name}");
                return Err(Error::hinted(format!("the field {field:?} is {own} already"), hint));
            }
            mapping["properties"].as_object_mut().map(|fields| fields.shift_remove(field));
        }
        writer.put_mapping_value(&mapping).map(drop).within(|| "--type")
    }

    /// A field that no document has is most likely misspelt.
    fn warn_of_unused_types(&self, index: &Index) -> Result<()> {
        for (field, _) in &self.options.types {
            let snapshot = index.snapshot()?;
            if is_found_by_exists(snapshot.definition(), field)
                && snapshot.count(&SearchRequest::new(Query::exists(field)))? == 0
            {
                let others = snapshot.definition().field_names().filter(|name| name != field);
                let hint =
                    shardwell::closest_name(field, others).map(|meant| format!("did you mean {meant:?}?"));
                let warning = Notice::warning(format_args!("--type names {field:?}, which no document has"));
                self.observer.notice(Notice { hint, ..warning });
            }
        }
        Ok(())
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
        let mut loader = Loader::new(writer, ledger, &*self.observer);
        loader.add_fields(&types)?;
        input.read(&mut loader).within(|| "nothing was loaded")?;
        let summary = loader.ledger.finish(name)?;
        types.warn_of_rounding(&writer.definition().mappings(), &*self.observer);
        Ok(summary)
    }
}

/// Whether a plain `exists` finds the documents that have the field: not a binary one, nor one in nested objects.
fn is_found_by_exists(definition: &Definition, field: &str) -> bool {
    let mappings = definition.mappings();
    let mut mapping = &mappings;
    field.split('.').all(|name| {
        mapping = &mapping["properties"][name];
        mapping["type"] != "nested" && mapping["type"] != "binary"
    })
}

/// The fields that are not among the `known`, with their types. A multi-field goes with its parent.
fn new_fields(definition: &Definition, known: &HashSet<String>) -> Vec<(String, String)> {
    let is_multi_field =
        |name: &str| name.rsplit_once('.').is_some_and(|(parent, _)| definition.field_type(parent).is_some());
    let new = definition.field_names().filter(|name| !known.contains(*name) && !is_multi_field(name));
    new.map(|name| (name.to_owned(), definition.field_type(name).unwrap_or_default().to_owned())).collect()
}
