//! Plans the computed queries, and terms whose statistics are shared among fields.

use std::sync::{Arc, OnceLock};

use super::computed::{ComputedPlan, ComputedSegment, Recipe};
use super::planner::{Boost, Planner, term_plan};
use super::sets::SetPlan;
use super::{Plan, TermPlan};
use crate::bm25::{FieldModel, FieldTotals, Weight};
use crate::codec::doc_set::DocSet;
use crate::error::{Error, Result};
use crate::numbering::DocId;
use crate::query::{Blended, Blending, Computed, Node};
use crate::segment::SegmentView;

/// The most clauses that narrow one computed query. Each is planned again for it.
const MAX_GUARDS: usize = 32;

impl<'a> Planner<'a> {
    /// Promises that only these documents will be scored, so that nothing is computed for others.
    pub fn restrict_to(&mut self, docs: impl IntoIterator<Item = (&'a SegmentView, DocId)>) {
        self.only = Some(docs.into_iter().collect());
    }

    pub(super) fn computed(&mut self, computed: &'a Computed, boost: Boost) -> Result<Plan<'a>> {
        if boost.is_none() && computed.keeps_all() {
            return self.matching(&computed.query);
        }
        let (inner_boost, boost) =
            if computed.passes_boost_on { (boost, Some(1.0)) } else { (Some(1.0), boost) };
        let query = self.plan(&computed.query, inner_boost)?;
        let guards = self.guards.len();
        self.guards.push((&computed.query, true));
        let tests = computed.tests.iter().map(|test| self.matching(test)).collect::<Result<_>>()?;
        self.guards.truncate(guards);
        self.plan_recipe(query, Recipe::Formula { computed, tests }, boost.unwrap_or(0.0))
    }

    fn plan_recipe(&mut self, query: Plan<'a>, recipe: Recipe<'a>, boost: f32) -> Result<Plan<'a>> {
        let (mut required, mut excluded) = (vec![query], Vec::new());
        let plain = self.guards.iter().rev().filter(|(node, _)| !has_formula(node)).take(MAX_GUARDS);
        for (node, is_required) in plain.copied().collect::<Vec<_>>() {
            if is_required { &mut required } else { &mut excluded }.push(self.matching(node)?);
        }
        if let Some(only) = &self.only {
            let set_of = |view: &&SegmentView| {
                let mut set = DocSet::new(view.docs());
                only.iter()
                    .filter(|(own, _)| std::ptr::eq(*own, *view))
                    .for_each(|&(_, doc)| set.insert(doc));
                OnceLock::from(set)
            };
            required.push(Plan::Set(SetPlan::Ids(&[]), self.scope.iter().map(set_of).collect()));
        }
        let segment = |(&view, &top)| ComputedSegment { view, top, matches: OnceLock::new() };
        Ok(Plan::Computed(Box::new(ComputedPlan {
            definition: self.definition,
            candidates: Plan::Bool { required, optional: Vec::new(), excluded, minimum: 0 },
            recipe,
            boost,
            segments: self.scope.iter().zip(self.tops.as_ref().unwrap_or(&self.scope)).map(segment).collect(),
        })))
    }

    pub(super) fn blended(&mut self, blended: &Blended, boost: Boost) -> Result<Plan<'a>> {
        let mut terms = Vec::new();
        for (field, term, share) in &blended.terms {
            let field = self.field(*field);
            terms.push((TermPlan { field, lookup: self.look_up(field, term, boost)?, weight: None }, *share));
        }
        if let (Some(boost), Blending::Cross) = (boost, blended.blending) {
            return Ok(Plan::DisMax {
                clauses: self.crossed(terms, boost),
                tie_breaker: blended.tie_breaker,
            });
        }
        let any = terms.iter().map(|(term, _)| term_plan(term.field, term.lookup.clone(), None));
        let any = Plan::any_of(any.collect());
        let Some(boost) = boost else { return Ok(any) };
        let Some(weight) = self.combined_weight(&terms, boost)? else { return Ok(Plan::None) };
        self.plan_recipe(any, Recipe::Combined { terms, weight }, 1.0)
    }

    /// A term counts as being as common in each field as in the commonest, plus one for each field in which it is
    /// more so. Thus the field where it belongs wins, and not one where it is rare by accident.
    fn crossed(&mut self, mut terms: Vec<(TermPlan<'a>, f32)>, boost: f32) -> Vec<Plan<'a>> {
        terms.retain(|(term, _)| term.lookup.doc_freq > 0);
        let mut counts: Vec<_> = terms.iter().map(|(term, _)| term.lookup.doc_freq).collect();
        counts.sort_unstable();
        counts.dedup();
        let fewest_tokens =
            terms.iter().map(|(term, _)| self.model(term.field).totals.tokens).min().unwrap_or(0);
        let plan = |(TermPlan { field, mut lookup, .. }, share): (TermPlan<'a>, f32)| {
            let commoner = counts.iter().filter(|&&count| count > lookup.doc_freq).count() as u64;
            let blended = counts.last().map_or(0, |most| most + commoner);
            lookup.doc_freq = blended.min(self.model(field).totals.docs).min(fewest_tokens);
            let weight = self.weight(field, Some((boost * share).min(f32::MAX)), [lookup.doc_freq]);
            term_plan(field, lookup, weight)
        };
        terms.into_iter().map(plan).collect()
    }

    fn combined_weight(&mut self, terms: &[(TermPlan<'a>, f32)], boost: f32) -> Result<Option<Weight>> {
        let (mut totals, mut similarity) = (FieldTotals::default(), None);
        for (term, share) in terms.chunk_by(|a, b| a.0.field.id == b.0.field.id).map(|of_field| &of_field[0])
        {
            let model = self.model(term.field);
            if model.similarity.boolean || model.similarity.scripts.is_some() {
                return Err(Error::argument(format!(
                    "[combined_fields] the {} is not scored by BM25",
                    term.field
                )));
            }
            totals.docs = totals.docs.max(model.totals.docs);
            totals.tokens = (totals.tokens as f64 + f64::from(*share) * model.totals.tokens as f64) as u64;
            similarity = Some(model.similarity.clone());
        }
        let idf = totals.idf(terms.iter().map(|(term, _)| term.lookup.doc_freq).max().unwrap_or(0));
        Ok(similarity
            .map(|similarity| Weight::new(Arc::new(FieldModel::new(similarity, totals)), boost, idf)))
    }
}

/// Whether matching it runs a formula.
fn has_formula(node: &Node) -> bool {
    match node {
        Node::Computed(computed) => !computed.keeps_all() || has_formula(&computed.query),
        Node::Bool(all) => {
            [&all.must, &all.filter, &all.should, &all.must_not].into_iter().flatten().any(has_formula)
        }
        Node::DisMax { clauses, .. } => clauses.iter().any(has_formula),
        Node::Constant(inner) | Node::Boost(inner, _) | Node::Nested { query: inner, .. } => {
            has_formula(inner)
        }
        _ => false,
    }
}
