//! A query string as its author sees it: groups of parts, each with its place in the text.
//!
//! The parser joins plain words into runs, as Lucene does. Here each word is a part again, since one of them
//! may be a misspelt operator or half of a field's name.

use std::borrow::Cow;
use std::ops::Range;

use super::doubt::Doubt;
use crate::query::options::Operator;
use crate::query::string::{Clause, Extent, Leaf, Occur, Syntax, words_in};

pub(super) struct Part<'q> {
    /// The `AND` or `OR` before it.
    pub conjunction: Option<Operator>,
    pub modifier: Option<Occur>,
    pub extent: Extent,
    /// Its own field, or that of a group around it.
    pub field: Option<&'q str>,
    /// `None` for parentheses, whose parts are a group of their own.
    pub leaf: Option<Cow<'q, Leaf>>,
}

impl Part<'_> {
    pub fn names_field(&self) -> bool {
        self.extent.name < self.extent.value.start
    }

    /// Its text, if it is a word with nothing attached: no field of its own, no sign.
    pub fn plain_word(&self) -> Option<&str> {
        match self.leaf.as_deref() {
            Some(Leaf::Words(word)) if self.extent.start == self.extent.value.start => Some(word),
            _ => None,
        }
    }
}

/// Several plain words in a field's parentheses. Only a text field takes them one by one.
pub(super) struct Run<'q> {
    pub field: &'q str,
    pub text: &'q str,
    pub span: Range<usize>,
}

#[derive(Default)]
pub(super) struct Outline<'q> {
    /// The whole query, and each pair of parentheses.
    pub groups: Vec<Vec<Part<'q>>>,
    pub runs: Vec<Run<'q>>,
}

impl<'q> Outline<'q> {
    pub fn of(text: &str, syntax: &'q Syntax) -> Self {
        let mut outline = Self::default();
        if let Syntax::Clauses(clauses) = syntax {
            outline.add_group(text, clauses);
        }
        outline
    }

    pub fn parts(&self) -> impl Iterator<Item = &Part<'q>> {
        self.groups.iter().flatten()
    }

    fn add_group(&mut self, text: &str, clauses: &'q [Clause]) {
        let mut parts = Vec::new();
        for clause in clauses {
            let part = |field, leaf| {
                let (conjunction, modifier) = (clause.conjunction, clause.modifier);
                Part { conjunction, modifier, extent: clause.extent.clone(), field, leaf }
            };
            match unboosted(&clause.syntax) {
                Syntax::Leaf { field, leaf: Leaf::Words(words) } if clause.is_run => {
                    let (field, span) = (field.as_deref(), clause.extent.value.clone());
                    parts.extend(words_in(text, span.clone()).map(|(span, word)| Part {
                        extent: Extent::of_word(span),
                        ..part(field, Some(Cow::Owned(Leaf::Words(word))))
                    }));
                    self.runs.extend(field.map(|field| Run { field, text: words, span }));
                }
                Syntax::Leaf { field, leaf } => parts.push(part(field.as_deref(), Some(Cow::Borrowed(leaf)))),
                Syntax::Clauses(inner) => {
                    self.add_group(text, inner);
                    parts.push(part(
                        field_of_group(inner).filter(|_| clause.extent.name < clause.extent.value.start),
                        None,
                    ));
                }
                Syntax::All | Syntax::Boost(..) | Syntax::Steps(_) => {}
            }
        }
        self.groups.push(parts);
    }
}

fn unboosted(syntax: &Syntax) -> &Syntax {
    match syntax {
        Syntax::Boost(inner, _) => unboosted(inner),
        syntax => syntax,
    }
}

/// The parser hands a group's field down to its leaves.
fn field_of_group(clauses: &[Clause]) -> Option<&str> {
    match unboosted(&clauses.first()?.syntax) {
        Syntax::Leaf { field, .. } => field.as_deref(),
        Syntax::Clauses(inner) => field_of_group(inner),
        _ => None,
    }
}

/// A doubt about a stretch of a query string.
pub(super) struct Finding {
    pub doubt: Doubt,
    pub span: Range<usize>,
    /// What would settle it, in the stretch's place.
    pub replacement: Option<String>,
}
