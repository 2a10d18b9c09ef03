//! `shardwell template`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde_json::json;
use shardwell::{Template, TemplateKind, Templates};

use super::Context;
use super::request::read_body;
use crate::output::{Table, safe, safe_lines};

/// List, put, show or remove the templates that give new indexes their settings and mappings
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  echo '{"index_patterns": ["logs-*"], "template": {"settings": {"number_of_shards": 2}}}' |
    shardwell template put logs --body -
  shardwell template list
  shardwell template remove logs"#)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,

    /// Which kind of template
    #[arg(long, global = true, value_enum, default_value_t)]
    kind: Kind,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Kind {
    /// As at _index_template
    #[default]
    Index,
    /// A part that index templates name in composed_of
    Component,
    /// As at _template
    Legacy,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Show the name and the patterns of each. This is the default
    List,
    /// Add a template, or replace the one of this name. Indexes that exist do not change
    #[command(alias = "add")]
    Put {
        /// Its name
        name: String,
        /// The template, in Elasticsearch's JSON; - is standard input
        #[arg(long, value_name = "FILE")]
        body: PathBuf,
    },
    /// Print a template as JSON
    #[command(alias = "get")]
    Show {
        /// Its name
        name: String,
    },
    /// Remove a template
    Remove {
        /// Its name
        name: String,
    },
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let kind = match args.kind {
        Kind::Index => TemplateKind::Index,
        Kind::Component => TemplateKind::Component,
        Kind::Legacy => TemplateKind::Legacy,
    };
    let directory = context.directory();
    let (catalog, acknowledged) = (directory.catalog(), json!({"acknowledged": true}));
    match args.action.unwrap_or(Action::List) {
        Action::List => list(context, &catalog.templates()?, kind)?,
        Action::Put { name, body } => {
            catalog.put_template(kind, &name, Template::from_json(kind, &read_body(&body)?)?, true)?;
            context.print(&acknowledged, || format!("Saved the template {}.", safe(&name)))?;
        }
        Action::Show { name } => {
            let body = catalog.templates()?.get(kind, &name)?.to_json(kind);
            context.print(&body, || safe_lines(&format!("{body:#}")).into_owned())?;
        }
        Action::Remove { name } => {
            catalog.remove_templates(kind, &name)?;
            context.print(&acknowledged, || format!("Removed the template {}.", safe(&name)))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn list(context: &Context, templates: &Templates, kind: TemplateKind) -> Result<()> {
    let (mut by_name, mut table) = (json!({}), Table::new(["template", "patterns", ">priority"]));
    for (name, template) in templates.of_kind(kind) {
        by_name[name] = template.to_json(kind);
        let priority = template.priority.map(|priority| priority.to_string()).unwrap_or_default();
        table.row([safe(name).into(), safe(&template.index_patterns.join(", ")).into(), priority]);
    }
    context
        .print(&by_name, || if by_name == json!({}) { "No templates.".to_owned() } else { table.to_string() })
}
