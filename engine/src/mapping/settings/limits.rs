//! The limits that an index sets for itself. Most can only be tighter than the engine's own.

use crate::error::{Error, Result};
use crate::json::Object;

#[derive(Clone, Debug, Default)]
pub(crate) struct Limits {
    pub analyzed_tokens: Limit,
    pub rescore_window: Option<usize>,
    pub depth: Limit,
    pub name_length: Limit,
    pub terms: Limit,
    pub regex_length: Limit,
    pub nested_fields: Limit,
    pub nested_objects: Limit,
    pub inner_window: Limit,
    pub nested_queries: Limit,
    pub highlighted_length: Limit,
    pub scroll_slices: Option<u32>,
    pub point_in_time_slices: Option<u32>,
}

/// The name and the value of a setting, if the index has it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Limit(Option<(&'static str, usize)>);

/// Limits on things that are refused, or whose cost here gives no cause for one.
const IDLE: &[&str] = &[
    "max_adjacency_matrix_filters",
    "max_docvalue_fields_search",
    "max_refresh_listeners",
    "max_script_fields",
];

const ENFORCED: [&str; 10] = [
    "analyze.max_token_count",
    "mapping.depth.limit",
    "mapping.field_name_length.limit",
    "max_terms_count",
    "max_regex_length",
    "mapping.nested_fields.limit",
    "mapping.nested_objects.limit",
    "max_inner_result_window",
    "query.max_nested_depth",
    "highlight.max_analyzed_offset",
];

/// Limits that take the place of a default, and so can raise it.
const ADJUSTABLE: [&str; 3] = ["max_rescore_window", "max_slices_per_pit", "max_slices_per_scroll"];

impl Limits {
    pub(super) fn read(settings: &mut Object) -> Result<Self> {
        IDLE.iter().try_for_each(|name| settings.count::<u64>(name).map(drop))?;
        let [
            analyzed_tokens,
            depth,
            name_length,
            terms,
            regex_length,
            nested_fields,
            nested_objects,
            inner_window,
            nested_queries,
            highlighted_length,
        ] = ENFORCED.map(|name| settings.count(name).map(|most| Limit(most.map(|most| (name, most)))));
        Ok(Self {
            analyzed_tokens: analyzed_tokens?,
            rescore_window: settings.count("max_rescore_window")?,
            depth: depth?,
            name_length: name_length?,
            terms: terms?,
            regex_length: regex_length?,
            nested_fields: nested_fields?,
            nested_objects: nested_objects?,
            inner_window: inner_window?,
            nested_queries: nested_queries?,
            highlighted_length: highlighted_length?,
            scroll_slices: settings.count("max_slices_per_scroll")?,
            point_in_time_slices: settings.count("max_slices_per_pit")?,
        })
    }

    pub(super) fn has_setting(name: &str) -> bool {
        IDLE.contains(&name) || ENFORCED.contains(&name) || ADJUSTABLE.contains(&name)
    }
}

impl Limit {
    pub fn is_set(self) -> bool {
        self.0.is_some()
    }

    /// `what` names the thing measured, and `size` is asked only if there is a limit.
    pub fn check(self, what: impl std::fmt::Display, size: impl FnOnce() -> usize) -> Result<()> {
        match self.0 {
            Some((name, most)) if size() > most => {
                Err(Error::limit(format!("{what} is past the limit of {most} (index.{name})")))
            }
            _ => Ok(()),
        }
    }
}
