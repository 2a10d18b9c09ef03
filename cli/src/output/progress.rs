//! Progress on standard error: drawn on a terminal, absent in a pipe, and cleared when dropped.

use std::fmt::Write;
use std::sync::LazyLock;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressState, ProgressStyle};

use super::text::number;

/// Every bar is drawn through this, so that a message can be printed above them.
static SCREEN: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Often enough to look alive while a step reports nothing.
const REDRAW: Duration = Duration::from_millis(120);

/// What a bar counts.
#[derive(Clone, Copy)]
pub enum Unit {
    Bytes,
    Documents,
}

/// A bar with the rate and, where the total is known, the time left. `label` must be safe to show.
pub fn progress_bar(label: &str, unit: Unit, total: Option<u64>) -> ProgressBar {
    let template = match (unit, total) {
        (Unit::Bytes, Some(_)) => {
            "{msg} {wide_bar:.cyan/dim} {bytes}/{total_bytes}, {bytes_per_sec}, {eta} left"
        }
        (Unit::Bytes, None) => "{spinner} {msg} {bytes}, {bytes_per_sec}",
        (Unit::Documents, Some(_)) => {
            "{msg} {wide_bar:.cyan/dim} {human_pos}/{human_len}, {rate} docs/s, {eta} left"
        }
        (Unit::Documents, None) => "{spinner} {msg} {human_pos}, {rate} docs/s",
    };
    start(label, template, total)
}

/// The bar of a copy that may have been resumed.
pub fn copying_bar(done: u64, total: u64) -> ProgressBar {
    let bar = progress_bar("Copying", Unit::Documents, Some(total)).with_position(done);
    // Work that an earlier run did must not count towards the rate.
    bar.reset_eta();
    bar
}

/// A sign of life for a step of unknown length.
pub fn spinner(label: &str) -> ProgressBar {
    start(label, "{spinner} {msg} {elapsed}", None)
}

fn start(label: &str, template: &str, total: Option<u64>) -> ProgressBar {
    let style = ProgressStyle::with_template(template).expect("the templates are constants");
    let style = style.progress_chars("━╸─").with_key("rate", |state: &ProgressState, out: &mut dyn Write| {
        let _ = out.write_str(&number(state.per_sec() as u64));
    });
    let bar = SCREEN.add(total.map_or_else(ProgressBar::no_length, ProgressBar::new));
    bar.set_style(style);
    bar.set_message(label.to_owned());
    if !bar.is_hidden() {
        bar.enable_steady_tick(REDRAW);
    }
    bar
}

/// Takes the bars off the screen while `print` runs.
pub(super) fn suspend<T>(print: impl FnOnce() -> T) -> T {
    SCREEN.suspend(print)
}
