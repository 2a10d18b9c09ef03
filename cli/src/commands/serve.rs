//! `shardwell serve`.

use std::mem::ManuallyDrop;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use serde_json::json;
use shardwell::{Catalog, WordLists};
use shardwell_server::{Options, Server, ServerError, Shutdown};
use signal_hook::consts::{SIGINT, SIGTERM};
use tracing_subscriber::filter::LevelFilter;

use super::word_lists::existing_folder;
use super::{Context, Resources};
use crate::output::{safe, usage};

const MEMORY: bytesize::ByteSize = bytesize::ByteSize::b(Options::DEFAULT_MEMORY as u64);

/// Answer Elasticsearch's REST API for the indexes in the data directory
#[derive(clap::Args)]
#[command(after_help = "A write is on disk when it is acknowledged. Ctrl-C or SIGTERM commits and exits.

Examples:
  shardwell serve
  shardwell serve --listen 127.0.0.1:0                any free port
  SHARDWELL_PASSWORD=secret shardwell serve --listen 0.0.0.0:9200")]
pub struct Args {
    /// Where to listen. An address other than loopback needs a password or an API key
    #[arg(long, value_name = "HOST:PORT", default_value = "127.0.0.1:9200")]
    listen: String,

    /// Require this password, under any user name, by HTTP basic authentication
    #[arg(long, env = "SHARDWELL_PASSWORD", hide_env_values = true, value_parser = NonEmptyStringValueParser::new())]
    password: Option<String>,

    /// Require the header `Authorization: ApiKey KEY`
    #[arg(long, value_name = "KEY", env = "SHARDWELL_API_KEY", hide_env_values = true, value_parser = NonEmptyStringValueParser::new())]
    api_key: Option<String>,

    /// Answer 429 while this many requests are under way
    #[arg(long, value_name = "N", default_value = "512")]
    max_requests: NonZeroUsize,

    /// End any search that runs this long
    #[arg(long, value_name = "TIME", default_value = "1m")]
    search_timeout: humantime::Duration,

    /// The folder of the files that synonyms_path and the like may name [default: such paths are refused]
    #[arg(long, value_name = "DIR", value_parser = existing_folder)]
    word_lists: Option<PathBuf>,

    #[command(flatten)]
    resources: Resources,

    /// The memory of all indexes that are being written to, together [default: 256MiB, or --memory if that is more]
    #[arg(long, value_name = "SIZE")]
    total_memory: Option<bytesize::ByteSize>,

    /// Log each search that takes this long
    #[arg(long, value_name = "TIME", default_value = "1s")]
    slow_search: humantime::Duration,

    /// What to log on standard error: off, error, warn, info, or debug for every request
    #[arg(long, value_name = "LEVEL", env = "SHARDWELL_LOG", default_value = "info")]
    log_level: LevelFilter,

    /// How each line of the log is written
    #[arg(long, value_name = "FORMAT", value_enum, default_value_t)]
    log_format: LogFormat,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum LogFormat {
    #[default]
    Text,
    Json,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let shutdown = shutdown_on_signal()?;
    start_log(args.log_level, args.log_format);
    // The usual soft limit of 1,024 files would allow about 200 connections.
    rlimit::increase_nofile_limit(u64::MAX)?;
    let address = args.listen.clone();
    let server = Server::bind(Catalog::new(context.data()), &address, options(args)).map_err(with_advice)?;
    // The process ends after the server, and need not wait for its merges as dropping it would.
    let server = ManuallyDrop::new(server);

    let (url, data) = (server.url(), context.data().to_string_lossy());
    context.print(&json!({"url": url}), || format!("Serving {} at {url}", safe(&data)))?;
    server.run(&shutdown)?;
    Ok(ExitCode::SUCCESS)
}

fn options(args: Args) -> Options {
    let mut options = Options::default()
        .writer(args.resources.or_memory(MEMORY).writer_options("serve"))
        .max_requests(args.max_requests)
        .search_timeout(args.search_timeout.into())
        .slow_search(args.slow_search.into());
    if let Some(total) = args.total_memory {
        options = options.total_memory(total.as_u64().try_into().unwrap_or(usize::MAX));
    }
    if let Some(password) = args.password {
        options = options.password(password);
    }
    if let Some(key) = args.api_key {
        options = options.api_key(key);
    }
    if let Some(folder) = args.word_lists {
        options = options.word_lists(WordLists::new(folder));
    }
    options
}

fn start_log(level: LevelFilter, format: LogFormat) {
    // It would report a closed or full standard error there too, and panic.
    let log = tracing_subscriber::fmt().log_internal_errors(false);
    let log = log.with_writer(std::io::stderr).with_max_level(level).with_target(false);
    match format {
        LogFormat::Text => log.init(),
        LogFormat::Json => log.json().flatten_event(true).init(),
    }
}

fn shutdown_on_signal() -> Result<Shutdown> {
    let signalled = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // A second signal does not wait. Every acknowledged write is in a log.
        signal_hook::flag::register_conditional_shutdown(signal, 128 + signal, signalled.clone())?;
        signal_hook::flag::register(signal, signalled.clone())?;
    }
    Ok(signalled.into())
}

fn with_advice(error: ServerError) -> anyhow::Error {
    match error {
        ServerError::InvalidAddress { .. } => usage(error, "write it as in 127.0.0.1:9200"),
        ServerError::Unprotected(_) => {
            usage(error, "set SHARDWELL_PASSWORD or SHARDWELL_API_KEY, or listen on 127.0.0.1")
        }
        ServerError::Catalog(cause) => cause.into(),
        other => other.into(),
    }
}
