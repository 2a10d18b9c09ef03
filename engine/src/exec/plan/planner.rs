//! The statistics phase: sums each term's live documents over the segments in scope.

use std::borrow::Cow;
use std::ops::Bound;
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::sets::SetPlan;
use super::{FEW_SEGMENTS, FeaturePlan, Lookup, NestedPlan, PhrasePlan, Plan, TermPlan, expand};
use super::{ListedPlan, PositionPlan};
use crate::bm25::{FieldModel, FieldTotals, Weight};
use crate::codec::number::NumberKind;
use crate::error::Result;
use crate::exec::Deadline;
use crate::mapping::{Definition, Field, FieldId, Meaning, Similarity};
use crate::numbering::{DocId, DocRange};
use crate::query::Positions;
use crate::query::{Bool, Fuzzy, Node, Phrase, ScoreMode};
use crate::segment::{Descent, ROUTING_FIELD, SegmentView};
use crate::structures::COLUMN_BLOCK;

/// Up to this many exact terms are read as they are needed. More are first gathered in a bit set.
const MAX_LAZY_TERMS: usize = 8;

/// A plan's boost so far, or `None` if nobody will read its scores.
pub(super) type Boost = Option<f32>;

pub(crate) struct Planner<'a> {
    pub(super) definition: &'a Definition,
    pub(super) scope: Vec<&'a SegmentView>,
    /// For a scope of nested objects: the documents' level of each of its segments.
    pub(super) tops: Option<Vec<&'a SegmentView>>,
    /// The clauses around the node at hand that a document must match, or must not, for that node to matter.
    pub(super) guards: Vec<(&'a Node, bool)>,
    /// The only documents that will be scored.
    pub(super) only: Option<Vec<(&'a SegmentView, DocId)>>,
    deadline: Deadline<'a>,
    models: SmallVec<[(FieldId, Arc<FieldModel>); 2]>,
}

impl<'a> Planner<'a> {
    /// A plan refers to a segment by its place in `scope`.
    pub fn new(
        definition: &'a Definition,
        scope: impl Into<Vec<&'a SegmentView>>,
        deadline: Deadline<'a>,
    ) -> Self {
        Self {
            definition,
            scope: scope.into(),
            tops: None,
            guards: Vec::new(),
            only: None,
            deadline,
            models: SmallVec::new(),
        }
    }

    pub fn scoring(&mut self, node: &'a Node) -> Result<Plan<'a>> {
        self.plan(node, Some(1.0))
    }

    pub fn matching(&mut self, node: &'a Node) -> Result<Plan<'a>> {
        self.plan(node, None)
    }

    /// Plans a query on the objects at `path`, and gives a planner for further ones there.
    pub fn objects(&self, path: &'a str, node: &'a Node, boost: Boost) -> Result<(NestedPlan<'a>, Self)> {
        let (mut scope, mut descents) = (Vec::new(), Vec::new());
        for view in &self.scope {
            let descent = Descent::new(view, path)?.map(|descent| (descent, scope.len()));
            scope.extend(descent.iter().map(|(descent, _)| descent.objects));
            descents.push(descent);
        }
        let tops = self.tops.as_ref().unwrap_or(&self.scope).iter().zip(&descents);
        let tops = tops.filter(|(_, descent)| descent.is_some()).map(|(&top, _)| top).collect();
        let mut below = Self { tops: Some(tops), ..Self::new(self.definition, scope, self.deadline) };
        let objects = below.plan(node, boost)?;
        Ok((NestedPlan { path, objects, score_mode: ScoreMode::None, descents }, below))
    }

    pub(super) fn plan(&mut self, node: &'a Node, boost: Boost) -> Result<Plan<'a>> {
        self.deadline.check()?;
        let set = |set| Plan::Set(set, self.scope.iter().map(|_| OnceLock::new()).collect());
        let unscored = match node {
            Node::None => return Ok(Plan::None),
            Node::Term { field, term } => return self.term(*field, term, boost),
            Node::Synonyms { field, terms } => return self.synonyms(*field, terms, boost),
            Node::Phrase(phrase) => return self.phrase(phrase, boost),
            Node::Paths(paths) => return self.paths(paths, boost),
            Node::Positions(query) => return self.positions(query, boost),
            Node::Deferred(deferred) => return self.plan(deferred.node()?, boost),
            Node::Listed(listed, name) => {
                return Ok(Plan::Listed(Box::new(ListedPlan::Given(listed, boost.unwrap_or(0.0), name))));
            }
            Node::Fuzzy(fuzzy) => return self.fuzzy(fuzzy, boost),
            Node::Flag { field, key } => return self.flag(self.field(*field), key, boost),
            Node::Feature { field, prefix, function } => {
                let plan = FeaturePlan::new(
                    &self.scope,
                    self.field(*field),
                    prefix,
                    *function,
                    boost.unwrap_or(0.0),
                );
                return plan.map(Plan::Feature);
            }
            Node::Blended(blended) => return self.blended(blended, boost),
            Node::Computed(computed) => return self.computed(computed, boost),
            Node::Bool(clauses) => return self.boolean(clauses, boost),
            Node::Boost(inner, factor) => {
                return self.plan(inner, boost.map(|boost| (boost * factor).min(f32::MAX)));
            }
            Node::DisMax { clauses, .. } if boost.is_none() => Plan::any_of(self.each(clauses, None)?),
            Node::DisMax { clauses, tie_breaker } => {
                return Ok(Plan::DisMax { clauses: self.each(clauses, boost)?, tie_breaker: *tie_breaker });
            }
            Node::Nested { path, query, score_mode } => {
                let boost = boost.filter(|_| *score_mode != ScoreMode::None);
                let plan = NestedPlan { score_mode: *score_mode, ..self.objects(path, query, boost)?.0 };
                return Ok(Plan::Nested(Box::new(plan)));
            }
            Node::All => Plan::All,
            Node::Constant(inner) => self.matching(inner)?,
            Node::Terms { field, terms } if terms.len() <= MAX_LAZY_TERMS => {
                Plan::any_of(terms.iter().map(|term| self.term(*field, term, None)).collect::<Result<_>>()?)
            }
            Node::Terms { field, terms } => set(SetPlan::Terms(&self.field(*field).name, terms)),
            Node::TermRange { field, lower, upper } => {
                set(SetPlan::Range(&self.field(*field).name, lower, upper))
            }
            Node::Pattern { field, pattern } => set(SetPlan::Pattern(&self.field(*field).name, pattern)),
            Node::Intervals(intervals) => {
                set(SetPlan::Intervals(&self.field(intervals.field).name, intervals))
            }
            Node::Points { field, area } => Plan::Points { field: self.field(*field), area },
            Node::Shapes { field, search } => set(SetPlan::Shapes(&self.field(*field).name, search)),
            Node::Exists(field) => set(SetPlan::Exists(self.field(*field))),
            Node::Slice(slice) => set(SetPlan::Slice(slice)),
            Node::Before(seq) => set(SetPlan::Before(*seq)),
            Node::Ids(ids) => set(SetPlan::Ids(ids)),
            Node::Routing(keys) => set(SetPlan::Terms(ROUTING_FIELD, keys)),
            Node::Routed => set(SetPlan::Range(ROUTING_FIELD, &Bound::Unbounded, &Bound::Unbounded)),
            Node::Numbers { field, ranges } => Plan::Numbers { field: self.field(*field), ranges },
        };
        Ok(match boost {
            Some(score) => Plan::Constant(Box::new(unscored), score),
            None => unscored,
        })
    }

    fn each(&mut self, nodes: &'a [Node], boost: Boost) -> Result<Vec<Plan<'a>>> {
        nodes.iter().map(|node| self.plan(node, boost)).collect()
    }

    fn boolean(&mut self, clauses: &'a Bool, boost: Boost) -> Result<Plan<'a>> {
        let outer_guards = self.guards.len();
        let needed = clauses.must.iter().chain(&clauses.filter).map(|node| (node, true));
        self.guards.extend(needed.chain(clauses.must_not.iter().map(|node| (node, false))));
        let mut required = self.each(&clauses.must, boost)?;
        required.extend(self.each(&clauses.filter, None)?);
        let minimum = clauses.minimum_should_match.max(required.is_empty().into());
        let optional =
            if minimum > 0 || boost.is_some() { self.each(&clauses.should, boost)? } else { Vec::new() };
        // What is excluded cannot be a condition for looking at itself.
        self.guards.truncate(self.guards.len() - clauses.must_not.len());
        let excluded = self.each(&clauses.must_not, None)?;
        self.guards.truncate(outer_guards);
        Ok(Plan::Bool { required, optional, excluded, minimum })
    }

    fn term(&mut self, field: FieldId, term: &str, boost: Boost) -> Result<Plan<'a>> {
        let field = self.field(field);
        let lookup = self.look_up(field, term, boost)?;
        let weight = self.weight(field, boost, [lookup.doc_freq]);
        Ok(term_plan(field, lookup, weight))
    }

    fn synonyms(&mut self, field: FieldId, terms: &[String], boost: Boost) -> Result<Plan<'a>> {
        let field = self.field(field);
        let lookups = self.look_up_each(field, terms, boost)?;
        let weight = self.weight(field, boost, lookups.iter().map(|lookup| lookup.doc_freq).max());
        Ok(Plan::Phrase(Box::new(PhrasePlan {
            field,
            slots: vec![(0, lookups)],
            slop: 0,
            weight,
            other_paths: Vec::new(),
        })))
    }

    fn phrase(&mut self, phrase: &'a Phrase, boost: Boost) -> Result<Plan<'a>> {
        if phrase.slots.len() != 1 {
            return self.paths(std::slice::from_ref(phrase), boost);
        }
        let terms = self.slot_terms(phrase, 0)?;
        Ok(Plan::any_of(
            terms.iter().map(|term| self.term(phrase.field, term, boost)).collect::<Result<_>>()?,
        ))
    }

    /// One phrase, or several that score as one.
    fn paths(&mut self, phrases: &'a [Phrase], boost: Boost) -> Result<Plan<'a>> {
        let mut paths = phrases.iter().map(|phrase| self.unweighted(phrase, boost));
        let Some(mut plan) = paths.next().transpose()? else { return Ok(Plan::None) };
        plan.other_paths = paths.collect::<Result<_>>()?;
        let doc_freqs =
            plan.weighted_terms().into_iter().map(|lookup| lookup.doc_freq).filter(|&docs| docs > 0);
        plan.weight = self.weight(plan.field, boost, doc_freqs);
        Ok(Plan::Phrase(Box::new(plan)))
    }

    fn unweighted(&mut self, phrase: &'a Phrase, boost: Boost) -> Result<PhrasePlan<'a>> {
        let (field, mut slots) = (self.field(phrase.field), Vec::new());
        for (index, (offset, _)) in phrase.slots.iter().enumerate() {
            let terms = self.slot_terms(phrase, index)?;
            slots.push((*offset, self.look_up_each(field, &terms, boost)?));
        }
        Ok(PhrasePlan { field, slots, slop: phrase.slop, weight: None, other_paths: Vec::new() })
    }

    /// The terms that may stand in a slot, with prefixes expanded.
    fn slot_terms(&self, phrase: &'a Phrase, index: usize) -> Result<Cow<'a, [String]>> {
        let terms = &phrase.slots[index].1;
        match phrase.prefix_expansions.filter(|_| index + 1 == phrase.slots.len()) {
            Some(limit) => {
                Ok(expand::prefixes(&self.scope, &self.field(phrase.field).name, terms, limit)?.into())
            }
            None => Ok(terms.into()),
        }
    }

    /// Every close term counts as being as common as the commonest, so that a rare misspelling does not win.
    fn fuzzy(&mut self, fuzzy: &Fuzzy, boost: Boost) -> Result<Plan<'a>> {
        let field = self.field(fuzzy.field);
        let mut close = Vec::new();
        for (term, likeness) in expand::closest(&self.scope, &field.name, fuzzy, self.deadline)? {
            close.push((self.look_up(field, &term, boost)?, likeness));
        }
        let doc_freq = close.iter().map(|(lookup, _)| lookup.doc_freq).max();
        let plans = close.into_iter().map(|(lookup, likeness)| {
            let weight = self.weight(field, boost.map(|boost| boost * likeness.max(0.0)), doc_freq);
            term_plan(field, lookup, weight)
        });
        Ok(Plan::any_of(plans.collect()))
    }

    fn positions(&mut self, query: &Positions, boost: Boost) -> Result<Plan<'a>> {
        let mut plan = PositionPlan::new(query, self.definition, &self.scope, self.deadline)?;
        let doc_freqs = if boost.is_some() { plan.doc_freqs(&self.scope)? } else { Vec::new() };
        plan.weight = self.weight(self.field(query.field), boost, doc_freqs);
        let lists = self.scope.iter().map(|_| OnceLock::new()).collect();
        Ok(Plan::Listed(Box::new(ListedPlan::Positions(plan, lists))))
    }

    /// A boolean has no postings, so its statistics come from its column.
    fn flag(&self, field: &'a Field, ranges: &'a [(u64, u64); 1], boost: Boost) -> Result<Plan<'a>> {
        let plan = Plan::Numbers { field, ranges };
        let Some(boost) = boost else { return Ok(plan) };
        let (mut totals, mut doc_freq) = (FieldTotals::default(), 0);
        for view in &self.scope {
            let Some(column) = view.numbers(&field.name, NumberKind::Signed)? else { continue };
            let (deleted, mut block) = (view.deleted()?, [0; COLUMN_BLOCK]);
            if column.is_single() {
                totals = totals
                    .plus(FieldTotals { docs: view.live_docs().into(), tokens: view.live_docs().into() });
                for start in view.all().starts(COLUMN_BLOCK) {
                    column.decode(start.index() / COLUMN_BLOCK, &mut block);
                    let keys = block.iter().zip((start..view.all().end).docs());
                    doc_freq += keys
                        .map(|(&key, doc)| u64::from((key == ranges[0].0) & !deleted.contains(doc)))
                        .sum::<u64>();
                }
                continue;
            }
            for doc in view.live_in(view.all())? {
                let mut keys = column.values(doc);
                let (least, greatest) = (keys.next(), keys.next_back());
                totals.count(u64::from(least.is_some()) + u64::from(greatest.is_some() && greatest != least));
                doc_freq += u64::from([least, greatest].contains(&Some(ranges[0].0)));
            }
        }
        let weight = Weight::new(
            Arc::new(FieldModel::new(Similarity::default(), totals)),
            boost,
            totals.idf(doc_freq),
        );
        Ok(Plan::Constant(Box::new(plan), weight.score(1.0, 1)))
    }

    pub(super) fn field(&self, id: FieldId) -> &'a Field {
        &self.definition.fields()[id as usize]
    }

    fn look_up_each(&self, field: &Field, terms: &[String], boost: Boost) -> Result<Vec<Lookup>> {
        terms.iter().map(|term| self.look_up(field, term, boost)).collect()
    }

    pub(super) fn look_up(&self, field: &Field, term: &str, boost: Boost) -> Result<Lookup> {
        let mut lookup = Lookup { term: term.to_owned(), entries: Default::default(), doc_freq: 0 };
        let mut approaches = SmallVec::<[_; FEW_SEGMENTS]>::with_capacity(self.scope.len());
        for view in &self.scope {
            let dictionary = view.dictionary(&field.name);
            approaches.push(dictionary.map(|dictionary| dictionary.approach(term.as_bytes())).transpose()?);
        }
        lookup.entries.reserve(self.scope.len());
        for (view, approach) in self.scope.iter().zip(&approaches) {
            let entry =
                approach.as_ref().map(|approach| approach.get(term.as_bytes())).transpose()?.flatten();
            if let (Some(approach), Some(entry), Some(_)) = (approach, entry, boost) {
                lookup.doc_freq += u64::from(view.live_doc_freq(&approach.dictionary, &entry)?);
            }
            lookup.entries.push(entry);
        }
        Ok(lookup)
    }

    pub(super) fn weight(
        &mut self,
        field: &Field,
        boost: Boost,
        doc_freqs: impl IntoIterator<Item = u64>,
    ) -> Option<Weight> {
        let (boost, model) = (boost?, self.model(field));
        if model.similarity.scripts.is_some() {
            return Some(Weight::scripted(model, boost, doc_freqs.into_iter().collect()));
        }
        let idf: f64 = doc_freqs.into_iter().map(|docs| f64::from(model.totals.idf(docs))).sum();
        Some(Weight::new(model, boost, idf as f32))
    }

    pub(super) fn model(&mut self, field: &Field) -> Arc<FieldModel> {
        if let Some((_, model)) = self.models.iter().find(|(id, _)| *id == field.id) {
            return model.clone();
        }
        let totals = self.scope.iter().map(|view| view.live_totals(&field.name));
        let totals = totals.fold(FieldTotals::default(), FieldTotals::plus);
        let model = match field.meaning() {
            Meaning::Text(text) => FieldModel::shared(&text.similarity, totals),
            _ => FieldModel::shared(&Similarity::default(), totals),
        };
        self.models.push((field.id, model.clone()));
        model
    }
}

/// The term scorer computes BM25 a block at a time, so a script needs the scorer of loose phrases.
pub(super) fn term_plan(field: &Field, lookup: Lookup, weight: Option<Weight>) -> Plan<'_> {
    if weight.as_ref().is_some_and(Weight::is_scripted) {
        return Plan::Phrase(Box::new(PhrasePlan {
            field,
            slots: vec![(0, vec![lookup])],
            slop: 0,
            weight,
            other_paths: Vec::new(),
        }));
    }
    Plan::Term(Box::new(TermPlan { field, lookup, weight }))
}
