//! A load: some files, how to read them, and an account of what became of each record.
//!
//! [`Load`] says what to load and not where. `local` takes it to an index; any other destination, such as a
//! cluster, starts from [`Load::open`].

mod ledger;
mod local;
mod summary;

use std::path::PathBuf;
use std::sync::Arc;

pub use ledger::Ledger;
pub use summary::Summary;

use crate::error::Result;
use crate::input::Input;
use crate::observer::Observer;
use crate::options::Options;
use crate::rejects::Rejects;

/// Files to load. A record that cannot be loaded is counted and told of, and the rest go on.
#[derive(Clone)]
#[must_use]
pub struct Load {
    files: Vec<PathBuf>,
    options: Options,
    shards: Option<u32>,
    rejects: Option<PathBuf>,
    observer: Arc<dyn Observer>,
}

impl Load {
    /// A load of these files, in order, with everything detected. `-` is standard input.
    pub fn new(files: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        let files = files.into_iter().map(Into::into).collect();
        Self { files, options: Options::default(), shards: None, rejects: None, observer: Arc::new(()) }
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

    /// Sends notices, rejections and progress here.
    pub fn with_observer(self, observer: Arc<dyn Observer>) -> Self {
        Self { observer, ..self }
    }

    /// How the files are read.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The number of shards that was asked for.
    pub fn shards(&self) -> Option<u32> {
        self.shards
    }

    /// Who follows the load.
    pub fn observer(&self) -> &dyn Observer {
        &*self.observer
    }

    /// Opens the files and empties the file of rejects, for a [`Destination`](crate::Destination) of one's own.
    pub fn open(&self) -> Result<(Input<'_>, Ledger<'_>)> {
        let input = Input::open(&self.files, &self.options, &self.observer)?;
        let rejects = self.rejects.as_deref().map(|path| Rejects::create(path, &self.files)).transpose()?;
        Ok((input, Ledger::new(&*self.observer, rejects)))
    }
}
