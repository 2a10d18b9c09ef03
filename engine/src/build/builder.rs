//! One thread's share of the new documents, which becomes one segment for each shard that they reach.

use super::batch::Batch;
use super::{Destination, Outputs};
use crate::error::Result;
use crate::fields::{FieldBuilder, Workspace};
use crate::mapping::{Definition, FieldValue, Storage};
use crate::segment::{ROUTING_FIELD, SegmentView};

pub(super) struct Builder {
    outputs: Outputs,
    /// That of the last batch.
    definition: Definition,
    routing_keys: FieldBuilder,
    /// By the fields' ids.
    fields: Vec<FieldBuilder>,
    workspace: Workspace,
}

impl Builder {
    pub fn new(destination: Destination, definition: Definition) -> Self {
        Self {
            outputs: Outputs::new(destination, definition.router().shards()),
            definition,
            routing_keys: FieldBuilder::new(Storage::Terms),
            fields: Vec::new(),
            workspace: Workspace::default(),
        }
    }

    /// What it holds now, and will need to finish.
    pub fn heap_bytes(&self) -> usize {
        let fields: usize =
            self.fields.iter().chain([&self.routing_keys]).map(FieldBuilder::heap_bytes).sum();
        fields + self.workspace.heap_bytes() + self.outputs.heap_bytes()
    }

    pub fn add(&mut self, batch: &Batch) -> Result<()> {
        self.follow(&batch.definition);
        for (shard, document, values) in batch.documents() {
            let at = self.outputs.push(shard, &document)?;
            if let Some(key) = document.routing {
                let whole = FieldValue::Text { from: 0, to: key.len() as u32 };
                self.routing_keys.push(at, whole, key, &mut self.workspace)?;
            }
            for &(field, value) in values {
                self.fields[field as usize].push(at, value, &batch.values.text, &mut self.workspace)?;
            }
        }
        Ok(())
    }

    /// Takes on the fields that dynamic mapping has added or widened.
    fn follow(&mut self, definition: &Definition) {
        self.definition = definition.clone();
        let (known, new) = definition.fields().split_at(self.fields.len().min(definition.fields().len()));
        for (builder, field) in self.fields.iter_mut().zip(known) {
            builder.follow(field.storage());
        }
        self.fields.extend(new.iter().map(|field| FieldBuilder::new(field.storage())));
    }

    pub fn finish(self) -> Result<Vec<SegmentView>> {
        let mut segments = self.outputs.end_documents()?;
        segments.write_field(ROUTING_FIELD, |outputs| self.routing_keys.finish(outputs))?;
        for (builder, field) in self.fields.into_iter().zip(self.definition.fields()) {
            segments.write_field(&field.name, |outputs| builder.finish(outputs))?;
        }
        segments.finish()
    }
}
