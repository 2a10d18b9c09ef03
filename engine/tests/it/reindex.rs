//! Moving an index to another shard count, mapping or routing.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use shardwell::{
    ErrorKind, Index, Op, Progress, Query, ReindexOptions, ReindexReport, SearchRequest, Writer,
    WriterOptions,
};

use crate::support::sample::{
    self, PATH, answers, assert_no_leftovers, assert_sound, commit, export, library, one_thread, shard_count,
};

/// A field that no document has: the answers stay, but the postings cannot simply be moved.
const FROM_SOURCE: &str = r#"{"mappings": {"properties": {"unused": {"type": "text"}}}}"#;

#[track_caller]
fn reindex(index: &Index, options: &ReindexOptions) -> ReindexReport {
    index.reindex(options, |_| {}).unwrap()
}

fn index_of(shards: u32, documents: &[(&str, &str, &str)]) -> Index {
    let index = library(shards, 0).1;
    let apply = |writer: &mut Writer| {
        documents
            .iter()
            .try_for_each(|(id, key, json)| writer.apply(Op::index(json).id(id).routing(key)).map(drop))
    };
    commit(&index, apply).map(|()| index).unwrap()
}

#[test]
fn any_shard_count_to_any_other_changes_no_answer() {
    let mut random = fastrand::Rng::with_seed(4);
    for round in 0..24 {
        let (from, to) = (random.u32(1..10), random.u32(1..20));
        let (disk, index) = library(from, if round == 0 { 0 } else { random.u64(..500) });
        let (before, from_source, path) = (answers(&index), random.bool(), [PATH, "/new"][round % 2]);
        let memory = if random.bool() { 256 << 20 } else { [16_000, 400_000][usize::from(from_source)] };
        let mut options = ReindexOptions::shards(to)
            .body(if from_source { FROM_SOURCE } else { "" })
            .writer(WriterOptions::default().threads(random.usize(1..4)).memory(memory));
        if path != PATH {
            options = options.to(path);
        }
        let (plan, report) = (index.plan_reindex(&options).unwrap(), reindex(&index, &options));

        let result = disk.open_index(path).unwrap();
        assert_eq!(answers(&result), before, "{from} to {to} shards");
        assert_eq!((report.from_shards, report.to_shards, report.from_source), (from, to, from_source));
        assert_eq!((plan.docs, plan.from_source), (report.docs, from_source));
        let stats = result.snapshot().unwrap().stats().unwrap();
        assert!(plan.shards.iter().map(|shard| shard.docs).eq(stats.shards.iter().map(|shard| shard.docs)));
        assert_eq!(plan.skew, stats.skew);
        assert_sound(&result);
        assert_no_leftovers(&disk, &result);
    }
}

#[test]
fn dry_run_counts_the_documents_that_move_and_writes_nothing() {
    let (disk, index) = library(4, 300);
    let (old, new) = (sample::definition(4), sample::definition(5));
    let documents = export(&index.snapshot().unwrap()).unwrap();
    let moves = |id, key| old.router().shard(id, key) != new.router().shard(id, key);
    let moved = documents.iter().filter(|document| moves(&document.id, document.routing.as_deref())).count();
    let changes = disk.crash_points(|| {
        assert_eq!(index.plan_reindex(&ReindexOptions::shards(5)).unwrap().moved_docs, moved as u64);
    });
    assert!(changes.is_empty());
}

#[test]
fn same_id_under_two_keys_stays_two_documents() {
    let index = index_of(3, &[("1", "acme", r#"{"n":1}"#), ("1", "dune", r#"{"n":2}"#)]);
    let mappings = index.snapshot().unwrap().definition().mappings();
    reindex(&index, &ReindexOptions::shards(1));
    let snapshot = index.snapshot().unwrap();
    assert_eq!(snapshot.get("1", Some("acme")).unwrap().unwrap().source, r#"{"n":1}"#);
    assert_eq!(snapshot.get("1", Some("dune")).unwrap().unwrap().source, r#"{"n":2}"#);
    assert_eq!(snapshot.definition().mappings(), mappings);
}

#[test]
fn routing_that_would_join_two_documents_stops_and_names_them() {
    let documents = [("twin", "acme", r#"{"tenant":"t"}"#), ("twin", "dune", r#"{"tenant":"t"}"#)];
    for (options, key) in [
        (ReindexOptions::shards(2).drop_routing(), None),
        (ReindexOptions::shards(2).routing_field("tenant"), Some("t")),
    ] {
        let index = index_of(3, &documents);
        for error in [index.plan_reindex(&options).unwrap_err(), index.reindex(&options, |_| {}).unwrap_err()]
        {
            assert!(error.to_string().contains("\"twin\""), "{error}");
        }
        assert_eq!((shard_count(&index), index.snapshot().unwrap().docs()), (3, 2));

        commit(&index, |writer| writer.apply(Op::delete("twin").routing("dune")).map(drop)).unwrap();
        assert_eq!(reindex(&index, &options).docs, 1);
        assert_eq!(index.snapshot().unwrap().get("twin", key).unwrap().unwrap().routing.as_deref(), key);
        assert_sound(&index);
    }
}

#[test]
fn dry_run_sees_no_collision_with_a_document_that_is_rejected() {
    let index = index_of(3, &[("twin", "acme", r#"{"code":"1"}"#), ("twin", "dune", r#"{"code":"one"}"#)]);
    let as_number = r#"{"mappings": {"properties": {"code": {"type": "long"}}}}"#;
    let options = ReindexOptions::shards(2).drop_routing().body(as_number).skip_rejected(true);
    let (plan, report) = (index.plan_reindex(&options).unwrap(), reindex(&index, &options));
    assert_eq!([(plan.docs, plan.rejected), (report.docs, report.rejected)], [(1, 1); 2]);
}

#[test]
fn document_that_does_not_fit_stops_it_unless_rejects_are_taken() {
    let ids = ["a", "b", "third", "d", "e", "f"];
    let index =
        index_of(2, &ids.map(|id| (id, "", if id == "third" { r#"{"c":"x"}"# } else { r#"{"c":"7"}"# })));
    let options = ReindexOptions::shards(3).body(r#"{"mappings": {"properties": {"c": {"type": "long"}}}}"#);
    let error = index.reindex(&options, |_| {}).unwrap_err();
    assert!(error.kind() == ErrorKind::InvalidDocument && error.to_string().contains("\"third\""), "{error}");
    assert_eq!(shard_count(&index), 2);
    assert_eq!(index.plan_reindex(&options).unwrap().rejected, 1);

    let mut rejected = Vec::new();
    let report = index.reindex(&options.skip_rejected(true), |progress| {
        if let Progress::Rejected { document, .. } = progress {
            rejected.push(document.id);
        }
    });
    assert_eq!(report.map(|report| (report.docs, report.rejected)).unwrap(), (5, 1));
    assert_eq!(rejected, ["third"]);
    assert_eq!(index.snapshot().unwrap().count(&SearchRequest::new(Query::range("c", 5..9))).unwrap(), 5);
}

#[test]
fn query_selects_the_documents() {
    let (disk, index) = library(3, 90);
    let dune = Query::term("tenant", "dune");
    reindex(&index, &ReindexOptions::shards(2).query(dune.clone()).to("/dune"));
    let snapshot = index.snapshot().unwrap();
    let wanted: Vec<_> = snapshot.export(&SearchRequest::new(dune)).unwrap().map(Result::unwrap).collect();
    assert!(!wanted.is_empty());
    assert_eq!(export(&disk.open_index("/dune").unwrap().snapshot().unwrap()).unwrap(), wanted);
    let again = index.reindex(&ReindexOptions::shards(2).to("/dune"), |_| {});
    assert_eq!(again.unwrap_err().kind(), ErrorKind::IndexExists);
}

#[test]
fn field_mapped_late_reaches_older_documents() {
    let index = library(2, 0).1;
    commit(&index, |writer| {
        writer.put_mapping(r#"{"dynamic": false}"#)?;
        writer.apply(Op::index(r#"{"note": "old"}"#))?;
        writer.put_mapping(r#"{"properties": {"note": {"type": "text"}}}"#)?;
        writer.apply(Op::index(r#"{"note": "new"}"#)).map(drop)
    })
    .unwrap();
    let noted = || index.snapshot().unwrap().count(&SearchRequest::new(Query::exists("note"))).unwrap();
    assert_eq!(noted(), 1);
    assert!(reindex(&index, &ReindexOptions::default()).from_source);
    assert_eq!(noted(), 2);
    assert!(!reindex(&index, &ReindexOptions::default()).from_source);
}

/// Adds, replaces and deletes documents, maps a field and then widens it, and now and then merges.
fn churn(index: &Index, round: u64) -> shardwell::Result<()> {
    commit(index, |writer| {
        sample::write(writer, 1000 + round * 3..1003 + round * 3, 0)?;
        sample::write(writer, round * 7 % 300..round * 7 % 300 + 2, round + 2)?;
        sample::delete(writer, [round * 13 % 300, 1000 + round * 2])?;
        let weight = if round < 2 { "5" } else { "5.5" };
        writer.apply(Op::index(&format!(r#"{{"weight": {weight}}}"#)).id(&format!("w{round}")))?;
        if round % 5 == 1 { writer.merge(1) } else { Ok(()) }
    })
}

#[track_caller]
fn assert_like_churned(index: &Index, rounds: u64) {
    let plain = library(1, 300).1;
    (0..rounds).try_for_each(|round| churn(&plain, round)).unwrap();
    assert_eq!(answers(index), answers(&plain));
    let weighed = SearchRequest::new(Query::range("weight", 4.5..5.75));
    assert_eq!(index.snapshot().unwrap().count(&weighed).unwrap(), rounds);
    assert_sound(index);
}

#[test]
fn writes_and_deletes_at_every_step_are_in_the_result() {
    for body in ["", FROM_SOURCE] {
        let (index, mut rounds) = (library(3, 300).1, 0);
        let options = ReindexOptions::shards(5).body(body);
        let report = index.reindex(&options, |_| {
            churn(&index, rounds).unwrap();
            rounds += 1;
        });
        assert!(rounds >= 4 && report.unwrap().docs == index.snapshot().unwrap().docs());
        assert_like_churned(&index, rounds);
    }
}

#[test]
fn concurrent_writer_and_deleter_loses_and_revives_nothing() {
    let (disk, index) = library(3, 300);
    let is_done = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let other = disk.open_index(PATH).unwrap();
            let churned = (0..40).try_for_each(|round| churn(&other, round));
            is_done.store(true, Relaxed);
            churned.unwrap();
        });
        for (shards, body) in [(5, ""), (2, FROM_SOURCE), (7, "")].into_iter().cycle() {
            reindex(&index, &ReindexOptions::shards(shards).body(body));
            if is_done.load(Relaxed) {
                break;
            }
        }
    });
    assert_like_churned(&index, 40);
}

/// Copies everything, and then fails to get the writer's lock.
pub fn interrupt(index: &Index, options: &ReindexOptions) {
    let _writer = index.writer().unwrap();
    let impatient = options.clone().writer(one_thread().lock_wait(std::time::Duration::ZERO));
    assert_eq!(index.reindex(&impatient, |_| {}).unwrap_err().kind(), ErrorKind::Locked);
}

#[test]
fn resumed_reindex_takes_the_writes_since_it_stopped() {
    for body in ["", FROM_SOURCE] {
        let (index, options) = (library(3, 300).1, ReindexOptions::shards(5).body(body));
        for round in 0..4 {
            interrupt(&index, &options);
            churn(&index, round).unwrap();
        }
        assert!(reindex(&index, &options).resumed_docs > 250);
        assert_like_churned(&index, 4);
    }
}

#[test]
fn options_that_the_mapping_gains_meanwhile_are_in_the_result() {
    for body in ["", FROM_SOURCE] {
        let (index, options) = (library(2, 30).1, ReindexOptions::shards(3).body(body));
        interrupt(&index, &options);
        let stricter = r#"{"dynamic": "strict", "_meta": {"owner": "ann"}}"#;
        commit(&index, |writer| writer.put_mapping(stricter).map(drop)).unwrap();
        // One that only moved documents starts again, since the mapping now reads them otherwise.
        assert_eq!(reindex(&index, &options).resumed_docs > 0, body == FROM_SOURCE);
        let mappings = index.snapshot().unwrap().definition().mappings();
        assert_eq!([&mappings["dynamic"], &mappings["_meta"]["owner"]], ["strict", "ann"]);
    }
}

#[test]
fn guessed_field_still_widens_after_the_mapping_changed_meanwhile() {
    let index = library(2, 0).1;
    let add = |json| commit(&index, |writer| writer.apply(Op::index(json)).map(drop)).unwrap();
    let map = |body| commit(&index, |writer| writer.put_mapping(body).map(drop)).unwrap();
    map(r#"{"dynamic": false}"#);
    add(r#"{"weight": 1}"#);
    let dynamic = r#"{"mappings": {"dynamic": true, "properties": {"unused": {"type": "text"}}}}"#;
    let options = ReindexOptions::shards(3).body(dynamic);
    interrupt(&index, &options);
    map(r#"{"properties": {"later": {"type": "keyword"}}}"#);
    assert_eq!(reindex(&index, &options).resumed_docs, 1);
    add(r#"{"weight": 1.5}"#);
    assert_eq!(index.snapshot().unwrap().definition().field_type("weight"), Some("double"));
}

#[test]
#[cfg(target_os = "linux")]
fn checkpoint_names_a_target_in_a_directory_that_is_not_utf8() {
    use std::os::unix::ffi::OsStrExt;
    let root = tempfile::tempdir().unwrap();
    let [data, elsewhere] =
        [b"d\xFF", b"e\xFF"].map(|name| root.path().join(std::ffi::OsStr::from_bytes(name)));
    std::fs::create_dir(&data).unwrap();
    let index = Index::create(data.join("old"), &sample::definition(1)).unwrap();
    commit(&index, |writer| writer.apply(Op::index(r#"{"code":"one"}"#)).map(drop)).unwrap();
    let unfit = ReindexOptions::shards(2).body(r#"{"mappings": {"properties": {"code": {"type": "long"}}}}"#);

    let error = index.reindex(&unfit.to(data.join("new")), |_| {}).unwrap_err();
    assert!(error.to_string().contains("does not fit") && data.join("new").exists(), "{error}");
    assert!(index.abort_reindex().unwrap() && !data.join("new").exists());

    std::fs::create_dir(&elsewhere).unwrap();
    assert_eq!(index.reindex(&ReindexOptions::shards(2).to(elsewhere.join("new")), |_| {}).unwrap().docs, 1);
}

#[test]
fn abort_or_another_reindex_discards_an_unfinished_one() {
    let (disk, index) = library(3, 60);
    let before = answers(&index);
    interrupt(&index, &ReindexOptions::shards(5));
    assert!(index.abort_reindex().unwrap() && !index.abort_reindex().unwrap());
    assert_no_leftovers(&disk, &index);

    interrupt(&index, &ReindexOptions::shards(5));
    assert_eq!(reindex(&index, &ReindexOptions::shards(2)).resumed_docs, 0);
    assert_eq!(answers(&index), before);
    assert_no_leftovers(&disk, &index);
}

#[test]
fn second_reindex_is_refused_while_one_runs() {
    let (disk, index) = library(2, 30);
    let report = index.reindex(&ReindexOptions::shards(3), |_| {
        assert_eq!(index.reindex(&ReindexOptions::shards(4), |_| {}).unwrap_err().kind(), ErrorKind::Locked);
        assert_eq!(index.abort_reindex().unwrap_err().kind(), ErrorKind::Locked);
        assert_eq!(disk.remove_index(PATH).unwrap_err().kind(), ErrorKind::Locked);
    });
    assert_eq!(report.unwrap().to_shards, 3);
}

#[test]
fn lack_of_space_is_found_before_anything_is_copied() {
    let (disk, index) = library(3, 300);
    let options = ReindexOptions::shards(5);
    let needed = index.plan_reindex(&options).unwrap().bytes_needed;
    disk.set_capacity(Some(disk.used_bytes() + needed / 2));
    let error = index.reindex(&options, |_| panic!("it began")).unwrap_err();
    assert_eq!(error.io_kind(), Some(std::io::ErrorKind::StorageFull));
    disk.set_capacity(Some(disk.used_bytes() + needed + needed / 10));
    assert_eq!(reindex(&index, &options).to_shards, 5);
}

#[test]
fn rollback_goes_back_unless_it_would_lose_a_write() {
    let changes: [fn(&mut Writer) -> shardwell::Result<()>; 4] = [
        |writer| sample::write(writer, 0..1, 2),
        |writer| sample::delete(writer, [1]),
        |writer| writer.delete_by_query(&SearchRequest::new(Query::term("sold", true))).map(drop),
        |writer| writer.put_mapping(r#"{"properties": {"isbn": {"type": "keyword"}}}"#).map(drop),
    ];
    for change in changes {
        let (disk, index) = library(3, 60);
        let before = answers(&index);
        reindex(&index, &ReindexOptions::shards(5).query(Query::term("tenant", "dune")));
        index.writer().unwrap().merge(1).unwrap();
        assert_eq!((index.rollback().unwrap(), answers(&index)), (3, before));
        assert_no_leftovers(&disk, &index);

        let held = reindex(&index, &ReindexOptions::shards(2)).old_layout_bytes;
        commit(&index, change).unwrap();
        assert!(index.rollback().unwrap_err().to_string().contains("would lose"));
        assert_eq!((index.finalize().unwrap(), shard_count(&index)), (held, 2));
        assert!(disk.files(format!("{PATH}/layout-1")).is_empty());
        assert!(index.rollback().unwrap_err().to_string().contains("no old layout"));
    }
}
