//! `date_nanos`: instants from 1970 to 2262, as nanoseconds since 1970.
//!
//! Ranges and sorts see every nanosecond. Aggregations see milliseconds, as in Elasticsearch.

use std::ops::Bound;
use std::sync::Arc;

use jiff::tz::TimeZone;

use super::date::{self, Resolution};
use super::{FieldKind, Loss, Meaning, NumericType, OptionReader, keys_of_spans};
use crate::codec::number::{NumberKind, from_signed};
use crate::error::{Error, Result};
use crate::json::brief;
use crate::mapping::date::{DateContext, DateFormat};
use crate::mapping::scan::Scalar;

#[derive(Debug)]
struct DateNanos(DateFormat);

pub(super) fn read(options: &mut OptionReader) -> Result<FieldKind> {
    Ok(FieldKind::Numbers(Arc::new(DateNanos(date::read_options(options)?))))
}

impl NumericType for DateNanos {
    fn name(&self) -> &'static str {
        "date_nanos"
    }

    fn meaning(&self) -> Meaning<'_> {
        Meaning::Date(&self.0, Resolution::Nanos)
    }

    fn kind(&self) -> NumberKind {
        NumberKind::Signed
    }

    fn key(&self, value: Scalar, is_guessed: bool) -> Result<(u64, Option<Loss>)> {
        let instant = self.0.parse_exactly(value.text, &TimeZone::UTC, false)?;
        let nanos = i64::try_from(instant.as_nanos()).ok().filter(|&nanos| nanos >= 0).ok_or_else(|| {
            Error::document(format!("{:?} is outside the years 1970 to 2262", brief(&value.text)))
        })?;
        let is_small = date::is_small_timestamp(value.text, instant.millis, is_guessed);
        Ok((from_signed(nanos), is_small.then_some(Loss::SmallTimestamp)))
    }

    fn takes_blank_as_null(&self, as_elasticsearch: bool) -> bool {
        !as_elasticsearch
    }

    fn keys_between(
        &self,
        lower: Bound<&str>,
        upper: Bound<&str>,
        dates: &DateContext,
    ) -> Result<(u64, u64)> {
        keys_of_spans(lower, upper, |text, round_up| {
            Ok(from_signed(dates.read(&self.0, text, round_up)?.saturating_nanos()))
        })
    }
}
