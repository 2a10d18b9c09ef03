//! Index, component and legacy templates. The three kinds differ here only in the shape of a listing.

use serde_json::{Map, Value, json};
use shardwell::{Template, TemplateKind, Templates};

use super::definition::flattened;
use super::is_among;
use crate::error::{Error, Exception, Result};
use crate::node::Node;
use crate::reply::Reply;
use crate::request::Request;

/// A route's `KIND` is one of these places in [`KINDS`].
pub const INDEX: usize = 0;
pub const COMPONENT: usize = 1;
pub const LEGACY: usize = 2;
const KINDS: [TemplateKind; 3] = [TemplateKind::Index, TemplateKind::Component, TemplateKind::Legacy];

/// The name of a template that is only tried out.
const TRIAL: &str = "simulated";

pub fn put<const KIND: usize>(node: &Node, request: &Request) -> Result<Reply> {
    let mut template = read(node, request, KINDS[KIND])?;
    template.priority = template.priority.or(request.params.number("order")?);
    let name = request.part("name").unwrap_or_default();
    node.catalog().put_template(KINDS[KIND], name, template, !request.params.flag("create")?)?;
    Reply::acknowledged(request)
}

pub fn delete<const KIND: usize>(node: &Node, request: &Request) -> Result<Reply> {
    node.catalog().remove_templates(KINDS[KIND], request.part("name").unwrap_or_default())?;
    Reply::acknowledged(request)
}

pub fn get<const KIND: usize>(node: &Node, request: &Request) -> Result<Reply> {
    let (kind, templates, patterns) = (KINDS[KIND], node.catalog().templates()?, request.part("name"));
    let mut found = Map::new();
    for (name, template) in templates.of_kind(kind) {
        if is_among(patterns.unwrap_or("*"), name) {
            let mut body = template.to_json(kind);
            let path = if kind == TemplateKind::Legacy { "/settings" } else { "/template/settings" };
            if let (true, Some(settings)) = (request.params.flag("flat_settings")?, body.pointer_mut(path)) {
                *settings = flattened(settings.take());
            }
            found.insert(name.to_owned(), body);
        }
    }
    let missing = patterns.filter(|_| found.is_empty());
    let key = match (kind, missing) {
        (TemplateKind::Legacy, _) => {
            return Reply::with_status(request, missing.map_or(200, |_| 404), &found);
        }
        (_, Some(name)) if !name.contains('*') => {
            return Err(Error::new(
                Exception::ResourceMissing,
                format_args!("there is no template [{name}]"),
            ));
        }
        (TemplateKind::Index, _) => "index_template",
        (TemplateKind::Component, _) => "component_template",
    };
    let listed: Vec<_> = found.into_iter().map(|(name, body)| json!({"name": name, key: body})).collect();
    Reply::with_status(request, missing.map_or(200, |_| 404), &json!({format!("{key}s"): listed}))
}

/// What a template gives an index: a stored one, or the body in its place.
pub fn simulate(node: &Node, request: &Request) -> Result<Reply> {
    if request.part("name").is_none() {
        request.required_body()?;
    }
    let name = request.part("name").unwrap_or(TRIAL);
    simulation(request, &with_body(node, request, name)?, name, "{index}")
}

/// What an index of some name would be given, with the body among the templates.
pub fn simulate_index(node: &Node, request: &Request) -> Result<Reply> {
    let (index, templates) = (request.part("name").unwrap_or_default(), with_body(node, request, TRIAL)?);
    match templates.index_template_for(index) {
        Some(name) => simulation(request, &templates, name, index),
        None => Reply::json(request, &json!({})),
    }
}

fn read(node: &Node, request: &Request, kind: TemplateKind) -> Result<Template> {
    Ok(Template::from_json(kind, &node.with_word_lists(request.required_body()?)?)?)
}

fn with_body(node: &Node, request: &Request, name: &str) -> Result<Templates> {
    let mut templates = node.catalog().templates()?;
    if !request.body.is_empty() {
        templates.insert(TemplateKind::Index, name, read(node, request, TemplateKind::Index)?)?;
    }
    Ok(templates)
}

fn simulation(request: &Request, templates: &Templates, name: &str, index: &str) -> Result<Reply> {
    let simulation = templates.simulate(name, index)?;
    let describe = |(name, patterns)| json!({"name": name, "index_patterns": patterns});
    let overlapping: Value = simulation.overlapping.into_iter().map(describe).collect();
    Reply::json(request, &json!({"template": simulation.body, "overlapping": overlapping}))
}
