//! A data directory, and the calls that take a whole index of it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use pyo3::prelude::*;
use serde_json::Value;
use shardwell::WriterOptions;

use crate::call::Call;
use crate::directory::Directory;
use crate::error::Error;
use crate::load::{self, Reading};
use crate::reader::Reader;
use crate::reindex::{self, Changes, whole_index};
use crate::writer::Writer;
use crate::{decode, encode};

#[pyclass(frozen, module = "shardwell._native")]
pub struct Catalog(Arc<Directory>);

#[pymethods]
impl Catalog {
    #[new]
    fn new(
        path: PathBuf,
        threads: Option<usize>,
        memory: Option<usize>,
        lock_timeout: f64,
    ) -> PyResult<Self> {
        let mut resources = WriterOptions::default().holder("a Python program").threads(threads.unwrap_or(0));
        if let Some(bytes) = memory {
            resources = resources.memory(bytes);
        }
        let lock_wait = match Duration::try_from_secs_f64(lock_timeout) {
            Ok(wait) => wait,
            Err(_) if lock_timeout > 0.0 => Duration::MAX,
            Err(_) => {
                return Err(Error::request(format!(
                    "lock_timeout is in seconds, and cannot be {lock_timeout}"
                ))
                .into());
            }
        };
        Ok(Self(Arc::new(Directory::new(&path, resources, lock_wait))))
    }

    fn names(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        Call::run(py, |_| Ok(self.0.catalog.names()?))
    }

    /// Whether it is an index's name or an alias.
    fn has(&self, py: Python<'_>, name: &str) -> PyResult<bool> {
        Call::run(py, |_| Ok(self.0.catalog.contains(name) || self.0.catalog.aliases()?.contains(name)))
    }

    fn create(&self, name: &str, body: &Bound<'_, PyAny>, shards: Option<u32>) -> PyResult<()> {
        let (py, body) = (body.py(), encode::read::<Value>(body)?);
        Call::run(py, |call| {
            let (definition, aliases) = self.0.catalog.templates()?.define(name, &body, shards)?;
            self.0.catalog.create_with_aliases(name, &definition, &aliases)?;
            definition.warnings().iter().for_each(|warning| call.notices.warn(warning, None));
            Ok(())
        })
    }

    fn remove(&self, py: Python<'_>, name: &str) -> PyResult<()> {
        Call::run(py, |_| {
            self.0.release(Some(name));
            Ok(self.0.catalog.remove(name)?)
        })
    }

    fn release(&self, py: Python<'_>) {
        py.detach(|| self.0.release(None));
    }

    fn reader(&self, expression: String) -> Reader {
        Reader::new(self.0.clone(), expression)
    }

    fn writer(&self, py: Python<'_>, name: String, creates: bool) -> PyResult<Writer> {
        Call::run(py, |call| Writer::open(self.0.clone(), name, creates, call))
    }

    /// Returns the summary as the command prints it, and the exceptions of the rejected records.
    fn load<'py>(
        &self,
        name: &str,
        files: Vec<PathBuf>,
        reading: &Bound<'py, PyAny>,
        skips_rejected: bool,
    ) -> PyResult<(Bound<'py, PyAny>, Vec<Bound<'py, PyAny>>)> {
        let (py, options) = (reading.py(), encode::read::<Reading>(reading)?.into_options()?);
        let (summary, rejections) =
            Call::run(py, |call| load::run(&self.0, name, files, options, skips_rejected, call))?;
        let rejections = rejections.into_iter().map(|rejection| rejection.into_exception(py));
        Ok((decode::value(py, &summary)?, rejections.collect::<PyResult<_>>()?))
    }

    fn reindex<'py>(&self, expression: &str, changes: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
        let (py, changes) = (changes.py(), encode::read::<Changes>(changes)?);
        decode::value(py, &Call::run(py, |call| reindex::run(&self.0, expression, changes, call))?)
    }

    fn abort_reindex(&self, py: Python<'_>, expression: &str, to: Option<&str>) -> PyResult<bool> {
        Call::run(py, |_| {
            Ok(match (to, &self.0.catalog.resolve(expression)?[..]) {
                (Some(target), [_, _, ..]) => self.0.catalog.abort_combining(target)?,
                _ => whole_index(&self.0, expression)?.abort_reindex()?,
            })
        })
    }

    fn rollback(&self, py: Python<'_>, name: &str) -> PyResult<u32> {
        Call::run(py, |_| Ok(whole_index(&self.0, name)?.rollback()?))
    }

    fn finalize(&self, py: Python<'_>, name: &str) -> PyResult<u64> {
        Call::run(py, |_| {
            let index = whole_index(&self.0, name)?;
            self.0.release(Some(index.name()));
            Ok(index.finalize()?)
        })
    }
}
