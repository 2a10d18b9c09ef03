//! A live index left running: refreshes beside writes, merges that fail, and a pool's memory.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use shardwell::{Definition, Document, ErrorKind, Health, Index, LiveIndex, LivePool, Op, WriterOptions};

use crate::support::sample::{self, PATH, assert_no_leftovers, assert_sound, commit, library, one_thread};
use crate::support::{Loss, SimDisk};

#[track_caller]
fn eventually(mut holds: impl FnMut() -> bool) {
    let pause = Duration::from_millis(5);
    assert!((0..12_000).any(|_| holds() || (std::thread::sleep(pause), false).1), "it never happened");
}

fn by_id(documents: Vec<Document>) -> BTreeMap<String, String> {
    documents.into_iter().map(|document| (document.id, document.source)).collect()
}

fn visible(live: &LiveIndex) -> BTreeMap<String, String> {
    by_id(sample::export(&live.snapshot()).unwrap())
}

fn segments(live: &LiveIndex) -> u64 {
    live.snapshot().shard_stats().iter().map(|shard| shard.segments).sum()
}

fn empty(shards: u32) -> (SimDisk, Index) {
    let (disk, index) = library(shards, 0);
    commit(&index, |writer| writer.put_settings(r#"{"refresh_interval": -1}"#)).unwrap();
    (disk, index)
}

fn listening() -> (WriterOptions, Arc<Mutex<Vec<String>>>) {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let hearer = heard.clone();
    (one_thread().on_failure(move |error| hearer.lock().unwrap().push(error.to_string())), heard)
}

fn add_segment(live: &LiveIndex, number: u64) {
    live.apply(Op::index(&sample::source(number)).id(&number.to_string())).unwrap();
    live.refresh().unwrap();
}

#[test]
fn writes_during_a_refresh_are_durable_and_wait_for_the_next() {
    let (disk, index) = empty(2);
    let live = Arc::new(index.live(&one_thread()).unwrap());
    let put =
        |live: &LiveIndex, id: &str, edition| live.apply(Op::index(&sample::source(edition)).id(id)).unwrap();
    for (ids, is_committed) in [(["old", "old-gone"], true), (["new", "new-gone"], false)] {
        ids.iter().for_each(|id| _ = put(&live, id, 1));
        if is_committed {
            live.refresh().unwrap();
        }
    }
    let (during, acknowledged) = (live.clone(), Arc::new(Mutex::new(Vec::new())));
    let (own_disk, points) = (disk.clone(), acknowledged.clone());
    disk.before_next_rename(move || {
        assert_eq!(["old", "new", "late"].map(|id| put(&during, id, 2).version), [2, 2, 1]);
        for id in ["old-gone", "new-gone"] {
            during.apply(Op::delete(id)).unwrap();
            assert_eq!(during.get(id, None).unwrap(), None);
        }
        points.lock().unwrap().push(own_disk.killed());
    });
    let points = disk.crash_points(|| live.refresh().unwrap());

    let states =
        |ids: &[&str], edition| ids.iter().map(|id| (id.to_string(), sample::source(edition))).collect();
    let (before, after): (BTreeMap<_, _>, BTreeMap<_, _>) =
        (states(&["old", "old-gone", "new", "new-gone"], 1), states(&["old", "new", "late"], 2));
    assert_eq!(visible(&live), before);
    assert_eq!(live.get("old", None).unwrap().unwrap().version, 2);
    let recovered =
        |disk: SimDisk| by_id(sample::export(&disk.open_index(PATH).unwrap().snapshot().unwrap()).unwrap());
    for point in points {
        let state = recovered(point.power_cut(Loss::Everything));
        assert!(state.contains_key("old") && state.contains_key("new"), "{state:?}");
    }
    for point in [acknowledged.lock().unwrap().remove(0), disk.killed()] {
        assert_eq!(recovered(point.power_cut(Loss::Everything)), after);
    }
    live.refresh().unwrap();
    assert_eq!(visible(&live), after);
    drop(live);
    assert_no_leftovers(&disk, &index);
}

#[test]
fn writers_beside_refreshes_and_merges_end_with_what_they_wrote() {
    let (_disk, index) = empty(2);
    let live = index.live(&WriterOptions::default().threads(2).memory(256 << 10)).unwrap();
    let write = |seed: u64| {
        let (mut random, mut model) = (fastrand::Rng::with_seed(seed), BTreeMap::new());
        for step in 0..1500 {
            let (id, source) = (format!("{seed}-{}", random.u8(..40)), format!(r#"{{"step":{step}}}"#));
            match random.u8(..8) {
                0 => _ = (live.apply(Op::delete(&id)).unwrap(), model.remove(&id)),
                1 => assert_eq!(
                    live.get(&id, None).unwrap().map(|found| found.source).as_ref(),
                    model.get(&id)
                ),
                2 if model.contains_key(&id) => {
                    live.apply(Op::update(&id, &format!(r#"{{"doc":{source}}}"#))).unwrap();
                    model.insert(id, source);
                }
                _ => _ = (live.apply(Op::index(&source).id(&id)).unwrap(), model.insert(id, source)),
            }
        }
        model
    };
    let written: BTreeMap<_, _> = std::thread::scope(|scope| {
        let writers = [1, 2, 3].map(|seed| scope.spawn(move || write(seed)));
        while !writers.iter().all(|writer| writer.is_finished()) {
            live.refresh().unwrap();
            let snapshot = live.snapshot();
            assert_eq!(by_id(sample::export(&snapshot).unwrap()).len() as u64, snapshot.docs());
        }
        writers.into_iter().flat_map(|writer| writer.join().unwrap()).collect()
    });
    live.refresh().unwrap();
    assert_eq!(visible(&live), written);
    drop(live);
    assert_sound(&index);
}

#[test]
fn merge_within_a_tiny_budget_gives_the_same_index_and_leaves_no_scratch() {
    let merged_within = |memory| {
        let (disk, index) = library(2, 0);
        for start in (0..3000).step_by(500) {
            commit(&index, |writer| {
                sample::write(writer, start..start + 600, start)?;
                sample::delete(writer, (start..start + 500).step_by(7))
            })
            .unwrap();
        }
        index.writer_with(&one_thread().memory(memory)).unwrap().merge(1).unwrap();
        assert!(disk.files(PATH).iter().all(|file| file.extension().is_none_or(|ending| ending != "tmp")));
        assert_sound(&index);
        let segments = disk
            .files(PATH)
            .into_iter()
            .filter(|file| file.extension().is_some_and(|ending| ending == "seg"));
        (sample::answers(&index), segments.map(|file| disk.content(file)).collect::<Vec<_>>())
    };
    assert!(merged_within(1) == merged_within(256 << 20));
}

#[test]
fn segments_stay_few_however_small_the_budget() {
    let (_disk, index) = empty(1);
    let live = index.live(&WriterOptions::default().threads(64).memory(64 << 10)).unwrap();
    (0..200).for_each(|number| add_segment(&live, number));
    eventually(|| segments(&live) < 8);
}

#[test]
fn damaged_segment_is_reported_once_and_the_others_go_on_merging() {
    let (disk, index) = empty(1);
    commit(&index, |writer| sample::write(writer, 1000..1010, 0)).unwrap();
    let file = disk
        .files(PATH)
        .into_iter()
        .find(|file| file.extension().is_some_and(|ending| ending == "seg"))
        .unwrap();
    let mut content = disk.content(&file);
    content[3] ^= 1;
    let disk = disk.killed();
    disk.overwrite(&file, content);

    let (options, heard) = listening();
    let live = disk.open_index(PATH).unwrap().live(&options).unwrap();
    for number in 0..40 {
        live.apply(Op::index(&sample::source(number))).unwrap();
        live.refresh().unwrap();
    }
    eventually(|| segments(&live) <= 8);
    assert!(matches!(live.health(), Health::Red(error) if error.kind() == ErrorKind::Corrupt));
    assert!(matches!(&heard.lock().unwrap()[..], [only] if only.contains(file.to_str().unwrap())));
}

#[test]
fn merge_without_room_is_reported_and_runs_once_there_is_some() {
    let (disk, index) = empty(1);
    let (options, heard) = listening();
    let live = index.live(&options).unwrap();
    for start in (0..7000).step_by(1000) {
        let sources: Vec<_> = (start..start + 1000).map(sample::source).collect();
        live.apply_all(sources.iter().map(|source| Op::index(source))).unwrap();
        live.refresh().unwrap();
    }
    disk.set_capacity(Some(disk.used_bytes() * 3 / 2));
    add_segment(&live, 0);
    eventually(|| !heard.lock().unwrap().is_empty());
    assert!(matches!(live.health(), Health::Yellow(error) if error.to_string().contains(".seg")));
    add_segment(&live, 1);

    disk.set_capacity(None);
    eventually(|| segments(&live) <= 2 && matches!(live.health(), Health::Green));
    assert_eq!(live.snapshot().docs(), 7002);
}

#[test]
fn indexes_of_a_pool_keep_within_its_memory_together() {
    const MEMORY: usize = 256 << 10;
    let (disk, pool) = (SimDisk::default(), LivePool::new(MEMORY).unwrap());
    let definition = Definition::from_json(r#"{"settings": {"refresh_interval": -1}}"#).unwrap();
    let open =
        |number| disk.create_index(format!("/data/{number}"), &definition)?.live_in(&pool, &one_thread());
    let indexes: Vec<_> = (0..10).map(|number| open(number).unwrap()).collect();
    let sources: Vec<_> = (0..100).map(sample::source).collect();
    for live in indexes.iter().cycle().take(100) {
        live.apply_all(sources.iter().map(|source| Op::index(source))).unwrap();
        assert!(pool.stats().heap_bytes <= MEMORY);
        assert_eq!(live.snapshot().docs(), 0);
    }
    for live in &indexes {
        live.refresh().unwrap();
        assert_eq!(live.snapshot().docs(), 1000);
    }
    drop(indexes);
    assert_eq!(pool.stats().heap_bytes, 0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_pools_merges_give_way_to_its_callers() {
    let niceness =
        |stat: &str| stat.rsplit_once(") ").unwrap().1.split(' ').nth(16).unwrap().parse::<i32>().unwrap();
    let own = || niceness(&std::fs::read_to_string("/proc/thread-self/stat").unwrap());
    let (before, _pool) = (own(), LivePool::new(1 << 20).unwrap());
    eventually(|| {
        let threads = std::fs::read_dir("/proc/self/task").unwrap();
        let mut stats =
            threads.filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("stat")).ok());
        stats.any(|stat| stat.contains("(shardwell-merge)") && niceness(&stat) == (before + 8).min(19))
    });
    assert_eq!(own(), before);
}
