//! `shardwell search`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use shardwell::{Definition, ErrorKind, Index, SearchRequest, Snapshot};

use super::request::{Request, SearchType, Selection};
use super::{Context, INTERRUPTED, doubts, index, status};
use crate::output::{self, MATCH_END, MATCH_START, SearchReply, hinted, safe, shell_word, usage};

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
    /// The index, or several with commas between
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
    let request = args.request(context)?;
    let mut names: Vec<_> = args.index.as_deref().unwrap_or_default().split(',').map(str::trim).collect();
    names.sort_unstable();
    names.dedup();
    if args.file.is_some() {
        output::refuse_flags("with --file", &[("--url", context.has_url())])?;
    } else if let Some(index) = context.remotes(&names)? {
        let search = request.for_cluster()?;
        doubts::review_on(&index, &request)?;
        show(context, &request, &index.search(&search)?, None)?;
        return Ok(ExitCode::SUCCESS);
    }
    let parsed = request.parse()?;
    if let Some(file) = &args.file {
        let directory = tempfile::Builder::new().prefix("shardwell-").tempdir()?;
        let index = Index::create(directory.path().join("file"), &Definition::default())?;
        let Some(loaded) = index::load_file(&index, file)? else { return Ok(INTERRUPTED.into()) };
        let reply = search(&[index.snapshot()?], &parsed, &args.fields)?;
        show(context, &request, &reply, Some(&loaded))?;
        return Ok(status(loaded.rejected == 0));
    }
    let snapshots = snapshots(context, &names, &parsed)?;
    show(context, &request, &search(&snapshots, &parsed, &args.fields)?, None)?;
    Ok(ExitCode::SUCCESS)
}

impl Args {
    /// The body, with the flags in place of what it says about the same things.
    fn request(&self, context: &Context) -> Result<Request> {
        let mut request = self.selection.request()?;
        request.search_type = self.search_type;
        request.cursor = self.after.clone();
        if self.after.is_some() {
            request.body.retain(|key, _| key != "from" && key != "search_after");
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
        request.body.extend(flags.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))));
        if !context.json {
            ask_for_snippets(&mut request, &self.fields);
            // Aggregations visit every match, and their exact counts should not stand above an "at least".
            if request.has_aggregations() {
                request.body.entry("track_total_hits").or_insert(true.into());
            }
        }
        Ok(request)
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
fn ask_for_snippets(request: &mut Request, fields: &[String]) {
    if request.has_query() && !request.body.contains_key("stored_fields") {
        let mut wanted: serde_json::Map<_, _> = fields.iter().map(|name| (name.clone(), json!({}))).collect();
        if !request.body.contains_key("_source") {
            wanted.insert("*".to_owned(), json!({}));
        }
        if !wanted.is_empty() {
            let snippets = json!({"fields": wanted, "fragment_size": 120, "number_of_fragments": 2});
            request.body.entry("highlight").or_insert(snippets);
        }
    }
    if let Some(Value::Object(highlight)) = request.body.get_mut("highlight")
        && !["pre_tags", "post_tags", "tags_schema"].iter().any(|&key| highlight.contains_key(key))
    {
        highlight.insert("pre_tags".to_owned(), json!([MATCH_START]));
        highlight.insert("post_tags".to_owned(), json!([MATCH_END]));
    }
}

fn snapshots(context: &Context, names: &[&str], request: &SearchRequest) -> Result<Vec<Snapshot>> {
    if let Some((id, keep_alive)) = request.point_in_time() {
        return Ok(vec![context.open(&names.join(","))?.point_in_time(id, keep_alive)?]);
    }
    names.iter().map(|name| context.snapshot(name)).collect()
}

/// The reply, as Elasticsearch's JSON.
fn search(snapshots: &[Snapshot], request: &SearchRequest, fields: &[String]) -> Result<String> {
    let has_warned = doubts::review(request, snapshots)?;
    for snapshot in snapshots {
        doubts::warn_of_misspelt(fields, snapshot.definition());
    }
    match Snapshot::search_all(snapshots, request) {
        Ok(response) => {
            if response.total.is_some_and(|total| total.value == 0 && total.is_exact) && !has_warned {
                doubts::hint_at_near_words(request, snapshots)?;
            }
            Ok(serde_json::to_string(&response)?)
        }
        Err(error)
            if error.kind() == ErrorKind::LimitExceeded
                && error.to_string().contains("max_result_window") =>
        {
            let hint = format!(
                "a cursor goes to any depth. Every page ends with one; for the page after it, run:\n  {}\n\
                 To read every hit at once, use `shardwell export`.",
                command_with(["--after", "CURSOR"], &["--from", "--size"])
            );
            Err(hinted(error, hint))
        }
        Err(error) => Err(error.into()),
    }
}

/// `file` is the load of a `--file`, whose index will be gone before the user can ask for more of it.
fn show(context: &Context, request: &Request, reply: &str, file: Option<&index::Summary>) -> Result<()> {
    if context.json {
        return output::print_json(&serde_json::from_str::<&RawValue>(reply)?);
    }
    let mut reply: SearchReply = serde_json::from_str(reply)?;
    if file.is_some_and(|loaded| loaded.generated_ids > 0) {
        reply.hits.hits.iter_mut().for_each(|hit| hit.id = None);
    }
    let given = |key| request.body.get(key).and_then(Value::as_u64);
    let continued = request.cursor.is_some() || request.body.contains_key("search_after");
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
