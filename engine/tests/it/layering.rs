//! In every crate, each module uses only those above it in docs/architecture.md, and no folders import each other.

use std::collections::{BTreeMap, BTreeSet};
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

/// The source directory of the library, of the command, and of each crate below them.
fn sources() -> Vec<String> {
    let mut sources = Vec::new();
    for top in ["engine", "cli"] {
        sources.push(format!("{top}/src"));
        for entry in fs::read_dir(Path::new(ROOT).join(top)).unwrap() {
            let name = entry.unwrap().file_name().into_string().unwrap();
            let source = format!("{top}/{name}/src");
            if name != "fuzz" && Path::new(ROOT).join(&source).is_dir() {
                sources.push(source);
            }
        }
    }
    sources
}

/// The segments of a module's or an item's path.
type Names = Vec<String>;

/// The paths that each module of a crate names, as they are written. The root's own path is empty.
struct Crate(BTreeMap<Names, Vec<Names>>);

impl Crate {
    fn read(source: &str) -> Self {
        let root = Path::new(ROOT).join(source);
        let files = files_under(root.clone())
            .into_iter()
            .filter(|file| file.extension().is_some_and(|end| end == "rs"));
        let named = |file: PathBuf| {
            (file.strip_prefix(&root).unwrap().to_owned(), fs::read_to_string(&file).unwrap())
        };
        Self::of(files.map(named))
    }

    fn of(files: impl IntoIterator<Item = (impl AsRef<Path>, impl AsRef<str>)>) -> Self {
        let mut modules = BTreeMap::new();
        for (file, text) in files {
            let path = file.as_ref().with_extension("");
            let parts = path.iter().map(|part| part.to_str().unwrap());
            let module =
                parts.filter(|part| !["mod", "lib", "main"].contains(part)).map(str::to_owned).collect();
            modules.insert(module, paths_in(text.as_ref()));
        }
        Self(modules)
    }

    /// Each module with a module that it uses.
    fn imports(&self) -> Vec<(&Names, Names)> {
        let all = self.0.iter().flat_map(|(module, paths)| paths.iter().map(move |path| (module, path)));
        all.filter_map(|(module, path)| Some((module, self.home_of(module, path)?))).collect()
    }

    /// The module that defines what `path` names in `from`, through any re-exports. `None` for another crate's.
    fn home_of(&self, from: &Names, path: &[String]) -> Option<Names> {
        let mut module = from.clone();
        for (position, name) in path.iter().enumerate() {
            let child = [&module[..], std::slice::from_ref(name)].concat();
            match name.as_str() {
                "crate" => module.clear(),
                "super" => _ = module.pop(),
                "self" => {}
                _ if self.0.contains_key(&child) => module = child,
                _ if position == 0 => return None,
                _ => {
                    let mut imported = self.0[&module].iter().filter(|_| module != *from);
                    let origin = imported.find(|imported| imported.last() == Some(name));
                    return origin.and_then(|origin| self.home_of(&module, origin)).or(Some(module));
                }
            }
        }
        Some(module)
    }

    fn is_folder(&self, module: &[String]) -> bool {
        self.0.keys().any(|other| other.len() > module.len() && other.starts_with(module))
    }

    /// The imports that are part of a cycle between folders. A folder counts with everything below it, so two
    /// folders at any depth meet as their ancestors that are siblings.
    fn folder_cycles(&self) -> Vec<String> {
        let mut edges = BTreeMap::new();
        for (user, used) in self.imports() {
            let shared = user.iter().zip(&used).take_while(|(a, b)| a == b).count();
            if let (Some(from), Some(to)) = (user.get(..=shared), used.get(..=shared))
                && self.is_folder(from)
                && self.is_folder(to)
            {
                edges.insert(
                    (from.join("/"), to.join("/")),
                    format!("{} uses {}", user.join("/"), used.join("/")),
                );
            }
        }
        let leads = |start: &String, goal: &String| {
            let (mut seen, mut next) = (BTreeSet::new(), vec![start]);
            while let Some(folder) = next.pop() {
                if seen.insert(folder) {
                    next.extend(edges.keys().filter(|(from, _)| from == folder).map(|(_, to)| to));
                }
            }
            seen.contains(goal)
        };
        edges.iter().filter(|((from, to), _)| leads(to, from)).map(|(_, example)| example.clone()).collect()
    }
}

/// Every path of several segments outside comments and unit tests, with `a::{b, c}` spelt out.
fn paths_in(text: &str) -> Vec<Names> {
    let code = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let lines: Vec<_> = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
    let (code, mut paths) = (lines.join("\n"), Vec::new());
    let mut rest = code.as_str();
    while let Some(start) = rest.find(is_in_name) {
        rest = read_tree(&rest[start..], Names::new(), &mut paths);
    }
    paths.retain(|path| path.len() > 1);
    paths
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Reads the path or the tree of paths at the start of `text`, and returns what follows it.
fn read_tree<'a>(text: &'a str, mut prefix: Names, paths: &mut Vec<Names>) -> &'a str {
    let (name, rest) = text.split_at(text.find(|c| !is_in_name(c)).unwrap_or(text.len()));
    prefix.push(name.to_owned());
    if let Some(mut group) = rest.strip_prefix("::{") {
        while let Some(start) = group.find(|c| is_in_name(c) || c == '}') {
            if let Some(after) = group[start..].strip_prefix('}') {
                return after;
            }
            group = read_tree(&group[start..], prefix.clone(), paths);
        }
        return group;
    }
    match rest.strip_prefix("::") {
        Some(tail) => read_tree(tail, prefix, paths),
        None => {
            paths.push(prefix);
            rest
        }
    }
}

#[test]
fn modules_use_only_those_above_them_in_the_architecture_page() {
    for source in sources() {
        let (order, modules) = (documented_order(&source), Crate::read(&source));
        let place = |module: &Names| {
            let found = order.iter().position(|name| *name == module[0]);
            found.unwrap_or_else(|| panic!("{} is not in the table for {source}", module[0]))
        };
        modules.0.keys().filter(|module| !module.is_empty()).for_each(|module| _ = place(module));
        for (user, used) in modules.imports().into_iter().filter(|(user, _)| !user.is_empty()) {
            let is_above = !used.is_empty() && place(&used) <= place(user);
            assert!(is_above, "in {source}, {} uses crate::{}", user.join("/"), used.join("::"));
        }
    }
}

#[test]
fn no_folders_import_each_other() {
    let cycles_of = |source: String| {
        let cycles = Crate::read(&source).folder_cycles();
        cycles.into_iter().map(move |import| format!("in {source}, {import}"))
    };
    let cycles: Vec<_> = sources().into_iter().flat_map(cycles_of).collect();
    assert!(cycles.is_empty(), "\n{}", cycles.join("\n"));
}

#[test]
fn cycle_is_found_through_groups_and_re_exports() {
    let files = [
        ("lib.rs", ""),
        ("top/mod.rs", "pub use self::b::Thing;"),
        ("top/a/mod.rs", ""),
        ("top/a/x.rs", "use crate::top::{self, Thing};"),
        ("top/b/mod.rs", "pub use y::Thing;"),
        ("top/b/y.rs", "fn f() { super::super::a::x::g() }"),
    ];
    assert_eq!(Crate::of(files).folder_cycles(), ["top/a/x uses top/b/y", "top/b/y uses top/a/x"]);
}
