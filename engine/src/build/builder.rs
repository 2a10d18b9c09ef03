//! One thread's share of the new documents, which becomes one segment for each shard that they reach.

use smallvec::SmallVec;

use super::batch::Batch;
use super::lift::Lifter;
use super::{Destination, Outputs};
use crate::error::Result;
use crate::fields::{FieldBuilder, LevelWriter, NewDoc, NewObjects, Workspace};
use crate::mapping::{Definition, Entry, FieldValue, LevelId, Storage};
use crate::segment::{ROUTING_FIELD, SegmentView};

pub(super) struct Builder {
    outputs: Outputs,
    /// That of the last batch.
    definition: Definition,
    routing_keys: FieldBuilder,
    /// By the fields' ids: a builder for each level that holds the field, which is mostly one.
    fields: Vec<SmallVec<[(LevelId, FieldBuilder); 1]>>,
    /// By the levels' ids.
    levels: Vec<OpenLevel>,
    workspace: Workspace,
    lifter: Lifter,
}

#[derive(Default)]
struct OpenLevel {
    /// The document or object that is taking values.
    current: NewDoc,
    objects: NewObjects,
}

/// A level with all that is to be written of it.
struct FullLevel<'a> {
    objects: NewObjects,
    fields: Vec<(&'a str, FieldBuilder)>,
}

impl Builder {
    pub fn new(destination: Destination, definition: Definition) -> Self {
        Self {
            outputs: Outputs::new(destination, definition.router().shards()),
            definition,
            routing_keys: FieldBuilder::new(Storage::PLAIN_TERMS),
            fields: Vec::new(),
            levels: vec![OpenLevel::default()],
            workspace: Workspace::default(),
            lifter: Lifter::default(),
        }
    }

    /// What it holds now, and will need to finish.
    pub fn heap_bytes(&self) -> usize {
        let builders = self.fields.iter().flatten().map(|(_, builder)| builder).chain([&self.routing_keys]);
        let fields: usize = builders.map(FieldBuilder::heap_bytes).sum();
        let links: usize = self.levels.iter().map(|level| level.objects.heap_bytes()).sum();
        fields + links + self.workspace.heap_bytes() + self.outputs.heap_bytes()
    }

    pub fn add(&mut self, batch: &Batch) -> Result<()> {
        self.follow(&batch.definition)?;
        for (shard, document, values) in batch.documents() {
            let skeleton =
                self.lifter.skeleton(document.source, values, &batch.values.text, &mut self.outputs.slots);
            let at = self.outputs.push(shard, &document.with_source(skeleton))?;
            self.levels[LevelId::TOP.index()].current = at;
            if let Some(key) = document.routing {
                let whole = FieldValue::Text { from: 0, to: key.len() as u32 };
                self.routing_keys.push(at, whole, key, &mut self.workspace)?;
            }
            for &Entry { field, value, .. } in values {
                if let FieldValue::Object(level) = value {
                    self.start_object(level)?;
                    continue;
                }
                for (level, builder) in &mut self.fields[field as usize] {
                    builder.push(
                        self.levels[level.index()].current,
                        value,
                        &batch.values.text,
                        &mut self.workspace,
                    )?;
                }
            }
        }
        Ok(())
    }

    fn start_object(&mut self, id: LevelId) -> Result<()> {
        let above = self.definition.levels()[id.index()].parent.unwrap_or_default();
        let parent = self.levels[above.index()].current;
        let level = &mut self.levels[id.index()];
        level.current = level.objects.push(parent)?;
        Ok(())
    }

    /// Takes on the fields and levels that dynamic mapping has added, and the fields that it has widened.
    fn follow(&mut self, definition: &Definition) -> Result<()> {
        self.definition = definition.clone();
        self.lifter.follow(definition.fields());
        self.levels.resize_with(definition.levels().len(), OpenLevel::default);
        let (known, new) = definition.fields().split_at(self.fields.len().min(definition.fields().len()));
        for (builders, field) in self.fields.iter_mut().zip(known) {
            for (_, builder) in builders {
                builder.follow(field.storage(), &mut self.workspace)?;
            }
        }
        for field in new {
            let levels = definition.levels_of(field).into_iter();
            self.fields.push(levels.map(|level| (level, FieldBuilder::new(field.storage()))).collect());
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Vec<SegmentView>> {
        let full = |level: OpenLevel| FullLevel { objects: level.objects, fields: Vec::new() };
        let mut levels: Vec<_> = self.levels.into_iter().map(full).collect();
        levels[LevelId::TOP.index()].fields.push((ROUTING_FIELD, self.routing_keys));
        for (builders, field) in self.fields.into_iter().zip(self.definition.fields()) {
            for (level, builder) in builders {
                levels[level.index()].fields.push((&field.name, builder));
            }
        }
        self.outputs.finish(|top| write_level(LevelId::TOP, &self.definition, &mut levels, top))
    }
}

fn write_level(
    id: LevelId,
    definition: &Definition,
    levels: &mut [FullLevel],
    out: &mut LevelWriter,
) -> Result<()> {
    for (name, builder) in std::mem::take(&mut levels[id.index()].fields) {
        out.field(name, |outputs| builder.finish(outputs))?;
    }
    for below in definition.levels().iter().take(levels.len()).filter(|level| level.parent == Some(id)) {
        let objects = std::mem::take(&mut levels[below.id.index()].objects);
        out.nested(&below.path, objects, |out| write_level(below.id, definition, levels, out))?;
    }
    Ok(())
}
