//! Reads documents one after another, and in a load finds the types under which a misfit can be read.

use std::borrow::Cow;

use jiter::Jiter;

use super::definition::Definition;
use super::document::Walk;
use super::level::LevelId;
use super::seen_keys::SeenKeys;
use super::shapes::{Shapes, Trail};
use super::surrogates::mend_surrogates;
use super::survey::{Finding, Revision, Survey};
use super::values::Values;
use crate::error::{Error, ErrorKind, Result};
use crate::json::MAX_BODY_BYTES;

/// The default reads any document that an index may hold.
#[derive(Default)]
pub(crate) struct DocumentParser {
    /// Whether `""` for a date or an object is an error, as in Elasticsearch. Otherwise it is no value.
    pub refuses_blanks: bool,
    /// Only a load has one.
    pub survey: Option<Survey>,
    /// What would let the last document in, if it was refused.
    wanted: Option<Revision>,
    unescaped: Vec<u8>,
    keys: SeenKeys,
    shapes: Shapes,
    trail: Trail,
}

impl DocumentParser {
    /// For a reindex, whose documents must fit the new types as they are.
    pub fn watching(definition: &Definition) -> Self {
        Self { survey: Some(Survey::passive(definition)), ..Self::default() }
    }

    /// What has been found in the documents so far, which have made the definition this one.
    pub fn findings(&self, definition: &Definition) -> Vec<Finding> {
        self.survey.as_ref().map(|survey| survey.findings(definition)).unwrap_or_default()
    }

    /// Appends one document's values, and returns the new definition if dynamic mapping changed it.
    /// After an error, `out` is as it was.
    pub fn parse(
        &mut self,
        definition: &Definition,
        source: &str,
        out: &mut Values,
    ) -> Result<Option<Definition>> {
        let first_entry = out.entries.len();
        let extended = self.read(definition, source, out)?;
        if let Some(survey) = &mut self.survey {
            extended.iter().for_each(|extended| survey.extend(extended, true));
            survey.observe(&out.entries[first_entry..], &out.text, &out.losses);
        }
        Ok(extended)
    }

    /// The definition under which the document that [`Self::parse`] has just refused with `error` is taken.
    /// The caller must go on with it. If changing open guesses is not enough, nothing changes.
    #[cold]
    pub fn revise(&mut self, definition: &Definition, source: &str, mut error: Error) -> Result<Definition> {
        if self.wanted.is_none() {
            return Err(error);
        }
        let mut trial = Self { survey: self.survey.clone(), wanted: self.wanted.take(), ..Self::default() };
        let mut revised = definition.clone();
        // This ends, since a field goes from blank to a type and from there to text, and never back.
        while let (Some(revision), Some(survey)) = (trial.wanted.take(), &mut trial.survey) {
            revised = revision.apply(&revised)?;
            survey.revise(revision, &revised);
            match trial.read(&revised, source, &mut Values::default()) {
                Ok(_) => {
                    self.survey = trial.survey;
                    return Ok(revised);
                }
                Err(next) => error = next,
            }
        }
        Err(error)
    }

    #[inline]
    fn read(
        &mut self,
        definition: &Definition,
        source: &str,
        out: &mut Values,
    ) -> Result<Option<Definition>> {
        // Looking for broken pairs only after a failure costs sound documents nothing.
        self.walk(definition, source, out).or_else(|error| match mend_surrogates(source) {
            Cow::Owned(mended) => self.walk(definition, &mended, out),
            Cow::Borrowed(_) => Err(error),
        })
    }

    fn walk(
        &mut self,
        definition: &Definition,
        source: &str,
        out: &mut Values,
    ) -> Result<Option<Definition>> {
        if source.len() > MAX_BODY_BYTES {
            self.wanted = None;
            return Err(Error::limit("the document is larger than the limit of 100 MiB"));
        }
        let (first_entry, first_byte, first_float) = (out.entries.len(), out.text.len(), out.floats.len());
        out.first_entry = first_entry;
        let forget = |out: &mut Values| {
            out.entries.truncate(first_entry);
            out.text.truncate(first_byte);
            out.floats.truncate(first_float);
        };
        let (mut shapes, mut unescaped) =
            (std::mem::take(&mut self.shapes), std::mem::take(&mut self.unescaped));
        shapes.follow(&definition.schema);
        let changed = match self.start(definition, source, out).document_among(&shapes, &mut unescaped) {
            Some(changed) => Ok(changed),
            None => {
                forget(out);
                self.keys.start_document();
                self.trail.start();
                let mut json = Jiter::with_tape(source.as_bytes(), unescaped);
                let changed = self.start(definition, source, out).document(&mut json);
                unescaped = json.into_tape();
                if let Ok(None) = changed {
                    shapes.learn(source.as_bytes(), &self.trail, &definition.schema);
                }
                changed
            }
        };
        (self.shapes, self.unescaped) = (shapes, unescaped);
        changed.map(|changed| changed.map(|schema| definition.with_schema(schema))).map_err(|error| {
            forget(out);
            let is_limit = error.kind() == ErrorKind::LimitExceeded;
            if is_limit { error } else { error.with_kind(ErrorKind::InvalidDocument) }
        })
    }

    #[inline(always)]
    fn start<'a>(&'a mut self, definition: &'a Definition, source: &'a str, out: &'a mut Values) -> Walk<'a> {
        self.wanted = None;
        out.losses.clear();
        Walk {
            source,
            schema: Cow::Borrowed(&*definition.schema),
            settings: &definition.settings,
            refuses_blanks: self.refuses_blanks,
            survey: self.survey.as_ref(),
            wanted: &mut self.wanted,
            keys: &mut self.keys,
            out,
            level: LevelId::TOP,
            nested_objects: 0,
            trail: &mut self.trail,
        }
    }
}
