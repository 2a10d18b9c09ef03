//! What a load learns of its fields while it parses: which guessed types must change, and what to tell the user.
//!
//! A guess is *open* until the commit. A value that an open guess does not fit asks for a [`Revision`], where
//! otherwise its document would be rejected. All of this runs in write order, on the writer's thread.

mod finding;
mod lookalike;
mod loss;
mod spellings;

use hashbrown::HashMap;
use serde_json::{Value, json};

pub use self::finding::{Finding, FindingKind, Remedy};
use self::lookalike::Lookalike;
use super::definition::Definition;
use super::dynamic::{Guess, keyword_multi_field};
use super::field::{Field, FieldId, Origin};
use super::types::Loss;
use super::values::{Entry, FieldValue};
use crate::error::Result;
use crate::json::brief;

/// Another type for a field whose guess is open.
#[derive(Clone)]
pub(super) struct Revision {
    field: String,
    mapping: Value,
    /// The type that the field had, and the value that did not fit it.
    conflict: Option<(&'static str, String)>,
}

impl Revision {
    /// To text, which takes any value.
    pub fn to_text(field: &Field, misfit: &str, survey: Option<&Survey>) -> Self {
        let conflict = Some((field.type_name(), brief(&misfit)));
        let mapping = json!({"type": "text", "fields": {"keyword": keyword_multi_field()}});
        Self { field: field.name.clone(), mapping: Survey::analyzed(survey, mapping), conflict }
    }

    /// To the type of the first value after nothing but empty strings.
    pub fn after_blanks(field: &Field, guess: Guess) -> Self {
        Self { field: field.name.clone(), mapping: guess.mapping(), conflict: None }
    }

    /// The definition with this change. Its fields have other ids.
    pub fn apply(&self, definition: &Definition) -> Result<Definition> {
        let revised = definition.overlaid_value(&body_with(&self.field, self.mapping.clone()))?;
        let Some(field) = revised.field(&self.field) else { return Ok(revised) };
        let mut schema = (*revised.schema).clone();
        schema.field_mut(field.id).origin = Origin::Dynamic;
        Ok(revised.with_schema(schema.into()))
    }
}

fn body_with(field: &str, mapping: Value) -> Value {
    json!({"mappings": {"properties": {field: mapping}}})
}

#[derive(Clone, Default)]
pub(crate) struct Survey {
    /// By field id.
    fields: Vec<Watch>,
    /// Whether it only counts losses, and leaves every guess as it is.
    is_passive: bool,
    /// For the text that dynamic mapping finds, in place of the index's default.
    pub text_analyzer: Option<String>,
}

#[derive(Clone, Default)]
struct Watch {
    name: String,
    is_open: bool,
    /// Whether it is text only because all its values so far are empty strings.
    is_blank: bool,
    /// For guessed text, while it may be something else.
    lookalike: Option<Box<Lookalike>>,
    conflict: Option<(&'static str, String)>,
    losses: [u64; Loss::ALL.len()],
}

impl Survey {
    /// For documents that were taken once already, and now meet other types.
    pub fn passive(definition: &Definition) -> Self {
        let mut survey = Self { is_passive: true, ..Self::default() };
        survey.extend(definition, false);
        survey
    }

    /// A guessed mapping, with the load's analyzer if it is text.
    pub(super) fn analyzed(survey: Option<&Self>, mut mapping: Value) -> Value {
        if let Some(analyzer) = survey.and_then(|survey| survey.text_analyzer.as_deref())
            && mapping["type"] == "text"
        {
            mapping["analyzer"] = analyzer.into();
        }
        mapping
    }

    /// Takes in the fields that the definition has gained.
    pub fn extend(&mut self, definition: &Definition, are_guesses: bool) {
        let are_guesses = are_guesses && !self.is_passive;
        let watch = |field: &Field| {
            let is_guessed_text = are_guesses && field.origin != Origin::Declared && field.is_text();
            Watch {
                name: field.name.clone(),
                is_open: are_guesses && !field.is_templated,
                is_blank: is_guessed_text,
                lookalike: is_guessed_text.then(|| Box::new(Lookalike::new())),
                ..Watch::default()
            }
        };
        let known = self.fields.len();
        self.fields.extend(definition.fields().iter().skip(known).map(watch));
    }

    /// Makes every guess so far final.
    pub fn close(&mut self) {
        self.fields.iter_mut().for_each(|watch| (watch.is_open, watch.is_blank) = (false, false));
    }

    /// A field that is not known yet is one that the current document has added.
    pub(super) fn is_open(&self, id: FieldId) -> bool {
        !self.is_passive && self.fields.get(id as usize).is_none_or(|watch| watch.is_open)
    }

    #[inline]
    pub(super) fn is_blank(&self, id: FieldId) -> bool {
        self.fields.get(id as usize).is_some_and(|watch| watch.is_blank)
    }

    /// Follows the fields to their ids in `revised`, which the revision has made.
    pub(super) fn revise(&mut self, revision: Revision, revised: &Definition) {
        let mut old: HashMap<_, _> = self.fields.drain(..).map(|watch| (watch.name.clone(), watch)).collect();
        let fresh = |name: &str| Watch { name: name.to_owned(), is_open: true, ..Watch::default() };
        let Revision { field, conflict, .. } = revision;
        // The misfit may be a date too, in a spelling that another format reads.
        let lookalike = matches!(conflict, Some(("date", _))).then(|| Box::new(Lookalike::new()));
        old.insert(field.clone(), Watch { conflict, lookalike, ..fresh(&field) });
        let names = revised.fields().iter().map(|field| field.name.as_str());
        self.fields.extend(names.map(|name| old.remove(name).unwrap_or_else(|| fresh(name))));
    }

    /// Looks at the values of a document that was taken. `text` holds their strings.
    #[inline]
    pub(super) fn observe(&mut self, values: &[Entry], text: &str, losses: &[(FieldId, Loss)]) {
        for &(id, loss) in losses {
            self.fields[id as usize].losses[loss as usize] += 1;
        }
        for &Entry { field, value, .. } in values {
            let FieldValue::Text { from, to } = value else { continue };
            let watch = &mut self.fields[field as usize];
            if let Some(lookalike) = watch.lookalike.as_mut().filter(|_| from < to) {
                watch.is_blank = false;
                lookalike.add(&text[from as usize..to as usize]);
                watch.lookalike.take_if(|lookalike| lookalike.is_plain_text());
            }
        }
    }

    /// By kind, and then in the order of the fields.
    pub fn findings(&self, definition: &Definition) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (watch, field) in self.fields.iter().zip(definition.fields()) {
            let lookalike = watch.lookalike.as_ref().and_then(|lookalike| lookalike.finding(&field.name));
            findings.extend(match &watch.conflict {
                Some((was, misfit)) => {
                    let dates = lookalike.filter(|finding| finding.kind == FindingKind::DatesAsText);
                    let remedies = dates.map(|finding| finding.remedies).unwrap_or_default();
                    Some(Finding { remedies, ..mixed_types(field, was, misfit) })
                }
                None => lookalike,
            });
            let losses = Loss::ALL.into_iter().zip(watch.losses).filter(|&(_, count)| count > 0);
            findings.extend(losses.filter_map(|(loss, count)| loss::finding(loss, count, field, definition)));
        }
        findings.sort_by_key(|finding| finding.kind);
        findings
    }
}

fn mixed_types(field: &Field, was: &str, misfit: &str) -> Finding {
    let message = format!(
        "the field {:?} is text, because {misfit:?} does not fit {was}, the type of its first value: ranges and sorts compare its values as words",
        field.name
    );
    Finding { field: field.name.clone(), kind: FindingKind::MixedTypes, message, remedies: Vec::new() }
}
