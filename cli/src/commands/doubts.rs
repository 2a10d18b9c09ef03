//! Shows the library's diagnosis of a query, for every command that takes one.

use anyhow::{Result, bail};
use shardwell::{Definition, Diagnosis, SearchRequest, Severity, Snapshot};

use super::request::Request;
use crate::output::{self, closest, hinted};
use crate::remote::{Import, RemoteIndex};

/// Warns of what may mislead in a search, and refuses a value that no index can read. Returns whether it warned.
pub fn review(request: &SearchRequest, snapshots: &[Snapshot]) -> Result<bool> {
    let diagnoses =
        snapshots.iter().map(|snapshot| snapshot.diagnose(request)).collect::<Result<Vec<_>, _>>()?;
    if diagnoses.iter().all(|diagnosis| refuse_unreadable(diagnosis).is_err()) {
        diagnoses.iter().try_for_each(refuse_unreadable)?;
    }
    let warned: Vec<_> = diagnoses.iter().map(|diagnosis| warn(diagnosis, Severity::Warning)).collect();
    Ok(warned.contains(&true))
}

/// As [`review`], for a cluster. It has the last word: a query that shardwell cannot read, or a mapping that
/// this user may not see, is not reviewed.
pub fn review_on(index: &RemoteIndex, request: &Request) -> Result<()> {
    let names_fields = request.has_query() || request.has_aggregations();
    let Some(Ok(request)) = names_fields.then(|| request.parse()) else { return Ok(()) };
    let known =
        mapping_of(index).unwrap_or_else(|_| Import { definition: Definition::default(), gaps: Vec::new() });
    let Ok(diagnosis) = diagnose_with(&known.definition, index, &request) else { return Ok(()) };
    if known.gaps.is_empty() {
        refuse_unreadable(&diagnosis)?;
    }
    warn(&diagnosis, Severity::Warning);
    Ok(())
}

/// The doubts that a cluster's mapping raises.
pub fn diagnose_on(index: &RemoteIndex, request: &SearchRequest) -> Result<Diagnosis> {
    diagnose_with(&mapping_of(index)?.definition, index, request)
}

fn mapping_of(index: &RemoteIndex) -> Result<Import> {
    let mut blueprint = index.existing()?;
    // What is stored has no bearing on what a query means.
    blueprint.mappings.remove("_source");
    Import::of(&blueprint)
}

/// The cluster may have fields of types that `definition` cannot hold.
fn diagnose_with(definition: &Definition, index: &RemoteIndex, request: &SearchRequest) -> Result<Diagnosis> {
    let mut diagnosis = request.diagnose(index.name(), definition)?;
    if diagnosis.doubts().iter().any(|doubt| doubt.unmapped_field().is_some()) {
        let known = index.field_names()?;
        diagnosis.retain(|doubt| {
            doubt.unmapped_field().is_none_or(|name| !known.iter().any(|known| known == name))
        });
    }
    Ok(diagnosis)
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

/// Prints the doubts that weigh at least this much, and returns whether there was one.
pub fn warn(diagnosis: &Diagnosis, least: Severity) -> bool {
    let shown = at_least(diagnosis, least);
    shown.doubts().iter().for_each(output::warn);
    shown.advice().iter().for_each(output::hint);
    !shown.doubts().is_empty()
}

fn refuse_unreadable(diagnosis: &Diagnosis) -> Result<()> {
    let errors = at_least(diagnosis, Severity::Error);
    match (errors.doubts().first(), errors.advice().join("\n")) {
        (None, _) => Ok(()),
        (Some(doubt), advice) if advice.is_empty() => bail!("{doubt}"),
        (Some(doubt), advice) => Err(hinted(doubt, advice)),
    }
}

fn at_least(diagnosis: &Diagnosis, least: Severity) -> Diagnosis {
    let mut weighty = diagnosis.clone();
    weighty.retain(|doubt| doubt.severity() >= least);
    weighty
}

/// Warns of each of `--fields` that is close to a mapped field. Others may be in `_source` unmapped.
pub fn warn_of_misspelt(fields: &[String], definition: &Definition) {
    let is_known = |field: &str| {
        field.contains('*')
            || definition.field_names().any(|name| {
                name.strip_prefix(field).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
            })
    };
    for field in fields.iter().filter(|field| !is_known(field)) {
        if let Some(meant) = closest(field, definition.field_names()) {
            output::warn(format_args!(
                "--fields names {field:?}, which is not mapped; did you mean {meant:?}?"
            ));
        }
    }
}
