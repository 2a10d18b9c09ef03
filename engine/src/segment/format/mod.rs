//! Between a file's record, in any format, and the structs that the engine works with.
//!
//! Only the structs in [`v1`] and [`v2`] are ever encoded. The working ones may therefore change freely, and the
//! compiler then points at the conversion that must follow.

mod convert;
mod v1;
mod v2;

use bincode::{Decode, Encode};

use self::convert::Wire;
use self::v2::{Kind, Section, Table};
use super::contents::{Contents, DeletedLevel, DocumentsData};
use crate::codec::record;
use crate::error::{Error, ErrorKind, Result};
use crate::fields::{FieldData, LevelData, NestedData};
use crate::mapping::MAX_DEPTH;
use crate::storage::CheckedFile;
use crate::structures::links::LinksData;

pub(super) fn encode_segment(contents: &Contents) -> Vec<u8> {
    let documents = &contents.documents;
    let mut sections = vec![
        section(v2::STORED, "", &documents.stored),
        section(v2::IDS, "", &documents.ids),
        section(v2::BY_KEY, "", &documents.by_key),
        section(v2::SEQS, "", &documents.seqs),
        section(v2::VERSIONS, "", &documents.versions),
    ];
    sections.extend(documents.by_id.iter().map(|table| section(v2::BY_ID, "", table)));
    sections.extend(level_sections(&contents.top));
    record::encode(&Table { docs: contents.top.docs, sections })
}

fn level_sections(level: &LevelData) -> Vec<Section> {
    let fields = level.fields.iter().map(|(name, field)| match field {
        FieldData::Text(text) => section(v2::TEXT, name, text),
        FieldData::Terms(terms) => section(v2::TERMS, name, terms),
        FieldData::Numbers(numbers) => section(v2::NUMBERS, name, numbers),
        FieldData::Vectors(vectors) => section(v2::VECTORS, name, vectors),
    });
    let nested = level.nested.iter().map(|NestedData { path, links, level }| {
        let table = record::encode(&Table { docs: level.docs, sections: level_sections(level) });
        let (starts, parents) = (links.starts.to_record(), links.parents.to_record());
        section_of(v2::NESTED, path, &v2::Nested { starts, parents, table })
    });
    fields.chain(nested).collect()
}

pub(super) fn decode_segment(file: &CheckedFile) -> Result<Contents> {
    if file.format() == 1 {
        return decode::<v1::Segment>(file, file.record()).map(convert::contents);
    }
    let Table { docs, sections } = decode(file, file.record())?;
    let (mut stored, mut ids, mut by_key, mut by_id, mut seqs, mut versions) = Default::default();
    let mut of_fields = Vec::new();
    for section in sections {
        let payload = &section.payload;
        match (section.tag.as_str(), section.version) {
            v2::STORED => stored = Some(read(file, payload)?),
            v2::IDS => ids = Some(read(file, payload)?),
            v2::BY_KEY => by_key = Some(read(file, payload)?),
            v2::BY_ID => by_id = Some(read(file, payload)?),
            v2::SEQS => seqs = Some(read(file, payload)?),
            v2::VERSIONS => versions = Some(read(file, payload)?),
            _ => of_fields.push(section),
        }
    }
    let top = read_level(file, Table { docs, sections: of_fields }, 0)?;
    let documents = DocumentsData {
        stored: required(file, v2::STORED, stored)?,
        ids: required(file, v2::IDS, ids)?,
        by_key: required(file, v2::BY_KEY, by_key)?,
        by_id,
        seqs: required(file, v2::SEQS, seqs)?,
        versions: required(file, v2::VERSIONS, versions)?,
    };
    Ok(Contents { documents, top })
}

fn read_level(file: &CheckedFile, table: Table, depth: usize) -> Result<LevelData> {
    check_depth(file, depth)?;
    let (mut fields, mut nested) = (Vec::new(), Vec::new());
    for section in table.sections {
        let payload = &section.payload;
        match (section.tag.as_str(), section.version) {
            v2::TEXT => fields.push((section.field, FieldData::Text(read(file, payload)?))),
            v2::TERMS => fields.push((section.field, FieldData::Terms(read(file, payload)?))),
            v2::NUMBERS => fields.push((section.field, FieldData::Numbers(read(file, payload)?))),
            v2::VECTORS => fields.push((section.field, FieldData::Vectors(read(file, payload)?))),
            v2::NESTED => {
                let v2::Nested { starts, parents, table } = decode(file, payload)?;
                let links =
                    LinksData { starts: Wire::from_record(starts), parents: Wire::from_record(parents) };
                let level = read_level(file, decode(file, &table)?, depth + 1)?;
                nested.push(NestedData { path: section.field, links, level });
            }
            _ => skip(file, &section)?,
        }
    }
    Ok(LevelData { docs: table.docs, fields, nested })
}

pub(super) fn encode_deletions(segment_docs: u32, deleted: &DeletedLevel) -> Vec<u8> {
    record::encode(&deletions_table(segment_docs, deleted))
}

fn deletions_table(docs: u32, deleted: &DeletedLevel) -> Table {
    let nested = deleted.nested.iter();
    let nested =
        nested.map(|(docs, below)| section_of(v2::NESTED_DELETIONS, "", &deletions_table(*docs, below)));
    Table { docs, sections: [section(v2::DELETIONS, "", &deleted.own)].into_iter().chain(nested).collect() }
}

pub(super) fn decode_deletions(file: &CheckedFile) -> Result<DeletedLevel> {
    if file.format() == 1 {
        return Ok(DeletedLevel { own: read(file, file.record())?, nested: Vec::new() });
    }
    read_deletions(file, decode(file, file.record())?, 0)
}

fn read_deletions(file: &CheckedFile, table: Table, depth: usize) -> Result<DeletedLevel> {
    check_depth(file, depth)?;
    let (mut own, mut nested) = (None, Vec::new());
    for section in table.sections {
        match (section.tag.as_str(), section.version) {
            v2::DELETIONS => own = Some(read(file, &section.payload)?),
            v2::NESTED_DELETIONS => {
                let table: Table = decode(file, &section.payload)?;
                nested.push((table.docs, read_deletions(file, table, depth + 1)?));
            }
            _ => skip(file, &section)?,
        }
    }
    Ok(DeletedLevel { own: required(file, v2::DELETIONS, own)?, nested })
}

/// Levels are read by recursion.
fn check_depth(file: &CheckedFile, depth: usize) -> Result<()> {
    file.ensure(depth <= MAX_DEPTH, "its objects are nested deeper than any mapping allows")
}

fn section<Part: Wire<Record: Encode>>(kind: Kind, field: &str, part: &Part) -> Section {
    section_of(kind, field, &part.to_record())
}

fn section_of((tag, version): Kind, field: &str, record: &impl Encode) -> Section {
    let payload = record::encode(record);
    Section { tag: tag.to_owned(), version, is_required: true, field: field.to_owned(), payload }
}

fn read<Part: Wire<Record: Decode<()>>>(file: &CheckedFile, payload: &[u8]) -> Result<Part> {
    decode(file, payload).map(Part::from_record)
}

fn decode<Record: Decode<()>>(file: &CheckedFile, bytes: &[u8]) -> Result<Record> {
    record::decode(bytes).ok_or_else(|| file.corrupt("its table of contents is unreadable"))
}

fn required<Part>(file: &CheckedFile, (tag, _): Kind, part: Option<Part>) -> Result<Part> {
    part.ok_or_else(|| file.corrupt(format_args!("it has no section {tag:?}")))
}

/// Passes over a section that this build does not know, unless the file's answers depend on it.
fn skip(file: &CheckedFile, section: &Section) -> Result<()> {
    if !section.is_required {
        return Ok(());
    }
    let Section { tag, version, field, .. } = section;
    let of_field = if field.is_empty() { String::new() } else { format!(" for the field {field:?}") };
    let problem = format!(
        "{} has the section {tag:?} of version {version}{of_field}, which this version does not read",
        file.path().display()
    );
    Err(Error::new(ErrorKind::NewerFormat, problem)
        .with_hint("a newer shardwell wrote it: upgrade to open it"))
}
