//! For a dry run: the documents that a move would reject.

use serde::Serialize;
use serde_json::{Value, json};
use shardwell::{DocumentCheck, FieldChanges};

const NAMED: usize = 10;

/// The documents that do not fit the new mapping.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Misfits {
    /// How many there are.
    pub rejected: u64,
    /// The id of each of the first ten, and why it does not fit.
    #[serde(serialize_with = "as_objects")]
    pub rejections: Vec<(String, String)>,
}

impl Misfits {
    /// Tries a document, and returns whether it fits. `check` is missing for a mapping that only a cluster can judge.
    pub(super) fn admit(
        &mut self,
        id: &str,
        source: &str,
        fields: &FieldChanges,
        check: Option<&mut DocumentCheck>,
    ) -> bool {
        let tried =
            fields.apply(source).and_then(|source| check.map_or(Ok(()), |check| check.check(&source)));
        let Err(error) = tried else { return true };
        self.rejected += 1;
        if self.rejections.len() < NAMED {
            self.rejections.push((id.to_owned(), error.to_string()));
        }
        false
    }
}

fn as_objects<S: serde::Serializer>(
    rejections: &[(String, String)],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer
        .collect_seq(rejections.iter().map(|(id, reason)| -> Value { json!({"_id": id, "reason": reason}) }))
}
