//! The flags that say how files are read. The library has the same choices, and no parser of arguments.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use shardwell_ingest::{DateOrder, DecimalMark, Encoding, Format, Name, Named, Options, delimiter_named};

use super::request::assignment;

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
    #[arg(long, value_parser = one_of::<Format>(), ignore_case = true)]
    format: Option<Format>,

    /// The encoding of files without a byte-order mark, such as gbk or windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME")]
    encoding: Option<Encoding>,

    /// The analyzer of new text fields, such as english, or code for os.makedirs and camelCase [default for a folder: code]
    #[arg(long, value_name = "NAME")]
    analyzer: Option<String>,

    /// The type of a new field, such as zip=keyword, client=ip or day=date:dd.MM.yyyy (repeatable)
    #[arg(long = "type", value_name = "FIELD=TYPE", value_parser = assignment)]
    types: Vec<(String, String)>,

    /// Cut each line by this regular expression; its named groups, as in (?<level>\w+), become fields
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, help_heading = "Logs")]
    pattern: Option<String>,

    /// Read only the files that match, such as '*.py'; '!*.lock' leaves some out (repeatable)
    #[arg(long = "glob", value_name = "GLOB", help_heading = "Folders")]
    globs: Vec<String>,

    /// Read only the files that have changed, and delete the documents of those that are gone
    #[arg(long, help_heading = "Folders")]
    sync: bool,

    /// The sheet of a workbook, by name or by number [default: the first]
    #[arg(long, value_name = "NAME", help_heading = "Tables")]
    sheet: Option<String>,

    /// The character between cells, or "tab" [default: detected]
    #[arg(long, value_name = "CHAR", value_parser = delimiter_named, help_heading = "Tables")]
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
    #[arg(long, value_parser = one_of::<DateOrder>(), value_name = "ORDER", ignore_case = true, help_heading = "Tables")]
    date_order: Option<DateOrder>,

    /// The decimal mark, which settles a number such as 1,234
    #[arg(long, value_parser = one_of::<DecimalMark>(), value_name = "MARK", ignore_case = true, help_heading = "Tables")]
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
        options.format = flags.format;
        options.encoding = flags.encoding;
        options.delimiter = flags.delimiter;
        options.header_line = flags.header_line;
        options.columns = flags.columns;
        options.no_quotes = flags.no_quotes;
        options.backslash_escapes = flags.backslash_escapes;
        options.date_order = flags.date_order;
        options.decimal = flags.decimal;
        options.text = flags.text;
        options.null = flags.null;
        options.analyzer = flags.analyzer;
        options.types = flags.types;
        options.pattern = flags.pattern;
        options.globs = flags.globs;
        options.sync = flags.sync;
        options.sheet = flags.sheet;
        options
    }
}

/// The library's parser, with its names listed for help and completion.
pub fn one_of<T: Named + Send + Sync>() -> impl TypedValueParser<Value = T> {
    let listed = |name: &Name<T>| {
        let value = PossibleValue::new(name.usual).aliases(name.aliases.iter().copied());
        name.help.into_iter().fold(value, PossibleValue::help)
    };
    PossibleValuesParser::new(T::NAMES.iter().map(listed)).try_map(|name| name.parse::<T>())
}
