//! Queries that a mapping cannot resolve, since they depend on the documents: `more_like_this` and `percolate`, which
//! are read here, `knn` and rank fusion.
//!
//! Resolving one leaves an empty place in the tree, which the search fills once it has its segments.

use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use serde_json::Value;

use super::fusion::Fusion;
use super::nearest::Nearest;
use super::node::Node;
use super::options::{MinimumMatch, check_boost, required_scalar};
use super::tree::Kind;
use crate::error::{Error, Result};
use crate::json::{self, Object};
use crate::limits;
use crate::numbering::DocId;

/// Every stored query runs on each.
const MOST_DOCUMENTS: usize = 10_000;

#[derive(Debug)]
pub(crate) struct Deferred {
    pub query: Arc<DeferredQuery>,
    node: OnceLock<Node>,
}

#[derive(Debug)]
pub(crate) enum DeferredQuery {
    Like(Like),
    Percolate(Percolate),
    Nearest(Nearest),
    Fusion(Fusion),
}

/// Tells which of the queries that several indexes have resolved were one query of the request.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin(Arc<()>);

impl Origin {
    pub fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

/// Ascending documents of one segment, each with its score.
#[derive(Debug, Default)]
pub(crate) struct ScoredDocs {
    pub docs: Vec<DocId>,
    pub scores: Vec<f32>,
}

/// By the name of their segment.
pub(crate) type Listed = HashMap<String, ScoredDocs>;

#[derive(Debug)]
pub(crate) struct Like {
    /// Names or patterns. Empty for the index's default fields.
    pub fields: Vec<String>,
    pub like: Vec<Example>,
    pub unlike: Vec<Example>,
    pub analyzer: Option<String>,
    pub max_query_terms: usize,
    pub min_term_freq: usize,
    pub doc_freqs: std::ops::RangeInclusive<u64>,
    pub word_lengths: std::ops::RangeInclusive<usize>,
    pub stop_words: foldhash::HashSet<String>,
    /// 0 weighs all terms alike.
    pub boost_terms: f32,
    /// Whether the documents that are named may be hits.
    pub includes_examples: bool,
    pub fails_on_other_types: bool,
    minimum_should_match: MinimumMatch,
}

#[derive(Debug)]
pub(crate) enum Example {
    Text(String),
    Document(DocumentRef),
}

#[derive(Debug)]
pub(crate) enum DocumentRef {
    /// Its source.
    Given(String),
    Stored {
        index: Option<String>,
        id: String,
        routing: Option<String>,
    },
}

#[derive(Debug)]
pub(crate) struct Percolate {
    pub field: String,
    /// Tells the slots and highlights of several apart.
    pub name: Option<String>,
    pub documents: Vec<DocumentRef>,
}

impl Deferred {
    pub(super) fn new(query: Arc<DeferredQuery>) -> Self {
        Self { query, node: OnceLock::new() }
    }

    pub fn settle(&self, node: Node) {
        self.node.get_or_init(|| node.simplified());
    }

    /// Of a query that all indexes settle together, until they have.
    pub fn unsettled_origin(&self) -> Option<&Origin> {
        match &*self.query {
            _ if self.node.get().is_some() => None,
            DeferredQuery::Nearest(Nearest { origin, .. }) | DeferredQuery::Fusion(Fusion { origin, .. }) => {
                Some(origin)
            }
            DeferredQuery::Like(_) | DeferredQuery::Percolate(_) => None,
        }
    }

    pub fn node(&self) -> Result<&Node> {
        self.node.get().ok_or_else(|| {
            Error::unsupported(format!(
                "{:?} is not supported outside a search's \"query\" and \"post_filter\"",
                self.query.name()
            ))
        })
    }
}

impl DeferredQuery {
    pub(super) fn name(&self) -> &'static str {
        match self {
            Self::Like(_) => "more_like_this",
            Self::Percolate(_) => "percolate",
            Self::Nearest(_) => "knn",
            Self::Fusion(_) => "rrf",
        }
    }

    pub fn as_nearest(&self) -> Option<&Nearest> {
        if let Self::Nearest(nearest) = self { Some(nearest) } else { None }
    }

    pub fn as_fusion(&self) -> Option<&Fusion> {
        if let Self::Fusion(fusion) = self { Some(fusion) } else { None }
    }
}

impl Like {
    /// How many of this many terms a hit must have.
    pub fn needed_of(&self, terms: usize) -> usize {
        if self.minimum_should_match.is_default() {
            terms * 3 / 10
        } else {
            self.minimum_should_match.of(terms)
        }
    }
}

pub(super) fn read_like(options: &mut Object, _depth: usize) -> Result<Kind> {
    let owned = |names: Option<Vec<&str>>| {
        names.unwrap_or_default().into_iter().map(str::to_owned).collect::<Vec<_>>()
    };
    let longest = options.count("max_word_length")?.filter(|&length| length > 0).unwrap_or(usize::MAX);
    let like = Like {
        fields: owned(options.strings("fields")?),
        like: read_examples(Some(options.required("like")?))?,
        unlike: read_examples(options.get("unlike"))?,
        analyzer: options.string("analyzer")?.map(Into::into),
        max_query_terms: options.positive("max_query_terms")?.unwrap_or(25),
        min_term_freq: options.count("min_term_freq")?.unwrap_or(2),
        doc_freqs: options.count("min_doc_freq")?.unwrap_or(5).max(1)
            ..=options.count("max_doc_freq")?.unwrap_or(u64::MAX),
        word_lengths: options.count("min_word_length")?.unwrap_or(0)..=longest,
        stop_words: owned(options.strings("stop_words")?).into_iter().collect(),
        boost_terms: check_boost(options.number("boost_terms")?.unwrap_or(0.0) as f32)?,
        includes_examples: options.boolean("include")?.unwrap_or(false),
        fails_on_other_types: options.boolean("fail_on_unsupported_field")?.unwrap_or(true),
        minimum_should_match: MinimumMatch::read(options)?,
    };
    limits::check_clauses(like.max_query_terms.max(like.fields.len()))?;
    Ok(Kind::Deferred(Arc::new(DeferredQuery::Like(like))))
}

fn read_examples(value: Option<&Value>) -> Result<Vec<Example>> {
    let entries = value.map(json::one_or_many).unwrap_or_default();
    limits::check_clauses(entries.len())?;
    let read = |entry: &Value| {
        if !entry.is_object() {
            return required_scalar("like", entry).map(Example::Text);
        }
        let mut options = Object::new("like", entry)?;
        let (index, routing) = (options.string("_index")?.map(Into::into), options.scalar("routing")?);
        options.only("_type", &["_doc"])?;
        let document = match options.get("doc") {
            Some(source) => DocumentRef::Given(source.to_string()),
            None => {
                DocumentRef::Stored { index, id: required_scalar("_id", options.required("_id")?)?, routing }
            }
        };
        options
            .finish(&["fields", "per_field_analyzer", "version", "version_type"])
            .map(|()| Example::Document(document))
    };
    entries.iter().map(read).collect()
}

pub(super) fn read_percolate(options: &mut Object, _depth: usize) -> Result<Kind> {
    let (field, name) =
        (options.required_string("field")?.to_owned(), options.string("name")?.map(Into::into));
    let documents = match (options.get("document"), options.get("documents"), options.scalar("id")?) {
        (Some(given), None, None) | (None, Some(given), None) => {
            let given = json::one_or_many(given);
            if given.len() > MOST_DOCUMENTS {
                return Err(Error::limit("[percolate] takes at most 10,000 documents"));
            }
            given.iter().map(|source| DocumentRef::Given(source.to_string())).collect()
        }
        (None, None, Some(id)) => {
            vec![DocumentRef::Stored {
                index: options.string("index")?.map(Into::into),
                id,
                routing: options.scalar("routing")?,
            }]
        }
        _ => return Err(Error::syntax("[percolate] needs one of \"document\", \"documents\" and \"id\"")),
    };
    Ok(Kind::Deferred(Arc::new(DeferredQuery::Percolate(Percolate { field, name, documents }))))
}
