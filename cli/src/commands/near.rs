//! `--near`, with `--vector` or `--like`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use shardwell_remote::{Nearness, Search};

use crate::backend::Backend;
use crate::output::hinted;
use crate::watcher::Watcher;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("example").args(["vector", "like"]).requires("near")))]
pub struct Near {
    /// Find the nearest vectors of this field. With QUERY too, the two rankings are fused
    #[arg(long, value_name = "FIELD", requires = "example", conflicts_with = "file")]
    near: Option<String>,

    /// The numbers of the vector for --near; - is standard input
    #[arg(long, value_name = "FILE")]
    vector: Option<PathBuf>,

    /// Take the vector for --near from this document, which is then no hit
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    like: Option<String>,
}

impl Near {
    pub fn apply(&self, search: &mut Search, backend: &dyn Backend) -> Result<()> {
        let nearness = match (&self.near, &self.vector, &self.like) {
            (Some(field), Some(path), _) => {
                Nearness::to_vector(field, shardwell_ingest::read_vector(path, &Watcher::default())?)
            }
            (Some(field), _, Some(id)) => {
                let found =
                    backend.get(std::slice::from_ref(id), search.routing.first().map(String::as_str))?;
                let Some(source) = found.into_iter().find_map(|reply| reply.source) else {
                    bail!(hinted(
                        format!("there is no document {id:?}"),
                        "one with a routing key needs --routing KEY"
                    ));
                };
                Nearness::to_document(field, id, source.get())?
            }
            _ => return Ok(()),
        };
        Ok(nearness.apply(search)?)
    }
}
