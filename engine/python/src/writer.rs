//! Writes from Python's values. They are encoded a batch at a time, and applied without the interpreter's lock.

use std::borrow::Cow;
use std::sync::Arc;

use parking_lot::Mutex;
use pyo3::prelude::*;
use shardwell::{Applied, Finding, Op, Outcome, ResolvedIndex, source_key};
use shardwell_remote::Fields;

use crate::call::{Call, Notices};
use crate::directory::Directory;
use crate::encode::{self, Row};
use crate::error::{Error, Result, class};
use crate::question::{Question, request};

/// A batch stays in the processor's cache, and takes so little time that Ctrl-C is heard between two.
const BATCH_BYTES: usize = 256 << 10;
const BATCH_ROWS: usize = 1024;

#[pyclass(frozen, module = "shardwell._native")]
pub struct Writer {
    directory: Arc<Directory>,
    /// The index or the alias, as it was given.
    name: String,
    target: ResolvedIndex,
    /// Its own, since a merge may fail between two calls.
    notices: Notices,
    /// Locked only without the interpreter's lock, so that neither waits for the other.
    open: Mutex<Option<Open>>,
}

struct Open {
    writer: shardwell::Writer,
    /// Whether the index was made for this writer, which has not committed yet.
    is_tentative: bool,
    has_uncommitted: bool,
    /// The fields that have given ids or routing keys.
    key_fields: Vec<String>,
    told: Vec<Finding>,
}

/// How the rows of one call are taken.
#[derive(Clone, Copy)]
struct Rules<'a> {
    id_field: Option<&'a str>,
    routing_field: Option<&'a str>,
    skips_rejected: bool,
}

#[derive(Default)]
struct Tally {
    seen: u64,
    created: u64,
    updated: u64,
    last_id: Option<String>,
    rejections: Vec<Error>,
}

/// Those created, those updated, the last id, and the exceptions of the rejected ones.
type Added<'py> = (u64, u64, Option<String>, Vec<Bound<'py, PyAny>>);

impl Writer {
    pub fn open(directory: Arc<Directory>, name: String, creates: bool, call: &Call) -> Result<Self> {
        let (catalog, notices) = (&directory.catalog, Notices::default());
        let (target, mut writer, is_tentative) = directory.when_unlocked(call, &notices, |options| {
            let target = catalog.resolve_for_writing(&name)?;
            let is_made = creates && catalog.create_if_missing(&target.name, None)?.is_some();
            let writer = directory.open(&target.name)?.writer_with(options)?;
            Ok((target, writer, is_made))
        })?;
        writer.begin_load();
        let open =
            Open { writer, is_tentative, has_uncommitted: false, key_fields: Vec::new(), told: Vec::new() };
        Ok(Self { directory, name, target, notices, open: Mutex::new(Some(open)) })
    }

    fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut Open, &Arc<Call>) -> Result<T> + Send,
    ) -> PyResult<T> {
        let outcome = Call::run(py, |call| {
            work(self.open.lock().as_mut().ok_or_else(|| Error::request("the writer is closed"))?, call)
        });
        self.notices.tell(py).and(outcome)
    }

    fn apply(&self, open: &mut Open, op: Op<'_>, routing: Option<&str>) -> Result<Applied> {
        let applied =
            open.writer.apply(self.target.routing_key(routing)?.map_or(op, |key| op.routing(key)))?;
        open.has_uncommitted = true;
        Ok(applied)
    }

    fn index(&self, open: &mut Open, row: &Row, rules: Rules<'_>) -> Result<Applied> {
        let (source, keys) = row.texts()?;
        let id = key(source, keys, "_id", rules.id_field)?;
        let routing = key(source, keys, "_routing", rules.routing_field)?;
        let op = id.as_deref().map_or(Op::index(source), |id| Op::index(source).id(id));
        self.apply(open, op, routing.as_deref())
    }

    fn take(
        &self,
        open: &mut Open,
        batch: Vec<Result<Row>>,
        rules: Rules<'_>,
        tally: &mut Tally,
    ) -> Result<()> {
        for field in [rules.id_field, rules.routing_field].into_iter().flatten() {
            if !open.key_fields.iter().any(|known| known == field) {
                open.key_fields.push(field.to_owned());
            }
        }
        for row in batch {
            match row.and_then(|row| self.index(open, &row, rules)) {
                Ok(Applied { id, result, .. }) => {
                    if tally.last_id.is_none() {
                        self.warn_if_decimal(&id);
                    }
                    match result {
                        Outcome::Created => tally.created += 1,
                        _ => tally.updated += 1,
                    }
                    tally.last_id = Some(id);
                }
                Err(error)
                    if [class::DOCUMENT, class::REQUEST, class::MAPPING, class::UNSUPPORTED]
                        .contains(&error.class) =>
                {
                    let rejection = Error { class: class::DOCUMENT, position: Some(tally.seen), ..error };
                    let rejection = rejection.within(format_args!("document {}", tally.seen));
                    if !rules.skips_rejected {
                        return Err(rejection);
                    }
                    tally.rejections.push(rejection);
                }
                Err(error) => return Err(error),
            }
            tally.seen += 1;
        }
        Ok(())
    }

    fn warn_if_decimal(&self, id: &str) {
        if id.strip_suffix(".0").is_some_and(|whole| whole.parse::<i64>().is_ok()) {
            let hint = "a missing value turns a data frame's integers into floats; cast them back";
            self.notices.warn(format!("the id {id:?} is kept with its decimal point"), Some(hint.to_owned()));
        }
    }
}

/// A row's id or routing key: its value in `field`, or under the key `own`.
fn key<'a>(source: &'a str, keys: &'a str, own: &str, field: Option<&str>) -> Result<Option<Cow<'a, str>>> {
    let given = if keys.is_empty() { None } else { source_key(keys, own)? };
    let Some(field) = field else { return Ok(given) };
    let found = if field == own { given.clone() } else { source_key(source, field)? };
    match (found, given) {
        (None, _) => Err(Error::request(format!("it has no value in {field:?}"))),
        (Some(found), Some(given)) if found != given => {
            let error = Error::request(format!("its {own} is {given:?}, and its {field:?} is {found:?}"));
            Err(error.with_hint(Some(&format!("take {own} out of the dict"))))
        }
        (found, _) => Ok(found),
    }
}

#[pymethods]
impl Writer {
    fn add<'py>(
        &self,
        documents: &Bound<'py, PyAny>,
        id_field: Option<&str>,
        routing_field: Option<&str>,
        skips_rejected: bool,
    ) -> PyResult<Added<'py>> {
        let (py, mut documents) = (documents.py(), documents.try_iter()?);
        let (rules, mut tally) = (Rules { id_field, routing_field, skips_rejected }, Tally::default());
        let mut has_more = true;
        while has_more {
            let (mut batch, mut bytes, mut raised) = (Vec::new(), 0, None);
            while has_more && bytes < BATCH_BYTES && batch.len() < BATCH_ROWS {
                match documents.next().map(|document| encode::row(&document?)) {
                    Some(Ok(row)) => {
                        bytes += row.as_ref().map_or(0, |row| row.source.len());
                        batch.push(row);
                    }
                    end => (has_more, raised) = (false, end.and_then(Result::err)),
                }
            }
            // What an iterator gave before it failed is written, wherever the batch happens to end.
            self.run(py, |open, _| self.take(open, batch, rules, &mut tally))?;
            raised.map_or_else(|| py.check_signals(), Err)?;
        }
        let rejections = tally.rejections.into_iter().map(|rejection| rejection.into_exception(py));
        Ok((tally.created, tally.updated, tally.last_id, rejections.collect::<PyResult<_>>()?))
    }

    /// Returns whether anything has changed.
    fn update(
        &self,
        id: &str,
        fields: &Bound<'_, PyAny>,
        routing: Option<&str>,
        upsert: bool,
    ) -> PyResult<bool> {
        let row = encode::row(fields)??;
        self.run(fields.py(), |open, _| {
            let (source, keys) = row.texts()?;
            let own_routing = key(source, keys, "_routing", None)?;
            let routing = routing.or(own_routing.as_deref());
            if key(source, keys, "_id", None)?.is_some_and(|own| own != id)
                || own_routing.as_deref().is_some_and(|own| Some(own) != routing)
            {
                return Err(Error::request("an update cannot change _id or _routing"));
            }
            let body = format!(r#"{{"doc":{source},"doc_as_upsert":{upsert}}}"#);
            Ok(self.apply(open, Op::update(id, &body), routing)?.result != Outcome::Noop)
        })
    }

    /// Returns how many there were.
    fn delete(&self, py: Python<'_>, ids: Vec<String>, routing: Option<&str>) -> PyResult<u64> {
        self.run(py, |open, call| {
            let delete = |id: &String| {
                Ok(u64::from(self.apply(open, Op::delete(id), routing)?.result == Outcome::Deleted))
            };
            ids.iter().take_while(|_| !call.is_interrupted()).map(delete).sum()
        })
    }

    fn delete_matches(&self, question: &Bound<'_, PyAny>, is_loose: bool) -> PyResult<u64> {
        let (py, question) = (question.py(), encode::read::<Question>(question)?);
        self.run(py, |open, call| {
            let shown = self.directory.catalog.resolve_for_reading(&self.name)?;
            let search = question.into_search(&|| Fields::of([&open.writer.definition().mappings()]))?;
            let request = shown.restrict(request(&search, &self.directory, call)?.loose(is_loose))?;
            let deleted = open.writer.delete_by_query(&request)?;
            open.has_uncommitted |= deleted > 0;
            Ok(deleted)
        })
    }

    fn commit(&self, py: Python<'_>) -> PyResult<()> {
        self.run(py, |open, _| {
            open.writer.commit()?;
            (open.is_tentative, open.has_uncommitted) = (false, false);
            let findings = open.writer.findings();
            let is_told =
                |new: &Finding| open.told.iter().any(|old| (old.kind, &old.field) == (new.kind, &new.field));
            self.notices.warn_of_findings(findings.iter().filter(|new| !is_told(new)), &open.key_fields);
            open.told = findings;
            Ok(())
        })
    }

    /// Discards what is not committed, and returns whether there was any.
    fn close(&self, py: Python<'_>) -> PyResult<bool> {
        let had_uncommitted = py.detach(|| {
            let Some(Open { writer, is_tentative, has_uncommitted, .. }) = self.open.lock().take() else {
                return false;
            };
            drop(writer);
            let name = &self.target.name;
            if is_tentative && self.directory.catalog.remove_if_empty(name) {
                self.directory.release(Some(name));
            }
            has_uncommitted
        });
        self.notices.tell(py).map(|()| had_uncommitted)
    }
}
