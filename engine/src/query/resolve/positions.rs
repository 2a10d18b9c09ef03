//! The words of `intervals` and span queries to terms, and their arrangements to rules.

use super::fields::Queried;
use super::{Resolver, graph, sorted_set};
use crate::analysis::{Span, Tokens};
use crate::error::{Error, Result};
use crate::limits;
use crate::mapping::{Detail, Field, Meaning, TextField};
use crate::query::node::Node;
use crate::query::positions::{Arrangement, Asked, Mode, PositionQuery, Positions, Rule, Words};
use crate::query::tree::Test;

impl<'a> Resolver<'a> {
    pub(super) fn positions(&mut self, query: &PositionQuery) -> Result<Node> {
        let Some((field, _)) = self.with_positions(&query.field)? else { return Ok(Node::None) };
        let rule = self.rule(&query.rule)?;
        Ok(Node::Positions(Box::new(Positions { field: field.id, rule, is_intervals: query.is_intervals })))
    }

    fn with_positions(&mut self, name: &str) -> Result<Option<(&'a Field, &'a TextField)>> {
        match self.target(name)? {
            None => Ok(None),
            Some(Queried::Field(field))
                if let Meaning::Text(text) = field.meaning()
                    && text.detail == Detail::Positions
                    && field.indexed =>
            {
                Ok(Some((field, text)))
            }
            Some(_) => Err(Error::argument(format!(
                "intervals and spans need a text field with positions, and {name:?} is not one"
            ))),
        }
    }

    fn rule(&mut self, rule: &Rule<Asked>) -> Result<Rule<Node>> {
        rule.try_map(&mut |asked| match asked {
            Asked::Words(words) => self.words(words),
            Asked::All(parts, arrangement) => {
                let parts = parts.iter().map(|part| self.rule(part)).collect::<Result<_>>()?;
                self.arranged(parts, *arrangement)
            }
        })
    }

    fn words(&mut self, words: &Words) -> Result<Rule<Node>> {
        let (Words::Text { field, .. } | Words::Tested { field, .. }) = words;
        let Some((field, options)) = self.with_positions(field)? else { return Ok(Rule::Any(Vec::new())) };
        match words {
            Words::Tested { test: Test::Term(term), .. } => self.terms(field, vec![term.clone()]),
            Words::Tested { test, is_folded, .. } => {
                let folding = is_folded.then_some(&*options.search_analyzer);
                self.test(Queried::Field(field), test, folding).map(Rule::Leaf)
            }
            Words::Text { text, analyzer, arrangement, .. } => {
                let analyzer = self
                    .named_analyzer(analyzer.as_deref())?
                    .unwrap_or_else(|| options.search_analyzer.clone());
                limits::check_query_text(text)?;
                let mut tokens = Tokens::default();
                analyzer.analyze(text, &mut tokens);
                tokens.check()?;
                if !analyzer.makes_graph(&tokens) {
                    return self.token_path(field, &tokens, tokens.spans(), *arrangement);
                }
                let paths = graph::paths(tokens.spans())?;
                paths
                    .iter()
                    .map(|path| self.token_path(field, &tokens, path, *arrangement))
                    .collect::<Result<_>>()
                    .map(Rule::Any)
            }
        }
    }

    fn terms(&mut self, field: &Field, terms: Vec<String>) -> Result<Rule<Node>> {
        self.leaf(Node::Terms { field: field.id, terms: sorted_set(terms) }).map(Rule::Leaf)
    }

    fn token_path(
        &mut self,
        field: &Field,
        tokens: &Tokens,
        spans: &[Span],
        arrangement: Arrangement,
    ) -> Result<Rule<Node>> {
        let (mut parts, mut next) = (Vec::new(), spans.first().map_or(0, |first| first.position));
        for slot in spans.chunk_by(|a, b| a.position == b.position) {
            let terms = self.terms(field, slot.iter().map(|span| tokens.term(span).into()).collect())?;
            parts.push(match slot[0].position.saturating_sub(next) {
                0 => terms,
                skipped => Rule::Widened(Box::new(terms), skipped),
            });
            next = slot[0].position + 1;
        }
        self.arranged(parts, arrangement)
    }

    fn arranged(&mut self, mut parts: Vec<Rule<Node>>, arrangement: Arrangement) -> Result<Rule<Node>> {
        let Arrangement { mode, max_gaps: slop } = arrangement;
        if parts.len() < 2 {
            return Ok(parts.pop().unwrap_or(Rule::Any(Vec::new())));
        }
        // A shorter choice would hide a longer one that starts with it, and that alone leaves few enough gaps.
        let is_uneven = |part: &Rule<Node>| matches!(part, Rule::Any(choices) if choices.iter().any(|choice| !matches!(choice, Rule::Leaf(_))));
        if let Some(place) = parts.iter().position(is_uneven).filter(|_| slop < u32::MAX)
            && let Rule::Any(choices) = std::mem::replace(&mut parts[place], Rule::Any(Vec::new()))
        {
            let each = choices.into_iter().map(|choice| {
                let mut parts = self.copied(&parts)?;
                parts[place] = choice;
                self.arranged(parts, arrangement)
            });
            return each.collect::<Result<_>>().map(Rule::Any);
        }
        match mode {
            Mode::Ordered => Ok(Rule::Near { parts, in_order: true, slop }),
            Mode::Unordered => Ok(Rule::Near { parts: with_repeats_apart(parts), in_order: false, slop }),
            Mode::Apart => {
                let (first, count) = (parts.remove(0), parts.len());
                parts.into_iter().zip(1..).try_fold(first, |earlier, (part, place)| {
                    let (pair, slop) = (vec![earlier, part], if place == count { slop } else { u32::MAX });
                    let swapped = self.copied(&pair)?.into_iter().rev().collect();
                    Ok(Rule::Any(
                        [pair, swapped].map(|parts| Rule::Near { parts, in_order: true, slop }).into(),
                    ))
                })
            }
        }
    }

    /// A copy counts against the limit on clauses.
    fn copied(&mut self, rules: &[Rule<Node>]) -> Result<Vec<Rule<Node>>> {
        self.clauses += rules.iter().map(|rule| rule.leaves(true).len().max(1)).sum::<usize>();
        limits::check_clauses(self.clauses).map(|()| rules.to_vec())
    }
}

/// A word that is asked for twice has to be there twice.
fn with_repeats_apart(parts: Vec<Rule<Node>>) -> Vec<Rule<Node>> {
    let is_same = |a: &Rule<Node>, b: &Rule<Node>| match (a, b) {
        (
            Rule::Leaf(Node::Terms { field, terms }),
            Rule::Leaf(Node::Terms { field: other, terms: others }),
        ) => (field, terms) == (other, others),
        _ => false,
    };
    let mut groups: Vec<(Rule<Node>, u32)> = Vec::new();
    for part in parts {
        match groups.iter_mut().find(|(earlier, _)| is_same(earlier, &part)) {
            Some((_, times)) => *times += 1,
            None => groups.push((part, 1)),
        }
    }
    let repeated = |(part, times)| if times == 1 { part } else { Rule::Repeated(Box::new(part), times) };
    groups.into_iter().map(repeated).collect()
}
