//! Points in time: a copy of a manifest whose files no writer removes until the copy expires.

use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::{Manifest, sealed};
use crate::error::{Error, ErrorKind, Result};
use crate::storage::{Dir, random_u64};

pub(super) const LEASES: &str = "leases";

#[derive(Serialize, Deserialize)]
struct Lease {
    expires_unix_millis: u64,
    manifest: Manifest,
}

impl Lease {
    fn has_expired(&self) -> bool {
        self.expires_unix_millis <= unix_millis(Duration::ZERO)
    }
}

fn unix_millis(from_now: Duration) -> u64 {
    let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    now.saturating_add(from_now).as_millis().try_into().unwrap_or(u64::MAX)
}

/// Holds the latest commit, and returns the lease's key.
pub(crate) fn open(index_dir: &Dir, keep_alive: Duration) -> Result<String> {
    let key = format!("{:016x}", random_u64());
    let mut committed = Manifest::read_bytes(index_dir)?;
    index_dir.child(LEASES).ensure()?;
    // A writer reads the leases after it commits. If no commit came before the lease, none can miss it.
    loop {
        let manifest = Manifest { previous: None, ..Manifest::decode(index_dir, &committed)? };
        write(index_dir, &key, manifest, keep_alive)?;
        let leased = std::mem::replace(&mut committed, Manifest::read_bytes(index_dir)?);
        if leased == committed {
            return Ok(key);
        }
    }
}

fn write(index_dir: &Dir, key: &str, manifest: Manifest, keep_alive: Duration) -> Result<()> {
    let lease = Lease { expires_unix_millis: unix_millis(keep_alive), manifest };
    index_dir.child(LEASES).publish(key, &sealed::encode(&lease))
}

fn is_key(name: &str) -> bool {
    name.len() == 16 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn read(leases: &Dir, key: &str) -> Result<Option<Lease>> {
    let Some(bytes) = leases.read(key)? else { return Ok(None) };
    let path = leases.file(key);
    let lease: Lease = sealed::decode(&path, &bytes)?;
    Ok(Some(Lease { manifest: lease.manifest.checked(&path)?, ..lease }))
}

pub(crate) fn missing() -> Error {
    Error::new(ErrorKind::ContextMissing, "the point in time has expired, was closed or is of another index")
        .with_hint("open a new one, with a longer keep-alive if the pages are slow to come")
}

/// The commit that a lease holds. `keep_alive` extends it from now.
pub(crate) fn manifest(index_dir: &Dir, key: &str, keep_alive: Option<Duration>) -> Result<Manifest> {
    let lease = if is_key(key) { read(&index_dir.child(LEASES), key)? } else { None };
    let lease = lease.filter(|lease| !lease.has_expired()).ok_or_else(missing)?;
    if let Some(keep_alive) = keep_alive.filter(|&time| unix_millis(time) > lease.expires_unix_millis) {
        // The extra tenth spares the next pages a synced write each.
        write(index_dir, key, lease.manifest.clone(), keep_alive.saturating_add(keep_alive / 10))?;
    }
    Ok(lease.manifest)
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
            Ok(Some(lease)) if !lease.has_expired() => held.push(lease.manifest),
            Err(error) if error.kind() != ErrorKind::Corrupt => return Err(error),
            _ => drop(leases.remove(key)?),
        }
    }
    Ok(held)
}
