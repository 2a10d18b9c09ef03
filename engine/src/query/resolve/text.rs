//! Analysed text to terms and phrases: the `match` family.

use std::sync::Arc;

use super::exact::searchable;
use super::fields::{Queried, forgiving};
use super::{Resolver, sorted_set};
use crate::analysis::{Analyzer, Span, Tokens};
use crate::error::{Error, Result};
use crate::mapping::{Field, Meaning};
use crate::query::limits::{self, MAX_CLAUSES};
use crate::query::node::{Node, Phrase};
use crate::query::tree::{FieldSet, MatchOptions, MatchType, Test};

impl<'a> Resolver<'a> {
    pub(super) fn match_query(&mut self, field: &str, text: &str, options: &MatchOptions) -> Result<Node> {
        let analyzer = self.named_analyzer(options.analyzer.as_deref())?;
        let Some(target) = self.target(field)? else { return Ok(Node::None) };
        let node = self.whole_match(target, text, analyzer.as_deref(), options);
        Ok(forgiving(node, options.lenient == Some(true))?.unwrap_or(Node::None))
    }

    pub(super) fn multi_match(
        &mut self,
        fields: &FieldSet,
        text: &str,
        options: &MatchOptions,
    ) -> Result<Node> {
        let analyzer = self.named_analyzer(options.analyzer.as_deref())?;
        let targets = self.targets(&fields.fields, options.lenient)?;
        let node = self.across(&targets, fields.tie_breaker, |this, target| {
            this.whole_match(target, text, analyzer.as_deref(), options)
        })?;
        Ok(node.unwrap_or(Node::None))
    }

    pub(super) fn named_analyzer(&self, name: Option<&str>) -> Result<Option<Arc<Analyzer>>> {
        name.map(|name| self.definition.analyzers().analyzer(name)).transpose()
    }

    fn whole_match(
        &mut self,
        target: Queried,
        text: &str,
        analyzer: Option<&Analyzer>,
        options: &MatchOptions,
    ) -> Result<Option<Node>> {
        Ok(match self.analysed(target, text, analyzer, options)? {
            Some(node) => Some(options.minimum_should_match.apply(node)),
            None => options.empty_matches_all.then_some(Node::All),
        })
    }

    /// The query for a text in one field, or `None` if the text has no tokens.
    pub(super) fn analysed(
        &mut self,
        target: Queried,
        text: &str,
        analyzer: Option<&Analyzer>,
        options: &MatchOptions,
    ) -> Result<Option<Node>> {
        if options.kind == MatchType::PhrasePrefix {
            text_field(target)?;
        }
        let Some(analyzer) = analyzer.or(search_analyzer(target)) else {
            return self.word(target, text, options.kind == MatchType::WordsPrefix, options).map(Some);
        };
        let mut tokens = std::mem::take(&mut self.tokens);
        analyzer.analyze(text, &mut tokens);
        let node = self.tokens_query(target, text, &tokens, options);
        self.tokens = tokens;
        node
    }

    fn tokens_query(
        &mut self,
        target: Queried,
        text: &str,
        tokens: &Tokens,
        options: &MatchOptions,
    ) -> Result<Option<Node>> {
        let spans = tokens.spans();
        let (Some(first), Some(last)) = (spans.first(), spans.last()) else { return Ok(None) };
        let has_prefix =
            options.kind == MatchType::WordsPrefix && (options.starred || last.end as usize == text.len());
        let one_position = first.position == last.position;
        if options.kind == MatchType::PhrasePrefix || (options.kind == MatchType::Phrase && !one_position) {
            return self.phrase(text_field(target)?, tokens, options).map(Some);
        }
        if one_position {
            return self.position(target, tokens, spans, has_prefix, options).map(Some);
        }
        let clauses = by_position(spans).map(|slot| {
            self.position(target, tokens, slot, has_prefix && slot[0].position == last.position, options)
        });
        Ok(Some(options.operator.join(clauses.collect::<Result<_>>()?)))
    }

    /// The query for the tokens at one position.
    fn position(
        &mut self,
        target: Queried,
        tokens: &Tokens,
        slot: &[Span],
        is_prefix: bool,
        options: &MatchOptions,
    ) -> Result<Node> {
        if let [span] = slot {
            return self.word(target, tokens.term(span), is_prefix, options);
        }
        limits::check_clauses(slot.len())?;
        let terms = slot_terms(tokens, slot);
        match target {
            Queried::Field(field) if field.is_text() => {
                self.leaf(Node::Synonyms { field: searchable(field)?.id, terms })
            }
            _ => self.test(target, &Test::Terms(terms), None),
        }
    }

    fn word(&mut self, target: Queried, word: &str, is_prefix: bool, options: &MatchOptions) -> Result<Node> {
        match options.fuzziness {
            _ if is_prefix => self.test(target, &Test::prefix(word.into(), false), None),
            Some(fuzziness) => {
                let test = Test::Fuzzy { term: word.into(), fuzziness, expansion: options.expansion };
                self.test(target, &test, None)
            }
            None => self.term(target, word),
        }
    }

    fn phrase(&mut self, field: &Field, tokens: &Tokens, options: &MatchOptions) -> Result<Node> {
        let spans = tokens.spans();
        if spans.len() > MAX_CLAUSES {
            return Err(Error::limit("a phrase has more words than the limit of 1,024 (max_clause_count)")
                .past("max_clause_count"));
        }
        let start = spans.first().map_or(0, |span| span.position);
        let slots = by_position(spans).map(|slot| (slot[0].position - start, slot_terms(tokens, slot)));
        let expansions = options.expansion.max_expansions.min(MAX_CLAUSES);
        self.leaf(Node::Phrase(Phrase {
            field: field.id,
            slots: slots.collect(),
            slop: options.slop,
            prefix_expansions: (options.kind == MatchType::PhrasePrefix).then_some(expansions),
        }))
    }
}

pub(super) fn search_analyzer(target: Queried<'_>) -> Option<&Analyzer> {
    let Queried::Field(field) = target else { return None };
    if let Meaning::Text(text) = field.meaning() { Some(&text.search_analyzer) } else { None }
}

fn text_field(target: Queried<'_>) -> Result<&Field> {
    match target {
        Queried::Field(field) if field.is_text() => searchable(field),
        _ => Err(Error::argument(format!(
            "this phrase query needs a text field, and {:?} is not one",
            target.name()
        ))),
    }
}

fn by_position(spans: &[Span]) -> impl Iterator<Item = &[Span]> {
    spans.chunk_by(|a, b| a.position == b.position)
}

fn slot_terms(tokens: &Tokens, slot: &[Span]) -> Vec<String> {
    sorted_set(slot.iter().map(|span| tokens.term(span).into()).collect())
}
