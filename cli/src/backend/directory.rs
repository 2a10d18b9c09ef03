//! The data directory's catalog, with the command line's rules for INDEX and its hints.
//!
//! | A command that | Takes | By |
//! |---|---|---|
//! | Reads | An index, an alias, a list or a pattern | `resolve`, `snapshots` |
//! | Reads one index | The same, if it stands for one | `open_one` |
//! | Writes | An index, or an alias's write index | `open_for_writing` |
//! | Can lose documents wholesale | An index, or an alias of one | `open_exactly` |
//!
//! A pattern is never enough for a change, even if it matches one index: tomorrow it may match another.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use shardwell::{Catalog, ErrorKind, Index, Leniency, ResolvedIndex, Snapshot};

use crate::output::{self, hinted, shell_word, usage};

pub struct Directory {
    catalog: Catalog,
    /// `shardwell`, with the options that lead here, for hints.
    program: String,
}

impl Directory {
    pub fn new(path: &Path, program: String) -> Self {
        Self { catalog: Catalog::new(path), program }
    }

    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// `shardwell COMMAND INDEX` as the user would type it, for hints.
    pub fn command(&self, command: &str, index: &str) -> String {
        format!("{} {command} {}", self.program, shell_word(index))
    }

    /// The names of the indexes that an expression stands for, which may be none.
    pub fn matching(&self, expression: &str) -> Result<Vec<String>> {
        self.catalog.resolve(&Self::tidy(expression)?).map_err(|error| self.with_advice(error))
    }

    /// As [`Self::matching`], where none is an error.
    pub fn resolve(&self, expression: &str) -> Result<Vec<String>> {
        let names = self.matching(expression)?;
        if names.is_empty() {
            let message = format!("there is no index {expression:?} in {}", self.catalog.path().display());
            return Err(hinted(message, self.advice_on_missing(expression)?));
        }
        Ok(names)
    }

    /// The indexes that a search of an expression covers, which must be some: its patterns pass over those that
    /// are closed or hidden.
    pub fn searched(&self, expression: &str) -> Result<Vec<ResolvedIndex>> {
        let names = self.resolve(expression)?;
        let indexes = self.catalog.resolve_indexes(&Self::tidy(expression)?, Leniency::for_search())?;
        if indexes.is_empty() {
            let message = format!("{expression:?} matches only closed or hidden indexes");
            return Err(hinted(message, format!("name one of: {}", names.join(", "))));
        }
        Ok(indexes)
    }

    /// Refuses an expression with a filtered or routed alias, for `what` takes whole indexes.
    pub fn check_whole(&self, expression: &str, what: &str) -> Result<()> {
        self.resolve(expression)?;
        let indexes = self.catalog.resolve_indexes(&Self::tidy(expression)?, Leniency::default())?;
        Ok(indexes.iter().try_for_each(|index| index.check_whole(what))?)
    }

    /// The latest commit of each index of an expression, as its aliases show it.
    pub fn snapshots(&self, expression: &str) -> Result<Vec<Snapshot>> {
        self.searched(expression)?.iter().map(|index| Ok(index.narrow(self.snapshot(&index.name)?))).collect()
    }

    /// The latest commit of the only index of an expression.
    pub fn snapshot(&self, expression: &str) -> Result<Snapshot> {
        let snapshot = self.open_one(expression)?.snapshot()?;
        if snapshot.has_unreplayed_log() {
            output::warn(format_args!(
                "{} has writes from before a crash that are not shown; \
                 any command run with permission to write to it brings them back",
                snapshot.name()
            ));
        }
        let indexes = self.catalog.resolve_indexes(&Self::tidy(expression)?, Leniency::default())?;
        Ok(indexes.iter().fold(snapshot, |snapshot, index| index.narrow(snapshot)))
    }

    /// The commits that a point in time holds. They must be of the expression's indexes, unless that is an alias,
    /// which may have moved on since.
    pub fn point_in_time(
        &self,
        expression: &str,
        id: &str,
        keep_alive: Option<Duration>,
    ) -> Result<Vec<Snapshot>> {
        if self.catalog.contains(expression) {
            return Ok(vec![self.catalog.open(expression)?.point_in_time(id, keep_alive)?]);
        }
        self.check_whole(expression, "a point in time")?;
        let names = self.resolve(expression)?;
        let snapshots = self.catalog.point_in_time(id, keep_alive)?.snapshots().to_vec();
        let stranger =
            snapshots.iter().map(Snapshot::name).find(|held| !names.iter().any(|name| name == held));
        match stranger {
            Some(held) if !self.catalog.aliases()?.contains(expression) => Err(hinted(
                format!("the point in time holds {held:?}, which is not among {expression:?}"),
                "give INDEX as it was given to `pit open`",
            )),
            _ => Ok(snapshots),
        }
    }

    /// The only index of an expression.
    pub fn open_one(&self, expression: &str) -> Result<Index> {
        match self.resolve(expression)?.as_slice() {
            [name] => Ok(self.catalog.open(name)?),
            names => Err(hinted(
                format!("{expression:?} stands for several indexes: {}", names.join(", ")),
                "run the command on one of them",
            )),
        }
    }

    /// The index of this name, or the only one of this alias.
    pub fn open_exactly(&self, name: &str) -> Result<Index> {
        self.refuse_expression(name)?;
        self.open_one(name)
    }

    /// [`Self::open_exactly`], for a command that keeps to what the alias shows.
    pub fn resolve_exactly(&self, name: &str) -> Result<ResolvedIndex> {
        self.open_exactly(name)?;
        Ok(self.catalog.resolve_for_reading(&Self::tidy(name)?)?)
    }

    /// The existing index that takes the writes to a name.
    pub fn open_for_writing(&self, name: &str) -> Result<Index> {
        self.open_one(&self.write_index(name)?)
    }

    /// The name of the index that takes the writes to a name, whether or not it exists yet.
    pub fn write_index(&self, name: &str) -> Result<String> {
        self.refuse_expression(name)?;
        match self.catalog.write_index(name) {
            Err(error) if error.kind() == ErrorKind::InvalidArgument => {
                Err(hinted(error, format!("name the index to write to: {}", self.resolve(name)?.join(", "))))
            }
            index => Ok(index?),
        }
    }

    /// Checks that an index has this very name, though it may be too damaged to open.
    pub fn check_own_name(&self, name: &str) -> Result<()> {
        self.refuse_expression(name)?;
        let names = self.resolve(name)?;
        if names == [name] {
            return Ok(());
        }
        Err(hinted(format!("{name:?} is an alias of {}", names.join(", ")), "name the index itself"))
    }

    /// Where a new index of this name goes. Refuses an alias's name.
    pub fn path_for_new(&self, name: &str) -> Result<PathBuf> {
        Self::tidy(name)?;
        Ok(self.catalog.path_for_new(name)?)
    }

    /// An expression without the spaces that people put after commas. A URL is refused, and not shown, since it
    /// may hold a password.
    pub fn tidy(expression: &str) -> Result<String> {
        if shardwell_remote::is_url(expression) {
            let hint = "for an index on a cluster, write: --url https://HOST:9200 INDEX";
            return Err(usage("INDEX is a name, and not a URL", hint));
        }
        Ok(expression.split(',').map(str::trim).collect::<Vec<_>>().join(","))
    }

    fn refuse_expression(&self, name: &str) -> Result<()> {
        if !Self::tidy(name)?.contains([',', '*']) && name.trim() != "_all" {
            return Ok(());
        }
        let message = format!("{name:?} is a list or a pattern, and this command changes one index");
        Err(hinted(message, format!("name one of: {}", self.resolve(name)?.join(", "))))
    }

    /// The catalog suggests a similar name. Where there is none, this says how to go on.
    fn with_advice(&self, error: shardwell::Error) -> anyhow::Error {
        let is_bare = error.kind() == ErrorKind::IndexNotFound && error.hint().is_none();
        match error.index_name().filter(|_| is_bare).map(|name| self.advice_on_missing(name)) {
            Some(Ok(advice)) => hinted(error, advice),
            Some(Err(unreadable)) => unreadable,
            None => error.into(),
        }
    }

    fn advice_on_missing(&self, name: &str) -> Result<String> {
        let load = self.command("index", "NAME");
        Ok(if Path::new(name).is_file() {
            let file = shell_word(name);
            format!(
                "that is a file. To search it, run: shardwell search --file {file} QUERY\nTo load it, run: {load} {file}"
            )
        } else if self.catalog.names()?.is_empty() {
            format!("to make an index, run: {load} FILE; --data chooses another directory")
        } else {
            format!("to see the indexes, run: {} list", self.program)
        })
    }
}
