//! The `multiplexer` filter: each token goes through several chains of filters, and all results are kept.

use super::select::drop_repeats;
use crate::analysis::filter::Filter;
use crate::analysis::stream::with_steps;
use crate::analysis::tokens::{Failure, Span, Tokens};

/// The chain that keeps the original token is an empty one.
#[derive(Debug, PartialEq)]
pub(in crate::analysis) struct Multiplexer {
    pub chains: Vec<Vec<Filter>>,
}

impl Multiplexer {
    pub fn apply(&self, text: &str, tokens: &mut Tokens) -> Result<(), Failure> {
        let mut alone = Tokens::with_room(tokens.room);
        tokens.restream(|spans, out| {
            // The steps of tokens that no chain has kept are carried over to the next.
            let mut pending = 0;
            for (span, step) in with_steps(spans) {
                pending += step;
                for chain in &self.chains {
                    alone.begin(out.term(&span));
                    alone.spans.push(Span { from: 0, to: span.to - span.from, position: 0, ..span });
                    alone.positions_used = 1;
                    chain.iter().try_for_each(|filter| filter.apply(text, &mut alone))?;
                    for (index, (result, step)) in with_steps(&alone.spans).enumerate() {
                        let step = if index == 0 { std::mem::take(&mut pending) } else { step };
                        out.push_term(
                            Span { from: span.from, to: span.to, ..result },
                            alone.term(&result),
                            step,
                        )?;
                    }
                }
            }
            out.trailing_holes += pending;
            Ok(())
        })?;
        drop_repeats(true, tokens)
    }

    /// See [`Filter::growth`].
    pub fn growth(&self) -> usize {
        let of_chain = |chain: &Vec<Filter>| chain.iter().map(Filter::growth).fold(1, usize::saturating_mul);
        self.chains.iter().map(of_chain).fold(1, usize::saturating_add)
    }
}
