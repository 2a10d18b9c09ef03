//! Reindexing, in place or into a new index.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use shardwell::{FieldChanges, Index, Progress, ReindexOptions};
use shardwell_ingest::Doubts;

use crate::call::Call;
use crate::directory::Directory;
use crate::error::{Error, Result};
use crate::question::{Question, fields_of, request, review};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Changes {
    shards: Option<u32>,
    to: Option<String>,
    body: Option<Value>,
    rename: Vec<(String, String)>,
    drop: Vec<String>,
    types: Vec<(String, String)>,
    routing_field: Option<String>,
    question: Option<Question>,
    loose: bool,
}

/// The index of this name, or the only one of an alias that shows all of it.
pub fn whole_index(directory: &Directory, name: &str) -> Result<Index> {
    let index = directory.catalog.resolve_for_reading(name)?;
    index.check_whole("a reindex")?;
    directory.open(&index.name)
}

impl Changes {
    fn into_options(
        self,
        directory: &Directory,
        expression: &str,
        call: &Arc<Call>,
    ) -> Result<ReindexOptions> {
        let mut options = self.shards.map_or_else(ReindexOptions::default, ReindexOptions::shards);
        if let Some(target) = &self.to {
            options = options.to(directory.catalog.path_for_new(target)?);
        }
        if let Some(body) = self.body {
            options = options.body(body.to_string());
        }
        if let Some(field) = self.routing_field {
            options = options.routing_field(field);
        }
        if let Some(question) = self.question {
            let sources = directory.commits(expression, &call.notices)?.snapshots;
            let request = request(&question.into_search(&|| fields_of(&sources))?, directory, call)?;
            // In place, the reindex itself refuses a doubtful query.
            if self.to.is_some() && self.loose {
                call.notices.warn_of_doubts(&Doubts::of(&request, &sources)?);
            } else if self.to.is_some() {
                review(&request, &sources, &call.notices)?;
            }
            options = options.query(request.query().clone()).loose(self.loose);
        }
        let fields =
            self.rename.iter().fold(FieldChanges::default(), |fields, (old, new)| fields.rename(old, new));
        let fields = self.drop.iter().fold(fields, FieldChanges::drop);
        let fields = self.types.iter().fold(fields, |fields, (field, name)| fields.retype(field, name));
        Ok(options.fields(fields).writer(directory.writer_options(&call.notices)))
    }
}

/// What Ctrl-C unwinds a reindex with.
struct Interrupted;

/// Returns the fields of the package's `ReindexReport`.
pub fn run(directory: &Directory, expression: &str, changes: Changes, call: &Arc<Call>) -> Result<Value> {
    let (catalog, target) = (&directory.catalog, changes.to.clone());
    let options = changes.into_options(directory, expression, call)?;
    // The listener is the only way into a running reindex, which may be stopped at any moment and then resumed.
    let listener = |_: Progress| {
        if call.is_interrupted() {
            resume_unwind(Box::new(Interrupted));
        }
    };
    let reindex = || -> Result<_> {
        Ok(match (&target, &catalog.resolve(expression)?[..]) {
            (Some(target), [_, _, ..]) => catalog.combine(expression, target, &options, listener)?,
            _ => whole_index(directory, expression)?.reindex(&options, listener)?,
        })
    };
    let report = match catch_unwind(AssertUnwindSafe(reindex)) {
        Ok(report) => report?,
        Err(cause) if cause.is::<Interrupted>() => return Err(Error::request("the reindex was interrupted")),
        Err(panic) => resume_unwind(panic),
    };
    call.notices.warn_of_findings(report.findings.iter(), &[]);
    for name in &report.overtaken_by {
        call.notices
            .warn(format!("{name} was written to after the copy began; those writes are not in it"), None);
    }
    Ok(json!({
        "docs": report.docs,
        "unmatched": report.unmatched,
        "from_shards": report.from_shards,
        "to_shards": report.to_shards,
        "resumed_docs": report.resumed_docs,
        "old_layout_bytes": report.old_layout_bytes,
    }))
}
