//! Finds the places where a query most likely says something else than its author meant.
//!
//! Elasticsearch's reading forgives almost anything: a value that a field cannot read matches nothing, and a
//! word that falls apart matches any of its parts. That suits ranked search, and ruins a delete. This one pass
//! over the typed query serves both: a search prints its doubts as warnings, and a removal is refused by them.
//!
//! A doubt in a query string may come with an edit that settles it. Edits are applied and the result is
//! diagnosed again, so a suggested query is always one that raises no doubt itself.

mod doubt;
mod near;
mod operators;
mod ordering;
mod parts;
mod scalars;
mod spelling;
mod string;
mod values;
mod words;

pub use self::doubt::{Diagnosis, Doubt, DoubtKind, Severity};
use self::string::StringCheck;
use self::values::Subject;
use super::aggregation::AggregationRequest;
use super::matching::{MatchOptions, MatchType};
use super::options::Operator;
use super::pattern::Piece;
use super::request::SearchRequest;
use super::string::{Leaf, StringQuery};
use super::tree::{Kind, Query, Test};
use crate::error::{Result, closest_name};
use crate::json::brief;
use crate::mapping::{Definition, Field, Meaning, is_inside};

/// The terms of an index's live documents. Some doubts are settled by them, and some advice needs them.
pub(crate) trait Vocabulary {
    fn has(&self, field: &Field, term: &str) -> Result<bool>;

    /// The first term that `accept` takes.
    fn find(&self, field: &Field, accept: &dyn Fn(&str) -> bool) -> Result<Option<String>>;

    /// The term that differs from this one only in case and accents.
    fn other_spelling(&self, field: &Field, term: &str) -> Result<Option<String>>;

    /// The term that this one is most likely a slip of the hand for.
    fn closest(&self, field: &Field, term: &str) -> Result<Option<String>>;
}

/// What a query is held against.
#[derive(Clone, Copy)]
pub(crate) struct Examiner<'a> {
    pub index: &'a str,
    pub definition: &'a Definition,
    /// The path of the nested objects that are being matched. Empty for documents.
    pub level: &'a str,
    /// Absent where only the mapping is known.
    pub vocabulary: Option<&'a dyn Vocabulary>,
    /// Whether a word that no document has is a doubt. Finding the one that was meant reads the dictionary.
    pub seeks_near_words: bool,
}

impl SearchRequest {
    /// The doubts that a mapping alone raises, for an index that is elsewhere. For a local one, use
    /// [`Snapshot::diagnose`](crate::Snapshot::diagnose).
    pub fn diagnose(&self, index: &str, definition: &Definition) -> Result<Diagnosis> {
        Examiner { index, definition, level: "", vocabulary: None, seeks_near_words: false }.request(self)
    }
}

impl<'a> Examiner<'a> {
    pub fn request(self, request: &SearchRequest) -> Result<Diagnosis> {
        let mut diagnosis = Diagnosis::default();
        for query in [&request.query].into_iter().chain(&request.post_filter) {
            self.query(query, &mut diagnosis)?;
        }
        request.aggregations.iter().try_for_each(|asked| self.aggregation(asked, &mut diagnosis))?;
        Ok(diagnosis)
    }

    /// The vocabulary is that of the documents, so nested objects are judged by their mapping alone.
    fn at<'l>(self, level: &'l str) -> Examiner<'l>
    where
        'a: 'l,
    {
        Examiner { level, vocabulary: self.vocabulary.filter(|_| level.is_empty()), ..self }
    }

    fn aggregation(self, asked: &AggregationRequest, diagnosis: &mut Diagnosis) -> Result<()> {
        const CONSEQUENCE: &str = "an aggregation finds no value in it";
        let (mut fields, mut queries) = (Vec::new(), Vec::new());
        asked.collect_inputs(&mut fields, &mut queries);
        queries.into_iter().try_for_each(|query| self.query(query, diagnosis))?;
        for name in fields {
            if name != "_id" && self.definition.field(name).is_none() {
                diagnosis.add(self.unmapped(name, CONSEQUENCE));
            }
            self.check_level(name, CONSEQUENCE, diagnosis);
        }
        let inside = self.at(asked.level_inside(self.level));
        asked.children.iter().try_for_each(|child| inside.aggregation(child, diagnosis))
    }

    fn query(self, query: &Query, diagnosis: &mut Diagnosis) -> Result<()> {
        match &query.kind {
            Kind::Named(..) | Kind::Bool(_) | Kind::DisMax { .. } | Kind::Constant(_) | Kind::Fusion(_) => {
                self.children(query, diagnosis)
            }
            Kind::Ranking(ranking) if !ranking.queries().is_empty() => self.children(query, diagnosis),
            Kind::Nested(nested) => self.at(&nested.path).query(&nested.query, diagnosis),
            Kind::String(string) => self.string(string, diagnosis),
            Kind::Match { field, text, options } => {
                self.unmapped_in(query, diagnosis);
                self.test(field, match_leaf(text, options), diagnosis)
            }
            Kind::Field { field, test } => {
                self.unmapped_in(query, diagnosis);
                self.test(field, self.test_leaf(field, test), diagnosis)
            }
            Kind::MultiMatch { .. }
            | Kind::Blended { .. }
            | Kind::Positions(_)
            | Kind::Exists(_)
            | Kind::Lookup(_)
            | Kind::Bitmap { .. }
            | Kind::Geo(_)
            | Kind::Feature { .. }
            | Kind::Ranking(_)
            | Kind::Nearest(_)
            | Kind::Deferred(_) => {
                self.unmapped_in(query, diagnosis);
                Ok(())
            }
            Kind::All | Kind::None | Kind::Invalid(_) => Ok(()),
        }
    }

    fn children(self, query: &Query, diagnosis: &mut Diagnosis) -> Result<()> {
        query.children().into_iter().try_for_each(|child| self.query(child, diagnosis))
    }

    fn string(self, query: &StringQuery, diagnosis: &mut Diagnosis) -> Result<()> {
        let findings = StringCheck::new(self, query).findings()?;
        let settled = string::settled(self, query, &findings)?;
        findings.into_iter().for_each(|finding| diagnosis.add(finding.doubt));
        // A name that is gone once the other doubts are settled was only a part of one of them.
        let remaining = settled.as_ref().unwrap_or(query);
        if !self.unmapped_in(&Query::of(Kind::String(Box::new(remaining.clone()))), diagnosis) {
            diagnosis.suggest(settled.map(|settled| settled.text));
        }
        Ok(())
    }

    /// A test from a JSON query or a builder, which is checked as the like leaf of a query string is.
    fn test(self, field: &str, leaf: Option<Leaf>, diagnosis: &mut Diagnosis) -> Result<()> {
        let (Some(field), Some(leaf)) = (self.definition.field(field), leaf) else { return Ok(()) };
        let clause = format!("the query on {:?}", brief(&field.name));
        let subject = Subject::structured(field, &leaf, &clause);
        values::check(self, &subject)?.into_iter().for_each(|verdict| diagnosis.add(verdict.doubt));
        Ok(())
    }

    fn test_leaf(self, field: &str, test: &Test) -> Option<Leaf> {
        let is_date =
            self.definition.field(field).is_some_and(|field| matches!(field.meaning(), Meaning::Date(..)));
        match test {
            Test::Term(value) if is_date => Some(Leaf::Words(value.clone())),
            Test::Term(value) | Test::AnyCase(value) => {
                Some(Leaf::Wildcard(vec![Piece::Literal(value.clone())]))
            }
            // With a format of its own, a bound is as exact as its author wanted it.
            Test::Range(range) if range.format.is_some() => None,
            Test::Range(range) => Some(Leaf::Range(range.lower.clone(), range.upper.clone())),
            Test::Wildcard { pieces, .. } => Some(Leaf::Wildcard(pieces.clone())),
            Test::Regexp { source, .. } => Some(Leaf::Regexp(source.clone())),
            Test::Fuzzy { term, fuzziness, .. } => Some(Leaf::Fuzzy(term.clone(), Some(*fuzziness))),
            Test::Terms(_) => None,
        }
    }

    /// Returns whether the query names any field that the mapping lacks.
    fn unmapped_in(self, query: &Query, diagnosis: &mut Diagnosis) -> bool {
        let (names, misplaced) = query.absent_fields(self.definition, self.level);
        misplaced.iter().for_each(|name| self.check_level(name, "nothing matches in it", diagnosis));
        names.iter().for_each(|name| diagnosis.add(self.unmapped(name, "nothing matches in it")));
        !names.is_empty()
    }

    fn check_level(self, name: &str, consequence: &str, diagnosis: &mut Diagnosis) {
        let field =
            self.definition.field(name).filter(|field| !self.definition.is_at_level(field, self.level));
        let Some(home) = field.map(|field| self.definition.nested_path(field)) else { return };
        let (place, advice) = match is_inside(home, self.level) {
            true => (
                format!("in the nested objects {home:?}"),
                format!("use it inside \"nested\", with the path {home:?}"),
            ),
            false => (
                format!("outside the nested objects {:?}", self.level),
                "use it outside their \"nested\"".to_owned(),
            ),
        };
        let message = format!("the field {name:?} is {place}, so {consequence} here");
        diagnosis.add(Doubt::new(DoubtKind::OtherLevel, Severity::Warning, message).advising(advice));
    }

    fn unmapped(self, name: &str, consequence: &str) -> Doubt {
        let message = format!("index {:?} has no field {:?}, so {consequence}", self.index, brief(&name));
        let doubt = Doubt::new(DoubtKind::UnmappedField, Severity::Warning, message).about(name);
        match self.advice_on_name(name) {
            Some(advice) => doubt.advising(advice),
            None => doubt,
        }
    }

    fn advice_on_name(self, name: &str) -> Option<String> {
        /// More names than this are no longer read at a glance.
        const LISTED: usize = 20;
        let last_word = format!(" {}", name.to_lowercase());
        let spaced =
            || self.definition.field_names().find(|known| known.to_lowercase().ends_with(&last_word));
        if let Some(meant) = closest_name(name, self.definition.field_names()).or_else(spaced) {
            let spelling = super::string::escaped(meant);
            return Some(match spelling == meant {
                true => format!("did you mean {meant:?}?"),
                false => format!("did you mean {meant:?}? In a query string, write {spelling}:"),
            });
        }
        let mut listed: Vec<_> =
            self.definition.field_names().filter(|name| !name.ends_with(".keyword")).collect();
        if listed.len() > LISTED {
            listed.splice(LISTED.., ["…"]);
        }
        (!listed.is_empty()).then(|| format!("its fields are {}", listed.join(", ")))
    }
}

/// A `match` on several words asks for any of them in so many words. One on a single value does not.
fn match_leaf(text: &str, options: &MatchOptions) -> Option<Leaf> {
    if options.analyzer.is_some() || options.empty_matches_all {
        return None;
    }
    let takes_any_word = options.kind == MatchType::Words
        && options.operator == Operator::Or
        && options.minimum_should_match.is_default();
    Some(match takes_any_word && !text.contains(char::is_whitespace) {
        true => Leaf::Words(text.into()),
        false => Leaf::Phrase(text.into(), None),
    })
}
