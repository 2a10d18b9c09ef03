//! One thread's share of the new documents, which becomes one segment for each shard that they reach.

use super::Destination;
use super::batch::Batch;
use super::field_log::FieldLog;
use super::invert::Inverter;
use super::term_table::TermTable;
use crate::analysis::Tokens;
use crate::error::Result;
use crate::mapping::{Definition, Field, FieldKind, FieldValue};
use crate::routing::ShardId;
use crate::segment::{FieldsWriter, ROUTING_FIELD, SegmentView, SegmentWriter};

/// The routing keys' place among the logs and tables. The mapping's fields follow, by id.
const ROUTING: usize = 0;

pub(super) struct Builder {
    destination: Destination,
    /// That of the last batch.
    definition: Definition,
    shards: Vec<Option<Box<Shard>>>,
    tables: Vec<TermTable>,
    usage: Usage,
    tokens: Tokens,
}

struct Shard {
    writer: SegmentWriter,
    logs: Logs,
}

#[derive(Default)]
struct Logs(Vec<Option<Box<FieldLog>>>);

/// Of all logs together.
#[derive(Default)]
struct Usage {
    bytes: usize,
    /// A flush sorts one log at a time, so it needs room for this many tokens.
    longest: usize,
}

impl Logs {
    #[inline(always)]
    fn change(&mut self, slot: usize, usage: &mut Usage, change: impl FnOnce(&mut FieldLog)) {
        if slot >= self.0.len() {
            self.0.resize_with(slot + 1, || None);
        }
        let before = self.0[slot].as_ref().map_or(0, |log| log.heap_bytes());
        let log = self.0[slot].get_or_insert_default();
        change(log);
        usage.bytes += log.heap_bytes() - before;
        usage.longest = usage.longest.max(log.len());
    }

    fn take(&mut self, slot: usize) -> Option<FieldLog> {
        self.0.get_mut(slot)?.take().map(|log| *log)
    }
}

impl Builder {
    pub fn new(destination: Destination, definition: Definition) -> Self {
        let shards = (0..definition.router().shards()).map(|_| None).collect();
        Self {
            destination,
            definition,
            shards,
            tables: Vec::new(),
            usage: Usage::default(),
            tokens: Tokens::default(),
        }
    }

    /// What it holds now, and will need to finish.
    pub fn heap_bytes(&self) -> usize {
        let shards =
            self.shards.iter().flatten().map(|shard| shard.writer.heap_bytes() + size_of_val(&*shard.logs.0));
        let logs = self.usage.bytes + self.usage.longest * Inverter::BYTES_PER_TOKEN;
        logs + shards.sum::<usize>() + self.tables.iter().map(TermTable::heap_bytes).sum::<usize>()
    }

    pub fn add(&mut self, batch: &Batch) -> Result<()> {
        self.definition = batch.definition.clone();
        let (fields, text) = (batch.definition.fields(), batch.values.text.as_str());
        self.tables.resize_with(fields.len() + 1, TermTable::default);
        for (shard, document, values) in batch.documents() {
            let start = || Box::new(Shard { writer: self.destination.start(shard), logs: Logs::default() });
            let Shard { writer, logs } = &mut **self.shards[shard as usize].get_or_insert_with(start);
            let doc = writer.push(&document)?;
            if let Some(key) = document.routing {
                let term = self.tables[ROUTING].intern(key.as_bytes(), 0, key.len());
                logs.change(ROUTING, &mut self.usage, |log| log.push_keyword(doc, term));
            }
            for &(id, value) in values {
                let (field, slot) = (&fields[id as usize], id as usize + 1);
                let table = &mut self.tables[slot];
                logs.change(slot, &mut self.usage, |log| match (value, &field.kind) {
                    (FieldValue::Text { from, to }, FieldKind::Text(options)) => {
                        options.analyzer.analyze(&text[from as usize..to as usize], &mut self.tokens);
                        log.push_text(doc, &self.tokens, options.position_gap, table);
                    }
                    (FieldValue::Text { from, to }, _) => {
                        log.push_keyword(doc, table.intern(text.as_bytes(), from as usize, to as usize));
                    }
                    (FieldValue::Number(key), _) => {
                        field.number_kind().into_iter().for_each(|kind| log.push_number(doc, key, kind));
                    }
                });
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<SegmentView>> {
        let mut outputs = Vec::new();
        for (shard, built) in (0..).zip(self.shards) {
            if let Some(built) = built {
                outputs.push((shard, built.writer.end_documents()?, built.logs));
            }
        }
        let fields = [None].into_iter().chain(self.definition.fields().iter().map(Some));
        for (slot, (table, field)) in self.tables.into_iter().zip(fields).enumerate() {
            write_field(&mut outputs, slot, field, table)?;
        }
        outputs.into_iter().map(|(shard, fields, _)| self.destination.finish(shard, fields)).collect()
    }
}

/// No `field` means the routing keys.
fn write_field(
    outputs: &mut [(ShardId, FieldsWriter, Logs)],
    slot: usize,
    field: Option<&Field>,
    table: TermTable,
) -> Result<()> {
    let name = field.map_or(ROUTING_FIELD, |field| &field.name);
    let mut inverter = Inverter::new(table);
    for (_, output, logs) in outputs {
        let Some(log) = logs.take(slot) else { continue };
        if let Some(kind) = field.and_then(Field::number_kind) {
            output.numbers(name, kind, log.into_column(kind))?;
            continue;
        }
        let (mut writer, is_text) = match field.map(|field| &field.kind) {
            Some(FieldKind::Text(text)) => (output.text(log.lengths(), text.similarity.b), true),
            _ => (output.keywords(), false),
        };
        inverter.write(log, is_text, &mut writer)?;
        writer.finish(name)?;
    }
    Ok(())
}
