//! Closing and opening an index, and what a closed or blocked one refuses.

use super::Writer;
use crate::error::Result;
use crate::mapping::Definition;
use crate::numbering::SeqNo;

impl Writer {
    /// Commits, and closes or opens the index. A closed one keeps its files, and refuses reads and writes of
    /// documents with [`ErrorKind::IndexClosed`](crate::ErrorKind::IndexClosed).
    pub fn set_closed(&mut self, is_closed: bool) -> Result<()> {
        self.commit_unmerged()?;
        if is_closed != self.is_closed() {
            let mut manifest = self.manifest();
            manifest.is_closed = is_closed;
            self.publish(manifest)?;
            // Whoever holds the last commit learns of this one by the next.
            self.is_dirty = true;
        }
        Ok(())
    }

    pub(crate) fn is_closed(&self) -> bool {
        self.committed.is_closed
    }

    #[inline]
    pub(super) fn check_writable(&self) -> Result<()> {
        self.committed.check_open()?;
        self.definition().options().blocks.check_write()
    }

    /// Commits a definition that was read anew, whose fields may have other ids and analyzers.
    pub(super) fn replace_definition(&mut self, definition: Definition) -> Result<()> {
        self.commit_unmerged()?;
        let (mut manifest, known) = (self.manifest(), self.shards.views().cloned().collect::<Vec<_>>());
        manifest.layout.has_late_fields |=
            self.next_seq > SeqNo::FIRST && !definition.indexes_like(self.definition());
        manifest.layout.definition = definition;
        self.adopt(manifest, &known)?;
        // It counts as a write, so that a rollback cannot undo it unnoticed.
        (self.next_seq, self.is_dirty) = (self.next_seq.next(), true);
        Ok(())
    }
}
