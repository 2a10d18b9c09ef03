//! What becomes of a document that cannot move: it is saved, or it stops the move. It is never just dropped.

use std::fmt::Display;

use shardwell::AfterReject;
use shardwell_ingest::{Exported, Observer, RejectedDocuments};

use super::options::MoveOptions;
use crate::error::{Error, ErrorKind, Result};

pub struct Rejects<'a>(Option<RejectedDocuments<'a>>);

impl<'a> Rejects<'a> {
    pub fn open(options: &MoveOptions, observer: &'a dyn Observer) -> Result<Self> {
        let file = options.rejects.as_deref().map(|path| RejectedDocuments::open(path, observer));
        Ok(Self(file.transpose()?))
    }

    pub fn keep_or_stop(&mut self, document: &Exported, why: impl Display) -> Result<AfterReject> {
        let Some(file) = &mut self.0 else {
            let error = Error::new(ErrorKind::InvalidDocument, format!("document {:?}: {why}", document.id));
            return Err(error.with_hint("--rejects FILE goes on past such documents, and saves them"));
        };
        file.keep(document, why)?;
        Ok(AfterReject::Continue)
    }
}
