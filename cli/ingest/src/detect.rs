//! Telling JSON, tables and logs apart. The content decides; the name only settles what the content leaves open.

use std::path::Path;

use crate::error::{Error, Result};
use crate::options::{Format, Options};
use crate::stream::{self, Head};
use crate::{json, logs, table};

/// How many lines may be spoilt before the first document of a file that is taken for JSON.
const SPOILT_LINES: usize = 5;

/// Text has next to no NUL bytes. UTF-16 has one in two, and a tar archive's header more.
const BINARY_FRACTION: usize = 8;

pub enum Syntax {
    Json(json::Layout),
    Table(table::Layout),
    Log(logs::Grammar),
    Parquet,
    Workbook,
}

pub fn syntax(path: &Path, head: &Head, options: &Options) -> Result<Syntax> {
    let name = stream::name(path);
    let named = format_by_name(path);
    let as_json = || Syntax::Json(json::Layout::detect(&head.text));
    let as_table = |format| table::Layout::detect(head, options, format == Some(Format::Tsv));
    match (head.container, options.format) {
        (Some(Format::Parquet), None | Some(Format::Parquet)) => return Ok(Syntax::Parquet),
        (Some(Format::Xlsx), None | Some(Format::Xlsx)) => return Ok(Syntax::Workbook),
        (Some(_), _) | (_, Some(Format::Parquet | Format::Xlsx)) => {
            return Err(Error::hinted(
                format!("{name} is not of the format that --format names"),
                "leave the flag out",
            ));
        }
        (None, _) => refuse_binary(&name, &head.text)?,
    }
    if let Some(grammar) = logs::Grammar::chosen(options)? {
        return Ok(Syntax::Log(grammar));
    }
    match options.format {
        Some(Format::Ndjson) => return Ok(Syntax::Json(json::Layout::Lines)),
        Some(Format::Csv | Format::Tsv) => return Ok(Syntax::Table(as_table(options.format))),
        Some(_) => return Ok(as_json()),
        None => {}
    }
    let text = json::skip_comments(&head.text);
    if text.is_empty() || starts_as_json(text) {
        return Ok(as_json());
    }
    refuse_markup(&name, text)?;
    if named == Some(Format::Csv) {
        return Ok(Syntax::Table(as_table(None)));
    }
    if text.lines().take(SPOILT_LINES).any(|line| line.starts_with("{\"")) {
        return Ok(as_json());
    }
    let layout = as_table(None);
    if named != Some(Format::Json) && options.table_flag().is_none() {
        let is_plain_log = named == Some(Format::Lines) && (layout.is_prose || !layout.is_regular());
        match logs::Grammar::detect(text)? {
            Some(grammar) => return Ok(Syntax::Log(grammar)),
            None if is_plain_log => return logs::Grammar::lines().map(Syntax::Log),
            None => {}
        }
    }
    match named {
        Some(Format::Json) if text.starts_with(['{', '[', '"']) || !layout.is_evident() => Ok(as_json()),
        _ if layout.has_columns() && !layout.is_prose || !options.columns.is_empty() => {
            Ok(Syntax::Table(layout))
        }
        _ if text.starts_with(['{', '[']) && !layout.is_prose => Ok(as_json()),
        _ if layout.is_prose => Err(Error::hinted(
            format!(
                "{name} looks like prose, and not like JSON or a table: its lines do not fall into columns"
            ),
            "if it is a table, give --format csv; --format lines makes a document of each line",
        )),
        _ => Err(Error::hinted(
            format!("{name} is neither JSON nor a table with commas, semicolons or tabs"),
            "for a table of one column give --format csv; for another separator, --delimiter; for a log, --format lines or --pattern",
        )),
    }
}

/// `Json`, `Csv` or `Lines`, for all the names of each kind.
pub fn format_by_name(path: &Path) -> Option<Format> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    let is_added =
        |extension: &str| matches!(extension, "gz" | "zst" | "zstd") || extension.parse::<u32>().is_ok();
    match name.rsplit('.').find(|extension| !is_added(extension))? {
        "log" => Some(Format::Lines),
        "json" | "ndjson" | "jsonl" => Some(Format::Json),
        "csv" | "tsv" | "tab" => Some(Format::Csv),
        _ => None,
    }
}

/// A header such as `[id],[name]` begins with a bracket too.
pub fn starts_as_json(text: &str) -> bool {
    let mut marks = text.chars().filter(|c| !c.is_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some('{'), None | Some('"' | '}' | '\'')) | (Some('['), None | Some('{' | '[' | ']' | '"'))
    )
}

pub fn refuse_binary(name: &str, head: &str) -> Result<()> {
    const SAMPLE_BYTES: usize = 512;
    let sample = &head.as_bytes()[..head.len().min(SAMPLE_BYTES)];
    if memchr::memchr_iter(0, sample).count() * BINARY_FRACTION <= sample.len() {
        return Ok(());
    }
    Err(Error::hinted(
        format!("{name}, line 1: the file is full of NUL bytes, so it is not UTF-8 text"),
        "for UTF-16 without a byte-order mark, give --encoding utf-16le; an archive must be unpacked",
    ))
}

/// A failed download often leaves a web page under the name of the data.
fn refuse_markup(name: &str, text: &str) -> Result<()> {
    let begins = |tag: &str| text.get(..tag.len()).is_some_and(|start| start.eq_ignore_ascii_case(tag));
    if ["<!doctype", "<html", "<?xml"].into_iter().any(begins) {
        return Err(Error::hinted(
            format!("{name} is HTML or XML"),
            "the formats that load are JSON, CSV, TSV, Parquet, xlsx and logs",
        ));
    }
    Ok(())
}
