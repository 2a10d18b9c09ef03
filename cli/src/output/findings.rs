//! Telling the user what a load has noticed in its files and its fields.

use shardwell::Finding;
use shardwell_ingest::is_worth_telling;

use super::message::{hint, warn};
use super::text::{count, shell_word};

/// Fields that are told of in full, for each kind of finding. The rest are only named.
const TOLD_IN_FULL: usize = 5;

/// `reindex` is the command that reindexes the index, if it outlives the load.
pub fn tell(findings: &[Finding], key_fields: &[String], reindex: Option<&str>) {
    let findings: Vec<_> = findings.iter().filter(|finding| is_worth_telling(finding, key_fields)).collect();
    for alike in findings.chunk_by(|one, other| one.kind == other.kind) {
        let (told, named) = alike.split_at(alike.len().min(TOLD_IN_FULL));
        for finding in told {
            warn(&finding.message);
            for (remedy, reindex) in finding.remedies.iter().filter_map(|remedy| Some((remedy, reindex?))) {
                let (purpose, body) = (&remedy.purpose, shell_word(&remedy.body));
                hint(format_args!("{purpose}, run: printf %s {body} | {reindex} --body -"));
            }
        }
        if !named.is_empty() {
            let names: Vec<_> = named.iter().map(|finding| finding.field.as_str()).collect();
            warn(format_args!("likewise {}: {}", count(names.len() as u64, "more field"), names.join(", ")));
        }
    }
}
