//! Giving records to a local writer.

use anyhow::Result;
use shardwell::{ErrorKind, Op, VersionType, Writer};

use super::ledger::Ledger;
use crate::input::{Action, Condition, Origin, Problem, Record, Sink};

pub struct Loader<'a> {
    pub writer: &'a mut Writer,
    pub ledger: Ledger,
}

impl Sink for Loader<'_> {
    fn record(&mut self, record: Record<'_>) -> Result<()> {
        match self.writer.apply(operation(&record)) {
            Ok(_) if record.id.is_none() => self.ledger.count_new(),
            Ok(applied) => self.ledger.count(applied.result.as_str()),
            Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::Corrupt) => {
                return Err(error.into());
            }
            Err(error) => self.reject(record.origin, error.into())?,
        }
        Ok(())
    }

    fn reject(&mut self, origin: Origin<'_>, problem: Problem) -> Result<()> {
        self.ledger.reject(origin, problem)
    }
}

fn operation<'a>(record: &Record<'a>) -> Op<'a> {
    let mut op = match (record.action, record.id) {
        (Action::Index, None) => Op::index(record.source),
        (Action::Index, Some(id)) => Op::index(record.source).id(id),
        (Action::Create, None) => Op::create(record.source),
        (Action::Create, Some(id)) => Op::create(record.source).id(id),
        (Action::Update, id) => Op::update(id.unwrap_or_default(), record.source),
        (Action::Delete, id) => Op::delete(id.unwrap_or_default()),
    };
    if let Some(routing) = record.routing {
        op = op.routing(routing);
    }
    match record.condition {
        None => op,
        Some(Condition::SeqNo(seq_no)) => op.if_seq_no(seq_no),
        Some(Condition::VersionBelow(version)) => op.version(version, VersionType::External),
        Some(Condition::VersionAtMost(version)) => op.version(version, VersionType::ExternalGte),
    }
}
