//! The queries on analysed text.

use serde_json::Value;

use crate::error::{Error, Result};
use crate::json::Object;
use crate::mapping::time_zone;
use crate::query::matching::{Blending, FieldSet, MatchOptions, MatchType};
use crate::query::options::{
    CONSTANT_REWRITES, Expansion, Fuzziness, MinimumMatch, Operator, WeightedField, choose, required_scalar,
};
use crate::query::string::{Dialect, SimpleFlags, StringOptions, StringQuery, Syntax};
use crate::query::tree::Kind;

pub(super) fn matching(field: String, value: &Value, object: &mut Object, kind: MatchType) -> Result<Kind> {
    let mut options = MatchOptions { kind, ..MatchOptions::default() };
    read_analysis(object, &mut options)?;
    match kind {
        MatchType::Words | MatchType::WordsPrefix => read_words(object, &mut options)?,
        MatchType::Phrase | MatchType::PhrasePrefix => options.slop = object.count("slop")?.unwrap_or(0),
    }
    if kind == MatchType::PhrasePrefix
        && let Some(most) = object.positive("max_expansions")?
    {
        options.expansion.max_expansions = most;
    }
    Ok(Kind::Match { field, text: required_scalar("match", value)?, options })
}

pub(super) fn multi_match(object: &mut Object, _depth: usize) -> Result<Kind> {
    let text = required_scalar("multi_match", object.required("query")?)?;
    let is_cross = object.string("type")? == Some("cross_fields");
    let (kind, tie_breaker) =
        if is_cross { (MatchType::Words, object.tie_breaker()?.unwrap_or(0.0)) } else { read_type(object)? };
    let slop = object.count("slop")?.unwrap_or(0);
    if slop > 0 && kind == MatchType::WordsPrefix {
        return Err(Error::argument("[multi_match] [slop] not allowed for type [bool_prefix]"));
    }
    let mut options = MatchOptions { kind, slop, ..MatchOptions::default() };
    read_analysis(object, &mut options)?;
    read_words(object, &mut options)?;
    if options.fuzziness.is_some() && matches!(kind, MatchType::Phrase | MatchType::PhrasePrefix) {
        return Err(Error::argument("[multi_match] \"fuzziness\" cannot be used with phrases"));
    }
    let fields = FieldSet { fields: WeightedField::read_all(object)?, tie_breaker };
    match (is_cross, options.fuzziness) {
        (false, _) => Ok(Kind::MultiMatch { fields, text, options }),
        (true, None) => Ok(Kind::Blended { fields, text, options, blending: Blending::Cross }),
        (true, Some(_)) => {
            Err(Error::argument("[multi_match] Fuzziness not allowed for type [cross_fields]"))
        }
    }
}

pub(super) fn combined_fields(object: &mut Object, _depth: usize) -> Result<Kind> {
    let text = required_scalar("combined_fields", object.required("query")?)?;
    object.required("fields")?;
    let fields = FieldSet { fields: WeightedField::read_all(object)?, tie_breaker: 0.0 };
    let options = MatchOptions {
        operator: Operator::read(object, "operator")?,
        minimum_should_match: MinimumMatch::read(object)?,
        empty_matches_all: read_empty_matches_all(object)?,
        loose_synonyms: read_loose_synonyms(object)?,
        ..MatchOptions::default()
    };
    Ok(Kind::Blended { fields, text, options, blending: Blending::Combined })
}

pub(super) fn query_string(object: &mut Object, _depth: usize) -> Result<Kind> {
    let text = required_scalar("query_string", object.required("query")?)?;
    let mut options = read_string_options(object)?;
    if let Some(field) = object.string("default_field")? {
        if !options.fields.fields.is_empty() {
            return Err(Error::argument("[query_string] takes \"fields\" or \"default_field\", not both"));
        }
        options.fields.fields.push(WeightedField { name: field.into(), boost: 1.0 });
    }
    (options.words.kind, options.fields.tie_breaker) = read_type(object)?;
    options.phrase_tie_breaker = options.fields.tie_breaker;
    options.words.slop = object.count("phrase_slop")?.unwrap_or(0);
    options.fuzziness = Fuzziness::read(object)?.unwrap_or(options.fuzziness);
    options.leading_wildcards = object.boolean("allow_leading_wildcard")?.unwrap_or(true);
    options.quote_analyzer = object.string("quote_analyzer")?.map(Into::into);
    options.zone = object.string("time_zone")?.map(time_zone).transpose()?;
    options.words.expansion = options.words.expansion.with_rewrite(object, "fuzzy_rewrite")?;
    object.only("rewrite", CONSTANT_REWRITES)?;
    object.only("enable_position_increments", &["true"])?;
    object.only("escape", &["false"])?;
    object.only("max_determinized_states", &["10000"])?;
    Ok(Kind::String(Box::new(StringQuery::new(&text, Dialect::Lucene, options)?)))
}

pub(super) fn simple_query_string(object: &mut Object, _depth: usize) -> Result<Kind> {
    let text = required_scalar("simple_query_string", object.required("query")?)?;
    let flags = object.scalar("flags")?.map_or(Ok(SimpleFlags::ALL), |flags| SimpleFlags::parse(&flags))?;
    let mut options = read_string_options(object)?;
    options.fields.tie_breaker = 1.0;
    let syntax = Syntax::simple(&text, flags)?;
    Ok(Kind::String(Box::new(StringQuery { text, dialect: Dialect::Simple, syntax, options })))
}

/// The `type` of a search in several fields, and its tie breaker.
fn read_type(object: &mut Object) -> Result<(MatchType, f32)> {
    const TYPES: &[(&str, (MatchType, f32))] = &[
        ("best_fields", (MatchType::Words, 0.0)),
        ("most_fields", (MatchType::Words, 1.0)),
        ("phrase", (MatchType::Phrase, 0.0)),
        ("phrase_prefix", (MatchType::PhrasePrefix, 0.0)),
        ("bool_prefix", (MatchType::WordsPrefix, 1.0)),
    ];
    let name = object.string("type")?.unwrap_or("best_fields");
    let (kind, tie_breaker) = choose("type", name, TYPES, &["cross_fields"])?;
    Ok((kind, object.tie_breaker()?.unwrap_or(tie_breaker)))
}

fn read_analysis(object: &mut Object, options: &mut MatchOptions) -> Result<()> {
    options.analyzer = object.string("analyzer")?.map(Into::into);
    options.empty_matches_all = read_empty_matches_all(object)?;
    Ok(())
}

fn read_words(object: &mut Object, options: &mut MatchOptions) -> Result<()> {
    options.operator = Operator::read(object, "operator")?;
    options.minimum_should_match = MinimumMatch::read(object)?;
    options.fuzziness = Fuzziness::read(object)?;
    options.expansion = Expansion::read(object, ["prefix_length", "max_expansions", "fuzzy_transpositions"])?
        .with_rewrite(object, "fuzzy_rewrite")?;
    options.lenient = object.boolean("lenient")?;
    options.loose_synonyms = read_loose_synonyms(object)?;
    Ok(())
}

fn read_string_options(object: &mut Object) -> Result<StringOptions> {
    let expansion = ["fuzzy_prefix_length", "fuzzy_max_expansions", "fuzzy_transpositions"];
    Ok(StringOptions {
        fields: FieldSet { fields: WeightedField::read_all(object)?, tie_breaker: 0.0 },
        words: MatchOptions {
            analyzer: object.string("analyzer")?.map(Into::into),
            operator: Operator::read(object, "default_operator")?,
            expansion: Expansion::read(object, expansion)?,
            lenient: object.boolean("lenient")?,
            loose_synonyms: read_loose_synonyms(object)?,
            ..MatchOptions::default()
        },
        minimum_should_match: MinimumMatch::read(object)?,
        analyze_wildcard: object.boolean("analyze_wildcard")?.unwrap_or(false),
        quote_field_suffix: object.string("quote_field_suffix")?.map(Into::into),
        ..StringOptions::default()
    })
}

fn read_empty_matches_all(object: &mut Object) -> Result<bool> {
    Ok(object.choice("zero_terms_query", &[("none", false), ("all", true)])?.unwrap_or(false))
}

fn read_loose_synonyms(object: &mut Object) -> Result<bool> {
    Ok(object.boolean("auto_generate_synonyms_phrase_query")? == Some(false))
}
