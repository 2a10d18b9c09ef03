//! The arguments that choose documents, as a search; and what is doubtful in one.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value, json};
use shardwell::{Diagnosis, SearchRequest, Severity, Snapshot};
use shardwell_remote::{Condition, Fields, Nearness, Search};

use crate::call::{Call, Notices};
use crate::directory::Directory;
use crate::error::{Error, Result};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Question {
    text: Option<String>,
    body: Map<String, Value>,
    conditions: Vec<String>,
    all_words: bool,
    routing: Vec<String>,
    after: Option<String>,
    /// Each field, and its order if one is given.
    sort: Vec<(String, Option<String>)>,
    near: Option<(String, Vec<f64>)>,
}

pub fn fields_of(snapshots: &[Snapshot]) -> Fields {
    Fields::of(&snapshots.iter().map(|snapshot| snapshot.definition().mappings()).collect::<Vec<_>>())
}

impl Question {
    /// `fields` gives those of the indexes that will be searched. Most questions need none.
    pub fn into_search(self, fields: &dyn Fn() -> Fields) -> Result<Search> {
        let mut search = Search::default();
        (search.query_string, search.body, search.all_words) = (self.text, self.body, self.all_words);
        (search.routing, search.cursor) = (self.routing, self.after);
        if !self.conditions.is_empty() {
            let fields = fields();
            let query = |text: &String| {
                let condition = text.parse::<Condition>().map_err(|error| Error::from(error).within(text))?;
                Ok(condition.to_query(&fields)?)
            };
            search.filter(self.conditions.iter().map(query).collect::<Result<_>>()?);
        }
        if !self.sort.is_empty() {
            let fields = fields();
            let key = |(field, order): &(String, Option<String>)| match order {
                Some(order) => json!({fields.sortable(field): order}),
                None => json!(fields.sortable(field)),
            };
            search = search.with("sort", self.sort.iter().map(key).collect::<Value>());
        }
        if let Some((field, vector)) = self.near {
            Nearness::to_vector(field, vector).apply(&mut search)?;
        }
        Ok(search)
    }
}

/// A search that Ctrl-C ends, with the values of its terms lookups, which may be in any index of the directory.
pub fn request(search: &Search, directory: &Directory, call: &Arc<Call>) -> Result<SearchRequest> {
    let snapshots = |name: &str| Ok::<_, Error>(directory.commits(name, &call.notices)?.snapshots);
    let request = search.to_request()?.supervised_by(call.clone());
    request.look_up_terms_by_query(snapshots)?.look_up_terms(|name, id, routing| {
        Ok(snapshots(name)?.iter().find_map(|snapshot| snapshot.get(id, routing).transpose()).transpose()?)
    })
}

/// Warns of what may mislead in a request, and refuses a value that no index can read.
pub fn review(request: &SearchRequest, snapshots: &[Snapshot], notices: &Notices) -> Result<()> {
    let diagnoses =
        snapshots.iter().map(|snapshot| snapshot.diagnose(request)).collect::<Result<Vec<_>, _>>()?;
    let errors: Option<Vec<_>> = diagnoses.iter().map(|diagnosis| tell(diagnosis, Severity::Error)).collect();
    if let Some((doubts, advice)) = errors.into_iter().flatten().next() {
        return Err(Error::request(doubts).with_hint(advice.as_deref()));
    }
    for (doubts, advice) in diagnoses.iter().filter_map(|diagnosis| tell(diagnosis, Severity::Warning)) {
        notices.warn(doubts, advice);
    }
    Ok(())
}

/// The doubts that weigh at least this much, if there are any, and the advice on them.
fn tell(diagnosis: &Diagnosis, least: Severity) -> Option<(String, Option<String>)> {
    let mut weighty = diagnosis.clone();
    weighty.retain(|doubt| doubt.severity() >= least);
    let join = |one, other| format!("{one}; {other}");
    let doubts = weighty.doubts().iter().map(ToString::to_string).reduce(join)?;
    Some((doubts, weighty.advice().into_iter().reduce(join)))
}
