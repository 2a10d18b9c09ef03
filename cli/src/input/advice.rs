//! Advice on what data frames do to the files that they save.

use anyhow::Result;
use memchr::memmem;

use super::options::Options;
use super::record::{Origin, Problem, Record, Sink, quoted};
use crate::output;

/// Passes everything on to another sink.
pub struct Adviser<'a> {
    sink: &'a mut dyn Sink,
    /// Whether the next record's keys come from its fields, and are the first.
    checks_keys: bool,
}

impl<'a> Adviser<'a> {
    pub fn new(sink: &'a mut dyn Sink, options: &Options) -> Self {
        Self { sink, checks_keys: options.id_field.is_some() || options.routing_field.is_some() }
    }
}

impl Sink for Adviser<'_> {
    fn record(&mut self, record: Record<'_>) -> Result<()> {
        // One empty cell makes a whole column of integers decimal.
        let whole = |key: &str| Some(key.strip_suffix(".0")?.parse::<i64>().ok()?.to_string());
        if std::mem::take(&mut self.checks_keys)
            && let Some((key, whole)) =
                [record.id, record.routing].into_iter().flatten().find_map(|key| Some((key, whole(key)?)))
        {
            let (origin, key, whole) = (record.origin, quoted(key), quoted(&whole));
            output::warn(format_args!(
                "{origin}: the key {key} is kept as it is written, and differs from {whole}"
            ));
        }
        self.sink.record(record)
    }

    fn reject(&mut self, origin: Origin<'_>, problem: Problem) -> Result<()> {
        self.sink.reject(origin, problem)
    }
}

impl Problem {
    /// With a hint, if the record is invalid JSON in the way that Python writes it.
    pub fn explained(self, origin: &Origin<'_>) -> Self {
        let has = |word: &str| memmem::find(origin.text, word.as_bytes()).is_some();
        let hint = match self.hint {
            None if !self.message.contains("not valid JSON") => return self,
            None if has("NaN") || has("Infinity") => "JSON has no NaN or Infinity; write null in their place",
            None if origin.text.starts_with(b"{'") => {
                "JSON needs double quotes; in Python, write the file with json.dumps"
            }
            _ => return self,
        };
        Self::hinted(self.message, hint)
    }
}
