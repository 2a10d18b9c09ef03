//! Search requests, from JSON and query strings to a typed tree.
//!
//! A request is read once, without a mapping, into a [`Query`]. Each search then resolves it against its
//! index's mapping into the `Node` tree that the scorers run.

pub(crate) mod aggregation;
mod bitmap;
mod builder;
mod collapse;
mod columns;
mod deferred;
mod diagnose;
mod feature;
mod fusion;
mod geo;
mod highlight;
mod hit_options;
mod index_name;
mod lookup;
mod matching;
mod nearest;
mod nested;
mod node;
mod options;
mod parse;
mod pattern;
mod positions;
mod ranges;
mod ranking;
mod regexp;
mod request;
mod rescore;
mod resolve;
mod slice;
mod sort;
mod sort_mode;
mod source;
mod string;
mod suggest;
mod term_vectors;
mod tree;

pub use aggregation::Aggregation;
pub use builder::{BoolQuery, QueryString};
pub use diagnose::{Diagnosis, Doubt, DoubtKind, Severity};
pub use fusion::RankFusion;
pub use highlight::Highlight;
pub use nearest::NearestQuery;
pub use nested::{InnerHits, NestedQuery, ScoreMode};
pub use ranking::{BoostMode, FunctionMode, FunctionScore, Modifier, ScoreFunction};
pub use request::{SearchRequest, SearchType};
pub use rescore::{Rescore, RescoreMode};
pub use sort::{Sort, SortOrder};
pub use source::SourceFilter;
pub use string::{has_word_run, to_lucene_syntax, with_near_spellings, with_words_apart};
pub use suggest::Suggester;
pub use term_vectors::TermVectorsRequest;
pub use tree::Query;
pub(crate) use {
    collapse::Collapse,
    columns::with_column,
    deferred::{Deferred, DeferredQuery, DocumentRef, Example, Like, Listed, Percolate, ScoredDocs},
    diagnose::{Examiner, Vocabulary},
    feature::FeatureFunction,
    fusion::Fusion,
    highlight::{Boundary, Fragmenter, HighlightOptions, HighlightRequest},
    hit_options::{HitOptions, ScriptField, ValueOrigin, WantedField},
    lookup::{LookedUp, TermsLookup},
    matching::Blending,
    nearest::Nearest,
    nested::InnerSearch,
    node::{Blended, Bool, Fuzzy, Intervals, Node, Phrase},
    pattern::Pattern,
    positions::{Placement, Positions, Rule},
    ranking::{Axis, Computed, Formula, Function, Minimum},
    resolve::Asides,
    slice::Slice,
    sort::{Cast, Distances, Missing, SortBy, SortKey, SortMode, SortValue},
    suggest::{
        CompletionRequest, Generator, Likeness, PhraseRequest, Smoothing, SuggestMethod, SuggestMode,
        SuggestRequest, WantedContext,
    },
    term_vectors::TermsFilter,
};
