//! A file as a document: its fields, and reading it.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::rc::Rc;

use jiff::Timestamp;
use serde_json::{Value, json};
use shardwell::{Definition, MAX_BODY_BYTES, SearchRequest, Snapshot, Writer};

use super::unreadable;
use super::walk::{Folder, Found, Stamp};
use crate::error::{Result, Within};
use crate::options::{Encoding, Options};
use crate::record::Problem;
use crate::window::TOO_LONG;

pub const CONTENT: &str = "content";
/// Git takes a file for binary if it has a NUL among this many first bytes.
const SNIFFED_BYTES: u64 = 8000;
/// The longest that a path can be on Linux.
const LONGEST_PATH: u32 = 4096;
const PAGE_DOCS: u64 = 1000;

/// Whether an index has the fields that the load of a folder gives it.
pub fn holds_folders(definition: &Definition) -> bool {
    let has = |field, type_name| definition.field_type(field) == Some(type_name);
    has(CONTENT, "text") && has("folder", "keyword") && has("stamp", "keyword")
}

/// Adds those that the index lacks. A new index is searched by content and path alone.
pub fn add_fields(writer: &mut Writer, options: &Options) -> Result<()> {
    let is_new = writer.definition().field_names().next().is_none();
    let analyzer = options.analyzer.as_deref().unwrap_or("code");
    let whole_path = json!({"keyword": {"type": "keyword", "ignore_above": LONGEST_PATH}});
    let mut properties = json!({
        "path": {"type": "text", "analyzer": "code", "fields": whole_path},
        "folder": {"type": "keyword"},
        "extension": {"type": "keyword"},
        "size": {"type": "long"},
        "modified": {"type": "date"},
        "stamp": {"type": "keyword"},
        CONTENT: {"type": "text", "analyzer": analyzer},
    });
    if let Value::Object(fields) = &mut properties {
        fields.retain(|name, mapping| writer.definition().field_type(name) != mapping["type"].as_str());
    }
    writer
        .put_mapping_value(&json!({"properties": properties}))
        .within(|| "the index cannot hold a folder")?;
    if is_new && writer.definition().settings()["index"]["query"].is_null() {
        writer.put_settings_value(&json!({"query.default_field": [CONTENT, "path"]}))?;
    }
    Ok(())
}

/// What the index has of a file.
pub struct Stored {
    pub folder: Rc<str>,
    pub stamp: Option<Stamp>,
    /// Whether this load has come across the file.
    pub is_seen: bool,
}

/// By id. No document's text is read.
pub fn stored(snapshot: &Snapshot) -> Result<HashMap<String, Stored>> {
    let mut stored = HashMap::new();
    if !holds_folders(snapshot.definition()) {
        return Ok(stored);
    }
    let body = json!({"_source": false, "docvalue_fields": ["folder", "stamp"], "sort": ["_doc"], "size": PAGE_DOCS});
    for page in snapshot.scroll(&SearchRequest::from_value(&body)?)? {
        for hit in page?.hits {
            let value = |field: &str| hit.fields.iter().find(|(name, _)| name == field)?.1.first()?.as_str();
            let (folder, stamp) = (value("folder").map(Rc::from), value("stamp").and_then(Stamp::parse));
            stored.extend(
                hit.id.zip(folder).map(|(id, folder)| (id, Stored { folder, stamp, is_seen: false })),
            );
        }
    }
    Ok(stored)
}

pub struct TextFile {
    text: String,
    pub has_bad_bytes: bool,
}

impl TextFile {
    /// `None` for a binary file, of which only the start is read.
    pub fn read(found: &Found, encoding: Option<Encoding>) -> Result<Option<Self>, Problem> {
        found.settle();
        let (mut file, mut bytes) = (File::open(&found.place).map_err(unreadable)?, Vec::new());
        file.by_ref().take(SNIFFED_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
        let given = encoding.map_or(encoding_rs::UTF_8, |encoding| encoding.0);
        let encoding = encoding_rs::Encoding::for_bom(&bytes).map_or(given, |(marked, _)| marked);
        if encoding.is_ascii_compatible() && bytes.contains(&0) {
            return Ok(None);
        }
        if found.size > MAX_BODY_BYTES as u64 {
            return Err(Problem::hinted(
                TOO_LONG,
                "leave it out with --glob '!NAME', or load it alone with --format lines",
            ));
        }
        file.take(MAX_BODY_BYTES as u64).read_to_end(&mut bytes).map_err(unreadable)?;
        let (text, _, has_bad_bytes) = encoding.decode(&bytes);
        Ok(Some(Self { text: text.into_owned(), has_bad_bytes }))
    }

    pub fn source(&self, folder: &Folder, file: &Found) -> String {
        let whole_seconds = |time| Timestamp::from_second(Timestamp::try_from(time).ok()?.as_second()).ok();
        json!({
            "path": file.path,
            "folder": &*folder.root,
            "extension": Path::new(&file.path).extension().map(|extension| extension.to_string_lossy().to_lowercase()),
            "size": file.size,
            "modified": file.modified.and_then(whole_seconds).map(|time| time.to_string()),
            "stamp": file.stamp.spelt(),
            CONTENT: self.text,
        })
        .to_string()
    }
}
