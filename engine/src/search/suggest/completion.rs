//! The heaviest inputs of a `completion` field that start with a prefix.
//!
//! Each segment lists its matching terms with the most that they can score, and opens them best first until it has
//! enough documents. Ties go by the term and then by write order, so the layout does not show.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::sync::Arc;

use foldhash::HashSet;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::exec::{Plan, SegmentSearch};
use crate::fetch::json_at;
use crate::json::one_or_many;
use crate::mapping::{CompletionContext, CompletionInput, Definition, Field};
use crate::numbering::DocId;
use crate::query::{CompletionRequest, HitOptions, Node, Pattern, SuggestRequest, WantedContext};
use crate::search::hit_reader::HitReader;
use crate::search::response::Hit;
use crate::search::scope::Scope;
use crate::search::suggestion::SuggestionOption;
use crate::structures::{Dictionary, TermEntry};

/// The request, against one mapping.
struct Completer<'a> {
    field: &'a Field,
    asked: &'a CompletionRequest,
    size: usize,
    /// Each with the key that it was made of.
    patterns: Vec<(String, Arc<Pattern>)>,
    contexts: Vec<WantedContext<'a>>,
}

struct Found<'a> {
    option: SuggestionOption,
    term: String,
    tie: u64,
    target: SegmentSearch<'a>,
    doc: DocId,
}

/// A term that is still to be opened, or one of its documents with the context that it has. The greatest is next.
/// Scores are never negative, so their bits order as they do.
type Pending = (u32, Reverse<(u32, Option<DocId>)>, Option<(String, String)>);

pub(super) fn complete(
    scope: &Scope,
    request: &SuggestRequest,
    asked: &CompletionRequest,
) -> Result<Vec<SuggestionOption>> {
    super::field_of(scope, &request.field)?;
    let mut found = Vec::new();
    for (index, searched) in scope.indexes.iter().enumerate() {
        let Some(completer) = Completer::new(searched.snapshot.definition(), request, asked)? else {
            continue;
        };
        for view in &scope.views[searched.views.clone()] {
            let target = SegmentSearch {
                view,
                plan: &Plan::None,
                slot: 0,
                index,
                deadline: scope.deadline,
                meter: None,
            };
            found.extend(completer.best_in(target)?);
        }
    }
    found.sort_by(|a, b| {
        b.option.score.total_cmp(&a.option.score).then_with(|| (&a.term, a.tie).cmp(&(&b.term, b.tie)))
    });
    let mut texts = HashSet::default();
    found.retain(|found| !asked.skips_duplicates || texts.insert(found.option.text.clone()));
    found.truncate(request.size);
    found.sort_by(|a, b| {
        b.option.score.total_cmp(&a.option.score).then_with(|| a.option.text.cmp(&b.option.text))
    });

    let options = HitOptions { highlight: None, explain: false, ..scope.request.hits.clone() };
    let with_hit = |Found { option, target, doc, .. }| {
        let snapshot = scope.indexes[target.index].snapshot;
        let mut hit = Hit::bare(snapshot.name().into(), Some(option.score));
        let reader = HitReader::new(&options, snapshot.definition(), &Node::None, "", scope.clock)?;
        reader.read(&mut hit, &target, &mut target.view.documents(), doc)?;
        Ok(SuggestionOption { hit: Some(hit), ..option })
    };
    found.into_iter().map(with_hit).collect()
}

/// As in Lucene, a boost or a weight of 0 leaves the other alone.
fn score(weight: u32, boost: f32) -> f32 {
    if weight == 0 || boost == 0.0 { weight as f32 + boost } else { (weight as f32 * boost).min(f32::MAX) }
}

impl<'a> Completer<'a> {
    /// `None` for an index without the field.
    fn new(
        definition: &'a Definition,
        request: &SuggestRequest,
        asked: &'a CompletionRequest,
    ) -> Result<Option<Self>> {
        let Some(field) = definition.field(&request.field) else { return Ok(None) };
        let Some(completion) = field.completion() else {
            return Err(Error::argument(format!("Field [{}] is not a completion suggest field", field.name)));
        };
        let own = request.analyzer.as_ref().map(|name| definition.analyzers().analyzer(name)).transpose()?;
        let patterns = match &asked.regex {
            Some(regex) => vec![(String::new(), regex.clone())],
            None => {
                let analyzer = own.as_ref().unwrap_or(&completion.search_analyzer);
                super::analysed(analyzer, &request.text)?;
                let keys =
                    completion.keys(analyzer, &request.text)?.into_iter().filter(|key| !key.is_empty());
                keys.map(|key| asked.pattern(field.id, &key).map(|pattern| (key, pattern.into())))
                    .collect::<Result<_>>()?
            }
        };
        Ok(Some(Self {
            field,
            asked,
            size: request.size,
            patterns,
            contexts: asked.contexts_in(completion)?,
        }))
    }

    /// The best input of each of a segment's best documents.
    fn best_in<'t>(&self, target: SegmentSearch<'t>) -> Result<Vec<Found<'t>>> {
        let Some(dictionary) = target.view.dictionary(&self.field.name) else { return Ok(Vec::new()) };
        let matches = self.matching_terms(&dictionary, &target)?;
        let bound = |&(_, weight, likeness): &(TermEntry, u32, f32)| {
            let scores = self.contexts.iter().map(|wanted| score(weight, likeness + wanted.boost));
            scores.reduce(f32::max).unwrap_or(score(weight, likeness)).to_bits()
        };
        let mut pending: BinaryHeap<Pending> =
            matches.iter().map(|(&ord, found)| (bound(found), Reverse((ord, None)), None)).collect();
        let (deleted, mut found) = (target.view.deleted()?, Vec::new());
        let (mut docs, mut texts) = (HashSet::default(), HashSet::default());
        while let Some((bits, Reverse((ord, doc)), context)) =
            pending.pop().filter(|_| found.len() < self.size)
        {
            target.deadline.check()?;
            let term = dictionary.term(ord)?;
            let Some((input, &(entry, _, likeness))) = CompletionInput::of(&term).zip(matches.get(&ord))
            else {
                continue;
            };
            let Some(doc) = doc else {
                let mut holders = Vec::new();
                dictionary
                    .postings(&entry)?
                    .for_each(|doc| holders.extend((!deleted.contains(doc)).then_some(doc)));
                for doc in holders {
                    let scored = self.scored(&input, likeness, &target, doc)?;
                    pending.extend(
                        scored.map(|(score, context)| (score.to_bits(), Reverse((ord, Some(doc))), context)),
                    );
                }
                continue;
            };
            if docs.insert(doc) && (!self.asked.skips_duplicates || texts.insert(input.text.to_owned())) {
                let option = SuggestionOption {
                    context,
                    ..SuggestionOption::new(input.text.to_owned(), f32::from_bits(bits))
                };
                found.push(Found { option, term, tie: target.tie(doc)?, target, doc });
            }
        }
        Ok(found)
    }

    /// By ordinal: each term with its weight, and for a fuzzy prefix the number of bytes that it has right.
    fn matching_terms(
        &self,
        dictionary: &Dictionary,
        target: &SegmentSearch,
    ) -> Result<BTreeMap<u32, (TermEntry, u32, f32)>> {
        let mut matches = BTreeMap::new();
        for (key, pattern) in &self.patterns {
            let mut terms = dictionary.cursor();
            terms.seek(pattern.literal_prefix())?;
            while let Some(entry) =
                terms.advance()?.filter(|_| terms.term().starts_with(pattern.literal_prefix()))
            {
                target.deadline.check()?;
                let Some(start) = shortest_match(pattern, terms.term()) else { continue };
                let Some(input) = CompletionInput::of(terms.text()?) else { continue };
                let right = start.iter().zip(key.as_bytes()).take_while(|(a, b)| a == b).count();
                let likeness = if self.asked.is_fuzzy() { right as f32 } else { 0.0 };
                let best = &mut matches.entry(entry.ord).or_insert((entry, input.weight, likeness)).2;
                *best = likeness.max(*best);
            }
        }
        Ok(matches)
    }

    /// An input's score in one document, with its best context. `None` if it has none that is wanted.
    fn scored(
        &self,
        input: &CompletionInput,
        likeness: f32,
        target: &SegmentSearch,
        doc: DocId,
    ) -> Result<Option<Scored>> {
        let mut best = self.contexts.is_empty().then(|| (score(input.weight, likeness), None));
        for group in self.contexts.chunk_by(|a, b| a.context.name == b.context.name) {
            let context = group[0].context;
            let mut values: Vec<String> = input.values_in(&context.name).map(Into::into).collect();
            values.extend(values_at_path(context, target, doc)?);
            for (wanted, value) in
                group.iter().flat_map(|wanted| values.iter().map(move |value| (wanted, value)))
            {
                let score = score(input.weight, likeness + wanted.boost);
                let is_wanted =
                    if wanted.is_prefix { value.starts_with(&wanted.value) } else { *value == wanted.value };
                if is_wanted && best.as_ref().is_none_or(|best| score > best.0) {
                    best = Some((score, Some((context.name.clone(), value.clone()))));
                }
            }
        }
        Ok(best)
    }
}

type Scored = (f32, Option<(String, String)>);

/// The shortest start of a term's key that a pattern accepts.
fn shortest_match<'t>(pattern: &Pattern, term: &'t [u8]) -> Option<&'t [u8]> {
    let mut state = pattern.start();
    for (length, &byte) in term.iter().enumerate() {
        if pattern.accepts(state) {
            return Some(&term[..length]);
        }
        state = pattern.step(state, byte).filter(|_| byte != 0)?;
    }
    None
}

/// What the field at a context's `path` adds to all the inputs of a document.
fn values_at_path(context: &CompletionContext, target: &SegmentSearch, doc: DocId) -> Result<Vec<String>> {
    let Some(path) = &context.path else { return Ok(Vec::new()) };
    let found = json_at(target.view.documents().source(doc)?, path)?;
    let category = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    Ok(match context.digits {
        // What is no place puts the document in no cell.
        Some(digits) => found
            .iter()
            .flat_map(|places| CompletionContext::cells_of(places, digits).unwrap_or_default())
            .collect(),
        None => found.iter().flat_map(one_or_many).filter(|value| !value.is_null()).map(category).collect(),
    })
}
