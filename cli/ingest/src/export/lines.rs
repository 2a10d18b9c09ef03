//! Documents as lines of JSON, in the forms that `shardwell index` reads back.

use std::io::{self, Write};

use super::document::Exported;

/// `{"_id":…,"_routing":…,"_source":…}`, as elasticdump writes.
pub fn hit(out: &mut impl Write, document: &Exported) -> io::Result<()> {
    out.write_all(b"{")?;
    key(out, document, b",\"_routing\":")?;
    out.write_all(b",\"_source\":")?;
    on_one_line(out, &document.source)?;
    out.write_all(b"}\n")
}

/// An `index` action and its document, for `_bulk`.
pub fn bulk(out: &mut impl Write, document: &Exported) -> io::Result<()> {
    out.write_all(b"{\"index\":{")?;
    key(out, document, b",\"routing\":")?;
    out.write_all(b"}}\n")?;
    source(out, document)
}

/// The document alone.
pub fn source(out: &mut impl Write, document: &Exported) -> io::Result<()> {
    on_one_line(out, &document.source)?;
    out.write_all(b"\n")
}

fn key(out: &mut impl Write, document: &Exported, routing_label: &[u8]) -> io::Result<()> {
    if let Some(index) = &document.index {
        out.write_all(b"\"_index\":")?;
        serde_json::to_writer(&mut *out, index)?;
        out.write_all(b",")?;
    }
    out.write_all(b"\"_id\":")?;
    serde_json::to_writer(&mut *out, &document.id)?;
    if let Some(routing) = &document.routing {
        out.write_all(routing_label)?;
        serde_json::to_writer(out, routing)?;
    }
    Ok(())
}

/// Writes JSON without its line breaks. A raw one can only be white space between tokens.
pub fn on_one_line(out: &mut impl Write, json: &str) -> io::Result<()> {
    let json = json.as_bytes();
    let mut start = 0;
    for end in memchr::memchr2_iter(b'\n', b'\r', json) {
        out.write_all(&json[start..end])?;
        start = end + 1;
    }
    out.write_all(&json[start..])
}
