//! How many members of each bucket have each value, or a value in each step of a histogram.
//!
//! What is counted gets a number that is the same in every segment, so one table serves them all.

use std::cmp::Ordering;
use std::ops::RangeInclusive;
use std::sync::Arc;

use super::computed;
use super::members::{Matching, Members, Visitor};
use super::pass::{Share, pass};
use super::steps::Steps;
use super::table::Table;
use super::values::Values;
use crate::error::Result;
use crate::numbering::DocId;
use crate::query::aggregation::{Interval, Key, ValueSource};
use crate::segment::{JoinedTerms, TermHome, TermReader, TermSources};
use crate::structures::Dictionary;

/// The parent bucket of the counts over all documents; see [`Tally::entries`].
pub(super) const EVERYWHERE: u32 = u32::MAX;

/// Reading a term takes about as long as counting this many documents in a column.
const DOCS_PER_TERM: u32 = 8;

pub(super) struct Tally<'a> {
    source: &'a ValueSource,
    members: &'a dyn Members,
    everything: Option<&'a Matching<'a>>,
    numbering: Numbering<'a>,
    /// No number is outside these.
    numbers: RangeInclusive<u64>,
}

enum Numbering<'a> {
    /// A number's key.
    Keys,
    /// A keyword's ordinal in the only segment, or else its number among those of all.
    Terms(TermSources<'a>, Option<Arc<JoinedTerms>>),
    Steps(Steps<'a>),
    /// A computed text's place among these.
    Texts(Vec<String>),
}

impl Numbering<'_> {
    /// How many texts it has numbered.
    fn terms(&self) -> u64 {
        match self {
            Self::Terms(terms, joined) => {
                joined.as_ref().map_or(terms.size(), |joined| joined.homes.len() as u64)
            }
            Self::Texts(texts) => texts.len() as u64,
            Self::Keys | Self::Steps(_) => 0,
        }
    }
}

/// A key in a parent bucket.
#[derive(Clone)]
pub(super) struct Entry {
    pub parent: u32,
    /// Sorts as the value or the step does.
    pub key: u64,
    pub count: u64,
    number: u64,
}

impl Entry {
    pub fn empty(parent: u32, key: u64) -> Self {
        Self::counted(parent, key, 0)
    }

    /// One that no [`Tally`] made.
    pub fn counted(parent: u32, key: u64, count: u64) -> Self {
        Self { parent, key, count, number: 0 }
    }
}

impl<'a> Tally<'a> {
    /// Of values, or of the steps of an interval. `everything` has the members in it, and is counted too.
    pub fn new(
        source: &'a ValueSource,
        interval: Option<&'a Interval>,
        members: &'a dyn Members,
        everything: Option<&'a Matching<'a>>,
    ) -> Result<Self> {
        let widest = everything.map_or(members, |everything| everything);
        let (numbers, numbering) = match interval {
            Some(interval) => {
                let steps =
                    Steps::new(interval, source, Values::bounds(source, widest)?, widest.root().docs());
                (steps.numbers.clone(), Numbering::Steps(steps))
            }
            None if source.kind.is_some() => (Values::bounds(source, widest)?, Numbering::Keys),
            None if source.computed.is_some() => {
                let texts = computed::texts(source, widest)?;
                (0..=texts.len() as u64, Numbering::Texts(texts))
            }
            None => {
                let terms = term_sources(source, widest);
                let joined = join_terms(&terms, source, widest)?;
                let numbering = Numbering::Terms(terms, joined);
                (0..=numbering.terms().saturating_sub(1), numbering)
            }
        };
        Ok(Self { source, members, everything, numbering, numbers })
    }

    /// How many different values each bucket has.
    pub fn distinct(source: &ValueSource, members: &dyn Members) -> Result<Vec<u64>> {
        let tally = Tally::new(source, None, members, None)?;
        let mut segments = 0..members.root().searched.segments().len();
        if !segments.is_empty() && segments.all(|segment| tally.whole_dictionary(members, segment).is_some())
        {
            return Ok(vec![tally.numbering.terms()]);
        }
        let mut counts = vec![0; members.buckets()];
        for ((parent, _), _) in tally.count(members)?.into_counts() {
            counts[parent as usize] += 1;
        }
        Ok(counts)
    }

    /// By parent bucket, then by key. Those of `everything` come last, under [`EVERYWHERE`].
    pub fn entries(&self) -> Result<Vec<Entry>> {
        let mut entries = self.entries_among(self.members)?;
        if let Some(everything) = self.everything {
            entries.extend(
                self.entries_among(everything)?
                    .into_iter()
                    .map(|entry| Entry { parent: EVERYWHERE, ..entry }),
            );
        }
        Ok(entries)
    }

    /// The same for its members alone, or for any documents of `everything`.
    pub fn entries_among(&self, members: &dyn Members) -> Result<Vec<Entry>> {
        let mut counts = self.count(members)?.into_counts();
        counts.sort_unstable();
        let entry = |((parent, number), count)| Entry { parent, key: self.key(number), count, number };
        Ok(counts.into_iter().map(entry).collect())
    }

    pub fn key(&self, number: u64) -> u64 {
        if let Numbering::Steps(steps) = &self.numbering { steps.key(number) } else { number }
    }

    /// The key of a term, or else that which it would have.
    pub fn search(&self, term: &str) -> Result<Result<u64, u64>> {
        let (mut low, mut high) = (0, self.numbering.terms());
        let (mut value_of, wanted) = (self.values(), Key::Text(term.into()));
        while low < high {
            let middle = low.midpoint(high);
            match value_of(middle)?.cmp(&wanted) {
                Ordering::Less => low = middle + 1,
                Ordering::Equal => return Ok(Ok(middle)),
                Ordering::Greater => high = middle,
            }
        }
        Ok(Err(low))
    }

    /// Gives the values that entries' keys stand for, most quickly in ascending order.
    pub fn values(&self) -> impl FnMut(u64) -> Result<Key> + use<'_, 'a> {
        let mut terms: Option<(TermReader, _)> = match &self.numbering {
            Numbering::Terms(terms, joined) => Some((terms.reader(), joined.as_deref())),
            Numbering::Keys | Numbering::Steps(_) | Numbering::Texts(_) => None,
        };
        move |key| {
            if let Numbering::Texts(texts) = &self.numbering {
                return Ok(Key::Text(texts.get(key as usize).cloned().unwrap_or_default()));
            }
            let Some((reader, joined)) = &mut terms else { return Ok(Key::Number(key)) };
            let home = joined.and_then(|joined| joined.homes.get(key as usize).copied());
            Ok(Key::Text(reader.term(home.unwrap_or((0, key as u32)))?.into()))
        }
    }

    /// A bucket for each of these entries.
    pub fn members<'t>(&'t self, entries: &[Entry]) -> impl Members + use<'t, 'a> {
        self.members_with(entries, Rest::Dropped)
    }

    /// The same, and perhaps one for the rest.
    pub fn members_with<'t>(&'t self, entries: &[Entry], rest: Rest) -> impl Members + use<'t, 'a> {
        let mut buckets = self.table(self.members);
        for (entry, bucket) in entries.iter().zip(1..).filter(|(entry, _)| entry.count > 0) {
            buckets.add(entry.parent, entry.number, bucket);
        }
        Chosen { tally: self, count: entries.len(), rest, buckets }
    }

    fn table(&self, members: &dyn Members) -> Table {
        Table::new(members.buckets(), &self.numbers, members.root().docs())
    }

    fn count(&self, members: &dyn Members) -> Result<Table> {
        let count = |table: &mut Table, share: Share| {
            let docs = members.root().searched.segments()[share.segment].docs();
            if let Some(dictionary) = self.whole_dictionary(members, share.segment)
                && dictionary.len() <= docs / DOCS_PER_TERM
            {
                return if share.take_all() {
                    self.copy_counts(dictionary, share.segment, table)
                } else {
                    Ok(())
                };
            }
            let renumber = |keys: &mut [u64]| self.renumber(share.segment, keys);
            self.open(members, share)?
                .visit_unordered(share, Some(&renumber), |parents, numbers| table.count(parents, numbers))
        };
        pass(members, || self.table(members), count, Table::absorb)
    }

    /// A segment's terms, if they and their counts are just those of the members there.
    fn whole_dictionary<'m>(&self, members: &'m dyn Members, segment: usize) -> Option<Dictionary<'m>> {
        let is_plain = matches!(self.numbering, Numbering::Terms(..)) && self.source.missing.is_none();
        let searched = members.root().searched;
        let view = searched.segments().get(segment).filter(|_| is_plain && members.has_all_of(segment))?;
        let field = view.field(&self.source.fields[searched.index_of(segment)])?;
        field.as_terms().and(field.dictionary(view.input()))
    }

    fn copy_counts(&self, dictionary: Dictionary, segment: usize, table: &mut Table) -> Result<()> {
        let (counts, mut numbers): (_, Vec<u64>) =
            (dictionary.doc_freqs()?, (0..dictionary.len().into()).collect());
        self.renumber(segment, &mut numbers);
        numbers.into_iter().zip(counts).for_each(|(number, count)| table.add(0, number, count.into()));
        Ok(())
    }

    /// Visits members with the numbers of their values, each once.
    pub fn visit(
        &self,
        members: &dyn Members,
        share: Share,
        visitor: impl FnMut(&[DocId], &[u32], &[u64]),
    ) -> Result<()> {
        let renumber = |keys: &mut [u64]| self.renumber(share.segment, keys);
        self.open(members, share)?.visit_distinct(share, &renumber, visitor)
    }

    fn open<'m>(&'m self, members: &'m dyn Members, share: Share) -> Result<Values<'m>> {
        let values = Values::open(self.source, members, share.segment)?;
        Ok(if let Numbering::Texts(texts) = &self.numbering { values.among(texts) } else { values })
    }

    fn renumber(&self, segment: usize, keys: &mut [u64]) {
        match &self.numbering {
            Numbering::Keys | Numbering::Terms(_, None) | Numbering::Texts(_) => {}
            Numbering::Terms(_, Some(joined)) => {
                let numbers = &joined.numbers[segment][..];
                keys.iter_mut()
                    .for_each(|key| *key = numbers.get(*key as usize).map_or(0, |&number| number.into()));
            }
            Numbering::Steps(steps) => steps.renumber(keys),
        }
    }
}

fn term_sources<'a>(source: &'a ValueSource, members: &'a dyn Members) -> TermSources<'a> {
    let searched = members.root().searched;
    let fields = searched.segments().iter().enumerate();
    let fields =
        fields.map(|(place, view)| (&*view.segment, source.fields[searched.index_of(place)].as_str()));
    let extra = if let Some(Key::Text(missing)) = &source.missing { Some(missing.as_str()) } else { None };
    TermSources { fields: fields.collect(), extra }
}

/// Joins all the terms, unless the members are so few that finding theirs first is quicker.
fn join_terms(
    terms: &TermSources,
    source: &ValueSource,
    members: &dyn Members,
) -> Result<Option<Arc<JoinedTerms>>> {
    if terms.fields.len() <= 1 && terms.extra.is_none() {
        return Ok(None);
    }
    if let Some(known) = terms.known() {
        return Ok(Some(known));
    }
    if terms.size() <= 2 * members.root().docs() {
        return terms.join_all().map(Some);
    }
    let collect = |used: &mut Vec<TermHome>, share: Share| {
        let home = |&ord: &u64| (share.segment as u32, ord as u32);
        Values::open(source, members, share.segment)?
            .visit(share, |_, _, ords| used.extend(ords.iter().map(home)))
    };
    let mut used = pass(members, Vec::new, collect, Vec::extend)?;
    used.sort_unstable();
    used.dedup();
    Ok(Some(Arc::new(terms.join(used.into_iter())?)))
}

/// What becomes of the members whose values were not chosen.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Rest {
    Dropped,
    /// They stay, in a last bucket. Documents that follow each other are read a block at a time, which can be
    /// quicker than reading fewer.
    Pooled,
}

const LEFT_OUT: u32 = 0;

struct Chosen<'t, 'a> {
    tally: &'t Tally<'a>,
    count: usize,
    rest: Rest,
    /// One more than the bucket of each parent and number that has one, and else [`LEFT_OUT`].
    buckets: Table,
}

impl Members for Chosen<'_, '_> {
    fn root(&self) -> &Matching<'_> {
        self.tally.members.root()
    }

    fn buckets(&self) -> usize {
        self.count + usize::from(self.rest == Rest::Pooled)
    }

    fn visit(&self, share: Share, visitor: Visitor) -> Result<()> {
        let (tally, mut kept_docs, mut buckets) = (self.tally, Vec::new(), Vec::new());
        tally.visit(tally.members, share, |docs, parents, numbers| {
            self.buckets.look_up(parents, numbers, &mut buckets);
            if self.rest == Rest::Pooled
                || buckets.iter().fold(true, |all, &bucket| all & (bucket != LEFT_OUT))
            {
                let pool = self.count as u32;
                buckets.iter_mut().for_each(|bucket| *bucket = bucket.wrapping_sub(1).min(pool));
                return visitor(docs, &buckets);
            }
            kept_docs.resize(docs.len(), DocId::FIRST);
            let (kept_docs, buckets, mut kept) =
                (&mut kept_docs[..docs.len()], &mut buckets[..docs.len()], 0);
            // Without branches, since whether a member stays is as good as random.
            for (at, &doc) in docs.iter().enumerate() {
                let bucket = buckets[at];
                (kept_docs[kept], buckets[kept]) = (doc, bucket.wrapping_sub(1));
                kept += usize::from(bucket != LEFT_OUT);
            }
            visitor(&kept_docs[..kept], &buckets[..kept]);
        })
    }
}
