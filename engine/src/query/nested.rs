//! The `nested` query, and the inner hits that show which objects it matched.

use serde_json::Value;

use super::collapse::Collapse;
use super::highlight::Highlight;
use super::hit_options::HitOptions;
use super::node::Node;
use super::parse;
use super::sort::{Sort, SortKey};
use super::source::SourceFilter;
use super::tree::{Kind, Query};
use crate::error::{Error, Result};
use crate::json::{Object, brief};
use crate::mapping::{Definition, is_inside};

/// How the scores of a document's matching objects make its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum ScoreMode {
    /// Their mean.
    #[default]
    Avg,
    /// The best.
    Max,
    /// The worst.
    Min,
    /// Their sum.
    Sum,
    /// It scores 0.
    None,
}

impl ScoreMode {
    const NAMED: &[(&str, Self)] = &[
        ("avg", Self::Avg),
        ("max", Self::Max),
        ("min", Self::Min),
        ("sum", Self::Sum),
        ("none", Self::None),
    ];
}

/// A query on one nested object at a time, under construction; see [`Query::nested`].
#[derive(Clone, Debug)]
#[must_use]
pub struct NestedQuery {
    pub(super) path: String,
    pub(super) query: Query,
    pub(super) score_mode: ScoreMode,
    pub(super) ignore_unmapped: bool,
    pub(super) inner_hits: Option<InnerHits>,
}

impl Query {
    /// Documents with an object at `path` that matches `query` by itself. Fields keep their full names.
    ///
    /// ```
    /// use shardwell::{InnerHits, Query, ScoreMode};
    ///
    /// let review = Query::bool().must(Query::matching("reviews.text", "sturdy")).filter(Query::range("reviews.stars", 4..));
    /// let query = Query::nested("reviews", review.build()).score_mode(ScoreMode::Max).inner_hits(InnerHits::default()).build();
    /// ```
    pub fn nested(path: impl Into<String>, query: Query) -> NestedQuery {
        let score_mode = ScoreMode::default();
        NestedQuery { path: path.into(), query, score_mode, ignore_unmapped: false, inner_hits: None }
    }
}

impl NestedQuery {
    /// Chooses how the objects' scores combine.
    pub fn score_mode(self, score_mode: ScoreMode) -> Self {
        Self { score_mode, ..self }
    }

    /// Matches nothing in an index that lacks the path, where the search would otherwise fail.
    pub fn ignore_unmapped(self) -> Self {
        Self { ignore_unmapped: true, ..self }
    }

    /// Gives each hit its matching objects, in [`Hit::inner_hits`](crate::Hit::inner_hits).
    pub fn inner_hits(self, inner_hits: InnerHits) -> Self {
        Self { inner_hits: Some(inner_hits), ..self }
    }

    /// The finished query.
    pub fn build(self) -> Query {
        Query::compound(Kind::Nested(Box::new(self)))
    }
}

pub(super) fn read(options: &mut Object, depth: usize) -> Result<Kind> {
    Ok(Kind::Nested(Box::new(NestedQuery {
        path: options.required_string("path")?.to_owned(),
        query: parse::query(options.required("query")?, depth + 1)?,
        score_mode: options.choice("score_mode", ScoreMode::NAMED)?.unwrap_or_default(),
        ignore_unmapped: options.boolean("ignore_unmapped")?.unwrap_or(false),
        inner_hits: options.get("inner_hits").map(|asked| InnerHits::read(asked, depth + 1)).transpose()?,
    })))
}

/// Whether an index has nested objects at `path`. A request that is at the level `from` can only reach those in it.
pub(super) fn has_level(definition: &Definition, from: &str, path: &str) -> Result<bool> {
    match definition.level_at(path)? {
        Some(level) if *level.path != *path || !is_inside(path, from) => Err(Error::argument(format!(
            "the nested path {:?} is not inside {from:?}, whose objects are being read",
            brief(&path)
        ))),
        level => Ok(level.is_some()),
    }
}

pub(super) fn no_level(definition: &Definition, path: &str) -> Error {
    let known = definition.levels().iter().map(|level| &*level.path);
    Error::argument(format!("there are no nested objects at the path {:?}", brief(&path)))
        .suggesting(path, known)
}

/// Which of a hit's matching objects, or of its collapsed group, come with it, and what they carry. The default is the best three.
#[derive(Clone, Debug)]
#[must_use]
pub struct InnerHits {
    pub(super) name: Option<String>,
    pub(crate) from: usize,
    pub(crate) size: usize,
    pub(super) sort: Vec<Sort>,
    pub(crate) track_scores: bool,
    pub(crate) hits: HitOptions,
    /// Only for the hits of a group.
    pub(super) collapse: Option<Collapse>,
}

impl Default for InnerHits {
    fn default() -> Self {
        let (name, sort, track_scores, hits, collapse) = Default::default();
        Self { name, from: 0, size: 3, sort, track_scores, hits, collapse }
    }
}

impl InnerHits {
    /// Lists them under this name, in place of their path.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Skips this many.
    pub fn from(self, from: usize) -> Self {
        Self { from, ..self }
    }

    /// Returns at most this many.
    pub fn size(self, size: usize) -> Self {
        Self { size, ..self }
    }

    /// Sorts them by a key, among those that the keys given so far leave tied.
    pub fn sort_by(mut self, key: Sort) -> Self {
        self.sort.push(key);
        self
    }

    /// Chooses the part of each object to return, by full paths.
    pub fn source(self, source: SourceFilter) -> Self {
        Self { hits: HitOptions { source, ..self.hits }, ..self }
    }

    /// Marks the matches in each.
    pub fn highlight(self, highlight: Highlight) -> Result<Self> {
        Ok(Self { hits: HitOptions { highlight: Some(highlight.into_request()?), ..self.hits }, ..self })
    }

    pub(super) fn read(asked: &Value, depth: usize) -> Result<Self> {
        let (mut options, default) = (Object::new("inner_hits", asked)?, Self::default());
        // The query's own decides.
        options.boolean("ignore_unmapped")?;
        let this = Self {
            name: options.string("name")?.map(Into::into),
            from: options.count("from")?.unwrap_or(default.from),
            size: options.count("size")?.unwrap_or(default.size),
            sort: options
                .get("sort")
                .map(|sort| Sort::read_all(sort, depth))
                .transpose()?
                .unwrap_or_default(),
            track_scores: options.boolean("track_scores")?.unwrap_or(false),
            hits: HitOptions::read(&mut options)?,
            collapse: options.get("collapse").map(|inner| Collapse::read(inner, depth + 1)).transpose()?,
        };
        options.finish(&[]).map(|()| this)
    }

    pub(super) fn check_window(&self, definition: &Definition) -> Result<()> {
        let window = definition.options().limits.inner_window;
        window.check("from + size of the inner hits", || self.from.saturating_add(self.size))
    }
}

/// [`InnerHits`] against one mapping.
#[derive(Debug)]
pub(crate) struct InnerSearch {
    pub name: String,
    pub path: String,
    pub query: Node,
    /// Empty for the order by score.
    pub keys: Vec<SortKey>,
    pub asked: InnerHits,
    /// Those of the `nested` queries inside its query.
    pub inner: Vec<Self>,
    /// The named queries inside its query.
    pub named: Vec<(String, Node)>,
}
