//! Writes of one document, and what they share with `_bulk`.

use std::sync::Arc;

use serde::Serialize;
use shardwell::{Applied, Definition, Op, Outcome, VersionType};

use crate::server::error::{Error, Result};
use crate::server::node::{Entry, Node};
use crate::server::reply::{Reply, Shards};
use crate::server::request::{Params, Request};

/// An index's one copy is never replaced by another, so there is never a second term.
pub const PRIMARY_TERM: u64 = 1;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Index,
    Create,
    Update,
    Delete,
}

/// What must hold of the stored document for a write to go ahead.
#[derive(Clone, Copy)]
pub enum Condition {
    None,
    SeqNo(u64),
    Version(u64, VersionType),
}

impl Condition {
    pub fn new(
        seq_no: Option<u64>,
        term: Option<u64>,
        version: Option<u64>,
        kind: Option<&str>,
    ) -> Result<Self> {
        match (seq_no, term, version, kind.filter(|kind| *kind != "internal")) {
            (None, None, None, None) => Ok(Self::None),
            (Some(seq_no), Some(PRIMARY_TERM), None, None) => Ok(Self::SeqNo(seq_no)),
            (Some(_), Some(term), None, None) => Err(Error::conflict(format_args!(
                "version conflict, required primary term [{term}], and the index has [{PRIMARY_TERM}]"
            ))),
            (None, None, Some(version), Some("external" | "external_gt")) => {
                Ok(Self::Version(version, VersionType::External))
            }
            (None, None, Some(version), Some("external_gte")) => {
                Ok(Self::Version(version, VersionType::ExternalGte))
            }
            _ => Err(Error::validation(
                "a conditional write takes either [if_seq_no] with [if_primary_term], \
                 or [version] with the [version_type] external or external_gte",
            )),
        }
    }
}

/// One write, borrowed from its request.
pub struct Write<'a> {
    pub action: Action,
    pub id: Option<&'a str>,
    pub routing: Option<&'a str>,
    pub condition: Condition,
    pub body: &'a str,
}

impl<'a> Write<'a> {
    pub fn op(&self) -> Op<'a> {
        let id = self.id.unwrap_or_default();
        let named = |op: Op<'a>| if self.id.is_some() { op.id(id) } else { op };
        let mut op = match self.action {
            Action::Index => named(Op::index(self.body)),
            Action::Create => named(Op::create(self.body)),
            Action::Update => Op::update(id, self.body),
            Action::Delete => Op::delete(id),
        };
        if let Some(key) = self.routing {
            op = op.routing(key);
        }
        match self.condition {
            Condition::None => op,
            Condition::SeqNo(seq_no) => op.if_seq_no(seq_no),
            Condition::Version(version, kind) => op.version(version, kind),
        }
    }
}

/// The reply to a write that went through.
#[derive(Serialize)]
pub struct Written<'a> {
    #[serde(rename = "_index")]
    index: &'a str,
    #[serde(rename = "_id")]
    id: &'a str,
    #[serde(rename = "_version")]
    version: u64,
    result: &'static str,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    forced_refresh: bool,
    #[serde(rename = "_shards")]
    shards: Shards,
    #[serde(rename = "_seq_no")]
    seq_no: u64,
    #[serde(rename = "_primary_term")]
    primary_term: u64,
    /// Only an item of a bulk reply has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
}

impl<'a> Written<'a> {
    pub fn new(index: &'a str, applied: &'a Applied, refresh: Refresh) -> Self {
        Self {
            index,
            id: &applied.id,
            version: applied.version,
            result: applied.result.as_str(),
            forced_refresh: refresh == Refresh::Forced,
            shards: Shards::all((applied.result != Outcome::Noop).into()),
            seq_no: applied.seq_no,
            primary_term: PRIMARY_TERM,
            status: None,
        }
    }
}

pub fn status(applied: &Applied) -> u16 {
    match applied.result {
        Outcome::Created => 201,
        Outcome::NotFound => 404,
        _ => 200,
    }
}

/// The `refresh` parameter.
#[derive(Clone, Copy, PartialEq)]
pub enum Refresh {
    Later,
    Forced,
    /// Met by a refresh too, which writers that wait at the same time share.
    WaitFor,
}

impl Refresh {
    pub fn read(params: &Params) -> Result<Self> {
        Ok(match params.choice("refresh", &["false", "true", "wait_for", ""])? {
            None | Some("false") => Self::Later,
            Some("wait_for") => Self::WaitFor,
            Some(_) => Self::Forced,
        })
    }
}

/// Applies writes in order, and returns once they are durable. Each succeeds or fails by itself.
pub fn apply<'a>(
    entry: &Entry,
    ops: impl Iterator<Item = Op<'a>>,
    refresh: Refresh,
) -> Result<Vec<Result<Applied>>> {
    let outcomes = entry.write(|live| {
        let outcomes = live.apply_all(ops)?;
        if refresh != Refresh::Later {
            live.refresh()?;
        }
        Ok(outcomes)
    })?;
    Ok(outcomes
        .into_iter()
        .map(|outcome| outcome.map_err(|error| Error::from(error).of(&entry.name)))
        .collect())
}

/// The index for a write, which any but a delete makes if it is missing.
pub fn target(node: &Node, name: &str, action: Action) -> Result<Arc<Entry>> {
    node.catalog.for_writing(name, (action != Action::Delete).then_some(&Definition::default))
}

pub fn index(node: &Node, request: &Request) -> Result<Reply> {
    match request.params.choice("op_type", &["index", "create"])? {
        Some("create") => one(node, request, Action::Create),
        _ => one(node, request, Action::Index),
    }
}

pub fn create(node: &Node, request: &Request) -> Result<Reply> {
    one(node, request, Action::Create)
}

/// An update reads and writes in one step, so `retry_on_conflict` never has anything to retry.
pub fn update(node: &Node, request: &Request) -> Result<Reply> {
    one(node, request, Action::Update)
}

pub fn delete(node: &Node, request: &Request) -> Result<Reply> {
    one(node, request, Action::Delete)
}

fn one(node: &Node, request: &Request, action: Action) -> Result<Reply> {
    let params = request.params;
    let write = Write {
        action,
        id: request.part("id"),
        routing: params.get("routing"),
        condition: Condition::new(
            params.number("if_seq_no")?,
            params.number("if_primary_term")?,
            params.number("version")?,
            params.get("version_type"),
        )?,
        body: if action == Action::Delete { "" } else { request.required_body()?.trim_ascii() },
    };
    let refresh = Refresh::read(params)?;
    let entry = target(node, request.index(), action)?;
    let applied = apply(&entry, [write.op()].into_iter(), refresh)?.remove(0)?;
    Reply::with_status(status(&applied), &Written::new(&entry.name, &applied, refresh))
}
