//! `rank_feature` and `rank_features`: positive numbers that a query turns into scores.
//!
//! As in Lucene, a value keeps nine significant bits, which makes a code of sixteen. A term is a feature's name
//! and a code, so a query computes one score for each distinct value and not for each document.

use std::sync::Arc;

use super::{FieldKind, Meaning, OptionReader, TakeTerm, WholeType, key_prefix};
use crate::error::{Error, Result};
use crate::mapping::whole::Whole;

/// The bits of an `f32` that a code leaves out.
const DROPPED_BITS: u32 = 15;

#[derive(Debug)]
pub(crate) struct Features {
    /// Whether a value is an object of named features. Otherwise it is one feature, whose name is empty.
    pub are_named: bool,
    /// If not, the inverse of each value is stored.
    pub raise_scores: bool,
}

pub(super) fn read(options: &mut OptionReader, are_named: bool) -> Result<FieldKind> {
    options.only_defaults(&[("index", "true"), ("doc_values", "false")])?;
    let raise_scores = options.switch("positive_score_impact", true)?;
    (options.common.indexed, options.common.has_keys) = (true, are_named);
    Ok(FieldKind::Whole(Arc::new(Features { are_named, raise_scores })))
}

impl WholeType for Features {
    fn name(&self) -> &'static str {
        if self.are_named { "rank_features" } else { "rank_feature" }
    }

    fn meaning(&self) -> Meaning<'_> {
        Meaning::Features(self)
    }

    fn terms(&self, value: &Whole, take: TakeTerm) -> Result<()> {
        let mut seen = hashbrown::HashSet::new();
        let mut feature = |name: &str, value: &Whole| match value.is_null() {
            true => Ok(()),
            false if name.contains('\0') => Err(Error::document("a name cannot hold the character NUL")),
            false if !seen.insert(name.to_owned()) => Err(Error::document("a feature takes only one value")),
            false => take(&format!("{}{:04x}", key_prefix(name), self.code(value)?)),
        };
        value.for_each(&mut |value| {
            if !self.are_named {
                return feature("", value);
            }
            value.members("an object of numbers")?.iter().try_for_each(|(name, value)| feature(name, value))
        })
    }
}

impl Features {
    fn code(&self, value: &Whole) -> Result<u32> {
        const EXPECTED: &str = "a number above zero";
        let number = value.scalar(EXPECTED)?.text.parse::<f32>().ok();
        let stored = number.map(|number| if self.raise_scores { number } else { 1.0 / number });
        let stored = stored.filter(|stored| stored.is_normal() && *stored > 0.0);
        Ok(stored.ok_or_else(|| value.is_not(EXPECTED))?.to_bits() >> DROPPED_BITS)
    }

    /// The code in what follows a feature's name in a term.
    pub fn code_in(digits: &[u8]) -> Option<u16> {
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    }

    pub fn value_of(code: u16) -> f32 {
        f32::from_bits(u32::from(code) << DROPPED_BITS)
    }
}
