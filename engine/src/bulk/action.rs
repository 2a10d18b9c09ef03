//! An action with its options read, and the write that it stands for.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{BulkLine, WriteCondition};
use crate::error::{Error, ErrorKind, Result};
use crate::query::SourceFilter;
use crate::writer::Op;

/// What an action does. Its serde form is its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum BulkVerb {
    /// [`Op::index`].
    Index,
    /// [`Op::create`].
    Create,
    /// [`Op::update`].
    Update,
    /// [`Op::delete`], the only one without a line after it.
    Delete,
}

impl BulkVerb {
    /// Every verb.
    #[doc(hidden)]
    pub const ALL: [Self; 4] = [Self::Index, Self::Create, Self::Update, Self::Delete];

    /// As a bulk body spells it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Index => "index",
            Self::Create => "create",
            Self::Update => "update",
            Self::Delete => "delete",
        }
    }

    /// The write of this kind. `body` is the document or the update's body, and a delete does not read it.
    /// An update or a delete without an id is an error of kind [`ErrorKind::InvalidAction`].
    pub fn op<'a>(self, id: Option<&'a str>, body: &'a str) -> Result<Op<'a>> {
        match (self, id) {
            (Self::Index, None) => Ok(Op::index(body)),
            (Self::Index, Some(id)) => Ok(Op::index(body).id(id)),
            (Self::Create, None) => Ok(Op::create(body)),
            (Self::Create, Some(id)) => Ok(Op::create(body).id(id)),
            (Self::Update, Some(id)) => Ok(Op::update(id, body)),
            (Self::Delete, Some(id)) => Ok(Op::delete(id)),
            (Self::Update | Self::Delete, None) => Err(no_id()),
        }
    }
}

pub(super) fn no_id() -> Error {
    Error::new(ErrorKind::InvalidAction, "an update or a delete needs an \"_id\"")
}

/// What an action line says.
///
/// ```
/// use shardwell::{BulkAction, BulkVerb};
///
/// let action = BulkAction::parse(r#"{"index": {"_id": 7, "op_type": "create"}}"#)?;
/// assert_eq!((action.verb(), action.id()), (BulkVerb::Create, Some("7")));
/// let op = action.op(r#"{"title": "Emma"}"#)?;
/// # Ok::<(), shardwell::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BulkAction<'a> {
    pub(super) verb: BulkVerb,
    pub(super) index: Option<Cow<'a, str>>,
    pub(super) id: Option<Cow<'a, str>>,
    pub(super) routing: Option<Cow<'a, str>>,
    /// A wrong condition fails this write alone, and its report needs the rest of the action.
    pub(super) condition: Result<WriteCondition>,
    pub(super) requires_alias: Option<bool>,
    pub(super) wanted_source: Option<Box<SourceFilter>>,
}

impl<'a> BulkAction<'a> {
    /// Reads an action's line, such as `{"index": {"_id": "1"}}`.
    pub fn parse(line: &'a str) -> Result<Self> {
        BulkLine::read(line)?.action()
    }

    /// A copy that outlives its line.
    pub fn into_owned(self) -> BulkAction<'static> {
        let owned = |text: Option<Cow<str>>| text.map(|text| Cow::Owned(text.into_owned()));
        let Self { verb, index, id, routing, condition, requires_alias, wanted_source } = self;
        BulkAction {
            verb,
            index: owned(index),
            id: owned(id),
            routing: owned(routing),
            condition,
            requires_alias,
            wanted_source,
        }
    }

    /// What it does. `index` with the `op_type` `create` is [`BulkVerb::Create`].
    pub fn verb(&self) -> BulkVerb {
        self.verb
    }

    /// Its `_index`.
    pub fn index(&self) -> Option<&str> {
        self.index.as_deref()
    }

    /// Its `_id`, which an update and a delete always have. A number is as it was spelt.
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    /// Its `require_alias`: whether the write must fail if its index's name is not an alias.
    pub fn requires_alias(&self) -> Option<bool> {
        self.requires_alias
    }

    /// Its `_source`: the part of the document that the reply to an update is to have.
    pub fn wanted_source(&self) -> Option<&SourceFilter> {
        self.wanted_source.as_deref()
    }

    /// Its `routing`.
    pub fn routing(&self) -> Option<&str> {
        self.routing.as_deref()
    }

    /// What must hold of the stored document. The error is of kind [`ErrorKind::InvalidArgument`] for a value
    /// that is no whole number, or else one of [`WriteCondition::new`].
    pub fn condition(&self) -> Result<WriteCondition> {
        self.condition.clone()
    }

    /// The write, given the line after the action. It fails as [`Self::condition`] and
    /// [`WriteCondition::impose`] do, and with [`ErrorKind::InvalidAction`] if a document is due and `body` is empty.
    pub fn op<'s>(&'s self, body: &'s str) -> Result<Op<'s>> {
        let op = self.condition()?.impose(self.verb.op(self.id(), body)?)?;
        if body.is_empty() && self.verb != BulkVerb::Delete {
            return Err(Error::new(ErrorKind::InvalidAction, "the action has no document after it"));
        }
        Ok(self.routing().map_or(op, |key| op.routing(key)))
    }
}
