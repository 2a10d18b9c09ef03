//! Resolves the ranking queries: a field's type says what an origin and a length are.

use serde_json::Value;

use super::Resolver;
use crate::duration::parse_duration;
use crate::error::{Error, Result};
use crate::geo::{Method, Ruler, meters_in, read_point};
use crate::json::brief;
use crate::mapping::{DateContext, Field, FieldId, Meaning};
use crate::query::columns::{column_of, with_column};
use crate::query::node::Node;
use crate::query::options::{check_boost, required_number, required_scalar};
use crate::query::ranking::{
    AskedDecay, AskedFunction, Axis, BoostMode, Computed, Formula, Function, FunctionMode, FunctionScore,
    Minimum, Ranking,
};
use crate::script::{Decay, Script};

impl<'a> Resolver<'a> {
    /// With its boost, which is a part of what `min_score` is held against.
    pub(super) fn ranking(&mut self, ranking: &Ranking, boost: f32) -> Result<Node> {
        let of = |query, formula| Computed {
            query,
            tests: Vec::new(),
            formula,
            boost,
            min_score: None,
            passes_boost_on: false,
        };
        let computed = match ranking {
            Ranking::Functions(asked) => self.function_score(asked, boost)?,
            Ranking::ScriptScore { query, script, min_score } => Computed {
                min_score: *min_score,
                ..of(self.query(query)?, Formula::ScriptScore(scoring(script)?))
            },
            Ranking::Script(script) => {
                script.check_variables(&["doc"])?;
                of(Node::All, Formula::Script(script.clone()))
            }
            Ranking::Nearness { field, origin, pivot } => {
                let Some(function) = self.nearness(field, origin, pivot)? else { return Ok(Node::None) };
                let formula = Formula::Functions {
                    functions: vec![(function, 1.0)],
                    score_mode: FunctionMode::First,
                    boost_mode: BoostMode::Replace,
                    max_boost: f32::MAX,
                };
                Computed { tests: vec![Node::All], ..of(self.exists(field)?, formula) }
            }
            Ranking::TermsSet { field, terms, minimum } => {
                let Some(target) = self.target(field)? else { return Ok(Node::None) };
                let tests = terms.iter().map(|term| self.term(target, term)).collect::<Result<Vec<_>>>()?;
                let formula = Formula::Covering(self.minimum(minimum, terms.len())?);
                Computed { tests: tests.clone(), ..of(Node::any_of(tests), formula) }
            }
        };
        let (query, tests) =
            (computed.query.simplified(), computed.tests.into_iter().map(Node::simplified).collect());
        self.leaf(Node::Computed(Box::new(Computed { query, tests, ..computed })))
    }

    /// As in Elasticsearch, the boost goes to the query, and not to the functions.
    fn function_score(&mut self, asked: &FunctionScore, boost: f32) -> Result<Computed> {
        let query = self.query(&asked.query)?.boosted(boost);
        let filters: Vec<_> =
            asked.functions.iter().map(|it| it.filter.clone().unwrap_or_default()).collect();
        let tests = self.exclusions(&filters)?;
        let functions =
            asked.functions.iter().map(|it| Ok((self.function(&it.function)?, check_boost(it.weight)?)));
        let (mut score_mode, mut boost_mode, mut max_boost) =
            (asked.score_mode, asked.boost_mode, asked.max_boost);
        match tests[..] {
            [] => (boost_mode, max_boost) = (BoostMode::Multiply, f32::MAX),
            [Node::All] => score_mode = FunctionMode::First,
            _ => {}
        }
        let formula = Formula::Functions {
            functions: functions.collect::<Result<_>>()?,
            score_mode,
            boost_mode,
            max_boost,
        };
        Ok(Computed {
            query,
            tests,
            formula,
            boost: 1.0,
            min_score: asked.min_score,
            passes_boost_on: asked.min_score.is_none(),
        })
    }

    fn function(&self, asked: &AskedFunction) -> Result<Function> {
        Ok(match asked {
            AskedFunction::Weight => Function::Weight,
            AskedFunction::Script(script) => Function::Script(scoring(script)?),
            &AskedFunction::FieldValue { ref field, factor, modifier, missing } => {
                let is_needed = missing.is_none() || self.definition.field(field).is_some();
                let field = is_needed.then(|| self.numeric(field, "field_value_factor")).transpose()?;
                Function::FieldValue { field: field.map(|field| field.id), factor, modifier, missing }
            }
            AskedFunction::Random { seed, field } => match field.as_deref() {
                None | Some("_id" | "_seq_no") => Function::RandomByIdentity(*seed),
                Some(name) => {
                    let field = self.mapped(name, "random_score")?;
                    Function::RandomByValue(*seed, with_column(field, self.definition, "scored by")?.id)
                }
            },
            AskedFunction::Decay(AskedDecay { curve, field, origin, scale, offset, decay, mode }) => {
                let field = self.mapped(field, "function_score")?;
                let axis = self.axis(field, origin, false)?;
                let offset = offset.as_ref().map_or(Ok(0.0), |offset| length(&axis, offset))?;
                let decay = Decay::new(*curve, length(&axis, scale)?, offset, *decay)?;
                Function::Decay { field: field.id, axis, decay, mode: *mode }
            }
        })
    }

    fn nearness(&mut self, name: &str, origin: &Value, pivot: &str) -> Result<Option<Function>> {
        let Some(field) = self.definition.field(name) else { return self.target(name).map(|_| None) };
        if !matches!(field.meaning(), Meaning::Date(..) | Meaning::Points) {
            return Err(Error::argument(format!(
                "[distance_feature] needs a date or a geo_point, not the {field}"
            )));
        }
        let axis = self.axis(field, origin, true)?;
        match length(&axis, pivot)? {
            pivot if pivot > 0.0 => Ok(Some(Function::Nearness { field: field.id, axis, pivot })),
            _ => Err(Error::argument("[distance_feature] the pivot must be above 0")),
        }
    }

    fn minimum(&self, asked: &Minimum<String>, terms: usize) -> Result<Minimum<FieldId>> {
        Ok(match asked {
            Minimum::Field(name) => Minimum::Field(self.numeric(name, "terms_set")?.id),
            Minimum::Script(script) => {
                script.check_variables(&["doc"])?;
                Minimum::Script(script.clone().param("num_terms", terms))
            }
        })
    }

    fn axis(&self, field: &Field, origin: &Value, rounds_up: bool) -> Result<Axis> {
        let text = || required_scalar("origin", origin);
        let axis = match field.meaning() {
            Meaning::Date(format, resolution) => {
                let origin = if origin.is_null() { "now".into() } else { text()? };
                Axis::Date(
                    DateContext { now: self.clock.now, ..DateContext::now() }
                        .read(format, &origin, rounds_up)?,
                    resolution,
                )
            }
            _ if origin.is_null() => {
                return Err(Error::syntax(format!("a decay on the {field} needs an \"origin\"")));
            }
            Meaning::Number(_) => Axis::Number(required_number(&text()?)?),
            Meaning::Points => {
                Axis::Place(Ruler::new(read_point(origin, true)?.checked()?, Method::Arc, 1.0))
            }
            _ => {
                return Err(Error::argument(format!(
                    "a decay needs numbers, dates or points, not the {field}"
                )));
            }
        };
        column_of(field, "scored by").map(|_| axis)
    }

    fn numeric(&self, name: &str, user: &str) -> Result<&'a Field> {
        let field = self.mapped(name, user)?;
        match field.meaning() {
            Meaning::Number(_) | Meaning::Boolean | Meaning::Date(..) => column_of(field, "scored by"),
            _ => Err(Error::argument(format!("[{user}] needs numbers, not the {field}"))),
        }
    }

    fn mapped(&self, name: &str, user: &str) -> Result<&'a Field> {
        self.definition.field(name).ok_or_else(|| {
            Error::argument(format!("[{user}] unknown field [{}]", brief(&name)))
                .suggesting(name, self.definition.field_names())
        })
    }
}

fn scoring(script: &Script) -> Result<Script> {
    script.check_variables(&["doc", "_score"]).map(|()| script.clone())
}

fn length(axis: &Axis, text: &str) -> Result<f64> {
    match axis {
        Axis::Number(_) => required_number(text),
        Axis::Date(..) => Ok(parse_duration(text)?.as_nanos() as f64 / 1e6),
        Axis::Place(_) => meters_in(text, 1.0),
    }
}
