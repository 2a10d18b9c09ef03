//! What a kill and a shutdown leave on the disk.

#![cfg(unix)]

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use serde_json::json;

use super::{Server, eventually};
use crate::support::{Sandbox, signal};

const WRITERS: usize = 4;

/// Each step puts one document, and in one bulk request puts another and deletes the last step's.
/// Returns how many steps were acknowledged before the server died.
fn write_until_killed(server: &Server, name: &str, steps: &AtomicUsize) -> usize {
    let step = |n: usize| {
        server.try_send(&format!("PUT /n/_doc/{name}-kept-{n}"), json!({"n": n})).ok()?.is(201);
        let (put, delete) = (format!("{name}-brief-{}", n + 1), format!("{name}-brief-{n}"));
        let bulk =
            format!("{}\n{{}}\n{}\n", json!({"index": {"_id": put}}), json!({"delete": {"_id": delete}}));
        assert_eq!(server.try_send("POST /n/_bulk", bulk).ok()?.ok()["errors"], false);
        Some(steps.fetch_add(1, Ordering::Relaxed))
    };
    (0..).map_while(step).count()
}

#[test]
fn no_acknowledged_write_is_lost_to_a_kill() {
    let sandbox = Sandbox::new();
    sandbox.run(&["create", "n", "--shards", "3"]).ok();
    let mut acknowledged = Vec::new();
    // The kill falls among commits and merges, or long after the last of them.
    for (round, interval) in ["5ms", "-1", "20ms", "1ms", "1s"].into_iter().enumerate() {
        let (server, steps) = (&Server::start(&sandbox), &AtomicUsize::new(0));
        server.send("PUT /n/_settings", json!({"refresh_interval": interval})).ok();
        thread::scope(|scope| {
            let names = (0..WRITERS).map(|writer| format!("{round}-{writer}"));
            let writers: Vec<_> = names
                .map(|name| scope.spawn(move || (write_until_killed(server, &name, steps), name)))
                .collect();
            eventually(|| {
                steps.load(Ordering::Relaxed) >= 60 || writers.iter().any(|writer| writer.is_finished())
            });
            signal(&server.child, "KILL");
            acknowledged.extend(writers.into_iter().map(|writer| writer.join().unwrap()));
        });
    }
    // The last log is replayed by a command that only reads.
    let export = sandbox.run(&["export", "n"]).ok().quiet().stdout;
    let has = |id: String| export.contains(&format!("\"{id}\""));
    assert!(acknowledged.iter().map(|(steps, _)| steps).sum::<usize>() >= 300);
    for (steps, name) in acknowledged {
        for n in 0..steps {
            assert!(has(format!("{name}-kept-{n}")), "{name} lost write {n} of {steps}");
            assert!(!has(format!("{name}-brief-{n}")), "{name} lost delete {n} of {steps}");
        }
    }
    sandbox.run(&["verify", "n"]).ok();
}

#[test]
fn sigterm_commits_and_exits() {
    let sandbox = Sandbox::new();
    let mut server = Server::start(&sandbox);
    server.send("PUT /n", r#"{"settings": {"refresh_interval": -1}}"#).ok();
    server.send("PUT /n/_doc/1", "{}").is(201);
    let log = sandbox.index_path("n").join("log");
    assert!(log.exists());
    assert_eq!(sandbox.run(&["count", "n", "--json"]).ok().quiet().json()["count"], 0);
    signal(&server.child, "TERM");
    assert!(server.child.wait().unwrap().success());
    assert!(!log.exists());
    assert_eq!(sandbox.json(&["count", "n"])["count"], 1);
}
