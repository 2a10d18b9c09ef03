//! Numbers: a column of keys that sort as the numbers do.
//!
//! There is no tree beside it. The column's blocks know their least and greatest key, so a range skips most of
//! them and scans the rest.

mod write;

pub(crate) use self::write::NumbersBuilder;
pub(super) use self::write::merge;
use super::Input;
use crate::codec::number::NumberKind;
use crate::error::Result;
use crate::structures::Column;
use crate::structures::column::ColumnData;

#[derive(Debug)]
pub(crate) struct NumbersData {
    /// That of the field when the segment was written. A guessed `long` may have become a `double` since.
    pub kind: NumberKind,
    pub column: ColumnData,
}

impl NumbersData {
    pub(super) fn fits(&self, input: Input) -> bool {
        self.column.fits(input.docs, input.file)
    }

    /// The keys, as those of the `wanted` kind that the mapping has now.
    pub fn keys<'a>(&self, input: Input<'a>, wanted: NumberKind) -> Result<Column<'a>> {
        let is_widened = (self.kind, wanted) == (NumberKind::Signed, NumberKind::Float);
        self.column.load(input.file, is_widened)
    }

    pub(super) fn stored<'a>(&self, input: Input<'a>) -> Result<Column<'a>> {
        self.keys(input, self.kind)
    }

    pub(super) fn check(&self, input: Input) -> Result<()> {
        self.stored(input)?.check(input.docs, input.file)
    }
}
