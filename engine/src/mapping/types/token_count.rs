//! `token_count`: an integer, which is the number of tokens in a document's text.

use std::ops::Bound;
use std::sync::Arc;

use super::{FieldKind, Loss, Meaning, NumberType, NumericType, OptionReader};
use crate::analysis::{Analyzer, Tokens};
use crate::codec::number::{NumberKind, from_signed};
use crate::error::Result;
use crate::mapping::date::DateContext;
use crate::mapping::scan::{Scalar, ScalarKind};

#[derive(Debug)]
struct TokenCount {
    analyzer: Arc<Analyzer>,
    /// Whether tokens that a filter removed still count.
    counts_gaps: bool,
}

pub(super) fn read(options: &mut OptionReader) -> Result<FieldKind> {
    let name = options.required_string("analyzer")?;
    let analyzer = options.placed(options.settings.analyzers.analyzer(name))?;
    let counts_gaps = options.switch("enable_position_increments", true)?;
    options.read_common()?;
    Ok(FieldKind::Numbers(Arc::new(TokenCount { analyzer, counts_gaps })))
}

impl NumericType for TokenCount {
    fn name(&self) -> &'static str {
        "token_count"
    }

    fn meaning(&self) -> Meaning<'_> {
        Meaning::Number(NumberType::Integer)
    }

    fn kind(&self) -> NumberKind {
        NumberKind::Signed
    }

    fn key(&self, value: Scalar, _is_guessed: bool) -> Result<(u64, Option<Loss>)> {
        // The `null_value` is a count already.
        if value.kind == ScalarKind::Null {
            return Ok((NumberType::Integer.key(value.text, true)?, None));
        }
        let mut tokens = Tokens::default();
        self.analyzer.analyze(value.text, &mut tokens);
        tokens.check()?;
        let count = if self.counts_gaps {
            tokens.positions_used() as usize
        } else {
            tokens.spans().chunk_by(|a, b| a.position == b.position).count()
        };
        Ok((from_signed(count as i64), None))
    }

    fn takes_blank_as_null(&self, _as_elasticsearch: bool) -> bool {
        false
    }

    fn keys_between(&self, lower: Bound<&str>, upper: Bound<&str>, _: &DateContext) -> Result<(u64, u64)> {
        NumberType::Integer.keys_between(lower, upper)
    }
}
