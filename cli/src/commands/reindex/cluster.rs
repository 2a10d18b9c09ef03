//! A reindex with a cluster on one side.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;
use shardwell_remote::{ErrorKind, MoveOptions, Moved, Pull, Push, PushPreview, RemoteIndex, Search};

use super::{Args, Report};
use crate::backend::doubts;
use crate::commands::request::read_object;
use crate::commands::word_lists::Reader;
use crate::commands::{Context, status};
use crate::interrupt;
use crate::output::{self, count, hinted, safe};

/// `shardwell reindex INDEX --to URL`.
pub fn push(context: &Context, args: &Args, url: &str) -> Result<ExitCode> {
    let directory = context.directory();
    directory.check_whole(&args.index, "a reindex")?;
    let names = directory.resolve(&args.index)?;
    let sources = names.iter().map(|name| directory.open_one(name)).collect::<Result<Vec<_>>>()?;
    let (names, target) = (names.join(","), context.connect(url)?);
    if args.ending.abort {
        let aborted = Push::abort(&sources, &target)?;
        let text = if aborted { "Deleted the unfinished index." } else { "There is no unfinished move." };
        context.print(&json!({"aborted": aborted}), || text.to_owned())?;
        return Ok(ExitCode::SUCCESS);
    }
    let options = args.move_options(Reader::Cluster)?;
    args.review_query(&Search::matching(args.query.as_deref()).to_request()?, &directory.snapshots(&names)?)?;
    let push = Push::plan(&sources, &target, &options)?;
    let obstacles = push.obstacles();
    let mut may_go_on = obstacles.is_empty();
    if args.dry_run {
        let preview = push.preview()?;
        show_push_preview(context, &target, &preview)?;
        args.tell_of_misfits(preview.misfits.rejected, &preview.misfits.rejections);
        may_go_on &= preview.misfits.rejected == 0;
    }
    obstacles.into_iter().for_each(|obstacle| output::report(&obstacle.into()));
    if args.dry_run || !may_go_on {
        return Ok(status(may_go_on));
    }

    let abort = format!("{} --to {} --abort", context.command("reindex", &names), output::shell_word(url));
    let started = push.start().map_err(|error| match error.kind() {
        ErrorKind::OtherMove => hinted(
            error,
            format!("repeat the first command; or delete the unfinished index, and start again: {abort}"),
        ),
        _ => error.into(),
    })?;
    interrupt::exit_at_once(format!("The same command resumes; to give up, run: {abort}"))?;
    let moved = started.finish(|| {
        output::note(format_args!(
            "{target} is unfinished. The same command resumes; to delete it, run: {abort}"
        ));
    })?;
    Report::of_move(target.to_string(), &moved).show(context, args, &names)
}

fn show_push_preview(context: &Context, target: &RemoteIndex, preview: &PushPreview) -> Result<()> {
    context.print(preview, || {
        format!(
            "{} would have {} on {}, skew {:.2}\n\n{}\n\nNothing was changed.",
            safe(&target.to_string()),
            count(preview.docs, "document"),
            count(preview.shards.len() as u64, "shard"),
            preview.skew,
            output::planned_shards(preview.shards.iter().map(|shard| shard.docs)),
        )
    })
}

/// `shardwell reindex URL --to INDEX`.
pub fn pull(context: &Context, args: &Args, name: &str) -> Result<ExitCode> {
    let (source, directory, options) =
        (context.connect(&args.index)?, context.directory(), args.move_options(Reader::Local)?);
    let pull =
        Pull::plan(&source, directory.catalog(), name, &options).map_err(|error| match error.kind() {
            ErrorKind::IndexExists => {
                hinted(error, format!("choose another name, or run: {}", context.command("drop", name)))
            }
            _ => error.into(),
        })?;
    let search = Search::matching(args.query.as_deref());
    if !args.loose {
        doubts::review_on(&source, &search)?;
    } else if let Some(review) = source.review(&search)? {
        doubts::warn(&review.diagnosis.into());
    }
    if args.dry_run {
        let preview = pull.preview()?;
        context.print(&preview, || {
            let (docs, shards) = (count(preview.docs, "document"), count(preview.shards.into(), "shard"));
            format!("{} would have {docs} on {shards}. Nothing was changed.", safe(name))
        })?;
        args.tell_of_misfits(preview.misfits.rejected, &preview.misfits.rejections);
        pull.check_gaps()?;
        return Ok(status(preview.misfits.rejected == 0));
    }
    interrupt::exit_at_once(format!("{name} was not created; the same command starts again"))?;
    Report::of_move(name.to_owned(), &pull.run()?).show(context, args, &source.to_string())
}

impl Args {
    fn move_options(&self, reader: Reader) -> Result<MoveOptions> {
        let mut options = MoveOptions::default();
        options.shards = self.shards;
        let mut body = read_object(self.body.as_deref())?.into();
        if let Some(lists) = self.body.as_ref().and_then(|file| self.word_lists.for_body(file, reader)) {
            lists.copy_into(&mut body)?;
        }
        options.body = serde_json::from_value(body)?;
        options.word_lists = self.word_lists.named();
        options.fields = self.field_changes();
        options.query = self.query.clone();
        options.rejects = self.rejects.clone();
        options.replicas = self.replicas;
        options.keep_unindexed = self.keep_unindexed;
        options.writer = self.resources.writer_options("reindex");
        Ok(options)
    }
}

impl Report {
    fn of_move(index: String, moved: &Moved) -> Self {
        let Moved { took, docs, rejected, from_shards, to_shards, resumed_docs, .. } = *moved;
        Self { index, took, docs, rejected, from_shards, to_shards, resumed_docs }
    }
}
