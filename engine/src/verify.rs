//! Reads a whole commit and checks it: checksums, structure, placement, and that no key is live twice.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{Error, ErrorKind, Result};
use crate::manifest::{Layout, MANIFEST, Manifest, SegmentEntry, shard_dir};
use crate::numbering::{DocId, SeqNo};
use crate::routing::ShardId;
use crate::segment::{Deletions, Segment, SegmentView, key_hash};
use crate::storage::Dir;
use crate::writer::log::{self, LOG_FILES};

/// What [`Index::verify`](crate::Index::verify) found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Verification {
    /// The documents in sound segments.
    pub docs: u64,
    /// The files that were read.
    pub files: u64,
    /// Their size.
    pub bytes: u64,
    /// Empty if the index is sound.
    pub damage: Vec<Damage>,
}

/// A damaged file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Damage {
    /// Its path.
    pub file: PathBuf,
    /// What is wrong with it.
    pub problem: String,
}

pub(crate) struct Inspection {
    pub found: Verification,
    /// The manifest, if it is sound, with the sound segments of its current layout.
    pub sound: Option<(Manifest, Vec<SegmentView>)>,
}

pub(crate) fn inspect(dir: &Dir) -> Result<Inspection> {
    let mut encoded = Manifest::read_bytes(dir)?;
    loop {
        let mut found = Verification { files: 1, bytes: encoded.len() as u64, ..Verification::default() };
        let Some(manifest) = found.note(&dir.file(MANIFEST), Manifest::decode(dir, &encoded))? else {
            return Ok(Inspection { found, sound: None });
        };
        let opened = manifest.layouts().map(|layout| found.open(dir, layout)).collect::<Result<Vec<_>>>()?;
        // A file may be missing only because a writer has committed since the manifest was read.
        let tried = std::mem::replace(&mut encoded, Manifest::read_bytes(dir)?);
        if !found.damage.is_empty() && tried != encoded {
            continue;
        }
        let checked = manifest
            .layouts()
            .zip(opened)
            .map(|(layout, views)| found.check(layout, manifest.next_seq, views));
        let views = checked.collect::<Result<Vec<_>>>()?.swap_remove(0);
        let log_file = LOG_FILES.into_iter().find(|name| dir.has(name)).unwrap_or(LOG_FILES[0]);
        found.note(&dir.file(log_file), log::has_uncommitted(dir))?;
        found.docs = views.iter().map(|view| u64::from(view.live_docs())).sum();
        return Ok(Inspection { found, sound: Some((manifest, views)) });
    }
}

impl Verification {
    /// Turns damage into an entry. Other errors end the check.
    fn note<T>(&mut self, file: &Path, result: Result<T>) -> Result<Option<T>> {
        match result {
            Err(error) if error.kind() == ErrorKind::Corrupt => {
                let message = error.to_string();
                let problem = message.split_once(" is damaged: ").map_or(&*message, |parts| parts.1);
                self.damage.push(Damage { file: file.to_owned(), problem: problem.to_owned() });
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    fn open(&mut self, index_dir: &Dir, layout: &Layout) -> Result<Vec<SegmentView>> {
        self.files += layout.paths(index_dir).count() as u64;
        self.bytes = self.bytes.saturating_add(layout.bytes());
        let dir = layout.dir(index_dir);
        layout
            .entries()
            .filter_map(|(shard, entry)| self.open_segment(&shard_dir(&dir, shard), shard, entry).transpose())
            .collect()
    }

    fn open_segment(
        &mut self,
        dir: &Dir,
        shard: ShardId,
        entry: &SegmentEntry,
    ) -> Result<Option<SegmentView>> {
        let segment = self.note(&dir.file(&entry.segment.file.name), Segment::open(dir, &entry.segment))?;
        let Some(segment) = segment.map(Arc::new) else { return Ok(None) };
        let Some(entry) = &entry.deletions else { return Ok(Some(SegmentView::new(segment, None, shard))) };
        let deletions = self.note(&dir.file(&entry.file.name), Deletions::open(dir, entry, &segment))?;
        Ok(deletions.map(|deletions| SegmentView::new(segment, Some(Arc::new(deletions)), shard)))
    }

    /// Returns the sound segments.
    fn check(
        &mut self,
        layout: &Layout,
        next_seq: SeqNo,
        views: Vec<SegmentView>,
    ) -> Result<Vec<SegmentView>> {
        let mut sound = Vec::new();
        for view in views {
            let mut is_sound = self.note(view.file.path(), check_segment(&view, layout, next_seq))?.is_some();
            if let Some(deletions) = &view.deletions {
                let checked =
                    if is_sound { deletions.check(&view) } else { deletions.file.whole().map(drop) };
                is_sound &= self.note(deletions.file.path(), checked)?.is_some();
            }
            sound.extend(is_sound.then_some(view));
        }
        for shard in sound.chunk_by(|a, b| a.shard == b.shard) {
            if let Some(twice) = duplicates(shard, 1)?.pop() {
                let problem = format!("the document {:?} is live twice in its shard", twice.id);
                self.damage.push(Damage { file: twice.file, problem });
            }
        }
        Ok(sound)
    }
}

fn check_segment(view: &SegmentView, layout: &Layout, next_seq: SeqNo) -> Result<()> {
    view.check(|_, document| {
        let shard = layout.definition.router().shard(document.id, document.routing);
        let problem = match () {
            () if shard != view.shard => format!("belongs in shard {shard}"),
            () if document.seq >= next_seq => "was written after the commit".to_owned(),
            () if serde_json::from_str::<serde::de::IgnoredAny>(document.source).is_err() => {
                "is not JSON".to_owned()
            }
            () => return Ok(()),
        };
        Err::<(), Error>(view.file.corrupt(format_args!("the document {:?} {problem}", document.id)))
    })
}

/// A key that two live documents have.
pub(crate) struct Duplicate {
    pub id: String,
    pub routing: Option<String>,
    file: PathBuf,
}

/// Up to `limit` keys that are live more than once among the segments of one shard.
pub(crate) fn duplicates(views: &[SegmentView], limit: usize) -> Result<Vec<Duplicate>> {
    let mut hashed: Vec<(u32, u32, DocId)> = Vec::new();
    let mut readers: Vec<_> = views.iter().map(|view| view.documents()).collect();
    for (index, (view, reader)) in (0..).zip(views.iter().zip(&mut readers)) {
        for doc in view.live_in(view.all())? {
            let (id, routing) = reader.key(doc)?;
            hashed.push((key_hash(id, routing), index, doc));
        }
    }
    hashed.sort_unstable();
    let mut found = Vec::new();
    for alike in hashed.chunk_by(|a, b| a.0 == b.0).filter(|alike| alike.len() > 1) {
        let mut seen = hashbrown::HashMap::new();
        for &(_, index, doc) in alike {
            let (id, routing) = readers[index as usize].key(doc)?;
            let times = seen.entry((id.to_owned(), routing.unwrap_or(id).to_owned())).or_insert(0);
            *times += 1;
            if *times == 2 && found.len() < limit {
                let file = views[index as usize].file.path().to_owned();
                found.push(Duplicate { id: id.to_owned(), routing: routing.map(str::to_owned), file });
            }
        }
    }
    Ok(found)
}
