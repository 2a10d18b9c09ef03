//! `alias`: another name for a field, in requests. The schema links it to its target.

use std::sync::Arc;

use super::{FieldKind, Meaning, OptionReader, TakeTerm, WholeType};
use crate::error::{Error, Result};
use crate::mapping::whole::Whole;

#[derive(Debug)]
struct Alias;

pub(super) fn read(options: &mut OptionReader) -> Result<FieldKind> {
    options.common.alias_of = Some(options.required_string("path")?.to_owned());
    Ok(FieldKind::Whole(Arc::new(Alias)))
}

impl WholeType for Alias {
    fn name(&self) -> &'static str {
        "alias"
    }

    fn meaning(&self) -> Meaning<'_> {
        Meaning::Opaque
    }

    fn terms(&self, _value: &Whole, _take: TakeTerm) -> Result<()> {
        Err(Error::document("a document cannot write to an alias")
            .with_hint("give the value to its \"path\""))
    }
}
