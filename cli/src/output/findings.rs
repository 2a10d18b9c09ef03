//! Telling the user what a load has noticed in its files and its fields.

use shardwell::{Finding, FindingKind};
use shardwell_ingest::Options;

use super::message::{hint, warn};
use super::text::{count, shell_word};

/// Fields that are told of in full, for each kind of finding. The rest are only named.
const TOLD_IN_FULL: usize = 5;

/// `reindex` is the command that reindexes the index, if it outlives the load.
pub fn tell(findings: &[Finding], options: &Options, reindex: Option<&str>) {
    // A key is a name, even if it is made of digits.
    let is_id = |field: &str| field.eq_ignore_ascii_case("id");
    let is_key = |field: &String| {
        [&options.id_field, &options.routing_field].into_iter().flatten().any(|key| key == field)
    };
    let matters = |finding: &&Finding| {
        finding.kind != FindingKind::NumbersAsText || !is_key(&finding.field) && !is_id(&finding.field)
    };
    let findings: Vec<_> = findings.iter().filter(matters).collect();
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
