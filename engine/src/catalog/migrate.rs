//! Giving an index another name, and making one index of several.

use super::{Catalog, check_new_name};
use crate::error::{ErrorKind, Result};
use crate::manifest::{self, MANIFEST, Manifest};
use crate::reindex::{self, Progress, ReindexOptions, ReindexPlan, ReindexReport};
use crate::snapshot::Snapshot;
use crate::storage::Dir;

/// Where an index is built before it gets its name. No index can have this one.
const DRAFTS: &str = ".combining";

impl Catalog {
    /// Renames an index in one step, unless a writer or a reindex holds it. Its aliases follow it, and open
    /// snapshots go on working. The ids of its points in time do not.
    pub fn rename(&self, name: &str, new_name: &str) -> Result<()> {
        let (from, to) = (self.existing(name)?, self.dir.child(new_name));
        Manifest::read(&from)?
            .definition()
            .options()
            .blocks
            .check_removal()
            .map_err(|error| error.about(name))?;
        let _lock = self.lock()?;
        let before = self.tidy_aliases()?;
        check_new_name(new_name, &before)?;
        manifest::check_vacant(&to).map_err(|error| error.about(new_name))?;
        // An alias of an index that is not there is not seen, so this is right before the step and after it.
        let mut both = before.clone();
        for (alias, options) in before.of_index(name) {
            both.add(alias, new_name, options.clone());
        }
        if both != before {
            both.save(&self.dir)?;
        }
        let moved = manifest::move_index(&from, &to);
        moved.and(self.tidy_aliases().map(drop))
    }

    /// Makes the index `target` of the documents of several, as of their latest commits, and leaves them as they are.
    /// Ids, routing keys and versions carry over. It is refused if two documents would become one, or if a field has
    /// two types.
    ///
    /// `target` appears once it is whole and verified. After a crash or a full disk the same call goes on from its last
    /// checkpoint, unless a source has been written to since.
    pub fn combine(
        &self,
        expression: &str,
        target: &str,
        options: &ReindexOptions,
        mut progress: impl FnMut(Progress),
    ) -> Result<ReindexReport> {
        let (sources, options) =
            (self.whole_snapshots(expression)?, options.clone().to(self.path_for_new(target)?));
        let (draft, home) = (self.draft_of(target)?, self.dir.child(target));
        manifest::check_vacant(&home).map_err(|error| error.about(target))?;
        let report = match reindex::combine(&sources, &draft, &options, &mut progress) {
            Err(error) if !matches!(error.kind(), ErrorKind::Io | ErrorKind::Locked) => {
                // No later run could use this work.
                return self.abort_combining(target).and(Err(error));
            }
            report => report?,
        };
        let _lock = self.lock()?;
        check_new_name(target, &self.tidy_aliases()?)?;
        manifest::move_index(&draft, &home)?;
        draft.parent().remove_if_empty();
        Ok(report)
    }

    /// What [`Self::combine`] would do. It changes nothing.
    pub fn plan_combining(
        &self,
        expression: &str,
        target: &str,
        options: &ReindexOptions,
    ) -> Result<ReindexPlan> {
        reindex::plan(&self.whole_snapshots(expression)?, &options.clone().to(self.path_for_new(target)?))
    }

    /// Discards what an interrupted [`Self::combine`] has left, and returns whether there was anything.
    pub fn abort_combining(&self, target: &str) -> Result<bool> {
        let draft = self.draft_of(target)?;
        let is_there = draft.has(MANIFEST);
        if is_there {
            manifest::remove_index(&draft)?;
        }
        draft.parent().remove_if_empty();
        Ok(is_there)
    }

    fn draft_of(&self, target: &str) -> Result<Dir> {
        self.path_for_new(target).map(|_| self.dir.child(DRAFTS).child(target))
    }

    fn whole_snapshots(&self, expression: &str) -> Result<Vec<Snapshot>> {
        let indexes = self.resolve_indexes(expression, super::Leniency::default().allow_no_indices(false))?;
        indexes.iter().try_for_each(|index| index.check_whole("a reindex"))?;
        indexes.iter().map(|index| self.open(&index.name)?.snapshot()).collect()
    }
}
