//! `predicate_token_filter` and `condition`: a script chooses the tokens that stay, or that further filters see.

use std::mem::take;

use serde_json::json;

use crate::analysis::Utf16Offsets;
use crate::analysis::filter::Filter;
use crate::analysis::stream::{Stream, step_to, with_steps};
use crate::analysis::tokens::{Failure, Span, Tokens};
use crate::error::Result;
use crate::json::Object;
use crate::script::{NoDocument, Script};

/// A script that says yes or no to a `token`.
#[derive(Clone, Debug)]
pub(in crate::analysis) struct TokenTest(Script);

impl PartialEq for TokenTest {
    fn eq(&self, other: &Self) -> bool {
        self.0.is_same_as(&other.0)
    }
}

impl TokenTest {
    pub fn read(options: &mut Object<'_>) -> Result<Self> {
        Script::read(options.required("script")?, &["token"]).map(Self)
    }

    /// Drops the tokens that fail, and leaves holes.
    pub fn keep_passing(&self, text: &str, tokens: &mut Tokens) -> Result<(), Failure> {
        let mut verdicts = self.verdicts(text, tokens)?.into_iter();
        tokens.spans.retain(|_| verdicts.next() == Some(true));
        Ok(())
    }

    fn verdicts(&self, text: &str, tokens: &Tokens) -> Result<Vec<bool>, Failure> {
        let (mut runner, mut offsets) = (self.0.runner(), Utf16Offsets::new(text));
        let verdict = |(span, step): (Span, u32)| {
            let token = runner.import(&json!({
                "term": tokens.term(&span), "type": span.kind.name(), "keyword": span.keyword,
                "position": span.position, "positionIncrement": step, "positionLength": span.length,
                "startOffset": offsets.at(span.start as usize), "endOffset": offsets.at(span.end as usize),
            }));
            runner.set("token", token);
            let result = runner.run(&mut NoDocument)?;
            runner.truth(&result)
        };
        with_steps(tokens.spans()).map(verdict).collect::<Result<_>>().map_err(Failure::Script)
    }
}

#[derive(Debug, PartialEq)]
pub(in crate::analysis) struct Condition {
    pub test: TokenTest,
    pub chain: Vec<Filter>,
}

impl Condition {
    /// Neighbours that pass go through the chain together, so that it can join them.
    pub fn apply(&self, text: &str, tokens: &mut Tokens) -> Result<(), Failure> {
        let (verdicts, mut apart) = (self.test.verdicts(text, tokens)?, Tokens::with_room(tokens.room));
        tokens.restream(|spans, out| {
            // The steps of tokens that the chain has dropped are carried over to the next.
            let (mut start, mut pending) = (0, 0);
            for run in verdicts.chunk_by(|a, b| *a && *b) {
                pending += step_to(spans, start);
                if run[0] {
                    self.filter_run(text, &spans[start..start + run.len()], &mut apart, &mut pending, out)?;
                } else {
                    out.push(spans[start], take(&mut pending))?;
                }
                start += run.len();
            }
            out.trailing_holes += pending;
            Ok(())
        })
    }

    /// `pending` is the step to the run's first token, and becomes the holes after its last.
    fn filter_run(
        &self,
        text: &str,
        run: &[Span],
        apart: &mut Tokens,
        pending: &mut u32,
        out: &mut Stream<'_>,
    ) -> Result<(), Failure> {
        apart.begin(&run.iter().map(|span| out.term(span)).collect::<String>());
        let mut from = 0;
        for span in run {
            let (to, position) = (from + (span.to - span.from), span.position - run[0].position);
            apart.spans.push(Span { from, to, position, ..*span });
            (from, apart.positions_used) = (to, position + 1);
        }
        self.chain.iter().try_for_each(|filter| filter.apply(text, apart))?;
        let mut reached = 0;
        for result in &apart.spans {
            let step = take(pending) + result.position.saturating_sub(reached);
            out.push_term(Span { from: 0, to: 0, ..*result }, apart.term(result), step)?;
            reached = result.position;
        }
        *pending += apart.positions_used.saturating_sub(reached + 1);
        Ok(())
    }
}
