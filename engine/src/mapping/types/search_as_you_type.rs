//! `search_as_you_type`: text with parts that hold its runs of two to four words, as `title._2gram` and so on.
//!
//! A cluster also indexes every prefix of those. Here a prefix is a walk through the dictionary.

use std::sync::Arc;

use super::options::Part;
use super::{FieldKind, OptionReader, TextField, text};
use crate::error::{Error, Result};
use crate::mapping::field::Role;

const DEFAULT_SHINGLE: u32 = 3;
/// The longest prefix that a cluster indexes.
const MAX_PREFIX_CHARS: usize = 20;

pub(super) fn read(options: &mut OptionReader) -> Result<FieldKind> {
    let words = text::read_scored(options, "search_as_you_type")?;
    let words = TextField { full_prefixes: Some(1..=MAX_PREFIX_CHARS), ..words };
    let largest = options.count("max_shingle_size", DEFAULT_SHINGLE)?.unwrap_or(DEFAULT_SHINGLE) as usize;
    if !(2..=4).contains(&largest) {
        return options.placed(Err(Error::mapping("max_shingle_size is from 2 to 4")));
    }
    for size in 2..=largest {
        let shingles = TextField {
            analyzer: Arc::new(words.analyzer.with_shingles(size)),
            search_analyzer: Arc::new(words.search_analyzer.with_shingles(size)),
            quote_analyzer: Arc::new(words.quote_analyzer.with_shingles(size)),
            ..words.clone()
        };
        let (suffix, kind) = (format!("._{size}gram"), FieldKind::Text(shingles));
        options.common.parts.push(Part { suffix, role: Role::Part, kind });
    }
    Ok(FieldKind::Text(TextField { largest_shingle: largest, ..words }))
}
