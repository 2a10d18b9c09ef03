//! Reads the span queries. Each is read as any query is, and then gives its rule to the one around it.

use serde_json::Value;

use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::limits;
use crate::query::parse;
use crate::query::positions::{Asked, Placement, PositionQuery, Rule, Words};
use crate::query::tree::{Kind, Query, Test};

/// Reads the options of the span query with this name.
pub(super) fn read(name: &str, options: &mut Object, depth: usize) -> Result<Kind> {
    let mut field = None;
    let mut clause = |value: &Value| {
        let inner = inner_span(parse::query(value, depth + 1)?, name)?;
        if *field.get_or_insert_with(|| inner.field.clone()) != inner.field {
            return Err(Error::argument(format!("[{name}] all its clauses must have the same field")));
        }
        Ok(inner.rule)
    };
    let rule = match name {
        "span_near" | "span_or" => {
            let clauses = json::one_or_many(options.required("clauses")?);
            limits::check_clauses(clauses.len())?;
            let parts = clauses.iter().map(clause).collect::<Result<_>>()?;
            match name {
                "span_or" => Rule::Any(parts),
                _ => {
                    let in_order = options.boolean("in_order")?.unwrap_or(true);
                    Rule::Near { parts, in_order, slop: options.count("slop")?.unwrap_or(0) }
                }
            }
        }
        "span_first" => {
            let end = options.required_as("end", Object::count)?;
            Rule::First(Box::new(clause(options.required("match")?)?), end)
        }
        "span_not" => {
            let both = options.count("dist")?.unwrap_or(0);
            let (before, after) =
                (options.count("pre")?.unwrap_or(both), options.count("post")?.unwrap_or(both));
            let near = Placement::Overlapping { before, after };
            clause(options.required("include")?)?.filtered(near, false, clause(options.required("exclude")?)?)
        }
        "span_containing" | "span_within" => {
            let (big, little) = (clause(options.required("big")?)?, clause(options.required("little")?)?);
            match name {
                "span_within" => little.filtered(Placement::Inside, true, big),
                _ => big.filtered(Placement::Containing, true, little),
            }
        }
        "span_multi" => return read_multi(parse::query(options.required("match")?, depth + 1)?),
        _ => {
            let rule = clause(options.required("query")?)?;
            field = Some(options.required_string("field")?.to_owned());
            rule
        }
    };
    let field = field.ok_or_else(|| Error::syntax(format!("[{name}] needs at least one clause")))?;
    Ok(Kind::Positions(Box::new(PositionQuery { field, rule, is_intervals: false })))
}

fn inner_span(query: Query, name: &str) -> Result<PositionQuery> {
    match query.kind {
        Kind::Positions(inner) if !inner.is_intervals && query.boost == 1.0 => Ok(*inner),
        _ => Err(Error::syntax(format!(
            "[{name}] its clauses must be span queries, without a boost or a name"
        ))),
    }
}

fn read_multi(query: Query) -> Result<Kind> {
    match query.kind {
        Kind::Field { field, test }
            if query.boost == 1.0 && !matches!(test, Test::Term(_) | Test::Terms(_)) =>
        {
            Ok(Kind::span_of(field, test))
        }
        _ => Err(Error::syntax(
            "[span_multi] \"match\" must be a prefix, wildcard, regexp, fuzzy or range, without a boost",
        )),
    }
}

impl Kind {
    /// The span of each term that passes a test.
    pub(super) fn span_of(field: String, test: Test) -> Self {
        let rule = Rule::Leaf(Asked::Words(Words::Tested { field: field.clone(), test, is_folded: false }));
        Self::Positions(Box::new(PositionQuery { field, rule, is_intervals: false }))
    }
}
