//! Measures JSON before it is parsed into a tree, which can take a hundred times the text's memory.

use std::fmt;

use serde::de::{self, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::MAX_BODY_BYTES;
use crate::error::{Error, Result};
use crate::limits;

/// A shorter text cannot make a tree that matters, and is not read twice.
const MEASURED_FROM_BYTES: usize = 16 << 10;

/// Refuses a request's JSON that is past one of the limits on its size, without the memory that parsing it takes.
/// Whatever reads a request from text here does so itself. Text that is not JSON passes, for its parser to refuse.
pub fn check_request_size(text: &str) -> Result<()> {
    if text.len() > MAX_BODY_BYTES {
        return Err(Error::limit("the JSON is larger than the limit of 100 MiB"));
    }
    if text.len() < MEASURED_FROM_BYTES {
        return Ok(());
    }
    let mut census = Census::default();
    let top = Place { census: &mut census, role: Role::Other };
    let _syntax = top.deserialize(&mut serde_json::Deserializer::from_str(text));
    census.refusal.map_or(Ok(()), Err)
}

#[derive(Default)]
struct Census {
    values: usize,
    objects: usize,
    refusal: Option<Error>,
}

impl Census {
    /// Ends the reading at a refusal.
    fn heed<E: de::Error>(&mut self, check: Result<()>) -> Result<(), E> {
        check.map_err(|refusal| E::custom(self.refusal.insert(refusal)))
    }
}

/// What a value would be in a query, where that has a limit of its own.
#[derive(Clone, Copy)]
enum Role {
    /// The body of a query that has lists of clauses.
    Compound,
    Clauses,
    /// The body of a query that has a list of terms.
    Listing,
    Terms,
    /// The body of a query string.
    Parsed,
    Text,
    Other,
}

/// Reads a key inside a value of this role, and gives the role of the key's value.
struct KeyIn(Role);

impl<'de> DeserializeSeed<'de> for KeyIn {
    type Value = Role;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Role, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for KeyIn {
    type Value = Role;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a key")
    }

    fn visit_str<E>(self, key: &str) -> Result<Role, E> {
        Ok(match (self.0, key) {
            (Role::Compound, "must" | "should" | "filter" | "must_not" | "queries") => Role::Clauses,
            (Role::Listing, _) => Role::Terms,
            (Role::Parsed, "query") => Role::Text,
            (_, "bool" | "dis_max") => Role::Compound,
            (_, "terms" | "ids") => Role::Listing,
            (_, "query_string" | "simple_query_string") => Role::Parsed,
            _ => Role::Other,
        })
    }
}

struct Place<'a> {
    census: &'a mut Census,
    role: Role,
}

impl<'de> DeserializeSeed<'de> for Place<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.census.values += 1;
        self.census.heed(limits::check_json_counts(self.census.values, self.census.objects))?;
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Place<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        self.census.objects += 1;
        self.census.heed(limits::check_json_counts(self.census.values, self.census.objects))?;
        while let Some(role) = map.next_key_seed(KeyIn(self.role))? {
            map.next_value_seed(Place { census: self.census, role })?;
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let mut length = 0;
        while list.next_element_seed(Place { census: self.census, role: Role::Other })?.is_some() {
            length += 1;
            match self.role {
                Role::Clauses => self.census.heed(limits::check_clauses(length))?,
                Role::Terms => self.census.heed(limits::check_terms(length))?,
                _ => {}
            }
        }
        Ok(())
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        if let Role::Text = self.role { self.census.heed(limits::check_query_text(text)) } else { Ok(()) }
    }

    fn visit_bool<E>(self, _: bool) -> Result<(), E> {
        Ok(())
    }

    fn visit_i64<E>(self, _: i64) -> Result<(), E> {
        Ok(())
    }

    fn visit_u64<E>(self, _: u64) -> Result<(), E> {
        Ok(())
    }

    fn visit_f64<E>(self, _: f64) -> Result<(), E> {
        Ok(())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }
}
