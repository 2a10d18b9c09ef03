//! `shardwell search`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};
use shardwell::{Definition, Index, WriterOptions};
use shardwell_ingest::{Load, Options, Summary};
use shardwell_remote::Search;

use super::request::{SearchType, Selection};
use super::{Context, status};
use crate::backend::{Found, search_snapshots};
use crate::interrupt;
use crate::output::{self, MATCH_END, MATCH_START, findings, hinted, safe, shell_word, usage};
use crate::watcher::Watcher;

/// Elasticsearch's page size.
const DEFAULT_SIZE: u64 = 10;

/// Search an index, or a file
#[derive(clap::Args)]
#[command(
    override_usage = "shardwell search [OPTIONS] <INDEX> [QUERY]\n       shardwell search [OPTIONS] --file <FILE> [QUERY]",
    after_help = r#"Examples:
  shardwell search books whale
  shardwell search books '"white whale" OR (author:verne -title:world)'
  shardwell search books 'year:[1900 TO 1950]' --sort year:desc --fields title,year
  shardwell search books --body request.json --json
  shardwell search --file books.csv whale"#
)]
pub struct Args {
    /// The index, an alias, a list a,b or a pattern logs-*
    #[arg(required_unless_present = "file")]
    index: Option<String>,

    #[command(flatten)]
    selection: Selection,

    /// Index this file in a temporary directory and search that; - is standard input
    #[arg(long, conflicts_with_all = ["after", "pit"])]
    file: Option<PathBuf>,

    /// Skip this many hits
    #[arg(long, value_name = "N")]
    from: Option<u64>,

    /// Show this many hits [default: 10]
    #[arg(long, value_name = "N")]
    size: Option<u64>,

    /// Sort by fields, such as year:desc,_score [default: best match first]
    #[arg(long, value_name = "FIELD[:desc]", value_delimiter = ',', value_parser = sort_key)]
    sort: Vec<Value>,

    /// Continue after the page that printed this cursor, at any depth
    #[arg(long, value_name = "CURSOR", allow_hyphen_values = true, conflicts_with = "from")]
    after: Option<String>,

    /// Search the index as it was at `shardwell pit open`
    #[arg(long, value_name = "ID")]
    pit: Option<String>,

    /// Return only these fields of each document; * is a wildcard
    #[arg(long, value_name = "FIELD,...", value_delimiter = ',')]
    fields: Vec<String>,

    /// Whose term statistics score the documents
    #[arg(long, value_name = "TYPE", value_enum, default_value_t)]
    search_type: SearchType,

    /// Show how each score was computed
    #[arg(long)]
    explain: bool,

    /// Show the time and work of each phase on each shard
    #[arg(long)]
    profile: bool,
}

pub fn run(context: &Context, mut args: Args) -> Result<ExitCode> {
    if args.file.is_some() {
        // There is no INDEX, so the first word belongs to the query.
        args.selection.more.splice(0..0, args.index.take().into_iter().chain(args.selection.query.take()));
    }
    if args.file.as_deref() == Some(Path::new("-")) && args.file == args.selection.body {
        return Err(usage("--file and --body cannot both read standard input", "put one of them in a file"));
    }
    let search = args.search(context)?;
    if let Some(file) = &args.file {
        return search_file(context, file, &search, &args.fields);
    }
    let backend = context.backend(args.index.as_deref().unwrap_or_default())?;
    show(context, &search, backend.search(&search, &args.fields).map_err(with_paging_advice)?, None)?;
    Ok(ExitCode::SUCCESS)
}

fn search_file(context: &Context, file: &Path, search: &Search, fields: &[String]) -> Result<ExitCode> {
    output::refuse_flags("with --file", &[("--url", context.has_url())])?;
    let request = search.to_request()?;
    let directory = tempfile::Builder::new().prefix("shardwell-").tempdir()?;
    let index = Index::create(directory.path().join("file"), &Definition::default())?;

    let mut options = Options::default();
    options.ambiguous_as_text = true;
    let load = Load::new([file]).with_options(options).with_observer(Arc::new(Watcher::default()));
    interrupt::ask_to_stop("the index is at its last commit")?;
    let loaded = load.run_on(&index, &WriterOptions::default());
    if interrupt::was_requested() {
        return Ok(interrupt::STATUS.into());
    }
    let loaded = loaded?;
    findings::tell(&loaded.findings, load.options(), None);

    let found = search_snapshots(&[index.snapshot()?], &request, fields).map_err(with_paging_advice)?;
    show(context, search, found, Some(&loaded))?;
    Ok(status(loaded.rejected == 0))
}

impl Args {
    /// The body, with the flags in place of what it says about the same things.
    fn search(&self, context: &Context) -> Result<Search> {
        let mut search = self.selection.search()?;
        search.search_type = self.search_type.into();
        search.cursor = self.after.clone();
        if self.after.is_some() {
            search.body.retain(|key, _| key != "from" && key != "search_after");
        }
        let flags = [
            ("from", self.from.map(Value::from)),
            ("size", self.size.map(Value::from)),
            ("sort", (!self.sort.is_empty()).then(|| json!(self.sort))),
            ("_source", (!self.fields.is_empty()).then(|| json!(self.fields))),
            ("pit", self.pit.as_ref().map(|id| json!({"id": id}))),
            ("explain", self.explain.then_some(Value::Bool(true))),
            ("profile", self.profile.then_some(Value::Bool(true))),
        ];
        search.body.extend(flags.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))));
        if !context.json {
            ask_for_snippets(&mut search, &self.fields);
            // Aggregations visit every match, and their exact counts should not stand above an "at least".
            if search.has_aggregations() {
                search.body.entry("track_total_hits").or_insert(true.into());
            }
        }
        Ok(search)
    }
}

/// `FIELD`, `FIELD:asc` or `FIELD:desc` as an entry of the body's `sort`.
fn sort_key(text: &str) -> Result<Value, String> {
    let Some((field, order)) = text.trim().rsplit_once(':') else { return Ok(json!(text.trim())) };
    match order.to_lowercase().as_str() {
        order @ ("asc" | "desc") => Ok(json!({field: order})),
        _ => Err(format!("the order after the colon is asc or desc, not {order:?}")),
    }
}

/// Has the matches marked, so that they can be coloured. Tags that the user chose stay.
fn ask_for_snippets(search: &mut Search, fields: &[String]) {
    if search.has_query() && !search.body.contains_key("stored_fields") {
        let mut wanted: serde_json::Map<_, _> = fields.iter().map(|name| (name.clone(), json!({}))).collect();
        if !search.body.contains_key("_source") {
            wanted.insert("*".to_owned(), json!({}));
        }
        if !wanted.is_empty() {
            let snippets = json!({"fields": wanted, "fragment_size": 120, "number_of_fragments": 2});
            search.body.entry("highlight").or_insert(snippets);
        }
    }
    if let Some(Value::Object(highlight)) = search.body.get_mut("highlight")
        && !["pre_tags", "post_tags", "tags_schema"].iter().any(|&key| highlight.contains_key(key))
    {
        highlight.insert("pre_tags".to_owned(), json!([MATCH_START]));
        highlight.insert("post_tags".to_owned(), json!([MATCH_END]));
    }
}

/// A page past the result window gets this very command line, with a cursor.
fn with_paging_advice(error: anyhow::Error) -> anyhow::Error {
    let limit = error.downcast_ref::<shardwell::Error>().and_then(shardwell::Error::limit_name);
    if limit != Some("max_result_window") {
        return error;
    }
    let hint = format!(
        "a cursor goes to any depth. Every page ends with one; for the page after it, run:\n  {}\n\
         To read every hit at once, use `shardwell export`.",
        command_with(["--after", "CURSOR"], &["--from", "--size"])
    );
    hinted(error, hint)
}

/// `file` is the load of a `--file`, whose index will be gone before the user can ask for more of it.
fn show(context: &Context, search: &Search, found: Found, file: Option<&Summary>) -> Result<()> {
    if context.json {
        return found.print_json();
    }
    let mut reply = found.into_reply()?;
    if file.is_some_and(|loaded| loaded.generated_ids > 0) {
        reply.hits.hits.iter_mut().for_each(|hit| hit.id = None);
    }
    let given = |key| search.body.get(key).and_then(Value::as_u64);
    let continued = search.cursor.is_some() || search.body.contains_key("search_after");
    let skipped = (!continued).then(|| given("from").unwrap_or(0));
    let mut text = output::search_results(&reply, skipped);
    let size = given("size").unwrap_or(DEFAULT_SIZE);
    if file.is_none() && size > 0 && reply.may_continue(skipped.unwrap_or(0), size) {
        // A cluster gives no cursor.
        let from = skipped.map(|skipped| (skipped + size).to_string());
        let next = reply
            .cursor
            .as_deref()
            .map(|cursor| ["--after", cursor])
            .or(from.as_deref().map(|from| ["--from", from]));
        text.extend(next.map(|option| format!("\nNext page: {}", command_with(option, &["--from"]))));
    }
    output::print(text)
}

/// This very command line, with `option` in place of its own `--after` and of the `dropped` options.
fn command_with(option: [&str; 2], dropped: &[&str]) -> String {
    let is_dropped = |flag: &str| flag == "--after" || dropped.contains(&flag);
    let mut given = std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned());
    let mut words = vec!["shardwell".to_owned()];
    let mut operands = Vec::new();
    while let Some(word) = given.next() {
        match word.split_once('=') {
            _ if word == "--" => operands.extend([word].into_iter().chain(&mut given)),
            _ if is_dropped(&word) => _ = given.next(),
            Some((flag, _)) if is_dropped(flag) => {}
            _ => words.push(word),
        }
    }
    words.extend(option.map(str::to_owned));
    let words: Vec<_> = words.iter().chain(&operands).map(|word| shell_word(word)).collect();
    safe(&words.join(" ")).into_owned()
}
