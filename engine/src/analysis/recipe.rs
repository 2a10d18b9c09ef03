//! Filters as the settings define them, before they have a place in an analyzer.
//!
//! Most are the same in any place. Synonym rules are not: they go through the analysis that precedes them, so that
//! their terms are those that the filter will see. And a multiplexer or a condition is made of filters that it
//! only names.

use std::sync::Arc;

use super::filter::Filter;
use super::filters::scripted::TokenTest;
use super::filters::synonyms::Rules;
use super::lists::{self, flag};
use super::parts;
use crate::error::Result;
use crate::json::Object;

#[derive(Clone, Debug)]
pub(super) enum Recipe {
    Ready(Filter),
    Synonyms(Arc<Rules>),
    /// The names of the filters in each chain.
    Multiplexer(Vec<Vec<String>>),
    Condition(TokenTest, Vec<String>),
}

impl Recipe {
    pub fn read(kind: &str, options: &mut Object<'_>) -> Result<Self> {
        Ok(match kind {
            "synonym" | "synonym_graph" => {
                Self::Synonyms(Arc::new(Rules::read(options, kind == "synonym_graph")?))
            }
            "multiplexer" => {
                let original = flag(options, "preserve_original", true)?.then(Vec::new);
                let names = |chain| lists::word_list(vec![chain]).into_iter().map(str::to_owned).collect();
                let chains = lists::required(options, "filters")?.into_iter().map(names);
                Self::Multiplexer(original.into_iter().chain(chains).collect())
            }
            "condition" => {
                let names = lists::word_list(lists::required(options, "filter")?);
                Self::Condition(TokenTest::read(options)?, names.into_iter().map(str::to_owned).collect())
            }
            _ => Self::Ready(parts::filter(kind, options)?),
        })
    }
}
