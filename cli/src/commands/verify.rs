//! `shardwell verify`.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Map, Value, json};
use shardwell::{Index, Salvage, Verification};

use super::{Context, status};
use crate::backend::Directory;
use crate::output::{self, bytes, count, number, safe};

/// Read a whole index and name any damaged files
#[derive(clap::Args)]
#[command(after_help = "The exit status is 1 if there is damage.

Examples:
  shardwell verify books
  shardwell verify books --salvage books-saved")]
pub struct Args {
    /// The index, an alias, a list a,b or a pattern logs-*
    index: String,

    /// Copy the documents of the undamaged segments into a new index of this name
    #[arg(long, value_name = "TARGET")]
    salvage: Option<String>,
}

/// What was found in one index.
struct Checked<'a> {
    index: Index,
    found: Verification,
    /// The new index's name, and what it got.
    salvage: Option<(&'a str, Salvage)>,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let spinner = output::spinner("Verifying");
    let all = check(&context.directory(), &args)?;
    drop(spinner);

    let are_sound = all.iter().all(Checked::is_sound);
    let reply = match all.as_slice() {
        [only] => only.json(),
        several => {
            let by_name: Map<_, _> =
                several.iter().map(|one| (one.index.name().to_owned(), one.json())).collect();
            json!({"ok": are_sound, "indices": by_name})
        }
    };
    context.print(&reply, || {
        let lines = all.iter().flat_map(Checked::lines);
        lines.map(|line| safe(&line).into_owned()).collect::<Vec<_>>().join("\n")
    })?;
    for damaged in all.iter().filter(|checked| !checked.is_sound()) {
        damaged.report(context);
    }
    Ok(status(are_sound))
}

/// A salvage has one target, so it takes one index.
fn check<'a>(directory: &Directory, args: &'a Args) -> Result<Vec<Checked<'a>>> {
    let verify = |index: Index| Ok(Checked { found: index.verify()?, index, salvage: None });
    let Some(target) = &args.salvage else {
        return directory
            .resolve(&args.index)?
            .iter()
            .map(|name| verify(directory.open_one(name)?))
            .collect();
    };
    let (index, path) = (directory.open_one(&args.index)?, directory.path_for_new(target)?);
    let mut checked = verify(index)?;
    checked.salvage = Some((target, checked.index.salvage(path)?));
    Ok(vec![checked])
}

impl Checked<'_> {
    fn is_sound(&self) -> bool {
        self.found.damage.is_empty()
    }

    fn json(&self) -> Value {
        let Verification { docs, files, bytes, damage, .. } = &self.found;
        let damage: Vec<_> = damage
            .iter()
            .map(|damage| json!({"file": damage.file.to_string_lossy(), "problem": damage.problem}))
            .collect();
        let mut reply =
            json!({"ok": self.is_sound(), "docs": docs, "files": files, "bytes": bytes, "damage": damage});
        if let Some((target, salvage)) = &self.salvage {
            reply["salvage"] = json!({"index": target, "saved": salvage.saved, "lost": salvage.lost});
        }
        reply
    }

    fn lines(&self) -> Vec<String> {
        let found = &self.found;
        let mut lines: Vec<_> = found
            .damage
            .iter()
            .map(|damage| format!("{}: {}", damage.file.display(), damage.problem))
            .collect();
        if self.is_sound() {
            let (docs, files) = (count(found.docs, "document"), count(found.files, "file"));
            lines.push(format!("{} is sound: {docs} in {files}, {}.", self.index.name(), bytes(found.bytes)));
        }
        if let Some((target, salvage)) = &self.salvage {
            let (saved, lost) = (count(salvage.saved, "document"), number(salvage.lost));
            lines.push(format!("Saved {saved} in {target}; {lost} lost."));
        }
        lines
    }

    fn report(&self, context: &Context) {
        let (name, files) = (self.index.name(), count(self.found.damage.len() as u64, "damaged file"));
        output::report(&anyhow::anyhow!("index {name:?} has {files}"));
        if self.salvage.is_none() {
            let verify = context.command("verify", name);
            output::hint(format_args!(
                "restore a backup, or save the undamaged documents: {verify} --salvage TARGET"
            ));
        }
    }
}
