//! What a script may call without an object: `Math`, conversions, and the helpers for scores.

use std::f64::consts;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::decay::{Curve, Decay};
use super::failure;
use super::heap::Heap;
use super::value::{Value, millis_of};
use crate::duration::parse_duration;
use crate::error::Result;
use crate::geo::{GeoPoint, Method, Ruler, meters_in, read_point};
use crate::json::brief;
use crate::simd::vectors;

#[derive(Clone, Copy)]
pub(super) enum Function {
    Unary(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
    /// With the number of its arguments.
    Other(usize, fn(&[Value], &Heap) -> Result<Value>),
    Decay(Curve, Axis),
    /// Of a list and a field's vector.
    Vectors(Measure),
}

pub(super) type Measure = fn(&[f32], &[f32]) -> f64;

#[derive(Clone, Copy)]
pub(super) enum Axis {
    Numeric,
    Date,
    Geo,
}

pub(super) fn constant(name: &str) -> Option<Value> {
    Some(match name {
        "Math.PI" => Value::Double(consts::PI),
        "Math.E" => Value::Double(consts::E),
        "Integer.MAX_VALUE" => Value::Int(i32::MAX),
        "Integer.MIN_VALUE" => Value::Int(i32::MIN),
        "Long.MAX_VALUE" => Value::Long(i64::MAX),
        "Long.MIN_VALUE" => Value::Long(i64::MIN),
        "Float.MAX_VALUE" => Value::Float(f32::MAX),
        "Double.MAX_VALUE" => Value::Double(f64::MAX),
        "Double.MIN_VALUE" => Value::Double(f64::from_bits(1)),
        "Double.NaN" => Value::Double(f64::NAN),
        "Double.POSITIVE_INFINITY" => Value::Double(f64::INFINITY),
        "Double.NEGATIVE_INFINITY" => Value::Double(f64::NEG_INFINITY),
        _ => return None,
    })
}

impl Function {
    pub fn named(name: &str) -> Option<Self> {
        if let Some(name) = name.strip_prefix("Math.") {
            return Self::of_math(name);
        }
        Some(match name {
            "Integer.parseInt" | "Integer.valueOf" => {
                Self::Other(1, |it, heap| parse(&it[0], heap).map(Value::Int))
            }
            "Long.parseLong" | "Long.valueOf" => {
                Self::Other(1, |it, heap| parse(&it[0], heap).map(Value::Long))
            }
            "Float.parseFloat" | "Float.valueOf" => {
                Self::Other(1, |it, heap| parse(&it[0], heap).map(Value::Float))
            }
            "Double.parseDouble" | "Double.valueOf" => {
                Self::Other(1, |it, heap| parse(&it[0], heap).map(Value::Double))
            }
            "Double.isNaN" => Self::Other(1, |it, _| Ok(Value::Bool(it[0].number()?.is_nan()))),
            "Double.isFinite" => Self::Other(1, |it, _| Ok(Value::Bool(it[0].number()?.is_finite()))),
            "Double.isInfinite" => Self::Other(1, |it, _| Ok(Value::Bool(it[0].number()?.is_infinite()))),
            "String.valueOf" | "Integer.toString" | "Long.toString" | "Double.toString" => {
                Self::Other(1, |it, heap| heap.spelled(&it[0]).map(Value::Text))
            }
            "ZonedDateTime.parse" | "Instant.parse" => {
                Self::Other(1, |it, heap| parse_date(&heap.spelled(&it[0])?).map(Value::Date))
            }
            "Instant.ofEpochMilli" => Self::Other(1, |it, _| {
                Timestamp::from_millisecond(it[0].whole()?).map(Value::Date).map_err(failure)
            }),
            "cosineSimilarity" => Self::Vectors(vectors::cosine),
            "dotProduct" | "innerProduct" => Self::Vectors(vectors::dot),
            "l1norm" | "l1Norm" => Self::Vectors(vectors::manhattan_distance),
            "l2norm" => Self::Vectors(|a, b| vectors::squared_distance(a, b).sqrt()),
            "l2Squared" => Self::Vectors(vectors::squared_distance),
            "lInfNorm" => Self::Vectors(vectors::greatest_difference),
            "hamming" => Self::Vectors(vectors::differing_bits),
            "saturation" => Self::Binary(|value, pivot| value / (pivot + value)),
            "sigmoid" => Self::Other(3, |it, _| {
                let (value, pivot, power) = (it[0].number()?, it[1].number()?, it[2].number()?);
                Ok(Value::Double(value.powf(power) / (pivot.powf(power) + value.powf(power))))
            }),
            _ => return Self::of_decay(name.strip_prefix("decay")?),
        })
    }

    /// One of Lucene's expressions.
    pub fn in_expression(name: &str) -> Option<Self> {
        match name {
            "ln" => Self::of_math("log"),
            "logn" => Some(Self::Binary(|base, number| number.ln() / base.ln())),
            "haversin" => Some(Self::Other(4, |it, _| {
                let from = GeoPoint::new(it[0].number()?, it[1].number()?);
                let to = GeoPoint::new(it[2].number()?, it[3].number()?);
                Ok(Value::Double(meters_between(from, to, Method::Arc)? / 1000.0))
            })),
            _ => Self::of_math(name),
        }
    }

    fn of_math(name: &str) -> Option<Self> {
        Some(match name {
            "abs" => Self::Unary(f64::abs),
            "acos" => Self::Unary(f64::acos),
            "asin" => Self::Unary(f64::asin),
            "atan" => Self::Unary(f64::atan),
            "cbrt" => Self::Unary(f64::cbrt),
            "ceil" => Self::Unary(f64::ceil),
            "cos" => Self::Unary(f64::cos),
            "cosh" => Self::Unary(f64::cosh),
            "exp" => Self::Unary(f64::exp),
            "expm1" => Self::Unary(f64::exp_m1),
            "floor" => Self::Unary(f64::floor),
            "log" => Self::Unary(f64::ln),
            "log10" => Self::Unary(f64::log10),
            "log1p" => Self::Unary(f64::ln_1p),
            "rint" => Self::Unary(f64::round_ties_even),
            "signum" => Self::Unary(|number| if number == 0.0 { number } else { number.signum() }),
            "sin" => Self::Unary(f64::sin),
            "sinh" => Self::Unary(f64::sinh),
            "sqrt" => Self::Unary(f64::sqrt),
            "tan" => Self::Unary(f64::tan),
            "tanh" => Self::Unary(f64::tanh),
            "toDegrees" => Self::Unary(f64::to_degrees),
            "toRadians" => Self::Unary(f64::to_radians),
            "atan2" => Self::Binary(f64::atan2),
            "hypot" => Self::Binary(f64::hypot),
            "pow" => Self::Binary(f64::powf),
            // Painless has these for doubles alone. Unlike Rust's, they pass a NaN on.
            "max" => Self::Binary(|a, b| if a > b || a.is_nan() { a } else { b }),
            "min" => Self::Binary(|a, b| if a < b || a.is_nan() { a } else { b }),
            "round" => Self::Other(1, |it, _| {
                let number = it[0].number()?;
                let below = number.floor();
                Ok(Value::Long((if number - below >= 0.5 { below + 1.0 } else { below }) as i64))
            }),
            _ => return None,
        })
    }

    fn of_decay(name: &str) -> Option<Self> {
        let axes = [("Numeric", Axis::Numeric), ("Date", Axis::Date), ("Geo", Axis::Geo)];
        let (curve, axis) = axes.iter().find_map(|(start, axis)| Some((name.strip_prefix(start)?, *axis)))?;
        let curves = [("Gauss", Curve::Gauss), ("Exp", Curve::Exp), ("Linear", Curve::Linear)];
        curves.iter().find(|(name, _)| *name == curve).map(|&(_, curve)| Self::Decay(curve, axis))
    }

    pub fn arity(self) -> usize {
        match self {
            Self::Unary(_) => 1,
            Self::Binary(_) | Self::Vectors(_) => 2,
            Self::Other(arity, _) => arity,
            Self::Decay(..) => 5,
        }
    }

    /// The parser has counted the arguments.
    pub fn call(self, arguments: &[Value], heap: &Heap) -> Result<Value> {
        Ok(Value::Double(match self {
            Self::Unary(function) => function(arguments[0].number()?),
            Self::Binary(function) => function(arguments[0].number()?, arguments[1].number()?),
            Self::Other(_, function) => return function(arguments, heap),
            Self::Vectors(_) => return Err(failure("there is no doc here")),
            Self::Decay(curve, axis) => {
                let (origin, value) = (&arguments[0], &arguments[4]);
                let (scale, offset) = (axis.length(&arguments[1], heap)?, axis.length(&arguments[2], heap)?);
                let decay = Decay::new(curve, scale, offset, arguments[3].number()?)?;
                decay.at(decay.past_offset(axis.distance(origin, value, heap)?))
            }
        }))
    }
}

impl Axis {
    fn length(self, length: &Value, heap: &Heap) -> Result<f64> {
        match self {
            Self::Numeric => length.number(),
            Self::Date => Ok(parse_duration(&heap.spelled(length)?)?.as_millis() as f64),
            Self::Geo => meters_in(&heap.spelled(length)?, 1.0),
        }
    }

    fn distance(self, origin: &Value, value: &Value, heap: &Heap) -> Result<f64> {
        match (self, value) {
            (Self::Numeric, _) => Ok((value.number()? - origin.number()?).abs()),
            (Self::Date, _) => {
                Ok((millis_of(value.date()?) - millis_of(parse_date(&heap.spelled(origin)?)?)).abs() as f64)
            }
            (Self::Geo, Value::Point(point)) => {
                meters_between(read_point(&heap.export(origin, 0)?, true)?, *point, Method::Arc)
            }
            (Self::Geo, _) => Err(value.is_not("a point")),
        }
    }
}

/// `to` is taken as it would be stored.
pub(super) fn meters_between(from: GeoPoint, to: GeoPoint, method: Method) -> Result<f64> {
    Ok(Ruler::new(from.checked()?, method, 1.0).distance_to(to.checked()?.key()))
}

fn parse<T: std::str::FromStr>(value: &Value, heap: &Heap) -> Result<T> {
    let text = heap.spelled(value)?;
    text.parse().map_err(|_| failure(format_args!("{:?} is not a number of that type", brief(&text))))
}

/// ISO 8601, in UTC unless it has an offset.
fn parse_date(text: &str) -> Result<Timestamp> {
    let in_utc = |_| TimeZone::UTC.to_timestamp(text.parse::<DateTime>()?);
    text.parse().or_else(in_utc).map_err(|_| failure(format_args!("{:?} is not a date", brief(&text))))
}
