//! Documents by their ids: reading them, and changing one.

use serde::Deserialize;
use serde_json::{Value, json};
use shardwell::{BulkVerb, Op, WriteCondition};
use ureq::http::Method;

use super::RemoteIndex;
use super::bulk::{BulkWrite, check_source};
use crate::error::{Error, ErrorKind, Result};
use crate::http::parse;
use crate::product::Product;
use crate::refusal::Refusal;
use crate::reply::{DocumentReply, WriteReply};

/// A change to some fields of one document.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Update<'a> {
    /// The document's id.
    pub id: &'a str,
    /// That of Elasticsearch's `_update`: `{"doc": …}`, with `upsert` or `doc_as_upsert`.
    pub body: &'a str,
    /// The key that the document was written with.
    pub routing: Option<&'a str>,
    /// It fails unless the document's last write had this number.
    pub if_seq_no: Option<u64>,
}

impl<'a> Update<'a> {
    /// An update with no routing key and no condition.
    pub fn new(id: &'a str, body: &'a str) -> Self {
        Self { id, body, routing: None, if_seq_no: None }
    }

    /// The update as a local index takes it.
    #[doc(hidden)]
    pub fn to_op(self) -> Op<'a> {
        let mut op = Op::update(self.id, self.body);
        if let Some(key) = self.routing {
            op = op.routing(key);
        }
        self.if_seq_no.map_or(op, |seq_no| op.if_seq_no(seq_no))
    }
}

impl RemoteIndex {
    /// One reply for each id, in their order. Under a list or a pattern, that for each index in turn.
    pub fn get(&self, ids: &[impl AsRef<str>], routing: Option<&str>) -> Result<Vec<DocumentReply>> {
        let ids: Vec<_> = ids.iter().map(AsRef::as_ref).collect();
        if self.is_one_name() {
            return self.get_from_one(&ids, routing);
        }
        let mut replies = Vec::new();
        for (name, _) in self.named_members()? {
            replies.extend(self.sibling(&name).get_from_one(&ids, routing)?);
        }
        Ok(replies)
    }

    fn get_from_one(&self, ids: &[&str], routing: Option<&str>) -> Result<Vec<DocumentReply>> {
        #[derive(Deserialize)]
        struct Many<T> {
            docs: Vec<T>,
        }
        #[derive(Deserialize)]
        struct Failed {
            error: Option<Value>,
        }
        self.with_whole_source(|source| {
            let wanted = |id| {
                let mut wanted = json!({"_id": id});
                routing.inspect(|&key| wanted["routing"] = key.into());
                source.inspect(|&source| wanted["_source"] = source.clone());
                wanted
            };
            let body = json!({"docs": ids.iter().map(wanted).collect::<Vec<_>>()}).to_string();
            self.client.call(Method::POST, &self.path("/_mget"), body.as_bytes(), |reply| {
                match parse::<Many<Failed>>(&reply)?.docs.into_iter().find_map(|item| item.error) {
                    Some(error) => Err(Refusal::of_error(500, &error).into()),
                    None => Ok(parse::<Many<_>>(&reply)?.docs),
                }
            })
        })
    }

    /// Makes an update, and refreshes. `None` if the document is missing. A script is refused.
    pub fn update(&self, update: Update<'_>) -> Result<Option<WriteReply>> {
        let Update { id, body, routing, if_seq_no } = update;
        self.check_writable()?;
        check_source(BulkVerb::Update, body)
            .map_err(|problem| Error::new(ErrorKind::InvalidDocument, problem))?;
        self.existing()?;
        let condition =
            self.with_primary_term(WriteCondition::new(if_seq_no, None, None, None)?, id, routing)?;
        let write = BulkWrite::new(BulkVerb::Update, id, routing, condition, body)?;
        let reply = match self.bulk([&write])?.pop().transpose() {
            Err(refusal) if refusal.is("document_missing_exception") => return Ok(None),
            reply => reply?,
        };
        self.refresh()?;
        Ok(reply)
    }

    /// A cluster wants the primary's term beside a sequence number. This asks for it, if it was not given.
    pub(super) fn with_primary_term(
        &self,
        mut condition: WriteCondition,
        id: &str,
        routing: Option<&str>,
    ) -> Result<WriteCondition> {
        if lacks_primary_term(condition) {
            let stored = self.get_from_one(&[id], routing)?;
            condition.if_primary_term =
                Some(stored.first().and_then(|document| document.primary_term).unwrap_or(1));
        }
        Ok(condition)
    }

    /// Runs `request` with the `_source` option that gets vectors too, or with none if the server needs none.
    pub(super) fn with_whole_source<T>(&self, request: impl Fn(Option<&Value>) -> Result<T>) -> Result<T> {
        let with_vectors = json!({"exclude_vectors": false});
        match self.product()? {
            // A server that does not know the option refuses it, and hides no vectors.
            Product::Unknown => match request(Some(&with_vectors)) {
                Err(error) if error.status() == Some(400) => request(None),
                outcome => outcome,
            },
            product => request(product.hides_vectors().then_some(&with_vectors)),
        }
    }
}

pub(super) fn lacks_primary_term(condition: WriteCondition) -> bool {
    condition.if_seq_no.is_some() && condition.if_primary_term.is_none()
}
