//! Holds one value, pattern or range against the fields that it is searched in.

use std::ops::Bound;

use super::doubt::{Doubt, DoubtKind, Severity};
use super::{Examiner, near, ordering, scalars, words};
use crate::error::Result;
use crate::mapping::{Field, Meaning};
use crate::query::string::{Leaf, escaped, quoted};

/// A leaf of a query, and where it is searched.
pub(super) struct Subject<'a> {
    pub fields: Vec<&'a Field>,
    /// Whether its author named the one field. Otherwise the fields are the default ones, or a pattern's.
    pub is_named: bool,
    pub leaf: &'a Leaf,
    /// The value as it stands in a query string.
    pub spelling: Option<&'a str>,
    /// Whether one of a value's words is enough for a match.
    pub takes_any_word: bool,
    /// How a message refers to it.
    pub clause: &'a str,
}

/// A doubt about a leaf, with the field and the value that would settle it.
pub(super) struct Verdict {
    pub doubt: Doubt,
    /// `None` keeps the field.
    pub field: Option<String>,
    /// In Lucene's syntax.
    pub value: Option<String>,
}

impl<'a> Subject<'a> {
    /// A leaf that came from JSON or a builder.
    pub fn structured(field: &'a Field, leaf: &'a Leaf, clause: &'a str) -> Self {
        Self { fields: vec![field], is_named: true, leaf, spelling: None, takes_any_word: true, clause }
    }

    pub fn named_field(&self) -> Option<&'a Field> {
        self.fields.first().copied().filter(|_| self.is_named)
    }

    pub fn verdict(&self, kind: DoubtKind, severity: Severity, problem: &str) -> Verdict {
        let doubt = Doubt::new(kind, severity, format!("in {}, {problem}", self.clause));
        Verdict { doubt, field: None, value: None }
    }
}

impl Verdict {
    pub fn advising(self, advice: impl Into<String>) -> Self {
        Self { doubt: self.doubt.advising(advice), ..self }
    }

    pub fn settled_by(self, value: Option<String>) -> Self {
        Self { value, ..self }
    }

    /// Settles it by searching another field. A structured query gets no suggestion, so the advice names it.
    pub fn moved_to(self, field: &Field, value: Option<String>) -> Self {
        let advice = format!("{:?} holds each value whole", field.name);
        Self { field: Some(field.name.clone()), value, ..self.advising(advice) }
    }
}

pub(super) fn check(examiner: Examiner, subject: &Subject) -> Result<Option<Verdict>> {
    if examiner.seeks_near_words {
        return near::check(examiner, subject);
    }
    match (subject.named_field().map(|field| (field, field.meaning())), subject.leaf) {
        (Some((field, Meaning::Date(format, _))), _) => Ok(scalars::check_date(subject, field, format)),
        (Some((_, Meaning::Number(_) | Meaning::Boolean | Meaning::Coded(_))), _) => Ok(None),
        (Some((_, Meaning::Points | Meaning::Shapes)), _) => Ok(None),
        (Some((_, Meaning::Ranges(_) | Meaning::Features(_) | Meaning::Opaque)), _) => Ok(None),
        (_, Leaf::Range(lower, upper)) => ordering::check(examiner, subject, lower, upper),
        _ => words::check(examiner, subject),
    }
}

/// The verdict on a leaf that its field refuses for this reason.
pub(super) fn unreadable(subject: &Subject, severity: Severity, problem: &str) -> Verdict {
    let verdict = subject.verdict(DoubtKind::UnreadableValue, severity, problem);
    match subject.named_field() {
        Some(field) => scalars::respell(verdict, field, subject.leaf),
        None => verdict,
    }
}

/// The multi-field that holds a text field's values whole.
pub(super) fn keyword_twin<'a>(examiner: Examiner<'a>, text: &Field) -> Option<&'a Field> {
    let is_twin =
        |field: &&Field| field.is_keyword() && field.source_path == text.source_path && field.is_kept();
    examiner.definition.fields().iter().find(is_twin)
}

/// A range in Lucene's syntax.
pub(super) fn range_spelling(lower: &Bound<String>, upper: &Bound<String>) -> String {
    let end = |bound: &Bound<String>| match bound {
        Bound::Unbounded => "*".to_owned(),
        Bound::Included(text) | Bound::Excluded(text) if text.contains([' ', ']', '}', '\\', '"']) => {
            quoted(text)
        }
        Bound::Included(text) | Bound::Excluded(text) => text.clone(),
    };
    match (lower, upper) {
        (Bound::Included(text), Bound::Unbounded) => escaped(&format!(">={text}")),
        (Bound::Excluded(text), Bound::Unbounded) => escaped(&format!(">{text}")),
        (Bound::Unbounded, Bound::Included(text)) => escaped(&format!("<={text}")),
        (Bound::Unbounded, Bound::Excluded(text)) => escaped(&format!("<{text}")),
        _ => {
            let opening = if matches!(lower, Bound::Excluded(_)) { '{' } else { '[' };
            let closing = if matches!(upper, Bound::Excluded(_)) { '}' } else { ']' };
            format!("{opening}{} TO {}{closing}", end(lower), end(upper))
        }
    }
}

pub(super) fn text_of(bound: &Bound<String>) -> Option<&str> {
    match bound {
        Bound::Included(text) | Bound::Excluded(text) => Some(text),
        Bound::Unbounded => None,
    }
}
