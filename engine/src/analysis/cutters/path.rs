//! The `path_hierarchy` tokenizer: a path and each of its ancestors, or in reverse each of its endings.

use crate::analysis::lists::{character, flag};
use crate::analysis::tokens::{Failure, Span, Tokens};
use crate::error::Result;
use crate::json::Object;

#[derive(Clone, Debug, PartialEq)]
pub(in crate::analysis) struct PathHierarchy {
    delimiter: char,
    /// Stands for the delimiter in terms.
    replacement: char,
    /// How many parts to leave out, at the end that all tokens share.
    skip: usize,
    reverse: bool,
}

impl PathHierarchy {
    pub fn read(options: &mut Object<'_>) -> Result<Self> {
        // Only the first size of a buffer that grows.
        options.count::<usize>("buffer_size")?;
        let delimiter = character(options, "delimiter")?.unwrap_or('/');
        Ok(Self {
            delimiter,
            replacement: character(options, "replacement")?.unwrap_or(delimiter),
            skip: options.count("skip")?.unwrap_or(0),
            reverse: flag(options, "reverse", false)?,
        })
    }

    pub fn tokenize(&self, text: &str, out: &mut Tokens) -> Result<(), Failure> {
        // A part begins with its delimiter, or in reverse ends with it.
        let past_delimiter = if self.reverse { self.delimiter.len_utf8() } else { 0 };
        let mut cuts = vec![0];
        cuts.extend(text.match_indices(self.delimiter).map(|(at, _)| at + past_delimiter));
        cuts.push(text.len());
        cuts.dedup();
        if self.reverse {
            cuts.reverse();
        }
        let Some([shared, others @ ..]) = cuts.get_mut(self.skip..) else { return Ok(()) };
        others.sort_unstable();

        let mut term_bytes = 0;
        for &mut other in others {
            let source = other.min(*shared)..other.max(*shared);
            term_bytes += source.len();
            if term_bytes > out.room {
                return Err(Failure::TooLarge);
            }
            out.spans.push(Span::verbatim(source, out.spans.len()));
        }
        if self.replacement != self.delimiter {
            out.rewrite(|term, replaced| {
                replaced.extend(term.chars().map(|c| if c == self.delimiter { self.replacement } else { c }));
                true
            });
        }
        Ok(())
    }
}
