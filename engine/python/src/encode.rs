//! Python's values to JSON. The built-in types are written here, and `shardwell._values` turns others into them.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use serde::Serialize;
use serde::de::DeserializeOwned;
use shardwell::MAX_BODY_BYTES;

use crate::error::{Error, class};

/// The engine reads nothing deeper.
const MAX_DEPTH: usize = 128;

/// Why a value was not written.
enum Fault {
    /// JSON has nothing for it.
    Unfit(String),
    /// Python code that ran on the way has failed, or was interrupted.
    Raised(PyErr),
}

impl From<PyErr> for Fault {
    fn from(raised: PyErr) -> Self {
        Python::attach(|py| {
            if raised.is_instance_of::<PyTypeError>(py) || raised.is_instance_of::<PyValueError>(py) {
                Self::Unfit(raised.value(py).to_string())
            } else {
                Self::Raised(raised)
            }
        })
    }
}

/// Reads options or a body as a Rust type.
pub fn read<T: DeserializeOwned>(value: &Bound<'_, PyAny>) -> PyResult<T> {
    let mut json = Json::default();
    match json.value(value, 0) {
        Ok(()) => Ok(serde_json::from_slice(&json.0).map_err(Error::from)?),
        Err(Fault::Unfit(reason)) => Err(Error::request(reason).into()),
        Err(Fault::Raised(raised)) => Err(raised),
    }
}

/// A dict as the engine takes it.
pub struct Row {
    pub source: Vec<u8>,
    /// An object of its `_id` and `_routing`, or nothing if it has neither.
    keys: Vec<u8>,
}

impl Row {
    /// Its source and its keys.
    pub fn texts(&self) -> Result<(&str, &str), Error> {
        let text = |bytes| str::from_utf8(bytes).map_err(Error::request);
        Ok((text(&self.source)?, text(&self.keys)?))
    }
}

/// The inner error rejects this row alone.
pub fn row(value: &Bound<'_, PyAny>) -> PyResult<Result<Row, Error>> {
    match write_row(value) {
        Ok(row) => Ok(Ok(row)),
        Err(Fault::Unfit(reason)) => Ok(Err(Error::new(class::DOCUMENT, reason))),
        Err(Fault::Raised(raised)) => Err(raised),
    }
}

fn write_row(value: &Bound<'_, PyAny>) -> Result<Row, Fault> {
    /// Most documents then never move.
    const FIRST_BYTES: usize = 1000;
    let dict = match value.cast::<PyDict>() {
        Ok(dict) => dict.copy()?,
        Err(_) => match plain(value)?.cast_into::<PyDict>() {
            Ok(dict) => dict,
            Err(_) => {
                return Err(Fault::Unfit(format!(
                    "it is of type {}, and not a dict",
                    value.get_type().name()?
                )));
            }
        },
    };
    let (mut source, mut keys) = (Json(Vec::with_capacity(FIRST_BYTES)), Json::default());
    for (key, value) in dict {
        let key = name(key)?;
        let key = key.to_str()?;
        let object = match key {
            "_id" | "_routing" => &mut keys,
            // These tell how a search found the row, and are no part of the document.
            "_index" | "_score" | "_highlight" => continue,
            _ => &mut source,
        };
        object.member(object.0.is_empty(), key, &value, 1).map_err(|fault| match fault {
            Fault::Unfit(reason) => Fault::Unfit(format!("the field {key:?}: {reason}")),
            raised => raised,
        })?;
    }
    source.end_object(source.0.is_empty());
    if !keys.0.is_empty() {
        keys.end_object(false);
    }
    Ok(Row { source: source.0, keys: keys.0 })
}

/// A value of a built-in type that stands for this one, or bytes that are its JSON.
fn plain<'py>(value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    static PLAIN: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    PLAIN.import(value.py(), "shardwell._values", "plain")?.call1((value,))
}

fn name(key: Bound<'_, PyAny>) -> PyResult<Bound<'_, PyString>> {
    static NAME: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
    let py = key.py();
    key.cast_into().or_else(|other| {
        Ok(NAME.import(py, "shardwell._values", "name")?.call1((other.into_inner(),))?.cast_into()?)
    })
}

#[derive(Default)]
struct Json(Vec<u8>);

impl Json {
    fn value(&mut self, value: &Bound<'_, PyAny>, depth: usize) -> Result<(), Fault> {
        if depth > MAX_DEPTH {
            return Err(Fault::Unfit(format!(
                "it is nested deeper than {MAX_DEPTH} levels, or holds itself"
            )));
        }
        // Lists that share their parts can stand for more than fits in memory.
        if self.0.len() > MAX_BODY_BYTES {
            return Err(Fault::Unfit(format!("it is past the limit of {MAX_BODY_BYTES} bytes")));
        }
        if let Ok(text) = value.cast::<PyString>() {
            self.scalar(text.to_str()?)
        } else if let Ok(truth) = value.cast::<PyBool>() {
            self.scalar(truth.is_true())
        } else if value.is_instance_of::<PyInt>() {
            match value.extract::<i64>() {
                Ok(small) => self.scalar(small),
                Err(_) => self.other(value, depth),
            }
        } else if let Ok(number) = value.cast::<PyFloat>() {
            match number.value() {
                infinite if infinite.is_infinite() => Err(Fault::Unfit("JSON has no infinity".to_owned())),
                // NaN, which is pandas' missing value, is written as null.
                number => self.scalar(number),
            }
        } else if value.is_none() {
            self.scalar(())
        } else if let Ok(list) = value.cast::<PyList>() {
            self.array(list.iter(), depth)
        } else if let Ok(dict) = value.cast::<PyDict>() {
            // A copy cannot change while it is read, as the dict could whenever Python code runs.
            let dict = dict.copy()?;
            for (at, (key, value)) in dict.iter().enumerate() {
                self.member(at == 0, name(key)?.to_str()?, &value, depth + 1)?;
            }
            self.end_object(dict.is_empty());
            Ok(())
        } else if let Ok(tuple) = value.cast::<PyTuple>() {
            self.array(tuple.iter(), depth)
        } else {
            self.other(value, depth)
        }
    }

    fn other(&mut self, value: &Bound<'_, PyAny>, depth: usize) -> Result<(), Fault> {
        let plain = plain(value)?;
        let Ok(json) = plain.cast::<PyBytes>() else { return self.value(&plain, depth + 1) };
        self.0.extend_from_slice(json.as_bytes());
        Ok(())
    }

    fn scalar(&mut self, value: impl Serialize) -> Result<(), Fault> {
        serde_json::to_writer(&mut self.0, &value).map_err(|cause| Fault::Unfit(cause.to_string()))
    }

    fn array<'py>(
        &mut self,
        items: impl Iterator<Item = Bound<'py, PyAny>>,
        depth: usize,
    ) -> Result<(), Fault> {
        self.0.push(b'[');
        for (at, item) in items.enumerate() {
            if at > 0 {
                self.0.push(b',');
            }
            self.value(&item, depth + 1)?;
        }
        self.0.push(b']');
        Ok(())
    }

    /// The first member opens the object.
    fn member(
        &mut self,
        is_first: bool,
        key: &str,
        value: &Bound<'_, PyAny>,
        depth: usize,
    ) -> Result<(), Fault> {
        self.0.push(if is_first { b'{' } else { b',' });
        self.scalar(key)?;
        self.0.push(b':');
        self.value(value, depth)
    }

    fn end_object(&mut self, is_empty: bool) {
        self.0.extend_from_slice(if is_empty { b"{}" } else { b"}" });
    }
}
