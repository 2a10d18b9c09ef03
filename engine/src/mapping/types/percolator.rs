//! `percolator`: a stored query. Its shape is checked and it stays in `_source`; the `percolate` query reads it there.

use std::sync::Arc;

use super::{FieldKind, Meaning, OptionReader, PRESENT, TakeTerm, WholeType};
use crate::error::{Error, Result};
use crate::mapping::whole::Whole;

#[derive(Debug)]
struct Percolator;

pub(super) fn read(options: &mut OptionReader) -> Result<FieldKind> {
    options.common.indexed = true;
    Ok(FieldKind::Whole(Arc::new(Percolator)))
}

impl WholeType for Percolator {
    fn name(&self) -> &'static str {
        "percolator"
    }

    fn meaning(&self) -> Meaning<'_> {
        Meaning::Opaque
    }

    fn terms(&self, value: &Whole, take: TakeTerm) -> Result<()> {
        match value.members("a query")? {
            [(_, Whole::Object(_))] => take(PRESENT),
            _ => Err(Error::document("a query is an object with one key, such as {\"match\": {…}}")),
        }
    }
}
