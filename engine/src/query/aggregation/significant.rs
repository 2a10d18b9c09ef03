//! `significant_terms` and `significant_text`: the values that are commoner in a bucket than in the background.

use super::Terms;
use super::source::{SourceRequest, Wanted};
use super::terms::TermsRequest;
use crate::error::{Error, Result};
use crate::json::Object;
use crate::mapping::Definition;
use crate::query::node::Node;
use crate::query::parse;
use crate::query::tree::Query;

#[derive(Clone, Debug)]
pub(crate) struct Significant<T = Terms, Q = Vec<Node>> {
    pub terms: T,
    /// Whether the values are a field's indexed words, and not its column.
    pub of_words: bool,
    /// Whether passages that a bucket has already are left out of its counts.
    pub skips_repeats: bool,
    /// Absent if the background is all documents.
    pub background: Option<Q>,
    pub heuristic: Heuristic,
}

/// How a term's frequencies make its score.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Heuristic {
    pub formula: Formula,
    /// Whether a term may also stand out by being rarer in the bucket.
    pub with_negatives: bool,
    /// Whether the bucket's documents are among those of the background.
    pub is_superset: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Formula {
    Jlh,
    Percentage,
    ChiSquare,
    MutualInformation,
    /// Google's normalised distance.
    Gnd,
}

const FORMULAS: [(&str, Formula); 5] = [
    ("jlh", Formula::Jlh),
    ("percentage", Formula::Percentage),
    ("chi_square", Formula::ChiSquare),
    ("mutual_information", Formula::MutualInformation),
    ("gnd", Formula::Gnd),
];

impl Significant<TermsRequest, Query> {
    pub(super) fn read(options: &mut Object, of_words: bool) -> Result<Self> {
        let source = if of_words {
            SourceRequest::of_field(options.required_string("field")?)
        } else {
            SourceRequest::read(options)?
        };
        Ok(Self {
            terms: TermsRequest::read_unordered(source, options, 3)?,
            of_words,
            skips_repeats: of_words && options.boolean("filter_duplicate_text")?.unwrap_or(false),
            background: options.get("background_filter").map(|query| parse::query(query, 0)).transpose()?,
            heuristic: Heuristic::read(options)?,
        })
    }

    pub(super) fn resolve(
        &self,
        indexes: &[&Definition],
        now: i64,
        background: Option<Vec<Node>>,
    ) -> Result<Significant> {
        let Self { of_words, skips_repeats, heuristic, .. } = *self;
        let source = &self.terms.0.source;
        let source = if of_words {
            source.resolve_words(indexes)?
        } else {
            source.resolve(indexes, Wanted::Keys, now)?
        };
        Ok(Significant {
            terms: self.terms.resolve_on(source, now)?,
            of_words,
            skips_repeats,
            background,
            heuristic,
        })
    }
}

impl Heuristic {
    fn read(options: &mut Object) -> Result<Self> {
        let given: Vec<_> = FORMULAS
            .iter()
            .filter_map(|&(name, formula)| Some((name, formula, options.get(name)?)))
            .collect();
        let mut this = Self { formula: Formula::Jlh, with_negatives: false, is_superset: true };
        let (name, formula, options) = match given[..] {
            [] => return Ok(this),
            [only] => only,
            _ => return Err(Error::argument("it takes only one way of scoring terms")),
        };
        let mut options = Object::new(name, options)?;
        this.formula = formula;
        if matches!(formula, Formula::ChiSquare | Formula::MutualInformation) {
            this.with_negatives = options.boolean("include_negatives")?.unwrap_or(false);
        }
        if !matches!(formula, Formula::Jlh | Formula::Percentage) {
            this.is_superset = options.boolean("background_is_superset")?.unwrap_or(true);
        }
        options.finish(&[]).map(|()| this)
    }
}
