//! `shardwell reindex URL --to INDEX`.

use std::collections::HashSet;
use std::fs;
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Context as _, Result, bail, ensure};
use serde_json::json;
use shardwell::{Definition, ErrorKind, Index, Op, SearchRequest, VersionType};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use super::rejects::{Rejects, keep_or_stop};
use super::survey::Digest;
use super::{Args, Moved, stop_on_interrupt};
use crate::commands::request::Request;
use crate::commands::{Context, doubts, status};
use crate::output::{self, Unit, count, hinted, safe};
use crate::remote::{Blueprint, Hit, Import, RemoteIndex, Search, Union};

/// Where an index is built, so that its name appears only once it is whole. No index can have this name.
const STAGING: &str = ".incoming";

pub fn run(context: &Context, args: &Args, name: &str) -> Result<ExitCode> {
    let (started, source, path) = (Instant::now(), context.connect(&args.index)?, context.path(name)?);
    if path.exists() {
        let hint = format!("choose another name, or run: {}", context.command("drop", name));
        return Err(hinted(format!("{} already exists", path.display()), hint));
    }
    let (blueprint, members) = read_definition(&source)?;
    let from_shards = blueprint.shards().try_into()?;
    let blueprint = args.reshape(blueprint)?;
    if !blueprint.aliases.is_empty() {
        let aliases: Vec<_> = blueprint.aliases.keys().map(String::as_str).collect();
        output::note(format_args!("aliases stay on the cluster: {}", aliases.join(", ")));
    }
    let Import { definition, gaps } =
        Import::of(&blueprint).with_context(|| format!("cannot copy {source}"))?;
    let request = Request::matching(args.query.as_deref());
    doubts::review_on(&source, &request)?;
    let search = request.for_cluster()?;
    if let Err(error) = source.refresh() {
        output::note(format_args!("the copy is of the last refresh, since a new one failed: {error:#}"));
    }
    if args.dry_run {
        preview(context, name, source.count(&search)?, &definition, &gaps)?;
    }
    let may_go_on = report_gaps(&source, &gaps, args.keep_unindexed);
    if args.dry_run || !may_go_on {
        return Ok(status(may_go_on));
    }

    stop_on_interrupt(format!("{name} was not created; the same command starts again"))?;
    let staged = context.data().join(STAGING).join(name);
    let copied = source.until_whole(|| copy(&source, members, &search, &staged, &definition, args));
    let published = copied.and_then(|counts| publish(&staged, &path).map(|()| counts));
    if !published.as_ref().is_err_and(is_locked) {
        clear(&staged)?;
    }
    let (docs, rejected) = published.with_context(|| format!("{name} was not created"))?;
    let (index, to_shards) = (name.to_owned(), definition.router().shards());
    let moved =
        Moved { index, docs, rejected, from_shards, to_shards, resumed_docs: 0, took: started.elapsed() };
    moved.show(context, args, &source.to_string())
}

/// The source's definition in shardwell's terms, and how many indexes it stands for.
fn read_definition(source: &RemoteIndex) -> Result<(Blueprint, usize)> {
    let members = source.members()?;
    ensure!(!members.is_empty(), "there is no index {source}");
    let names: Vec<_> = members.keys().cloned().collect();
    let Union { mut blueprint, differing } = Union::of(members.into_values());
    if names.len() > 1 {
        output::note(format_args!(
            "{source} stands for several indexes, which become one: {}",
            names.join(", ")
        ));
    }
    if !differing.is_empty() {
        let fields = differing.join(", ");
        output::warn(format_args!("the indexes differ in their options for {fields}; the newest one's hold"));
    }
    let routing_shards = if names.len() == 1 { source.routing_shards() } else { None };
    blueprint.translate_from(source.product()?, routing_shards);
    Ok((blueprint, names.len()))
}

fn preview(context: &Context, name: &str, docs: u64, definition: &Definition, gaps: &[String]) -> Result<()> {
    let body = json!({"settings": definition.settings(), "mappings": definition.mappings()});
    context.print(&json!({"docs": docs, "unsupported": gaps, "body": body}), || {
        let (docs, shards) = (count(docs, "document"), count(definition.router().shards().into(), "shard"));
        format!("{} would have {docs} on {shards}. Nothing was changed.", safe(name))
    })
}

/// Lists what shardwell lacks, and tells whether the copy may go on.
fn report_gaps(source: &RemoteIndex, gaps: &[String], is_accepted: bool) -> bool {
    let list = gaps.join("\n  ");
    match (gaps.is_empty(), is_accepted) {
        (true, _) => {}
        (false, true) => {
            output::warn(format_args!("left out of the mapping, with every value kept in _source:\n  {list}"))
        }
        (false, false) => output::report(&hinted(
            format!("{source} has what shardwell lacks:\n  {list}"),
            "--keep-unindexed goes on without these, and keeps every value in _source; --body FILE maps fields anew",
        )),
    }
    gaps.is_empty() || is_accepted
}

/// Builds and verifies the index at `staged`, and returns how many documents it has and how many it refused.
fn copy(
    source: &RemoteIndex,
    members: usize,
    search: &Search,
    staged: &Path,
    definition: &Definition,
    args: &Args,
) -> Result<(u64, u64)> {
    clear(staged)?;
    let index = Index::create(staged, definition)?;
    let mut writer = index.writer_with(&args.resources.writer_options("reindex"))?;
    let mut rejects = args.rejects.as_deref().map(Rejects::open).transpose()?;
    let (mut expected, mut rejected) = (Digest::default(), 0);
    let hits = source.scroll(search)?.taking_comments();
    let mut screen = Screen { seen: (members > 1).then(HashSet::new) };
    let bar = output::progress_bar("Copying", Unit::Documents, Some(hits.total));
    for hit in bar.wrap_iter(hits) {
        let hit = hit?;
        if let Some(objection) = screen.objection(&hit) {
            keep_or_stop(&mut rejects, &hit.into(), objection)?;
            rejected += 1;
            continue;
        }
        let op = Op::index(hit.source()).id(hit.id.as_str()).version(hit.version, VersionType::External);
        match writer.apply(hit.routing.iter().fold(op, |op, key| op.routing(key.as_str()))) {
            Ok(_) => _ = expected.add(&hit.id, hit.routing.as_deref(), hit.source()),
            Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::Corrupt) => bail!(error),
            Err(error) => {
                keep_or_stop(&mut rejects, &hit.into(), error)?;
                rejected += 1;
            }
        }
    }
    drop(bar);
    let _spinner = output::spinner("Committing and verifying");
    writer.commit()?;
    let mut found = Digest::default();
    for document in index.snapshot()?.export(&SearchRequest::default())? {
        let document = document?;
        found.add(&document.id, document.routing.as_deref(), &document.source);
    }
    ensure!(found == expected, "the copy does not hold the documents that were read");
    Ok((found.docs, rejected))
}

/// Finds the documents that a writer would take, though they cannot be copied as they are.
struct Screen {
    /// A hash of each routing key and id so far, if several indexes could repeat them.
    seen: Option<HashSet<u128>>,
}

impl Screen {
    fn objection(&mut self, hit: &Hit) -> Option<String> {
        if hit.had_comments {
            return Some("its source has comments, which JSON does not allow".to_owned());
        }
        let key = hit.routing.as_deref().unwrap_or(&hit.id);
        let is_first =
            self.seen.as_mut()?.insert(xxh3_128_with_seed(hit.id.as_bytes(), xxh3_64(key.as_bytes())));
        (!is_first).then(|| format!("{} has its id, and so has another of the indexes", hit.index))
    }
}

/// Renaming fails if an index has taken the name meanwhile.
fn publish(staged: &Path, path: &Path) -> Result<()> {
    let rename = || {
        fs::rename(staged, path)?;
        match path.parent().filter(|_| cfg!(unix)) {
            Some(data) => fs::File::open(data)?.sync_all(),
            None => Ok(()),
        }
    };
    rename().with_context(|| format!("cannot create {}", path.display()))
}

/// Removes what a copy has left, unless one is still running.
fn clear(staged: &Path) -> Result<()> {
    if Index::exists(staged) {
        Index::remove(staged)?;
    }
    // It stays while it holds another copy.
    let _ = staged.parent().map(fs::remove_dir);
    Ok(())
}

fn is_locked(error: &anyhow::Error) -> bool {
    error.downcast_ref::<shardwell::Error>().is_some_and(|error| error.kind() == ErrorKind::Locked)
}
