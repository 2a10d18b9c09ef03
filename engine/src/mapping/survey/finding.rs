//! What a load has to say of its fields.

/// Something about a field's values that searches would not show. See [`Writer::findings`](crate::Writer::findings).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Finding {
    /// The field's dotted name.
    pub field: String,
    /// What was found.
    pub kind: FindingKind,
    /// What it is and what follows from it, as a sentence that names the field.
    pub message: String,
    /// The ways to mend it by a reindex: none, one, or two if the values can be read in two ways.
    pub remedies: Vec<Remedy>,
}

/// The kinds of [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum FindingKind {
    /// The field became text, because its values are of several types.
    MixedTypes,
    /// The field is text, and its values are numbers in quotes.
    NumbersAsText,
    /// The field is text, and its values are dates.
    DatesAsText,
    /// A keyword field left out values that are longer than its `ignore_above`.
    LongValues,
    /// A date field dropped fractions of a millisecond.
    SubMillisecond,
    /// A date field took small numbers, such as seconds, as milliseconds since 1970.
    SmallTimestamps,
    /// A boolean field took empty strings as false.
    BlankBooleans,
}

/// A change of mapping that mends a [`Finding`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Remedy {
    /// What it is for, such as "to make it a date".
    pub purpose: String,
    /// The JSON for [`ReindexOptions::body`](crate::ReindexOptions::body).
    pub body: String,
}

impl Remedy {
    pub(super) fn new(purpose: impl Into<String>, field: &str, mapping: serde_json::Value) -> Self {
        Self { purpose: purpose.into(), body: super::body_with(field, mapping).to_string() }
    }
}
