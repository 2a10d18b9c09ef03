//! `date` and `date_nanos`: instants, as milliseconds since 1970, or as nanoseconds from then to 2262.
//!
//! Ranges and sorts see every nanosecond. Aggregations see milliseconds, as in Elasticsearch.

use std::ops::Bound;
use std::sync::Arc;

use jiff::tz::TimeZone;

use super::{FieldKind, Loss, Meaning, NumericType, OptionReader, keys_of_spans};
use crate::codec::number::{NumberKind, from_signed};
use crate::error::{Error, Result};
use crate::json::brief;
use crate::mapping::date::{DateContext, DateFormat};
use crate::mapping::scan::Scalar;

/// The unit of a date field's keys.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Resolution {
    Millis,
    Nanos,
}

#[derive(Debug)]
struct Date {
    format: DateFormat,
    resolution: Resolution,
}

pub(super) fn read(options: &mut OptionReader, resolution: Resolution) -> Result<FieldKind> {
    let format = read_format(options)?;
    options.read_common()?;
    options.read_ignore_malformed()?;
    Ok(FieldKind::Numbers(Arc::new(Date { format, resolution })))
}

pub(super) fn in_format(format: DateFormat) -> Arc<dyn NumericType> {
    Arc::new(Date { format, resolution: Resolution::Millis })
}

pub(super) fn read_format(options: &mut OptionReader) -> Result<DateFormat> {
    options.only_defaults(&[("locale", "")])?;
    let format = options.string("format", DateFormat::DEFAULT)?;
    let mut format = options.placed(format.map_or_else(|| Ok(DateFormat::default()), DateFormat::new))?;
    if let Some(printed) = options.string("print_format", "")? {
        format = options.placed(format.printed_as(printed))?;
    }
    Ok(format)
}

impl NumericType for Date {
    fn name(&self) -> &'static str {
        match self.resolution {
            Resolution::Millis => "date",
            Resolution::Nanos => "date_nanos",
        }
    }

    fn meaning(&self) -> Meaning<'_> {
        Meaning::Date(&self.format, self.resolution)
    }

    fn kind(&self) -> NumberKind {
        NumberKind::Signed
    }

    fn key(&self, value: Scalar, is_guessed: bool) -> Result<(u64, Option<Loss>)> {
        let instant = self.format.parse_exactly(value.text, &TimeZone::UTC, false)?;
        let (count, is_rounded) = match self.resolution {
            Resolution::Millis => (instant.millis, instant.nanos > 0),
            Resolution::Nanos => match i64::try_from(instant.as_nanos()) {
                Ok(nanos @ 0..) => (nanos, false),
                _ => {
                    let problem = format!("{:?} is outside the years 1970 to 2262", brief(&value.text));
                    return Err(Error::document(problem));
                }
            },
        };
        let loss = if is_small_timestamp(value.text, instant.millis, is_guessed) {
            Some(Loss::SmallTimestamp)
        } else {
            is_rounded.then_some(Loss::SubMillisecond)
        };
        Ok((from_signed(count), loss))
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
            let instant = dates.read(&self.format, text, round_up)?;
            Ok(from_signed(match self.resolution {
                Resolution::Millis => instant.millis,
                Resolution::Nanos => instant.saturating_nanos(),
            }))
        })
    }
}

/// Whether a number was read as milliseconds, and is more likely seconds or a day such as 20240401.
#[inline]
fn is_small_timestamp(text: &str, millis: i64, is_guessed: bool) -> bool {
    /// Seconds since 1970 stay below this for centuries, and as milliseconds it is four months.
    const SMALL_MILLIS: u64 = 10_000_000_000;
    /// Whoever declares a date may mean a few milliseconds, but hardly 20240401 of them.
    const LEAST_DOUBTED: u64 = 10_000_000;
    let least = if is_guessed { 0 } else { LEAST_DOUBTED };
    (least..SMALL_MILLIS).contains(&millis.unsigned_abs())
        && text.parse().is_ok_and(|number: f64| number.floor() == millis as f64)
}
