//! Whole search requests, put to servers, commands and DuckDB in turn, with every value of the answers compared.

mod answer;

use std::time::Instant;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::data::{Group, Search};
use crate::engine::Engine;
use crate::http::Client;
use crate::report::{Agreement, Report, Row};
use crate::turns::{Batch, Runner, means, take_turns};
pub use answer::rows_of;

#[derive(Deserialize)]
pub struct Outcome {
    pub micros: f64,
    pub rows: Vec<Vec<Value>>,
    /// From the disk. Only a cold search counts them.
    #[serde(default)]
    pub bytes_read: u64,
}

/// One way to carry out a search and time it.
pub trait Searcher {
    fn search(&mut self, search: &Search) -> Result<Outcome>;
}

/// An index on a server. The time includes the round trip, but not the parsing of the reply.
impl Searcher for Client {
    fn search(&mut self, search: &Search) -> Result<Outcome> {
        let (body, started) = (search.body.to_string(), Instant::now());
        let reply = self.send("POST", "/_search", &body)?;
        let micros = started.elapsed().as_secs_f64() * 1e6;
        Ok(Outcome { micros, rows: rows_of(&reply)?, bytes_read: 0 })
    }
}

pub struct Respondent {
    name: String,
    engine: Engine,
    searcher: Box<dyn Searcher>,
}

impl Respondent {
    pub fn new(engine: Engine, searcher: impl Searcher + 'static) -> Self {
        Respondent { name: engine.name().to_owned(), engine, searcher: Box::new(searcher) }
    }

    pub fn named(self, name: &str) -> Self {
        Respondent { name: name.to_owned(), ..self }
    }
}

impl Runner for Respondent {
    type Task = Search;
    type Outcome = Outcome;

    fn engine(&self) -> Engine {
        self.engine
    }

    fn run(&mut self, batch: &Batch<Search>) -> Result<Vec<Outcome>> {
        let best_of = |search| {
            let mut best = self.searcher.search(search)?;
            for _ in 1..batch.repeats {
                best.micros = best.micros.min(self.searcher.search(search)?.micros);
            }
            Ok(best)
        };
        batch.tasks.iter().map(best_of).collect()
    }

    fn micros(outcome: &Outcome) -> f64 {
        outcome.micros
    }
}

/// A row for each group, of each respondent's mean over the group's searches.
pub struct Figures {
    pub times: Vec<Row>,
    pub bytes_read: Vec<Row>,
}

/// Times the searches, and reports whether each respondent's answers are those of the first.
pub fn ask(
    respondents: &mut [Respondent],
    groups: &[Group<Search>],
    rounds: usize,
    report: &mut Report,
) -> Result<Figures> {
    let outcomes = take_turns(rounds, respondents, groups)?;
    let searches: Vec<&Search> = groups.iter().flat_map(|group| &group.tasks).collect();
    for (other, theirs) in respondents.iter().zip(&outcomes).skip(1) {
        report.agreement(compare((&respondents[0], &outcomes[0]), (other, theirs), &searches));
    }
    let named = respondents.iter().zip(&outcomes).map(|(each, all)| (each.name.as_str(), all.as_slice()));
    let named: Vec<_> = named.collect();
    Ok(Figures {
        times: means(groups, &named, "ms", |outcome| outcome.micros / 1e3),
        bytes_read: means(groups, &named, "MB", |outcome| outcome.bytes_read as f64 / 1e6),
    })
}

fn compare(
    (first, ours): (&Respondent, &[Outcome]),
    (other, theirs): (&Respondent, &[Outcome]),
    searches: &[&Search],
) -> Agreement {
    let mut agreement = Agreement::new(&first.name, &other.name, searches.len());
    for ((ours, theirs), search) in ours.iter().zip(theirs).zip(searches) {
        let slack = if other.engine == Engine::OpenSearch { search.slack } else { 0.0 };
        if !answer::agree(&ours.rows, &theirs.rows, slack) {
            agreement.answers_differing += 1;
            agreement.example = Some(json!({"search": search.body, "answers": [ours.rows, theirs.rows]}));
        }
    }
    agreement
}
