//! Backups and restores.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use shardwell::{ErrorKind, Index, ReindexOptions};

use crate::support::sample::{self, PATH, answers, assert_no_leftovers, assert_sound, commit, library};

#[test]
fn restored_index_answers_alike_and_takes_writes() {
    let dir = tempfile::tempdir().unwrap();
    let index = Index::create(dir.path().join("books"), &sample::definition(3)).unwrap();
    commit(&index, |writer| sample::write(writer, 0..60, 0)).unwrap();
    commit(&index, |writer| sample::delete(writer, [3, 4])).unwrap();
    assert_eq!(index.backup(dir.path().join("backup")).unwrap().docs, 58);

    let restored = Index::restore(dir.path().join("backup"), dir.path().join("again")).unwrap();
    assert_eq!(answers(&restored), answers(&index));
    for index in [&index, &restored] {
        commit(index, |writer| sample::write(writer, 0..9, 1)).unwrap();
    }
    assert_eq!(answers(&restored), answers(&index));
    let refusal = Index::restore(dir.path().join("backup"), index.path()).unwrap_err();
    assert_eq!(refusal.kind(), ErrorKind::IndexExists);
}

#[test]
fn second_backup_copies_only_new_and_damaged_files() {
    let (disk, index) = library(3, 90);
    let first = index.backup("/backup").unwrap();
    commit(&index, |writer| sample::write(writer, 100..101, 0)).unwrap();
    let second = index.backup("/backup").unwrap();
    assert_eq!((second.files_copied, second.files_kept), (1, first.files_copied));

    disk.overwrite(&disk.files("/backup/layout-1")[0], b"rot".to_vec());
    assert_eq!(index.backup("/backup").unwrap().files_copied, 1);
    assert_sound(&disk.open_index("/backup").unwrap());
}

#[test]
fn backup_follows_a_reindex_and_a_rollback() {
    let (disk, index) = library(3, 60);
    let back_up = |shards| {
        index.backup("/backup").unwrap();
        let backup = disk.open_index("/backup").unwrap();
        assert_eq!((sample::shard_count(&backup), answers(&backup)), (shards, answers(&index)));
        assert_no_leftovers(&disk, &backup);
    };
    back_up(3);
    index.reindex(&ReindexOptions::shards(2), |_| {}).unwrap();
    back_up(2);
    index.rollback().unwrap();
    back_up(3);
}

#[test]
fn backup_is_one_commit_while_writes_go_on() {
    let (disk, index) = library(3, 0);
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let loads = (0..60).try_for_each(|edition| commit(&index, |w| sample::write(w, 0..20, edition)));
            is_done.store(true, Relaxed);
            loads.unwrap();
        });
        while !is_done.load(Relaxed) {
            index.backup("/backup").unwrap();
            let backup = disk.open_index("/backup").unwrap();
            let documents = sample::export(&backup.snapshot().unwrap()).unwrap();
            assert!(
                documents.len().is_multiple_of(20)
                    && documents.iter().all(|d| d.version == documents[0].version)
            );
            assert_sound(&backup);
        }
    });
}

#[test]
fn restore_refuses_a_damaged_backup() {
    let (disk, index) = library(2, 30);
    index.backup("/backup").unwrap();
    let file = &disk.files("/backup/layout-1")[0];
    let mut content = disk.content(file);
    content[0] ^= 1;
    disk.overwrite(file, content);
    let error = disk.restore_index("/backup", "/again").unwrap_err();
    assert!(error.kind() == ErrorKind::Corrupt && error.to_string().contains(file.to_str().unwrap()));
    assert!(disk.files("/again").is_empty());
}

#[test]
fn backup_overwrites_nothing_that_is_not_its_own() {
    let (disk, index) = library(2, 30);
    disk.create_index("/other", &sample::definition(1)).unwrap().backup("/backup").unwrap();
    let files = disk.files("/");
    for target in ["/other", "/backup", "/data", PATH] {
        assert_eq!(index.backup(target).unwrap_err().kind(), ErrorKind::InvalidArgument, "{target}");
    }
    assert_eq!(disk.files("/"), files);
}
