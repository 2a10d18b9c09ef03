//! What a reader has to tell the user, beside its records.

use std::fmt::Display;

/// Takes each notice as it comes up.
pub type Notify<'a> = &'a dyn Fn(Notice);

pub struct Notice {
    /// Whether the result may not be what the user meant. Otherwise it only explains a choice.
    pub is_warning: bool,
    pub message: String,
    pub hint: Option<String>,
}

impl Notice {
    pub(super) fn note(message: impl Display) -> Self {
        Self { is_warning: false, message: message.to_string(), hint: None }
    }

    pub(super) fn warning(message: impl Display) -> Self {
        Self { is_warning: true, ..Self::note(message) }
    }

    pub(super) fn hinted(self, hint: impl Display) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
    }
}
