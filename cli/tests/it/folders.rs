//! `index INDEX DIR`, and the hits as lines.

use std::fs;

use serde_json::Value;

use crate::support::{Sandbox, ids};

fn tree() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("tree/.gitignore", "build/\n*.tmp\n");
    sandbox.write("tree/src/make.py", "import os\r\n\r\n    os.makedirs(getUserName())\r\n");
    sandbox.write("tree/notes.md", "get the user\nget_user_name \x1b[31m\n");
    sandbox.write("tree/logo.png", b"\x89PNG\0makedirs");
    sandbox.write("tree/build/made.py", "makedirs");
    sandbox.write("tree/a.tmp", "makedirs");
    sandbox
}

fn paths(sandbox: &Sandbox) -> Vec<String> {
    ids(&sandbox.json(&["search", "code", "--sort", "path"])).into_iter().map(str::to_owned).collect()
}

fn sync(sandbox: &Sandbox, flags: &[&str]) -> [Value; 4] {
    let summary = sandbox.json(&[&["index", "code", "tree", "--sync"], flags].concat());
    ["created", "updated", "deleted", "unchanged"].map(|key| summary[key].clone())
}

#[test]
fn text_files_that_git_would_keep_are_found_by_the_words_of_their_identifiers() {
    let sandbox = tree();
    sandbox.run(&["index", "code", "tree"]).ok().quiet();
    assert_eq!(paths(&sandbox), [".gitignore", "notes.md", "src/make.py"]);
    let lines = |query| {
        let mut lines: Vec<_> =
            sandbox.run(&["search", "code", query]).ok().stdout.lines().map(str::to_owned).collect();
        lines.truncate(lines.len().saturating_sub(2));
        lines.sort();
        lines
    };
    let call = "src/make.py:3: os.makedirs(getUserName())";
    for query in ["makedirs", "MakeDirs~ OR makedirs", "getusername", r#""os.makedirs""#, "maked*"] {
        assert_eq!(lines(query), [call], "{query}");
    }
    assert_eq!(lines("getUserName"), [r"notes.md:2: get_user_name \u001b[31m", call]);
    assert_eq!(lines("md"), ["notes.md"]);
    sandbox
        .run(&["search", "code", "user", "--lines", "1"])
        .ok()
        .prints("notes.md:1: get the user\n  … more in this file");
    sandbox.run(&["search", "code", "user", "--lines", "1", "--json"]).ok().says("--lines has no effect");
    sandbox.run(&["search", "--file", "tree", "import"]).ok().prints("src/make.py:1: import os");
}

#[test]
fn sync_writes_what_changed_and_deletes_what_is_gone() {
    let sandbox = tree();
    assert_eq!(sync(&sandbox, &[]), [3, 0, 0, 0]);
    let manifest = sandbox.read("shardwell-data/code/manifest");
    assert_eq!(sync(&sandbox, &[]), [0, 0, 0, 3]);
    assert_eq!(sandbox.read("shardwell-data/code/manifest"), manifest);

    // The same size and the same time of writing.
    let notes = sandbox.path().join("tree/notes.md");
    let written = notes.metadata().unwrap().modified().unwrap();
    fs::write(&notes, sandbox.read("tree/notes.md").replace("the", "one")).unwrap();
    fs::File::options().write(true).open(&notes).unwrap().set_modified(written).unwrap();
    sandbox.write("tree/logo.png", "text now");
    fs::remove_dir_all(sandbox.path().join("tree/src")).unwrap();
    assert_eq!(sync(&sandbox, &[]), [1, 1, 1, 1]);
    assert_eq!(sandbox.count("code", "one"), 1);

    assert_eq!(sync(&sandbox, &["--glob", "*.md"]), [0, 0, 0, 1]);
    sandbox.write("tree/.gitignore", "*.png\nbuild\n*.tmp\n");
    assert_eq!(sync(&sandbox, &[]), [0, 1, 1, 1]);
    fs::rename(sandbox.path().join("tree"), sandbox.path().join("moved")).unwrap();
    sandbox.run(&["index", "code", "tree", "--sync"]).exits(2);
    assert_eq!(paths(&sandbox), [".gitignore", "notes.md"]);
}

#[test]
fn two_folders_keep_their_files_of_one_name_and_the_index_does_not_load_itself() {
    let sandbox = Sandbox::new();
    sandbox.write("one/a.txt", "first");
    sandbox.write("two/a.txt", "second");
    sandbox.run(&["index", "code", "one", "two"]).ok();
    assert_eq!(sandbox.json(&["index", "code", "two", "--sync"])["unchanged"], 1);
    assert_eq!(sandbox.count("code", "first OR second"), 2);
    assert_eq!(sandbox.json(&["index", "all", "."])["created"], 2);
    sandbox.run(&["index", "code", "one", "two/a.txt"]).exits(2).says("beside a folder");
    sandbox.run(&["index", "code", "one", "--format", "csv"]).exits(2).says("DIR/*");
}

#[cfg(target_os = "linux")]
#[test]
fn file_that_cannot_be_read_is_named_and_the_rest_load() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = Sandbox::new();
    sandbox.write("tree/latin.txt", b"caf\xe9 open");
    sandbox.write("tree/wide.txt", b"\xff\xfeo\0p\0e\0n\0");
    sandbox.write("tree/huge.txt", "word ".repeat(2000));
    fs::File::options()
        .write(true)
        .open(sandbox.path().join("tree/huge.txt"))
        .unwrap()
        .set_len(1 << 30)
        .unwrap();
    fs::write(sandbox.path().join("tree").join(std::ffi::OsStr::from_bytes(b"odd\xff")), "open").unwrap();
    let run = sandbox.run(&["index", "code", "tree"]).exits(1);
    run.says("tree/huge.txt")
        .says("100 MiB")
        .says("its name is not UTF-8")
        .says("tree/latin.txt: some bytes");
    assert_eq!(sandbox.count("code", "open"), 2);
}
