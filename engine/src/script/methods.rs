//! The methods of strings, lists, maps, numbers, dates, points and a document's fields.

use std::cmp::Ordering;
use std::ops::RangeInclusive;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::arithmetic::{Pair, cast};
use super::failure;
use super::functions::meters_between;
use super::heap::{Entries, Heap};
use super::tree::Type;
use super::value::{Value, millis_of};
use crate::error::{Error, Result};
use crate::geo::{self, GeoPoint};

#[rustfmt::skip]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Method {
    Size, IsEmpty, Get, GetOrDefault, Contains, ContainsKey, IndexOf, Equals, CompareTo, ToString,
    Add, AddAll, Set, Put, PutAll, PutIfAbsent, Remove, RemoveAll, Clear, KeySet, Values,
    VectorValue, Magnitude,
    StartsWith, EndsWith, Substring, ToLowerCase, ToUpperCase, Trim, Replace, SplitOnToken,
    Convert(Type), Value, Lat, Lon, ArcDistance, PlaneDistance,
    ToInstant, Millis, Seconds, Year, Month, Day, DayOfYear, DayOfWeek, Hour, Minute, Second, IsBefore, IsAfter,
}

impl Method {
    /// With how many arguments it takes.
    pub fn named(name: &str) -> Option<(Self, RangeInclusive<usize>)> {
        let (method, least, most) = match name {
            "size" | "length" | "getLength" => (Self::Size, 0, 0),
            "isEmpty" => (Self::IsEmpty, 0, 0),
            "get" => (Self::Get, 1, 1),
            "getOrDefault" => (Self::GetOrDefault, 2, 2),
            "contains" => (Self::Contains, 1, 1),
            "containsKey" => (Self::ContainsKey, 1, 1),
            "indexOf" => (Self::IndexOf, 1, 1),
            "equals" | "isEqual" => (Self::Equals, 1, 1),
            "compareTo" => (Self::CompareTo, 1, 1),
            "toString" => (Self::ToString, 0, 0),
            "add" => (Self::Add, 1, 2),
            "addAll" => (Self::AddAll, 1, 1),
            "set" => (Self::Set, 2, 2),
            "put" => (Self::Put, 2, 2),
            "putAll" => (Self::PutAll, 1, 1),
            "putIfAbsent" => (Self::PutIfAbsent, 2, 2),
            "remove" => (Self::Remove, 1, 1),
            "removeAll" => (Self::RemoveAll, 1, 1),
            "clear" => (Self::Clear, 0, 0),
            "keySet" => (Self::KeySet, 0, 0),
            "values" | "getValues" => (Self::Values, 0, 0),
            "vectorValue" | "getVectorValue" => (Self::VectorValue, 0, 0),
            "magnitude" | "getMagnitude" => (Self::Magnitude, 0, 0),
            "startsWith" => (Self::StartsWith, 1, 1),
            "endsWith" => (Self::EndsWith, 1, 1),
            "substring" => (Self::Substring, 1, 2),
            "toLowerCase" => (Self::ToLowerCase, 0, 0),
            "toUpperCase" => (Self::ToUpperCase, 0, 0),
            "trim" => (Self::Trim, 0, 0),
            "replace" => (Self::Replace, 2, 2),
            "splitOnToken" => (Self::SplitOnToken, 1, 1),
            "intValue" => (Self::Convert(Type::Int), 0, 0),
            "longValue" => (Self::Convert(Type::Long), 0, 0),
            "floatValue" => (Self::Convert(Type::Float), 0, 0),
            "doubleValue" => (Self::Convert(Type::Double), 0, 0),
            "getValue" => (Self::Value, 0, 0),
            "getLat" => (Self::Lat, 0, 0),
            "getLon" => (Self::Lon, 0, 0),
            "arcDistance" => (Self::ArcDistance, 2, 2),
            "planeDistance" => (Self::PlaneDistance, 2, 2),
            "toInstant" => (Self::ToInstant, 0, 0),
            "toEpochMilli" | "getMillis" => (Self::Millis, 0, 0),
            "toEpochSecond" | "getEpochSecond" => (Self::Seconds, 0, 0),
            "getYear" => (Self::Year, 0, 0),
            "getMonthValue" | "getMonthOfYear" => (Self::Month, 0, 0),
            "getDayOfMonth" => (Self::Day, 0, 0),
            "getDayOfYear" => (Self::DayOfYear, 0, 0),
            "getDayOfWeek" | "getDayOfWeekEnum" => (Self::DayOfWeek, 0, 0),
            "getHour" | "getHourOfDay" => (Self::Hour, 0, 0),
            "getMinute" | "getMinuteOfHour" => (Self::Minute, 0, 0),
            "getSecond" | "getSecondOfMinute" => (Self::Second, 0, 0),
            "isBefore" => (Self::IsBefore, 1, 1),
            "isAfter" => (Self::IsAfter, 1, 1),
            _ => return None,
        };
        Some((method, least..=most))
    }

    /// What `x.name` calls, where `x` is not a map.
    pub fn getter(name: &str) -> Option<Self> {
        let (first, rest) = name.split_at_checked(1)?;
        let prefixed = |prefix| Self::named(&format!("{prefix}{}{rest}", first.to_uppercase()));
        let (method, arity) = prefixed("get").or_else(|| prefixed("is"))?;
        arity.contains(&0).then_some(method)
    }

    /// The parser has counted the arguments.
    pub fn call(self, on: &Value, arguments: &[Value], heap: &mut Heap) -> Result<Value> {
        let result = match (self, on) {
            (_, Value::Null) => None,
            (Self::Equals, _) => Some(Value::Bool(heap.equals(on, &arguments[0], 0)?)),
            (Self::ToString, _) => Some(Value::Text(heap.spelled(on)?)),
            (Self::CompareTo, _) => Some(Value::Int(compare(on, &arguments[0], heap)? as i32)),
            (Self::Convert(to), _) => Some(cast(on.clone(), to)?),
            (_, Value::Text(text)) => self.on_text(text, arguments, heap)?,
            (_, Value::List(list)) => self.on_list(*list, arguments, heap)?,
            (_, Value::Map(map)) => self.on_map(*map, arguments, heap)?,
            (_, Value::Date(date)) => self.on_date(*date, arguments)?,
            (_, Value::Point(point)) => self.on_point(*point, arguments)?,
            _ => None,
        };
        result.ok_or_else(|| self.is_not_of(on))
    }

    pub fn is_not_of(self, value: &Value) -> Error {
        failure(format_args!("{} has no method [{self:?}]", value.kind()))
    }

    /// Places in a string count UTF-16 units, as in Java.
    fn on_text(self, text: &str, arguments: &[Value], heap: &mut Heap) -> Result<Option<Value>> {
        heap.scan(text)?;
        let units = |text: &str| text.encode_utf16().count();
        let other = |place: usize| arguments[place].text().and_then(|it| heap.scan(it).map(|()| &**it));
        Ok(Some(match self {
            Self::Size => Value::of_count(units(text)),
            Self::IsEmpty => Value::Bool(text.is_empty()),
            Self::Contains => Value::Bool(text.contains(other(0)?)),
            Self::StartsWith => Value::Bool(text.starts_with(other(0)?)),
            Self::EndsWith => Value::Bool(text.ends_with(other(0)?)),
            Self::IndexOf => {
                text.find(other(0)?).map_or(Value::Int(-1), |at| Value::of_count(units(&text[..at])))
            }
            Self::ToLowerCase => heap.new_text(&text.to_lowercase())?,
            Self::ToUpperCase => heap.new_text(&text.to_uppercase())?,
            Self::Trim => heap.new_text(text.trim_matches(|c| c <= ' '))?,
            Self::Substring => {
                let units: Vec<u16> = text.encode_utf16().collect();
                let end = arguments.get(1).map_or(Ok(units.len()), |end| index(end, units.len() + 1))?;
                heap.new_text(&String::from_utf16_lossy(&units[index(&arguments[0], end + 1)?..end]))?
            }
            Self::Replace => {
                let (old, new) = (other(0)?, other(1)?);
                heap.reserve(text.matches(old).count().saturating_mul(new.len()).saturating_add(text.len()))?;
                text.replace(old, new).as_str().into()
            }
            Self::SplitOnToken => {
                let token = other(0)?;
                heap.reserve_items(text.matches(token).count())?;
                let parts = text.split(token).map(|part| heap.new_text(part)).collect::<Result<_>>()?;
                heap.new_list(parts)?
            }
            // Of a day of the week, which is its name here.
            Self::Value => match WEEKDAYS.iter().position(|day| *day == text) {
                Some(place) => Value::of_count(place + 1),
                None => return Ok(None),
            },
            _ => return Ok(None),
        }))
    }

    fn on_list(self, list: usize, arguments: &[Value], heap: &mut Heap) -> Result<Option<Value>> {
        let length = heap.list(list).len();
        // Items move many at a time.
        let moves = length / 16;
        Ok(Some(match (self, arguments) {
            (Self::Size, _) => Value::of_count(length),
            (Self::IsEmpty, _) => Value::Bool(length == 0),
            (Self::Get, [at]) => heap.list(list)[index(at, length)?].clone(),
            (Self::Contains, [item]) => Value::Bool(position(list, item, heap)?.is_some()),
            (Self::IndexOf, [item]) => position(list, item, heap)?.map_or(Value::Int(-1), Value::of_count),
            (Self::Set, [at, item]) => {
                std::mem::replace(&mut heap.list_mut(list)?[index(at, length)?], item.clone())
            }
            (Self::Add, [item]) => {
                heap.reserve_items(1)?;
                heap.list_mut(list)?.push(item.clone());
                Value::Bool(true)
            }
            (Self::Add, [at, item]) => {
                heap.reserve_items(1).and(heap.step(moves))?;
                heap.list_mut(list)?.insert(index(at, length + 1)?, item.clone());
                Value::Null
            }
            (Self::AddAll, [Value::List(other)]) => {
                heap.reserve_items(heap.list(*other).len())?;
                let items = heap.list(*other).to_vec();
                heap.list_mut(list)?.extend(items);
                Value::Bool(heap.list(list).len() > length)
            }
            (Self::Remove, [at]) => {
                heap.step(moves)?;
                heap.list_mut(list)?.remove(index(at, length)?)
            }
            (Self::RemoveAll, [Value::List(other)]) => {
                heap.step(length)?;
                let mut kept = Vec::new();
                for item in heap.list(list) {
                    kept.extend(position(*other, item, heap)?.is_none().then(|| item.clone()));
                }
                *heap.list_mut(list)? = kept;
                Value::Bool(heap.list(list).len() < length)
            }
            (Self::AddAll | Self::RemoveAll, [other]) => return Err(other.is_not("a list")),
            (Self::Clear, _) => heap.list_mut(list).map(Vec::clear).map(|()| Value::Null)?,
            _ => return Ok(None),
        }))
    }

    fn on_map(self, map: usize, arguments: &[Value], heap: &mut Heap) -> Result<Option<Value>> {
        let length = heap.map(map).len();
        let key = || heap.spelled(&arguments[0]);
        Ok(Some(match (self, arguments) {
            (Self::Size, _) => Value::of_count(length),
            (Self::IsEmpty, _) => Value::Bool(length == 0),
            (Self::Get | Self::GetOrDefault, _) => {
                heap.map(map).get(&key()?).or(arguments.get(1)).cloned().unwrap_or_default()
            }
            (Self::ContainsKey, _) => Value::Bool(heap.map(map).contains_key(&key()?)),
            (Self::Put | Self::PutIfAbsent, [_, value]) => {
                let key = key()?;
                heap.reserve_items(1)?;
                let held = heap.map_mut(map)?.entry(key).or_default();
                let is_kept = self == Self::PutIfAbsent && *held != Value::Null;
                if is_kept { held.clone() } else { std::mem::replace(held, value.clone()) }
            }
            (Self::PutAll, [Value::Map(other)]) => {
                heap.reserve_items(heap.map(*other).len())?;
                let entries = heap.map(*other).clone();
                entries.keys().try_for_each(|key| heap.scan(key))?;
                heap.map_mut(map)?.extend(entries);
                Value::Null
            }
            (Self::PutAll, [other]) => return Err(other.is_not("a map")),
            (Self::Remove, _) => {
                let key = key()?;
                heap.step(length / 16)?;
                heap.map_mut(map)?.shift_remove(&key).unwrap_or_default()
            }
            (Self::Clear, _) => heap.map_mut(map).map(Entries::clear).map(|()| Value::Null)?,
            (Self::KeySet, _) => {
                heap.new_view(heap.map(map).keys().map(Arc::clone).map(Value::Text).collect())?
            }
            (Self::Values, _) => heap.new_view(heap.map(map).values().cloned().collect())?,
            _ => return Ok(None),
        }))
    }

    fn on_date(self, date: Timestamp, arguments: &[Value]) -> Result<Option<Value>> {
        let civil = TimeZone::UTC.to_datetime(date);
        Ok(Some(match self {
            Self::ToInstant => Value::Date(date),
            Self::Millis => Value::Long(millis_of(date)),
            Self::Seconds => Value::Long(millis_of(date).div_euclid(1000)),
            Self::Year => Value::Int(civil.year().into()),
            Self::Month => Value::Int(civil.month().into()),
            Self::Day => Value::Int(civil.day().into()),
            Self::DayOfYear => Value::Int(civil.day_of_year().into()),
            Self::DayOfWeek => WEEKDAYS[civil.weekday().to_monday_zero_offset() as usize].into(),
            Self::Hour => Value::Int(civil.hour().into()),
            Self::Minute => Value::Int(civil.minute().into()),
            Self::Second => Value::Int(civil.second().into()),
            Self::IsBefore => Value::Bool(date < arguments[0].date()?),
            Self::IsAfter => Value::Bool(date > arguments[0].date()?),
            _ => return Ok(None),
        }))
    }

    fn on_point(self, point: GeoPoint, arguments: &[Value]) -> Result<Option<Value>> {
        let meters = |method| {
            meters_between(GeoPoint::new(arguments[0].number()?, arguments[1].number()?), point, method)
        };
        Ok(Some(Value::Double(match self {
            Self::Lat => point.lat,
            Self::Lon => point.lon,
            Self::ArcDistance => meters(geo::Method::Arc)?,
            Self::PlaneDistance => meters(geo::Method::Plane)?,
            _ => return Ok(None),
        })))
    }
}

const WEEKDAYS: [&str; 7] = ["MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY", "SUNDAY"];

/// A place below `length`.
pub(super) fn index(at: &Value, length: usize) -> Result<usize> {
    let at = at.whole()?;
    let inside = usize::try_from(at).ok().filter(|&at| at < length);
    inside.ok_or_else(|| failure(format_args!("the index {at} is out of bounds")))
}

fn position(list: usize, wanted: &Value, heap: &Heap) -> Result<Option<usize>> {
    for (place, item) in heap.list(list).iter().enumerate() {
        if heap.equals(item, wanted, 0)? {
            return Ok(Some(place));
        }
    }
    Ok(None)
}

fn compare(a: &Value, b: &Value, heap: &Heap) -> Result<Ordering> {
    let order = match (a, b) {
        (Value::Text(a), Value::Text(b)) => {
            Some(heap.scan(a).map(|()| a.encode_utf16().cmp(b.encode_utf16()))?)
        }
        (Value::Date(a), Value::Date(b)) => Some(a.cmp(b)),
        _ => Pair::of(a, b).and_then(|pair| pair.order()),
    };
    order.ok_or_else(|| failure(format_args!("cannot compare {} with {}", a.kind(), b.kind())))
}
