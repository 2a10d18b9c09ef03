//! `keyword`: strings that are matched, sorted and counted whole.
//!
//! `wildcard` answers alike, and keeps an index of its values' trigrams, which spares a pattern most of them.

use std::borrow::Cow;
use std::sync::Arc;

use super::{FieldKind, OptionReader, TermType};
use crate::analysis::Analyzer;
use crate::error::Result;

#[derive(Clone, Debug)]
pub(crate) struct Keyword {
    name: &'static str,
    pub normalizer: Option<Arc<Analyzer>>,
    /// In UTF-16 units.
    pub ignore_above: Option<usize>,
    /// Whether `match` looks for each word of its text, and not for the whole.
    pub splits_queries: bool,
}

pub(super) fn read(options: &mut OptionReader, name: &'static str) -> Result<FieldKind> {
    Ok(FieldKind::Terms(Arc::new(read_options(options, name)?)))
}

pub(super) fn read_options(options: &mut OptionReader, name: &'static str) -> Result<Keyword> {
    options.only_defaults(&[("use_similarity", "false")])?;
    let splits_queries = options.switch("split_queries_on_whitespace", false)?;
    // A term scores a constant, so neither counts nor lengths could show.
    options.choice_or("index_options", "docs", &["freqs"])?;
    options.switch("norms", false)?;
    // As in OpenSearch, a keyword may name a similarity, and scores a constant all the same.
    options.similarity()?;
    let normalizer = options.string("normalizer", "default")?;
    let normalizer =
        options.placed(normalizer.map(|name| options.settings.analyzers.normalizer(name)).transpose())?;
    let ignore_above = options.count("ignore_above", i32::MAX.cast_unsigned())?.map(|limit| limit as usize);
    options.read_common()?;
    Ok(Keyword { name, normalizer, ignore_above, splits_queries })
}

impl Keyword {
    /// With every option at its default.
    pub(super) fn plain() -> &'static Self {
        static PLAIN: Keyword =
            Keyword { name: "keyword", normalizer: None, ignore_above: None, splits_queries: false };
        &PLAIN
    }

    pub fn normalized<'v>(&self, value: &'v str) -> Result<Cow<'v, str>> {
        self.normalizer
            .as_ref()
            .map_or(Ok(Cow::Borrowed(value)), |normalizer| Ok(normalizer.normalize(value)?.into()))
    }
}

impl TermType for Keyword {
    fn name(&self) -> &'static str {
        self.name
    }

    fn term<'v>(&self, value: &'v str) -> Result<Cow<'v, str>> {
        self.normalized(value)
    }

    fn value(&self, term: String) -> String {
        term
    }

    fn leaves_out(&self, value: &str) -> bool {
        self.ignore_above.is_some_and(|limit| is_longer(value, limit))
    }

    fn as_keyword(&self) -> Option<&Self> {
        Some(self)
    }
}

/// Whether the text has more than `limit` UTF-16 units, each of which takes one to three bytes here.
fn is_longer(text: &str, limit: usize) -> bool {
    text.len() > limit && (text.len() / 3 > limit || text.is_ascii() || text.encode_utf16().count() > limit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn length_shortcuts_agree_with_counting() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..5000 {
            let text: String =
                (0..random.usize(..6)).filter_map(|_| random.choice(['a', 'é', '木', '🦀'])).collect();
            let limit = random.usize(..10);
            assert_eq!(is_longer(&text, limit), text.encode_utf16().count() > limit, "{text:?} {limit}");
        }
    }
}
