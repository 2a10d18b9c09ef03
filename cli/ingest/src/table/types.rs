//! One type for each field, over all the tables of a load, and the mapping that says so.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::names::{self, Known};
use super::reading::{Choice, Evidence, Facts, Reading, Remark, preview};
use super::{Column, Table};
use crate::error::{Error, Result};
use crate::observer::{Notice, Notify, Observer};
use crate::options::{LONGEST_KEYWORD, Options};
use crate::record::quoted;
use crate::schema::{Mapped, Schema};
use crate::wording::shell_word;

/// What the first pass over the tables of a load has found.
#[derive(Default)]
pub struct Types {
    properties: Map<String, Value>,
    /// Fields with decimals, each with the place of one.
    fractional: Vec<(String, String)>,
}

impl Types {
    /// A body for `PUT _mapping` with the new fields, if there are any.
    pub fn mapping(&self) -> Option<Value> {
        (!self.properties.is_empty()).then(|| json!({ "properties": self.properties }))
    }

    /// Gives a field this mapping, unless it has one or the index has its own rule.
    pub(crate) fn propose(&mut self, field: &str, mapping: Value, schema: &Schema) {
        if schema.leaves_open(field) {
            self.properties.entry(field).or_insert(mapping);
        }
    }

    /// Warns of decimals in fields that the `mappings` after the load still have as integers.
    pub fn warn_of_rounding(&self, mappings: &Value, observer: &dyn Observer) {
        let schema = Schema::new(mappings);
        for (field, place) in &self.fractional {
            if schema.field(field) == Some(Mapped::Integer) {
                observer.notice(Notice::warning(format_args!(
                    "{place} has decimals, but the mapping has integers: they are stored, and searches ignore them"
                )).hinted("reindex with a --body that maps the field as double"));
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Text,
    Boolean,
    Long,
    Double,
    Date,
}

impl Kind {
    fn of(column: &Column, reading: Reading) -> Self {
        match reading {
            Reading::Text | Reading::Vector => Self::Text,
            Reading::Boolean => Self::Boolean,
            Reading::Date(_) => Self::Date,
            Reading::Number(mark) if column.tally.numbers(mark).decimal => Self::Double,
            Reading::Number(_) => Self::Long,
        }
    }

    fn join(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Long | Self::Double, Self::Long | Self::Double) => Self::Double,
            _ => Self::Text,
        }
    }

    fn mapping(self, options: &Options) -> Option<Value> {
        Some(match self {
            // Dynamic mapping makes it a `long` too, but one that widens when a later load has decimals.
            Self::Long => return None,
            Self::Double => json!({ "type": "double" }),
            Self::Boolean => json!({ "type": "boolean" }),
            Self::Date => json!({ "type": "date" }),
            Self::Text => options.text_mapping(LONGEST_KEYWORD),
        })
    }
}

/// Settles the field and the reading of every column of the surveyed tables.
pub fn decide(
    tables: &mut [&mut Table],
    schema: &Schema,
    options: &Options,
    notify: Notify<'_>,
) -> Result<Types> {
    let mut known = Known::default();
    schema.names().for_each(|name| known.add(name));
    for table in tables.iter_mut() {
        table.name_fields(&mut known, options, notify)?;
    }
    refuse_unknown_text_flags(tables, options)?;

    let everywhere = Evidence::of(tables.iter().flat_map(|table| table.tallies()));
    let mut kinds: HashMap<String, Kind> = HashMap::new();
    let mut choices = Vec::new();
    for table in tables.iter() {
        let evidence = Evidence::of(table.tallies()).or(everywhere);
        for column in table.columns.iter().filter(|column| column.needs_type()) {
            let facts =
                Facts { tally: &column.tally, evidence, delimiter: table.layout.dialect.delimiter, options };
            let choice = choose(&facts, &table.file, column, schema, notify);
            let kind = Kind::of(column, choice.reading);
            kinds.entry(column.field.clone()).and_modify(|other| *other = other.join(kind)).or_insert(kind);
            choices.push(choice);
        }
    }

    let mut types = Types::default();
    let mut choices = choices.into_iter();
    for Table { file, columns, .. } in tables.iter_mut().map(|table| &mut **table) {
        for (column, choice) in columns.iter_mut().filter(|column| column.needs_type()).zip(&mut choices) {
            let kind = kinds[&column.field];
            types.settle(file, column, choice, kind, schema, notify)?;
            kind.mapping(options)
                .into_iter()
                .for_each(|mapping| types.propose(&column.field, mapping, schema));
        }
    }
    tables.iter().for_each(|table| table.warn_of_lists_as_text(notify));
    Ok(types)
}

fn refuse_unknown_text_flags(tables: &[&mut Table], options: &Options) -> Result<()> {
    let is_unknown = |given: &&String| tables.iter().all(|table| table.find(given).is_none());
    match (options.text.iter().find(is_unknown), tables.first()) {
        (Some(given), Some(table)) => names::missing(&table.file, "--text", given, &table.headers()),
        _ => Ok(()),
    }
}

fn choose(facts: &Facts<'_>, file: &str, column: &Column, schema: &Schema, notify: Notify<'_>) -> Choice {
    if column.keep_text {
        return Choice::TEXT;
    }
    let choice = facts.choose(schema.field(&column.field));
    match &choice.remark {
        Some(Remark::Ambiguous { what, flags }) if facts.options.ambiguous_as_text => {
            notify(
                Notice::warning(format_args!("{}: kept as text, because {what}", place(file, column)))
                    .hinted(format_args!("`shardwell index` settles it with {flags}")),
            );
            Choice::TEXT
        }
        _ => choice,
    }
}

fn place(file: &str, column: &Column) -> String {
    format!("{file}, column {}", quoted(&column.field))
}

impl Types {
    /// `kind` is what the field is over all the tables.
    fn settle(
        &mut self,
        file: &str,
        column: &mut Column,
        choice: Choice,
        kind: Kind,
        schema: &Schema,
        notify: Notify<'_>,
    ) -> Result<()> {
        let place = place(file, column);
        let is_new = schema.field(&column.field).is_none();
        if is_new && kind == Kind::Text && choice.reading != Reading::Text {
            notify(Notice::note(format_args!(
                "{place}: kept as text, because it has another type in another file"
            )));
        } else {
            column.reading = choice.reading;
            choice.remark.map_or(Ok(()), |remark| tell(&place, column, remark, notify))?;
        }
        if let Reading::Number(mark) = column.reading {
            let numbers = column.tally.numbers(mark);
            if let Some(cell) = &numbers.fractional {
                self.fractional.push((column.field.clone(), format!("{place}: {cell}")));
            }
            if numbers.code {
                notify(Notice::warning(format_args!(
                    "{place}: some cells look like codes, but the index has the field as a number"
                )).hinted(
                    "they are stored as written; to search them so, reindex with a --body that maps it as keyword",
                ));
            }
            let is_recent = !numbers.beyond_recent_days && column.tally.filled > 1;
            if is_new && !numbers.beyond_days && (is_recent || is_named_as_date(&column.field)) {
                notify(
                    Notice::warning(format_args!(
                        "{place}: loaded as numbers, which look like a spreadsheet's serial dates"
                    ))
                    .hinted("if they are, format the cells as dates, and save the sheet again"),
                );
            }
        }
        Ok(())
    }
}

fn is_named_as_date(field: &str) -> bool {
    let field = field.to_lowercase();
    ["date", "datum", "when", "created", "updated", "day", "_at", "日期"]
        .iter()
        .any(|word| field.contains(word))
}

fn tell(place: &str, column: &Column, remark: Remark, notify: Notify<'_>) -> Result<()> {
    match remark {
        Remark::Ambiguous { what, flags } => {
            let keep = format!("--text {}", shell_word(&column.field));
            return Err(Error::hinted(
                format!("{place}: {what}"),
                format!("give {flags}; {keep} keeps the column as text"),
            ));
        }
        Remark::Misfit { what, cell } => {
            let warning =
                Notice::warning(format_args!("{place}: kept as text, because {cell} is not {what}"));
            notify(Notice { hint: null_hint(&cell.text), ..warning });
        }
        Remark::Units(cell) => {
            notify(Notice::warning(format_args!("{place}: kept as text, because {cell} has a unit")))
        }
        Remark::Respelt(cell) => {
            notify(Notice::note(format_args!(
                "{place}: {cell} is read as {}",
                preview(column.reading, &cell.text)
            )));
        }
    }
    Ok(())
}

/// Advice for a cell such as `n/a` or `#DIV/0!`.
pub fn null_hint(cell: &str) -> Option<String> {
    let words = ["n/a", "na", "nan", "null", "none", "nil", "unknown", "-", "--", "?", ".", "\\n"];
    let is_placeholder = cell.starts_with('#') || words.contains(&cell.to_lowercase().as_str());
    is_placeholder.then(|| format!("if it stands for no value, give --null {}", shell_word(cell)))
}
