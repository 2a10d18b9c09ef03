//! The flags that say how files are read. The library has the same choices, and no parser of arguments.

use clap::ValueEnum;
use shardwell_ingest::{Encoding, Options};

/// How to read the files of one load. The default detects everything.
#[derive(clap::Args)]
#[group(skip)]
pub struct Reading {
    /// The field or column that holds each document's id [default: ids are generated]
    #[arg(long, value_name = "FIELD")]
    id_field: Option<String>,

    /// The field or column whose value chooses each document's shard
    #[arg(long, value_name = "FIELD")]
    routing_field: Option<String>,

    /// The format of the files [default: detected]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,

    /// The encoding of files without a byte-order mark, such as gbk or windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    encoding: Option<Encoding>,

    /// The character between cells, or "tab" [default: detected]
    #[arg(long, value_name = "CHAR", value_parser = delimiter, help_heading = "Tables")]
    delimiter: Option<u8>,

    /// The line that holds the column names [default: detected]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Tables")]
    header_line: Option<u64>,

    /// The column names of a table that has no header, separated by commas
    #[arg(long, value_name = "NAMES", value_delimiter = ',', help_heading = "Tables")]
    #[arg(conflicts_with = "header_line")]
    columns: Vec<String>,

    /// Read quotes as ordinary characters
    #[arg(long, help_heading = "Tables")]
    no_quotes: bool,

    /// Read \" as a quote, and a backslash before a delimiter or another backslash likewise
    #[arg(long, help_heading = "Tables")]
    backslash_escapes: bool,

    /// How to read a date such as 03/04/2025
    #[arg(long, value_enum, value_name = "ORDER", ignore_case = true, help_heading = "Tables")]
    date_order: Option<DateOrder>,

    /// The decimal mark, which settles a number such as 1,234
    #[arg(long, value_enum, value_name = "MARK", ignore_case = true, help_heading = "Tables")]
    decimal: Option<DecimalMark>,

    /// Keep this column as text, whatever it looks like (repeatable)
    #[arg(long, value_name = "COLUMN", help_heading = "Tables")]
    text: Vec<String>,

    /// Read a cell with this text, such as n/a, as empty (repeatable)
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Tables")]
    null: Vec<String>,
}

impl From<Reading> for Options {
    fn from(flags: Reading) -> Self {
        let mut options = Self::default();
        options.id_field = flags.id_field;
        options.routing_field = flags.routing_field;
        options.format = flags.format.map(Into::into);
        options.encoding = flags.encoding;
        options.delimiter = flags.delimiter;
        options.header_line = flags.header_line;
        options.columns = flags.columns;
        options.no_quotes = flags.no_quotes;
        options.backslash_escapes = flags.backslash_escapes;
        options.date_order = flags.date_order.map(Into::into);
        options.decimal = flags.decimal.map(Into::into);
        options.text = flags.text;
        options.null = flags.null;
        options
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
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
enum DateOrder {
    Dmy,
    Mdy,
    Ymd,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
enum DecimalMark {
    #[value(alias = ".")]
    Point,
    #[value(alias = ",")]
    Comma,
}

impl From<Format> for shardwell_ingest::Format {
    fn from(flag: Format) -> Self {
        match flag {
            Format::Ndjson => Self::Ndjson,
            Format::Json => Self::Json,
            Format::Bulk => Self::Bulk,
            Format::Hits => Self::Hits,
            Format::Csv => Self::Csv,
            Format::Tsv => Self::Tsv,
        }
    }
}

impl From<DateOrder> for shardwell_ingest::DateOrder {
    fn from(flag: DateOrder) -> Self {
        match flag {
            DateOrder::Dmy => Self::Dmy,
            DateOrder::Mdy => Self::Mdy,
            DateOrder::Ymd => Self::Ymd,
        }
    }
}

impl From<DecimalMark> for shardwell_ingest::DecimalMark {
    fn from(flag: DecimalMark) -> Self {
        match flag {
            DecimalMark::Point => Self::Point,
            DecimalMark::Comma => Self::Comma,
        }
    }
}

fn encoding(label: &str) -> Result<Encoding, &'static str> {
    Encoding::named(label).ok_or(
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
