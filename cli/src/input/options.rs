//! The flags that say how files are read.

use clap::ValueEnum;
use encoding_rs::Encoding;

/// How to read the files of one load. The default detects everything.
#[derive(Default, clap::Args)]
#[group(skip)]
pub struct Options {
    /// The field or column that holds each document's id [default: ids are generated]
    #[arg(long, value_name = "FIELD")]
    pub id_field: Option<String>,

    /// The field or column whose value chooses each document's shard
    #[arg(long, value_name = "FIELD")]
    pub routing_field: Option<String>,

    /// The format of the files [default: detected]
    #[arg(long, value_enum, ignore_case = true)]
    pub format: Option<Format>,

    /// The encoding of files without a byte-order mark, such as gbk or windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,

    /// The character between cells, or "tab" [default: detected]
    #[arg(long, value_name = "CHAR", value_parser = delimiter, help_heading = "Tables")]
    pub delimiter: Option<u8>,

    /// The line that holds the column names [default: detected]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Tables")]
    pub header_line: Option<u64>,

    /// The column names of a table that has no header, separated by commas
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "Tables")]
    #[arg(conflicts_with = "header_line")]
    pub columns: Vec<String>,

    /// Read quotes as ordinary characters
    #[arg(long, help_heading = "Tables")]
    pub no_quotes: bool,

    /// Read \" as a quote, and a backslash before a delimiter or another backslash likewise
    #[arg(long, help_heading = "Tables")]
    pub backslash_escapes: bool,

    /// How to read a date such as 03/04/2025
    #[arg(long, value_enum, value_name = "ORDER", ignore_case = true, help_heading = "Tables")]
    pub date_order: Option<DateOrder>,

    /// The decimal mark, which settles a number such as 1,234
    #[arg(long, value_enum, value_name = "MARK", ignore_case = true, help_heading = "Tables")]
    pub decimal: Option<DecimalMark>,

    /// Keep this column as text, whatever it looks like (repeatable)
    #[arg(long, value_name = "COLUMN", help_heading = "Tables")]
    pub text: Vec<String>,

    /// Read a cell with this text, such as n/a, as empty (repeatable)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Tables")]
    pub null: Vec<String>,

    /// For callers that have no flags to offer: an ambiguous column is text, and not an error.
    #[arg(skip)]
    pub ambiguous_as_text: bool,
}

impl Options {
    /// A flag that was given, and that only a table can obey.
    pub(super) fn table_flag(&self) -> Option<&'static str> {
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
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Format {
    /// One document a line
    #[value(alias = "jsonl", alias = "source")]
    Ndjson,
    /// Documents in an array, or one after another
    Json,
    /// Elasticsearch's bulk actions
    Bulk,
    /// The output of export or of elasticdump
    #[value(alias = "elasticdump")]
    Hits,
    /// A table with any delimiter
    Csv,
    /// A table with tabs
    Tsv,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum DateOrder {
    Dmy,
    Mdy,
    Ymd,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum DecimalMark {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes()).ok_or(
        "known names include utf-8, utf-16le, windows-1252, windows-1251, gbk, big5, shift_jis and euc-kr",
    )
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | br"\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err("give one ASCII character other than a quote, or \"tab\""),
    }
}
