//! Reading and changing aliases. Each route that changes them is one [`CatalogChange`].

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use shardwell::{AliasOptions, CatalogChange, Leniency, name_matches};

use super::indexes::with_removal;
use super::{entries_among, is_among, leniency};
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
    Add(Addition),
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

#[derive(Deserialize)]
struct Addition {
    #[serde(alias = "indices")]
    index: Option<Names>,
    #[serde(alias = "aliases", alias = "name")]
    alias: Option<Names>,
    #[serde(flatten)]
    options: Map<String, Value>,
}

pub fn get(node: &Node, request: &Request) -> Result<Reply> {
    let aliases = node.catalog().aliases()?;
    let items: Vec<_> = request.part("name").unwrap_or("*").split(',').collect();
    // A name can begin with a dash, so only after a pattern does that exclude.
    let is_pattern = |item: &str| item.contains('*') || item == "_all";
    let first_pattern = items.iter().position(|item| is_pattern(item)).unwrap_or(items.len());
    let exclusion = |at: usize| items[at].strip_prefix('-').filter(|_| at >= first_pattern);
    let is_wanted = |alias: &str| {
        let last_say = (0..items.len()).rfind(|&at| name_matches(exclusion(at).unwrap_or(items[at]), alias));
        last_say.is_some_and(|at| exclusion(at).is_none())
    };
    // A pattern may match nothing, and a plain name may not.
    let plain = (0..items.len()).filter(|&at| exclusion(at).is_none()).map(|at| items[at]);
    let mut missing: BTreeSet<_> = plain.filter(|item| !is_pattern(item) && is_wanted(item)).collect();

    let mut reply = Map::new();
    for entry in entries_among(node, request, Leniency::default())? {
        let mut own = aliases.of_index(&entry.name);
        own.retain(|alias, _| is_wanted(alias));
        missing.retain(|name| !own.contains_key(name));
        if request.part("name").is_none() || !own.is_empty() {
            reply.insert(entry.name.clone(), json!({"aliases": own}));
        }
    }
    if missing.is_empty() {
        return Reply::json(request, &reply);
    }
    let noun = if missing.len() == 1 { "alias" } else { "aliases" };
    reply.insert("error".into(), format!("{noun} [{}] missing", Vec::from_iter(missing).join(",")).into());
    reply.insert("status".into(), 404.into());
    Reply::with_status(request, 404, &reply)
}

/// The body's `index` and `alias` take the place of the path's.
pub fn put(node: &Node, request: &Request) -> Result<Reply> {
    let mut addition: Addition = request.json()?;
    addition.index = addition.index.or_else(|| from_path(request, "index"));
    addition.alias = addition.alias.or_else(|| from_path(request, "name"));
    apply(node, request, vec![AliasAction::Add(addition)])
}

pub fn delete(node: &Node, request: &Request) -> Result<Reply> {
    let (index, alias) =
        (required(from_path(request, "index"), "index")?, required(from_path(request, "name"), "alias")?);
    apply(node, request, vec![AliasAction::Remove { index, alias, must_exist: None }])
}

pub fn update(node: &Node, request: &Request) -> Result<Reply> {
    let Update { actions } = request.json()?;
    if actions.is_empty() {
        return Err(Error::validation("[actions] is empty"));
    }
    apply(node, request, actions)
}

/// `_resolve/index`: the indexes and the aliases that an expression names, each under its own name.
pub fn resolve(node: &Node, request: &Request) -> Result<Reply> {
    let aliases = node.catalog().aliases()?;
    let leniency = leniency(request.params, Leniency::for_search())?;
    let (mut indexes, mut reached) = (Vec::new(), BTreeSet::new());
    for index in node.indexes.resolve(request.index(), leniency)? {
        let (name, state) = (&index.entry.name, index.entry.state());
        if is_among(request.index(), name) {
            let mut attributes = vec![if state.is_closed { "closed" } else { "open" }];
            attributes.extend(state.is_hidden.then_some("hidden"));
            attributes.sort_unstable();
            let own: Vec<_> = aliases.of_index(name).into_keys().collect();
            indexes.push(json!({"name": name, "aliases": own, "attributes": attributes}));
        }
        reached.extend(index.resolved.aliases);
    }
    let describe =
        |alias: &String| json!({"name": alias, "indices": Vec::from_iter(aliases.indexes_of(alias))});
    let reached: Vec<_> = reached.iter().map(describe).collect();
    Reply::json(request, &json!({"indices": indexes, "aliases": reached, "data_streams": []}))
}

fn from_path(request: &Request, part: &str) -> Option<Names> {
    request.part(part).map(|names| Names::Many(names.split(',').map(str::to_owned).collect()))
}

fn required(names: Option<Names>, key: &str) -> Result<Names> {
    let names = names.filter(|names| !names.as_slice().is_empty());
    names.ok_or_else(|| Error::validation(format_args!("[{key}] is missing")))
}

/// Takes all the actions in one step, or none.
fn apply(node: &Node, request: &Request, actions: Vec<AliasAction>) -> Result<Reply> {
    let mut change = CatalogChange::default();
    for action in actions {
        match action {
            AliasAction::Add(Addition { index, alias, options }) => {
                let (index, options) =
                    (required(index, "index")?, AliasOptions::try_from(Value::from(options))?);
                for alias in required(alias, "alias")?.as_slice() {
                    change = change.add_alias(&index.joined(), alias, options.clone());
                }
            }
            AliasAction::Remove { index, alias, must_exist } => {
                change = change.remove_aliases(
                    &index.joined(),
                    required(Some(alias), "alias")?.as_slice(),
                    must_exist,
                );
            }
            AliasAction::RemoveIndex { index } => {
                change = with_removal(node, change, &index.joined(), Leniency::default())?;
            }
        }
    }
    node.change(&change)?;
    Reply::acknowledged(request)
}
