//! Documents to rows: flat dicts of a document's keys and fields.

use jiter::{Jiter, JiterError, Peek};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};
use pyo3::{IntoPyObjectExt, intern};
use serde::Serialize;
use shardwell::Hit;

use crate::error::Error;

/// Deeper values are left to Python's parser, which watches its stack.
const MAX_DEPTH: usize = 64;

/// A small reply, as Python's values.
pub fn value<'py>(py: Python<'py>, value: &impl Serialize) -> PyResult<Bound<'py, PyAny>> {
    loads(py, &serde_json::to_string(value).map_err(Error::from)?)
}

fn loads<'py>(py: Python<'py>, json: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import("json")?.call_method1("loads", (json,))
}

/// What a row tells of its document, beside the fields.
#[derive(Clone, Copy)]
pub struct Keys<'a> {
    /// Only where several indexes are read.
    pub index: Option<&'a str>,
    pub id: Option<&'a str>,
    pub routing: Option<&'a str>,
}

/// Makes rows that share the strings of their fields' names.
pub struct Rows<'py> {
    py: Python<'py>,
    /// The name that was last seen at each place of a row.
    names: Vec<Bound<'py, PyString>>,
}

/// The quick reader has given up, on half of a surrogate pair for one.
enum Stop {
    Unread,
    Raised(PyErr),
}

impl From<JiterError> for Stop {
    fn from(_: JiterError) -> Self {
        Self::Unread
    }
}

impl From<PyErr> for Stop {
    fn from(raised: PyErr) -> Self {
        Self::Raised(raised)
    }
}

impl<'py> Rows<'py> {
    pub fn new(py: Python<'py>) -> Self {
        Self { py, names: Vec::new() }
    }

    pub fn of_document(&mut self, keys: Keys<'_>, source: &str) -> PyResult<Bound<'py, PyDict>> {
        let row = self.begin(keys)?;
        self.add_fields(&row, source).map(|()| row)
    }

    pub fn of_hit(&mut self, hit: &Hit, names_index: bool) -> PyResult<Bound<'py, PyDict>> {
        let index = names_index.then_some(&*hit.index);
        let row = self.begin(Keys { index, id: hit.id.as_deref(), routing: hit.routing.as_deref() })?;
        if let Some(score) = hit.score {
            // The number that a reply in JSON has, and not the float's binary tail.
            row.set_item(intern!(self.py, "_score"), score.to_string().parse().unwrap_or(f64::from(score)))?;
        }
        if let Some(source) = &hit.source {
            self.add_fields(&row, source)?;
        }
        if !hit.highlight.is_empty() {
            let fragments = PyDict::new(self.py);
            hit.highlight.iter().try_for_each(|(field, texts)| fragments.set_item(field, texts))?;
            row.set_item("_highlight", fragments)?;
        }
        Ok(row)
    }

    fn begin(&self, Keys { index, id, routing }: Keys<'_>) -> PyResult<Bound<'py, PyDict>> {
        let (py, row) = (self.py, PyDict::new(self.py));
        for (key, text) in
            [(intern!(py, "_index"), index), (intern!(py, "_id"), id), (intern!(py, "_routing"), routing)]
        {
            text.map(|text| row.set_item(key, text)).transpose()?;
        }
        Ok(row)
    }

    fn add_fields(&mut self, row: &Bound<'py, PyDict>, source: &str) -> PyResult<()> {
        match self.read_fields(row, &mut Jiter::new(source.as_bytes())) {
            Ok(()) => Ok(()),
            Err(Stop::Unread) => row.call_method1("update", (loads(self.py, source)?,)).map(drop),
            Err(Stop::Raised(raised)) => Err(raised),
        }
    }

    fn read_fields(&mut self, row: &Bound<'py, PyDict>, json: &mut Jiter<'_>) -> Result<(), Stop> {
        let (mut key, mut place) = (json.next_object()?, 0);
        while let Some(text) = key {
            match self.names.get_mut(place) {
                Some(name) if name.to_str()? == text => {}
                Some(name) => *name = PyString::new(self.py, text),
                None => self.names.push(PyString::new(self.py, text)),
            }
            let peek = json.peek()?;
            row.set_item(&self.names[place], self.read(json, peek, 1)?)?;
            (key, place) = (json.next_key()?, place + 1);
        }
        Ok(())
    }

    fn read(&self, json: &mut Jiter<'_>, peek: Peek, depth: usize) -> Result<Bound<'py, PyAny>, Stop> {
        let py = self.py;
        Ok(match peek {
            _ if depth > MAX_DEPTH => return Err(Stop::Unread),
            Peek::String => PyString::new(py, json.known_str()?).into_any(),
            Peek::Null => json.known_null().map(|()| py.None().into_bound(py))?,
            Peek::True | Peek::False => PyBool::new(py, json.known_bool(peek)?).to_owned().into_any(),
            Peek::Array => {
                let (list, mut next) = (PyList::empty(py), json.known_array()?);
                while let Some(peek) = next {
                    list.append(self.read(json, peek, depth + 1)?)?;
                    next = json.array_step()?;
                }
                list.into_any()
            }
            Peek::Object => {
                let (dict, mut key) = (PyDict::new(py), json.known_object()?);
                while let Some(text) = key {
                    let (name, peek) = (PyString::new(py, text), json.peek()?);
                    dict.set_item(name, self.read(json, peek, depth + 1)?)?;
                    key = json.next_key()?;
                }
                dict.into_any()
            }
            _ => self.number(str::from_utf8(json.known_number_bytes(peek)?).map_err(|_| Stop::Unread)?)?,
        })
    }

    fn number(&self, text: &str) -> Result<Bound<'py, PyAny>, Stop> {
        if let Ok(small) = text.parse::<i64>() {
            Ok(small.into_bound_py_any(self.py)?)
        } else if text.contains(['.', 'e', 'E']) {
            Ok(PyFloat::new(self.py, text.parse().map_err(|_| Stop::Unread)?).into_any())
        } else {
            Ok(self.py.get_type::<PyInt>().call1((text,))?)
        }
    }
}
