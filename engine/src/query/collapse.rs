//! `collapse`: one hit for each value of a field.

use serde_json::Value;

use super::columns::with_column;
use super::nested::InnerHits;
use crate::error::{Error, Result};
use crate::json::{Object, brief, one_or_many};
use crate::mapping::{Definition, Field, Meaning};

/// Each is a search of its own for every hit of the page.
const MOST_INNER_HITS: usize = 100;

#[derive(Clone, Debug)]
pub(crate) struct Collapse {
    pub field: String,
    pub inner_hits: Vec<InnerHits>,
}

impl Collapse {
    pub(super) fn read(value: &Value, depth: usize) -> Result<Self> {
        let mut options = Object::new("collapse", value)?;
        let field = options.required_string("field")?.to_owned();
        // The groups are searched one after another.
        options.positive("max_concurrent_group_searches")?;
        let asked = options.get("inner_hits").map(one_or_many).unwrap_or_default();
        if asked.len() > MOST_INNER_HITS {
            return Err(Error::limit(format!("[collapse] takes at most {MOST_INNER_HITS} \"inner_hits\"")));
        }
        let inner_hits = asked.iter().map(|asked| InnerHits::read(asked, depth)).collect::<Result<_>>()?;
        options.finish(&[]).map(|()| Self { field, inner_hits })
    }

    /// The field whose column holds the groups.
    pub fn field_in<'a>(&self, definition: &'a Definition) -> Result<&'a Field> {
        let Some(field) = definition.field(&self.field) else {
            let error = Error::argument(format!("there is no field {:?} to collapse on", brief(&self.field)));
            return Err(error.suggesting(&self.field, definition.field_names()));
        };
        let column = with_column(field, definition, "collapsed on")?;
        match field.meaning() {
            Meaning::Keyword(_) | Meaning::Number(_) => Ok(column),
            _ => Err(Error::argument(format!("[collapse] needs a keyword or a number, not the {field}"))),
        }
    }

    /// Refuses inner hits that an index would not serve, whether or not the search has a hit.
    pub fn check(&self, definition: &Definition) -> Result<()> {
        for (place, asked) in self.inner_hits.iter().enumerate() {
            asked.check_window(definition)?;
            if self.inner_hits[..place].iter().any(|earlier| self.name_of(earlier) == self.name_of(asked)) {
                return Err(Error::argument(format!(
                    "two \"inner_hits\" have the name {:?}",
                    self.name_of(asked)
                )));
            }
            if asked.collapse.as_ref().is_some_and(|second| !second.inner_hits.is_empty()) {
                return Err(Error::syntax("a \"collapse\" inside \"inner_hits\" takes only a \"field\""));
            }
        }
        Ok(())
    }

    pub fn name_of<'a>(&'a self, asked: &'a InnerHits) -> &'a str {
        asked.name.as_deref().unwrap_or(&self.field)
    }
}
