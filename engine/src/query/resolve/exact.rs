//! Tests on one field's exact terms or values, by the field's type.

use std::ops::Bound;
use std::sync::Arc;

use jiff::tz::TimeZone;

use super::compound::under_key;
use super::fields::Queried;
use super::{Resolver, sorted_set};
use crate::analysis::Analyzer;
use crate::codec::number::from_signed;
use crate::error::{Error, Result};
use crate::limits;
use crate::mapping::{DateContext, Field, Meaning, NumberType, TermType};
use crate::query::bitmap;
use crate::query::node::{Fuzzy, Node};
use crate::query::options::{Expansion, Fuzziness};
use crate::query::pattern::{Pattern, Piece};
use crate::query::ranges::sort_and_join;
use crate::query::regexp;
use crate::query::tree::{Range, Test};

/// All the automata of one query together; without this, each of 1,024 clauses could take its own limit.
const MAX_QUERY_AUTOMATON_BYTES: usize = 64 << 20;

impl Resolver<'_> {
    /// `folding` normalizes the test's text first, as a query string does for text fields.
    pub(super) fn test(&mut self, target: Queried, test: &Test, folding: Option<&Analyzer>) -> Result<Node> {
        self.check_size(test)?;
        let node = match (target, test) {
            (_, Test::Term(term)) => return self.term(target, term),
            (Queried::Id, Test::Terms(ids)) => Node::Ids(sorted_set(ids.clone())),
            (Queried::Routing, Test::Terms(keys)) => Node::Routing(sorted_set(keys.clone())),
            (Queried::Id | Queried::Routing, _) => {
                return Err(Error::argument(format!(
                    "{:?} can only be searched for exact values",
                    target.name()
                )));
            }
            (Queried::Key(part, key), _) => self.test_key(part, key, test)?,
            (Queried::Field(field), _) => match searchable(field)?.meaning() {
                Meaning::Text(_) => self.test_terms(field, test, folding)?,
                Meaning::Keyword(keyword) => {
                    self.test_terms(field, test, folding.or(keyword.normalizer.as_deref()))?
                }
                Meaning::Coded(coding) => match (test, self.definition.hidden_part(field)) {
                    (
                        Test::Wildcard { .. } | Test::Regexp { .. } | Test::Fuzzy { .. } | Test::AnyCase(_),
                        Some(spellings),
                    ) => self.test_terms(spellings, test, None)?,
                    _ => test_coded(field, &**coding, test)?,
                },
                Meaning::Ranges(ranges) => self.test_ranges(field, ranges, test)?,
                Meaning::Features(_) | Meaning::Points | Meaning::Shapes | Meaning::Opaque => {
                    return Err(takes_no_values(field));
                }
                Meaning::Number(_) | Meaning::Boolean | Meaning::Date(..) => {
                    self.test_numbers(field, test)?
                }
            },
        };
        self.leaf(node)
    }

    pub(super) fn term(&mut self, target: Queried, term: &str) -> Result<Node> {
        let node = match target {
            Queried::Id => Node::Ids(vec![term.into()]),
            Queried::Routing => Node::Routing(vec![term.into()]),
            Queried::Key(part, key) => self.test_key(part, key, &Test::Term(term.into()))?,
            Queried::Field(field) => match searchable(field)?.meaning() {
                Meaning::Text(_) => Node::Term { field: field.id, term: term.into() },
                Meaning::Keyword(keyword) => {
                    Node::Terms { field: field.id, terms: vec![keyword.normalized(term)?.into()] }
                }
                Meaning::Coded(coding) => any_coded(field, &**coding, [term])?,
                Meaning::Ranges(ranges) => self.test_ranges(field, ranges, &Test::Term(term.into()))?,
                Meaning::Features(_) | Meaning::Points | Meaning::Shapes | Meaning::Opaque => {
                    return Err(takes_no_values(field));
                }
                Meaning::Number(_) | Meaning::Boolean | Meaning::Date(..) => {
                    self.any_number(field, [term])?
                }
            },
        };
        let boost = if let Queried::Field(field) = target { field.term_boost() } else { 1.0 };
        Ok(self.leaf(node)?.boosted(boost))
    }

    pub(super) fn bitmap(&mut self, name: &str, bitmaps: &[String]) -> Result<Node> {
        use NumberType::{Byte, Integer, Long, Short};
        let runs = bitmap::runs(bitmaps, self.bitmap_runs)?;
        self.bitmap_runs += runs.len();
        self.clock.deadline.check()?;
        self.clock.deadline.admit(|| runs.len() * size_of::<(u64, u64)>())?;
        match self.target(name)? {
            None => Ok(Node::None),
            Some(Queried::Field(field))
                if matches!(field.meaning(), Meaning::Number(Byte | Short | Integer | Long)) =>
            {
                let (field, key) = (searchable(field)?.id, |value: i32| from_signed(value.into()));
                let ranges: Vec<_> = runs.iter().map(|&(first, last)| (key(first), key(last))).collect();
                Ok(if ranges.is_empty() { Node::None } else { Node::Numbers { field, ranges } })
            }
            Some(_) => Err(Error::argument(format!(
                "[terms] a bitmap needs a field of integers, and {name:?} is not one"
            ))),
        }
    }

    fn check_size(&self, test: &Test) -> Result<()> {
        let own = &self.definition.options().limits;
        match test {
            Test::Terms(terms) => {
                limits::check_terms(terms.len())?;
                own.terms.check("the number of terms", || terms.len())
            }
            Test::Regexp { source, .. } => {
                own.regex_length.check("the regular expression", || source.chars().count())
            }
            _ => Ok(()),
        }
    }

    fn test_key(&mut self, part: &Field, key: usize, test: &Test) -> Result<Node> {
        let Meaning::Keyword(leaves) = searchable(part)?.meaning() else { return Err(takes_no_values(part)) };
        under_key(self.test_terms(part, test, leaves.normalizer.as_deref())?, &self.keys[key])
    }

    fn test_terms(&mut self, mapped: &Field, test: &Test, folding: Option<&Analyzer>) -> Result<Node> {
        let field = mapped.id;
        let fold = |text: &String| normalized(folding, text);
        let pattern = match test {
            Test::Term(term) => return Ok(Node::Terms { field, terms: vec![fold(term)?] }),
            Test::Terms(terms) if terms.is_empty() => return Ok(Node::None),
            Test::Terms(terms) => {
                return Ok(Node::Terms {
                    field,
                    terms: sorted_set(terms.iter().map(fold).collect::<Result<_>>()?),
                });
            }
            Test::Range(range) => {
                let fold_bound = |bound: &Bound<String>| match bound {
                    Bound::Included(text) => fold(text).map(Bound::Included),
                    Bound::Excluded(text) => fold(text).map(Bound::Excluded),
                    Bound::Unbounded => Ok(Bound::Unbounded),
                };
                return Ok(match (fold_bound(&range.lower)?, fold_bound(&range.upper)?) {
                    (Bound::Unbounded, Bound::Unbounded) => Node::Exists(field),
                    (lower, upper) => Node::TermRange { field, lower, upper },
                });
            }
            Test::Fuzzy { term, fuzziness, expansion } if expansion.is_constant => {
                Pattern::fuzzy(&close_terms(mapped, fold(term)?, *fuzziness, *expansion)?)?
            }
            Test::Fuzzy { term, fuzziness, expansion } => {
                return fuzzy(mapped, fold(term)?, *fuzziness, *expansion);
            }
            Test::AnyCase(term) => Pattern::wildcard(&[Piece::Literal(fold(term)?)], true)?,
            Test::Regexp { source, flags, ignore_case } => {
                regexp::compile(&fold(source)?, *flags, *ignore_case)?
            }
            Test::Wildcard { pieces, ignore_case } => {
                let pieces = pieces.iter().map(|piece| match piece {
                    Piece::Literal(text) => fold(text).map(Piece::Literal),
                    wild => Ok(wild.clone()),
                });
                Pattern::wildcard(&pieces.collect::<Result<Vec<_>>>()?, *ignore_case)?
            }
        };
        self.clock.deadline.check()?;
        self.clock.deadline.admit(|| pattern.heap_bytes())?;
        self.automaton_bytes += pattern.heap_bytes();
        if self.automaton_bytes > MAX_QUERY_AUTOMATON_BYTES {
            return Err(Error::limit("the query's patterns need automata past the limit of 64 MiB in all"));
        }
        Ok(Node::Pattern { field, pattern: Arc::new(pattern) })
    }

    fn test_numbers(&self, field: &Field, test: &Test) -> Result<Node> {
        match test {
            Test::Term(value) | Test::AnyCase(value) => self.any_number(field, [value.as_str()]),
            Test::Terms(values) => self.any_number(field, values.iter().map(String::as_str)),
            Test::Range(range) => self.number_range(field, range),
            Test::Wildcard { .. } | Test::Regexp { .. } | Test::Fuzzy { .. } => Err(takes_no_patterns(field)),
        }
    }

    fn any_number<'t>(&self, field: &Field, values: impl IntoIterator<Item = &'t str>) -> Result<Node> {
        let dates = DateContext { now: self.clock.now, zone: TimeZone::UTC, format: None };
        let mut ranges = Vec::new();
        for value in values {
            ranges.extend(field.key_range(Bound::Included(value), Bound::Included(value), &dates)?);
        }
        sort_and_join(&mut ranges);
        Ok(match (field.meaning(), &ranges[..]) {
            (_, []) => Node::None,
            (Meaning::Boolean, &[key]) if field.indexed && key.0 == key.1 => {
                Node::Flag { field: field.id, key: [key] }
            }
            _ => Node::Numbers { field: field.id, ranges },
        })
    }

    fn number_range(&self, field: &Field, range: &Range) -> Result<Node> {
        let ((lower, upper), dates) = (range.bounds(), range.dates(self.clock.now));
        let keys = field.key_range(lower, upper, &dates)?;
        Ok(keys.map_or(Node::None, |keys| Node::Numbers { field: field.id, ranges: vec![keys] }))
    }
}

fn test_coded(field: &Field, coding: &dyn TermType, test: &Test) -> Result<Node> {
    match test {
        Test::Term(value) | Test::AnyCase(value) => any_coded(field, coding, [value.as_str()]),
        Test::Terms(values) => any_coded(field, coding, values.iter().map(String::as_str)),
        Test::Range(range) => {
            let term = |bound: &Bound<String>| -> Result<Bound<String>> {
                let (Bound::Included(value) | Bound::Excluded(value)) = bound else {
                    return Ok(Bound::Unbounded);
                };
                // A type that cannot be searched says so here, and one that takes networks takes none as a bound.
                let term = coding
                    .terms_of(value)
                    .and_then(|_| coding.term(value))
                    .map_err(|error| error.within(field))?;
                Ok(bound.as_ref().map(|_| term.into_owned()))
            };
            Ok(Node::TermRange { field: field.id, lower: term(&range.lower)?, upper: term(&range.upper)? })
        }
        Test::Wildcard { .. } | Test::Regexp { .. } | Test::Fuzzy { .. } => Err(takes_no_patterns(field)),
    }
}

/// A value may stand for a range of terms, as a network does.
fn any_coded<'t>(
    field: &Field,
    coding: &dyn TermType,
    values: impl IntoIterator<Item = &'t str>,
) -> Result<Node> {
    let (mut terms, mut nodes) = (Vec::new(), Vec::new());
    for value in values {
        match coding.terms_of(value).map_err(|error| error.within(field))? {
            (first, last) if first == last => terms.push(first),
            (first, last) => {
                nodes.push(Node::TermRange {
                    field: field.id,
                    lower: Bound::Included(first),
                    upper: Bound::Included(last),
                });
                limits::check_clauses(nodes.len())?;
            }
        }
    }
    if !terms.is_empty() {
        nodes.push(Node::Terms { field: field.id, terms: sorted_set(terms) });
    }
    Ok(if nodes.len() > 1 {
        Node::Constant(Box::new(Node::any_of(nodes)))
    } else {
        nodes.pop().unwrap_or(Node::None)
    })
}

fn takes_no_values(field: &Field) -> Error {
    match field.meaning() {
        Meaning::Features(_) => {
            Error::argument(format!("the {field} takes only \"rank_feature\" and \"exists\" queries"))
        }
        Meaning::Points | Meaning::Shapes => {
            Error::argument(format!("the {field} cannot be searched for values"))
                .with_hint("use geo_distance, geo_bounding_box, geo_polygon, geo_shape or exists")
        }
        _ => Error::unsupported(format!("of the queries on the {field}, only \"exists\" is supported")),
    }
}

pub(super) fn takes_no_patterns(field: &Field) -> Error {
    Error::argument(format!(
        "prefix, wildcard, regexp and fuzzy queries need a text or keyword field, and {:?} is of type {}",
        field.name,
        field.type_name()
    ))
}

pub(super) fn searchable(field: &Field) -> Result<&Field> {
    if field.is_kept() {
        return Ok(field);
    }
    Err(Error::argument(format!(
        "the field {:?} cannot be searched: as with \"index\": false, its values are only in _source",
        field.name
    )))
}

fn normalized(analyzer: Option<&Analyzer>, text: &str) -> Result<String> {
    analyzer.map_or_else(|| Ok(text.into()), |analyzer| analyzer.normalize(text))
}

fn fuzzy(field: &Field, term: String, fuzziness: Fuzziness, expansion: Expansion) -> Result<Node> {
    if fuzziness.edits(&term) == 0 && field.is_text() {
        return Ok(Node::Term { field: field.id, term });
    }
    let node = Node::Fuzzy(close_terms(field, term, fuzziness, expansion)?);
    Ok(if field.indexed { node } else { Node::Constant(Box::new(node)) })
}

fn close_terms(field: &Field, term: String, fuzziness: Fuzziness, expansion: Expansion) -> Result<Fuzzy> {
    Pattern::check_fuzzy(&term)?;
    let (edits, Expansion { prefix_length, max_expansions, transpositions, .. }) =
        (fuzziness.edits(&term), expansion);
    let max_expansions = max_expansions.min(limits::MAX_CLAUSES);
    Ok(Fuzzy { field: field.id, term, edits, prefix_length, transpositions, max_expansions })
}
