//! The `index.blocks` settings: what an index refuses until they are lifted.

use crate::error::{Error, ErrorKind, Result};
use crate::json::Object;

/// For each kind of access, a setting that forbids it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Blocks {
    reads: Option<&'static str>,
    writes: Option<&'static str>,
    changes: Option<&'static str>,
    removal: Option<&'static str>,
}

impl Blocks {
    pub(super) fn read(settings: &mut Object) -> Result<Self> {
        let mut set = |name| Ok::<_, Error>((settings.boolean(name)? == Some(true)).then_some(name));
        let (read_only, until_removed) = (set("blocks.read_only")?, set("blocks.read_only_allow_delete")?);
        if set("blocks.metadata")?.is_some() {
            return Err(Error::unsupported("the setting index.blocks.metadata is not supported"));
        }
        Ok(Self {
            reads: set("blocks.read")?,
            writes: set("blocks.write")?.or(read_only).or(until_removed),
            changes: read_only.or(until_removed),
            removal: read_only,
        })
    }

    pub fn check_read(self) -> Result<()> {
        refuse(self.reads, "reads")
    }

    #[inline]
    pub fn check_write(self) -> Result<()> {
        refuse(self.writes, "writes")
    }

    pub fn check_change(self) -> Result<()> {
        refuse(self.changes, "changes to its definition")
    }

    pub fn check_removal(self) -> Result<()> {
        refuse(self.removal, "removal")
    }
}

#[inline]
fn refuse(setting: Option<&str>, access: &str) -> Result<()> {
    let Some(setting) = setting else { return Ok(()) };
    Err(Error::new(ErrorKind::Blocked, format!("the index is blocked for {access}"))
        .with_hint(format!("to lift the block, set index.{setting} to false")))
}
