//! The small languages of query options: operators, fuzziness, clause counts and field lists.

use serde_json::Value;

use super::node::{Bool, Node};
use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::limits;

/// The values of `rewrite` that give every match a score of 1, which is the default.
pub(super) const CONSTANT_REWRITES: &[&str] =
    &["constant_score", "constant_score_blended", "constant_score_boolean"];

/// The text of a string, number or boolean.
pub(super) fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

pub(super) fn required_scalar(name: &str, value: &Value) -> Result<String> {
    scalar(value).ok_or_else(|| {
        Error::syntax(format!("[{name}] needs a string, number or boolean, not {}", json::brief(value)))
    })
}

pub(super) fn required_number(text: &str) -> Result<f64> {
    json::finite(text).ok_or_else(|| Error::argument(format!("{:?} is not a number", json::brief(&text))))
}

/// Looks a name up in a table, ignoring case.
pub(super) fn choose<T: Copy>(
    what: &str,
    name: &str,
    known: &[(&str, T)],
    unsupported: &[&str],
) -> Result<T> {
    if let Some(&(_, choice)) = known.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) {
        return Ok(choice);
    }
    let names: Vec<&str> = known.iter().map(|&(name, _)| name).collect();
    let error = json::unknown(what, name, &names, unsupported);
    Err(if error.hint().is_some() {
        error
    } else {
        error.with_hint(format!("use one of: {}", names.join(", ")))
    })
}

/// The union of flags written as `A|B`.
pub(super) fn flags(names: &str, known: &[(&str, u32)]) -> Result<u32> {
    let mut names = names.split('|').map(str::trim).filter(|name| !name.is_empty());
    names.try_fold(0, |all, name| Ok(all | choose("flag", name, known, &[])?))
}

/// Readers for the kinds of value that only searches have.
impl Object<'_> {
    pub(super) fn scalar(&mut self, key: &'static str) -> Result<Option<String>> {
        self.read(key, "a string, number or boolean", scalar)
    }

    pub(super) fn choice<T: Copy>(&mut self, key: &'static str, known: &[(&str, T)]) -> Result<Option<T>> {
        self.string(key)?.map(|name| choose(key, name, known, &[])).transpose()
    }

    /// Accepts an option that is not implemented only with a value that changes nothing.
    pub(super) fn only(&mut self, key: &'static str, harmless: &[&str]) -> Result<()> {
        let Some(value) = self.get(key) else { return Ok(()) };
        if harmless.contains(&scalar(value).unwrap_or_else(|| value.to_string()).as_str()) {
            return Ok(());
        }
        Err(Error::unsupported(format!("the option {key:?} is not supported with {}", json::brief(value))))
    }

    pub(super) fn boost(&mut self) -> Result<f32> {
        check_boost(self.number("boost")?.unwrap_or(1.0) as f32)
    }

    pub(super) fn tie_breaker(&mut self) -> Result<Option<f32>> {
        match self.number("tie_breaker")? {
            Some(share) if !(0.0..=1.0).contains(&share) => {
                Err(Error::argument(format!("\"tie_breaker\" must be from 0 to 1, not {share}")))
            }
            share => Ok(share.map(|share| share as f32)),
        }
    }
}

pub(super) fn check_boost(boost: f32) -> Result<f32> {
    if boost >= 0.0 && boost.is_finite() {
        return Ok(boost);
    }
    Err(Error::argument(format!("a boost must be a finite number, zero or more, not {boost}")))
}

/// How words without an operator between them combine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Operator {
    #[default]
    Or,
    And,
}

impl Operator {
    pub fn read(object: &mut Object, key: &'static str) -> Result<Self> {
        Ok(object.choice(key, &[("or", Self::Or), ("and", Self::And)])?.unwrap_or_default())
    }

    pub fn join(self, clauses: Vec<Node>) -> Node {
        match self {
            Self::Or => Node::any_of(clauses),
            Self::And => Node::Bool(Bool { must: clauses, ..Bool::default() }),
        }
    }
}

/// `minimum_should_match`: each rule applies to more optional clauses than its threshold.
#[derive(Clone, Debug, Default)]
pub(super) struct MinimumMatch(Vec<(i64, Amount)>);

/// A negative amount says how many clauses may be missing.
#[derive(Clone, Copy, Debug)]
enum Amount {
    Clauses(i32),
    Percent(i32),
}

impl MinimumMatch {
    pub fn is_default(&self) -> bool {
        self.0.is_empty()
    }

    pub fn read(object: &mut Object) -> Result<Self> {
        let expected = "a count such as 2 or -1, a share such as \"75%\", or conditions such as \"3<90%\"";
        let rules = object.read("minimum_should_match", expected, |value| Self::parse(&scalar(value)?))?;
        Ok(rules.unwrap_or_default())
    }

    fn parse(text: &str) -> Option<Self> {
        let amount = |text: &str| match text.strip_suffix('%') {
            Some(percent) => percent.parse().ok().map(Amount::Percent),
            None => text.parse().ok().map(Amount::Clauses),
        };
        if !text.contains('<') {
            return Some(Self(vec![(-1, amount(text.trim())?)]));
        }
        let tight = text.split('<').map(str::trim).collect::<Vec<_>>().join("<");
        let rules = tight.split_whitespace().map(|rule| {
            let (threshold, rest) = rule.split_once('<')?;
            Some((threshold.parse().ok()?, amount(rest)?))
        });
        rules.collect::<Option<_>>().map(Self)
    }

    /// How many of `optional` clauses must match.
    pub fn of(&self, optional: usize) -> usize {
        if self.0.is_empty() {
            return 0;
        }
        let all = optional as i64;
        let count = match self.0.iter().take_while(|&&(threshold, _)| all > threshold).last() {
            None => return optional,
            Some(&(_, Amount::Clauses(count))) => count as f32,
            // In single precision, as in Elasticsearch, which decides some edge cases.
            Some(&(_, Amount::Percent(percent))) => (all * i64::from(percent)) as f32 * 0.01,
        };
        (if count < 0.0 { all + count as i64 } else { count as i64 }).max(0) as usize
    }

    /// Only a query that came out as several clauses has any to count.
    pub fn apply(&self, mut node: Node) -> Node {
        if let Node::Bool(clauses) = &mut node {
            clauses.minimum_should_match = self.of(clauses.should.len());
        }
        node
    }
}

/// How many edits a term may be away: one from `one_from` characters, two from `two_from`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Fuzziness {
    one_from: usize,
    two_from: usize,
}

impl Fuzziness {
    pub const AUTO: Self = Self { one_from: 3, two_from: 6 };

    pub fn fixed(edits: u32) -> Self {
        let from = |needed| if edits >= needed { 0 } else { usize::MAX };
        Self { one_from: from(1), two_from: from(2) }
    }

    pub fn read(object: &mut Object) -> Result<Option<Self>> {
        object.read("fuzziness", "0, 1, 2, \"AUTO\" or \"AUTO:3,6\"", |value| Self::parse(&scalar(value)?))
    }

    pub fn parse(text: &str) -> Option<Self> {
        match text.to_ascii_uppercase().strip_prefix("AUTO") {
            Some("") => Some(Self::AUTO),
            Some(lengths) => {
                let (one, two) = lengths.strip_prefix(':')?.split_once(',')?;
                let (one_from, two_from) = (one.trim().parse().ok()?, two.trim().parse().ok()?);
                (one_from <= two_from).then_some(Self { one_from, two_from })
            }
            None => {
                text.parse().ok().filter(|&edits: &f32| edits >= 0.0).map(|edits| Self::fixed(edits as u32))
            }
        }
    }

    pub fn edits(self, term: &str) -> u8 {
        let length = term.chars().count();
        u8::from(length >= self.one_from) + u8::from(length >= self.two_from)
    }
}

/// How a fuzzy term or the last word of a phrase prefix expands.
#[derive(Clone, Copy, Debug)]
pub(super) struct Expansion {
    pub prefix_length: usize,
    pub max_expansions: usize,
    pub transpositions: bool,
    /// Whether every close term matches, however many there are, with a score of 1.
    pub is_constant: bool,
}

impl Default for Expansion {
    fn default() -> Self {
        Self { prefix_length: 0, max_expansions: 50, transpositions: true, is_constant: false }
    }
}

impl Expansion {
    /// Each query has its own names for the three options.
    pub fn read(object: &mut Object, [prefix, most, swaps]: [&'static str; 3]) -> Result<Self> {
        let default = Self::default();
        Ok(Self {
            prefix_length: object.count(prefix)?.unwrap_or(default.prefix_length),
            max_expansions: object.positive(most)?.unwrap_or(default.max_expansions),
            transpositions: object.boolean(swaps)?.unwrap_or(default.transpositions),
            is_constant: false,
        })
    }

    /// Takes the option, `rewrite` or `fuzzy_rewrite`, that says how close terms score.
    pub fn with_rewrite(self, object: &mut Object, key: &'static str) -> Result<Self> {
        object.only(key, CONSTANT_REWRITES)?;
        Ok(Self { is_constant: object.get(key).is_some(), ..self })
    }
}

/// A field name or pattern with its boost, written `title^2`.
#[derive(Clone, Debug)]
pub(super) struct WeightedField {
    pub name: String,
    pub boost: f32,
}

impl WeightedField {
    pub fn parse(text: &str) -> Result<Self> {
        let Some((name, boost)) = text.split_once('^') else {
            return Ok(Self { name: text.into(), boost: 1.0 });
        };
        let wrong = |_| Error::syntax(format!("expected a number after \"^\" in {:?}", json::brief(&text)));
        Ok(Self { name: name.into(), boost: check_boost(boost.parse().map_err(wrong)?)? })
    }

    pub fn read_all(object: &mut Object) -> Result<Vec<Self>> {
        let fields = object.strings("fields")?.unwrap_or_default();
        limits::check_clauses(fields.len())?;
        fields.into_iter().map(Self::parse).collect()
    }
}
