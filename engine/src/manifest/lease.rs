//! Points in time: a copy of a manifest whose files no writer removes until the copy expires.
//!
//! A lease is the file `leases/KEY` in an index's directory. It is a file and not an open snapshot, so that it
//! outlives the process that took it and any process can use it. Taking one needs no lock.

use std::time::{Duration, SystemTime};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use super::{Manifest, sealed};
use crate::error::{Error, ErrorKind, Result};
use crate::storage::{Dir, random_u64};

pub(super) const LEASES: &str = "leases";

/// With `M` as [`IgnoredAny`], the manifest is checked by its checksum and not built.
#[derive(Serialize, Deserialize)]
struct Lease<M = Manifest> {
    expires_unix_millis: u64,
    manifest: M,
}

impl<M> Lease<M> {
    /// `None` once it has expired.
    fn time_left(&self) -> Option<Duration> {
        let millis = self.expires_unix_millis.saturating_sub(unix_millis(Duration::ZERO));
        (millis > 0).then(|| Duration::from_millis(millis))
    }
}

fn unix_millis(from_now: Duration) -> u64 {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    now.saturating_add(from_now).as_millis().try_into().unwrap_or(u64::MAX)
}

/// The extra tenth spares the next pages a synced write each.
fn with_slack(keep_alive: Duration) -> Duration {
    keep_alive.saturating_add(keep_alive / 10)
}

pub(crate) fn new_key() -> String {
    format!("{:016x}", random_u64())
}

pub(crate) fn is_key(name: &str) -> bool {
    name.len() == 16 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Holds the latest commit, and returns the lease's key.
pub(crate) fn open(index_dir: &Dir, keep_alive: Duration) -> Result<String> {
    let key = new_key();
    open_as(index_dir, &key, keep_alive)?;
    Ok(key)
}

/// Holds the latest commit under a key from [`new_key`].
pub(crate) fn open_as(index_dir: &Dir, key: &str, keep_alive: Duration) -> Result<()> {
    let mut committed = Manifest::read_bytes(index_dir)?;
    index_dir.child(LEASES).ensure()?;
    // A writer reads the leases after it commits. If no commit came before the lease, none can miss it.
    loop {
        let manifest = Manifest { previous: None, ..Manifest::decode(index_dir, &committed)? };
        write(index_dir, key, manifest, keep_alive)?;
        let leased = std::mem::replace(&mut committed, Manifest::read_bytes(index_dir)?);
        if leased == committed {
            return Ok(());
        }
    }
}

fn write(index_dir: &Dir, key: &str, manifest: Manifest, keep_alive: Duration) -> Result<()> {
    let lease = Lease { expires_unix_millis: unix_millis(keep_alive), manifest };
    index_dir.child(LEASES).publish(key, &sealed::encode(&lease))
}

/// The key is checked first: it comes from a user, and must not lead out of the directory.
fn read_as<M: DeserializeOwned>(leases: &Dir, key: &str) -> Result<Option<Lease<M>>> {
    let bytes = if is_key(key) { leases.read(key)? } else { None };
    bytes.map(|bytes| sealed::decode(&leases.file(key), &bytes)).transpose()
}

fn read(leases: &Dir, key: &str) -> Result<Option<Lease>> {
    let Some(lease) = read_as::<Manifest>(leases, key)? else { return Ok(None) };
    Ok(Some(Lease { manifest: lease.manifest.checked(&leases.file(key))?, ..lease }))
}

pub(crate) fn missing() -> Error {
    Error::new(ErrorKind::ContextMissing, "the point in time has expired, was closed or is of another index")
        .with_hint("open a new one, with a longer keep-alive if the pages are slow to come")
}

/// The commit that a lease holds. `keep_alive` extends it from now.
pub(crate) fn manifest(index_dir: &Dir, key: &str, keep_alive: Option<Duration>) -> Result<Manifest> {
    let lease = read(&index_dir.child(LEASES), key)?.ok_or_else(missing)?;
    let left = lease.time_left().ok_or_else(missing)?;
    if let Some(keep_alive) = keep_alive.filter(|&wanted| wanted > left) {
        write(index_dir, key, lease.manifest.clone(), with_slack(keep_alive))?;
    }
    Ok(lease.manifest)
}

/// Makes a lease end `keep_alive` from now, give or take its slack, also if that is sooner than it would.
pub(crate) fn renew(index_dir: &Dir, key: &str, keep_alive: Duration) -> Result<()> {
    let left = time_left(index_dir, key)?.ok_or_else(missing)?;
    if (keep_alive..=with_slack(keep_alive)).contains(&left) {
        return Ok(());
    }
    write(index_dir, key, manifest(index_dir, key, None)?, with_slack(keep_alive))
}

/// `None` if the lease has expired or is not there.
pub(crate) fn time_left(index_dir: &Dir, key: &str) -> Result<Option<Duration>> {
    let lease = read_as::<IgnoredAny>(&index_dir.child(LEASES), key)?;
    Ok(lease.and_then(|lease| lease.time_left()))
}

/// The keys of the leases that can still be used.
pub(crate) fn open_keys(index_dir: &Dir) -> Result<Vec<String>> {
    let mut keys = Vec::new();
    for key in index_dir.child(LEASES).list()? {
        match time_left(index_dir, &key) {
            Ok(Some(_)) => keys.push(key),
            Err(error) if error.kind() != ErrorKind::Corrupt => return Err(error),
            // A damaged lease holds nothing, and goes with the next commit that frees a file.
            Ok(None) | Err(_) => {}
        }
    }
    Ok(keys)
}

/// Returns whether the lease was there.
pub(crate) fn close(index_dir: &Dir, key: &str) -> Result<bool> {
    Ok(is_key(key) && index_dir.child(LEASES).remove(key)?)
}

/// The commits that leases hold. Leases that can no longer be used are removed.
pub(super) fn held(index_dir: &Dir) -> Result<Vec<Manifest>> {
    let (leases, mut held) = (index_dir.child(LEASES), Vec::new());
    for key in leases.list()?.iter().filter(|name| is_key(name)) {
        match read(&leases, key) {
            Ok(Some(lease)) if lease.time_left().is_some() => held.push(lease.manifest),
            Err(error) if error.kind() != ErrorKind::Corrupt => return Err(error),
            _ => drop(leases.remove(key)?),
        }
    }
    Ok(held)
}
