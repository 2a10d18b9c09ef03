//! The choices that say how files are read.
//!
//! Messages call each by the command's flag for it: `id_field` is `--id-field`.

use serde_json::{Value, json};

use crate::error::{Error, Result};

/// How to read the files of one load. The default detects everything.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The field or column that holds each document's id. Without one, ids are generated.
    pub id_field: Option<String>,

    /// The field or column whose value chooses each document's shard.
    pub routing_field: Option<String>,

    /// The format of the files.
    pub format: Option<Format>,

    /// The encoding of files without a byte-order mark, such as gbk or windows-1252. The default is UTF-8.
    pub encoding: Option<Encoding>,

    /// The ASCII character between cells.
    pub delimiter: Option<u8>,

    /// The line that holds the column names, from 1.
    pub header_line: Option<u64>,

    /// The column names of a table that has no header.
    pub columns: Vec<String>,

    /// Read quotes as ordinary characters.
    pub no_quotes: bool,

    /// Read \" as a quote, and a backslash before a delimiter or another backslash likewise.
    pub backslash_escapes: bool,

    /// How to read a date such as 03/04/2025.
    pub date_order: Option<DateOrder>,

    /// The decimal mark, which settles a number such as 1,234.
    pub decimal: Option<DecimalMark>,

    /// The columns to keep as text, whatever they look like.
    pub text: Vec<String>,

    /// The texts, such as n/a, that make a cell empty.
    pub null: Vec<String>,

    /// The sheet of a workbook, by its name or by its number from 1. The default is the first.
    pub sheet: Option<String>,

    /// A regular expression for the lines of a log, whose named groups become fields.
    pub pattern: Option<String>,

    /// The analyzer of the text fields that the load adds. For a folder the default is `code`.
    pub analyzer: Option<String>,

    /// Fields with the types that they get, each a type's name or `date:FORMAT`.
    pub types: Vec<(String, String)>,

    /// Of a folder, only the files that match one of these are read. One that begins with `!` leaves its matches out.
    pub globs: Vec<String>,

    /// Of a folder, read only the files that have changed, and delete the documents of those that are gone.
    pub sync: bool,

    /// For callers that have no flags to offer: an ambiguous column is text, and not an error.
    pub ambiguous_as_text: bool,
}

impl Options {
    /// The fields that give ids and routing keys.
    #[doc(hidden)]
    pub fn key_fields(&self) -> Vec<String> {
        self.id_field.iter().chain(&self.routing_field).cloned().collect()
    }

    /// Refuses what no load can obey.
    pub(crate) fn check(&self) -> Result<()> {
        // Any other byte would cut a character in two.
        if self.delimiter.is_some_and(|delimiter| !delimiter.is_ascii()) {
            return Err(Error::usage("--delimiter is not an ASCII character", "replace it in the file"));
        }
        for (at, (field, type_name)) in self.types.iter().enumerate() {
            if self.types[..at].iter().any(|earlier| earlier.0 == *field && earlier.1 != *type_name) {
                return Err(Error::usage(format!("--type gives {field:?} two types"), "leave out one"));
            }
        }
        Ok(())
    }

    /// A flag that was given, and that only a table can obey.
    pub(crate) fn table_flag(&self) -> Option<&'static str> {
        let flags = [
            ("--delimiter", self.delimiter.is_some()),
            ("--header-line", self.header_line.is_some()),
            ("--columns", !self.columns.is_empty()),
            ("--no-quotes", self.no_quotes),
            ("--backslash-escapes", self.backslash_escapes),
            ("--date-order", self.date_order.is_some()),
            ("--decimal", self.decimal.is_some()),
            ("--text", !self.text.is_empty()),
            ("--null", !self.null.is_empty()),
        ];
        first_given(flags)
    }

    /// A flag that was given, and that only a folder can obey.
    pub(crate) fn folder_flag(&self) -> Option<&'static str> {
        first_given([("--glob", !self.globs.is_empty()), ("--sync", self.sync)])
    }

    /// A flag that was given, and that says how a file is cut into documents.
    pub(crate) fn record_flag(&self) -> Option<&'static str> {
        self.table_flag().or(first_given([
            ("--format", self.format.is_some()),
            ("--pattern", self.pattern.is_some()),
            ("--sheet", self.sheet.is_some()),
            ("--id-field", self.id_field.is_some()),
            ("--routing-field", self.routing_field.is_some()),
        ]))
    }

    /// The mapping of a new text field, with a `keyword` field for values of up to `longest_keyword` characters.
    pub(crate) fn text_mapping(&self, longest_keyword: u32) -> Value {
        let mut mapping = json!({"type": "text", "fields": {"keyword": {"type": "keyword", "ignore_above": longest_keyword}}});
        if let Some(analyzer) = &self.analyzer {
            mapping["analyzer"] = analyzer.as_str().into();
        }
        mapping
    }
}

/// As dynamic mapping has it.
pub(crate) const LONGEST_KEYWORD: u32 = 256;

fn first_given(flags: impl IntoIterator<Item = (&'static str, bool)>) -> Option<&'static str> {
    flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
}

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// One document a line.
    Ndjson,
    /// Documents in an array, or one after another.
    Json,
    /// Elasticsearch's bulk actions.
    Bulk,
    /// The output of export or of elasticdump.
    Hits,
    /// A table with any delimiter.
    Csv,
    /// A table with tabs.
    Tsv,
    /// Any text: each line is a `message`.
    Lines,
    /// The access and error logs of nginx and Apache.
    Nginx,
    /// A system log, in the traditional form or that of RFC 5424.
    Syslog,
    /// Lines of `key=value`.
    Logfmt,
    /// Apache Parquet.
    Parquet,
    /// An Excel workbook.
    Xlsx,
}

/// The order of the parts of a date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DateOrder {
    /// Day, month, year.
    Dmy,
    /// Month, day, year.
    Mdy,
    /// Year, month, day.
    Ymd,
}

/// What stands before the decimals of a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecimalMark {
    /// `1,234.5`.
    Point,
    /// `1.234,5`.
    Comma,
}

/// A text encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(pub(crate) &'static encoding_rs::Encoding);

impl Encoding {
    /// The encoding that browsers know by this name, such as `gbk` or `windows-1252`.
    pub fn named(label: &str) -> Option<Self> {
        encoding_rs::Encoding::for_label_no_replacement(label.as_bytes()).map(Self)
    }
}
