//! What takes the space, for `stats --by-field` and `bench --storage`.

use std::time::Duration;

use shardwell::FieldStats;
use shardwell_ingest::StorageRun;

use super::table::{Table, bar};
use super::text::{bytes, count, duration, percent, safe};

const BAR_COLUMNS: usize = 28;

pub fn field_sizes(index: &str, fields: &[FieldStats]) -> String {
    let (total, largest) =
        (fields.iter().map(|field| field.bytes).sum(), fields.first().map_or(0, |field| field.bytes));
    let mut table = Table::new(["field", "type", ">size", ">share", ""]);
    let mut advice = String::new();
    for field in fields {
        let (name, type_name) = (safe(&field.field), field.type_name.unwrap_or_default().to_owned());
        advice.extend(field.advice.iter().map(|advice| format!("\n  {name}: {}", safe(advice))));
        let share = percent(field.bytes, total);
        table.row([
            name.into(),
            type_name,
            bytes(field.bytes),
            share,
            bar(field.bytes, largest, BAR_COLUMNS),
        ]);
    }
    let heading = if advice.is_empty() { "" } else { "\n\nTo save space:" };
    format!("{}: {}\n\n{table}{heading}{advice}", safe(index), bytes(total))
}

pub fn storage_runs(runs: &[StorageRun]) -> String {
    let mut table = Table::new([
        ">shards",
        "codec",
        ">size",
        ">merged",
        ">load",
        ">merge",
        ">reindex",
        ">get",
        ">warm search",
        ">cold search",
    ]);
    let seconds = |seconds: f64| duration(Duration::from_secs_f64(seconds));
    let micros = |micros: f64| if micros < 10.0 { format!("{micros:.1} µs") } else { seconds(micros / 1e6) };
    for run in runs {
        table.row([
            run.shards.to_string(),
            safe(&run.codec).into(),
            bytes(run.bytes),
            bytes(run.merged_bytes),
            seconds(run.load_seconds),
            seconds(run.merge_seconds),
            seconds(run.reindex_seconds),
            micros(run.get_micros),
            micros(run.warm_search_micros),
            run.cold_search_micros.map(micros).unwrap_or_default(),
        ]);
    }
    let (docs, searches) = runs.first().map_or((0, 0), |run| (run.docs, run.searches));
    format!(
        "{table}\n\n{}. The reindex adds a shard. A search is the median of {searches} drawn from the data, on the merged index.",
        count(docs, "document")
    )
}
