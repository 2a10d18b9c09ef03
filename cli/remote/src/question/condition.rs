//! `--where` and `--since`.

use std::str::FromStr;

use serde_json::{Value, json};

use super::fields::{Exact, Fields, Kind};
use crate::error::{Error, ErrorKind, Result};

/// The longer of two that begin alike is first.
const OPERATORS: [(&str, Test); 6] = [
    ("!=", Test::Differs),
    (">=", Test::Bound("gte")),
    ("<=", Test::Bound("lte")),
    ("=", Test::Equals),
    (">", Test::Bound("gt")),
    ("<", Test::Bound("lt")),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Test {
    Equals,
    Differs,
    /// With its key in a `range` query.
    Bound(&'static str),
    /// From a time ago, or from a date.
    Since,
}

/// A test of one field. It parses from `FIELD=VALUE`, or the same with `!=`, `<`, `<=`, `>` or `>=`. The value is
/// all the rest, as it stands.
#[derive(Clone, Debug)]
pub struct Condition {
    /// `None` for the index's time.
    field: Option<String>,
    test: Test,
    value: String,
}

impl FromStr for Condition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let at_each = text.char_indices().skip(1).map(|(at, _)| text.split_at(at));
        let mut found = at_each.filter_map(|(field, rest)| {
            let (value, test) =
                OPERATORS.iter().find_map(|(sign, test)| Some((rest.strip_prefix(sign)?, *test)))?;
            Some(Self { field: Some(field.trim().to_owned()), test, value: value.to_owned() })
        });
        found.next().ok_or_else(|| {
            Error::new(ErrorKind::Usage, "write it as FIELD=VALUE, or with !=, <, <=, > or >=")
        })
    }
}

impl Condition {
    /// From a length of time such as `90m`, or a date such as `2025-03-04`; either may follow `FIELD=`.
    pub fn since(text: &str) -> Result<Self> {
        let (field, time) =
            text.split_once('=').map_or((None, text), |(field, time)| (Some(field.to_owned()), time));
        let is_date =
            time.trim().get(..4).is_some_and(|year| year.parse::<u16>().is_ok()) && time.contains('-');
        let value = match humantime::parse_duration(time) {
            Ok(length) => format!("now-{}s", length.as_secs()),
            Err(_) if is_date => time.trim().replacen(' ', "T", 1),
            Err(_) => {
                return Err(Error::new(
                    ErrorKind::Usage,
                    "write it as 90m, 1h or 7d, or as a date such as 2025-03-04",
                ));
            }
        };
        Ok(Self { field, test: Test::Since, value })
    }

    /// The condition as a query in JSON.
    pub fn to_query(&self, fields: &Fields) -> Result<Value> {
        let field = self.field.as_deref().map_or_else(|| fields.time(), |given| fields.exact(given))?;
        self.check(&field)?;
        let (name, value) = (&field.name, &self.value);
        Ok(match self.test {
            Test::Equals => json!({"term": {name: value}}),
            Test::Differs => json!({"bool": {"must_not": {"term": {name: value}}}}),
            Test::Bound(key) => json!({"range": {name: {key: value}}}),
            Test::Since => json!({"range": {name: {"gte": value, "format": "strict_date_optional_time"}}}),
        })
    }

    fn check(&self, Exact { name, kind, longest }: &Exact) -> Result<()> {
        let problem = match longest {
            _ if self.test == Test::Since && *kind != Kind::Date => {
                format!("--since needs a date, and {name:?} is none")
            }
            Some(longest) if self.value.encode_utf16().count() as u64 > *longest => {
                format!("{name:?} has only the values of up to {longest} characters, and this one is longer")
            }
            _ => return Ok(()),
        };
        Err(Error::argument(problem))
    }
}
