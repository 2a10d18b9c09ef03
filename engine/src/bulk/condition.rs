//! Elasticsearch's four options for a conditional write, which a bulk action and a URL both have.

use crate::error::{Error, ErrorKind, Result};
use crate::writer::{Op, VersionType};

/// The `_primary_term` of every document. An index's one copy is never replaced by another, so there is never
/// a second term.
pub const PRIMARY_TERM: u64 = 1;

/// What must hold of the stored document for a write to go ahead. The default is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WriteCondition {
    /// See [`Op::if_seq_no`].
    pub if_seq_no: Option<u64>,
    /// It holds if it is 1, the only term that an index has here.
    pub if_primary_term: Option<u64>,
    /// See [`Op::version`].
    pub version: Option<(u64, VersionType)>,
}

impl WriteCondition {
    /// From the options of these names. Those that do not go together are an error of kind
    /// [`ErrorKind::InvalidAction`].
    pub fn new(
        if_seq_no: Option<u64>,
        if_primary_term: Option<u64>,
        version: Option<u64>,
        version_type: Option<&str>,
    ) -> Result<Self> {
        let version = match (if_seq_no, version, version_type) {
            (_, None, None | Some("internal")) => None,
            (None, Some(version), Some("external" | "external_gt")) => Some((version, VersionType::External)),
            (None, Some(version), Some("external_gte")) => Some((version, VersionType::ExternalGte)),
            _ => {
                return Err(Error::new(
                    ErrorKind::InvalidAction,
                    "a conditional write takes either \"if_seq_no\", or \"version\" with the \"version_type\" external or external_gte",
                ));
            }
        };
        Ok(Self { if_seq_no, if_primary_term, version })
    }

    /// Makes a write conditional. Another primary term is an error of kind [`ErrorKind::VersionConflict`].
    pub fn impose(self, mut op: Op<'_>) -> Result<Op<'_>> {
        if let Some(term) = self.if_primary_term.filter(|&term| term != PRIMARY_TERM) {
            return Err(Error::new(
                ErrorKind::VersionConflict,
                format!(
                    "version conflict, required primary term [{term}], and the index has [{PRIMARY_TERM}]"
                ),
            ));
        }
        if let Some(seq_no) = self.if_seq_no {
            op = op.if_seq_no(seq_no);
        }
        if let Some((version, version_type)) = self.version {
            op = op.version(version, version_type);
        }
        Ok(op)
    }
}
