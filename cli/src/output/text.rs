//! Text made harmless for a terminal or a shell, and numbers made readable.

use std::time::Duration;

pub use shardwell_ingest::wording::{count, number, safe, safe_lines, shell_word};

/// `part` of `whole`, as `42%`.
pub fn percent(part: u64, whole: u64) -> String {
    format!("{:.0}%", 100.0 * part as f64 / whole.max(1) as f64)
}

/// `1.5 MiB`.
pub fn bytes(value: u64) -> String {
    bytesize::ByteSize(value).to_string()
}

/// `85 µs`, `1.2 ms`, `3.4 s`.
pub fn duration(time: Duration) -> String {
    match time.as_micros() {
        micros @ ..1000 => format!("{micros} µs"),
        1000..1_000_000 => format!("{:.1} ms", time.as_secs_f64() * 1e3),
        _ => format!("{:.1} s", time.as_secs_f64()),
    }
}
