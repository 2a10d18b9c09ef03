//! What the fields of a schema say of each other: an alias's `path`, and `copy_to`.

use super::field::{Field, Role};
use super::schema::{Located, Node, ROOT, Schema};
use crate::error::{Error, Result};
use crate::json::brief;

impl Schema {
    /// Checks and records what fields say of each other.
    pub fn link(&mut self) -> Result<()> {
        self.check_aliases()?;
        self.link_copies()
    }

    fn check_aliases(&self) -> Result<()> {
        for alias in &self.fields {
            let Some(path) = &alias.alias_of else { continue };
            let is_target = |target: &Field| target.alias_of.is_none() && target.role == Role::Mapped;
            if alias.name != alias.source_path {
                return Err(Error::mapping(format!("the {alias} cannot be a multi-field")));
            }
            if !self.named(path).is_some_and(is_target) {
                return Err(Error::mapping(format!(
                    "the path of the {alias} must be a field that is no alias, and {:?} is not",
                    brief(path)
                )));
            }
        }
        Ok(())
    }

    /// The field that a request means by this one.
    pub fn behind_alias<'a>(&'a self, field: &'a Field) -> &'a Field {
        field.alias_of.as_ref().and_then(|path| self.named(path)).unwrap_or(field)
    }

    /// Tells each field which others `copy_to` it. A target that is unmapped is mapped by its first value.
    fn link_copies(&mut self) -> Result<()> {
        let mut copies = Vec::new();
        for source in &self.fields {
            for target in &source.copy_to {
                let place = self.locate(ROOT, target);
                if let Ok(place) = &place {
                    let in_reach = self.check_within_reach(source.level, target, place);
                    in_reach.map_err(|error| error.within(format_args!("the copy_to of {source}")))?;
                }
                match place {
                    Ok(Located::Mapped(Node::Field(id))) => copies.push((source.id, id)),
                    Ok(Located::Unmapped(..)) => {}
                    _ => {
                        return Err(Error::mapping(format!(
                            "{source} cannot copy_to {target:?}, which is an object or a multi-field"
                        )));
                    }
                }
            }
        }
        self.fields.iter_mut().for_each(|field| field.copied_from.clear());
        for (source, target) in copies {
            let path = self.field(source).source_path.clone();
            for id in self.field(target).followers.clone().into_iter().chain([target]) {
                self.field_mut(id).copied_from.push(path.clone());
            }
        }
        Ok(())
    }
}
