//! `shardwell alias`.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::{Value, json};
use shardwell::{AliasOptions, Aliases, CatalogChange, to_lucene_syntax};

use super::Context;
use super::request::not_blank;
use crate::output::{Table, safe};

/// List, add, move or remove other names for indexes
#[derive(clap::Args)]
#[command(after_help = "Examples:
  shardwell alias add current books-2025
  shardwell alias add mysteries books --query genre:mystery
  shardwell alias set current books-2026       move it, in one step
  shardwell alias remove mysteries")]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show every alias. This is the default
    List,
    /// Make an alias stand for some more indexes
    Add(Membership),
    /// Make an alias stand for these indexes, and no others
    Set(Membership),
    /// Remove an alias. No document is deleted
    Remove {
        /// The alias
        alias: String,
        /// Only from these indexes
        index: Option<String>,
    },
}

#[derive(clap::Args)]
struct Membership {
    /// The alias
    alias: String,

    /// The index, a list a,b or a pattern logs-*
    index: String,

    /// Show only the documents that match this query string
    #[arg(long, allow_hyphen_values = true, value_parser = not_blank)]
    query: Option<String>,

    /// The routing key of its writes and searches
    #[arg(long, value_name = "KEY")]
    routing: Option<String>,

    /// Of its several indexes, this one takes the writes
    #[arg(long)]
    write: bool,
}

impl Membership {
    fn add_to(&self, change: CatalogChange) -> CatalogChange {
        let mut options = AliasOptions::default().write_index(self.write.then_some(true));
        options.filter =
            self.query.as_deref().map(|text| json!({"query_string": {"query": to_lucene_syntax(text)}}));
        (options.index_routing, options.search_routing) = (self.routing.clone(), self.routing.clone());
        change.add_alias(&self.index, &self.alias, options)
    }
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let (directory, change) = (context.directory(), CatalogChange::default());
    let catalog = directory.catalog();
    let (alias, change) = match &args.action {
        None | Some(Action::List) => return list(context, &catalog.aliases()?),
        Some(Action::Add(new)) => (&new.alias, new.add_to(change)),
        Some(Action::Set(new)) => {
            (&new.alias, new.add_to(change.remove_aliases("*", [&new.alias], Some(false))))
        }
        Some(Action::Remove { alias, index }) => {
            (alias, change.remove_aliases(index.as_deref().unwrap_or("*"), [alias], Some(true)))
        }
    };
    catalog.apply(&change)?;
    let indexes = catalog.aliases()?.indexes_of(alias).collect::<Vec<_>>().join(", ");
    context.print(&json!({"acknowledged": true}), || match indexes.as_str() {
        "" => format!("Removed the alias {}.", safe(alias)),
        _ => format!("{} stands for {}.", safe(alias), safe(&indexes)),
    })?;
    Ok(ExitCode::SUCCESS)
}

fn list(context: &Context, aliases: &Aliases) -> Result<ExitCode> {
    let (mut by_index, mut table) = (json!({}), Table::new(["alias", "index", "options"]));
    for (alias, index, options) in aliases.iter() {
        let options = json!(options);
        let listed = options
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value): (_, &Value)| format!("{key}: {value}"));
        table.row([alias, index, &listed.collect::<Vec<_>>().join(", ")].map(|cell| safe(cell).into_owned()));
        by_index[index]["aliases"][alias] = options;
    }
    context.print(&by_index, || {
        if aliases.iter().next().is_some() { table.to_string() } else { "No aliases.".to_owned() }
    })?;
    Ok(ExitCode::SUCCESS)
}
