//! `shardwell analyze`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;
use shardwell::{AnalyzeRequest, Definition};

use super::Context;
use super::request::read_object;
use super::word_lists::{Reader, WordListFolder};
use crate::output::{Table, safe};

/// Show the terms that an analyzer makes of a text
#[derive(clap::Args)]
#[command(after_help = "Offsets count UTF-16 units, as in Elasticsearch.

Examples:
  shardwell analyze 'The Whales of Nantucket' --analyzer english
  shardwell analyze 平凡的世界 --analyzer chinese
  shardwell analyze Moby-Dick --index books --field title")]
#[command(mut_arg("word_lists", |flag| flag.requires("body")))]
pub struct Args {
    /// The text
    #[arg(required_unless_present = "body")]
    text: Option<String>,

    /// standard, simple, whitespace, keyword, english, cjk, chinese, or one of the index's [default: standard]
    #[arg(long, value_name = "NAME")]
    analyzer: Option<String>,

    /// The index whose analyzers and fields to use
    #[arg(long)]
    index: Option<String>,

    /// Analyse as this field of the index does
    #[arg(long, requires = "index", conflicts_with = "analyzer")]
    field: Option<String>,

    /// An Elasticsearch _analyze body; - is standard input
    #[arg(long, value_name = "FILE")]
    body: Option<PathBuf>,

    #[command(flatten)]
    word_lists: WordListFolder,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let mut body = read_object(args.body.as_deref())?;
    let flags = [("text", args.text), ("analyzer", args.analyzer), ("field", args.field)];
    body.extend(flags.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?.into()))));
    let mut body = body.into();
    if let Some(lists) = args.body.and_then(|file| args.word_lists.for_body(&file, Reader::Local)) {
        lists.copy_into(&mut body)?;
    }
    let definition = match &args.index {
        Some(index) => context.directory().snapshot(index)?.definition().clone(),
        None => Definition::default(),
    };
    let request = AnalyzeRequest::from_value(&body)?;
    if request.wants_explanation() {
        let steps = json!({"detail": definition.explain_analysis(&request)?});
        context.print(&steps, || crate::output::safe_lines(&format!("{steps:#}")).into_owned())?;
        return Ok(ExitCode::SUCCESS);
    }
    let tokens = definition.analyze(&request)?;
    context.print(&json!({"tokens": tokens}), || {
        let mut table = Table::new([">position", "token", ">start", ">end"]);
        for token in &tokens {
            table.row([
                token.position().to_string(),
                safe(token.token()).into(),
                token.start_offset().to_string(),
                token.end_offset().to_string(),
            ]);
        }
        table.to_string()
    })?;
    Ok(ExitCode::SUCCESS)
}
