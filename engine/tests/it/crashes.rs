//! A kill, a power cut and a failure at every disk operation of everything that writes.

use std::cell::Cell;

use shardwell::{ErrorKind, Index, Query, ReindexOptions, Result, SearchRequest};

use crate::support::sample::{self, PATH, assert_no_leftovers, assert_sound, commit, library, one_thread};
use crate::support::{Fault, Loss, SimDisk};

const COPY: &str = "/elsewhere/copy";

/// What a user can tell of a sound index, or `None` where there is none.
type State = Option<(Vec<u64>, [bool; 2], Vec<String>)>;

/// What is asked of an index to tell its state.
type Answers = fn(&Index) -> Vec<String>;

#[track_caller]
fn state(disk: &SimDisk, path: &str, answers: Answers) -> State {
    let index = match disk.open_index(path) {
        Err(error) if error.kind() == ErrorKind::IndexNotFound => return None,
        index => index.unwrap(),
    };
    assert_sound(&index);
    let stats = index.snapshot().unwrap().stats().unwrap();
    // No more than this about segments, since a commit stands also if its routine merge fails.
    let is_one_segment = stats.shards.iter().map(|shard| shard.segments).sum::<u64>() == 1;
    let docs = stats.shards.iter().map(|shard| shard.docs).collect();
    Some((docs, [is_one_segment, stats.old_layout_bytes > 0], answers(&index)))
}

/// Work that takes the index at `path` from one state to another, in one step.
struct Step<'a> {
    path: &'a str,
    work: &'a dyn Fn(&SimDisk) -> Result<()>,
    answers: Answers,
    old: State,
    new: State,
    /// Of the index at [`PATH`], if the work only reads it.
    source: Option<State>,
}

fn survives_every_fault(start: &SimDisk, path: &str, work: impl Fn(&SimDisk) -> Result<()>) {
    survives_every_fault_by(sample::answers, start, path, work);
}

pub fn survives_every_fault_by(
    answers: Answers,
    start: &SimDisk,
    path: &str,
    work: impl Fn(&SimDisk) -> Result<()>,
) {
    let disk = start.killed();
    let points = disk.crash_points(|| work(&disk).unwrap());
    // Opening an index replays its log, so a copy is asked.
    let before = |path| state(&start.killed(), path, answers);
    let source = (path != PATH).then(|| before(PATH));
    let step =
        Step { path, work: &work, answers, old: before(path), new: state(&disk, path, answers), source };
    assert_ne!(step.old, step.new);
    step.assert_durable(&disk);

    for (seed, point) in (0..).zip(points) {
        step.is_done(&point.power_cut(Loss::Everything));
        step.is_done(&point.power_cut(Loss::Data));
        step.recover(&point.power_cut(Loss::Random(seed)), seed);
        step.recover(&point, seed);
    }
    for operation in 0.. {
        let disk = start.killed();
        disk.inject(operation, Fault::Fail);
        let outcome = work(&disk);
        if !disk.disarm() {
            break;
        }
        match outcome {
            Ok(()) => step.assert_durable(&disk),
            Err(error) => assert_eq!(error.kind(), ErrorKind::Io, "{error}"),
        }
        step.recover(&disk, operation);
    }
}

impl Step<'_> {
    #[track_caller]
    fn is_done(&self, disk: &SimDisk) -> bool {
        let found = state(disk, self.path, self.answers);
        assert!(found == self.old || found == self.new, "a mixture: {found:?}");
        found == self.new
    }

    #[track_caller]
    fn assert_durable(&self, disk: &SimDisk) {
        assert!(self.is_done(&disk.power_cut(Loss::Everything)), "acknowledged work was lost");
    }

    /// Does what the user would: runs the work again unless it is done, and goes on writing.
    fn recover(&self, disk: &SimDisk, seed: u64) {
        let was_done = self.is_done(disk);
        let points = disk.crash_points(|| {
            if !was_done {
                (self.work)(disk).unwrap();
            }
            if let Ok(index) = disk.open_index(self.path) {
                commit(&index, |_| Ok(())).unwrap();
            }
        });
        // What the first fault left unsynced can still be lost while the second try is at work.
        if let Some(point) = fastrand::Rng::with_seed(seed).choice(&points) {
            self.is_done(&point.power_cut(Loss::Random(seed)));
        }
        if let Ok(index) = disk.open_index(self.path) {
            self.assert_durable(disk);
            if was_done {
                assert!(!index.abort_reindex().unwrap());
            }
            assert_no_leftovers(disk, &index);
        }
        if let Some(source) = self.source.as_ref().filter(|_| seed.is_multiple_of(4)) {
            assert_eq!(state(disk, PATH, self.answers), *source);
        }
    }
}

fn changes_whole(start: &SimDisk, change: impl Fn(&Index) -> Result<()>) {
    survives_every_fault(start, PATH, |disk| change(&disk.open_index(PATH)?));
}

#[test]
fn create_is_whole_or_absent() {
    survives_every_fault(&SimDisk::default(), PATH, |disk| {
        disk.create_index(PATH, &sample::definition(3)).map(drop)
    });
}

#[test]
fn load_is_on_every_shard_or_on_none() {
    changes_whole(&library(2, 24).0, |index| commit(index, |writer| sample::write(writer, 21..32, 2)));
}

#[test]
fn delete_is_on_every_shard_or_on_none() {
    changes_whole(&library(2, 24).0, |index| {
        commit(index, |writer| {
            sample::delete(writer, [0, 1])?;
            writer.delete_by_query(&SearchRequest::new(Query::term("tenant", "dune"))).map(drop)
        })
    });
}

#[test]
fn merge_loses_nothing() {
    changes_whole(&library(1, 24).0, |index| index.writer_with(&one_thread())?.merge(1));
}

#[test]
fn first_backup_is_whole_or_absent() {
    survives_every_fault(&library(2, 16).0, COPY, |disk| disk.open_index(PATH)?.backup(COPY).map(drop));
}

#[test]
fn later_backup_never_spoils_the_earlier_one() {
    let (disk, index) = library(2, 16);
    index.backup(COPY).unwrap();
    commit(&index, |writer| sample::write(writer, 0..12, 2)).unwrap();
    survives_every_fault(&disk, COPY, |disk| disk.open_index(PATH)?.backup(COPY).map(drop));
}

#[test]
fn restore_is_whole_or_absent() {
    survives_every_fault(&library(1, 16).0, COPY, |disk| disk.restore_index(PATH, COPY).map(drop));
}

#[test]
fn salvage_is_whole_or_absent() {
    survives_every_fault(&library(1, 16).0, COPY, |disk| disk.open_index(PATH)?.salvage(COPY).map(drop));
}

#[test]
fn removal_is_whole_or_not_at_all() {
    let start = library(2, 16).0;
    survives_every_fault(&start, PATH, |disk| disk.remove_index(PATH));
    for point in start.crash_points(|| start.remove_index(PATH).unwrap()) {
        if state(&point, PATH, sample::answers).is_none() {
            assert_no_leftovers(&point, &point.create_index(PATH, &sample::definition(1)).unwrap());
        }
    }
}

/// With so little memory, even a small index takes several checkpoints.
fn reindex_resumes(path: &str, options: ReindexOptions, memory: usize, from_source: bool) {
    let (options, resumed) = (options.writer(one_thread().memory(memory)), Cell::new(0));
    survives_every_fault(&library(1, 16).0, path, |disk| {
        let report = disk.open_index(PATH)?.reindex(&options, |_| {})?;
        assert_eq!(report.from_source, from_source);
        resumed.set(resumed.get() + u32::from((1..report.docs).contains(&report.resumed_docs)));
        Ok(())
    });
    assert!(resumed.get() > 0, "no run went on from the middle");
}

const OTHER_ANALYZER: &str =
    r#"{"mappings": {"properties": {"title": {"type": "text", "analyzer": "english"}}}}"#;

#[test]
fn reindex_in_place_leaves_the_old_layout_or_the_new() {
    reindex_resumes(PATH, ReindexOptions::shards(2), 800, false);
}

#[test]
fn reindex_from_source_leaves_the_old_layout_or_the_new() {
    reindex_resumes(PATH, ReindexOptions::shards(2).body(OTHER_ANALYZER), 8_000, true);
}

#[test]
fn reindex_to_another_index_is_whole_or_absent() {
    reindex_resumes(COPY, ReindexOptions::shards(2).to(COPY), 800, false);
}

#[test]
fn reindex_from_source_to_another_index_is_whole_or_absent() {
    reindex_resumes(COPY, ReindexOptions::shards(2).body(OTHER_ANALYZER).to(COPY), 8_000, true);
}

#[test]
fn rollback_and_finalize_are_whole() {
    let (disk, index) = library(1, 16);
    index.reindex(&ReindexOptions::shards(2), |_| {}).unwrap();
    changes_whole(&disk, |index| index.rollback().map(drop));
    changes_whole(&disk, |index| index.finalize().map(drop));
}

#[test]
fn writer_takes_nothing_after_a_failure() {
    let start = library(2, 24).0;
    let mut failures = 0;
    for operation in 0.. {
        let disk = start.killed();
        let mut writer = disk.open_index(PATH).unwrap().writer_with(&one_thread()).unwrap();
        sample::write(&mut writer, 21..32, 2).unwrap();
        disk.inject(operation, Fault::Fail);
        let outcome = writer.commit();
        if !disk.disarm() {
            break;
        }
        if outcome.is_err() {
            failures += 1;
            assert_eq!(writer.commit().unwrap_err().kind(), ErrorKind::Io);
            assert_eq!(sample::delete(&mut writer, [1]).unwrap_err().kind(), ErrorKind::Io);
        }
    }
    assert!(failures > 10);
}

#[test]
fn threaded_load_that_dies_leaves_the_last_commit() {
    let (start, index) = library(3, 24);
    let before = sample::answers(&index);
    for operation in (10..100).step_by(13) {
        let disk = start.killed();
        let options = one_thread().threads(2).memory(1 << 20);
        let mut writer = disk.open_index(PATH).unwrap().writer_with(&options).unwrap();
        disk.inject(operation, Fault::Crash);
        assert_eq!(sample::write(&mut writer, 0..200_000, 2).unwrap_err().kind(), ErrorKind::Io);
        let disk = disk.power_cut(Loss::Random(operation));
        let index = disk.open_index(PATH).unwrap();
        assert_eq!(sample::answers(&index), before);
        drop(index.writer().unwrap());
        assert_no_leftovers(&disk, &index);
    }
}

#[test]
fn full_disk_keeps_the_last_commit_and_gives_the_space_back() {
    let (disk, index) = library(3, 60);
    let before = sample::answers(&index);
    let load = || commit(&index, |writer| sample::write(writer, 55..120, 2));
    for room in (0..).step_by(700) {
        disk.set_capacity(Some(disk.used_bytes() + room));
        let Err(error) = load() else { break };
        assert_eq!(error.io_kind(), Some(std::io::ErrorKind::StorageFull));
        assert_eq!(sample::answers(&index), before);
        assert_no_leftovers(&disk, &index);
    }
    assert_ne!(sample::answers(&index), before);
    assert_sound(&index);
}
