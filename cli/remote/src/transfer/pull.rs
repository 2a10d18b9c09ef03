//! Copying an index from a cluster into a catalog, in two steps: plan, run.

use std::time::Instant;

use serde::Serialize;
use serde_json::{Value, json};
use shardwell::{Catalog, Copier, CopyCounts, CopyOptions, Definition, DocumentCheck, Index};
use shardwell_ingest::{Notice, Stage};

use super::download::{self, Download};
use super::misfits::Misfits;
use super::options::{MoveOptions, Moved};
use super::rejects::Rejects;
use super::staging::Staging;
use crate::definition::{Blueprint, Import, Union};
use crate::error::{Error, ErrorKind, Result};
use crate::index::RemoteIndex;
use crate::search::Search;

/// A copy from a cluster that is planned, and has written nothing.
pub struct Pull<'a> {
    source: &'a RemoteIndex,
    catalog: &'a Catalog,
    name: &'a str,
    options: &'a MoveOptions,
    /// How many indexes the source stands for.
    members: usize,
    from_shards: u32,
    definition: Definition,
    gaps: Vec<String>,
    started: Instant,
}

/// What a copy from a cluster would make. It serializes as `reindex --dry-run --json` prints it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PullPreview {
    /// The documents that would be read.
    pub docs: u64,
    /// The copy's number of shards.
    #[serde(skip)]
    pub shards: u32,
    /// The fields, options and settings that shardwell lacks, in words.
    pub unsupported: Vec<String>,
    /// The copy's settings and mappings.
    pub body: Value,
    /// Under a new mapping, the documents that would not fit it.
    #[serde(flatten)]
    pub misfits: Misfits,
}

impl<'a> Pull<'a> {
    /// Fits the source's definition to a new index of this name, and refreshes the source. Several indexes
    /// become one.
    pub fn plan(
        source: &'a RemoteIndex,
        catalog: &'a Catalog,
        name: &'a str,
        options: &'a MoveOptions,
    ) -> Result<Self> {
        let (started, observer) = (Instant::now(), source.observer());
        if options.replicas.is_some() {
            return Err(Error::usage("--replicas does not work for a copy from a cluster", "leave it out"));
        }
        if options.body.get("aliases").is_some_and(|aliases| *aliases != json!({})) {
            return Err(Error::usage(
                "\"aliases\" in --body does not work for a copy from a cluster",
                "leave it out, and run `shardwell alias add` afterwards",
            ));
        }
        let path = catalog.path_for_new(name)?;
        if path.exists() {
            let message = format!("{} already exists", path.display());
            return Err(Error::new(ErrorKind::IndexExists, message).with_hint("choose another name"));
        }
        let (blueprint, members) = read_definition(source)?;
        let from_shards = blueprint.given_shards().unwrap_or(1);
        let mut blueprint = options.reshape(blueprint)?;
        if let Some(lists) = &options.word_lists {
            let mut body = blueprint.to_value();
            lists.copy_into(&mut body)?;
            blueprint = Blueprint::from_value(&body)?;
        }
        if !blueprint.aliases.is_empty() {
            let aliases: Vec<_> = blueprint.aliases.keys().map(String::as_str).collect();
            observer
                .notice(Notice::note(format_args!("aliases stay on the cluster: {}", aliases.join(", "))));
        }
        let Import { definition, gaps } =
            Import::of(&blueprint).map_err(|error| error.within(format_args!("cannot copy {source}")))?;
        definition.warnings().iter().for_each(|warning| observer.notice(Notice::warning(warning)));
        if let Err(error) = source.refresh() {
            let message = format!("the copy is of the last refresh, since a new one failed: {error}");
            observer.notice(Notice::note(message));
        }
        Ok(Self { source, catalog, name, options, members, from_shards, definition, gaps, started })
    }

    /// What the copy would make. Under a new mapping it reads every document.
    pub fn preview(&self) -> Result<PullPreview> {
        let mut misfits = Misfits::default();
        if self.options.changes_mapping() {
            let mut check = DocumentCheck::new(self.definition.clone());
            for hit in self.source.scroll(&self.search())?.taking_comments() {
                let hit = hit?;
                misfits.admit(&hit.id, hit.source(), &self.options.fields, Some(&mut check));
            }
        }
        Ok(PullPreview {
            docs: self.source.count(&self.search())?.saturating_sub(misfits.rejected),
            misfits,
            shards: self.definition.router().shards(),
            unsupported: self.gaps.clone(),
            body: json!({"settings": self.definition.settings(), "mappings": self.definition.mappings()}),
        })
    }

    /// Refuses what shardwell lacks, or under [`MoveOptions::keep_unindexed`] warns of it. [`Self::run`] begins
    /// with this.
    pub fn check_gaps(&self) -> Result<()> {
        if self.gaps.is_empty() {
            return Ok(());
        }
        let list = self.gaps.join("\n  ");
        if !self.options.keep_unindexed {
            let message = format!("{} has what shardwell lacks:\n  {list}", self.source);
            return Err(Error::new(ErrorKind::Unsupported, message).with_hint(
                "--keep-unindexed goes on without these, and keeps every value in _source; --body FILE maps fields anew",
            ));
        }
        let message = format!("left out of the mapping, with every value kept in _source:\n  {list}");
        self.source.observer().notice(Notice::warning(message));
        Ok(())
    }

    /// Builds and verifies the index, and only then gives it its name. After an error there is no such index.
    pub fn run(self) -> Result<Moved> {
        self.check_gaps()?;
        let staging = Staging::new(self.catalog, self.name);
        let published = self.source.until_whole(|| self.build(&staging)).and_then(|counts| {
            staging.publish(&self.catalog.path_for_new(self.name)?)?;
            Ok(counts)
        });
        let is_anothers = |error: &Error| error.kind() == ErrorKind::Engine(shardwell::ErrorKind::Locked);
        if !published.as_ref().is_err_and(is_anothers) {
            staging.clear()?;
        }
        let counts =
            published.map_err(|error| error.within(format_args!("{} was not created", self.name)))?;
        Ok(Moved {
            docs: counts.total - counts.rejected,
            rejected: counts.rejected,
            resumed_docs: 0,
            from_shards: self.from_shards,
            to_shards: self.definition.router().shards(),
            took: self.started.elapsed(),
        })
    }

    fn search(&self) -> Search {
        Search::matching(self.options.query.as_deref())
    }

    fn build(&self, staging: &Staging) -> Result<CopyCounts> {
        let observer = self.source.observer();
        staging.clear()?;
        let index = Index::create(staging.path(), &self.definition)?;
        let mut writer = index.writer_with(&self.options.writer)?;
        let mut download = Download::new(
            &mut writer,
            self.members,
            &self.options.fields,
            Rejects::open(self.options, observer)?,
            observer,
        );
        let hits = self.source.scroll(&self.search())?.taking_comments();

        let copying = Stage::Copying { docs: hits.total, resumed: 0 }.begin(observer);
        let counts = Copier::new(&mut download, CopyOptions::default()).copy(hits)?;
        let written = download.written();
        drop(copying);

        let committing = Stage::Committing.begin(observer);
        writer.commit()?;
        drop(committing);
        download::verify(&index.snapshot()?, written, observer)?;
        Ok(counts)
    }
}

/// The source's definition in shardwell's terms, and how many indexes it stands for.
fn read_definition(source: &RemoteIndex) -> Result<(Blueprint, usize)> {
    let (members, observer) = (source.members()?, source.observer());
    if members.is_empty() {
        return Err(source.not_found());
    }
    let names: Vec<_> = members.keys().cloned().collect();
    let union = Union::of(members.into_values());
    if names.len() > 1 {
        let message = format!("{source} stands for several indexes, which become one: {}", names.join(", "));
        observer.notice(Notice::note(message));
    }
    if let Some(warning) = union.warning("newest") {
        observer.notice(warning);
    }
    let mut blueprint = union.blueprint;
    let routing_shards = if names.len() == 1 { source.routing_shards() } else { None };
    blueprint.translate_from(source.product()?, routing_shards);
    Ok((blueprint, names.len()))
}
