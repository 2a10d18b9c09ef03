//! Points in time over any number of indexes.
//!
//! Each index holds its own part as a [lease](crate::manifest::lease), because that is where its writer looks
//! before it removes a file. The leases of one point in time share a key, and its id is the indexes' names and
//! that key: `books:00c0ffee00c0ffee`, or `logs-1,logs-2:00c0ffee00c0ffee`. So an id needs no table to be
//! understood, and works in every process. It is open for as long as all its leases are.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Catalog;
use crate::error::Result;
use crate::index::Index;
use crate::manifest::lease;
use crate::snapshot::Snapshot;
use crate::storage::Dir;

/// One commit of each of some indexes, held under an id until it is closed or expires. Dropping this does not
/// close it.
///
/// ```
/// # use shardwell::*;
/// # use std::time::Duration;
/// # let dir = tempfile::tempdir().unwrap();
/// let catalog = Catalog::new(dir.path());
/// let index = catalog.create("books", &Definition::default())?;
/// let id = catalog.open_point_in_time(&catalog.resolve("b*")?, Duration::from_secs(60))?;
///
/// let mut writer = index.writer()?;
/// writer.apply(Op::index("{}"))?;
/// writer.commit()?;
///
/// assert_eq!(catalog.point_in_time(&id, None)?.snapshots()[0].docs(), 0);
/// assert!(catalog.close_point_in_time(&id)?);
/// # Ok::<(), shardwell::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct PointInTime {
    id: String,
    snapshots: Vec<Snapshot>,
}

impl PointInTime {
    /// The indexes that an id is of, in order of name; none if it is no id. It does not look at the disk.
    #[doc(hidden)]
    pub fn indexes_of(id: &str) -> Vec<&str> {
        Id::parse(id).map(|id| id.names).unwrap_or_default()
    }

    /// Its id, which any process can use on the same directory.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Its commits in order of index name, for [`Snapshot::search_all`].
    pub fn snapshots(&self) -> &[Snapshot] {
        &self.snapshots
    }
}

/// An id, taken apart.
struct Id<'a> {
    names: Vec<&'a str>,
    key: &'a str,
}

impl<'a> Id<'a> {
    fn parse(id: &'a str) -> Option<Self> {
        let (names, key) = id.split_once(':').filter(|(_, key)| lease::is_key(key))?;
        let names: Vec<_> = names.split_terminator(',').collect();
        // A name that came twice would count its documents twice.
        names.is_sorted_by(|a, b| a < b).then_some(Self { names, key })
    }

    fn spell(&self) -> String {
        format!("{}:{}", self.names.join(","), self.key)
    }
}

impl Catalog {
    /// Holds the latest commit of each of these indexes, through merges and a reindex, and returns the id.
    /// For one index it is the id of [`Index::open_point_in_time`].
    ///
    /// With no index there is nothing to hold: that id finds no documents, and never ends.
    pub fn open_point_in_time(&self, names: &[impl AsRef<str>], keep_alive: Duration) -> Result<String> {
        let key = lease::new_key();
        let mut id = Id { names: names.iter().map(AsRef::as_ref).collect(), key: &key };
        id.names.sort_unstable();
        id.names.dedup();
        let leased = id.names.iter().try_for_each(|name| {
            let dir = self.existing(name)?;
            lease::open_as(&dir, &key, keep_alive).map_err(|error| error.about(name))
        });
        if let Err(error) = leased {
            // The first failure is the one to tell. A lease that cannot be removed expires.
            let _left_to_expire = self.close_leases(&id);
            return Err(error);
        }
        Ok(id.spell())
    }

    /// Opens the commits that an id holds. `keep_alive` holds them for at least that long from now.
    ///
    /// One that has ended, or has lost an index, is an error of kind
    /// [`ContextMissing`](crate::ErrorKind::ContextMissing).
    pub fn point_in_time(&self, id: &str, keep_alive: Option<Duration>) -> Result<PointInTime> {
        self.open_leases(id, keep_alive, &[])
    }

    /// [`Self::point_in_time`] for a process that has snapshots of the same indexes open. The segments that
    /// they have in common are mapped once.
    #[doc(hidden)]
    pub fn point_in_time_beside(&self, id: &str, open: &[Snapshot]) -> Result<PointInTime> {
        self.open_leases(id, None, open)
    }

    fn open_leases(&self, id: &str, keep_alive: Option<Duration>, open: &[Snapshot]) -> Result<PointInTime> {
        let (dirs, key) = self.leases_of(id).ok_or_else(lease::missing)?;
        let mut snapshots = Vec::new();
        for index in dirs.into_iter().map(Index::at) {
            let other = open.iter().find(|snapshot| snapshot.dir().path() == index.path());
            snapshots.push(index.leased(key, id, keep_alive, other)?);
        }
        Ok(PointInTime { id: id.to_owned(), snapshots })
    }

    /// Makes a point in time end `keep_alive` from now, whether that is sooner or later than it would have. To
    /// spare a synced write for each page, it may last a tenth longer.
    pub fn renew_point_in_time(&self, id: &str, keep_alive: Duration) -> Result<()> {
        let (dirs, key) = self.leases_of(id).ok_or_else(lease::missing)?;
        dirs.iter().try_for_each(|dir| lease::renew(dir, key, keep_alive))
    }

    /// How long a point in time has left, or `None` if it has ended. It opens no segment.
    pub fn point_in_time_left(&self, id: &str) -> Result<Option<Duration>> {
        let Some((dirs, key)) = self.leases_of(id) else { return Ok(None) };
        let mut shortest = Duration::MAX;
        for dir in &dirs {
            let Some(left) = lease::time_left(dir, key)? else { return Ok(None) };
            shortest = shortest.min(left);
        }
        Ok(Some(shortest))
    }

    /// The ids of the points in time that are open, whichever process opened them.
    pub fn points_in_time(&self) -> Result<Vec<String>> {
        let names = self.names()?;
        let mut names_by_key = BTreeMap::<String, Vec<&str>>::new();
        for name in &names {
            for key in lease::open_keys(&self.dir.child(name))? {
                names_by_key.entry(key).or_default().push(name);
            }
        }
        Ok(names_by_key.into_iter().map(|(key, names)| Id { names, key: &key }.spell()).collect())
    }

    /// Lets go of a point in time, and returns whether it still held anything. The files that only it held are
    /// removed now, or by the index's writer if one is open.
    pub fn close_point_in_time(&self, id: &str) -> Result<bool> {
        Id::parse(id).map_or(Ok(false), |id| self.close_leases(&id))
    }

    fn close_leases(&self, id: &Id) -> Result<bool> {
        let mut was_open = false;
        for name in id.names.iter().filter(|name| self.contains(name)) {
            was_open |= Index::at(self.dir.child(name)).close_lease(id.key)?;
        }
        Ok(was_open)
    }

    /// The directories of an id's indexes and the key of its leases, unless an index is gone.
    fn leases_of<'a>(&self, id: &'a str) -> Option<(Vec<Dir>, &'a str)> {
        let Id { names, key } = Id::parse(id)?;
        let dirs = names.iter().map(|name| self.contains(name).then(|| self.dir.child(name)));
        Some((dirs.collect::<Option<_>>()?, key))
    }
}
