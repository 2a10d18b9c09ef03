//! The limits that an index sets for itself. Most can only be tighter than the engine's own.

use crate::error::{Error, Result};
use crate::json::Object;

#[derive(Clone, Debug, Default)]
pub(crate) struct Limits {
    pub analyzed_tokens: Limit,
    pub depth: Limit,
    pub name_length: Limit,
    pub terms: Limit,
    pub regex_length: Limit,
    pub nested_fields: Limit,
    pub nested_objects: Limit,
    pub inner_window: Limit,
    pub nested_queries: Limit,
    pub highlighted_length: Limit,
    pub column_fields: Limit,
    pub script_fields: Limit,
    pub adjacency_filters: Limit,
    // These take the place of a default, and so can raise it.
    pub rescore_window: Option<usize>,
    pub scroll_slices: Option<u32>,
    pub point_in_time_slices: Option<u32>,
}

/// The name and the value of a setting, if the index has it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Limit(Option<(&'static str, usize)>);

impl Limits {
    pub(super) fn read(settings: &mut Object) -> Result<Self> {
        // Waiting for a refresh costs too little here to need a limit.
        settings.count::<u64>("max_refresh_listeners")?;
        let mut limit = |name| settings.count(name).map(|most| Limit(most.map(|most| (name, most))));
        Ok(Self {
            analyzed_tokens: limit("analyze.max_token_count")?,
            depth: limit("mapping.depth.limit")?,
            name_length: limit("mapping.field_name_length.limit")?,
            terms: limit("max_terms_count")?,
            regex_length: limit("max_regex_length")?,
            nested_fields: limit("mapping.nested_fields.limit")?,
            nested_objects: limit("mapping.nested_objects.limit")?,
            inner_window: limit("max_inner_result_window")?,
            nested_queries: limit("query.max_nested_depth")?,
            highlighted_length: limit("highlight.max_analyzed_offset")?,
            column_fields: limit("max_docvalue_fields_search")?,
            script_fields: limit("max_script_fields")?,
            adjacency_filters: limit("max_adjacency_matrix_filters")?,
            rescore_window: settings.count("max_rescore_window")?,
            scroll_slices: settings.count("max_slices_per_scroll")?,
            point_in_time_slices: settings.count("max_slices_per_pit")?,
        })
    }

    /// Whether [`Self::read`] takes a setting of this name.
    pub(super) fn has_setting(name: &str) -> bool {
        Object::new("settings", &serde_json::json!({}))
            .is_ok_and(|mut none| Self::read(&mut none).is_ok() && none.was_asked_for(name))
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
