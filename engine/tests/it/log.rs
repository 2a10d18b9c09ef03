//! The write-ahead log of a live index: what was acknowledged survives every fault.

use std::sync::Mutex;

use shardwell::{Document, ErrorKind, Index, LiveIndex, Op, Result};

use crate::support::sample::{self, PATH, assert_no_leftovers, assert_sound, commit, library, one_thread};
use crate::support::{Fault, Loss, SimDisk};

const LOG: &str = "/data/books/log";
const STEPS: usize = 9;

/// An index that refreshes only when told, so that the order of disk operations is the same in every run.
fn start() -> SimDisk {
    let (disk, index) = library(2, 12);
    commit(&index, |writer| writer.put_settings(r#"{"refresh_interval": -1}"#)).unwrap();
    disk.killed()
}

fn take_step(live: &LiveIndex, step: usize) -> Result<()> {
    let source = sample::source(step as u64);
    match step {
        0 | 6 => live.apply(Op::index(&source).id("1")).map(drop),
        1 => live.apply(Op::index(&source).id("1").routing("acme")).map(drop),
        2 => live.apply(Op::delete("3")).map(drop),
        3 => live.apply(Op::update("5", r#"{"doc": {"late": 1.10}}"#)).map(drop),
        4 => live.refresh(),
        5 => live.apply_all(["a", "b", "a"].map(|id| Op::index(&source).id(id))).map(drop),
        7 => live.apply(Op::delete("b")).map(drop),
        _ => live.apply(Op::create(&source).id("b")).map(drop),
    }
}

fn documents(index: &Index) -> Vec<Document> {
    let snapshot = index.snapshot().unwrap();
    assert!(!snapshot.has_unreplayed_log());
    sample::export(&snapshot).unwrap()
}

fn recovered(disk: &SimDisk) -> Vec<Document> {
    let index = disk.open_index(PATH).unwrap();
    assert_sound(&index);
    documents(&index)
}

/// The documents before the first step, and after each.
fn states() -> Vec<Vec<Document>> {
    let disk = start();
    let index = disk.open_index(PATH).unwrap();
    let (mut states, live) = (vec![documents(&index)], index.live(&one_thread()).unwrap());
    for step in 0..STEPS {
        take_step(&live, step).unwrap();
        live.refresh().unwrap();
        states.push(sample::export(&live.snapshot()).unwrap());
    }
    states
}

/// The disk of a process that was killed after these steps.
fn killed_after(steps: usize) -> SimDisk {
    let disk = start();
    let live = disk.open_index(PATH).unwrap().live(&one_thread()).unwrap();
    (0..steps).for_each(|step| take_step(&live, step).unwrap());
    disk.killed()
}

#[test]
fn acknowledged_writes_survive_a_power_cut_at_every_operation() {
    let (states, disk) = (states(), start());
    let live = disk.open_index(PATH).unwrap().live(&one_thread()).unwrap();
    for step in 0..STEPS {
        for (seed, point) in (0..).zip(disk.crash_points(|| take_step(&live, step).unwrap())) {
            let losses = [Loss::Everything, Loss::Data, Loss::Random(seed), Loss::Random(seed + 1000)];
            for disk in losses.map(|loss| point.power_cut(loss)).into_iter().chain([point]) {
                assert!(states[step..=step + 1].contains(&recovered(&disk)), "step {step}, point {seed}");
            }
        }
        assert_eq!(recovered(&disk.power_cut(Loss::Everything)), states[step + 1]);
    }
}

#[test]
fn acknowledged_writes_survive_a_failure_at_every_operation() {
    let states = states();
    for operation in 0.. {
        let disk = start();
        let live = disk.open_index(PATH).unwrap().live(&one_thread()).unwrap();
        disk.inject(operation, Fault::Fail);
        let done = (0..STEPS).take_while(|&step| take_step(&live, step).is_ok()).count();
        if !disk.disarm() {
            break;
        }
        if done < STEPS {
            assert_eq!(live.apply(Op::delete("1")).unwrap_err().kind(), ErrorKind::Io);
        }
        let possible = &states[done..=STEPS.min(done + 1)];
        assert!(possible.contains(&recovered(&disk.power_cut(Loss::Everything))), "operation {operation}");
        drop(live);
        let reopened = recovered(&disk);
        assert!(possible.contains(&reopened), "operation {operation}");
    }
}

#[test]
fn replay_that_is_cut_off_loses_nothing() {
    let (expected, disk) = (states().remove(STEPS), killed_after(STEPS));
    let points = disk.crash_points(|| assert_eq!(recovered(&disk), expected));
    assert!(points.len() > 5);
    for (seed, point) in (0..).zip(points) {
        for loss in [Loss::Everything, Loss::Data, Loss::Random(seed)] {
            assert_eq!(recovered(&point.power_cut(loss)), expected);
        }
    }
    assert_no_leftovers(&disk, &disk.open_index(PATH).unwrap());
}

#[test]
fn damage_before_the_last_sync_is_an_error_that_names_the_log() {
    let (states, disk) = (states(), killed_after(4));
    let (log, last_sync) = (disk.content(LOG), killed_after(3).content(LOG).len());
    for at in 0..log.len() {
        let (damaged, mut bytes) = (disk.killed(), log.clone());
        bytes[at] ^= 1 << (at % 8);
        damaged.overwrite(LOG, bytes);
        let index = damaged.open_index(PATH).unwrap();
        if at >= last_sync {
            assert_eq!(documents(&index), states[3]);
            continue;
        }
        let error = index.snapshot().unwrap_err();
        assert!(error.kind() == ErrorKind::Corrupt && error.to_string().contains(LOG), "{error}");
        assert_eq!(index.verify().unwrap().damage[0].file.to_str(), Some(LOG));
    }
}

#[test]
fn reader_that_cannot_replay_says_so() {
    let (states, disk) = (states(), killed_after(4));
    disk.set_capacity(Some(0));
    let snapshot = disk.open_index(PATH).unwrap().snapshot().unwrap();
    assert!(snapshot.has_unreplayed_log());
    assert_eq!(sample::export(&snapshot).unwrap(), states[0]);
    disk.set_capacity(None);
    assert_eq!(recovered(&disk), states[4]);
}

#[test]
fn concurrent_writers_lose_nothing_that_was_acknowledged() {
    for operation in (5..400).step_by(13) {
        let (disk, acknowledged) = (start(), Mutex::new(Vec::new()));
        let live = disk.open_index(PATH).unwrap().live(&one_thread()).unwrap();
        disk.inject(operation, Fault::Crash);
        std::thread::scope(|scope| {
            for thread in 0..3 {
                let (live, acknowledged) = (&live, &acknowledged);
                scope.spawn(move || {
                    for number in 0.. {
                        let id = format!("{thread}-{number}");
                        live.apply(Op::index("{}").id(&id))?;
                        acknowledged.lock().unwrap().push(id);
                        if number % 7 == 6 {
                            live.refresh()?;
                        }
                    }
                    Ok::<(), shardwell::Error>(())
                });
            }
        });
        let found = recovered(&disk.power_cut(Loss::Random(operation)));
        for id in acknowledged.into_inner().unwrap() {
            assert!(found.iter().any(|document| document.id == id), "{id} at operation {operation}");
        }
    }
}
