//! Reading and changing aliases. Each route that changes them is one [`CatalogChange`].

use serde::Deserialize;
use serde_json::{Map, json};
use shardwell::{AliasOptions, CatalogChange, Leniency, name_matches};

use super::entries;
use crate::error::{Error, Result};
use crate::node::Node;
use crate::reply::Reply;
use crate::request::{Names, Request};

/// The body of `POST /_aliases`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Update {
    actions: Vec<AliasAction>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum AliasAction {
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
    let aliases = node.catalog().aliases()?;
    let wanted: Option<Vec<&str>> = request.part("name").map(|names| names.split(',').collect());
    let is_wanted = |alias: &str| match &wanted {
        Some(patterns) => patterns.iter().any(|pattern| name_matches(pattern, alias)),
        None => true,
    };
    // A pattern may match nothing, and a plain name may not.
    let mut missing = wanted.clone().unwrap_or_default();
    missing.retain(|name| !name.contains('*') && *name != "_all");

    let mut reply = Map::new();
    for entry in entries(node, request)? {
        let mut own = aliases.of_index(&entry.name);
        own.retain(|alias, _| is_wanted(alias));
        missing.retain(|name| !own.contains_key(name));
        if wanted.is_none() || !own.is_empty() {
            reply.insert(entry.name.clone(), json!({"aliases": own}));
        }
    }
    if missing.is_empty() {
        return Reply::json(request, &reply);
    }
    reply.insert("error".into(), format!("alias [{}] missing", missing.join(",")).into());
    reply.insert("status".into(), 404.into());
    Reply::with_status(request, 404, &reply)
}

pub fn put(node: &Node, request: &Request) -> Result<Reply> {
    let (index, alias) = from_path(request);
    let AliasOptions { is_write_index, .. } = request.json()?;
    apply(node, request, vec![AliasAction::Add { index, alias, is_write_index }])
}

pub fn delete(node: &Node, request: &Request) -> Result<Reply> {
    let (index, alias) = from_path(request);
    apply(node, request, vec![AliasAction::Remove { index, alias, must_exist: None }])
}

pub fn update(node: &Node, request: &Request) -> Result<Reply> {
    let Update { actions } = request.json()?;
    if actions.is_empty() {
        return Err(Error::validation("[actions] is empty"));
    }
    apply(node, request, actions)
}

/// The indexes and the aliases that the path names.
fn from_path(request: &Request) -> (Names, Names) {
    let aliases = request.part("name").unwrap_or_default().split(',').map(str::to_owned);
    (Names::One(request.index().to_owned()), Names::Many(aliases.collect()))
}

/// Takes all the actions in one step, or none.
fn apply(node: &Node, request: &Request, actions: Vec<AliasAction>) -> Result<Reply> {
    let mut change = CatalogChange::default();
    for action in actions {
        match action {
            AliasAction::Add { index, alias: aliases, is_write_index } => {
                let options = AliasOptions::default().write_index(is_write_index);
                for alias in aliases.as_slice() {
                    change = change.add_alias(&index.joined(), alias, options);
                }
            }
            AliasAction::Remove { index, alias: patterns, must_exist } => {
                change = change.remove_aliases(&index.joined(), patterns.as_slice(), must_exist);
            }
            AliasAction::RemoveIndex { index } => {
                for name in node.catalog().resolve_for_removal(&index.joined(), Leniency::default())? {
                    change = change.remove_index(&name);
                }
            }
        }
    }
    node.change(&change)?;
    Reply::acknowledged(request)
}
