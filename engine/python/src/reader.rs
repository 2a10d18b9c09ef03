//! Searches, counts, groups and gets.

use std::borrow::Cow;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::Value;
use shardwell::{SearchRequest, SearchResponse, Snapshot};
use shardwell_remote::reply::SearchReply;
use shardwell_remote::{Grouping, Measure};

use crate::call::Call;
use crate::decode::{self, Keys, Rows};
use crate::directory::{Commits, Directory};
use crate::encode;
use crate::error::{Error, Result};
use crate::export::{self, Export};
use crate::question::{Question, fields_of, request, review};

/// The indexes of an expression: at their latest commits, or at those that it is pinned to.
#[pyclass(frozen, module = "shardwell._native")]
pub struct Reader {
    directory: Arc<Directory>,
    expression: String,
    pinned: Option<Commits>,
}

impl Reader {
    pub fn new(directory: Arc<Directory>, expression: String) -> Self {
        Self { directory, expression, pinned: None }
    }

    fn commits(&self, call: &Call) -> Result<Cow<'_, Commits>> {
        Ok(match &self.pinned {
            Some(commits) => Cow::Borrowed(commits),
            None => Cow::Owned(self.directory.commits(&self.expression, &call.notices)?),
        })
    }

    /// Runs `answer` on a question's request, once that is reviewed.
    fn ask<T: Send>(
        &self,
        question: &Bound<'_, PyAny>,
        answer: impl FnOnce(&[Snapshot], SearchRequest) -> Result<T> + Send,
    ) -> PyResult<T> {
        let (py, question) = (question.py(), encode::read::<Question>(question)?);
        Call::run(py, |call| {
            let snapshots = &self.commits(call)?.snapshots;
            let request = request(&question.into_search(&|| fields_of(snapshots))?, &self.directory, call)?;
            if request.point_in_time().is_some() {
                return Err(
                    Error::request("\"pit\" is not taken here").with_hint(Some("search a snapshot()"))
                );
            }
            review(&request, snapshots, &call.notices)?;
            answer(snapshots, request)
        })
    }
}

#[pymethods]
impl Reader {
    fn pin(&self, py: Python<'_>) -> PyResult<Self> {
        let pinned = Some(Call::run(py, |call| Ok(self.commits(call)?.into_owned()))?);
        Ok(Self { pinned, ..Self::new(self.directory.clone(), self.expression.clone()) })
    }

    fn search<'py>(&self, question: &Bound<'py, PyAny>) -> PyResult<(Vec<Bound<'py, PyDict>>, Reply)> {
        let (response, is_of_several) = self.ask(question, |snapshots, request| {
            Ok((Snapshot::search_all(snapshots, &request)?, snapshots.len() > 1))
        })?;
        let mut rows = Rows::new(question.py());
        let rows =
            response.hits.iter().map(|hit| rows.of_hit(hit, is_of_several)).collect::<PyResult<_>>()?;
        Ok((rows, Reply(response)))
    }

    fn count(&self, question: &Bound<'_, PyAny>) -> PyResult<u64> {
        self.ask(question, |snapshots, request| Ok(Snapshot::count_all(snapshots, &request)?))
    }

    fn export(&self, question: &Bound<'_, PyAny>, options: &Bound<'_, PyAny>) -> PyResult<Export> {
        let options = encode::read::<export::Options>(options)?;
        self.ask(question, |snapshots, request| Export::start(snapshots.to_vec(), request, options))
    }

    /// As `shardwell count --by --json` prints them.
    fn group<'py>(
        &self,
        question: &Bound<'py, PyAny>,
        by: Vec<String>,
        measures: Vec<(String, String)>,
        top: Option<usize>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, question) = (question.py(), encode::read::<Question>(question)?);
        let measure = |(name, field): (String, String)| {
            let measure = Measure::ALL.into_iter().find(|measure| measure.name() == name);
            Ok((measure.ok_or_else(|| Error::request(format!("there is no measure {name:?}")))?, field))
        };
        let mut grouping = Grouping::default();
        (grouping.by, grouping.top) = (by, top);
        grouping.measures = measures.into_iter().map(measure).collect::<Result<_>>()?;
        let groups = Call::run(py, |call| {
            let snapshots = &self.commits(call)?.snapshots;
            let search = question.into_search(&|| fields_of(snapshots))?;
            review(&request(&search, &self.directory, call)?, snapshots, &call.notices)?;
            grouping.run(&search, &fields_of(snapshots), |page| {
                let response = Snapshot::search_all(snapshots, &request(page, &self.directory, call)?)?;
                Ok(SearchReply::try_from(response)?)
            })
        })?;
        decode::value(py, &groups)
    }

    /// From the first index that has it.
    fn get<'py>(
        &self,
        py: Python<'py>,
        id: &str,
        routing: Option<&str>,
    ) -> PyResult<Option<Bound<'py, PyDict>>> {
        let found = Call::run(py, |call| {
            let Commits { indexes, snapshots } = &*self.commits(call)?;
            for (index, snapshot) in indexes.iter().zip(snapshots) {
                if let Some(document) = snapshot.get(id, index.routing_key(routing)?)? {
                    return Ok(Some(((indexes.len() > 1).then(|| index.name.clone()), document)));
                }
            }
            Ok(None)
        })?;
        let Some((index, document)) = found else { return Ok(None) };
        let keys =
            Keys { index: index.as_deref(), id: Some(&document.id), routing: document.routing.as_deref() };
        Rows::new(py).of_document(keys, &document.source).map(Some)
    }

    /// The shard count, the settings and the mappings of the only index.
    fn definition<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let parts: (u32, Value, Value) = Call::run(py, |call| match &self.commits(call)?.snapshots[..] {
            [only] => {
                let definition = only.definition();
                Ok((definition.router().shards(), definition.settings(), definition.mappings()))
            }
            _ => Err(Error::request(format!("{:?} stands for several indexes", self.expression))),
        })?;
        decode::value(py, &parts)
    }
}

/// What a search returns beside its rows, which is converted only when it is asked for.
#[pyclass(frozen, module = "shardwell._native")]
pub struct Reply(SearchResponse);

#[pymethods]
impl Reply {
    /// If the matches were counted to their end.
    fn total(&self) -> Option<u64> {
        self.0.total.filter(|total| total.is_exact).map(|total| total.value)
    }

    fn cursor(&self) -> Option<&str> {
        self.0.cursor.as_deref()
    }

    /// In Elasticsearch's shape.
    fn whole<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        decode::value(py, &self.0)
    }
}
