//! Which server a cluster runs, and the ways in which that changes what to send to it.

use serde_json::Value;
use ureq::http::Method;

use crate::error::Result;
use crate::http::Client;

/// A major and a minor version.
type Version = (u32, u32);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Product {
    OpenSearch(Version),
    Elasticsearch(Version),
    /// Elastic's, which gives a version number that says nothing of its behaviour.
    Serverless,
    Shardwell,
    /// The cluster does not say: a user may have rights to an index alone.
    Unknown,
}

impl Product {
    pub fn ask(client: &Client) -> Result<Self> {
        match client.json::<Value>(Method::GET, "/", "") {
            Ok(about) => Ok(Self::described(&about["version"])),
            // A gateway may keep the root for itself. A fault of the cluster's shows in the next request.
            Err(_) if client.was_reached() => Ok(Self::Unknown),
            Err(error) => Err(error),
        }
    }

    fn described(version: &Value) -> Self {
        let mut parts = version["number"].as_str().unwrap_or_default().split('.').map(str::parse);
        match (version["distribution"].as_str(), parts.next(), parts.next()) {
            _ if version["build_flavor"] == "serverless" => Self::Serverless,
            (Some("shardwell"), ..) => Self::Shardwell,
            (Some("opensearch"), Some(Ok(major)), Some(Ok(minor))) => Self::OpenSearch((major, minor)),
            (None, Some(Ok(major)), Some(Ok(minor))) => Self::Elasticsearch((major, minor)),
            _ => Self::Unknown,
        }
    }

    pub fn is_elastic(self) -> bool {
        matches!(self, Self::Elasticsearch(_) | Self::Serverless)
    }

    /// Whether its `BM25` is what shardwell calls `LegacyBM25`.
    pub fn has_legacy_scores(self) -> bool {
        self.is_elastic() || matches!(self, Self::OpenSearch((..3, _)))
    }

    /// Whether a new index routes by the shard count alone, whatever `number_of_routing_shards` says.
    pub fn ignores_routing_shards(self) -> bool {
        self.is_elasticsearch_since((9, 4))
    }

    /// Whether it leaves vectors out of `_source` unless a request asks for them.
    pub fn hides_vectors(self) -> bool {
        self.is_elasticsearch_since((9, 2))
    }

    /// Whether the user decides on an index's shards.
    pub fn takes_shard_count(self) -> bool {
        self != Self::Serverless
    }

    fn is_elasticsearch_since(self, first: Version) -> bool {
        self == Self::Serverless || matches!(self, Self::Elasticsearch(version) if version >= first)
    }
}
