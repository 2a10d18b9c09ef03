//! The parts of a search that shape its reply: fields, groups, slices and the weights of indexes.

use serde_json::Value;

use super::SearchRequest;
use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::query::collapse::Collapse;
use crate::query::hit_options::{ScriptField, ValueOrigin, WantedField};
use crate::query::nested::InnerHits;
use crate::query::options::{check_boost, scalar};
use crate::query::slice::Slice;
use crate::query::suggest::{SuggestRequest, Suggester};
use crate::query::tree::{Kind, Query, Test};
use crate::script::Script;

impl SearchRequest {
    /// Gives each hit the values of these fields, in [`Hit::fields`](crate::Hit::fields), as the mapping reads them
    /// from the source. `*` stands for anything, and `format` is for dates.
    pub fn field(mut self, pattern: impl Into<String>, format: Option<&str>) -> Self {
        self.hits.fields.push(WantedField::new(pattern, format, ValueOrigin::Source));
        self
    }

    /// [`Self::field`], from the columns: the values come sorted, and no source is read for them.
    pub fn docvalue_field(mut self, pattern: impl Into<String>, format: Option<&str>) -> Self {
        self.hits.fields.push(WantedField::new(pattern, format, ValueOrigin::Column));
        self
    }

    /// Gives each hit a field with what a script makes of `doc` and `params._source`.
    pub fn script_field(mut self, name: impl Into<String>, script: Script) -> Result<Self> {
        script.check_variables(ScriptField::VARIABLES)?;
        self.hits.script_fields.push(ScriptField { name: name.into(), script, ignores_failure: false });
        Ok(self)
    }

    /// Gives each hit the scores of its [named queries](Query::named).
    pub fn named_query_scores(mut self, named_scores: bool) -> Self {
        self.hits.named_scores = named_scores;
        self
    }

    /// Keeps the first hit for each value of a keyword or number. Each of `inner_hits` lists more of its group.
    pub fn collapse(self, field: impl Into<String>, inner_hits: impl IntoIterator<Item = InnerHits>) -> Self {
        let collapse = Collapse { field: field.into(), inner_hits: inner_hits.into_iter().collect() };
        Self { collapse: Some(collapse), ..self }
    }

    /// Adds a suggester, whose result has this name. It fails on an option that the suggester does not take.
    pub fn suggest(mut self, name: &str, suggester: Suggester) -> Result<Self> {
        self.suggesters.retain(|earlier| earlier.name != name);
        self.suggesters.push(suggester.into_request(name)?);
        Ok(self)
    }

    /// Searches one of `max` disjoint parts of the documents, counted from 0.
    pub fn slice(self, id: u32, max: u32) -> Result<Self> {
        Ok(Self { slice: Some(Slice::new(id, max)?), ..self })
    }

    /// Multiplies the scores in the indexes that a name or pattern matches, unless an earlier one does.
    pub fn boost_index(mut self, pattern: impl Into<String>, boost: f32) -> Result<Self> {
        self.index_boosts.push((pattern.into(), check_boost(boost)?));
        Ok(self)
    }

    /// Considers only this many matches of each index: the first in write order. 0 is no limit.
    pub fn terminate_after(self, matches: usize) -> Self {
        Self { terminate_after: Some(matches).filter(|&matches| matches > 0), ..self }
    }

    pub(super) fn read_reply(&mut self, body: &mut Object) -> Result<()> {
        self.collapse = body.get("collapse").map(|collapse| Collapse::read(collapse, 0)).transpose()?;
        self.suggesters = body.get("suggest").map(SuggestRequest::read_all).transpose()?.unwrap_or_default();
        // As in Elasticsearch, a body that asks for nothing but suggestions has no hits.
        let has_query = ["query", "knn", "retriever"].into_iter().any(|key| body.get(key).is_some());
        if !self.suggesters.is_empty() && !has_query && !self.has_aggregations() {
            self.query = Query::of(Kind::None);
        }
        self.slice = body.get("slice").map(Slice::read).transpose()?;
        self.terminate_after = body.count("terminate_after")?.filter(|&matches| matches > 0);
        for group in body.get("indices_boost").map(json::one_or_many).unwrap_or_default() {
            for (pattern, boost) in json::entries("indices_boost", group)? {
                let boost = scalar(boost).and_then(|boost| boost.parse().ok());
                let boost = boost.ok_or_else(|| Error::syntax("[indices_boost] a boost must be a number"))?;
                self.index_boosts.push((pattern.clone(), check_boost(boost)?));
            }
        }
        Ok(())
    }

    /// The search for the hits whose `field` has this value. `null` stands for none.
    pub(crate) fn for_group(&self, field: &str, value: &Value, asked: &InnerHits) -> Self {
        let member = match scalar(value) {
            Some(value) => Query::of(Kind::Field { field: field.into(), test: Test::Term(value) }),
            None => Query::bool().must_not(Query::of(Kind::Exists(field.into()))).build(),
        };
        let filter =
            self.post_filter.iter().cloned().fold(Query::bool().filter(member), |all, own| all.filter(own));
        Self {
            post_filter: Some(filter.build()),
            min_score: self.min_score,
            from: asked.from,
            size: asked.size,
            original_size: Some(self.ranked_size()),
            sort: asked.sort.clone(),
            track_total_hits: Some(u64::MAX),
            track_scores: asked.track_scores,
            hits: asked.hits.clone(),
            collapse: asked.collapse.clone(),
            slice: self.slice.clone(),
            index_boosts: self.index_boosts.clone(),
            routing: self.routing.clone(),
            shards: self.shards.clone(),
            search_type: self.search_type,
            timeout: self.timeout,
            supervision: self.supervision.clone(),
            threads: self.threads,
            ..Self::new(self.query.clone())
        }
    }
}
