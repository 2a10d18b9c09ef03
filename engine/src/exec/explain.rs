//! Says how a document came by its score.

use serde::Serialize;

use super::SegmentSearch;
use super::formula::Evaluator;
use super::plan::{ComputedPlan, Lookup, Plan, Recipe};
use super::scorer::Frequencies;
use crate::bm25::Weight;
use crate::codec::norm;
use crate::error::Result;
use crate::mapping::Field;
use crate::numbering::{DocId, DocRange};
use crate::query::Formula;
use crate::structures::Cursor;

/// A number, what it is, and the numbers that it came from.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// The number.
    pub value: f32,
    /// What it is. The wording may change.
    pub description: String,
    /// Its parts.
    pub details: Vec<Explanation>,
}

fn leaf(value: f32, description: impl Into<String>) -> Explanation {
    node(value, description, Vec::new())
}

fn node(value: f32, description: impl Into<String>, details: Vec<Explanation>) -> Explanation {
    Explanation { value, description: description.into(), details }
}

impl SegmentSearch<'_> {
    /// `None` if the document does not match. Every score in it comes from the scorers themselves.
    pub fn explain(&self, doc: DocId) -> Result<Option<Explanation>> {
        let Some(score) = self.scores(&[doc])?.pop().flatten() else { return Ok(None) };
        let each = |plans: &mut dyn Iterator<Item = &Plan>| {
            plans
                .filter_map(|plan| SegmentSearch { plan, ..*self }.explain(doc).transpose())
                .collect::<Result<Vec<_>>>()
        };
        let is_bm25 = |weight: &Weight| !weight.is_scripted() && !weight.model.similarity.boolean;
        let weight = match self.plan {
            Plan::Term(term) => term.weight.as_ref(),
            Plan::Phrase(phrase) => phrase.weight.as_ref(),
            _ => None,
        };
        if weight.is_some_and(|weight| !is_bm25(weight)) {
            return Ok(Some(leaf(
                score,
                format!("weight({}), by the field's similarity", describe(self.plan)),
            )));
        }
        let by_bm25 = |details| {
            node(
                score,
                format!("weight({}), computed as boost * idf * tf from:", describe(self.plan)),
                details,
            )
        };
        Ok(Some(match self.plan {
            Plan::Term(term) if let Some(weight) = &term.weight => {
                let postings = self.context(true).postings(term.field, &term.lookup)?;
                let freq =
                    postings.and_then(|postings| Some(postings.freq(Cursor::new(postings).find(doc)?)));
                let details =
                    self.bm25(doc, term.field, weight, freq.unwrap_or(0) as f32, &[&term.lookup])?;
                by_bm25(details)
            }
            Plan::Phrase(phrase)
                if let Some((weight, terms)) =
                    phrase.weight.as_ref().zip(self.view.dictionary(&phrase.field.name)) =>
            {
                let freq = Frequencies::new(phrase, &terms, self.slot)?.of(doc);
                let lookups = phrase.weighted_terms();
                let details = self.bm25(doc, phrase.field, weight, freq, &lookups)?;
                by_bm25(details)
            }
            Plan::Bool { required, optional, .. } => {
                node(score, "sum of:", each(&mut required.iter().chain(optional))?)
            }
            Plan::DisMax { clauses, tie_breaker: 0.0 } => node(score, "max of:", each(&mut clauses.iter())?),
            Plan::DisMax { clauses, tie_breaker } => {
                node(score, format!("max plus {tie_breaker} times others of:"), each(&mut clauses.iter())?)
            }
            Plan::MinScore(plan, _) => return SegmentSearch { plan, ..*self }.explain(doc),
            Plan::Constant(inner, _) => leaf(score, format!("ConstantScore({})", describe(inner))),
            Plan::Nested(nested) if let Some((below, descent)) = self.below(nested) => {
                let objects = descent.objects_of(doc.alone()).docs();
                let details = objects.filter_map(|object| below.explain(object).transpose());
                let (mode, path) = (nested.score_mode, nested.path);
                node(
                    score,
                    format!("score mode {mode:?} of the matching objects in {path:?}:"),
                    details.collect::<Result<_>>()?,
                )
            }
            Plan::Computed(plan) => node(score, describe_recipe(plan), self.ingredients(plan, doc)?),
            Plan::Listed(listed) => leaf(score, listed.describe()),
            Plan::Feature(_) => leaf(score, describe(self.plan)),
            filter => leaf(score, format!("match on filter {}", describe(filter))),
        }))
    }

    fn ingredients(&self, plan: &ComputedPlan, doc: DocId) -> Result<Vec<Explanation>> {
        let (query, tests) = match &plan.recipe {
            Recipe::Formula { tests, .. } => {
                (SegmentSearch { plan: plan.query(), ..*self }.explain(doc)?, &tests[..])
            }
            Recipe::Combined { .. } => (None, &[][..]),
        };
        let passed = tests.iter().map(|plan| Ok(SegmentSearch { plan, ..*self }.scores(&[doc])? != [None]));
        let mut evaluator = Evaluator::new(plan, self.slot)?;
        evaluator.notes = Some(Vec::new());
        evaluator.score(
            doc,
            query.as_ref().map_or(0.0, |query| query.value),
            &passed.collect::<Result<Vec<_>>>()?,
        )?;
        let notes = evaluator.notes.into_iter().flatten().map(|(value, what)| leaf(value as f32, what));
        Ok(query.into_iter().chain(notes).collect())
    }

    fn bm25(
        &self,
        doc: DocId,
        field: &Field,
        weight: &Weight,
        freq: f32,
        terms: &[&Lookup],
    ) -> Result<Vec<Explanation>> {
        let (model, similarity) = (&weight.model, &weight.model.similarity);
        let norm = self
            .context(true)
            .scoring(field, Some(weight), None)?
            .map_or(1, |scoring| scoring.norms.get(doc));
        let mut idf: Vec<_> = terms
            .iter()
            .map(|lookup| {
                leaf(lookup.doc_freq as f32, format!("n, number of documents containing {:?}", lookup.term))
            })
            .collect();
        idf.push(leaf(model.totals.docs as f32, "N, total number of documents with field"));
        let tf = vec![
            leaf(freq, "freq, occurrences within document"),
            leaf(similarity.k1, "k1, term saturation parameter"),
            leaf(similarity.b, "b, length normalization parameter"),
            leaf(norm::decode(norm) as f32, "dl, length of field (rounded above 39)"),
            leaf(model.totals.average_length(), "avgdl, average length of field"),
        ];
        let saturated = 1.0 - 1.0 / (1.0 + freq * weight.curve().inverse_norm(norm));
        Ok(vec![
            leaf(weight.boost, "boost"),
            node(weight.idf, "idf, computed as log(1 + (N - n + 0.5) / (n + 0.5)) from:", idf),
            node(saturated, "tf, computed as freq / (freq + k1 * (1 - b + b * dl / avgdl)) from:", tf),
        ])
    }
}

fn describe_recipe(plan: &ComputedPlan) -> String {
    let Recipe::Formula { computed, .. } = &plan.recipe else {
        return format!("weight({}), computed as for one field from:", describe(plan.query()));
    };
    let recipe = match &computed.formula {
        Formula::Functions { score_mode, boost_mode, .. } => {
            format!("function score, with the score mode {score_mode:?} and the boost mode {boost_mode:?}")
        }
        Formula::ScriptScore(script) => format!("script score, computed with {:?}", script.source()),
        Formula::Script(script) => format!("match on the script {:?}", script.source()),
        Formula::Covering(_) => "enough of the terms".into(),
    };
    format!("{recipe}, times the boost {}, from:", computed.boost * plan.boost)
}

fn describe(plan: &Plan) -> String {
    let joined = |plans: &[Plan], sign: &str| {
        plans.iter().map(|plan| format!("{sign}{}", describe(plan))).collect::<Vec<_>>()
    };
    match plan {
        Plan::None => "nothing".into(),
        Plan::All => "*:*".into(),
        Plan::Term(term) => format!("{}:{}", term.field.name, term.lookup.term),
        Plan::Phrase(phrase) => {
            let slot = |lookups: &[Lookup]| {
                lookups.iter().map(|lookup| lookup.term.as_str()).collect::<Vec<_>>().join("|")
            };
            let slop = if phrase.slop > 0 { format!("~{}", phrase.slop) } else { String::new() };
            let paths = phrase.paths().map(|path| {
                let words: Vec<_> = path.slots.iter().map(|(_, lookups)| slot(lookups)).collect();
                format!("{}:\"{}\"{slop}", phrase.field.name, words.join(" "))
            });
            paths.collect::<Vec<_>>().join(" or ")
        }
        Plan::Numbers { field, .. } => format!("{}:(in range)", field.name),
        Plan::Points { field, .. } => format!("{}:(in an area)", field.name),
        Plan::Feature(feature) => format!("{}:(rank feature)", feature.field.name),
        Plan::Nested(nested) => format!("{}:{{{}}}", nested.path, describe(&nested.objects)),
        Plan::Computed(plan) => format!("computed({})", describe(plan.query())),
        Plan::Listed(listed) => listed.describe(),
        Plan::Set(set, _) => set.describe(),
        Plan::Bool { required, optional, excluded, .. } => {
            format!(
                "({})",
                [joined(required, "+"), joined(optional, ""), joined(excluded, "-")].concat().join(" ")
            )
        }
        Plan::DisMax { clauses, .. } => format!("({})", joined(clauses, "").join(" | ")),
        Plan::Constant(inner, _) | Plan::MinScore(inner, _) => describe(inner),
    }
}
