//! `text`: prose, cut into words by an analyzer and scored by BM25. `match_only_text` is text that scores a constant.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::{FieldKind, Keyword, Meaning, OptionReader, TakeTerm, WholeType};
use crate::analysis::{Analyzer, DEFAULT_POSITION_GAP, Tokens};
use crate::error::{Error, Result};
use crate::json::Object;
use crate::mapping::settings::Similarity;
use crate::mapping::whole::Whole;

/// With gaps of up to this size, only a document of thousands of values can run out of positions.
const MAX_POSITION_GAP: u32 = 1_000_000;

#[derive(Clone, Debug)]
pub(crate) struct TextField {
    pub(in crate::mapping) name: &'static str,
    pub analyzer: Arc<Analyzer>,
    pub search_analyzer: Arc<Analyzer>,
    /// Takes the place of that for a phrase.
    pub quote_analyzer: Arc<Analyzer>,
    /// The positions left between the values of an array.
    pub position_gap: u32,
    pub similarity: Similarity,
    /// Whether a document's length counts in its score.
    pub norms: bool,
    pub detail: Detail,
    /// Whether every term and phrase scores 1.
    pub is_match_only: bool,
    /// The lengths of the prefixes that a phrase may end in without a limit on their expansions.
    pub full_prefixes: Option<RangeInclusive<usize>>,
    /// The fields with the next ids hold its runs of 2 words, and so on up to this many.
    pub largest_shingle: usize,
}

/// What is known of a term in a document: `index_options`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Detail {
    /// That it is there.
    Docs,
    Frequencies,
    Positions,
}

const TERM_VECTORS: &[&str] = &[
    "yes",
    "with_positions",
    "with_offsets",
    "with_positions_offsets",
    "with_positions_payloads",
    "with_positions_offsets_payloads",
];

pub(super) fn read(options: &mut OptionReader) -> Result<FieldKind> {
    let text = TextField { full_prefixes: read_prefixes(options)?, ..read_scored(options, "text")? };
    // A cluster indexes pairs of words to find phrases sooner. The positions here find the same ones.
    if options.switch("index_phrases", false)?
        && (text.detail != Detail::Positions || !options.common.indexed)
    {
        return options.placed(Err(Error::mapping("\"index_phrases\" needs an index with positions")));
    }
    read_fielddata(options, &text)?;
    Ok(FieldKind::Text(text))
}

fn read_fielddata(options: &mut OptionReader, text: &TextField) -> Result<()> {
    if options.switch("fielddata", false)? {
        if !options.common.indexed {
            return options.placed(Err(Error::mapping("\"fielddata\" needs \"index\": true")));
        }
        options.add_hidden_part(FieldKind::Whole(Arc::new(Words(text.analyzer.clone()))));
    }
    Ok(())
}

pub(super) fn read_match_only(options: &mut OptionReader) -> Result<FieldKind> {
    options.only_defaults(&[("index_options", "docs"), ("norms", "false"), ("index_phrases", "false")])?;
    options.choice_or("term_vector", "no", TERM_VECTORS)?;
    let text = read_analysis(options, "match_only_text")?;
    read_fielddata(options, &text)?;
    Ok(FieldKind::Text(TextField { norms: false, is_match_only: true, ..text }))
}

/// The options of the types that score by BM25.
pub(super) fn read_scored(options: &mut OptionReader, name: &'static str) -> Result<TextField> {
    // Highlights find their offsets by analysing `_source` again.
    options.choice_or("term_vector", "no", TERM_VECTORS)?;
    let detail = match options.choice_or("index_options", "positions", &["docs", "freqs", "offsets"])? {
        Some("docs") => Detail::Docs,
        Some("freqs") => Detail::Frequencies,
        _ => Detail::Positions,
    };
    Ok(TextField { detail, norms: options.switch("norms", true)?, ..read_analysis(options, name)? })
}

fn read_prefixes(options: &mut OptionReader) -> Result<Option<RangeInclusive<usize>>> {
    let Some(given) = options.object.get("index_prefixes") else { return Ok(None) };
    let mut lengths = Object::new("index_prefixes", given)?;
    let (least, most) = (lengths.count("min_chars")?.unwrap_or(2), lengths.count("max_chars")?.unwrap_or(5));
    options.placed(lengths.finish(&[]))?;
    if least == 0 || least > most || most >= 20 {
        return options.placed(Err(Error::mapping("index_prefixes needs 1 <= min_chars <= max_chars < 20")));
    }
    options.keep("index_prefixes", serde_json::json!({"min_chars": least, "max_chars": most}));
    Ok(Some(least..=most))
}

fn read_analysis(options: &mut OptionReader, name: &'static str) -> Result<TextField> {
    options.only_defaults(&[("doc_values", "false")])?;
    let [analyzer, search_analyzer, quote_analyzer] = read_analyzers(options)?;
    let usual_gap = analyzer.position_gap().unwrap_or(DEFAULT_POSITION_GAP);
    let position_gap = options.count("position_increment_gap", usual_gap)?.unwrap_or(usual_gap);
    if position_gap > MAX_POSITION_GAP {
        return options
            .placed(Err(Error::limit(format!("position_increment_gap is at most {MAX_POSITION_GAP}"))));
    }
    let similarity = options.similarity()?;
    options.common.indexed = options.switch("index", true)?;
    Ok(TextField {
        name,
        analyzer,
        search_analyzer,
        quote_analyzer,
        position_gap,
        similarity,
        norms: true,
        detail: Detail::Positions,
        is_match_only: false,
        full_prefixes: None,
        largest_shingle: 1,
    })
}

/// Queries take the field's `search_analyzer`, else its `analyzer`, else the index's defaults in that order.
/// Phrases take its `search_quote_analyzer` before those.
fn read_analyzers(options: &mut OptionReader) -> Result<[Arc<Analyzer>; 3]> {
    let own = options.string("analyzer", "default")?;
    let search = options.string("search_analyzer", own.unwrap_or("default"))?;
    let quote = options.string("search_quote_analyzer", search.or(own).unwrap_or("default"))?;

    let analyzers = &options.settings.analyzers;
    let named = |name: Option<&str>| options.placed(name.map(|name| analyzers.analyzer(name)).transpose());
    let (own, search, quote) = (named(own)?, named(search)?, named(quote)?);
    let analyzer = own.clone().unwrap_or_else(|| analyzers.default_analyzer());
    let search =
        search.or(own).or_else(|| analyzers.default_search_analyzer()).unwrap_or_else(|| analyzer.clone());
    Ok([analyzer, search.clone(), quote.unwrap_or(search)])
}

/// `fielddata`: a text's words as keywords, which gives sorts and aggregations a column of them.
#[derive(Debug)]
struct Words(Arc<Analyzer>);

impl WholeType for Words {
    fn name(&self) -> &'static str {
        "text"
    }

    fn meaning(&self) -> Meaning<'_> {
        Meaning::Keyword(Keyword::plain())
    }

    fn terms(&self, value: &Whole, take: TakeTerm) -> Result<()> {
        let mut tokens = Tokens::default();
        self.0.analyze(value.scalar("text")?.text, &mut tokens);
        tokens.check()?;
        tokens.spans().iter().try_for_each(|span| take(tokens.term(span)))
    }
}
