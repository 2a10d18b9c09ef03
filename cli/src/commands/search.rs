//! `shardwell search`.

use std::io::Write;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};
use shardwell_ingest::{Exported, Grid};
use shardwell_remote::Search;
use shardwell_remote::reply::SearchReply;

use super::count::Format;
use super::near::Near;
use super::request::{SearchType, SortKey};
use super::source::{Opened, Source};
use super::{Context, status};
use crate::interrupt;
use crate::output::{self, Detail, MATCH_END, MATCH_START, hinted, safe, shell_word};

/// Elasticsearch's page size.
const DEFAULT_SIZE: u64 = 10;
const DEFAULT_LINES: usize = 5;

/// Search an index, a file or a folder
#[derive(clap::Args)]
#[command(
    override_usage = "shardwell search [OPTIONS] <INDEX> [QUERY]\n       shardwell search [OPTIONS] --file <FILE> [QUERY]",
    after_help = r#"Examples:
  shardwell search books whale
  shardwell search books '"white whale" OR (author:verne -title:world)'
  shardwell search books tolstoy war --and
  shardwell search books detektive --fuzzy --where language=English --format table --fields title,year
  shardwell search books 'year:[1900 TO 1950]' --sort year:desc --fields title,year
  shardwell search books --body request.json --json
  shardwell search passages --near embedding --like 17
  shardwell search --file books.csv whale"#
)]
pub struct Args {
    #[command(flatten)]
    source: Source,

    /// Skip this many hits
    #[arg(long, value_name = "N")]
    from: Option<u64>,

    /// Show this many hits [default: 10]
    #[arg(long, value_name = "N")]
    size: Option<u64>,

    /// Sort by fields, such as year:desc,_score [default: best match first]
    #[arg(long, value_name = "FIELD[:desc]", value_delimiter = ',', value_parser = SortKey::parse)]
    sort: Vec<SortKey>,

    /// Continue after the page that printed this cursor, at any depth
    #[arg(long, value_name = "CURSOR", allow_hyphen_values = true, conflicts_with_all = ["from", "file"])]
    after: Option<String>,

    /// Search the index as it was at `shardwell pit open`
    #[arg(long, value_name = "ID", conflicts_with = "file")]
    pit: Option<String>,

    /// Return only these fields of each document; * is a wildcard
    #[arg(long, value_name = "FIELD,...", value_delimiter = ',')]
    fields: Vec<String>,

    /// Print a row for each hit, with the columns in the order of --fields
    #[arg(long, value_enum, conflicts_with_all = ["json", "explain", "profile"])]
    format: Option<Format>,

    /// In a folder's index, show up to this many lines of each file [default: 5]
    #[arg(long, value_name = "N")]
    lines: Option<usize>,

    #[command(flatten)]
    near: Near,

    /// Whose term statistics score the documents
    #[arg(long, value_name = "TYPE", value_enum, default_value_t)]
    search_type: SearchType,

    /// Show how each score was computed
    #[arg(long, value_enum, value_name = "DETAIL", num_args = 0..=1, require_equals = true, default_missing_value = "short")]
    explain: Option<Detail>,

    /// Show the time and work of each phase on each shard
    #[arg(long)]
    profile: bool,
}

pub fn run(context: &Context, mut args: Args) -> Result<ExitCode> {
    let mut search = args.search()?;
    let Some(opened) = args.source.open(context, &mut search)? else { return Ok(interrupt::STATUS.into()) };
    args.near.apply(&mut search, &*opened.backend)?;
    SortKey::apply(&args.sort, &mut search, &*opened.backend);
    args.answer(context, &opened, search).map_err(with_paging_advice)?;
    Ok(status(opened.is_whole()))
}

impl Args {
    fn answer(&self, context: &Context, opened: &Opened, mut search: Search) -> Result<()> {
        let backend = &*opened.backend;
        let is_plain = !context.json
            && self.format.is_none()
            && search.body.keys().all(|key| ["query", "from", "size", "sort", "pit"].contains(&key.as_str()));
        let most_lines = self.lines.unwrap_or(DEFAULT_LINES);
        if is_plain && let Some((found, files)) = backend.search_files(&search, most_lines)? {
            let (reply, mut parts) = (found.into_reply()?, output::file_lines(&files));
            parts.extend((!parts.is_empty()).then(String::new));
            parts.push(output::page_summary(&reply, skipped(&search)) + &next_page(&search, &reply, opened));
            return output::print(parts.join("\n"));
        }
        if self.lines.is_some() {
            output::warn(
                "--lines has no effect: it is for hits that are shown as the lines of a folder's files",
            );
        }
        if context.json {
            return backend.search(&search, &self.fields)?.print_json();
        }
        if let Some(format) = self.format {
            output::refuse_flags(
                "with aggregations; `shardwell count --by` prints groups",
                &[("--format", search.has_aggregations())],
            )?;
            let reply = backend.search(&search, &self.fields)?.into_reply()?;
            return self.show_rows(format, &search, &reply, opened);
        }
        ask_for_snippets(&mut search, &self.fields);
        // Aggregations visit every match, and their exact counts should not stand above an "at least".
        if search.has_aggregations() {
            search.body.entry("track_total_hits").or_insert(true.into());
        }
        let mut reply = backend.search(&search, &self.fields)?.into_reply()?;
        if opened.loaded.as_ref().is_some_and(|loaded| loaded.generated_ids > 0) {
            reply.hits.hits.iter_mut().for_each(|hit| hit.id = None);
        }
        let hits = output::search_results(&reply, skipped(&search), self.explain.unwrap_or(Detail::Full));
        output::print(hits + &next_page(&search, &reply, opened))
    }

    fn show_rows(&self, format: Format, search: &Search, reply: &SearchReply, opened: &Opened) -> Result<()> {
        let documents = reply.hits.hits.iter().map(|hit| {
            let source = hit.source.as_ref().map_or("{}", |source| source.get());
            Exported::new(hit.id.clone().unwrap_or_default(), None, source.to_owned())
        });
        let grid = Grid::of_documents(&documents.collect::<Vec<_>>(), &self.fields)?;
        let summary = output::page_summary(reply, skipped(search));
        if format == Format::Table {
            let table = if grid.rows.is_empty() { String::new() } else { output::grid(&grid) + "\n\n" };
            return output::print(table + &summary + &next_page(search, reply, opened));
        }
        let mut out = output::stdout();
        grid.write_csv(&mut out)?;
        out.flush()?;
        if !search.body.contains_key("size") && reply.may_continue(skipped(search).unwrap_or(0), DEFAULT_SIZE)
        {
            output::note(format_args!("{summary} --size N gives more, and `shardwell export` all."));
        }
        Ok(())
    }

    /// The body, with the flags in place of what it says about the same things.
    fn search(&mut self) -> Result<Search> {
        let mut search = self.source.search()?;
        search.search_type = self.search_type.into();
        search.cursor = self.after.clone();
        if self.after.is_some() {
            search.body.retain(|key, _| key != "from" && key != "search_after");
        }
        let flags = [
            ("from", self.from.map(Value::from)),
            ("size", self.size.map(Value::from)),
            ("_source", (!self.fields.is_empty()).then(|| json!(self.fields))),
            ("pit", self.pit.as_ref().map(|id| json!({"id": id}))),
            ("explain", self.explain.map(|_| Value::Bool(true))),
            ("profile", self.profile.then_some(Value::Bool(true))),
        ];
        search.body.extend(flags.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))));
        Ok(search)
    }
}

/// Has the matches marked, so that they can be coloured. Tags that the user chose stay.
fn ask_for_snippets(search: &mut Search, fields: &[String]) {
    if search.has_query() && !search.body.contains_key("stored_fields") {
        let mut wanted: serde_json::Map<_, _> = fields.iter().map(|name| (name.clone(), json!({}))).collect();
        if search
            .body
            .get("_source")
            .is_none_or(|_| fields.is_empty() && search.body.contains_key("retriever"))
        {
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

/// How many hits came before the page, where that is known.
fn skipped(search: &Search) -> Option<u64> {
    let is_continued = search.cursor.is_some() || search.body.contains_key("search_after");
    (!is_continued).then(|| search.body.get("from").and_then(Value::as_u64).unwrap_or(0))
}

/// A line with the command for the next page, or nothing. A file's index is gone before anyone can ask for more.
fn next_page(search: &Search, reply: &SearchReply, opened: &Opened) -> String {
    let (size, skipped) =
        (search.body.get("size").and_then(Value::as_u64).unwrap_or(DEFAULT_SIZE), skipped(search));
    if opened.loaded.is_some() || size == 0 || !reply.may_continue(skipped.unwrap_or(0), size) {
        return String::new();
    }
    // A cluster gives no cursor.
    let from = skipped.map(|skipped| (skipped + size).to_string());
    let next = reply
        .cursor
        .as_deref()
        .map(|cursor| ["--after", cursor])
        .or(from.as_deref().map(|from| ["--from", from]));
    next.map(|option| format!("\nNext page: {}", command_with(option, &["--from"]))).unwrap_or_default()
}

/// This very command line, with `option` in place of its own `--after` and of the `dropped` options.
fn command_with(option: [&str; 2], dropped: &[&str]) -> String {
    let is_dropped = |flag: &str| flag == "--after" || dropped.contains(&flag);
    let mut given = crate::arguments::all().iter().skip(1).map(|word| word.to_string_lossy().into_owned());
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
