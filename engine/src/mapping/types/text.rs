//! `text`: prose, cut into words by an analyzer and scored by BM25.

use std::sync::Arc;

use super::{FieldKind, OptionReader};
use crate::analysis::{Analyzer, DEFAULT_POSITION_GAP};
use crate::error::{Error, Result};
use crate::mapping::settings::Similarity;

/// With gaps of up to this size, only a document of thousands of values can run out of positions.
const MAX_POSITION_GAP: u32 = 1_000_000;

#[derive(Clone, Debug)]
pub(crate) struct TextField {
    pub analyzer: Arc<Analyzer>,
    pub search_analyzer: Arc<Analyzer>,
    /// The positions left between the values of an array.
    pub position_gap: u32,
    pub similarity: Similarity,
}

pub(super) fn read(options: &mut OptionReader) -> Result<FieldKind> {
    options.only_defaults(&[
        ("doc_values", "false"),
        ("fielddata", "false"),
        ("index_options", "positions"),
        ("index_phrases", "false"),
        ("norms", "true"),
        ("term_vector", "no"),
    ])?;
    let (analyzer, search_analyzer) = read_analyzers(options)?;
    let usual_gap = analyzer.position_gap().unwrap_or(DEFAULT_POSITION_GAP);
    let position_gap = options.count("position_increment_gap", usual_gap)?.unwrap_or(usual_gap);
    if position_gap > MAX_POSITION_GAP {
        return options
            .placed(Err(Error::limit(format!("position_increment_gap is at most {MAX_POSITION_GAP}"))));
    }
    let similarity = options.similarity()?;
    options.common.indexed = options.switch("index", true)?;
    Ok(FieldKind::Text(TextField { analyzer, search_analyzer, position_gap, similarity }))
}

/// Queries take the field's `search_analyzer`, else its `analyzer`, else the index's defaults in that order.
fn read_analyzers(options: &mut OptionReader) -> Result<(Arc<Analyzer>, Arc<Analyzer>)> {
    let own = options.string("analyzer", "default")?;
    let search = options.string("search_analyzer", own.unwrap_or("default"))?;
    options.only_defaults(&[("search_quote_analyzer", search.or(own).unwrap_or("default"))])?;

    let analyzers = &options.settings.analyzers;
    let named = |name: Option<&str>| options.placed(name.map(|name| analyzers.analyzer(name)).transpose());
    let (own, search) = (named(own)?, named(search)?);
    let analyzer = own.clone().unwrap_or_else(|| analyzers.default_analyzer());
    let search = search.or(own).or_else(|| analyzers.default_search_analyzer());
    Ok((analyzer.clone(), search.unwrap_or(analyzer)))
}
