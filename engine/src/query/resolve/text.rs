//! Analysed text to terms and phrases: the `match` family.

use std::sync::Arc;

use super::exact::searchable;
use super::fields::{Queried, forgiving};
use super::{Resolver, graph, sorted_set};
use crate::analysis::{Analyzer, Span, Tokens};
use crate::error::{Error, Result};
use crate::limits::{self, MAX_CLAUSES};
use crate::mapping::{Field, Meaning};
use crate::query::matching::{FieldSet, MatchOptions, MatchType};
use crate::query::node::{Node, Phrase};
use crate::query::options::Operator;
use crate::query::tree::Test;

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

    pub(super) fn whole_match(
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
        let Some(analyzer) = analyzer.or(own_analyzer(target, options.kind)) else {
            return self.word(target, text, options.kind == MatchType::WordsPrefix, options).map(Some);
        };
        limits::check_query_text(text)?;
        let mut tokens = std::mem::take(&mut self.tokens);
        analyzer.analyze(text, &mut tokens);
        let node = self.tokens_query(target, text, &tokens, analyzer.makes_graph(&tokens), options);
        self.tokens = tokens;
        node
    }

    fn tokens_query(
        &mut self,
        target: Queried,
        text: &str,
        tokens: &Tokens,
        is_graph: bool,
        options: &MatchOptions,
    ) -> Result<Option<Node>> {
        tokens.check()?;
        let spans = tokens.spans();
        let Some(last) = spans.last() else { return Ok(None) };
        let has_prefix =
            options.kind == MatchType::WordsPrefix && (options.starred || last.end as usize == text.len());
        let node = match options.kind {
            _ if !is_graph || spans.len() == 1 => self.sequence(target, tokens, spans, has_prefix, options),
            MatchType::Phrase | MatchType::PhrasePrefix => self.graph_phrase(target, tokens, options),
            MatchType::Words | MatchType::WordsPrefix => {
                self.graph_words(target, tokens, has_prefix, options)
            }
        };
        node.map(Some)
    }

    /// The query for tokens that are taken by their positions alone.
    fn sequence(
        &mut self,
        target: Queried,
        tokens: &Tokens,
        spans: &[Span],
        has_prefix: bool,
        options: &MatchOptions,
    ) -> Result<Node> {
        let last_position = spans.last().map(|last| last.position);
        let is_last = |slot: &[Span]| slot.first().map(|first| first.position) == last_position;
        if options.kind == MatchType::PhrasePrefix || (options.kind == MatchType::Phrase && !is_last(spans)) {
            let in_field = |this: &mut Self, target: Queried| {
                this.leaf(Node::Phrase(phrase(text_field(target)?, tokens, spans, options)?))
            };
            return match self.blend.take() {
                Some(blend) => self.in_each_field(blend, in_field),
                None => in_field(self, target),
            };
        }
        if is_last(spans) {
            return self.position(target, tokens, spans, has_prefix, options);
        }
        let clauses = by_position(spans)
            .map(|slot| self.position(target, tokens, slot, has_prefix && is_last(slot), options));
        Ok(options.operator.join(clauses.collect::<Result<_>>()?))
    }

    /// One clause for each stretch of a graph, which any path through that stretch satisfies.
    fn graph_words(
        &mut self,
        target: Queried,
        tokens: &Tokens,
        has_prefix: bool,
        options: &MatchOptions,
    ) -> Result<Node> {
        let mut clauses = Vec::new();
        let mut stretches = graph::stretches(tokens.spans()).peekable();
        while let Some(stretch) = stretches.next() {
            let is_prefix = has_prefix && stretches.peek().is_none();
            if by_position(stretch).count() == 1 {
                clauses.push(self.position(target, tokens, stretch, is_prefix, options)?);
                continue;
            }
            let kind = match (options.loose_synonyms, is_prefix) {
                (true, _) => options.kind,
                (false, true) => MatchType::PhrasePrefix,
                (false, false) => MatchType::Phrase,
            };
            let whole_path = MatchOptions { kind, operator: Operator::And, slop: 0, ..options.clone() };
            let paths = graph::paths(stretch)?;
            let paths = paths.iter().map(|path| self.sequence(target, tokens, path, is_prefix, &whole_path));
            clauses.push(Node::any_of(paths.collect::<Result<_>>()?));
        }
        Ok(options.operator.join(clauses))
    }

    /// Any path through a graph, as a phrase.
    fn graph_phrase(&mut self, target: Queried, tokens: &Tokens, options: &MatchOptions) -> Result<Node> {
        let paths = graph::paths(tokens.spans())?;
        if options.kind == MatchType::Phrase && options.slop > 0 {
            let phrases = paths.iter().map(|path| self.sequence(target, tokens, path, false, options));
            return Ok(Node::any_of(phrases.collect::<Result<_>>()?));
        }
        let field = text_field(target)?;
        self.clauses += paths.len() - 1;
        let phrases = paths.iter().map(|path| phrase(field, tokens, path, options));
        self.leaf(Node::Paths(phrases.collect::<Result<_>>()?))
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
        if let Some(blend) = self.blend.take() {
            return self.blended_terms(blend, &slot_terms(tokens, slot));
        }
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
}

fn phrase(field: &Field, tokens: &Tokens, spans: &[Span], options: &MatchOptions) -> Result<Phrase> {
    if spans.len() > MAX_CLAUSES {
        return Err(Error::limit("a phrase has more words than the limit of 1,024 (max_clause_count)")
            .past("max_clause_count"));
    }
    let start = spans.first().map_or(0, |span| span.position);
    let slots = by_position(spans).map(|slot| (slot[0].position - start, slot_terms(tokens, slot)));
    let expansions = options.expansion.max_expansions.min(MAX_CLAUSES);
    Ok(Phrase {
        field: field.id,
        slots: slots.collect(),
        slop: options.slop,
        prefix_expansions: (options.kind == MatchType::PhrasePrefix).then_some(expansions),
    })
}

/// What cuts a query's text for a field, unless the query names an analyzer. `None` leaves it whole.
fn own_analyzer(target: Queried<'_>, kind: MatchType) -> Option<&Analyzer> {
    let (Queried::Field(field) | Queried::Key(field, _)) = target else { return None };
    let is_phrase = matches!(kind, MatchType::Phrase | MatchType::PhrasePrefix);
    match field.meaning() {
        Meaning::Text(text) => Some(if is_phrase { &text.quote_analyzer } else { &text.search_analyzer }),
        Meaning::Keyword(keyword) if keyword.splits_queries && !is_phrase => Some(Analyzer::whitespace()),
        _ => None,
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
