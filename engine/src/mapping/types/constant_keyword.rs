//! `constant_keyword`: a keyword that every document of the index has, whether it says so or not.
//!
//! The value is indexed for each document, so queries, sorts and aggregations need to know nothing of this type.
//! A column of one value takes no room.

use std::borrow::Cow;
use std::sync::Arc;

use super::{FieldKind, Keyword, OptionReader, TermType};
use crate::error::{Error, Result};
use crate::json::brief;

#[derive(Debug)]
struct ConstantKeyword(Option<String>);

pub(super) fn read(options: &mut OptionReader) -> Result<FieldKind> {
    let value = options.scalar("value")?;
    (options.common.indexed, options.common.doc_values) = (true, true);
    options.common.constant.clone_from(&value);
    Ok(FieldKind::Terms(Arc::new(ConstantKeyword(value))))
}

impl TermType for ConstantKeyword {
    fn name(&self) -> &'static str {
        "constant_keyword"
    }

    fn term<'v>(&self, value: &'v str) -> Result<Cow<'v, str>> {
        match &self.0 {
            Some(own) if own != value => {
                Err(Error::argument(format!("{:?} is not its value, {:?}", brief(&value), brief(own))))
            }
            _ => Ok(value.into()),
        }
    }

    fn value(&self, term: String) -> String {
        term
    }

    fn as_keyword(&self) -> Option<&Keyword> {
        Some(Keyword::plain())
    }
}
