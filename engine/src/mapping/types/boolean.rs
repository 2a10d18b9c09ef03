//! `boolean`: true and false, as the numbers 1 and 0.

use std::ops::Bound;
use std::sync::Arc;

use super::{FieldKind, Loss, Meaning, NumericType, OptionReader, keys_of_spans};
use crate::codec::number::{NumberKind, from_signed};
use crate::error::{Error, Result};
use crate::json::brief;
use crate::mapping::date::DateContext;
use crate::mapping::scan::Scalar;

#[derive(Debug)]
struct Boolean;

pub(super) fn read(options: &mut OptionReader) -> Result<FieldKind> {
    options.read_common()?;
    options.read_ignore_malformed()?;
    Ok(FieldKind::Numbers(Arc::new(Boolean)))
}

impl NumericType for Boolean {
    fn name(&self) -> &'static str {
        "boolean"
    }

    fn meaning(&self) -> Meaning<'_> {
        Meaning::Boolean
    }

    fn kind(&self) -> NumberKind {
        NumberKind::Signed
    }

    fn key(&self, value: Scalar, is_guessed: bool) -> Result<(u64, Option<Loss>)> {
        Ok((key_of(value.text)?, (is_guessed && value.text.is_empty()).then_some(Loss::BlankBoolean)))
    }

    fn takes_blank_as_null(&self, _as_elasticsearch: bool) -> bool {
        false
    }

    fn keys_between(&self, lower: Bound<&str>, upper: Bound<&str>, _: &DateContext) -> Result<(u64, u64)> {
        keys_of_spans(lower, upper, |text, _| key_of(text))
    }
}

/// Elasticsearch reads the empty string as `false`.
fn key_of(text: &str) -> Result<u64> {
    match text {
        "true" => Ok(from_signed(1)),
        "false" | "" => Ok(from_signed(0)),
        _ => Err(Error::argument(format!("{:?} is neither true nor false", brief(&text)))),
    }
}
