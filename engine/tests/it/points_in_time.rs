//! Points in time over the indexes of a catalog.

use std::time::Duration;

use shardwell::{Catalog, ErrorKind, Op, PointInTime, SearchRequest, Snapshot};

use crate::catalog::catalog_of;

const HOUR: Duration = Duration::from_hours(1);

/// Adds a document, and merges away the files from before.
fn add(catalog: &Catalog, name: &str) {
    let mut writer = catalog.open(name).unwrap().writer().unwrap();
    writer.apply(Op::index("{}")).unwrap();
    writer.merge(1).unwrap();
}

fn segment_files(catalog: &Catalog, name: &str) -> usize {
    std::fs::read_dir(catalog.path_of(name).unwrap().join("layout-1/shard-0")).unwrap().count()
}

#[test]
fn several_indexes_hold_still_until_the_close_frees_their_files() {
    let (_dir, catalog) = catalog_of(&["a", "b"]);
    let add_to_both = || ["a", "b"].map(|name| add(&catalog, name));
    add_to_both();
    let id = catalog.open_point_in_time(&["b", "a", "b"], HOUR).unwrap();
    add_to_both();
    assert_eq!(PointInTime::indexes_of(&id), ["a", "b"]);
    assert_eq!(catalog.points_in_time().unwrap(), [id.as_str()]);

    let held = Catalog::new(catalog.path()).point_in_time(&id, None).unwrap();
    let page = Snapshot::search_all(held.snapshots(), &SearchRequest::default()).unwrap();
    assert_eq!((page.hits.len(), page.pit_id.as_deref()), (2, Some(held.id())));
    let beside = catalog.point_in_time_beside(&id, &catalog.snapshots("*").unwrap()).unwrap();
    assert_eq!(beside.snapshots().iter().map(Snapshot::docs).sum::<u64>(), 2);

    assert_eq!(segment_files(&catalog, "b"), 2);
    assert!(catalog.close_point_in_time(&id).unwrap());
    assert_eq!(segment_files(&catalog, "b"), 1);
    assert!(!catalog.close_point_in_time(&id).unwrap());
    assert_eq!(catalog.point_in_time(&id, None).unwrap_err().kind(), ErrorKind::ContextMissing);
}

#[test]
fn index_and_catalog_take_each_others_ids() {
    let (_dir, catalog) = catalog_of(&["books"]);
    let index = catalog.open("books").unwrap();
    let (of_index, of_catalog) =
        (index.open_point_in_time(HOUR).unwrap(), catalog.open_point_in_time(&["books"], HOUR).unwrap());
    add(&catalog, "books");
    assert_eq!(catalog.point_in_time(&of_index, None).unwrap().snapshots()[0].docs(), 0);
    assert_eq!(index.point_in_time(&of_catalog, None).unwrap().docs(), 0);
    assert!(catalog.close_point_in_time(&of_index).unwrap());
    assert!(index.close_point_in_time(&of_catalog).unwrap());
}

#[test]
fn use_only_lengthens_and_renewal_also_shortens() {
    let (_dir, catalog) = catalog_of(&["a", "b"]);
    let id = catalog.open_point_in_time(&["a", "b"], 10 * HOUR).unwrap();
    let left = || catalog.point_in_time_left(&id).unwrap();
    catalog.point_in_time(&id, Some(HOUR)).unwrap();
    assert!(left().unwrap() > 5 * HOUR);
    catalog.renew_point_in_time(&id, HOUR).unwrap();
    assert!(left().unwrap() < 2 * HOUR);
    catalog.renew_point_in_time(&id, Duration::ZERO).unwrap();
    assert_eq!(left(), None);
    assert_eq!(catalog.renew_point_in_time(&id, HOUR).unwrap_err().kind(), ErrorKind::ContextMissing);
    assert!(catalog.points_in_time().unwrap().is_empty());
}

#[test]
fn point_in_time_is_whole_or_missing() {
    let (_dir, catalog) = catalog_of(&["a", "b"]);
    assert_eq!(catalog.open_point_in_time(&["a", "c"], HOUR).unwrap_err().kind(), ErrorKind::IndexNotFound);
    assert!(catalog.points_in_time().unwrap().is_empty());

    let id = catalog.open_point_in_time(&["a", "b"], HOUR).unwrap();
    let (_, key) = id.split_once(':').unwrap();
    let (twice, outside) = (format!("a,a:{key}"), format!("../data/a:{key}"));
    catalog.remove("b").unwrap();
    for id in [&id, &twice, &outside, "", "a", "a:", "a:../manifest"] {
        assert_eq!(catalog.point_in_time(id, None).unwrap_err().kind(), ErrorKind::ContextMissing, "{id}");
    }
}
