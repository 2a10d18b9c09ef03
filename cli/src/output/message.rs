//! Errors, warnings and notes on standard error. Each is made safe here, so callers pass plain text.

use std::fmt::{self, Display};
use std::io::{self, Write};

use console::{Color, style};

use super::progress;
use super::text::safe_lines;

/// An error of the command's own that says what to do about it.
#[derive(Debug)]
struct Failure {
    message: String,
    hint: String,
    usage: bool,
}

impl Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}

/// An error with a `hint:` line under it.
pub fn hinted(message: impl Display, hint: impl Display) -> anyhow::Error {
    Failure { message: message.to_string(), hint: hint.to_string(), usage: false }.into()
}

/// As [`hinted`], for wrong usage that the argument parser cannot see.
pub fn usage(message: impl Display, hint: impl Display) -> anyhow::Error {
    Failure { message: message.to_string(), hint: hint.to_string(), usage: true }.into()
}

/// Refuses the first of some flags that was given. `case` ends the sentence "… does not work".
pub fn refuse_flags(case: &str, flags: &[(&str, bool)]) -> anyhow::Result<()> {
    match flags.iter().find(|(_, is_given)| *is_given) {
        Some((flag, _)) => Err(usage(format!("{flag} does not work {case}"), "leave it out")),
        None => Ok(()),
    }
}

/// Whether the command line itself was wrong, which is exit status 2.
pub fn is_usage(error: &anyhow::Error) -> bool {
    use shardwell_ingest::ErrorKind::Usage as FileUsage;
    use shardwell_remote::ErrorKind::{Ingest, Usage};
    if let Some(error) = error.downcast_ref::<shardwell_remote::Error>() {
        return matches!(error.kind(), Usage | Ingest(FileUsage));
    }
    if let Some(error) = error.downcast_ref::<shardwell_ingest::Error>() {
        return error.kind() == FileUsage;
    }
    error.downcast_ref::<Failure>().is_some_and(|failure| failure.usage)
}

/// Prints an error with its causes, and the first hint among them.
pub fn report(error: &anyhow::Error) {
    say("error", Color::Red, format_args!("{error:#}"));
    if let Some(advice) = error.chain().find_map(hint_of) {
        hint(advice);
    }
}

fn hint_of<'a>(cause: &'a (dyn std::error::Error + 'static)) -> Option<&'a str> {
    let own = cause.downcast_ref::<Failure>().map(|failure| failure.hint.as_str());
    own.or_else(|| cause.downcast_ref::<shardwell::Error>()?.hint())
        .or_else(|| cause.downcast_ref::<shardwell_ingest::Error>()?.hint())
        .or_else(|| cause.downcast_ref::<shardwell_remote::Error>()?.hint())
}

pub fn warn(message: impl Display) {
    say("warning", Color::Yellow, message);
}

pub fn note(message: impl Display) {
    say("note", Color::Cyan, message);
}

pub fn hint(message: impl Display) {
    say("hint", Color::Cyan, message);
}

fn say(label: &str, color: Color, message: impl Display) {
    let label = style(format!("{label}:")).for_stderr().fg(color).bold();
    let line = format!("{label} {}\n", safe_lines(&shardwell::abridged(message.to_string())));
    // With standard error gone there is nowhere left to complain.
    let _ = progress::suspend(|| io::stderr().write_all(line.as_bytes()));
}
