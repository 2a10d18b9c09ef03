//! The range types: each value is an interval of numbers, dates or addresses.
//!
//! An interval is one term: its first and its last point, in hexadecimal digits of one width. Two columns would
//! lose which ends belong together in a document with several intervals.

use std::ops::Bound;
use std::sync::Arc;

use super::{
    FieldKind, Meaning, NumberType, NumericType, OptionReader, TakeTerm, WholeType, date, ip, number,
};
use crate::codec::number::NumberKind;
use crate::error::{Error, Result};
use crate::json::brief;
use crate::mapping::date::DateContext;
use crate::mapping::scan::Scalar;
use crate::mapping::whole::Whole;

#[derive(Debug)]
pub(crate) struct RangeType {
    name: &'static str,
    /// What the ends are; `None` for addresses.
    numbers: Option<Arc<dyn NumericType>>,
}

pub(super) fn of_numbers(
    options: &mut OptionReader,
    name: &'static str,
    ends: NumberType,
) -> Result<FieldKind> {
    let numbers = number::read_coercion(options, ends)?;
    read(options, RangeType { name, numbers: Some(numbers) })
}

pub(super) fn of_dates(options: &mut OptionReader) -> Result<FieldKind> {
    let format = date::read_format(options)?;
    options.placed(format.check())?;
    read(options, RangeType { name: "date_range", numbers: Some(date::in_format(format)) })
}

pub(super) fn of_addresses(options: &mut OptionReader) -> Result<FieldKind> {
    read(options, RangeType { name: "ip_range", numbers: None })
}

fn read(options: &mut OptionReader, range: RangeType) -> Result<FieldKind> {
    // Only numbers read this. No date or address needs coercing.
    options.switch("coerce", options.settings.coerce)?;
    // Either lets a query find the intervals. Nothing sorts them.
    options.common.indexed = options.switch("index", true)? | options.switch("doc_values", true)?;
    Ok(FieldKind::Whole(Arc::new(range)))
}

impl WholeType for RangeType {
    fn name(&self) -> &'static str {
        self.name
    }

    fn meaning(&self) -> Meaning<'_> {
        Meaning::Ranges(self)
    }

    fn terms(&self, value: &Whole, take: TakeTerm) -> Result<()> {
        value.for_each(&mut |range| {
            let (first, last) = self.interval(range)?;
            take(&(self.digits(first) + &self.digits(last)))
        })
    }
}

impl RangeType {
    /// What its ends are, unless they are addresses.
    pub fn ends(&self) -> Option<(Meaning<'_>, NumberKind)> {
        self.numbers.as_ref().map(|numbers| (numbers.meaning(), numbers.kind()))
    }

    /// The keys of the ends in a term of numbers or dates.
    pub fn keys_of(term: &str) -> Option<[u64; 2]> {
        let (first, last) = term.split_at_checked(term.len() / 2)?;
        Some([u64::from_str_radix(first, 16).ok()?, u64::from_str_radix(last, 16).ok()?])
    }

    /// The first and the last point between a query's bounds, as terms spell them; `None` if there is none.
    pub fn points_between(
        &self,
        lower: Bound<&str>,
        upper: Bound<&str>,
        dates: &DateContext,
    ) -> Result<Option<(String, String)>> {
        let points = match &self.numbers {
            Some(numbers) => {
                let (first, last) = numbers.keys_between(lower, upper, dates)?;
                Some((first.into(), last.into())).filter(|_| first <= last)
            }
            None => closed(lower, upper, (0, u128::MAX), ip::address_bits)?,
        };
        Ok(points.map(|(first, last)| (self.digits(first), self.digits(last))))
    }

    fn interval(&self, range: &Whole) -> Result<(u128, u128)> {
        if let (None, Whole::Scalar(_, network)) = (&self.numbers, range) {
            return ip::network_bits(network);
        }
        let (mut lower, mut upper) = (Bound::Unbounded, Bound::Unbounded);
        for (key, value) in range.members("a range, such as {\"gte\": …, \"lt\": …}")? {
            let end = value.scalar("the end of a range")?;
            match &**key {
                "gte" | "gt" | "lte" | "lt" if value.is_null() => {}
                "gte" => lower = Bound::Included(end),
                "gt" => lower = Bound::Excluded(end),
                "lte" => upper = Bound::Included(end),
                "lt" => upper = Bound::Excluded(end),
                _ => {
                    return Err(Error::document(format!("{:?} is none of gt, gte, lt and lte", brief(key))));
                }
            }
        }
        closed(lower, upper, self.extremes()?, |end| self.point(end))?
            .ok_or_else(|| Error::document("the range ends before it starts"))
    }

    fn point(&self, end: Scalar) -> Result<u128> {
        match &self.numbers {
            Some(numbers) => numbers.key(end, false).map(|(key, _)| key.into()),
            None => ip::address_bits(end.text),
        }
    }

    /// Where open ends lie.
    fn extremes(&self) -> Result<(u128, u128)> {
        let Some(numbers) = &self.numbers else { return Ok((0, u128::MAX)) };
        let (least, greatest) =
            numbers.keys_between(Bound::Unbounded, Bound::Unbounded, &DateContext::now())?;
        Ok((least.into(), greatest.into()))
    }

    fn digits(&self, point: u128) -> String {
        if self.numbers.is_some() { format!("{point:016x}") } else { format!("{point:032x}") }
    }
}

/// The first and the last point between two bounds, if there is one.
fn closed<End>(
    lower: Bound<End>,
    upper: Bound<End>,
    (least, greatest): (u128, u128),
    point: impl Fn(End) -> Result<u128>,
) -> Result<Option<(u128, u128)>> {
    let first = match lower {
        Bound::Included(end) => Some(point(end)?),
        Bound::Excluded(end) => point(end)?.checked_add(1),
        Bound::Unbounded => Some(least),
    };
    let last = match upper {
        Bound::Included(end) => Some(point(end)?),
        Bound::Excluded(end) => point(end)?.checked_sub(1),
        Bound::Unbounded => Some(greatest),
    };
    Ok(first.zip(last).filter(|(first, last)| first <= last))
}
