//! `index.sort.*`, which is checked and kept. Documents stay in write order, so that ties do too.

use crate::error::{Error, Result};
use crate::json::{self, Object};

const OPTIONS: [(&str, [&str; 2]); 3] =
    [("sort.order", ["asc", "desc"]), ("sort.mode", ["min", "max"]), ("sort.missing", ["_first", "_last"])];

/// The fields to sort by.
pub(super) fn read(settings: &mut Object) -> Result<Vec<String>> {
    let fields = settings.strings("sort.field")?.unwrap_or_default();
    for (name, choices) in OPTIONS {
        let Some(values) = settings.strings(name)? else { continue };
        if values.len() != fields.len() {
            return Err(Error::mapping(format!("index.{name} needs one value for each of index.sort.field")));
        }
        if let Some(value) = values.iter().find(|value| !choices.contains(&value.to_lowercase().as_str())) {
            return Err(json::unknown(&format!("index.{name}"), value, &choices, &[]));
        }
    }
    Ok(fields.into_iter().map(str::to_owned).collect())
}
