//! The names by which people choose among the options, for the command and the Python package alike.

use std::str::FromStr;

use crate::error::{Error, ErrorKind, Result};
use crate::export::ExportKind;
use crate::options::{DateOrder, DecimalMark, Encoding, Format};

/// What one value of an option is called.
pub struct Name<T> {
    /// The value.
    pub value: T,
    /// What help and messages call it.
    pub usual: &'static str,
    /// What else is taken for it.
    pub aliases: &'static [&'static str],
    /// What it means, where the name does not say.
    pub help: Option<&'static str>,
}

impl<T: Copy> Name<T> {
    const fn new(value: T, usual: &'static str) -> Self {
        Self { value, usual, aliases: &[], help: None }
    }

    const fn or(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    const fn meaning(self, help: &'static str) -> Self {
        Self { help: Some(help), ..self }
    }
}

/// An option with a few values, which parses from their names in any letter case.
pub trait Named: FromStr<Err = Error> + Copy + 'static {
    /// One for each value.
    const NAMES: &'static [Name<Self>];
}

impl Named for Format {
    const NAMES: &'static [Name<Self>] = &[
        Name::new(Self::Ndjson, "ndjson").or(&["jsonl", "source"]).meaning("One document a line"),
        Name::new(Self::Json, "json").meaning("Documents in an array, or one after another"),
        Name::new(Self::Bulk, "bulk").meaning("Elasticsearch's bulk actions"),
        Name::new(Self::Hits, "hits").or(&["elasticdump"]).meaning("The output of export or of elasticdump"),
        Name::new(Self::Csv, "csv").meaning("A table with any delimiter"),
        Name::new(Self::Tsv, "tsv").meaning("A table with tabs"),
        Name::new(Self::Lines, "lines").meaning("Any text: each line is a message"),
        Name::new(Self::Nginx, "nginx")
            .or(&["apache", "combined"])
            .meaning("The access or error log of nginx or Apache"),
        Name::new(Self::Syslog, "syslog").meaning("A system log"),
        Name::new(Self::Logfmt, "logfmt").meaning("Lines of key=value"),
        Name::new(Self::Parquet, "parquet").meaning("Apache Parquet"),
        Name::new(Self::Xlsx, "xlsx").meaning("An Excel workbook"),
    ];
}

impl Named for ExportKind {
    const NAMES: &'static [Name<Self>] = &[
        Name::new(Self::Hits, "hits").meaning("A line of _id, _routing and _source"),
        Name::new(Self::Source, "source").meaning("A line of the document alone"),
        Name::new(Self::Bulk, "bulk").meaning("Two lines, for Elasticsearch's _bulk"),
        Name::new(Self::Csv, "csv").meaning("A row of a table that spreadsheets open"),
    ];
}

impl Named for DateOrder {
    const NAMES: &'static [Name<Self>] =
        &[Name::new(Self::Dmy, "dmy"), Name::new(Self::Mdy, "mdy"), Name::new(Self::Ymd, "ymd")];
}

impl Named for DecimalMark {
    const NAMES: &'static [Name<Self>] =
        &[Name::new(Self::Point, "point").or(&["."]), Name::new(Self::Comma, "comma").or(&[","])];
}

fn find<T: Named>(option: &str, given: &str) -> Result<T> {
    let is_given = |text: &&str| text.eq_ignore_ascii_case(given);
    let found = T::NAMES.iter().find(|name| is_given(&name.usual) || name.aliases.iter().any(is_given));
    found.map(|name| name.value).ok_or_else(|| {
        let names: Vec<_> = T::NAMES.iter().map(|name| name.usual).collect();
        Error::new(
            ErrorKind::Usage,
            format!("the {option} is one of {}, and not {given:?}", names.join(", ")),
        )
    })
}

impl FromStr for Format {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        find("format", name)
    }
}

impl FromStr for ExportKind {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        find("format", name)
    }
}

impl FromStr for DateOrder {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        find("date order", name)
    }
}

impl FromStr for DecimalMark {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        find("decimal mark", name)
    }
}

impl FromStr for Encoding {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        const COMMON: &str = "utf-8, utf-16le, windows-1252, windows-1251, gbk, big5, shift_jis and euc-kr";
        Self::named(name).ok_or_else(|| {
            let message = format!("the encoding {name:?} is not known; known names include {COMMON}");
            Error::new(ErrorKind::Usage, message)
        })
    }
}

/// A value for [`Options::delimiter`](crate::Options::delimiter): the character itself, or `tab` or `\t`.
pub fn delimiter_named(name: &str) -> Result<u8> {
    match name.as_bytes() {
        b"tab" | br"\t" => Ok(b'\t'),
        &[byte] if !b"\"\r\n".contains(&byte) => Ok(byte),
        _ => Err(Error::new(
            ErrorKind::Usage,
            "the delimiter is one ASCII character other than a quote, or \"tab\"",
        )),
    }
}
