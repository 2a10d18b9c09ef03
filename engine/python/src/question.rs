//! The arguments that choose documents, as a search; and what is doubtful in one.

use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Map, Value};
use shardwell::{SearchRequest, Snapshot};
use shardwell_ingest::{Doubts, with_lookups};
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
            let key = |(field, order): &(String, Option<String>)| fields.sort_key(field, order.as_deref());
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
    let request = search.to_request()?.supervised_by(call.clone());
    with_lookups(request, |name| Ok(directory.commits(name, &call.notices)?.snapshots))
}

/// Warns of what may mislead in a request, and refuses a value that no index can read.
pub fn review(request: &SearchRequest, snapshots: &[Snapshot], notices: &Notices) -> Result<()> {
    let doubts = Doubts::of(request, snapshots)?;
    doubts.refuse_unreadable()?;
    notices.warn_of_doubts(&doubts);
    Ok(())
}
