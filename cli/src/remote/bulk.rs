//! Writes through `_bulk`, where a 200 says nothing of the items.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use ureq::http::Method;

use super::client::parse;
use super::{Refusal, RemoteIndex};
use crate::input::{Action, Problem};
use crate::output::{WriteReply, lines};

/// Past these a batch gains no speed, and only takes more of a node's heap.
const BATCH_BYTES: usize = 5 << 20;
const BATCH_ITEMS: usize = 5000;

/// One write. It always has an id, so that sending it twice cannot make two documents.
pub struct Write<'a> {
    pub action: Action,
    pub id: &'a str,
    pub routing: Option<&'a str>,
    pub guard: Option<Guard>,
    /// What [`check_source`] takes.
    pub source: &'a str,
}

/// Checks that a body can go on one line of a batch, and is safe to send twice.
pub fn check_source(action: Action, source: &str) -> Result<(), Problem> {
    if action == Action::Delete {
        return Ok(());
    }
    let keys: HashMap<String, IgnoredAny> =
        serde_json::from_str(source).map_err(|cause| Problem::invalid_json(&cause))?;
    if action == Action::Update && keys.contains_key("script") {
        return Err(Problem::new("an update with a \"script\" is not supported: a retry could run it twice"));
    }
    Ok(())
}

/// What must hold of the stored document.
#[derive(Clone, Copy)]
pub enum Guard {
    Unchanged { seq_no: u64, primary_term: u64 },
    VersionBelow(u64),
    VersionAtMost(u64),
}

#[derive(Default)]
pub struct Batch {
    lines: Vec<u8>,
    items: Vec<Item>,
    /// How often each id occurs.
    writes: HashMap<String, usize>,
}

struct Item {
    lines: Range<usize>,
    /// How many earlier items have its id. Rounds are sent in turn, so no retry can reorder two such writes.
    round: usize,
}

impl Batch {
    pub fn push(&mut self, Write { action, id, routing, guard, source }: Write<'_>) -> Result<()> {
        let mut metadata = match guard {
            None => json!({}),
            Some(Guard::Unchanged { seq_no, primary_term }) => {
                json!({"if_seq_no": seq_no, "if_primary_term": primary_term})
            }
            Some(Guard::VersionBelow(version)) => json!({"version": version, "version_type": "external"}),
            Some(Guard::VersionAtMost(version)) => {
                json!({"version": version, "version_type": "external_gte"})
            }
        };
        metadata["_id"] = id.into();
        if let Some(key) = routing {
            metadata["routing"] = key.into();
        }
        let start = self.lines.len();
        serde_json::to_writer(&mut self.lines, &json!({action.name(): metadata}))?;
        self.lines.push(b'\n');
        if action != Action::Delete {
            lines::on_one_line(&mut self.lines, source)?;
            self.lines.push(b'\n');
        }
        let earlier = self.writes.entry(id.to_owned()).or_default();
        self.items.push(Item { lines: start..self.lines.len(), round: *earlier });
        *earlier += 1;
        Ok(())
    }

    pub fn is_full(&self) -> bool {
        self.lines.len() >= BATCH_BYTES || self.items.len() >= BATCH_ITEMS
    }
}

/// What became of one write.
pub type Answer = Result<WriteReply, Refusal>;

impl RemoteIndex {
    /// Sends a batch and empties it. An answer is an error only where its document is at fault.
    pub fn bulk(&self, batch: &mut Batch) -> Result<Vec<Answer>> {
        let batch = std::mem::take(batch);
        let mut rounds: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        batch.items.iter().enumerate().for_each(|(at, item)| rounds.entry(item.round).or_default().push(at));
        let mut sender = Sender { index: self, batch: &batch, answers: BTreeMap::new() };
        rounds.into_values().try_for_each(|items| sender.deliver(items))?;
        Ok(sender.answers.into_values().collect())
    }
}

struct Sender<'a> {
    index: &'a RemoteIndex,
    batch: &'a Batch,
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
    fn divide(&mut self, items: &[usize], error: anyhow::Error) -> Result<()> {
        let Some(refusal) =
            Refusal::within(&error).filter(|refusal| refusal.blames_document() && refusal.status != 404)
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
        let lines = items.iter().map(|&at| &self.batch.lines[self.batch.items[at].lines.clone()]);
        let (path, body) = (self.index.path("/_bulk"), lines.collect::<Vec<_>>().concat());
        let reply: Reply = self.index.client.call(Method::POST, &path, &body, |reply| parse(&reply))?;
        let answers: Vec<_> =
            reply.items.into_iter().flat_map(BTreeMap::into_values).map(answer).collect::<Result<_>>()?;
        ensure!(
            answers.len() == items.len(),
            "the cluster answered {} of {} writes",
            answers.len(),
            items.len()
        );
        Ok(answers)
    }
}

fn answer(item: Value) -> Result<Answer> {
    match item.get("error") {
        Some(error) => Ok(Err(Refusal::of_error(u16::deserialize(&item["status"]).unwrap_or(500), error))),
        None => serde_json::from_value(item).map(Ok).context("the cluster's answer to a write is incomplete"),
    }
}

/// A write that was sent twice can meet its own first attempt.
fn after_doubt(mut answer: Answer) -> Answer {
    match &mut answer {
        Ok(reply) if !reply.found() => reply.result = shardwell::Outcome::Deleted.as_str().to_owned(),
        Err(refusal) if refusal.status == 409 => {
            refusal.reason += "; an earlier attempt, whose reply was lost, may have made this very write";
        }
        _ => {}
    }
    answer
}
