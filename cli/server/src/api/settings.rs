//! `_cluster/settings`.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use shardwell::ClusterSettings;

use crate::error::{Error, Result};
use crate::node::Node;
use crate::reply::Reply;
use crate::request::Request;

pub fn get(node: &Node, request: &Request) -> Result<Reply> {
    let ([persistent, transient], is_flat) = (node.settings.given(), request.params.flag("flat_settings")?);
    let mut reply = json!({"persistent": spell(persistent.iter(), is_flat), "transient": spell(transient.iter(), is_flat)});
    if request.params.flag("include_defaults")? {
        let is_unset =
            |(name, _): &(&str, &str)| persistent.iter().chain(transient.iter()).all(|(set, _)| set != *name);
        reply["defaults"] = spell(ClusterSettings::defaults().iter().filter(is_unset), is_flat);
    }
    Reply::json(request, &reply)
}

/// The reply has the settings that the request has given a value.
pub fn put(node: &Node, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        #[serde(default)]
        persistent: Map<String, Value>,
        #[serde(default)]
        transient: Map<String, Value>,
    }
    let (Body { persistent, transient }, is_flat) = (request.json()?, request.params.flag("flat_settings")?);
    if persistent.is_empty() && transient.is_empty() {
        return Err(Error::validation("there are no settings to update"));
    }
    let (persistent, transient) = (Value::from(persistent), Value::from(transient));
    let set_by = |changes| ClusterSettings::default().changed(changes).map(|set| spell(set.iter(), is_flat));
    let reply =
        json!({"acknowledged": true, "persistent": set_by(&persistent)?, "transient": set_by(&transient)?});
    node.settings.change(node.catalog(), &persistent, &transient)?;
    Reply::json(request, &reply)
}

/// The settings come in order of name.
fn spell<'a>(settings: impl Iterator<Item = (&'a str, &'a str)>, is_flat: bool) -> Value {
    if is_flat {
        return settings.collect();
    }
    let mut nested = Map::new();
    settings.for_each(|(name, value)| insert(&mut nested, name, value));
    nested.into()
}

/// A name stays dotted from where a shorter one has a value, as with `logger.org` and `logger.org.apache`.
fn insert(object: &mut Map<String, Value>, name: &str, value: &str) {
    if let Some((first, rest)) = name.split_once('.')
        && let Value::Object(inner) = object.entry(first).or_insert_with(|| json!({}))
    {
        return insert(inner, rest, value);
    }
    object.insert(name.to_owned(), value.into());
}
