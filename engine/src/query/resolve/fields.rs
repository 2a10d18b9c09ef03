//! From field names and patterns to fields, and one query over several of them.

use std::collections::BTreeMap;

use super::Resolver;
use super::compound::has_key;
use crate::error::{Error, ErrorKind, Result};
use crate::mapping::{Field, IGNORED_FIELD, Meaning};
use crate::query::node::Node;
use crate::query::options::WeightedField;

/// Elasticsearch's metadata fields, other than `_id`, `_routing` and `_ignored`.
const UNSUPPORTED_FIELDS: &[&str] =
    &["_index", "_seq_no", "_version", "_primary_term", "_field_names", "_type"];
/// Those that every document has a value in.
const ALWAYS_PRESENT: &[&str] = &["_index", "_seq_no", "_version", "_primary_term"];

/// Something that a query can test.
#[derive(Clone, Copy)]
pub(super) enum Queried<'a> {
    Field(&'a Field),
    /// The field that holds a flattened field's keyed leaves, and a place in [`Resolver::keys`].
    Key(&'a Field, usize),
    Id,
    Routing,
}

impl<'a> Queried<'a> {
    pub fn name(self) -> &'a str {
        match self {
            Self::Field(field) => &field.name,
            Self::Key(part, _) => &part.source_path,
            Self::Id => "_id",
            Self::Routing => "_routing",
        }
    }
}

/// Fields with their boosts.
pub(super) struct QueriedFields<'a> {
    pub list: Vec<(Queried<'a>, f32)>,
    /// Whether a field that cannot take the query matches nothing, instead of failing the search.
    pub lenient: bool,
}

impl<'a> Resolver<'a> {
    pub(super) fn target(&mut self, name: &str) -> Result<Option<Queried<'a>>> {
        if let Some(field) = self.definition.field(name) {
            self.note_level(field);
            return Ok(Some(Queried::Field(field)));
        }
        if let Some((field, key)) = self.definition.field_with_key(name) {
            self.note_level(field);
            self.keys.push(key.to_owned());
            return Ok(Some(Queried::Key(
                self.definition.hidden_part(field).unwrap_or(field),
                self.keys.len() - 1,
            )));
        }
        match name {
            // No field of this index ignores values.
            IGNORED_FIELD => Ok(None),
            "_id" | "_routing" if !self.level.is_empty() => {
                Err(Error::unsupported(format!("a query on {name:?} is not supported among nested objects"))
                    .with_hint("put it beside the \"nested\" query, in a \"bool\""))
            }
            "_id" => Ok(Some(Queried::Id)),
            "_routing" => Ok(Some(Queried::Routing)),
            "_source" => {
                Err(Error::new(ErrorKind::Unsearchable, "\"_source\" cannot be searched; name its fields"))
            }
            _ if UNSUPPORTED_FIELDS.contains(&name) => {
                Err(Error::unsupported(format!("a query on the field {name:?} is not supported")))
            }
            _ => {
                self.unmapped.push(name.into());
                Ok(None)
            }
        }
    }

    fn note_level(&mut self, field: &Field) {
        if !self.definition.is_at_level(field, &self.level) {
            self.misplaced.push(field.name.clone());
        }
    }

    /// Expands patterns; an empty list means the index's default fields. The boosts of a field that is
    /// named twice multiply.
    pub(super) fn targets(
        &mut self,
        fields: &[WeightedField],
        lenient: Option<bool>,
    ) -> Result<QueriedFields<'a>> {
        let defaults: Vec<WeightedField>;
        let mut fields = fields;
        if fields.is_empty() {
            let names = self.definition.options().default_fields.iter();
            defaults = names.map(|name| WeightedField::parse(name)).collect::<Result<_>>()?;
            fields = &defaults;
        }
        let mut found = BTreeMap::new();
        for WeightedField { name, boost } in fields {
            let mut add =
                |name: &str, target| found.entry(name.to_owned()).or_insert((target, 1.0)).1 *= boost;
            if name.contains('*') {
                let matching = self.definition.fields_matching(name).into_iter();
                matching
                    .filter(|field| takes_values(field))
                    .for_each(|field| add(&field.name, Queried::Field(field)));
            } else if let Some(target) = self.target(name)? {
                add(if let Queried::Key(..) = target { name } else { target.name() }, target);
            }
        }
        let lenient = lenient.unwrap_or_else(|| fields.iter().any(|field| field.name == "*"));
        Ok(QueriedFields { list: found.into_values().collect(), lenient })
    }

    /// The best of one query on each field. `None` if no field has anything to search for.
    pub(super) fn across(
        &mut self,
        targets: &QueriedFields<'a>,
        tie_breaker: f32,
        mut query: impl FnMut(&mut Self, Queried<'a>) -> Result<Option<Node>>,
    ) -> Result<Option<Node>> {
        if targets.list.is_empty() {
            return Ok(Some(Node::None));
        }
        let mut clauses = Vec::with_capacity(targets.list.len());
        for &(target, boost) in &targets.list {
            clauses.extend(forgiving(query(self, target), targets.lenient)?.map(|node| node.boosted(boost)));
        }
        Ok(if clauses.len() > 1 { Some(Node::DisMax { clauses, tie_breaker }) } else { clauses.pop() })
    }

    pub(super) fn exists(&mut self, name: &str) -> Result<Node> {
        if ALWAYS_PRESENT.contains(&name) {
            return self.leaf(Node::All);
        }
        let fields = match self.definition.field(name) {
            Some(field) => vec![field],
            None if name.contains('*') => self.definition.fields_matching(name),
            None => self.definition.fields_under(name),
        };
        if fields.is_empty() && !name.contains('*') {
            return self.target(name)?.map_or(Ok(Node::None), |target| self.has_value(target));
        }
        if !name.contains('*') && !fields.iter().any(|field| self.definition.is_at_level(field, &self.level))
        {
            fields.iter().take(1).for_each(|field| self.note_level(field));
        }
        let each = fields.into_iter().map(|field| self.has_value(Queried::Field(field)));
        let mut each = each.collect::<Result<Vec<_>>>()?;
        Ok(if each.len() == 1 { each.swap_remove(0) } else { Node::Constant(Box::new(Node::any_of(each))) })
    }

    pub(super) fn has_value(&mut self, target: Queried) -> Result<Node> {
        match target {
            Queried::Field(field) if field.is_kept() => self.leaf(Node::Exists(field.id)),
            Queried::Field(_) => Ok(Node::None),
            Queried::Key(part, key) => self.leaf(has_key(part.id, &self.keys[key])),
            Queried::Id => self.leaf(Node::All),
            Queried::Routing => self.leaf(Node::Routed),
        }
    }
}

/// Whether a query can look for a value in it.
fn takes_values(field: &Field) -> bool {
    field.is_kept()
        && !matches!(
            field.meaning(),
            Meaning::Features(_) | Meaning::Points | Meaning::Shapes | Meaning::Opaque
        )
}

/// Under `lenient`, a query that does not suit a field's type matches nothing there.
pub(super) fn forgiving(result: Result<Option<Node>>, lenient: bool) -> Result<Option<Node>> {
    match result {
        Err(error) if lenient && error.kind() == ErrorKind::InvalidArgument => Ok(Some(Node::None)),
        result => result,
    }
}
