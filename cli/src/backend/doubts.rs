//! Shows the library's diagnosis of a query, for every command that takes one.

use anyhow::Result;
use shardwell::{Definition, SearchRequest, SearchResponse, Snapshot};
use shardwell_ingest::Doubts;
use shardwell_remote::{RemoteIndex, Search};

use crate::output;

/// Warns of what may mislead in a search, and refuses a value that no index can read. Returns whether it warned.
pub fn review(request: &SearchRequest, snapshots: &[Snapshot]) -> Result<bool> {
    let doubts = Doubts::of(request, snapshots)?;
    doubts.refuse_unreadable()?;
    Ok(warn(&doubts))
}

/// As [`review`], for a cluster.
pub fn review_on(index: &RemoteIndex, search: &Search) -> Result<()> {
    let Some(review) = index.review(search)? else { return Ok(()) };
    let doubts = Doubts::from(review.diagnosis);
    if review.is_certain {
        doubts.refuse_unreadable()?;
    }
    warn(&doubts);
    Ok(())
}

/// After a search without hits, names the words that may have been meant.
pub fn hint_at_near_words(request: &SearchRequest, snapshots: &[Snapshot]) -> Result<()> {
    for snapshot in snapshots {
        let near = snapshot.near_words(request)?;
        near.doubts().iter().for_each(output::note);
        near.advice().iter().for_each(output::hint);
        if !near.doubts().is_empty() {
            break;
        }
    }
    Ok(())
}

/// A row of words scores by its best field, so a document with one word in each of two may come after others.
pub fn hint_at_all_words(search: &Search, response: &SearchResponse, snapshots: &[Snapshot]) -> Result<()> {
    let is_first_page = search.cursor.is_none()
        && !["sort", "from", "search_after"].iter().any(|&key| search.body.contains_key(key));
    let has_words = !search.all_words && search.query_string.as_deref().is_some_and(shardwell::has_word_run);
    let Some(best) =
        response.hits.first().and_then(|hit| hit.id.as_ref()).filter(|_| is_first_page && has_words)
    else {
        return Ok(());
    };
    let mut stricter = search.clone();
    stricter.all_words = true;
    stricter.body.retain(|key, _| key == "pit" || key == "query");
    let count = |search: &Search| Snapshot::count_all(snapshots, &search.to_request()?);
    // A stricter query that cannot run only costs the hint.
    let Ok(with_all @ 1..) = count(&stricter) else { return Ok(()) };
    stricter.filter(vec![serde_json::json!({"ids": {"values": [best]}})]);
    if count(&stricter)? == 0 {
        let documents = output::count(with_all, "document");
        output::hint(format_args!(
            "the first hit lacks some of the words; --and shows the {documents} with all of them"
        ));
    }
    Ok(())
}

/// Prints what may mislead, and returns whether anything may.
pub fn warn(doubts: &Doubts) -> bool {
    let warnings: Vec<_> = doubts.warnings().collect();
    for diagnosis in &warnings {
        diagnosis.doubts().iter().for_each(output::warn);
        diagnosis.advice().iter().for_each(output::hint);
    }
    !warnings.is_empty()
}

/// Warns of each of `--fields` that is close to a mapped field. Others may be in `_source` unmapped.
pub fn warn_of_misspelt(fields: &[String], definition: &Definition) {
    let is_known = |field: &str| {
        field.contains('*')
            || ["_id", "_routing"].contains(&field)
            || definition.field_names().any(|name| {
                name.strip_prefix(field).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            })
    };
    for field in fields.iter().filter(|field| !is_known(field)) {
        if let Some(meant) = shardwell::closest_name(field, definition.field_names()) {
            output::warn(format_args!(
                "--fields names {field:?}, which is not mapped; did you mean {meant:?}?"
            ));
        }
    }
}
