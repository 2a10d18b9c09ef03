//! A JSON value read as a tree, for the types to which an object or an array is one value.
//!
//! Unlike `serde_json::Value`, it keeps each number as it was spelt, and borrows from the document.

use std::borrow::Cow;

use hashbrown::HashSet;
use jiter::{Jiter, Peek};

use super::scan::{Scalar, ScalarKind, check_nesting, in_source, not_json, read_scalar, repeated_key};
use crate::error::{Error, Result};
use crate::geo::Json;
use crate::json::brief;

pub(super) enum Whole<'a> {
    Scalar(ScalarKind, Cow<'a, str>),
    Array(Vec<Self>),
    /// No key is there twice.
    Object(Vec<Member<'a>>),
}

pub(super) type Member<'a> = (Cow<'a, str>, Whole<'a>);

/// Room for a shape with the most vertices. Each takes some forty bytes, for as few as two in the source.
pub(super) const MAX_PARTS: usize = 5_000_000;

pub(super) struct WholeReader<'a> {
    source: &'a str,
    most_parts: usize,
    /// The items and members so far, at any depth.
    parts: usize,
}

impl<'a> WholeReader<'a> {
    pub fn new(source: &'a str, most_parts: usize) -> Self {
        Self { source, most_parts, parts: 0 }
    }

    /// Reads the value at `peek`, which lies inside `depth` objects and arrays.
    pub fn read(&mut self, json: &mut Jiter<'_>, peek: Peek, depth: usize) -> Result<Whole<'a>> {
        match peek {
            Peek::Array => self.array(json, depth + 1),
            Peek::Object => self.object(json, depth + 1),
            _ => read_scalar(json, self.source, peek)
                .map(|scalar| Whole::Scalar(scalar.kind, in_source(self.source, scalar.text))),
        }
    }

    fn part(&mut self, json: &mut Jiter<'_>, peek: Peek, depth: usize) -> Result<Whole<'a>> {
        self.parts += 1;
        if self.parts > self.most_parts {
            return Err(Error::limit(format!("the value has more than {} elements", self.most_parts)));
        }
        self.read(json, peek, depth)
    }

    fn array(&mut self, json: &mut Jiter<'_>, depth: usize) -> Result<Whole<'a>> {
        check_nesting(depth)?;
        let (mut items, mut next) = (Vec::new(), json.known_array().map_err(not_json)?);
        while let Some(peek) = next {
            items.push(self.part(json, peek, depth)?);
            next = json.array_step().map_err(not_json)?;
        }
        Ok(Whole::Array(items))
    }

    fn object(&mut self, json: &mut Jiter<'_>, depth: usize) -> Result<Whole<'a>> {
        check_nesting(depth)?;
        let (mut members, mut seen) = (Vec::new(), HashSet::new());
        let mut next = json.known_object().map_err(not_json)?;
        while let Some(key) = next {
            let key = in_source(self.source, key);
            if !seen.insert(key.clone()) {
                return Err(repeated_key(&key));
            }
            let peek = json.peek().map_err(not_json)?;
            members.push((key, self.part(json, peek, depth)?));
            next = json.next_key().map_err(not_json)?;
        }
        Ok(Whole::Object(members))
    }
}

impl<'a> Whole<'a> {
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Scalar(ScalarKind::Null, _))
    }

    /// Visits the values that it stands for where an array is a list of values, and `null` is none.
    pub fn for_each(&self, visit: &mut dyn FnMut(&Self) -> Result<()>) -> Result<()> {
        match self {
            Self::Array(items) => items.iter().try_for_each(|item| item.for_each(visit)),
            _ if self.is_null() => Ok(()),
            _ => visit(self),
        }
    }

    /// `expected` says what belongs here, for the error.
    pub fn scalar(&self, expected: &str) -> Result<Scalar<'_>> {
        match self {
            Self::Scalar(kind, text) => Ok(Scalar { kind: *kind, text }),
            Self::Array(_) | Self::Object(_) => Err(self.is_not(expected)),
        }
    }

    pub fn members(&self, expected: &str) -> Result<&[Member<'a>]> {
        match self {
            Self::Object(members) => Ok(members),
            Self::Scalar(..) | Self::Array(_) => Err(self.is_not(expected)),
        }
    }

    /// The error for finding this where something else belongs.
    pub fn is_not(&self, expected: &str) -> Error {
        let found = match self {
            Self::Scalar(ScalarKind::Null, _) => "null".to_owned(),
            Self::Scalar(ScalarKind::String, text) => format!("{:?}", brief(text)),
            Self::Scalar(_, text) => brief(text),
            Self::Array(_) => "an array".to_owned(),
            Self::Object(_) => "an object".to_owned(),
        };
        Error::document(format!("{found} is not {expected}"))
    }
}

impl Json for Whole<'_> {
    fn is_null(&self) -> bool {
        self.is_null()
    }

    fn number(&self) -> Option<f64> {
        if let Self::Scalar(ScalarKind::Number, text) = self { text.parse().ok() } else { None }
    }

    fn text(&self) -> Option<&str> {
        if let Self::Scalar(ScalarKind::String, text) = self { Some(text) } else { None }
    }

    fn items(&self) -> Option<&[Self]> {
        if let Self::Array(items) = self { Some(items) } else { None }
    }

    fn entries(&self) -> Option<impl Iterator<Item = (&str, &Self)>> {
        let Self::Object(members) = self else { return None };
        Some(members.iter().map(|(key, value)| (&**key, value)))
    }

    fn is_not(&self, expected: &str) -> Error {
        self.is_not(expected)
    }
}
