//! The values that are commoner in a bucket than in the background. Both counts are exact, over all live documents.

use std::collections::BTreeMap;

use super::members::{Matching, Members};
use super::pass::{Share, pass};
use super::repeats::{Member, WordCounts};
use super::results::{AggregationResult, AggregationResults, Bucket, Buckets, SetSizes, Significance, Style};
use super::tally::{Entry, Tally};
use super::{Run, repeats};
use crate::codec::doc_set::DocSet;
use crate::error::Result;
use crate::query::aggregation::{Formula, Heuristic, Key, ResolvedAggregation, Significant, Terms};

/// What the counts in a parent bucket are compared with.
struct Comparison<'a> {
    heuristic: Heuristic,
    background: &'a Matching<'a>,
    /// For each parent bucket.
    sizes: Vec<SetSizes>,
}

impl Comparison<'_> {
    /// For a value that so many documents of the background have.
    fn scored(&self, entry: Entry, background_docs: u64) -> (Entry, Significance) {
        let score = score(self.heuristic, entry.count, background_docs, self.sizes[entry.parent as usize]);
        (entry, Significance { score, background_docs })
    }
}

/// A value that is shown, with what is nested in it.
struct Shown {
    entry: Entry,
    significance: Significance,
    value: Key,
    aggregations: AggregationResults,
}

impl Run<'_> {
    pub(super) fn significant(
        &self,
        significant: &Significant,
        children: &[ResolvedAggregation],
        members: &dyn Members,
    ) -> Result<Vec<AggregationResult>> {
        let (terms, searched) = (&significant.terms, members.root().searched);
        let everything = Matching::everything(searched)?;
        let filtered = significant.background.as_ref().map(|query| searched.matching(query)).transpose()?;
        let filtered = filtered.map(|sets| Matching::new(searched, sets));
        let background = filtered.as_ref().unwrap_or(&everything);
        let background_docs = background.docs();
        let sizes = members.counts()?.into_iter().map(|docs| SetSizes { docs, background_docs }).collect();
        let comparison = Comparison { heuristic: significant.heuristic, background, sizes };
        let shown = match significant.of_words {
            true => self.significant_words(significant, members, &comparison)?,
            false => self.significant_values(terms, children, members, &everything, &comparison)?,
        };

        let empty = |&sizes| Buckets {
            sizes: Some(sizes),
            ..Buckets::new(Style::Terms { shows_error: false }, Vec::new())
        };
        let mut results: Vec<_> = comparison.sizes.iter().map(empty).collect();
        for Shown { entry, significance, value, aggregations } in shown {
            let (docs, significance, term) =
                (entry.count, Some(significance), Bucket::of_term(value, &terms.source));
            self.spend(0, term.key.as_ref().map_or(0, |key| key.bytes()))?;
            results[entry.parent as usize].buckets.push(Bucket { docs, significance, aggregations, ..term });
        }
        Ok(results.into_iter().map(AggregationResult::Buckets).collect())
    }

    /// `significant_text`, which has no children.
    fn significant_words(
        &self,
        significant: &Significant,
        members: &dyn Members,
        comparison: &Comparison,
    ) -> Result<Vec<Shown>> {
        let (terms, listed) = (&significant.terms, list(members)?);
        let counts = match significant.skips_repeats {
            true => repeats::count_words(&terms.source, members.root().searched, listed)?,
            false => count_words(terms, members, &listed)?,
        };
        let (entries, words) = frequent(terms, counts);
        let frequencies = frequencies(&words, terms, comparison.background)?;
        let scored = |entry: Entry| {
            let background_docs = frequencies[entry.key as usize];
            comparison.scored(entry, background_docs)
        };
        let shown = |(entry, significance): (Entry, _)| {
            let value = Key::Text(words[entry.key as usize].clone());
            Shown { entry, significance, value, aggregations: AggregationResults::default() }
        };
        Ok(self.best(entries.into_iter().map(scored).collect(), terms.size)?.into_iter().map(shown).collect())
    }

    /// `significant_terms`, which reads a column.
    fn significant_values(
        &self,
        terms: &Terms,
        children: &[ResolvedAggregation],
        members: &dyn Members,
        everything: &Matching,
        comparison: &Comparison,
    ) -> Result<Vec<Shown>> {
        let tally = Tally::new(&terms.source, None, members, Some(everything))?;
        let (common, mut value_of, mut candidates) =
            (tally.entries_among(comparison.background)?, tally.values(), Vec::new());
        for entry in
            tally.entries_among(members)?.into_iter().filter(|entry| entry.count >= terms.min_doc_count)
        {
            if !terms.is_selective() || terms.selects(&value_of(entry.key)?) {
                let place = common.binary_search_by_key(&entry.key, |common| common.key);
                candidates.push(comparison.scored(entry, place.map_or(0, |place| common[place].count)));
            }
        }
        let chosen = self.best(candidates, terms.size)?;
        let entries: Vec<_> = chosen.iter().map(|(entry, _)| entry.clone()).collect();
        let answers = self.level(children, &tally.members(&entries))?;
        let shown = |((entry, significance), aggregations): ((Entry, _), _)| {
            Ok(Shown { value: value_of(entry.key)?, entry, significance, aggregations })
        };
        chosen.into_iter().zip(answers).map(shown).collect()
    }

    /// The `size` of each parent with the best scores above zero. Ties go to the lower key.
    fn best(&self, mut all: Vec<(Entry, Significance)>, size: usize) -> Result<Vec<(Entry, Significance)>> {
        all.retain(|(_, significance)| significance.score > 0.0);
        all.sort_unstable_by(|(a, of_a), (b, of_b)| {
            a.parent.cmp(&b.parent).then(of_b.score.total_cmp(&of_a.score)).then(a.key.cmp(&b.key))
        });
        let siblings = all.chunk_by(|(a, _), (b, _)| a.parent == b.parent);
        let chosen: Vec<_> = siblings.flat_map(|siblings| siblings.iter().take(size)).cloned().collect();
        self.spend(chosen.len(), 0).map(|()| chosen)
    }
}

/// All members, in order.
fn list(members: &dyn Members) -> Result<Vec<Member>> {
    let list = |all: &mut Vec<Member>, share: Share| {
        members.visit(share, &mut |docs, buckets| {
            all.extend(docs.iter().zip(buckets).map(|(&doc, &bucket)| (share.segment, doc, bucket)))
        })
    };
    let mut listed = pass(members, Vec::new, list, Vec::extend)?;
    listed.sort_unstable();
    Ok(listed)
}

/// Text has no column, so each word's postings are searched for the members.
fn count_words(terms: &Terms, members: &dyn Members, listed: &[Member]) -> Result<WordCounts> {
    let searched = members.root().searched;
    let count = |counts: &mut WordCounts, share: Share| {
        let (view, field) =
            (searched.segments()[share.segment], &terms.source.fields[searched.index_of(share.segment)]);
        let own = &listed[listed.partition_point(|member| member.0 < share.segment)..];
        let own = &own[..own.partition_point(|member| member.0 == share.segment)];
        let Some(dictionary) = view.dictionary(field).filter(|_| !own.is_empty() && share.take_all()) else {
            return Ok(());
        };
        let (mut docs, mut words, mut buckets) = (DocSet::new(view.docs()), dictionary.cursor(), Vec::new());
        own.iter().for_each(|&(_, doc, _)| docs.insert(doc));
        while let Some(entry) = words.advance()? {
            searched.check_time()?;
            dictionary.postings(&entry)?.for_each(|doc| {
                if docs.contains(doc) {
                    let repeats = own[own.partition_point(|member| member.1 < doc)..].iter();
                    buckets.extend(repeats.take_while(|member| member.1 == doc).map(|member| member.2));
                }
            });
            if !buckets.is_empty() {
                let counts = counts.entry(words.text()?.to_owned()).or_default();
                buckets.drain(..).for_each(|bucket| *counts.entry(bucket).or_default() += 1);
            }
        }
        Ok(())
    };
    pass(members, BTreeMap::new, count, |all, more| {
        for (word, more) in more {
            let counts = all.entry(word).or_default();
            more.into_iter().for_each(|(bucket, count)| *counts.entry(bucket).or_default() += count);
        }
    })
}

/// The words that are frequent enough in some bucket, ascending, and their counts by their places in that list.
fn frequent(terms: &Terms, counts: WordCounts) -> (Vec<Entry>, Vec<String>) {
    let (mut entries, mut words) = (Vec::new(), Vec::new());
    for (word, mut counts) in counts {
        counts.retain(|_, count| *count >= terms.min_doc_count);
        if !counts.is_empty() && terms.selects(&Key::Text(word.clone())) {
            entries.extend(
                counts.into_iter().map(|(parent, count)| Entry::counted(parent, words.len() as u64, count)),
            );
            words.push(word);
        }
    }
    (entries, words)
}

/// How many documents of the background have each word.
fn frequencies(words: &[String], terms: &Terms, background: &Matching) -> Result<Vec<u64>> {
    let (searched, mut counts) = (background.searched, vec![0; words.len()]);
    for segment in background.segments() {
        let field = &terms.source.fields[searched.index_of(segment)];
        let Some(dictionary) = searched.segments()[segment].dictionary(field) else { continue };
        let docs = background.set(segment);
        for (word, count) in words.iter().zip(&mut counts) {
            searched.check_time()?;
            if let Some(entry) = dictionary.get(word.as_bytes())? {
                dictionary.postings(&entry)?.for_each(|doc| *count += u64::from(docs.contains(doc)));
            }
        }
    }
    Ok(counts)
}

/// Of a term that `here` documents of a bucket have, and `there` of the background.
fn score(heuristic: Heuristic, here: u64, there: u64, sizes: SetSizes) -> f64 {
    let [here, there, bucket, background] =
        [here, there, sizes.docs, sizes.background_docs].map(|count| count as f64);
    // The table of all documents, by whether they have the term and whether they are in the bucket.
    let (having, all) =
        if heuristic.is_superset { (there, background) } else { (there + here, background + bucket) };
    let (lacking, outside) = (all - having, all - bucket);
    let (elsewhere, lacking_here) = (having - here, bucket - here);
    let lacking_elsewhere = outside - elsewhere;
    match heuristic.formula {
        Formula::Jlh => {
            let (share, usual) = (here / bucket, there.max(1.0) / background);
            (share - usual) * (share / usual)
        }
        Formula::Percentage if there == 0.0 => 0.0,
        Formula::Percentage => here / there,
        Formula::Gnd if here == having && here == bucket => 1.0,
        Formula::Gnd => (-(having.max(bucket).ln() - here.ln()) / (all.ln() - having.min(bucket).ln())).exp(),
        _ if !heuristic.with_negatives && here / bucket < elsewhere / outside => 0.0,
        Formula::ChiSquare => {
            all * (here * lacking_elsewhere - lacking_here * elsewhere).powi(2)
                / (bucket * having * lacking * outside)
        }
        Formula::MutualInformation => {
            let bits = |cell: f64, row: f64, column: f64| {
                if cell == 0.0 { 0.0 } else { cell / all * (all * cell / (row * column)).log2() }
            };
            bits(lacking_elsewhere, lacking, outside)
                + bits(lacking_here, lacking, bucket)
                + bits(elsewhere, having, outside)
                + bits(here, having, bucket)
        }
    }
}
