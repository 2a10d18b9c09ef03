//! A file's schema as a tree of objects, lists and maps, and the rows that its columns make under it.

use std::ops::Range;

use parquet::basic::{ConvertedType, Repetition, Type as PhysicalType};
use parquet::schema::types::Type;
use serde_json::json;

use super::cursor::Cursor;
use super::value::{Meaning, Written};
use crate::error::{Error, Result};
use crate::options::Options;
use crate::schema::Schema;
use crate::table::{Types, write_string};

/// Deeper than a mapping allows, with the steps that lists add.
const MAX_DEPTH: usize = 64;

pub struct Node {
    kind: Kind,
    /// The definition level at which it is not null.
    present: i16,
    /// The columns at its leaves. There is at least one.
    columns: Range<usize>,
}

enum Kind {
    Value(Meaning, PhysicalType),
    Object(Vec<(String, Node)>),
    /// An item is there from the definition level `filled`, and one at the repetition level `depth` follows another.
    /// A map's items are objects of a key and a value.
    List {
        item: Box<Node>,
        filled: i16,
        depth: i16,
        is_map: bool,
    },
}

/// The levels of a place in the schema.
#[derive(Clone, Copy, Default)]
struct Levels {
    definition: i16,
    repetition: i16,
    steps: usize,
}

pub fn columns(schema: &Type) -> Result<Vec<(String, Node)>> {
    Planner { next_column: 0 }.fields(schema, Levels::default())
}

struct Planner {
    next_column: usize,
}

impl Planner {
    fn fields(&mut self, group: &Type, levels: Levels) -> Result<Vec<(String, Node)>> {
        if levels.steps > MAX_DEPTH {
            return Err(Error::input(format!("its columns nest deeper than the limit of {MAX_DEPTH}")));
        }
        let mut fields = Vec::new();
        for field in group.get_fields() {
            let node = self.field(field, Levels { steps: levels.steps + 1, ..levels })?;
            fields.extend((!node.columns.is_empty()).then(|| (field.name().to_owned(), node)));
        }
        Ok(fields)
    }

    fn field(&mut self, field: &Type, mut levels: Levels) -> Result<Node> {
        let (present, info) = (levels.definition, field.get_basic_info());
        let repetition = if info.has_repetition() { info.repetition() } else { Repetition::REQUIRED };
        levels.definition += i16::from(repetition != Repetition::REQUIRED);
        levels.repetition += i16::from(repetition == Repetition::REPEATED);
        let node = self.content(field, levels)?;
        if repetition != Repetition::REPEATED {
            return Ok(node);
        }
        let (columns, filled, depth) = (node.columns.clone(), levels.definition, levels.repetition);
        Ok(Node { kind: Kind::List { item: Box::new(node), filled, depth, is_map: false }, present, columns })
    }

    fn content(&mut self, field: &Type, levels: Levels) -> Result<Node> {
        let first = self.next_column;
        let kind = if field.is_primitive() {
            self.next_column += 1;
            Kind::Value(Meaning::of(field), field.get_physical_type())
        } else {
            unwrapped(field, self.fields(field, levels)?)
        };
        Ok(Node { kind, present: levels.definition, columns: first..self.next_column })
    }
}

/// A list or a map is written as a group around a repeated group around the items. Old writers leave out the second.
fn unwrapped(group: &Type, mut fields: Vec<(String, Node)>) -> Kind {
    let annotation = group.get_basic_info().converted_type();
    let is_map = matches!(annotation, ConvertedType::MAP | ConvertedType::MAP_KEY_VALUE);
    let is_wrapper = (is_map || annotation == ConvertedType::LIST) && fields.len() == 1;
    match fields.pop_if(|(_, only)| is_wrapper && matches!(only.kind, Kind::List { .. })) {
        Some((name, Node { kind: Kind::List { mut item, filled, depth, .. }, .. })) => {
            let is_item_itself = name == "array" || name == format!("{}_tuple", group.name());
            let width = if let Kind::Object(inner) = &item.kind { inner.len() } else { 0 };
            if let Kind::Object(inner) = &mut item.kind
                && let Some((_, only)) = inner.pop_if(|_| width == 1 && !is_item_itself)
            {
                *item = only;
            }
            Kind::List { item, filled, depth, is_map: is_map && width == 2 }
        }
        _ => Kind::Object(fields),
    }
}

impl Node {
    pub fn propose_types(&mut self, field: &str, types: &mut Types, schema: &Schema, options: &Options) {
        match &mut self.kind {
            // Old writers do not say that their bytes are strings, so the user may.
            Kind::Value(meaning @ Meaning::Binary, _) if schema.is_string(field) => *meaning = Meaning::Text,
            Kind::Value(meaning, physical) => {
                types.propose(field, meaning.mapping(*physical, options), schema)
            }
            // A map's keys are data, and may be too many for a mapping.
            Kind::List { is_map: true, .. } => types.propose(field, json!({"type": "flattened"}), schema),
            Kind::List { item, .. } => item.propose_types(field, types, schema, options),
            Kind::Object(fields) => {
                for (name, node) in fields {
                    node.propose_types(&format!("{field}.{name}"), types, schema, options);
                }
            }
        }
    }
}

/// Makes the rows of one row group.
pub struct Assembler {
    cursors: Vec<Cursor>,
    /// The values that were left out for being NaN or infinite.
    pub not_finite: u64,
    /// The strings that are not UTF-8.
    pub not_utf8: u64,
}

impl Assembler {
    pub fn new(cursors: Vec<Cursor>) -> Self {
        Self { cursors, not_finite: 0, not_utf8: 0 }
    }

    /// The next rows, each in JSON.
    pub fn rows(&mut self, columns: &[(String, Node)], rows: usize) -> Result<Vec<Vec<u8>>> {
        self.cursors.iter_mut().try_for_each(|cursor| cursor.load(rows))?;
        let mut capacity = 0;
        let row = |_| {
            let mut source = Vec::with_capacity(capacity);
            self.object(columns, &mut source)?;
            capacity = source.len();
            Ok(source)
        };
        (0..rows).map(row).collect()
    }

    /// A null is no member.
    fn object(&mut self, fields: &[(String, Node)], out: &mut Vec<u8>) -> Result<()> {
        out.push(b'{');
        let first = out.len();
        for (name, node) in fields {
            let start = out.len();
            out.extend((start > first).then_some(b','));
            write_string(name, out);
            out.push(b':');
            if !self.value(node, out)? {
                out.truncate(start);
            }
        }
        out.push(b'}');
        Ok(())
    }

    /// False for a null, which writes nothing.
    fn value(&mut self, node: &Node, out: &mut Vec<u8>) -> Result<bool> {
        let first = node.columns.start;
        if self.cursors[first].definition() < node.present {
            return self.skip(node).map(|()| false);
        }
        match &node.kind {
            Kind::Value(meaning, _) => {
                let value = self.cursors[first].advance()?;
                let written = value.map_or(Written::Nothing, |value| meaning.write(&value, out));
                self.not_finite += u64::from(written == Written::Nothing);
                self.not_utf8 += u64::from(written == Written::Replaced);
                return Ok(written != Written::Nothing);
            }
            Kind::Object(fields) => self.object(fields, out)?,
            Kind::List { item, filled, depth, is_map } => {
                out.push(if *is_map { b'{' } else { b'[' });
                if self.cursors[first].definition() < *filled {
                    self.skip(node)?;
                } else {
                    self.item(item, *is_map, out)?;
                    while self.cursors[first].repetition() >= *depth {
                        out.push(b',');
                        self.item(item, *is_map, out)?;
                    }
                }
                out.push(if *is_map { b'}' } else { b']' });
            }
        }
        Ok(true)
    }

    fn item(&mut self, mut item: &Node, is_map: bool, out: &mut Vec<u8>) -> Result<()> {
        if let Kind::Object(fields) = &item.kind
            && let ([(_, key), (_, value)], true) = (fields.as_slice(), is_map)
        {
            let mut spelt = Vec::new();
            self.value(key, &mut spelt)?;
            if spelt.starts_with(b"\"") {
                out.extend(spelt)
            } else {
                write_string(&String::from_utf8_lossy(&spelt), out)
            }
            out.push(b':');
            item = value;
        }
        if !self.value(item, out)? {
            out.extend(b"null");
        }
        Ok(())
    }

    /// Whatever is null or empty has one entry in each of its columns.
    fn skip(&mut self, node: &Node) -> Result<()> {
        self.cursors[node.columns.clone()].iter_mut().try_for_each(|cursor| cursor.advance().map(drop))
    }
}
