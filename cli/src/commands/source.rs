//! What `search` and `count` read: an index, or a file that is indexed for the one command.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use shardwell::{Definition, WriterOptions};
use shardwell_ingest::{Load, Options, Summary};
use shardwell_remote::Search;
use tempfile::TempDir;

use super::Context;
use super::request::Selection;
use crate::backend::{Backend, Directory, Local};
use crate::interrupt;
use crate::output::{self, findings, usage};
use crate::watcher::Watcher;

/// What messages call the temporary index.
const NAME: &str = "file";

#[derive(clap::Args)]
pub struct Source {
    /// The index, an alias, a list a,b or a pattern logs-*
    #[arg(required_unless_present = "file")]
    index: Option<String>,

    #[command(flatten)]
    selection: Selection,

    /// Index this file or folder in a temporary directory, and read that; - is standard input
    #[arg(long)]
    file: Option<PathBuf>,

    /// The sheet of a --file that is a workbook [default: the first]
    #[arg(long, value_name = "NAME", requires = "file")]
    sheet: Option<String>,

    /// The analyzer of a --file's text, such as english or code; otherwise, that of the query
    #[arg(long, value_name = "NAME")]
    analyzer: Option<String>,
}

pub struct Opened {
    pub backend: Box<dyn Backend>,
    /// The load of a `--file`, whose index is gone with this.
    pub loaded: Option<Summary>,
    _directory: Option<TempDir>,
}

impl Opened {
    /// Whether every record of a `--file` is in it.
    pub fn is_whole(&self) -> bool {
        self.loaded.as_ref().is_none_or(|loaded| loaded.rejected == 0)
    }
}

impl Source {
    /// The search without its conditions, which need the mapping.
    pub fn search(&mut self) -> Result<Search> {
        if let Some(file) = &self.file {
            // There is no INDEX, so the first word belongs to the query.
            let selection = &mut self.selection;
            selection.more.splice(0..0, self.index.take().into_iter().chain(selection.query.take()));
            if file == Path::new("-") && self.file == selection.body {
                return Err(usage(
                    "--file and --body cannot both read standard input",
                    "put one of them in a file",
                ));
            }
        }
        let mut search = self.selection.search()?;
        search.analyzer = self.analyzer.clone().filter(|_| self.file.is_none());
        output::refuse_flags(
            "without a query",
            &[("--analyzer", search.analyzer.is_some() && search.query_string.is_none())],
        )?;
        Ok(search)
    }

    /// Opens it, and gives `search` its conditions. `None` after Ctrl-C.
    pub fn open(&self, context: &Context, search: &mut Search) -> Result<Option<Opened>> {
        let opened = match &self.file {
            Some(file) => self.load(context, file, search)?,
            None => {
                let backend = context.backend(self.index.as_deref().unwrap_or_default())?;
                Some(Opened { backend, loaded: None, _directory: None })
            }
        };
        opened.iter().try_for_each(|opened| self.selection.conditions.narrow(search, &*opened.backend))?;
        Ok(opened)
    }

    fn load(&self, context: &Context, file: &Path, search: &Search) -> Result<Option<Opened>> {
        output::refuse_flags("with --file", &[("--url", context.has_url())])?;
        // A slip in the request should not wait for the load.
        drop(search.to_request()?);
        let temporary = tempfile::Builder::new().prefix("shardwell-").tempdir()?;
        let directory = Directory::new(temporary.path(), "shardwell".to_owned());
        let index = directory.catalog().create(NAME, &Definition::default())?;

        let mut options = Options::default();
        (options.ambiguous_as_text, options.analyzer, options.sheet) =
            (true, self.analyzer.clone(), self.sheet.clone());
        let load = Load::new([file]).with_options(options).with_observer(Arc::new(Watcher::default()));
        interrupt::ask_to_stop("no index is kept")?;
        let loaded = load.run_on(&index, &WriterOptions::default());
        if interrupt::was_requested() {
            return Ok(None);
        }
        let loaded = loaded?;
        findings::tell(&loaded.findings, &load.options().key_fields(), None);
        let backend = Box::new(Local::new(directory, NAME.to_owned()));
        Ok(Some(Opened { backend, loaded: Some(loaded), _directory: Some(temporary) }))
    }
}
