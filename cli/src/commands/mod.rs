//! The command line, and one module for each command.

mod context;
mod measures;
mod near;
mod reading;
mod request;
mod source;
mod word_lists;

mod alias;
mod analyze;
mod backup;
mod bench;
mod completions;
mod count;
mod create;
mod definition;
mod delete;
mod drop;
mod export;
mod get;
mod index;
mod list;
mod man;
mod merge;
mod pit;
mod reindex;
mod rename;
mod route;
mod search;
mod serve;
mod stats;
mod template;
mod update;
mod verify;

use std::process::ExitCode;

use anyhow::Result;
use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, FromArgMatches};

use self::context::Context;
use crate::backend::{Resources, writer_options};
use crate::output;

const EXAMPLES: &str = "Examples:
  shardwell search --file books.csv whale         search a file, with no setup
  shardwell index books books.csv --shards 3      load it into an index
  shardwell search books 'sea AND year:<1900'     search the index
  shardwell count books --by genre --avg year     group it
  shardwell index code src/ --sync                index a folder, and keep it up to date
  shardwell reindex books --shards 5              change the number of shards

`shardwell COMMAND --help` has examples for each command.
Where a command reads an INDEX, it takes an alias, a list a,b or a pattern 'logs-*' too.
Exit status: 0 done, 1 failed or some documents rejected, 2 wrong usage.";

/// A sharded search engine with Elasticsearch's data model, in a local directory
#[derive(clap::Parser)]
#[command(name = "shardwell", version, after_help = EXAMPLES, max_term_width = 110)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    #[command(flatten)]
    context: Context,
}

#[derive(clap::Subcommand)]
enum Command {
    Create(create::Args),
    Index(index::Args),
    Search(search::Args),
    Count(count::Args),
    Get(get::Args),
    Update(update::Args),
    Delete(delete::Args),
    Export(export::Args),
    List(list::Args),
    Stats(stats::Args),
    Route(route::Args),
    Reindex(reindex::Args),
    Rename(rename::Args),
    Alias(alias::Args),
    Template(template::Args),
    Mapping(definition::MappingArgs),
    Settings(definition::SettingsArgs),
    Analyze(analyze::Args),
    Pit(pit::Args),
    Merge(merge::Args),
    Verify(verify::Args),
    Backup(backup::BackupArgs),
    Restore(backup::RestoreArgs),
    Drop(drop::Args),
    Bench(bench::Args),
    Serve(serve::Args),
    Completions(completions::Args),
    Man(man::Args),
}

/// Runs the command that the process's arguments name.
pub fn run() -> Result<ExitCode> {
    let Cli { command, context } = parse()?;
    let context = &context;
    match command {
        Command::Create(args) => create::run(context, args),
        Command::Index(args) => index::run(context, args),
        Command::Search(args) => search::run(context, args),
        Command::Count(args) => count::run(context, args),
        Command::Get(args) => get::run(context, args),
        Command::Update(args) => update::run(context, args),
        Command::Delete(args) => delete::run(context, args),
        Command::Export(args) => export::run(context, args),
        Command::List(args) => list::run(context, args),
        Command::Stats(args) => stats::run(context, args),
        Command::Route(args) => route::run(context, args),
        Command::Reindex(args) => reindex::run(context, args),
        Command::Mapping(args) => definition::mapping(context, args),
        Command::Settings(args) => definition::settings(context, args),
        Command::Analyze(args) => analyze::run(context, args),
        Command::Pit(args) => pit::run(context, args),
        Command::Merge(args) => merge::run(context, args),
        Command::Verify(args) => verify::run(context, args),
        Command::Backup(args) => backup::backup(context, args),
        Command::Restore(args) => backup::restore(context, args),
        Command::Drop(args) => drop::run(context, args),
        Command::Bench(args) => bench::run(context, args),
        Command::Serve(args) => serve::run(context, args),
        Command::Rename(args) => rename::run(context, args),
        Command::Alias(args) => alias::run(context, args),
        Command::Template(args) => template::run(context, args),
        Command::Completions(args) => completions::run(context, args, Cli::command()),
        Command::Man(man::Args {}) => man::run(Cli::command()),
    }
}

/// A query may begin with a hyphen (`-war peace`). Such values are let in only when there is one, since
/// a misspelt `--flag` would pass for one too, and lose its "did you mean".
fn parse() -> Result<Cli> {
    let is_negation = |word: &[u8]| word.len() > 2 && word[0] == b'-' && word[1] != b'-';
    let mut command = Cli::command();
    if crate::arguments::all().iter().any(|word| is_negation(word.as_encoded_bytes())) {
        command = command.mut_subcommands(|subcommand| {
            subcommand.mut_args(|arg| {
                let single = arg.is_positional() && matches!(arg.get_action(), clap::ArgAction::Set);
                if single { arg.allow_hyphen_values(true) } else { arg }
            })
        });
    }
    let matches = command.try_get_matches_from(crate::arguments::all()).map_err(reworded)?;
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    cli.context.check_url(matches.subcommand_name().unwrap_or_default())?;
    Ok(cli)
}

/// The parser suggests by spelling, so for `import` it would suggest `export`.
fn reworded(error: clap::Error) -> anyhow::Error {
    let given = error
        .get(ContextKind::InvalidSubcommand)
        .or(error.get(ContextKind::InvalidArg))
        .map(ToString::to_string);
    let is_unknown = matches!(error.kind(), ErrorKind::InvalidSubcommand | ErrorKind::UnknownArgument);
    let given = given.filter(|_| is_unknown).unwrap_or_default();
    let meant = match given.as_str() {
        "import" | "load" | "add" => "the command `index`",
        "query" | "find" => "the command `search`",
        "info" | "status" => "the command `stats`",
        "remove" | "rm" => "`delete` for documents, or `drop` for an index",
        "mv" => "the command `rename`",
        "--group-by" => "the flag --by of `count`",
        "--mean" => "the flag --avg of `count`",
        "--limit" | "-n" => "the flag --size of `search`",
        _ => error.exit(),
    };
    output::usage(format!("{given:?} is not known here"), format!("did you mean {meant}?"))
}

/// Status 1 for a command that ran to its end, and has already said what it could not do.
fn status(all_done: bool) -> ExitCode {
    if all_done { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
