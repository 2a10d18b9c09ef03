//! `shardwell mapping` and `shardwell settings`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Map, Value, json};
use shardwell::Snapshot;

use super::request::read_body;
use super::word_lists::{Reader, WordListFolder};
use super::{Context, writer_options};
use crate::output::{self, Table, count, safe};

/// Show an index's fields, or add some
#[derive(clap::Args)]
#[command(after_help = r#"To change a field that exists, use `shardwell reindex INDEX --body FILE`.

Examples:
  shardwell mapping books
  echo '{"properties": {"isbn": {"type": "keyword"}}}' | shardwell mapping books --body -"#)]
pub struct MappingArgs {
    /// The index, an alias, a list a,b or a pattern logs-*
    index: String,

    /// Fields to add, as Elasticsearch's PUT _mapping takes them; - is standard input
    #[arg(long, value_name = "FILE")]
    body: Option<PathBuf>,
}

/// Show an index's settings, or change those that need no reindex
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  shardwell settings books
  echo '{"max_result_window": 50000}' | shardwell settings books --body -"#)]
#[command(mut_arg("word_lists", |flag| flag.requires("body")))]
pub struct SettingsArgs {
    /// The index, an alias, a list a,b or a pattern logs-*
    index: String,

    /// Settings to change, as Elasticsearch's PUT _settings takes them; - is standard input
    #[arg(long, value_name = "FILE")]
    body: Option<PathBuf>,

    #[command(flatten)]
    word_lists: WordListFolder,
}

pub fn mapping(context: &Context, args: MappingArgs) -> Result<ExitCode> {
    if let Some(file) = &args.body {
        output::refuse_flags("for a mapping on a cluster", &[("--body", context.has_url())])?;
        return add_fields(context, &args.index, file);
    }
    show_each(context, "mappings", &context.backend(&args.index)?.mappings()?, field_table)
}

/// Prints one section of each index's definition. For people, each of several has its name above it.
fn show_each(
    context: &Context,
    key: &str,
    sections: &[(String, Value)],
    text: fn(&Value) -> String,
) -> Result<ExitCode> {
    let by_name: Map<_, _> =
        sections.iter().map(|(name, section)| (name.clone(), json!({key: section}))).collect();
    context.print(&by_name, || match sections {
        [(_, only)] => text(only),
        several => {
            let titled = |(name, section): &(String, Value)| format!("{}:\n{}", safe(name), text(section));
            several.iter().map(titled).collect::<Vec<_>>().join("\n\n")
        }
    })?;
    Ok(ExitCode::SUCCESS)
}

fn field_table(mappings: &Value) -> String {
    let mut table = Table::new(["field", "type", "options"]);
    list_fields(&mut table, "", mappings);
    options(mappings).into_iter().fold(table.to_string(), |text, option| text + "\n" + &option)
}

fn list_fields(table: &mut Table, prefix: &str, parent: &Value) {
    for (name, field) in ["properties", "fields"].iter().filter_map(|key| parent[key].as_object()).flatten() {
        let path = format!("{prefix}{}", safe(name));
        let kind = field["type"].as_str().unwrap_or("object");
        table.row([path.clone(), safe(kind).into(), options(field).join(", ")]);
        list_fields(table, &(path + "."), field);
    }
}

fn options(field: &Value) -> Vec<String> {
    let entries = field.as_object().into_iter().flatten();
    entries
        .filter(|(key, _)| !matches!(key.as_str(), "type" | "properties" | "fields"))
        .map(|(key, value)| safe(&format!("{key}: {value}")).into_owned())
        .collect()
}

fn add_fields(context: &Context, name: &str, file: &Path) -> Result<ExitCode> {
    let (index, body) = (context.directory().open_for_writing(name)?, read_body(file)?);
    let name = index.name();
    let mut writer = index.writer_with(&writer_options("mapping"))?;
    let before = writer.definition().field_names().count();
    let unfilled = writer.put_mapping(&body)?;
    writer.commit()?;
    writer.definition().warnings().iter().for_each(output::warn);
    let added = writer.definition().field_names().count().saturating_sub(before);
    context.print(&json!({"acknowledged": true}), || {
        format!("Updated the mapping of {}: {}.", safe(name), count(added as u64, "new field"))
    })?;
    if !unfilled.is_empty() {
        output::note(format_args!(
            "older documents are not searchable by {} until you run: {}",
            safe(&unfilled.join(", ")),
            context.command("reindex", name)
        ));
    }
    Ok(ExitCode::SUCCESS)
}

pub fn settings(context: &Context, args: SettingsArgs) -> Result<ExitCode> {
    if let Some(file) = &args.body {
        return change_settings(context, &args.index, &args.word_lists.read_body(file, Reader::Local)?);
    }
    let named = |snapshot: &Snapshot| (snapshot.name().to_owned(), snapshot.definition().settings());
    let settings: Vec<_> = context.directory().snapshots(&args.index)?.iter().map(named).collect();
    show_each(context, "settings", &settings, |settings| {
        output::safe_lines(&format!("{settings:#}")).into_owned()
    })
}

fn change_settings(context: &Context, name: &str, body: &str) -> Result<ExitCode> {
    let index = context.directory().open_for_writing(name)?;
    let mut writer = index.writer_with(&writer_options("settings"))?;
    writer.put_settings(body)?;
    writer.commit()?;
    context.print(&json!({"acknowledged": true}), || {
        format!("Updated the settings of {}.", safe(index.name()))
    })?;
    Ok(ExitCode::SUCCESS)
}
