//! The lists and maps of a run, and what it may still spend.
//!
//! Values name them by place. So two variables can share a list as they do in Java, a list that holds itself leaks
//! nothing, and a run is forgotten by cutting the heap back to the script's `params`.

use std::cell::Cell;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use super::failure;
use super::value::{Value, java_double, spell_date};
use crate::error::{Error, Result};

const MAX_STEPS: usize = 1_000_000;
/// What a run may allocate in all. Nothing is given back before its end.
const MAX_BYTES: usize = 32 << 20;
/// As deep as a request may be, and what ends the walk through a list that holds itself.
const MAX_DEPTH: usize = 128;
/// Comparing or searching this many bytes counts as a step.
const BYTES_PER_STEP: usize = 64;
const ITEM_BYTES: usize = 64;

pub(super) type Entries = IndexMap<Arc<str>, Value, foldhash::fast::RandomState>;

struct List {
    items: Vec<Value>,
    /// A copy of what Java would give a view of. A change would not reach the original, so none is taken.
    is_view: bool,
}

#[derive(Default)]
pub(super) struct Heap {
    lists: Vec<List>,
    maps: Vec<Entries>,
    /// How many of each outlive a run, and cannot be changed.
    kept: (usize, usize),
    steps: Cell<usize>,
    bytes: Cell<usize>,
    /// What the inputs add to the limits, so that a large document can be read and written back.
    allowance: usize,
}

impl Heap {
    pub fn keep_all(&mut self) {
        self.kept = (self.lists.len(), self.maps.len());
        self.allowance = 0;
    }

    pub fn forget_run(&mut self) {
        self.lists.truncate(self.kept.0);
        self.maps.truncate(self.kept.1);
        self.allowance = 0;
    }

    pub fn renew_limits(&self) {
        self.steps.set(0);
        self.bytes.set(0);
    }

    #[inline]
    pub fn step(&self, count: usize) -> Result<()> {
        self.steps.set(self.steps.get().saturating_add(count));
        if self.steps.get() > MAX_STEPS + self.allowance / BYTES_PER_STEP {
            return Err(Error::limit("the script took more than the limit of 1,000,000 steps"));
        }
        Ok(())
    }

    pub fn scan(&self, text: &str) -> Result<()> {
        self.step(text.len() / BYTES_PER_STEP)
    }

    /// To be called before the bytes are allocated.
    pub fn reserve(&self, bytes: usize) -> Result<()> {
        self.bytes.set(self.bytes.get().saturating_add(bytes));
        if self.bytes.get() > MAX_BYTES + self.allowance {
            return Err(Error::limit("the script took more than the limit of 32 MiB of memory"));
        }
        Ok(())
    }

    pub fn reserve_items(&self, count: usize) -> Result<()> {
        self.reserve(count.saturating_mul(ITEM_BYTES))
    }

    pub fn new_text(&self, text: &str) -> Result<Value> {
        self.reserve(text.len()).map(|()| text.into())
    }

    pub fn new_list(&mut self, items: Vec<Value>) -> Result<Value> {
        self.reserve_items(items.len() + 1)?;
        self.lists.push(List { items, is_view: false });
        Ok(Value::List(self.lists.len() - 1))
    }

    pub fn new_view(&mut self, items: Vec<Value>) -> Result<Value> {
        self.reserve_items(items.len() + 1)?;
        self.lists.push(List { items, is_view: true });
        Ok(Value::List(self.lists.len() - 1))
    }

    pub fn new_map(&mut self, entries: Entries) -> Result<Value> {
        self.reserve_items(entries.len() + 2)?;
        self.maps.push(entries);
        Ok(Value::Map(self.maps.len() - 1))
    }

    pub fn list(&self, place: usize) -> &[Value] {
        &self.lists[place].items
    }

    pub fn map(&self, place: usize) -> &Entries {
        &self.maps[place]
    }

    pub fn list_mut(&mut self, place: usize) -> Result<&mut Vec<Value>> {
        match &mut self.lists[place] {
            _ if place < self.kept.0 => Err(read_only()),
            List { is_view: true, .. } => {
                Err(failure("a field's values and a map's keys and values cannot be changed"))
            }
            List { items, .. } => Ok(items),
        }
    }

    pub fn map_mut(&mut self, place: usize) -> Result<&mut Entries> {
        if place < self.kept.1 { Err(read_only()) } else { Ok(&mut self.maps[place]) }
    }

    /// Takes an input in.
    pub fn import(&mut self, json: &Json) -> Value {
        self.allowance += 2 * ITEM_BYTES;
        match json {
            Json::Null => Value::Null,
            Json::Bool(truth) => Value::Bool(*truth),
            Json::Number(number) => match (number.as_i64(), number.as_u64()) {
                (Some(whole), _) => Value::of_whole(whole),
                (_, Some(huge)) => Value::Huge(huge),
                _ => Value::Double(number.as_f64().unwrap_or(f64::NAN)),
            },
            Json::String(text) => {
                self.allowance += 2 * text.len();
                text.as_str().into()
            }
            Json::Array(items) => {
                let items = items.iter().map(|item| self.import(item)).collect();
                self.lists.push(List { items, is_view: false });
                Value::List(self.lists.len() - 1)
            }
            Json::Object(entries) => self.import_map(entries),
        }
    }

    pub fn import_map(&mut self, entries: &serde_json::Map<String, Json>) -> Value {
        self.allowance += entries.keys().map(String::len).sum::<usize>();
        let entries = entries.iter().map(|(key, value)| (key.as_str().into(), self.import(value))).collect();
        self.adopt(entries)
    }

    /// A map of inputs, which costs a run nothing.
    pub fn adopt(&mut self, entries: Entries) -> Value {
        self.maps.push(entries);
        Value::Map(self.maps.len() - 1)
    }

    pub fn export(&self, value: &Value, depth: usize) -> Result<Json> {
        self.descend(depth)?;
        self.reserve_items(1)?;
        let copy = |text: &str| self.reserve(text.len()).map(|()| text.to_owned());
        Ok(match value {
            Value::Null => Json::Null,
            Value::Bool(truth) => (*truth).into(),
            Value::Int(number) => (*number).into(),
            Value::Long(number) => (*number).into(),
            Value::Huge(number) => (*number).into(),
            // JSON has no infinities; Elasticsearch writes them as strings.
            Value::Float(_) | Value::Double(_) if !value.number()?.is_finite() => {
                java_double(value.number()?).into()
            }
            Value::Float(number) => number.to_string().parse().unwrap_or(f64::from(*number)).into(),
            Value::Double(number) => (*number).into(),
            Value::Text(text) => copy(text)?.into(),
            Value::Date(date) => spell_date(*date).into(),
            Value::Point(point) => json!({"lat": point.lat, "lon": point.lon}),
            Value::List(list) => {
                self.list(*list).iter().map(|item| self.export(item, depth + 1)).collect::<Result<_>>()?
            }
            Value::Map(map) => {
                let entry = |(key, value): (&Arc<str>, _)| Ok((copy(key)?, self.export(value, depth + 1)?));
                Json::Object(self.map(*map).iter().map(entry).collect::<Result<_>>()?)
            }
            Value::Document | Value::Field(_) => return Err(value.is_not("a value that JSON has")),
        })
    }

    /// Appends what Java's `toString` gives.
    pub fn spell(&self, value: &Value, out: &mut String, depth: usize) -> Result<()> {
        self.descend(depth)?;
        let write = |text: &str, out: &mut String| self.reserve(text.len()).map(|()| out.push_str(text));
        match value {
            Value::Text(text) => write(text, out),
            Value::Float(number) => write(&java_double(*number), out),
            Value::Double(number) => write(&java_double(*number), out),
            Value::Date(date) => write(&spell_date(*date), out),
            Value::Point(point) => write(&format!("{:?}, {:?}", point.lat, point.lon), out),
            Value::List(list) => {
                write("[", out)?;
                for (place, item) in self.list(*list).iter().enumerate() {
                    write(if place == 0 { "" } else { ", " }, out)?;
                    self.spell(item, out, depth + 1)?;
                }
                write("]", out)
            }
            Value::Map(map) => {
                write("{", out)?;
                for (place, (key, item)) in self.map(*map).iter().enumerate() {
                    [if place == 0 { "" } else { ", " }, key, "="]
                        .iter()
                        .try_for_each(|it| write(it, out))?;
                    self.spell(item, out, depth + 1)?;
                }
                write("}", out)
            }
            _ => write(&self.export(value, depth)?.to_string(), out),
        }
    }

    pub fn spelled(&self, value: &Value) -> Result<Arc<str>> {
        if let Value::Text(text) = value {
            return self.scan(text).map(|()| text.clone());
        }
        let mut text = String::new();
        self.spell(value, &mut text, 0).map(|()| text.into())
    }

    /// Java's `equals`, but an int equals the same long.
    pub fn equals(&self, a: &Value, b: &Value, depth: usize) -> Result<bool> {
        self.descend(depth)?;
        let all_equal = |pairs: &mut dyn Iterator<Item = (&Value, Option<&Value>)>| {
            for (a, b) in pairs {
                if !b.map_or(Ok(false), |b| self.equals(a, b, depth + 1))? {
                    return Ok(false);
                }
            }
            Ok(true)
        };
        match (a, b) {
            (Value::Text(a), Value::Text(b)) => self.scan(a).map(|()| a == b),
            (Value::List(a), Value::List(b)) if a != b => {
                let (a, b) = (self.list(*a), self.list(*b));
                Ok(a.len() == b.len() && all_equal(&mut a.iter().zip(b.iter().map(Some)))?)
            }
            (Value::Map(a), Value::Map(b)) if a != b => {
                let (a, b) = (self.map(*a), self.map(*b));
                a.keys().try_for_each(|key| self.step(1 + key.len() / BYTES_PER_STEP))?;
                Ok(a.len() == b.len() && all_equal(&mut a.iter().map(|(key, item)| (item, b.get(key))))?)
            }
            _ => Ok(a == b || a.as_i64().is_some_and(|a| Some(a) == b.as_i64())),
        }
    }

    fn descend(&self, depth: usize) -> Result<()> {
        if depth > MAX_DEPTH {
            return Err(failure("a list or a map holds itself, or is nested past the limit of 128 levels"));
        }
        self.step(1)
    }
}

fn read_only() -> Error {
    failure("params cannot be changed here")
}
