//! Reads the `intervals` query.

use serde_json::Value;

use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::limits;
use crate::query::options::{Expansion, Fuzziness, choose, required_scalar};
use crate::query::pattern::wildcard_pieces;
use crate::query::positions::{Arrangement, Asked, Mode, Placement, PositionQuery, Rule, Words};
use crate::query::regexp::RegexpFlags;
use crate::query::tree::{Kind, Query, Test};

const OVERLAPPING: Placement = Placement::Overlapping { before: 0, after: 0 };
const FILTERS: &[(&str, (Placement, bool))] = &[
    ("containing", (Placement::Containing, true)),
    ("not_containing", (Placement::Containing, false)),
    ("contained_by", (Placement::Inside, true)),
    ("not_contained_by", (Placement::Inside, false)),
    ("overlapping", (OVERLAPPING, true)),
    ("not_overlapping", (OVERLAPPING, false)),
    ("before", (Placement::Before, true)),
    ("after", (Placement::After, true)),
];

pub(super) fn read(body: &Value) -> Result<Query> {
    let (field, body) = Object::new("intervals", body)?.field_among(&[])?;
    let mut options = Object::new("intervals", body)?;
    let (boost, name) = (options.boost()?, options.string("_name")?);
    let rule = read_rule(options.field_among(&[])?, field, 0)?;
    let kind = Kind::Positions(Box::new(PositionQuery { field: field.into(), rule, is_intervals: true }));
    Ok(Query { kind, boost }.maybe_named(name))
}

fn only_rule(value: &Value, field: &str, depth: usize) -> Result<Rule<Asked>> {
    read_rule(Object::new("intervals", value)?.field_among(&[])?, field, depth + 1)
}

fn read_rule((name, body): (&str, &Value), field: &str, depth: usize) -> Result<Rule<Asked>> {
    limits::check_depth(depth)?;
    let mut options = Object::new(name, body)?;
    let rule = match name {
        "any_of" | "all_of" => {
            let parts = json::one_or_many(options.required("intervals")?);
            limits::check_clauses(parts.len())?;
            let parts = parts.iter().map(|part| only_rule(part, field, depth)).collect::<Result<_>>()?;
            if name == "any_of" {
                Rule::Any(parts)
            } else {
                Rule::Leaf(Asked::All(parts, read_arrangement(&mut options)?))
            }
        }
        _ => {
            let field = options.string("use_field")?.unwrap_or(field).to_owned();
            Rule::Leaf(Asked::Words(read_words(name, &mut options, field)?))
        }
    };
    let filter = options.get("filter");
    options.finish(&["analyzer", "max_expansions"])?;
    let Some(filter) = filter else { return Ok(rule) };
    let (relation, other) = Object::new("filter", filter)?.field_among(&[])?;
    let (relation, is_wanted) = choose("filter", relation, FILTERS, &["script"])?;
    Ok(rule.filtered(relation, is_wanted, only_rule(other, field, depth)?))
}

fn read_words(name: &str, options: &mut Object, field: String) -> Result<Words> {
    let mut text = |key| required_scalar(name, options.required(key)?);
    let test = match name {
        "match" => {
            let (text, analyzer) = (text("query")?, options.string("analyzer")?.map(Into::into));
            return Ok(Words::Text { field, text, analyzer, arrangement: read_arrangement(options)? });
        }
        "prefix" => Test::prefix(text("prefix")?, false),
        "wildcard" => Test::Wildcard { pieces: wildcard_pieces(&text("pattern")?), ignore_case: false },
        "regexp" => Test::Regexp {
            source: text("pattern")?,
            flags: RegexpFlags::read(options)?,
            ignore_case: options.boolean("case_insensitive")?.unwrap_or(false),
        },
        "fuzzy" => Test::Fuzzy {
            term: text("term")?,
            fuzziness: Fuzziness::read(options)?.unwrap_or(Fuzziness::AUTO),
            expansion: Expansion::read(options, ["prefix_length", "max_expansions", "transpositions"])?,
        },
        _ => {
            let known = ["match", "prefix", "wildcard", "regexp", "fuzzy", "all_of", "any_of"];
            return Err(json::unknown("rule", name, &known, &["range"]).within("[intervals]"));
        }
    };
    Ok(Words::Tested { field, test, is_folded: name != "regexp" })
}

fn read_arrangement(options: &mut Object) -> Result<Arrangement> {
    let modes =
        [("ordered", Mode::Ordered), ("unordered", Mode::Unordered), ("unordered_no_overlap", Mode::Apart)];
    let mode = match (options.choice("mode", &modes)?, options.boolean("ordered")?) {
        (Some(mode), Some(is_ordered)) if is_ordered != matches!(mode, Mode::Ordered) => {
            return Err(Error::argument("[intervals] \"ordered\" contradicts \"mode\""));
        }
        (Some(mode), _) => mode,
        (None, Some(true)) => Mode::Ordered,
        (None, _) => Mode::Unordered,
    };
    let max_gaps = match options.number("max_gaps")?.unwrap_or(-1.0) {
        -1.0 => u32::MAX,
        gaps @ 0.0.. => gaps as u32,
        _ => return Err(Error::argument("[intervals] \"max_gaps\" must be -1 or more")),
    };
    Ok(Arrangement { mode, max_gaps })
}
