//! Makes a plan's scorer for one segment, leaving out the clauses that cannot match there.

use super::Boxed;
use super::conjunction::Conjunction;
use super::constant::{All, Bits, Constant, MinScore};
use super::disjunction::Disjunction;
use super::feature::Feature;
use super::listed::List;
use super::loose::{Frequencies, LoosePhrase};
use super::nested::Nested;
use super::numbers::Numbers;
use super::phrase::ExactPhrase;
use super::points::Points;
use super::scoring::Scoring;
use super::term::TermScorer;
use super::union::Union;
use crate::bm25::Weight;
use crate::codec::number::NumberKind;
use crate::error::Result;
use crate::exec::Deadline;
use crate::exec::plan::{Lookup, NestedPlan, PhrasePlan, Plan};
use crate::fields::text::Norms;
use crate::mapping::Field;
use crate::query::ScoreMode;
use crate::segment::Segment;
use crate::structures::Postings;

#[derive(Clone, Copy)]
pub(in crate::exec) struct Context<'a> {
    pub segment: &'a Segment,
    /// The segment's place in the plan's scope.
    pub slot: usize,
    /// Without this, every match scores 0, whatever weights the plan has.
    pub scores: bool,
    pub deadline: Deadline<'a>,
}

type Built<'a> = Result<Option<Boxed<'a>>>;

impl<'a> Context<'a> {
    /// `None` if nothing in the segment matches.
    pub fn scorer(self, plan: &'a Plan) -> Built<'a> {
        let (docs, unscored) = (self.segment.docs(), Self { scores: false, ..self });
        Ok(match plan {
            Plan::None => None,
            Plan::All => Some(Box::new(All(docs))),
            Plan::Term(term) => self.term(term.field, &term.lookup, term.weight.as_ref())?,
            Plan::Phrase(phrase) => self.phrase(phrase)?,
            Plan::Numbers { field, ranges } => {
                let column =
                    field.number_kind().map(|kind| self.segment.numbers(&field.name, kind)).transpose()?;
                column.flatten().map(|column| Box::new(Numbers::new(column, ranges, docs)) as Boxed)
            }
            Plan::Points { field, area } => {
                let column = self.segment.numbers(&field.name, NumberKind::Unsigned)?;
                column.map(|column| Box::new(Points::new(column, area, docs)) as Boxed)
            }
            Plan::Feature(plan) => {
                let found = self.segment.ordinals(&plan.field.name)?.zip(plan.tables[self.slot].as_ref());
                found.map(|(column, table)| match self.scores {
                    true => Box::new(Feature::new(column, table, docs)) as Boxed,
                    false => Box::new(Numbers::new(column, &table.ordinals, docs)),
                })
            }
            Plan::Listed(plan) => {
                plan.in_segment(self.segment, self.slot, self.deadline)?.map(|(list, boost)| {
                    Box::new(List { list, boost: if self.scores { boost } else { 0.0 } }) as Boxed
                })
            }
            Plan::Set(set, gathered) => {
                let docs = match gathered[self.slot].get() {
                    Some(docs) => docs,
                    None => set
                        .gather(self.segment, self.deadline)
                        .map(|docs| gathered[self.slot].get_or_init(|| docs))?,
                };
                Some(docs.count())
                    .filter(|&count| count > 0)
                    .map(|count| Box::new(Bits { docs, count }) as Boxed)
            }
            Plan::Bool { required, optional, excluded, minimum } => {
                self.boolean(required, optional, excluded, *minimum)?
            }
            Plan::DisMax { clauses, tie_breaker } => match self.each(clauses)? {
                clauses if self.scores && clauses.len() > 1 => {
                    Some(Box::new(Union::new(clauses, 1, *tie_breaker)))
                }
                clauses => any_of(clauses),
            },
            Plan::Constant(inner, _) if !self.scores => self.scorer(inner)?,
            Plan::Constant(inner, score) => {
                unscored.scorer(inner)?.map(|inner| Box::new(Constant(inner, score.abs())) as Boxed)
            }
            Plan::MinScore(inner, least) => Self { scores: true, ..self }
                .scorer(inner)?
                .map(|inner| Box::new(MinScore(inner, *least)) as Boxed),
            Plan::Computed(plan) if !self.scores && plan.keeps_all() => self.scorer(plan.query())?,
            Plan::Computed(plan) => self.computed(plan)?.map(|listed| Box::new(listed) as Boxed),
            Plan::Nested(nested) => self.nested(nested)?,
        })
    }

    fn nested(self, plan: &'a NestedPlan) -> Built<'a> {
        let Some((descent, slot)) = &plan.descents[self.slot] else { return Ok(None) };
        let mode = if self.scores { plan.score_mode } else { ScoreMode::None };
        let below = Self { segment: descent.objects, slot: *slot, scores: mode != ScoreMode::None, ..self };
        Ok(below.scorer(&plan.objects)?.map(|objects| Box::new(Nested::new(objects, descent, mode)) as Boxed))
    }

    fn each(self, plans: &'a [Plan]) -> Result<Vec<Boxed<'a>>> {
        plans.iter().filter_map(|plan| self.scorer(plan).transpose()).collect()
    }

    fn boolean(
        self,
        required: &'a [Plan],
        optional: &'a [Plan],
        excluded: &'a [Plan],
        minimum: usize,
    ) -> Built<'a> {
        let required =
            required.iter().map(|plan| self.scorer(plan).transpose()).collect::<Option<Result<Vec<_>>>>();
        let Some(mut required) = required.transpose()? else { return Ok(None) };
        let mut optional = if minimum > 0 || self.scores { self.each(optional)? } else { Vec::new() };
        if optional.len() < minimum {
            return Ok(None);
        }
        match minimum {
            0 => {}
            1 => required.extend(any_of(std::mem::take(&mut optional))),
            _ => required.push(Box::new(Union::new(std::mem::take(&mut optional), minimum, 1.0))),
        }
        Ok(self.all_of(required, optional, Self { scores: false, ..self }.each(excluded)?))
    }

    fn all_of(
        self,
        mut required: Vec<Boxed<'a>>,
        optional: Vec<Boxed<'a>>,
        excluded: Vec<Boxed<'a>>,
    ) -> Option<Boxed<'a>> {
        if required.is_empty() || required.len() + optional.len() + excluded.len() == 1 {
            return required.pop();
        }
        Some(Box::new(Conjunction::new(required, optional, excluded, self.segment.docs())))
    }

    fn term(self, field: &Field, lookup: &Lookup, weight: Option<&'a Weight>) -> Built<'a> {
        let Some(postings) = self.postings(field, lookup)? else { return Ok(None) };
        Ok(Some(Box::new(TermScorer::new(postings, self.scoring(field, weight, Some(&postings))?))))
    }

    pub fn postings(self, field: &Field, lookup: &Lookup) -> Result<Option<Postings<'a>>> {
        let found =
            lookup.entries[self.slot].and_then(|entry| Some((self.segment.dictionary(&field.name)?, entry)));
        found.map(|(dictionary, entry)| dictionary.postings(&entry)).transpose()
    }

    /// If every document that will be scored is in `postings`, only their norms need checking.
    pub fn scoring(
        self,
        field: &Field,
        weight: Option<&'a Weight>,
        postings: Option<&Postings>,
    ) -> Result<Option<Scoring<'a>>> {
        let Some(weight) = weight.filter(|_| self.scores) else { return Ok(None) };
        let text = self.segment.text(&field.name);
        let norms = match (text, postings) {
            (Some(text), Some(postings)) => text.norms_for(self.segment.input(), postings)?,
            (Some(text), None) => text.norms(self.segment.input())?,
            (None, _) => Norms::NONE,
        };
        Ok(Some(Scoring::new(weight, norms, weight.bounds(text.map(|text| text.basis)))))
    }

    fn phrase(self, plan: &'a PhrasePlan) -> Built<'a> {
        let is_present =
            |slot: &(u32, Vec<Lookup>)| slot.1.iter().any(|lookup| lookup.entries[self.slot].is_some());
        let is_possible = |path: &&PhrasePlan| path.slots.iter().all(is_present);
        let dictionary = self.segment.dictionary(&plan.field.name);
        let Some(dictionary) = dictionary.filter(|_| plan.paths().any(|path| is_possible(&path))) else {
            return Ok(None);
        };
        let is_scripted = plan.weight.as_ref().is_some_and(Weight::is_scripted);
        let is_plain = plan.slop == 0 && plan.other_paths.is_empty() && !is_scripted;
        if is_plain && plan.slots.len() > 1 && plan.slots.iter().all(|slot| slot.1.len() == 1) {
            let entries = plan
                .slots
                .iter()
                .filter_map(|(offset, lookups)| Some((*offset, lookups[0].entries[self.slot]?)));
            let terms =
                entries.map(|(offset, entry)| Ok((offset, dictionary.postings_with_positions(&entry)?)));
            let terms = terms.collect::<Result<Vec<_>>>()?;
            let rarest = terms.iter().map(|term| &term.1).min_by_key(|postings| postings.len());
            let scoring = self.scoring(plan.field, plan.weight.as_ref(), rarest)?;
            return Ok(Some(Box::new(ExactPhrase::new(terms, scoring))));
        }
        let mut paths = Vec::new();
        for path in plan.paths().filter(is_possible) {
            let mut slots = Vec::new();
            for (_, lookups) in &path.slots {
                let terms =
                    lookups.iter().filter_map(|lookup| self.term(plan.field, lookup, None).transpose());
                slots.extend(any_of(terms.collect::<Result<_>>()?));
            }
            paths.extend(self.all_of(slots, Vec::new(), Vec::new()));
        }
        let Some(candidates) = any_of(paths) else { return Ok(None) };
        let frequencies = Frequencies::new(plan, &dictionary, self.slot)?;
        let scoring = self.scoring(plan.field, plan.weight.as_ref(), None)?;
        Ok(Some(Box::new(LoosePhrase { candidates, frequencies, scoring, docs_scored: 0 })))
    }
}

fn any_of(mut clauses: Vec<Boxed>) -> Option<Boxed> {
    if clauses.len() > 1 { Some(Box::new(Disjunction::new(clauses))) } else { clauses.pop() }
}
