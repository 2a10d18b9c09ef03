//! Writes through `_bulk`, where a 200 says nothing of the items.
//!
//! Every item is sent until it has an answer of its own. Writes to one id go in separate requests, one after the
//! other, so that no retry can reorder them.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Map, Value, json};
use shardwell::{BulkVerb, CopyOptions, Outcome, VersionType, WriteCondition};
use shardwell_ingest::{Problem, on_one_line};
use ureq::http::Method;

use super::RemoteIndex;
use crate::error::{Error, ErrorKind, Result};
use crate::http::parse;
use crate::refusal::Refusal;
use crate::reply::WriteReply;

/// Past this size a batch gains no speed, and only takes more of a node's heap.
pub fn batches() -> CopyOptions {
    CopyOptions::default().batch_docs(5000).batch_bytes(5 << 20)
}

/// Checks that a body can go on one line of a batch, and is safe to send twice.
pub fn check_source(verb: BulkVerb, source: &str) -> Result<(), Problem> {
    if verb == BulkVerb::Delete {
        return Ok(());
    }
    let keys: HashMap<String, IgnoredAny> =
        serde_json::from_str(source).map_err(|cause| Problem::invalid_json(&cause))?;
    if verb == BulkVerb::Update && keys.contains_key("script") {
        return Err(Problem::new("an update with a \"script\" is not supported: a retry could run it twice"));
    }
    Ok(())
}

/// One write, as its lines of a request. It always has an id, so that sending it twice cannot make two documents.
pub struct BulkWrite {
    id: String,
    lines: Vec<u8>,
}

impl BulkWrite {
    /// `source` has passed [`check_source`], or is a stored document.
    pub fn new(
        verb: BulkVerb,
        id: &str,
        routing: Option<&str>,
        condition: WriteCondition,
        source: &str,
    ) -> Result<Self> {
        let version_type = |kind| if kind == VersionType::External { "external" } else { "external_gte" };
        let options = [
            ("if_seq_no", condition.if_seq_no.map(Value::from)),
            ("if_primary_term", condition.if_primary_term.map(Value::from)),
            ("version", condition.version.map(|(version, _)| version.into())),
            ("version_type", condition.version.map(|(_, kind)| version_type(kind).into())),
            ("_id", Some(id.into())),
            ("routing", routing.map(Value::from)),
        ];
        let given: Map<_, _> =
            options.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
        let mut lines = format!("{}\n", json!({verb.name(): given})).into_bytes();
        if verb != BulkVerb::Delete {
            on_one_line(&mut lines, source)?;
            lines.push(b'\n');
        }
        Ok(Self { id: id.to_owned(), lines })
    }

    pub fn delete(id: &str, routing: Option<&str>) -> Result<Self> {
        Self::new(BulkVerb::Delete, id, routing, WriteCondition::default(), "")
    }

    pub fn bytes(&self) -> usize {
        self.lines.len()
    }
}

/// What became of one write.
pub type Answer = Result<WriteReply, Refusal>;

impl RemoteIndex {
    /// Sends a batch, and answers each write in order. An answer is an error only where its document is at fault.
    pub(crate) fn bulk<'a>(&self, batch: impl IntoIterator<Item = &'a BulkWrite>) -> Result<Vec<Answer>> {
        let batch: Vec<_> = batch.into_iter().collect();
        let mut sender = Sender { index: self, batch: &batch, answers: BTreeMap::new() };
        for round in rounds(&batch) {
            sender.deliver(round)?;
        }
        Ok(sender.answers.into_values().collect())
    }
}

/// The positions of each id's first write, then those of each id's second, and so on.
fn rounds(batch: &[&BulkWrite]) -> Vec<Vec<usize>> {
    let mut rounds: Vec<Vec<usize>> = Vec::new();
    let mut earlier_writes: HashMap<&str, usize> = HashMap::new();
    for (at, write) in batch.iter().enumerate() {
        let round = earlier_writes.entry(&write.id).or_default();
        if *round == rounds.len() {
            rounds.push(Vec::new());
        }
        rounds[*round].push(at);
        *round += 1;
    }
    rounds
}

struct Sender<'a> {
    index: &'a RemoteIndex,
    batch: &'a [&'a BulkWrite],
    answers: BTreeMap<usize, Answer>,
}

impl Sender<'_> {
    /// Sends items until each has an answer.
    fn deliver(&mut self, mut items: Vec<usize>) -> Result<()> {
        let client = &self.index.client;
        let (mut backoff, doubts, mut in_doubt) = (client.backoff(), client.doubts(), false);
        loop {
            let answers = match self.send(&items) {
                Ok(answers) => answers,
                Err(error) => return self.divide(&items, error),
            };
            in_doubt |= client.doubts() > doubts;
            let (sent, mut fault) = (std::mem::take(&mut items), None);
            for (&at, answer) in sent.iter().zip(answers) {
                match answer {
                    Err(refusal) if refusal.may_pass() => {
                        items.push(at);
                        fault = Some(refusal);
                    }
                    Err(refusal) if !refusal.blames_document() => return Err(refusal.into()),
                    answer => {
                        _ = self.answers.insert(at, if in_doubt { after_doubt(answer) } else { answer })
                    }
                }
            }
            let Some(fault) = fault else { return Ok(()) };
            if items.len() < sent.len() {
                // The cluster is slow, and not stuck.
                backoff = client.backoff();
            }
            backoff.wait(fault.into())?;
        }
    }

    /// A request that is too large, or has one item that cannot be parsed, is refused before any is written.
    fn divide(&mut self, items: &[usize], error: Error) -> Result<()> {
        let Some(refusal) =
            error.refusal().filter(|refusal| refusal.blames_document() && refusal.status != 404)
        else {
            return Err(error);
        };
        if let [only] = *items {
            let too_large =
                || Refusal::new(413, "the document is larger than the cluster takes in one request");
            self.answers.insert(only, Err(if refusal.status == 413 { too_large() } else { refusal.clone() }));
            return Ok(());
        }
        let (first, second) = items.split_at(items.len() / 2);
        self.deliver(first.to_vec())?;
        self.deliver(second.to_vec())
    }

    fn send(&self, items: &[usize]) -> Result<Vec<Answer>> {
        #[derive(Deserialize)]
        struct Reply {
            items: Vec<BTreeMap<String, Value>>,
        }
        let lines = items.iter().map(|&at| self.batch[at].lines.as_slice());
        let (path, body) = (self.index.path("/_bulk"), lines.collect::<Vec<_>>().concat());
        let reply: Reply = self.index.client.call(Method::POST, &path, &body, |reply| parse(&reply))?;
        let answers: Vec<_> =
            reply.items.into_iter().flat_map(BTreeMap::into_values).map(answer).collect::<Result<_>>()?;
        if answers.len() != items.len() {
            return Err(Error::new(
                ErrorKind::Incomplete,
                format!("the cluster answered {} of {} writes", answers.len(), items.len()),
            ));
        }
        Ok(answers)
    }
}

fn answer(item: Value) -> Result<Answer> {
    match item.get("error") {
        Some(error) => Ok(Err(Refusal::of_error(u16::deserialize(&item["status"]).unwrap_or(500), error))),
        None => WriteReply::deserialize(&item).map(Ok).map_err(|cause| {
            Error::new(ErrorKind::BadReply, cause).within("the cluster's answer to a write is incomplete")
        }),
    }
}

/// A write that was sent twice can meet its own first attempt.
fn after_doubt(mut answer: Answer) -> Answer {
    match &mut answer {
        Ok(reply) if !reply.found() => reply.result = Outcome::Deleted,
        Err(refusal) if refusal.status == 409 => {
            refusal.reason += "; an earlier attempt, whose reply was lost, may have made this very write";
        }
        _ => {}
    }
    answer
}
