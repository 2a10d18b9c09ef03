//! What a computed query makes of one document. Scoring and explaining share this code.

mod function;

use self::function::OpenFunction;
use super::plan::{ComputedPlan, Recipe, TermPlan};
use super::script::SegmentScript;
use crate::bm25::Weight;
use crate::codec::norm;
use crate::codec::number::NumberKind;
use crate::error::{Error, Result};
use crate::fields::text::Norms;
use crate::numbering::DocId;
use crate::query::{BoostMode, Formula, FunctionMode, Minimum};
use crate::segment::Segment;
use crate::structures::{Column, Cursor};

/// A recipe in one segment. Documents must ascend.
pub(super) struct Evaluator<'a> {
    opened: Opened<'a>,
    own_boost: f32,
    min_score: Option<f32>,
    outer_boost: f32,
    /// If set, it takes the numbers that go into a score, each with what it is.
    pub notes: Option<Vec<(f64, String)>>,
}

enum Opened<'a> {
    Functions {
        functions: Vec<(OpenFunction<'a>, f32)>,
        score_mode: FunctionMode,
        boost_mode: BoostMode,
        max_boost: f32,
    },
    ScriptScore(SegmentScript<'a>),
    Script(SegmentScript<'a>),
    MinimumField(Option<(Column<'a>, NumberKind)>),
    MinimumScript(SegmentScript<'a>),
    Combined {
        terms: Vec<(Cursor<'a>, f32)>,
        lengths: Vec<(Norms<'a>, f32)>,
        weight: &'a Weight,
    },
}

impl<'a> Evaluator<'a> {
    pub fn new(plan: &'a ComputedPlan, slot: usize) -> Result<Self> {
        let (definition, segment) = (plan.definition, &plan.segments[slot]);
        let this = |opened, own_boost, min_score| Self {
            opened,
            own_boost,
            min_score,
            outer_boost: plan.boost,
            notes: None,
        };
        let computed = match &plan.recipe {
            Recipe::Formula { computed, .. } => computed,
            Recipe::Combined { terms, weight } => {
                return Ok(this(combined(terms, weight, segment.view, slot)?, 1.0, None));
            }
        };
        let open = |script| SegmentScript::new(script, definition, segment.view);
        let opened = match &computed.formula {
            &Formula::Functions { ref functions, score_mode, boost_mode, max_boost } => {
                let each = functions
                    .iter()
                    .map(|(it, weight)| Ok((OpenFunction::new(it, definition, segment)?, *weight)));
                Opened::Functions {
                    functions: each.collect::<Result<_>>()?,
                    score_mode,
                    boost_mode,
                    max_boost,
                }
            }
            Formula::ScriptScore(script) => Opened::ScriptScore(open(script)),
            Formula::Script(script) => Opened::Script(open(script)),
            Formula::Covering(Minimum::Script(script)) => Opened::MinimumScript(open(script)),
            Formula::Covering(Minimum::Field(id)) => {
                Opened::MinimumField(function::numbers(&definition.fields()[*id as usize], segment.view)?)
            }
        };
        Ok(this(opened, computed.boost, computed.min_score))
    }

    /// `None` if the document does not match after all. `passed` says which of the recipe's tests it passes.
    pub fn score(&mut self, doc: DocId, query_score: f32, passed: &[bool]) -> Result<Option<f32>> {
        let Some(score) = self.unboosted(doc, query_score, passed)? else { return Ok(None) };
        let score = (checked(score)? as f32).min(f32::MAX) * self.own_boost;
        let is_kept = self.min_score.is_none_or(|least| score >= least);
        Ok(is_kept.then(|| (score.min(f32::MAX) * self.outer_boost).min(f32::MAX).abs()))
    }

    fn unboosted(&mut self, doc: DocId, score: f32, passed: &[bool]) -> Result<Option<f64>> {
        let mut note = |value: f64, what: &dyn Fn() -> String| {
            self.notes.iter_mut().for_each(|notes| notes.push((value, what())))
        };
        let covers = |minimum: Option<f64>| {
            let count = passed.iter().filter(|&&passes| passes).count();
            minimum.filter(|minimum| count as f64 >= minimum.trunc()).map(|_| score.into())
        };
        Ok(match &mut self.opened {
            Opened::Functions { functions, score_mode, boost_mode, max_boost } => {
                let (mut factor, mut weights) = (None, 0.0);
                for ((function, weight), _) in functions.iter_mut().zip(passed).filter(|(_, passes)| **passes)
                {
                    let value = checked(function.value(doc, score)?)? * f64::from(*weight);
                    note(value, &|| format!("{}, times the weight {weight}", function.describe()));
                    factor = Some(factor.map_or(value, |so_far| score_mode.combine(so_far, value)));
                    weights += f64::from(*weight);
                    if *score_mode == FunctionMode::First {
                        break;
                    }
                }
                let factor = match (*score_mode, factor) {
                    (FunctionMode::Sum | FunctionMode::Avg, _) if weights == 0.0 => 1.0,
                    (FunctionMode::Avg, Some(sum)) => sum / weights,
                    (_, factor) => factor.unwrap_or(1.0),
                };
                Some(boost_mode.combine(score.into(), checked(factor)?.min((*max_boost).into())))
            }
            Opened::ScriptScore(script) => Some(script.run_scored(doc, score)?.number()?),
            Opened::Script(script) => script.run_test(doc)?.then_some(1.0),
            Opened::MinimumScript(script) => covers(Some(script.run(doc)?.number()?)),
            Opened::MinimumField(numbers) => {
                covers(numbers.and_then(|(column, kind)| Some(kind.to_f64(column.value_at(doc, 0)?))))
            }
            Opened::Combined { terms, lengths, weight } => {
                let freq = |(cursor, share): &mut (Cursor, f32)| {
                    cursor.find(doc).map_or(0.0, |place| *share * cursor.postings.freq(place) as f32)
                };
                let freq: f32 = terms.iter_mut().map(freq).sum();
                let length: f32 =
                    lengths.iter().map(|(norms, share)| share * norm::decode(norms.get(doc)) as f32).sum();
                note(weight.idf.into(), &|| "idf, of the field in which the term is commonest".into());
                note(freq.into(), &|| "freq, the weighted sum over the fields".into());
                note(length.into(), &|| "dl, the weighted sum of the fields' lengths".into());
                Some(weight.score(freq, norm::encode(length.round() as u32)).into())
            }
        })
    }
}

fn combined<'a>(
    terms: &[(TermPlan, f32)],
    weight: &'a Weight,
    segment: &'a Segment,
    slot: usize,
) -> Result<Opened<'a>> {
    let (mut cursors, mut lengths) = (Vec::new(), Vec::new());
    for of_field in terms.chunk_by(|a, b| a.0.field.id == b.0.field.id) {
        let (name, share) = (&of_field[0].0.field.name, of_field[0].1);
        let Some((text, dictionary)) = segment.text(name).zip(segment.dictionary(name)) else { continue };
        lengths.push((text.norms(segment.input())?, share));
        for entry in of_field.iter().filter_map(|(term, _)| term.lookup.entries[slot]) {
            cursors.push((Cursor::new(dictionary.postings(&entry)?), share));
        }
    }
    Ok(Opened::Combined { terms: cursors, lengths, weight })
}

fn checked(score: f64) -> Result<f64> {
    if score >= 0.0 {
        return Ok(score);
    }
    Err(Error::argument(format!(
        "a script or a function gave the invalid score [{score}]: it must be a non-negative number"
    )))
}
