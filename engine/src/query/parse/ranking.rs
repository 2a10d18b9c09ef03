//! The ranking queries, from JSON.

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use crate::error::{Error, Result};
use crate::json::{Object, one_or_many};
use crate::limits;
use crate::query::options::{check_boost, required_scalar};
use crate::query::ranking::{
    AskedDecay, AskedFunction, BoostMode, FunctionMode, Minimum, Modifier, Ranking, ScoreFunction,
};
use crate::query::sort_mode::{MODES, SortMode};
use crate::query::tree::{Kind, Query};
use crate::script::{Curve, Script};

const SCORE_MODES: &[(&str, FunctionMode)] = &[
    ("multiply", FunctionMode::Multiply),
    ("sum", FunctionMode::Sum),
    ("avg", FunctionMode::Avg),
    ("first", FunctionMode::First),
    ("max", FunctionMode::Max),
    ("min", FunctionMode::Min),
];

const BOOST_MODES: &[(&str, BoostMode)] = &[
    ("multiply", BoostMode::Multiply),
    ("replace", BoostMode::Replace),
    ("sum", BoostMode::Sum),
    ("avg", BoostMode::Avg),
    ("max", BoostMode::Max),
    ("min", BoostMode::Min),
];

const MODIFIERS: &[(&str, Modifier)] = &[
    ("none", Modifier::None),
    ("log", Modifier::Log),
    ("log1p", Modifier::Log1p),
    ("log2p", Modifier::Log2p),
    ("ln", Modifier::Ln),
    ("ln1p", Modifier::Ln1p),
    ("ln2p", Modifier::Ln2p),
    ("square", Modifier::Square),
    ("sqrt", Modifier::Sqrt),
    ("reciprocal", Modifier::Reciprocal),
];

type ReadFunction = fn(&mut Object) -> Result<AskedFunction>;

const FUNCTIONS: [(&str, ReadFunction); 6] = [
    ("field_value_factor", field_value),
    ("random_score", random),
    ("script_score", |options| Script::from_value(options.required("script")?).map(AskedFunction::Script)),
    ("gauss", |options| decay(options, Curve::Gauss)),
    ("exp", |options| decay(options, Curve::Exp)),
    ("linear", |options| decay(options, Curve::Linear)),
];

fn kind(ranking: Ranking) -> Result<Kind> {
    Ok(Kind::Ranking(Box::new(ranking)))
}

fn single(options: &mut Object, key: &'static str) -> Result<Option<f32>> {
    Ok(options.number(key)?.map(|number| number as f32))
}

pub(super) fn function_score(options: &mut Object, depth: usize) -> Result<Kind> {
    let query = options.get("query").map(|query| super::query(query, depth + 1)).transpose()?;
    let mut asked = Query::function_score(query.unwrap_or_default());
    let listed = options.get("functions").map(one_or_many).unwrap_or_default();
    limits::check_clauses(listed.len())?;
    for entry in listed {
        let mut entry = Object::new("functions", entry)?;
        let filter = entry.get("filter").map(|filter| super::query(filter, depth + 1)).transpose()?;
        let found = function(&mut entry)?;
        entry.finish(&["_name"])?;
        let found = found
            .ok_or_else(|| Error::syntax("[function_score] an entry of \"functions\" has no function"))?;
        asked.functions.push(ScoreFunction { filter, ..found });
    }
    if let Some(only) = function(options)? {
        if !listed.is_empty() {
            return Err(Error::syntax("[function_score] takes one function or \"functions\", not both"));
        }
        asked.functions.push(only);
    }
    asked.score_mode = options.choice("score_mode", SCORE_MODES)?.unwrap_or_default();
    asked.boost_mode = options.choice("boost_mode", BOOST_MODES)?.unwrap_or_default();
    asked.max_boost = single(options, "max_boost")?.unwrap_or(f32::MAX);
    asked.min_score = single(options, "min_score")?;
    kind(Ranking::Functions(asked))
}

/// The function among an object's keys, with its weight. A weight alone is a function too.
fn function(entry: &mut Object) -> Result<Option<ScoreFunction>> {
    let mut found = None;
    for (name, read) in FUNCTIONS {
        let Some(body) = entry.get(name) else { continue };
        let mut options = Object::new(name, body)?;
        if found.replace(ScoreFunction::of(read(&mut options)?)).is_some() {
            return Err(Error::syntax(format!(
                "[function_score] {name:?} is a second function in one place"
            ))
            .with_hint("give each an entry of its own in \"functions\""));
        }
        options.finish(&["_name"])?;
    }
    Ok(match single(entry, "weight")? {
        Some(weight) => Some(found.unwrap_or(ScoreFunction::of(AskedFunction::Weight)).weight(weight)),
        None => found,
    })
}

fn field_value(options: &mut Object) -> Result<AskedFunction> {
    Ok(AskedFunction::FieldValue {
        field: options.required_string("field")?.into(),
        factor: single(options, "factor")?.unwrap_or(1.0),
        modifier: options.choice("modifier", MODIFIERS)?.unwrap_or_default(),
        missing: options.number("missing")?,
    })
}

/// A seed that is not given is drawn here, so that all pages of a scroll share it.
fn random(options: &mut Object) -> Result<AskedFunction> {
    let seed = options.scalar("seed")?.map_or_else(|| fastrand::u64(..), |seed| xxh3_64(seed.as_bytes()));
    Ok(AskedFunction::Random { seed, field: options.string("field")?.map(Into::into) })
}

fn decay(options: &mut Object, curve: Curve) -> Result<AskedFunction> {
    let mode = options.choice("multi_value_mode", MODES)?.unwrap_or(SortMode::Min);
    let (field, shape) = options.field_among(&[])?;
    let mut shape = Object::new(field, shape)?;
    let asked = AskedDecay {
        curve,
        field: field.into(),
        origin: shape.get("origin").cloned().unwrap_or_default(),
        scale: required_scalar("scale", shape.required("scale")?)?,
        offset: shape.scalar("offset")?,
        decay: shape.number("decay")?.unwrap_or(0.5),
        mode,
    };
    shape.finish(&[]).map(|()| AskedFunction::Decay(asked))
}

pub(super) fn script_score(options: &mut Object, depth: usize) -> Result<Kind> {
    kind(Ranking::ScriptScore {
        query: super::query(options.required("query")?, depth + 1)?,
        script: Script::from_value(options.required("script")?)?,
        min_score: single(options, "min_score")?,
    })
}

pub(super) fn script(options: &mut Object, _depth: usize) -> Result<Kind> {
    kind(Ranking::Script(Script::from_value(options.required("script")?)?))
}

pub(super) fn boosting(options: &mut Object, depth: usize) -> Result<Kind> {
    let positive = super::query(options.required("positive")?, depth + 1)?;
    let negative = super::query(options.required("negative")?, depth + 1)?;
    let factor = check_boost(options.required_as("negative_boost", single)?)?;
    Ok(Query::boosting(positive, negative, factor).kind)
}

pub(super) fn distance_feature(options: &mut Object, _depth: usize) -> Result<Kind> {
    kind(Ranking::Nearness {
        field: options.required_string("field")?.into(),
        origin: options.required("origin")?.clone(),
        pivot: required_scalar("pivot", options.required("pivot")?)?,
    })
}

pub(super) fn terms_set(field: String, terms: &Value, options: &mut Object) -> Result<Kind> {
    limits::check_clauses(one_or_many(terms).len())?;
    let terms =
        one_or_many(terms).iter().map(|term| required_scalar("terms_set", term)).collect::<Result<_>>()?;
    let minimum = match (
        options.string("minimum_should_match_field")?,
        options.get("minimum_should_match_script"),
    ) {
        (Some(field), None) => Minimum::Field(field.into()),
        (None, Some(script)) => Minimum::Script(Script::from_value(script)?),
        _ => {
            return Err(Error::syntax(
                "[terms_set] needs either \"minimum_should_match_field\" or \"minimum_should_match_script\"",
            ));
        }
    };
    kind(Ranking::TermsSet { field, terms, minimum })
}
