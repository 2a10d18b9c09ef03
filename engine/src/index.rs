//! The facade: an index's directory, and all that can be done with it.

use std::fmt;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use crate::backup::{self, BackupReport, Salvage};
use crate::error::{Error, ErrorKind, Result};
use crate::live::{LiveIndex, LivePool};
use crate::manifest::{self, MANIFEST, lease};
use crate::mapping::Definition;
use crate::reindex::{self, Progress, ReindexOptions, ReindexPlan, ReindexReport};
use crate::snapshot::{Snapshot, name_of};
use crate::storage::Dir;
use crate::verify::{self, Verification};
use crate::writer::{Writer, WriterOptions, log};

const MAX_NAME_BYTES: usize = 255;
/// A load by another process may hold the lock for long, and giving up only postpones the switch.
const SWITCH_WAIT: Duration = Duration::from_mins(10);

/// Checks a name against Elasticsearch's rules, which also make it safe as a directory's.
pub fn check_index_name(name: &str) -> Result<()> {
    if name.len() > MAX_NAME_BYTES {
        return Err(Error::limit(format!(
            "an index name of {} bytes is past the limit of {MAX_NAME_BYTES}",
            name.len()
        )));
    }
    let is_forbidden = |c: &char| c.is_control() || c.is_whitespace() || r#""*\<|,>/?#:"#.contains(*c);
    let rule = match name.chars().find(is_forbidden) {
        _ if name.is_empty() => "must not be empty".to_owned(),
        Some(c) => format!("must not contain {c:?}"),
        None if name.starts_with(['_', '-', '+']) => "must not start with _, - or +".to_owned(),
        // That folder holds the indexes that are being fetched from a cluster.
        None if name == ".incoming" || name.bytes().all(|byte| byte == b'.') => "is reserved".to_owned(),
        None if name.to_lowercase() != name => "must be lowercase".to_owned(),
        None => return Ok(()),
    };
    Err(Error::argument(format!("the index name {name:?} {rule}")))
}

/// An index in a directory. It holds no lock, and is cheap to clone and to share between threads.
///
/// ```
/// use shardwell::{Definition, Index, Op, Query, ReindexOptions, SearchRequest};
///
/// # let dir = tempfile::tempdir().unwrap();
/// # let path = dir.path().join("books");
/// let index = Index::create(&path, &Definition::default().with_shards(3)?)?;
/// let mut writer = index.writer()?;
/// writer.apply(Op::index(r#"{"title": "The Sea-Wolf"}"#).id("1"))?;
/// writer.commit()?;
/// drop(writer);
///
/// let request = SearchRequest::new(Query::matching("title", "sea"));
/// let before = index.snapshot()?.search(&request)?;
/// index.reindex(&ReindexOptions::shards(8), |_progress| {})?;
/// assert_eq!(index.snapshot()?.search(&request)?.hits, before.hits);
/// # Ok::<(), shardwell::Error>(())
/// ```
#[derive(Clone)]
pub struct Index {
    dir: Dir,
    name: Arc<str>,
    /// The last snapshot, whose maps the next one reuses.
    latest: Arc<Mutex<Option<Snapshot>>>,
}

impl fmt::Debug for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Index").field(&self.path()).finish()
    }
}

impl Index {
    /// Makes an empty index in a directory, and the directory if need be.
    pub fn create(path: impl AsRef<Path>, definition: &Definition) -> Result<Self> {
        Self::create_in(Dir::local(path.as_ref()), definition)
    }

    /// Opens an index. Damage is reported by whatever touches it, so that [`Self::verify`] can be called.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_in(Dir::local(path.as_ref()))
    }

    /// Whether there is an index at this path.
    pub fn exists(path: impl AsRef<Path>) -> bool {
        Dir::local(path.as_ref()).has(MANIFEST)
    }

    /// Deletes an index, unless a writer or a reindex holds it. Open snapshots go on working.
    pub fn remove(path: impl AsRef<Path>) -> Result<()> {
        manifest::remove_index(&Dir::local(path.as_ref()))
    }

    /// Verifies a backup, and then copies it to a new index at `path`.
    pub fn restore(backup: impl AsRef<Path>, path: impl AsRef<Path>) -> Result<Self> {
        let dir = Dir::local(path.as_ref());
        backup::restore(&dir.at(backup.as_ref()), &dir).map(|()| Self::at(dir))
    }

    pub(crate) fn create_in(dir: Dir, definition: &Definition) -> Result<Self> {
        manifest::create_index(&dir, definition).map(|()| Self::at(dir))
    }

    pub(crate) fn open_in(dir: Dir) -> Result<Self> {
        let index = Self::at(dir);
        match index.snapshot() {
            Err(error) if error.kind() != ErrorKind::Corrupt => Err(error),
            _ => Ok(index),
        }
    }

    pub(crate) fn at(dir: Dir) -> Self {
        Self { name: name_of(&dir).into(), dir, latest: Arc::default() }
    }

    /// Its name, which is that of its directory.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its directory.
    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    /// The latest commit, by any process. It never waits for a writer, and needs no permission to write.
    ///
    /// If a [`LiveIndex`] has crashed, its log is replayed first: see [`Snapshot::has_unreplayed_log`].
    pub fn snapshot(&self) -> Result<Snapshot> {
        let has_unreplayed_log = log::recover(&self.dir)?;
        let snapshot = Snapshot::latest(&self.dir, self.last_snapshot().as_ref())?;
        *self.latest.lock().unwrap_or_else(PoisonError::into_inner) = Some(snapshot.clone());
        Ok(if has_unreplayed_log { snapshot.with_unreplayed_log() } else { snapshot })
    }

    fn last_snapshot(&self) -> Option<Snapshot> {
        self.latest.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The index's one writer. If there is another, this waits a few seconds and then says who it is.
    pub fn writer(&self) -> Result<Writer> {
        self.writer_with(&WriterOptions::default())
    }

    /// [`Self::writer`] with other resources.
    pub fn writer_with(&self, options: &WriterOptions) -> Result<Writer> {
        let writer = self.upkeep_writer(options)?;
        writer.check_analyzers().map(|()| writer)
    }

    /// A writer that adds no documents, and so may open an index whose terms other analyzers made.
    fn upkeep_writer(&self, options: &WriterOptions) -> Result<Writer> {
        Writer::open(&self.dir, options, self.last_snapshot().as_ref().map_or(&[], Snapshot::segments))
    }

    /// The index's one writer, in a form for a server: shared by threads, and durable write by write.
    pub fn live(&self, options: &WriterOptions) -> Result<LiveIndex> {
        self.live_in(&LivePool::for_one()?, options)
    }

    /// [`Self::live`], with the threads and the memory of a pool that other indexes share.
    pub fn live_in(&self, pool: &LivePool, options: &WriterOptions) -> Result<LiveIndex> {
        let mut options = options.clone();
        options.worker_limit.clone_from(&pool.worker_limit);
        LiveIndex::new(self.writer_with(&options)?, pool.clone(), &options)
    }

    /// Holds the latest commit for any process to search, through merges and a reindex, and returns its id.
    pub fn open_point_in_time(&self, keep_alive: Duration) -> Result<String> {
        Ok(format!("{}:{}", self.name, lease::open(&self.dir, keep_alive)?))
    }

    /// The commit that a point in time holds. `keep_alive` holds it for that long from now.
    pub fn point_in_time(&self, id: &str, keep_alive: Option<Duration>) -> Result<Snapshot> {
        let key = self.lease_key(id).ok_or_else(lease::missing)?;
        self.leased(key, id, keep_alive, self.last_snapshot().as_ref())
    }

    /// Lets go of a point in time, and returns whether it was open.
    pub fn close_point_in_time(&self, id: &str) -> Result<bool> {
        self.lease_key(id).map_or(Ok(false), |key| self.close_lease(key))
    }

    /// The commit of the lease `key`, as a part of the point in time `id`. It reuses what `other` has mapped.
    pub(crate) fn leased(
        &self,
        key: &str,
        id: &str,
        keep_alive: Option<Duration>,
        other: Option<&Snapshot>,
    ) -> Result<Snapshot> {
        let manifest = lease::manifest(&self.dir, key, keep_alive)?;
        match manifest.layout.open(&self.dir, other.map_or(&[], Snapshot::segments)) {
            Ok(segments) => Ok(Snapshot::assemble(&self.dir, manifest, segments, Some(id.to_owned()))),
            // If it has expired just now, a file that is gone is no damage.
            Err(_) if lease::time_left(&self.dir, key)?.is_none() => Err(lease::missing()),
            Err(error) => Err(error),
        }
    }

    pub(crate) fn close_lease(&self, key: &str) -> Result<bool> {
        let was_open = lease::close(&self.dir, key)?;
        if was_open {
            // Opening a writer removes the files that only the lease held. One that is open will do it itself.
            let _ = self.writer_with(&WriterOptions::default().lock_wait(Duration::ZERO));
        }
        Ok(was_open)
    }

    fn lease_key<'a>(&self, id: &'a str) -> Option<&'a str> {
        id.strip_prefix(&*self.name)?.strip_prefix(':')
    }

    /// Reads every byte, and checks each structure and each document's shard.
    pub fn verify(&self) -> Result<Verification> {
        Ok(verify::inspect(&self.dir)?.found)
    }

    /// Makes a new index at `path` of the segments that are sound. This one stays as it is.
    pub fn salvage(&self, path: impl AsRef<Path>) -> Result<Salvage> {
        backup::salvage(&self.dir, &self.dir.at(path.as_ref()))
    }

    /// Copies the latest commit into a directory, while writes go on. If the directory holds an earlier
    /// backup of this index, only the files that it lacks are copied.
    pub fn backup(&self, dir: impl AsRef<Path>) -> Result<BackupReport> {
        backup::backup(&self.snapshot()?, &self.dir.at(dir.as_ref()))
    }

    /// Moves the index to a new shard count, mapping or routing, with its ids, versions and write order.
    ///
    /// Searches never wait, and writers only during the switch, which needs the writer's lock. The result
    /// is verified before that. After an error or a crash the index is as it was, and the same call goes on
    /// from its last checkpoint.
    ///
    /// In place, it is refused while the layout that the last one kept holds documents that the index lacks:
    /// call [`Self::finalize`] or [`Self::rollback`] first.
    pub fn reindex(
        &self,
        options: &ReindexOptions,
        mut progress: impl FnMut(Progress),
    ) -> Result<ReindexReport> {
        let writer = options.writer.clone().lock_wait(options.writer.lock_wait.unwrap_or(SWITCH_WAIT));
        reindex::reindex(&self.dir, options, &mut progress, &mut |switch| {
            switch(&mut self.upkeep_writer(&writer)?)
        })
    }

    /// What [`Self::reindex`] would do. It changes nothing.
    pub fn plan_reindex(&self, options: &ReindexOptions) -> Result<ReindexPlan> {
        reindex::plan(&[self.snapshot()?], options)
    }

    /// Discards an unfinished reindex, and returns whether there was one.
    pub fn abort_reindex(&self) -> Result<bool> {
        reindex::abort(&self.dir)
    }

    /// Goes back to the layout before the last reindex, unless that would lose later writes, and returns
    /// its shard count.
    pub fn rollback(&self) -> Result<u32> {
        reindex::rollback(&mut self.upkeep_writer(&WriterOptions::default())?)
    }

    /// Makes a new index at `path` of the layout before the last reindex, and returns its number of documents.
    /// This index stays as it is.
    pub fn rollback_to(&self, path: impl AsRef<Path>) -> Result<u64> {
        reindex::rollback_to(&self.snapshot()?, &self.dir.at(path.as_ref()))
    }

    /// Deletes the layout before the last reindex, and returns the bytes that it held.
    pub fn finalize(&self) -> Result<u64> {
        reindex::finalize(&mut self.upkeep_writer(&WriterOptions::default())?)
    }
}
