//! Logs to records: a document for each line, with its time as `@timestamp`.
//!
//! No line is lost for its form. One that does not parse is kept whole as `message`, with the time of the line
//! before it, so that a stack trace stays beside its error.

mod grammar;
mod logfmt;
mod time;

use std::borrow::Cow;
use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;
use std::time::SystemTime;

use jiff::Timestamp;
use serde_json::json;

pub use self::grammar::Grammar;
use self::time::Calendar;
use crate::error::Result;
use crate::json::Emitter;
use crate::observer::{Notice, Notify};
use crate::options::Options;
use crate::record::{Origin, Problem, Shape, Sink};
use crate::schema::Schema;
use crate::table::{Types, write_string};
use crate::window::{Extent, TOO_LONG, Window};
use crate::wording::count;

const MESSAGE: &str = "message";
const TIMESTAMP: &str = "@timestamp";
/// The first part with one of these names that is a time becomes `@timestamp`.
const TIME_NAMES: [&str; 6] = [TIMESTAMP, "timestamp", "time", "ts", "t", "date"];
/// These are grouped by, and often longer than dynamic mapping allows for that.
const LONG_TEXTS: [&str; 5] = [MESSAGE, "msg", "path", "referrer", "agent"];
const LONGEST_KEYWORD: u32 = 2048;
/// More digits make an identifier, which a number would round.
const LONGEST_NUMBER: usize = 18;

/// A named piece of a line.
pub struct Part<'a> {
    name: &'a str,
    value: Cow<'a, str>,
    /// Whether it is a string even if it looks like a number.
    is_text: bool,
}

/// One log. It may be read a stretch at a time.
pub struct Log {
    grammar: Grammar,
    calendar: Calendar,
    /// The names of the parts of its first lines.
    first_names: BTreeSet<String>,
    /// The fields that the mapping has for strings.
    verbatim: HashSet<String>,
    last_time: Option<Timestamp>,
    /// Whether the lines are read as they are written, so that one without a time can be given the present.
    is_live: bool,
    unparsed: u64,
    first_unparsed: Option<String>,
}

impl Log {
    /// `head` is its first text, and `modified` the time of its last line, if that is known.
    pub fn new(grammar: Grammar, head: &str, modified: Option<SystemTime>) -> Self {
        let parts = grammar::sample(head).filter_map(|line| grammar.parts(line)).flatten();
        Self {
            first_names: parts.map(|part| part.name.to_owned()).collect(),
            grammar,
            calendar: Calendar::new(modified),
            verbatim: HashSet::new(),
            last_time: None,
            is_live: false,
            unparsed: 0,
            first_unparsed: None,
        }
    }

    pub fn live(self) -> Self {
        Self { is_live: true, ..self }
    }

    /// Dynamic mapping finds the rest.
    pub fn propose_types(&mut self, types: &mut Types, schema: &Schema, options: &Options) {
        for name in &self.first_names {
            if LONG_TEXTS.contains(&name.as_str()) {
                types.propose(name, options.text_mapping(LONGEST_KEYWORD), schema);
            } else if name == "client" && matches!(self.grammar, Grammar::Web(_)) {
                types.propose(name, json!({"type": "ip"}), schema);
            }
        }
        self.verbatim = schema.names().filter(|name| schema.is_string(name)).map(str::to_owned).collect();
    }

    pub fn read(&mut self, mut window: Window, options: &Options, sink: &mut Sink<'_>) -> Result<()> {
        let (file, mut out) = (window.name(), Emitter::new(options, sink, &|_| {}));
        loop {
            let line = window.line();
            let origin = Origin { file: &file, line, shape: Shape::Line, heading: &[], text: &[] };
            let text = match window.measure_line()? {
                Extent::Unfinished(0) => return Ok(()),
                Extent::Whole(0) => {
                    window.take(1);
                    continue;
                }
                Extent::Whole(length) | Extent::Unfinished(length) => window.take_line(length),
                Extent::TooLong => {
                    out.reject(origin, Problem::new(TOO_LONG))?;
                    continue;
                }
            };
            if !text.trim_ascii().is_empty() {
                self.emit(Origin { text, ..origin }, &mut out)?;
            }
        }
    }

    /// Says how many lines did not parse.
    pub fn tell(&self, notify: Notify<'_>) {
        if let Some(first) = &self.first_unparsed {
            let (lines, format) = (count(self.unparsed, "line"), self.grammar.name());
            notify(Notice::warning(format_args!("{lines} did not parse as {format}; the first is {first}")));
        }
    }

    fn emit(&mut self, origin: Origin<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let line = decoded(origin.text);
        let parsed = self.grammar.parts(&line).and_then(|mut parts| {
            let time = self.take_time(&mut parts)?;
            Some((time, self.document(time.or_else(|| self.implied_time()), &parts)))
        });
        let Some((time, source)) = parsed else {
            self.unparsed += 1;
            self.first_unparsed.get_or_insert_with(|| origin.to_string());
            out.unparsed();
            let message = Part { name: MESSAGE, value: line.clone(), is_text: true };
            return out.made(&self.document(self.implied_time(), &[message]), origin);
        };
        self.last_time = time.or(self.last_time);
        out.made(&source, origin)
    }

    fn implied_time(&self) -> Option<Timestamp> {
        let now = || Timestamp::from_millisecond(Timestamp::now().as_millisecond()).ok();
        self.last_time.or_else(|| self.is_live.then(now).flatten())
    }

    /// The inner `None` is for a line without a time, and the outer for one whose time makes it unreadable.
    fn take_time(&self, parts: &mut Vec<Part<'_>>) -> Option<Option<Timestamp>> {
        let named: Vec<_> = (0..parts.len()).filter(|&at| TIME_NAMES.contains(&parts[at].name)).collect();
        let found = named.iter().find_map(|&at| Some((at, self.calendar.parse(&parts[at].value)?)));
        match found {
            Some((at, _)) => _ = parts.remove(at),
            None if !named.is_empty() && self.grammar.needs_time() => return None,
            // What looked like a time is a part of the message.
            None if matches!(self.grammar, Grammar::Lines(_)) => parts.retain(|part| part.name == MESSAGE),
            None => {}
        }
        Some(found.map(|(_, time)| time))
    }

    /// A name that is repeated gets an array.
    fn document(&self, time: Option<Timestamp>, parts: &[Part<'_>]) -> Vec<u8> {
        let time = time.map(|time| Part { name: TIMESTAMP, value: time.to_string().into(), is_text: true });
        let mut parts: Vec<_> =
            time.iter().chain(parts).filter(|part| !part.value.is_empty()).enumerate().collect();
        parts.sort_by_key(|(_, part)| part.name);
        let mut by_name: Vec<_> = parts.chunk_by(|(_, one), (_, other)| one.name == other.name).collect();
        by_name.sort_by_key(|alike| alike[0].0);

        let mut source = vec![b'{'];
        for (place, alike) in by_name.into_iter().enumerate() {
            source.extend((place > 0).then_some(b','));
            write_string(alike[0].1.name, &mut source);
            source.extend(if alike.len() > 1 { &b":["[..] } else { b":" });
            for (place, (_, part)) in alike.iter().enumerate() {
                source.extend((place > 0).then_some(b','));
                self.write_value(part, &mut source);
            }
            source.extend((alike.len() > 1).then_some(b']'));
        }
        source.push(b'}');
        source
    }

    fn write_value(&self, Part { name, value, is_text }: &Part<'_>, out: &mut Vec<u8>) {
        let is_number = || {
            value.len() <= LONGEST_NUMBER
                && !value.contains(['e', 'E'])
                && value.parse::<serde_json::Number>().is_ok()
        };
        if !is_text && !self.verbatim.contains(*name) && (value == "true" || value == "false" || is_number())
        {
            out.extend(value.as_bytes());
        } else {
            write_string(value, out);
        }
    }
}

/// A line as a document with nothing but its text and the time of `parsed`, for one whose parts the index refuses.
pub fn as_message(line: &[u8], parsed: &str) -> String {
    match shardwell::source_key(parsed, TIMESTAMP) {
        Ok(Some(time)) => json!({TIMESTAMP: time, MESSAGE: decoded(line)}).to_string(),
        _ => json!({MESSAGE: decoded(line)}).to_string(),
    }
}

/// Bytes that are not UTF-8 are spelt as web servers spell them, `\xFF`.
fn decoded(line: &[u8]) -> Cow<'_, str> {
    str::from_utf8(line).map(Cow::Borrowed).unwrap_or_else(|_| {
        let mut text = String::new();
        for chunk in line.utf8_chunks() {
            text += chunk.valid();
            // Writing to a string cannot fail.
            chunk.invalid().iter().for_each(|byte| _ = write!(text, "\\x{byte:02X}"));
        }
        text.into()
    })
}
