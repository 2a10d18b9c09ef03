//! Each module uses only those above it in docs/architecture.md.

use std::fs;
use std::path::{Path, PathBuf};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

/// The modules in the table for this source directory, from the top.
fn documented_order(source: &str) -> Vec<String> {
    let page = fs::read_to_string(Path::new(ROOT).join("docs/architecture.md")).unwrap();
    let table = page.lines().skip_while(|line| !line.starts_with(&format!("| In `{source}`"))).skip(2);
    let cells = table.map_while(|row| row.split('|').nth(1));
    cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)).map(str::to_owned).collect()
}

fn files_under(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files_under(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

/// What follows each `crate::`, and each `super::` that leads out of a module whose file is this deep.
fn names_from_the_root(file: &Path, depth: usize) -> Vec<String> {
    let text = fs::read_to_string(file).unwrap();
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let code: Vec<_> = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let code = code.join("\n").replace(&"super::".repeat(depth), "crate::");
    let name = |rest: &str| rest.chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect();
    code.split("crate::").skip(1).map(name).collect()
}

fn assert_layered(source: &str) {
    let (order, root) = (documented_order(source), Path::new(ROOT).join(source));
    for file in files_under(root.clone()) {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let parts: Vec<_> =
            path.iter().map(|part| part.to_str().unwrap()).filter(|&part| part != "mod").collect();
        if ["lib", "main"].contains(&parts[0]) {
            continue;
        }
        let place = order.iter().position(|name| name == parts[0]).expect("the module is in the table");
        for name in names_from_the_root(&file, parts.len()) {
            assert!(order[..=place].contains(&name), "{} uses crate::{name}", file.display());
        }
    }
}

#[test]
fn engine_modules_depend_one_way() {
    assert_layered("engine/src");
}

#[test]
fn command_modules_depend_one_way() {
    assert_layered("cli/src");
}

#[test]
fn server_modules_depend_one_way() {
    assert_layered("cli/server/src");
}
