//! Pairs the lines of a bulk file. A line that is, or may be, in a document's place is never run.

use shardwell::BulkVerb;

use super::action::{self, Metadata, Slip};
use super::emit::Emitter;
use crate::error::Result;
use crate::record::{Origin, Problem, Shape};

const NO_ACTION: &str = "a bulk action (index, create, update or delete) must come here";

/// What the next line should be.
#[derive(Default)]
pub enum Expect {
    #[default]
    Action,
    /// The last line was in an action's place, and there is no telling whether it announced a document.
    Either,
    Document(Waiting),
}

/// An action whose document is yet to come.
pub struct Waiting {
    line: u64,
    text: Vec<u8>,
    metadata: Result<Metadata, Problem>,
    /// Whether it came under [`Expect::Either`], so that only a document after it proves it an action.
    is_in_doubt: bool,
}

impl Expect {
    /// Takes the next line.
    pub fn line(
        &mut self,
        text: Result<&str, Problem>,
        origin: Origin<'_>,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        match std::mem::take(self) {
            Self::Action => self.action(text, origin, false, out),
            Self::Either => self.action(text, origin, true, out),
            Self::Document(waiting) if waiting.is_in_doubt && Slip::find(origin.text).is_some() => {
                waiting.reject(origin.file, in_doubt(), out)?;
                self.action(text, origin, true, out)
            }
            Self::Document(waiting) => waiting.pair(text, origin, out),
        }
    }

    pub fn finish(self, file: &str, out: &mut Emitter<'_>) -> Result<()> {
        let Self::Document(waiting) = self else { return Ok(()) };
        let problem = waiting.metadata.as_ref().err().cloned();
        waiting.reject(
            file,
            problem.unwrap_or_else(|| Problem::new("the action has no document after it")),
            out,
        )
    }

    fn action(
        &mut self,
        text: Result<&str, Problem>,
        origin: Origin<'_>,
        is_in_doubt: bool,
        out: &mut Emitter<'_>,
    ) -> Result<()> {
        let metadata = match text.as_ref().ok().and_then(|text| action::read(text)) {
            Some((BulkVerb::Delete, _)) if is_in_doubt => return out.reject(origin, in_doubt()),
            Some((BulkVerb::Delete, Ok(metadata))) => return out.emit(&metadata, "", origin),
            Some((BulkVerb::Delete, Err(problem))) => return out.reject(origin, problem),
            Some((_, metadata)) => metadata,
            None if Slip::find(origin.text).is_some_and(|slip| slip.meant != BulkVerb::Delete) => {
                Err(no_action(text))
            }
            None => {
                *self = Self::Either;
                return out.reject(origin, no_action(text));
            }
        };
        let is_in_doubt = is_in_doubt && metadata.is_ok();
        *self =
            Self::Document(Waiting { line: origin.line, text: origin.text.to_vec(), metadata, is_in_doubt });
        Ok(())
    }
}

impl Waiting {
    fn pair(self, text: Result<&str, Problem>, origin: Origin<'_>, out: &mut Emitter<'_>) -> Result<()> {
        let origin = Origin { heading: &self.text, ..origin };
        let at_action = Origin { line: self.line, ..origin };
        match (self.metadata, text) {
            (Err(problem), _) => out.reject(at_action, problem),
            (_, Err(problem)) => out.reject(origin, problem),
            // It may be the next action. Stored, it would overwrite the document whose line is missing.
            (_, Ok(text)) if action::read(text).is_some() => out.reject(
                at_action,
                Problem::hinted(
                    format_args!(
                        "the action has no document after it: line {} reads as another action, and neither is run",
                        origin.line
                    ),
                    "add the missing document; one that looks like an action loads with --format ndjson or hits",
                ),
            ),
            (Ok(metadata), Ok(text)) => out.emit(&metadata, text, origin),
        }
    }

    fn reject(self, file: &str, problem: Problem, out: &mut Emitter<'_>) -> Result<()> {
        out.reject(
            Origin { file, line: self.line, shape: Shape::Bulk, heading: &[], text: &self.text },
            problem,
        )
    }
}

fn no_action(text: Result<&str, Problem>) -> Problem {
    match text.map(serde_json::from_str::<serde::de::IgnoredAny>) {
        Ok(Ok(_)) => Problem::new(NO_ACTION),
        Ok(Err(cause)) => Problem::invalid_json(&cause),
        Err(problem) => problem,
    }
}

fn in_doubt() -> Problem {
    Problem::new("this action is not run, since it may be the document of the rejected line above it")
}
