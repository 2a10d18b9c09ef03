//! What the libraries tell while they work, put on standard error: notices, rejected records and progress.

use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::sync::{Mutex, MutexGuard, PoisonError};

use indicatif::ProgressBar;
use shardwell_ingest::{Notice, Observer, Rejection, Stage};

use crate::interrupt;
use crate::output::{self, Unit};

/// More rejections would push the first off the screen. A log gets them all.
const REJECTIONS_ON_TERMINAL: u64 = 20;

/// How many distinct hints are given for rejections.
const MOST_HINTS: usize = 100;

#[derive(Default)]
pub struct Watcher(Mutex<Shown>);

/// What is on the screen for the stage under way.
#[derive(Default)]
struct Shown {
    bar: Option<ProgressBar>,
    rejections: u64,
    hidden_rejections: u64,
    hints: HashSet<String>,
}

impl Watcher {
    fn shown(&self) -> MutexGuard<'_, Shown> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Watcher {
    fn notice(&self, notice: Notice) {
        if notice.is_warning {
            output::warn(notice.message);
        } else {
            output::note(notice.message);
        }
        notice.hint.into_iter().for_each(output::hint);
    }

    fn rejected(&self, Rejection { file, line, reason, hint, .. }: &Rejection) {
        let mut shown = self.shown();
        if shown.rejections >= REJECTIONS_ON_TERMINAL && io::stderr().is_terminal() {
            shown.hidden_rejections += 1;
            return;
        }
        shown.rejections += 1;
        output::report(&anyhow::anyhow!("{file}, line {line}: {reason}"));
        if let Some(hint) = hint
            && shown.hints.len() < MOST_HINTS
            && shown.hints.insert(hint.clone())
        {
            output::hint(hint);
        }
    }

    fn begin(&self, stage: Stage) {
        self.shown().bar = Some(match stage {
            Stage::Loading { bytes } => output::progress_bar("Loading", Unit::Bytes, bytes),
            Stage::Copying { docs, resumed } => output::copying_bar(resumed, docs),
            Stage::Verifying { docs } => output::progress_bar("Verifying", Unit::Documents, Some(docs)),
            Stage::Committing => output::spinner("Committing"),
            Stage::Refreshing => output::spinner("Refreshing"),
            Stage::Measuring => output::spinner("Measuring"),
            Stage::Planning => output::spinner("Planning"),
            _ => output::spinner("Working"),
        });
    }

    fn progress(&self, done: u64) {
        if let Some(bar) = &self.shown().bar {
            bar.set_position(done);
        }
    }

    fn end(&self) {
        let hidden = std::mem::take(&mut *self.shown()).hidden_rejections;
        if hidden > 0 {
            let hidden = output::count(hidden, "more rejected document");
            output::note(format_args!("{hidden} not shown; to list them all, add: 2> errors.txt"));
        }
    }

    fn wants_stop(&self) -> bool {
        interrupt::was_requested()
    }
}
