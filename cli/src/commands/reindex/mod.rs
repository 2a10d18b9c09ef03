//! `shardwell reindex`.

mod cluster;
mod local;

use std::fmt::Display;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use serde::{Serialize, Serializer};
use shardwell::{FieldChanges, SearchRequest, Snapshot};
use shardwell_ingest::Doubts;
use shardwell_remote::is_url;

use super::request::{assignment, not_blank};
use super::word_lists::WordListFolder;
use super::{Context, Resources, status};
use crate::backend::doubts;
use crate::output::{self, count, duration, number, refuse_flags, safe, usage};

/// Change the shard count, the routing or the fields; merge indexes; or copy to or from a cluster
#[derive(clap::Args)]
#[command(after_help = "The new layout is built beside the old one, verified, and switched to in one step.
After an interruption, the same command resumes.

Examples:
  shardwell reindex books --shards 5 --dry-run       see the new distribution first
  shardwell reindex books --shards 5
  shardwell reindex books --rollback                 go back to the old layout
  shardwell reindex books --finalize                 or free its space
  shardwell reindex books --rename yr=year --drop notes --type isbn=keyword
  shardwell reindex 'logs-*' --to logs                merge several indexes
  shardwell reindex books --body mapping.json --rejects unfit.ndjson
  shardwell reindex books --to classics --query 'year:<1900'
  shardwell reindex books --to https://HOST:9200/books --shards 6 --replicas 1
  shardwell reindex https://HOST:9200/books --to books")]
pub struct Args {
    /// The index or its alias, or the URL of one on a cluster. With --to, also a list a,b or a pattern
    index: String,

    /// The new number of shards [default: as it is]
    #[arg(long, value_name = "N")]
    shards: Option<u32>,

    /// Build a new index of this name or at this URL, and leave INDEX as it is
    #[arg(long, value_name = "TARGET")]
    to: Option<String>,

    /// The copies of each shard on a cluster, beside the primary [default: the cluster's]
    #[arg(long, value_name = "N")]
    replicas: Option<u32>,

    /// Copy from a cluster though shardwell lacks some field types or options; the values stay in _source
    #[arg(long)]
    keep_unindexed: bool,

    /// Settings and field mappings that replace the index's own; the rest stay. - is standard input
    #[arg(long, value_name = "FILE")]
    body: Option<PathBuf>,

    #[command(flatten)]
    word_lists: WordListFolder,

    /// Rename a field, in the mapping and in every document (repeatable)
    #[arg(long, value_name = "FIELD=NEW", value_parser = assignment)]
    rename: Vec<(String, String)>,

    /// Take a field out of the mapping and out of every document (repeatable)
    #[arg(long, value_name = "FIELD")]
    drop: Vec<String>,

    /// Give a field another type, such as year=long or day=date:dd.MM.yyyy (repeatable)
    #[arg(long = "type", value_name = "FIELD=TYPE", value_parser = assignment)]
    types: Vec<(String, String)>,

    /// Route each document by this field's value
    #[arg(long, value_name = "FIELD")]
    routing_field: Option<String>,

    /// Route each document by its id
    #[arg(long, conflicts_with = "routing_field")]
    drop_routing: bool,

    /// Keep only the documents that match this query string
    #[arg(long, allow_hyphen_values = true, value_parser = not_blank)]
    query: Option<String>,

    /// Take --query as Elasticsearch would, even where it most likely means something else
    #[arg(long, requires = "query")]
    loose: bool,

    /// Go on past documents that do not fit the new mapping, and add them to this file
    #[arg(long, value_name = "FILE")]
    rejects: Option<PathBuf>,

    /// Show the exact new distribution and the space needed, and change nothing
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    resources: Resources,

    #[command(flatten)]
    ending: Ending,
}

#[derive(clap::Args)]
#[group(multiple = false, conflicts_with_all = ["shards", "replicas", "keep_unindexed", "body", "word_lists", "rename", "drop", "types", "routing_field", "drop_routing", "query", "rejects", "dry_run"])]
struct Ending {
    /// Discard the work of an interrupted reindex
    #[arg(long)]
    abort: bool,

    /// Go back to the layout from before the last reindex, if nothing was written since; with --to, copy it
    #[arg(long)]
    rollback: bool,

    /// Delete the layout from before the last reindex
    #[arg(long, conflicts_with = "to")]
    finalize: bool,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let to_cluster = [("--replicas", args.replicas.is_some())];
    let from_cluster = [("--keep-unindexed", args.keep_unindexed)];
    let local = [
        ("--routing-field", args.routing_field.is_some()),
        ("--drop-routing", args.drop_routing),
        ("--rollback", args.ending.rollback),
    ];
    let has_definition = args.body.is_some() || is_url(&args.index);
    refuse_flags(
        "without --body",
        &[("--word-lists", args.word_lists.named().is_some() && !has_definition)],
    )?;
    match (is_url(&args.index), args.to.as_deref()) {
        (false, Some(url)) if is_url(url) => {
            refuse_flags("for a move to a cluster", &[&local[..], &from_cluster].concat())?;
            args.resources.refuse_on_cluster()?;
            cluster::push(context, &args, url)
        }
        (false, _) => {
            refuse_flags("without a cluster", &[to_cluster, from_cluster].concat())?;
            local::run(context, &args)
        }
        (true, Some(name)) if !is_url(name) => {
            let resuming = [("--abort", args.ending.abort)];
            refuse_flags("for a copy from a cluster", &[&local[..], &to_cluster, &resuming].concat())?;
            cluster::pull(context, &args, name)
        }
        (true, _) => Err(usage("an index on a cluster can only be copied to a local one", "add --to NAME")),
    }
}

impl Args {
    fn field_changes(&self) -> FieldChanges {
        let changes =
            self.rename.iter().fold(FieldChanges::default(), |changes, (old, new)| changes.rename(old, new));
        let changes = self.drop.iter().fold(changes, FieldChanges::drop);
        self.types.iter().fold(changes, |changes, (field, type_name)| changes.retype(field, type_name))
    }

    /// Warns of what may mislead in `--query`. Without `--loose`, a value that cannot be read is refused.
    fn review_query(&self, request: &SearchRequest, sources: &[Snapshot]) -> Result<()> {
        let found = Doubts::of(request, sources)?;
        if !self.loose {
            found.refuse_unreadable()?;
        }
        doubts::warn(&found);
        Ok(())
    }

    /// After a dry run. `named` are the first of the documents that would not fit, each with the reason.
    fn tell_of_misfits(&self, rejected: u64, named: &[(String, impl Display)]) {
        named.iter().for_each(|(id, reason)| output::warn(format_args!("document {id:?}: {reason}")));
        if rejected > 0 {
            let outcome = match self.rejects {
                Some(_) => "would be left out",
                None => "would stop the reindex; --rejects FILE goes on past them",
            };
            output::warn(format_args!("{} would not fit, and {outcome}", count(rejected, "document")));
        }
    }

    /// `load` is the command that takes the file, once it is corrected.
    fn tell_of_rejects(&self, rejected: u64, load: Option<String>) {
        let Some(path) = self.rejects.as_ref().filter(|_| rejected > 0) else { return };
        output::warn(format_args!(
            "{} left out, and saved in {}",
            count(rejected, "document"),
            path.display()
        ));
        if let Some(load) = load {
            output::hint(format_args!(
                "correct the file, then run: {load} {}",
                output::shell_word(&path.to_string_lossy())
            ));
        }
    }
}

/// What a reindex did.
#[derive(Serialize)]
struct Report {
    index: String,
    #[serde(serialize_with = "as_millis")]
    took: Duration,
    docs: u64,
    rejected: u64,
    from_shards: u32,
    to_shards: u32,
    resumed_docs: u64,
}

fn as_millis<S: Serializer>(time: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u64(time.as_millis() as u64)
}

impl Report {
    fn text(&self, source: &str) -> String {
        let mut text = format!(
            "Reindexed {} from {} ({}) to {} ({}) in {}, and verified the result.",
            count(self.docs, "document"),
            safe(source),
            count(self.from_shards.into(), "shard"),
            safe(&self.index),
            count(self.to_shards.into(), "shard"),
            duration(self.took),
        );
        if self.resumed_docs > 0 {
            text += &format!("\nAn earlier run had copied {} of them.", number(self.resumed_docs));
        }
        text
    }

    fn show(&self, context: &Context, args: &Args, source: &str) -> Result<ExitCode> {
        context.print(self, || self.text(source))?;
        args.tell_of_rejects(
            self.rejected,
            (!is_url(&self.index)).then(|| context.command("index", &self.index)),
        );
        Ok(status(self.rejected == 0))
    }
}
