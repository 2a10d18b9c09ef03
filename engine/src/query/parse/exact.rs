//! The queries on exact terms and values.

use std::ops::Bound;

use serde_json::Value;

use super::{only_entry, only_one, with_options};
use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::limits;
use crate::mapping::{DateFormat, time_zone};
use crate::query::lookup::TermsLookup;
use crate::query::options::{CONSTANT_REWRITES, Expansion, Fuzziness, choose, required_scalar};
use crate::query::pattern::wildcard_pieces;
use crate::query::regexp::RegexpFlags;
use crate::query::tree::{Kind, Query, Range, Relation, Test};

pub(in crate::query) fn term(value: &Value) -> Result<Test> {
    required_scalar("term", value).map(Test::Term).map_err(|error| match value {
        Value::Array(_) => error.with_hint("for a list of values, use \"terms\""),
        _ => error,
    })
}

pub(super) fn term_query(field: String, value: &Value, options: &mut Object) -> Result<Kind> {
    let test = match (term(value)?, ignores_case(options)?) {
        (Test::Term(term), true) => Test::AnyCase(term),
        (test, _) => test,
    };
    Ok(Kind::Field { field, test })
}

pub(super) fn terms(body: &Value) -> Result<Query> {
    let entries = json::entries("terms", body)?;
    let value_type = body["value_type"].as_str().unwrap_or("default");
    let is_bitmap = choose("value_type", value_type, &[("default", false), ("bitmap", true)], &[])?;
    // A field may have the name of an option, and is then known by its list.
    let is_option = |key: &str, value: &Value| match key {
        "boost" | "_name" => !value.is_array(),
        _ => key == "value_type" && value.is_string(),
    };
    let fields = entries.iter().filter(|(key, value)| !is_option(key, value));
    let (field, values) = only_one("terms", "field", fields)?;
    let kind = match values {
        Value::Array(values) if is_bitmap => {
            Kind::Bitmap { field: field.into(), bitmaps: scalars("terms", values)?.into() }
        }
        Value::Array(values) => {
            Kind::Field { field: field.into(), test: Test::Terms(scalars("terms", values)?) }
        }
        Value::Object(_) => Kind::Lookup(Box::new(TermsLookup::read(field, values, is_bitmap)?)),
        _ => {
            let error = Error::syntax(format!("[terms] {field:?} must be a list of values"));
            return Err(error.with_hint("for one value, use \"term\""));
        }
    };
    let mut options = Object::new("terms", body)?;
    let boost = if field == "boost" { 1.0 } else { options.boost()? };
    let name = if field == "_name" { None } else { options.string("_name")? };
    Ok(Query { kind, boost }.maybe_named(name))
}

pub(super) fn ids(options: &mut Object, _depth: usize) -> Result<Kind> {
    let values = options.get("values").map(json::one_or_many).unwrap_or_default();
    Ok(Kind::Field { field: "_id".into(), test: Test::Terms(scalars("ids", values)?) })
}

fn scalars(name: &str, values: &[Value]) -> Result<Vec<String>> {
    values.iter().map(|value| required_scalar(name, value)).collect()
}

pub(super) fn exists(options: &mut Object, _depth: usize) -> Result<Kind> {
    required_scalar("exists", options.required("field")?).map(Kind::Exists)
}

pub(super) fn range(body: &Value) -> Result<Query> {
    let (field, body) = only_entry("range", "field", body)?;
    with_options("range", body, |options| {
        let lower = bound(options, body, ["from", "include_lower", "gte", "gt"])?;
        let upper = bound(options, body, ["to", "include_upper", "lte", "lt"])?;
        let relations = [
            ("intersects", Relation::Intersects),
            ("within", Relation::Within),
            ("contains", Relation::Contains),
        ];
        let range = Range {
            relation: options.choice("relation", &relations)?.unwrap_or_default(),
            format: options.string("format")?.map(DateFormat::requested).transpose()?,
            zone: options.string("time_zone")?.map(time_zone).transpose()?,
            ..Range::new(lower, upper)
        };
        Ok(Kind::Field { field: field.into(), test: Test::Range(Box::new(range)) })
    })
}

/// One end of a range. Of several keys for it, the last counts, as in Elasticsearch.
fn bound(options: &mut Object, body: &Value, keys: [&'static str; 4]) -> Result<Bound<String>> {
    let [plain, include, closed, open] = keys;
    let (mut value, mut included) = (None, true);
    for key in json::entries("range", body)?.keys() {
        match keys.into_iter().find(|known| known == key) {
            Some(key) if key == plain => value = options.scalar(key)?,
            Some(key) if key == include => included = options.boolean(key)?.unwrap_or(true),
            Some(key) => (value, included) = (options.scalar(key)?, key == closed),
            None => {}
        }
    }
    // Asked for, so that a misspelling of them gets a suggestion.
    let _ = (options.get(closed), options.get(open));
    Ok(value.map_or(Bound::Unbounded, if included { Bound::Included } else { Bound::Excluded }))
}

pub(super) fn prefix(field: String, value: &Value, options: &mut Object) -> Result<Kind> {
    options.only("rewrite", CONSTANT_REWRITES)?;
    Ok(Kind::Field { field, test: Test::prefix(required_scalar("prefix", value)?, ignores_case(options)?) })
}

pub(super) fn wildcard(field: String, value: &Value, options: &mut Object) -> Result<Kind> {
    options.only("rewrite", CONSTANT_REWRITES)?;
    let pattern = required_scalar("wildcard", value)?;
    limits::check_pattern(&pattern)?;
    let test = Test::Wildcard { pieces: wildcard_pieces(&pattern), ignore_case: ignores_case(options)? };
    Ok(Kind::Field { field, test })
}

pub(super) fn regexp(field: String, value: &Value, options: &mut Object) -> Result<Kind> {
    options.only("rewrite", CONSTANT_REWRITES)?;
    options.only("max_determinized_states", &["10000"])?;
    options.only("flags_value", &["255", "65535"])?;
    let flags = RegexpFlags::read(options)?;
    let source = required_scalar("regexp", value)?;
    Ok(Kind::Field { field, test: Test::Regexp { source, flags, ignore_case: ignores_case(options)? } })
}

pub(super) fn fuzzy(field: String, value: &Value, options: &mut Object) -> Result<Kind> {
    let test = Test::Fuzzy {
        term: required_scalar("fuzzy", value)?,
        fuzziness: Fuzziness::read(options)?.unwrap_or(Fuzziness::AUTO),
        expansion: Expansion::read(options, ["prefix_length", "max_expansions", "transpositions"])?
            .with_rewrite(options, "rewrite")?,
    };
    Ok(Kind::Field { field, test })
}

fn ignores_case(options: &mut Object) -> Result<bool> {
    Ok(options.boolean("case_insensitive")?.unwrap_or(false))
}
