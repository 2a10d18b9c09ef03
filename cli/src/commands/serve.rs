//! `shardwell serve`.

use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context as _, Result};
use clap::builder::NonEmptyStringValueParser;
use serde_json::json;
use shardwell::Index;

use super::{Context, Resources, status, writer_options};
use crate::output::{safe, usage};
use crate::server::{Credentials, Options, Server};

/// Before its URL, this is how a server names itself in the locks that it holds.
const HOLDER: &str = "serve at ";
/// Each index has its own budget, and a refresh empties it every second, so a load's would mostly lie idle.
const MEMORY: bytesize::ByteSize = bytesize::ByteSize::mib(32);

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

    #[command(flatten)]
    resources: Resources,
}

pub fn run(context: &Context, args: Args) -> Result<ExitCode> {
    let credentials = Credentials { password: args.password, api_key: args.api_key };
    let listener = listen(&args.listen, &credentials)?;
    let url = format!("http://{}", listener.local_addr()?);
    let holder = format!("{HOLDER}{url}");
    let server = Server::open(Options {
        data: context.data().to_owned(),
        writer: args.resources.or_memory(MEMORY).writer_options(&holder),
        credentials,
        max_requests: args.max_requests.get(),
        search_timeout: args.search_timeout.into(),
    })?;
    let data = context.data().to_string_lossy();
    context.print(&json!({"url": url}), || format!("Serving {} at {url}", safe(&data)))?;
    server.run(listener).map(status)
}

/// The URL of the server that holds an index, if one does.
pub fn url_of_holder(index: &Index) -> Option<String> {
    let refusal = index.writer_with(&writer_options("reindex").lock_wait(Duration::ZERO)).err()?.to_string();
    Some(refusal.rsplit_once(HOLDER)?.1.split(' ').next()?.to_owned())
}

fn listen(address: &str, credentials: &Credentials) -> Result<TcpListener> {
    let addresses: Vec<SocketAddr> = address
        .to_socket_addrs()
        .map_err(|cause| {
            usage(format!("cannot listen on {address:?}: {cause}"), "write it as in 127.0.0.1:9200")
        })?
        .collect();
    if credentials.is_empty() && addresses.iter().any(|address| !address.ip().is_loopback()) {
        return Err(usage(
            format!("{address} is open to other machines, and there is no password"),
            "set SHARDWELL_PASSWORD or SHARDWELL_API_KEY, or listen on 127.0.0.1",
        ));
    }
    TcpListener::bind(&addresses[..]).with_context(|| format!("cannot listen on {address}"))
}
