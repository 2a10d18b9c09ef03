//! The `mapping` character filter: replaces fixed strings, the longest first.

use std::collections::BTreeMap;

use aho_corasick::{AhoCorasick, MatchKind};

use super::Editor;
use crate::analysis::lists::{self, bad_rule, unescaped};
use crate::analysis::tokens::Failure;
use crate::error::{Error, Result};
use crate::json::Object;

#[derive(Debug)]
pub(in crate::analysis) struct Mapping {
    /// Each string with its replacement, in the order of the finder's patterns.
    rules: Vec<(String, String)>,
    finder: AhoCorasick,
    growth: usize,
}

impl PartialEq for Mapping {
    fn eq(&self, other: &Self) -> bool {
        self.rules == other.rules
    }
}

impl Mapping {
    pub(super) fn read(options: &mut Object<'_>) -> Result<Self> {
        let mut rules = BTreeMap::new();
        for rule in lists::required(options, "mappings")? {
            if !lists::is_rule(rule) && !rule.contains("=>") {
                continue;
            }
            let (from, to) = lists::sides(rule)?;
            if from.is_empty() {
                return Err(
                    bad_rule(rule, "nothing stands before \"=>\"").with_hint("write a space as \\u0020")
                );
            }
            if rules.insert(unescaped(from)?, unescaped(to)?).is_some() {
                return Err(bad_rule(rule, "an earlier rule replaces the same characters"));
            }
        }
        let finder = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(rules.keys())
            .map_err(|cause| Error::limit(format!("the mappings are too large: {cause}")))?;
        let growth = rules.iter().map(|(from, to)| to.len().div_ceil(from.len())).fold(1, usize::max);
        Ok(Self { rules: rules.into_iter().collect(), finder, growth })
    }

    pub(super) fn apply(&self, text: &str, editor: &mut Editor<'_>) -> Result<(), Failure> {
        let mut matches = self.finder.find_iter(text);
        matches.try_for_each(|found| editor.replace(found.range(), &self.rules[found.pattern().as_usize()].1))
    }

    pub(super) fn growth(&self) -> usize {
        self.growth
    }
}
