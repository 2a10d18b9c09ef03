//! What a load did, for people.

use shardwell_ingest::Summary;

use super::text::{count, duration, number, safe};

/// About three lines of them. `mapping` shows the rest.
const SHOWN_FIELDS: usize = 24;

pub fn load_summary(summary: &Summary, is_followed: bool) -> String {
    let mut text = format!("{}: {} in {}.", safe(&summary.index), counts(summary), duration(summary.took));
    if !summary.new_fields.is_empty() {
        text += &format!("\nNew fields: {}.", safe(&fields(&summary.new_fields)));
    }
    if summary.unparsed > 0 {
        text +=
            &format!("\n{} did not parse, and went whole into \"message\".", count(summary.unparsed, "line"));
    }
    if summary.generated_ids > 0 && !is_followed {
        text += "\nIds were generated, so loading the same again adds copies; --id-field takes them from a field.";
    }
    if !summary.rejects.is_empty() {
        text += &format!("\nThe rejected documents are in {}.", safe(&summary.rejects.join(", ")));
    }
    text
}

fn counts(summary: &Summary) -> String {
    let rare =
        [(summary.deleted, "deleted"), (summary.unchanged, "unchanged"), (summary.not_found, "not found")];
    let mut counts = vec![(summary.created, "created"), (summary.updated, "updated")];
    counts.extend(rare.into_iter().filter(|&(documents, _)| documents > 0));
    counts.push((summary.rejected, "rejected"));
    let counts: Vec<_> =
        counts.iter().map(|&(documents, what)| format!("{} {what}", number(documents))).collect();
    counts.join(", ")
}

fn fields(fields: &[(String, String)]) -> String {
    let mut shown: Vec<_> =
        fields.iter().take(SHOWN_FIELDS).map(|(name, kind)| format!("{name} ({kind})")).collect();
    if fields.len() > SHOWN_FIELDS {
        shown.push(format!("and {}", count((fields.len() - SHOWN_FIELDS) as u64, "other")));
    }
    shown.join(", ")
}
