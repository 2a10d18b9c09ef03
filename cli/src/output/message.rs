//! Errors, warnings and notes on standard error. Each is made safe here, so callers pass plain text.

use std::fmt::{self, Display};
use std::io::{self, Write};

use console::{Color, style};

use super::progress;
use super::text::safe_lines;

/// An error of the command's own that says what to do about it.
#[derive(Debug)]
pub struct Failure {
    message: String,
    hint: String,
    usage: bool,
}

impl Failure {
    /// Whether the command line itself was wrong, which is exit status 2.
    pub fn is_usage(&self) -> bool {
        self.usage
    }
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

/// Prints an error with its causes, and the hint that it or the engine gave.
pub fn report(error: &anyhow::Error) {
    say("error", Color::Red, format_args!("{error:#}"));
    let advice = error.chain().find_map(|cause| match cause.downcast_ref::<Failure>() {
        Some(failure) => Some(failure.hint.as_str()),
        None => cause.downcast_ref::<shardwell::Error>()?.hint(),
    });
    if let Some(advice) = advice {
        hint(advice);
    }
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
    let line = format!("{label} {}\n", safe_lines(&message.to_string()));
    // With standard error gone there is nowhere left to complain.
    let _ = progress::suspend(|| io::stderr().write_all(line.as_bytes()));
}

/// The known name that `given` is most likely a slip for.
pub fn closest<'a>(given: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let given = given.to_lowercase();
    let length = given.chars().count();
    let allowed = (length / 3).max(1);
    known
        .into_iter()
        .filter(|name| name.chars().count().abs_diff(length) <= allowed)
        .map(|name| (strsim::osa_distance(&given, &name.to_lowercase()), name))
        .min()
        .and_then(|(edits, name)| (edits <= allowed).then_some(name))
}
