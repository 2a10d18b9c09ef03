//! A damaged file gives the right answer or an error that names it.

use std::path::{Path, PathBuf};

use shardwell::internals::Disk;
use shardwell::{Error, ErrorKind, ReindexOptions};

use crate::support::sample::{self, PATH, assert_sound, each_answer, export, library};
use crate::support::{SimDisk, forge};

fn index_files(disk: &SimDisk) -> Vec<PathBuf> {
    disk.files(PATH)
        .into_iter()
        .filter(|file| file.extension().is_none_or(|ending| ending != "lock"))
        .collect()
}

fn with_content(disk: &SimDisk, file: &Path, change: impl FnOnce(&mut Vec<u8>)) -> SimDisk {
    let (copy, mut content) = (disk.killed(), disk.content(file));
    change(&mut content);
    copy.overwrite(file, content);
    copy
}

#[track_caller]
fn assert_names(error: &Error, file: &Path) {
    assert_eq!(error.kind(), ErrorKind::Corrupt, "{error}");
    assert!(error.to_string().contains(file.to_str().unwrap()), "{error} does not name {file:?}");
}

/// Returns how many answers were still given.
#[track_caller]
fn assert_noticed(disk: &SimDisk, file: &Path, right: &[String]) -> usize {
    let index = match disk.open_index(PATH) {
        // A damaged version number cannot be told from a later one.
        Err(error) if error.kind() == ErrorKind::NewerFormat && file.ends_with("manifest") => return 0,
        index => index.unwrap(),
    };
    let damage = index.verify().unwrap().damage;
    assert_eq!(damage.iter().map(|damage| &damage.file).collect::<Vec<_>>(), [file]);
    let answers = index.snapshot().map_or_else(|error| vec![Err(error)], |snapshot| each_answer(&snapshot));
    for (answer, right) in answers.iter().zip(right) {
        match answer {
            Ok(answer) => assert_eq!(answer, right, "a wrong answer from {file:?}"),
            Err(error) => assert_names(error, file),
        }
    }
    answers.iter().flatten().count()
}

#[test]
fn flipped_bit_anywhere_is_never_an_answer() {
    let (disk, index) = library(2, 400);
    let (right, mut random, mut answered) = (sample::answers(&index), fastrand::Rng::with_seed(1), 0);
    for file in index_files(&disk) {
        let len = disk.content(&file).len();
        for offset in (0..len).step_by(len / 50 + 1).chain(len - 24..len) {
            let damaged = with_content(&disk, &file, |content| content[offset] ^= 1 << random.u8(..8));
            answered += assert_noticed(&damaged, &file, &right);
        }
    }
    assert!(answered > 0, "damage that a search does not touch must not stop it");
}

#[test]
fn cut_grown_zeroed_swapped_or_missing_file_is_named() {
    let (disk, index) = library(2, 60);
    let (right, files) = (sample::answers(&index), index_files(&disk));
    for (file, other) in files.iter().zip(files.iter().cycle().skip(1)) {
        let len = disk.content(file).len();
        for new_len in [0, 1, len / 2, len - 20, len - 1, len + 1, len + 4096] {
            assert_noticed(&with_content(&disk, file, |content| content.resize(new_len, 0)), file, &right);
        }
        assert_noticed(&with_content(&disk, file, |content| content.fill(0)), file, &right);
        assert_noticed(&with_content(&disk, file, |content| *content = disk.content(other)), file, &right);
        if !file.ends_with("manifest") {
            let copy = disk.killed();
            copy.remove_file(file).unwrap();
            assert_noticed(&copy, file, &right);
        }
    }
}

#[test]
fn damage_is_not_laundered_into_new_files() {
    let (disk, index) = library(1, 400);
    let right = sample::answers(&index);
    for file in index_files(&disk).iter().filter(|file| !file.ends_with("manifest")) {
        let len = disk.content(file).len();
        for offset in (0..len).step_by(2500) {
            let damaged = with_content(&disk, file, |content| content[offset] ^= 4);
            assert_names(&damaged.open_index(PATH).unwrap().backup("/backup").unwrap_err(), file);
            for merges in [true, false] {
                let index = damaged.killed().open_index(PATH).unwrap();
                let outcome = match merges {
                    true => index.writer().and_then(|mut writer| writer.merge(1)),
                    false => index.reindex(&ReindexOptions::shards(2), |_| {}).map(drop),
                };
                match outcome {
                    Ok(()) => assert_eq!(sample::answers(&index), right),
                    Err(error) => assert_names(&error, file),
                }
            }
        }
    }
}

#[test]
fn salvage_saves_the_sound_segments_and_revives_nothing() {
    let (disk, index) = library(3, 90);
    let all = export(&index.snapshot().unwrap()).unwrap();
    for file in index_files(&disk) {
        let damaged = with_content(&disk, &file, |content| content[0] ^= 1);
        let salvage = damaged.open_index(PATH).unwrap().salvage("/saved");
        if file.ends_with("manifest") {
            assert_names(&salvage.unwrap_err(), &file);
            continue;
        }
        let (salvage, saved) = (salvage.unwrap(), damaged.open_index("/saved").unwrap());
        let documents = export(&saved.snapshot().unwrap()).unwrap();
        assert_eq!((salvage.saved, salvage.saved + salvage.lost), (documents.len() as u64, all.len() as u64));
        assert!(salvage.lost > 0 && salvage.saved > salvage.lost);
        assert!(documents.iter().all(|document| all.contains(document)));
        sample::commit(&saved, |writer| sample::write(writer, 0..90, 2)).unwrap();
        assert_eq!(saved.snapshot().unwrap().docs(), 90);
        assert_sound(&saved);
    }
}

#[test]
fn segments_without_a_manifest_are_not_overwritten() {
    let (disk, _) = library(2, 30);
    disk.remove_file(&Path::new(PATH).join("manifest")).unwrap();
    let files = disk.files(PATH);
    assert_eq!(disk.create_index(PATH, &sample::definition(1)).unwrap_err().kind(), ErrorKind::IndexExists);
    assert_eq!(disk.files(PATH), files);
}

#[test]
fn bytes_forged_to_pass_the_checksums_cause_no_panic() {
    let (original, mut random) = (forge::Original::new(700), fastrand::Rng::with_seed(5));
    assert!((0..4).all(|kind| forge::exercise(&original.forge(&[]), kind)));
    let mut passes = |kind| {
        let edits: Vec<_> = (0..5 * random.usize(1..5)).map(|_| random.u8(..)).collect();
        forge::exercise(&original.forge(&edits), kind)
    };
    let passed = (0..=255).filter(|&kind| passes(kind)).count();
    assert!((10..246).contains(&passed), "{passed} passed: the edits must reach the readers");
}
