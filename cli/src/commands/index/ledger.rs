//! Accounting for each record of a load.

use std::collections::HashSet;
use std::io::{self, IsTerminal};

use anyhow::Result;

use super::summary::{Rejection, Summary};
use crate::input::{Origin, Problem, Rejects};
use crate::output;

/// More rejections would push the first off the screen. A log gets them all.
const SHOWN_ON_TERMINAL: u64 = 20;

/// How many rejections the JSON summary lists, and how many distinct hints are given.
const LISTED: usize = 100;

pub struct Ledger {
    rejects: Option<Rejects>,
    summary: Summary,
    shown: u64,
    hints: HashSet<String>,
}

impl Ledger {
    pub fn new(rejects: Option<Rejects>) -> Self {
        let shown = if io::stderr().is_terminal() { SHOWN_ON_TERMINAL } else { u64::MAX };
        Self { rejects, summary: Summary::default(), shown, hints: HashSet::new() }
    }

    pub fn finish(self) -> Result<Summary> {
        if self.summary.rejected > self.shown {
            let hidden = output::count(self.summary.rejected - self.shown, "more rejected document");
            output::note(format_args!("{hidden} not shown; to list them all, add: 2> errors.txt"));
        }
        let saved = self.rejects.map(Rejects::finish).transpose()?.unwrap_or_default();
        Ok(Summary { rejects: saved.iter().map(|path| path.display().to_string()).collect(), ..self.summary })
    }

    /// Counts a document that came without an id.
    pub fn count_new(&mut self) {
        self.summary.created += 1;
        self.summary.generated_ids += 1;
    }

    /// Counts a write by its `result`, as Elasticsearch words that.
    pub fn count(&mut self, result: &str) {
        *match result {
            "created" => &mut self.summary.created,
            "updated" => &mut self.summary.updated,
            "deleted" => &mut self.summary.deleted,
            "not_found" => &mut self.summary.not_found,
            _ => &mut self.summary.unchanged,
        } += 1;
    }

    pub fn reject(&mut self, origin: Origin<'_>, problem: Problem) -> Result<()> {
        let Problem { message, hint } = problem.explained(&origin);
        self.summary.rejected += 1;
        if self.summary.rejected <= self.shown {
            output::report(&anyhow::anyhow!("{origin}: {message}"));
            if let Some(hint) =
                hint.filter(|hint| self.hints.len() < LISTED && self.hints.insert(hint.clone()))
            {
                output::hint(hint);
            }
        }
        if self.summary.errors.len() < LISTED {
            self.summary.errors.push(Rejection {
                file: origin.file.to_owned(),
                line: origin.line,
                reason: message,
            });
        }
        self.rejects.as_mut().map_or(Ok(()), |rejects| rejects.keep(&origin))
    }
}
