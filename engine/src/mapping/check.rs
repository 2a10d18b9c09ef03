//! Trying documents against a mapping, without an index.

use super::definition::Definition;
use super::parser::DocumentParser;
use super::survey::Finding;
use super::values::Values;
use crate::error::Result;

/// Reads documents as an index would, for a dry run. Its definition grows by their new fields.
pub struct DocumentCheck {
    definition: Definition,
    parser: DocumentParser,
}

impl DocumentCheck {
    /// For an index that is made with this definition.
    pub fn new(definition: Definition) -> Self {
        Self { parser: DocumentParser::watching(&definition), definition }
    }

    /// Fails as a write of this source would.
    pub fn check(&mut self, source: &str) -> Result<()> {
        if let Some(grown) = self.parser.parse(&self.definition, source, &mut Values::default())? {
            self.definition = grown;
        }
        Ok(())
    }

    pub(crate) fn definition(&self) -> &Definition {
        &self.definition
    }

    pub(crate) fn findings(&self) -> Vec<Finding> {
        self.parser.findings(&self.definition)
    }
}
