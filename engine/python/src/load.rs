//! Loads of files and folders.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use parking_lot::Mutex;
use serde::Deserialize;
use shardwell_ingest::{Load, Notice, Observer, Options, Rejection, Summary, delimiter_named};

use crate::call::Call;
use crate::directory::Directory;
use crate::error::{Error, Result, class};

/// [`Options`] as Python spells them.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Reading {
    id_field: Option<String>,
    routing_field: Option<String>,
    format: Option<String>,
    encoding: Option<String>,
    delimiter: Option<String>,
    header_line: Option<std::num::NonZeroU64>,
    columns: Vec<String>,
    no_quotes: bool,
    backslash_escapes: bool,
    date_order: Option<String>,
    decimal: Option<String>,
    text: Vec<String>,
    null: Vec<String>,
    sheet: Option<String>,
    pattern: Option<String>,
    analyzer: Option<String>,
    types: Vec<(String, String)>,
    glob: Vec<String>,
    sync: bool,
}

fn parsed<T: FromStr>(name: Option<String>) -> Result<Option<T>, T::Err> {
    name.as_deref().map(str::parse).transpose()
}

impl Reading {
    pub fn into_options(self) -> Result<Options> {
        if self.header_line.is_some() && !self.columns.is_empty() {
            return Err(Error::request(
                "columns are for a table without a header, so header_line does not go with them",
            ));
        }
        let mut options = Options::default();
        options.id_field = self.id_field;
        options.routing_field = self.routing_field;
        options.format = parsed(self.format)?;
        options.encoding = parsed(self.encoding)?;
        options.delimiter = self.delimiter.as_deref().map(delimiter_named).transpose()?;
        options.header_line = self.header_line.map(Into::into);
        options.columns = self.columns;
        options.no_quotes = self.no_quotes;
        options.backslash_escapes = self.backslash_escapes;
        options.date_order = parsed(self.date_order)?;
        options.decimal = parsed(self.decimal)?;
        options.text = self.text;
        options.null = self.null;
        options.sheet = self.sheet;
        options.pattern = self.pattern;
        options.analyzer = self.analyzer;
        options.types = self.types;
        options.globs = self.glob;
        options.sync = self.sync;
        Ok(options)
    }
}

struct Watcher {
    call: Arc<Call>,
    skips_rejected: bool,
    rejections: Mutex<Vec<Error>>,
}

impl Observer for Watcher {
    fn notice(&self, notice: Notice) {
        self.call.notices.add(notice);
    }

    fn rejected(&self, Rejection { file, line, reason, hint, .. }: &Rejection) {
        let error =
            Error::new(class::DOCUMENT, format!("{file}, line {line}: {reason}")).with_hint(hint.as_deref());
        self.rejections.lock().push(Error { position: Some(*line), ..error });
    }

    fn wants_stop(&self) -> bool {
        (!self.skips_rejected && !self.rejections.lock().is_empty()) || self.call.is_interrupted()
    }
}

/// Returns the rejections too.
pub fn run(
    directory: &Directory,
    name: &str,
    files: Vec<PathBuf>,
    options: Options,
    skips_rejected: bool,
    call: &Arc<Call>,
) -> Result<(Summary, Vec<Error>)> {
    let key_fields = options.key_fields();
    // A load of folders does not ask whether to stop after its last file, so it cannot be all or nothing.
    let skips_rejected = skips_rejected || files.iter().any(|path| path.is_dir());
    let watcher = Arc::new(Watcher { call: call.clone(), skips_rejected, rejections: Mutex::default() });
    let load = Load::new(files).with_options(options).with_observer(watcher.clone());
    let loaded = directory
        .when_unlocked(call, &call.notices, |options| Ok(load.run_in(&directory.catalog, name, options)?));
    let mut rejections = std::mem::take(&mut *watcher.rejections.lock());
    if loaded.is_err() && !skips_rejected && !rejections.is_empty() {
        return Err(rejections.swap_remove(0));
    }
    let summary = loaded?;
    call.notices.warn_of_findings(summary.findings.iter(), &key_fields);
    Ok((summary, rejections))
}
