//! A load: some files, how to read them, and an account of what became of each record.
//!
//! [`Load`] says what to load and not where. `local` takes it to an index; any other destination, such as a
//! cluster, starts from [`Load::open`].

mod folder;
mod follow;
mod ledger;
mod loader;
mod local;
mod summary;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value, json};
use shardwell::FieldChanges;

pub use folder::{FileHit, holds_folders};
pub use ledger::Ledger;
pub use summary::Summary;

use crate::error::{Error, Result};
use crate::input::Input;
use crate::observer::Observer;
use crate::options::{LONGEST_KEYWORD, Options};
use crate::rejects::Rejects;

/// Files to load. A record that cannot be loaded is counted and told of, and the rest go on.
#[derive(Clone)]
#[must_use]
pub struct Load {
    files: Vec<PathBuf>,
    options: Options,
    shards: Option<u32>,
    rejects: Option<PathBuf>,
    commit_every: Option<Duration>,
    observer: Arc<dyn Observer>,
}

impl Load {
    /// A load of these files, in order, with everything detected. `-` is standard input. Of folders, each text file
    /// is a document.
    pub fn new(files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let files = files.into_iter().map(Into::into).collect();
        Self {
            files,
            options: Options::default(),
            shards: None,
            rejects: None,
            commit_every: None,
            observer: Arc::new(()),
        }
    }

    /// Says how to read the files.
    pub fn with_options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Gives a new index this many shards, and refuses an index that has another number.
    pub fn with_shards(self, shards: impl Into<Option<u32>>) -> Self {
        Self { shards: shards.into(), ..self }
    }

    /// Saves the rejected records in this file as they were written, to be fixed and loaded.
    pub fn with_rejects(self, file: impl Into<Option<PathBuf>>) -> Self {
        Self { rejects: file.into(), ..self }
    }

    /// Goes on as the files or the pipe grow, through rotation, and commits this often. The load ends when the
    /// observer wants it to stop or the pipe closes. The place in each file is a part of the commit, so another such
    /// load neither repeats nor skips a line.
    pub fn following(self, commit_every: impl Into<Option<Duration>>) -> Self {
        Self { commit_every: commit_every.into(), ..self }
    }

    /// Sends notices, rejections and progress here.
    pub fn with_observer(self, observer: Arc<dyn Observer>) -> Self {
        Self { observer, ..self }
    }

    /// How the files are read.
    #[doc(hidden)]
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The number of shards that was asked for.
    #[doc(hidden)]
    pub fn shards(&self) -> Option<u32> {
        self.shards
    }

    /// Who follows the load.
    #[doc(hidden)]
    pub fn observer(&self) -> &dyn Observer {
        &*self.observer
    }

    /// Opens the files and empties the file of rejects, for a [`Destination`](crate::Destination) of one's own.
    #[doc(hidden)]
    pub fn open(&self) -> Result<(Input<'_>, Ledger<'_>)> {
        self.options.check()?;
        if self.commit_every.is_some() {
            return Err(Error::usage("--follow works only for a local index", "leave it out"));
        }
        Ok((Input::open(&self.files, &self.options, &self.observer)?, self.ledger()?))
    }

    /// A body for `PUT _mapping` with the fields of [`Options::types`], if there are any.
    #[doc(hidden)]
    pub fn declared_mapping(&self) -> Option<Value> {
        let declared = |(field, type_name): &(String, String)| {
            let mapping = FieldChanges::mapping_of_type(type_name);
            (
                field.clone(),
                if mapping["type"] == "text" { self.options.text_mapping(LONGEST_KEYWORD) } else { mapping },
            )
        };
        let properties: Map<_, _> = self.options.types.iter().map(declared).collect();
        (!properties.is_empty()).then(|| json!({"properties": properties}))
    }

    pub(crate) fn files(&self) -> &[PathBuf] {
        &self.files
    }

    fn ledger(&self) -> Result<Ledger<'_>> {
        let rejects = self.rejects.as_deref().map(|path| Rejects::create(path, &self.files)).transpose()?;
        Ok(Ledger::new(&*self.observer, rejects))
    }
}
