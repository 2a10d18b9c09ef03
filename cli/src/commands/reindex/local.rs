//! A reindex within the data directory.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::ProgressBar;
use serde_json::json;
use shardwell::{
    ErrorKind, Index, Progress, Query, ReindexOptions, ReindexPlan, ReindexReport, SearchRequest, Snapshot,
};
use shardwell_ingest::RejectedDocuments;
use shardwell_server::url_of_holder;

use super::{Args, Ending, Report};
use crate::backend::{Directory, writer_options};
use crate::commands::word_lists::Reader;
use crate::commands::{Context, status};
use crate::interrupt;
use crate::output::{self, bytes, count, findings, hinted, safe};
use crate::watcher::Watcher;

pub fn run(context: &Context, args: &Args) -> Result<ExitCode> {
    let only_reads = args.to.is_some() && !args.ending.abort;
    let directory = context.directory();
    if let Some(target) = &args.to
        && directory.resolve(&args.index)?.len() > 1
    {
        return combine(context, args, target);
    }
    let index =
        if only_reads { directory.open_one(&args.index)? } else { directory.open_exactly(&args.index)? };
    directory.check_whole(&args.index, "a reindex")?;
    match args.ending {
        Ending { abort: true, .. } => tell_of_abort(context, index.abort_reindex()?)?,
        Ending { rollback: true, .. } => match &args.to {
            Some(target) => rollback_to(context, &index, target)?,
            None => rollback(context, &index)?,
        },
        Ending { finalize: true, .. } => finalize(context, &index)?,
        _ if args.dry_run => {
            return preview(
                context,
                args,
                &index.plan_reindex(&args.options(context, &[index.snapshot()?])?)?,
            );
        }
        _ => return migrate(context, &index, args),
    }
    Ok(ExitCode::SUCCESS)
}

/// Several indexes into one.
fn combine(context: &Context, args: &Args, target: &str) -> Result<ExitCode> {
    let (directory, sources) = (context.directory(), Directory::tidy(&args.index)?);
    let catalog = directory.catalog();
    output::refuse_flags("for several indexes", &[("--rollback", args.ending.rollback)])?;
    if args.ending.abort {
        return tell_of_abort(context, catalog.abort_combining(target)?).map(|()| ExitCode::SUCCESS);
    }
    let options = args.options(context, &directory.snapshots(&sources)?)?;
    if args.dry_run {
        return preview(context, args, &catalog.plan_combining(&sources, target, &options)?);
    }
    let abort =
        format!("{} --to {} --abort", context.command("reindex", &sources), output::shell_word(target));
    follow(context, args, &sources, &abort, |see| catalog.combine(&sources, target, &options, see))
}

impl Args {
    fn options(&self, context: &Context, sources: &[Snapshot]) -> Result<ReindexOptions> {
        let mut options = self.shards.map_or_else(ReindexOptions::default, ReindexOptions::shards);
        if let Some(target) = &self.to {
            options = options.to(context.directory().path_for_new(target)?);
        }
        if let Some(file) = &self.body {
            let body = self.word_lists.read_body(file, Reader::Local)?;
            // What is wrong with the body is for the reindex to say.
            if let Some(Ok(definition)) = sources.first().map(|source| source.definition().overlaid(&body)) {
                definition.warnings().iter().for_each(output::warn);
            }
            options = options.body(body);
        }
        if let Some(field) = &self.routing_field {
            options = options.routing_field(field);
        }
        if self.drop_routing {
            options = options.drop_routing();
        }
        if let Some(text) = &self.query {
            let request = SearchRequest::new(Query::string(text));
            // In place, the reindex itself refuses a doubtful query.
            if self.loose || self.to.is_some() {
                self.review_query(&request, sources)?;
            }
            options = options.query(request.query().clone()).loose(self.loose);
        }
        Ok(options
            .fields(self.field_changes())
            .skip_rejected(self.rejects.is_some())
            .writer(self.resources.writer_options("reindex")))
    }
}

fn preview(context: &Context, args: &Args, plan: &ReindexPlan) -> Result<ExitCode> {
    let rejection =
        |(id, error): &(String, shardwell::Error)| json!({"_id": id, "reason": error.to_string()});
    let rejections: Vec<_> = plan.rejections.iter().map(rejection).collect();
    let reply = json!({
        "docs": plan.docs, "moved_docs": plan.moved_docs, "skew": plan.skew, "shards": plan.shards,
        "bytes_needed": plan.bytes_needed, "bytes_free": plan.bytes_free, "from_source": plan.from_source,
        "unmatched": plan.unmatched, "rejected": plan.rejected, "rejections": rejections,
    });
    context.print(&reply, || {
        format!(
            "The new layout would have {} on {}, skew {:.2}\n\n{}\n\n{} ({}) would change shard. {}\n\
             It needs about {} of disk space, and {} is free. Nothing was changed.",
            count(plan.docs, "document"),
            count(plan.shards.len() as u64, "shard"),
            plan.skew,
            output::planned_shards(plan.shards.iter().map(|shard| shard.docs)),
            count(plan.moved_docs, "document"),
            output::percent(plan.moved_docs, plan.docs),
            if plan.from_source {
                "Text would be analysed again."
            } else {
                "Text would not be analysed again."
            },
            bytes(plan.bytes_needed),
            bytes(plan.bytes_free),
        )
    })?;
    if plan.unmatched > 0 && args.to.is_none() {
        output::warn(format_args!(
            "{} would leave the index, by not matching the query",
            count(plan.unmatched, "document")
        ));
    }
    findings::tell(&plan.findings, &[], None);
    args.tell_of_misfits(plan.rejected, &plan.rejections);
    Ok(status(plan.rejected == 0))
}

fn migrate(context: &Context, index: &Index, args: &Args) -> Result<ExitCode> {
    let (name, is_in_place) = (index.name(), args.to.is_none());
    if is_in_place && let Some(url) = lock_refusal(index).as_ref().and_then(url_of_holder) {
        let shards = args.shards.map_or_else(|| "N".to_owned(), |shards| shards.to_string());
        return Err(hinted(
            format!("the server at {url} holds {name}"),
            format!("stop it first, or let it do the work: POST {url}/{name}/_reshard?shards={shards}"),
        ));
    }
    let (options, abort) = (
        args.options(context, &[index.snapshot()?])?,
        format!("{} --abort", context.command("reindex", name)),
    );
    follow(context, args, name, &abort, |see| {
        index.reindex(&options, |progress| {
            if is_in_place
                && matches!(progress, Progress::Switching)
                && let Some(refusal) = lock_refusal(index)
            {
                output::note(format_args!("the copy is ready, and the switch is waiting: {refusal}"));
            }
            see(progress);
        })
    })
}

/// The error that names the holder of the index's write lock, if it has one. Any other is for the reindex to report.
fn lock_refusal(index: &Index) -> Option<shardwell::Error> {
    let opened = index.writer_with(&writer_options("reindex").lock_wait(Duration::ZERO));
    opened.err().filter(|error| error.kind() == ErrorKind::Locked)
}

/// Runs a reindex with its progress and its rejects, and reports. `abort` is the command that gives it up.
fn follow(
    context: &Context,
    args: &Args,
    source: &str,
    abort: &str,
    reindex: impl FnOnce(&mut dyn FnMut(Progress)) -> shardwell::Result<ReindexReport>,
) -> Result<ExitCode> {
    let watcher = Watcher::default();
    let rejects = args.rejects.as_deref().map(|path| RejectedDocuments::open(path, &watcher)).transpose()?;
    interrupt::exit_at_once(format!("The same command resumes; to give up, run: {abort}"))?;
    let started = Instant::now();
    let mut follower = Follower { bar: output::spinner("Planning"), rejects };
    let report = reindex(&mut |progress| follower.see(progress))?;
    drop(follower);
    show_report(context, args, source, &report, started.elapsed())?;
    for name in &report.overtaken_by {
        output::warn(format_args!("{name} was written to after the copy began; those writes are not in it"));
    }
    args.tell_of_rejects(
        report.rejected,
        Some(context.command("index", args.to.as_deref().unwrap_or(source))),
    );
    Ok(status(report.rejected == 0))
}

/// Follows a running reindex.
struct Follower<'a> {
    bar: ProgressBar,
    rejects: Option<RejectedDocuments<'a>>,
}

impl Follower<'_> {
    fn see(&mut self, progress: Progress) {
        match progress {
            Progress::Copying { done, total } if self.bar.length() == Some(total) => {
                self.bar.set_position(done)
            }
            Progress::Copying { done, total } => self.bar = output::copying_bar(done, total),
            Progress::CatchingUp => self.bar = output::spinner("Verifying, and catching up with new writes"),
            Progress::Switching => self.bar = output::spinner("Switching"),
            Progress::Rejected { document, error } => {
                if let Some(Err(error)) =
                    self.rejects.as_mut().map(|rejects| rejects.keep(&document.into(), &error))
                {
                    // Going on would lose the document. Stopping is safe at any moment, and can be resumed.
                    output::report(&error.into());
                    std::process::exit(1);
                }
            }
            _ => {}
        }
    }
}

fn show_report(
    context: &Context,
    args: &Args,
    source: &str,
    report: &ReindexReport,
    took: Duration,
) -> Result<()> {
    let target = args.to.as_deref().unwrap_or(source);
    let ReindexReport { docs, rejected, from_shards, to_shards, resumed_docs, .. } = *report;
    let moved =
        Report { index: target.to_owned(), took, docs, rejected, from_shards, to_shards, resumed_docs };
    let mut reply = json!(moved);
    reply["from_source"] = report.from_source.into();
    reply["unmatched"] = report.unmatched.into();
    reply["old_layout_bytes"] = report.old_layout_bytes.into();
    context.print(&reply, || {
        let mut text = moved.text(source);
        if args.to.is_none() {
            let command = safe(&context.command("reindex", target)).into_owned();
            if report.unmatched > 0 {
                text += &format!("\n{} did not match the query, and left the index.", count(report.unmatched, "document"));
            }
            text += &format!(
                "\nThe old layout is kept, and holds {}.\n  To go back:  {command} --rollback\n  To free it:  {command} --finalize",
                bytes(report.old_layout_bytes)
            );
        }
        text
    })?;
    findings::tell(&report.findings, &[], Some(&context.command("reindex", target)));
    if context.directory().snapshot(target)?.has_heavy_skew() {
        output::warn(format_args!(
            "the shards are heavily skewed; to see why, run: {}",
            context.command("stats", target)
        ));
    }
    Ok(())
}

fn tell_of_abort(context: &Context, aborted: bool) -> Result<()> {
    let text = if aborted { "Discarded the unfinished reindex." } else { "There is no unfinished reindex." };
    context.print(&json!({"aborted": aborted}), || text.to_owned())
}

fn rollback(context: &Context, index: &Index) -> Result<()> {
    let shards = index.rollback()?;
    context.print(&json!({"acknowledged": true, "shards": shards}), || {
        format!("Rolled {} back to its layout of {}.", safe(index.name()), count(shards.into(), "shard"))
    })
}

fn rollback_to(context: &Context, index: &Index, target: &str) -> Result<()> {
    let docs = index.rollback_to(context.directory().path_for_new(target)?)?;
    context.print(&json!({"acknowledged": true, "index": target, "docs": docs}), || {
        format!(
            "Copied the old layout of {} to {}: {}.",
            safe(index.name()),
            safe(target),
            count(docs, "document")
        )
    })
}

fn finalize(context: &Context, index: &Index) -> Result<()> {
    let freed = index.finalize()?;
    context.print(&json!({"acknowledged": true, "bytes_freed": freed}), || match freed {
        0 => "There was no old layout to free.".to_owned(),
        _ => format!("Deleted the old layout, which held {}.", bytes(freed)),
    })
}
