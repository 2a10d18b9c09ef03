//! Records that carry their id as `_id`, as those of MongoDB and CouchDB do. No source may have that key.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::{action, members};

const KEY: &str = "\"_id\"";

static KEY_FINDER: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(KEY));

/// A record's `_id` member.
pub struct OwnId<'a> {
    record: &'a str,
    key_at: usize,
    value: Range<usize>,
}

impl<'a> OwnId<'a> {
    pub fn find(record: &'a str) -> Option<Self> {
        KEY_FINDER.find(record.as_bytes())?;
        let value = members(record)?.remove("_id")?.get();
        let start = value.as_ptr().addr() - record.as_ptr().addr();
        let before = record[..start].trim_end().strip_suffix(':')?.trim_end().strip_suffix(KEY)?;
        Some(Self { record, key_at: before.len(), value: start..start + value.len() })
    }

    /// The id: a string or a number, also in a wrapper such as `{"$oid": …}`, or else the JSON as it is written.
    pub fn text(&self) -> Option<String> {
        let json = &self.record[self.value.clone()];
        let wrapped =
            members(json).filter(|members| members.len() == 1).and_then(|mut members| members.pop_first());
        let value = match wrapped.filter(|(key, _)| key.starts_with('$')) {
            Some((_, value)) => value,
            None => serde_json::from_str(json).ok()?,
        };
        action::text("_id", value).unwrap_or_else(|_| Some(json.to_owned()))
    }

    /// The record without the member. The rest keeps its bytes.
    pub fn removed(&self) -> String {
        let (before, after) = (&self.record[..self.key_at], &self.record[self.value.end..]);
        match after.trim_start().strip_prefix(',') {
            Some(after) => [before, after.trim_start()].concat(),
            None => [before.trim_end().trim_end_matches(','), after].concat(),
        }
    }

    pub fn renamed(&self, key: &str) -> String {
        format!("{}\"{key}\"{}", &self.record[..self.key_at], &self.record[self.key_at + KEY.len()..])
    }
}
