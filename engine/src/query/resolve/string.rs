//! Parsed query strings to nodes. A part without tokens, such as a stop word, is `None` and drops out.

use std::ops::Bound;
use std::sync::Arc;

use super::Resolver;
use super::fields::{Queried, QueriedFields};
use super::text::search_analyzer;
use crate::analysis::Analyzer;
use crate::error::{Error, Result};
use crate::limits;
use crate::mapping::Meaning;
use crate::query::matching::{MatchOptions, MatchType};
use crate::query::node::{Bool, Node};
use crate::query::options::{Operator, WeightedField};
use crate::query::pattern::Piece;
use crate::query::regexp::RegexpFlags;
use crate::query::string::{Clause, Leaf, Occur, Step, StringOptions, StringQuery, Syntax};
use crate::query::tree::{Range, Test};

impl Resolver<'_> {
    pub(super) fn string_query(&mut self, query: &StringQuery) -> Result<Node> {
        let options = &query.options;
        let analyzer = self.named_analyzer(options.words.analyzer.as_deref())?;
        let lenient = options.words.lenient.or(self.definition.options().is_lenient.then_some(true));
        let context = Context {
            options,
            defaults: self.targets(&options.fields.fields, lenient)?,
            quote_analyzer: self.named_analyzer(options.quote_analyzer.as_deref())?.or(analyzer.clone()),
            analyzer,
        };
        let node = context.syntax(self, &query.syntax)?;
        Ok(node.map_or(Node::None, |node| options.minimum_should_match.apply(node)))
    }
}

struct Context<'a, 'q> {
    options: &'q StringOptions,
    defaults: QueriedFields<'a>,
    analyzer: Option<Arc<Analyzer>>,
    quote_analyzer: Option<Arc<Analyzer>>,
}

impl<'a> Context<'a, '_> {
    fn syntax(&self, resolver: &mut Resolver<'a>, syntax: &Syntax) -> Result<Option<Node>> {
        match syntax {
            Syntax::All => Ok(Some(Node::All)),
            Syntax::Leaf { field, leaf } => self.leaf(resolver, field.as_deref(), leaf),
            Syntax::Boost(inner, boost) => Ok(self.syntax(resolver, inner)?.map(|node| node.boosted(*boost))),
            Syntax::Clauses(clauses) => self.clauses(resolver, clauses),
            Syntax::Steps(steps) => self.steps(resolver, steps),
        }
    }

    /// Lucene's operators have no precedence: `AND` and `OR` only change the clauses beside them.
    fn clauses(&self, resolver: &mut Resolver<'a>, clauses: &[Clause]) -> Result<Option<Node>> {
        let default = self.options.words.operator;
        let mut list: Vec<(Occur, Node)> = Vec::new();
        let mut first_is_plain = false;
        for (place, clause) in clauses.iter().enumerate() {
            if let Some((last, _)) = list.last_mut().filter(|(last, _)| *last != Occur::MustNot) {
                match (clause.conjunction, default) {
                    (Some(Operator::And), _) => *last = Occur::Must,
                    (Some(Operator::Or), Operator::And) => *last = Occur::Should,
                    _ => {}
                }
            }
            let occur = match (clause.modifier, clause.conjunction.unwrap_or(default), default) {
                (Some(Occur::MustNot), ..) => Occur::MustNot,
                (_, Operator::And, _) | (Some(Occur::Must), _, Operator::Or) => Occur::Must,
                _ => Occur::Should,
            };
            match self.syntax(resolver, &clause.syntax)? {
                Some(Node::Bool(words)) if clause.is_run => {
                    list.extend(words.must.into_iter().chain(words.should).map(|word| (occur, word)));
                }
                Some(node) => {
                    first_is_plain |= place == 0 && clause.modifier.is_none();
                    list.push((occur, node));
                }
                None => {}
            }
        }
        if list.is_empty() || (list.len() == 1 && first_is_plain) {
            return Ok(list.pop().map(|(_, node)| node));
        }
        let mut all = Bool::default();
        for (occur, node) in list {
            match occur {
                Occur::Must => all.must.push(node),
                Occur::Should => all.should.push(node),
                Occur::MustNot => all.must_not.push(node),
            }
        }
        Ok(Some(Node::Bool(all.or_all_the_rest())))
    }

    /// The simple syntax reads left to right: a change of operator groups all that came before.
    fn steps(&self, resolver: &mut Resolver<'a>, steps: &[Step]) -> Result<Option<Node>> {
        let mut operands = Vec::new();
        let (mut joined_by, mut pending, mut depth) = (None, None, 0);
        for step in steps {
            let (syntax, negated) = match step {
                Step::Operand { syntax, negated } => (syntax, *negated),
                Step::Operator(operator) => {
                    pending = pending.or(Some(*operator)).filter(|_| !operands.is_empty());
                    continue;
                }
                Step::Empty => {
                    pending = None;
                    continue;
                }
            };
            let Some(mut node) = self.syntax(resolver, syntax)? else { continue };
            if negated {
                node = Node::Bool(Bool { should: vec![Node::All], must_not: vec![node], ..Bool::default() });
            }
            if !operands.is_empty() {
                let operator = pending.take().unwrap_or(self.options.words.operator);
                if let Some(earlier) = joined_by.replace(operator).filter(|&earlier| earlier != operator) {
                    depth += 1;
                    limits::check_depth(depth)?;
                    operands = vec![earlier.join(operands)];
                }
            }
            operands.push(node);
        }
        Ok(match joined_by {
            Some(operator) => Some(operator.join(operands)),
            None => operands.pop(),
        })
    }

    fn leaf(&self, resolver: &mut Resolver<'a>, field: Option<&str>, leaf: &Leaf) -> Result<Option<Node>> {
        let named;
        let targets = match (field, leaf) {
            (Some("_exists_"), Leaf::Words(name) | Leaf::Phrase(name, _)) => {
                return resolver.exists(name).map(Some);
            }
            (Some("*"), Leaf::Anything) => return Ok(Some(Node::All)),
            (Some(name), Leaf::Anything) => return resolver.exists(name).map(Some),
            (None, Leaf::Anything) if self.searches_all_fields(resolver) => return Ok(Some(Node::All)),
            (Some(name), _) => {
                let field = WeightedField { name: name.into(), boost: 1.0 };
                named = resolver.targets(&[field], Some(self.defaults.lenient))?;
                &named
            }
            (None, _) => &self.defaults,
        };
        let tie_breaker = match leaf {
            Leaf::Phrase(..) => self.options.phrase_tie_breaker,
            _ => self.options.fields.tie_breaker,
        };
        resolver.across(targets, tie_breaker, |resolver, target| self.on_field(resolver, target, leaf))
    }

    fn searches_all_fields(&self, resolver: &Resolver) -> bool {
        match self.options.fields.fields.as_slice() {
            [] => resolver.definition.options().default_fields.iter().any(|name| name == "*"),
            fields => fields.iter().any(|field| field.name == "*"),
        }
    }

    fn on_field(
        &self,
        resolver: &mut Resolver<'a>,
        target: Queried<'a>,
        leaf: &Leaf,
    ) -> Result<Option<Node>> {
        let options = self.options;
        let analyzer = self.analyzer.as_deref();
        let range = |lower, upper| {
            Test::Range(Box::new(Range { zone: options.zone.clone(), ..Range::new(lower, upper) }))
        };
        let is_date = matches!(target, Queried::Field(field) if matches!(field.meaning(), Meaning::Date(..)));
        let test = match leaf {
            Leaf::Words(day) if is_date => range(Bound::Included(day.clone()), Bound::Included(day.clone())),
            Leaf::Words(text) => return resolver.analysed(target, text, analyzer, &options.words),
            Leaf::Phrase(text, slop) => return self.phrase(resolver, target, text, *slop),
            Leaf::Anything => return resolver.has_value(target).map(Some),
            Leaf::Prefix(text) if options.analyze_wildcard => {
                let words =
                    MatchOptions { kind: MatchType::WordsPrefix, starred: true, ..options.words.clone() };
                return resolver.analysed(target, text, analyzer, &words);
            }
            Leaf::Prefix(text) => Test::prefix(text.clone(), false),
            Leaf::Wildcard(pieces) => {
                if !options.leading_wildcards && !matches!(pieces.first(), Some(Piece::Literal(_))) {
                    return Err(Error::syntax(
                        "a term starts with a wildcard, and \"allow_leading_wildcard\" is false",
                    ));
                }
                Test::Wildcard { pieces: pieces.clone(), ignore_case: false }
            }
            Leaf::Regexp(source) => {
                Test::Regexp { source: source.clone(), flags: RegexpFlags::ALL, ignore_case: false }
            }
            Leaf::Fuzzy(term, fuzziness) => Test::Fuzzy {
                term: term.clone(),
                fuzziness: fuzziness.unwrap_or(options.fuzziness),
                expansion: options.words.expansion,
            },
            Leaf::Range(lower, upper) => range(lower.clone(), upper.clone()),
        };
        resolver.test(target, &test, analyzer.or(search_analyzer(target))).map(Some)
    }

    fn phrase(
        &self,
        resolver: &mut Resolver<'a>,
        target: Queried<'a>,
        text: &str,
        slop: Option<u32>,
    ) -> Result<Option<Node>> {
        let suffix = self.options.quote_field_suffix.as_ref();
        let exact =
            suffix.and_then(|suffix| resolver.definition.field(&format!("{}{suffix}", target.name())));
        let slop = slop.unwrap_or(self.options.words.slop);
        let options = MatchOptions { kind: MatchType::Phrase, slop, ..MatchOptions::default() };
        resolver.analysed(
            exact.map_or(target, Queried::Field),
            text,
            self.quote_analyzer.as_deref(),
            &options,
        )
    }
}
