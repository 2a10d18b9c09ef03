//! Whether several indexes can become one: their mappings must agree, and no two may have the same document.

use std::collections::BTreeMap;

use serde_json::json;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::options::{ReindexOptions, Routing};
use crate::error::{Error, Result};
use crate::mapping::Definition;
use crate::numbering::SeqNo;
use crate::snapshot::Snapshot;
use crate::stats;

const SHARED_NAMED: usize = 10;

/// The fields of all. Where they differ in a setting or in a field's options, the first holds.
pub(super) fn union(definitions: Vec<Definition>) -> Result<Definition> {
    let mut definitions = definitions.into_iter();
    let first = definitions.next().unwrap_or_default();
    definitions.try_fold(first, |mut all, next| {
        for name in next.field_names() {
            match (all.field_type(name), next.field_type(name)) {
                // One load saw decimals, and the other did not.
                (Some("long"), Some("double")) => {
                    all =
                        all.overlaid_value(&json!({"mappings": {"properties": {name: {"type": "double"}}}}))?;
                }
                (Some("double"), Some("long")) => {}
                (Some(one), Some(other)) if one != other => {
                    return Err(Error::mapping(format!(
                        "the field {name:?} is {one} in one index and {other} in another"
                    ))
                    .with_hint(format!("choose its type, as in --type {name}=keyword")));
                }
                _ => {}
            }
        }
        let joined = next.overlaid_value(&json!({"settings": all.settings(), "mappings": all.mappings()}))?;
        Ok(joined.without_blocks())
    })
}

/// Keys are compared by a hash first, so that this takes 8 bytes for each document. Under a new routing, the
/// `rejected` documents of a sole source, in ascending order, do not count.
pub(super) fn check_disjoint(
    sources: &[Snapshot],
    options: &ReindexOptions,
    new: &Definition,
    rejected: &[SeqNo],
) -> Result<()> {
    let hash = |id: &str, key: &str| xxh3_64_with_seed(id.as_bytes(), xxh3_64(key.as_bytes()));
    let mut hashes = Vec::new();
    for_each_key(sources, options, new, rejected, |_, id, key| hashes.push(hash(id, key)))?;
    let repeated = stats::repeated(hashes);
    if repeated.is_empty() {
        return Ok(());
    }
    let (named, mut holders) = (&repeated[..repeated.len().min(SHARED_NAMED)], BTreeMap::<_, Vec<_>>::new());
    for_each_key(sources, options, new, rejected, |source, id, key| {
        if named.contains(&hash(id, key)) {
            holders.entry((id.to_owned(), key.to_owned())).or_default().push(source.name().to_owned());
        }
    })?;
    holders.retain(|_, names| names.len() > 1);
    if holders.is_empty() {
        return Ok(());
    }
    holders.values_mut().for_each(Vec::dedup);
    let shared: Vec<_> =
        holders.iter().map(|((id, _), names)| format!("{id:?} in {}", names.join(" and "))).collect();
    let more = repeated.len() - named.len();
    let more = if more > 0 { format!(", and {more} more") } else { String::new() };
    Err(Error::argument(format!(
        "several documents have the same id, and would become one: {}{more}",
        shared.join(", ")
    ))
    .with_hint("nothing was changed; delete one of each, or leave them out with --query"))
}

/// Visits the id and the new routing key of each document that would be copied. Without a key, the id is the key.
fn for_each_key(
    sources: &[Snapshot],
    options: &ReindexOptions,
    new: &Definition,
    rejected: &[SeqNo],
    mut visit: impl FnMut(&Snapshot, &str, &str),
) -> Result<()> {
    for source in sources {
        for selection in options.select(source)? {
            let mut reader = selection.view.documents();
            for doc in selection.iter()? {
                if options.routing == Routing::Kept {
                    let (id, routing) = reader.key(doc)?;
                    visit(source, id, routing.unwrap_or(id));
                    continue;
                }
                let stored = reader.get(doc)?;
                // The copy itself reports a document that gets no key.
                if let Ok(refitted) = options.refit(&stored, new)
                    && rejected.binary_search(&stored.seq).is_err()
                {
                    let document = refitted.document();
                    visit(source, document.id, document.routing.unwrap_or(document.id));
                }
            }
        }
    }
    Ok(())
}
