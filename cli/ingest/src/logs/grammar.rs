//! The formats of logs, and how each cuts a line into its parts.

use std::net::IpAddr;

use regex::Regex;

use super::{MESSAGE, Part, logfmt};
use crate::error::{Error, Result};
use crate::options::{Format, Options};

/// The inside of a quoted string.
const QUOTED: &str = r#"(?:[^"\\]|\\.)*"#;

/// The common and the combined access log, with Apache's virtual host in front; nginx's error log; Apache's.
const WEB: [&str; 3] = [
    concat!(
        r#"^(?:(?<vhost>[A-Za-z][^ :]*:[0-9]+) )?(?<client>[^ ]+) (?<ident>[^ ]+) (?<user>[^\[]+?) \[(?<time>[^\]]+)\] "#,
        r#""(?:(?<method>[A-Z]+) (?<path>(?:[^" \\]|\\.)+)(?: (?<protocol>HTTP/[0-9.]+))?|(?<request>QUOTED))" "#,
        r#"(?<status>[0-9]{3}) (?<bytes>[0-9]+|-)(?: "(?<referrer>QUOTED)" "(?<agent>QUOTED)")?(?: (?<extra>.*))?$"#,
    ),
    r"^(?<time>[0-9/]{10} [0-9:]{8}) \[(?<level>[a-z]+)\] (?<pid>[0-9]+)#(?<thread>[0-9]+): (?<message>.*)$",
    concat!(
        r"^\[(?<time>[A-Z][^\]]+)\] \[(?:(?<module>[^:\]]*):)?(?<level>[a-z0-9]+)\] ",
        r"(?:\[pid (?<pid>[0-9]+)(?::tid (?<thread>[0-9]+))?\] )?(?<message>.*)$",
    ),
];

/// RFC 5424; and RFC 3164, also with the ISO time that rsyslog and journalctl write.
const SYSLOG: [&str; 2] = [
    concat!(
        r"^<(?<priority>[0-9]{1,3})>1 (?<time>[^ ]+) (?<host>[^ ]+) (?<program>[^ ]+) (?<pid>[^ ]+) (?<message_id>[^ ]+) ",
        r"(?<data>-|(?:\[(?:[^\]\\]|\\.)*\])+)(?: \u{feff}?(?<message>.*))?$",
    ),
    concat!(
        r"^(?:<(?<priority>[0-9]{1,3})>)?(?<time>[A-Z][a-z]{2} +[0-9]{1,2} [0-9:.]{8,}|[0-9-]{10}T[^ ]+) (?<host>[^ ]+) ",
        r"(?:(?<program>[^ \[:]+)(?:\[(?<pid>[0-9]+)\])?: ?)?(?<message>.*)$",
    ),
];

/// A time at the start of any line, perhaps in brackets.
const LEADING_TIME: &str = concat!(
    r"^\[?(?<time>[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T ][0-9:]{8}(?:[.,][0-9]+)?(?:Z| ?[+-][0-9]{4}|[+-][0-9]{2}:[0-9]{2})?",
    r"|[A-Z][a-z]{2} +[0-9]{1,2} [0-9:]{8})",
);

/// The parts of the built-in formats that are numbers.
const NUMBERS: [&str; 4] = ["status", "bytes", "pid", "thread"];

const SEVERITIES: [&str; 8] = ["emerg", "alert", "crit", "err", "warning", "notice", "info", "debug"];
#[rustfmt::skip]
const FACILITIES: [&str; 24] = [
    "kern", "user", "mail", "daemon", "auth", "syslog", "lpr", "news", "uucp", "cron", "authpriv", "ftp", "ntp", "audit",
    "alert", "clock", "local0", "local1", "local2", "local3", "local4", "local5", "local6", "local7",
];

/// Enough lines to outnumber a banner or a stack trace at the start.
const SAMPLE_LINES: usize = 64;

pub enum Grammar {
    /// With what finds a time at the start of one.
    Lines(Regex),
    Web(Vec<Regex>),
    Syslog(Vec<Regex>),
    Logfmt,
    Pattern(Regex),
}

impl Grammar {
    /// The one that the options name, if they name one.
    pub fn chosen(options: &Options) -> Result<Option<Self>> {
        match (&options.pattern, options.format) {
            (Some(pattern), None | Some(Format::Lines)) => Self::of_pattern(pattern).map(Some),
            (Some(_), Some(_)) => {
                Err(Error::usage("--pattern and --format both say how a line is read", "leave out one"))
            }
            (None, format) => format.map_or(Ok(None), Self::of_format),
        }
    }

    pub fn lines() -> Result<Self> {
        compiled(LEADING_TIME).map(Self::Lines)
    }

    fn of_format(format: Format) -> Result<Option<Self>> {
        let all = |patterns: &[&str]| {
            patterns.iter().map(|it| compiled(&it.replace("QUOTED", QUOTED))).collect::<Result<_>>()
        };
        Ok(Some(match format {
            Format::Lines => Self::lines()?,
            Format::Nginx => Self::Web(all(&WEB)?),
            Format::Syslog => Self::Syslog(all(&SYSLOG)?),
            Format::Logfmt => Self::Logfmt,
            _ => return Ok(None),
        }))
    }

    fn of_pattern(pattern: &str) -> Result<Self> {
        let regex = compiled(pattern)?;
        if regex.capture_names().flatten().next().is_none() {
            let hint =
                r"name each part that is to be a field, as in '(?<time>\S+) (?<level>\w+) (?<message>.*)'";
            return Err(Error::usage("the pattern has no named group", hint));
        }
        Ok(Self::Pattern(regex))
    }

    /// The format that most of a text's first lines plainly have.
    pub fn detect(text: &str) -> Result<Option<Self>> {
        let lines: Vec<_> = sample(text).collect();
        // Compiling the patterns takes longer than loading a small table.
        let may_be_timed =
            lines.iter().filter(|line| line.matches(':').count() > 1).count() * 2 > lines.len();
        let formats = if may_be_timed {
            &[Format::Nginx, Format::Syslog, Format::Logfmt][..]
        } else {
            &[Format::Logfmt]
        };
        for &format in formats {
            let Some(grammar) = Self::of_format(format)? else { continue };
            // Many a log begins with a time and a word, and a table's row may have one `=`.
            let is_plain = |parts: Vec<Part>| match format {
                Format::Syslog => parts.iter().any(|part| part.name == "program"),
                _ => parts.len() > 1,
            };
            if lines.iter().filter(|line| grammar.parts(line).is_some_and(is_plain)).count() * 2 > lines.len()
            {
                return Ok(Some(grammar));
            }
        }
        Ok(None)
    }

    /// As `--format` has it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Lines(_) => "lines",
            Self::Web(_) => "nginx",
            Self::Syslog(_) => "syslog",
            Self::Logfmt => "logfmt",
            Self::Pattern(_) => "the pattern",
        }
    }

    /// Whether a line is not of this format if its time cannot be read.
    pub fn needs_time(&self) -> bool {
        matches!(self, Self::Web(_) | Self::Syslog(_))
    }

    /// `None` for a line that is not of this format.
    pub fn parts<'a>(&'a self, line: &'a str) -> Option<Vec<Part<'a>>> {
        match self {
            Self::Lines(leading_time) => {
                let message = Part { name: MESSAGE, value: line.into(), is_text: true };
                Some(groups(leading_time, line).into_iter().flatten().chain([message]).collect())
            }
            Self::Web(patterns) | Self::Syslog(patterns) => {
                let parts = patterns.iter().find_map(|pattern| groups(pattern, line))?;
                Some(parts.into_iter().filter(|part| part.value != "-").flat_map(refined).flatten().collect())
            }
            Self::Logfmt => logfmt::parts(line),
            Self::Pattern(pattern) => groups(pattern, line),
        }
    }
}

pub(super) fn sample(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r']).filter(|line| !line.trim().is_empty()).take(SAMPLE_LINES)
}

fn compiled(pattern: &str) -> Result<Regex> {
    let hint = "the syntax is that of Rust's regex crate, without look-around or back-references";
    Regex::new(pattern).map_err(|cause| Error::usage(format!("the pattern cannot be used: {cause}"), hint))
}

fn groups<'a>(pattern: &'a Regex, line: &'a str) -> Option<Vec<Part<'a>>> {
    let found = pattern.captures(line)?;
    let named = pattern.capture_names().zip(found.iter()).filter_map(|(name, group)| name.zip(group));
    Some(
        named
            .map(|(name, group)| Part { name, value: group.as_str().into(), is_text: name == MESSAGE })
            .collect(),
    )
}

/// A part of a built-in format, as the one or two fields that it stands for.
fn refined(part: Part<'_>) -> [Option<Part<'_>>; 2] {
    let text = |name, value: &'static str| Some(Part { name, value: value.into(), is_text: true });
    match part.name {
        "priority"
            if let Ok(priority) = part.value.parse::<usize>()
                && let Some(facility) = FACILITIES.get(priority / SEVERITIES.len()) =>
        {
            [text("facility", facility), text("severity", SEVERITIES[priority % SEVERITIES.len()])]
        }
        "client" if part.value.parse::<IpAddr>().is_err() => {
            [Some(Part { name: "client_host", is_text: true, ..part }), None]
        }
        name => [Some(Part { is_text: !NUMBERS.contains(&name), ..part }), None],
    }
}
