//! The levels of a mapping: its documents, and the objects of each `nested` path.
//!
//! A level numbers its objects as a segment numbers its documents, and a field's values belong to those of its own
//! level. That is what keeps one object's values together, and apart from its neighbours'.

use std::sync::Arc;

use smallvec::SmallVec;

use super::names::is_inside;
use super::schema::{Located, Node, ObjectId, ROOT, Schema};
use crate::error::{Error, Result};
use crate::json::{Object, brief};

/// A level's place in [`Definition::levels`](super::Definition::levels). Like a field's id, it is never stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct LevelId(u32);

impl LevelId {
    /// That of the documents themselves.
    pub const TOP: Self = Self(0);

    #[inline(always)]
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Level {
    pub id: LevelId,
    /// Empty at the top.
    pub path: Arc<str>,
    pub parent: Option<LevelId>,
    pub(super) inclusion: Inclusion,
}

/// Which levels above get a nested object's values too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Inclusion {
    in_parent: bool,
    in_root: bool,
}

impl Inclusion {
    const OPTIONS: [&str; 2] = ["include_in_parent", "include_in_root"];

    /// What a mapping does not restate stays as it is.
    pub fn restated(self, mapping: &mut Object) -> Result<Self> {
        let [in_parent, in_root] = Self::OPTIONS.map(|name| mapping.boolean(name));
        Ok(Self {
            in_parent: in_parent?.unwrap_or(self.in_parent),
            in_root: in_root?.unwrap_or(self.in_root),
        })
    }

    /// The options that are on.
    pub fn options(self) -> impl Iterator<Item = &'static str> {
        Self::OPTIONS
            .into_iter()
            .zip([self.in_parent, self.in_root])
            .filter_map(|(name, on)| on.then_some(name))
    }
}

impl Schema {
    pub fn level(&self, id: LevelId) -> &Level {
        &self.levels[id.index()]
    }

    /// The level that an object's mapping opens, if its type is `nested`.
    pub fn level_opened_by(&self, object: ObjectId) -> Option<&Level> {
        let object = self.object(object);
        (object.is_nested == Some(true)).then(|| self.level(object.level))
    }

    /// Gives a plain object a level of its own, with all that it holds.
    pub fn nest(&mut self, id: ObjectId, inclusion: Inclusion) {
        let (outer, own) = (self.object(id).level, LevelId(self.levels.len() as u32));
        let path = self.object(id).path.clone();
        let follow = |level: &mut LevelId, name: &str| {
            if *level == outer && is_inside(name, &path) {
                *level = own;
            }
        };
        self.objects.iter_mut().for_each(|object| follow(&mut object.level, &object.path));
        for field in self.fields.iter_mut() {
            follow(&mut field.level, &field.name);
        }
        for level in &mut self.levels {
            level.parent.iter_mut().for_each(|parent| follow(parent, &level.path));
        }
        let object = self.object_mut(id);
        (object.level, object.is_nested) = (own, Some(true));
        self.levels.push(Level { id: own, path, parent: Some(outer), inclusion });
    }

    /// A level and those above it.
    fn levels_from(&self, id: LevelId) -> impl Iterator<Item = &Level> {
        std::iter::successors(Some(self.level(id)), |level| level.parent.map(|id| self.level(id)))
    }

    /// The levels that get the values of a field of this one, which is the first.
    pub fn levels_fed_by(&self, id: LevelId) -> SmallVec<[LevelId; 1]> {
        let mut fed = SmallVec::new();
        let mut reaches_top = false;
        for level in self.levels_from(id) {
            fed.push(level.id);
            reaches_top |= level.inclusion.in_root;
            if !level.inclusion.in_parent {
                break;
            }
        }
        if reaches_top && !fed.contains(&LevelId::TOP) {
            fed.push(LevelId::TOP);
        }
        fed
    }

    /// The level whose objects hold what a key leads to.
    fn level_around(&self, place: &Located) -> LevelId {
        match *place {
            Located::Mapped(Node::Field(id)) => self.field(id).level,
            Located::Mapped(Node::Object(id)) if let Some(level) = self.level_opened_by(id) => {
                level.parent.unwrap_or_default()
            }
            Located::Mapped(Node::Object(id)) | Located::Unmapped(id, _) => self.object(id).level,
        }
    }

    /// Refuses a key that leads from one level into a nested object that is not around it: nothing says which of
    /// the objects there would get the value.
    pub fn check_within_reach(&self, from: LevelId, key: &str, place: &Located) -> Result<()> {
        let level = self.level(self.level_around(place));
        if self.levels_from(from).any(|open| open.id == level.id) {
            return Ok(());
        }
        let (key, path) = (brief(&key), &level.path);
        Err(Error::mapping(format!("{key:?} leads into the nested object {path:?} from outside it"))
            .with_hint(
                "a nested object is written with braces of its own; neither dots nor copy_to can enter one",
            ))
    }

    /// The level that a request names. `None` if nothing is mapped at its path.
    pub fn level_at(&self, path: &str) -> Result<Option<&Level>> {
        match self.locate(ROOT, path) {
            Ok(Located::Mapped(Node::Object(id))) if let Some(level) = self.level_opened_by(id) => {
                Ok(Some(level))
            }
            Ok(Located::Mapped(_)) => {
                Err(Error::argument(format!("{:?} is not of type nested", brief(&path))).with_hint(
                    "the fields of a plain object are searched by their full names, without \"nested\"",
                ))
            }
            Ok(Located::Unmapped(..)) | Err(_) => Ok(None),
        }
    }
}
