//! Parsed documents on their way to a worker.

use crate::codec::number::widen;
use crate::error::Result;
use crate::mapping::{Definition, DocumentParser, Entry, FieldValue, Values};
use crate::numbering::SeqNo;
use crate::routing::ShardId;
use crate::segment::StoredDocument;

pub(super) struct Batch {
    /// Every value in the batch is as this definition reads it.
    pub definition: Definition,
    pub values: Values,
    /// Each document's id, routing key and source, end to end.
    text: String,
    entries: Vec<Member>,
}

struct Member {
    shard: ShardId,
    seq: SeqNo,
    version: u64,
    id_len: usize,
    routing_len: Option<usize>,
    source_len: usize,
    values_end: usize,
}

impl Batch {
    pub fn new(definition: Definition) -> Self {
        Self { definition, values: Values::default(), text: String::new(), entries: Vec::new() }
    }

    /// An empty batch with room for as much as this one holds, up to `limit` bytes.
    pub fn successor(&self, limit: usize) -> Self {
        let room = |len: usize| (len + len / 8).min(limit);
        let mut next = Self::new(self.definition.clone());
        next.text.reserve(room(self.text.len()));
        next.entries.reserve(room(self.entries.len()));
        next.values.text.reserve(room(self.values.text.len()));
        next.values.entries.reserve(room(self.values.entries.len()));
        next
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn heap_bytes(&self) -> usize {
        self.text.len()
            + self.values.text.len()
            + size_of_val(&*self.values.floats)
            + size_of_val(&*self.entries)
            + size_of_val(&*self.values.entries)
    }

    /// An error rejects the document and leaves the batch as it was.
    pub fn push(
        &mut self,
        parser: &mut DocumentParser,
        shard: ShardId,
        document: &StoredDocument,
    ) -> Result<()> {
        let earlier_values = self.values.entries.len();
        if let Some(extended) = parser.parse(&self.definition, document.source, &mut self.values)? {
            self.widen(&extended, earlier_values);
            self.definition = extended;
        }
        let StoredDocument { id, routing, seq, version, source } = *document;
        self.text.extend([id, routing.unwrap_or_default(), source]);
        let (id_len, routing_len, source_len) = (id.len(), routing.map(str::len), source.len());
        let values_end = self.values.entries.len();
        self.entries.push(Member { shard, seq, version, id_len, routing_len, source_len, values_end });
        Ok(())
    }

    /// Converts the earlier integers of the fields that have just become `double`.
    fn widen(&mut self, extended: &Definition, earlier_values: usize) {
        let fields = self.definition.fields().iter().zip(extended.fields());
        for (field, _) in fields.filter(|(old, new)| old.number_kind() != new.number_kind()) {
            for Entry { value, .. } in
                self.values.entries[..earlier_values].iter_mut().filter(|entry| entry.field == field.id)
            {
                if let FieldValue::Number(key) = value {
                    *key = widen(*key);
                }
            }
        }
    }

    pub fn documents(&self) -> impl Iterator<Item = (ShardId, StoredDocument<'_>, &[Entry])> {
        let (mut rest, mut values_start) = (self.text.as_str(), 0);
        self.entries.iter().map(move |entry| {
            let mut take = |len| {
                let taken;
                (taken, rest) = rest.split_at(len);
                taken
            };
            let (id, routing, source) =
                (take(entry.id_len), entry.routing_len.map(&mut take), take(entry.source_len));
            let values = &self.values.entries
                [std::mem::replace(&mut values_start, entry.values_end)..entry.values_end];
            (
                entry.shard,
                StoredDocument { id, routing, seq: entry.seq, version: entry.version, source },
                values,
            )
        })
    }
}
