//! A reindex within the data directory.

use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::ProgressBar;
use serde_json::json;
use shardwell::{Index, Progress, Query, ReindexOptions, ReindexReport};

use super::rejects::Rejects;
use super::{Args, Ending, Moved, stop_on_interrupt};
use crate::commands::request::warn_of_unmapped;
use crate::commands::serve::url_of_holder;
use crate::commands::{Context, status};
use crate::input;
use crate::output::{self, Unit, bytes, count, hinted, safe};

pub fn run(context: &Context, args: &Args) -> Result<ExitCode> {
    let index = context.open(&args.index)?;
    match args.ending {
        Ending { abort: true, .. } => abort(context, &index)?,
        Ending { rollback: true, .. } => rollback(context, &index)?,
        Ending { finalize: true, .. } => finalize(context, &index)?,
        _ if args.dry_run => preview(context, &index, &args.options(context, &index)?)?,
        _ => return migrate(context, &index, args),
    }
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn options(&self, context: &Context, index: &Index) -> Result<ReindexOptions> {
        let mut options = self.shards.map_or_else(ReindexOptions::default, ReindexOptions::shards);
        if let Some(target) = &self.to {
            options = options.to(context.path(target)?);
        }
        if let Some(file) = &self.body {
            options = options.body(input::read_body(file)?);
        }
        if let Some(field) = &self.routing_field {
            options = options.routing_field(field);
        }
        if self.drop_routing {
            options = options.drop_routing();
        }
        if let Some(text) = &self.query {
            let query = Query::string(text);
            if warn_of_unmapped(&query, index.name(), index.snapshot()?.definition()) && self.to.is_none() {
                anyhow::bail!("nothing was changed: the documents that the query misses would be lost");
            }
            options = options.query(query);
        }
        Ok(options.skip_rejected(self.rejects.is_some()).writer(self.resources.writer_options("reindex")))
    }
}

fn preview(context: &Context, index: &Index, options: &ReindexOptions) -> Result<()> {
    let plan = index.plan_reindex(options)?;
    let reply = json!({
        "docs": plan.docs, "moved_docs": plan.moved_docs, "skew": plan.skew, "shards": plan.shards,
        "bytes_needed": plan.bytes_needed, "bytes_free": plan.bytes_free, "from_source": plan.from_source,
    });
    let shards: Vec<_> = serde_json::from_value(reply["shards"].clone())?;
    context.print(&reply, || {
        format!(
            "The new layout would have {} on {}, skew {:.2}\n\n{}\n\n{} ({}) would change shard. {}\n\
             It needs about {} of disk space, and {} is free. Nothing was changed.",
            count(plan.docs, "document"),
            count(shards.len() as u64, "shard"),
            plan.skew,
            output::planned_shards(&shards),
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
    })
}

fn migrate(context: &Context, index: &Index, args: &Args) -> Result<ExitCode> {
    if let Some(url) = url_of_holder(index).filter(|_| args.to.is_none()) {
        let shards = args.shards.map_or_else(|| "N".to_owned(), |shards| shards.to_string());
        return Err(hinted(
            format!("the server at {url} holds {}", args.index),
            format!(
                "stop it first, or let it do the work: POST {url}/{}/_reshard?shards={shards}",
                args.index
            ),
        ));
    }
    let options = args.options(context, index)?;
    let rejects = args.rejects.as_deref().map(Rejects::open).transpose()?;
    let command = context.command("reindex", &args.index);
    stop_on_interrupt(format!("The same command resumes; to give up, run: {command} --abort"))?;
    let started = Instant::now();
    let mut watcher = Watcher { bar: output::spinner("Planning"), rejects };
    let report = index.reindex(&options, |progress| watcher.see(progress))?;
    drop(watcher);
    show_report(context, args, &report, started.elapsed())?;
    args.tell_of_rejects(
        report.rejected,
        Some(context.command("index", args.to.as_ref().unwrap_or(&args.index))),
    );
    Ok(status(report.rejected == 0))
}

/// Follows a running reindex.
struct Watcher<'a> {
    bar: ProgressBar,
    rejects: Option<Rejects<'a>>,
}

impl Watcher<'_> {
    fn see(&mut self, progress: Progress) {
        match progress {
            Progress::Copying { done, total } if self.bar.length() == Some(total) => {
                self.bar.set_position(done)
            }
            Progress::Copying { done, total } => {
                self.bar = output::progress_bar("Copying", Unit::Documents, Some(total)).with_position(done);
                // Work that an earlier run did must not count towards the rate.
                self.bar.reset_eta();
            }
            Progress::CatchingUp => self.bar = output::spinner("Verifying, and catching up with new writes"),
            Progress::Switching => self.bar = output::spinner("Switching"),
            Progress::Rejected { document, error } => {
                if let Some(Err(error)) =
                    self.rejects.as_mut().map(|rejects| rejects.keep(&document.into(), &error))
                {
                    // Going on would lose the document. Stopping is safe at any moment, and can be resumed.
                    output::report(&error);
                    std::process::exit(1);
                }
            }
            _ => {}
        }
    }
}

fn show_report(context: &Context, args: &Args, report: &ReindexReport, took: Duration) -> Result<()> {
    let target = args.to.as_ref().unwrap_or(&args.index);
    let ReindexReport { docs, rejected, from_shards, to_shards, resumed_docs, .. } = *report;
    let moved = Moved { index: target.clone(), took, docs, rejected, from_shards, to_shards, resumed_docs };
    let mut reply = json!(moved);
    reply["from_source"] = report.from_source.into();
    reply["old_layout_bytes"] = report.old_layout_bytes.into();
    context.print(&reply, || {
        let mut text = moved.text(&args.index);
        if args.to.is_none() {
            let command = safe(&context.command("reindex", target)).into_owned();
            text += &format!(
                "\nThe old layout is kept, and holds {}.\n  To go back:  {command} --rollback\n  To free it:  {command} --finalize",
                bytes(report.old_layout_bytes)
            );
        }
        text
    })?;
    if context.snapshot(target)?.has_heavy_skew() {
        output::warn(format_args!(
            "the shards are heavily skewed; to see why, run: {}",
            context.command("stats", target)
        ));
    }
    Ok(())
}

fn abort(context: &Context, index: &Index) -> Result<()> {
    let aborted = index.abort_reindex()?;
    let text = if aborted { "Discarded the unfinished reindex." } else { "There is no unfinished reindex." };
    context.print(&json!({"aborted": aborted}), || text.to_owned())
}

fn rollback(context: &Context, index: &Index) -> Result<()> {
    let shards = index.rollback()?;
    context.print(&json!({"acknowledged": true, "shards": shards}), || {
        format!("Rolled {} back to its layout of {}.", safe(index.name()), count(shards.into(), "shard"))
    })
}

fn finalize(context: &Context, index: &Index) -> Result<()> {
    let freed = index.finalize()?;
    context.print(&json!({"acknowledged": true, "bytes_freed": freed}), || match freed {
        0 => "There was no old layout to free.".to_owned(),
        _ => format!("Deleted the old layout, which held {}.", bytes(freed)),
    })
}
