//! Mappings by the field: `_field_caps` and `_mapping/field`.

use serde::Deserialize;
use serde_json::{Map, Value, json};
use shardwell::{Query, SearchRequest, field_capabilities};

use super::search::bounded;
use super::{entries, resolve};
use crate::error::{Error, Result};
use crate::node::Node;
use crate::reply::Reply;
use crate::request::{Names, Request};

pub fn capabilities(node: &Node, request: &Request) -> Result<Reply> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        fields: Option<Names>,
        index_filter: Option<Value>,
    }
    let Body { fields, index_filter } = request.json()?;
    let in_body = fields.iter().flat_map(Names::as_slice).map(String::as_str);
    let patterns: Vec<_> = request.params.list("fields").chain(in_body).collect();
    if patterns.is_empty() {
        return Err(Error::validation("[fields] is missing"));
    }
    let filter = index_filter.as_ref().map(Query::from_value).transpose()?;
    let filter = filter.map(|query| bounded(node, request, SearchRequest::new(query)));

    let mut definitions = Vec::new();
    for index in resolve(node, request.index(), request.params)? {
        let matches =
            filter.as_ref().map(|filter| Ok::<_, Error>(index.snapshot()?.count(filter)?)).transpose()?;
        if matches != Some(0) {
            definitions.push((index.entry.name.clone(), index.entry.definition()?));
        }
    }
    let indexes: Vec<_> = definitions.iter().map(|(name, definition)| (name.as_str(), definition)).collect();
    let fields = field_capabilities(&indexes, &patterns, request.params.flag("include_unmapped")?);
    let names: Vec<_> = indexes.iter().map(|(name, _)| name).collect();
    Reply::json(request, &json!({"indices": names, "fields": fields}))
}

pub fn mappings(node: &Node, request: &Request) -> Result<Reply> {
    let with_defaults = request.params.flag("include_defaults")?;
    let patterns: Vec<_> = request.part("fields").unwrap_or_default().split(',').collect();
    let mut reply = Map::new();
    for entry in entries(node, request)? {
        let mut fields = Map::new();
        let mappings = match with_defaults {
            true => entry.definition()?.field_mappings_with_defaults(&patterns)?,
            false => entry.definition()?.field_mappings(&patterns),
        };
        for (name, mapping) in mappings {
            let leaf = name.rsplit('.').next().unwrap_or_default();
            fields.insert(name.clone(), json!({"full_name": name, "mapping": {leaf: mapping}}));
        }
        reply.insert(entry.name.clone(), json!({"mappings": fields}));
    }
    Reply::json(request, &reply)
}
