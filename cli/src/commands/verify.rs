//! `shardwell verify`.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;

use super::{Context, status};
use crate::output::{self, bytes, count, number, safe};

/// Read a whole index and name any damaged files
#[derive(clap::Args)]
#[command(after_help = "The exit status is 1 if there is damage.

Examples:
  shardwell verify books
  shardwell verify books --salvage books-saved")]
pub struct Args {
    /// The index
    index: String,

    /// Copy the documents of the undamaged segments into a new index of this name
    #[arg(long, value_name = "TARGET")]
    salvage: Option<String>,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let index = context.open(&args.index)?;
    let target = args.salvage.as_deref().map(|name| context.path(name)).transpose()?;
    let spinner = output::spinner("Verifying");
    let found = index.verify()?;
    let salvage = target.map(|path| index.salvage(path)).transpose()?;
    drop(spinner);

    let sound = found.damage.is_empty();
    let damage: Vec<_> = found
        .damage
        .iter()
        .map(|damage| json!({"file": damage.file.to_string_lossy(), "problem": damage.problem}))
        .collect();
    let mut reply = json!({"ok": sound, "docs": found.docs, "files": found.files, "bytes": found.bytes, "damage": damage});
    let mut lines: Vec<_> =
        found.damage.iter().map(|damage| format!("{}: {}", damage.file.display(), damage.problem)).collect();
    if sound {
        let (docs, files) = (count(found.docs, "document"), count(found.files, "file"));
        lines.push(format!("{} is sound: {docs} in {files}, {}.", args.index, bytes(found.bytes)));
    }
    if let Some((salvage, target)) = salvage.zip(args.salvage.as_ref()) {
        reply["salvage"] = json!({"index": target, "saved": salvage.saved, "lost": salvage.lost});
        lines.push(format!(
            "Saved {} in {target}; {} lost.",
            count(salvage.saved, "document"),
            number(salvage.lost)
        ));
    }
    context.print(&reply, || lines.iter().map(|line| safe(line)).collect::<Vec<_>>().join("\n"))?;
    if !sound {
        output::report(&anyhow::anyhow!(
            "index {:?} has {}",
            args.index,
            count(found.damage.len() as u64, "damaged file")
        ));
        if args.salvage.is_none() {
            let verify = context.command("verify", &args.index);
            output::hint(format_args!(
                "restore a backup, or save the undamaged documents: {verify} --salvage TARGET"
            ));
        }
    }
    Ok(status(sound))
}
