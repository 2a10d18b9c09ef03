//! Reading and changing aliases.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, json};

use super::{entries, indexes};
use crate::server::error::{Error, Result};
use crate::server::node::{Alias, Aliases, Entry, Leniency, Node};
use crate::server::reply::Reply;
use crate::server::request::{Names, Request, fits};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Update {
    actions: Vec<Action>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Action {
    Add {
        #[serde(alias = "indices")]
        index: Names,
        #[serde(alias = "aliases")]
        alias: Names,
        is_write_index: Option<bool>,
    },
    Remove {
        #[serde(alias = "indices")]
        index: Names,
        #[serde(alias = "aliases")]
        alias: Names,
        must_exist: Option<bool>,
    },
    RemoveIndex {
        #[serde(alias = "indices")]
        index: Names,
    },
}

pub fn get(node: &Node, request: &Request) -> Result<Reply> {
    let (names, aliases) = (request.part("name"), node.catalog.aliases());
    let mut reply = Map::new();
    let mut missing: Vec<_> = names.iter().flat_map(|names| names.split(',')).collect();
    for entry in entries(node, request)? {
        let mut own = aliases.of_index(&entry.name);
        own.retain(|alias, _| names.is_none_or(|names| names.split(',').any(|name| is_named(name, alias))));
        missing.retain(|name| !own.keys().any(|alias| is_named(name, alias)));
        if names.is_none() || !own.is_empty() {
            reply.insert(entry.name.clone(), json!({"aliases": own}));
        }
    }
    missing.retain(|name| !name.contains('*') && *name != "_all");
    if missing.is_empty() {
        return Reply::json(&reply);
    }
    reply.insert("error".into(), format!("alias [{}] missing", missing.join(",")).into());
    reply.insert("status".into(), 404.into());
    Reply::with_status(404, &reply)
}

pub fn put(node: &Node, request: &Request) -> Result<Reply> {
    let (index, alias) = from_path(request);
    let Alias { is_write_index } = request.json()?;
    apply(node, &[Action::Add { index, alias, is_write_index }])
}

pub fn delete(node: &Node, request: &Request) -> Result<Reply> {
    let (index, alias) = from_path(request);
    apply(node, &[Action::Remove { index, alias, must_exist: None }])
}

pub fn update(node: &Node, request: &Request) -> Result<Reply> {
    let Update { actions } = request.json()?;
    if actions.is_empty() {
        return Err(Error::validation("[actions] is empty"));
    }
    apply(node, &actions)
}

fn from_path(request: &Request) -> (Names, Names) {
    let aliases = request.part("name").unwrap_or_default().split(',').map(str::to_owned);
    (Names::One(request.index().to_owned()), Names::Many(aliases.collect()))
}

/// Takes all the actions in one step, or none.
fn apply(node: &Node, actions: &[Action]) -> Result<Reply> {
    let (mut doomed, mut targets) = (Vec::new(), Vec::new());
    for action in actions {
        match action {
            Action::RemoveIndex { index } => {
                doomed.extend(indexes::to_delete(node, &index.as_slice().join(","))?)
            }
            Action::Add { index, .. } | Action::Remove { index, .. } => {
                let leniency = Leniency { no_indexes: false, ..Leniency::default() };
                targets.push((action, node.catalog.resolve(&index.as_slice().join(","), leniency)?));
            }
        }
    }
    node.catalog.change(&doomed, |aliases| edit(aliases, &targets, !doomed.is_empty()))?;
    doomed.iter().for_each(|entry| node.contexts.forget(&entry.name));
    Reply::acknowledged()
}

/// As in Elasticsearch, a removal that finds nothing fails only if it must find something, or if the whole
/// request does nothing else.
fn edit(aliases: &mut Aliases, targets: &[(&Action, Vec<Arc<Entry>>)], mut has_effect: bool) -> Result<()> {
    let mut unmatched = None;
    for (action, entries) in targets {
        match action {
            Action::Add { alias, is_write_index, .. } => {
                let options = Alias { is_write_index: *is_write_index };
                for name in alias.as_slice() {
                    entries.iter().for_each(|entry| aliases.add(name, &entry.name, options));
                }
                has_effect = true;
            }
            Action::Remove { alias: names, must_exist, .. } => {
                let names = names.as_slice();
                let found = aliases.remove(|alias, index| {
                    names.iter().any(|name| is_named(name, alias))
                        && entries.iter().any(|entry| entry.name == index)
                });
                match (found, must_exist) {
                    (true, _) | (_, Some(false)) => has_effect = true,
                    (false, Some(true)) => return Err(not_found(names)),
                    (false, None) => unmatched = Some(names),
                }
            }
            Action::RemoveIndex { .. } => {}
        }
    }
    unmatched.filter(|_| !has_effect).map_or(Ok(()), |names| Err(not_found(names)))
}

fn is_named(name: &str, alias: &str) -> bool {
    name == "_all" || fits(name, alias)
}

fn not_found(names: &[String]) -> Error {
    Error::new(404, "aliases_not_found_exception", format_args!("aliases [{}] missing", names.join(",")))
}
