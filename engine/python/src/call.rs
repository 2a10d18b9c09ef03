//! One call's work without the interpreter's lock: what can interrupt it, and what it has to tell afterwards.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use pyo3::prelude::*;
use shardwell::{Finding, Supervisor};
use shardwell_ingest::{Doubts, Notice, is_worth_telling};

use crate::error::Result;

/// A look for signals takes the interpreter's lock, which a busy thread keeps for some milliseconds.
pub const SIGNAL_INTERVAL: Duration = Duration::from_millis(100);

pub struct Call {
    caller: ThreadId,
    last_look: Mutex<Instant>,
    is_interrupted: AtomicBool,
    /// What a signal's handler has raised.
    interruption: Mutex<Option<PyErr>>,
    pub notices: Notices,
}

impl Call {
    /// Runs `work` while other Python threads go on, and then tells its notices.
    pub fn run<T: Send>(py: Python<'_>, work: impl FnOnce(&Arc<Self>) -> Result<T> + Send) -> PyResult<T> {
        let call = Arc::new(Self {
            caller: thread::current().id(),
            last_look: Mutex::new(Instant::now()),
            is_interrupted: AtomicBool::new(false),
            interruption: Mutex::new(None),
            notices: Notices::default(),
        });
        let outcome = py.detach(|| work(&call));
        if let Some(interruption) = call.interruption.lock().take() {
            return Err(interruption);
        }
        call.notices.tell(py)?;
        Ok(outcome?)
    }

    /// Any thread may ask, but Python runs its handlers only on the caller's.
    pub fn is_interrupted(&self) -> bool {
        if !self.is_interrupted.load(Relaxed) && thread::current().id() == self.caller {
            let mut last_look = self.last_look.lock();
            if last_look.elapsed() >= SIGNAL_INTERVAL {
                if let Some(Err(raised)) = Python::try_attach(|py| py.check_signals()) {
                    *self.interruption.lock() = Some(raised);
                    self.is_interrupted.store(true, Relaxed);
                }
                *last_look = Instant::now();
            }
        }
        self.is_interrupted.load(Relaxed)
    }
}

impl Supervisor for Call {
    fn is_cancelled(&self) -> bool {
        self.is_interrupted()
    }
}

/// Warnings and notes, from any thread, until they can be told.
#[derive(Clone, Default)]
pub struct Notices(Arc<Mutex<Vec<Notice>>>);

impl Notices {
    pub fn add(&self, notice: Notice) {
        self.0.lock().push(notice);
    }

    pub fn warn(&self, message: impl Display, hint: Option<String>) {
        let mut notice = Notice::warning(message);
        notice.hint = hint;
        self.add(notice);
    }

    /// `key_fields` are those that have given ids or routing keys.
    pub fn warn_of_findings<'a>(&self, findings: impl Iterator<Item = &'a Finding>, key_fields: &[String]) {
        for finding in findings.filter(|finding| is_worth_telling(finding, key_fields)) {
            let remedies = finding.remedies.iter();
            let hints =
                remedies.map(|remedy| format!("{}, reindex with the body {}", remedy.purpose, remedy.body));
            self.warn(&finding.message, joined(hints));
        }
    }

    /// One warning for each index.
    pub fn warn_of_doubts(&self, doubts: &Doubts) {
        for diagnosis in doubts.warnings() {
            let message = joined(diagnosis.doubts().iter().map(ToString::to_string));
            self.warn(message.unwrap_or_default(), joined(diagnosis.advice().into_iter()));
        }
    }

    pub fn tell(&self, py: Python<'_>) -> PyResult<()> {
        let notices = std::mem::take(&mut *self.0.lock());
        for Notice { is_warning, message, hint, .. } in notices {
            py.import("shardwell._notices")?
                .call_method1(if is_warning { "warn" } else { "note" }, (message, hint))?;
        }
        Ok(())
    }
}

fn joined(sentences: impl Iterator<Item = String>) -> Option<String> {
    sentences.reduce(|one, other| format!("{one}; {other}"))
}
