//! The aggregations of a bucket's first documents: `top_hits`, `top_metrics` and the samplers.

use foldhash::HashSet;

use super::figures::TopDocument;
use super::members::{Batcher, Matching, Members, Visitor};
use super::pass::Share;
use super::ranked::{Group, first_members};
use super::results::{AggregationResult, BucketKey};
use super::tally::Tally;
use super::tuples::{Axis, Tuples};
use super::{ENTRY_BYTES, Run};
use crate::error::Result;
use crate::exec::{Candidate, Hit, InnerPage};
use crate::numbering::DocId;
use crate::query::aggregation::{End, Ranking, Sampler, TopHits, TopMetrics};

/// How many hits are read before their size is checked against the limit of an answer.
const HITS_AT_ONCE: usize = 128;

impl Run<'_> {
    pub(super) fn top_hits(&self, top: &TopHits, members: &dyn Members) -> Result<Vec<AggregationResult>> {
        let (searched, scores) = (members.root().searched, top.track_scores || top.ranking.needs_scores());
        let groups = first_members(members, &top.ranking, top.from + top.size, scores)?;
        let shown = groups.iter().flat_map(|group| group.first.iter().skip(top.from));
        let shown: Vec<_> = shown
            .map(|(_, hit)| Candidate { target: searched.root_place(hit.target), ..hit.clone() })
            .collect();
        let (level, mut hits) = (searched.segments().first().map_or("", |level| &level.path), Vec::new());
        for candidates in shown.chunks(HITS_AT_ONCE) {
            let read = (self.fetch)(top, level, candidates)?;
            self.spend(0, read.iter().map(bytes_of).sum())?;
            hits.extend(read);
        }
        let mut hits = hits.into_iter();
        let page = |group: &Group| InnerPage {
            total: group.total,
            max_score: group.max_score.filter(|_| top.track_scores || top.ranking.is_led_by_score()),
            hits: hits.by_ref().take(group.first.len().saturating_sub(top.from)).collect(),
        };
        Ok(groups.iter().map(page).map(AggregationResult::Hits).collect())
    }

    pub(super) fn top_metrics(
        &self,
        top: &TopMetrics,
        members: &dyn Members,
    ) -> Result<Vec<AggregationResult>> {
        let groups = first_members(members, &top.ranking, top.size, top.ranking.needs_scores())?;
        let chosen: Vec<&Candidate> =
            groups.iter().flat_map(|group| &group.first).map(|(_, first)| first).collect();
        self.spend(0, chosen.len() * (1 + top.metrics.len()) * ENTRY_BYTES)?;
        let bare = |first: &&Candidate| {
            let keys = top.ranking.keys(members.root().searched.index_of(first.target));
            let mut sort: Vec<_> =
                keys.iter().zip(&first.values).map(|(key, value)| key.to_json(value)).collect();
            sort.extend(first.score.filter(|_| keys.is_empty()).map(Into::into));
            TopDocument { sort, metrics: top.metrics.iter().map(|(name, _)| (name.clone(), None)).collect() }
        };
        let mut documents: Vec<_> = chosen.iter().map(bare).collect();
        let each_alone = Listed::new(members, chosen.len(), chosen.iter().copied().zip(0..));
        for (place, (name, source)) in top.metrics.iter().enumerate() {
            let tally = Tally::new(source, None, &each_alone, None)?;
            let mut value_of = tally.values();
            for values in tally.entries()?.chunk_by(|a, b| a.parent == b.parent) {
                let least = BucketKey::printed(value_of(values[0].key)?, source);
                self.spend(0, name.len() + least.bytes())?;
                documents[values[0].parent as usize].metrics[place].1 = Some(least);
            }
        }
        let mut documents = documents.into_iter();
        let own = |group: &Group| {
            AggregationResult::TopMetrics(documents.by_ref().take(group.first.len()).collect())
        };
        Ok(groups.iter().map(own).collect())
    }
}

/// About what a hit takes in memory.
fn bytes_of(hit: &Hit) -> usize {
    let values = hit.fields.iter().flat_map(|(_, values)| values).chain(&hit.sort);
    let values = values.map(|value| size_of_val(value) + value.as_str().map_or(0, str::len));
    let texts = hit.highlight.iter().flat_map(|(_, fragments)| fragments).chain(&hit.source).map(String::len);
    let inner = hit.inner_hits.iter().flat_map(|(_, page)| &page.hits).map(bytes_of);
    size_of::<Hit>() + values.chain(texts).chain(inner).sum::<usize>()
}

/// In each parent bucket, the members with the best scores.
pub(super) fn sample<'a>(sampler: &Sampler, parent: &'a dyn Members) -> Result<Listed<'a>> {
    let by_score = Ranking::default();
    let groups = match &sampler.variety {
        None => first_members(parent, &by_score, sampler.size, true)?,
        Some((source, most)) => {
            let axis = Axis {
                tally: Tally::new(source, None, parent, None)?,
                descending: false,
                missing: Some(End::Last),
            };
            let tuples = Tuples { members: parent, axes: vec![axis] };
            let values = tuples.count()?;
            let by_value = tuples.members(values.iter().map(|(tuple, _)| tuple).collect());
            let mut groups: Vec<_> = (0..parent.buckets()).map(|_| Group::default()).collect();
            for ((tuple, _), best) in
                values.iter().zip(first_members(&by_value, &by_score, sampler.size.min(*most), true)?)
            {
                groups[tuple[0] as usize].absorb(best);
            }
            for group in &mut groups {
                let mut seen = HashSet::default();
                group.first.retain(|(_, first)| seen.insert((first.target, first.doc)));
                group.keep(sampler.size);
            }
            groups
        }
    };
    let members = groups
        .iter()
        .zip(0..)
        .flat_map(|(group, bucket)| group.first.iter().map(move |(_, first)| (first, bucket)));
    Ok(Listed::new(parent, groups.len(), members))
}

/// Some of a parent's members, held in memory.
pub(super) struct Listed<'a> {
    parent: &'a dyn Members,
    buckets: usize,
    /// Each one's segment, number and bucket, ascending.
    members: Vec<(usize, DocId, u32)>,
}

impl<'a> Listed<'a> {
    fn new<'c>(
        parent: &'a dyn Members,
        buckets: usize,
        members: impl Iterator<Item = (&'c Candidate, u32)>,
    ) -> Self {
        let mut members: Vec<_> =
            members.map(|(member, bucket)| (member.target, member.doc, bucket)).collect();
        members.sort_unstable();
        Self { parent, buckets, members }
    }
}

impl Members for Listed<'_> {
    fn root(&self) -> &Matching<'_> {
        self.parent.root()
    }

    fn buckets(&self) -> usize {
        self.buckets
    }

    fn visit(&self, share: Share, visitor: Visitor) -> Result<()> {
        if !share.take_all() {
            return Ok(());
        }
        let own = self.members[self.members.partition_point(|member| member.0 < share.segment)..].iter();
        Batcher::run(visitor, |out| {
            own.take_while(|member| member.0 == share.segment)
                .for_each(|&(_, doc, bucket)| out.push(doc, bucket));
            Ok(())
        })
    }
}
